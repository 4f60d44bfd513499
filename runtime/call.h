// The runtime behind a library from `floatyboat build --shared`. codegen/interface.h describes its two calls.
#ifndef FB_RUNTIME_CALL_H
#define FB_RUNTIME_CALL_H

#include "runtime/call_types.h"
#include "runtime/input/value.h"
#include "runtime/processor.h"
#include "runtime/run.h"

#include <stdatomic.h>

typedef struct {
    const void *data;
    const int64_t *shape;
    const floatyboat_labels *texts;
} FbArgument;

typedef struct {
    void *data;
    int64_t shape[FB_MAX_RANK];
} FbReturned;

// A library reaches the file readers only through this, so one without sources does not link them.
typedef struct {
    bool (*read)(const FbProgram *program, FbValue *values, FbError *error);
    void (*free)(FbValue *value);
} FbSourceReader;

extern const FbSourceReader fb_source_reader;

enum { FB_IDLE_CALLERS = 16 };

// What follows `sources` starts as zeros, and lasts from one call to the next.
typedef struct {
    const FbProgram *program;
    FbProcessor processor;
    const FbSourceReader *sources; // NULL if the program has none

    atomic_int cores; // 0 until a call has found the processor fit
    _Atomic(struct FbCaller *) idle[FB_IDLE_CALLERS];
    _Atomic(struct FbResult *) freed;
} FbLibrary;

int fb_call(FbLibrary *library, const FbArgument *arguments, const floatyboat_options *options, FbReturned *returned,
            floatyboat_labels *labels, const char **message, void **storage);
void fb_call_free(void *storage);

// Stops the threads and frees the memory that are kept between calls. It must come before the library is unloaded.
void fb_library_close(FbLibrary *library);

// The inputs of one call. Each array has a place for every input of the program.
typedef struct {
    FbArray *arrays;
    FbValue *values;        // what is read from sources, and the copies of the caller's codes
    FbLabels *texts;        // the caller's
    FbLabelColumn *columns; // of the numbering in hand
    FbLabels **numberings;  // held at the first input of each
} FbCallInputs;

bool fb_call_inputs_new(FbCallInputs *inputs, const FbProgram *program);
void fb_call_inputs_free(FbCallInputs *inputs);

// Fills `arrays`. fb_call_inputs_drop follows, even after a failure.
bool fb_call_inputs_take(FbCallInputs *inputs, const FbLibrary *library, const FbArgument *arguments, FbError *error);
void fb_call_inputs_drop(FbCallInputs *inputs, const FbLibrary *library);

#endif
