// One file's text to its tree.
#ifndef FB_FRONTEND_FILE_H
#define FB_FRONTEND_FILE_H

#include "frontend/syntax.h"
#include "support/diagnostics.h"

// Leaves its imports without modules. After errors, the module holds whatever statements could be read.
Module *parse_file(Diagnostics *diagnostics, const Source *source);

#endif
