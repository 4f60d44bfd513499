// A private folder under $TMPDIR or /tmp, for the files that another program reads and writes.
#ifndef FB_SUPPORT_WORKSPACE_H
#define FB_SUPPORT_WORKSPACE_H

#include "runtime/error.h"
#include "support/text.h"

typedef struct Workspace Workspace;

// NULL on failure. The folder goes, with the files in it, at workspace_remove() or when a signal interrupts the
// command.
Workspace *workspace_new(FbError *error);
void workspace_remove(Workspace *workspace);

// The absolute path that a file of this name has there.
const char *workspace_path(const Workspace *workspace, const char *name);

// Gives the file's path, or NULL.
const char *workspace_write(const Workspace *workspace, const char *name, const void *bytes, size_t length,
                            FbError *error);
bool workspace_read(const Workspace *workspace, const char *name, Text *bytes, FbError *error);

#endif
