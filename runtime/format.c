// Writes scalars as text, with integer arithmetic alone.
//
// The digits of a float come from Raffaello Giulietti's Schubfach method. Scale the interval of reals that round to
// the float by a power of ten, chosen so that it holds at least one integer and at most one multiple of ten. That
// multiple, if there is one, is the shortest text; otherwise the nearer of the integers around the value is.
#include "runtime/format.h"

#include "runtime/bits.h"
#include "runtime/powers.h"

typedef struct {
    uint64_t digits;
    int exponent;
} Decimal;

// Rounds to odd, which keeps enough to compare the result with a multiple of two exactly.
static uint64_t scale(FbWide power, uint64_t factor) {
    FbWide product = fb_multiply_high(power, factor);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

// For significand * 2^exponent. At a power of two the float below is nearer than the one above.
static Decimal shortest(uint64_t significand, int exponent, bool lopsided) {
    int k = (exponent * 1262611 - (lopsided ? 524031 : 0)) >> 22; // floor(log10(the interval's width))
    FbWide power = fb_powers_of_ten()[-k];
    int shift = exponent + fb_log2_of_power(-k) + 1;

    // All in quarters. The interval's ends round to an even significand, and so belong to it.
    uint64_t open = significand & 1;
    uint64_t low = scale(power, (4 * significand - 2 + lopsided) << shift) + open;
    uint64_t value = scale(power, (4 * significand) << shift);
    uint64_t high = scale(power, (4 * significand + 2) << shift) - open;

    uint64_t below = value / 4;
    if (below >= 10) {
        uint64_t tens = below / 10;
        bool down = low <= 40 * tens, up = 40 * tens + 40 <= high;
        if (down != up) return (Decimal){tens + up, k + 1};
    }
    bool down = low <= 4 * below, up = 4 * below + 4 <= high;
    if (down == up) up = value > 4 * below + 2 || (value == 4 * below + 2 && below % 2 == 1);
    return (Decimal){below + up, k};
}

static char *put_text(char *out, const char *text, int length) {
    memcpy(out, text, (size_t)length);
    return out + length;
}

static char *put_zeros(char *out, int count) {
    memset(out, '0', (size_t)count);
    return out + count;
}

static char *put_unsigned(char *out, uint64_t number) {
    char digits[20];
    int first = sizeof digits;
    for (; number >= 100; number /= 100) {
        unsigned pair = (unsigned)(number % 100);
        digits[--first] = (char)('0' + pair % 10);
        digits[--first] = (char)('0' + pair / 10);
    }
    digits[--first] = (char)('0' + number % 10);
    if (number >= 10) digits[--first] = (char)('0' + number / 10);
    return put_text(out, digits + first, (int)sizeof digits - first);
}

static char *put_decimal(char *out, Decimal decimal) {
    for (; decimal.digits % 10000 == 0; decimal.digits /= 10000) decimal.exponent += 4;
    for (; decimal.digits % 10 == 0; decimal.digits /= 10) decimal.exponent++;
    char digits[20];
    int count = (int)(put_unsigned(digits, decimal.digits) - digits);
    int point = count + decimal.exponent;

    if (point < -3 || point > 16) {
        *out++ = digits[0];
        if (count > 1) out = put_text(put_text(out, ".", 1), digits + 1, count - 1);
        int power = point > 0 ? point - 1 : 1 - point;
        out = put_text(out, point > 0 ? "e+0" : "e-0", power < 10 ? 3 : 2);
        return put_unsigned(out, (uint64_t)power);
    }
    if (point <= 0) return put_text(put_zeros(put_text(out, "0.", 2), -point), digits, count);
    if (point >= count) return put_text(put_zeros(put_text(out, digits, count), point - count), ".0", 2);
    return put_text(put_text(put_text(out, digits, point), ".", 1), digits + point, count - point);
}

static char *put_float(char *out, FbType type, uint64_t bits) {
    if (fb_bits_is_nan(type, bits)) return put_text(out, "nan", 3);
    if (bits & fb_bits_sign(type)) *out++ = '-';
    uint64_t magnitude = fb_bits_magnitude(type, bits);
    if (magnitude == fb_bits_infinity(type)) return put_text(out, "inf", 3);
    if (magnitude == 0) return put_text(out, "0.0", 3);

    int width = fb_fraction_width(type);
    uint64_t hidden = UINT64_C(1) << width, fraction = magnitude & (hidden - 1);
    int biased = (int)(magnitude >> width), least = 1 - fb_exponent_bias(type) - width;
    if (biased == 0) return put_decimal(out, shortest(fraction, least, false));
    return put_decimal(out, shortest(hidden | fraction, least + biased - 1, fraction == 0 && biased > 1));
}

int fb_format_scalar(char text[FB_SCALAR_TEXT_SIZE], FbType type, uint64_t bits) {
    bits &= fb_bits_mask(type);
    char *end = text;
    if (type == FB_BOOL) {
        end = bits ? put_text(end, "true", 4) : put_text(end, "false", 5);
    } else if (fb_is_float(type)) {
        end = put_float(end, type, bits);
    } else if (fb_is_signed(type) && (bits & fb_bits_sign(type))) {
        end = put_unsigned(put_text(end, "-", 1), (0 - bits) & fb_bits_mask(type));
    } else {
        end = put_unsigned(end, bits);
    }
    *end = '\0';
    return (int)(end - text);
}

int fb_format_hex(char text[FB_SCALAR_TEXT_SIZE], FbType type, uint64_t bits) {
    char *end = put_text(text, "0x", 2);
    for (int shift = 8 * fb_type_size(type) - 4; shift >= 0; shift -= 4)
        *end++ = "0123456789abcdef"[bits >> shift & 15];
    *end = '\0';
    return (int)(end - text);
}

int fb_format_f64(char text[FB_SCALAR_TEXT_SIZE], double value) {
    return fb_format_scalar(text, FB_F64, fb_bits_load(&value, FB_F64, 0));
}
