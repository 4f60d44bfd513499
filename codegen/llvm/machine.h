// The processor that code is generated for, as the files of the LLVM back end share it.
#ifndef FB_CODEGEN_LLVM_MACHINE_H
#define FB_CODEGEN_LLVM_MACHINE_H

#include "codegen/llvm.h"

#include <llvm-c/LLJIT.h>
#include <llvm-c/TargetMachine.h>

struct Machine {
    const char *architecture, *triple, *cpu, *features;
    const char *passes; // or NULL for a processor's
    Target target;
    LLVMTargetMachineRef generator;
    LLVMOrcLLJITRef jit;
};

static inline bool is_for_gpu(const Machine *machine) { return machine->target.warp > 0; }

void start_generator(Machine *machine); // for its triple, processor and features

// translate.c: the unit as a module of `context`, not yet optimised. Its entry has the host routine's name. For a GPU,
// it has the device kernels instead.
LLVMModuleRef translate_unit(const Machine *machine, LLVMContextRef context, const Unit *unit);

// compile.c
LLVMMemoryBufferRef compile_unit(const Machine *machine, const Unit *unit, LLVMCodeGenFileType form);
void expect_success(LLVMErrorRef error);

// Copies a message of LLVM's into collected memory, and frees it.
const char *take_message(char *message);

#endif
