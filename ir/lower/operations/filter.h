// What filter.c shares with reduce_kept.c.
#ifndef FB_IR_LOWER_OPERATIONS_FILTER_H
#define FB_IR_LOWER_OPERATIONS_FILTER_H

#include "ir/lower/ranks/hooks.h"
#include "ir/lower/traverse.h"

// A sink for a nest of (value, keep), whose state is a Kept.
typedef struct {
    Inst *values;
    Inst *filled; // a variable
} Kept;

Sink keep_values;
Inst *filter_task_length(Lowering *l, const Node *node, Inst *count);
Inst *count_kept(Lowering *l, const Node *nest, Portion portion); // in host code

#endif
