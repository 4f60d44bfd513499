// Scans and sorts, as a table of patterns; and searches, quantiles and random numbers. In a pattern:
//
//   $x  an array of the wanted shape      $A  the `axis:` argument, if there is one      $O  the dial, now and then
#include "tests/random/generate/generator.h"

static const struct {
    int weight;
    int types; // of the array
    int result;
    const char *pattern;
    int work;
} LINE_FUNCTIONS[] = {
    {30, FLOATS, SAME_TYPE, "cumsum($x$A$O)", 3},
    {6, FLOATS, SAME_TYPE, "cumprod(1 + clamp($x, -9, 9) / 256$A$O)", 7},
    {1, FLOATS, SAME_TYPE, "cumprod($x$A$O)", 3},
    {10, INTEGERS & ~(1 << FB_U64), FB_I64, "cumsum($x$A)", 2},
    {4, INTEGERS & ~(1 << FB_U64), FB_I64, "cumprod($x | 1$A)", 3},
    {4, 1 << FB_U64, SAME_TYPE, "cumsum($x$A)", 2},
    {2, 1 << FB_U64, SAME_TYPE, "cumprod($x | 1$A)", 3},
    {6, ANY_TYPE, SAME_TYPE, "cummin($x$A)", 2},
    {6, ANY_TYPE, SAME_TYPE, "cummax($x$A)", 2},
    {12, ANY_TYPE, SAME_TYPE, "sort($x$A)", 4},
    {12, ANY_TYPE, FB_I64, "argsort($x$A)", 4},
};

typedef struct {
    Generator *g;
    Kind array;
    int axis;
} Line;

static const char *axis_of_line(const Line *line) {
    if (line->array.rank == 1 && chance(line->g, 85)) return "";
    return format(", axis: %d", chance(line->g, 25) ? line->axis - line->array.rank : line->axis);
}

static const char *argument(char letter, void *context) {
    const Line *line = context;
    switch (letter) {
    case 'x': return produce(line->g, line->array);
    case 'A': return axis_of_line(line);
    case 'O': return dial(line->g);
    default: BUG("no argument $%c", letter);
    }
}

const char *scan_or_sort(Generator *g, Kind want) {
    if (want.rank == 0) return NULL;
    int row = PICK_ROW(g, LINE_FUNCTIONS);
    while (!suits(g, LINE_FUNCTIONS[row].types, LINE_FUNCTIONS[row].result, want.type))
        row = PICK_ROW(g, LINE_FUNCTIONS);

    bool keeps_type = LINE_FUNCTIONS[row].result == SAME_TYPE;
    Line line = {g, want, between(g, 0, want.rank - 1)};
    if (!keeps_type || !is_among(want.type, LINE_FUNCTIONS[row].types))
        line.array.type = pick_type(g, LINE_FUNCTIONS[row].types);
    charge(g, want, LINE_FUNCTIONS[row].work);
    const char *text = with_inner_lengths(g, fill(LINE_FUNCTIONS[row].pattern, argument, &line), want);
    return converted(text, keeps_type ? line.array.type : (FbType)LINE_FUNCTIONS[row].result, want.type);
}

// Without `axis:`, a scan runs through all the rows.
const char *flat_scan(Generator *g, Kind want) {
    if (want.rank < 2) return NULL;
    const char *name = pick_word(g, fb_is_float(want.type) ? "cumsum,cumsum,cummax" : "cummin,cummax");
    charge(g, want, 4);
    return format("reshape(%s(%s), %s)", name, produce(g, want), lengths_text(want));
}

const char *ranking(Generator *g, Kind want) {
    if (want.rank == 0) return NULL;
    Line line = {g, retyped(want, pick_type(g, NUMBERS)), between(g, 0, want.rank - 1)};
    const Length *count = want.axes[line.axis];
    const Length *length = pick_length(g, without_axis(want, line.axis));
    line.array.axes[line.axis] = fits_in(count, 0, length) ? length : length_sum(count, length);
    charge(g, line.array, 8);
    const char *array = produce(g, line.array);
    const char *text = format("top_k(%s, %s%s)", array, count->text, axis_of_line(&line));
    return converted(with_inner_lengths(g, text, want), FB_I64, want.type);
}

const char *search(Generator *g, Kind want) {
    FbType type = pick_type(g, NUMBERS);
    Kind table = vector_of(type, pick_length(g, scalar_of(type)));
    charge(g, table, 4);
    charge(g, want, 60);
    const char *sorted = produce(g, table), *values = produce(g, retyped(want, type));
    const char *side = chance(g, 50) ? "" : ", side: \"right\"";
    return converted(format("searchsorted(sort(%s), %s%s)", sorted, values, side), FB_I64, want.type);
}

// Several of one array; reductions.c has one of each line.
const char *quantiles(Generator *g, Kind want) {
    if (!fb_is_float(want.type)) return NULL;
    Kind array = pick_kind(g, 1 << want.type);
    if (array.rank == 0) return NULL;
    charge(g, array, 4);
    charge(g, want, 20);
    const char *values = produce(g, array);
    return format("quantile(%s, (%s & 63) / 63)", values, produce(g, retyped(want, FB_I64)));
}

const char *random_numbers(Generator *g, Kind want) {
    if (want.rank == 0) return NULL;
    charge(g, want, 150);
    const char *seed = chance(g, 50) ? "seed" : produce(g, scalar_of(FB_I64));
    if (chance(g, 40)) seed = format("(%s, %s)", seed, produce(g, scalar_of(FB_I64)));
    const Length *count = want.axes[0];
    for (int axis = 1; axis < want.rank; axis++) count = length_product(count, want.axes[axis]);
    const char *text = format("%s(%s, %s)", pick_word(g, "uniform,normal"), seed, count->text);
    return converted(want.rank > 1 ? format("reshape(%s, %s)", text, lengths_text(want)) : text, FB_F64, want.type);
}
