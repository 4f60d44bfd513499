// A program's text without its comments and layout.
#ifndef FB_FRONTEND_FINGERPRINT_H
#define FB_FRONTEND_FINGERPRINT_H

#include "frontend/syntax.h"

// `module` must have come from parse(). Golden records hold a digest of this text, so it may never change for a program
// that once parsed; docs/golden.md defines it.
const char *fingerprint(const Module *module);

#endif
