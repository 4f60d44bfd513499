// The tree order of elements that are already stored, for scans, groups and matrix products.
#include "ir/lower/accumulators/tree.h"
#include "ir/lower/shorthand.h"

Inst *tree_of_elements(Lowering *l, Reduction reduction, Inst *elements, Inst *count) {
    FbType type = elements->type.element;
    Tree tree = tree_begin(l, reduction, type, 1, 1, false);
    Counter at = write_counting_on(l->writer, VARIABLE(0, "i"), count, tree_group(l, type));
    for (; at.loop; at = write_vectors_next(l->writer, at)) tree_add(l, &tree, LOAD_LANES(elements, at.index, at.step));
    return tree_end(l, &tree);
}

static Inst *joined_pairs(Lowering *l, Op op, Inst *elements, Inst *first, int count) {
    if (count == 1) return BINARY(op, LOAD(elements, first), LOAD(elements, ADD(first, 1)));
    Inst *low = LOAD_LANES(elements, first, count), *high = LOAD_LANES(elements, ADD(first, count), count);
    int *evens = NEW_ARRAY(int, count), *odds = NEW_ARRAY(int, count);
    for (int i = 0; i < count; i++) odds[i] = 1 + (evens[i] = 2 * i);
    return BINARY(op, write_shuffle(l->writer, low, high, evens, count),
                  write_shuffle(l->writer, low, high, odds, count));
}

static Routine *rows_routine(Lowering *l, Reduction reduction, FbType type, bool is_column) {
    Helper helper = begin_helper(
        l, format("%s_%s_%s", reduction_name(reduction), is_column ? "elements" : "rows", fb_type_name(type)),
        "reduces in the tree order, in place, a level at a time");
    if (helper.routine) return helper.routine;
    Op op = combining_op(reduction);
    Inst *rows = POINTER_PARAMETER(type, "rows"), *left = VARIABLE(NUMBER_PARAMETER("count"), "left");
    Inst *width = is_column ? integer(1) : NUMBER_PARAMETER("width");
    LOOP (levels) {
        Inst *count = GET(left), *pairs = SHR(count, 1);
        BREAK_IF(LE(count, 1), levels);
        if (is_column) {
            FOR_VECTORS (i, pairs, type) STORE(rows, i.index, joined_pairs(l, op, rows, MUL(i.index, 2), i.step));
        } else {
            FOR (i, 0, pairs) {
                Inst *to = AT(rows, MUL(i.index, width)), *from = AT(to, MUL(i.index, width));
                FOR_VECTORS (j, width, type)
                    STORE(to, j.index,
                          BINARY(op, LOAD_LANES(from, j.index, j.step), LOAD_LANES(from, ADD(width, j.index), j.step)));
            }
        }
        WHEN (EQ(AND(count, 1), 1)) COPY(AT(rows, MUL(pairs, width)), AT(rows, MUL(SUB(count, 1), width)), width);
        SET(left, SUB(count, pairs));
    }
    return end_helper(l, &helper);
}

void tree_of_rows(Lowering *l, Reduction reduction, Inst *rows, Inst *count, Inst *width) {
    CALL(rows_routine(l, reduction, rows->type.element, is_known_as(width, 1)), rows, count, width);
}
