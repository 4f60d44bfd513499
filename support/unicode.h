// UTF-8, and how characters look on a terminal.
#ifndef FB_SUPPORT_UNICODE_H
#define FB_SUPPORT_UNICODE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t code; // the byte itself, if it is not valid
    uint32_t size; // in bytes; 1 if it is not valid
    bool is_valid;
} Character;

// The character that a terminated string starts with.
Character utf8_decode(const char *bytes);

static inline bool utf8_is_continuation(char byte) { return ((unsigned char)byte & 0xc0) == 0x80; }

// False for controls, and for the invisible characters that reorder or hide text.
bool unicode_is_printable(uint32_t code);

// The columns that a printable character takes: 0, 1 or 2.
int unicode_width(uint32_t code);

#endif
