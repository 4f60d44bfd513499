// `floatyboat emit c`.
#ifndef FB_DRIVER_EMIT_C_FILE_H
#define FB_DRIVER_EMIT_C_FILE_H

#include "driver/command.h"

// Prints the source, or writes it to the -o path and its header beside it.
bool emit_c(const Options *options, const Checked *checked, const Machine *machine, FbError *error);

#endif
