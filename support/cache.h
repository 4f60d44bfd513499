// Compiled code, kept between runs in a folder that is private to the user. Nothing here fails: where the folder cannot
// be used, every entry is missing.
#ifndef FB_SUPPORT_CACHE_H
#define FB_SUPPORT_CACHE_H

#include "runtime/digest.h"
#include "runtime/error.h"
#include "support/text.h"

#include <stdint.h>

typedef struct {
    FbDigest digest;
} CacheKey;

// A key starts from what kind of thing is kept and from this very build of the compiler. Everything else that the bytes
// depend on must then be added. Parts keep their borders: "ab", "c" is another key than "a", "bc".
CacheKey cache_key(const char *kind);
void cache_key_add(CacheKey *key, const void *bytes, size_t length);
void cache_key_add_string(CacheKey *key, const char *text);

// Gives exactly the bytes that were put, or false.
bool cache_get(const CacheKey *key, Text *bytes);
void cache_put(const CacheKey *key, const void *bytes, size_t length);

// The most bytes to keep, from $FLOATYBOAT_CACHE_SIZE. 0 switches the cache off.
bool cache_limit(int64_t *limit, FbError *error);

typedef struct {
    const char *folder;   // NULL if the environment names none
    const char *obstacle; // why the folder is not used, or NULL
    int64_t entries, bytes;
} CacheSurvey;

// With `clear`, it first deletes every entry.
CacheSurvey cache_survey(bool clear);

#endif
