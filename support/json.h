// Text inside JSON.
#ifndef FB_SUPPORT_JSON_H
#define FB_SUPPORT_JSON_H

#include <stdbool.h>

// `text` in quotes, escaped. A byte that is not part of valid UTF-8 becomes U+FFFD.
const char *json_string(const char *text);
static inline const char *json_or_null(const char *text) { return text ? json_string(text) : "null"; }
static inline const char *json_bool(bool value) { return value ? "true" : "false"; }

#endif
