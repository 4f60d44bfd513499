// Keeps the first run's array, and compares each later one with it byte for byte, so an output that never moves costs
// one copy and no hashing. One that differs is remembered only by its digest, which is enough to count the patterns,
// and by each element's lowest and highest value so far, which is enough for the spread between any two runs.
//
// The copies may be as large as the user's data, so they are not collected, and running out is an ordinary error.
#include "driver/verify/tally.h"

#include "runtime/bits.h"

#include <stdlib.h>

static void *copy_of(const FbArray *array) {
    size_t bytes = fb_array_bytes(array);
    void *copy = calloc(bytes ? bytes : 1, 1);
    return copy && bytes ? memcpy(copy, array->data, bytes) : copy;
}

// The position of the array's shape, which is added if it is new.
static int note_shape(Tally *tally, const FbArray *array) {
    TallyShape shape = {0};
    for (int axis = 0; axis < array->rank; axis++) shape.lengths[axis] = array->lengths[axis];
    for (int i = 0; i < tally->shapes.count; i++)
        if (memcmp(&tally->shapes.items[i], &shape, sizeof shape) == 0) return i;
    PUSH(tally->shapes, shape);
    return tally->shapes.count - 1;
}

static Difference difference_from_first(const Tally *tally, const FbArray *array, int run, bool is_of_shape) {
    Difference difference = {.runs = {tally->first_run, run}, .is_of_shape = is_of_shape};
    if (is_of_shape) return difference;
    int64_t position = -1;
    do {
        position++;
        difference.bits[0] = fb_bits_load(tally->first.data, array->type, position);
        difference.bits[1] = fb_bits_load(array->data, array->type, position);
    } while (difference.bits[0] == difference.bits[1]);
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        difference.index[axis] = position % array->lengths[axis];
        position /= array->lengths[axis];
    }
    return difference;
}

static bool widen(Tally *tally, const FbArray *array) {
    if (!tally->lowest) tally->lowest = copy_of(&tally->first);
    if (!tally->highest) tally->highest = copy_of(&tally->first);
    if (!tally->lowest || !tally->highest) return false;

    // A NaN against a number makes the spread infinite for good, so what is stored for it does not matter.
    FbType type = array->type;
    for (int64_t i = 0, count = fb_array_count(array); i < count && !tally->spread.is_infinite; i++) {
        uint64_t bits = fb_bits_load(array->data, type, i);
        uint64_t low = fb_bits_load(tally->lowest, type, i), high = fb_bits_load(tally->highest, type, i);
        if (bits == low || bits == high) continue;
        Ulps reach = ulps_max(ulps_between(type, low, bits), ulps_between(type, bits, high));
        tally->spread = ulps_max(tally->spread, reach);
        if (ulps_place(type, bits) < ulps_place(type, low)) fb_bits_store(tally->lowest, type, i, bits);
        if (ulps_place(type, bits) > ulps_place(type, high)) fb_bits_store(tally->highest, type, i, bits);
    }
    return true;
}

bool tally_add(Tally *tally, const FbArray *array, int run, FbError *error) {
    int shape = note_shape(tally, array);
    if (!tally->first.data) {
        tally->first = *array;
        tally->first.data = copy_of(array);
        tally->first_run = run;
        return tally->first.data || fb_error_no_memory(error);
    }
    size_t bytes = fb_array_bytes(array);
    if (shape == 0 && (bytes == 0 || memcmp(tally->first.data, array->data, bytes) == 0)) return true;

    FbDigest digest;
    const FbBytes pieces[] = {{&shape, sizeof shape}, {array->data, bytes}};
    if (!fb_digest(pieces, COUNT_OF(pieces), &digest)) return fb_error_no_memory(error);
    for (int i = 0; i < tally->others.count; i++)
        if (strcmp(tally->others.items[i].hex, digest.hex) == 0) return true;

    if (!tally_has_moved(tally)) tally->difference = difference_from_first(tally, array, run, shape != 0);
    PUSH(tally->others, digest);
    return tally->shapes.count > 1 || widen(tally, array) || fb_error_no_memory(error);
}

void tally_free(Tally *tally) {
    free((void *)tally->first.data);
    free(tally->lowest);
    free(tally->highest);
    *tally = (Tally){0};
}
