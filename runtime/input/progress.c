// One line, redrawn after a carriage return and erased with spaces. It needs no escape codes, and no thread or signal,
// which would be out of place in a library.
#include "runtime/input/progress.h"

#include "runtime/error.h"
#include "runtime/machine.h"
#include "runtime/utf8.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { FIRST_WAIT = 1000000000, LATER_WAIT = 200000000 }; // in nanoseconds

static atomic_bool is_silenced;

void fb_progress_silence(void) { is_silenced = true; }

FbProgress fb_progress_start(const char *name, int64_t total) {
    const char *terminal = getenv("TERM");
    if (is_silenced || !isatty(STDERR_FILENO) || (terminal && strcmp(terminal, "dumb") == 0)) return (FbProgress){0};
    const char *slash = strrchr(name, '/');
    return (FbProgress){.name = slash ? slash + 1 : name, .total = total, .next_time = fb_nanoseconds() + FIRST_WAIT};
}

// A job in the background would write over the user's prompt.
static bool is_in_background(void) {
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

// A line that wrapped could not be erased. No character is wider than its bytes, so those are what is counted.
static int bytes_that_fit(const char *line) {
    struct winsize size;
    int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
    const char *end = line + strlen(line), *fitting = line;
    for (const char *at = line; at < end; fitting = at) {
        fb_utf8_next(&at, end);
        if (at - line >= columns) break;
    }
    return (int)(fitting - line);
}

static void draw(FbProgress *progress) {
    char line[sizeof(FbShown) + 96];
    FbShown name = fb_show_string(progress->name);
    int64_t megabytes = progress->done / 1000000;
    if (progress->done <= progress->total && progress->total > 0) {
        snprintf(line, sizeof line, "reading %s: %" PRId64 " of %" PRId64 " MB (%" PRId64 "%%)", name.text, megabytes,
                 progress->total / 1000000, progress->done * 100 / progress->total);
    } else {
        snprintf(line, sizeof line, "reading %s: %" PRId64 " MB", name.text, megabytes);
    }
    int width = bytes_that_fit(line);
    if (width > progress->drawn) progress->drawn = width;
    dprintf(STDERR_FILENO, "\r%-*.*s", progress->drawn, width, line);
}

void fb_progress_add(FbProgress *progress, int64_t bytes) {
    if (!progress->name) return;
    progress->done += bytes;
    int64_t now = fb_nanoseconds();
    if (now < progress->next_time) return;
    progress->next_time = now + LATER_WAIT;
    if (!is_in_background()) draw(progress);
}

void fb_progress_end(FbProgress *progress) {
    if (progress->drawn > 0 && !is_in_background()) dprintf(STDERR_FILENO, "\r%*s\r", progress->drawn, "");
    *progress = (FbProgress){0};
}
