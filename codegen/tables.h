// The C that joins a program's object file to the runtime, in what `floatyboat build` makes.
#ifndef FB_CODEGEN_TABLES_H
#define FB_CODEGEN_TABLES_H

#include "codegen/interface.h"
#include "codegen/llvm.h"

typedef struct {
    const Unit *unit;
    const Machine *machine;
    const char *folder;                // absolute: where the relative paths of sources start
    const struct FbDeviceCode *device; // NULL for the CPU
    const Unit *for_ranks;             // the same program again, in an executable for the CPU; or NULL
} Compiled;

// `help` follows the usage line of --help.
const char *tables_for_executable(const Compiled *compiled, const char *help);

// `digest` is the program's, as in a golden record. The text includes the header as "interface.h".
const char *tables_for_library(const Compiled *compiled, const Interface *interface, const char *digest);

const char *describe_library(const Compiled *compiled, const Interface *interface, const char *digest); // as JSON

bool program_has_sources(const FbProgram *program);

#endif
