// Which values have a derivative. A float has if it moves with the point, other than by jumps that are not softened,
// and so has a bool that comes from a softened comparison, and an integer that such a bool selects. The `bits` of such
// a float are followed too, so that a float that is made from them can be refused.
#include "typecheck/gradient/gradient.h"

#include <string.h>

typedef unsigned Marks;
enum { MOVES = 1, FROM_BITS = 2 };

Node *source_of(const Gradient *d, Node *node) {
    while (!map_get(&d->points, node) && (node->op == OP_CHECK || (node->op == OP_NAME && !node->name.is_opaque)))
        node = node->operands[node->op == OP_CHECK];
    return node;
}

bool is_active(const Gradient *d, Node *node) { return map_get(&d->active, source_of(d, node)) != NULL; }
bool is_from_bits(const Gradient *d, Node *node) { return map_get(&d->from_bits, source_of(d, node)) != NULL; }

static Marks marks_of(const Gradient *d, Node *node) {
    return (is_active(d, node) ? MOVES : 0) | (is_from_bits(d, node) ? FROM_BITS : 0);
}

static bool calls(const Node *node, const char *name) {
    return node->op == OP_CALL && strcmp(node->function->name, name) == 0;
}

unsigned family_of(const Node *node) {
    if ((node->op >= OP_FLOOR && node->op <= OP_ROUND) || calls(node, "_floor_divide")) return SOFT_STAIRCASE;
    if (node->op == OP_LT || node->op == OP_LE || calls(node, "step")) return SOFT_STEP;
    return calls(node, "sign") ? SOFT_SIGN : 0;
}

static Marks all_marks(const Gradient *d, Node *const *nodes, int count) {
    Marks marks = 0;
    for (int i = 0; i < count; i++) marks |= marks_of(d, nodes[i]);
    return marks;
}

static Marks integer_marks(const Gradient *d, const Node *node) {
    Node *const *x = node->operands;
    Marks marks = all_marks(d, x, node->operand_count);
    switch (node->op) {
    case OP_CALL:
    case OP_BITCAST: return marks && fb_is_float(x[0]->type) ? FROM_BITS : marks & FROM_BITS;
    case OP_CONVERT: return fb_is_integer(x[0]->type) ? marks : 0;
    case OP_SELECT:
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_NEG:
    case OP_ABS:
    case OP_MIN:
    case OP_MAX: return marks;
    default: return marks & FROM_BITS;
    }
}

static Marks scalar_marks(const Gradient *d, const Node *node) {
    if (family_of(node) && (!(family_of(node) & d->soft) || !fb_is_float(node->operands[0]->type))) return 0;
    if (fb_is_integer(node->type)) return integer_marks(d, node);
    Op op = node->op;
    if (node->type == FB_BOOL && (op == OP_EQ || op == OP_NE || op == OP_XOR || op == OP_CALL || op == OP_CONVERT))
        return 0;
    return all_marks(d, node->operands, node->operand_count);
}

static Marks marks_for(const Gradient *d, const Node *node) {
    Node *const *x = node->operands;
    if (op_is_scalar(node->op) || node->op == OP_CALL) return scalar_marks(d, node);
    Nodes yielded = op_is_nest(node->op) ? last_region(node)->results : (Nodes){0};
    Marks of_floats = fb_is_integer(node->type) ? FROM_BITS : FROM_BITS | MOVES;
    switch (node->op) {
    case OP_NAME: return node->operand_count == 3 ? marks_of(d, x[1]) : 0;
    case OP_INDEX: return marks_of(d, x[0]);
    case OP_STORE: return all_marks(d, x, 2);
    case OP_LITERAL: return all_marks(d, x, node->operand_count);
    case OP_SCAN:
    case OP_SORT:
    case OP_MATMUL: return node->type == FB_BOOL ? 0 : all_marks(d, x + 1, node->operand_count - 1) & of_floats;
    case OP_REDUCE:
        if (finds_position(node->compound->reduction)) return 0;
        return all_marks(d, yielded.items, yielded.count) & (node->compound->reduction == REDUCE_SUM ? ~0U : of_floats);
    case OP_SCATTER: return marks_of(d, x[node->operand_count - 1]) | marks_of(d, yielded.items[0]);
    case OP_FILTER: return marks_of(d, yielded.items[0]);
    case OP_GROUP: return marks_of(d, yielded.items[0]) & (node->compound->reduction == REDUCE_SUM ? ~0U : of_floats);
    default: return 0;
    }
}

static void mark(Gradient *d, const Node *node, Marks marks) {
    if (marks & (fb_is_integer(node->type) ? MOVES : MOVES | FROM_BITS)) map_put(&d->active, node, d);
    if (marks & FROM_BITS && fb_is_integer(node->type)) map_put(&d->from_bits, node, d);
}

// A loop's values go round until no more is found.
static void find_in_compound(Gradient *d, const Node *node) {
    const Compound *compound = node->compound;
    const Region *last = last_region(node);
    bool is_loop = node->op == OP_FOR || node->op == OP_WHILE;
    int first = node->op == OP_FOR;
    for (int i = 0; is_loop && i < compound->results.count; i++)
        mark(d, last->params.items[first + i], marks_of(d, node->operands[first + i]));
    for (bool is_growing = true; is_growing;) {
        for (int r = 0; r < compound->region_count; r++) find_activity(d, compound->regions[r]->nodes);
        int known = d->active.count + d->from_bits.count;
        for (int i = 0; is_loop && i < compound->results.count; i++)
            mark(d, last->params.items[first + i], marks_of(d, last->results.items[i]));
        is_growing = d->active.count + d->from_bits.count > known;
    }
    for (int i = 0; i < compound->results.count; i++) {
        Node *other = is_loop ? last->params.items[first + i]
                              : compound->regions[node->op == OP_IF ? 0 : compound->region_count - 1]->results.items[i];
        mark(d, compound->results.items[i], marks_of(d, last->results.items[i]) | marks_of(d, other));
    }
}

void find_activity(Gradient *d, Nodes nodes) {
    take_steps(d->e, nodes.count);
    for (int i = 0; i < nodes.count; i++) {
        Node *node = nodes.items[i];
        if (op_has_regions(node->op)) find_in_compound(d, node);
        mark(d, node, map_get(&d->points, node) ? MOVES : marks_for(d, node));
        d->has_select |= (node->op == OP_SELECT || node->op == OP_FILTER) && is_active(d, node);
        for (int k = 0; node->op == OP_IF && k < node->compound->results.count; k++)
            d->has_select |= is_active(d, node->compound->results.items[k]);
    }
}
