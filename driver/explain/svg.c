// Has Graphviz lay out the dot form. `dot` is started directly, with no shell. It reads from a file in memory and
// writes to a pipe, so neither side can wait for the other.
#include "driver/explain/model.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// Graphviz's time grows much faster than the graph, and nobody can read so large a picture.
enum { MOST_ITEMS = 2000 };

// Gives a descriptor at the start of a copy of `text`, or -1.
static int file_holding(const char *text) {
    int file = memfd_create("explain.dot", MFD_CLOEXEC);
    for (size_t done = 0, length = strlen(text); file >= 0 && done < length;) {
        ssize_t written = pwrite(file, text + done, length - done, (off_t)done);
        if (written < 0) {
            close(file);
            return -1;
        }
        done += (size_t)written;
    }
    return file;
}

// Gives 0, or the number of the error.
static int start_dot(int input, int output, pid_t *child) {
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure) return failure;
    failure = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (!failure) failure = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!failure) failure = posix_spawnp(child, "dot", &actions, NULL, (char *[]){"dot", "-Tsvg", NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static bool read_all(int file, Text *text) {
    char block[1 << 14];
    for (ssize_t count; (count = read(file, block, sizeof block));) {
        if (count < 0 && errno != EINTR) return false;
        if (count > 0) text_append(text, block, (size_t)count);
    }
    return true;
}

static bool cannot_start(FbError *error, int failure) {
    if (failure != ENOENT) return fb_error(error, FB_USAGE, "cannot run Graphviz's `dot`: %s", strerror(failure));
    fb_error(error, FB_USAGE, "--format svg needs Graphviz's `dot`, which is not on the PATH");
    return fb_error_note(error, "help: install Graphviz (on Debian, `apt install graphviz`), or use --format dot");
}

static bool run_dot(int input, Text *svg, FbError *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return cannot_start(error, errno);
    pid_t child = 0;
    int failure = start_dot(input, ends[1], &child);
    close(ends[1]);
    bool is_whole = !failure && read_all(ends[0], svg);
    close(ends[0]);
    if (failure) return cannot_start(error, failure);

    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    if (WIFSIGNALED(status))
        return fb_error(error, FB_RUN_FAILED, "Graphviz's `dot` was stopped: %s", strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) != 0)
        return fb_error(error, FB_RUN_FAILED, "Graphviz's `dot` failed with status %d", WEXITSTATUS(status));
    return (is_whole && svg->length) || fb_error(error, FB_RUN_FAILED, "Graphviz's `dot` gave no picture");
}

const char *explanation_svg(const Explanation *explanation, FbError *error) {
    if (explanation->items.count > MOST_ITEMS) {
        fb_error(error, FB_USAGE, "the picture would have %d nodes, and at most %d are drawn", explanation->items.count,
                 MOST_ITEMS);
        fb_error_note(error, "help: name one value after the file, or lay out --format dot yourself");
        return NULL;
    }
    Text svg = {0};
    int input = file_holding(explanation_dot(explanation));
    bool is_drawn = input < 0 ? cannot_start(error, errno) : run_dot(input, &svg, error);
    if (input >= 0) close(input);
    return is_drawn ? text_string(&svg) : NULL;
}
