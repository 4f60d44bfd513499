// An input that owns its elements, and the two ways to make one that need no file.
#ifndef FB_RUNTIME_INPUT_VALUE_H
#define FB_RUNTIME_INPUT_VALUE_H

#include "runtime/array.h"
#include "runtime/bits.h"
#include "runtime/error.h"
#include "runtime/input/trimmer.h"
#include "runtime/labels.h"
#include "runtime/program.h"

// All zeros is an input that was not given.
typedef struct {
    FbArray array;
    void *memory; // from malloc, or a file's mapping
    size_t size;
    bool mapped;
    FbTrimmer *trimmer;      // of the mapping, or NULL
    int64_t count, capacity; // in elements, while they are being appended
    FbLabelSet labels;       // of a `labels` input: the texts that its provisional codes stand for
} FbValue;

// Sets the type and rank, and makes room for `capacity` elements.
bool fb_value_start(FbValue *value, const FbInput *input, int64_t capacity, FbError *error);
bool fb_value_grow(FbValue *value, const FbInput *input, FbError *error);
void fb_value_free(FbValue *value);

static inline bool fb_value_append(FbValue *value, const FbInput *input, uint64_t bits, FbError *error) {
    if (value->count == value->capacity && !fb_value_grow(value, input, error)) return false;
    fb_bits_store(value->memory, input->type, value->count++, bits);
    return true;
}

// The provisional code of a label of this value, or -1 after an error. `text` is UTF-8, and is copied.
int64_t fb_value_label_code(FbValue *value, const FbInput *input, const char *text, size_t length, FbError *error);

static inline bool fb_value_append_label(FbValue *value, const FbInput *input, const char *text, size_t length,
                                         FbError *error) {
    int64_t code = fb_value_label_code(value, input, text, length, error);
    return code >= 0 && fb_value_append(value, input, (uint64_t)code, error);
}

static inline const char *fb_input_noun(const FbInput *input) { return input->source ? "source" : "input"; }

static inline const char *fb_element_name(const FbInput *input) {
    return input->kind == FB_INPUT_LABELS  ? "labels"
           : input->kind == FB_INPUT_DATES ? "date"
                                           : fb_type_name(input->type);
}

// "a scalar", "a vector", "a matrix", "an array of rank 3", ...
const char *fb_rank_name(int rank);

// Whether `text` is meant as a literal, rather than as a path. The first goes by its spelling alone. The second also
// takes a bare word for a scalar label.
bool fb_is_literal(const char *text, FbInputKind kind);
bool fb_is_literal_for(const char *text, const FbInput *input);

bool fb_literal_read(const char *text, const FbInput *input, FbValue *value, FbError *error);

#endif
