// `record` and `test` under a launcher. The first rank alone reads records, prints and writes. It tells the others of
// each program that it is about to run, so all make the same runs in the same order, whatever becomes of the files.
#ifndef FB_DRIVER_GOLDEN_CREW_H
#define FB_DRIVER_GOLDEN_CREW_H

#include "driver/golden/capture.h"

// Calls `lead` on the first rank, or in a process that is alone. The other ranks serve it until it returns.
FbStatus crew_perform(const Options *options, FbStatus (*lead)(const Options *options));

// What `lead` calls in place of capture_run().
bool crew_capture(Capture *capture, const Paths *words, FbClass required, const Options *schedule);

#endif
