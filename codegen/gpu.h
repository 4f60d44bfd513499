// The device kernels of a unit, as code for a GPU. Each reads the words that runtime/device/device.h describes. A
// thread past the launch's tasks does nothing, and fb_fail writes the record and ends the thread.
#ifndef FB_CODEGEN_GPU_H
#define FB_CODEGEN_GPU_H

#include "ir/kernel.h"
#include "runtime/device/device.h"

enum { CUDA_WARP = 32 };

// llvm/ptx.c: one module, with an entry of each kernel's name.
const char *ptx_text(const Unit *unit);

// glsl/: a compute shader for each kernel.
const char *glsl_text(const Routine *kernel);
FbSpirv spirv_of(const char *glsl);
FbSpirv probe_spirv(void);
unsigned arithmetic_of(const Routine *kernel); // the FbArithmetic that it uses

#endif
