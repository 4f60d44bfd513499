// Walks over the array graph.
#include "ir/graph.h"

Node *plain(Node *node) {
    while (node->op == OP_CHECK) node = node->operands[1];
    return node->op == OP_NAME ? node->name.plain : node;
}

void each_input(const Node *node, void (*visit)(Node *input, void *context), void *context) {
    for (int i = 0; i < node->operand_count; i++) visit(node->operands[i], context);
    for (int axis = 0; axis < node->rank; axis++) visit(node->shape[axis], context);
    if (!op_has_regions(node->op)) return;

    const Compound *compound = node->compound;
    for (int i = 0; i < compound->captures.count; i++) visit(compound->captures.items[i], context);
    for (int i = 0; i < compound->results.count; i++) {
        const Node *result = compound->results.items[i];
        for (int axis = 0; axis < result->rank; axis++)
            if (producer_of(result->shape[axis]) != node) visit(result->shape[axis], context);
    }
}

void each_node(const Region *region, void (*visit)(Node *node, void *context), void *context) {
    for (int i = 0; i < region->nodes.count; i++) {
        Node *node = region->nodes.items[i];
        visit(node, context);
        if (!op_has_regions(node->op)) continue;
        for (int r = 0; r < node->compound->region_count; r++) each_node(node->compound->regions[r], visit, context);
    }
}

static void note_loop(Node *node, void *found) { *(bool *)found |= op_is_loop(node->op); }

bool has_loops(const Region *region) {
    bool found = false;
    each_node(region, note_loop, &found);
    return found;
}

bool captures(const Node *node, const Node *value) {
    for (int i = 0; i < node->compound->captures.count; i++)
        if (node->compound->captures.items[i] == value) return true;
    return false;
}

bool is_table(const Node *node) {
    bool is_known = node->op == OP_LITERAL;
    for (int i = 0; is_known && i < node->operand_count; i++) is_known = is_constant(node->operands[i]);
    return is_known;
}

bool yields_scalars(const Node *nest) {
    Nodes results = last_region(nest)->results;
    for (int i = 0; i < results.count; i++)
        if (results.items[i]->rank > 0) return false;
    return true;
}

static void count_node(Node *node, void *count) { *(int *)count += node->op != OP_NAME; }

int node_count_of(const Region *region) {
    int count = 0;
    each_node(region, count_node, &count);
    return count;
}
