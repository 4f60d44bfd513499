// Writing a file that the user named.
#ifndef FB_DRIVER_WRITE_H
#define FB_DRIVER_WRITE_H

#include "runtime/error.h"
#include "support/text.h"

// Afterwards the file holds all of `text`, or is as it was.
bool write_file(const char *path, const char *text, FbError *error);

// The same for an executable or a library, which whoever may read it may also run.
bool write_program(const char *path, const Text *bytes, FbError *error);

// Whether both paths lead to one regular file.
bool is_same_file(const char *path, const char *other);

#endif
