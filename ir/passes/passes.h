// The passes between the class check and lowering. Each reads a graph and builds a new one with the same results.
#ifndef FB_IR_PASSES_PASSES_H
#define FB_IR_PASSES_PASSES_H

#include "ir/kernel.h"

// Drops names and unneeded work, expands calls, folds what is known, and merges equal operations.
// With `prefers_tree`, a free custom reduction takes the tree order instead of a share for each worker.
Graph *simplify(const Graph *graph, bool prefers_tree);

// For ranks: gives free operations an order that no schedule changes. It alters the graph that it is given.
Graph *pin_free_orders(Graph *graph);

// Moves invariant work, and index checks on affine indices, out of loops.
Graph *hoist(const Graph *graph);

// Computes each array where it is read, unless it is better stored, and arranges the loops that are left. Unless it is
// NULL, `notes` gets what became of each generate: it was fused, or stored for a reason.
Graph *fuse(const Graph *graph, Target target, LoopNotes *notes);

#endif
