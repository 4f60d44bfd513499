// One run of a program, with the digests and outputs that a record keeps of it. It prints no errors.
#ifndef FB_DRIVER_GOLDEN_CAPTURE_H
#define FB_DRIVER_GOLDEN_CAPTURE_H

#include "driver/golden/paths.h"
#include "driver/golden/record.h"
#include "driver/job.h"

#define CAPTURE_OPTIONS OPTION_BACKEND, OPTION_DEVICE, OPTION_WORKERS, OPTION_GRAIN, OPTION_CPU, OPTION_LANES

// The step that failed, in the order that they are taken.
typedef enum { STEP_READ, STEP_CHECK, STEP_BIND, STEP_LOAD, STEP_RUN, STEP_DONE } Step;

typedef struct {
    Step step;
    Record record;           // as far as it got, and with no paths; the program's digest is empty if it does not parse
    Diagnostics diagnostics; // of the check
    FbError error;           // if another step failed; its status is always set
    Paths unfit_sources;     // the names of those that could not be bound
    Paths files;             // the program, its imports and the files of its inputs

    Job job;
} Capture;

// `words` is FILE [INPUT...], and `schedule` gives the back end and the workers. The outputs last until
// capture_release(), which is called whether or not this succeeds. All ranks call it together; see crew.h.
bool capture_run(Capture *capture, const Paths *words, FbClass required, const Options *schedule);
void capture_release(Capture *capture);

#endif
