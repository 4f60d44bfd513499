// Reductions. In host code one becomes a kernel that leaves a partial result for each task, and a loop that combines
// those. The order decides how the range may be cut:
//
//   tree     into aligned blocks whose length is a power of two: subtrees, so their totals continue the same tree
//   serial   not at all, though a costly producer is still run in parallel, a stage at a time
//   others   anywhere
#include "ir/lower/operations/reduce.h"
#include "ir/lower/launch.h"
#include "ir/lower/operations/operations.h"
#include "ir/lower/shorthand.h"

void add_stored(Lowering *l, const Node *node, const Fold *folds, Inst *totals, Inst *positions, Inst *count) {
    FOR (i, 0, count)
        for (int part = 0; part < part_count(node); part++)
            fold_add(
                l, &folds[part],
                (Folded){LOAD(totals, ADD(MUL(count, part), i.index)), positions ? LOAD(positions, i.index) : NULL});
}

static Folded *reduce_in_tasks(Lowering *l, const Traversal *traversal, Inst *count) {
    const Node *node = traversal->nest;
    Order order = node->compound->order;
    static const FbCut cuts[] = {
        [ORDER_ANY] = FB_CUT_ANYWHERE, [ORDER_FREE] = FB_CUT_SHARES, [ORDER_TREE] = FB_CUT_SUBTREES};
    Inst *length = order == ORDER_SERIAL ? MOST(count, 1) : task_length(l, traversal, count, cuts[order]);
    Inst *tasks = DIVIDE_UP(count, length);
    Storage totals = new_buffer(l, fold_type(node), MUL(tasks, part_count(node)), node), positions = {0};
    if (finds_position(node->compound->reduction)) positions = new_buffer(l, FB_I64, tasks, node);

    Task task = begin_task(l, node, count, length);
    const Folded *partials = reduce_task(l, *traversal, task.begin, task.end);
    for (int part = 0; part < part_count(node); part++)
        STORE(totals.pointer, ADD(MUL(tasks, part), task.number), partials[part].total);
    if (positions.pointer) STORE(positions.pointer, task.number, partials->position);
    end_task(l, task);

    Fold *folds = begin_folds(l, node);
    add_stored(l, node, folds, totals.pointer, positions.pointer, tasks);
    release_temporary(l, totals);
    release_temporary(l, positions);
    return end_folds(l, node, folds);
}

typedef struct {
    Storage elements;
    Inst *start, *size;
} Stage;

static void stage_element(Lowering *l, const Traversal *traversal, Lane position) {
    const Stage *stage = traversal->state;
    for (int part = 0; part < part_count(traversal->nest); part++)
        store_element(l, stage->elements, lane_add(l, position, uniform(SUB(MUL(stage->size, part), stage->start))),
                      inst_of(l, last_region(traversal->nest)->results.items[part]));
}

void stage_terms(Lowering *l, const Node *node, Storage elements, Inst *start, Inst *size) {
    Traversal traversal = plan_traversal(l, node, true, stage_element, &(Stage){elements, start, size});
    Task task = begin_task(l, node, size, task_length(l, &traversal, size, FB_CUT_ANYWHERE));
    traverse(l, &traversal, ADD(start, task.begin), ADD(start, task.end));
    end_task(l, task);
}

static Folded *reduce_in_stages(Lowering *l, const Node *node, Inst *count) {
    Storage elements = new_buffer(l, node->type, MUL(LEAST(count, STAGE_LENGTH), part_count(node)), node);
    Fold *folds = begin_folds(l, node);
    FOR_STEP (start, 0, count, STAGE_LENGTH) {
        Inst *size = LEAST(SUB(count, start.index), STAGE_LENGTH);
        stage_terms(l, node, elements, start.index, size);
        add_stored(l, node, folds, elements.pointer, NULL, size);
    }
    release_temporary(l, elements);
    return end_folds(l, node, folds);
}

static Folded *reduce_from_host(Lowering *l, const Node *node) {
    if (!fits_kernel(node)) return reduce_here(l, node);
    if (is_tiny(l, node)) {
        l->is_host = false;
        Folded *totals = reduce_here(l, node);
        l->is_host = true;
        return totals;
    }
    Traversal traversal = plan_reduction(l, node);
    Inst *count = range_length(l, &traversal);
    fail_if_overflowed(l, count, node);
    if (node->compound->order != ORDER_SERIAL) return reduce_in_tasks(l, &traversal, count);
    Inst *cost = cost_of(l, last_region(node));
    if (is_known(cost) && cost->constant.i < (int64_t)MIN_STAGED_COST * part_count(node))
        return reduce_in_tasks(l, &traversal, count);
    return reduce_in_stages(l, node, count);
}

void lower_reduce(Lowering *l, const Node *node) {
    define_reduced(l, node, l->is_host ? reduce_from_host(l, node) : reduce_here(l, node));
}
