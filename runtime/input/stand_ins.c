// What takes the place of a library that a built program has to go without. `floatyboat build` defines FB_WITHOUT_...
// for each that another architecture's toolchain lacks.
#include "runtime/digest.h"
#include "runtime/input/file.h"

#include <stdio.h>

// For libbz2: see cmake/embed_runtime.cmake.
const void *const fb_no_stdin = NULL, *const fb_no_stdout = NULL, *const fb_no_stderr = NULL;

#if defined(FB_WITHOUT_LIBARCHIVE) || defined(FB_WITHOUT_YAJL)
static bool refuse(const FbFile *file, const char *format, const char *library, FbError *error) {
    fb_error_in(error, file->name, 0, "this program cannot read %s, since it was built without %s", format, library);
    return fb_error_note(error, "help: save the data as CSV or .npy, or build where %s is installed for this target",
                         library);
}
#endif

#ifdef FB_WITHOUT_LIBARCHIVE
static bool refuse_npz(FbFile *file, FbError *error) { return refuse(file, ".npz", "libarchive", error); }
const FbReader fb_npz_reader = {.open = refuse_npz};
#endif

#ifdef FB_WITHOUT_YAJL
static bool refuse_json(FbFile *file, FbError *error) { return refuse(file, "JSON", "YAJL", error); }
const FbReader fb_json_reader = {.open = refuse_json};
#endif

// A blessed source must be checked wherever the program runs, so this is SHA-256 as FIPS 180-4 gives it.
#ifdef FB_WITHOUT_LIBCRYPTO
#include <math.h>
#include <string.h>

enum { BLOCK = 64, ROUNDS = 64 };

typedef struct {
    uint32_t state[8], constants[ROUNDS];
    unsigned char block[BLOCK];
    uint64_t length;
} Hash;

static uint32_t fraction_of(double root) { return (uint32_t)((root - floor(root)) * 0x1p32); }

// The constants are the first 32 bits of the fractions of roots of the first primes, which doubles give with room to
// spare.
static void hash_start(Hash *hash) {
    hash->length = 0;
    for (int count = 0, number = 2; count < ROUNDS; number++) {
        int divisor = 2;
        while (number % divisor != 0) divisor++;
        if (divisor < number) continue;
        if (count < 8) hash->state[count] = fraction_of(sqrt(number));
        hash->constants[count++] = fraction_of(cbrt(number));
    }
}

static uint32_t rotate(uint32_t x, int by) { return x >> by | x << (32 - by); }

static void hash_block(Hash *hash) {
    uint32_t w[ROUNDS], *state = hash->state;
    for (int i = 0; i < 16; i++) {
        const unsigned char *bytes = hash->block + 4 * i;
        w[i] = (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
    }
    for (int i = 16; i < ROUNDS; i++) {
        w[i] = w[i - 16] + (rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ w[i - 15] >> 3) + w[i - 7] +
               (rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ w[i - 2] >> 10);
    }
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6],
             h = state[7];
    for (int i = 0; i < ROUNDS; i++) {
        uint32_t first =
            h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + hash->constants[i] + w[i];
        uint32_t second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        h = g, g = f, f = e, e = d + first, d = c, c = b, b = a, a = first + second;
    }
    const uint32_t mixed[] = {a, b, c, d, e, f, g, h};
    for (int i = 0; i < 8; i++) state[i] += mixed[i];
}

static void hash_add(Hash *hash, const char *bytes, size_t length) {
    while (length > 0) {
        size_t used = hash->length % BLOCK, size = length < BLOCK - used ? length : BLOCK - used;
        memcpy(hash->block + used, bytes, size);
        hash->length += size, bytes += size, length -= size;
        if (used + size == BLOCK) hash_block(hash);
    }
}

bool fb_digest(const FbBytes *pieces, int count, FbDigest *digest) {
    Hash hash;
    hash_start(&hash);
    for (int i = 0; i < count; i++) hash_add(&hash, pieces[i].bytes, pieces[i].length);
    uint64_t bits = hash.length * 8;
    hash_add(&hash, "\x80", 1);
    while (hash.length % BLOCK != BLOCK - 8) hash_add(&hash, "", 1);
    for (int shift = 56; shift >= 0; shift -= 8) hash_add(&hash, &(char){(char)(bits >> shift)}, 1);
    for (int i = 0; i < 8; i++) snprintf(digest->hex + 8 * i, 9, "%08x", hash.state[i]);
    return true;
}
#endif
