// Reads the commonest numbers of a table, those of up to eight characters after the sign, within one machine word. No
// branch depends on how many digits there are, which a processor cannot predict.
#ifndef FB_RUNTIME_INPUT_SHORT_NUMBER_H
#define FB_RUNTIME_INPUT_SHORT_NUMBER_H

#include "runtime/bits.h"

#define FB_EACH_BYTE UINT64_C(0x0101010101010101)

// The high bit of the first byte that is over 9 is set, and none before it.
static inline uint64_t fb_bytes_over_nine(uint64_t word) {
    return ((word + FB_EACH_BYTE * 0x76) | word) & FB_EACH_BYTE << 7;
}

// The bytes are digits from 0 to 9, the most significant first in memory.
static inline uint32_t fb_eight_digits(uint64_t word) {
    word = (word * 10 + (word >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000ffff0000ffff);
    return (uint32_t)(word * 10000 + (word >> 32));
}

typedef struct {
    bool negative;
    uint32_t digits;
    int decimals;
    char mark;    // a point or a comma between digits, or 0
    bool is_open; // the mark could as well separate thousands, as in 1.234
} FbShortNumber;

// Nine bytes must be readable at `text`, whatever the length.
static inline bool fb_short_number(const char *text, size_t length, FbShortNumber *number) {
    bool negative = *text == '-';
    text += negative;
    length -= negative;
    if (length - 1 >= 8) return false;

    // Shifting the text to the top of the word puts zeros before it.
    uint64_t word = (fb_bits_load(text, FB_U64, 0) ^ FB_EACH_BYTE * '0') << (64 - 8 * length);
    uint64_t others = fb_bytes_over_nine(word);
    *number = (FbShortNumber){.negative = negative};
    if (others) {
        int place = __builtin_ctzll(others) - 7, decimals = 7 - place / 8, whole = (int)length - 1 - decimals;
        uint64_t before = word & ((UINT64_C(1) << place) - 1), after = word >> place >> 8 << 8 << place;
        word = before << 8 | after;
        char mark = text[whole];
        if ((mark != '.' && mark != ',') || decimals == 0 || fb_bytes_over_nine(word)) return false;
        number->mark = mark;
        number->decimals = decimals;
        number->is_open = decimals == 3 && whole >= 1 && whole <= 3 && *text != '0';
    }
    number->digits = fb_eight_digits(word);
    return true;
}

// One division, or none, rounds rightly, since digits with a mark are few enough to be exact even in an f32.
static inline uint64_t fb_short_number_bits(const FbShortNumber *number, FbType type) {
    static const double tens[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
    if (type == FB_F32) {
        float value = (float)number->digits;
        if (number->decimals > 0) value /= (float)tens[number->decimals];
        return fb_bits_load(&value, FB_F32, 0) | (uint64_t)number->negative << 31;
    }
    double value = number->digits;
    if (number->decimals > 0) value /= tens[number->decimals];
    return fb_bits_load(&value, FB_F64, 0) | (uint64_t)number->negative << 63;
}

#endif
