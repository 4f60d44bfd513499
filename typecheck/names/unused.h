// Warnings about names that nothing reads.
#ifndef FB_TYPECHECK_NAMES_UNUSED_H
#define FB_TYPECHECK_NAMES_UNUSED_H

#include "typecheck/resolve.h"

// Of this file alone, which must have been resolved as the program and without errors.
void warn_of_unused(Diagnostics *diagnostics, const Module *module);

#endif
