// What the fuzz entries share.
#ifndef FB_TESTS_FUZZ_HARNESS_HARNESS_H
#define FB_TESTS_FUZZ_HARNESS_HARNESS_H

#include "support/memory.h"
#include "support/source.h"

// libFuzzer calls this with each input. Returning -1 keeps the input out of the corpus.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline Source *source_of(const uint8_t *data, size_t size) {
    return source_new("fuzz.fb", (const char *)data, (uint32_t)size);
}

#endif
