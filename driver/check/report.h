// What `check` found in all of its files, and the formats that it is printed in. docs/ci.md describes them.
#ifndef FB_DRIVER_CHECK_REPORT_H
#define FB_DRIVER_CHECK_REPORT_H

#include "driver/options.h"
#include "support/map.h"

#define TRUNCATION_NOTE "there are more diagnostics; only the first of each program are shown"

typedef VECTOR(const char *) Strings;

// A file or folder that could not be read or written.
typedef struct {
    const char *path, *message;
} Trouble;

// A zeroed one, with its style set, is empty.
typedef struct {
    Style style;
    FbStatus status;
    Strings files;                    // those checked
    VECTOR(Diagnostic *) diagnostics; // every span of these is in a file, and none in the prelude
    VECTOR(Trouble) troubles;
    bool is_truncated; // some program had more diagnostics than are kept
    Map seen;
} CheckReport;

// Adds one program's diagnostics, less those that an earlier program gave. Text is printed at once.
void report_program(CheckReport *report, const Source *program, const Diagnostics *diagnostics);
void report_trouble(CheckReport *report, FbStatus status, const char *path, const char *message);

// Tells the user, on standard error, what --fix did or could not do at a place.
void report_note(const CheckReport *report, Span span, const char *message);

// The same interned text for every path to one file: without links, and relative to the working directory if it is
// inside that. GitHub and SARIF viewers match this against the files of a repository.
const char *settled_path(const char *path);

static inline const char *severity_name(Code code) { return code_is_warning(code) ? "warning" : "error"; }
static inline Position span_end_position(Span span) { return span_position((Span){span.source, span.end, span.end}); }

// A JSON array of items that are JSON already: on one line, or else with a line for each at that depth of nesting.
const char *json_array(Strings items);
const char *json_array_in_lines(Strings items, int depth);

const char *report_json(const CheckReport *report);
const char *report_sarif(const CheckReport *report);
const char *report_github(const CheckReport *report);
const char *github_notice(Span span, const char *message);

#endif
