// Scans across ranks. A rank's rows are cut into subtrees. Their totals go to the forest, which gives back the subtrees
// on the rank's left; each of its own is then scanned as a task of one process would be.
#include "ir/lower/operations/scan.h"
#include "ir/lower/accumulators/tree.h"
#include "ir/lower/ranks/ranks.h"

static void scan_in_turn(Lowering *l, const Node *node, const Scan *scan, Inst *from, Inst *to, Portion own) {
    Inst *total = write_local(l->host, scan->type, 1, "total");
    fill_elements(l, total, integer(1),
                  scan->reduction == REDUCE_SUM ? (Scalar){0} : reduction_identity(scan->reduction, scan->type));
    take_over(l, total, integer(1));
    Task task = begin_task(l, node, own.count, MOST(own.count, 1));
    CALL(scan_routine(l, scan), AT(from, own.first), AT(to, own.first), own.count, total, integer(1), truth(false));
    end_task(l, task);
    WHEN (NE(own.count, 0)) STORE(total, 0, LOAD(to, SUB(ADD(own.first, own.count), 1)));
    hand_on(l, total, integer(1));
}

static void scan_subtrees(Lowering *l, const Node *node, const Scan *scan, Inst *from, Inst *to, Portion own) {
    Cuts cuts = cut_portion(l, own, step_task_length(l, node, own.count, integer(1), FB_CUT_SUBTREES));
    Storage totals = new_buffer(l, scan->type, cuts.count, node), depths = new_buffer(l, FB_I64, cuts.count, node);
    Storage lefts = new_buffer(l, scan->type, MUL(cuts.count, FB_MOST_SUBTREES), node);
    Task task = begin_task(l, node, cuts.count, cuts.task_length);
    FOR (i, task.begin, task.end)
        STORE(
            totals.pointer, i.index,
            tree_of_elements(l, scan->reduction, AT(from, cut_at(l, &cuts, i.index)), size_of_cut(l, &cuts, i.index)));
    end_task(l, task);

    plant_cuts(l, &cuts, scan->reduction, scan->order == ORDER_TREE, totals.pointer, integer(1));
    SERVE(SERVICE_FOREST_BEFORE, CONVERT(FB_I64, l->deal->is_split));
    FOR (i, 0, cuts.count) {
        STORE(depths.pointer, i.index, ASK(SERVICE_FOREST_COPY, AT(lefts.pointer, MUL(i.index, FB_MOST_SUBTREES))));
        SERVE(SERVICE_FOREST_ADD, AT(totals.pointer, i.index), integer(1), size_of_cut(l, &cuts, i.index));
    }

    Inst *streams = outgrows_caches(l, scan->type, own.count);
    task = begin_task(l, node, cuts.count, cuts.task_length);
    FOR (i, task.begin, task.end) {
        Inst *first = cut_at(l, &cuts, i.index);
        CALL(scan_routine(l, scan), AT(from, first), AT(to, first), size_of_cut(l, &cuts, i.index),
             AT(lefts.pointer, MUL(i.index, FB_MOST_SUBTREES)), LOAD(depths.pointer, i.index), streams);
    }
    end_task(l, task);
    release_temporary(l, cuts.table);
    release_temporary(l, totals);
    release_temporary(l, depths);
    release_temporary(l, lefts);
}

void scan_on_ranks(Lowering *l, const Node *node) {
    Scan scan = plan_scan(l, node);
    scan.is_told = true;
    Storage to = new_piece(l, node);
    to.is_canonical = scan.is_output;
    lowered(l, node)->storage = to;
    (scan.order == ORDER_SERIAL ? scan_in_turn : scan_subtrees)(
        l, node, &scan, lowered(l, node->operands[1])->storage.pointer, to.pointer, own_portion(l, l->deal->count));
}
