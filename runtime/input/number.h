// Reads a scalar from text, rounding once, straight to its type. The locale changes nothing.
#ifndef FB_RUNTIME_INPUT_NUMBER_H
#define FB_RUNTIME_INPUT_NUMBER_H

#include "runtime/types.h"

typedef enum { FB_NUMBER_OK, FB_NUMBER_MALFORMED, FB_NUMBER_NOT_WHOLE, FB_NUMBER_OUT_OF_RANGE } FbNumberStatus;

// Decimals, `inf`, `infinity` and `nan`, and for a bool `true` and `false`, in either case. An integer type takes any
// spelling of a whole number, such as `3.0` or `1e6`. The rounding mode must be the default one.
FbNumberStatus fb_number_parse(const char *text, size_t length, FbType type, uint64_t *bits);

// The same with `mark` for the decimal point, or with no decimals at all if that is FB_NO_MARK.
#define FB_NO_MARK '0'
FbNumberStatus fb_number_parse_marked(const char *text, size_t length, char mark, FbType type, uint64_t *bits);

// As fb_number_parse, or hexadecimal as in the language: `0xff`, `0x1.8p3`.
FbNumberStatus fb_number_parse_literal(const char *text, size_t length, FbType type, uint64_t *bits);

// What follows the text in a message: "is not a number", "is out of range for u8 (0 to 255)", ...
typedef struct {
    char text[96];
} FbComplaint;

FbComplaint fb_number_complaint(FbNumberStatus status, FbType type);

static inline bool fb_is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool fb_is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

// Whether the text is `word`, which is in lower case, ignoring ASCII case.
bool fb_is_word(const char *text, size_t length, const char *word);

#endif
