// Reductions, as a table of patterns. In a pattern:
//
//   $x  the array that is reduced             $y  another of its type, perhaps broadcast
//   $A  the `axis:` argument, if there is one $O  the dial, now and then
#include "tests/random/generate/generator.h"

static const struct {
    int weight;
    int types; // of the array
    int result;
    const char *pattern;
    bool needs_elements;
    int work;
} REDUCTIONS[] = {
    {50, FLOATS, SAME_TYPE, "sum($x$A$O)", false, 1},
    {5, FLOATS, SAME_TYPE, "prod(1 + clamp($x, -9, 9) / 256$A$O)", false, 5},
    {1, FLOATS, SAME_TYPE, "prod($x$A$O)", false, 1},
    {12, FLOATS, SAME_TYPE, "dot($x, $y$A$O)", false, 2},
    {6, FLOATS, SAME_TYPE, "mean($x$A$O)", false, 1},
    {4, FLOATS, SAME_TYPE, "variance($x$A$O)", false, 4},
    {1, FLOATS, SAME_TYPE, "variance($x, ddof: 1$A)", false, 4},
    {2, FLOATS, SAME_TYPE, "std($x$A$O)", false, 4},
    {4, FLOATS, SAME_TYPE, "norm($x$A$O)", false, 2},
    {3, FLOATS | SIGNED, SAME_TYPE, "brackets($x$A)", false, 30},
    {2, FLOATS, SAME_TYPE, "composed($x$A)", false, 50},
    {6, FLOATS, SAME_TYPE, "fsum($x$A)", false, 3},
    {3, FLOATS, SAME_TYPE, "fmean($x$A)", false, 3},
    {4, FLOATS, SAME_TYPE, "fdot($x, $y$A)", false, 4},
    {1, FLOATS, SAME_TYPE, "fmean(scattered($x)$A)", false, 12},
    {1, FLOATS, SAME_TYPE, "fsum($x * 1e-38 * 1e-280$A)", false, 5},
    {1, INTEGERS, FB_F64, "fsum($x$A)", false, 3},
    {3, FLOATS, SAME_TYPE, "median($x$A)", false, 8},
    {1, INTEGERS, FB_F64, "median($x$A)", false, 8},
    {2, FLOATS, SAME_TYPE, "quantile($x, seed % 11 / 10$A)", false, 8},
    {2, INTEGERS, FB_F64, "mean($x$A)", false, 1},
    {14, INTEGERS & ~(1 << FB_U64), FB_I64, "sum($x$A)", false, 1},
    {3, INTEGERS & ~(1 << FB_U64), FB_I64, "prod($x | 1$A)", false, 2},
    {3, INTEGERS & ~(1 << FB_U64), FB_I64, "dot($x, $y$A)", false, 2},
    {4, 1 << FB_U64, SAME_TYPE, "sum($x$A)", false, 1},
    {7, NUMBERS, SAME_TYPE, "min($x$A)", true, 1},
    {7, NUMBERS, SAME_TYPE, "max($x$A)", true, 1},
    {6, NUMBERS, FB_I64, "argmin($x$A)", true, 1},
    {6, NUMBERS, FB_I64, "argmax($x$A)", true, 1},
    {6, BOOLS, FB_I64, "count($x$A)", false, 1},
    {4, BOOLS, SAME_TYPE, "any($x$A)", false, 1},
    {4, BOOLS, SAME_TYPE, "all($x$A)", false, 1},
};

typedef struct {
    Generator *g;
    Kind array;
    int axis; // -1 for all
} Reduced;

static const char *axis_argument(Generator *g, const Reduced *reduced) {
    if (reduced->axis < 0) return "";
    return format(", axis: %d", chance(g, 25) ? reduced->axis - reduced->array.rank : reduced->axis);
}

const char *dial(Generator *g) { return chance(g, 92) ? "" : noted("dial", ", order: \"oracle\""); }

static const char *argument(char letter, void *context) {
    const Reduced *reduced = context;
    Generator *g = reduced->g;
    switch (letter) {
    case 'x': return produce(g, reduced->array);
    case 'y': return produce(g, pick_broadcast(g, reduced->array));
    case 'A': return axis_argument(g, reduced);
    case 'O': return dial(g);
    default: BUG("no argument $%c", letter);
    }
}

// The axis of `array` without which it has the shape of `rest`, or -1.
static int extra_axis(Kind array, Kind rest) {
    for (int axis = 0; axis < array.rank; axis++)
        if (same_shape(without_axis(array, axis), rest)) return axis;
    return -1;
}

static int weigh_reducible(const Generator *g, const Variable *variable, Kind want) {
    Kind kind = variable->kind;
    return kind.rank > 0 && (want.rank == 0 || extra_axis(kind, want) >= 0) && is_affordable(g, kind);
}

static Reduced pick_reduced(Generator *g, Kind want) {
    const Variable *model = chance(g, 70) ? pick_variable(g, weigh_reducible, want) : NULL;
    if (model) return (Reduced){g, model->kind, want.rank ? extra_axis(model->kind, want) : -1};

    int axis = between(g, 0, want.rank);
    Kind array = with_axis(want, axis, pick_length(g, want));
    if (want.rank > 0) return (Reduced){g, array, axis};
    while (array.rank < 3 && chance(g, 25)) array = with_axis(array, array.rank, pick_length(g, array));
    return (Reduced){g, array, array.rank == 1 && chance(g, 10) ? 0 : -1};
}

static bool has_elements(const Reduced *reduced) {
    for (int axis = 0; axis < reduced->array.rank; axis++)
        if ((reduced->axis < 0 || axis == reduced->axis) && !is_filled(reduced->g, reduced->array.axes[axis]))
            return false;
    return true;
}

// A row of another type is converted, but more rarely, as that would hide the low bits of a float.
bool suits(Generator *g, int types, int result, FbType wanted) {
    int results = result == SAME_TYPE ? types : 1 << result;
    return is_among(wanted, results) || (fb_is_integer(wanted) && results == 1 << FB_I64) || chance(g, 2);
}

const char *reduction(Generator *g, Kind want) {
    if (want.rank == MAX_AXES) return NULL;
    Reduced reduced = pick_reduced(g, want);
    int row = PICK_ROW(g, REDUCTIONS);
    while (!suits(g, REDUCTIONS[row].types, REDUCTIONS[row].result, want.type) ||
           (REDUCTIONS[row].needs_elements && !has_elements(&reduced)))
        row = PICK_ROW(g, REDUCTIONS);

    bool keeps_type = REDUCTIONS[row].result == SAME_TYPE;
    int types = REDUCTIONS[row].types;
    reduced.array.type = keeps_type && is_among(want.type, types) ? want.type : pick_type(g, types);
    charge(g, reduced.array, REDUCTIONS[row].work);
    FbType result = keeps_type ? reduced.array.type : (FbType)REDUCTIONS[row].result;
    return converted(fill(REDUCTIONS[row].pattern, argument, &reduced), result, want.type);
}
