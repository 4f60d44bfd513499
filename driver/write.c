// A file is written under a temporary name beside its place, and then renamed. A link is followed first, so that it
// stays a link. A device or a pipe, such as /dev/null, must not be replaced, and is written in place.
#include "driver/write.h"

#include "support/text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_write(FbError *error, FbStatus status, const char *path) {
    return fb_error(error, status, "cannot write %s: %s", path, strerror(errno));
}

static bool write_and_close(FILE *file, const char *bytes, size_t length) {
    bool written = fwrite(bytes, 1, length, file) == length;
    return fclose(file) == 0 && written;
}

// The text must be on the disk before the rename is, or a power cut could leave an empty file in place of the old one.
static bool store_and_close(FILE *file, const char *bytes, size_t length) {
    bool stored =
        fwrite(bytes, 1, length, file) == length && fflush(file) == 0 && (fsync(fileno(file)) == 0 || errno == EINVAL);
    return fclose(file) == 0 && stored;
}

// Only root may give a file away, but anyone may choose among their own groups.
static bool copy_owner(int file, const struct stat *old) {
    return fchown(file, old->st_uid, old->st_gid) == 0 || fchown(file, (uid_t)-1, old->st_gid) == 0;
}

// Not mkstemp, whose files ignore the umask and are private.
static FILE *create_beside(const char *path, const char **temporary) {
    const char *slash = strrchr(path, '/');
    int folder_length = slash ? (int)(slash + 1 - path) : 0;
    for (int attempt = 0;; attempt++) {
        *temporary = format("%.*s.floatyboat-%d-%d.tmp", folder_length, path, (int)getpid(), attempt);
        FILE *file = fopen(*temporary, "wxe");
        if (file || errno != EEXIST) return file;
    }
}

static bool write_bytes(const char *path, const char *bytes, size_t length, bool to_run, FbError *error) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        FILE *file = fopen(path, "we");
        if (!file) return cannot_write(error, FB_USAGE, path);
        return write_and_close(file, bytes, length) || cannot_write(error, FB_RUN_FAILED, path);
    }

    char resolved[PATH_MAX];
    const char *place = realpath(path, resolved) ? resolved : path;
    const char *temporary = NULL;
    FILE *file = create_beside(place, &temporary);
    if (!file) return cannot_write(error, FB_USAGE, path);
    if (exists) {
        copy_owner(fileno(file), &old);
        fchmod(fileno(file), old.st_mode & 0777);
    }
    struct stat made;
    if (to_run && fstat(fileno(file), &made) == 0) fchmod(fileno(file), made.st_mode | (made.st_mode & 0444) >> 2);
    if (store_and_close(file, bytes, length) && rename(temporary, place) == 0) return true;
    cannot_write(error, FB_RUN_FAILED, path);
    unlink(temporary);
    return false;
}

bool write_file(const char *path, const char *text, FbError *error) {
    return write_bytes(path, text, strlen(text), false, error);
}

bool write_program(const char *path, const Text *bytes, FbError *error) {
    return write_bytes(path, bytes->bytes, bytes->length, true, error);
}

bool is_same_file(const char *path, const char *other) {
    struct stat a, b;
    if (stat(path, &a) != 0 || stat(other, &b) != 0) return false;
    return S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}
