// All that `verify` learns from its runs, and the verdict. Nothing here runs a program, so tests can make runs up.
#ifndef FB_DRIVER_VERIFY_FINDINGS_H
#define FB_DRIVER_VERIFY_FINDINGS_H

#include "driver/verify/grid.h"
#include "driver/verify/tally.h"
#include "runtime/run.h"

// One run: what was asked for, and what the run itself says that it did.
typedef struct {
    Schedule schedule;
    FbReport report;
    const char *processor;  // or NULL
    const FbError *failure; // or NULL
} Trial;

typedef struct {
    FbProgram program; // only its path and outputs are read
    FbClass required;
    Grid grid;
    VECTOR(Trial) trials;
    int failures;
    Tally *tallies; // one for each output; their runs are positions in `trials`
} Findings;

Findings findings_new(const FbProgram *program, FbClass required);
void findings_free(Findings *findings);

// `outputs` is not read if the trial failed. A trial that ran on another back end, processor or number of ranks than
// its schedule names is refused, since it would agree with the other for no reason worth knowing.
bool findings_add(Findings *findings, Trial trial, const FbArray *outputs, FbError *error);

// Whether every schedule must give the same bits.
bool output_is_promised(const FbOutput *output);

int findings_broken_promises(const Findings *findings);

// False, with the error to end on, if a promise was broken or a run failed. If every run failed, that is the first
// one's own error.
bool findings_conclude(const Findings *findings, FbError *error);

// text.c and json.c. At least one run must have succeeded.
const char *findings_text(const Findings *findings);
const char *findings_json(const Findings *findings);

// "[2, 3]", for a shape or an index.
const char *bracketed(const int64_t *numbers, int count);

#endif
