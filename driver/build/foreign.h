// The runtime for another architecture than ours.
#ifndef FB_DRIVER_BUILD_FOREIGN_H
#define FB_DRIVER_BUILD_FOREIGN_H

#include "driver/build/toolchain.h"
#include "support/workspace.h"

// Compiles it, or finds it in the cache, and adds what links it to `arguments`. Its headers must be in the workspace.
bool foreign_add_runtime(const Toolchain *toolchain, const Workspace *workspace, bool reads_files,
                         CommandLine *arguments, FbError *error);

// Adds which of the file readers' libraries the toolchain has, so that installing one takes effect.
void foreign_add_to_key(const Toolchain *toolchain, CacheKey *key);

#endif
