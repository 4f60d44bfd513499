// Running a compiled program, from its arguments to its printed results:
//
//     FbInputs *inputs = fb_inputs_bind(program, argument_count, arguments, &error);
//     FbRun *run = fb_run_new(program, &options, &error);
//     fb_run_execute(run, fb_inputs_arrays(inputs), &error);
//     fb_outputs_deliver(program, fb_inputs_arrays(inputs), fb_run_outputs(run), &options, stdout, &error);
//     fb_run_free(run);
//     fb_inputs_free(inputs);
//
// Runs share nothing, so threads may each use their own at once, on the same inputs if they like. A run that was idle
// during a fork works in the child too.
#ifndef FB_RUNTIME_RUN_H
#define FB_RUNTIME_RUN_H

#include "runtime/array.h"
#include "runtime/options.h"
#include "runtime/program.h"

#include <stdio.h>

// Inputs read from arguments such as `rate=0.5`, `x=data.npy` and `data.csv`. They do not refer to the program once
// bound, and serve any other that declares the same inputs.
typedef struct FbInputs FbInputs;

FbInputs *fb_inputs_bind(const FbProgram *program, int count, const char *const *arguments, FbError *error);
const FbArray *fb_inputs_arrays(const FbInputs *inputs); // one for each of program->inputs
void fb_inputs_free(FbInputs *inputs);                   // takes NULL

// The bytes of an argument that turned out to be a path, "-" included; none for a literal.
typedef struct {
    size_t start, length;
} FbPathPart;

FbPathPart fb_inputs_path(const FbInputs *inputs, int argument);

// A program with its threads and buffers, which last from one execution to the next.
typedef struct FbRun FbRun;

// Reads `workers` (0 for the usable cores), `grain` and `keeps_inputs` from the options, and opens the GPU if the
// program has one. The program must outlive the run.
FbRun *fb_run_new(const FbProgram *program, const FbOptions *options, FbError *error);
void fb_run_free(FbRun *run); // takes NULL

// `inputs` has an array for each declared input, and is never written. Those of one numbering point to the same labels,
// as fb_labels_number gives them.
bool fb_run_execute(FbRun *run, const FbArray *inputs, FbError *error);

// The execution's check of one input's type and lengths, for a caller that must read the elements before then.
bool fb_input_check(const FbInput *input, const FbArray *array, FbError *error);

// One for each of program->outputs, after an execution that succeeded and until the next. An output may share its
// elements with an input, which must then last as long.
const FbArray *fb_run_outputs(const FbRun *run);

// Of a GPU. The memory is in bytes, and leaves out the driver's own.
typedef struct {
    int64_t uploaded, downloaded, peak;
} FbTraffic;

// What the last execution really did.
typedef struct {
    const char *backend; // "cpu" or a GPU's; the command puts in the name of any other
    const char *device;
    int workers;
    int ranks;
    int64_t messages, bytes_sent; // between them all
    int64_t device_kernels;       // launches
    FbTraffic traffic;
    int64_t host_kernels;
    double seconds;
} FbReport;

FbReport fb_run_report(const FbRun *run);
bool fb_report_write(const FbReport *report, const char *path, FbError *error);

// Prints and flushes. `inputs` is read only for the labels of outputs that have them. For a terminal, text and hex are
// abridged, and CSV has the control characters of its labels escaped.
bool fb_outputs_print(const FbProgram *program, const FbArray *inputs, const FbArray *outputs, FbFormat format,
                      bool is_terminal, FILE *stream, FbError *error);

// Writes DIRECTORY/NAME.npy for each output. No file is replaced until all of them are written.
bool fb_outputs_save(const FbProgram *program, const FbArray *outputs, const char *directory, FbError *error);

// Saves if the options have `out`, and else prints.
bool fb_outputs_deliver(const FbProgram *program, const FbArray *inputs, const FbArray *outputs,
                        const FbOptions *options, FILE *stream, FbError *error);

#endif
