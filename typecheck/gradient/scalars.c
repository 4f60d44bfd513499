// The derivatives of scalar operations and of the prelude's scalar functions, with the bumps that stand in for jumps.
#include "typecheck/gradient/gradient.h"

#include <math.h>
#include <string.h>

static Node *times(Gradient *d, Node *adjoint, Node *factor) {
    if (is_constant(adjoint) && adjoint->constant.f == 1) return factor;
    return build_binary(d->builder, OP_MUL, adjoint, factor);
}

static Node *only_if(Gradient *d, Node *condition, Node *value) {
    return build_select(d->builder, condition, value, zero_of(d, value->type));
}

// What nothing depends on adds nothing, even where its slope is not finite. An adjoint of 0 still has a derivative of
// its own, which an outer gradient must reach.
static Node *unless_unused(Gradient *d, Node *adjoint, Node *product) {
    Node *is_used = build_binary(d->builder, OP_NE, adjoint, zero_of(d, adjoint->type));
    if (is_integer(is_used, 1)) return product;
    if (d->is_nested)
        is_used = build_binary(d->builder, OP_OR, is_used, build_binary(d->builder, OP_EQ, product, product));
    return only_if(d, is_used, product);
}

Node *times_slope(Gradient *d, Node *adjoint, Node *slope) {
    return unless_unused(d, adjoint, times(d, adjoint, slope));
}

static Node *times_operand(Gradient *d, Node *adjoint, Node *operand) {
    Node *factor = build_convert(d->builder, adjoint->type, recall(d, operand));
    bool is_finite = is_constant(factor) && isfinite(factor->constant.f);
    return (d->has_select && !is_finite ? times_slope : times)(d, adjoint, factor);
}

static Node *negated(Gradient *d, Node *value) { return build_unary(d->builder, OP_NEG, value); }

static void add_converted(Gradient *d, Node *target, Node *adjoint) {
    if (is_active(d, target)) add_whole(d, target, build_convert(d->builder, adjoint_type(target), adjoint));
}

// A bump of 0 is off, whatever the adjoint.
static Node *times_bump(Gradient *d, Node *adjoint, Node *bump) {
    adjoint = build_convert(d->builder, bump->type, adjoint);
    return unless_unused(d, bump, times(d, adjoint, bump));
}

static Node *ask_slope(Gradient *d, const char *name, Node *x, Node *y) {
    return ask_prelude(d, name, NODES(x, y, recall(d, d->temperature))).node;
}

// A threshold on a mask repeats the jump that made the mask, so it passes the derivative on.
static void work_back_step(Gradient *d, Node *edge, Node *x, Node *adjoint) {
    for (int side = 0; side < 2; side++) {
        Node *mask = side ? edge : x;
        if (!is_fixed_at(d, side ? x : edge, 0.5) || !is_mask(d, mask)) continue;
        add_converted(d, mask, side ? negated(d, adjoint) : adjoint);
        return;
    }
    Node *share = times_bump(d, adjoint, ask_slope(d, "_bump_between", recall(d, edge), recall(d, x)));
    add_whole(d, x, share);
    add_whole(d, edge, negated(d, share));
}

// Also `and` and `or`.
static void work_back_extreme(Gradient *d, const Node *node, Node *adjoint) {
    bool is_minimum = node->op == OP_MIN || node->op == OP_AND;
    for (int side = 1; side >= 0; side--) {
        if (!is_active(d, node->operands[side])) continue;
        Node *own = build_convert(d->builder, adjoint->type, recall(d, node->operands[side]));
        Node *other = build_convert(d->builder, adjoint->type, recall(d, node->operands[!side]));
        add_whole(
            d, node->operands[side],
            ask_prelude(d, is_minimum ? "_share_of_minimum" : "_share_of_maximum", NODES(adjoint, own, other)).node);
    }
}

static void work_back_select(Gradient *d, const Node *node, Node *adjoint) {
    Builder *builder = d->builder;
    Node *const *x = node->operands, *condition = recall(d, x[0]), *zero = zero_of(d, adjoint->type);
    add_whole(d, x[2], build_select(builder, condition, zero, adjoint));
    add_whole(d, x[1], build_select(builder, condition, adjoint, zero));
    if (!is_active(d, x[0])) return;
    Node *sides[] = {build_convert(builder, adjoint->type, recall(d, x[1])),
                     build_convert(builder, adjoint->type, recall(d, x[2]))};
    add_converted(d, x[0], times_slope(d, adjoint, ask_prelude(d, "_finite_gap", NODES(sides[0], sides[1])).node));
}

static _Noreturn void refuse_bits(const Gradient *d, const Node *node) {
    refuse(d, node, "a float that is made from the `bits` of another",
           "give it a derivative with `with_slope(y, x, d)`, or none with `stop_grad(y)`");
}

// The prelude has `_slope_NAME(arguments..., result)`, with one slope for each argument.
static void work_back_call(Gradient *d, Node *node, Node *adjoint) {
    const char *name = node->function->name;
    if (strcmp(name, "step") == 0) {
        work_back_step(d, node->operands[0], node->operands[1], adjoint);
        return;
    }
    Nodes arguments = {0};
    for (int i = 0; i < node->operand_count; i++) PUSH(arguments, recall(d, node->operands[i]));
    PUSH(arguments, recall(d, node));
    bool is_soft = family_of(node) || (strcmp(name, "_modulo") == 0 && d->soft & SOFT_STAIRCASE);
    if (is_soft) PUSH(arguments, recall(d, d->temperature));
    Value slopes = ask_prelude(d, format("_slope_%s", name + (name[0] == '_')), arguments);
    for (int i = node->operand_count - 1; i >= 0; i--) {
        Node *slope =
            coerce(d->e, slopes.kind == VALUE_TUPLE ? slopes.parts.items[i] : slopes, node->type, "a slope").node;
        if (is_active(d, node->operands[i]))
            add_whole(d, node->operands[i], (family_of(node) ? times_bump : times_slope)(d, adjoint, slope));
    }
}

static void work_back_product(Gradient *d, const Node *node, Node *adjoint) {
    Node *const *x = node->operands;
    if (node->op == OP_FMA) add_whole(d, x[2], adjoint);
    for (int side = 1; side >= 0; side--)
        if (is_active(d, x[side])) add_whole(d, x[side], times_operand(d, adjoint, x[!side]));
}

void work_back_scalar(Gradient *d, Node *node, Node *adjoint) {
    Builder *builder = d->builder;
    Node *const *x = node->operands;
    switch (node->op) {
    case OP_ADD:
    case OP_SUB:
        add_whole(d, x[1], node->op == OP_ADD ? adjoint : negated(d, adjoint));
        add_whole(d, x[0], adjoint);
        break;
    case OP_MUL:
    case OP_FMA: work_back_product(d, node, adjoint); break;
    case OP_DIV: {
        Node *share = build_binary(builder, OP_DIV, adjoint, recall(d, x[1]));
        add_whole(d, x[1], unless_unused(d, adjoint, negated(d, times(d, share, recall(d, node)))));
        add_whole(d, x[0], unless_unused(d, adjoint, share));
        break;
    }
    case OP_NEG:
    case OP_NOT: add_whole(d, x[0], negated(d, adjoint)); break;
    case OP_ABS:
        add_whole(d, x[0],
                  d->soft & SOFT_STEP && is_mask(d, x[0])
                      ? adjoint
                      : ask_prelude(d, "_share_of_abs", NODES(adjoint, recall(d, x[0]))).node);
        break;
    case OP_SQRT: {
        Node *root = recall(d, node);
        add_whole(d, x[0],
                  unless_unused(d, adjoint,
                                build_binary(builder, OP_DIV, adjoint, build_binary(builder, OP_ADD, root, root))));
        break;
    }
    case OP_MIN:
    case OP_MAX:
    case OP_AND:
    case OP_OR: work_back_extreme(d, node, adjoint); break;
    case OP_FLOOR:
    case OP_CEIL:
    case OP_TRUNC:
    case OP_ROUND:
        add_whole(
            d, x[0],
            times_bump(d, adjoint, ask_slope(d, format("_slope_%s", op_info(node->op)->name), recall(d, x[0]), NULL)));
        break;
    case OP_LT:
    case OP_LE: work_back_step(d, x[0], x[1], adjoint); break;
    case OP_SELECT: work_back_select(d, node, adjoint); break;
    case OP_CALL: work_back_call(d, node, adjoint); break;
    case OP_CONVERT:
        if (is_from_bits(d, x[0])) refuse_bits(d, node);
        add_converted(d, x[0], adjoint);
        break;
    case OP_BITCAST:
        if (is_from_bits(d, x[0])) refuse_bits(d, node);
        break;
    default: BUG("no derivative of %s", op_info(node->op)->name);
    }
}
