// Compiled code needs an input as one array, though a clip's planes lie apart in its file and may not fit in memory.
// So a large one is written to a file with no name, which is then mapped: its pages are read as they are used, and
// dropped again. Where no such file can be made, memory has to do.
#include "runtime/input/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_IN_MEMORY = 16 << 20, WRITTEN_AT_ONCE = 256 << 10 };

// /tmp is often memory itself.
static const char *temporary_folder(void) {
    const char *folder = secure_getenv("TMPDIR");
    return folder && *folder ? folder : "/var/tmp";
}

static void start_file(FbSpool *spool) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/floatyboat-XXXXXX", temporary_folder());
    spool->descriptor = mkostemp(path, O_CLOEXEC);
    spool->state = spool->descriptor < 0 ? FB_SPOOL_NO_FILE : FB_SPOOL_IN_FILE;
    if (spool->descriptor >= 0) unlink(path);
}

static bool file_error(const FbSpool *spool, const char *verb, FbError *error) {
    fb_error(error, FB_RUN_FAILED, "cannot %s a temporary copy of %s `%s` in %s: %s", verb, fb_input_noun(spool->input),
             spool->input->name, fb_show_string(temporary_folder()).text, strerror(errno));
    return fb_error_note(error, "help: set TMPDIR to a folder with room for it");
}

static bool flush(FbSpool *spool, FbError *error) {
    for (size_t done = 0; done < spool->used;) {
        ssize_t put = write(spool->descriptor, spool->bytes + done, spool->used - done);
        if (put < 0 && errno != EINTR) return file_error(spool, "write", error);
        if (put > 0) done += (size_t)put;
    }
    spool->written += spool->used;
    spool->used = 0;
    if (spool->room >= MOST_IN_MEMORY) {
        free(spool->bytes);
        spool->bytes = NULL;
        spool->room = 0;
    }
    return true;
}

void *fb_spool_extend(FbSpool *spool, size_t size, FbError *error) {
    if (spool->state == FB_SPOOL_SMALL && spool->used >= MOST_IN_MEMORY) start_file(spool);
    if (spool->state == FB_SPOOL_IN_FILE && spool->used >= WRITTEN_AT_ONCE && !flush(spool, error)) return NULL;
    if (spool->room - spool->used < size) {
        size_t room = spool->used + spool->used / 2 + size;
        char *bytes = realloc(spool->bytes, room);
        if (!bytes) {
            fb_error(error, FB_RUN_FAILED, "out of memory: no room for %zu bytes of %s `%s`", room,
                     fb_input_noun(spool->input), spool->input->name);
            return NULL;
        }
        spool->bytes = bytes;
        spool->room = room;
    }
    spool->used += size;
    return spool->bytes + spool->used - size;
}

bool fb_spool_finish(FbSpool *spool, FbValue *value, FbError *error) {
    if (!spool->bytes) return fb_value_start(value, spool->input, 0, error);
    if (spool->state == FB_SPOOL_IN_FILE) {
        if (!flush(spool, error)) return false;
        void *mapping = mmap(NULL, spool->written, PROT_READ, MAP_PRIVATE, spool->descriptor, 0);
        if (mapping == MAP_FAILED) return file_error(spool, "map", error);
        *value = (FbValue){.memory = mapping, .size = spool->written, .mapped = true};
        value->trimmer = fb_trimmer_start(mapping, spool->written);
    } else {
        *value = (FbValue){.memory = spool->bytes, .size = spool->room};
        spool->bytes = NULL;
    }
    value->array = (FbArray){.type = spool->input->type, .rank = spool->input->rank, .data = value->memory};
    return true;
}

void fb_spool_free(FbSpool *spool) {
    if (spool->state == FB_SPOOL_IN_FILE) close(spool->descriptor);
    free(spool->bytes);
}
