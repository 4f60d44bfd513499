// --depfile: tells a build system which files an output was made from.
#ifndef FB_DRIVER_DEPFILE_H
#define FB_DRIVER_DEPFILE_H

#include "driver/command.h"

// Writes the rule that options->output depends on the program's files. Without --depfile, does nothing.
bool write_depfile(const Options *options, const Checked *checked, FbError *error);

#endif
