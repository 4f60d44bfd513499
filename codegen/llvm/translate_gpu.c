// What differs in LLVM IR for a GPU: how a kernel starts and fails, and the instructions of teams. Every pointer is
// made generic where it first appears, and LLVM finds its address space again.
#include "codegen/gpu.h"
#include "codegen/llvm/translate.h"

#include "support/memory.h"

#include <string.h>

enum { ARRAY_ALIGNMENT = 256, SHARED_ALIGNMENT = 16, PIECES_OF_WORD = 64 / FB_PIECE_BITS };

static LLVMTypeRef word_type(const Translator *t) { return LLVMInt64TypeInContext(t->context); }

static LLVMValueRef made_generic(const Translator *t, LLVMValueRef pointer) {
    return LLVMBuildAddrSpaceCast(t->builder, pointer, LLVMPointerTypeInContext(t->context, 0), "");
}

static LLVMValueRef read_register(const Translator *t, const char *intrinsic) {
    return LLVMBuildZExt(t->builder, call_intrinsic(t, intrinsic, NULL, 0, NULL, 0), word_type(t), "");
}

static LLVMValueRef member(const Translator *t) { return read_register(t, "llvm.nvvm.read.ptx.sreg.tid.x"); }

static void annotate(const Translator *t, const char *key, int value) {
    LLVMMetadataRef parts[] = {LLVMValueAsMetadata(t->function), LLVMMDStringInContext2(t->context, key, strlen(key)),
                               LLVMValueAsMetadata(llvm_integer(t, 32, value))};
    LLVMAddNamedMetadataOperand(
        t->module, "nvvm.annotations",
        LLVMMetadataAsValue(t->context, LLVMMDNodeInContext2(t->context, parts, COUNT_OF(parts))));
}

static void mark_word(const Translator *t, int word, const char *key, uint64_t value) {
    LLVMAddAttributeAtIndex(
        t->function, (LLVMAttributeIndex)word + 1,
        LLVMCreateEnumAttribute(t->context, LLVMGetEnumAttributeKindForName(key, strlen(key)), value));
}

static int word_of(int parameter) { return parameter - KERNEL_CAPTURES + FB_WORD_CAPTURES; }

// A helper's pointers have an address space only once it is inlined.
void suit_gpu(const Translator *t, const Routine *routine) {
    add_attribute(t, "convergent", NULL);
    for (int i = 0; routine->kind == ROUTINE_HELPER && i < routine->parameters.count; i++)
        if (routine->parameters.items[i]->type.form == FORM_POINTER) add_attribute(t, "alwaysinline", NULL);
}

void declare_gpu_entry(Translator *t, const Routine *kernel) {
    LLVMTypeRef array = LLVMPointerTypeInContext(t->context, GLOBAL_SPACE);
    VECTOR(LLVMTypeRef) types = {0};
    for (int i = 0; i < FB_WORD_CAPTURES; i++) PUSH(types, i == FB_WORD_RECORD ? array : word_type(t));
    for (int i = KERNEL_CAPTURES; i < kernel->parameters.count; i++)
        PUSH(types, kernel->parameters.items[i]->type.form == FORM_POINTER ? array : word_type(t));
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(t->context), types.items, (unsigned)types.count, false);
    t->function = LLVMAddFunction(t->module, kernel->name, type);
    add_attribute(t, "nounwind", NULL);
    suit_gpu(t, kernel);
    annotate(t, "kernel", 1);
    annotate(t, "maxntidx", FB_MAX_TEAM);

    for (int i = KERNEL_CAPTURES; i < kernel->parameters.count; i++) {
        const Inst *capture = kernel->parameters.items[i];
        if (capture->type.form != FORM_POINTER) continue;
        bool is_written = writes_through(kernel, capture);
        mark_word(t, word_of(i), "align", ARRAY_ALIGNMENT);
        if (!is_written) mark_word(t, word_of(i), "readonly", 0);
        // LLVM would move an access through such a pointer across a barrier, behind which another member writes.
        if (!is_written || kernel->runner == BY_THREAD) mark_word(t, word_of(i), "noalias", 0);
    }
}

static LLVMTypeRef bits_type(const Translator *t, FbType element) {
    return LLVMIntTypeInContext(t->context, element == FB_BOOL ? 1 : 8 * (unsigned)fb_type_size(element));
}

// From the low bits of a wider integer.
static LLVMValueRef from_bits(const Translator *t, LLVMValueRef bits, Type type) {
    return LLVMBuildBitCast(t->builder, LLVMBuildTruncOrBitCast(t->builder, bits, bits_type(t, type.element), ""),
                            llvm_type(t, type), "");
}

static void write_record(Translator *t, LLVMValueRef task) {
    LLVMValueRef record = LLVMGetParam(t->function, FB_WORD_RECORD);
    LLVMValueRef rank = LLVMBuildShl(t->builder, task, llvm_integer(t, 64, FB_PIECE_BITS), "");
    for (int v = 0; v < COUNT_OF(t->failed); v++) {
        t->failed[v] = LLVMBuildAlloca(t->prologue, word_type(t), "");
        LLVMValueRef rest = LLVMBuildLoad2(t->builder, word_type(t), t->failed[v], "");
        for (int p = 0; p < PIECES_OF_WORD; p++) {
            LLVMValueRef piece = LLVMBuildAnd(t->builder, rest, llvm_integer(t, 64, (1 << FB_PIECE_BITS) - 1), "");
            LLVMValueRef position = llvm_integer(t, 64, PIECES_OF_WORD * v + p);
            LLVMValueRef word = LLVMBuildGEP2(t->builder, word_type(t), record, &position, 1, "");
            LLVMBuildAtomicRMW(t->builder, LLVMAtomicRMWBinOpUMin, word, LLVMBuildOr(t->builder, rank, piece, ""),
                               LLVMAtomicOrderingMonotonic, false);
            rest = LLVMBuildLShr(t->builder, rest, llvm_integer(t, 64, FB_PIECE_BITS), "");
        }
    }
    LLVMBuildRetVoid(t->builder);
}

void start_gpu_entry(Translator *t, const Routine *kernel) {
    LLVMValueRef worker = read_register(t, "llvm.nvvm.read.ptx.sreg.ctaid.x");
    if (kernel->runner == BY_THREAD) {
        LLVMValueRef threads = read_register(t, "llvm.nvvm.read.ptx.sreg.ntid.x");
        worker = LLVMBuildAdd(t->builder, LLVMBuildMul(t->builder, worker, threads, ""), member(t), "");
    }
    LLVMValueRef task = LLVMBuildAdd(t->builder, LLVMGetParam(t->function, FB_WORD_FIRST), worker, "");
    Inst *const *parameters = kernel->parameters.items;
    define_value(t, parameters[KERNEL_BEGIN], task);
    define_value(t, parameters[KERNEL_END], LLVMBuildNSWAdd(t->builder, task, llvm_integer(t, 64, 1), ""));
    define_value(t, parameters[KERNEL_WORKER], worker);
    for (int i = KERNEL_CAPTURES; i < kernel->parameters.count; i++) {
        LLVMValueRef word = LLVMGetParam(t->function, (unsigned)word_of(i));
        Type type = parameters[i]->type;
        define_value(t, parameters[i], type.form == FORM_POINTER ? made_generic(t, word) : from_bits(t, word, type));
    }

    LLVMBasicBlockRef work = new_block(t, "work"), spare = new_block(t, "spare");
    LLVMValueRef has_task = llvm_integer(t, 1, 1);
    if (kernel->runner == BY_THREAD)
        has_task = LLVMBuildICmp(t->builder, LLVMIntULT, worker, LLVMGetParam(t->function, FB_WORD_TASKS), "");
    LLVMBuildCondBr(t->builder, has_task, work, spare);
    LLVMPositionBuilderAtEnd(t->builder, spare);
    LLVMBuildRetVoid(t->builder);
    if (kernel_can_fail(kernel)) {
        t->failure = new_block(t, "failed");
        LLVMPositionBuilderAtEnd(t->builder, t->failure);
        write_record(t, task);
    }
    LLVMPositionBuilderAtEnd(t->builder, work);
}

static LLVMValueRef translate_shared(const Translator *t, const Inst *inst) {
    LLVMTypeRef type = LLVMArrayType2(stored_type(t, inst->type.element, 1), (uint64_t)inst->length);
    LLVMValueRef array = LLVMAddGlobalInAddressSpace(t->module, type, "team", SHARED_SPACE);
    LLVMSetInitializer(array, LLVMGetUndef(type));
    LLVMSetLinkage(array, LLVMInternalLinkage);
    LLVMSetAlignment(array, SHARED_ALIGNMENT);
    return made_generic(t, array);
}

static LLVMValueRef exchange_half(const Translator *t, LLVMValueRef bits, int64_t distance) {
    LLVMValueRef half = LLVMBuildIntCast2(t->builder, bits, LLVMInt32TypeInContext(t->context), false, "");
    LLVMValueRef arguments[] = {llvm_integer(t, 32, -1), half, llvm_integer(t, 32, distance),
                                llvm_integer(t, 32, CUDA_WARP - 1)};
    return call_intrinsic(t, "llvm.nvvm.shfl.sync.bfly.i32", NULL, 0, arguments, COUNT_OF(arguments));
}

static LLVMValueRef translate_exchange(const Translator *t, const Inst *inst) {
    int64_t distance = inst->operands[1]->constant.i;
    REQUIRE(inst->operands[1]->kind == INST_CONSTANT && distance >= 0 && distance < CUDA_WARP);
    LLVMValueRef bits =
        LLVMBuildBitCast(t->builder, value_of(t, inst->operands[0]), bits_type(t, inst->type.element), "");
    LLVMValueRef low = exchange_half(t, bits, distance);
    if (fb_type_size(inst->type.element) < 8) return from_bits(t, low, inst->type);
    LLVMValueRef width = llvm_integer(t, 64, 32);
    LLVMValueRef high = exchange_half(t, LLVMBuildLShr(t->builder, bits, width, ""), distance);
    high = LLVMBuildShl(t->builder, LLVMBuildZExt(t->builder, high, word_type(t), ""), width, "");
    return from_bits(t, LLVMBuildOr(t->builder, high, LLVMBuildZExt(t->builder, low, word_type(t), ""), ""),
                     inst->type);
}

// LLVM's memcpy would go byte by byte.
static void translate_copy(const Translator *t, const Inst *inst) {
    LLVMTypeRef element = stored_type(t, inst->operands[0]->type.element, 1);
    LLVMValueRef counter = LLVMBuildAlloca(t->prologue, word_type(t), "");
    LLVMBasicBlockRef test = new_block(t, "copy"), step = new_block(t, ""), done = new_block(t, "copied");
    LLVMBuildStore(t->builder, llvm_integer(t, 64, 0), counter);
    LLVMBuildBr(t->builder, test);
    enter_block(t, test);
    LLVMValueRef i = LLVMBuildLoad2(t->builder, word_type(t), counter, "");
    LLVMBuildCondBr(t->builder, LLVMBuildICmp(t->builder, LLVMIntSLT, i, value_of(t, inst->operands[2]), ""), step,
                    done);
    enter_block(t, step);
    LLVMValueRef from = LLVMBuildGEP2(t->builder, element, value_of(t, inst->operands[1]), &i, 1, "");
    LLVMValueRef to = LLVMBuildGEP2(t->builder, element, value_of(t, inst->operands[0]), &i, 1, "");
    LLVMBuildStore(t->builder, LLVMBuildLoad2(t->builder, element, from, ""), to);
    LLVMBuildStore(t->builder, LLVMBuildAdd(t->builder, i, llvm_integer(t, 64, 1), ""), counter);
    LLVMBuildBr(t->builder, test);
    enter_block(t, done);
}

static void translate_failure(const Translator *t, const Inst *inst) {
    REQUIRE(inst->service == SERVICE_FAIL);
    for (int i = 0; i < COUNT_OF(t->failed); i++)
        LLVMBuildStore(t->builder, value_of(t, inst->operands[i]), t->failed[i]);
    jump_to(t, t->failure);
}

bool translate_on_gpu(const Translator *t, const Inst *inst, LLVMValueRef *value) {
    switch (inst->kind) {
    case INST_SHARED: *value = translate_shared(t, inst); break;
    case INST_MEMBER: *value = member(t); break;
    case INST_BARRIER: call_intrinsic(t, "llvm.nvvm.barrier0", NULL, 0, NULL, 0); break;
    case INST_EXCHANGE: *value = translate_exchange(t, inst); break;
    case INST_COPY: translate_copy(t, inst); break;
    case INST_RUNTIME: translate_failure(t, inst); break;
    case INST_PREFETCH: break;
    default: return false;
    }
    return true;
}
