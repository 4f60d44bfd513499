// A pending file has no name, so that even SIGKILL leaves nothing. It has a hidden one instead where the file system
// cannot do that, as on NFS, or where holding it open would take too many descriptors; and for a moment at the end,
// since only a rename can replace a file. The signals that ask a process to stop remove those names first.
#include "runtime/output/pending.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const int STOPS[] = {SIGTERM, SIGINT, SIGHUP};
enum { STOP_COUNT = sizeof STOPS / sizeof *STOPS };

typedef struct {
    char name[NAME_MAX + 1];
    char hidden[64]; // empty unless that file is there to be removed
    int descriptor;  // or -1
} File;

struct FbPending {
    int folder, count;
    bool catches[STOP_COUNT];
    File files[];
};

// The pending that the handler cleans up, and its thread, which holds the signals back while it changes a name.
static FbPending *_Atomic guarded;
static _Atomic pid_t guardian;

static void remove_hidden(const FbPending *pending) {
    for (const File *file = pending->files; file < pending->files + pending->count; file++)
        if (file->hidden[0]) unlinkat(pending->folder, file->hidden, 0);
}

static void stop(int number) {
    pid_t thread = guardian;
    if (thread && thread != gettid() && tgkill(getpid(), thread, number) == 0) return;
    if (thread == gettid()) remove_hidden(guarded);
    signal(number, SIG_DFL);
    raise(number);
}

static sigset_t stop_set(void) {
    sigset_t set;
    sigemptyset(&set);
    for (int i = 0; i < STOP_COUNT; i++) sigaddset(&set, STOPS[i]);
    return set;
}

static sigset_t hold_signals(void) {
    sigset_t stops = stop_set(), before;
    pthread_sigmask(SIG_BLOCK, &stops, &before);
    return before;
}

static void release_signals(const sigset_t *before) { pthread_sigmask(SIG_SETMASK, before, NULL); }

// A signal that is ignored, as under nohup, or that someone else handles, is left as it is.
FbPending *fb_pending_new(int folder, int most_files) {
    FbPending *pending = calloc(1, sizeof *pending + (size_t)most_files * sizeof(File)), *none = NULL;
    if (!pending) return NULL;
    pending->folder = folder;
    if (!atomic_compare_exchange_strong(&guarded, &none, pending)) return pending;
    guardian = gettid();
    struct sigaction action = {.sa_handler = stop, .sa_mask = stop_set(), .sa_flags = SA_RESTART}, old;
    for (int i = 0; i < STOP_COUNT; i++)
        pending->catches[i] = sigaction(STOPS[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL &&
                              sigaction(STOPS[i], &action, NULL) == 0;
    return pending;
}

typedef struct {
    char text[32];
} ProcPath;

static ProcPath path_of(int descriptor) {
    ProcPath path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

// Links the file if it is open, and otherwise creates it. Not mkstemp, whose files ignore the umask and are private.
static bool give_hidden_name(int folder, File *file) {
    static atomic_uint serial;
    sigset_t before = hold_signals();
    bool ok = false;
    do {
        snprintf(file->hidden, sizeof file->hidden, ".floatyboat-%d-%u.tmp", (int)getpid(), serial++);
        if (file->descriptor >= 0) {
            ok = linkat(AT_FDCWD, path_of(file->descriptor).text, folder, file->hidden, AT_SYMLINK_FOLLOW) == 0;
        } else {
            file->descriptor = openat(folder, file->hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
            ok = file->descriptor >= 0;
        }
    } while (!ok && errno == EEXIST);
    if (!ok) file->hidden[0] = '\0';
    release_signals(&before);
    return ok;
}

// Without /proc, such a file could never be given a name.
static int open_nameless(int folder) {
    int descriptor = openat(folder, ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    if (descriptor < 0 || access(path_of(descriptor).text, F_OK) == 0) return descriptor;
    close(descriptor);
    return -1;
}

// Whatever would make the rename fail is found now, while nothing has been replaced.
int fb_pending_open(FbPending *pending, const char *name) {
    struct stat old;
    bool replaces = fstatat(pending->folder, name, &old, 0) == 0;
    if (strlen(name) > NAME_MAX || (replaces && S_ISDIR(old.st_mode))) {
        errno = replaces ? EISDIR : ENAMETOOLONG;
        return -1;
    }
    File *file = &pending->files[pending->count++];
    snprintf(file->name, sizeof file->name, "%s", name);
    file->descriptor = open_nameless(pending->folder);
    if (file->descriptor < 0 && !give_hidden_name(pending->folder, file)) return -1;
    if (replaces) fchmod(file->descriptor, old.st_mode & 0777);
    return file->descriptor;
}

static bool put_down(int folder, File *file) {
    if (file->descriptor < 0) return true;
    if (!file->hidden[0] && !give_hidden_name(folder, file)) return false;
    int descriptor = file->descriptor;
    file->descriptor = -1;
    return close(descriptor) == 0;
}

// Descriptors are given out lowest first, so this leaves half of them to the rest of the process.
bool fb_pending_close(FbPending *pending) {
    File *file = &pending->files[pending->count - 1];
    struct rlimit limit;
    bool has_room = getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)file->descriptor < limit.rlim_cur / 2;
    return (has_room && !file->hidden[0]) || put_down(pending->folder, file);
}

static bool put_in_place(int folder, File *file) {
    if (renameat(folder, file->hidden, folder, file->name) != 0) return false;
    file->hidden[0] = '\0';
    return true;
}

// A link can fail for want of room, so all are made before the first rename. A signal waits until after the last.
bool fb_pending_commit(FbPending *pending, int *culprit) {
    sigset_t before = hold_signals();
    bool ok = true;
    for (int i = 0; ok && i < pending->count; i++) ok = put_down(pending->folder, &pending->files[ *culprit = i]);
    for (int i = 0; ok && i < pending->count; i++) ok = put_in_place(pending->folder, &pending->files[ *culprit = i]);
    release_signals(&before);
    return ok;
}

void fb_pending_free(FbPending *pending) {
    remove_hidden(pending);
    for (int i = 0; i < pending->count; i++)
        if (pending->files[i].descriptor >= 0) close(pending->files[i].descriptor);
    for (int i = 0; i < STOP_COUNT; i++)
        if (pending->catches[i]) signal(STOPS[i], SIG_DFL);
    if (guarded == pending) {
        guardian = 0;
        guarded = NULL;
    }
    free(pending);
}
