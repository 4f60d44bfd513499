// An input or output as the outside sees it: a type, a shape, and elements that belong to someone else.
#ifndef FB_RUNTIME_ARRAY_H
#define FB_RUNTIME_ARRAY_H

#include "runtime/labels.h"

typedef struct {
    FbType type;
    int rank;
    int64_t lengths[FB_MAX_RANK];
    const void *data;       // row-major, aligned to one element; NULL only for an input that was not given
    const FbLabels *labels; // of a `labels` input: all the texts of its numbering, in byte order
    bool is_split;          // between ranks: only this one's share of the rows is there, in memory that may be written
} FbArray;

static inline int64_t fb_array_count(const FbArray *array) {
    uint64_t count = 1; // the other lengths of an empty array may have any product
    for (int axis = 0; axis < array->rank; axis++) count *= (uint64_t)array->lengths[axis];
    return (int64_t)count;
}

static inline size_t fb_array_bytes(const FbArray *array) {
    return (size_t)fb_array_count(array) * (size_t)fb_type_size(array->type);
}

#endif
