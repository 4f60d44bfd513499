// Binds each name in the syntax tree to its declaration, once, so that elaboration can expand a function many times
// without looking anything up, and so that a function that is never called still has its names checked.
#ifndef FB_TYPECHECK_RESOLVE_H
#define FB_TYPECHECK_RESOLVE_H

#include "frontend/syntax.h"
#include "runtime/program.h"
#include "support/diagnostics.h"

typedef enum {
    SYMBOL_VALUE, // a declaration, input, parameter, length or loop variable
    SYMBOL_VAR,
    SYMBOL_FUNCTION,      // a `fn` item
    SYMBOL_TYPE_VARIABLE, // the T of `v: T[n]`
    SYMBOL_TYPE,          // `slot` is its FbType
    SYMBOL_BUILTIN,       // `slot` is its position in the list given to resolve()
} SymbolKind;

// What declares a name, as far as a warning that it is unused must know.
typedef enum {
    PURPOSE_OTHER, // bound in a type, or with a class or a digest: never warned of
    PURPOSE_DECLARATION,
    PURPOSE_PART, // of a tuple pattern
    PURPOSE_INPUT,
    PURPOSE_SOURCE,
    PURPOSE_FUNCTION,
    PURPOSE_PARAMETER,
    PURPOSE_LOOP, // of a `for` or a comprehension
} Purpose;

// A symbol of the first four kinds has a slot of its own in the frame of the function that declares it. `level` counts
// the functions around it: 0 is the one frame that the top levels of all modules share.
struct Symbol {
    SymbolKind kind;
    const char *name;
    Span span;
    int level, slot;
    Purpose purpose;
    const TypeSyntax *type; // of an input, source or parameter, or NULL
    const Statements *file; // of an input or source: all the statements among which it stands
    bool is_top_level;
    bool is_read;          // other than to assign it
    bool is_in_other_type; // a later input's or parameter's, which could bind it instead
};

// `labels` and `date` have no symbols of their own. In an input's or a source's type they resolve to `i64`.
FbInputKind kind_of_type(const char *element);

// Whether the type declares the name after its `of`.
static inline bool binds_count(const TypeSyntax *type) {
    return type->of.symbol && span_equal(type->of.symbol->span, type->of.span);
}

typedef struct {
    const char *const *names; // those that start with `_` are visible to the prelude alone
    int count;
} BuiltinNames;

// Scopes nest as: types and builtins, the prelude, a module's imports, the module. Returns the slots at level 0.
int resolve(Diagnostics *diagnostics, BuiltinNames builtins, Module *prelude, Module *module);

#endif
