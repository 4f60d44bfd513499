// Runs a schedule of several ranks, by starting `floatyboat run` under an MPI launcher.
#ifndef FB_DRIVER_VERIFY_LAUNCHER_H
#define FB_DRIVER_VERIFY_LAUNCHER_H

#include "driver/verify/findings.h"
#include "support/process.h"
#include "support/workspace.h"

// A zeroed one has nothing to close.
typedef struct {
    CommandLine command; // the launcher's own words
    CommandLine words;   // FILE [INPUT...], as the ranks are to be given them
    const char *self;
    Workspace *folder; // for the ranks' outputs and report, and a copy of standard input
} Launcher;

// Before the inputs are bound, since it may have to copy standard input. Does nothing unless --ranks asks for several.
bool launcher_open(Launcher *launcher, const Options *options, FbError *error);

// Once they are bound. Fails if the ranks could not read one again.
bool launcher_take_inputs(Launcher *launcher, const Options *options, const FbInputs *inputs, FbError *error);

// Adds the run to the findings. A run that fails is a finding, and only what keeps it from being tried is an error.
bool launcher_try(const Launcher *launcher, const Schedule *schedule, Findings *findings, FbError *error);

void launcher_close(Launcher *launcher);

#endif
