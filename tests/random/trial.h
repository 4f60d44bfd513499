// One comparison of a program's results on the reference and on the other back ends. It runs in a process of its own,
// so that a crash or a hang is a verdict like any other.
#ifndef FB_TESTS_RANDOM_TRIAL_H
#define FB_TESTS_RANDOM_TRIAL_H

#include "runtime/error.h"
#include "tests/random/program.h"

enum { EVERY = -1, BASELINE = -2, SAMPLED = -3 };

// Rows of the tables in trial.c, and a case. In what is asked for, each may be EVERY.
typedef struct {
    int target; // or BASELINE, the serial reference that the others must match; or SAMPLED, those due at this seed
    int schedule;
    int which;
} Setting;

typedef enum {
    OUTCOME_AGREED,
    OUTCOME_REJECTED,       // by the checker
    OUTCOME_BASELINE_FAILS, // though no operation of the program should
    OUTCOME_DIFFERS,
    OUTCOME_CRASHED,
    OUTCOME_HUNG,
} Outcome;

// What a program's results on the reference say of its power to find faults.
typedef struct {
    bool order_matters; // exchanging the tree and serial orders changes an output
    int failed_runs;
    int float_outputs, nan_outputs; // over all cases; the second counts those that are nothing but NaN
} Traits;

typedef struct {
    Outcome outcome;
    Setting setting; // how far it got; the schedule is EVERY while compiling
    Traits traits;
    char detail[3 * FB_MESSAGE_SIZE];
} Verdict;

// The target of that name, or EVERY if there is none.
int target_named(const char *name);
const char *target_names(void);

// The inputs' files go in `directory`. Traits are measured only if every case is asked for.
Verdict trial_run(const Program *program, Setting asked, const char *directory, int seconds);

// The options of `floatyboat run` that give the setting.
const char *setting_options(Setting setting);

#endif
