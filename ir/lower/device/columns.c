// Reductions down columns. A thread takes an aligned run of rows in one column, beside the threads of the next columns,
// and the runs' totals are reduced likewise until one row is left.
#include "ir/lower/device/device.h"

enum { RUN = 64, BATCH = 8 };

typedef void RowReader(Lowering *l, const void *state, Inst *row, Inst **values);

typedef struct {
    Reduction reduction;
    FbType type;
    int parts, batch;
    RowReader *read;
    const void *state;
} Column;

// Rows past the end are read as the last one, so that a batch has no branches.
static Inst **reduce_run(Lowering *l, const Column *column, Inst *run, Inst *rows) {
    Inst *nothing = identity(column->reduction, column->type, 1);
    Inst *begin = MUL(run, RUN), *end = LEAST(ADD(begin, RUN), rows), *values[MAX_PARTS] = {NULL};
    Tree tree = tree_begin(l, column->reduction, column->type, 1, column->parts, false);
    tree_limit(&tree, RUN);
    FOR_STEP (first, begin, end, column->batch) {
        Pairing *pairings = NEW_ARRAY(Pairing, column->parts);
        for (int i = 0; i < column->batch; i++) {
            Inst *row = ADD(first.index, i);
            column->read(l, column->state, LEAST(row, SUB(end, 1)), values);
            for (int part = 0; part < column->parts; part++)
                pairing_add(l, column->reduction, &pairings[part],
                            (Folded){SELECT(LT(row, end), values[part], nothing), NULL});
        }
        for (int part = 0; part < column->parts; part++)
            values[part] = pairing_end(l, column->reduction, &pairings[part]).total;
        tree_add_each(l, &tree, values);
    }
    Inst **totals = tree_end_each(l, &tree);
    for (int part = 0; part < column->parts; part++) totals[part] = finished(l, column->reduction, totals[part]);
    return totals;
}

static Inst *runs_in(Lowering *l, Inst *rows) { return MOST(DIVIDE_UP(rows, RUN), 1); }

typedef struct {
    Inst *top, *width;
} Stored;

static void load_row(Lowering *l, const void *state, Inst *row, Inst **values) {
    const Stored *stored = state;
    values[0] = LOAD(stored->top, MUL(row, stored->width));
}

void reduce_rows(Lowering *l, const Node *node, Reduction reduction, Inst *rows, Inst *count, Inst *width,
                 Inst *totals) {
    Inst *left = VARIABLE(count, "left"), *room = MUL(runs_in(l, count), width);
    Relay relay = relay_new(l, rows->type.element, rows, room, node);
    LOOP (passes) {
        Inst *height = GET(left), *runs = runs_in(l, height);
        WHEN (EQ(runs, 1)) SET(relay.to, totals);
        Inst *from = GET(relay.from), *to = GET(relay.to);
        THREADS(task, node, MUL(runs, width)) {
            Inst *run = QUOT(task, width);
            Stored stored = {AT(from, SUB(task, MUL(run, width))), width};
            STORE(to, task,
                  *reduce_run(l, &(Column){reduction, rows->type.element, 1, BATCH, load_row, &stored}, run, height));
        }
        BREAK_IF(EQ(runs, 1), passes);
        relay_pass(l, &relay);
        SET(left, runs);
    }
    relay_release(l, &relay);
}

static void compute_row(Lowering *l, const void *reduce, Inst *row, Inst **values) {
    Levels levels = all_levels(reduce);
    enter_levels(l, levels, &row);
    for (int part = 0; part < part_count(reduce); part++)
        values[part] = inst_of(l, last_region(reduce)->results.items[part]);
    leave_levels(l, levels);
}

bool sweep_on_device(Lowering *l, const Node *generate) {
    if (!generate->compound->is_sweep) return false;
    const Node *reduce = producer_of(last_region(generate)->results.items[0]);
    if (reduce->compound->order == ORDER_SERIAL) return false;
    note_loop(l, reduce);
    lowered(l, reduce)->note->fate = LOOP_INNER;
    Column column = {reduce->compound->reduction,      reduce->type, part_count(reduce),
                     batch_of(l, last_region(reduce)), compute_row,  reduce};
    Levels levels = all_levels(generate);
    Inst *width = checked_count(l, generate), *rows = inst_of(l, reduce->operands[0]), *runs = runs_in(l, rows);
    Inst *count = checked_product(l, (Inst *[]){runs, width}, 2);
    Storage partials[MAX_PARTS] = {{0}};
    for (int part = 0; part < column.parts; part++) partials[part] = new_buffer(l, column.type, count, generate);
    DEVICE_KERNEL(task, generate, .count = count, .level = generate->compound->regions[0]) {
        Inst *run = QUOT(task, width);
        lowered(l, reduce)->is_skipped = true;
        enter_levels(l, levels, indices_at(l, levels, SUB(task, MUL(run, width))));
        Inst **totals = reduce_run(l, &column, run, rows);
        for (int part = 0; part < column.parts; part++) STORE(partials[part].pointer, task, totals[part]);
        leave_levels(l, levels);
    }
    for (int part = 0; part < column.parts; part++) {
        const Node *result = generate->compound->results.items[part];
        lowered(l, result)->storage = new_storage(l, result);
        reduce_rows(l, generate, column.reduction, partials[part].pointer, runs, width,
                    lowered(l, result)->storage.pointer);
        release_temporary(l, partials[part]);
    }
    return true;
}
