// Optimises a module and generates its code. Lowering has already fused, vectorised and unrolled, so LLVM only tidies
// up: a short pipeline is several times quicker than `default<O2>`, and has no vectoriser that could regroup a sum.
//
// Objects are cached under the module's bitcode and everything else that LLVM is given. So whatever changes the code,
// be it an import or an option, changes the key without being listed here.
#include "codegen/llvm/machine.h"

#include "support/cache.h"
#include "support/memory.h"
#include "support/text.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/Transforms/PassBuilder.h>

static const char PIPELINE[] = "function(sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,"
                               "loop-mssa(loop-rotate,licm),simplifycfg)";

static const char *passes_of(const Machine *machine) { return machine->passes ? machine->passes : PIPELINE; }

void expect_success(LLVMErrorRef error) {
    if (error) BUG("LLVM: %s", LLVMGetErrorMessage(error));
}

static LLVMModuleRef verified_module(const Machine *machine, const Unit *unit) {
    LLVMModuleRef module = translate_unit(machine, LLVMContextCreate(), unit);
    char *message = NULL;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &message)) BUG("invalid LLVM IR: %s", message);
    LLVMDisposeMessage(message);
    return module;
}

static void optimise(const Machine *machine, LLVMModuleRef module) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    expect_success(LLVMRunPasses(module, passes_of(machine), machine->generator, options));
    LLVMDisposePassBuilderOptions(options);
}

static void dispose(LLVMModuleRef module) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMDisposeModule(module);
    LLVMContextDispose(context);
}

static LLVMMemoryBufferRef generate(const Machine *machine, LLVMModuleRef module, LLVMCodeGenFileType form) {
    optimise(machine, module);
    LLVMMemoryBufferRef code = NULL;
    char *message = NULL;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine->generator, module, form, &message, &code))
        BUG("LLVM: %s", message);
    return code;
}

static CacheKey key_of(const Machine *machine, LLVMModuleRef module) {
    unsigned version[3];
    LLVMGetVersion(&version[0], &version[1], &version[2]);
    CacheKey key = cache_key("LLVM object");
    cache_key_add(&key, version, sizeof version);
    const char *const settings[] = {machine->triple, machine->cpu, machine->features, passes_of(machine)};
    for (int i = 0; i < COUNT_OF(settings); i++) cache_key_add_string(&key, settings[i]);
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    cache_key_add(&key, LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode));
    LLVMDisposeMemoryBuffer(bitcode);
    return key;
}

static LLVMMemoryBufferRef cached_code(const Machine *machine, LLVMModuleRef module, LLVMCodeGenFileType form) {
    CacheKey key = key_of(machine, module);
    Text kept;
    if (cache_get(&key, &kept)) return LLVMCreateMemoryBufferWithMemoryRangeCopy(kept.bytes, kept.length, "");
    LLVMMemoryBufferRef object = generate(machine, module, form);
    cache_put(&key, LLVMGetBufferStart(object), LLVMGetBufferSize(object));
    return object;
}

LLVMMemoryBufferRef compile_unit(const Machine *machine, const Unit *unit, LLVMCodeGenFileType form) {
    LLVMModuleRef module = verified_module(machine, unit);
    bool is_to_run = form == LLVMObjectFile || is_for_gpu(machine); // whose driver takes assembly
    LLVMMemoryBufferRef code = (is_to_run ? cached_code : generate)(machine, module, form);
    dispose(module);
    return code;
}

const char *machine_llvm_text(Machine *machine, const Unit *unit) {
    LLVMModuleRef module = verified_module(machine, unit);
    optimise(machine, module);
    const char *text = take_message(LLVMPrintModuleToString(module));
    dispose(module);
    return text;
}

static Text take_code(LLVMMemoryBufferRef code) {
    Text text = {0};
    text_append(&text, LLVMGetBufferStart(code), LLVMGetBufferSize(code));
    LLVMDisposeMemoryBuffer(code);
    return text;
}

const char *machine_assembly(Machine *machine, const Unit *unit) {
    Text text = take_code(compile_unit(machine, unit, LLVMAssemblyFile));
    return text_string(&text);
}

Text machine_object(Machine *machine, const Unit *unit) {
    return take_code(compile_unit(machine, unit, LLVMObjectFile));
}
