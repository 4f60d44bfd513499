// What an explanation needs from the syntax tree, where the graph has forgotten how the program was written.
#ifndef FB_DRIVER_EXPLAIN_OUTLINE_H
#define FB_DRIVER_EXPLAIN_OUTLINE_H

#include "frontend/syntax.h"
#include "support/map.h"

// A name, a call or a condition, and the others that its text mentions.
typedef struct Definition {
    VECTOR(struct Definition *) mentions;
    const Statement *input;      // of an input or a source
    VECTOR(struct Item *) items; // what it became in each expansion, in the order of evaluation
    int visit;
} Definition;

typedef struct Enclosure {
    const FunctionSyntax *function;
    const struct Enclosure *parent;
} Enclosure;

typedef struct Outline {
    VECTOR(Enclosure *) functions; // in the order of the text
    Map definitions, assignments;
} Outline;

// Covers the module's imports too. Its names must have been resolved.
Outline *outline_of(const Module *module);

// `name` is where it is declared, or stands in an `output`; for an assert, the statement.
Definition *outline_name(Outline *outline, Span name);
Definition *outline_call(Outline *outline, Span call);

// The innermost function around a span, or NULL at the top level.
const FunctionSyntax *outline_function_at(const Outline *outline, Span span);

// The name of the outermost one, which is "fn" for a lambda; or NULL.
const char *outline_function_name(const Outline *outline, Span span);

// Whether `span` is exactly that of a declaration or an assignment.
bool outline_is_assignment(const Outline *outline, Span span);

static inline bool span_covers(Span outer, Span inner) {
    return outer.source == inner.source && outer.begin <= inner.begin && inner.end <= outer.end;
}

#endif
