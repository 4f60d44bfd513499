// Walks text that ought to be UTF-8 and may not be.
#ifndef FB_RUNTIME_UTF8_H
#define FB_RUNTIME_UTF8_H

#include <stddef.h>
#include <stdint.h>

// The next character. A byte that starts no valid sequence stands for itself, which is how Latin-1 reads.
static inline uint32_t fb_utf8_next(const char **text, const char *end) {
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    uint32_t first = bytes[0];
    if (first < 0xc2 || first > 0xf4) return first;

    int more = first >= 0xf0 ? 3 : first >= 0xe0 ? 2 : 1;
    if (end - *text < more) return first;
    uint32_t point = first & (0x3fU >> more);
    for (int i = 1; i <= more; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return first;
        point = point << 6 | (bytes[i] & 0x3f);
    }
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    if (point < least[more] || point > 0x10ffff || (point >= 0xd800 && point < 0xe000)) return first;
    *text += more;
    return point;
}

// Writes a character, and returns how many bytes that took: at most 4.
static inline size_t fb_utf8_put(char *text, uint32_t point) {
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    size_t more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    for (size_t i = more; i > 0; i--, point >>= 6) text[i] = (char)(0x80 | (point & 0x3f));
    text[0] = (char)(leads[more] | point);
    return more + 1;
}

#endif
