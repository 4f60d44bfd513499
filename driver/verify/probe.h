// The check that `verify` makes of custom reductions.
#ifndef FB_DRIVER_VERIFY_PROBE_H
#define FB_DRIVER_VERIFY_PROBE_H

#include "runtime/array.h"
#include "support/diagnostics.h"

// Runs the program on `inputs`, if it has a custom `reduce`, and warns of each whose order matters beyond rounding.
void probe_reductions(Diagnostics *diagnostics, const Source *source, const FbArray *inputs);

#endif
