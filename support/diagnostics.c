// Collecting diagnostics; render.c prints them. A report that is not kept is still returned, so that a caller can add
// labels and help without asking.
#include "support/diagnostics.h"

#include "support/memory.h"
#include "support/text.h"

#include <string.h>

const char *code_name(Code code) {
    switch (code) {
    case CODE_SYNTAX: return "syntax";
    case CODE_NAME: return "name";
    case CODE_TYPE: return "type";
    case CODE_SHAPE: return "shape";
    case CODE_LIMIT: return "limit";
    case CODE_ESCAPE: return "escape";
    case CODE_POISON: return "poison";
    case CODE_UNGROUNDED: return "ungrounded";
    case CODE_BROADCAST: return "broadcast";
    case CODE_UNUSED: return "unused";
    case CODE_REGROUPING: return "regrouping";
    case CODE_NUMBERING: return "numbering";
    }
    BUG("unknown diagnostic code %d", (int)code);
}

static FbStatus code_status(Code code) {
    switch (code) {
    case CODE_SYNTAX:
    case CODE_NAME:
    case CODE_TYPE:
    case CODE_SHAPE:
    case CODE_LIMIT: return FB_MALFORMED;
    case CODE_ESCAPE:
    case CODE_UNGROUNDED:
    case CODE_POISON: return FB_PROMISE_FAILED;
    case CODE_BROADCAST:
    case CODE_UNUSED:
    case CODE_REGROUPING:
    case CODE_NUMBERING: return FB_OK;
    }
    BUG("unknown diagnostic code %d", (int)code);
}

static bool is_repeat(const Diagnostics *diagnostics, const Diagnostic *diagnostic) {
    for (int i = 0; i < diagnostics->list.count; i++) {
        const Diagnostic *earlier = diagnostics->list.items[i];
        if (earlier->code == diagnostic->code && span_equal(earlier->span, diagnostic->span) &&
            strcmp(earlier->message, diagnostic->message) == 0)
            return true;
    }
    return false;
}

static int file_rank(const Diagnostics *diagnostics, const Source *source) {
    int rank = 0;
    while (rank < diagnostics->files.count && diagnostics->files.items[rank] != source) rank++;
    return rank;
}

static bool precedes(const Diagnostics *diagnostics, Span a, Span b) {
    if (a.source == b.source) return a.begin < b.begin;
    return file_rank(diagnostics, a.source) < file_rank(diagnostics, b.source);
}

// There must be one.
static int last_of_kind(const Diagnostics *diagnostics, bool is_warning) {
    int at = diagnostics->list.count - 1;
    while (code_is_warning(diagnostics->list.items[at]->code) != is_warning) at--;
    return at;
}

bool is_worth_reporting(const Diagnostics *diagnostics, Span span) {
    return !has_too_many_errors(diagnostics) ||
           precedes(diagnostics, span, diagnostics->list.items[last_of_kind(diagnostics, false)]->span);
}

static void insert_in_order(Diagnostics *diagnostics, Diagnostic *diagnostic) {
    Span span = diagnostic->span;
    if (file_rank(diagnostics, span.source) == diagnostics->files.count) PUSH(diagnostics->files, span.source);
    PUSH(diagnostics->list, diagnostic);
    Diagnostic **list = diagnostics->list.items;
    int at = diagnostics->list.count - 1;
    for (; at > 0 && precedes(diagnostics, span, list[at - 1]->span); at--) list[at] = list[at - 1];
    list[at] = diagnostic;
}

static void remove_at(Diagnostics *diagnostics, int at) {
    diagnostics->list.count--;
    for (; at < diagnostics->list.count; at++) diagnostics->list.items[at] = diagnostics->list.items[at + 1];
}

Diagnostic *report(Diagnostics *diagnostics, Code code, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Diagnostic *diagnostic = NEW(Diagnostic);
    *diagnostic = (Diagnostic){.code = code, .span = span, .message = format_list(format, arguments)};
    va_end(arguments);

    if (is_repeat(diagnostics, diagnostic)) return diagnostic;
    int *count = code_is_warning(code) ? &diagnostics->warning_count : &diagnostics->error_count;
    if (++*count > MAX_ERRORS) {
        int last = last_of_kind(diagnostics, code_is_warning(code));
        if (!precedes(diagnostics, span, diagnostics->list.items[last]->span)) return diagnostic;
        remove_at(diagnostics, last);
    }
    insert_in_order(diagnostics, diagnostic);
    return diagnostic;
}

void diagnostic_label(Diagnostic *diagnostic, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    PUSH(diagnostic->labels, (Label){span, format_list(format, arguments)});
    va_end(arguments);
}

void diagnostic_help(Diagnostic *diagnostic, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diagnostic->help = format_list(format, arguments);
    va_end(arguments);
}

FbStatus diagnostics_status(const Diagnostics *diagnostics) {
    FbStatus worst = FB_OK;
    for (int i = 0; i < diagnostics->list.count; i++) {
        FbStatus status = code_status(diagnostics->list.items[i]->code);
        if (status > worst) worst = status;
    }
    return worst;
}
