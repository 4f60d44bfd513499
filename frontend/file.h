// One file's text to its tree.
#ifndef FB_FRONTEND_FILE_H
#define FB_FRONTEND_FILE_H

#include "frontend/syntax.h"
#include "support/diagnostics.h"

// What the files of a program have held so far.
typedef struct {
    int tokens, operators;
    bool is_past_limit;
} Tally;

// Leaves its imports without modules. After errors, the module holds whatever statements could be read.
// Parsing stops once `tally` is past a limit.
Module *parse_file(Diagnostics *diagnostics, const Source *source, Tally *tally);

#endif
