// For an entry that runs the program with buffers and threads of its own, and only reports here.
#ifndef FB_RUNTIME_GUEST_H
#define FB_RUNTIME_GUEST_H

#include "runtime/abi.h"

int64_t fb_guest_grain(const FbTask *task);
void fb_guest_report(FbTask *task, int64_t launches, int workers);
void fb_guest_out_of_memory(FbTask *task, int64_t site, int64_t bytes);

#endif
