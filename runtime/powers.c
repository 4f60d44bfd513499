// Computes the table of powers of ten on first use, in some tens of microseconds, with one long integer: 5^k by
// repeated multiplication, and 2^1023 / 5^k by repeated division, whose truncations do not add up.
#include "runtime/powers.h"

#include <pthread.h>
#include <stdbool.h>

enum { LIMBS = 16 };

static FbWide table[FB_GREATEST_POWER - FB_LEAST_POWER + 1];

// `limbs` is least significant first, and its lowest two are below the point, so that there are always three to take.
static FbWide leading_bits(const uint64_t *limbs, bool inexact) {
    int top = LIMBS - 1;
    while (limbs[top] == 0) top--;
    int shift = __builtin_clzll(limbs[top]);
    FbWide third = (FbWide)limbs[top - 2] << shift;
    FbWide bits = ((FbWide)limbs[top] << 64 | limbs[top - 1]) << shift | third >> 64;

    inexact |= (uint64_t)third != 0;
    for (int i = 0; i < top - 2; i++) inexact |= limbs[i] != 0;
    return bits + inexact;
}

static void fill_table(void) {
    uint64_t product[LIMBS] = {[2] = 1};
    for (int k = 0; k <= FB_GREATEST_POWER; k++) {
        table[k - FB_LEAST_POWER] = leading_bits(product, false);
        FbWide carry = 0;
        for (int i = 0; i < LIMBS; i++, carry >>= 64) {
            carry += (FbWide)product[i] * 5;
            product[i] = (uint64_t)carry;
        }
    }

    uint64_t quotient[LIMBS] = {[LIMBS - 1] = UINT64_C(1) << 63};
    for (int k = -1; k >= FB_LEAST_POWER; k--) {
        FbWide rest = 0;
        for (int i = LIMBS - 1; i >= 0; i--) {
            rest = rest << 64 | quotient[i];
            quotient[i] = (uint64_t)(rest / 5);
            rest %= 5;
        }
        table[k - FB_LEAST_POWER] = leading_bits(quotient, true);
    }
}

const FbWide *fb_powers_of_ten(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    return table - FB_LEAST_POWER;
}
