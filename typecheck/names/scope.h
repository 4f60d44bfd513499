// The names that are visible at one point of one file.
#ifndef FB_TYPECHECK_NAMES_SCOPE_H
#define FB_TYPECHECK_NAMES_SCOPE_H

#include "support/map.h"
#include "typecheck/resolve.h"

typedef struct Scope Scope;
typedef VECTOR(const char *) Words;

// A name that the file itself declares.
typedef struct NameBinding {
    Symbol *symbol;
    struct NameBinding *shadowed;
    int depth;           // of its block; 0 is the top level
    int barriers, loops; // the functions and comprehensions round it, and the loops
    bool is_declaration; // made by `:=`, so that `var` could be written before it
} NameBinding;

// A name that an import brings in.
typedef struct {
    Symbol *symbol;
    Statement *import;
    const Statement *rival; // another import with a different symbol of that name, or NULL
} Offer;

// The statement that a block has reached. Its `count` stands for the block's value.
typedef struct {
    const Statements *statements;
    int index;
} Progress;

// What every file sees.
typedef struct {
    Map types, builtins; // name -> Symbol
    BuiltinNames builtin_names;
    const Scope *prelude; // NULL while that is being resolved
    Map scopes;           // Module -> its Scope, at the end of its top level
} Library;

struct Scope {
    Diagnostics *diagnostics;
    const Library *library;
    bool is_prelude;
    int depth;
    Map innermost;                  // name -> NameBinding
    VECTOR(NameBinding *) bindings; // of the open blocks, in the order declared
    Map offers;                     // name -> Offer
    Map has_imported;               // Scope -> Scope
    VECTOR(const Scope *) imports;
    VECTOR(Progress) progress;    // of each open block, outermost first
    Map reported;                 // the unknown names so far
    const Statement *first_input; // or source
};

static inline bool is_private(const char *name) { return name[0] == '_'; }
static inline bool is_exported(const Symbol *symbol) { return !is_private(symbol->name) && symbol->kind != SYMBOL_VAR; }

Library library_of_builtins(BuiltinNames builtins);

static inline void scope_open(Scope *scope) { scope->depth++; }
void scope_close(Scope *scope);

// A name that the innermost block already has is reported, and keeps its first binding.
NameBinding *scope_bind(Scope *scope, Symbol *symbol);
void scope_import(Scope *scope, Statement *import, const Scope *imported);

// Each is NULL if there is none.
static inline NameBinding *scope_binding(const Scope *scope, const char *name) {
    return map_get(&scope->innermost, name);
}
static inline Offer *scope_offer(const Scope *scope, const char *name) { return map_get(&scope->offers, name); }
Symbol *scope_find(const Scope *scope, const char *name);
Symbol *scope_find_type(const Scope *scope, const char *name); // a type or a type variable, even under a value
Symbol *scope_export(const Scope *scope, const char *name);    // what an importer would get

// Candidates for a suggestion, innermost first. Of a huge program they are only the nearest names, and the library's.
Words scope_visible_names(const Scope *scope);
Words scope_visible_types(const Scope *scope);

#endif
