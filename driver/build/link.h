// Linking a compiled program with the runtime, into an executable or a shared library.
#ifndef FB_DRIVER_BUILD_LINK_H
#define FB_DRIVER_BUILD_LINK_H

#include "driver/build/toolchain.h"

typedef struct {
    Text object, object_for_ranks; // the second may be empty
    const char *tables;            // from codegen/tables.h
    bool reads_files;
    const char *header, *prefix, *soname; // of a library; NULL for an executable
} Parts;

bool link_parts(const Toolchain *toolchain, const Parts *parts, Text *linked, FbError *error);

// Adds what decides the runtime that is linked, besides the compiler.
void link_add_to_key(const Toolchain *toolchain, CacheKey *key);

#endif
