// Finds, outside a nest, a length of its element that does not depend on its indices.
//
// The nest may be empty, and then it must not fail. So only work that follows no check is moved out. The rest stays,
// and is copied outside with an `if` in place of each check: `zeros(sizes[k])` has the lifted length
// `if k is in range { sizes[k] } else { 0 }`. Where that gives 0 for want of a check, a nest that is not empty fails.
#include "typecheck/elaborate/elaborator.h"

enum { MAX_GUARDS = 64 }; // each is a branch inside the last

typedef struct {
    const Nest *nest;
    Map seen, stays;
    Nodes moved, copied; // each after those that it reads
    int guard_count;
    bool follows_check; // the node being visited does, by its inputs so far
    bool is_stuck;
} Lift;

// A copy of an order-sensitive operation might come to another value than the original.
static void refuse_order(Node *node, void *context) {
    Lift *lift = context;
    lift->is_stuck |= is_order_sensitive(node);
}

static void plan_copy(Lift *lift, Node *node) {
    map_put(&lift->stays, node, node);
    PUSH(lift->copied, node);
    lift->is_stuck |= node->op == OP_CHECK && ++lift->guard_count > MAX_GUARDS;
    refuse_order(node, lift);
    for (int r = 0; op_has_regions(node->op) && r < node->compound->region_count; r++)
        each_node(node->compound->regions[r], refuse_order, lift);
}

static void plan(Node *node, void *context) {
    Lift *lift = context;
    node = producer_of(node);
    if (lift->is_stuck || is_outside(node, lift->nest->levels[0])) return;
    if (map_get(&lift->seen, node)) {
        lift->follows_check |= map_get(&lift->stays, node) != NULL;
        return;
    }
    map_put(&lift->seen, node, node);
    lift->is_stuck = node->op == OP_PARAM || (node->effects && node->op != OP_CHECK);

    bool reader_follows_check = lift->follows_check;
    lift->follows_check = node->op == OP_CHECK;
    each_input(node, plan, lift);
    if (lift->is_stuck) return;
    if (lift->follows_check)
        plan_copy(lift, node);
    else
        PUSH(lift->moved, node);
    lift->follows_check |= reader_follows_check;
}

// What is still to be copied.
typedef struct {
    Nodes nodes;
    int next;
    Node *length;
    Map *copies;
} Rest;

static Value no_length(Elaborator *e, const void *context) {
    (void)context;
    return data(e, build_integer(e->at.builder, 0));
}

static Value copy_rest(Elaborator *e, const void *context) {
    Rest rest = *(const Rest *)context;
    while (rest.next < rest.nodes.count) {
        Node *node = rest.nodes.items[rest.next++];
        take_step(e);
        if (node->op == OP_CHECK) {
            map_put(rest.copies, node, copy_or_self(rest.copies, node->operands[1]));
            return branch(e, copy_or_self(rest.copies, node->operands[0]), copy_rest, no_length, &rest);
        }
        build_copy(e->at.builder, node, rest.copies);
    }
    return data(e, copy_or_self(rest.copies, rest.length));
}

Node *lift_length(Elaborator *e, const Nest *nest, Node *length) {
    Builder *builder = e->at.builder;
    const Region *first = nest->levels[0];
    Node *zero = build_integer(builder, 0);
    if (!is_outside(length, first)) length = build_difference(builder, length, zero);
    // The check that keeps it from being negative stays inside, and does not run if the nest is empty.
    if (builder->region->effects & EFFECT_FAILS) length = build_binary(builder, OP_DISTANCE, zero, length);

    Lift lift = {.nest = nest};
    plan(length, &lift);
    if (lift.is_stuck) return NULL;
    for (int i = 0; i < lift.moved.count; i++) node_move(lift.moved.items[i], first->parent);
    if (lift.copied.count == 0) return length;

    Region *inside = builder->region;
    builder->region = first->parent;
    Map copies = {0};
    length = copy_rest(e, &(Rest){lift.copied, 0, length, &copies}).node;
    builder->region = inside;
    return length;
}
