// A team multiplies a square tile, and each of its 16 by 16 members a smaller one in registers. A few steps of both
// factors at a time pass through shared memory, while the next are on their way. The totals of a run go on a stack in
// the team's scratch, as in the tree order of any sum.
#include "ir/lower/device/device.h"

enum { SIDE = 16, QUAD = 4, MAX_OWN = 8, STEPS = 8, GAP = 4, MAX_LOADS = 4, TEAMS_AT_ONCE = 2048 };

_Static_assert(SIDE *SIDE == FB_MAX_TEAM, "each member has a place in the square");

typedef struct {
    const Product *product;
    int own, length, loads; // a member's side, the tile's side, and each member's share of a factor's steps
    Inst *top, *left;
    Inst *staged[2];             // for each factor, a row of the tile's length for each step
    Inst *fetched[2][MAX_LOADS]; // variables
    Inst *totals[MAX_OWN * MAX_OWN];
} Tile;

static Inst *tile_zero(const Tile *tile) { return zero(tile->product->node->type, 1); }

// Whether consecutive steps of the factor are neighbours in memory.
static bool lies_by_rows(const Tile *tile, int factor) {
    return factor == 0 && !tile->product->node->compound->is_transposed;
}

// Neighbouring members fetch neighbouring elements, whichever way the factor lies.
static void place_of(Lowering *l, const Tile *tile, int factor, int load, Inst **step, Inst **across) {
    Inst *number = ADD(l->team.member, load * FB_MAX_TEAM);
    bool is_by_rows = lies_by_rows(tile, factor);
    *step = is_by_rows ? AND(number, STEPS - 1) : SHR(number, __builtin_ctz((unsigned)tile->length));
    *across = is_by_rows ? SHR(number, __builtin_ctz(STEPS)) : AND(number, tile->length - 1);
}

// Steps past the end are zeros, which change no total. Rows and columns past the end repeat the last, and are dropped.
static void fetch(Lowering *l, const Tile *tile, Inst *first) {
    const Product *product = tile->product;
    for (int factor = 0; factor < 2; factor++)
        for (int load = 0; load < tile->loads; load++) {
            Inst *step = NULL, *across = NULL, *width = factor ? product->columns : product->rows;
            place_of(l, tile, factor, load, &step, &across);
            step = ADD(step, first);
            across = LEAST(ADD(across, factor ? tile->left : tile->top), SUB(width, 1));
            Inst *at =
                lies_by_rows(tile, factor) ? ADD(MUL(across, product->inner), step) : ADD(MUL(step, width), across);
            SET(tile->fetched[factor][load], tile_zero(tile));
            WHEN (LT(step, product->inner))
                SET(tile->fetched[factor][load], LOAD(factor ? product->b : product->a, at));
        }
}

static void stage(Lowering *l, const Tile *tile) {
    for (int factor = 0; factor < 2; factor++)
        for (int load = 0; load < tile->loads; load++) {
            Inst *step = NULL, *across = NULL;
            place_of(l, tile, factor, load, &step, &across);
            STORE(tile->staged[factor], ADD(MUL(step, tile->length + GAP), across), GET(tile->fetched[factor][load]));
        }
}

// A member's rows, and its columns, come in fours that can be loaded at once.
static Inst *own_line(Lowering *l, int factor, int i) {
    Inst *place = factor ? AND(l->team.member, SIDE - 1) : AND(SHR(l->team.member, 4), SIDE - 1);
    return ADD(MUL(place, QUAD), i / QUAD * SIDE * QUAD + i % QUAD);
}

static void multiply_step(Lowering *l, const Tile *tile, Inst *step) {
    Inst *values[2][MAX_OWN];
    for (int factor = 0; factor < 2; factor++)
        for (int i = 0; i < tile->own; i++)
            values[factor][i] = LOAD(AT(tile->staged[factor], MUL(step, tile->length + GAP)), own_line(l, factor, i));
    for (int i = 0; i < tile->own * tile->own; i++)
        SET(tile->totals[i],
            add_product_of(l, tile->product, GET(tile->totals[i]), values[0][i / tile->own], values[1][i % tile->own]));
}

// Writing the steps out pays where `fma` is an instruction, and not where it may be a long stand-in.
static void multiply_run(Lowering *l, const Tile *tile, Inst *begin, Inst *end) {
    for (int i = 0; i < tile->own * tile->own; i++) SET(tile->totals[i], tile_zero(tile));
    FOR_STEP (first, begin, end, STEPS) {
        stage(l, tile);
        write_barrier(l->writer);
        fetch(l, tile, ADD(first.index, STEPS));
        if (l->target.has_fma)
            for (int step = 0; step < STEPS; step++) multiply_step(l, tile, integer(step));
        else
            FOR (step, 0, STEPS) multiply_step(l, tile, step.index);
        write_barrier(l->writer);
    }
}

// The stack has a place for each height, which is full where the run's number has a one bit.
static void stack_run(Lowering *l, const Tile *tile, Inst *stack, Inst *run, Inst *is_last) {
    int count = tile->own * tile->own;
    Inst *heights = VARIABLE(0, "height");
    LOOP (joining) {
        Inst *above = SHR(run, GET(heights)), *is_full = EQ(AND(above, 1), 1);
        BREAK_IF(SELECT(is_last, EQ(above, 0), NOT(is_full)), joining);
        Inst *earlier = AT(stack, MUL(GET(heights), count * FB_MAX_TEAM));
        WHEN (is_full)
            for (int i = 0; i < count; i++) INCREASE(tile->totals[i], LOAD(earlier, i * FB_MAX_TEAM));
        INCREASE(heights, 1);
    }
    WHEN (NOT(is_last)) {
        Inst *top = AT(stack, MUL(GET(heights), count * FB_MAX_TEAM));
        for (int i = 0; i < count; i++) STORE(top, i * FB_MAX_TEAM, GET(tile->totals[i]));
    }
}

static void multiply_tile(Lowering *l, Tile *tile, Inst *stack) {
    const Product *product = tile->product;
    for (int factor = 0; factor < 2; factor++) {
        tile->staged[factor] =
            write_shared(l->writer, product->node->type, STEPS * (tile->length + GAP), factor ? "b" : "a");
        for (int load = 0; load < tile->loads; load++)
            tile->fetched[factor][load] = VARIABLE(tile_zero(tile), "fetched");
    }
    for (int i = 0; i < tile->own * tile->own; i++) tile->totals[i] = VARIABLE(tile_zero(tile), "total");
    fetch(l, tile, integer(0));
    if (product->has_runs)
        FOR_STEP (first, 0, product->inner, PRODUCT_RUN) {
            Inst *end = LEAST(ADD(first.index, PRODUCT_RUN), product->inner);
            multiply_run(l, tile, first.index, end);
            stack_run(l, tile, stack, QUOT(first.index, PRODUCT_RUN), EQ(end, product->inner));
        }
    else
        multiply_run(l, tile, integer(0), product->inner);
    for (int i = 0; i < tile->own * tile->own; i++) {
        Inst *row = ADD(tile->top, own_line(l, 0, i / tile->own)),
             *column = ADD(tile->left, own_line(l, 1, i % tile->own));
        WHEN (AND(LT(row, product->rows), LT(column, product->columns)))
            STORE(product->c, ADD(MUL(row, product->columns), column), finished(l, REDUCE_SUM, GET(tile->totals[i])));
    }
}

Inst *multiply_tiles(Lowering *l, const Product *product) {
    Tile tile = {.product = product, .own = l->target.has_fma && product->node->type == FB_F32 ? MAX_OWN : QUAD};
    tile.length = SIDE * tile.own;
    tile.loads = STEPS * tile.length / FB_MAX_TEAM;
    Inst *heights = VARIABLE(0, "heights");
    if (product->has_runs)
        LOOP (counting) {
            BREAK_IF(EQ(SHR(QUOT(SUB(product->inner, 1), PRODUCT_RUN), GET(heights)), 0), counting);
            INCREASE(heights, 1);
        }
    Inst *across = DIVIDE_UP(product->columns, tile.length),
         *count = MUL(DIVIDE_UP(product->rows, tile.length), across);
    Inst *room = MUL(GET(heights), tile.length * tile.length), *at_once = LEAST(count, TEAMS_AT_ONCE);
    Storage stacks = new_buffer(l, product->node->type, MUL(room, at_once), product->node);

    Inst *task = begin_device_kernel(
        l, product->node,
        (DeviceLaunch){.count = count, .team = integer(FB_MAX_TEAM), .at_once = at_once, .may_be_long = true});
    tile.top = MUL(QUOT(task, across), tile.length);
    tile.left = MUL(REM(task, across), tile.length);
    multiply_tile(l, &tile, AT(stacks.pointer, ADD(MUL(kernel_parameter(l, KERNEL_WORKER), room), l->team.member)));
    Inst *is_declined = end_device_kernel(l);
    release_temporary(l, stacks);
    return is_declined;
}
