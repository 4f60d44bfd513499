// Elements of any type, carried in the low bytes of a uint64_t.
#ifndef FB_RUNTIME_BITS_H
#define FB_RUNTIME_BITS_H

#include "runtime/types.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the runtime assumes a little-endian processor");

// Zero-extended. `data` need not be aligned.
static inline uint64_t fb_bits_load(const void *data, FbType type, int64_t index) {
    const unsigned char *bytes = data;
    uint16_t u16 = 0;
    uint32_t u32 = 0;
    uint64_t u64 = 0;
    switch (fb_type_size(type)) {
    case 1: return bytes[index];
    case 2: memcpy(&u16, bytes + index * 2, 2); return u16;
    case 4: memcpy(&u32, bytes + index * 4, 4); return u32;
    default: memcpy(&u64, bytes + index * 8, 8); return u64;
    }
}

static inline void fb_bits_store(void *data, FbType type, int64_t index, uint64_t bits) {
    unsigned char *bytes = data;
    switch (fb_type_size(type)) {
    case 1: bytes[index] = (unsigned char)bits; break;
    case 2: memcpy(bytes + index * 2, &bits, 2); break;
    case 4: memcpy(bytes + index * 4, &bits, 4); break;
    default: memcpy(bytes + index * 8, &bits, 8); break;
    }
}

static inline uint64_t fb_bits_mask(FbType type) { return UINT64_MAX >> (64 - 8 * fb_type_size(type)); }
static inline uint64_t fb_bits_sign(FbType type) { return UINT64_C(1) << (8 * fb_type_size(type) - 1); }

// The bits of an integer given by sign and magnitude, if the type holds it. A bool holds 0 and 1.
static inline bool fb_bits_from_integer(FbType type, bool negative, uint64_t magnitude, uint64_t *bits) {
    uint64_t most = type == FB_BOOL ? 1 : fb_bits_mask(type);
    if (fb_is_signed(type)) {
        most = fb_bits_sign(type) - !negative;
    } else if (negative) {
        most = 0;
    }
    *bits = (negative ? 0 - magnitude : magnitude) & fb_bits_mask(type);
    return magnitude <= most;
}

// The rest are for f32 and f64.
static inline int fb_fraction_width(FbType type) { return type == FB_F32 ? 23 : 52; }
static inline int fb_exponent_bias(FbType type) { return type == FB_F32 ? 127 : 1023; }
static inline uint64_t fb_bits_infinity(FbType type) { return type == FB_F32 ? 0x7f800000 : 0x7ff0000000000000; }
static inline uint64_t fb_bits_nan(FbType type) { return type == FB_F32 ? 0x7fc00000 : 0x7ff8000000000000; }

static inline uint64_t fb_bits_magnitude(FbType type, uint64_t bits) { return bits & (fb_bits_sign(type) - 1); }

static inline bool fb_bits_is_nan(FbType type, uint64_t bits) {
    return fb_bits_magnitude(type, bits) > fb_bits_infinity(type);
}

#endif
