// The table of operations, and the meaning of the scalar ones.
//
// Integers are computed in 64 bits and then wrapped to their type. An f32 sum, difference, product, quotient or root
// is computed as a double and rounded again, which is the same as rounding once because a double has more than twice
// an f32's digits. That does not hold for fma, or for a conversion from a 64-bit integer.
#include "ir/ops.h"

#include "support/memory.h"
#include "support/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const OpInfo *op_info(Op op) {
#define OP_ROW(op, name, arity, cost) [op] = {name, arity, cost},
    static const OpInfo table[] = {SCALAR_OPS(OP_ROW) GRAPH_OPS(OP_ROW)};
#undef OP_ROW
    return &table[op];
}

const char *reduction_name(Reduction reduction) {
    static const char *const names[] = {"sum", "prod", "min", "max", "fsum", "fmean", "argmin", "argmax"};
    return names[reduction];
}

const char *order_name(Order order) {
    static const char *const names[] = {"any", "free", "tree", "serial"};
    return names[order];
}

static int width_of(FbType type) { return type == FB_BOOL ? 1 : 8 * fb_type_size(type); }

static Scalar wrapped(uint64_t bits, FbType type) {
    int spare = 64 - width_of(type);
    if (fb_is_signed(type)) return (Scalar){.i = (int64_t)(bits << spare) >> spare};
    return (Scalar){.u = bits << spare >> spare};
}

static Scalar rounded(double value, FbType type) { return (Scalar){.f = type == FB_F32 ? (float)value : value}; }

Scalar scalar_lowest(FbType type) {
    if (fb_is_float(type)) return (Scalar){.f = -INFINITY};
    return wrapped(fb_is_signed(type) ? UINT64_C(1) << (width_of(type) - 1) : 0, type);
}

Scalar scalar_highest(FbType type) {
    if (fb_is_float(type)) return (Scalar){.f = INFINITY};
    return wrapped(~scalar_lowest(type).u, type);
}

Scalar reduction_identity(Reduction reduction, FbType type) {
    switch (reduction) {
    case REDUCE_FSUM:
    case REDUCE_FMEAN:
    case REDUCE_SUM: return fb_is_float(type) ? (Scalar){.f = -0.0} : (Scalar){.i = 0};
    case REDUCE_PRODUCT: return fb_is_float(type) ? (Scalar){.f = 1} : (Scalar){.i = 1};
    case REDUCE_MIN:
    case REDUCE_ARGMIN: return scalar_highest(type);
    case REDUCE_MAX:
    case REDUCE_ARGMAX: return scalar_lowest(type);
    }
    BUG("unknown reduction");
}

uint64_t scalar_bits(Scalar value, FbType type) {
    if (type != FB_F32) return value.u;
    float narrow = (float)value.f;
    uint32_t bits = 0;
    memcpy(&bits, &narrow, sizeof bits);
    return bits;
}

Scalar scalar_from_bits(uint64_t bits, FbType type) {
    if (type == FB_F64) return (Scalar){.u = bits};
    if (type != FB_F32) return wrapped(bits, type);
    uint32_t low = (uint32_t)bits;
    float narrow = 0;
    memcpy(&narrow, &low, sizeof narrow);
    return (Scalar){.f = narrow};
}

const char *scalar_text(Scalar value, FbType type) {
    if (type == FB_BOOL) return value.i ? "true" : "false";
    if (fb_is_float(type)) return format(type == FB_F32 ? "%.9g" : "%.17g", value.f);
    return fb_is_signed(type) ? format("%" PRId64, value.i) : format("%" PRIu64, value.u);
}

static Scalar saturated(double value, FbType type) {
    if (isnan(value)) return (Scalar){.i = 0};
    double limit = ldexp(1, width_of(type) - fb_is_signed(type));
    if (value >= limit) return scalar_highest(type);
    if (value <= (fb_is_signed(type) ? -limit : 0)) return scalar_lowest(type);
    return fb_is_signed(type) ? (Scalar){.i = (int64_t)value} : (Scalar){.u = (uint64_t)value};
}

Scalar scalar_convert(Scalar value, FbType from, FbType to) {
    if (to == FB_BOOL) return (Scalar){.i = fb_is_float(from) ? value.f != 0 : value.i != 0};
    if (fb_is_float(from)) return fb_is_float(to) ? rounded(value.f, to) : saturated(value.f, to);
    if (to == FB_F32) return (Scalar){.f = from == FB_U64 ? (float)value.u : (float)value.i};
    if (to == FB_F64) return (Scalar){.f = from == FB_U64 ? (double)value.u : (double)value.i};
    return wrapped(value.u, to);
}

static double float_extreme(double a, double b, bool lower) {
    if (isnan(a) || isnan(b)) return NAN;
    bool a_is_below = a < b || (a == b && signbit(a));
    return a_is_below == lower ? a : b;
}

static double float_apply(Op op, FbType type, const Scalar *x) {
    switch (op) {
    case OP_ADD: return x[0].f + x[1].f;
    case OP_SUB: return x[0].f - x[1].f;
    case OP_MUL: return x[0].f * x[1].f;
    case OP_DIV: return x[0].f / x[1].f;
    case OP_NEG: return -x[0].f;
    case OP_ABS: return fabs(x[0].f);
    case OP_MIN: return float_extreme(x[0].f, x[1].f, true);
    case OP_MAX: return float_extreme(x[0].f, x[1].f, false);
    case OP_SQRT: return sqrt(x[0].f);
    case OP_FMA:
        return type == FB_F32 ? fmaf((float)x[0].f, (float)x[1].f, (float)x[2].f) : fma(x[0].f, x[1].f, x[2].f);
    case OP_FLOOR: return floor(x[0].f);
    case OP_CEIL: return ceil(x[0].f);
    case OP_TRUNC: return trunc(x[0].f);
    case OP_ROUND: return nearbyint(x[0].f);
    default: BUG("%s of floats", op_info(op)->name);
    }
}

static uint64_t integer_divide(Op op, bool is_signed, Scalar a, Scalar b) {
    bool wants_quotient = op == OP_FLOOR_DIV || op == OP_QUOT;
    bool floors = op == OP_FLOOR_DIV || op == OP_FLOOR_MOD;
    if (b.i == 0 || (is_signed && !floors && b.i < 0)) b.i = 1;
    if (!is_signed) return wants_quotient ? a.u / b.u : a.u % b.u;
    if (b.i == -1) return wants_quotient ? -a.u : 0;
    int64_t quotient = a.i / b.i, remainder = a.i % b.i;
    if (floors && remainder != 0 && (remainder < 0) != (b.i < 0)) {
        quotient -= 1;
        remainder += b.i;
    }
    return (uint64_t)(wants_quotient ? quotient : remainder);
}

static uint64_t integer_apply(Op op, FbType type, const Scalar *x) {
    bool is_signed = fb_is_signed(type);
    uint64_t shift_mask = (uint64_t)width_of(type) - 1;
    switch (op) {
    case OP_ADD: return x[0].u + x[1].u;
    case OP_SUB: return x[0].u - x[1].u;
    case OP_MUL: return x[0].u * x[1].u;
    case OP_FLOOR_DIV:
    case OP_FLOOR_MOD:
    case OP_QUOT:
    case OP_REM: return integer_divide(op, is_signed, x[0], x[1]);
    case OP_DISTANCE: {
        uint64_t length = x[1].i > x[0].i ? x[1].u - x[0].u : 0;
        return length > INT64_MAX ? INT64_MAX : length;
    }
    case OP_NEG: return -x[0].u;
    case OP_ABS: return is_signed && x[0].i < 0 ? -x[0].u : x[0].u;
    case OP_MIN:
    case OP_MAX: return (is_signed ? x[0].i < x[1].i : x[0].u < x[1].u) == (op == OP_MIN) ? x[0].u : x[1].u;
    case OP_AND: return x[0].u & x[1].u;
    case OP_OR: return x[0].u | x[1].u;
    case OP_XOR: return x[0].u ^ x[1].u;
    case OP_NOT: return ~x[0].u;
    case OP_SHL: return x[0].u << (x[1].u & shift_mask);
    case OP_SHR: return is_signed ? (uint64_t)(x[0].i >> (x[1].u & shift_mask)) : x[0].u >> (x[1].u & shift_mask);
    default: BUG("%s of integers", op_info(op)->name);
    }
}

static bool compare(Op op, FbType type, Scalar a, Scalar b) {
    bool equal = fb_is_float(type) ? a.f == b.f : a.u == b.u;
    if (op == OP_EQ || op == OP_NE) return equal == (op == OP_EQ);
    if (op == OP_LE && equal) return true;
    if (fb_is_float(type)) return a.f < b.f;
    return fb_is_signed(type) ? a.i < b.i : a.u < b.u;
}

Scalar scalar_apply(Op op, FbType type, FbType from, const Scalar *operands) {
    if (op == OP_SELECT) return operands[operands[0].i ? 1 : 2];
    if (op == OP_CONVERT) return scalar_convert(operands[0], from, type);
    if (op == OP_BITCAST) return scalar_from_bits(scalar_bits(operands[0], from), type);
    if (op_is_comparison(op)) return (Scalar){.i = compare(op, from, operands[0], operands[1])};
    if (fb_is_float(type)) return rounded(float_apply(op, type, operands), type);
    return wrapped(integer_apply(op, type, operands), type);
}

Op combining_op(Reduction reduction) {
    static const Op ops[] = {OP_ADD, OP_MUL, OP_MIN, OP_MAX, OP_ADD, OP_ADD, OP_MIN, OP_MAX};
    return ops[reduction];
}
