// The way from source text to a program that can run. It prints nothing and never exits, so tests may call it in
// process, inside run_with_collector().
#ifndef FB_DRIVER_PIPELINE_H
#define FB_DRIVER_PIPELINE_H

#include "driver/backend.h"
#include "frontend/syntax.h"
#include "ir/graph.h"
#include "runtime/array.h"
#include "runtime/error.h"
#include "support/diagnostics.h"
#include "typecheck/elaborate.h"

// The checked graph, with its orders chosen, or NULL if errors were reported. `required` is the class of --require.
Graph *pipeline_check(Diagnostics *diagnostics, const Source *source, FbClass required);

// The same for a program that is already parsed, whose names it leaves resolved.
Graph *pipeline_check_module(Diagnostics *diagnostics, Module *module, FbClass required);

// Gives the graphs even if a demand is rejected. False if the program is malformed.
bool pipeline_analyse(Diagnostics *diagnostics, Module *module, FbClass required, Elaboration *graphs);

// The fused graph. The checked one is left as it was.
Graph *pipeline_optimise(const Graph *checked, Target target);

Unit *pipeline_lower(const Graph *fused, Target target);
Unit *pipeline_compile(const Graph *checked, Target target); // both of those

// What becomes of each loop of a checked graph: the fused arrays first, then the rest in the order of lowering.
LoopNotes pipeline_loops(const Graph *checked, Target target);

// Holds collected memory, so it must itself be on the stack or in collected memory.
typedef struct {
    FbProgram program;
    BackendKind kind;
    Machine *machine; // what the host's code is for, and except on `c` its owner; NULL for the reference
} Loaded;

// Readies a checked graph for runtime/run.h, until pipeline_unload(). Fails only if the back end cannot run here. Once
// ranks have started, a program for the `cpu` back end is shared between them.
bool pipeline_load(Loaded *loaded, const Graph *checked, Backend backend, FbError *error);
void pipeline_unload(Loaded *loaded);

#endif
