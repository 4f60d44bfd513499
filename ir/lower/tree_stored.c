// The tree order of elements that are already stored, for scans, groups and matrix products.
#include "ir/lower/shorthand.h"

Inst *tree_of_elements(Lowering *l, Reduction reduction, Inst *elements, Inst *count) {
    FbType type = elements->type.element;
    Tree tree = tree_begin(l, reduction, type, 1, true);
    Counter at = write_counting_on(l->writer, VARIABLE(0, "i"), count, tree_group(l, type));
    for (; at.loop; at = write_vectors_next(l->writer, at)) tree_add(l, &tree, LOAD_LANES(elements, at.index, at.step));
    return tree_end(l, &tree);
}

static Inst *sums_of_pairs(Lowering *l, Inst *elements, Inst *first, int count) {
    if (count == 1) return ADD(LOAD(elements, first), LOAD(elements, ADD(first, 1)));
    Inst *low = LOAD_LANES(elements, first, count), *high = LOAD_LANES(elements, ADD(first, count), count);
    int evens[MAX_LANES], odds[MAX_LANES];
    for (int i = 0; i < count; i++) odds[i] = 1 + (evens[i] = 2 * i);
    return ADD(write_shuffle(l->writer, low, high, evens, count), write_shuffle(l->writer, low, high, odds, count));
}

static Routine *rows_routine(Lowering *l, FbType type, bool is_column) {
    Helper helper = begin_helper(l, format("pair_%s_%s", is_column ? "elements" : "rows", fb_type_name(type)),
                                 "sums in the tree order, in place, a level at a time");
    if (helper.routine) return helper.routine;
    Inst *rows = POINTER_PARAMETER(type, "rows"), *left = VARIABLE(NUMBER_PARAMETER("count"), "left");
    Inst *width = is_column ? integer(1) : NUMBER_PARAMETER("width");
    LOOP (levels) {
        Inst *count = GET(left), *pairs = SHR(count, 1);
        BREAK_IF(LE(count, 1), levels);
        if (is_column) {
            FOR_VECTORS (i, pairs, type) STORE(rows, i.index, sums_of_pairs(l, rows, MUL(i.index, 2), i.step));
        } else {
            FOR (i, 0, pairs) {
                Inst *to = AT(rows, MUL(i.index, width)), *from = AT(to, MUL(i.index, width));
                FOR_VECTORS (j, width, type)
                    STORE(to, j.index,
                          ADD(LOAD_LANES(from, j.index, j.step), LOAD_LANES(from, ADD(width, j.index), j.step)));
            }
        }
        WHEN (EQ(AND(count, 1), 1)) COPY(AT(rows, MUL(pairs, width)), AT(rows, MUL(SUB(count, 1), width)), width);
        SET(left, SUB(count, pairs));
    }
    return end_helper(l, &helper);
}

void tree_sum_rows(Lowering *l, Inst *rows, Inst *count, Inst *width) {
    CALL(rows_routine(l, rows->type.element, is_known_as(width, 1)), rows, count, width);
}
