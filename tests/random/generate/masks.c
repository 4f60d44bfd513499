// Masks, in reads and in assignments, and `unique`. Each gives a length that the data decides, so each is a statement
// that names it.
#include "tests/random/generate/generator.h"

// Subscripts, of which one is a mask.
typedef struct {
    const char *before, *after;
    Kind mask, part;
    int axis; // of `part`, whose length is the mask's count
} Masked;

static Length *length_of_kept(Generator *g, Kind mask) {
    Length *kept = NEW(Length);
    *kept = (Length){.text = new_name(g, "n"), .class = g->scope.class};
    if (mask.rank == 1) kept->within = mask.axes[0];
    for (int c = 0; c < CASES; c++) kept->high[c] = (int64_t)element_count(mask, c);
    return kept;
}

// An index or a slice of one axis, which it adds to `part` if it keeps it.
static const char *plain_subscript(Generator *g, const Length *length, Kind *part) {
    if (is_filled(g, length) && chance(g, 40)) return index_into(g, length);
    bool is_halved = chance(g, 30);
    *part = with_axis(*part, part->rank, is_halved ? length_affine(length, 1, 1, 2) : length);
    return is_halved ? "::2" : ":";
}

static Masked pick_masked(Generator *g, Kind whole) {
    int first = chance(g, 60) ? 0 : between(g, 0, whole.rank - 1), rank = between(g, 1, whole.rank - first);
    Masked masked = {"", "", last_axes(retyped(whole, FB_BOOL), whole.rank - first), scalar_of(whole.type), 0};
    masked.mask.rank = rank;
    for (int axis = 0; axis < first; axis++)
        masked.before = format("%s%s, ", masked.before, plain_subscript(g, whole.axes[axis], &masked.part));
    masked.axis = masked.part.rank;
    masked.part = with_axis(masked.part, masked.axis, length_of_kept(g, masked.mask));

    int written = chance(g, 60) ? first + rank : whole.rank;
    for (int axis = first + rank; axis < written; axis++)
        masked.after = format("%s, %s", masked.after, plain_subscript(g, whole.axes[axis], &masked.part));
    for (int axis = written; axis < whole.rank; axis++)
        masked.part = with_axis(masked.part, masked.part.rank, whole.axes[axis]);
    charge(g, whole, 4);
    return masked;
}

static const char *declare_with_length(Generator *g, const char *value, Kind kind, int axis) {
    const char *name = declare(g, new_name(g, "v"), kind)->name, *prefix = class_prefix(g);
    Kind empty = kind;
    empty.axes[axis] = length_constant(0);
    value = program_add(g->program, (Piece){value, {plainest(empty)}, name});
    PUSH(g->scope.lengths, kind.axes[axis]);
    return format("%s%s := %s\n%s%s := len(%s, %d)\n", prefix, name, value, prefix, kind.axes[axis]->text, name, axis);
}

const char *declare_masked(Generator *g) {
    Kind whole = pick_kind(g, ANY_TYPE);
    if (whole.rank == 0) return NULL;
    const char *array = produce(g, whole);
    Masked masked = pick_masked(g, whole);
    if (*masked.before || *masked.after) array = noted("mask among subscripts", array);
    if (masked.mask.rank == whole.rank) array = noted("mask of every axis", array);
    if (masked.mask.rank == 1 && whole.rank > 1 && !*masked.before) array = noted("mask of the first axis", array);
    const char *value = format("%s[%s%s%s]", array, masked.before, produce(g, masked.mask), masked.after);
    return declare_with_length(g, value, masked.part, masked.axis);
}

const char *declare_unique(Generator *g) {
    Kind whole = pick_kind(g, NUMBERS);
    if (whole.rank == 0) return NULL;
    charge(g, whole, 12);
    const char *array = produce(g, whole);
    if (chance(g, 50)) array = format(fb_is_float(whole.type) ? "round(%s * 9)" : "%s >> 2", array);
    return declare_with_length(g, format("unique(%s)", array), vector_of(whole.type, length_of_kept(g, whole)), 0);
}

// A scalar that reads a selection where it is made, which is mostly inside some loop.
const char *of_selection(Generator *g, Kind want) {
    if (want.rank > 0) return NULL;
    Scope outer = g->scope;
    g->scope.is_top = false;
    const char *start = chance(g, 80) ? declare_masked(g) : declare_unique(g);
    const char *value = start ? final_value(g, want) : NULL;
    g->scope = outer;
    return start ? format("{\n%s%s\n}", start, value) : NULL;
}

const char *assign_masked(Generator *g, Variable *target) {
    if (target->kind.rank == 0) return NULL;
    Masked masked = pick_masked(g, target->kind);
    Text text = {0};
    Variable *mask = declare_value(g, masked.mask, false, &text);
    mask->uses++;
    text_print(&text, "%s%s := count(%s)\n", class_prefix(g), masked.part.axes[masked.axis]->text, mask->name);

    const char *place = format("%s[%s%s%s]", target->name, masked.before, mask->name, masked.after);
    const char *sign = assignment_sign(g, masked.part.type), *value = produce(g, pick_broadcast(g, masked.part));
    if (chance(g, 30)) value = combine(g, masked.part.type, format("reverse(%s)", place), value);
    return format("%s%s %s %s\n", text_string(&text), place, noted("masked assignment", sign), value);
}
