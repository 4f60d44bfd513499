// The schedules that `verify` tries.
#ifndef FB_DRIVER_VERIFY_GRID_H
#define FB_DRIVER_VERIFY_GRID_H

#include "driver/options.h"

// With more input elements than this, the grid is thinned.
enum { GRID_LARGE_INPUT = 100000 };

typedef struct {
    Backend backend;
    const char *processor; // what backend.cpu stands for; NULL on a back end that compiles for none
    int workers;
    int64_t grain; // 0 for the default
    int ranks;     // that a launcher is to start, or 0 to run in this process
} Schedule;

typedef struct {
    const char *processor, *reason;
} Skipped;

typedef struct {
    VECTOR(Schedule) schedules; // those that share compiled code are neighbours
    VECTOR(Skipped) skipped;    // the usual processors whose code cannot run here
    bool is_thinned;
} Grid;

// Fails if an option names what cannot run here, or what none of the back ends would use.
bool grid_plan(Grid *grid, const Options *options, int64_t input_elements, FbError *error);

bool schedules_share_code(const Schedule *a, const Schedule *b);

// The options, separated by spaces, with which `floatyboat run` takes this schedule.
const char *schedule_flags(const Schedule *schedule, FbClass required);

// Those, and then its ranks if it has any.
const char *schedule_text(const Schedule *schedule, FbClass required);

#endif
