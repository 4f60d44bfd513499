// Which of this folder's algorithms an operation in host code becomes. A tiny one is left to the usual lowering.
#include "ir/lower/device/device.h"

// Generates, and scatters whose places differ, come back by way of run_traversal.
bool lower_on_device(Lowering *l, const Node *node) {
    if (node->op >= OP_IF || !can_launch(l, node)) return false;
    bool is_fold = op_is_reduce(node->op) && !rounds_once(node->compound->reduction);
    if ((is_fold || node->op == OP_SCATTER) && is_tiny(l, node)) return false;
    switch (node->op) {
    case OP_REDUCE:
    case OP_REDUCE_EACH: (is_fold ? reduce_on_device : true_sum_on_device)(l, node); return true;
    case OP_REDUCE_KEPT:
    case OP_FILTER: filter_on_device(l, node); return true;
    case OP_GROUP: group_on_device(l, node); return true;
    case OP_SCAN: scan_on_device(l, node); return true;
    case OP_SORT:
    case OP_ARGSORT: sort_on_device(l, node); return true;
    case OP_MATMUL: product_on_device(l, node); return true;
    case OP_SCATTER:
        if (!node->compound->is_distinct) scatter_on_device(l, node);
        return !node->compound->is_distinct;
    default: return sweep_on_device(l, node);
    }
}
