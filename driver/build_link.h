// Linking a compiled program with the runtime, through the user's C compiler.
#ifndef FB_DRIVER_BUILD_LINK_H
#define FB_DRIVER_BUILD_LINK_H

#include "codegen/llvm.h"
#include "support/cache.h"
#include "support/process.h"
#include "support/workspace.h"

typedef struct {
    CommandLine compiler;
    const char *architecture;
    bool is_foreign;
} Toolchain;

// $CC, or else `cc`. For another architecture it is $CC only if that compiles for it, and else ARCHITECTURE-gcc.
Toolchain toolchain_for(const Machine *machine);

// Adds the compiler's words, and the size and time of each program that they name.
void toolchain_add_to_key(const Toolchain *toolchain, CacheKey *key);

typedef struct {
    Text object, object_for_ranks; // the second may be empty
    const char *tables;            // from codegen/tables.h
    bool reads_files;
    const char *header, *prefix, *soname; // of a library; NULL for an executable
} Parts;

bool toolchain_link(const Toolchain *toolchain, const Parts *parts, Text *linked, FbError *error);

// Adds which of the file readers' libraries a foreign toolchain has, so that installing one takes effect.
void foreign_add_to_key(const Toolchain *toolchain, CacheKey *key);

// build_wasm.c: a WebAssembly module from an object and c_wasm_runtime(), and the loader that goes beside it.
#define WASM_PACKAGES "clang-19 lld-19 wasi-libc libclang-rt-19-dev-wasm32"
bool wasm_link(const Toolchain *toolchain, const Text *object, const char *runtime, Text *linked, FbError *error);
bool wasm_check(const FbProgram *program, const char *output, FbError *error);
bool wasm_write(const char *output, const Text *linked, FbError *error);

// What those files share.

// Runs the compiler with these further arguments.
bool toolchain_run(const Toolchain *toolchain, CommandLine arguments, FbError *error);

// A workspace has no subfolders, so runtime/input/csv.c becomes runtime-input-csv.c, in the text's #include lines too.
const char *unpack_c(const Workspace *workspace, const char *name, const char *text, FbError *error);

// Compiles the runtime for another architecture, or finds it in the cache, and adds what links it to `arguments`. The
// runtime's headers must be in the workspace.
bool add_foreign_runtime(const Toolchain *toolchain, const Workspace *workspace, bool reads_files,
                         CommandLine *arguments, FbError *error);

#endif
