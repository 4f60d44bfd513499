// Scalars as text. A float is the shortest text that reads back to the same bits of its type, spelt as Python does.
// Neither the locale nor the floating-point mode changes it.
#ifndef FB_RUNTIME_FORMAT_H
#define FB_RUNTIME_FORMAT_H

#include "runtime/types.h"

enum { FB_SCALAR_TEXT_SIZE = 32 };

// `bits` holds the value in its low bytes, and the rest are ignored. Each returns the length, and ends `text` with a 0.
int fb_format_scalar(char text[FB_SCALAR_TEXT_SIZE], FbType type, uint64_t bits);
int fb_format_hex(char text[FB_SCALAR_TEXT_SIZE], FbType type, uint64_t bits);

int fb_format_f64(char text[FB_SCALAR_TEXT_SIZE], double value);

#endif
