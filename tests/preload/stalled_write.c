// Preloaded, this stops a process for good half-way through its first large write to a file, and leaves the file
// `stalled` to say so. With $NO_TMPFILE, the file system also seems to lack O_TMPFILE, as NFS does.
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LARGE = 1 << 20 };

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ssize_t write(int descriptor, const void *bytes, size_t size) {
    struct stat status;
    if (size < LARGE || fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return syscall(SYS_write, descriptor, bytes, size);
    syscall(SYS_write, descriptor, bytes, size / 2);
    close(creat("stalled", 0666));
    for (;;) pause();
}

int openat(int folder, const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0;
    va_end(rest);
    if ((flags & O_TMPFILE) != O_TMPFILE || !getenv("NO_TMPFILE"))
        return (int)syscall(SYS_openat, folder, path, flags, mode);
    errno = EOPNOTSUPP;
    return -1;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
