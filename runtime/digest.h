// SHA-256, from libcrypto.
#ifndef FB_RUNTIME_DIGEST_H
#define FB_RUNTIME_DIGEST_H

#include <stdbool.h>
#include <stddef.h>

enum { FB_DIGEST_DIGITS = 64 };

// Lower-case hexadecimal, as `sha256sum` prints it.
typedef struct {
    char hex[FB_DIGEST_DIGITS + 1];
} FbDigest;

typedef struct {
    const void *bytes;
    size_t length;
} FbBytes;

// Of the pieces one after another. False only if libcrypto cannot.
bool fb_digest(const FbBytes *pieces, int count, FbDigest *digest);

#endif
