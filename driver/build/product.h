// The kinds of file that `build` makes. build.c takes each through the same steps, and a Product has those that differ.
#ifndef FB_DRIVER_BUILD_PRODUCT_H
#define FB_DRIVER_BUILD_PRODUCT_H

#include "codegen/tables.h"
#include "driver/build/toolchain.h"
#include "driver/command.h"

typedef struct {
    const Options *options;
    Checked checked;
    FbProgram program; // without its sites
    Machine *machine;
    const char *folder; // the working one, if the program has sources
    Toolchain toolchain;
} Build;

typedef struct {
    const char *name; // for the cache

    // Refuses what this kind cannot do, and any file that it must not overwrite, before anything is written.
    bool (*check)(const Build *build, FbError *error);

    // Adds whatever else the linked file depends on than the program, the machine and the compiler. May be NULL.
    void (*add_to_key)(const Build *build, CacheKey *key);

    bool (*link)(const Build *build, Text *linked, FbError *error);

    // Writes -o, and any file that goes beside it.
    bool (*write)(const Build *build, const Text *linked, FbError *error);
} Product;

extern const Product product_executable, product_library, product_wasm;

// What they share, in product.c.

// Fails if `path`, which is -o or goes beside it, is the program or one of its imports.
bool build_spares_program(const Build *build, const char *path, FbError *error);

Compiled build_compile(const Build *build);                              // for one process
bool build_digest(const Build *build, FbDigest *digest, FbError *error); // of the program, for a library's description

#endif
