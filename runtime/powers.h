// Powers of ten to 128 bits, by which floats are both printed and read. Private to the runtime.
#ifndef FB_RUNTIME_POWERS_H
#define FB_RUNTIME_POWERS_H

#include <stdint.h>

__extension__ typedef unsigned __int128 FbWide;

enum { FB_LEAST_POWER = -342, FB_GREATEST_POWER = 324 };

// Indexed by the power, which may be negative. Entry k is 10^k, scaled by a power of two so that its top bit is set,
// and rounded up.
const FbWide *fb_powers_of_ten(void);

// floor(log2(10^k)), for any k in the table.
static inline int fb_log2_of_power(int k) { return (k * 1741647) >> 19; }

// The top 128 bits of the 192-bit product.
static inline FbWide fb_multiply_high(FbWide power, uint64_t factor) {
    return (power >> 64) * factor + (((FbWide)(uint64_t)power * factor) >> 64);
}

#endif
