// --depfile: tells a build system which files an output was made from.
#ifndef FB_DRIVER_DEPFILE_H
#define FB_DRIVER_DEPFILE_H

#include "driver/options.h"

// Writes the rule for options->output and the program at `path`, which has been checked. Without --depfile, does
// nothing.
bool write_depfile(const Options *options, const char *path, FbError *error);

#endif
