// Device kernels as PTX, for which the CUDA driver generates the final code. With no fast-math flag anywhere, LLVM
// marks every sum, product, quotient and root `.rn`, which forbids the driver to fuse or approximate it.
#include "codegen/gpu.h"

#include "codegen/llvm/machine.h"
#include "support/memory.h"
#include "support/text.h"

#include <stdio.h>
#include <string.h>

// Neighbouring loads become one only if their alignment has been worked out by the end.
static const char PASSES[] =
    "always-inline,function(nvvm-intr-range,sroa,early-cse,simplifycfg),cgscc(inline),globaldce,"
    "function(infer-address-spaces,sroa,early-cse<memssa>,simplifycfg,"
    "instcombine<no-verify-fixpoint>,loop-mssa(loop-rotate,licm),simplifycfg,infer-alignment)";

// NVIDIA's assembler takes the 16-bit negation or size of -32768 for 32768 when it is widened, so they are done in 32
// bits. LLVM forms them while choosing instructions, which leaves only the text to change.
static const char *without_narrow_signs(const char *ptx) {
    Text text = {0};
    for (size_t length = 0; *ptx; ptx += length) {
        length = strcspn(ptx, "\n");
        length += ptx[length] != 0;
        if (strncmp(ptx, "\tneg.s16", 8) != 0 && strncmp(ptx, "\tabs.s16", 8) != 0) {
            text_append(&text, ptx, length);
            continue;
        }
        char to[32], from[32];
        REQUIRE(sscanf(format("%.*s", (int)length, ptx), "%*s %31[^,], %31[^;]", to, from) == 2);
        text_print(&text, "\t{ .reg .b32 wide; cvt.s32.s16 wide, %s; %.3s.s32 wide, wide; cvt.u16.u32 %s, wide; }\n",
                   from, ptx + 1, to);
    }
    return text_string(&text);
}

const char *ptx_text(const Unit *unit) {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    Machine machine = {.triple = "nvptx64-nvidia-cuda",
                       .cpu = "sm_70",
                       .features = "+ptx64",
                       .passes = PASSES,
                       .target = {.warp = CUDA_WARP}};
    start_generator(&machine);
    const char *text = machine_assembly(&machine, unit);
    machine_free(&machine);
    return without_narrow_signs(text);
}
