// Kernels to C: one file that needs nothing but the C library, and a back end that compiles and runs it.
#ifndef FB_CODEGEN_C_C_H
#define FB_CODEGEN_C_C_H

#include "codegen/interface.h"
#include "ir/kernel.h"
#include "runtime/array.h"
#include "runtime/error.h"

// `checked` is the graph whose orders the file lists. `sources` has the value of each source, by position among the
// inputs, to be written into the file.
const char *c_source(const Unit *unit, Target target, const Graph *checked, const Interface *interface,
                     const FbArray *sources);

// The same file, with an entry for c_load in place of the header's functions.
const char *c_backend_source(const Unit *unit, Target target);

// The runtime that such a file carries, for linking with the unit's WebAssembly object; and the JavaScript that loads
// the result. `description` is from codegen/tables.h.
const char *c_wasm_runtime(const Unit *unit, const Interface *interface, const char *description);
extern const char wasm_loader_text[];

// Compiles the unit with $CC for `cpu`, which is NULL for this processor, and loads it for good.
bool c_load(const Unit *unit, Target target, const char *cpu, FbProgram *program, FbError *error);

#endif
