// What reduce.c, which deals a reduction out, needs of reduce_range.c, which does one task's share.
#ifndef FB_IR_LOWER_REDUCE_H
#define FB_IR_LOWER_REDUCE_H

#include "ir/lower/lowering.h"

Traversal plan_reduction(Lowering *l, const Node *node);

// Each gives a result for each of the node's parts.
Folded *reduce_here(Lowering *l, const Node *node);
Folded *reduce_task(Lowering *l, Traversal traversal, Inst *begin, Inst *end);

// segments.c. If the reduction is one of those, this sets the variable `total`, or else opens a block for the caller to
// do so in the usual way, and to close.
bool begin_segment(Lowering *l, const Traversal *traversal, Inst **total);

#endif
