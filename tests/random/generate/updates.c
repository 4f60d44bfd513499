// The table of statements that change a var: assignments, and the branches and loops around them. A var keeps its
// shape, except in declare_resized(), which lets nothing else see it.
#include "tests/random/generate/generator.h"

const char *assignment_sign(Generator *g, FbType type) {
    if (type == FB_BOOL) return "=";
    return pick_word(g, fb_is_float(type) ? "=,=,=,=,+=,+=,+=,-=,*=,/=" : "=,=,=,+=,+=,-=,*=");
}

static const char *assign_whole(Generator *g, Variable *target) {
    Kind kind = target->kind;
    const char *sign = assignment_sign(g, kind.type);
    if (*sign != '=') return format("%s %s %s\n", target->name, sign, produce(g, pick_broadcast(g, kind)));
    const char *value = produce(g, kind);
    return format("%s = %s\n", target->name, chance(g, 70) ? combine(g, kind.type, target->name, value) : value);
}

static const char *assign_part(Generator *g, Variable *target) {
    if (target->kind.rank == 0) return NULL;
    Kind part = pick_part(g, target->kind);
    const char *place = subscripts(g, target->kind, part, false);
    if (!place) return NULL;
    const char *sign = assignment_sign(g, part.type), *value = produce(g, pick_broadcast(g, part));

    // A read that overlaps the place must see none of the writes.
    if (chance(g, 40)) {
        const char *overlap = format("%s[%s]", target->name, subscripts(g, target->kind, part, false));
        if (part.rank > 0 && chance(g, 30)) overlap = format("reverse(%s)", overlap);
        value = chance(g, 40) ? overlap : combine(g, part.type, overlap, value);
    }
    charge(g, part, 2);
    return format("%s[%s] %s %s\n", target->name, place, sign, value);
}

static const char *assign_gathered(Generator *g, Variable *target) {
    if (target->kind.rank == 0 || !is_filled(g, target->kind.axes[0])) return NULL;
    Kind row = without_axis(target->kind, 0);
    const Length *count = pick_length(g, row);
    const char *ids = indices_into(g, target->kind.axes[0], vector_of(FB_I64, count));
    return format("%s[%s] = %s\n", target->name, ids, produce(g, pick_broadcast(g, with_axis(row, 0, count))));
}

// A change that is worth making in place, if the var is an array.
static const char *overwrite(Generator *g, Variable *target) {
    const char *text = chance(g, 75) ? assign_part(g, target) : assign_gathered(g, target);
    return text ? as_statement(g, text) : update(g, target);
}

// What was read before the change must keep its value.
static const char *keep_old(Generator *g, Variable *target) {
    Kind part = chance(g, 60) ? target->kind : pick_part(g, target->kind);
    const char *place = target->name;
    if (!same_shape(part, target->kind)) {
        const char *selection = subscripts(g, target->kind, part, false);
        if (!selection) return NULL;
        place = format("%s[%s]", place, selection);
    }
    Variable *old = declare(g, new_name(g, "v"), part);
    const char *copy = as_statement(g, format("%s%s := %s\n", class_prefix(g), old->name, place));
    const char *change = chance(g, 70) ? overwrite(g, target) : update(g, target);
    old->uses = 0;
    if (g->scope.is_top && chance(g, 50)) return format("%s%s", copy, change);
    const char *merged = format("%s = %s\n", place, combine(g, part.type, place, old->name));
    return format("%s%s%s", copy, change, as_statement(g, merged));
}

static int weigh_original(const Generator *g, const Variable *variable, Kind want) {
    (void)want;
    return variable->kind.rank > 0 && is_affordable(g, variable->kind);
}

// A var starts by sharing the elements of an input or of another value, which are read again once it has changed.
const char *declare_changed_copy(Generator *g) {
    const Variable *original = pick_variable(g, weigh_original, scalar_of(FB_I64));
    if (!original) return NULL;
    Variable *copy = declare(g, new_name(g, "v"), original->kind);
    copy->is_var = true;
    const char *start = as_statement(g, format("%svar %s := %s\n", class_prefix(g), copy->name, original->name));
    const char *change = chance(g, 60) ? overwrite(g, copy) : loop_over(g, copy);
    const char *both = combine(g, copy->kind.type, copy->name, original->name);
    charge(g, copy->kind, 2);
    return format("%s%s%s%s := %s\n", start, change, class_prefix(g), declare(g, new_name(g, "v"), copy->kind)->name,
                  both);
}

static const char *body(Generator *g, Variable *target) {
    Scope outer = g->scope;
    g->scope.is_top = false;
    const char *first = !is_spent(g) && chance(g, 25) ? statement(g) : "";
    const char *change = update(g, target);
    const char *last = !is_spent(g) && chance(g, 25) ? update_any(g) : NULL;
    g->scope = outer;
    return format("%s%s%s", first, change, last ? last : "");
}

static const char *branches(Generator *g, Variable *target) {
    const char *condition = produce(g, scalar_of(FB_BOOL)), *taken = body(g, target);
    if (chance(g, 50)) return format("if %s {\n%s}\n", condition, taken);
    return format("if %s {\n%s} else {\n%s}\n", condition, taken, body(g, target));
}

static const Length *pick_trips(Generator *g, Kind carried) {
    return carried.rank < MAX_AXES ? pick_length(g, carried) : length_constant(2);
}

static const char *for_loop(Generator *g, Variable *target) {
    Scope outer = g->scope;
    const char *clause = open_loop(g, pick_trips(g, target->kind));
    const char *inside = body(g, target);
    g->scope = outer;
    return format("for %s {\n%s}\n", clause, inside);
}

// The counter bounds the trips, and the data may end them sooner.
static const char *while_loop(Generator *g, Variable *target) {
    const Length *trips = pick_trips(g, target->kind);
    const char *counter = new_name(g, "w"), *index = new_name(g, "i");
    Scope outer = g->scope;
    repeat_work(g, trips);
    declare_index(g, counter, trips);
    const char *more = chance(g, 60) ? format(" and %s", produce(g, scalar_of(FB_BOOL))) : "";
    g->scope = outer;

    repeat_work(g, trips);
    declare_index(g, index, trips);
    const char *inside = body(g, target);
    g->scope = outer;
    return format("%svar %s := 0\nwhile %s < %s%s {\n%s := %s\n%s%s += %d\n}\n", class_prefix(g), counter, counter,
                  trips->text, more, index, counter, inside, counter, between(g, 1, 2));
}

// A loop along the first axis that changes one element or row a trip, so it is affordable however long that is.
static const char *sweep(Generator *g, Variable *target) {
    if (target->kind.rank == 0) return NULL;
    const Length *length = target->kind.axes[0];
    Kind row = without_axis(target->kind, 0);
    const char *index = new_name(g, "i");
    int start = between(g, 0, 1);

    // Assigning the var in the value would copy it on each trip.
    Scope outer = g->scope;
    open_frame(g);
    repeat_work(g, length);
    declare_index(g, index, length);
    const char *value = produce(g, row), *place = index_into(g, length);
    g->scope = outer;
    if (start) value = combine(g, row.type, format("%s[%s - 1]", target->name, index), value);
    charge(g, target->kind, 4);
    return format("for %s in %d..%s {\n%s[%s] %s %s\n}\n", index, start, length->text, target->name, place,
                  assignment_sign(g, row.type), value);
}

// Two vars that trade places on each trip, as the buffers of a time step do.
static const char *swapping_loop(Generator *g, Variable *target) {
    Text text = {0};
    Variable *other = declare_value(g, target->kind, true, &text);
    Scope outer = g->scope;
    const char *clause = open_loop(g, pick_trips(g, target->kind));
    const char *inside = body(g, chance(g, 50) ? target : other), *a = target->name, *b = other->name;
    g->scope = outer;
    const char *next = chance(g, 50) ? a : combine(g, target->kind.type, a, b);
    return format("%sfor %s {\n%s(%s, %s) = (%s, %s)\n}\n", text_string(&text), clause, inside, a, b, b, next);
}

static const struct {
    int weight;
    const char *(*make)(Generator *g, Variable *target); // NULL if it does not apply
    enum { ASSIGNMENT, NESTING, LOOP } form;
} UPDATES[] = {
    {14, assign_whole, ASSIGNMENT},
    {28, assign_part, ASSIGNMENT},
    {8, assign_gathered, ASSIGNMENT},
    {10, add_at_indices, ASSIGNMENT},
    {10, assign_masked, ASSIGNMENT},
    {18, keep_old, NESTING},
    {8, branches, NESTING},
    {14, for_loop, LOOP},
    {8, while_loop, LOOP},
    {8, sweep, LOOP},
    {4, swapping_loop, LOOP},
};

static const char *any_update(Generator *g, Variable *target, bool only_loops) {
    charge(g, target->kind, 0.2);
    for (;;) {
        int row = PICK_ROW(g, UPDATES), used = UPDATES[row].form != ASSIGNMENT;
        if (only_loops ? UPDATES[row].form != LOOP : used && is_spent(g)) continue;
        g->fuel -= used;
        const char *text = UPDATES[row].make(g, target);
        if (text) return as_statement(g, text);
        g->fuel += used;
    }
}

const char *update(Generator *g, Variable *target) { return any_update(g, target, false); }

const char *loop_over(Generator *g, Variable *target) { return any_update(g, target, true); }

static int weigh_assignable(const Generator *g, const Variable *variable, Kind want) {
    (void)want;
    return variable->is_var && variable->frame == g->scope.frame && variable->class == g->scope.class &&
           is_affordable(g, variable->kind);
}

const char *update_any(Generator *g) {
    Variable *target = pick_variable(g, weigh_assignable, scalar_of(FB_I64));
    if (!target) return NULL;
    const char *text = update(g, target);
    target->uses = 0;
    return text;
}

// An array that grows or halves on each trip of a loop, and afterwards has a length of its own.
const char *declare_resized(Generator *g) {
    Kind kind = pick_kind(g, ANY_TYPE);
    if (kind.rank == 0) return NULL;
    int trips = between(g, 1, 4), growth = between(g, 0, 3);
    Length *inside = NEW(Length);
    *inside = (Length){.text = new_name(g, "n"), .class = g->scope.class};
    for (int c = 0; c < CASES; c++) {
        inside->low[c] = kind.axes[0]->low[c] > 0;
        inside->high[c] = kind.axes[0]->high[c] + (int64_t)trips * growth;
    }
    const char *name = new_name(g, "w"), *first = produce(g, kind), *prefix = class_prefix(g);
    kind.axes[0] = inside;

    Scope outer = g->scope;
    g->scope.is_top = false;
    const char *clause = open_loop(g, length_up_to(g, format("(seed %% %d)", trips + 1), 0, trips));
    const char *old = declare(g, new_name(g, "v"), kind)->name, *next = NULL;
    Kind change = kind;
    change.axes[0] = growth ? length_constant(growth) : length_affine(inside, 1, 1, 2);
    if (growth)
        next = format("concat(%s, %s)", name, produce(g, change));
    else
        next = combine(g, kind.type, format("%s[::2]", name), produce(g, change));
    charge(g, kind, 3);
    g->scope = outer;

    Length *after = duplicate(inside, sizeof *inside);
    kind.axes[0] = after;
    after->text = new_name(g, "n");
    PUSH(g->scope.lengths, after);
    const char *result = declare(g, new_name(g, "v"), kind)->name;
    return format("%svar %s := %s\nfor %s {\n(%s, %s) := (%s, len(%s))\n%s = %s\n}\n%s(%s, %s) := (%s, len(%s))\n",
                  prefix, name, first, clause, old, inside->text, name, name, name, next, prefix, result, after->text,
                  name, name);
}
