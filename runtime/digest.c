// libcrypto's low-level SHA-256, which uses the processor's SHA instructions where it has them. It is deprecated for
// the EVP interface, but that would link megabytes into every built executable and read OpenSSL's configuration there.
#include "runtime/digest.h"

#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>
#include <stdio.h>

bool fb_digest(const FbBytes *pieces, int count, FbDigest *digest) {
    SHA256_CTX context;
    bool ok = SHA256_Init(&context);
    for (int i = 0; ok && i < count; i++) ok = SHA256_Update(&context, pieces[i].bytes, pieces[i].length);
    unsigned char bytes[SHA256_DIGEST_LENGTH];
    ok = ok && SHA256_Final(bytes, &context);
    for (size_t i = 0; ok && i < FB_DIGEST_DIGITS / 2; i++) snprintf(digest->hex + 2 * i, 3, "%02x", bytes[i]);
    return ok;
}
