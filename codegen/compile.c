// Optimises a module and generates its code. Lowering has already fused, vectorised and unrolled, so LLVM only tidies
// up: a short pipeline is several times quicker than `default<O2>`, and has no vectoriser that could regroup a sum.
#include "codegen/machine.h"

#include "support/memory.h"
#include "support/text.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/Transforms/PassBuilder.h>

static const char PIPELINE[] = "function(sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,"
                               "loop-mssa(loop-rotate,licm),simplifycfg)";

void expect_success(LLVMErrorRef error) {
    if (error) BUG("LLVM: %s", LLVMGetErrorMessage(error));
}

static LLVMModuleRef optimised_module(const Machine *machine, const Unit *unit) {
    LLVMModuleRef module = translate_unit(machine, LLVMContextCreate(), unit);
    char *message = NULL;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &message)) BUG("invalid LLVM IR: %s", message);
    LLVMDisposeMessage(message);

    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    expect_success(LLVMRunPasses(module, PIPELINE, machine->generator, options));
    LLVMDisposePassBuilderOptions(options);
    return module;
}

static void dispose(LLVMModuleRef module) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMDisposeModule(module);
    LLVMContextDispose(context);
}

LLVMMemoryBufferRef compile_unit(const Machine *machine, const Unit *unit, LLVMCodeGenFileType form) {
    LLVMModuleRef module = optimised_module(machine, unit);
    LLVMMemoryBufferRef code = NULL;
    char *message = NULL;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine->generator, module, form, &message, &code))
        BUG("LLVM: %s", message);
    dispose(module);
    return code;
}

const char *machine_llvm_text(Machine *machine, const Unit *unit) {
    LLVMModuleRef module = optimised_module(machine, unit);
    const char *text = take_message(LLVMPrintModuleToString(module));
    dispose(module);
    return text;
}

const char *machine_assembly(Machine *machine, const Unit *unit) {
    LLVMMemoryBufferRef code = compile_unit(machine, unit, LLVMAssemblyFile);
    Text text = {0};
    text_append(&text, LLVMGetBufferStart(code), LLVMGetBufferSize(code));
    LLVMDisposeMemoryBuffer(code);
    return text_string(&text);
}
