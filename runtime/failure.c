// Records a failure of compiled code, and turns it into a diagnostic once the run has stopped.
#include "runtime/format.h"
#include "runtime/task.h"

#include <inttypes.h>
#include <string.h>

void fb_fail(FbTask *task, int64_t site, int64_t value0, int64_t value1, int64_t value2, int64_t value3) {
    task->failure = (FbFailure){.kind = FB_FAILURE_AT_SITE, .site = site, .values = {value0, value1, value2, value3}};
}

// Adds what fits within `limit` bytes of message.
static void append(FbError *error, const char *text, size_t length, size_t limit) {
    size_t used = strlen(error->message);
    if (used >= limit) return;
    bool clipped = length > limit - used;
    snprintf(error->message + used, sizeof error->message - used, "%.*s%s", (int)(clipped ? limit - used : length),
             text, clipped ? "..." : "");
}

// The first line stops early enough to leave room for the excerpt.
static void append_to_line(FbError *error, const char *text) { append(error, text, strlen(text), FB_MESSAGE_SIZE / 2); }

static void expand(FbError *error, const FbSite *site, const int64_t *values) {
    for (const char *at = site->message; *at;) {
        if (strncmp(at, "{text}", strlen("{text}")) == 0) {
            if (site->text) append_to_line(error, site->text);
            at += strlen("{text}");
        } else if (at[0] == '{' && at[1] >= '0' && at[1] < '0' + FB_SITE_VALUES && at[2] == '}') {
            char text[FB_SCALAR_TEXT_SIZE];
            fb_format_scalar(text, site->types[at[1] - '0'], (uint64_t)values[at[1] - '0']);
            append_to_line(error, text);
            at += strlen("{0}");
        } else {
            size_t length = 1 + strcspn(at + 1, "{");
            append(error, at, length, FB_MESSAGE_SIZE / 2);
            at += length;
        }
    }
}

static void describe_memory(FbError *error, int64_t bytes) {
    char text[96];
    if (bytes < 0) {
        snprintf(text, sizeof text, "out of memory: this array needs more than %" PRId64 " bytes", INT64_MAX);
    } else {
        static const char *const units[] = {"kB", "MB", "GB", "TB", "PB", "EB"};
        int unit = 0;
        int64_t tenths = bytes / 100;
        for (; tenths >= 10000; tenths /= 1000) unit++;
        snprintf(text, sizeof text, "out of memory: this array needs %" PRId64 " bytes (%d.%d %s)", bytes,
                 (int)(tenths / 10), (int)(tenths % 10), units[unit]);
    }
    append_to_line(error, text);
}

void fb_failure_describe(const FbFailure *failure, const FbProgram *program, FbError *error) {
    if (failure->kind == FB_FAILURE_OF_MESSAGES) {
        fb_error(error, FB_RUN_FAILED, "out of memory: there is no room for what the ranks exchange");
        return;
    }
    bool memory = failure->kind == FB_FAILURE_MEMORY;
    bool placed = failure->kind != FB_FAILURE_NONE && failure->site >= 0 && failure->site < program->site_count;
    if (!placed && !memory) {
        fb_error(error, FB_RUN_FAILED, "%s stopped without a reason, which is a bug in Floatyboat", program->path);
        return;
    }

    const FbSite whole_program = {.place = program->path};
    const FbSite *site = placed ? &program->sites[failure->site] : &whole_program;
    error->status = memory ? FB_RUN_FAILED : site->status;
    snprintf(error->message, sizeof error->message, "%.1024s: error[%s]: ", site->place,
             memory ? "memory" : site->code);
    if (memory) {
        describe_memory(error, failure->values[0]);
    } else {
        expand(error, site, failure->values);
    }

    const char *excerpt = site->excerpt ? site->excerpt : "";
    append(error, "\n", 1, FB_MESSAGE_SIZE - sizeof "...\n");
    append(error, excerpt, strlen(excerpt), FB_MESSAGE_SIZE - sizeof "...\n");
    if (error->message[strlen(error->message) - 1] != '\n') append(error, "\n", 1, FB_MESSAGE_SIZE - 1);
}
