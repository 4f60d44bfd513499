// Adds up an adjoint's patches. One whose indices step evenly is read backwards, as the opposite shift; a small one is
// added in place; and any other is a `sum_by`.
#include "typecheck/gradient/gradient.h"

enum { MAX_TAPS = 64, MAX_MARGIN = 64, MAX_SLOPE = 1 << 20 };

// How far the term moves for one of the variable, or 0 if that is not a constant.
static int64_t slope_of(const Term *term, const Variable *variable) {
    if (term->variable == variable) return 1;
    if (term->op != OP_ADD && term->op != OP_SUB && term->op != OP_MUL && term->op != OP_NEG) return 0;
    const Term *left = term->operands.items[0], *right = LAST(term->operands);
    if (term->op == OP_NEG) return -slope_of(left, variable);
    if (mentions(left, variable) == mentions(right, variable)) return 0;
    bool is_left = mentions(left, variable);
    int64_t slope = slope_of(is_left ? left : right, variable);
    if (term->op != OP_MUL) return term->op == OP_SUB && !is_left ? -slope : slope;
    Node *factor = (is_left ? right : left)->op == OP_NAME ? plain((is_left ? right : left)->node) : NULL;
    if (!factor || factor->low != factor->high || factor->low < -MAX_SLOPE || factor->low > MAX_SLOPE) return 0;
    slope *= factor->low;
    return slope < -MAX_SLOPE || slope > MAX_SLOPE ? 0 : slope;
}

// For each axis, the variable that walks it, if any. The *taps* are the other variables, as of a short window.
typedef struct {
    Variable *walkers[FB_MAX_RANK];
    int64_t slopes[FB_MAX_RANK];
    Variables taps;
    bool is_even;
} Layout;

// The first axis along which the variable steps evenly, and that has no longer walker; or -1.
static int axis_for(const Patch *patch, const Layout *layout, const Variable *variable) {
    for (int axis = 0; axis < patch->indices.count; axis++) {
        const Variable *rival = layout->walkers[axis];
        if (slope_of(patch->indices.items[axis], variable) != 0 &&
            (!rival || rival->extent->high < variable->extent->high))
            return axis;
    }
    return -1;
}

static bool follows_walker(const Layout *layout, const Term *index, int except) {
    for (int axis = 0; axis < FB_MAX_RANK; axis++)
        if (axis != except && layout->walkers[axis] && mentions(index, layout->walkers[axis])) return true;
    return false;
}

static Layout layout_of(const Patch *patch) {
    Layout layout = {.is_even = true};
    int64_t taps = 1;
    for (int i = 0; i < patch->variables.count; i++) {
        Variable *variable = patch->variables.items[i];
        int axis = axis_for(patch, &layout, variable);
        if (axis >= 0) {
            Variable *rival = layout.walkers[axis];
            layout.walkers[axis] = variable;
            layout.slopes[axis] = slope_of(patch->indices.items[axis], variable);
            variable = rival;
        }
        if (!variable) continue;
        PUSH(layout.taps, variable);
        layout.is_even =
            layout.is_even && variable->extent->high <= MAX_TAPS && (taps *= variable->extent->high) <= MAX_TAPS;
    }
    for (int axis = 0; axis < patch->indices.count; axis++) {
        const Term *index = patch->indices.items[axis];
        if (layout.walkers[axis]) layout.is_even &= !follows_walker(&layout, index, axis);
        // A gather of a few elements would still visit the whole array for each.
        for (int i = 0; !layout.walkers[axis] && i < layout.taps.count; i++)
            layout.is_even &= !mentions(index, layout.taps.items[i]);
    }
    return layout;
}

static Term *is_below(const Gradient *d, Term *index, Node *length) {
    return new_term(OP_AND, FB_BOOL, new_term(OP_LE, FB_BOOL, term_of(build_integer(d->builder, 0)), index),
                    new_term(OP_LT, FB_BOOL, index, term_of(length)));
}

// What only the steps of loops read is added serially, in every class.
static bool are_steps(Variables variables) {
    for (int i = 0; i < variables.count; i++)
        if (!variables.items[i]->is_step) return false;
    return true;
}

Compound sum_traits(bool is_serial) {
    return (Compound){.reduction = REDUCE_SUM, .order = is_serial ? ORDER_SERIAL : ORDER_FREE, .is_dialled = is_serial};
}

// Whether the reads of one element, in the order of the program, come with the tap going down, as in `x[i + tap]`.
static bool runs_down(const Patch *patch, const Layout *layout, const Variable *tap) {
    for (int i = 0; patch->variables.items[i] != tap; i++)
        for (int axis = 0; axis < patch->indices.count; axis++)
            if (layout->walkers[axis] == patch->variables.items[i] && mentions(patch->indices.items[axis], tap))
                return slope_of(patch->indices.items[axis], tap) * layout->slopes[axis] > 0;
    return false;
}

// Opens a level for each tap, in the order in which the program's reads add.
static void enter_taps(Gradient *d, const Patch *patch, const Layout *layout, Nest *taps, Map *nodes) {
    Builder *builder = d->builder;
    enter_variables(d, taps, layout->taps, nodes);
    for (int i = 0; i < layout->taps.count; i++) {
        Variable *tap = layout->taps.items[i];
        if (!runs_down(patch, layout, tap)) continue;
        Node *last = build_binary(builder, OP_SUB, tap->extent, build_integer(builder, 1));
        map_put(nodes, tap, build_binary(builder, OP_SUB, last, taps->indices[i]));
    }
}

static Terms guards_without_walkers(const Patch *patch, const Layout *layout) {
    Terms steady = {0};
    for (int i = 0; i < patch->guards.count; i++)
        if (!follows_walker(layout, patch->guards.items[i], -1)) PUSH(steady, patch->guards.items[i]);
    return steady;
}

// Which step of the axis's walker, setting out from `start`, reaches `place`. Adds the guards under which one does.
static Node *step_reaching(Gradient *d, const Layout *layout, const Nest *place, int axis, Node *start, Terms *guards) {
    Builder *builder = d->builder;
    Node *index = place->indices[axis], *extent = layout->walkers[axis]->extent;
    int64_t slope = layout->slopes[axis];
    Node *gap = slope > 0 ? build_binary(builder, OP_SUB, index, start) : build_binary(builder, OP_SUB, start, index);
    Node *stride = build_integer(builder, slope > 0 ? slope : -slope);
    Node *step = build_binary(builder, OP_FLOOR_DIV, gap, stride);
    if (step != gap)
        PUSH(*guards, term_of(build_binary(builder, OP_EQ, build_binary(builder, OP_MUL, step, stride), gap)));
    if (step != index || !known_equal(extent, place->levels[axis]->bound))
        PUSH(*guards, is_below(d, term_of(step), extent));
    return step;
}

// What the patch adds at `place`. Guards may be what makes the indices safe to work out, so they are tried twice.
static Node *gathered(Gradient *d, const Patch *patch, const Layout *layout, const Nest *place) {
    Builder *builder = d->builder;
    Nest taps = {0};
    Map nodes = {0}, origin = {0};
    enter_taps(d, patch, layout, &taps, &nodes);
    Term *zero = term_of(build_integer(builder, 0));
    for (int axis = 0; axis < place->depth; axis++)
        if (layout->walkers[axis]) map_put(&origin, layout->walkers[axis], zero);

    Terms steady = guards_without_walkers(patch, layout), guards = {0};
    Terms picked = {0}; // for an index such as the second of m[i, ids[i]]
    for (int axis = 0; axis < place->depth; axis++) {
        Variable *walker = layout->walkers[axis];
        if (!walker && follows_walker(layout, patch->indices.items[axis], axis)) {
            PUSH(picked, new_term(OP_EQ, FB_BOOL, term_of(place->indices[axis]), patch->indices.items[axis]));
            continue;
        }
        Term *first = substitute(patch->indices.items[axis], &origin);
        Node *start = build_term(d, reads_memory(first) ? guarded(steady, first) : first, &nodes);
        if (walker)
            map_put(&nodes, walker, step_reaching(d, layout, place, axis, start, &guards));
        else
            PUSH(guards, term_of(build_binary(builder, OP_EQ, place->indices[axis], start)));
    }
    for (int i = 0; i < patch->guards.count; i++) PUSH(guards, patch->guards.items[i]);
    for (int i = 0; i < picked.count; i++) PUSH(guards, picked.items[i]);

    Node *value = build_term(d, guarded(guards, patch->value), &nodes);
    if (taps.depth == 0) return value;
    Compound traits = sum_traits(are_steps(patch->variables));
    return nest_finish(builder, &taps, OP_REDUCE, NODES(value), (Nodes){0}, &traits);
}

static Node *add_everywhere(Gradient *d, Node *total, const Patch *patch, const Layout *layout, Node **shape) {
    Nest nest = {0};
    enter_axes(d->e, &nest, shape, patch->indices.count);
    Node *value = gathered(d, patch, layout, &nest);
    return nest_generate(d->builder, &nest,
                         total ? build_binary(d->builder, OP_ADD, read_aligned(d->e, total, &nest), value) : value);
}

static Terms guards_and_ranges(const Gradient *d, const Patch *patch, Node **shape, int axes) {
    Terms guards = {0};
    for (int i = 0; i < patch->guards.count; i++) PUSH(guards, patch->guards.items[i]);
    for (int axis = 0; axis < axes; axis++) PUSH(guards, is_below(d, patch->indices.items[axis], shape[axis]));
    return guards;
}

// In a loop, so that the work is that of the patch and not of the array.
static Node *add_in_place(Gradient *d, Node *total, const Patch *patch, int variable, Map *nodes) {
    Builder *builder = d->builder;
    if (variable < patch->variables.count) {
        Node *count = patch->variables.items[variable]->extent;
        Region *body = region_enter(builder, REGION_FOR, count);
        map_put(nodes, patch->variables.items[variable], body->params.items[0]);
        Node *next = add_in_place(d, region_param(builder, body, total->type, total->rank, total->shape), patch,
                                  variable + 1, nodes);
        PUSH(body->results, next);
        region_leave(builder);
        return build_result(builder, build_compound(builder, OP_FOR, NODES(count, total), &body, 1, NULL), total->type,
                            total->rank, total->shape);
    }
    Term *holds = guarded(guards_and_ranges(d, patch, total->shape, total->rank), term_of(build_bool(builder, true)));
    region_enter(builder, REGION_THEN, build_term(d, holds, nodes));
    Node *indices[FB_MAX_RANK];
    for (int axis = 0; axis < total->rank; axis++) indices[axis] = build_term(d, patch->indices.items[axis], nodes);
    Node *sum = build_binary(builder, OP_ADD, build_index(builder, total, indices), build_term(d, patch->value, nodes));
    return finish_choice(d, build_store(builder, total, sum, indices), total);
}

// Whether the patch covers all of the array but a margin, or the array is small.
static bool is_broad(const Patch *patch, const Layout *layout, Node **shape) {
    for (int axis = 0; axis < patch->indices.count; axis++) {
        Affine gap = {0};
        if (shape[axis]->high <= MAX_MARGIN / 8) continue;
        Node *extent = layout->walkers[axis] ? steady_length(layout->walkers[axis]->extent) : NULL;
        if (extent && extent->op == OP_DISTANCE) extent = extent->operands[1];
        if (!extent || !affine_add(&gap, shape[axis], 1, AFFINE_WRAPPING) ||
            !affine_add(&gap, extent, -1, AFFINE_WRAPPING))
            return false;
        if (gap.count > 0 || gap.constant > MAX_MARGIN) return false;
    }
    return true;
}

// The last axes whose whole length the last variables walk, and that nothing else depends on, go as rows.
static int row_axes(const Patch *patch, Node **shape) {
    int rank = patch->indices.count, count = 0;
    for (; count < rank - 1 && count < patch->variables.count - 1; count++) {
        const Variable *variable = patch->variables.items[patch->variables.count - 1 - count];
        int axis = rank - 1 - count;
        bool is_row = patch->indices.items[axis]->variable == variable && known_equal(variable->extent, shape[axis]);
        for (int i = 0; i < axis; i++) is_row &= !mentions(patch->indices.items[i], variable);
        for (int i = 0; i < patch->guards.count; i++) is_row &= !mentions(patch->guards.items[i], variable);
        if (!is_row) break;
    }
    return count;
}

// Group 0 takes what the guards leave out.
static Node *sum_by_place(Gradient *d, const Patch *patch, Node **shape) {
    Builder *builder = d->builder;
    int rank = patch->indices.count, rows = row_axes(patch, shape), axes = rank - rows;
    Variables outer = patch->variables;
    outer.count -= rows;
    Term *position = patch->indices.items[0];
    Node *size = shape[0], *one = build_integer(builder, 1);
    for (int axis = 1; axis < axes; axis++) {
        position = new_term(OP_ADD, FB_I64, new_term(OP_MUL, FB_I64, position, term_of(shape[axis])),
                            patch->indices.items[axis]);
        size = build_binary(builder, OP_MUL, size, shape[axis]);
    }
    Nest keying = {0}, valuing = {0}, reading = {0};
    Map nodes = {0};
    enter_variables(d, &keying, outer, &nodes);
    Term *key = guarded(guards_and_ranges(d, patch, shape, axes), new_term(OP_ADD, FB_I64, position, term_of(one)));
    Node *keys = nest_generate(builder, &keying, build_term(d, key, &nodes));
    enter_variables(d, &valuing, patch->variables, &nodes);
    Node *values = nest_generate(builder, &valuing, build_term(d, guarded(patch->guards, patch->value), &nodes));
    Node *totals = group_rows(d->e, merge_axes(d->e, keys, outer.count), merge_axes(d->e, values, outer.count),
                              not_negative(d, build_binary(builder, OP_ADD, size, one)), sum_traits(are_steps(outer)),
                              "index {0} is out of range for length {1}");

    enter_axes(d->e, &reading, shape, rank);
    Node *indices[FB_MAX_RANK] = {
        build_binary(builder, OP_ADD, row_major_position(builder, shape, reading.indices, axes), one)};
    for (int axis = axes; axis < rank; axis++) indices[1 + axis - axes] = reading.indices[axis];
    return nest_generate(builder, &reading, build_index(builder, totals, indices));
}

static Node *add_to(Gradient *d, Node *total, Patch patch, Node **shape, FbType type) {
    if (patch.whole && !total) return patch.whole;
    if (patch.whole) {
        Nest nest = {0};
        enter_axes(d->e, &nest, shape, total->rank);
        Node *left = read_aligned(d->e, total, &nest);
        return nest_generate(d->builder, &nest,
                             build_binary(d->builder, OP_ADD, left, read_aligned(d->e, patch.whole, &nest)));
    }
    Layout layout = layout_of(&patch);
    int rank = patch.indices.count;
    bool is_in_place = layout.is_even ? !layout.taps.count && !is_broad(&patch, &layout, shape) &&
                                            (total || patch.variables.count == 0)
                                      : are_steps(patch.variables);
    if (is_in_place) return add_in_place(d, total ? total : zeros_of(d, type, shape, rank), &patch, 0, &(Map){0});
    if (layout.is_even) return add_everywhere(d, total, &patch, &layout, shape);
    return add_to(d, total, (Patch){.whole = sum_by_place(d, &patch, shape)}, shape, type);
}

bool is_added_all_over(Gradient *d, const Adjoint *adjoint) {
    for (int i = 0; i < adjoint->patches.count; i++) {
        const Patch *patch = &adjoint->patches.items[i];
        if (patch->whole || adjoint->target->rank == 0) return true;
        Layout layout = layout_of(patch);
        if (patch->variables.count && layout.is_even && is_broad(patch, &layout, shape_of(d, adjoint->target)))
            return true;
    }
    return false;
}

Node *total_of(Gradient *d, Adjoint *adjoint, Node *total) {
    Node **shape = shape_of(d, adjoint->target);
    for (int i = 0; i < adjoint->patches.count; i++)
        total = add_to(d, total, adjoint->patches.items[i], shape, adjoint_type(adjoint->target));
    adjoint->patches.count = 0;
    return total;
}
