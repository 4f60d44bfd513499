// Paths as a record keeps them, relative to its folder.
#ifndef FB_DRIVER_GOLDEN_PATHS_H
#define FB_DRIVER_GOLDEN_PATHS_H

#include "support/vector.h"

#include <stdbool.h>

typedef VECTOR(const char *) Paths;

// The program's path with .golden for .fb.
const char *path_of_record(const char *program);

// The path of the file itself, if this one names a link to it.
const char *path_followed(const char *path);

// A path that is relative to the record's folder, as seen from the working directory.
const char *path_beside(const char *record, const char *relative);

// The other way. Both folders must exist; NULL, with errno set, if one cannot be reached.
const char *path_from_record(const char *record, const char *path);

// Whether `path` leads to the same regular file as one of `paths`.
bool path_is_among(const char *path, const Paths *paths);

#endif
