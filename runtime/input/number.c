// Text to bits.
//
// Where the digits and the power of ten are both exact in the type, one division rounds rightly. Any other decimal of
// up to 19 digits is multiplied by a 128-bit power of ten, as in Eisel and Lemire's method. The product is within two
// units of the truth, so it settles the rounding unless it lies that close to a tie. Those few, and longer decimals,
// go to the C library, spelt without a point so that no locale can matter.
#include "runtime/input/number.h"

#include "runtime/bits.h"
#include "runtime/format.h"
#include "runtime/input/short_number.h"
#include "runtime/powers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FAST_DIGITS = 19,
    DECIDING_DIGITS = 780, // no tie between two doubles has more
};
#define HUGE_EXPONENT (INT64_C(1) << 40)

// The digits before and after the point, and the exponent as written.
typedef struct {
    const char *whole, *fraction;
    int64_t whole_count, count;
    int64_t exponent;
    uint64_t wrapped; // all the digits as one integer, modulo 2^64
} Decimal;

static int digit_at(const Decimal *decimal, int64_t i) {
    return (i < decimal->whole_count ? decimal->whole[i] : decimal->fraction[i - decimal->whole_count]) - '0';
}

bool fb_is_word(const char *text, size_t length, const char *word) {
    if (length != strlen(word)) return false;
    for (size_t i = 0; i < length; i++) {
        if ((fb_is_letter(text[i]) ? text[i] | 0x20 : text[i]) != word[i]) return false;
    }
    return true;
}

static bool take_sign(const char **at, const char *end) {
    bool negative = *at < end && **at == '-';
    *at += negative | (*at < end && **at == '+'); // no branch, since signs come at random
    return negative;
}

// The rest of the text, which is nothing, or `letter` in either case and an exponent.
static bool scan_exponent(const char *at, const char *end, char letter, int64_t *exponent) {
    *exponent = 0;
    if (at == end) return true;
    if ((*at++ | 0x20) != letter) return false;
    bool negative = take_sign(&at, end);
    if (at == end) return false;
    for (; at < end; at++) {
        if (!fb_is_digit(*at)) return false;
        if (*exponent < HUGE_EXPONENT) *exponent = *exponent * 10 + (*at - '0');
    }
    if (negative) *exponent = -*exponent;
    return true;
}

static inline const char *scan_digits(const char *at, const char *end, uint64_t *wrapped) {
    for (; end - at >= 8; at += 8) {
        uint64_t word = fb_bits_load(at, FB_U64, 0) ^ FB_EACH_BYTE * '0';
        if (fb_bytes_over_nine(word)) break;
        *wrapped = *wrapped * 100000000 + fb_eight_digits(word);
    }
    for (; at < end && fb_is_digit(*at); at++) *wrapped = *wrapped * 10 + (uint64_t)(*at - '0');
    return at;
}

static bool scan_decimal(const char *at, const char *end, char mark, Decimal *decimal) {
    uint64_t wrapped = 0;
    decimal->whole = at;
    at = scan_digits(at, end, &wrapped);
    decimal->whole_count = at - decimal->whole;
    if (at < end && *at == mark) at++;
    decimal->fraction = at;
    at = scan_digits(at, end, &wrapped);
    decimal->count = decimal->whole_count + (at - decimal->fraction);
    decimal->wrapped = wrapped;
    decimal->exponent = 0;
    return decimal->count > 0 && (at == end || scan_exponent(at, end, 'e', &decimal->exponent));
}

// The float nearest to significand * 2^exponent, ties to even; infinity if it is too large. `sticky` stands for more
// bits below a significand of at least 60.
static uint64_t round_binary(FbType type, uint64_t significand, bool sticky, int64_t exponent) {
    if (significand == 0) return 0;
    int zeros = __builtin_clzll(significand);
    significand <<= zeros;
    int width = fb_fraction_width(type);
    int64_t biased = exponent + 63 - zeros + fb_exponent_bias(type);
    if (biased > INT64_C(2) * fb_exponent_bias(type)) return fb_bits_infinity(type);

    int64_t dropped = 63 - width + (biased < 1 ? 1 - biased : 0);
    if (dropped > 64) return 0;
    uint64_t kept = significand >> (dropped - 1) >> 1, rest = significand << (64 - dropped) | sticky;
    kept += rest > (UINT64_C(1) << 63) - (kept & 1);
    // The hidden bit adds one to the exponent, and so does a carry out of the fraction.
    return kept + (biased < 1 ? 0 : (uint64_t)(biased - 1) << width);
}

static uint64_t round_product(FbType type, FbWide product, int64_t exponent) {
    return round_binary(type, (uint64_t)(product >> 64), true, exponent);
}

static inline bool round_by_dividing(FbType type, uint64_t digits, int64_t power, uint64_t *bits) {
    static const double tens[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10};
    if (power > 0 || power < -10 || digits >> fb_fraction_width(type) > 1) return false;
    *bits = type == FB_F32 ? fb_bits_load(&(float){(float)(int64_t)digits / (float)tens[-power]}, FB_F32, 0)
                           : fb_bits_load(&(double){(double)(int64_t)digits / tens[-power]}, FB_F64, 0);
    return true;
}

static bool round_quickly(FbType type, uint64_t digits, int64_t power, uint64_t *bits) {
    if (round_by_dividing(type, digits, power, bits)) return true;
    if (power < FB_LEAST_POWER || power > FB_GREATEST_POWER) return false;
    int zeros = __builtin_clzll(digits);
    FbWide product = fb_multiply_high(fb_powers_of_ten()[power], digits << zeros);
    int64_t exponent = fb_log2_of_power((int)power) + 1 - zeros;
    *bits = round_product(type, product + 2, exponent);
    return (uint64_t)product + 2 > 4 || *bits == round_product(type, product - 2, exponent);
}

static uint64_t round_slowly(FbType type, const Decimal *decimal, int64_t first) {
    char text[DECIDING_DIGITS + 32];
    int used = 0;
    int64_t i = first;
    for (; i < decimal->count && used < DECIDING_DIGITS; i++) text[used++] = (char)('0' + digit_at(decimal, i));
    while (i < decimal->count && digit_at(decimal, i) == 0) i++;
    if (i < decimal->count) text[used++] = '1';
    int64_t power = decimal->exponent + decimal->whole_count - first - used;
    snprintf(text + used, sizeof text - (size_t)used, "e%" PRId64, power);

    if (type == FB_F32) return fb_bits_load(&(float){strtof(text, NULL)}, type, 0);
    return fb_bits_load(&(double){strtod(text, NULL)}, type, 0);
}

static uint64_t round_decimal(FbType type, const Decimal *decimal) {
    int64_t first = 0;
    if (decimal->count > FAST_DIGITS) {
        while (first < decimal->count && digit_at(decimal, first) == 0) first++;
    }
    if (decimal->count - first <= FAST_DIGITS) {
        uint64_t bits = 0;
        int64_t power = decimal->exponent - (decimal->count - decimal->whole_count);
        if (decimal->wrapped == 0 || round_quickly(type, decimal->wrapped, power, &bits)) return bits;
    }
    return round_slowly(type, decimal, first);
}

static FbNumberStatus finish_float(FbType type, bool negative, uint64_t magnitude, uint64_t *bits) {
    *bits = magnitude | (negative ? fb_bits_sign(type) : 0);
    return magnitude == fb_bits_infinity(type) ? FB_NUMBER_OUT_OF_RANGE : FB_NUMBER_OK;
}

static FbNumberStatus finish_integer(FbType type, bool negative, uint64_t magnitude, uint64_t *bits) {
    return fb_bits_from_integer(type, negative, magnitude, bits) ? FB_NUMBER_OK : FB_NUMBER_OUT_OF_RANGE;
}

static FbNumberStatus whole_magnitude(const Decimal *decimal, uint64_t *magnitude) {
    int64_t point = decimal->whole_count + decimal->exponent;
    *magnitude = decimal->wrapped;
    if (point == decimal->count && point <= FAST_DIGITS) return FB_NUMBER_OK;

    for (int64_t i = point < 0 ? 0 : point; i < decimal->count; i++) {
        if (digit_at(decimal, i) != 0) return FB_NUMBER_NOT_WHOLE;
    }
    *magnitude = 0;
    for (int64_t i = 0; i < point && (i < decimal->count || *magnitude != 0); i++) {
        int digit = i < decimal->count ? digit_at(decimal, i) : 0;
        if (__builtin_mul_overflow(*magnitude, 10, magnitude) || __builtin_add_overflow(*magnitude, digit, magnitude)) {
            return FB_NUMBER_OUT_OF_RANGE;
        }
    }
    return FB_NUMBER_OK;
}

static FbNumberStatus parse_word(const char *text, const char *end, FbType type, uint64_t *bits) {
    *bits = fb_is_word(text, (size_t)(end - text), "true");
    if (type == FB_BOOL && (*bits || fb_is_word(text, (size_t)(end - text), "false"))) return FB_NUMBER_OK;

    bool negative = take_sign(&text, end);
    size_t length = (size_t)(end - text);
    bool nan = fb_is_word(text, length, "nan");
    if (!nan && !fb_is_word(text, length, "inf") && !fb_is_word(text, length, "infinity")) return FB_NUMBER_MALFORMED;
    if (!fb_is_float(type)) return FB_NUMBER_NOT_WHOLE;
    *bits = nan ? fb_bits_nan(type) : fb_bits_infinity(type) | (negative ? fb_bits_sign(type) : 0);
    return FB_NUMBER_OK;
}

FbNumberStatus fb_number_parse(const char *text, size_t length, FbType type, uint64_t *bits) {
    return fb_number_parse_marked(text, length, '.', type, bits);
}

FbNumberStatus fb_number_parse_marked(const char *text, size_t length, char mark, FbType type, uint64_t *bits) {
    const char *at = text, *end = text + length;
    bool negative = take_sign(&at, end);
    Decimal decimal;
    if (!scan_decimal(at, end, mark, &decimal)) return parse_word(text, end, type, bits);
    if (fb_is_float(type)) return finish_float(type, negative, round_decimal(type, &decimal), bits);

    uint64_t magnitude = 0;
    FbNumberStatus status = whole_magnitude(&decimal, &magnitude);
    return status == FB_NUMBER_OK ? finish_integer(type, negative, magnitude, bits) : status;
}

static int hex_digit(char c) {
    if (fb_is_digit(c)) return c - '0';
    return fb_is_letter(c) && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

static FbNumberStatus parse_hex(const char *at, const char *end, FbType type, bool negative, uint64_t *bits) {
    FbWide digits = 0;
    int64_t exponent = 0, written = 0;
    bool sticky = false, point = false, any = false;
    for (; at < end && (hex_digit(*at) >= 0 || (*at == '.' && !point)); at++) {
        if (*at == '.') {
            point = true;
        } else if (digits >> 124 == 0) {
            digits = digits << 4 | (unsigned)hex_digit(*at);
            exponent -= point ? 4 : 0;
            any = true;
        } else {
            sticky |= *at != '0';
            exponent += point ? 0 : 4;
        }
    }
    if (!any || !scan_exponent(at, end, 'p', &written)) return FB_NUMBER_MALFORMED;
    for (exponent += written; digits >> 64 != 0; digits >>= 1, exponent++) sticky |= digits & 1;

    uint64_t magnitude = (uint64_t)digits;
    if (fb_is_float(type)) return finish_float(type, negative, round_binary(type, magnitude, sticky, exponent), bits);
    for (; magnitude != 0 && exponent > 0; exponent--, magnitude <<= 1) {
        if (magnitude >> 63) return FB_NUMBER_OUT_OF_RANGE;
    }
    for (; magnitude != 0 && exponent < 0; exponent++, magnitude >>= 1) sticky |= magnitude & 1;
    return sticky ? FB_NUMBER_NOT_WHOLE : finish_integer(type, negative, magnitude, bits);
}

FbNumberStatus fb_number_parse_literal(const char *text, size_t length, FbType type, uint64_t *bits) {
    const char *at = text, *end = text + length;
    bool negative = take_sign(&at, end);
    if (end - at > 2 && fb_is_word(at, 2, "0x")) return parse_hex(at + 2, end, type, negative, bits);
    return fb_number_parse(text, length, type, bits);
}

FbComplaint fb_number_complaint(FbNumberStatus status, FbType type) {
    FbComplaint complaint = {"is not true, false, 0 or 1"};
    if (type == FB_BOOL) return complaint;
    if (status == FB_NUMBER_MALFORMED) return (FbComplaint){"is not a number"};

    const char *name = fb_type_name(type);
    if (status == FB_NUMBER_NOT_WHOLE) {
        snprintf(complaint.text, sizeof complaint.text, "is not a whole number, as %s needs", name);
    } else if (fb_is_float(type)) {
        snprintf(complaint.text, sizeof complaint.text, "is out of range for %s", name);
    } else {
        char least[FB_SCALAR_TEXT_SIZE], most[FB_SCALAR_TEXT_SIZE];
        uint64_t bits = fb_is_signed(type) ? fb_bits_sign(type) : 0;
        fb_format_scalar(least, type, bits);
        fb_format_scalar(most, type, bits - 1);
        snprintf(complaint.text, sizeof complaint.text, "is out of range for %s (%s to %s)", name, least, most);
    }
    return complaint;
}
