// What one output was over many runs, in at most three copies of it.
#ifndef FB_DRIVER_VERIFY_TALLY_H
#define FB_DRIVER_VERIFY_TALLY_H

#include "driver/ulps.h"
#include "runtime/array.h"
#include "runtime/digest.h"
#include "runtime/error.h"
#include "support/vector.h"

typedef struct {
    int64_t lengths[FB_MAX_RANK];
} TallyShape;

// Between the first run and the earliest that disagreed with it. Where their shapes differ, those are the tally's first
// two, and no element is named.
typedef struct {
    int runs[2];
    bool is_of_shape;
    int64_t index[FB_MAX_RANK]; // of the first element that differs
    uint64_t bits[2];
} Difference;

// A zeroed one has seen no run. Holds collected memory, and also the copies, which tally_free() releases.
typedef struct {
    FbArray first;
    int first_run;
    VECTOR(FbDigest) others;   // one for each bit pattern but the first
    VECTOR(TallyShape) shapes; // each once, in the order seen
    void *lowest, *highest;    // for each element; NULL until one has moved
    Ulps spread;               // the largest over the elements; it means nothing if there are several shapes
    Difference difference;     // once the output has moved
} Tally;

// `array` is not kept, and `run` is the caller's number for where it came from. Fails only for want of memory.
bool tally_add(Tally *tally, const FbArray *array, int run, FbError *error);
void tally_free(Tally *tally);

// A pattern is the shape and all the elements together.
static inline int tally_patterns(const Tally *tally) { return (tally->shapes.count > 0) + tally->others.count; }
static inline bool tally_has_moved(const Tally *tally) { return tally->others.count > 0; }

#endif
