// The state behind abi.h's opaque types. Private to the runtime.
#ifndef FB_RUNTIME_TASK_H
#define FB_RUNTIME_TASK_H

#include "runtime/buffer.h"
#include "runtime/pool.h"
#include "runtime/run.h"

// Kept as numbers, since most failures of a launch are dropped for a lower one; only the last becomes text.
typedef struct {
    enum { FB_FAILURE_NONE, FB_FAILURE_AT_SITE, FB_FAILURE_MEMORY, FB_FAILURE_DEVICE, FB_FAILURE_OF_MESSAGES } kind;
    int64_t site;
    int64_t values[FB_SITE_VALUES]; // for memory, the first is the bytes wanted, or -1 if that overflowed
} FbFailure;

struct FbTask {
    FbRun *run;
    FbFailure failure;
};

typedef struct FbResidence FbResidence;
typedef struct FbSpread FbSpread;

struct FbRun {
    const FbProgram *program;
    int workers;
    int64_t grain;
    FbTask host;
    FbHeap heap;
    FbResidence *residence; // NULL unless the program is for a GPU
    FbSpread *spread;       // NULL unless it is for ranks
    FbPool *pool;           // NULL until a launch has more than one task
    bool is_pool_checked;   // for a fork, in this execution; that takes a system call

    const FbArray *inputs;
    FbBuffer *input_buffers;
    FbBuffer **input_pieces; // in place of those, for inputs that are split
    int64_t *string_codes;   // by position among the inputs
    FbArray *outputs;
    FbBuffer **output_buffers; // a reference to each

    int64_t launches;
    int guest_workers; // what guest.h was told, or 0
    double seconds;
};

// For the executions that follow. Both must be in range.
void fb_run_schedule(FbRun *run, int workers, int64_t grain);

// As fb_launch, without counting towards the report.
int32_t fb_launch_uncounted(FbTask *task, FbKernel *kernel, const void *captures, int64_t count, int64_t length);

// Trades a reference, as fb_buffer_unshare does, for one to floats whose every NaN is the positive quiet one.
FbBuffer *fb_nans_make_canonical(FbTask *task, FbBuffer *buffer, FbType type, int64_t count);

void fb_failure_describe(const FbFailure *failure, const FbProgram *program, FbError *error);

#endif
