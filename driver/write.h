// Writing a file that the user named.
#ifndef FB_DRIVER_WRITE_H
#define FB_DRIVER_WRITE_H

#include "runtime/error.h"

// Afterwards the file holds all of `text`, or is as it was.
bool write_file(const char *path, const char *text, FbError *error);

// Whether both paths lead to one regular file.
bool is_same_file(const char *path, const char *other);

#endif
