// A GPU unit's kernels as the runtime takes them: in memory, to run now, or as C, for `floatyboat build`.
#ifndef FB_CODEGEN_DEVICE_H
#define FB_CODEGEN_DEVICE_H

#include "codegen/gpu.h"

// All of it is collected memory, so whatever points to it must be on the stack or collected too.
const FbDeviceCode *device_code(const Unit *unit, const FbDriver *driver, const char *choice);

// C that defines the code as a static constant with that name.
const char *device_tables(const FbDeviceCode *code, const char *name);

#endif
