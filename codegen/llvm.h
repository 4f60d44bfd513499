// Kernels to machine code, through LLVM.
#ifndef FB_CODEGEN_LLVM_H
#define FB_CODEGEN_LLVM_H

#include "ir/kernel.h"
#include "support/text.h"

typedef struct Machine Machine;

// `cpu` is LLVM's name for a processor, or NULL for this one. Gives NULL and a reason if there is no such processor
// or, with `to_run`, if this one lacks some of its instructions.
Machine *machine_new(const char *cpu, bool to_run, const char **error);

// The same for the architecture that --target names, or NULL for this one. Another's default processor is its baseline.
Machine *machine_new_for(const char *target, const char *cpu, const char **error);

const char *machine_architecture(const Machine *machine); // such as aarch64-linux-gnu
bool machine_is_foreign(const Machine *machine);
bool machine_is_wasm(const Machine *machine);
const char *machine_features(const Machine *machine); // as runtime/processor.h wants them
Target machine_target(const Machine *machine);
const char *machine_processor(const Machine *machine); // LLVM's name for it

const char *machine_llvm_text(Machine *machine, const Unit *unit);
const char *machine_assembly(Machine *machine, const Unit *unit);
Text machine_object(Machine *machine, const Unit *unit);

// Compiles into this process. The program can run until machine_free.
FbProgram machine_load(Machine *machine, const Unit *unit);
void machine_free(Machine *machine);

#endif
