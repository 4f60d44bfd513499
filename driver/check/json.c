// The report as one JSON object, with a line for each diagnostic. Every field is always there.
#include "support/json.h"

#include "driver/check/report.h"
#include "support/text.h"

static const char *place_fields(Span span) {
    Position begin = span_position(span), end = span_end_position(span);
    return format("\"file\": %s, \"line\": %d, \"column\": %d, \"end\": {\"line\": %d, \"column\": %d}",
                  json_string(span.source->path), begin.line, begin.column, end.line, end.column);
}

static const char *labels_json(const Label *labels, int count) {
    Strings items = {0};
    for (int i = 0; i < count; i++)
        PUSH(items, format("{%s, \"message\": %s}", place_fields(labels[i].span), json_string(labels[i].text)));
    return json_array(items);
}

static const char *diagnostic_json(const Diagnostic *diagnostic) {
    Strings edits = {0};
    for (int i = 0; i < diagnostic->edits.count; i++) {
        Edit edit = diagnostic->edits.items[i];
        PUSH(edits, format("{%s, \"replacement\": %s}", place_fields(edit.span), json_string(edit.replacement)));
    }
    return format("{%s, \"severity\": \"%s\", \"code\": \"%s\", \"message\": %s, \"labels\": %s, \"help\": %s, "
                  "\"path\": %s, \"edits\": %s}",
                  place_fields(diagnostic->span), severity_name(diagnostic->code), code_name(diagnostic->code),
                  json_string(diagnostic->message), labels_json(diagnostic->labels.items, diagnostic->labels.count),
                  diagnostic->help ? json_string(diagnostic->help) : "null",
                  labels_json(diagnostic->flow.items, diagnostic->flow.count), json_array(edits));
}

const char *report_json(const CheckReport *report) {
    Strings files = {0}, diagnostics = {0}, failures = {0};
    for (int i = 0; i < report->files.count; i++) PUSH(files, json_string(report->files.items[i]));
    for (int i = 0; i < report->diagnostics.count; i++)
        PUSH(diagnostics, diagnostic_json(report->diagnostics.items[i]));
    for (int i = 0; i < report->troubles.count; i++) {
        Trouble trouble = report->troubles.items[i];
        PUSH(failures,
             format("{\"file\": %s, \"message\": %s}", json_string(trouble.path), json_string(trouble.message)));
    }
    return format("{\n  \"status\": %d,\n  \"files\": %s,\n  \"diagnostics\": %s,\n  \"failures\": %s,\n"
                  "  \"truncated\": %s\n}\n",
                  (int)report->status, json_array_in_lines(files, 2), json_array_in_lines(diagnostics, 2),
                  json_array_in_lines(failures, 2), report->is_truncated ? "true" : "false");
}
