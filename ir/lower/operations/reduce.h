// What the parts of a reduction share: reduce.c and ranks/reduce.c deal it out, and reduce_range.c does a task's range.
#ifndef FB_IR_LOWER_OPERATIONS_REDUCE_H
#define FB_IR_LOWER_OPERATIONS_REDUCE_H

#include "ir/lower/accumulators/fold.h"
#include "ir/lower/traverse.h"

enum {
    MIN_STAGED_COST = 24,   // below it, a serial sum waits for its own additions more than for the producer
    STAGE_LENGTH = 1 << 17, // elements
};

// Stores `size` terms from `start` on, in parallel, and folds stored terms or totals. The parts lie one after another.
void stage_terms(Lowering *l, const Node *node, Storage elements, Inst *start, Inst *size);
void add_stored(Lowering *l, const Node *node, const Fold *folds, Inst *totals, Inst *positions, Inst *count);

Traversal plan_reduction(Lowering *l, const Node *node);

// Each gives a result for each of the node's parts.
Folded *reduce_here(Lowering *l, const Node *node);
Folded *reduce_task(Lowering *l, Traversal traversal, Inst *begin, Inst *end);

// segments.c. If the reduction is one of those, this sets the variable `total`, or else opens a block for the caller to
// do so in the usual way, and to close.
bool begin_segment(Lowering *l, const Traversal *traversal, Inst **total);

#endif
