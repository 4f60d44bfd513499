// Writes C that includes the runtime's headers into a workspace, where a compiler can find both.
#ifndef FB_DRIVER_BUILD_UNPACK_H
#define FB_DRIVER_BUILD_UNPACK_H

#include "support/workspace.h"

const char *unpack_c(const Workspace *workspace, const char *name, const char *text,
                     FbError *error);                            // its path, or NULL
bool unpack_headers(const Workspace *workspace, FbError *error); // all of the runtime's

#endif
