// Bounds on the lengths inside a nest, such as that of `x[mask]` or of `x[0:i]`. With one, the host can set scratch
// aside, and the nest can be a kernel.
//
// A bound must be in proportion to the program's data, or the scratch might not fit where the arrays themselves would.
// So an interval serves only if it is small, and the lesser of two values only if what bounds it is a length.
#include "ir/lower/lowering.h"

enum { SMALL_LENGTH = 4096, MAX_DEPTH = 12, MAX_STEPS = 8, MAX_CARRIED = 16 };

typedef struct {
    Lowering *l; // NULL if the question is only whether there is a bound
    const Region *level;
    const Region *loop; // whose steps are being followed, or NULL
    Inst **carried;     // the bounds on its carried values so far
} Bounder;

static Inst *joined(const Bounder *bounder, Op op, Inst *a, Inst *b) {
    if (!a || !b) return NULL;
    return bounder->l ? write_binary(bounder->l->host, op, a, b) : a;
}

static bool may_wrap(const Node *node) { return node->low == INT64_MIN && node->high == INT64_MAX; }

static Inst *bound_of(const Bounder *bounder, const Node *node, int depth);

// A sum that wraps upwards comes out lower, so it is only the bound that must not.
static Inst *bound_of_sum(const Bounder *bounder, const Node *node, Inst *a, Inst *b) {
    if (may_wrap(node))
        a = joined(bounder, OP_MIN, a,
                   joined(bounder, OP_SUB, integer(INT64_MAX), joined(bounder, OP_MAX, b, integer(0))));
    return joined(bounder, OP_ADD, a, b);
}

// The levels of a pyramid: the most that a carried length reaches in a few steps. One loop is followed at a time.
static Inst *bound_of_carried(const Bounder *bounder, const Node *loop, int position, int depth) {
    const Region *body = last_region(loop);
    int count = body->results.count;
    if (body == bounder->loop) return bounder->carried[position];
    if (bounder->loop || loop->op != OP_FOR || body->bound->high > MAX_STEPS || count > MAX_CARRIED) return NULL;
    Inst *bounds[MAX_CARRIED] = {NULL}, *next[MAX_CARRIED] = {NULL};
    const Bounder inside = {bounder->l, bounder->level, body, bounds};
    for (int i = 0; i < count; i++) {
        const Node *initial = loop->operands[1 + i];
        if (initial->type == FB_I64 && initial->rank == 0) bounds[i] = bound_of(&inside, initial, depth);
    }
    for (int64_t step = 0; step < body->bound->high; step++) {
        for (int i = 0; i < count; i++)
            next[i] = bounds[i] ? bound_of(&inside, body->results.items[i], MAX_DEPTH) : NULL;
        for (int i = 0; i < count; i++) bounds[i] = joined(bounder, OP_MAX, bounds[i], next[i]);
    }
    return bounds[position];
}

static Inst *bound_of_result(const Bounder *bounder, const Node *result, int depth) {
    const Node *owner = result->operands[0];
    if (op_is_nest(owner->op)) return NULL;
    if (owner->op != OP_IF) return bound_of_carried(bounder, owner, result->position, depth);
    Region *const *arms = owner->compound->regions;
    return joined(bounder, OP_MAX, bound_of(bounder, arms[0]->results.items[result->position], depth),
                  bound_of(bounder, arms[1]->results.items[result->position], depth));
}

static Inst *bound_of_arithmetic(const Bounder *bounder, const Node *node, int depth) {
    const Node *first = node->operands[0], *last = node->operands[node->operand_count - 1];
    switch (node->op) {
    case OP_ADD:
        if (first->low < 0 && last->low < INT64_MIN - first->low) return NULL;
        return bound_of_sum(bounder, node, bound_of(bounder, first, depth), bound_of(bounder, last, depth));
    case OP_MAX:
        return may_wrap(node)
                   ? NULL
                   : joined(bounder, OP_MAX, bound_of(bounder, first, depth), bound_of(bounder, last, depth));
    case OP_SUB:
        return may_wrap(node) || last->low < -SMALL_LENGTH
                   ? NULL
                   : joined(bounder, OP_SUB, bound_of(bounder, first, depth), integer(last->low));
    case OP_DISTANCE:
        if (first->low < -SMALL_LENGTH) return NULL;
        return joined(bounder, OP_DISTANCE, integer(first->low), bound_of(bounder, last, depth));
    case OP_SELECT:
        return joined(bounder, OP_MAX, bound_of(bounder, node->operands[1], depth), bound_of(bounder, last, depth));
    case OP_MIN:
        for (int i = 0; i < 2; i++) {
            const Node *operand = node->operands[i];
            Inst *bound =
                is_constant(operand) || operand->high > FB_MAX_INPUT_LENGTH ? NULL : bound_of(bounder, operand, depth);
            if (bound) return bound;
        }
        return NULL;
    case OP_SHR:
    case OP_FLOOR_DIV: {
        if (node->op == OP_FLOOR_DIV && last->low < 0) return NULL;
        Inst *whole = joined(bounder, OP_MAX, bound_of(bounder, first, depth), integer(0));
        return is_constant(last) ? joined(bounder, node->op, whole, integer(last->constant.i)) : whole;
    }
    default: return NULL;
    }
}

static Inst *bound_of(const Bounder *bounder, const Node *node, int depth) {
    if (!bounder->level || is_outside(node, bounder->level))
        return bounder->l ? lane_of(bounder->l, node).value : integer(0);
    if (node->high <= SMALL_LENGTH) return integer(node->high);
    if (depth == 0) return NULL;
    if (node->op == OP_RESULT) return bound_of_result(bounder, node, depth - 1);
    if (node->op == OP_PARAM && node->position == 0 && node->region->bound)
        return bound_of(bounder, node->region->bound, depth - 1);
    if (node->op == OP_PARAM) return bound_of_carried(bounder, node->region->owner, node->position - 1, depth - 1);
    if (is_count(node)) return bound_of(bounder, node->operands[0], depth - 1);
    if (node->op == OP_CHECK) return bound_of(bounder, node->operands[1], depth - 1);
    return op_is_scalar(node->op) ? bound_of_arithmetic(bounder, node, depth - 1) : NULL;
}

bool has_bound(const Node *length, const Region *level) {
    return bound_of(&(Bounder){.level = level}, length, MAX_DEPTH) != NULL;
}

Inst *bound_before(Lowering *l, const Node *length, const Region *level) {
    return bound_of(&(Bounder){.l = l, .level = level}, length, MAX_DEPTH);
}

// A length may be negative, where its check is inside the kernel.
Inst *room_for(Lowering *l, const Node *length) {
    const Region *level = l->is_host ? NULL : l->launch.level;
    bool is_inner = level && !is_outside(length, level);
    Inst *room = is_inner ? map_get(&l->launch.rooms, length) : NULL;
    if (room) return room;
    Inst *bound = bound_before(l, length, level);
    REQUIRE(bound);
    room = write_binary_with(l->host, OP_MAX, bound, 0);
    if (is_inner) map_put(&l->launch.rooms, length, room);
    return room;
}

Inst *room_for_all(Lowering *l, Node *const *lengths, int count, int64_t factor) {
    Inst *factors[FB_MAX_RANK + 1] = {integer(factor)};
    for (int i = 0; i < count; i++) factors[1 + i] = room_for(l, lengths[i]);
    Writer *writer = l->writer;
    l->writer = l->host;
    Inst *product = checked_product(l, factors, 1 + count);
    l->writer = writer;
    return product;
}
