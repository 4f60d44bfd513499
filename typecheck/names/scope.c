// One table maps each name to its innermost binding, which links to the one that it shadows; closing a block puts
// those back. So a look-up takes the same time at any depth. Behind the file's own names lie its imports, the prelude,
// the builtins and the types, in that order.
#include "typecheck/names/scope.h"

#include "support/memory.h"
#include "support/text.h"

#include <string.h>

enum { MOST_CANDIDATES = 20000 };

static void add_to_library(Map *table, SymbolKind kind, const char *name, int slot) {
    Symbol *symbol = NEW(Symbol);
    *symbol = (Symbol){.kind = kind, .name = intern(name, strlen(name)), .slot = slot};
    map_put(table, symbol->name, symbol);
}

Library library_of_builtins(BuiltinNames builtins) {
    Library library = {.builtin_names = builtins};
    for (int i = 0; i < FB_TYPE_COUNT; i++) add_to_library(&library.types, SYMBOL_TYPE, fb_type_name((FbType)i), i);
    for (int i = 0; i < builtins.count; i++) add_to_library(&library.builtins, SYMBOL_BUILTIN, builtins.names[i], i);
    return library;
}

void scope_close(Scope *scope) {
    for (; scope->bindings.count && LAST(scope->bindings)->depth == scope->depth; scope->bindings.count--)
        map_put(&scope->innermost, LAST(scope->bindings)->symbol->name, LAST(scope->bindings)->shadowed);
    scope->depth--;
}

static void report_declared_twice(Scope *scope, const NameBinding *first, const Symbol *second) {
    Diagnostic *error = report(scope->diagnostics, CODE_NAME, second->span, "`%s` is declared twice", second->name);
    diagnostic_label(error, first->symbol->span, "first declared here");
    if (first->symbol->kind == SYMBOL_VAR)
        diagnostic_help(error, "choose another name, or assign the `var` with `=`");
    else if (first->is_declaration)
        diagnostic_help(error, "choose another name, or declare it with `var` and assign it with `=`");
    else
        diagnostic_help(error, "choose another name");
}

NameBinding *scope_bind(Scope *scope, Symbol *symbol) {
    NameBinding *shadowed = scope_binding(scope, symbol->name);
    if (shadowed && shadowed->depth == scope->depth) {
        report_declared_twice(scope, shadowed, symbol);
        return shadowed;
    }
    NameBinding *binding = NEW(NameBinding);
    *binding = (NameBinding){.symbol = symbol, .shadowed = shadowed, .depth = scope->depth};
    map_put(&scope->innermost, symbol->name, binding);
    PUSH(scope->bindings, binding);
    return binding;
}

Symbol *scope_export(const Scope *scope, const char *name) {
    const NameBinding *binding = scope_binding(scope, name);
    return binding && is_exported(binding->symbol) ? binding->symbol : NULL;
}

void scope_import(Scope *scope, Statement *import, const Scope *imported) {
    if (map_get(&scope->has_imported, imported)) return;
    map_put(&scope->has_imported, imported, scope);
    PUSH(scope->imports, imported);

    for (int i = 0; i < imported->bindings.count; i++) {
        Symbol *symbol = imported->bindings.items[i]->symbol;
        if (!is_exported(symbol)) continue;
        Offer *offer = scope_offer(scope, symbol->name);
        if (!offer)
            map_put(&scope->offers, symbol->name, duplicate(&(Offer){symbol, import, NULL}, sizeof(Offer)));
        else if (!offer->rival)
            offer->rival = import;
    }
}

Symbol *scope_find(const Scope *scope, const char *name) {
    const NameBinding *binding = scope_binding(scope, name);
    if (binding) return binding->symbol;
    const Offer *offer = scope_offer(scope, name);
    if (offer) return offer->symbol;

    const Library *library = scope->library;
    Symbol *symbol = library->prelude ? scope_export(library->prelude, name) : NULL;
    if (!symbol && (scope->is_prelude || !is_private(name))) symbol = map_get(&library->builtins, name);
    return symbol ? symbol : map_get(&library->types, name);
}

Symbol *scope_find_type(const Scope *scope, const char *name) {
    Symbol *type = map_get(&scope->library->types, name);
    for (const NameBinding *binding = scope_binding(scope, name); binding && !type; binding = binding->shadowed)
        if (binding->symbol->kind == SYMBOL_TYPE_VARIABLE) type = binding->symbol;
    return type;
}

static void add_exports(Words *words, const Scope *scope) {
    for (int i = 0; i < scope->bindings.count && i < MOST_CANDIDATES; i++)
        if (is_exported(scope->bindings.items[i]->symbol)) PUSH(*words, scope->bindings.items[i]->symbol->name);
}

static void add_types(Words *words) {
    static const FbType by_use[FB_TYPE_COUNT] = {FB_F64, FB_F32, FB_I64, FB_I32, FB_U64, FB_U32,
                                                 FB_I16, FB_U16, FB_I8,  FB_U8,  FB_BOOL};
    for (int i = 0; i < FB_TYPE_COUNT; i++) PUSH(*words, fb_type_name(by_use[i]));
}

Words scope_visible_names(const Scope *scope) {
    const Library *library = scope->library;
    Words words = {0};
    for (int i = scope->bindings.count - 1; i >= 0 && words.count < MOST_CANDIDATES; i--)
        PUSH(words, scope->bindings.items[i]->symbol->name);
    for (int i = 0; i < scope->imports.count && words.count < 2 * MOST_CANDIDATES; i++)
        add_exports(&words, scope->imports.items[i]);
    if (library->prelude) add_exports(&words, library->prelude);
    for (int i = 0; i < library->builtin_names.count; i++) {
        const char *name = library->builtin_names.names[i];
        if (scope->is_prelude || !is_private(name)) PUSH(words, name);
    }
    add_types(&words);
    return words;
}

Words scope_visible_types(const Scope *scope) {
    Words words = {0};
    for (int i = scope->bindings.count - 1; i >= 0 && scope->bindings.items[i]->depth > 0; i--) {
        const Symbol *symbol = scope->bindings.items[i]->symbol;
        if (symbol->kind == SYMBOL_TYPE_VARIABLE) PUSH(words, symbol->name);
    }
    add_types(&words);
    return words;
}
