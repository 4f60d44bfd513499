// Links a compiled unit into this process. LLJIT cannot see the executable's own functions, so everything that
// generated code may call is listed here.
#include "codegen/machine.h"

#include "runtime/abi.h"
#include "support/memory.h"

#include <math.h>
#include <string.h>

typedef void Callable(void);

typedef struct {
    const char *name;
    Callable *address;
} Import;

#define IMPORT(name) {#name, (Callable *)(name)}

// The C library's functions here are all exact or correctly rounded. LLVM calls them on processors that lack the
// instruction.
static const Import IMPORTS[] = {
    IMPORT(fb_buffer_new),
    IMPORT(fb_buffer_try),
    IMPORT(fb_buffer_bytes),
    IMPORT(fb_buffer_data),
    IMPORT(fb_buffer_retain),
    IMPORT(fb_buffer_release),
    IMPORT(fb_buffer_unshare),
    IMPORT(fb_input_given),
    IMPORT(fb_input_length),
    IMPORT(fb_input_buffer),
    IMPORT(fb_output),
    IMPORT(fb_workers),
    IMPORT(fb_clock),
    IMPORT(fb_entropy),
    IMPORT(fb_task_length),
    IMPORT(fb_launch),
    IMPORT(fb_device_number),
    IMPORT(fb_device_read),
    IMPORT(fb_device_write),
    IMPORT(fb_device_copy),
    IMPORT(fb_device_launch),
    IMPORT(fb_fail),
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
