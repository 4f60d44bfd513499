// The memory of an input. It grows by realloc, which moves a large block's pages rather than copying them, and the
// room not yet written costs nothing, so a column takes about its own size at the peak.
#include "runtime/input/value.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

static bool reserve(FbValue *value, const FbInput *input, int64_t capacity, FbError *error) {
    size_t size = 0;
    void *memory = NULL;
    // Never of size 0: an input with no data is one that was not given.
    if (!__builtin_mul_overflow(capacity > 0 ? capacity : 1, fb_type_size(input->type), &size)) {
        memory = realloc(value->memory, size);
    }
    if (!memory) {
        return fb_error(error, FB_RUN_FAILED, "out of memory: no room for %" PRId64 " elements of %s `%s`", capacity,
                        fb_input_noun(input), input->name);
    }
    value->array.data = value->memory = memory;
    value->size = size;
    value->capacity = capacity;
    return true;
}

bool fb_value_start(FbValue *value, const FbInput *input, int64_t capacity, FbError *error) {
    *value = (FbValue){.array = {.type = input->type, .rank = input->rank}};
    return reserve(value, input, capacity, error);
}

bool fb_value_grow(FbValue *value, const FbInput *input, FbError *error) {
    return reserve(value, input, value->capacity + value->capacity / 2 + 64, error);
}

int64_t fb_value_label_code(FbValue *value, const FbInput *input, const char *text, size_t length, FbError *error) {
    int64_t code = fb_label_set_add(&value->labels, text, length);
    if (code < 0) {
        fb_error(error, FB_RUN_FAILED, "out of memory: no room for more than %" PRId64 " distinct labels of %s `%s`",
                 value->labels.list.count, fb_input_noun(input), input->name);
    }
    return code;
}

void fb_value_free(FbValue *value) {
    fb_label_set_free(&value->labels);
    fb_trimmer_stop(value->trimmer);
    if (value->mapped) {
        munmap(value->memory, value->size);
    } else {
        free(value->memory);
    }
    *value = (FbValue){0};
}

const char *fb_rank_name(int rank) {
    static const char *const names[FB_MAX_RANK + 1] = {
        "a scalar",           "a vector",           "a matrix",           "an array of rank 3", "an array of rank 4",
        "an array of rank 5", "an array of rank 6", "an array of rank 7", "an array of rank 8"};
    return names[rank];
}
