// The library's functions of shape, ranges and array literals. Each works back from the wanted shape to its arguments'.
#include "tests/random/generate/generator.h"

#include <ctype.h>

const char *filled_array(Generator *g, Kind want) {
    if (want.rank == 0) return NULL;
    if (chance(g, 30))
        return converted(format("%s(%s)", pick_word(g, "zeros,ones"), lengths_text(want)), FB_F64, want.type);
    return format("full(%s, %s)", produce(g, scalar_of(want.type)), lengths_text(want));
}

const char *range(Generator *g, Kind want) {
    if (want.rank != 1) return NULL;
    const char *start = pick_word(g, "0,0,1,-3,seed");
    return converted(format("(%s..%s + %s)", start, start, want.axes[0]->text), FB_I64, want.type);
}

const char *reversal(Generator *g, Kind want) {
    if (want.rank == 0) return NULL;
    const char *array = produce(g, want);
    if (chance(g, 60)) return format("reverse(%s)", array);
    return with_inner_lengths(g, format("reverse(%s, axis: %d)", array, between(g, 0, want.rank - 1)), want);
}

const char *transposition(Generator *g, Kind want) {
    return want.rank < 2 ? NULL : format("transpose(%s)", produce(g, transposed(want)));
}

// Two lengths in scope whose product is `length`, as a matrix.
static bool find_factors(const Generator *g, const Length *length, Kind *matrix) {
    for (int i = 0; i < g->scope.lengths.count; i++) {
        for (int j = 0; j < g->scope.lengths.count; j++) {
            *matrix = (Kind){matrix->type, 2, {g->scope.lengths.items[i], g->scope.lengths.items[j]}};
            if (same_length(length_product(matrix->axes[0], matrix->axes[1]), length)) return true;
        }
    }
    return false;
}

static const char *flattening(Generator *g, Kind want) {
    Kind matrix = want;
    if (find_factors(g, want.axes[0], &matrix)) return format("flatten(%s)", produce(g, matrix));
    int width = between(g, 2, 8), axis = between(g, 0, 1);
    matrix =
        with_axis(vector_of(want.type, length_affine(want.axes[0], 1, width - 1, width)), axis, length_constant(width));
    return format("flatten(%s)[:%s]", produce(g, matrix), want.axes[0]->text);
}

const char *reshaping(Generator *g, Kind want) {
    if (want.rank == 0) return NULL;
    if (want.rank == 1) return flattening(g, want);
    Kind source = transposed(want);
    if (chance(g, 60)) {
        int axis = between(g, 0, want.rank - 2);
        source = without_axis(want, axis);
        source.axes[axis] = length_product(want.axes[axis], want.axes[axis + 1]);
    }
    const char *array = produce(g, source);
    if (want.rank == 2 && is_filled(g, want.axes[1]) && chance(g, 40))
        return format("reshape(%s, -1, %s)", array, want.axes[1]->text);
    return format("reshape(%s, %s)", array, lengths_text(want));
}

const char *concatenation(Generator *g, Kind want) {
    if (want.rank == 0) return NULL;
    int edge = between(g, 1, 3), first = between(g, 0, 1);
    Kind parts[2] = {want, want};
    parts[0].axes[0] = length_constant(edge);
    parts[1].axes[0] = length_affine(want.axes[0], 1, -edge, 1);
    if (!parts[1].axes[0] || chance(g, 40)) {
        parts[0].axes[0] = length_affine(want.axes[0], 1, 0, 2);
        parts[1].axes[0] = length_affine(want.axes[0], 1, 1, 2);
    }
    const char *head = produce(g, parts[first]);
    return format("concat(%s, %s)", head, produce(g, parts[!first]));
}

const char *array_literal(Generator *g, Kind want) {
    if (want.rank == 0 || !isdigit((unsigned char)want.axes[0]->text[0])) return NULL;
    int count = (int)want.axes[0]->low[0];
    if (count == 0 || (want.rank > 1 && count > 4)) return NULL;

    // One computed element gives the flexible ones their type.
    int computed = between(g, 0, count - 1), percent = want.rank > 1 ? 100 : chance(g, 30) ? 0 : 300 / count;
    Text text = {0};
    for (int i = 0; i < count; i++) {
        bool is_computed = i == computed || chance(g, percent);
        const char *element = is_computed ? produce(g, without_axis(want, 0)) : flexible_constant(g, want.type);
        text_print(&text, "%s%s", i ? ", " : "", element);
    }
    return format("[%s]", text_string(&text));
}
