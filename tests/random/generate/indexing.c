// Indices, slices and gathers that stay in range. The plain forms, which a compiler can prove safe or hoist, are
// preferred wherever the bounds allow them; the rest are wrapped or clamped.
#include "tests/random/generate/generator.h"

static int weigh_index(const Generator *g, const Variable *variable, Kind want) {
    (void)g;
    if (!variable->below || !fits_in(variable->below, 0, want.axes[0])) return 0;
    return same_length(variable->below, want.axes[0]) ? 4 : 1;
}

static bool has_index(const Generator *g, const Length *length) {
    for (int i = 0; i < g->scope.variables.count; i++)
        if (weigh_index(g, g->scope.variables.items[i], vector_of(FB_I64, length))) return true;
    return false;
}

static const char *near_index(Generator *g, const Variable *index, const Length *length) {
    const char *i = index->name, *n = length->text;
    int shift = between(g, 1, 2);
    if (fits_in(index->below, shift, length) && chance(g, 60)) return format("%s + %d", i, shift);
    if (fits_in(length_affine(index->below, 2, 0, 1), -1, length) && chance(g, 40)) return format("2 * %s", i);
    switch (between(g, 0, 15)) {
    case 0: return format("%s - 1 - %s", n, i);
    case 1: return format("(%s + %d) %% %s", i, shift, n);
    case 2: return format("maximum(%s - %d, 0)", i, shift);
    case 3: return format("minimum(%s + %d, %s - 1)", i, shift, n);
    case 4: return format("%s // %d", i, shift + 1);
    default: return i;
    }
}

const char *indices_into(Generator *g, const Length *length, Kind shape) {
    FbType type = pick_type(g, INTEGERS);
    g->scope.index_depth++;
    const char *any = converted(produce(g, retyped(shape, type)), type, FB_I64);
    g->scope.index_depth--;
    charge(g, shape, 3);
    if (chance(g, 15)) return format("clamp(%s, 0, %s - 1)", any, length->text);
    if (chance(g, 20)) return format("%s((%s & 127) %% %s)", fb_type_name(pick_type(g, INTEGERS)), any, length->text);
    return format("%s %% %s", any, length->text);
}

static int weigh_any_index(const Generator *g, const Variable *variable, Kind want) {
    (void)g, (void)want;
    return variable->below != NULL;
}

const char *index_into(Generator *g, const Length *length) {
    Variable *index = chance(g, 90) ? pick_variable(g, weigh_index, vector_of(FB_I64, length)) : NULL;
    if (index) {
        index->uses++;
        return near_index(g, index, length);
    }
    index = chance(g, 60) ? pick_variable(g, weigh_any_index, scalar_of(FB_I64)) : NULL;
    if (index) return format("%s %% %s", index->name, length->text);
    if (g->scope.index_depth == 0 && chance(g, 25)) return indices_into(g, length, scalar_of(FB_I64));
    if (fits_in(length_constant(3), 0, length)) return pick_word(g, "0,1,2,-1,-2,-3");
    return chance(g, 30) ? format("%s // 2", length->text) : pick_word(g, "0,-1");
}

// Whether `whole[start:-end:step]` has the length `part`.
static bool is_trimmed(const Length *whole, int start, int end, int step, const Length *part) {
    if (!is_known(whole) || !is_known(part)) return false;
    for (int c = 0; c < CASES; c++) {
        int64_t left = whole->low[c] - start - end;
        if (left < 0 || (left + step - 1) / step != part->low[c]) return false;
    }
    return true;
}

static int weigh_window(const Generator *g, const Variable *variable, Kind want) {
    (void)g;
    return variable->below && fits_in(length_sum(variable->below, want.axes[1]), -1, want.axes[0]);
}

// `part` must fit in `whole`.
static const char *slice(Generator *g, const Length *whole, const Length *part) {
    if (same_length(whole, part)) return ":";
    const Variable *start = pick_variable(g, weigh_window, (Kind){FB_I64, 2, {whole, part}});
    if (start && chance(g, 70)) return format("%s:%s + %s", start->name, start->name, part->text);

    for (int tries = 0; tries < 40; tries++) {
        int low = between(g, 0, 2), end = between(g, 0, 2), step = between(g, 1, 3);
        if (!is_trimmed(whole, low, end, step, part)) continue;
        return format("%s:%s%s", low ? format("%d", low) : "", end ? format("-%d", end) : "",
                      step > 1 ? format(":%d", step) : "");
    }
    int step = between(g, 2, 3);
    if (fits_in(length_affine(part, step, 0, 1), 0, whole) && chance(g, 60)) {
        const char *stride = chance(g, 70) ? format("%d", step) : format("(seed %% %d + 1)", step);
        return format(":%s * %s:%s", stride, part->text, stride);
    }
    return chance(g, 50) ? format(":%s", part->text) : format("%s - %s:", whole->text, part->text);
}

enum { AXIS_SETS = 1 << MAX_AXES };

// `kept` has a bit for each axis of `whole` that becomes one of `part`. Plainer subscripts score higher, and unsafe
// ones 0.
static int score_axes(const Generator *g, Kind whole, Kind part, unsigned kept, bool may_gather) {
    if (__builtin_popcount(kept) != part.rank) return 0;
    int score = 1, next = 0;
    for (int axis = 0; axis < whole.rank; axis++, kept >>= 1) {
        const Length *length = whole.axes[axis];
        if (!(kept & 1)) {
            if (!is_filled(g, length)) return 0;
            score += has_index(g, length) ? 24 / whole.rank : 0;
        } else if (fits_in(part.axes[next++], 0, length)) {
            score += 12 / whole.rank;
        } else {
            if (!may_gather || !is_filled(g, length)) return 0;
            may_gather = false;
        }
    }
    return kept ? 0 : score;
}

const char *subscripts(Generator *g, Kind whole, Kind part, bool may_gather) {
    int scores[AXIS_SETS];
    for (unsigned kept = 0; kept < AXIS_SETS; kept++) scores[kept] = score_axes(g, whole, part, kept, may_gather);
    int kept = weighted(g, scores, AXIS_SETS);
    if (kept < 0) return NULL;

    Text text = {0};
    for (int axis = 0, next = 0; axis < whole.rank; axis++) {
        const Length *length = whole.axes[axis], *wanted = kept >> axis & 1 ? part.axes[next++] : NULL;
        const char *subscript = !wanted                      ? index_into(g, length)
                                : fits_in(wanted, 0, length) ? slice(g, length, wanted)
                                                             : indices_into(g, length, vector_of(FB_I64, wanted));
        bool is_implied = axis > 0 && axis == whole.rank - 1 && wanted && same_length(wanted, length);
        if (!is_implied) text_print(&text, "%s%s", axis ? ", " : "", subscript);
    }
    return text_string(&text);
}

Kind pick_part(Generator *g, Kind whole) {
    Kind part = whole;
    for (int axis = whole.rank - 1; axis >= 0; axis--) {
        if (is_filled(g, whole.axes[axis]) && chance(g, has_index(g, whole.axes[axis]) ? 85 : 45)) {
            part = without_axis(part, axis);
        } else if (chance(g, 60)) {
            int over = between(g, 1, 3);
            const Length *shorter = length_affine(whole.axes[axis], 1, between(g, -2, over - 1), over);
            if (shorter) part.axes[axis] = shorter;
        }
    }
    return part;
}

// A gather can make nearly any shape from any array, and would crowd out the plainer reads.
static bool may_gather_here(const Generator *g) { return g->scope.index_depth == 0 && !is_spent(g); }

static int weigh_view(const Generator *g, const Variable *variable, Kind want) {
    Kind whole = variable->kind;
    if (whole.rank == 0 || same_shape(whole, want)) return 0;
    int best = 0;
    for (unsigned kept = 0; kept < AXIS_SETS; kept++) {
        int score = score_axes(g, whole, want, kept, may_gather_here(g));
        if (score > best) best = score;
    }
    return best * (whole.type == want.type ? 5 : 1);
}

const char *view_of_name(Generator *g, Kind want) {
    Variable *variable = pick_variable(g, weigh_view, want);
    if (!variable) return NULL;
    variable->uses++;
    const char *text = format("%s[%s]", variable->name, subscripts(g, variable->kind, want, may_gather_here(g)));
    return converted(text, variable->kind.type, want.type);
}

const char *view_of_value(Generator *g, Kind want) {
    Kind whole = want;
    if (want.rank == 0 || (want.rank < MAX_AXES && chance(g, 40))) {
        const Length *length = pick_length(g, want);
        whole = with_axis(want, between(g, 0, want.rank), length);
    } else {
        int axis = between(g, 0, want.rank - 1), times = between(g, 1, 3);
        whole.axes[axis] = length_affine(want.axes[axis], times, between(g, 0, 2), 1);
    }
    const char *selection = is_affordable(g, whole) ? subscripts(g, whole, want, true) : NULL;
    return selection ? format("%s[%s]", produce(g, whole), selection) : NULL;
}

// One or two arrays of indices, of any rank, give the result's first axes.
const char *gather(Generator *g, Kind want) {
    if (want.rank == 0) return NULL;
    Kind ids = want;
    ids.rank = between(g, 1, want.rank);
    Kind table = last_axes(want, want.rank - ids.rank);
    int count = table.rank < 2 && chance(g, 25) ? 2 : 1;
    for (int axis = 0; axis < count; axis++) {
        table = with_axis(table, axis, pick_length(g, table));
        if (!is_filled(g, table.axes[axis])) return NULL;
    }
    Text text = {0};
    text_print(&text, "%s[", produce(g, table));
    for (int axis = 0; axis < count; axis++)
        text_print(&text, "%s%s", indices_into(g, table.axes[axis], ids), axis + 1 < count ? ", " : "]");
    return text_string(&text);
}

// A neighbour of an index, which is in range only under its guard.
const char *guarded_read(Generator *g, Kind want) {
    const Variable *index = pick_variable(g, weigh_any_index, want);
    if (!index) return NULL;
    const Length *length = chance(g, 80) ? index->below : pick_length(g, scalar_of(FB_I64));
    int shift = between(g, 1, chance(g, 70) ? 1 : 5);
    bool looks_back = chance(g, 50);
    const char *neighbour = format("(%s %c %d)", index->name, looks_back ? '-' : '+', shift);
    const char *guard = format("%s < %s", neighbour, length->text);
    if (looks_back) {
        const char *lower = format("%s > %d", index->name, shift - 1);
        guard = fits_in(index->below, 0, length) ? lower : format("%s and %s", lower, guard);
    }

    Scope outer = g->scope;
    declare_index(g, neighbour, length);
    const char *read = chance(g, 70) ? view_of_name(g, want) : NULL;
    if (!read) read = produce(g, want);
    g->scope = outer;

    if (want.type == FB_BOOL && want.rank == 0)
        return chance(g, 50) ? format("(%s and %s)", guard, read) : format("(not (%s) or %s)", guard, read);
    return format("(if %s { %s } else { %s })", guard, read, produce(g, want));
}

// Overlapping slices of one value.
const char *stencil(Generator *g, Kind want) {
    if (want.rank == 0) return NULL;
    Kind whole = want;
    for (int axis = 0; axis < want.rank; axis++)
        if (axis == want.rank - 1 || chance(g, 50)) whole.axes[axis] = length_affine(want.axes[axis], 1, 2, 1);
    if (!is_affordable(g, whole)) return NULL;

    const char *name = new_name(g, "t"), *value = produce(g, whole), *total = NULL;
    for (int taps = between(g, 2, 4); taps > 0; taps--) {
        const char *tap = format("%s[%s]", name, subscripts(g, whole, want, false));
        total = total ? combine(g, want.type, total, tap) : tap;
        charge(g, want, 2);
    }
    return format("{\n%s := %s\n%s\n}", name, value, total);
}
