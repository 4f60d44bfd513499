// The table of places where a program can fail, as the runtime wants it.
#ifndef FB_IR_SITES_H
#define FB_IR_SITES_H

#include "ir/graph.h"
#include "support/map.h"

// A zeroed one is empty.
typedef struct {
    VECTOR(FbSite) list;
    Map known;
} Sites;

// Each gives a position in `list`, the same one when asked again.
int site_of_check(Sites *sites, const Node *check);
int site_of_ragged(Sites *sites, const Node *generate);
int site_of_memory(Sites *sites, const Node *node); // for the allocation of its value

// The program's description, less its entry.
FbProgram describe_program(const Graph *graph, const Sites *sites);

#endif
