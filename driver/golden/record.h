// A golden record in memory, and its text. docs/golden.md defines the format.
#ifndef FB_DRIVER_GOLDEN_RECORD_H
#define FB_DRIVER_GOLDEN_RECORD_H

#include "runtime/array.h"
#include "runtime/digest.h"
#include "runtime/error.h"
#include "support/vector.h"

enum { RECORD_VERSION = 1 };

// The argument is the three parts joined. A literal has only `before`, and its `path` is NULL.
typedef struct {
    const char *before, *path, *after;
} RecordArgument;

typedef struct {
    const char *name; // interned
    bool is_source;
    bool is_default; // nothing was bound, so there is no shape and no digest
    FbArray shape;   // with no data
    FbDigest digest;
} RecordInput;

typedef struct {
    const char *name; // interned
    FbClass class;    // FB_CLASS_NONE if it reads the moment; then only its element type is kept
    FbArray array;
    const char *file; // the name of the .npy file that holds the elements, or NULL if the text does
    FbDigest digest;  // of the array, if it has a file
    int line;         // where it was read
} RecordOutput;

// Paths are relative to the record's folder.
typedef struct {
    const char *program;
    FbDigest program_digest;
    VECTOR(RecordArgument) arguments;
    FbClass required;
    bool has_tolerance;
    double tolerance;
    VECTOR(RecordInput) inputs;
    VECTOR(RecordOutput) outputs;
} Record;

// Opens no file, so an output that has one is left without data. `path` is for messages.
bool record_parse(Record *record, const char *path, const char *text, size_t length, FbError *error);

const char *record_text(const Record *record);

// NAME=VALUE as a record keeps it. A bare label gets quotes, so that no folder's files can make a path of it.
const char *record_literal(const char *argument);

const char *record_class_name(FbClass class);
const char *record_shape_text(const FbArray *array); // such as `f64` or `u8[2,3]`

// The bits of an element, with every NaN made the same.
uint64_t record_element(const FbArray *array, int64_t index);

// Of the type, the shape, those elements, and the texts that they stand for if they are labels.
bool record_digest_array(const FbArray *array, FbDigest *digest, FbError *error);

#endif
