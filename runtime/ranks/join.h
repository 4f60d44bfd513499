// The arithmetic with which ranks combine what they have reduced. Private to the runtime.
#ifndef FB_RUNTIME_RANKS_JOIN_H
#define FB_RUNTIME_RANKS_JOIN_H

#include "runtime/ranks/abi.h"

// Sets each element of `to` to the join of those of `left` and `right`, as the language defines it. It may be either.
void fb_join(FbType type, FbJoin join, void *to, const void *left, const void *right, int64_t bytes);

#endif
