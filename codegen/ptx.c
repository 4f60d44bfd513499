// Device kernels as PTX, for which the CUDA driver generates the final code. With no fast-math flag anywhere, LLVM
// marks every sum, product, quotient and root `.rn`, which forbids the driver to fuse or approximate it.
#include "codegen/gpu.h"

#include "codegen/machine.h"

// Neighbouring loads become one only if their alignment has been worked out by the end.
static const char PASSES[] =
    "always-inline,function(nvvm-intr-range,sroa,early-cse,simplifycfg),cgscc(inline),globaldce,"
    "function(infer-address-spaces,sroa,early-cse<memssa>,simplifycfg,"
    "instcombine<no-verify-fixpoint>,loop-mssa(loop-rotate,licm),simplifycfg,infer-alignment)";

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
    return text;
}
