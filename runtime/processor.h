// Whether this processor can run code that was compiled elsewhere.
#ifndef FB_RUNTIME_PROCESSOR_H
#define FB_RUNTIME_PROCESSOR_H

#include "runtime/error.h"

// What code was compiled for, in LLVM's words.
typedef struct {
    const char *name;
    const char *features; // such as ",+avx2,+fma,-sse4a,", with a comma at each end
} FbProcessor;

// The first of the features that this processor lacks, or NULL.
const char *fb_processor_lacks(const char *features);

// False, with status FB_USAGE, if this processor lacks one of the features. `path` is the program's.
bool fb_processor_check(const FbProcessor *wanted, const char *path, FbError *error);

#endif
