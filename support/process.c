// The program's three streams are files in memory, so neither side can wait for the other, as they could over pipes.
#include "support/process.h"

#include "support/memory.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAMS = 3, SHOWN_LINES = 12, SHOWN_COLUMNS = 240 };

void command_line_add_words(CommandLine *line, const char *words) {
    static const char BLANKS[] = " \t\n";
    for (const char *at = words; *(at += strspn(at, BLANKS));) {
        Text word = {0};
        for (char quote = '\0'; *at && (quote || !strchr(BLANKS, *at)); at++) {
            if (quote ? *at == quote : *at == '\'' || *at == '"') {
                quote = (char)(quote ? '\0' : *at);
                continue;
            }
            if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1])))) at++;
            text_append(&word, at, 1);
        }
        PUSH(*line, text_string(&word));
    }
}

CommandLine command_line_from(const char *variable, const char *otherwise) {
    CommandLine line = {0};
    const char *words = getenv(variable);
    if (words) command_line_add_words(&line, words);
    if (line.count == 0) command_line_add_words(&line, otherwise);
    return line;
}

// As posix_spawnp() searches: an empty entry is the working folder.
const char *process_find(const char *name) {
    if (strchr(name, '/')) return access(name, X_OK) == 0 ? name : NULL;
    const char *list = getenv("PATH");
    if (!list) list = "/bin:/usr/bin";
    do {
        int length = (int)strcspn(list, ":");
        const char *path = format("%.*s%s%s", length, list, length ? "/" : "", name);
        struct stat status;
        if (access(path, X_OK) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode)) return path;
        list += length;
    } while (*list++ == ':');
    return NULL;
}

// Each of these gives 0, or the number of the error.

static int fill(int file, const char *text) {
    for (size_t done = 0, length = strlen(text); done < length;) {
        ssize_t written = pwrite(file, text + done, length - done, (off_t)done);
        if (written < 0) return errno;
        done += (size_t)written;
    }
    return 0;
}

static int drain(int file, Text *text) {
    char block[1 << 14];
    for (ssize_t count; (count = pread(file, block, sizeof block, (off_t)text->length));) {
        if (count < 0) return errno;
        text_append(text, block, (size_t)count);
    }
    return 0;
}

static int start(const CommandLine *line, const int *streams, pid_t *child) {
    char **arguments = NEW_ARRAY(char *, line->count + 1);
    memcpy((void *)arguments, (const void *)line->items, sizeof *arguments * (size_t)line->count);
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure) return failure;
    for (int i = 0; !failure && i < STREAMS; i++) failure = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    if (!failure) failure = posix_spawnp(child, line->items[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static int run(const CommandLine *line, const int *streams, Process *process) {
    // If our parent ignored this signal, there would be no status to wait for.
    signal(SIGCHLD, SIG_DFL);
    pid_t child = 0;
    int failure = start(line, streams, &child), status = 0;
    if (failure) return failure;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR) return errno;
    process->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    process->status = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    failure = drain(streams[STDOUT_FILENO], &process->output);
    return failure ? failure : drain(streams[STDERR_FILENO], &process->errors);
}

bool process_run(const CommandLine *line, const char *input, Process *process) {
    REQUIRE(line->count > 0);
    *process = (Process){0};
    int streams[STREAMS], failure = 0;
    for (int i = 0; i < STREAMS; i++)
        if ((streams[i] = memfd_create("floatyboat", MFD_CLOEXEC)) < 0) failure = errno;
    if (!failure && input) failure = fill(streams[STDIN_FILENO], input);
    process->start_error = failure ? failure : run(line, streams, process);
    for (int i = 0; i < STREAMS; i++)
        if (streams[i] >= 0) close(streams[i]);
    return !process->start_error && !process->signal && !process->status;
}

bool process_error(const Process *process, const char *who, FbError *error) {
    if (process->start_error)
        return fb_error(error, FB_USAGE, "cannot run %s: %s", who, strerror(process->start_error));
    if (process->signal) {
        fb_error(error, FB_RUN_FAILED, "%s was stopped: %s", who, strsignal(process->signal));
    } else {
        fb_error(error, FB_RUN_FAILED, "%s failed with status %d", who, process->status);
    }
    const char *rest = text_string(&process->errors);
    for (int shown = 0; *rest && shown < SHOWN_LINES; shown++) {
        int length = (int)strcspn(rest, "\n");
        fb_error_note(error, "  %.*s", length < SHOWN_COLUMNS ? length : SHOWN_COLUMNS, rest);
        rest += length + (rest[length] == '\n');
    }
    return *rest ? fb_error_note(error, "  ...") : false;
}
