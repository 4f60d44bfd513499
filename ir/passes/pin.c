// Ranks may differ in their workers and processors, and each computes the small arrays for itself. If those could
// differ, the ranks would branch apart. So there the free order is the tree, which costs little more. A large group
// stays free, since it is much quicker so, and its totals come from one rank.
#include "ir/passes/passes.h"

static void pin_order(Node *node, void *context) {
    (void)context;
    bool stays_free = node->op == OP_GROUP && !is_inside_nest(node->region);
    if (op_has_compound(node->op) && node->compound->order == ORDER_FREE && !stays_free)
        node->compound->order = ORDER_TREE;
}

Graph *pin_free_orders(Graph *graph) {
    each_node(graph->top, pin_order, NULL);
    return graph;
}
