// Writes results to files: outputs as .npy, and the report as JSON.
//
// Every output goes to a temporary beside its place, and only then are they all renamed. So a full disk leaves the old
// files as they were, and an output may replace the very file that an input is mapped from.
#include "runtime/format.h"
#include "runtime/ranks/deliver.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NPY_PREFIX = 10, NPY_ALIGNMENT = 64, NPY_HEADER_SIZE = 320 };

typedef struct {
    char name[NAME_MAX + 1];
    char temporary[64]; // empty unless that file is there to be removed
} Saved;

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

// Not mkstemp, whose files ignore the umask and are private.
static int create_temporary(int folder, Saved *saved) {
    static atomic_uint serial;
    int descriptor = -1;
    do {
        snprintf(saved->temporary, sizeof saved->temporary, ".floatyboat-%d-%u.tmp", (int)getpid(), serial++);
        descriptor = openat(folder, saved->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor < 0 && errno == EEXIST);
    if (descriptor < 0) saved->temporary[0] = '\0';
    return descriptor;
}

static bool cannot_write(FbError *error, FbStatus status, const char *directory, const char *name, int cause) {
    return fb_error(error, status, "cannot write %s/%s.npy: %s", directory, name, strerror(cause));
}

static bool write_temporary(int folder, const char *directory, const char *name, const FbArray *array, Saved *saved,
                            FbError *error) {
    // Whatever would make the rename fail is found now, while nothing has been replaced.
    if (snprintf(saved->name, sizeof saved->name, "%s.npy", name) >= (int)sizeof saved->name) {
        return cannot_write(error, FB_USAGE, directory, name, ENAMETOOLONG);
    }
    struct stat old;
    bool replacing = fstatat(folder, saved->name, &old, 0) == 0;
    if (replacing && S_ISDIR(old.st_mode)) return cannot_write(error, FB_USAGE, directory, name, EISDIR);

    int descriptor = create_temporary(folder, saved);
    if (descriptor < 0) return cannot_write(error, FB_USAGE, directory, name, errno);
    if (replacing) fchmod(descriptor, old.st_mode & 0777);

    char header[NPY_HEADER_SIZE];
    size_t header_size = npy_header(header, array);
    bool written = write_all(&descriptor, header, header_size) &&
                   (array->is_split ? fb_ranks_stream(array, write_all, &descriptor)
                                    : write_all(&descriptor, array->data, fb_array_bytes(array)));
    int cause = written ? 0 : errno ? errno : EIO;
    if (close(descriptor) != 0 && cause == 0) cause = errno;
    return cause == 0 || cannot_write(error, FB_RUN_FAILED, directory, name, cause);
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
    int count = program->output_count;
    Saved *files = calloc((size_t)count + 1, sizeof *files);
    if (!files) {
        close(folder);
        return fb_error_no_memory(error);
    }

    bool ok = true;
    for (int i = 0; i < count && ok; i++) {
        ok = write_temporary(folder, directory, program->outputs[i].name, &outputs[i], &files[i], error);
    }
    for (int i = 0; i < count; i++) {
        if (ok && renameat(folder, files[i].temporary, folder, files[i].name) == 0) continue;
        if (ok) ok = cannot_write(error, FB_RUN_FAILED, directory, program->outputs[i].name, errno);
        if (files[i].temporary[0]) unlinkat(folder, files[i].temporary, 0);
    }
    free(files);
    close(folder);
    return ok;
}

static void put_json_string(FILE *file, const char *text) {
    fputc('"', file);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        fprintf(file, *at < 0x20 || *at == '"' || *at == '\\' ? "\\u%04x" : "%c", *at);
    }
    fputc('"', file);
}

// Written in place, so that the path may be /dev/stderr or a pipe.
bool fb_report_write(const FbReport *report, const char *path, FbError *error) {
    FILE *file = fopen(path, "we");
    if (!file) return fb_error(error, FB_USAGE, "cannot write the report %s: %s", path, strerror(errno));

    char seconds[FB_SCALAR_TEXT_SIZE];
    fb_format_f64(seconds, report->seconds);
    fputs("{\"backend\": ", file);
    put_json_string(file, report->backend);
    fputs(", \"device\": ", file);
    put_json_string(file, report->device);
    fprintf(file,
            ", \"workers\": %d, \"ranks\": %d, \"device_kernels\": %" PRId64 ", \"host_kernels\": %" PRId64
            ", \"seconds\": %s",
            report->workers, report->ranks, report->device_kernels, report->host_kernels, seconds);
    if (report->ranks > 1)
        fprintf(file, ", \"messages\": %" PRId64 ", \"bytes_sent\": %" PRId64, report->messages, report->bytes_sent);
    if (report->traffic.peak > 0)
        fprintf(file,
                ", \"bytes_uploaded\": %" PRId64 ", \"bytes_downloaded\": %" PRId64 ", \"device_memory\": %" PRId64,
                report->traffic.uploaded, report->traffic.downloaded, report->traffic.peak);
    fputs("}\n", file);
    bool failed = ferror(file) != 0;
    if (fclose(file) == 0 && !failed) return true;
    return fb_error(error, FB_RUN_FAILED, "cannot write the report %s: %s", path, strerror(errno));
}
