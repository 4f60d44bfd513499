// Finds out why a name is unknown: it is declared further down, or by the very statement that reads it, or an imported
// file keeps it to itself, or it is misspelt. Each search takes time in proportion to the program, which is affordable
// because none is made for an error that would be dropped.
#include "typecheck/names/unknown.h"

#include "frontend/advice.h"
#include "support/text.h"

#include <string.h>
#include <strings.h>

static const Name *name_in_pattern(const Pattern *pattern, const char *text) {
    const Name *found = pattern->name.text == text ? &pattern->name : NULL;
    for (int i = 0; i < pattern->parts.count && !found; i++) found = name_in_pattern(pattern->parts.items[i], text);
    return found;
}

static const Name *name_in_input(const Statement *input, const char *text) {
    const TypeSyntax *type = input->input.type;
    for (int i = 0; i < type->lengths.count; i++) {
        const Expr *length = type->lengths.items[i].expr;
        if (length->kind == EXPR_NAME && length->name.text == text) return &length->name;
    }
    return input->input.name.text == text ? &input->input.name : NULL;
}

static const Name *name_declared_by(const Statement *statement, const char *text) {
    if (statement->kind == STATEMENT_DECLARE) return name_in_pattern(statement->declare.pattern, text);
    if (statement->kind == STATEMENT_INPUT || statement->kind == STATEMENT_SOURCE)
        return name_in_input(statement, text);
    if (statement->kind != STATEMENT_FUNCTION) return NULL;
    return statement->function->name.text == text ? &statement->function->name : NULL;
}

static void report_own_declaration(Scope *scope, Name name, const Statement *statement) {
    bool is_function = statement->kind == STATEMENT_FUNCTION ||
                       (statement->kind == STATEMENT_DECLARE && statement->declare.value->kind == EXPR_LAMBDA);
    if (is_function)
        diagnostic_help(report(scope->diagnostics, CODE_NAME, name.span,
                               "`%s` cannot use itself: functions do not recurse", name.text),
                        "use `for` or `while`, with a `var`");
    else
        report(scope->diagnostics, CODE_NAME, name.span, "`%s` is used in its own declaration", name.text);
}

static bool imports_name(const Scope *scope, const Statement *statement, const char *text) {
    return statement->kind == STATEMENT_IMPORT &&
           scope_export(map_get(&scope->library->scopes, statement->import.module), text);
}

static bool report_declared_later(Scope *scope, Name name, Progress progress) {
    for (int i = progress.index; i < progress.statements->count; i++) {
        const Statement *statement = progress.statements->items[i];
        const Name *declared = name_declared_by(statement, name.text);
        if (!declared && !imports_name(scope, statement, name.text)) continue;
        if (i == progress.index) {
            report_own_declaration(scope, name, statement);
            return true;
        }
        const char *verb = declared ? "declared" : "imported";
        Diagnostic *error =
            report(scope->diagnostics, CODE_NAME, name.span, "`%s` is used before it is %s", name.text, verb);
        diagnostic_label(error, declared ? declared->span : statement->span, "%s here", verb);
        diagnostic_help(error, "move the %s above its first use", declared ? "declaration" : "import");
        return true;
    }
    return false;
}

static bool report_not_exported(Scope *scope, Name name, const Scope *imported) {
    const NameBinding *binding = scope_binding(imported, name.text);
    if (!binding) return false;
    Diagnostic *error = report(scope->diagnostics, CODE_NAME, name.span, "`%s` is private to %s", name.text,
                               binding->symbol->span.source->path);
    diagnostic_label(error, binding->symbol->span, "declared here");
    diagnostic_help(error, "`import` leaves out each `var`, and each name that starts with `_`");
    return true;
}

// What other languages call our types.
static const char *translate_type(const char *word) {
    static const struct {
        const char *foreign, *ours;
    } types[] = {
        {"float", "f64"},    {"double", "f64"},  {"single", "f32"}, {"float64", "f64"}, {"float32", "f32"},
        {"int", "i64"},      {"integer", "i64"}, {"long", "i64"},   {"int64", "i64"},   {"int32", "i32"},
        {"int16", "i16"},    {"int8", "i8"},     {"uint", "u64"},   {"uint64", "u64"},  {"uint32", "u32"},
        {"uint16", "u16"},   {"uint8", "u8"},    {"byte", "u8"},    {"isize", "i64"},   {"usize", "u64"},
        {"boolean", "bool"},
    };
    for (int i = 0; i < COUNT_OF(types); i++)
        if (strcasecmp(word, types[i].foreign) == 0) return types[i].ours;
    return NULL;
}

// How to write what NumPy and its kin have a name for. The closest spelling would often be another function altogether.
static const char *translate_function(const char *word) {
    static const struct {
        const char *foreign, *ours;
    } functions[] = {
        {"arange", "a..b"},
        {"bincount", "count_by(keys, k)"},
        {"clip", "clamp(x, lo, hi)"},
        {"concatenate", "concat(a, b)"},
        {"cosh", "(exp(x) + exp(-x)) / 2"},
        {"diff", "x[1:] - x[:-1]"},
        {"linspace", "mix(a, b, (0..n) / (n - 1))"},
        {"matmul", "a @ b"},
        {"mean_by", "sum_by(keys, values, k) / count_by(keys, k)"},
        {"nanmean", "mean(x[not isnan(x)])"},
        {"nansum", "sum(x[not isnan(x)])"},
        {"nonzero", "(0..len(x))[x != 0]"},
        {"percentile", "quantile(x, percent / 100)"},
        {"rand", "uniform(seed, n)"},
        {"randn", "normal(seed, n)"},
        {"sinh", "(expm1(x) - expm1(-x)) / 2"},
        {"where", "select(c, a, b)"},
    };
    for (int i = 0; i < COUNT_OF(functions); i++)
        if (strcmp(word, functions[i].foreign) == 0) return functions[i].ours;
    return NULL;
}

void report_unknown_name(Scope *scope, Name name, bool is_assigned) {
    if (!is_worth_reporting(scope->diagnostics, name.span) || map_get(&scope->reported, name.text)) return;
    map_put(&scope->reported, name.text, scope);

    for (int i = scope->progress.count - 1; i >= 0; i--)
        if (report_declared_later(scope, name, scope->progress.items[i])) return;
    for (int i = 0; i < scope->imports.count; i++)
        if (report_not_exported(scope, name, scope->imports.items[i])) return;

    Diagnostic *error = report(scope->diagnostics, CODE_NAME, name.span, "`%s` is not declared", name.text);
    Words visible = scope_visible_names(scope);
    const char *meant = closest_word(name.text, visible.items, visible.count);
    if (!meant && !is_assigned) meant = translate_type(name.text);
    const char *recipe = is_assigned ? NULL : translate_function(name.text);
    if (strcmp(name.text, "return") == 0)
        diagnostic_help(error, RETURN_HELP);
    else if (recipe)
        diagnostic_help(error, "the library has no `%s`: write `%s`", name.text, recipe);
    else if (meant && is_assigned)
        diagnostic_help(error, "did you mean `%s`? A new name is declared with `:=`", meant);
    else if (meant)
        diagnostic_help(error, "did you mean `%s`?", meant);
    else if (is_assigned)
        diagnostic_help(error, "declare it with `%s := ...`, or with `var %s := ...` to assign it later", name.text,
                        name.text);
}

// What other languages call the two types that only inputs and sources have.
static const char *translate_column_type(const char *word) {
    static const char *const texts[] = {"label", "str", "string", "text", "category"};
    static const char *const days[] = {"dates", "datetime"};
    for (int i = 0; i < COUNT_OF(texts); i++)
        if (strcasecmp(word, texts[i]) == 0) return "labels";
    for (int i = 0; i < COUNT_OF(days); i++)
        if (strcasecmp(word, days[i]) == 0) return "date";
    return NULL;
}

void report_unknown_type(Scope *scope, Name name) {
    if (!is_worth_reporting(scope->diagnostics, name.span)) return;
    Diagnostic *error = report(scope->diagnostics, CODE_NAME, name.span, "`%s` is not a type", name.text);
    Words visible = scope_visible_types(scope);
    const char *meant = translate_type(name.text);
    if (!meant) meant = translate_column_type(name.text);
    if (!meant) meant = closest_word(name.text, visible.items, visible.count);
    if (meant)
        diagnostic_help(error, "did you mean `%s`?", meant);
    else
        diagnostic_help(error, "the types are bool, i8, i16, i32, i64, u8, u16, u32, u64, f32 and f64");
}

// Such as `f6`, `i128` or `float16`.
static bool has_width(const char *word) {
    static const char *const stems[] = {"f", "i", "u", "bf", "float", "int", "uint"};
    size_t stem = strcspn(word, "0123456789");
    if (!word[stem] || word[stem + strspn(word + stem, "0123456789")]) return false;
    for (int i = 0; i < COUNT_OF(stems); i++)
        if (strlen(stems[i]) == stem && strncmp(word, stems[i], stem) == 0) return true;
    return false;
}

bool resembles_type(const char *word) {
    const char *types[FB_TYPE_COUNT];
    for (int i = 0; i < FB_TYPE_COUNT; i++) types[i] = fb_type_name((FbType)i);
    return has_width(word) || translate_type(word) || closest_word(word, types, FB_TYPE_COUNT);
}
