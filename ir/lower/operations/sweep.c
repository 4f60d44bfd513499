// Reductions down columns. Finishing one vector of columns before the next would jump a whole row at every step, so a
// task instead sweeps a batch of rows across a panel of columns, and keeps a stack of subtrees whose entries are rows.
// Tasks divide the rows too, into subtrees, except in the serial order. So do ranks, which in that order pass their
// totals along.
#include "ir/lower/accumulators/fold.h"
#include "ir/lower/launch.h"
#include "ir/lower/operations/operations.h"
#include "ir/lower/ranks/hooks.h"
#include "ir/lower/shorthand.h"

enum { PANEL_BYTES = 16384, STACK = 64, ROW_GAP = 16 };

typedef struct {
    const Node *generate, *reduce;
    bool is_serial;
    bool continues;        // from the totals that are there
    Inst *stacks, *stride; // one stack for each part, and the distance between its rows
    Inst *first, *end;     // of the panel

    // Of the batch at hand.
    Inst *row, *top, *joins;
    int batch;
} Sweep;

static Inst *stacked(Lowering *l, const Sweep *sweep, int part, Inst *height) {
    return AT(sweep->stacks, MUL(ADD(MUL(height, part_count(sweep->reduce)), part), sweep->stride));
}

static void add_batch(Lowering *l, const Traversal *traversal, Lane position) {
    const Sweep *sweep = traversal->state;
    const Region *level = last_region(sweep->reduce);
    Reduction reduction = sweep->reduce->compound->reduction;
    int parts = part_count(sweep->reduce), lanes = lane_count(l);
    Inst *column = SUB(position.value, sweep->first);
    Pairing *pairings = NEW_ARRAY(Pairing, parts);
    for (int part = 0; sweep->is_serial && part < parts; part++)
        pairing_add(l, reduction, &pairings[part],
                    (Folded){LOAD_LANES(stacked(l, sweep, part, integer(0)), column, lanes), NULL});
    for (int i = 0; i < sweep->batch; i++) {
        lowered(l, level->params.items[0])->lane = uniform(ADD(sweep->row, i));
        lower_region(l, level, (Nodes){0});
        for (int part = 0; part < parts; part++)
            (sweep->is_serial ? pairing_chain : pairing_add)(l, reduction, &pairings[part],
                                                             (Folded){inst_of(l, level->results.items[part]), NULL});
        end_region(l, level, (Nodes){0});
    }
    for (int part = 0; part < parts; part++) {
        Inst *total =
            VARIABLE(write_widened(l->writer, pairing_end(l, reduction, &pairings[part]).total, lanes), "total");
        if (!sweep->is_serial)
            FOR (i, 0, sweep->joins) {
                Inst *earlier = stacked(l, sweep, part, SUB(ADD(sweep->top, sweep->joins), ADD(i.index, 1)));
                SET(total, BINARY(combining_op(reduction), LOAD_LANES(earlier, column, lanes), GET(total)));
            }
        STORE(stacked(l, sweep, part, sweep->top), column, GET(total));
    }
}

// Gives the depth of the stacks.
static Inst *sweep_rows(Lowering *l, Sweep *sweep, const Traversal *traversal, Inst *begin, Inst *end) {
    Inst *depth = VARIABLE(sweep->is_serial, "depth"), *row = VARIABLE(begin, "row");
    for (sweep->batch = batch_of(l, last_region(sweep->reduce));; sweep->batch = 1) {
        Counter batches = write_counting_on(l->writer, row, end, sweep->batch);
        sweep->row = batches.index;
        sweep->top = integer(0);
        if (!sweep->is_serial) {
            Inst *number = QUOT(SUB(sweep->row, begin), sweep->batch), *joins = VARIABLE(0, "joins");
            LOOP (counting) {
                BREAK_IF(EQ(AND(SHR(number, GET(joins)), 1), 0), counting);
                INCREASE(joins, 1);
            }
            sweep->joins = GET(joins);
            sweep->top = SUB(GET(depth), sweep->joins);
            SET(depth, ADD(sweep->top, 1));
        }
        traverse(l, traversal, sweep->first, sweep->end);
        write_counted(l->writer, batches);
        if (sweep->batch == 1) return GET(depth);
    }
}

static void sweep_panel(Lowering *l, Sweep *sweep, const Traversal *traversal, Inst *begin, Inst *end, Inst **totals) {
    FbType type = sweep->reduce->type;
    Reduction reduction = sweep->reduce->compound->reduction;
    Inst *width = SUB(sweep->end, sweep->first);
    for (int part = 0; sweep->is_serial && part < part_count(sweep->reduce); part++)
        FOR_VECTORS (j, width, type)
            STORE(stacked(l, sweep, part, integer(0)), j.index,
                  sweep->continues ? LOAD_LANES(totals[part], ADD(sweep->first, j.index), j.step)
                                   : identity(reduction, type, j.step));

    lowered(l, sweep->reduce)->is_skipped = true;
    Inst *depth = sweep_rows(l, sweep, traversal, begin, end);
    for (int part = 0; part < part_count(sweep->reduce); part++)
        FOR_VECTORS (j, width, type) {
            Inst *total = VARIABLE(identity(reduction, type, j.step), "total");
            FOR (i, 0, depth) {
                Inst *earlier = stacked(l, sweep, part, SUB(depth, ADD(i.index, 1)));
                SET(total, BINARY(combining_op(reduction), LOAD_LANES(earlier, j.index, j.step), GET(total)));
            }
            STORE(totals[part], ADD(sweep->first, j.index), finished(l, reduction, GET(total)));
        }
}

// With several panels to share, the rows need fewer cuts.
static Inst *rows_for_task(Lowering *l, const Sweep *sweep, Inst *rows, Inst *cost, Inst *panels) {
    if (sweep->is_serial) return MOST(rows, 1);
    Inst *length = VARIABLE(step_task_length(l, sweep->generate, rows, cost, FB_CUT_SUBTREES), "length");
    Inst *left = VARIABLE(panels, "panels");
    LOOP (doubling) {
        BREAK_IF(OR(LE(GET(left), 1), LE(rows, GET(length))), doubling);
        INCREASE(length, GET(length));
        SET(left, SHR(GET(left), 1));
    }
    return GET(length);
}

static Inst *capped(Lowering *l, Inst *count) { return LEAST(MOST(count, 1), 1 << 20); }

// The totals of the tasks that share the rows, before they are combined.
typedef struct {
    Inst *count;
    Inst *length; // of each cut, unless a rank's table has them
    Cuts cuts;
    Storage room;
    Inst **parts; // where each part's totals start
} Partials;

static Inst *result_of(Lowering *l, const Sweep *sweep, int part) {
    return lowered(l, sweep->generate->compound->results.items[part])->storage.pointer;
}

static Partials begin_partials(Lowering *l, const Sweep *sweep, Portion own, Inst *length, Inst *columns) {
    int parts = part_count(sweep->reduce);
    Partials partials = {MOST(DIVIDE_UP(own.count, length), 1), length, .parts = NEW_ARRAY(Inst *, parts)};
    if (deal_of(l) && !sweep->is_serial) {
        partials.cuts = cut_portion(l, own, length);
        partials.count = partials.cuts.count;
        partials.length = NULL;
    }
    Inst *size = MUL(partials.count, columns), *is_direct = deal_of(l) ? truth(false) : EQ(partials.count, 1);
    partials.room = new_temporary(l, sweep->reduce->type, SELECT(is_direct, 0, MUL(size, parts)), sweep->generate);
    for (int part = 0; part < parts; part++) {
        lowered(l, sweep->generate->compound->results.items[part])->storage.is_canonical = false;
        Inst *place = VARIABLE(result_of(l, sweep, part), "totals");
        WHEN (NOT(is_direct)) SET(place, AT(partials.room.pointer, MUL(size, part)));
        partials.parts[part] = GET(place);
    }
    if (!sweep->continues) return partials;
    Scalar start = reduction_identity(sweep->reduce->compound->reduction, sweep->reduce->type);
    fill_elements(l, partials.room.pointer, MUL(columns, parts), start);
    take_over(l, partials.room.pointer, MUL(columns, parts));
    return partials;
}

static void end_partials(Lowering *l, const Sweep *sweep, const Partials *partials, Inst *columns) {
    const Compound *how = sweep->reduce->compound;
    if (sweep->continues) hand_on(l, partials->room.pointer, MUL(columns, part_count(sweep->reduce)));
    for (int part = 0; part < part_count(sweep->reduce); part++) {
        Inst *result = result_of(l, sweep, part), *rows = partials->parts[part];
        if (!partials->length) {
            fill_elements(l, result, columns, padding(how->reduction, sweep->reduce->type)->constant);
            combine_cuts(l, &partials->cuts, how->reduction, how->order == ORDER_TREE, rows, columns, result);
        } else if (sweep->continues) {
            COPY(result, rows, columns);
        } else if (!sweep->is_serial) {
            WHEN (NE(partials->count, 1)) {
                tree_of_rows(l, how->reduction, rows, partials->count, columns);
                COPY(result, rows, columns);
            }
        }
    }
    release_temporary(l, partials->room);
    release_temporary(l, partials->cuts.table);
}

// Ranks must all sweep, even if only some of their processors have the lanes for it.
bool lower_sweep(Lowering *l, const Node *generate) {
    const Deal *deal = deal_of(l);
    if (!generate->compound->is_sweep || !can_launch(l, generate) || (deal && !deal->is_of_terms)) return false;
    Sweep sweep = {.generate = generate, .reduce = producer_of(last_region(generate)->results.items[0])};
    sweep.is_serial = sweep.reduce->compound->order == ORDER_SERIAL;
    sweep.continues = sweep.is_serial && deal;
    FbType type = sweep.reduce->type;
    int parts = part_count(sweep.reduce);
    Traversal traversal = plan_traversal(l, generate, true, add_batch, &sweep);
    Lanes *lanes = traversal.lanes[traversal.depth - 1];
    if (!lanes && !deal) return false;
    note_loop(l, sweep.reduce);
    lowered(l, sweep.reduce)->note->fate = LOOP_INNER;
    if (lanes) {
        lanes->count = lowered(l, sweep.reduce)->note->outer_lanes = natural_lanes(l, type);
        lanes->narrow_count = 0;
        lanes->short_extents = (Nodes){0};
    }

    Portion own = own_portion(l, inst_of(l, sweep.reduce->operands[0]));
    Inst *rows = own.count, *columns = range_length(l, &traversal), *term_cost = cost_of(l, last_region(sweep.reduce));
    Inst *panel = LEAST(MOST(columns, 1), PANEL_BYTES / fb_type_size(type));
    if (sweep.is_serial)
        panel = LEAST(panel, step_task_length(l, generate, columns, MUL(term_cost, capped(l, rows)), FB_CUT_SHARES));
    Inst *panels = DIVIDE_UP(columns, panel), *row_cost = MUL(term_cost, panel);
    Inst *length = rows_for_task(l, &sweep, rows, row_cost, panels);
    Partials partials = begin_partials(l, &sweep, own, length, columns);
    sweep.stride = ADD(AND(ADD(panel, ROW_GAP - 1), -ROW_GAP), ROW_GAP);
    Inst *room = MUL(sweep.stride, (sweep.is_serial ? 1 : STACK) * parts), *count = MUL(partials.count, panels);

    Task task = begin_task(l, generate, count,
                           step_task_length(l, generate, count, MUL(row_cost, capped(l, length)), FB_CUT_ANYWHERE));
    sweep.stacks = new_temporary(l, type, room, generate).pointer;
    FOR (i, task.begin, task.end) {
        Inst *cut = QUOT(i.index, panels), **totals = NEW_ARRAY(Inst *, parts);
        Inst *done = MUL(cut, length);
        Inst *begin = partials.length ? ADD(own.first, done) : cut_at(l, &partials.cuts, cut);
        Inst *size = partials.length ? LEAST(length, SUB(rows, done)) : size_of_cut(l, &partials.cuts, cut);
        sweep.first = MUL(REM(i.index, panels), panel);
        sweep.end = LEAST(ADD(sweep.first, panel), columns);
        for (int part = 0; part < parts; part++) totals[part] = AT(partials.parts[part], MUL(cut, columns));
        sweep_panel(l, &sweep, &traversal, begin, ADD(begin, size), totals);
    }
    end_task(l, task);
    end_partials(l, &sweep, &partials, columns);
    return true;
}
