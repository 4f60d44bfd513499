// Reductions across ranks. A rank's positions are cut into subtrees, whose totals go to the forest. In the serial order
// the running totals pass from rank to rank, and each computes its first stage of terms while it waits.
#include "ir/lower/operations/reduce.h"
#include "ir/lower/ranks/ranks.h"

enum { COSTLY_STAGE = 1 << 24 }; // elements

static Inst *new_totals(Lowering *l, const Node *node, Reduction reduction) {
    Inst *totals = write_local(l->host, fold_type(node), part_count(node), "totals");
    fill_elements(l, totals, integer(part_count(node)), reduction_identity(reduction, fold_type(node)));
    return totals;
}

static Folded *stored_totals(Lowering *l, const Node *node, Inst *totals) {
    Folded *values = NEW_ARRAY(Folded, part_count(node));
    for (int part = 0; part < part_count(node); part++) values[part].total = LOAD(totals, part);
    return values;
}

static Inst *first_position(Lowering *l, const Cuts *cuts, Inst *partials, Inst *positions, Inst *extreme) {
    Inst *position = write_local(l->host, FB_I64, 1, "position");
    STORE(position, 0, INT64_MAX);
    FOR (i, 0, cuts->count)
        WHEN (EQ(LOAD(partials, i.index), extreme))
            STORE(position, 0, LEAST(LOAD(position, 0), LOAD(positions, i.index)));
    combine_ranks(l, REDUCE_MIN, position, integer(1));
    return SELECT(EQ(LOAD(position, 0), INT64_MAX), 0, LOAD(position, 0));
}

static Folded *reduce_subtrees(Lowering *l, const Traversal *traversal, Portion own) {
    const Node *node = traversal->nest;
    Reduction reduction = node->compound->reduction;
    int parts = part_count(node);
    Cuts cuts = cut_portion(l, own, task_length(l, traversal, own.count, FB_CUT_SUBTREES));
    Storage partials = new_buffer(l, fold_type(node), MUL(cuts.count, parts), node), positions = {0};
    if (finds_position(reduction)) {
        positions = new_buffer(l, FB_I64, cuts.count, node);
        reduction = reduction == REDUCE_ARGMIN ? REDUCE_MIN : REDUCE_MAX;
    }
    Task task = begin_task(l, node, cuts.count, cuts.task_length);
    FOR (i, task.begin, task.end) {
        const Folded *partial =
            reduce_task(l, *traversal, cut_at(l, &cuts, i.index), cut_at(l, &cuts, ADD(i.index, 1)));
        for (int part = 0; part < parts; part++)
            STORE(partials.pointer, ADD(MUL(i.index, parts), part), partial[part].total);
        if (positions.pointer) STORE(positions.pointer, i.index, partial->position);
    }
    end_task(l, task);

    Inst *totals = new_totals(l, node, reduction);
    combine_cuts(l, &cuts, reduction, node->compound->order == ORDER_TREE, partials.pointer, integer(parts), totals);
    Folded *values = stored_totals(l, node, totals);
    if (positions.pointer)
        values->position = first_position(l, &cuts, partials.pointer, positions.pointer, values->total);
    release_temporary(l, cuts.table);
    release_temporary(l, partials);
    release_temporary(l, positions);
    return values;
}

static Folded *reduce_in_turn(Lowering *l, const Node *node, Portion own) {
    int parts = part_count(node);
    Inst *is_costly = AND(l->deal->is_split, LE(MIN_STAGED_COST * parts, cost_of(l, last_region(node))));
    Inst *most = LEAST(own.count, SELECT(is_costly, COSTLY_STAGE / parts, STAGE_LENGTH));
    Storage terms = new_buffer(l, node->type, MUL(most, parts), node);
    Inst *totals = new_totals(l, node, node->compound->reduction), *done = VARIABLE(0, "done");
    Fold *folds = begin_folds(l, node);
    LOOP (stages) {
        Inst *size = LEAST(SUB(own.count, GET(done)), most);
        stage_terms(l, node, terms, ADD(own.first, GET(done)), size);
        WHEN (EQ(GET(done), 0)) {
            take_over(l, totals, integer(parts));
            for (int part = 0; part < parts; part++) SET(folds[part].total, LOAD(totals, part));
        }
        add_stored(l, node, folds, terms.pointer, NULL, size);
        INCREASE(done, size);
        BREAK_IF(EQ(GET(done), own.count), stages);
    }
    release_temporary(l, terms);
    for (int part = 0; part < parts; part++) STORE(totals, part, GET(folds[part].total));
    hand_on(l, totals, integer(parts));
    return stored_totals(l, node, totals);
}

void reduce_on_ranks(Lowering *l, const Node *node) {
    Traversal traversal = plan_reduction(l, node);
    Inst *count = range_length(l, &traversal);
    fail_if_overflowed(l, count, node);
    Portion own = own_portion(l, count);
    define_reduced(l, node,
                   node->compound->order == ORDER_SERIAL ? reduce_in_turn(l, node, own)
                                                         : reduce_subtrees(l, &traversal, own));
}
