// `sum_by` and its kin, and `a[ids] += v`. The wanted length is the number of keys, and the rows are chosen to suit.
#include "tests/random/generate/generator.h"

// With no groups there can be no keys.
static const Length *pick_rows(Generator *g, Kind totals) {
    const Length *groups = totals.axes[0];
    return is_filled(g, groups) ? pick_long_length(g, without_axis(totals, 0)) : groups;
}

// Uneven groups and long runs of one key fill tiles at other rates than rough keys do.
static const char *keys_into(Generator *g, const Length *groups, Kind shape) {
    if (shape.rank > 1 || chance(g, 60)) return indices_into(g, groups, shape);
    charge(g, shape, 6);
    const char *key = pick_word(g, "hash(seed + q),hash(seed + q) & hash(q) & 3,q,q // 64,hash(q // 50),-1");
    return format("[(%s) %% %s for q in 0..%s]", key, groups->text, shape.axes[0]->text);
}

const char *grouping(Generator *g, Kind want) {
    if (want.rank == 0) return NULL;
    const Length *groups = want.axes[0];
    Kind keys = vector_of(FB_I64, pick_rows(g, want)), values = want;
    values.axes[0] = keys.axes[0];
    if (want.rank < MAX_AXES && chance(g, 10)) {
        keys = with_axis(keys, 1, pick_length(g, values));
        values = with_axis(values, 1, keys.axes[1]);
    }
    charge(g, values, 3);
    const char *ids = keys_into(g, groups, keys);
    if (want.rank == 1 && chance(g, fb_is_float(want.type) ? 4 : 30))
        return converted(format("count_by(%s, %s)", ids, groups->text), FB_I64, want.type);

    const char *value = produce(g, want.rank == 1 && chance(g, 5) ? scalar_of(want.type) : values);
    if (want.type == FB_BOOL || chance(g, 25))
        return format("%s(%s, %s, %s)", pick_word(g, "min_by,max_by"), ids, value, groups->text);
    if (fb_is_float(want.type) && chance(g, 30)) return format("fsum_by(%s, %s, %s)", ids, value, groups->text);
    const char *text = format("sum_by(%s, %s, %s%s)", ids, value, groups->text, dial(g));
    return converted(text, total_type_of(want.type), want.type);
}

// Few keys and many rows, which pick_kind() would seldom ask for.
const char *declare_few_groups(Generator *g) {
    Kind kind = vector_of(pick_type(g, chance(g, 80) ? FLOATS : NUMBERS), length_constant(between(g, 1, 5)));
    if (chance(g, 30)) kind = with_axis(kind, 1, length_constant(between(g, 1, 9)));
    const char *value = grouping(g, kind);
    return format("%s%s := %s\n", class_prefix(g), declare(g, new_name(g, "v"), kind)->name, value);
}

const char *add_at_indices(Generator *g, Variable *target) {
    Kind whole = target->kind, part = whole;
    if (whole.rank == 0 || whole.type == FB_BOOL) return NULL;
    int axis = chance(g, 60) ? 0 : between(g, 0, whole.rank - 1);
    if (!is_filled(g, whole.axes[axis])) return NULL;
    part.axes[axis] = pick_long_length(g, without_axis(whole, axis));

    Text place = {0};
    for (int i = 0; i < axis; i++) text_print(&place, ":, ");
    Kind ids = vector_of(FB_I64, part.axes[axis]);
    text_print(&place, "%s", keys_into(g, whole.axes[axis], ids));
    if (axis + 1 < whole.rank && is_filled(g, whole.axes[axis + 1]) && chance(g, 40)) {
        const Length *next = whole.axes[axis + 1];
        text_print(&place, ", %s", chance(g, 50) ? index_into(g, next) : keys_into(g, next, ids));
        part = without_axis(part, axis + 1);
    }
    charge(g, whole, 3);
    charge(g, part, 4);
    const char *sign = pick_word(g, "+=,+=,-=");
    sign = noted(format("a[ids] %s", sign), sign);
    return format("%s[%s] %s %s\n", target->name, text_string(&place), sign, produce(g, pick_broadcast(g, part)));
}
