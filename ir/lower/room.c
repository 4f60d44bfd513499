// Bounds on the lengths inside a nest, such as that of `x[mask]` or of `x[0:i]`. With one, the host can set scratch
// aside, and the nest can be a kernel.
//
// A bound must be in proportion to the program's data, or the scratch might not fit where the arrays themselves would.
// So an interval serves only if it is small, and the lesser of two values only if what bounds it is a length.
#include "ir/lower/shorthand.h"

enum { SMALL_LENGTH = 4096, MAX_DEPTH = 12 };

typedef struct {
    Lowering *l; // NULL if the question is only whether there is a bound
    const Region *level;
} Bounder;

static Inst *joined(const Bounder *bounder, Op op, Inst *a, Inst *b) {
    if (!a || !b) return NULL;
    return bounder->l ? write_binary(bounder->l->host, op, a, b) : a;
}

static bool may_wrap(const Node *node) { return node->low == INT64_MIN && node->high == INT64_MAX; }

static Inst *bound_of(const Bounder *bounder, const Node *node, int depth);

static Inst *bound_of_arithmetic(const Bounder *bounder, const Node *node, int depth) {
    const Node *first = node->operands[0], *last = node->operands[node->operand_count - 1];
    switch (node->op) {
    case OP_ADD:
    case OP_MAX:
        return may_wrap(node)
                   ? NULL
                   : joined(bounder, node->op, bound_of(bounder, first, depth), bound_of(bounder, last, depth));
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
    // What an `if` or a loop decides belongs to an array that may stay in the place of a shorter one.
    bool is_index = node->op == OP_PARAM && node->position == 0 && node->region->bound;
    if (node->op == OP_RESULT || (node->op == OP_PARAM && !is_index)) return NULL;
    if (node->high <= SMALL_LENGTH) return integer(node->high);
    if (depth == 0) return NULL;
    if (is_index) return bound_of(bounder, node->region->bound, depth - 1);
    if (is_count(node)) return bound_of(bounder, node->operands[0], depth - 1);
    if (node->op == OP_CHECK) return bound_of(bounder, node->operands[1], depth - 1);
    return op_is_scalar(node->op) ? bound_of_arithmetic(bounder, node, depth - 1) : NULL;
}

bool has_bound(const Node *length, const Region *level) {
    return bound_of(&(Bounder){NULL, level}, length, MAX_DEPTH) != NULL;
}

// A length may be negative, where its check is inside the kernel.
Inst *room_for(Lowering *l, const Node *length) {
    Inst *bound = bound_of(&(Bounder){l, l->is_host ? NULL : l->launch.level}, length, MAX_DEPTH);
    REQUIRE(bound);
    return write_binary_with(l->host, OP_MAX, bound, 0);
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
