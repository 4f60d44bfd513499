// Prints a tree as S-expressions, in which every part of the tree shows and `_` marks a part that is absent.
#include "tests/unit/frontend_harness.h"

#include "support/memory.h"

#include <ftw.h>
#include <stdlib.h>
#include <unistd.h>

void expect_text_at(const char *file, int line, const char *actual, const char *expected) {
    cr_expect(actual && strcmp(actual, expected) == 0, "%s:%d\nexpected:\n%s\nactual:\n%s", file, line, expected,
              actual ? actual : "NULL");
}

Source *test_source(const char *text) { return source_new("t.fb", text, (uint32_t)strlen(text)); }

const char *repeated(const char *open, int count, const char *middle, const char *close) {
    Text text = {0};
    for (int i = 0; i < count; i++) text_append(&text, open, strlen(open));
    text_append(&text, middle, strlen(middle));
    for (int i = 0; i < count; i++) text_append(&text, close, strlen(close));
    return text_string(&text);
}

static const char *brief_place(Span span) {
    const char *place = span_place(span);
    return strncmp(place, "t.fb:", 5) == 0 ? place + 5 : place;
}

const char *brief_errors(const Diagnostics *diagnostics) {
    Text text = {0};
    for (int i = 0; i < diagnostics->list.count; i++) {
        const Diagnostic *error = diagnostics->list.items[i];
        text_print(&text, "%s%s %s: %s", i ? "\n" : "", brief_place(error->span), code_name(error->code),
                   error->message);
        for (int j = 0; j < error->labels.count; j++)
            text_print(&text, " [%s %s]", brief_place(error->labels.items[j].span), error->labels.items[j].text);
        if (error->help) text_print(&text, " | %s", error->help);
    }
    return text_string(&text);
}

static const char *expr_shape(const Expr *expr);
static const char *statement_shape(const Statement *statement);

static const char *class_shape(FbClass class) { return class ? format("%s ", fb_class_name(class)) : ""; }
static const char *string_shape(const char *string) { return string ? format("\"%s\"", string) : "_"; }

static const char *type_shape(const TypeSyntax *type) {
    if (!type) return "";
    Text text = {0};
    text_print(&text, ":%s", type->element.text);
    for (int i = 0; i < type->lengths.count; i++) text_print(&text, "[%s]", expr_shape(type->lengths.items[i].expr));
    if (type->of.text) text_print(&text, "/%s", type->of.text);
    return text_string(&text);
}

static const char *pattern_shape(const Pattern *pattern) {
    if (!pattern->parts.count) return pattern->name.text;
    Text text = {0};
    for (int i = 0; i < pattern->parts.count; i++)
        text_print(&text, "%s%s", i ? " " : "", pattern_shape(pattern->parts.items[i]));
    return format("<%s>", text_string(&text));
}

static const char *function_shape(const FunctionSyntax *function) {
    Text text = {0};
    text_print(&text, "(fn %s(", function->name.text ? function->name.text : "");
    for (int i = 0; i < function->parameters.count; i++) {
        const Parameter *parameter = &function->parameters.items[i];
        text_print(&text, "%s%s%s%s", i ? ", " : "", class_shape(parameter->class), parameter->name.text,
                   type_shape(parameter->type));
        if (parameter->default_value) text_print(&text, "=%s", expr_shape(parameter->default_value));
    }
    return format("%s)%s %s%s)", text_string(&text), type_shape(function->result_type),
                  class_shape(function->result_class), expr_shape(function->body));
}

static const char *subscript_shape(Subscript subscript) {
    if (!subscript.is_slice) return expr_shape(subscript.low);
    return format("%s:%s:%s", expr_shape(subscript.low), expr_shape(subscript.high), expr_shape(subscript.step));
}

static const char *statements_shape(Statements statements) {
    Text text = {0};
    for (int i = 0; i < statements.count; i++)
        text_print(&text, "%s%s", i ? " " : "", statement_shape(statements.items[i]));
    return text_string(&text);
}

static const char *expr_shape(const Expr *expr) {
    if (!expr) return "_";
    Text parts = {0};
    switch (expr->kind) {
    case EXPR_INTEGER: return format("%ju", (uintmax_t)expr->integer);
    case EXPR_FLOAT: return format("%gf", expr->real);
    case EXPR_STRING: return string_shape(expr->string);
    case EXPR_NAME: return expr->name.text;
    case EXPR_UNARY: return format("(%s %s)", operator_text(expr->unary.which), expr_shape(expr->unary.operand));
    case EXPR_BINARY:
        return format("(%s %s %s)", operator_text(expr->binary.which), expr_shape(expr->binary.left),
                      expr_shape(expr->binary.right));
    case EXPR_TUPLE:
    case EXPR_ARRAY:
        for (int i = 0; i < expr->items.count; i++) text_print(&parts, " %s", expr_shape(expr->items.items[i]));
        return format("(%s%s)", expr->kind == EXPR_TUPLE ? "tuple" : "array", text_string(&parts));
    case EXPR_COMPREHENSION:
        for (int i = 0; i < expr->comprehension.clauses.count; i++) {
            Clause clause = expr->comprehension.clauses.items[i];
            text_print(&parts, " %s:%s", clause.name.text, expr_shape(clause.over));
        }
        return format("(each%s %s)", text_string(&parts), expr_shape(expr->comprehension.body));
    case EXPR_CALL:
        for (int i = 0; i < expr->call.arguments.count; i++) {
            Argument argument = expr->call.arguments.items[i];
            text_print(&parts, " %s%s", argument.name.text ? format("%s:", argument.name.text) : "",
                       expr_shape(argument.value));
        }
        return format("(call %s%s)", expr_shape(expr->call.callee), text_string(&parts));
    case EXPR_INDEX:
        for (int i = 0; i < expr->index.subscripts.count; i++)
            text_print(&parts, " %s", subscript_shape(expr->index.subscripts.items[i]));
        return format("(index %s%s)", expr_shape(expr->index.array), text_string(&parts));
    case EXPR_BLOCK:
        return format("{%s%s%s}", statements_shape(expr->block.statements), expr->block.statements.count ? " " : "",
                      expr_shape(expr->block.value));
    case EXPR_IF:
        return format("(if %s %s %s)", expr_shape(expr->branch.condition), expr_shape(expr->branch.then),
                      expr_shape(expr->branch.otherwise));
    case EXPR_LAMBDA: return function_shape(expr->lambda);
    }
    BUG("unknown expression");
}

static const char *statement_shape(const Statement *statement) {
    Text parts = {0};
    switch (statement->kind) {
    case STATEMENT_IMPORT: return format("(import %s)", string_shape(statement->import.path));
    case STATEMENT_INPUT:
        return format("(input %s%s %s)", statement->input.name.text, type_shape(statement->input.type),
                      expr_shape(statement->input.default_value));
    case STATEMENT_SOURCE:
        return format("(%s %s%s %s %s)", statement->input.blessed ? "blessed" : "source", statement->input.name.text,
                      type_shape(statement->input.type), string_shape(statement->input.path),
                      string_shape(statement->input.digest));
    case STATEMENT_FUNCTION: return function_shape(statement->function);
    case STATEMENT_OUTPUT:
        for (int i = 0; i < statement->outputs.count; i++) text_print(&parts, " %s", statement->outputs.items[i].text);
        return format("(%soutput%s)", class_shape(statement->class), text_string(&parts));
    case STATEMENT_DECLARE:
        return format("(%s%s %s%s %s)", class_shape(statement->class), statement->declare.is_var ? "var" : "let",
                      pattern_shape(statement->declare.pattern), type_shape(statement->declare.type),
                      expr_shape(statement->declare.value));
    case STATEMENT_ASSIGN:
        return format("(assign %s %s %s)", operator_text(statement->assign.which),
                      pattern_shape(statement->assign.pattern), expr_shape(statement->assign.value));
    case STATEMENT_UPDATE:
        return format("(update %s %s %s)", operator_text(statement->update.which), expr_shape(statement->update.target),
                      expr_shape(statement->update.value));
    case STATEMENT_FOR:
        return format("(for %s %s %s)", statement->loop.name.text, expr_shape(statement->loop.head),
                      expr_shape(statement->loop.body));
    case STATEMENT_WHILE:
        return format("(while %s %s)", expr_shape(statement->loop.head), expr_shape(statement->loop.body));
    case STATEMENT_IF: return format("(do %s)", expr_shape(statement->branch));
    case STATEMENT_ASSERT:
        return format("(assert %s %s)", expr_shape(statement->assertion.condition),
                      string_shape(statement->assertion.message));
    }
    BUG("unknown statement");
}

const char *module_shape(const Module *module) { return statements_shape(module->statements); }

const char *parsed(const char *text) {
    Diagnostics diagnostics = {0};
    const Module *module = parse(&diagnostics, test_source(text));
    cr_assert((module == NULL) == has_errors(&diagnostics));
    return module ? module_shape(module) : brief_errors(&diagnostics);
}

static char scratch_folder[4096];

void enter_scratch_folder(void) {
    const char *parent = getenv("TMPDIR");
    snprintf(scratch_folder, sizeof scratch_folder, "%s/floatyboat-XXXXXX",
             parent && parent[0] == '/' ? parent : "/tmp");
    cr_assert(mkdtemp(scratch_folder) && chdir(scratch_folder) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void leave_scratch_folder(void) { nftw(scratch_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

void write_scratch_file(const char *path, const char *text) {
    FILE *file = fopen(path, "wb");
    REQUIRE(file);
    fputs(text, file);
    cr_assert(fclose(file) == 0);
}
