// One block of a product of matrices, a run at a time. The run's rows of `a` are copied together, where they stay in
// the second cache, and so are strips of `b`, each of which in turn stays in the first. A tile's totals are in
// registers for the run, and then join that tile's stack of subtrees.
#include "ir/lower/operations/matmul.h"
#include "ir/lower/shorthand.h"

enum { MAX_TOTALS = 24, STRIPS_BYTES = 65536, NARROW_BYTES = 2048, ROWS_AHEAD = 4, UNROLLED_STEPS = 4 };

typedef struct {
    Tiling tiling;
    int width, vectors; // of a tile's row
    int count;
    Inst *row_gap, *step_gap; // between the elements of `a` in the scratch
    Inst *totals[MAX_TOTALS]; // variables, in row-major order
} Tile;

// A tile past the last row repeats that row, and one past the last column has zeros. Neither is stored.
static void pack_rows(Lowering *l, const Tile *tile, const Operands *x, Inst *first, Inst *steps) {
    FOR (row, 0, MUL(DIVIDE_UP(x->block_rows, tile->tiling.rows), tile->tiling.rows)) {
        Inst *from = AT(x->a, ADD(MUL(LEAST(row.index, SUB(x->block_rows, 1)), x->inner), first));
        Inst *to = AT(x->scratch, MUL(row.index, PACKED_ROW));
        FOR_VECTORS (i, steps, tile->tiling.type) STORE(to, i.index, LOAD_LANES(from, i.index, i.step));
    }
}

// Here the rows past the last are zeros.
static void pack_columns(Lowering *l, const Tile *tile, const Operands *x, Inst *first, Inst *steps, Inst *height) {
    FOR (step, 0, steps) {
        Inst *from = AT(x->a, MUL(ADD(first, step.index), x->inner)),
             *to = AT(x->scratch, MUL(step.index, tile->step_gap));
        FOR_VECTORS (i, x->block_rows, tile->tiling.type) STORE(to, i.index, LOAD_LANES(from, i.index, i.step));
        FOR (i, x->block_rows, height) STORE(to, i.index, real(tile->tiling.type, 0));
    }
}

// Several strips are copied at once, since each row of `b` is in another page.
static void pack_strips(Lowering *l, const Tile *tile, Inst *strips, Inst *from, Inst *stride, Inst *columns,
                        Inst *steps) {
    int breadth = tile->tiling.columns;
    Inst *whole = SUB(columns, REM(columns, breadth));
    FOR (i, 0, steps) {
        Inst *row = AT(from, MUL(i.index, stride)), *to = AT(strips, MUL(i.index, breadth));
        FOR_STEP (j, 0, whole, breadth) {
            write_prefetch(l->writer, row, ADD(j.index, MUL(stride, ROWS_AHEAD)));
            STORE(to, MUL(j.index, PRODUCT_RUN), LOAD_LANES(row, j.index, breadth));
        }
        RARELY (NE(whole, columns)) {
            to = AT(to, MUL(whole, PRODUCT_RUN));
            FOR_STEP (j, 0, breadth, tile->width) {
                Inst *at = ADD(whole, j.index), *is_there = LT(write_iota(l->writer, tile->width), SUB(columns, at));
                STORE(to, j.index,
                      SELECT(is_there, write_load(l->writer, row, at, tile->width, is_there),
                             real(tile->tiling.type, 0)));
            }
        }
    }
}

static void multiply_step(Lowering *l, const Tile *tile, Inst *column, Inst *const *right, int vectors) {
    for (int r = 0; r < tile->tiling.rows; r++) {
        Inst *left = write_widened(l->writer, LOAD(column, MUL(tile->row_gap, r)), tile->width);
        for (int v = 0; v < vectors; v++) {
            Inst *total = tile->totals[r * tile->vectors + v], *operands[] = {left, right[v], GET(total)};
            SET(total, tile->tiling.is_tree ? write_op(l->writer, OP_FMA, tile->tiling.type, operands)
                                            : ADD(operands[2], MUL(left, right[v])));
        }
    }
}

static void multiply_steps(Lowering *l, const Tile *tile, Inst *rows, Inst *strip, Inst *first, int count,
                           int vectors) {
    for (int k = 0; k < count; k++) {
        Inst *right[MAX_TOTALS], *row = AT(AT(strip, MUL(first, tile->tiling.columns)), k * tile->tiling.columns);
        for (int v = 0; v < vectors; v++) right[v] = LOAD_LANES(row, v * tile->width, tile->width);
        multiply_step(l, tile, AT(AT(rows, MUL(first, tile->step_gap)), MUL(tile->step_gap, k)), right, vectors);
    }
}

// A narrow tile, as of a network's last layer, leaves out the vectors that are past its columns.
static void multiply_run(Lowering *l, const Tile *tile, Inst *rows, Inst *strip, Inst *steps, Inst *columns,
                         int vectors) {
    if (vectors == 1 || tile->tiling.rows == 1) {
        FOR (i, 0, steps) multiply_steps(l, tile, rows, strip, i.index, 1, vectors);
        return;
    }
    WHEN (LT(vectors / 2 * tile->width, columns)) {
        if (vectors == tile->vectors)
            FOR_GROUPS (i, steps, UNROLLED_STEPS) multiply_steps(l, tile, rows, strip, i.index, i.step, vectors);
        else
            FOR (i, 0, steps) multiply_steps(l, tile, rows, strip, i.index, 1, vectors);
    }
    OTHERWISE () multiply_run(l, tile, rows, strip, steps, columns, vectors / 2);
}

// A single row would use a packed strip only once, so it reads narrow rows of `b` in place. A vector that would pass
// the last column is moved back to end there.
static Inst *offset_in_place(Lowering *l, const Tile *tile, int vector, Inst *columns) {
    return LEAST(SUB(columns, tile->width), vector * tile->width);
}

static void multiply_in_place(Lowering *l, const Tile *tile, Inst *row, Inst *b, Inst *stride, Inst *columns,
                              Inst *steps) {
    Inst *starts[MAX_TOTALS];
    for (int v = 0; v < tile->vectors; v++) starts[v] = AT(b, offset_in_place(l, tile, v, columns));
    FOR (i, 0, steps) {
        Inst *right[MAX_TOTALS], *at = MUL(i.index, stride);
        for (int v = 0; v < tile->vectors; v++) right[v] = LOAD_LANES(starts[v], at, tile->width);
        multiply_step(l, tile, AT(row, i.index), right, tile->vectors);
    }
}

static void store_from_place(Lowering *l, const Tile *tile, Inst *to, Inst *columns) {
    Inst *whole = AT(write_local(l->writer, tile->tiling.type, (tile->count + 1) * tile->width, "row"), tile->width);
    for (int v = 0; v < tile->vectors; v++)
        STORE(whole, offset_in_place(l, tile, v, columns), ADD(GET(tile->totals[v]), 0));
    COPY(to, whole, columns);
}

static void add_stored(Lowering *l, const Tile *tile, Inst *stored) {
    for (int i = 0; i < tile->count; i++)
        SET(tile->totals[i], ADD(LOAD_LANES(stored, i * tile->width, tile->width), GET(tile->totals[i])));
}

static void store_totals(Lowering *l, const Tile *tile, Inst *to) {
    for (int i = 0; i < tile->count; i++) STORE(to, i * tile->width, GET(tile->totals[i]));
}

// The totals must be zeros, which the rows and columns past the last then keep.
static void load_tile(Lowering *l, const Tile *tile, Inst *from, Inst *stride, Inst *rows, Inst *columns) {
    Inst *whole = write_local(l->writer, tile->tiling.type, tile->count * tile->width, "tile");
    store_totals(l, tile, whole);
    FOR (r, 0, rows) COPY(AT(whole, MUL(r.index, tile->tiling.columns)), AT(from, MUL(r.index, stride)), columns);
    add_stored(l, tile, whole);
}

// Joins the subtrees on the run's left: those of its own size and up, as far as the first gap, or all of them after
// the last run. Gives the level of the gap.
static Inst *join_subtrees(Lowering *l, const Tile *tile, Inst *stack, Inst *level_size, Inst *run, Inst *is_last) {
    Inst *height = VARIABLE(0, "height");
    LOOP (levels) {
        Inst *above = SHR(run, GET(height)), *is_held = EQ(AND(above, 1), 1);
        BREAK_IF(NOT(SELECT(is_last, NE(above, 0), is_held)), levels);
        WHEN (is_held) add_stored(l, tile, AT(stack, MUL(GET(height), level_size)));
        INCREASE(height, 1);
    }
    return GET(height);
}

// Adding zero turns a total of -0.0 into +0.0.
static void store_tile(Lowering *l, const Tile *tile, Inst *to, Inst *stride, Inst *rows, Inst *columns) {
    for (int i = 0; i < tile->count; i++) INCREASE(tile->totals[i], 0);
    WHEN (AND(EQ(rows, tile->tiling.rows), EQ(columns, tile->tiling.columns))) {
        for (int i = 0; i < tile->count; i++)
            STORE(to, ADD(MUL(stride, i / tile->vectors), i % tile->vectors * tile->width), GET(tile->totals[i]));
    }
    OTHERWISE () {
        Inst *whole = write_local(l->writer, tile->tiling.type, tile->count * tile->width, "tile");
        store_totals(l, tile, whole);
        FOR (r, 0, rows) COPY(AT(to, MUL(r.index, stride)), AT(whole, MUL(r.index, tile->tiling.columns)), columns);
    }
}

typedef struct {
    Operands x;
    Inst *strips;
    int packed;                // the columns that `strips` holds
    Inst *height;              // its rows, rounded up to whole tiles
    Inst *stacks, *level_size; // one level has a subtree for every tile
    Inst *is_in_place;         // whether `b` is read without being packed; NULL if it never is
} Block;

typedef struct {
    Inst *number, *first, *steps, *is_last;
} Run;

// A run's rows of `b`, as wide as one tile.
typedef struct {
    Inst *column, *columns;
    Inst *packed, *in_place;
} Strip;

static Inst *corner_of(Lowering *l, const Operands *x, const Strip *strip, Inst *row) {
    return AT(x->c, ADD(MUL(row, x->columns), strip->column));
}

static void store_result(Lowering *l, const Tile *tile, const Block *block, const Strip *strip, Inst *row) {
    const Operands *x = &block->x;
    Inst *corner = corner_of(l, x, strip, row), *rows = LEAST(SUB(x->block_rows, row), tile->tiling.rows);
    if (block->is_in_place) {
        WHEN (block->is_in_place) store_from_place(l, tile, corner, strip->columns);
        OTHERWISE () store_tile(l, tile, corner, x->columns, rows, strip->columns);
    } else {
        store_tile(l, tile, corner, x->columns, rows, strip->columns);
    }
}

// In the serial order a run starts from the totals of the one before. In the tree order it starts from zero.
static void multiply_tile(Lowering *l, Tile *tile, const Block *block, const Run *run, const Strip *strip, Inst *row) {
    const Operands *x = &block->x;
    Tiling tiling = tile->tiling;
    Inst *stack = AT(block->stacks, ADD(MUL(strip->column, block->height), MUL(row, tiling.columns)));
    for (int i = 0; i < tile->count; i++) tile->totals[i] = VARIABLE(zero(tiling.type, tile->width), "total");
    if (!tiling.is_tree)
        WHEN (NE(run->number, 0)) add_stored(l, tile, stack);
    if (tiling.continues)
        WHEN (EQ(run->number, 0))
            load_tile(l, tile, corner_of(l, x, strip, row), x->columns, LEAST(SUB(x->block_rows, row), tiling.rows),
                      strip->columns);

    if (block->is_in_place) {
        WHEN (block->is_in_place)
            multiply_in_place(l, tile, x->scratch, strip->in_place, x->columns, strip->columns, run->steps);
        OTHERWISE () multiply_run(l, tile, x->scratch, strip->packed, run->steps, strip->columns, tile->vectors);
    } else {
        multiply_run(l, tile, AT(x->scratch, MUL(row, tile->row_gap)), strip->packed, run->steps, strip->columns,
                     tile->vectors);
    }

    Inst *level =
        tiling.is_tree ? join_subtrees(l, tile, stack, block->level_size, run->number, run->is_last) : integer(0);
    WHEN (run->is_last) store_result(l, tile, block, strip, row);
    OTHERWISE () store_totals(l, tile, AT(stack, MUL(level, block->level_size)));
}

static void multiply_strips(Lowering *l, Tile *tile, const Block *block, const Run *run) {
    const Operands *x = &block->x;
    FOR_STEP (column, 0, x->block_columns, tile->tiling.columns) {
        Strip strip = {.column = column.index};
        strip.columns = LEAST(SUB(x->block_columns, column.index), tile->tiling.columns);
        Inst *within = AND(column.index, block->packed - 1);
        strip.packed = AT(block->strips, MUL(within, PRODUCT_RUN));
        strip.in_place = AT(x->b, ADD(MUL(run->first, x->columns), column.index));
        WHEN (block->is_in_place ? AND(EQ(within, 0), NOT(block->is_in_place)) : EQ(within, 0))
            pack_strips(l, tile, block->strips, strip.in_place, x->columns,
                        LEAST(SUB(x->block_columns, column.index), block->packed), run->steps);
        FOR_STEP (row, 0, x->block_rows, tile->tiling.rows) multiply_tile(l, tile, block, run, &strip, row.index);
    }
}

// Lays out the scratch, and tells the tile where the elements of `a` are in it.
static Block begin_block(Lowering *l, Tile *tile, Operands x) {
    Tiling tiling = tile->tiling;
    Block block = {.x = x, .packed = STRIPS_BYTES / PRODUCT_RUN / fb_type_size(tiling.type)};
    block.strips = write_local(l->writer, tiling.type, PRODUCT_RUN * block.packed, "strips");
    block.height = MUL(DIVIDE_UP(x.block_rows, tiling.rows), tiling.rows);
    block.stacks = AT(x.scratch, MUL(block.height, PACKED_ROW));
    block.level_size = MUL(block.height, MUL(DIVIDE_UP(x.block_columns, tiling.columns), tiling.columns));
    tile->row_gap = integer(tiling.is_transposed ? 1 : PACKED_ROW);
    tile->step_gap = tiling.is_transposed ? QUOT(MUL(block.height, PACKED_ROW), PRODUCT_RUN) : integer(1);
    if (tiling.rows == 1 && !tiling.continues)
        block.is_in_place = AND(LE(tile->width, x.columns), LE(x.columns, NARROW_BYTES / fb_type_size(tiling.type)));
    return block;
}

Routine *matrix_routine(Lowering *l, Tiling tiling) {
    const char *order = tiling.is_tree ? "tree" : tiling.continues ? "onward" : "serial";
    const char *name = format("multiply_%s%s_%s_%dx%d", tiling.is_transposed ? "transposed_" : "", order,
                              fb_type_name(tiling.type), tiling.rows, tiling.columns);
    Helper helper = begin_helper(l, name, "multiplies a block of two matrices");
    if (helper.routine) return helper.routine;
    Operands x = block_parameters(l, tiling.type);
    Tile tile = {.tiling = tiling, .width = natural_lanes(l, tiling.type)};
    tile.vectors = tiling.columns / tile.width;
    tile.count = tiling.rows * tile.vectors;
    Block block = begin_block(l, &tile, x);

    FOR (run, 0, MOST(DIVIDE_UP(x.steps, PRODUCT_RUN), 1)) {
        Inst *first = MUL(run.index, PRODUCT_RUN), *steps = LEAST(SUB(x.steps, first), PRODUCT_RUN),
             *is_last = EQ(ADD(run.index, 1), run.end);
        if (tiling.is_transposed)
            pack_columns(l, &tile, &x, first, steps, block.height);
        else
            pack_rows(l, &tile, &x, first, steps);
        multiply_strips(l, &tile, &block, &(Run){run.index, first, steps, is_last});
    }
    return end_helper(l, &helper);
}
