// The report as GitHub Actions' workflow commands, one line for each diagnostic:
//
//     ::error file=stats.fb,line=4,endLine=4,col=1,endColumn=7,title=error[escape]::message%0Aplace: label%0Ahelp: ...
//
// The runner takes a command from each line, ends the properties at `::` and splits them at commas. So a line end in
// the user's text is percent-encoded, and in a property a colon and a comma are too. It decodes nothing else but `%25`.
#include "driver/check/report.h"
#include "support/text.h"
#include "support/unicode.h"

#include <string.h>

// Other controls would reach the log's terminal, and are spelt out.
static const char *escaped(const char *text, const char *encoded) {
    Text result = {0};
    while (*text) {
        Character character = utf8_decode(text);
        if (strchr(encoded, *text))
            text_print(&result, "%%%02X", character.code);
        else if (character.is_valid && unicode_is_printable(character.code))
            text_append(&result, text, character.size);
        else
            text_print(&result, character.size == 1 ? "\\x%02x" : "\\u%04x", character.code);
        text += character.size;
    }
    return text_string(&result);
}

static const char *data(const char *text) { return escaped(text, "%\r\n"); }
static const char *file_property(const char *path) { return escaped(settled_path(path), "%\r\n:,"); }

// GitHub takes columns only within one line.
static const char *place_properties(Span span) {
    Position begin = span_position(span), end = span_end_position(span);
    const char *columns = begin.line == end.line ? format(",col=%d,endColumn=%d", begin.column, end.column) : "";
    return format("file=%s,line=%d,endLine=%d%s", file_property(span.source->path), begin.line, end.line, columns);
}

const char *github_notice(Span span, const char *message) {
    return format("::notice %s::%s\n", place_properties(span), data(message));
}

static void print_diagnostic(Text *text, const Diagnostic *diagnostic) {
    Text message = {0};
    text_print(&message, "%s", diagnostic->message);
    for (int i = 0; i < diagnostic->labels.count; i++) {
        Label label = diagnostic->labels.items[i];
        if (label.text[0]) text_print(&message, "\n%s: %s", span_place(label.span), label.text);
    }
    if (diagnostic->help) text_print(&message, "\nhelp: %s", diagnostic->help);

    const char *severity = severity_name(diagnostic->code);
    text_print(text, "::%s %s,title=%s[%s]::%s\n", severity, place_properties(diagnostic->span), severity,
               code_name(diagnostic->code), data(text_string(&message)));
}

const char *report_github(const CheckReport *report) {
    Text text = {0};
    for (int i = 0; i < report->troubles.count; i++) {
        Trouble trouble = report->troubles.items[i];
        text_print(&text, "::error file=%s::%s\n", file_property(trouble.path), data(trouble.message));
    }
    for (int i = 0; i < report->diagnostics.count; i++) print_diagnostic(&text, report->diagnostics.items[i]);
    if (report->is_truncated) text_print(&text, "::notice::%s\n", TRUNCATION_NOTE);
    return text_string(&text);
}
