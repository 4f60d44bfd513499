// The unary and binary operators, on values that have been evaluated.
#include "typecheck/elaborate/labels.h"

#include <string.h>

enum { MAX_MULTIPLIED_POWER = 8 };

static void expect_type(Elaborator *e, Operator which, Value operand, bool is_right, const char *wanted) {
    if (!is_right)
        FAIL(e, CODE_TYPE, operand.span, "`%s` needs %s, but this is %s", operator_text(which), wanted,
             describe(operand));
}

static void expect_bools(Elaborator *e, Operator which, const Value *operands, int count) {
    for (int i = 0; i < count; i++)
        expect_type(e, which, operands[i], operands[i].kind == VALUE_DATA && operands[i].node->type == FB_BOOL, "bool");
}

static void expect_bits(Elaborator *e, Operator which, const Value *operands, int count) {
    for (int i = 0; i < count; i++) {
        bool has_bits = operands[i].kind == VALUE_DATA && !fb_is_float(operands[i].node->type);
        expect_type(e, which, operands[i], has_bits, "integers or bool");
    }
}

static Value mixed_operation(Elaborator *e, Op op, const Value *operands) {
    return map_operation(e, op, mix_types(e, operands, op_info(op)->arity), operands);
}

Value apply_unary(Elaborator *e, Operator which, Value operand) {
    if (which == OPERATOR_NOT && operand.is_static) return static_bool(e, !operand.node->constant.i);
    if (which == OPERATOR_NOT)
        expect_bools(e, which, &operand, 1);
    else if (which == OPERATOR_BIT_NOT)
        expect_bits(e, which, &operand, 1);
    else
        expect_numbers(e, operator_text(which), &operand, 1);
    return mixed_operation(e, which == OPERATOR_NEGATE ? OP_NEG : OP_NOT, &operand);
}

static Value compare(Elaborator *e, Operator which, const Value *operands) {
    Value left = operands[0], right = operands[1];
    if (which == OPERATOR_EQUAL || which == OPERATOR_NOT_EQUAL) {
        bool wants_equal = which == OPERATOR_EQUAL;
        if (left.kind == VALUE_TYPE && right.kind == VALUE_TYPE)
            return static_bool(e, (left.type == right.type) == wants_equal);
        if (left.kind == VALUE_STRING && right.kind == VALUE_STRING)
            return static_bool(e, (strcmp(left.string, right.string) == 0) == wants_equal);
        return mixed_operation(e, wants_equal ? OP_EQ : OP_NE, operands);
    }
    expect_numbers(e, operator_text(which), operands, 2);
    Op op = which == OPERATOR_LESS || which == OPERATOR_GREATER ? OP_LT : OP_LE;
    Mixed mixed = mix_types(e, operands, 2);
    bool is_reversed = which == OPERATOR_GREATER || which == OPERATOR_GREATER_EQUAL;
    return map_operation(e, op, mixed, is_reversed ? (Value[]){right, left} : operands);
}

typedef struct {
    Op op;
    Mixed mixed;
} IntegerOperation;

static Value with_flexibility(const Elaborator *e, Node *node, Mixed mixed) {
    Value value = data(e, node);
    value.is_flexible = mixed.is_flexible;
    return value;
}

static Value shift_element(Elaborator *e, const Value *elements, const void *context) {
    const IntegerOperation *shift = context;
    Node *bits = coerce(e, elements[0], shift->mixed.type, "this").node;
    Node *count = build_convert(e->at.builder, bits->type, elements[1].node);
    return with_flexibility(e, build_binary(e->at.builder, shift->op, bits, count), shift->mixed);
}

static Value shift(Elaborator *e, Operator which, const Value *operands) {
    for (int i = 0; i < 2; i++) {
        bool is_whole = operands[i].kind == VALUE_DATA && fb_is_integer(operands[i].node->type);
        expect_type(e, which, operands[i], is_whole, "integers");
    }
    IntegerOperation operation = {which == OPERATOR_SHIFT_LEFT ? OP_SHL : OP_SHR,
                                  mix_types(e, operands, operands[0].is_flexible ? 2 : 1)};
    return map_elements(e, operands, 2, shift_element, &operation);
}

static Value divide_element(Elaborator *e, const Value *elements, const void *context) {
    const IntegerOperation *division = context;
    Builder *builder = e->at.builder;
    Node *dividend = coerce(e, elements[0], division->mixed.type, "this").node;
    Node *divisor = coerce(e, elements[1], division->mixed.type, "this").node;
    Node *ok = build_binary(builder, OP_NE, divisor, build_constant(builder, divisor->type, (Scalar){0}));
    const char *message = division->op == OP_FLOOR_DIV ? "division by zero in {0} // 0" : "division by zero in {0} % 0";
    if (!is_integer(ok, 1)) build_check(builder, failure_here(e, "division", message), ok, divisor, 1, &dividend);
    return with_flexibility(e, build_binary(builder, division->op, dividend, divisor), division->mixed);
}

static Value floor_divide(Elaborator *e, Op op, const Value *operands) {
    Mixed mixed = mix_types(e, operands, 2);
    if (fb_is_float(mixed.type)) return call_prelude(e, op == OP_FLOOR_DIV ? "_floor_divide" : "_modulo", operands, 2);
    return map_elements(e, operands, 2, divide_element, &(IntegerOperation){op, mixed});
}

// x ** 0 is still made to read x, as the class checker uses no algebra.
static Node *one_reading(Builder *builder, Node *x) {
    Node *one = build_convert(builder, x->type, build_integer(builder, 1));
    return build_select(builder, build_binary(builder, OP_EQ, x, x), one, one);
}

static Node *integer_power(Builder *builder, Node *base, uint64_t exponent) {
    if (exponent <= 1) return exponent ? base : one_reading(builder, base);
    Node *even = integer_power(builder, build_binary(builder, OP_MUL, base, base), exponent / 2);
    return exponent % 2 ? build_binary(builder, OP_MUL, even, base) : even;
}

// From left to right. Each factor that the count might not reach is taken or left as the program runs.
static Node *repeated_product(Builder *builder, Node *x, Node *count) {
    bool is_known = is_constant(count) && count->high > 0;
    int64_t most = is_constant(count) || count->high > 0 ? count->high : 1; // so that the count is always read
    Node *product = is_known ? x : one_reading(builder, x);
    for (int64_t taken = is_known; taken < most; taken++) {
        Node *longer = build_binary(builder, OP_MUL, product, x);
        Node *is_due = build_binary(builder, OP_LT, build_integer(builder, taken), count);
        product = is_known ? longer : build_select(builder, is_due, longer, product);
    }
    return product;
}

static Value power_element(Elaborator *e, const Value *elements, const void *context) {
    Mixed mixed = *(const Mixed *)context;
    Builder *builder = e->at.builder;
    Value base = coerce(e, elements[0], mixed.type, "this");
    if (fb_is_float(mixed.type))
        return with_flexibility(e, repeated_product(builder, base.node, elements[1].node), mixed);

    Value exponent = coerce(e, elements[1], mixed.type, "this");
    Node *ok = build_binary(builder, OP_LE, build_constant(builder, mixed.type, (Scalar){0}), exponent.node);
    if (is_integer(ok, 1))
        return with_flexibility(e, integer_power(builder, base.node, exponent.node->constant.u), mixed);
    build_check(builder, failure_here(e, "division", "an integer to a negative power: {0} ** {1}"), ok, exponent.node,
                2, (Node *[]){base.node, exponent.node});
    return with_flexibility(e, call_prelude(e, "_integer_power", (Value[]){base, exponent}, 2).node, mixed);
}

static Value power(Elaborator *e, const Value *operands) {
    Mixed mixed = mix_types(e, operands, 2);
    const Node *exponent = operands[1].node;
    bool multiplies = operands[1].is_flexible && exponent->type == FB_I64 && exponent->low >= 0 &&
                      exponent->high <= MAX_MULTIPLIED_POWER;
    if (fb_is_float(mixed.type) && !multiplies) return call_prelude(e, "pow", operands, 2);
    return map_elements(e, operands, 2, power_element, &mixed);
}

static Value arithmetic(Elaborator *e, Operator which, const Value *operands) {
    expect_numbers(e, operator_text(which), operands, 2);
    switch (which) {
    case OPERATOR_ADD: return mixed_operation(e, OP_ADD, operands);
    case OPERATOR_SUBTRACT: return mixed_operation(e, OP_SUB, operands);
    case OPERATOR_MULTIPLY: return mixed_operation(e, OP_MUL, operands);
    case OPERATOR_DIVIDE: return map_operation(e, OP_DIV, mix_as_floats(e, operands, 2), operands);
    case OPERATOR_FLOOR_DIVIDE: return floor_divide(e, OP_FLOOR_DIV, operands);
    case OPERATOR_MODULO: return floor_divide(e, OP_FLOOR_MOD, operands);
    case OPERATOR_POWER: return power(e, operands);
    case OPERATOR_MATMUL: return multiply_matrices(e, operands);
    default: BUG("`%s` is not arithmetic", operator_text(which));
    }
}

Value apply_binary(Elaborator *e, Operator which, Value left, Value right) {
    const Value operands[] = {left, right};
    switch (which) {
    case OPERATOR_OR:
    case OPERATOR_AND:
        expect_bools(e, which, operands, 2);
        return mixed_operation(e, which == OPERATOR_OR ? OP_OR : OP_AND, operands);
    case OPERATOR_EQUAL:
    case OPERATOR_NOT_EQUAL:
    case OPERATOR_LESS:
    case OPERATOR_LESS_EQUAL:
    case OPERATOR_GREATER:
    case OPERATOR_GREATER_EQUAL: return compare(e, which, with_label_codes(e, which, operands, (Value[2]){{0}}));
    case OPERATOR_RANGE: return range_array(e, left, right);
    case OPERATOR_BIT_OR:
    case OPERATOR_BIT_AND:
        expect_bits(e, which, operands, 2);
        return mixed_operation(e, which == OPERATOR_BIT_OR ? OP_OR : OP_AND, operands);
    case OPERATOR_BIT_XOR: expect_bits(e, which, operands, 2); return mixed_operation(e, OP_XOR, operands);
    case OPERATOR_SHIFT_LEFT:
    case OPERATOR_SHIFT_RIGHT: return shift(e, which, operands);
    default: return arithmetic(e, which, operands);
    }
}
