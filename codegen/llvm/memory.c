// Loads, stores and addresses in LLVM IR. An input may be aligned to no more than one element, so nothing more is
// claimed; and an address is never `inbounds`, since a lane that is masked off may point anywhere.
#include "codegen/llvm/translate.h"

#include "support/memory.h"

enum { CACHE_LINE = 64 };

static bool adds_a_constant(const Inst *inst) {
    return inst->kind == INST_OP && inst->op == OP_ADD && inst->operands[1]->kind == INST_CONSTANT;
}

// For a GPU a constant is added last. LLVM would fold it into the index's bits, and no longer see which loads adjoin.
static LLVMValueRef address_of(const Translator *t, const Inst *inst) {
    LLVMTypeRef element = stored_type(t, inst->operands[0]->type.element, 1);
    const Inst *index = inst->operands[1];
    uint64_t constant = 0;
    for (; is_for_gpu(t->machine) && adds_a_constant(index); index = index->operands[0])
        constant += index->operands[1]->constant.u;
    LLVMValueRef offset = value_of(t, index), last = llvm_integer(t, 64, (int64_t)constant);
    LLVMValueRef address = LLVMBuildGEP2(t->builder, element, value_of(t, inst->operands[0]), &offset, 1, "");
    return constant ? LLVMBuildGEP2(t->builder, element, address, &last, 1, "") : address;
}

static LLVMValueRef mask_of(const Translator *t, const Inst *inst, int position, int lanes) {
    if (inst->operand_count > position) return value_of(t, inst->operands[position]);
    return LLVMConstAllOnes(llvm_type(t, (Type){FORM_NUMBER, FB_BOOL, lanes}));
}

static LLVMValueRef translate_load(const Translator *t, const Inst *inst) {
    FbType element = inst->type.element;
    LLVMTypeRef type = stored_type(t, element, inst->type.lanes);
    LLVMValueRef address = address_of(t, inst), value = NULL;
    bool is_gather = inst->operands[1]->type.lanes > 1;
    if (is_gather || inst->operand_count > 2) {
        LLVMValueRef arguments[] = {address, llvm_integer(t, 32, fb_type_size(element)),
                                    mask_of(t, inst, 2, inst->type.lanes), LLVMConstNull(type)};
        value = call_intrinsic(t, is_gather ? "llvm.masked.gather" : "llvm.masked.load",
                               (LLVMTypeRef[]){type, LLVMTypeOf(address)}, 2, arguments, 4);
    } else {
        value = LLVMBuildLoad2(t->builder, type, address, "");
        LLVMSetAlignment(value, (unsigned)fb_type_size(element));
    }
    return element == FB_BOOL ? LLVMBuildICmp(t->builder, LLVMIntNE, value, LLVMConstNull(type), "") : value;
}

static LLVMValueRef translate_store(const Translator *t, const Inst *inst) {
    Type stored = inst->operands[2]->type;
    LLVMTypeRef type = stored_type(t, stored.element, stored.lanes);
    LLVMValueRef address = address_of(t, inst), value = value_of(t, inst->operands[2]);
    if (stored.element == FB_BOOL) value = LLVMBuildZExt(t->builder, value, type, "");
    bool is_scatter = inst->operands[1]->type.lanes > 1;
    if (is_scatter || inst->operand_count > 3) {
        LLVMValueRef arguments[] = {value, address, llvm_integer(t, 32, fb_type_size(stored.element)),
                                    mask_of(t, inst, 3, stored.lanes)};
        return call_intrinsic(t, is_scatter ? "llvm.masked.scatter" : "llvm.masked.store",
                              (LLVMTypeRef[]){type, LLVMTypeOf(address)}, 2, arguments, 4);
    }
    LLVMValueRef store = LLVMBuildStore(t->builder, value, address);
    int alignment = fb_type_size(stored.element) * (inst->is_streamed ? stored.lanes : 1);
    LLVMSetAlignment(store, alignment < CACHE_LINE ? (unsigned)alignment : CACHE_LINE);
    if (!inst->is_streamed) return store;
    LLVMMetadataRef one = LLVMValueAsMetadata(llvm_integer(t, 32, 1));
    LLVMSetMetadata(store, LLVMGetMDKindIDInContext(t->context, "nontemporal", sizeof "nontemporal" - 1),
                    LLVMMetadataAsValue(t->context, LLVMMDNodeInContext2(t->context, &one, 1)));
    // Without this, LLVM would merge the store with the plain one in the other arm, and lose the hint.
    LLVMBuildFence(t->builder, LLVMAtomicOrderingRelease, true, "");
    return store;
}

static LLVMValueRef translate_copy(const Translator *t, const Inst *inst) {
    int size = fb_type_size(inst->operands[0]->type.element);
    LLVMValueRef bytes = LLVMBuildMul(t->builder, value_of(t, inst->operands[2]), llvm_integer(t, 64, size), "");
    return LLVMBuildMemCpy(t->builder, value_of(t, inst->operands[0]), (unsigned)size, value_of(t, inst->operands[1]),
                           (unsigned)size, bytes);
}

// The three numbers ask for a read, into the nearest cache, of data.
static LLVMValueRef translate_prefetch(const Translator *t, const Inst *inst) {
    LLVMValueRef arguments[] = {address_of(t, inst), llvm_integer(t, 32, 0), llvm_integer(t, 32, 3),
                                llvm_integer(t, 32, 1)};
    return call_intrinsic(t, "llvm.prefetch", (LLVMTypeRef[]){LLVMTypeOf(arguments[0])}, 1, arguments, 4);
}

static LLVMValueRef translate_atomic(const Translator *t, const Inst *inst) {
    REQUIRE(inst->op == OP_ADD || inst->op == OP_MIN);
    return LLVMBuildAtomicRMW(t->builder, inst->op == OP_ADD ? LLVMAtomicRMWBinOpAdd : LLVMAtomicRMWBinOpMin,
                              address_of(t, inst), value_of(t, inst->operands[2]), LLVMAtomicOrderingMonotonic, false);
}

LLVMValueRef translate_access(const Translator *t, const Inst *inst) {
    switch (inst->kind) {
    case INST_OFFSET: return address_of(t, inst);
    case INST_LOAD: return translate_load(t, inst);
    case INST_STORE: return translate_store(t, inst);
    case INST_ATOMIC: return translate_atomic(t, inst);
    case INST_PREFETCH: return translate_prefetch(t, inst);
    case INST_COPY: return translate_copy(t, inst);
    default: BUG("not an access to memory");
    }
}
