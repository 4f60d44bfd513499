// Shows on standard error how far a read has come, once it has taken a second, and only on a terminal.
#ifndef FB_RUNTIME_INPUT_PROGRESS_H
#define FB_RUNTIME_INPUT_PROGRESS_H

#include "runtime/types.h"

// All zeros shows nothing.
typedef struct {
    const char *name;
    int64_t done, total; // in bytes
    int64_t next_time;   // at which to draw
    int drawn;           // the width of what is on the screen
} FbProgress;

// `name` must outlive it. `total` is 0 if it is not known, as for a pipe.
FbProgress fb_progress_start(const char *name, int64_t total);

// No later read shows any, as befits a library.
void fb_progress_silence(void);

// Reads the clock, so call it for each block rather than for each element.
void fb_progress_add(FbProgress *progress, int64_t bytes);

// Erases the line. It must come before anything else is printed, and may come twice.
void fb_progress_end(FbProgress *progress);

#endif
