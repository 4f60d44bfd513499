// Elements as a binary file stores them, and how they become an input's.
#ifndef FB_RUNTIME_INPUT_STORED_H
#define FB_RUNTIME_INPUT_STORED_H

#include "runtime/input/progress.h"
#include "runtime/input/value.h"

typedef enum {
    FB_STORED_NUMBERS,
    FB_STORED_HALVES, // IEEE binary16; the type says u16
    FB_STORED_TIMES,  // NumPy's datetime64; the type says i64
    FB_STORED_BYTES,  // text in UTF-8 or Latin-1, padded with zeros
    FB_STORED_UTF32,  // text, padded with zeros
    FB_STORED_OTHER,  // nothing that an input can take
} FbStoredKind;

typedef struct {
    const char *name; // as NumPy spells it
    int64_t per_day;  // for a day or less
    int days, months; // for more
} FbTimeUnit;

typedef struct {
    FbArray array; // whose data may have any alignment
    FbStoredKind kind;
    bool big_endian;
    int64_t width, strides[FB_MAX_RANK]; // in bytes
    const FbTimeUnit *unit;
    char spelling[24];           // of the element type, for messages about other kinds than numbers
    int64_t origin[FB_MAX_RANK]; // for messages, if this is part of a larger array
    FbProgress *progress;        // advanced by `width` for each element that is copied; or NULL
} FbStored;

// Sets the strides of the first `rank` axes, for items of `size` bytes with no gaps between.
void fb_stored_pack(FbStored *stored, int rank, int64_t size, bool column_major);

// Where the element with this row-major index lies.
const char *fb_stored_element(const FbStored *stored, int64_t index);

// The bits of a number or a time, in this processor's byte order. A half comes as an f32.
uint64_t fb_stored_load(const FbStored *stored, const char *element);

// " at [1, 2]", or nothing for a scalar.
typedef struct {
    char text[FB_MAX_RANK * 24 + 8];
} FbPosition;

FbPosition fb_stored_position(const FbStored *stored, int64_t index);

// The rest of convert.c is for numbers and halves. This says whether compiled code can read them where they lie.
bool fb_stored_is_usable(const FbStored *stored, FbType type);

// Copies them to `out` in row-major order as the input's type, unless that would change one. `name` is the file's.
bool fb_stored_convert(const FbStored *stored, const char *name, const FbInput *input, void *out, FbError *error);

// Whether an input of this rank and kind can take such elements.
bool fb_stored_check(const FbStored *stored, const char *name, const FbInput *input, FbError *error);

// Makes a checked input's value. `content` is the memory that the elements lie in. Inputs are freed together, so those
// that use it as it is share it: the first takes it over, and leaves `*content` empty.
bool fb_stored_read(const FbStored *stored, const char *name, FbValue *content, const FbInput *input, FbValue *value,
                    FbError *error);

#endif
