// Writes outputs as .npy files. They stay pending, so a full disk or a signal leaves the old files as they were, and an
// output may replace the very file that an input is mapped from.
#include "runtime/format.h"
#include "runtime/output/pending.h"
#include "runtime/ranks/deliver.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NPY_PREFIX = 10, NPY_ALIGNMENT = 64, NPY_HEADER_SIZE = 320 };

// Version 1.0, padded so that the elements are aligned when the file is mapped.
static size_t npy_header(char header[NPY_HEADER_SIZE], const FbArray *array) {
    FbType type = array->type;
    int kind = type == FB_BOOL ? 'b' : fb_is_float(type) ? 'f' : fb_is_signed(type) ? 'i' : 'u';
    char *out = header + NPY_PREFIX;
    const char *end = header + NPY_HEADER_SIZE;
    out += snprintf(out, (size_t)(end - out), "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
                    fb_type_size(type) == 1 ? '|' : '<', kind, fb_type_size(type));
    for (int axis = 0; axis < array->rank; axis++) {
        out += snprintf(out, (size_t)(end - out), "%s%" PRId64, axis > 0 ? ", " : "", array->lengths[axis]);
    }
    out += snprintf(out, (size_t)(end - out), "%s), }", array->rank == 1 ? "," : "");
    while ((out - header) % NPY_ALIGNMENT != NPY_ALIGNMENT - 1) *out++ = ' ';
    *out++ = '\n';

    size_t size = (size_t)(out - header), rest = size - NPY_PREFIX;
    const unsigned char prefix[NPY_PREFIX] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, rest & 0xff, (rest >> 8) & 0xff};
    memcpy(header, prefix, NPY_PREFIX);
    return size;
}

static bool write_all(void *descriptor, const char *bytes, size_t size) {
    while (size > 0) {
        ssize_t written = write(*(int *)descriptor, bytes, size);
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) return false;
        bytes += written;
        size -= (size_t)written;
    }
    return true;
}

static bool cannot_write(FbError *error, FbStatus status, const char *directory, const char *name, int cause) {
    return fb_error(error, status, "cannot write %s/%s.npy: %s", directory, name, strerror(cause));
}

static bool write_pending(FbPending *pending, const char *directory, const char *name, const FbArray *array,
                          FbError *error) {
    char file[NAME_MAX + 2]; // if it is cut short, it is still too long
    snprintf(file, sizeof file, "%s.npy", name);
    int descriptor = fb_pending_open(pending, file);
    if (descriptor < 0) return cannot_write(error, FB_USAGE, directory, name, errno);

    char header[NPY_HEADER_SIZE];
    size_t header_size = npy_header(header, array);
    bool written = write_all(&descriptor, header, header_size) &&
                   (array->is_split ? fb_ranks_stream(array, write_all, &descriptor)
                                    : write_all(&descriptor, array->data, fb_array_bytes(array))) &&
                   fb_pending_close(pending);
    return written || cannot_write(error, FB_RUN_FAILED, directory, name, errno ? errno : EIO);
}

// Makes the directory and its parents as needed.
static int open_directory(const char *directory) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/", directory) >= (int)sizeof path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    int cause = 0;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST && cause == 0) cause = errno;
        *slash = '/';
    }
    int folder = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 && cause != 0) errno = cause;
    return folder;
}

bool fb_outputs_save(const FbProgram *program, const FbArray *outputs, const char *directory, FbError *error) {
    int folder = open_directory(directory);
    if (folder < 0) return fb_error(error, FB_USAGE, "cannot make the folder %s: %s", directory, strerror(errno));
    FbPending *pending = fb_pending_new(folder, program->output_count);
    if (!pending) {
        close(folder);
        return fb_error_no_memory(error);
    }

    bool ok = true;
    int culprit = 0;
    for (int i = 0; i < program->output_count && ok; i++)
        ok = write_pending(pending, directory, program->outputs[i].name, &outputs[i], error);
    if (ok && !fb_pending_commit(pending, &culprit))
        ok = cannot_write(error, FB_RUN_FAILED, directory, program->outputs[culprit].name, errno);
    fb_pending_free(pending);
    close(folder);
    return ok;
}
