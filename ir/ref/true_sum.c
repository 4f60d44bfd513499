// Sums without rounding, as on paper: the positive and the negative terms are each added up in a fixed-point number
// wide enough for any product of two doubles, and the difference is rounded bit by bit.
#include "ir/ref/true_sum.h"

#include <float.h>
#include <math.h>

__extension__ typedef unsigned __int128 Wide;

// Bit 0 stands for 2^-POINT, which is below any product of two 53-bit mantissas.
enum { POINT = 2304, WORDS = 72, BITS = 64 * WORDS };

typedef struct {
    uint64_t words[WORDS];
} Fixed;

static void add_at(Fixed *number, uint64_t value, int bit) {
    Wide carry = (Wide)value << bit % 64;
    for (int i = bit / 64; carry; i++, carry >>= 64) {
        carry += number->words[i];
        number->words[i] = (uint64_t)carry;
    }
}

static void add_product(Fixed *number, double x, double y) {
    int x_exponent = 0, y_exponent = 0;
    uint64_t x_digits = (uint64_t)ldexp(frexp(fabs(x), &x_exponent), DBL_MANT_DIG);
    uint64_t y_digits = (uint64_t)ldexp(frexp(fabs(y), &y_exponent), DBL_MANT_DIG);
    Wide product = (Wide)x_digits * y_digits;
    int bit = POINT + x_exponent + y_exponent - 2 * DBL_MANT_DIG;
    add_at(number, (uint64_t)product, bit);
    add_at(number, (uint64_t)(product >> 64), bit + 64);
}

static bool is_less(const Fixed *a, const Fixed *b) {
    int i = WORDS - 1;
    while (i > 0 && a->words[i] == b->words[i]) i--;
    return a->words[i] < b->words[i];
}

static void subtract(Fixed *from, const Fixed *amount) {
    for (int i = 0, borrow = 0; i < WORDS; i++) {
        Wide difference = (Wide)from->words[i] - amount->words[i] - (unsigned)borrow;
        from->words[i] = (uint64_t)difference;
        borrow = difference >> 64 != 0;
    }
}

// A remainder is noted in the lowest bit, far below where any result is rounded.
static void divide(Fixed *number, uint64_t divisor) {
    Wide rest = 0;
    for (int i = WORDS - 1; i >= 0; i--) {
        rest = rest << 64 | number->words[i];
        number->words[i] = (uint64_t)(rest / divisor);
        rest %= divisor;
    }
    number->words[0] |= rest != 0;
}

static bool bit_of(const Fixed *number, int bit) { return number->words[bit / 64] >> bit % 64 & 1; }

static double rounded(const Fixed *number, FbType type) {
    int digits = type == FB_F32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    int lowest = POINT + (type == FB_F32 ? FLT_MIN_EXP : DBL_MIN_EXP) - digits, top = BITS - 1;
    while (top > lowest && !bit_of(number, top)) top--;
    if (top - digits + 1 > lowest) lowest = top - digits + 1;

    uint64_t kept = 0;
    for (int bit = top; bit >= lowest; bit--) kept = kept << 1 | bit_of(number, bit);
    bool is_above_half = false;
    for (int bit = lowest - 2; bit >= 0 && !is_above_half; bit--) is_above_half = bit_of(number, bit);
    kept += bit_of(number, lowest - 1) && (is_above_half || kept % 2 == 1);
    double value = ldexp((double)kept, lowest - POINT);
    return type == FB_F32 && value > FLT_MAX ? INFINITY : value;
}

Scalar true_sum(FbType type, const Scalar *terms, const Scalar *factors, int64_t count, int64_t divisor) {
    Fixed totals[2] = {0}; // by sign
    double unbounded = divisor == 0 ? NAN : 0;
    for (int64_t i = 0; i < count; i++) {
        double x = terms[i].f, y = factors ? factors[i].f : 1;
        if (isfinite(x) && isfinite(y))
            add_product(&totals[(x < 0) != (y < 0)], x, y);
        else
            unbounded += x * y;
    }
    if (unbounded != 0) return (Scalar){.f = unbounded};

    bool is_negative = is_less(&totals[0], &totals[1]);
    Fixed *total = &totals[is_negative];
    subtract(total, &totals[!is_negative]);
    divide(total, (uint64_t)divisor);
    return (Scalar){.f = is_negative ? -rounded(total, type) : rounded(total, type)};
}
