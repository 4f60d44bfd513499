// The user's C compiler, which links what `build` makes.
#ifndef FB_DRIVER_BUILD_TOOLCHAIN_H
#define FB_DRIVER_BUILD_TOOLCHAIN_H

#include "codegen/llvm.h"
#include "support/cache.h"
#include "support/process.h"

typedef struct {
    CommandLine compiler;
    const char *architecture;
    bool is_foreign;
    const char *packages; // that give it on Debian
} Toolchain;

// $CC, or else `cc`. For another architecture it is $CC only if that compiles for it, and else ARCHITECTURE-gcc, or
// Clang for WebAssembly.
Toolchain toolchain_for(const Machine *machine);

// Adds the compiler's words, and the size and time of each file that they name.
void toolchain_add_to_key(const Toolchain *toolchain, CacheKey *key);

// Runs the compiler with these further arguments.
bool toolchain_run(const Toolchain *toolchain, CommandLine arguments, FbError *error);

#endif
