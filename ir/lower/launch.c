// Turns a nest in host code into a kernel and its launch. A kernel takes a range of its index space, and the runtime
// deals the ranges out.
#include "ir/lower/launch.h"
#include "ir/lower/device/hooks.h"
#include "ir/lower/ranks/hooks.h"

Inst *task_length(Lowering *l, const Traversal *traversal, Inst *count, FbCut cut) {
    Writer *host = l->host;
    lowered(l, traversal->nest)->note->is_threaded = true;
    const Compound *compound = traversal->nest->compound;
    const Region *level =
        traversal->split == traversal->depth ? last_region(traversal->nest) : compound->regions[traversal->split - 1];
    Inst *length =
        write_runtime(host, SERVICE_TASK_LENGTH, count->type, (Inst *[]){count, cost_of(l, level), integer(cut)});

    // Where there is enough for every worker, a task is whole vectors, however costly each index is.
    const Lanes *lanes = traversal->lanes[traversal->split - 1];
    if (!lanes || cut == FB_CUT_SHARES) return length;
    Inst *each = write_binary(host, OP_QUOT, count, write_runtime(host, SERVICE_WORKERS, count->type, NULL));
    Inst *rounded = write_binary(host, OP_AND, write_binary(host, OP_ADD, length, integer(lanes->count - 1)),
                                 integer(-lanes->count));
    Inst *is_plenty = write_binary(host, OP_AND, write_binary(host, OP_LE, integer(lanes->count), each),
                                   write_binary(host, OP_LT, length, count));
    return write_select(host, is_plenty, rounded, length);
}

void begin_kernel(Lowering *l, const Node *nest, Inst *count, Inst *task_length) {
    LoopNote *note = lowered(l, nest)->note;
    note->fate = LOOP_KERNEL;
    l->launch.level = op_is_nest(nest->op) ? nest->compound->regions[0] : NULL;
    l->launch.count = count;
    l->launch.task_length = task_length;
    l->launch.scratch = (Insts){0};
    l->launch.rooms = (Map){0};
    l->writer = writer_new(l->unit, ROUTINE_KERNEL, note->label ? note->label : note->what, loop_note_text(note));
    l->is_host = false;
}

Inst *kernel_parameter(const Lowering *l, int which) {
    REQUIRE(l->writer->routine->kind == ROUTINE_KERNEL);
    return l->writer->routine->parameters.items[which];
}

Inst *task_number(Lowering *l) {
    return write_binary(l->writer, OP_QUOT, kernel_parameter(l, KERNEL_BEGIN), l->launch.task_length);
}

static void end_kernel(Lowering *l) {
    write_launch(l->host, l->writer, l->launch.count, l->launch.task_length, NULL);
    l->writer = l->host;
    l->is_host = true;
    for (int i = 0; i < l->launch.scratch.count; i++) release(l, l->launch.scratch.items[i]);
}

bool can_launch(const Lowering *l, const Node *node) {
    return l->is_host && (op_is_bulk(node->op) || fits_kernel(node));
}

Inst *step_task_length(Lowering *l, const Node *node, Inst *count, Inst *cost, FbCut cut) {
    if (!can_launch(l, node)) return write_binary_with(l->writer, OP_MAX, count, 1);
    lowered(l, node)->note->is_threaded = true;
    return write_runtime(l->host, SERVICE_TASK_LENGTH, count->type, (Inst *[]){count, cost, integer(cut)});
}

Inst *step_task_count(Lowering *l, const Node *node, Inst *count, Inst *task_length) {
    return can_launch(l, node) ? write_quotient_up(l->host, count, task_length) : integer(1);
}

Task begin_task(Lowering *l, const Node *node, Inst *count, Inst *task_length) {
    if (!can_launch(l, node)) return (Task){integer(0), count, integer(0), false};
    begin_kernel(l, node, count, task_length);
    return (Task){kernel_parameter(l, KERNEL_BEGIN), kernel_parameter(l, KERNEL_END), task_number(l), true};
}

void end_task(Lowering *l, Task task) {
    if (task.is_launched) end_kernel(l);
}

void run_traversal(Lowering *l, Traversal *traversal, bool is_parallel) {
    const Node *nest = traversal->nest;
    if (l->team.is_together && divide_if_long(l, traversal)) return;
    if (deal_of(l) && !fits_kernel(nest)) {
        Portion own = own_portion(l, range_length(l, traversal));
        l->is_alone = true;
        write_if(l->host, write_binary(l->host, OP_LT, integer(0), own.count));
        traverse(l, traversal, own.first, write_binary(l->host, OP_ADD, own.first, own.count));
        write_end(l->host);
        l->is_alone = false;
    } else if (!l->is_host || !fits_kernel(nest)) {
        traverse(l, traversal, NULL, NULL);
    } else if (is_tiny(l, nest)) {
        l->is_host = false;
        traverse(l, traversal, NULL, NULL);
        l->is_host = true;
    } else if (has_device(l)) {
        map_on_device(l, traversal, NULL, NULL);
    } else {
        Inst *count = range_length(l, traversal);
        fail_if_overflowed(l, count, nest);
        Portion own = own_portion(l, count);
        Inst *length = is_parallel ? task_length(l, traversal, own.count, FB_CUT_ANYWHERE)
                                   : write_binary(l->host, OP_MAX, own.count, integer(1));
        begin_kernel(l, nest, own.count, length);
        traverse(l, traversal, write_binary(l->writer, OP_ADD, own.first, kernel_parameter(l, KERNEL_BEGIN)),
                 write_binary(l->writer, OP_ADD, own.first, kernel_parameter(l, KERNEL_END)));
        end_kernel(l);
    }
}
