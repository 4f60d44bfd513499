// One walk over each file, in the order of the text. A declaration's value is resolved before its name is bound, which
// is why `mean := mean(x)` reads the outer `mean` and why a function cannot see itself. A file's imports are resolved
// before it is, each with a Scope of its own (names/scope.c).
//
// The walk also checks assignments, which depend only on where a name was declared, and tells each loop which outer
// vars it assigns, since those are the values that it must carry round.
#include "typecheck/resolve.h"

#include "support/memory.h"
#include "support/text.h"
#include "typecheck/names/scope.h"
#include "typecheck/names/unknown.h"

#include <string.h>

// What all files share.
typedef struct {
    Diagnostics *diagnostics;
    Library library;
    int slot_count; // at level 0
} Resolution;

// The outer vars that an open loop assigns.
typedef struct {
    Symbols assigned;      // in the order first met
    Map any_way, as_whole; // sets of them
} Loop;

typedef struct {
    Module *module;
    Scope *scope;
    bool is_imported;
    int level;
    int *slot_count; // of the current frame
    int barriers;    // the open functions and comprehensions, which no assignment may reach out of
    VECTOR(Loop) loops;
    Exprs pending; // the right operands of chains that are being walked
    Map outputs;   // name -> the Name that first output it
} Resolver;

// Where a type stands decides which of its names it may declare.
typedef enum { IN_PARAMETER, IN_INPUT, IN_ANNOTATION } TypePlace;

static void resolve_expr(Resolver *resolver, Expr *expr);
static void resolve_statements(Resolver *resolver, const Statements *statements, Expr *value);

// ---- Names

static bool is_discard(const Name *name) { return name->text[0] == '_' && name->text[1] == '\0'; }

// NULL for `_`, and for a name that is declared twice.
static NameBinding *declare(Resolver *resolver, Name *name, SymbolKind kind, Purpose purpose) {
    if (is_discard(name)) return NULL;
    name->symbol = NEW(Symbol);
    *name->symbol = (Symbol){.kind = kind,
                             .name = name->text,
                             .span = name->span,
                             .level = resolver->level,
                             .slot = (*resolver->slot_count)++,
                             .purpose = purpose,
                             .is_top_level = resolver->scope->depth == 0};
    PUSH(resolver->module->declared, name->symbol);
    NameBinding *binding = scope_bind(resolver->scope, name->symbol);
    if (binding->symbol != name->symbol) return NULL;
    binding->barriers = resolver->barriers;
    binding->loops = resolver->loops.count;
    return binding;
}

// For items, which are of no use without a name.
static void declare_item(Resolver *resolver, Name *name, SymbolKind kind, Purpose purpose, const char *what) {
    if (is_discard(name)) report(resolver->scope->diagnostics, CODE_NAME, name->span, "%s cannot be called `_`", what);
    declare(resolver, name, kind, purpose);
}

static void report_ambiguous(Resolver *resolver, const Name *name, const Offer *offer) {
    Diagnostic *error =
        report(resolver->scope->diagnostics, CODE_NAME, name->span, "`%s` comes from two imports", name->text);
    diagnostic_label(error, offer->import->span, "from this one");
    diagnostic_label(error, offer->rival->span, "and from this one");
    diagnostic_help(error, "rename it in one of those files");
}

static Symbol *look_up(Resolver *resolver, Name *name, bool is_assigned) {
    Scope *scope = resolver->scope;
    if (is_discard(name)) {
        report(scope->diagnostics, CODE_NAME, name->span, "`_` discards a value, and cannot be read");
        return NULL;
    }
    name->symbol = scope_find(scope, name->text);
    const Offer *offer = scope_offer(scope, name->text);
    if (!name->symbol) report_unknown_name(scope, *name, is_assigned);
    if (offer && offer->symbol == name->symbol) {
        offer->import->import.is_read = true;
        if (offer->rival) report_ambiguous(resolver, name, offer);
    }
    return name->symbol;
}

static void read_name(Resolver *resolver, Name *name) {
    if (look_up(resolver, name, false)) name->symbol->is_read = true;
}

static const char *kind_text(SymbolKind kind) {
    switch (kind) {
    case SYMBOL_VALUE: return "a value";
    case SYMBOL_VAR: return "a `var`";
    case SYMBOL_FUNCTION: return "a function";
    case SYMBOL_TYPE_VARIABLE:
    case SYMBOL_TYPE: return "a type";
    case SYMBOL_BUILTIN: return "built in";
    }
    BUG("unknown symbol kind %d", (int)kind);
}

// ---- Types and functions

static bool may_name_type_variable(const Resolver *resolver, const Name *name) {
    return (resolver->scope->is_prelude && strcmp(name->text, "Float") == 0) || !resembles_type(name->text);
}

static void note_use_in_type(const Resolver *resolver, Symbol *symbol, TypePlace place) {
    if (symbol && place != IN_ANNOTATION && symbol->level == resolver->level) symbol->is_in_other_type = true;
}

FbInputKind kind_of_type(const char *element) {
    if (strcmp(element, "labels") == 0) return FB_INPUT_LABELS;
    return strcmp(element, "date") == 0 ? FB_INPUT_DATES : FB_INPUT_NUMBERS;
}

static void resolve_element(Resolver *resolver, TypeSyntax *type, TypePlace place) {
    Name *element = &type->element;
    if (kind_of_type(element->text) != FB_INPUT_NUMBERS) {
        element->symbol = scope_find_type(resolver->scope, intern("i64", strlen("i64")));
        if (place == IN_INPUT) return;
        diagnostic_help(report(resolver->scope->diagnostics, CODE_TYPE, element->span,
                               "the type `%s` is only for inputs and sources", element->text),
                        "its values are `i64`, so write that here");
        return;
    }
    element->symbol = scope_find_type(resolver->scope, element->text);
    type->binds = !element->symbol && place == IN_PARAMETER && may_name_type_variable(resolver, element);
    if (element->symbol) {
        element->symbol->is_read = true;
        note_use_in_type(resolver, element->symbol, place);
    } else if (type->binds)
        declare(resolver, element, SYMBOL_TYPE_VARIABLE, PURPOSE_OTHER);
    else
        report_unknown_type(resolver->scope, *element);
}

static bool length_binds(const Resolver *resolver, const Name *name, TypePlace place) {
    if (is_discard(name)) return true;
    const Scope *scope = resolver->scope;
    const NameBinding *binding = scope_binding(scope, name->text);
    switch (place) {
    case IN_PARAMETER: return !binding || binding->depth != scope->depth;
    case IN_INPUT: return !binding && !scope_offer(scope, name->text);
    case IN_ANNOTATION: return false;
    }
    BUG("unknown place %d", (int)place);
}

static void resolve_type(Resolver *resolver, TypeSyntax *type, TypePlace place) {
    if (!type) return;
    resolve_element(resolver, type, place);
    for (int i = 0; i < type->lengths.count; i++) {
        LengthSyntax *length = &type->lengths.items[i];
        length->binds = length->expr->kind == EXPR_NAME && length_binds(resolver, &length->expr->name, place);
        if (length->binds) {
            declare(resolver, &length->expr->name, SYMBOL_VALUE, PURPOSE_OTHER);
            continue;
        }
        resolve_expr(resolver, length->expr);
        if (length->expr->kind == EXPR_NAME) note_use_in_type(resolver, length->expr->name.symbol, place);
    }

    if (!type->of.text) return;
    if (type->element.symbol && kind_of_type(type->element.text) != FB_INPUT_LABELS)
        report(resolver->scope->diagnostics, CODE_TYPE, type->of.span, "only the type `labels` takes `of`");
    // Even where the type has been reported, declaring the count spares an error at each use of it.
    if (length_binds(resolver, &type->of, place)) {
        declare(resolver, &type->of, SYMBOL_VALUE, PURPOSE_OTHER);
    } else if (place == IN_INPUT) {
        read_name(resolver, &type->of);
    }
}

static void resolve_function(Resolver *resolver, FunctionSyntax *function) {
    int *outer_slot_count = resolver->slot_count;
    function->level = ++resolver->level;
    function->slot_count = 0;
    resolver->slot_count = &function->slot_count;
    resolver->barriers++;
    scope_open(resolver->scope);

    for (int i = 0; i < function->parameters.count; i++) {
        Parameter *parameter = &function->parameters.items[i];
        resolve_expr(resolver, parameter->default_value);
        resolve_type(resolver, parameter->type, IN_PARAMETER);
        Purpose purpose = parameter->class == FB_CLASS_NONE ? PURPOSE_PARAMETER : PURPOSE_OTHER;
        if (declare(resolver, &parameter->name, SYMBOL_VALUE, purpose)) parameter->name.symbol->type = parameter->type;
    }
    resolve_type(resolver, function->result_type, IN_ANNOTATION);
    resolve_expr(resolver, function->body);

    scope_close(resolver->scope);
    resolver->barriers--;
    resolver->slot_count = outer_slot_count;
    resolver->level--;
}

// ---- Expressions

static void resolve_chain(Resolver *resolver, Expr *expr) {
    int base = resolver->pending.count;
    for (; expr->kind == EXPR_BINARY; expr = expr->binary.left) PUSH(resolver->pending, expr->binary.right);
    resolve_expr(resolver, expr);
    while (resolver->pending.count > base) resolve_expr(resolver, resolver->pending.items[--resolver->pending.count]);
}

static void resolve_comprehension(Resolver *resolver, Expr *expr) {
    resolver->barriers++;
    scope_open(resolver->scope);
    for (int i = 0; i < expr->comprehension.clauses.count; i++) {
        Clause *clause = &expr->comprehension.clauses.items[i];
        resolve_expr(resolver, clause->over);
        declare(resolver, &clause->name, SYMBOL_VALUE, PURPOSE_LOOP);
    }
    resolve_expr(resolver, expr->comprehension.body);
    scope_close(resolver->scope);
    resolver->barriers--;
}

static void resolve_subscripts(Resolver *resolver, Expr *index) {
    for (int i = 0; i < index->index.subscripts.count; i++) {
        Subscript *subscript = &index->index.subscripts.items[i];
        resolve_expr(resolver, subscript->low);
        resolve_expr(resolver, subscript->high);
        resolve_expr(resolver, subscript->step);
    }
}

static void resolve_if(Resolver *resolver, Expr *expr) {
    for (; expr && expr->kind == EXPR_IF; expr = expr->branch.otherwise) {
        resolve_expr(resolver, expr->branch.condition);
        resolve_expr(resolver, expr->branch.then);
    }
    resolve_expr(resolver, expr);
}

// A column is often called `date`. An input cannot be called, so that one need not hide `date("2024-02-01")`.
static void resolve_callee(Resolver *resolver, Expr *callee) {
    bool is_date = callee->kind == EXPR_NAME && kind_of_type(callee->name.text) == FB_INPUT_DATES;
    const NameBinding *binding = is_date ? scope_binding(resolver->scope, callee->name.text) : NULL;
    if (binding && binding->symbol->file)
        callee->name.symbol = map_get(&resolver->scope->library->builtins, callee->name.text);
    else
        resolve_expr(resolver, callee);
}

// `expr` may be NULL.
static void resolve_expr(Resolver *resolver, Expr *expr) {
    if (!expr) return;
    switch (expr->kind) {
    case EXPR_INTEGER:
    case EXPR_FLOAT:
    case EXPR_STRING: break;
    case EXPR_NAME: read_name(resolver, &expr->name); break;
    case EXPR_UNARY: resolve_expr(resolver, expr->unary.operand); break;
    case EXPR_BINARY: resolve_chain(resolver, expr); break;
    case EXPR_TUPLE:
    case EXPR_ARRAY:
        for (int i = 0; i < expr->items.count; i++) resolve_expr(resolver, expr->items.items[i]);
        break;
    case EXPR_COMPREHENSION: resolve_comprehension(resolver, expr); break;
    case EXPR_CALL:
        resolve_callee(resolver, expr->call.callee);
        for (int i = 0; i < expr->call.arguments.count; i++)
            resolve_expr(resolver, expr->call.arguments.items[i].value);
        break;
    case EXPR_INDEX:
        resolve_expr(resolver, expr->index.array);
        resolve_subscripts(resolver, expr);
        break;
    case EXPR_BLOCK:
        scope_open(resolver->scope);
        resolve_statements(resolver, &expr->block.statements, expr->block.value);
        scope_close(resolver->scope);
        break;
    case EXPR_IF: resolve_if(resolver, expr); break;
    case EXPR_LAMBDA: resolve_function(resolver, expr->lambda); break;
    }
}

// ---- Assignments and loops

static void report_not_a_var(Resolver *resolver, const Name *name, const NameBinding *binding) {
    Diagnostic *error = report(resolver->scope->diagnostics, CODE_TYPE, name->span,
                               "`%s` is not a `var`, so it cannot be assigned", name->text);
    if (!binding) {
        diagnostic_help(error, "to declare a `%s` of your own, write `%s := ...`", name->text, name->text);
        return;
    }
    diagnostic_label(error, binding->symbol->span, "declared here");
    if (binding->is_declaration)
        diagnostic_help(error, "write `var` before its declaration, on line %d",
                        span_position(binding->symbol->span).line);
    else if (binding->symbol->kind == SYMBOL_VALUE)
        diagnostic_help(error, "work on a copy: `var copy := %s`", name->text);
}

static void report_out_of_reach(Resolver *resolver, const Name *name) {
    const char *barrier = name->symbol->level == resolver->level ? "comprehension" : "function";
    Diagnostic *error = report(resolver->scope->diagnostics, CODE_TYPE, name->span,
                               "`%s` is declared outside this %s, so it cannot be assigned here", name->text, barrier);
    diagnostic_label(error, name->symbol->span, "declared here");
    diagnostic_help(error, "%s",
                    name->symbol->level == resolver->level
                        ? "use a `for` loop, or reduce the comprehension's result"
                        : "return the new value, and assign it where the function is called");
}

// A loop that already knows has told those round it, so each loop hears of a var at most twice.
static void tell_loops(Resolver *resolver, const NameBinding *binding, bool is_whole) {
    REQUIRE(binding->loops >= 0 && binding->loops <= resolver->loops.count);
    Symbol *symbol = binding->symbol;
    for (int i = resolver->loops.count - 1; i >= binding->loops; i--) {
        Loop *loop = &resolver->loops.items[i];
        if (map_get(is_whole ? &loop->as_whole : &loop->any_way, symbol)) return;
        if (!map_get(&loop->any_way, symbol)) PUSH(loop->assigned, symbol);
        map_put(&loop->any_way, symbol, symbol);
        if (is_whole) map_put(&loop->as_whole, symbol, symbol);
    }
}

static void assign_name(Resolver *resolver, Name *name, bool is_whole, bool reads_old_value) {
    if (is_discard(name) && !reads_old_value) return;
    if (!look_up(resolver, name, true)) return;
    const NameBinding *binding = scope_binding(resolver->scope, name->text);
    if (!binding || binding->symbol->kind != SYMBOL_VAR)
        report_not_a_var(resolver, name, binding);
    else if (binding->barriers != resolver->barriers)
        report_out_of_reach(resolver, name);
    else
        tell_loops(resolver, binding, is_whole);
}

static void assign_pattern(Resolver *resolver, Pattern *pattern, Operator which) {
    if (!pattern->parts.count) assign_name(resolver, &pattern->name, true, which != OPERATOR_NONE);
    for (int i = 0; i < pattern->parts.count; i++) assign_pattern(resolver, pattern->parts.items[i], which);
}

// What a `for` walks is evaluated once, before the loop; a `while`'s condition is part of it.
static void resolve_loop(Resolver *resolver, Statement *statement) {
    if (statement->kind == STATEMENT_FOR) resolve_expr(resolver, statement->loop.head);
    PUSH(resolver->loops, (Loop){0});
    scope_open(resolver->scope);
    if (statement->kind == STATEMENT_FOR)
        declare(resolver, &statement->loop.name, SYMBOL_VALUE, PURPOSE_LOOP);
    else
        resolve_expr(resolver, statement->loop.head);
    resolve_expr(resolver, statement->loop.body);
    scope_close(resolver->scope);

    Loop loop = resolver->loops.items[--resolver->loops.count];
    statement->loop.rebound = statement->loop.updated = (Symbols){0};
    for (int i = 0; i < loop.assigned.count; i++) {
        Symbol *symbol = loop.assigned.items[i];
        Symbols *list = map_get(&loop.as_whole, symbol) ? &statement->loop.rebound : &statement->loop.updated;
        PUSH(*list, symbol);
    }
}

// ---- Statements and files

static void declare_pattern(Resolver *resolver, Pattern *pattern, const Statement *declaration) {
    for (int i = 0; i < pattern->parts.count; i++) declare_pattern(resolver, pattern->parts.items[i], declaration);
    if (pattern->parts.count) return;
    bool is_var = declaration->declare.is_var;
    Purpose purpose = declaration->class != FB_CLASS_NONE       ? PURPOSE_OTHER
                      : pattern == declaration->declare.pattern ? PURPOSE_DECLARATION
                                                                : PURPOSE_PART;
    NameBinding *binding = declare(resolver, &pattern->name, is_var ? SYMBOL_VAR : SYMBOL_VALUE, purpose);
    if (binding) binding->is_declaration = true;
}

static void resolve_input(Resolver *resolver, Statement *input) {
    if (!resolver->scope->first_input) resolver->scope->first_input = input;
    resolve_expr(resolver, input->input.default_value);
    resolve_type(resolver, input->input.type, IN_INPUT);
    Name *name = &input->input.name;
    if (input->kind == STATEMENT_INPUT)
        declare_item(resolver, name, SYMBOL_VALUE, PURPOSE_INPUT, "an input");
    else
        declare_item(resolver, name, SYMBOL_VALUE, input->input.digest ? PURPOSE_OTHER : PURPOSE_SOURCE, "a source");
    if (!name->symbol) return;
    name->symbol->type = input->input.type;
    name->symbol->file = &resolver->module->statements;
}

static void resolve_output(Resolver *resolver, Name *name) {
    Diagnostics *diagnostics = resolver->scope->diagnostics;
    read_name(resolver, name);
    if (!name->symbol) return;
    const Name *first = map_get(&resolver->outputs, name->text);
    if (name->symbol->kind != SYMBOL_VALUE && name->symbol->kind != SYMBOL_VAR)
        diagnostic_help(report(diagnostics, CODE_TYPE, name->span, "`%s` is %s, so it cannot be an output", name->text,
                               kind_text(name->symbol->kind)),
                        "`output` names declared scalars and arrays");
    else if (first)
        diagnostic_label(report(diagnostics, CODE_NAME, name->span, "`%s` is output twice", name->text), first->span,
                         "first output here");
    else
        map_put(&resolver->outputs, name->text, name);
}

static void resolve_import(Resolver *resolver, Statement *import) {
    const Scope *imported = map_get(&resolver->scope->library->scopes, import->import.module);
    scope_import(resolver->scope, import, imported);
    if (!imported->first_input) return;
    const char *what = imported->first_input->kind == STATEMENT_INPUT ? "an `input`" : "a `source`";
    Diagnostic *error = report(resolver->scope->diagnostics, CODE_TYPE, import->span,
                               "\"%s\" has %s, so it cannot be imported", import->import.path, what);
    diagnostic_label(error, imported->first_input->input.name.span, "declared here");
    diagnostic_help(error, "move the functions to a file of their own, and pass the data as arguments");
}

static void resolve_statement(Resolver *resolver, Statement *statement) {
    switch (statement->kind) {
    case STATEMENT_IMPORT: resolve_import(resolver, statement); break;
    case STATEMENT_INPUT:
    case STATEMENT_SOURCE: resolve_input(resolver, statement); break;
    case STATEMENT_FUNCTION:
        resolve_function(resolver, statement->function);
        declare_item(resolver, &statement->function->name, SYMBOL_FUNCTION, PURPOSE_FUNCTION, "a function");
        break;
    case STATEMENT_OUTPUT:
        if (resolver->is_imported) break;
        for (int i = 0; i < statement->outputs.count; i++) resolve_output(resolver, &statement->outputs.items[i]);
        break;
    case STATEMENT_DECLARE:
        resolve_type(resolver, statement->declare.type, IN_ANNOTATION);
        resolve_expr(resolver, statement->declare.value);
        declare_pattern(resolver, statement->declare.pattern, statement);
        break;
    case STATEMENT_ASSIGN:
        assign_pattern(resolver, statement->assign.pattern, statement->assign.which);
        resolve_expr(resolver, statement->assign.value);
        break;
    case STATEMENT_UPDATE:
        assign_name(resolver, &statement->update.target->index.array->name, false, true);
        resolve_subscripts(resolver, statement->update.target);
        resolve_expr(resolver, statement->update.value);
        break;
    case STATEMENT_FOR:
    case STATEMENT_WHILE: resolve_loop(resolver, statement); break;
    case STATEMENT_IF: resolve_expr(resolver, statement->branch); break;
    case STATEMENT_ASSERT: resolve_expr(resolver, statement->assertion.condition); break;
    }
}

static void resolve_statements(Resolver *resolver, const Statements *statements, Expr *value) {
    Scope *scope = resolver->scope;
    PUSH(scope->progress, (Progress){statements, 0});
    for (int i = 0; i < statements->count; i++) {
        resolve_statement(resolver, statements->items[i]);
        LAST(scope->progress).index++;
    }
    resolve_expr(resolver, value);
    scope->progress.count--;
}

typedef enum { AS_PRELUDE, AS_PROGRAM, AS_IMPORT } Role;

static Scope *resolve_module(Resolution *resolution, Module *module, Role role) {
    for (int i = 0; i < module->statements.count; i++) {
        const Statement *statement = module->statements.items[i];
        if (statement->kind == STATEMENT_IMPORT && !map_get(&resolution->library.scopes, statement->import.module))
            resolve_module(resolution, statement->import.module, AS_IMPORT);
    }

    Scope *scope = NEW(Scope);
    *scope = (Scope){
        .diagnostics = resolution->diagnostics, .library = &resolution->library, .is_prelude = role == AS_PRELUDE};
    module->declared = (Symbols){0};
    Resolver resolver = {
        .module = module, .scope = scope, .is_imported = role == AS_IMPORT, .slot_count = &resolution->slot_count};
    resolve_statements(&resolver, &module->statements, NULL);
    map_put(&resolution->library.scopes, module, scope);
    return scope;
}

int resolve(Diagnostics *diagnostics, BuiltinNames builtins, Module *prelude, Module *module) {
    Resolution resolution = {.diagnostics = diagnostics, .library = library_of_builtins(builtins)};
    resolution.library.prelude = resolve_module(&resolution, prelude, AS_PRELUDE);
    resolve_module(&resolution, module, AS_PROGRAM);
    return resolution.slot_count;
}
