// Decides which arrays are stored and which are computed where they are read.
#ifndef FB_IR_PASSES_STORING_H
#define FB_IR_PASSES_STORING_H

#include "ir/kernel.h"

typedef struct {
    bool is_inlined;        // reads of its results compute the element
    const char *why_stored; // NULL if it is not; a trivial array that is needed whole may be inlined as well
} Storing;

// Indexed by the id of each generate.
Storing *choose_storing(const Graph *graph, const bool *live, Target target);

// The generate whose result `node` reads an element of, or NULL.
Node *generate_read_by(const Node *node);

// For each level of the generate that `read` reads, the region in which to compute that level: as far out as its index
// allows, so that what a row shares is computed once for the row.
void place_levels(const Node *read, Region **places);

#endif
