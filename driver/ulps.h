// How far apart two elements are, in units in the last place: the steps from one to the other through the values of
// their type.
//
// For integers and bools that is the difference. For floats, an infinity is one step past the largest finite value, and
// -0.0 is one step below 0.0, so that numbers are no distance apart only if their bits are equal. A NaN has no place
// among the numbers: it is no distance from another NaN, and infinitely far from all else.
#ifndef FB_DRIVER_ULPS_H
#define FB_DRIVER_ULPS_H

#include "runtime/types.h"

typedef struct {
    uint64_t count;   // 0 if infinite; two 64-bit integers may be any count apart, so none is left to stand for that
    bool is_infinite; // a NaN against a number
} Ulps;

// Elements are given as in runtime/bits.h: in the low bytes, zero-extended.
Ulps ulps_between(FbType type, uint64_t a, uint64_t b);

// An element's place in the order of its type, so that a distance is a difference of places. A NaN's means nothing.
uint64_t ulps_place(FbType type, uint64_t bits);

Ulps ulps_max(Ulps a, Ulps b);

// "1 ULP", "12 ULPs" or "NaN against a number"; for integers and bools, the bare difference.
const char *ulps_text(FbType type, Ulps ulps);

#endif
