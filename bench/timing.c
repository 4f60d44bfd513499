// Compiles a benchmark's program in process, and times it.
#include "bench/timing.h"

#include "driver/pipeline.h"
#include "support/memory.h"
#include "support/vector.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

_Noreturn void give_up(const char *reason) {
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, reason);
    exit(1);
}

FbRun *compile_program(const char *text, const char *cpu) {
    Graph *graph =
        pipeline_check(NEW(Diagnostics), source_new("bench.fb", text, (uint32_t)strlen(text)), FB_CLASS_NONE);
    if (!graph) give_up("the program was rejected");

    // The collector cannot see a run's pointer to its program.
    static VECTOR(Loaded *) programs;
    Loaded *loaded = NEW(Loaded);
    PUSH(programs, loaded);
    FbError error;
    if (!pipeline_load(loaded, graph, (Backend){.cpu = cpu}, &error)) give_up(error.message);
    FbRun *run = fb_run_new(&loaded->program, &(FbOptions){.workers = 1}, &error);
    if (!run) give_up(error.message);
    return run;
}

const void *execute_program(FbRun *run, const FbArray *inputs) {
    FbError error;
    if (!fb_run_execute(run, inputs, &error)) give_up(error.message);
    return fb_run_outputs(run)[0].data;
}

double thread_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(const double *times, const double *base) {
    double values[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) values[round] = times[round] / (base ? base[round] : 1);
    qsort(values, ROUNDS, sizeof(double), ascending);
    return values[ROUNDS / 2];
}
