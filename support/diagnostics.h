// Errors and warnings about the user's program, collected as data and printed at the end.
#ifndef FB_SUPPORT_DIAGNOSTICS_H
#define FB_SUPPORT_DIAGNOSTICS_H

#include "runtime/types.h"
#include "support/source.h"
#include "support/vector.h"

#include <stdio.h>

enum { MAX_ERRORS = 20 };

typedef enum {
    CODE_SYNTAX,
    CODE_NAME,
    CODE_TYPE,
    CODE_SHAPE,
    CODE_LIMIT,
    CODE_ESCAPE,
    CODE_POISON,
    CODE_UNGROUNDED,
    CODE_BROADCAST, // this and the rest are warnings
    CODE_UNUSED,
    CODE_REGROUPING,
    CODE_NUMBERING,
} Code;

typedef struct {
    Span span;
    const char *text; // may be empty
} Label;

typedef struct {
    Span span; // empty, to insert
    const char *replacement;
} Edit;

typedef struct {
    Code code;
    Span span;
    const char *message;
    VECTOR(Label) labels; // shown in source order; `span` gets a bare caret unless one of them covers it
    const char *help;     // or NULL
    VECTOR(Label) flow;   // of a class error: the blame path, from its origin to the demand
    VECTOR(Edit) edits;   // that together repair it
} Diagnostic;

// A zeroed one is empty.
typedef struct {
    VECTOR(Diagnostic *) list;      // by file, and within a file in the order of the text
    VECTOR(const Source *) files;   // in the order first reported on
    int error_count, warning_count; // with those that were not kept; warnings too are kept up to MAX_ERRORS
} Diagnostics;

// Never NULL. A repeat of an earlier report at the same place is not kept, and nor is an error that has MAX_ERRORS
// others before it in the list.
Diagnostic *report(Diagnostics *diagnostics, Code code, Span span, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void diagnostic_label(Diagnostic *diagnostic, Span span, const char *format, ...) __attribute__((format(printf, 3, 4)));
void diagnostic_help(Diagnostic *diagnostic, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline bool has_errors(const Diagnostics *diagnostics) { return diagnostics->error_count > 0; }
// Whether errors are being dropped, so that there is no point in looking for more further on.
static inline bool has_too_many_errors(const Diagnostics *diagnostics) { return diagnostics->error_count > MAX_ERRORS; }
// Whether an error at `span` would change what is printed.
bool is_worth_reporting(const Diagnostics *diagnostics, Span span);
FbStatus diagnostics_status(const Diagnostics *diagnostics);

const char *code_name(Code code);
static inline bool code_is_warning(Code code) { return code >= CODE_BROADCAST; }

const char *diagnostics_text(const Diagnostics *diagnostics, bool in_colour);

// In colour if `stream` is a terminal and NO_COLOR is unset.
void diagnostics_print(const Diagnostics *diagnostics, FILE *stream);

// The span's source line, clipped if long, and a caret under it, ending in a newline.
const char *span_excerpt(Span span);

#endif
