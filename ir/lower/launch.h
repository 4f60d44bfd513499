// Kernels for a processor's workers, and the tasks into which their ranges are cut.
#ifndef FB_IR_LOWER_LAUNCH_H
#define FB_IR_LOWER_LAUNCH_H

#include "ir/lower/traverse.h"
#include "runtime/abi.h"

// The range is dealt out in tasks of `task_length`.
Inst *task_length(Lowering *l, const Traversal *traversal, Inst *count, FbCut cut);

// For device/, which ends them itself. Others use begin_task.
void begin_kernel(Lowering *l, const Node *nest, Inst *count, Inst *task_length);
Inst *task_number(Lowering *l);
Inst *kernel_parameter(const Lowering *l, int which);

// A step of an operation that is a kernel in host code, and elsewhere a single task in place.
typedef struct {
    Inst *begin, *end, *number;
    bool is_launched;
} Task;

bool can_launch(const Lowering *l, const Node *node);
Inst *step_task_length(Lowering *l, const Node *node, Inst *count, Inst *cost, FbCut cut);
Inst *step_task_count(Lowering *l, const Node *node, Inst *count, Inst *task_length); // a known 1 unless it can launch
Task begin_task(Lowering *l, const Node *node, Inst *count, Inst *task_length);
void end_task(Lowering *l, Task task);

// Runs a traversal that only writes: as a kernel if it is in host code and can be one, and otherwise here.
void run_traversal(Lowering *l, Traversal *traversal, bool is_parallel);

#endif
