// Scalars, alone or in lanes. An index that is linear across the lanes stays a scalar and a stride for as long as it
// can, so that a load can see that its elements are neighbours.
#include "ir/lower/device/hooks.h"

Lane lane_of(const Lowering *l, const Node *node) {
    if (is_constant(node)) return uniform(constant(number_type(node->type, 1), node->constant));
    REQUIRE(lowered(l, node)->lane.value);
    return lowered(l, node)->lane;
}

Inst *spread(Lowering *l, Lane lane) {
    if (!lane.stride) return lane.value;
    Inst *steps = write_binary(l->writer, OP_MUL, write_iota(l->writer, lane_count(l)), lane.stride);
    return write_binary(l->writer, OP_ADD, lane.value, steps);
}

Inst *inst_of(Lowering *l, const Node *node) { return spread(l, lane_of(l, node)); }

static bool is_vector(Lane lane) { return lane.value->type.lanes > 1; }
static bool is_uniform(Lane lane) { return !is_vector(lane) && !lane.stride; }

static Lane linear(Inst *value, Inst *stride) { return (Lane){value, is_known_as(stride, 0) ? NULL : stride}; }

static Lane add_or_subtract(Lowering *l, Op op, Lane a, Lane b) {
    if (is_vector(a) || is_vector(b)) return uniform(write_binary(l->writer, op, spread(l, a), spread(l, b)));
    Inst *value = write_binary(l->writer, op, a.value, b.value);
    return linear(value,
                  write_binary(l->writer, op, a.stride ? a.stride : integer(0), b.stride ? b.stride : integer(0)));
}

Lane lane_add(Lowering *l, Lane a, Lane b) { return add_or_subtract(l, OP_ADD, a, b); }

Lane lane_times(Lowering *l, Lane a, Inst *factor) {
    Inst *value = write_binary(l->writer, OP_MUL, a.value, factor);
    return a.stride ? linear(value, write_binary(l->writer, OP_MUL, a.stride, factor)) : uniform(value);
}

static bool lower_linear(Lowering *l, const Node *node, Lane *result) {
    if (node->type != FB_I64 || node->operand_count != 2) return false;
    Lane a = lane_of(l, node->operands[0]), b = lane_of(l, node->operands[1]);
    if (node->op == OP_ADD || node->op == OP_SUB)
        *result = add_or_subtract(l, node->op, a, b);
    else if (node->op == OP_MUL && is_uniform(b))
        *result = lane_times(l, a, b.value);
    else if (node->op == OP_MUL && is_uniform(a))
        *result = lane_times(l, b, a.value);
    else
        return false;
    return true;
}

static bool fits_in(const Node *node, int64_t low, int64_t high) { return node->low >= low && node->high <= high; }

// Processors have far more instructions for narrow and unsigned integers, which an interval may allow.
static Inst *lower_narrowed(Lowering *l, const Node *node, Inst *const *x) {
    Writer *writer = l->writer;
    Node *const *operands = node->operands;
    Node *index = NULL, *length = NULL;
    if (node->operand_count == 2 && is_range_test(node, &index, &length) && !is_known(x[0]) && !is_known(x[1])) {
        Inst *limit = length->low < 0 ? write_binary_with(writer, OP_MAX, inst_of(l, length), 0) : inst_of(l, length);
        return write_binary(writer, OP_LT, write_convert(writer, OP_CONVERT, FB_U64, inst_of(l, index)),
                            write_convert(writer, OP_CONVERT, FB_U64, limit));
    }
    if (operands[0]->type != FB_I64) return NULL;
    if (node->op == OP_CONVERT && fb_is_float(node->type) && fits_in(operands[0], INT32_MIN, INT32_MAX))
        return write_convert(writer, OP_CONVERT, node->type, write_convert(writer, OP_CONVERT, FB_I32, x[0]));

    bool is_quotient = node->op == OP_FLOOR_DIV || node->op == OP_QUOT;
    if (!is_quotient && node->op != OP_FLOOR_MOD && node->op != OP_REM) return NULL;
    if (operands[0]->low < 0 || operands[1]->low < 0) return NULL;
    FbType type = operands[0]->high <= UINT32_MAX && operands[1]->high <= UINT32_MAX ? FB_U32 : FB_U64;
    Inst *result = write_binary(writer, is_quotient ? OP_QUOT : OP_REM, write_convert(writer, OP_CONVERT, type, x[0]),
                                write_convert(writer, OP_CONVERT, type, x[1]));
    return write_convert(writer, OP_CONVERT, FB_I64, result);
}

void lower_scalar(Lowering *l, const Node *node) {
    REQUIRE(op_is_scalar(node->op));
    const Node *same = l->lanes ? value_in(l->lanes->middle, node) : NULL;
    if (same) {
        lowered(l, node)->lane = lane_of(l, same);
        return;
    }
    Lane result;
    if (!lower_linear(l, node, &result)) {
        Inst *operands[3] = {NULL};
        for (int i = 0; i < node->operand_count; i++) operands[i] = inst_of(l, node->operands[i]);
        Inst *narrowed = lower_narrowed(l, node, operands);
        result = uniform(narrowed ? narrowed : write_op(l->writer, node->op, node->type, operands));
    }
    if (!result.value->label && result.value->owner == l->writer->routine) result.value->label = node->label;
    lowered(l, node)->lane = result;
}

static Inst *as_shown(Writer *writer, Inst *value) {
    FbType type = value->type.element;
    if (fb_is_float(type)) value = write_convert(writer, OP_BITCAST, type == FB_F32 ? FB_U32 : FB_U64, value);
    return write_convert(writer, OP_CONVERT, FB_I64, value);
}

void fail_unless(Lowering *l, Inst *ok, int site, Inst *const *shown, int count) {
    if (is_known_as(ok, 1)) return;
    write_if(l->writer, write_unary(l->writer, OP_NOT, ok))->is_rare = true;
    Inst *arguments[1 + FB_SITE_VALUES] = {integer(site)};
    for (int i = 0; i < FB_SITE_VALUES; i++) arguments[1 + i] = i < count ? as_shown(l->writer, shown[i]) : integer(0);
    if (l->team.size)
        fail_in_team(l, arguments);
    else
        write_runtime(l->writer, SERVICE_FAIL, void_type(), arguments);
    write_end(l->writer);
}

Inst *under_mask(Lowering *l, Inst *condition) {
    condition = write_widened(l->writer, condition, lane_count(l));
    return current_mask(l) ? write_binary(l->writer, OP_AND, current_mask(l), condition) : condition;
}

void leave_lanes_if(Lowering *l, Inst *condition) {
    Writer *writer = l->writer;
    write_if(writer, condition->type.lanes > 1 ? write_any(writer, under_mask(l, condition)) : condition)->is_rare =
        true;
    write_break(writer, l->lanes->escape);
    write_end(writer);
}

void lower_check(Lowering *l, const Node *node) {
    Inst *ok = inst_of(l, node->operands[0]);
    lowered(l, node)->lane = lane_of(l, node->operands[1]);
    if (is_known_as(ok, 1)) return;
    if (l->lanes) {
        leave_lanes_if(l, write_unary(l->writer, OP_NOT, ok));
        return;
    }
    Inst *shown[FB_SITE_VALUES];
    int count = node->operand_count - 2;
    for (int i = 0; i < count; i++) shown[i] = inst_of(l, node->operands[2 + i]);
    fail_unless(l, ok, site_of_check(&l->sites, node), shown, count);
}

// The choice is made between integers, so that no compiler can take one NaN for another.
Inst *canonical(Lowering *l, Inst *value) {
    Writer *writer = l->writer;
    FbType type = value->type.element, bits = type == FB_F32 ? FB_U32 : FB_U64;
    if (!fb_is_float(type)) return value;
    Inst *quiet = constant(number_type(bits, 1), (Scalar){.u = type == FB_F32 ? 0x7fc00000 : 0x7ff8000000000000});
    Inst *chosen = write_select(writer, write_binary(writer, OP_NE, value, value), quiet,
                                write_convert(writer, OP_BITCAST, bits, value));
    return write_convert(writer, OP_BITCAST, type, chosen);
}
