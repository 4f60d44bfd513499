// A record on disk: its text, and the .npy files beside it.
#ifndef FB_DRIVER_GOLDEN_STORE_H
#define FB_DRIVER_GOLDEN_STORE_H

#include "driver/golden/paths.h"
#include "driver/golden/record.h"
#include "runtime/run.h"

// A zeroed one stands for a record that does not exist yet.
typedef struct {
    Record record;
    VECTOR(FbInputs *) mappings; // own the elements of the outputs that have files
} Stored;

// Reads the record and verifies its arrays. Call store_release() whether or not it succeeds.
bool store_load(Stored *stored, const char *path, FbError *error);
void store_release(Stored *stored);

// Makes the folders that lead to a new record.
bool store_make_folder(const char *path, FbError *error);

// Replaces `old` by `record`, whose large outputs it gives files, or fails and leaves `old` whole. No file in `used` is
// removed.
bool store_save(Record *record, const char *path, const Record *old, const Paths *used, FbError *error);

#endif
