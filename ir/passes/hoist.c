// Moves work out of loops, never out of branches. An empty loop must not fail or take time, so what moves is harmless
// or else guarded: when a loop that it left is empty, a check passes and a nest has no elements. What relied on the
// check, or reads the array without a guard of its own, stays where it was.
#include "ir/passes/passes.h"
#include "ir/passes/rewrite.h"

enum { SMALL_NEST = 1024 }; // elements

typedef struct {
    Rewriter *rewriter;
    int *pins;      // by old id: the depth, in the new graph, that what reads the node must not leave
    int *filled_at; // by old id: the depth outside which a guarded array may be empty, or 0
    int depth;      // the answer of depth_needed, in the making
} Hoist;

static void need_input(Node *input, void *context) {
    Hoist *hoist = context;
    if (is_constant(input) || !hoist->rewriter->live[input->id]) return;
    int depth = copy_of(hoist->rewriter, input)->region ? copy_of(hoist->rewriter, input)->region->depth : 0;
    if (hoist->pins[input->id] > depth) depth = hoist->pins[input->id];
    if (depth > hoist->depth) hoist->depth = depth;
}

static int depth_needed(Hoist *hoist, const Node *node) {
    hoist->depth = 0;
    each_input(node, need_input, hoist);
    return hoist->depth;
}

// Whether a counted loop runs at all, built outside it.
static Node *runs(Builder *builder, const Region *loop) {
    if (loop->bound->low > 0) return build_bool(builder, true);
    return build_binary(builder, OP_LT, build_integer(builder, 0), loop->bound);
}

// Whether a nest may be run for nothing.
static bool is_harmless(const Hoist *hoist, const Node *nest) {
    int64_t size = 1;
    bool is_costly = nest->op != OP_GENERATE && nest->op != OP_REDUCE;
    for (int level = 0; level < nest->operand_count && !is_costly; level++) {
        is_costly = nest->operands[level]->low < 0 || nest->operands[level]->high > SMALL_NEST ||
                    (size *= nest->operands[level]->high) > SMALL_NEST;
        is_costly |= has_loops(nest->compound->regions[level]);
    }
    Nodes captures = nest->compound->captures;
    for (int i = 0; i < captures.count; i++) is_costly |= hoist->filled_at[captures.items[i]->id] > 0;
    return !is_costly;
}

// Copies a nest, or a bulk operation, so that it has no elements unless `is_needed`.
static void copy_guarded(Hoist *hoist, const Node *nest, Node *is_needed, int depth) {
    Rewriter *rewriter = hoist->rewriter;
    Builder *builder = rewriter->builder;
    Node guarded = *nest, extent = {.op = OP_PARAM, .id = rewriter->from->node_count}, *extents[FB_MAX_RANK + 1];
    Node *choice[] = {is_needed, copy_of(rewriter, nest->operands[0]), build_integer(builder, 0)};
    Node *length = fold_scalar(builder, OP_SELECT, FB_I64, choice);
    set_copy(rewriter, &extent, length);
    for (int level = 0; level < nest->operand_count; level++) extents[level] = level ? nest->operands[level] : &extent;
    guarded.operands = extents;
    copy_node(rewriter, &guarded);
    if (nest->rank > 0) hoist->filled_at[nest->id] = depth;

    Nodes results = nest->compound->results;
    for (int i = 0; i < results.count; i++) {
        if (!rewriter->live[results.items[i]->id]) continue;
        copy_of(rewriter, results.items[i])->shape[0] = length;
        hoist->filled_at[results.items[i]->id] = depth;
    }
}

static bool hoist_work(Hoist *hoist, Node *node) {
    Builder *builder = hoist->rewriter->builder;
    if (node->effects || !is_counted(builder->region)) return false;
    int depth = depth_needed(hoist, node);
    if (node->op == OP_INDEX && hoist->filled_at[node->operands[0]->id] > depth)
        depth = hoist->filled_at[node->operands[0]->id];
    bool needs_guard = op_is_loop(node->op) && builder->region->depth > depth && !is_harmless(hoist, node);

    Region *inside = builder->region;
    Node *is_needed = build_bool(builder, true);
    while (is_counted(builder->region) && builder->region->depth > depth) {
        const Region *loop = builder->region;
        // An array whose length varies inside a nest would keep that nest from being a kernel.
        if (needs_guard && node->op != OP_REDUCE && loop->bound->low <= 0 && is_inside_nest(loop->bound->region)) break;
        region_leave(builder);
        if (needs_guard) is_needed = fold_binary(builder, OP_AND, is_needed, runs(builder, loop));
        if (is_needed->region && is_needed->region->depth > depth) depth = is_needed->region->depth;
    }
    if (is_integer(is_needed, 1))
        copy_node(hoist->rewriter, node);
    else
        copy_guarded(hoist, node, is_needed, inside->depth);
    come_back(builder, inside);
    return true;
}

// A check on its way out: it fails if `is_reached` and not `ok`.
typedef struct {
    Node *ok, *is_reached;
    Node *shown[FB_SITE_VALUES];
    int shown_count;
} Check;

static bool all_outside(Node *const *nodes, int count, const Region *loop) {
    for (int i = 0; i < count; i++)
        if (!is_outside(nodes[i], loop)) return false;
    return true;
}

static bool split_affine(const Check *check, const Region *loop, Affine *base, int64_t *stride, Node **length) {
    Node *index = NULL;
    if (!is_range_test(check->ok, &index, length) || !is_outside(*length, loop)) return false;
    if (check->shown_count != 2 || check->shown[0] != index || check->shown[1] != *length) return false;
    if (!affine_add(base, index, 1, AFFINE_WRAPPING)) return false;
    *stride = affine_take(base, loop->params.items[0]);
    for (int i = 0; i < base->count; i++)
        if (!is_outside(base->terms[i].atom, loop)) return false;
    return *stride != 0 && *stride < INT32_MAX && *stride > INT32_MIN;
}

// The indices first, first + stride, ... are all in range if the first is, and there is room for the rest. Otherwise
// the one to show is the first that is not.
static void check_whole_loop(Builder *builder, Check *check, Node *count, Node *first, int64_t stride, Node *length) {
    Node *zero = build_integer(builder, 0), *one = build_integer(builder, 1);
    Node *starts_inside = fold_binary(builder, OP_AND, build_binary(builder, OP_LE, zero, first),
                                      build_binary(builder, OP_LT, first, length));
    Node *gap = stride < 0 ? first : build_binary(builder, OP_SUB, build_binary(builder, OP_SUB, length, one), first);
    Node *step = build_integer(builder, stride < 0 ? -stride : stride);
    Node *room = build_binary(builder, OP_ADD, build_binary(builder, OP_FLOOR_DIV, gap, step), one);
    Node *past =
        build_binary(builder, OP_ADD, first, build_binary(builder, OP_MUL, room, build_integer(builder, stride)));
    check->ok = fold_binary(builder, OP_AND, starts_inside, build_binary(builder, OP_LE, count, room));
    check->shown[0] = fold_scalar(builder, OP_SELECT, FB_I64, (Node *[]){starts_inside, past, first});
}

static bool leave_loop(Builder *builder, Check *check) {
    const Region *loop = builder->region;
    if (!is_outside(check->is_reached, loop)) return false;
    bool is_invariant = is_outside(check->ok, loop) && all_outside(check->shown, check->shown_count, loop);
    Affine base = {0};
    int64_t stride = 0;
    Node *length = NULL;
    if (!is_invariant && !split_affine(check, loop, &base, &stride, &length)) return false;

    region_leave(builder);
    check->is_reached = fold_binary(builder, OP_AND, check->is_reached, runs(builder, loop));
    if (!is_invariant) check_whole_loop(builder, check, loop->bound, affine_build(builder, &base), stride, length);
    return true;
}

// A check never overtakes an assert, whose message the user wants to see first, or a loop that might not end.
static bool hoist_check(Hoist *hoist, Node *node) {
    Rewriter *rewriter = hoist->rewriter;
    Builder *builder = rewriter->builder;
    Check check = {copy_of(rewriter, node->operands[0]), build_bool(builder, true), {NULL}, node->operand_count - 2};
    for (int i = 0; i < check.shown_count; i++) check.shown[i] = copy_of(rewriter, node->operands[2 + i]);
    if (node->failure->is_assert || known_true(check.ok, builder->region)) return false;

    Region *inside = builder->region;
    for (const Region *old = node->region; is_counted(old) && map_get(&rewriter->regions, old) == builder->region;
         old = old->parent) {
        if (old->owner->effects & (EFFECT_ASSERTS | EFFECT_MAY_SPIN) || !leave_loop(builder, &check)) break;
    }
    if (builder->region == inside) return false;

    Node *ok = fold_binary(builder, OP_OR, check.ok, build_unary(builder, OP_NOT, check.is_reached));
    build_check(builder, node->failure, ok, build_integer(builder, 0), check.shown_count, check.shown);
    // The check stands before everything that is still to come in the region where it stopped.
    hoist->pins[node->id] = is_integer(check.is_reached, 1) ? builder->region->depth : inside->depth;
    come_back(builder, inside);
    set_copy(rewriter, node, copy_of(rewriter, node->operands[1]));
    return true;
}

static bool hoist_node(Rewriter *rewriter, Node *node) {
    Hoist *hoist = rewriter->pass;
    if (!op_has_regions(node->op)) {
        for (int i = 0; i < node->operand_count; i++) {
            int pin = hoist->pins[node->operands[i]->id];
            if (pin > hoist->pins[node->id]) hoist->pins[node->id] = pin;
        }
    }
    switch (node->op) {
    case OP_CHECK: return hoist_check(hoist, node);
    case OP_INDEX:
    case OP_LITERAL:
    case OP_SCAN:
    case OP_SORT:
    case OP_ARGSORT:
    case OP_MATMUL:
    case OP_FILTER:
    case OP_REDUCE:
    case OP_GENERATE: return hoist_work(hoist, node);
    default: return false;
    }
}

Graph *hoist(const Graph *graph) {
    size_t table_size = sizeof(int) * ((size_t)graph->node_count + 1);
    Hoist state = {rewriter_new(graph), allocate_bytes(table_size), allocate_bytes(table_size), 0};
    return rewrite(state.rewriter, hoist_node, &state);
}
