// Products with a vector on the right, in the tree order. A run is a chain of `fma` along contiguous elements, so each
// lane takes a *stream* of its own, a row or a run, and squares of elements are transposed as they are loaded.
#include "ir/lower/matmul.h"
#include "ir/lower/shorthand.h"

enum { MAX_WIDTH = 16, MAX_STREAM_COUNT = 16 };

// Two vectors of chains, where there are ways enough in the cache, hide each other's latency.
int stream_count(const Lowering *l, FbType type) {
    int width = natural_lanes(l, type);
    return width < MAX_WIDTH ? 2 * width : width;
}

// Each stage swaps the off-diagonal quarters of squares of one size.
static void load_transposed(Lowering *l, Inst *const *streams, Inst *at, int width, Inst **square) {
    for (int i = 0; i < width; i++) square[i] = LOAD_LANES(streams[i], at, width);
    for (int half = width / 2; half > 0; half /= 2) {
        int lows[MAX_WIDTH], highs[MAX_WIDTH];
        for (int lane = 0; lane < width; lane++)
            highs[lane] = half + (lows[lane] = lane & half ? width + lane - half : lane);
        for (int i = 0; i < width; i++) {
            if (i & half) continue;
            Inst *upper = square[i], *lower = square[i + half];
            square[i] = write_shuffle(l->writer, upper, lower, lows, width);
            square[i + half] = write_shuffle(l->writer, upper, lower, highs, width);
        }
    }
}

static void multiply_add(Lowering *l, Inst *total, Inst *left, Inst *right) {
    SET(total, write_op(l->writer, OP_FMA, total->type.element, (Inst *[]){left, right, GET(total)}));
}

// The chain of each stream of `lefts` with that of `rights`, or with `shared` if that is NULL, as one vector.
static Inst *chains(Lowering *l, FbType type, Inst *const *lefts, Inst *const *rights, Inst *shared, Inst *first,
                    Inst *steps) {
    int width = natural_lanes(l, type), vectors = stream_count(l, type) / width;
    Inst *totals[2] = {NULL};
    for (int v = 0; v < vectors; v++) totals[v] = VARIABLE(constant(number_type(type, width), (Scalar){0}), "chains");
    FOR_VECTORS (i, steps, type) {
        Inst *at = ADD(first, i.index), *left[MAX_WIDTH], *right[MAX_WIDTH];
        for (int v = 0; v < vectors; v++) {
            int stream = v * width;
            for (int k = 0; i.step == 1 && k < width; k++) left[k] = LOAD(lefts[stream + k], at);
            if (i.step == 1)
                left[0] = write_pack(l->writer, left, width);
            else
                load_transposed(l, lefts + stream, at, width, left);
            if (rights) load_transposed(l, rights + stream, at, width, right);
            for (int k = 0; k < i.step; k++)
                multiply_add(l, totals[v], left[k], rights ? right[k] : LOAD(shared, ADD(at, k)));
        }
    }
    if (vectors == 1) return GET(totals[0]);
    int picks[MAX_STREAM_COUNT];
    for (int i = 0; i < 2 * width; i++) picks[i] = i;
    return write_shuffle(l->writer, GET(totals[0]), GET(totals[1]), picks, 2 * width);
}

// Streams past the last row repeat it.
Routine *matrix_vector_routine(Lowering *l, FbType type) {
    Helper helper = begin_helper(l, format("multiply_vector_%s", fb_type_name(type)), "multiplies rows by a vector");
    if (helper.routine) return helper.routine;
    Operands x = block_parameters(l, type);
    int count = stream_count(l, type);
    Inst *totals = write_local(l->writer, type, count, "totals");
    FOR_STEP (row, 0, x.block_rows, count) {
        Inst *streams[MAX_STREAM_COUNT] = {NULL};
        for (int i = 0; i < count; i++)
            streams[i] = AT(x.a, MUL(LEAST(ADD(row.index, i), SUB(x.block_rows, 1)), x.inner));
        Tree tree = tree_begin(l, REDUCE_SUM, type, count, 1, false);
        Inst *is_one_run = LE(x.steps, PRODUCT_RUN);
        FOR_STEP (first, 0, MOST(x.steps, 1), PRODUCT_RUN) {
            Inst *runs =
                chains(l, type, streams, NULL, x.b, first.index, LEAST(SUB(x.steps, first.index), PRODUCT_RUN));
            WHEN (is_one_run) STORE(totals, 0, ADD(runs, 0));
            OTHERWISE () tree_add(l, &tree, runs);
        }
        WHEN (NOT(is_one_run)) STORE(totals, 0, ADD(tree_end(l, &tree), 0));
        FOR (i, 0, LEAST(SUB(x.block_rows, row.index), count))
            STORE(x.c, ADD(row.index, i.index), LOAD(totals, i.index));
    }
    return end_helper(l, &helper);
}

// Streams past the last whole run repeat it, and are then replaced by the short run and by padding.
Routine *dot_routine(Lowering *l, FbType type) {
    Helper helper = begin_helper(l, format("multiply_vectors_%s", fb_type_name(type)), "multiplies two vectors");
    if (helper.routine) return helper.routine;
    Operands x = block_parameters(l, type);
    int count = stream_count(l, type);
    Inst *whole = QUOT(x.steps, PRODUCT_RUN), *rest = VARIABLE(real(type, 0), "rest");
    FOR (i, MUL(whole, PRODUCT_RUN), x.steps) multiply_add(l, rest, LOAD(x.a, i.index), LOAD(x.b, i.index));

    WHEN (NE(whole, 0)) {
        Tree tree = tree_begin(l, REDUCE_SUM, type, 1, 1, false);
        Inst *totals = VARIABLE(constant(number_type(type, count), (Scalar){0}), "totals");
        FOR_STEP (run, 0, ADD(whole, 1), count) {
            Inst *lefts[MAX_STREAM_COUNT] = {NULL}, *rights[MAX_STREAM_COUNT] = {NULL};
            for (int i = 0; i < count; i++) {
                Inst *first = MUL(LEAST(ADD(run.index, i), SUB(whole, 1)), PRODUCT_RUN);
                lefts[i] = AT(x.a, first);
                rights[i] = AT(x.b, first);
            }
            WHEN (LT(run.index, whole))
                SET(totals, chains(l, type, lefts, rights, NULL, integer(0), integer(PRODUCT_RUN)));
            Inst *numbers = ADD(write_iota(l->writer, count), run.index);
            tree_add(l, &tree,
                     SELECT(LT(numbers, whole), GET(totals), SELECT(EQ(numbers, whole), GET(rest), real(type, 0))));
        }
        SET(rest, tree_end(l, &tree));
    }
    STORE(x.c, 0, ADD(GET(rest), 0));
    return end_helper(l, &helper);
}
