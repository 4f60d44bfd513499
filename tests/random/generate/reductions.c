// Reductions, as a table of patterns. In a pattern:
//
//   $x  the array that is reduced             $y  another of its type, perhaps broadcast
//   $A  the `axis:` argument, if there is one $O  the dial, now and then
#include "tests/random/generate/generator.h"

enum { SAME_TYPE = -1 };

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

static const char *argument(char letter, void *context) {
    const Reduced *reduced = context;
    Generator *g = reduced->g;
    switch (letter) {
    case 'x': return produce(g, reduced->array);
    case 'y': return produce(g, pick_broadcast(g, reduced->array));
    case 'A': return axis_argument(g, reduced);
    case 'O': return chance(g, 8) ? ", order: \"oracle\"" : "";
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
static bool suits(Generator *g, int row, FbType type) {
    int results = REDUCTIONS[row].result == SAME_TYPE ? REDUCTIONS[row].types : 1 << REDUCTIONS[row].result;
    return is_among(type, results) || (fb_is_integer(type) && results == 1 << FB_I64) || chance(g, 2);
}

const char *reduction(Generator *g, Kind want) {
    if (want.rank == MAX_AXES) return NULL;
    Reduced reduced = pick_reduced(g, want);
    int row = PICK_ROW(g, REDUCTIONS);
    while (!suits(g, row, want.type) || (REDUCTIONS[row].needs_elements && !has_elements(&reduced)))
        row = PICK_ROW(g, REDUCTIONS);

    bool keeps_type = REDUCTIONS[row].result == SAME_TYPE;
    int types = REDUCTIONS[row].types;
    reduced.array.type = keeps_type && is_among(want.type, types) ? want.type : pick_type(g, types);
    charge(g, reduced.array, REDUCTIONS[row].work);
    FbType result = keeps_type ? reduced.array.type : (FbType)REDUCTIONS[row].result;
    return converted(fill(REDUCTIONS[row].pattern, argument, &reduced), result, want.type);
}

// $x is whole numbers from -4 to 3, so even an f32 holds every partial result, and every order gives the same bits.
static const struct {
    int weight;
    const char *pattern;
} FREE_SUMS[] = {
    {6, "sum($x$A)"},
    {3, "dot($x, $x + 1$A)"},
    {2, "mean($x$A)"},
    {1, "norm($x$A)"},
    {2, "prod(select($x < 0, -1, $x * 0 + 1)$A)"},
    {1, "sum($x$A) * minimum(workers(), 1)"},
};

typedef struct {
    Reduced reduced;
    const char *numbers;
} FreeSum;

static const char *free_argument(char letter, void *context) {
    FreeSum *sum = context;
    return letter == 'x' ? sum->numbers : argument(letter, &sum->reduced);
}

const char *declare_free_sum(Generator *g) {
    Kind want = pick_kind(g, FLOATS);
    want = last_axes(want, between(g, 0, 2));
    FreeSum sum = {pick_reduced(g, want), NULL};
    Text text = {0};
    Variable *integers = declare_value(g, retyped(sum.reduced.array, pick_type(g, SIGNED)), false, &text);
    integers->uses++;
    sum.numbers = format("%s((%s & 7) - 4)", fb_type_name(want.type), integers->name);
    charge(g, sum.reduced.array, 8);

    Variable *result = declare(g, new_name(g, "a"), want);
    result->class = FB_CLASS_APPROX;
    const char *value = fill(FREE_SUMS[PICK_ROW(g, FREE_SUMS)].pattern, free_argument, &sum);
    text_print(&text, "%s", as_statement(g, format("approx %s := %s\n", result->name, value)));
    return text_string(&text);
}
