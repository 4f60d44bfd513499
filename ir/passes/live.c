// Finds the work that is needed. Each result of a compound is needed or not by itself, and a loop's parameter is
// needed exactly when its result is.
#include "ir/passes/rewrite.h"

typedef struct {
    bool *live;
    Nodes pending;
} Marker;

static void mark(Marker *marker, Node *node) {
    if (marker->live[node->id]) return;
    marker->live[node->id] = true;
    PUSH(marker->pending, node);
}

static void mark_all(Marker *marker, Node *const *nodes, int count) {
    for (int i = 0; i < count; i++) mark(marker, nodes[i]);
}

static void mark_effects(Marker *marker, const Region *region) {
    for (int i = 0; i < region->nodes.count; i++) {
        Node *node = region->nodes.items[i];
        if (node->op == OP_CHECK || node->effects & EFFECT_ASSERTS) mark(marker, node);
    }
}

static void follow_compound(Marker *marker, const Node *node) {
    const Compound *compound = node->compound;
    const Region *last = last_region(node);
    for (int r = 0; r < compound->region_count; r++) mark_effects(marker, compound->regions[r]);
    if (node->op == OP_WHILE)
        mark(marker, LAST(last->results));
    else
        mark_all(marker, node->operands, node->op == OP_FOR ? 1 : node->operand_count);
    if (!op_has_results(node->op)) mark_all(marker, last->results.items, last->results.count);
    if (compound->ragged_count) mark_all(marker, compound->results.items, compound->results.count);
}

static void follow_result(Marker *marker, const Node *result) {
    Node *owner = result->operands[0];
    const Region *last = last_region(owner);
    mark(marker, owner);
    mark(marker, last->results.items[result->position]);
    if (owner->op == OP_IF) mark(marker, owner->compound->regions[0]->results.items[result->position]);
    if (owner->op != OP_FOR && owner->op != OP_WHILE) return;
    int at = result->position + (owner->op == OP_FOR);
    mark(marker, owner->operands[at]);
    mark(marker, last->params.items[at]);
    if (rerun_of(owner)) mark(marker, rerun_of(owner)->compound->results.items[result->position]);
}

static void follow(Marker *marker, const Node *node) {
    mark_all(marker, node->shape, node->rank);
    if (op_has_regions(node->op)) {
        follow_compound(marker, node);
    } else if (node->op == OP_RESULT) {
        follow_result(marker, node);
    } else if (node->op == OP_PARAM) {
        RegionKind kind = node->region->kind;
        int carried = node->position - (kind == REGION_FOR);
        if ((kind == REGION_FOR || kind == REGION_WHILE) && carried >= 0)
            mark(marker, node->region->owner->compound->results.items[carried]);
    } else {
        mark_all(marker, node->operands, node->operand_count);
        if (node->op == OP_CALL) mark(marker, node->function->body->results.items[0]);
    }
}

bool *find_live(const Graph *graph) {
    Marker marker = {.live = allocate_bytes((size_t)graph->node_count + 1)};
    mark_effects(&marker, graph->top);
    mark_all(&marker, graph->top->results.items, graph->top->results.count);
    while (marker.pending.count > 0) follow(&marker, marker.pending.items[--marker.pending.count]);
    return marker.live;
}
