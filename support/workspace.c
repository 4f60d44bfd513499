// The open workspaces are in a list, which the handler of the interrupting signals walks. So removing one uses only
// system calls, and no memory but the stack.
#include "support/workspace.h"

#include "support/memory.h"
#include "support/vector.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct Workspace {
    char path[PATH_MAX];
    Workspace *_Atomic next;
};

static Workspace *_Atomic open_workspaces;

static void remove_folder(const char *path) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return;
    struct dirent64 block[8];
    for (ssize_t length; (length = getdents64(folder, block, sizeof block)) > 0;) {
        for (ssize_t at = 0; at < length;) {
            const struct dirent64 *item = (const void *)((const char *)block + at);
            unlinkat(folder, item->d_name, 0);
            at += item->d_reclen;
        }
    }
    close(folder);
    rmdir(path);
}

static void interrupt(int number) {
    for (const Workspace *workspace = open_workspaces; workspace; workspace = workspace->next)
        remove_folder(workspace->path);
    raise(number);
}

// A signal that is ignored, as under nohup, stays so.
static void catch_interruptions(void) {
    static const int SIGNALS[] = {SIGHUP, SIGINT, SIGTERM};
    for (int i = 0; i < COUNT_OF(SIGNALS); i++) {
        struct sigaction old, action = {.sa_handler = interrupt, .sa_flags = SA_RESETHAND};
        if (sigaction(SIGNALS[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL) sigaction(SIGNALS[i], &action, NULL);
    }
}

Workspace *workspace_new(FbError *error) {
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent) parent = "/tmp";
    char resolved[PATH_MAX];
    Workspace *workspace = NEW(Workspace);
    if (realpath(parent, resolved)) {
        snprintf(workspace->path, sizeof workspace->path, "%s", format("%s/floatyboat-XXXXXX", resolved));
        catch_interruptions();
        if (mkdtemp(workspace->path)) {
            workspace->next = open_workspaces;
            open_workspaces = workspace;
            return workspace;
        }
    }
    fb_error(error, FB_RUN_FAILED, "cannot make a temporary folder in %s: %s", parent, strerror(errno));
    fb_error_note(error, "help: set TMPDIR to a folder that you can write to");
    return NULL;
}

void workspace_remove(Workspace *workspace) {
    remove_folder(workspace->path);
    Workspace *_Atomic *link = &open_workspaces;
    while (*link != workspace) link = &(*link)->next;
    *link = workspace->next;
}

const char *workspace_path(const Workspace *workspace, const char *name) {
    return format("%s/%s", workspace->path, name);
}

const char *workspace_write(const Workspace *workspace, const char *name, const void *bytes, size_t length,
                            FbError *error) {
    const char *path = workspace_path(workspace, name);
    FILE *file = fopen(path, "we");
    bool is_written = file && fwrite(bytes, 1, length, file) == length;
    if (file && fclose(file) == 0 && is_written) return path;
    fb_error(error, FB_RUN_FAILED, "cannot write %s: %s", path, strerror(errno));
    return NULL;
}

bool workspace_read(const Workspace *workspace, const char *name, Text *bytes, FbError *error) {
    const char *path = workspace_path(workspace, name);
    *bytes = (Text){0};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    char block[1 << 16];
    ssize_t count = -1;
    while (file >= 0 && (count = read(file, block, sizeof block)) > 0) text_append(bytes, block, (size_t)count);
    if (count < 0) fb_error(error, FB_RUN_FAILED, "cannot read %s: %s", path, strerror(errno));
    if (file >= 0) close(file);
    return count == 0;
}
