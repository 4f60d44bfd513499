// Products with a vector on the right, in the tree order. A run is a chain of `fma` along contiguous elements, so each
// lane takes a *stream* of its own, a row or a run, and squares of elements are transposed as they are loaded.
#include "ir/lower/accumulators/tree.h"
#include "ir/lower/operations/matmul.h"
#include "ir/lower/shorthand.h"

enum { ROWS = STREAM_COUNT / 2, MAX_PART = 4, CONFLICTING_BYTES = 2048 };

static int width_of(const Lowering *l, FbType type) {
    return natural_lanes(l, type) < ROWS ? natural_lanes(l, type) : ROWS;
}

// The next `part` elements of each stream. Loading 128 bits at a time leaves only shuffles that stay inside those.
static void load_transposed(Lowering *l, Inst *const *streams, Inst *at, int width, int part, Inst **steps) {
    Inst *pieces[ROWS] = {NULL}, *next[MAX_PART] = {NULL};
    if (part == 1) {
        for (int i = 0; i < width; i++) pieces[i] = LOAD(streams[i], at);
        steps[0] = write_pack(l->writer, pieces, width);
        return;
    }
    for (int k = 0; k < part; k++) {
        for (int i = 0; i < width / part; i++) pieces[i] = LOAD_LANES(streams[i * part + k], at, part);
        steps[k] = write_joined(l->writer, pieces, width / part);
    }
    int half = part / 2, picks[2][ROWS];
    for (int lane = 0; lane < width; lane++)
        picks[1][lane] = 1 + (picks[0][lane] = lane % part / half * width + lane - lane % part + 2 * (lane % half));
    for (int stage = 1; stage < part; stage *= 2) {
        for (int k = 0; k < part; k++) {
            int left = 2 * (k % half);
            next[k] = write_shuffle(l->writer, steps[left], steps[left + 1], picks[k / half], width);
        }
        for (int k = 0; k < part; k++) steps[k] = next[k];
    }
}

static void multiply_add(Lowering *l, Inst *total, Inst *left, Inst *right) {
    REQUIRE(total);
    SET(total, write_op(l->writer, OP_FMA, total->type.element, (Inst *[]){left, right, GET(total)}));
}

// The chain of each of `count` streams of `lefts` with that of `rights`, or with `shared` if that is NULL, as one
// vector.
static Inst *chains(Lowering *l, Inst *const *lefts, Inst *const *rights, Inst *shared, int count, Inst *steps) {
    REQUIRE(lefts[0]);
    FbType type = lefts[0]->type.element;
    int width = width_of(l, type);
    Inst *totals[STREAM_COUNT] = {NULL};
    for (int v = 0; v < count / width; v++) totals[v] = VARIABLE(zero(type, width), "chains");
    FOR_GROUPS (i, steps, 16 / fb_type_size(type)) {
        for (int first = 0; first < count; first += width) {
            Inst *left[MAX_PART], *right[MAX_PART];
            load_transposed(l, lefts + first, i.index, width, i.step, left);
            if (rights) load_transposed(l, rights + first, i.index, width, i.step, right);
            for (int k = 0; k < i.step; k++)
                multiply_add(l, totals[first / width], left[k], rights ? right[k] : LOAD(shared, ADD(i.index, k)));
        }
    }
    for (int v = 0; v < count / width; v++) totals[v] = GET(totals[v]);
    return write_joined(l->writer, totals, count / width);
}

// Two vectors of chains hide each other's latency. But more than ROWS rows would evict one another from the cache if
// they were a large power of two apart, so there is then only one. Streams past the last row repeat it.
Routine *matrix_vector_routine(Lowering *l, FbType type) {
    Helper helper = begin_helper(l, format("multiply_vector_%s", fb_type_name(type)), "multiplies rows by a vector");
    if (helper.routine) return helper.routine;
    Operands x = block_parameters(l, type);
    int count = width_of(l, type) < ROWS ? ROWS : STREAM_COUNT;
    Inst *totals = write_local(l->writer, type, count, "totals"), *next_row = VARIABLE(0, "row");
    Inst *may_double = NE(REM(x.inner, CONFLICTING_BYTES / fb_type_size(type)), 0);
    LOOP (rows) {
        Inst *row = GET(next_row), *left = SUB(x.block_rows, row), *streams[STREAM_COUNT] = {NULL};
        BREAK_IF(LE(left, 0), rows);
        Inst *taken = SELECT(AND(may_double, LE(count, left)), count, LEAST(left, ROWS));
        Tree tree = tree_begin(l, REDUCE_SUM, type, count, 1, false);
        FOR_STEP (first, 0, x.steps, PRODUCT_RUN) {
            for (int i = 0; i < count; i++)
                streams[i] = i < ROWS ? AT(x.a, ADD(MUL(ADD(row, LEAST(SUB(left, 1), i)), x.inner), first.index))
                                      : AT(streams[i - ROWS], MUL(x.inner, ROWS));
            Inst *shared = AT(x.b, first.index), *steps = LEAST(SUB(x.steps, first.index), PRODUCT_RUN);
            Inst *runs = write_variable(l->writer, number_type(type, count), "runs");
            WHEN (LE(taken, ROWS)) {
                Inst *one = chains(l, streams, NULL, shared, ROWS, steps);
                SET(runs, write_joined(l->writer, (Inst *[]){one, one}, count / ROWS));
            }
            if (count > ROWS)
                OTHERWISE () SET(runs, chains(l, streams, NULL, shared, count, steps));
            tree_add(l, &tree, GET(runs));
        }
        STORE(totals, 0, ADD(tree_end(l, &tree), 0));
        FOR (i, 0, taken) STORE(x.c, ADD(row, i.index), LOAD(totals, i.index));
        INCREASE(next_row, taken);
    }
    return end_helper(l, &helper);
}

// Streams past the last whole run repeat it, and are then replaced by the short run and by padding.
Routine *dot_routine(Lowering *l, FbType type) {
    Helper helper = begin_helper(l, format("multiply_vectors_%s", fb_type_name(type)), "multiplies two vectors");
    if (helper.routine) return helper.routine;
    Operands x = block_parameters(l, type);
    int count = 2 * width_of(l, type);
    Inst *whole = QUOT(x.steps, PRODUCT_RUN), *rest = VARIABLE(real(type, 0), "rest");
    FOR (i, MUL(whole, PRODUCT_RUN), x.steps) multiply_add(l, rest, LOAD(x.a, i.index), LOAD(x.b, i.index));

    WHEN (NE(whole, 0)) {
        Tree tree = tree_begin(l, REDUCE_SUM, type, 1, 1, false);
        Inst *totals = VARIABLE(zero(type, count), "totals");
        FOR_STEP (run, 0, ADD(whole, 1), count) {
            Inst *lefts[STREAM_COUNT] = {NULL}, *rights[STREAM_COUNT] = {NULL};
            for (int i = 0; i < count; i++) {
                Inst *first = MUL(LEAST(ADD(run.index, i), SUB(whole, 1)), PRODUCT_RUN);
                lefts[i] = AT(x.a, first);
                rights[i] = AT(x.b, first);
            }
            WHEN (LT(run.index, whole)) SET(totals, chains(l, lefts, rights, NULL, count, integer(PRODUCT_RUN)));
            Inst *numbers = ADD(write_iota(l->writer, count), run.index);
            tree_add(l, &tree,
                     SELECT(LT(numbers, whole), GET(totals), SELECT(EQ(numbers, whole), GET(rest), real(type, 0))));
        }
        SET(rest, tree_end(l, &tree));
    }
    STORE(x.c, 0, ADD(GET(rest), 0));
    return end_helper(l, &helper);
}
