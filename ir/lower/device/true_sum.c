// True sums. Each thread adds its terms to a ledger of its own, and then the limbs that it used to one that all share.
// The host rounds that.
#include "ir/lower/accumulators/ledger.h"
#include "ir/lower/device/device.h"

enum { FEW_TERMS = 8, MANY_TERMS = 256, ENOUGH_THREADS = 32768 };

void add_to_shared_ledger(Lowering *l, Inst *limbs, Inst *own, bool is_wide) {
    FOR (i, 0, ledger_length(is_wide)) {
        Inst *limb = LOAD(own, i.index);
        WHEN (NE(limb, 0)) write_atomic(l->writer, OP_ADD, limbs, i.index, limb);
    }
}

// A thread's terms lie far apart, so any that can fail are stored first, in order to find the lowest failure.
void true_sum_on_device(Lowering *l, const Node *node) {
    Levels levels = all_levels(node);
    Nodes yielded = last_region(node)->results;
    bool is_wide = node->type == FB_F64 && yielded.count == 2;
    Inst *count = checked_count(l, node);
    const Storage *staged = is_plain_work(l, levels) ? NULL : stage_results(l, node, NULL, NULL, count);
    Storage limbs = new_buffer(l, FB_I64, integer(ledger_length(is_wide)), node);
    Ledger total = {limbs.pointer, is_wide};
    ledger_clear(l, total);

    Inst *threads = MOST(DIVIDE_UP(count, MANY_TERMS), LEAST(DIVIDE_UP(count, FEW_TERMS), ENOUGH_THREADS));
    DEVICE_KERNEL(task, node, .count = threads, .level = node->compound->regions[0]) {
        Ledger own = new_ledger(l, is_wide);
        FOR (step, 0, DIVIDE_UP(SUB(count, task), threads)) {
            Inst *position = ADD(task, MUL(step.index, threads)), *factors[2] = {NULL};
            if (!staged) enter_levels(l, levels, indices_at(l, levels, position));
            for (int i = 0; i < yielded.count; i++)
                factors[i] = staged ? LOAD(staged[i].pointer, position) : inst_of(l, yielded.items[i]);
            ledger_add_term(l, own, factors[0], factors[1]);
            if (!staged) leave_levels(l, levels);
        }
        add_to_shared_ledger(l, total.limbs, own.limbs, is_wide);
    }
    if (staged) release_staged(l, node, staged);
    lowered(l, node)->lane =
        uniform(ledger_round(l, total, node->type, node->compound->reduction == REDUCE_FMEAN ? count : NULL));
    release_temporary(l, limbs);
}
