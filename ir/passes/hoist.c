// Moves work out of loops, never out of branches. An empty loop must not fail, so what moves is either harmless, or a
// check that is made to pass when a loop that it left is empty. In that case whatever relied on the check is pinned
// where it was.
#include "ir/passes/passes.h"
#include "ir/passes/rewrite.h"

enum { SMALL_EXTENT = 1024 };

typedef struct {
    Rewriter *rewriter;
    int *pins; // by old id: the depth, in the new graph, that what reads the node must not leave
    int depth; // the answer of depth_needed, in the making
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

static bool is_counted(const Region *region) { return region->kind == REGION_LEVEL || region->kind == REGION_FOR; }

// Whether a counted loop runs at all, built outside it.
static Node *runs(Builder *builder, const Region *loop) {
    if (loop->bound->low > 0) return build_bool(builder, true);
    return build_binary(builder, OP_LT, build_integer(builder, 0), loop->bound);
}

// An array of any other size might be far too large to make for nothing.
static bool is_modest(const Node *generate) {
    int unknown = 0;
    for (int level = 0; level < generate->operand_count; level++)
        unknown += generate->operands[level]->high > SMALL_EXTENT;
    if (generate->operand_count == 1 && !is_constant(generate->operands[0]))
        unknown -= generate->operands[0]->high <= 2 * FB_MAX_INPUT_LENGTH;
    if (unknown == 0) return generate->operand_count <= 2;

    Nodes captures = generate->compound->captures;
    for (int i = 0; i < captures.count; i++) {
        const Node *array = captures.items[i];
        bool is_alike = array->rank == generate->operand_count;
        for (int axis = 0; is_alike && axis < array->rank; axis++)
            is_alike = array->shape[axis] == unchecked(generate->operands[axis]);
        if (is_alike) return true;
    }
    return false;
}

static bool hoist_work(Hoist *hoist, Node *node) {
    Rewriter *rewriter = hoist->rewriter;
    Builder *builder = rewriter->builder;
    if (node->effects || !is_counted(builder->region)) return false;
    int depth = depth_needed(hoist, node);
    bool may_be_wasted = node->op != OP_GENERATE || is_modest(node);

    Region *inside = builder->region;
    Node *is_needed = build_bool(builder, true);
    while (is_counted(builder->region) && builder->region->depth > depth) {
        const Region *loop = builder->region;
        if (!may_be_wasted && loop->bound->low <= 0) break;
        region_leave(builder);
        if (node->op != OP_REDUCE || node->operands[0]->high <= SMALL_EXTENT) continue;
        is_needed = fold_binary(builder, OP_AND, is_needed, runs(builder, loop));
        if (is_needed->region && is_needed->region->depth > depth) depth = is_needed->region->depth;
    }

    // A long reduction that may not be needed gets no elements in that case.
    if (is_constant(is_needed) && is_needed->constant.i) {
        copy_node(rewriter, node);
    } else {
        Node unguarded = *node, extent = {.op = OP_PARAM, .id = rewriter->from->node_count}, *extents[FB_MAX_RANK];
        Node *choice[] = {is_needed, copy_of(rewriter, node->operands[0]), build_integer(builder, 0)};
        set_copy(rewriter, &extent, fold_scalar(builder, OP_SELECT, FB_I64, choice));
        for (int level = 0; level < node->operand_count; level++)
            extents[level] = level ? node->operands[level] : &extent;
        unguarded.operands = extents;
        copy_node(rewriter, &unguarded);
    }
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
    case OP_REDUCE:
    case OP_GENERATE: return hoist_work(hoist, node);
    default: return false;
    }
}

Graph *hoist(const Graph *graph) {
    Hoist state = {.rewriter = rewriter_new(graph),
                   .pins = allocate_bytes(sizeof(int) * ((size_t)graph->node_count + 1))};
    return rewrite(state.rewriter, hoist_node, &state);
}
