// A one-shot digest through the EVP interface, which uses the processor's SHA instructions where it has them.
#include "runtime/digest.h"

#include <openssl/evp.h>
#include <stdio.h>

bool fb_digest(const FbBytes *pieces, int count, FbDigest *digest) {
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool ok = context && EVP_DigestInit_ex(context, EVP_sha256(), NULL);
    for (int i = 0; ok && i < count; i++) ok = EVP_DigestUpdate(context, pieces[i].bytes, pieces[i].length);
    unsigned char bytes[EVP_MAX_MD_SIZE];
    ok = ok && EVP_DigestFinal_ex(context, bytes, NULL);
    EVP_MD_CTX_free(context);
    for (size_t i = 0; ok && i < FB_DIGEST_DIGITS / 2; i++) snprintf(digest->hex + 2 * i, 3, "%02x", bytes[i]);
    return ok;
}
