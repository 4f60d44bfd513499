// `@`. The inner length is often near a multiple of a run, and either operand may be a vector.
#include "tests/random/generate/generator.h"

// The reference does this many of a product's steps in the time of one element of other work.
enum { STEPS_FOR_AN_ELEMENT = 12, MOST_OPERATIONS = 15 };

static const Length *any_inner_length(Generator *g) {
    static const int edges[] = {1, 16, 17, 127, 128, 129, 256, 385, 900, 2048, 2200};
    if (chance(g, 55)) return pick_long_length(g, scalar_of(FB_I64));
    if (chance(g, 50)) return length_constant(edges[between(g, 0, COUNT_OF(edges) - 1)]);
    int period = 9 << between(g, 0, 7);
    return length_up_to(g, format("(seed %% %d)", period), 0, period - 1);
}

static bool can_multiply(const Generator *g, Kind want, const Length *inner) {
    for (int axis = 0; axis < want.rank; axis++)
        if (!is_affordable(g, (Kind){want.type, 2, {want.axes[axis], inner}})) return false;
    for (int c = 0; c < CASES; c++) {
        double steps = g->scope.trips[c] * element_count(with_axis(want, 0, inner), c);
        if (steps > STEPS_FOR_AN_ELEMENT * MOST_OPERATIONS * g->room[c]) return false;
    }
    return is_affordable(g, vector_of(want.type, inner));
}

const char *matrix_product(Generator *g, Kind want) {
    if (want.rank > 2 || want.type == FB_BOOL) return NULL;
    const Length *inner = any_inner_length(g);
    for (int tries = 0; !can_multiply(g, want, inner); tries++) {
        if (tries == 10) return NULL;
        inner = any_inner_length(g);
    }
    bool has_rows = want.rank == 2 || (want.rank == 1 && chance(g, 50));
    Kind left = vector_of(want.type, inner), right = left;
    if (has_rows) left = with_axis(left, 0, want.axes[0]);
    if (want.rank > has_rows) right = with_axis(right, 1, want.axes[has_rows]);
    const char *sign =
        noted(format("%s @ %s", has_rows ? "matrix" : "vector", right.rank == 2 ? "matrix" : "vector"), "@");
    if (!fb_is_float(want.type)) sign = noted("@ of integers", sign);

    charge(g, with_axis(want, 0, inner), 1.0 / STEPS_FOR_AN_ELEMENT);
    const char *first = produce(g, left);
    return converted(format("(%s %s %s)", first, sign, produce(g, right)), total_type_of(want.type), want.type);
}
