// Text to syntax tree.
#ifndef FB_FRONTEND_PARSE_H
#define FB_FRONTEND_PARSE_H

#include "frontend/syntax.h"
#include "support/diagnostics.h"

enum { MAX_SOURCE_BYTES = 16 << 20, MAX_NESTING = 256 };
enum { MAX_ARMS = 1000 }; // conditions in one chain of `if` and `else if`

// Enough to write out the largest graph, with an operator and an operand for each node. A denser source is refused
// before its whole tree has been built.
enum { MAX_TOKENS = 5000000, MAX_OPERATORS = 2000000 };

// NULL, with errno set, if the file cannot be read. Reading stops just past MAX_SOURCE_BYTES.
Source *source_read(const char *path);
Source *source_read_from(FILE *file, const char *path); // which only names it

// Parses `source` and every file that it imports. NULL if errors were reported.
Module *parse(Diagnostics *diagnostics, const Source *source);

// The same, but imports are read through `read`, which answers as source_read() does.
typedef Source *SourceReader(void *context, const char *path);
Module *parse_with(Diagnostics *diagnostics, const Source *source, SourceReader *read, void *context);

// A path written in `importer`, as seen from the working directory.
const char *path_from(const Source *importer, const char *path);

#endif
