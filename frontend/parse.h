// Text to syntax tree.
#ifndef FB_FRONTEND_PARSE_H
#define FB_FRONTEND_PARSE_H

#include "frontend/syntax.h"
#include "support/diagnostics.h"

enum { MAX_SOURCE_BYTES = 16 << 20, MAX_NESTING = 256 };
enum { MAX_ARMS = 1000 }; // conditions in one chain of `if` and `else if`

// NULL, with errno set, if the file cannot be read. Reading stops just past MAX_SOURCE_BYTES.
Source *source_read(const char *path);

// Parses `source` and every file that it imports. NULL if errors were reported.
Module *parse(Diagnostics *diagnostics, const Source *source);

#endif
