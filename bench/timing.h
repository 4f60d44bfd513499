// What the benchmarks share. Contenders take turns on the same data, and each ratio is the median over the rounds, so a
// noisy machine slows all alike.
#ifndef FB_BENCH_TIMING_H
#define FB_BENCH_TIMING_H

#include "runtime/run.h"

enum { ROUNDS = 41 };

_Noreturn void give_up(const char *reason);

// For one worker. `cpu` is a name for --cpu, or NULL.
FbRun *compile_program(const char *text, const char *cpu);

// The first output's elements.
const void *execute_program(FbRun *run, const FbArray *inputs);

// Time that the thread spends waiting for a core is left out.
double thread_seconds(void);

// Over the rounds, of times[k] / base[k], or of times[k] if `base` is NULL.
double median(const double *times, const double *base);

#endif
