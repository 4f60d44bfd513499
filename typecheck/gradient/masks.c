// Which values are masks: steps and comparisons, their extremes and complements, and whatever only moves those about.
#include "typecheck/gradient/gradient.h"

#include <string.h>

bool is_fixed_at(const Gradient *d, Node *node, double value) {
    const Node *constant = plain(node);
    if (!is_constant(constant) || is_active(d, node)) return false;
    return (fb_is_float(node->type) ? constant->constant.f : (double)constant->constant.i) == value;
}

static void push_all(Nodes *sources, Node *const *nodes, int count) {
    for (int i = 0; i < count; i++) PUSH(*sources, nodes[i]);
}

// Of a compound's result, or of a loop's var.
static bool find_carried(const Node *compound, int position, Nodes *sources) {
    PUSH(*sources, last_region(compound)->results.items[position]);
    if (compound->op == OP_IF) PUSH(*sources, compound->compound->regions[0]->results.items[position]);
    if (compound->op == OP_FOR || compound->op == OP_WHILE)
        PUSH(*sources, compound->operands[(compound->op == OP_FOR) + position]);
    return true;
}

// Whether it is a mask provided that the sources are.
static bool find_sources(const Gradient *d, Node *node, Nodes *sources) {
    if (node->type == FB_BOOL || is_fixed_at(d, node, 0) || is_fixed_at(d, node, 1)) return true;
    Node *const *x = node->operands;
    switch (node->op) {
    case OP_CALL: return strcmp(node->function->name, "step") == 0;
    case OP_ABS:
    case OP_CONVERT:
    case OP_INDEX: PUSH(*sources, x[0]); return true;
    case OP_SUB: PUSH(*sources, x[1]); return is_fixed_at(d, x[0], 1);
    case OP_MIN:
    case OP_MAX:
    case OP_STORE: push_all(sources, x, 2); return true;
    case OP_SELECT: push_all(sources, x + 1, 2); return true;
    case OP_LITERAL: push_all(sources, x, node->operand_count); return true;
    case OP_SCATTER: PUSH(*sources, x[node->operand_count - 1]); return find_carried(node, 0, sources);
    case OP_FILTER: return find_carried(node, 0, sources);
    case OP_REDUCE:
        return (node->compound->reduction == REDUCE_MIN || node->compound->reduction == REDUCE_MAX) &&
               find_carried(node, 0, sources);
    case OP_RESULT: return find_carried(x[0], node->position, sources);
    case OP_PARAM: {
        // A loop around the gradient is not finished, so what its vars become is not known.
        const Node *loop = node->region->owner;
        if (!loop || (loop->op != OP_FOR && loop->op != OP_WHILE)) return false;
        int position = node->position - (loop->op == OP_FOR);
        return position >= 0 && find_carried(loop, position, sources);
    }
    default: return false;
    }
}

bool is_mask(const Gradient *d, Node *node) {
    Nodes waiting = {0};
    Map seen = {0};
    PUSH(waiting, node);
    while (waiting.count > 0) {
        take_step(d->e);
        node = source_of(d, waiting.items[--waiting.count]);
        if (!map_get(&seen, node) && !find_sources(d, node, &waiting)) return false;
        map_put(&seen, node, node);
    }
    return true;
}
