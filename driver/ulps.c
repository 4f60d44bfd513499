// Maps each type onto the unsigned integers so that order is kept and neighbours stay neighbours, and subtracts there.
#include "driver/ulps.h"

#include "runtime/bits.h"
#include "support/text.h"

#include <inttypes.h>

uint64_t ulps_place(FbType type, uint64_t bits) {
    uint64_t sign = fb_bits_sign(type);
    if (fb_is_float(type)) return bits & sign ? ~bits & fb_bits_mask(type) : bits | sign;
    return fb_is_signed(type) ? bits ^ sign : bits;
}

Ulps ulps_between(FbType type, uint64_t a, uint64_t b) {
    if (fb_is_float(type) && (fb_bits_is_nan(type, a) || fb_bits_is_nan(type, b))) {
        return (Ulps){.is_infinite = fb_bits_is_nan(type, a) != fb_bits_is_nan(type, b)};
    }
    uint64_t from = ulps_place(type, a), to = ulps_place(type, b);
    return (Ulps){.count = from < to ? to - from : from - to};
}

Ulps ulps_max(Ulps a, Ulps b) { return a.is_infinite || (!b.is_infinite && a.count > b.count) ? a : b; }

const char *ulps_text(FbType type, Ulps ulps) {
    if (ulps.is_infinite) return "NaN against a number";
    if (!fb_is_float(type)) return format("%" PRIu64, ulps.count);
    return format("%" PRIu64 " ULP%s", ulps.count, ulps.count == 1 ? "" : "s");
}
