// Widths come from short tables of the common blocks, because wcwidth() depends on the locale.
#include "support/unicode.h"

#include "support/vector.h"

typedef struct {
    uint32_t first, last;
} CodeRange;

Character utf8_decode(const char *bytes) {
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    uint32_t lead = (unsigned char)bytes[0];
    if (lead < 0x80) return (Character){lead, 1, true};

    Character invalid = {lead, 1, false};
    if (lead < 0xc0 || lead >= 0xf8) return invalid;
    uint32_t size = 2U + (lead >= 0xe0) + (lead >= 0xf0);
    uint32_t code = lead & (0x7fU >> size);
    for (uint32_t i = 1; i < size; i++) {
        if (!utf8_is_continuation(bytes[i])) return invalid;
        code = code << 6 | ((unsigned char)bytes[i] & 0x3fU);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[size] || code > 0x10ffff || is_surrogate ? invalid : (Character){code, size, true};
}

static bool is_among(uint32_t code, const CodeRange *ranges, int count) {
    for (int i = 0; i < count; i++)
        if (code >= ranges[i].first && code <= ranges[i].last) return true;
    return false;
}

bool unicode_is_printable(uint32_t code) {
    static const CodeRange hidden[] = {{0, 0x1f},        {0x7f, 0x9f},     {0xad, 0xad},     {0x61c, 0x61c},
                                       {0x200b, 0x200f}, {0x2028, 0x202e}, {0x2060, 0x206f}, {0xfeff, 0xfeff}};
    return !is_among(code, hidden, COUNT_OF(hidden));
}

int unicode_width(uint32_t code) {
    static const CodeRange combining[] = {{0x300, 0x36f},   {0x1ab0, 0x1aff}, {0x1dc0, 0x1dff}, {0x20d0, 0x20ff},
                                          {0x3099, 0x309a}, {0xfe00, 0xfe0f}, {0xfe20, 0xfe2f}};
    static const CodeRange wide[] = {{0x1100, 0x115f},   {0x2e80, 0x303e},   {0x3041, 0xa4cf},   {0xac00, 0xd7a3},
                                     {0xf900, 0xfaff},   {0xfe30, 0xfe6f},   {0xff00, 0xff60},   {0xffe0, 0xffe6},
                                     {0x1f300, 0x1f64f}, {0x1f680, 0x1f6ff}, {0x1f900, 0x1faff}, {0x20000, 0x3fffd}};
    if (is_among(code, combining, COUNT_OF(combining))) return 0;
    return is_among(code, wide, COUNT_OF(wide)) ? 2 : 1;
}
