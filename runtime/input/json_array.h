// Gathers JSON tokens into one input's array.
#ifndef FB_RUNTIME_INPUT_JSON_ARRAY_H
#define FB_RUNTIME_INPUT_JSON_ARRAY_H

#include "runtime/input/date.h"
#include "runtime/input/json_walk.h"
#include "runtime/input/value.h"

typedef struct {
    const FbJsonText *text;
    const char *member; // for messages, or NULL
    const FbInput *input;
    FbValue *value;
    int rank; // a scalar is gathered as a vector of one

    int level;                   // how many axes are open
    int64_t counts[FB_MAX_RANK]; // along each of those, so far
    bool measured[FB_MAX_RANK];  // a first row has fixed the axis's length
    FbDates dates;
} FbJsonArray;

// The first five fields are set beforehand.
bool fb_json_array_start(FbJsonArray *array);

// An FB_JSON_ARRAY opens an axis, an FB_JSON_END closes it, and a scalar is an element. An object is an error.
bool fb_json_array_add(FbJsonArray *array, const FbJsonToken *token);
bool fb_json_array_finish(FbJsonArray *array);

// An error at a place in the text, which names the member or else the input. Returns false.
FB_PRINTF(3) bool fb_json_array_error(const FbJsonArray *array, int64_t place, const char *format, ...);

#endif
