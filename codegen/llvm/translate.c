// Routines and control flow in LLVM IR. Variables become stack slots, which LLVM then promotes. A kernel's captures
// travel in a structure on the host's stack.
#include "codegen/llvm/translate.h"

#include "runtime/abi.h"
#include "support/memory.h"
#include "support/text.h"

#include <string.h>

enum { LOCAL_ALIGNMENT = 64, RARELY = 1, USUALLY = 10000 };

// LLVM's scheduler takes time quadratic in a run of instructions with no branch, so a longer one is not optimised.
enum { MAX_OPTIMISED_RUN = 3000 };

static LLVMTypeRef pointer(const Translator *t) { return LLVMPointerTypeInContext(t->context, 0); }
static LLVMTypeRef status(const Translator *t) { return LLVMInt32TypeInContext(t->context); }

LLVMBasicBlockRef new_block(const Translator *t, const char *name) {
    return LLVMAppendBasicBlockInContext(t->context, t->function, name);
}

void enter_block(const Translator *t, LLVMBasicBlockRef block) {
    LLVMMoveBasicBlockAfter(block, LLVMGetInsertBlock(t->builder));
    LLVMPositionBuilderAtEnd(t->builder, block);
}

// What follows a jump is unreachable, but still needs somewhere to go.
void jump_to(const Translator *t, LLVMBasicBlockRef to) {
    LLVMBuildBr(t->builder, to);
    enter_block(t, new_block(t, ""));
}

static void mark_rare(const Translator *t, LLVMValueRef branch) {
    static const char NAME[] = "branch_weights";
    LLVMMetadataRef parts[] = {
        LLVMMDStringInContext2(t->context, NAME, strlen(NAME)),
        LLVMValueAsMetadata(llvm_integer(t, 32, RARELY)),
        LLVMValueAsMetadata(llvm_integer(t, 32, USUALLY))
    };
    LLVMSetMetadata(branch, LLVMGetMDKindIDInContext(t->context, "prof", 4),
                    LLVMMetadataAsValue(t->context, LLVMMDNodeInContext2(t->context, parts, COUNT_OF(parts))));
}

static void fail_if(const Translator *t, LLVMValueRef condition) {
    LLVMBasicBlockRef next = new_block(t, "");
    mark_rare(t, LLVMBuildCondBr(t->builder, condition, t->failure, next));
    enter_block(t, next);
}

static LLVMValueRef call_runtime(const Translator *t, const char *symbol, LLVMTypeRef result, LLVMValueRef *arguments,
                                 int count) {
    LLVMTypeRef *types = NEW_ARRAY(LLVMTypeRef, count);
    for (int i = 0; i < count; i++) types[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result, types, (unsigned)count, false);
    LLVMValueRef function = LLVMGetNamedFunction(t->module, symbol);
    if (!function) function = LLVMAddFunction(t->module, symbol, type);
    return LLVMBuildCall2(t->builder, type, function, arguments, (unsigned)count, "");
}

static LLVMValueRef *operands_after(const Translator *t, const Inst *inst, int room) {
    LLVMValueRef *values = NEW_ARRAY(LLVMValueRef, room + inst->operand_count);
    for (int i = 0; i < inst->operand_count; i++) values[room + i] = value_of(t, inst->operands[i]);
    return values;
}

static LLVMValueRef translate_service(const Translator *t, const Inst *inst) {
    const ServiceInfo *service = service_info(inst->service);
    LLVMValueRef *arguments = operands_after(t, inst, 1);
    arguments[0] = t->task;
    LLVMTypeRef result = service->failing == FAILS_WITH_STATUS ? status(t) : llvm_type(t, inst->type);
    LLVMValueRef value = call_runtime(t, service->symbol, result, arguments, 1 + inst->operand_count);
    switch (service->failing) {
    case FAILS_NEVER: break;
    case FAILS_WITH_NULL: fail_if(t, LLVMBuildIsNull(t->builder, value, "")); break;
    case FAILS_WITH_STATUS: fail_if(t, LLVMBuildIsNotNull(t->builder, value, "")); break;
    case FAILS_ALWAYS: jump_to(t, t->failure); break;
    }
    return value;
}

static LLVMTypeRef captures_type(const Translator *t, const Routine *kernel) {
    int count = kernel->parameters.count - KERNEL_CAPTURES;
    LLVMTypeRef *fields = NEW_ARRAY(LLVMTypeRef, count);
    for (int i = 0; i < count; i++) fields[i] = llvm_type(t, kernel->parameters.items[KERNEL_CAPTURES + i]->type);
    return LLVMStructTypeInContext(t->context, fields, (unsigned)count, false);
}

static LLVMValueRef translate_launch(const Translator *t, const Inst *inst) {
    const Routine *kernel = inst->routine;
    LLVMValueRef *operands = operands_after(t, inst, 0);
    LLVMTypeRef type = captures_type(t, kernel);
    LLVMValueRef captures = LLVMBuildAlloca(t->prologue, type, "captures"), on_host = map_get(&t->globals, kernel);
    for (int first = first_capture(inst), i = first; i < inst->operand_count; i++)
        LLVMBuildStore(t->builder, operands[i],
                       LLVMBuildStructGEP2(t->builder, type, captures, (unsigned)(i - first), ""));
    if (kernel->runner == BY_WORKER) {
        LLVMValueRef arguments[] = {t->task, on_host, captures, operands[0], operands[1]};
        fail_if(t, LLVMBuildIsNotNull(t->builder, call_runtime(t, "fb_launch", status(t), arguments, 5), ""));
        return NULL;
    }
    LLVMValueRef number = llvm_integer(t, 64, kernel->number), twin = on_host ? on_host : LLVMConstNull(pointer(t));
    LLVMValueRef arguments[] = {t->task, number, twin, captures, operands[0], operands[1], operands[2]};
    LLVMValueRef result = call_runtime(t, "fb_device_launch", status(t), arguments, COUNT_OF(arguments));
    fail_if(t, LLVMBuildICmp(t->builder, LLVMIntEQ, result, llvm_integer(t, 32, 1), ""));
    return LLVMBuildICmp(t->builder, LLVMIntEQ, result, llvm_integer(t, 32, FB_LAUNCH_DECLINED), "");
}

static void translate_block(const Translator *t, Insts block);

static void translate_if(const Translator *t, const Inst *inst) {
    LLVMBasicBlockRef then = new_block(t, "then"), otherwise = new_block(t, "else"), after = new_block(t, "");
    LLVMValueRef branch = LLVMBuildCondBr(t->builder, value_of(t, inst->operands[0]), then, otherwise);
    if (inst->is_rare) mark_rare(t, branch);
    enter_block(t, then);
    translate_block(t, inst->body);
    LLVMBuildBr(t->builder, after);
    enter_block(t, otherwise);
    translate_block(t, inst->otherwise);
    LLVMBuildBr(t->builder, after);
    enter_block(t, after);
}

static void translate_loop(const Translator *t, const Inst *inst) {
    LLVMBasicBlockRef start = new_block(t, "loop");
    t->exits[inst->id] = new_block(t, "done");
    LLVMBuildBr(t->builder, start);
    enter_block(t, start);
    translate_block(t, inst->body);
    LLVMBuildBr(t->builder, start);
    enter_block(t, t->exits[inst->id]);
}

// Only x86 lets a streamed store overtake later ones.
static void finish_streams(const Translator *t, const Routine *routine) {
    if (routine->has_streamed && strncmp(t->machine->triple, "x86", 3) == 0)
        call_intrinsic(t, "llvm.x86.sse.sfence", NULL, 0, NULL, 0);
}

static LLVMValueRef translate_inst(const Translator *t, const Inst *inst) {
    LLVMValueRef value = NULL;
    if (is_for_gpu(t->machine) && translate_on_gpu(t, inst, &value)) return value;
    switch (inst->kind) {
    case INST_GET: return LLVMBuildLoad2(t->builder, llvm_type(t, inst->type), value_of(t, inst->operands[0]), "");
    case INST_SET: return LLVMBuildStore(t->builder, value_of(t, inst->operands[1]), value_of(t, inst->operands[0]));
    case INST_OP:
    case INST_SPLAT:
    case INST_PACK:
    case INST_IOTA:
    case INST_SHUFFLE:
    case INST_ANY: return translate_arithmetic(t, inst);
    case INST_OFFSET:
    case INST_LOAD:
    case INST_STORE:
    case INST_ATOMIC:
    case INST_PREFETCH:
    case INST_COPY: return translate_access(t, inst);
    case INST_IF: translate_if(t, inst); return NULL;
    case INST_LOOP: translate_loop(t, inst); return NULL;
    case INST_BREAK: jump_to(t, t->exits[inst->target->id]); return NULL;
    case INST_CALL: {
        LLVMValueRef helper = map_get(&t->globals, inst->routine);
        return LLVMBuildCall2(t->builder, LLVMGlobalGetValueType(helper), helper, operands_after(t, inst, 0),
                              (unsigned)inst->operand_count, "");
    }
    case INST_RUNTIME: return translate_service(t, inst);
    case INST_LAUNCH: return translate_launch(t, inst);
    case INST_NOTE: return NULL;
    case INST_RETURN: finish_streams(t, inst->owner); return LLVMBuildRet(t->builder, value_of(t, inst->operands[0]));
    case INST_VARIABLE: return LLVMBuildAlloca(t->prologue, llvm_type(t, inst->type), "");
    case INST_LOCAL: {
        LLVMTypeRef type = LLVMArrayType2(stored_type(t, inst->type.element, 1), (uint64_t)inst->length);
        LLVMValueRef local = LLVMBuildAlloca(t->prologue, type, "");
        if (!is_for_gpu(t->machine)) LLVMSetAlignment(local, LOCAL_ALIGNMENT);
        return local;
    }
    case INST_SHARED:
    case INST_MEMBER:
    case INST_BARRIER:
    case INST_EXCHANGE:
    case INST_CONSTANT:
    case INST_TABLE:
    case INST_PARAMETER: break;
    }
    BUG("an instruction that belongs in no block");
}

void define_value(const Translator *t, const Inst *inst, LLVMValueRef value) {
    t->values[inst->id] = value;
    if (inst->label && inst->type.form != FORM_VOID && !LLVMIsConstant(value))
        LLVMSetValueName2(value, inst->label, strlen(inst->label));
}

static void translate_block(const Translator *t, Insts block) {
    for (int i = 0; i < block.count; i++) define_value(t, block.items[i], translate_inst(t, block.items[i]));
}

void add_attribute(const Translator *t, const char *key, const char *value) {
    LLVMAttributeRef attribute =
        value ? LLVMCreateStringAttribute(t->context, key, (unsigned)strlen(key), value, (unsigned)strlen(value))
              : LLVMCreateEnumAttribute(t->context, LLVMGetEnumAttributeKindForName(key, strlen(key)), 0);
    LLVMAddAttributeAtIndex(t->function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, attribute);
}

static bool has_long_run(Insts block) {
    for (int i = 0, run = 0; i < block.count; i++) {
        const Inst *inst = block.items[i];
        bool has_blocks = inst->kind == INST_IF || inst->kind == INST_LOOP;
        run = has_blocks || inst->kind == INST_RUNTIME || inst->kind == INST_LAUNCH ? 0 : run + 1;
        if (run > MAX_OPTIMISED_RUN || (has_blocks && (has_long_run(inst->body) || has_long_run(inst->otherwise))))
            return true;
    }
    return false;
}

static void suit_processor(const Translator *t, const Routine *routine) {
    const char *bits = format("%d", 8 * t->machine->target.vector_bytes);
    if (has_long_run(routine->body)) {
        add_attribute(t, "optnone", NULL);
        add_attribute(t, "noinline", NULL);
    }
    add_attribute(t, "target-cpu", t->machine->cpu);
    add_attribute(t, "target-features", t->machine->features);
    add_attribute(t, "prefer-vector-width", bits);
    add_attribute(t, "min-legal-vector-width", bits);
}

// The host is FbProgram's entry, and a kernel is an FbKernel.
static void declare_routine(Translator *t, const Routine *routine) {
    VECTOR(LLVMTypeRef) types = {0};
    bool is_helper = routine->kind == ROUTINE_HELPER;
    for (int i = 0; !is_helper && i < 2; i++) PUSH(types, pointer(t));
    for (int i = 0; i < routine->parameters.count && (is_helper || i < KERNEL_CAPTURES); i++)
        PUSH(types, llvm_type(t, routine->parameters.items[i]->type));
    LLVMTypeRef result = is_helper ? llvm_type(t, routine->result) : status(t);
    t->function =
        LLVMAddFunction(t->module, routine->name, LLVMFunctionType(result, types.items, (unsigned)types.count, false));
    map_put(&t->globals, routine, t->function);

    if (routine->kind != ROUTINE_HOST) LLVMSetLinkage(t->function, LLVMInternalLinkage);
    add_attribute(t, "nounwind", NULL);
    (is_for_gpu(t->machine) ? suit_gpu : suit_processor)(t, routine);
}

static void define_parameters(Translator *t, const Routine *routine) {
    bool is_helper = routine->kind == ROUTINE_HELPER;
    t->task = is_helper ? NULL : LLVMGetParam(t->function, 0);
    LLVMTypeRef captures = routine->kind == ROUTINE_KERNEL ? captures_type(t, routine) : NULL;
    for (int i = 0; i < routine->parameters.count; i++) {
        const Inst *parameter = routine->parameters.items[i];
        if (is_helper || i < KERNEL_CAPTURES) {
            define_value(t, parameter, LLVMGetParam(t->function, (unsigned)(is_helper ? i : 2 + i)));
            continue;
        }
        LLVMValueRef field =
            LLVMBuildStructGEP2(t->builder, captures, LLVMGetParam(t->function, 1), (unsigned)i - KERNEL_CAPTURES, "");
        define_value(t, parameter, LLVMBuildLoad2(t->builder, llvm_type(t, parameter->type), field, ""));
    }
}

static void start_body(Translator *t, const Routine *routine) {
    if (routine->kind != ROUTINE_HELPER) {
        LLVMBasicBlockRef start = LLVMGetInsertBlock(t->builder);
        t->failure = new_block(t, "failed");
        LLVMPositionBuilderAtEnd(t->builder, t->failure);
        LLVMBuildRet(t->builder, llvm_integer(t, 32, 1));
        LLVMPositionBuilderAtEnd(t->builder, start);
    }
    define_parameters(t, routine);
}

static void translate_routine(Translator *t, const Routine *routine) {
    bool is_gpu_entry = is_for_gpu(t->machine) && routine->kind == ROUTINE_KERNEL;
    (is_gpu_entry ? declare_gpu_entry : declare_routine)(t, routine);
    t->values = NEW_ARRAY(LLVMValueRef, routine->inst_count);
    t->exits = NEW_ARRAY(LLVMBasicBlockRef, routine->inst_count);
    LLVMPositionBuilderAtEnd(t->prologue, new_block(t, "slots"));
    LLVMBasicBlockRef start = new_block(t, "start");
    LLVMPositionBuilderAtEnd(t->builder, start);
    (is_gpu_entry ? start_gpu_entry : start_body)(t, routine);

    translate_block(t, routine->storage);
    translate_block(t, routine->body);
    if (routine->result.form == FORM_VOID) finish_streams(t, routine);
    if (routine->kind != ROUTINE_HELPER && !is_gpu_entry)
        LLVMBuildRet(t->builder, llvm_integer(t, 32, 0));
    else if (routine->result.form == FORM_VOID)
        LLVMBuildRetVoid(t->builder);
    LLVMBuildBr(t->prologue, start);
}

LLVMModuleRef translate_unit(const Machine *machine, LLVMContextRef context, const Unit *unit) {
    Translator t = {.machine = machine, .context = context};
    t.module = LLVMModuleCreateWithNameInContext("floatyboat", context);
    t.builder = LLVMCreateBuilderInContext(context);
    t.prologue = LLVMCreateBuilderInContext(context);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine->generator);
    LLVMSetModuleDataLayout(t.module, layout);
    LLVMDisposeTargetData(layout);
    LLVMSetTarget(t.module, machine->triple);

    for (int i = 0; i < unit->tables.count; i++)
        map_put(&t.globals, unit->tables.items[i], translate_table(&t, unit->tables.items[i]));
    Map reached = {0};
    if (!is_for_gpu(machine)) find_reached(LAST(unit->routines), &reached);
    for (int i = 0; is_for_gpu(machine) && i < unit->device_kernels.count; i++)
        find_reached(unit->device_kernels.items[i], &reached);
    for (int i = 0; i < unit->routines.count; i++)
        if (map_get(&reached, unit->routines.items[i])) translate_routine(&t, unit->routines.items[i]);
    LLVMDisposeBuilder(t.builder);
    LLVMDisposeBuilder(t.prologue);
    return t.module;
}
