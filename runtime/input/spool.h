// Gathers an input's bytes as they arrive, in memory while they are few and then in a temporary file.
#ifndef FB_RUNTIME_INPUT_SPOOL_H
#define FB_RUNTIME_INPUT_SPOOL_H

#include "runtime/input/value.h"

// All zeros but `input` is an empty spool.
typedef struct {
    const FbInput *input;
    char *bytes; // those that are not yet in the file
    size_t used, room, written;
    enum { FB_SPOOL_SMALL, FB_SPOOL_IN_FILE, FB_SPOOL_NO_FILE } state;
    int descriptor;
} FbSpool;

// Adds `size` bytes, which the caller fills in before the next call. NULL after an error.
void *fb_spool_extend(FbSpool *spool, size_t size, FbError *error);

// Gives them to a value, all of whose lengths are left 0.
bool fb_spool_finish(FbSpool *spool, FbValue *value, FbError *error);
void fb_spool_free(FbSpool *spool);

#endif
