// The header of NumPy's .npy format, which .npz archives share.
#ifndef FB_RUNTIME_INPUT_NPY_H
#define FB_RUNTIME_INPUT_NPY_H

#include "runtime/input/stored.h"

// Enough of a file to tell how long its header is. No .npy file is shorter.
enum { FB_NPY_PREAMBLE = 12 };

typedef struct {
    char *name;      // from malloc
    int64_t offset;  // in a record
    FbStored stored; // with the array's axes and then the field's own
} FbNpyField;

// No FbStored in it has data yet.
typedef struct {
    int64_t offset, bytes; // of the elements
    FbStored stored;       // of a structured array, only the shape
    FbNpyField *fields;    // none unless it is structured
    int field_count;
} FbNpy;

// Sets `offset` from the first `size` bytes of the file called `name`.
bool fb_npy_measure(const char *name, const char *bytes, int64_t size, FbNpy *npy, FbError *error);

// Sets the rest. fb_npy_free follows, even after a failure.
bool fb_npy_parse(const char *name, const char *bytes, int64_t size, FbNpy *npy, FbError *error);
void fb_npy_free(FbNpy *npy);

// Whether the header accounts for exactly a file of this size.
bool fb_npy_check_size(const char *name, const FbNpy *npy, int64_t size, FbError *error);

#endif
