// Syntax tree to typed array graph.
#ifndef FB_TYPECHECK_ELABORATE_H
#define FB_TYPECHECK_ELABORATE_H

#include "frontend/syntax.h"
#include "ir/graph.h"
#include "support/diagnostics.h"

enum { MAX_GRAPH_NODES = 2000000, MAX_CALL_DEPTH = 1000, MAX_REGION_DEPTH = 2000 };

typedef struct {
    Graph *program;
    // A graph for each function that is also checked on its own and has a demand in it. Its arguments and captures are
    // parameters of the top region, and its result is the output. These graphs are checked and never run.
    VECTOR(Graph *) trials;
    Spans probed;
} Elaboration;

// Resolves names, checks types and sizes, and expands every call. `required` is the class of --require, or
// FB_CLASS_NONE. The graphs mean nothing if errors were reported. Order-sensitive operations start out free, or
// serial if dialled.
Elaboration elaborate(Diagnostics *diagnostics, Module *module, FbClass required);

// Likewise, but each custom `reduce` that is not at one of `unprobed` also runs in the serial and tree orders, and
// fails with the code "regrouping" if they differ by more than rounding. `probed` lists those calls.
Elaboration elaborate_with_probes(Diagnostics *diagnostics, Module *module, const Spans *unprobed);

#endif
