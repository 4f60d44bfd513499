// The fused graph to host code and kernels.
#ifndef FB_IR_LOWER_LOWER_H
#define FB_IR_LOWER_LOWER_H

#include "ir/graph.h"
#include "ir/kernel.h"

Unit *lower(const Graph *graph, Target target);

#endif
