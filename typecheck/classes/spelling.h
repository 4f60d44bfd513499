// What errors and remedies need from the program's text, where the graph does not say how a thing was written.
#ifndef FB_TYPECHECK_CLASSES_SPELLING_H
#define FB_TYPECHECK_CLASSES_SPELLING_H

#include "ir/graph.h"
#include "support/diagnostics.h"

// The order of the text: by file, and within one by position. Negative if `a` is first.
int compare_spans(Span a, Span b);

// Likewise. Zero for two values of one var, two parts of one tuple, or two expansions of one declaration.
int compare_demands(const Binding *a, const Binding *b);

// The class that a statement starts with, or FB_CLASS_NONE.
FbClass leading_class(Span statement);

// The change that makes it start with `class` instead.
Edit class_edit(Span statement, FbClass class);

// A declaration or an `output`, before which the grammar allows a class. An input or a source is neither, nor is the
// result of a function that is checked on its own.
bool takes_a_class(const Binding *binding);

// The start of such a statement, as `total := ...` or `output a, b`; NULL if it is too long to quote.
const char *statement_head(const Binding *binding);

// The name that the text of a call starts with, or NULL if it is not that simple.
const char *callee_name(Span call);

#endif
