// Puts a fault and its remedy into words.
#ifndef FB_TYPECHECK_CLASSES_MESSAGE_H
#define FB_TYPECHECK_CLASSES_MESSAGE_H

#include "support/diagnostics.h"
#include "typecheck/classes/remedy.h"

void report_fault(Diagnostics *diagnostics, const Analysis *analysis, const Fault *fault, const Remedy *remedy);

#endif
