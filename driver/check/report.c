// Gathers the diagnostics of many programs. Each program reads its own copy of a library, perhaps by another path, so a
// repeat is known by its settled path and its offsets.
#include "driver/check/report.h"

#include "driver/command.h"
#include "driver/golden/escape.h"
#include "support/memory.h"
#include "support/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *settled_path(const char *path) {
    char real[PATH_MAX], here[PATH_MAX];
    if (realpath(path, real) && getcwd(here, sizeof here)) {
        size_t length = strcmp(here, "/") == 0 ? 0 : strlen(here);
        path = strncmp(real, here, length) == 0 && real[length] == '/' ? real + length + 1 : real;
    }
    return intern(path, strlen(path));
}

static bool is_in_file(Span span) { return span.source && !span.source->is_prelude; }

static const char *span_key(Span span) {
    return is_in_file(span) ? format("%s:%u:%u", settled_path(span.source->path), span.begin, span.end) : "";
}

// A place in the prelude cannot be opened or annotated. The diagnostic moves from there to the user's own code.
static Diagnostic *within_files(const Diagnostic *diagnostic, const Source *program) {
    Diagnostic *copy = NEW(Diagnostic);
    *copy = (Diagnostic){
        .code = diagnostic->code, .span = diagnostic->span, .message = diagnostic->message, .help = diagnostic->help};
    for (int i = 0; i < diagnostic->labels.count; i++)
        if (is_in_file(diagnostic->labels.items[i].span)) PUSH(copy->labels, diagnostic->labels.items[i]);
    for (int i = 0; i < diagnostic->flow.count; i++)
        if (is_in_file(diagnostic->flow.items[i].span)) PUSH(copy->flow, diagnostic->flow.items[i]);
    copy->edits = diagnostic->edits;
    for (int i = 0; i < diagnostic->edits.count; i++)
        if (!is_in_file(diagnostic->edits.items[i].span)) copy->edits.count = 0;
    if (!is_in_file(copy->span)) copy->span = copy->labels.count ? copy->labels.items[0].span : (Span){program, 0, 0};
    return copy;
}

// A library's demand that two programs break, each with a sum of its own, is two errors.
static bool is_news(CheckReport *report, const Diagnostic *diagnostic) {
    const char *origin = diagnostic->flow.count ? span_key(diagnostic->flow.items[0].span) : "";
    const char *key = format("%d %s %s %s", diagnostic->code, span_key(diagnostic->span), origin, diagnostic->message);
    key = intern(key, strlen(key));
    if (map_get(&report->seen, key)) return false;
    map_put(&report->seen, key, report);
    return true;
}

static void raise_status(CheckReport *report, FbStatus status) {
    if (status > report->status) report->status = status;
}

void report_program(CheckReport *report, const Source *program, const Diagnostics *diagnostics) {
    PUSH(report->files, program->path);
    raise_status(report, diagnostics_status(diagnostics));
    report->is_truncated |= has_too_many_errors(diagnostics) || diagnostics->warning_count > MAX_ERRORS;

    Diagnostics news = {.error_count = diagnostics->error_count, .warning_count = diagnostics->warning_count};
    for (int i = 0; i < diagnostics->list.count; i++) {
        Diagnostic *placed = within_files(diagnostics->list.items[i], program);
        if (!is_news(report, placed)) continue;
        PUSH(report->diagnostics, placed);
        PUSH(news.list, diagnostics->list.items[i]);
    }
    if (report->style == STYLE_TEXT && news.list.count) diagnostics_print(&news, stderr);
}

// GitHub's runner reads standard error too, and obeys a `##[command]` anywhere in a line that is not itself a command.
// So in that style no file name is printed as plain text.
void report_trouble(CheckReport *report, FbStatus status, const char *path, const char *message) {
    raise_status(report, status);
    PUSH(report->troubles, (Trouble){path, message});
    if (report->style != STYLE_GITHUB) command_error(status, "%s", escape_name(message));
}

void report_note(const CheckReport *report, Span span, const char *message) {
    if (report->style == STYLE_GITHUB)
        fputs(github_notice(span, message), stderr);
    else
        fprintf(stderr, "%s\n", escape_name(format("%s: %s", span_place(span), message)));
}

const char *json_array(Strings items) {
    Text text = {0};
    for (int i = 0; i < items.count; i++) text_print(&text, "%s%s", i ? ", " : "", items.items[i]);
    return format("[%s]", text_string(&text));
}

const char *json_array_in_lines(Strings items, int depth) {
    if (!items.count) return "[]";
    Text text = {0};
    for (int i = 0; i < items.count; i++) text_print(&text, "%s\n%*s%s", i ? "," : "", 2 * depth, "", items.items[i]);
    return format("[%s\n%*s]", text_string(&text), 2 * depth - 2, "");
}
