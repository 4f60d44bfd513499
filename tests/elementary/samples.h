// Seeded arguments for the elementary functions. The promised digests depend on batch 0, so it must never change.
#ifndef FB_TESTS_ELEMENTARY_SAMPLES_H
#define FB_TESTS_ELEMENTARY_SAMPLES_H

#include "tests/elementary/functions.h"

enum { BATCH = 8192 };

// Batch 0 starts with the special cases.
void fill_batch(const Elementary *function, FbType type, int64_t number, Arguments *batch);

#endif
