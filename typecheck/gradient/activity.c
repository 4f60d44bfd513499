// Which values have a derivative. A float has if it moves with the point, other than by jumps that are not softened,
// and so has a bool that comes from a softened comparison. The `bits` of such a float are followed too, so that a float
// that is made from them can be refused.
#include "typecheck/gradient/gradient.h"

#include <string.h>

enum { MASK_STEPS = 256 };

Node *source_of(const Gradient *d, Node *node) {
    while (!map_get(&d->points, node) && (node->op == OP_CHECK || (node->op == OP_NAME && !node->name.is_opaque)))
        node = node->operands[node->op == OP_CHECK];
    return node;
}

static bool is_marked(const Gradient *d, Node *node) { return map_get(&d->active, source_of(d, node)) != NULL; }

bool is_active(const Gradient *d, Node *node) { return !fb_is_integer(node->type) && is_marked(d, node); }

static bool calls(const Node *node, const char *name) {
    return node->op == OP_CALL && strcmp(node->function->name, name) == 0;
}

unsigned family_of(const Node *node) {
    if ((node->op >= OP_FLOOR && node->op <= OP_ROUND) || calls(node, "_floor_divide")) return SOFT_STAIRCASE;
    if (node->op == OP_LT || node->op == OP_LE || calls(node, "step")) return SOFT_STEP;
    return calls(node, "sign") ? SOFT_SIGN : 0;
}

static bool any_marked(const Gradient *d, Node *const *nodes, int count) {
    for (int i = 0; i < count; i++)
        if (is_marked(d, nodes[i])) return true;
    return false;
}

static bool scalar_moves(const Gradient *d, const Node *node) {
    Node *const *x = node->operands;
    if (family_of(node) && (!(family_of(node) & d->soft) || !fb_is_float(x[0]->type))) return false;
    if (node->op == OP_EQ || node->op == OP_NE || node->op == OP_XOR)
        return fb_is_integer(node->type) && any_marked(d, x, 2);
    if (node->op == OP_CALL && node->type == FB_BOOL) return false;
    if (node->op == OP_CONVERT && !fb_is_float(node->type))
        return fb_is_integer(x[0]->type) && node->type != FB_BOOL && is_marked(d, x[0]);
    if (node->op == OP_SELECT && fb_is_integer(node->type)) return any_marked(d, x + 1, 2);
    return any_marked(d, x, node->operand_count);
}

static bool moves(const Gradient *d, const Node *node) {
    Node *const *x = node->operands;
    if (op_is_scalar(node->op) || node->op == OP_CALL) return scalar_moves(d, node);
    Nodes yielded = op_is_nest(node->op) ? last_region(node)->results : (Nodes){0};
    switch (node->op) {
    case OP_NAME: return node->operand_count == 3 && is_marked(d, x[1]);
    case OP_INDEX: return is_marked(d, x[0]);
    case OP_STORE: return any_marked(d, x, 2);
    case OP_LITERAL: return any_marked(d, x, node->operand_count);
    case OP_SCAN:
    case OP_SORT:
    case OP_MATMUL: return node->type != FB_BOOL && any_marked(d, x + 1, node->operand_count - 1);
    case OP_REDUCE: return node->compound->reduction < REDUCE_ARGMIN && any_marked(d, yielded.items, yielded.count);
    case OP_SCATTER: return is_marked(d, x[node->operand_count - 1]) || any_marked(d, yielded.items, 1);
    case OP_FILTER:
    case OP_GROUP: return any_marked(d, yielded.items, 1);
    default: return false;
    }
}

static void mark(Gradient *d, const Node *node, bool does_move) {
    if (does_move) map_put(&d->active, node, d);
}

// A loop's values go round until no more is found.
static void find_in_compound(Gradient *d, const Node *node) {
    const Compound *compound = node->compound;
    const Region *last = last_region(node);
    bool is_loop = node->op == OP_FOR || node->op == OP_WHILE;
    int first = node->op == OP_FOR;
    for (int i = 0; is_loop && i < compound->results.count; i++)
        mark(d, last->params.items[first + i], is_marked(d, node->operands[first + i]));
    for (bool is_growing = true; is_growing;) {
        for (int r = 0; r < compound->region_count; r++) find_activity(d, compound->regions[r]->nodes);
        int known = d->active.count;
        for (int i = 0; is_loop && i < compound->results.count; i++)
            mark(d, last->params.items[first + i], is_marked(d, last->results.items[i]));
        is_growing = d->active.count > known;
    }
    for (int i = 0; i < compound->results.count; i++) {
        Node *other = is_loop ? last->params.items[first + i]
                              : compound->regions[node->op == OP_IF ? 0 : compound->region_count - 1]->results.items[i];
        mark(d, compound->results.items[i], is_marked(d, last->results.items[i]) || is_marked(d, other));
    }
}

void find_activity(Gradient *d, Nodes nodes) {
    take_steps(d->e, nodes.count);
    for (int i = 0; i < nodes.count; i++) {
        Node *node = nodes.items[i];
        if (op_has_regions(node->op)) find_in_compound(d, node);
        mark(d, node, map_get(&d->points, node) || moves(d, node));
        d->has_select |= (node->op == OP_SELECT || node->op == OP_FILTER) && is_active(d, node);
        for (int k = 0; node->op == OP_IF && k < node->compound->results.count; k++)
            d->has_select |= is_active(d, node->compound->results.items[k]);
    }
}

bool is_fixed_at(const Gradient *d, Node *node, double value) {
    return is_constant(plain(node)) && fb_is_float(node->type) && plain(node)->constant.f == value &&
           !is_active(d, node);
}

static bool is_made_of_steps(const Gradient *d, Node *node, int *steps) {
    node = source_of(d, node);
    if (node->type == FB_BOOL || calls(node, "step") || is_fixed_at(d, node, 0) || is_fixed_at(d, node, 1)) return true;
    if (--*steps < 0) return false;
    Node *const *x = node->operands;
    switch (node->op) {
    case OP_ABS:
    case OP_CONVERT:
    case OP_INDEX: return is_made_of_steps(d, x[0], steps);
    case OP_SUB: return is_fixed_at(d, x[0], 1) && is_made_of_steps(d, x[1], steps);
    case OP_MIN:
    case OP_MAX: return is_made_of_steps(d, x[0], steps) && is_made_of_steps(d, x[1], steps);
    case OP_RESULT:
        return x[0]->op == OP_GENERATE && is_made_of_steps(d, last_region(x[0])->results.items[node->position], steps);
    default: return false;
    }
}

bool is_mask(const Gradient *d, Node *node) { return is_made_of_steps(d, node, &(int){MASK_STEPS}); }
