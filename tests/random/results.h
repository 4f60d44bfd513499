// Executing a program, what that gave, and how two such results differ.
#ifndef FB_TESTS_RANDOM_RESULTS_H
#define FB_TESTS_RANDOM_RESULTS_H

#include "driver/pipeline.h"
#include "runtime/run.h"

// A failure of either is a bug.
Loaded load_graph(const Graph *graph, Backend backend);
FbRun *start_run(const Loaded *loaded, int workers, int grain);

typedef struct {
    const FbProgram *program;
    const FbArray *outputs; // the run's own, until it next executes
    const char *failure;    // the status and the message; NULL if it succeeded
} Results;

Results results_of(const FbProgram *program, FbRun *run, const FbInputs *inputs);

// The first difference in a failure, a shape or a bit; or NULL.
const char *results_difference(Results expected, Results actual);

// Whether both succeeded, and differ in an approx output or, without `is_approx`, in an exact or replay one.
bool results_differ_in_class(Results expected, Results actual, bool is_approx);

// Adds the float outputs that have elements to `floats`, and those that are all NaN to `nans` as well.
void results_count_nans(Results results, int *floats, int *nans);

#endif
