// `reduce` and `scan`, with random functions. These are not associative, so any other grouping shows.
#include "tests/random/generate/generator.h"

// The function is written out several times, and a scan in the tree order calls it several times for each row.
enum { MOST_FUEL = 1, CALLS_FOR_A_ROW = 6 };

// One array, or a tuple of two.
typedef struct {
    const Length *rows;
    int count;
    Kind parts[2]; // of a row
} Folded;

static const char *tuple_of(const char *const *parts, int count) {
    return count == 1 ? parts[0] : format("(%s, %s)", parts[0], parts[1]);
}

static const char *folding_function(Generator *g, const Folded *folded) {
    Scope outer = g->scope;
    int fuel = g->fuel;
    g->fuel = between(g, 0, MOST_FUEL);
    open_frame(g);
    repeat_work(g, folded->rows);
    repeat_work(g, length_constant(CALLS_FOR_A_ROW));
    const char *lefts[2] = {NULL}, *rights[2] = {NULL}, *results[2] = {NULL};
    for (int i = 0; i < folded->count; i++) {
        lefts[i] = declare(g, new_name(g, "p"), folded->parts[i])->name;
        rights[i] = declare(g, new_name(g, "p"), folded->parts[i])->name;
    }
    for (int i = 0; i < folded->count; i++) {
        Kind part = folded->parts[i];
        charge(g, part, 4);
        const char *left = part.rank > 0 && chance(g, 30) ? format("reverse(%s)", lefts[i]) : lefts[i];
        results[i] = combine(g, part.type, left, rights[i]);
        if (chance(g, 50)) results[i] = combine(g, part.type, results[i], produce(g, part));
    }
    g->scope = outer;
    g->fuel = fuel;
    if (folded->count == 1) return format("fn(%s, %s) := %s", lefts[0], rights[0], results[0]);
    return format("fn(left, right) := {\n(%s, %s) := (left, right)\n%s\n}", tuple_of(lefts, 2), tuple_of(rights, 2),
                  tuple_of(results, 2));
}

static const char *fold(Generator *g, bool is_scan, const Length *rows, Kind row) {
    Folded folded = {rows, chance(g, 30) ? 2 : 1, {row}};
    folded.parts[1] = retyped(pick_broadcast(g, row), pick_type(g, ANY_TYPE));
    const char *name = is_scan ? "scan" : "reduce";
    const char *feature = format("%s of %s", name, folded.count == 2 ? "tuples" : row.rank > 0 ? "rows" : "scalars");

    const char *function = folding_function(g, &folded), *arrays[2] = {NULL}, *empties[2] = {NULL};
    for (int i = 0; i < folded.count; i++) {
        arrays[i] = produce(g, with_axis(folded.parts[i], 0, rows));
        empties[i] = constant(g, folded.parts[i]);
    }
    bool has_empty = !is_scan && (!is_filled(g, rows) || chance(g, 20));
    const char *call = format("%s(%s, %s%s%s)", noted(feature, name), function, tuple_of(arrays, folded.count),
                              has_empty ? format(", empty: %s", tuple_of(empties, folded.count)) : "", dial(g));
    if (folded.count == 1) return call;

    const char *first = new_name(g, "v"), *second = new_name(g, "v");
    const char *other = folded.parts[1].rank == row.rank ? second : format("sum(f64(%s))", second);
    other = converted(other, other == second ? folded.parts[1].type : FB_F64, row.type);
    return format("{\n(%s, %s) := %s\n%s\n}", first, second, call, combine(g, row.type, first, other));
}

const char *custom_reduce(Generator *g, Kind want) {
    return want.rank == MAX_AXES ? NULL : fold(g, false, pick_long_length(g, want), want);
}

const char *custom_scan(Generator *g, Kind want) {
    return want.rank == 0 ? NULL : fold(g, true, want.axes[0], without_axis(want, 0));
}
