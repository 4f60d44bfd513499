// Finds f32 values that are never subnormal, which need no stand-in on a device that flushes those. A value is *coarse*
// if, whenever it is finite, it is a multiple of a known power of two that is itself normal. Rounding keeps that.
#include "codegen/glsl/emitter.h"

#include <float.h>
#include <math.h>

enum { FINEST = FLT_MIN_EXP - 1, COARSEST = FLT_MAX_EXP, UNKNOWN = FINEST - 1 };

static int unit_of(Shader *shader, const Inst *inst);

static int unit_of_constant(double value) {
    int unit = COARSEST;
    while (isfinite(value) && unit > UNKNOWN && fmod(value, ldexp(1, unit)) != 0) unit--;
    return unit;
}

static int unit_of_operation(Shader *shader, const Inst *inst) {
    Inst *const *x = inst->operands;
    switch (inst->op) {
    case OP_CONVERT: return fb_is_float(x[0]->type.element) ? UNKNOWN : 0;
    case OP_NEG:
    case OP_ABS: return unit_of(shader, x[0]);
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_DIV:
    case OP_SELECT: break;
    default: return UNKNOWN;
    }
    x += inst->op == OP_SELECT;
    int left = unit_of(shader, x[0]), right = unit_of(shader, x[1]);
    if (left == UNKNOWN || right == UNKNOWN) return UNKNOWN;
    if (inst->op == OP_MUL) return left + right;
    if (inst->op != OP_DIV) return left < right ? left : right;
    // A quotient that is not zero has at least the size of the dividend's unit over the divisor.
    return x[1]->kind == INST_CONSTANT && isnormal(x[1]->constant.f) ? left - ilogb(x[1]->constant.f) - FLT_MANT_DIG
                                                                     : UNKNOWN;
}

// The exponent of that power.
static int unit_of(Shader *shader, const Inst *inst) {
    if (inst->type.element != FB_F32 || (inst->kind != INST_CONSTANT && inst->kind != INST_OP)) return UNKNOWN;
    const int *known = map_get(&shader->units, inst);
    if (known) return *known;
    int unit = inst->kind == INST_OP ? unit_of_operation(shader, inst) : unit_of_constant(inst->constant.f);
    unit = unit < FINEST ? UNKNOWN : unit > COARSEST ? COARSEST : unit;
    map_put(&shader->units, inst, duplicate(&unit, sizeof unit));
    return unit;
}

bool is_coarse(Shader *shader, const Inst *inst) { return unit_of(shader, inst) != UNKNOWN; }
