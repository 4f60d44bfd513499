// Strings in collected memory.
#ifndef FB_SUPPORT_TEXT_H
#define FB_SUPPORT_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

// A string under construction. A zeroed one is empty.
typedef struct {
    char *bytes;
    size_t length, capacity;
} Text;

void text_append(Text *text, const char *bytes, size_t length);
void text_print(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
const char *text_string(const Text *text); // never NULL, and terminated

const char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
const char *format_list(const char *pattern, va_list arguments) __attribute__((format(printf, 1, 0)));

bool string_starts_with(const char *string, const char *start);
bool string_ends_with(const char *string, const char *end);
const char *path_name(const char *path); // what follows the last slash

// Equal strings intern to the same pointer.
const char *intern(const char *bytes, size_t length);

// The candidate that `word` is most likely a misspelling of, or NULL if none is close.
const char *closest_word(const char *word, const char *const *candidates, int count);

#endif
