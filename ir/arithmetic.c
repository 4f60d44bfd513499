// Spells out the scalar operations on which processors and languages disagree, once, in terms of those on which they
// agree. An emitter then has no corner cases of its own to get wrong.
#include "ir/writer.h"

#include <math.h>

static Inst *small(const Inst *like, int64_t value) {
    return constant(number_type(like->type.element, 1),
                    scalar_convert((Scalar){.i = value}, FB_I64, like->type.element));
}

// write_op reads two operands before it looks at the operation.
Inst *write_unary(Writer *writer, Op op, Inst *operand) {
    return write_op(writer, op, operand->type.element, (Inst *[3]){operand, operand});
}

Inst *write_binary(Writer *writer, Op op, Inst *left, Inst *right) {
    return write_op(writer, op, op_is_comparison(op) ? FB_BOOL : left->type.element, (Inst *[3]){left, right});
}

Inst *write_binary_with(Writer *writer, Op op, Inst *left, int64_t right) {
    return write_binary(writer, op, left, small(left, right));
}

Inst *write_quotient_up(Writer *writer, Inst *count, Inst *divisor) {
    Inst *last = write_binary(writer, OP_QUOT, write_binary_with(writer, OP_SUB, count, 1), divisor);
    return write_select(writer, write_binary(writer, OP_LT, integer(0), count),
                        write_binary_with(writer, OP_ADD, last, 1), integer(0));
}

Inst *write_select(Writer *writer, Inst *condition, Inst *then, Inst *otherwise) {
    return write_primitive(writer, OP_SELECT, then->type.element, (Inst *[]){condition, then, otherwise});
}

Inst *write_convert(Writer *writer, Op op, FbType type, Inst *operand) {
    return write_op(writer, op, type, (Inst *[3]){operand, operand});
}

static Inst *lesser(Writer *writer, Inst *a, Inst *b) {
    return write_select(writer, write_binary(writer, OP_LT, a, b), a, b);
}

// Each order of comparing gives its second operand for a NaN or for equal values. Or-ing the bits of both answers
// therefore keeps a NaN, and the sign of -0.0.
static Inst *float_minimum(Writer *writer, Inst *a, Inst *b) {
    FbType type = a->type.element, bits = type == FB_F32 ? FB_U32 : FB_U64;
    Inst *first = write_convert(writer, OP_BITCAST, bits, lesser(writer, a, b));
    Inst *second = write_convert(writer, OP_BITCAST, bits, lesser(writer, b, a));
    return write_convert(writer, OP_BITCAST, type, write_binary(writer, OP_OR, first, second));
}

// A NaN fails the comparison, and so is kept. Equal values differ only if they are the two zeros.
static Inst *float_limited(Writer *writer, Op op, Inst *value, Inst *limit) {
    bool wins_ties = limit->constant.f == 0 && (signbit(limit->constant.f) != 0) == (op == OP_MIN);
    Inst *is_past =
        write_binary(writer, wins_ties ? OP_LE : OP_LT, op == OP_MIN ? limit : value, op == OP_MIN ? value : limit);
    return write_select(writer, is_past, limit, value);
}

static Inst *extreme(Writer *writer, Op op, Inst *a, Inst *b) {
    FbType type = a->type.element;
    if (type == FB_BOOL) return write_binary(writer, op == OP_MIN ? OP_AND : OP_OR, a, b);
    if (!fb_is_float(type))
        return op == OP_MIN ? lesser(writer, a, b) : write_select(writer, write_binary(writer, OP_LT, a, b), b, a);
    if (is_known(a) && !isnan(a->constant.f)) return float_limited(writer, op, b, a);
    if (is_known(b) && !isnan(b->constant.f)) return float_limited(writer, op, a, b);
    if (op == OP_MIN) return float_minimum(writer, a, b);
    return write_unary(writer, OP_NEG,
                       float_minimum(writer, write_unary(writer, OP_NEG, a), write_unary(writer, OP_NEG, b)));
}

static Inst *truncating(Writer *writer, Op op, Inst *a, Inst *b) {
    return write_primitive(writer, op, a->type.element, (Inst *[3]){a, write_binary(writer, OP_MAX, b, small(b, 1))});
}

// Divides the magnitudes, which fit the unsigned type even for the lowest value, and then restores the signs.
static Inst *floor_signed(Writer *writer, Op op, Inst *a, Inst *b) {
    FbType type = a->type.element, magnitude = (FbType)(type - FB_I8 + FB_U8);
    Inst *zero = small(a, 0);
    b = write_select(writer, write_binary(writer, OP_EQ, b, zero), small(b, 1), b);
    Inst *quotient =
        truncating(writer, OP_QUOT, write_convert(writer, OP_CONVERT, magnitude, write_unary(writer, OP_ABS, a)),
                   write_convert(writer, OP_CONVERT, magnitude, write_unary(writer, OP_ABS, b)));
    quotient = write_convert(writer, OP_CONVERT, type, quotient);
    Inst *signs_differ = write_binary(writer, OP_LT, write_binary(writer, OP_XOR, a, b), zero);
    quotient = write_select(writer, signs_differ, write_unary(writer, OP_NEG, quotient), quotient);
    Inst *remainder = write_binary(writer, OP_SUB, a, write_binary(writer, OP_MUL, quotient, b));
    Inst *overshoots = write_binary(writer, OP_AND, signs_differ, write_binary(writer, OP_NE, remainder, zero));
    if (op == OP_FLOOR_MOD)
        return write_select(writer, overshoots, write_binary(writer, OP_ADD, remainder, b), remainder);
    return write_binary(writer, OP_SUB, quotient, write_convert(writer, OP_CONVERT, type, overshoots));
}

static Inst *floor_divide(Writer *writer, Op op, Inst *a, Inst *b) {
    bool is_modulo = op == OP_FLOOR_MOD;
    if (is_known(b) && b->constant.i > 0 && (b->constant.u & (b->constant.u - 1)) == 0) {
        if (is_modulo) return write_binary(writer, OP_AND, a, small(b, b->constant.i - 1));
        return write_binary(writer, OP_SHR, a, small(b, __builtin_ctzll(b->constant.u)));
    }
    if (fb_is_signed(a->type.element)) return floor_signed(writer, op, a, b);
    return truncating(writer, is_modulo ? OP_REM : OP_QUOT, a, b);
}

static Inst *distance(Writer *writer, Inst *from, Inst *to) {
    Inst *gap = write_binary(writer, OP_SUB, to, from);
    if (!is_known(from) || from->constant.i < 0)
        gap = write_select(writer, write_binary(writer, OP_LT, gap, integer(0)), integer(INT64_MAX), gap);
    return write_select(writer, write_binary(writer, OP_LT, from, to), gap, integer(0));
}

Inst *write_op(Writer *writer, Op op, FbType type, Inst *const *operands) {
    Inst *a = operands[0], *b = operands[1];
    switch (op) {
    case OP_MIN:
    case OP_MAX: return extreme(writer, op, a, b);
    case OP_FLOOR_DIV:
    case OP_FLOOR_MOD: return floor_divide(writer, op, a, b);
    case OP_QUOT:
    case OP_REM: return truncating(writer, op, a, b);
    case OP_DISTANCE: return distance(writer, a, b);
    case OP_SHL:
    case OP_SHR:
        b = write_binary(writer, OP_AND, b, small(b, 8 * fb_type_size(type) - 1));
        return write_primitive(writer, op, type, (Inst *[3]){a, b});
    case OP_ABS: return fb_is_unsigned(type) ? a : write_primitive(writer, op, type, operands);
    case OP_CONVERT:
        if (type == FB_BOOL && a->type.element != FB_BOOL) return write_binary(writer, OP_NE, a, small(a, 0));
        return write_primitive(writer, op, type, operands);
    default: return write_primitive(writer, op, type, operands);
    }
}
