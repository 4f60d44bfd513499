// One walk over the syntax tree. A name that is read is noted as mentioned by the innermost definition around it. A
// place in the text is identified by the address of its first byte, or for a call, whose first byte is its callee's,
// by that of its last.
#include "driver/explain/outline.h"

#include "support/memory.h"
#include "typecheck/classes/spelling.h"
#include "typecheck/resolve.h"

#include <stdlib.h>

typedef struct {
    Outline *outline;
    Map modules;
    const Enclosure *enclosure;
    Definition *control; // the conditions and bounds around the present statement, or NULL
} Walk;

static const char *start_of(Span span) { return span.source->text + span.begin; }

static Definition *definition_at(Outline *outline, const char *place) {
    Definition *definition = map_get(&outline->definitions, place);
    if (!definition) map_put(&outline->definitions, place, definition = NEW(Definition));
    return definition;
}

Definition *outline_name(Outline *outline, Span name) { return definition_at(outline, start_of(name)); }
Definition *outline_call(Outline *outline, Span call) {
    return definition_at(outline, call.source->text + call.end - 1);
}

// NULL for `_`, and for what is not the user's.
static Definition *declaration_of(const Walk *walk, Name name) {
    const Source *source = name.symbol ? name.symbol->span.source : NULL;
    return source && !source->is_prelude ? outline_name(walk->outline, name.symbol->span) : NULL;
}

static void mention(Definition *reader, Definition *read) {
    if (reader && read) PUSH(reader->mentions, read);
}

static void walk_expr(Walk *walk, const Expr *expr, Definition *reader);
static void walk_statements(Walk *walk, Statements statements);

static void walk_function(Walk *walk, const FunctionSyntax *function, Definition *reader) {
    Enclosure *enclosure = NEW(Enclosure);
    *enclosure = (Enclosure){function, walk->enclosure};
    PUSH(walk->outline->functions, enclosure);
    walk->enclosure = enclosure;
    for (int i = 0; i < function->parameters.count; i++) {
        const Parameter *parameter = &function->parameters.items[i];
        walk_expr(walk, parameter->default_value, declaration_of(walk, parameter->name));
    }
    walk_expr(walk, function->body, reader);
    walk->enclosure = enclosure->parent;
}

// Gives the definition of the head, which whatever is assigned under it mentions.
static Definition *walk_under(Walk *walk, const Expr *head, const Expr *first, const Expr *second, Definition *reader) {
    Definition *outer = walk->control, *control = NEW(Definition);
    mention(control, outer);
    walk_expr(walk, head, control);
    walk->control = control;
    walk_expr(walk, first, reader);
    walk_expr(walk, second, reader);
    walk->control = outer;
    return control;
}

static void walk_call(Walk *walk, const Expr *expr, Definition *reader) {
    Definition *call = outline_call(walk->outline, expr->span);
    mention(reader, call);
    walk_expr(walk, expr->call.callee, call);
    for (int i = 0; i < expr->call.arguments.count; i++) walk_expr(walk, expr->call.arguments.items[i].value, call);
}

static void walk_expr(Walk *walk, const Expr *expr, Definition *reader) {
    if (!expr) return;
    for (; expr->kind == EXPR_BINARY; expr = expr->binary.left) walk_expr(walk, expr->binary.right, reader);
    switch (expr->kind) {
    case EXPR_INTEGER:
    case EXPR_FLOAT:
    case EXPR_STRING:
    case EXPR_BINARY: break;
    case EXPR_NAME: mention(reader, declaration_of(walk, expr->name)); break;
    case EXPR_UNARY: walk_expr(walk, expr->unary.operand, reader); break;
    case EXPR_TUPLE:
    case EXPR_ARRAY:
        for (int i = 0; i < expr->items.count; i++) walk_expr(walk, expr->items.items[i], reader);
        break;
    case EXPR_COMPREHENSION:
        for (int i = 0; i < expr->comprehension.clauses.count; i++)
            walk_expr(walk, expr->comprehension.clauses.items[i].over, reader);
        walk_expr(walk, expr->comprehension.body, reader);
        break;
    case EXPR_CALL: walk_call(walk, expr, reader); break;
    case EXPR_INDEX:
        walk_expr(walk, expr->index.array, reader);
        for (int i = 0; i < expr->index.subscripts.count; i++) {
            const Subscript *subscript = &expr->index.subscripts.items[i];
            walk_expr(walk, subscript->low, reader);
            walk_expr(walk, subscript->high, reader);
            walk_expr(walk, subscript->step, reader);
        }
        break;
    case EXPR_BLOCK:
        walk_statements(walk, expr->block.statements);
        walk_expr(walk, expr->block.value, reader);
        break;
    case EXPR_IF:
        mention(reader, walk_under(walk, expr->branch.condition, expr->branch.then, expr->branch.otherwise, reader));
        break;
    case EXPR_LAMBDA: walk_function(walk, expr->lambda, reader); break;
    }
}

static void give_to_pattern(Walk *walk, const Pattern *pattern, Definition *value) {
    if (!pattern->parts.count) mention(declaration_of(walk, pattern->name), value);
    for (int i = 0; i < pattern->parts.count; i++) give_to_pattern(walk, pattern->parts.items[i], value);
}

static void walk_binding(Walk *walk, const Pattern *pattern, const Expr *expr) {
    if (pattern->parts.count && expr->kind == EXPR_TUPLE && expr->items.count == pattern->parts.count) {
        for (int i = 0; i < pattern->parts.count; i++)
            walk_binding(walk, pattern->parts.items[i], expr->items.items[i]);
        return;
    }
    Definition *value = NEW(Definition);
    walk_expr(walk, expr, value);
    give_to_pattern(walk, pattern, value);
}

static void walk_update(Walk *walk, const Statement *statement) {
    Definition *var = declaration_of(walk, statement->update.target->index.array->name);
    mention(var, walk->control);
    walk_expr(walk, statement->update.target, var);
    walk_expr(walk, statement->update.value, var);
}

static void walk_module(Walk *walk, const Module *module) {
    if (map_get(&walk->modules, module)) return;
    map_put(&walk->modules, module, walk);
    walk_statements(walk, module->statements);
}

static void walk_statement(Walk *walk, const Statement *statement) {
    Outline *outline = walk->outline;
    if (statement->kind >= STATEMENT_DECLARE && statement->kind <= STATEMENT_UPDATE)
        map_put(&outline->assignments, start_of(statement->span), (void *)statement);

    switch (statement->kind) {
    case STATEMENT_IMPORT: walk_module(walk, statement->import.module); break;
    case STATEMENT_INPUT:
    case STATEMENT_SOURCE: {
        Definition *input = outline_name(outline, statement->input.name.span);
        input->input = statement;
        walk_expr(walk, statement->input.default_value, input);
        break;
    }
    case STATEMENT_FUNCTION:
        walk_function(walk, statement->function, declaration_of(walk, statement->function->name));
        break;
    case STATEMENT_OUTPUT:
        for (int i = 0; i < statement->outputs.count; i++) {
            Name name = statement->outputs.items[i];
            mention(outline_name(outline, name.span), declaration_of(walk, name));
        }
        break;
    case STATEMENT_DECLARE: walk_binding(walk, statement->declare.pattern, statement->declare.value); break;
    case STATEMENT_ASSIGN:
        give_to_pattern(walk, statement->assign.pattern, walk->control);
        walk_binding(walk, statement->assign.pattern, statement->assign.value);
        break;
    case STATEMENT_UPDATE: walk_update(walk, statement); break;
    case STATEMENT_FOR:
    case STATEMENT_WHILE: {
        Definition *head = walk_under(walk, statement->loop.head, statement->loop.body, NULL, NULL);
        mention(declaration_of(walk, statement->loop.name), head);
        break;
    }
    case STATEMENT_IF: walk_expr(walk, statement->branch, NULL); break;
    case STATEMENT_ASSERT:
        walk_expr(walk, statement->assertion.condition, outline_name(outline, statement->span));
        break;
    }
}

static void walk_statements(Walk *walk, Statements statements) {
    for (int i = 0; i < statements.count; i++) walk_statement(walk, statements.items[i]);
}

static int compare_enclosures(const void *left, const void *right) {
    return compare_spans((*(Enclosure *const *)left)->function->span, (*(Enclosure *const *)right)->function->span);
}

Outline *outline_of(const Module *module) {
    Outline *outline = NEW(Outline);
    walk_module(&(Walk){.outline = outline}, module);
    if (outline->functions.count)
        qsort((void *)outline->functions.items, (size_t)outline->functions.count, sizeof(void *), compare_enclosures);
    return outline;
}

static const Enclosure *enclosure_at(const Outline *outline, Span span) {
    int low = 0, high = outline->functions.count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (compare_spans(outline->functions.items[middle]->function->span, span) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    const Enclosure *enclosure = low ? outline->functions.items[low - 1] : NULL;
    while (enclosure && !span_covers(enclosure->function->span, span)) enclosure = enclosure->parent;
    return enclosure;
}

const FunctionSyntax *outline_function_at(const Outline *outline, Span span) {
    const Enclosure *enclosure = enclosure_at(outline, span);
    return enclosure ? enclosure->function : NULL;
}

const char *outline_function_name(const Outline *outline, Span span) {
    const Enclosure *enclosure = enclosure_at(outline, span);
    while (enclosure && enclosure->parent) enclosure = enclosure->parent;
    return !enclosure ? NULL : enclosure->function->name.text ? enclosure->function->name.text : "fn";
}

bool outline_is_assignment(const Outline *outline, Span span) {
    const Statement *statement = map_get(&outline->assignments, start_of(span));
    return statement && span_equal(statement->span, span);
}
