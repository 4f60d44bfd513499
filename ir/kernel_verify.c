// Checks the rules of kernel.h: values are visible where they are used, types agree, and only the host allocates or
// launches.
#include "ir/kernel.h"

#include "support/memory.h"

typedef struct {
    const Routine *routine;
    bool *visible;
} Verifier;

#define EXPECT(condition)                                                                                              \
    ((condition) ? (void)0 : BUG("in %s, instruction %d breaks `%s`", verifier->routine->name, inst->id, #condition))

static bool same_type(Type a, Type b) { return a.form == b.form && a.element == b.element && a.lanes == b.lanes; }

static void verify_access(const Verifier *verifier, const Inst *inst, Type value, int mask_at) {
    Type pointer = inst->operands[0]->type, offset = inst->operands[1]->type;
    EXPECT(pointer.form == FORM_POINTER && pointer.element == value.element && offset.element == FB_I64);
    EXPECT(offset.lanes == 1 || offset.lanes == value.lanes);
    if (inst->operand_count > mask_at)
        EXPECT(value.lanes > 1 && same_type(inst->operands[mask_at]->type, (Type){FORM_NUMBER, FB_BOOL, value.lanes}));
}

static void verify_op(const Verifier *verifier, const Inst *inst) {
    EXPECT(!op_needs_expanding(inst->op) && inst->operand_count == op_info(inst->op)->arity);
    bool changes_type = op_is_comparison(inst->op) || inst->op == OP_CONVERT || inst->op == OP_BITCAST;
    Type common = changes_type ? inst->operands[0]->type : inst->type;
    EXPECT(common.lanes == inst->type.lanes);
    for (int i = inst->op == OP_SELECT; i < inst->operand_count; i++)
        EXPECT(same_type(inst->operands[i]->type, common));
}

static void verify_types(const Verifier *verifier, const Inst *inst) {
    bool is_host = verifier->routine->kind == ROUTINE_HOST;
    switch (inst->kind) {
    case INST_OP: verify_op(verifier, inst); break;
    case INST_SET: EXPECT(same_type(inst->operands[0]->type, inst->operands[1]->type)); break;
    case INST_LOAD: verify_access(verifier, inst, inst->type, 2); break;
    case INST_STORE: verify_access(verifier, inst, inst->operands[2]->type, 3); break;
    case INST_IF: EXPECT(same_type(inst->operands[0]->type, (Type){FORM_NUMBER, FB_BOOL, 1})); break;
    case INST_BREAK: EXPECT(inst->target->owner == verifier->routine && verifier->visible[inst->target->id]); break;
    case INST_RUNTIME:
        EXPECT(is_host || (inst->service == SERVICE_FAIL && verifier->routine->kind == ROUTINE_KERNEL));
        break;
    case INST_LAUNCH:
        EXPECT(is_host &&
               inst->operand_count - first_capture(inst) == inst->routine->parameters.count - KERNEL_CAPTURES);
        break;
    case INST_MEMBER:
    case INST_BARRIER:
    case INST_EXCHANGE: EXPECT(verifier->routine->runner == BY_TEAM); break;
    case INST_ATOMIC: verify_access(verifier, inst, (Type){FORM_NUMBER, FB_I64, 1}, 3); break;
    case INST_CALL:
        for (int i = 0; i < inst->operand_count; i++)
            EXPECT(same_type(inst->operands[i]->type, inst->routine->parameters.items[i]->type));
        break;
    default: break;
    }
}

static void set_visible(const Verifier *verifier, Insts insts, bool visible) {
    for (int i = 0; i < insts.count; i++) verifier->visible[insts.items[i]->id] = visible;
}

static void verify_block(const Verifier *verifier, Insts block) {
    for (int i = 0; i < block.count; i++) {
        const Inst *inst = block.items[i];
        for (int k = 0; k < inst->operand_count; k++) {
            const Inst *operand = inst->operands[k];
            EXPECT(!operand->owner || (operand->owner == verifier->routine && verifier->visible[operand->id]));
        }
        verify_types(verifier, inst);
        verifier->visible[inst->id] = true;
        if (inst->kind != INST_IF && inst->kind != INST_LOOP) continue;
        verify_block(verifier, inst->body);
        verify_block(verifier, inst->otherwise);
        verifier->visible[inst->id] = false;
    }
    set_visible(verifier, block, false);
}

void unit_verify(const Unit *unit) {
    for (int i = 0; i < unit->routines.count; i++) {
        const Routine *routine = unit->routines.items[i];
        Verifier verifier = {routine, allocate_bytes((size_t)routine->inst_count + 1)};
        set_visible(&verifier, routine->parameters, true);
        set_visible(&verifier, routine->storage, true);
        verify_block(&verifier, routine->body);
    }
}
