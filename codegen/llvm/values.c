// Types, constants and arithmetic in LLVM IR. No instruction gets a fast-math flag: whatever a free reduction may
// regroup or fuse, lowering has already written out.
#include "codegen/llvm/translate.h"

#include "support/memory.h"

#include <string.h>

static LLVMTypeRef with_lanes(LLVMTypeRef element, int lanes) {
    return lanes == 1 ? element : LLVMVectorType(element, (unsigned)lanes);
}

LLVMTypeRef stored_type(const Translator *t, FbType element, int lanes) {
    if (element == FB_F32) return with_lanes(LLVMFloatTypeInContext(t->context), lanes);
    if (element == FB_F64) return with_lanes(LLVMDoubleTypeInContext(t->context), lanes);
    return with_lanes(LLVMIntTypeInContext(t->context, 8U * (unsigned)fb_type_size(element)), lanes);
}

LLVMTypeRef llvm_type(const Translator *t, Type type) {
    if (type.form == FORM_VOID) return LLVMVoidTypeInContext(t->context);
    if (type.form != FORM_NUMBER) return LLVMPointerTypeInContext(t->context, 0);
    if (type.element == FB_BOOL) return with_lanes(LLVMInt1TypeInContext(t->context), type.lanes);
    return stored_type(t, type.element, type.lanes);
}

LLVMValueRef llvm_integer(const Translator *t, int bits, int64_t value) {
    return LLVMConstInt(LLVMIntTypeInContext(t->context, (unsigned)bits), (unsigned long long)value, true);
}

static LLVMValueRef scalar_constant(LLVMTypeRef type, FbType element, Scalar value) {
    return fb_is_float(element) ? LLVMConstReal(type, value.f) : LLVMConstInt(type, value.u, fb_is_signed(element));
}

LLVMValueRef value_of(const Translator *t, const Inst *inst) {
    if (inst->kind == INST_TABLE) return map_get(&t->globals, inst);
    if (inst->kind != INST_CONSTANT) return t->values[inst->id];

    Type one = {FORM_NUMBER, inst->type.element, 1};
    LLVMValueRef scalar = scalar_constant(llvm_type(t, one), one.element, inst->constant);
    if (inst->type.lanes == 1) return scalar;
    LLVMValueRef *lanes = NEW_ARRAY(LLVMValueRef, inst->type.lanes);
    for (int i = 0; i < inst->type.lanes; i++) lanes[i] = scalar;
    return LLVMConstVector(lanes, (unsigned)inst->type.lanes);
}

LLVMValueRef translate_table(const Translator *t, const Inst *table) {
    LLVMTypeRef type = stored_type(t, table->type.element, 1);
    LLVMValueRef *elements = NEW_ARRAY(LLVMValueRef, table->table.length);
    for (int i = 0; i < table->table.length; i++)
        elements[i] = scalar_constant(type, table->type.element, table->table.elements[i]);
    LLVMValueRef contents = LLVMConstArray2(type, elements, (uint64_t)table->table.length);
    LLVMValueRef global = LLVMAddGlobalInAddressSpace(t->module, LLVMTypeOf(contents), "table",
                                                      is_for_gpu(t->machine) ? GLOBAL_SPACE : 0);
    LLVMSetInitializer(global, contents);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    return LLVMConstPointerCast(global, llvm_type(t, table->type));
}

LLVMValueRef call_intrinsic(const Translator *t, const char *name, LLVMTypeRef *overloads, int overload_count,
                            LLVMValueRef *arguments, int argument_count) {
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    LLVMValueRef function = LLVMGetIntrinsicDeclaration(t->module, id, overloads, (size_t)overload_count);
    return LLVMBuildCall2(t->builder, LLVMGlobalGetValueType(function), function, arguments, (unsigned)argument_count,
                          "");
}

static LLVMValueRef translate_conversion(const Translator *t, const Inst *inst, LLVMValueRef value) {
    FbType from = inst->operands[0]->type.element, to = inst->type.element;
    LLVMTypeRef type = llvm_type(t, inst->type);
    if (fb_is_float(from) && fb_is_float(to)) return LLVMBuildFPCast(t->builder, value, type, "");
    if (fb_is_float(to)) return (fb_is_signed(from) ? LLVMBuildSIToFP : LLVMBuildUIToFP)(t->builder, value, type, "");
    if (!fb_is_float(from)) return LLVMBuildIntCast2(t->builder, value, type, fb_is_signed(from), "");
    // The plain conversion is poison out of range; this one saturates and makes NaN 0.
    const char *name = fb_is_signed(to) ? "llvm.fptosi.sat" : "llvm.fptoui.sat";
    return call_intrinsic(t, name, (LLVMTypeRef[]){type, LLVMTypeOf(value)}, 2, &value, 1);
}

static LLVMValueRef fenced(const Translator *t, LLVMValueRef value) {
    return call_intrinsic(t, "llvm.arithmetic.fence", (LLVMTypeRef[]){LLVMTypeOf(value)}, 1, &value, 1);
}

// Except for x86, LLVM turns `select(x < 0, x, 0)` into a minimum that keeps -0, unless a fence hides that the values
// compared are those chosen.
static void keep_zeros_equal(const Translator *t, const Inst *inst, LLVMValueRef *x) {
    int side = inst->operands[1]->kind == INST_CONSTANT;
    bool may_be_zero = inst->operands[side]->kind != INST_CONSTANT || inst->operands[side]->constant.f == 0;
    if (may_be_zero && inst->op >= OP_LT && strncmp(t->machine->triple, "x86", 3) != 0) x[side] = fenced(t, x[side]);
}

static LLVMValueRef translate_comparison(const Translator *t, const Inst *inst, LLVMValueRef *x) {
    static const LLVMRealPredicate reals[] = {LLVMRealOEQ, LLVMRealUNE, LLVMRealOLT, LLVMRealOLE};
    static const LLVMIntPredicate signs[] = {LLVMIntEQ, LLVMIntNE, LLVMIntSLT, LLVMIntSLE};
    static const LLVMIntPredicate others[] = {LLVMIntEQ, LLVMIntNE, LLVMIntULT, LLVMIntULE};
    FbType type = inst->operands[0]->type.element;
    unsigned which = inst->op - OP_EQ;
    if (!fb_is_float(type))
        return LLVMBuildICmp(t->builder, (fb_is_signed(type) ? signs : others)[which], x[0], x[1], "");
    keep_zeros_equal(t, inst, x);
    return LLVMBuildFCmp(t->builder, reals[which], x[0], x[1], "");
}

static LLVMValueRef translate_op(const Translator *t, const Inst *inst, LLVMValueRef *x) {
    // By kind of type: float, signed, unsigned.
    static const LLVMOpcode opcodes[OP_CONSTANT][3] = {
        [OP_ADD] = {LLVMFAdd, LLVMAdd, LLVMAdd}, [OP_SUB] = {LLVMFSub, LLVMSub, LLVMSub},
        [OP_MUL] = {LLVMFMul, LLVMMul, LLVMMul}, [OP_DIV] = {LLVMFDiv},
        [OP_QUOT] = {[1] = LLVMSDiv, LLVMUDiv},  [OP_REM] = {[1] = LLVMSRem, LLVMURem},
        [OP_AND] = {[1] = LLVMAnd, LLVMAnd},     [OP_OR] = {[1] = LLVMOr, LLVMOr},
        [OP_XOR] = {[1] = LLVMXor, LLVMXor},     [OP_SHL] = {[1] = LLVMShl, LLVMShl},
        [OP_SHR] = {[1] = LLVMAShr, LLVMLShr},
    };
    // The runtime sets the default rounding mode, under which nearbyint sends ties to even.
    static const char *const intrinsics[OP_CONSTANT] = {
        [OP_ABS] = "llvm.fabs",  [OP_SQRT] = "llvm.sqrt",   [OP_FMA] = "llvm.fma",         [OP_FLOOR] = "llvm.floor",
        [OP_CEIL] = "llvm.ceil", [OP_TRUNC] = "llvm.trunc", [OP_ROUND] = "llvm.nearbyint",
    };
    FbType element = inst->type.element;
    LLVMTypeRef type = llvm_type(t, inst->type);
    if (op_is_comparison(inst->op)) return translate_comparison(t, inst, x);
    if (inst->op == OP_ABS && !fb_is_float(element))
        return call_intrinsic(t, "llvm.abs", &type, 1, (LLVMValueRef[]){x[0], llvm_integer(t, 1, 0)}, 2);
    if (intrinsics[inst->op]) return call_intrinsic(t, intrinsics[inst->op], &type, 1, x, inst->operand_count);
    switch (inst->op) {
    case OP_NEG: return (fb_is_float(element) ? LLVMBuildFNeg : LLVMBuildNeg)(t->builder, x[0], "");
    case OP_NOT: return LLVMBuildNot(t->builder, x[0], "");
    case OP_SELECT: return LLVMBuildSelect(t->builder, x[0], x[1], x[2], "");
    case OP_CONVERT: return translate_conversion(t, inst, x[0]);
    case OP_BITCAST: return LLVMBuildBitCast(t->builder, x[0], type, "");
    default: break;
    }
    LLVMOpcode opcode = opcodes[inst->op][fb_is_float(element) ? 0 : 2 - fb_is_signed(element)];
    REQUIRE(opcode);
    return LLVMBuildBinOp(t->builder, opcode, x[0], x[1], "");
}

// `picks` may be NULL, for 0, 1, 2, ...
static LLVMValueRef lane_numbers(const Translator *t, int bits, const int *picks, int count) {
    LLVMValueRef *lanes = NEW_ARRAY(LLVMValueRef, count);
    for (int i = 0; i < count; i++) lanes[i] = llvm_integer(t, bits, picks ? picks[i] : i);
    return LLVMConstVector(lanes, (unsigned)count);
}

static LLVMValueRef translate_pack(const Translator *t, const Inst *inst) {
    LLVMValueRef vector = LLVMGetPoison(llvm_type(t, inst->type));
    for (int i = 0; i < inst->operand_count; i++)
        vector = LLVMBuildInsertElement(t->builder, vector, value_of(t, inst->operands[i]), llvm_integer(t, 32, i), "");
    if (inst->kind == INST_PACK) return vector;
    return LLVMBuildShuffleVector(t->builder, vector, vector, LLVMConstNull(stored_type(t, FB_I32, inst->type.lanes)),
                                  "");
}

static LLVMValueRef translate_shuffle(const Translator *t, const Inst *inst, LLVMValueRef *x) {
    int lanes = inst->operands[0]->type.lanes, first = inst->picks[0];
    if (inst->type.lanes == 1)
        return LLVMBuildExtractElement(t->builder, x[first / lanes], llvm_integer(t, 32, first % lanes), "");
    LLVMValueRef value =
        LLVMBuildShuffleVector(t->builder, x[0], x[1], lane_numbers(t, 32, inst->picks, inst->type.lanes), "");
    if (x[0] == x[1] || !fb_is_float(inst->type.element)) return value;
    // The fence costs nothing, and stops two shuffles and an addition from becoming x86's slower horizontal add.
    return fenced(t, value);
}

LLVMValueRef translate_arithmetic(const Translator *t, const Inst *inst) {
    if (inst->kind == INST_SPLAT || inst->kind == INST_PACK) return translate_pack(t, inst);
    if (inst->kind == INST_IOTA) return lane_numbers(t, 64, NULL, inst->type.lanes);

    LLVMValueRef x[3] = {NULL};
    for (int i = 0; i < inst->operand_count; i++) x[i] = value_of(t, inst->operands[i]);
    if (inst->kind == INST_OP) return translate_op(t, inst, x);
    if (inst->kind == INST_ANY)
        return call_intrinsic(t, "llvm.vector.reduce.or", (LLVMTypeRef[]){LLVMTypeOf(x[0])}, 1, x, 1);

    REQUIRE(inst->kind == INST_SHUFFLE);
    return translate_shuffle(t, inst, x);
}
