// The class checker: chooses the order of each order-sensitive operation, and checks the program's demands.
#ifndef FB_TYPECHECK_CLASSES_H
#define FB_TYPECHECK_CLASSES_H

#include "ir/graph.h"
#include "support/diagnostics.h"

// Sets the order of every order-sensitive operation that is not dialled and the class and grounding of every output,
// reports each `ungrounded`, `escape` and `poison`, and returns whether all demands hold. Call it on the program first
// and then on each trial graph, with the same `diagnostics`. It takes time linear in the size of the graph.
bool check_classes(Diagnostics *diagnostics, Graph *graph);

#endif
