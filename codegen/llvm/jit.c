// Links a compiled unit into this process. LLJIT cannot see the executable's own functions, so everything that
// generated code may call is listed here.
#include "codegen/llvm/machine.h"

#include "runtime/ranks/abi.h"
#include "support/memory.h"

#include <math.h>
#include <string.h>

typedef void Callable(void);

typedef struct {
    const char *name;
    Callable *address;
} Import;

#define IMPORT(name) {#name, (Callable *)(name)}
#define IMPORT_SERVICE(service, function, arity, failing) IMPORT(function),

// The C library's functions here are all exact or correctly rounded. LLVM calls them on processors that lack the
// instruction.
static const Import IMPORTS[] = {
    SERVICES(IMPORT_SERVICE) IMPORT(fb_launch),
    IMPORT(fb_device_launch),
    IMPORT(memcpy),
    IMPORT(memmove),
    IMPORT(memset),
    IMPORT(fma),
    IMPORT(fmaf),
    IMPORT(floor),
    IMPORT(floorf),
    IMPORT(ceil),
    IMPORT(ceilf),
    IMPORT(trunc),
    IMPORT(truncf),
    IMPORT(nearbyint),
    IMPORT(nearbyintf),
};

static void define_imports(LLVMOrcLLJITRef jit) {
    LLVMOrcCSymbolMapPair symbols[COUNT_OF(IMPORTS)];
    for (int i = 0; i < COUNT_OF(IMPORTS); i++) {
        symbols[i].Name = LLVMOrcLLJITMangleAndIntern(jit, IMPORTS[i].name);
        symbols[i].Sym.Address = (uintptr_t)IMPORTS[i].address;
        symbols[i].Sym.Flags =
            (LLVMJITSymbolFlags){LLVMJITSymbolGenericFlagsExported | LLVMJITSymbolGenericFlagsCallable, 0};
    }
    expect_success(
        LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit), LLVMOrcAbsoluteSymbols(symbols, COUNT_OF(IMPORTS))));
}

FbProgram machine_load(Machine *machine, const Unit *unit) {
    REQUIRE(!machine->jit);
    LLVMMemoryBufferRef object = compile_unit(machine, unit, LLVMObjectFile);
    expect_success(LLVMOrcCreateLLJIT(&machine->jit, NULL));
    define_imports(machine->jit);
    expect_success(LLVMOrcLLJITAddObjectFile(machine->jit, LLVMOrcLLJITGetMainJITDylib(machine->jit), object));

    LLVMOrcExecutorAddress entry = 0;
    expect_success(LLVMOrcLLJITLookup(machine->jit, &entry, LAST(unit->routines)->name));
    FbProgram program = unit->program;
    memcpy((void *)&program.entry, &entry, sizeof program.entry);
    return program;
}
