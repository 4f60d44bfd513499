// Identities of integers and bools. Floats have none here: what holds for the reals does not hold for their bits.
#include "ir/passes/rewrite.h"

static Node *fold_select(Builder *builder, Node *condition, Node *then, Node *otherwise) {
    if (is_constant(condition)) return condition->constant.i ? then : otherwise;
    if (then == otherwise) return then;
    if (then->type != FB_BOOL) return NULL;
    if (is_integer(otherwise, 0)) return fold_binary(builder, OP_AND, condition, then);
    return is_integer(then, 1) ? fold_binary(builder, OP_OR, condition, otherwise) : NULL;
}

static Node *fold_logic(Op op, Node *left, Node *right) {
    if (is_constant(left)) return (bool)left->constant.i == (op == OP_AND) ? right : left;
    if (is_constant(right)) return (bool)right->constant.i == (op == OP_AND) ? left : right;
    return left == right ? left : NULL;
}

// Only reshaping makes QUOT and REM, and only of a position inside an array, so nothing here overflows.
static Node *fold_position(Builder *builder, Op op, Node *position, Node *length) {
    if (op == OP_REM && is_integer(length, 1)) return build_integer(builder, 0);
    if (position->op != OP_ADD) return NULL;
    Node *rows = position->operands[0], *column = position->operands[1];
    if (rows->op != OP_MUL || !known_equal(rows->operands[1], length) || !known_in_range(column, length, NULL))
        return NULL;
    return op == OP_QUOT ? rows->operands[0] : column;
}

// (p quot m) * m + p rem m is p.
static Node *fold_recombination(const Node *rows, const Node *column) {
    if (rows->op != OP_MUL || column->op != OP_REM || rows->operands[0]->op != OP_QUOT) return NULL;
    Node *const *divided = rows->operands[0]->operands;
    bool is_same = divided[0] == column->operands[0] && divided[1] == column->operands[1];
    return is_same && known_equal(rows->operands[1], divided[1]) ? divided[0] : NULL;
}

static Node *fold_index(Builder *builder, Op op, Node *left, Node *right) {
    switch (op) {
    case OP_ADD: return fold_recombination(left, right);
    case OP_SUB: return left == right ? build_integer(builder, 0) : NULL;
    case OP_MUL: return is_integer(left, 0) || is_integer(right, 0) ? build_integer(builder, 0) : NULL;
    case OP_QUOT:
    case OP_REM: return fold_position(builder, op, left, right);
    default: return NULL;
    }
}

Node *fold_scalar(Builder *builder, Op op, FbType type, Node *const *operands) {
    Node *folded = NULL;
    if (op == OP_SELECT)
        folded = fold_select(builder, operands[0], operands[1], operands[2]);
    else if (type == FB_BOOL && (op == OP_AND || op == OP_OR))
        folded = fold_logic(op, operands[0], operands[1]);
    else if (op == OP_LT && operands[0]->type == FB_I64 && operands[0]->low >= operands[1]->high)
        folded = build_bool(builder, false);
    else if (type == FB_I64 && op_info(op)->arity == 2)
        folded = fold_index(builder, op, operands[0], operands[1]);
    return folded ? folded : build_scalar(builder, op, type, operands);
}

Node *fold_binary(Builder *builder, Op op, Node *left, Node *right) {
    return fold_scalar(builder, op, op_is_comparison(op) ? FB_BOOL : left->type, (Node *[3]){left, right});
}
