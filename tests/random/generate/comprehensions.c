// Comprehensions of scalars, of arrays and of tuples. A body sees the indices, and lengths that vary with them.
#include "tests/random/generate/generator.h"

// Opens a frame, with a clause for each of the first `count` axes.
static const char *open_clauses(Generator *g, Kind kind, int count) {
    Text text = {0};
    open_frame(g);
    for (int axis = 0; axis < count; axis++) text_print(&text, "%s%s", axis ? ", " : "", open_loop(g, kind.axes[axis]));
    return text_string(&text);
}

// A leaf of any shape that still reads earlier values: an outer product, a transposition, a diagonal.
const char *crossed_reads(Generator *g, Kind want) {
    if (want.rank == 0 || g->scope.index_depth > 1) return NULL;
    Scope outer = g->scope;
    const char *clauses = open_clauses(g, want, want.rank);
    const char *first = view_of_name(g, scalar_of(want.type));
    const char *element = first ? combine(g, want.type, first, produce(g, scalar_of(want.type))) : NULL;
    g->scope = outer;
    charge(g, want, 2);
    return element ? format("[%s for %s]", element, clauses) : NULL;
}

const char *comprehension(Generator *g, Kind want) {
    if (want.rank == 0) return NULL;
    if (g->fuel == 0) g->fuel = between(g, 0, 2); // the body is the fused loop, and deserves more than a leaf
    Scope outer = g->scope;
    const char *clauses = open_clauses(g, want, want.rank);
    const char *element = produce(g, scalar_of(want.type));
    g->scope = outer;
    return format("[%s for %s]", element, clauses);
}

const char *with_inner_lengths(Generator *g, const char *text, Kind kind) {
    for (int axis = 0; axis < kind.rank && kind.rank > 1; axis++)
        if (!is_filled(g, kind.axes[axis])) return format("reshape(%s, %s)", text, lengths_text(kind));
    return text;
}

// The same length, in a form that seems to depend on the latest index.
static const Length *disguised(Generator *g, const Length *length) {
    const Variable *index = LAST(g->scope.variables);
    if (!index->below) return length;
    Length *copy = duplicate(length, sizeof *length);
    copy->text = format("(%s + %s * (%s + 1) %% 2)", length->text, index->name, index->name);
    copy->class = g->scope.class;
    copy->within = length;
    return copy;
}

const char *comprehension_of_rows(Generator *g, Kind want) {
    if (want.rank < 2) return NULL;
    int count = between(g, 1, want.rank - 1);
    Kind row = last_axes(want, want.rank - count);
    Scope outer = g->scope;
    const char *clauses = open_clauses(g, want, count);
    if (chance(g, 25)) row.axes[0] = disguised(g, row.axes[0]);
    const char *element = produce(g, row);
    g->scope = outer;
    return with_inner_lengths(g, format("[%s for %s]", element, clauses), want);
}

const char *declare_columns(Generator *g) {
    Kind first = pick_kind(g, ANY_TYPE);
    if (first.rank == 0 || first.rank == MAX_AXES) return NULL;
    Kind second = retyped(first, pick_type(g, ANY_TYPE));
    bool has_rows = chance(g, 30);
    for (int axis = 0; axis < first.rank; axis++) has_rows &= is_filled(g, first.axes[axis]);
    if (has_rows) second = with_axis(second, first.rank, pick_length(g, first));

    Scope outer = g->scope;
    const char *clauses = open_clauses(g, first, first.rank);
    Text body = {0};
    const Variable *shared = declare_value(g, scalar_of(first.type), false, &body);
    const char *left = combine(g, first.type, shared->name, produce(g, shared->kind));
    const char *right = produce(g, last_axes(second, has_rows));
    g->scope = outer;

    const char *one = declare(g, new_name(g, "v"), first)->name, *other = declare(g, new_name(g, "v"), second)->name;
    return format("%s(%s, %s) := [{\n%s(%s, %s)\n} for %s]\n", class_prefix(g), one, other, text_string(&body), left,
                  right, clauses);
}
