// Resolution marks each symbol that is read and each import that supplied one; this file decides which of the others
// deserve a warning. A name is spared wherever removing it would change something: a class is a demand, a digest is
// verified, a type may bind a length, a library's names are its purpose, and an imported `assert` runs.
#include "typecheck/names/unused.h"

#include "typecheck/names/scope.h"

static bool has_statement(const Module *module, StatementKind kind) {
    for (int i = 0; i < module->statements.count; i++)
        if (module->statements.items[i]->kind == kind) return true;
    return false;
}

// `seen` keeps the search linear where imports share imports.
static bool runs_asserts(const Module *module, Map *seen) {
    if (map_get(seen, module)) return false;
    map_put(seen, module, seen);
    for (int i = 0; i < module->statements.count; i++) {
        const Statement *statement = module->statements.items[i];
        if (statement->kind == STATEMENT_ASSERT) return true;
        if (statement->kind == STATEMENT_IMPORT && runs_asserts(statement->import.module, seen)) return true;
    }
    return false;
}

static bool is_needed_binder(const Name *name) {
    return name->symbol && name->symbol->is_read && !name->symbol->is_in_other_type;
}

// As the `x` of `fn half(x: T[n]) := T(n) / 2` does.
static bool supplies_a_name(const TypeSyntax *type) {
    if (!type) return false;
    for (int i = 0; i < type->lengths.count; i++) {
        const LengthSyntax *length = &type->lengths.items[i];
        if (length->binds && is_needed_binder(&length->expr->name)) return true;
    }
    return (type->binds && is_needed_binder(&type->element)) || is_needed_binder(&type->of);
}

static bool is_spared(const Symbol *symbol, bool is_library) {
    if (symbol->is_read || is_private(symbol->name) || supplies_a_name(symbol->type)) return true;
    return is_library && symbol->is_top_level && is_exported(symbol);
}

static void warn_of_symbol(Diagnostics *diagnostics, const Symbol *symbol) {
    const char *name = symbol->name, *what = "";
    bool can_go = true;
    switch (symbol->purpose) {
    case PURPOSE_OTHER: return;
    case PURPOSE_DECLARATION: break;
    case PURPOSE_PART: can_go = false; break;
    case PURPOSE_INPUT: what = "the input "; break;
    case PURPOSE_SOURCE: what = "the source "; break;
    case PURPOSE_FUNCTION: what = "the function "; break;
    case PURPOSE_PARAMETER: what = "the parameter "; break;
    case PURPOSE_LOOP:
        what = "the loop variable ";
        can_go = false;
        break;
    }
    Diagnostic *warning = report(diagnostics, CODE_UNUSED, symbol->span, "%s`%s` is never %s", what, name,
                                 symbol->kind == SYMBOL_VAR ? "read" : "used");
    if (can_go)
        diagnostic_help(warning, "remove it, or call it `_%s`", name);
    else
        diagnostic_help(warning, "write `_` in its place");
}

void warn_of_unused(Diagnostics *diagnostics, const Module *module) {
    for (int i = 0; i < module->statements.count; i++) {
        const Statement *import = module->statements.items[i];
        if (import->kind != STATEMENT_IMPORT || import->import.is_read) continue;
        if (runs_asserts(import->import.module, &(Map){0})) continue;
        Diagnostic *warning =
            report(diagnostics, CODE_UNUSED, import->span, "nothing from \"%s\" is used", import->import.path);
        diagnostic_help(warning, "remove the import");
    }

    bool is_library = !has_statement(module, STATEMENT_OUTPUT);
    for (int i = 0; i < module->declared.count; i++)
        if (!is_spared(module->declared.items[i], is_library)) warn_of_symbol(diagnostics, module->declared.items[i]);
}
