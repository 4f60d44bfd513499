// Reductions of one array over one range become a single loop, which reads it once. If that array is itself computed,
// it can then be fused: so a sum of forces in three directions finds each distance once, and stores nothing.
// Inside a comprehension, stored arrays of one shape likewise share a loop, and so their reads.
#include "ir/passes/rewrite.h"

enum { SHORT_LENGTH = 16, MAX_UNROLLED_SIZE = 64, MAX_JOINED_SIZE = 400, MAX_DISTANCE = 256 };

// A count must stay recognisable, since it bounds the arrays whose length it is.
static bool can_join(const Node *node) {
    if (node->op != OP_REDUCE || node->compound->reduction >= REDUCE_FSUM || node->effects || is_count(node))
        return false;
    bool is_long = false;
    for (int level = 0; level < node->operand_count; level++) is_long |= node->operands[level]->high > SHORT_LENGTH;
    return is_long;
}

// How many of the last levels have, between them, few enough elements to write out.
static int short_levels(const Node *generate) {
    int levels = 0;
    int64_t parts = 1;
    for (int r = generate->compound->region_count - 1; r >= 0; r--, levels++) {
        const Node *extent = generate->operands[r];
        if (!is_constant(extent) || extent->low < 1 || extent->low > MAX_PARTS || (parts *= extent->low) > MAX_PARTS)
            break;
        if (levels > 0 && node_count_of(generate->compound->regions[r]) > MAX_UNROLLED_SIZE) break;
    }
    return levels;
}

static bool has_short_axis(const Node *node) {
    if (node->op != OP_GENERATE || node->effects || !yields_scalars(node) || short_levels(node) == 0) return false;
    const Region *last = last_region(node);
    bool has_reduction = false;
    for (int i = 0; i < last->nodes.count; i++) has_reduction |= can_join(last->nodes.items[i]);
    return has_reduction && node_count_of(last) <= MAX_UNROLLED_SIZE;
}

static void write_out(Rewriter *rewriter, const Node *generate, int level, Nodes *elements) {
    const Compound *compound = generate->compound;
    for (int64_t i = 0; level < compound->region_count && i < generate->operands[level]->constant.i; i++) {
        copy_level(rewriter, compound->regions[level], build_integer(rewriter->builder, i));
        write_out(rewriter, generate, level + 1, elements);
    }
    for (int k = 0; level == compound->region_count && k < compound->results.count; k++)
        if (rewriter->live[compound->results.items[k]->id])
            PUSH(elements[k], copy_of(rewriter, last_region(generate)->results.items[k]));
}

// The last levels pick their element from a literal.
static bool unroll_node(Rewriter *rewriter, Node *node) {
    if (!has_short_axis(node)) return false;
    Builder *builder = rewriter->builder;
    const Compound *compound = node->compound;
    int rank = short_levels(node), outer = compound->region_count - rank;
    Nest nest = {0};
    for (int r = 0; r < outer; r++)
        copy_level(rewriter, compound->regions[r], nest_enter(builder, &nest, copy_of(rewriter, node->operands[r])));

    Nodes *elements = NEW_ARRAY(Nodes, compound->results.count), yielded = {0};
    write_out(rewriter, node, outer, elements);
    builder->span = node->span;
    Node *extents[FB_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) extents[axis] = copy_of(rewriter, node->operands[outer + axis]);
    for (int k = 0; k < compound->results.count; k++)
        if (elements[k].count)
            PUSH(yielded, build_literal(builder, elements[k].items[0]->type, rank, extents, elements[k]));
    if (outer > 0) {
        for (int axis = 0; axis < rank; axis++) nest_enter(builder, &nest, extents[axis]);
        for (int k = 0; k < yielded.count; k++)
            yielded.items[k] = build_index(builder, yielded.items[k], nest.indices + outer);
        yielded = finish_with_results(rewriter, &nest, OP_GENERATE, yielded, NULL)->compound->results;
    }
    for (int k = 0, kept = 0; k < compound->results.count; k++)
        if (elements[k].count) set_copy(rewriter, compound->results.items[k], yielded.items[kept++]);
    return true;
}

Graph *unroll_short_axes(Graph *graph) { return rewrite_if(graph, has_short_axis, unroll_node, NULL); }

static bool is_inner_map(const Node *node) {
    if (node->op != OP_GENERATE || node->effects || !is_inside_nest(node->region) || !yields_scalars(node))
        return false;
    return last_region(node)->nodes.count > 0 && node->operands[node->operand_count - 1]->high > SHORT_LENGTH;
}

static FbType element_type(const Node *nest) { return last_region(nest)->results.items[0]->type; }

static bool are_siblings(const Node *a, const Node *b) {
    if (a->op != b->op || !(can_join(b) || is_inner_map(b))) return false;
    if (element_type(a) != element_type(b) || a->operand_count != b->operand_count) return false;
    if (a->compound->reduction != b->compound->reduction || a->compound->order != b->compound->order) return false;
    for (int level = 0; level < a->operand_count; level++)
        if (!known_equal(a->operands[level], b->operands[level])) return false;
    if (a->op == OP_GENERATE) return true;
    // Planes inside a comprehension often come from the same arrays, which one reader lets rows.c make by rows.
    if (a->operand_count > 1 && is_inside_nest(a->region) && a->operands[0]->high > SHORT_LENGTH) return true;
    Nodes ours = a->compound->captures, theirs = b->compound->captures;
    for (int i = 0; i < ours.count; i++)
        for (int k = 0; ours.items[i]->rank > 0 && k < theirs.count; k++)
            if (ours.items[i] == theirs.items[k]) return true;
    return false;
}

typedef struct {
    Map late; // nodes that cannot come before the first reduction
    bool is_late;
} Mover;

static void note_input(Node *input, void *context) {
    Mover *mover = context;
    mover->is_late |= map_get(&mover->late, producer_of(input)) != NULL;
}

// The siblings of `first` that can move up to it, and the scalars that can go with them. Nothing passes a check, which
// may be what makes a later read safe.
static Nodes find_family(const Node *first, const bool *is_wanted, Nodes *scalars) {
    Nodes all = first->region->nodes, family = {0};
    int at = 0, size = 0;
    while (all.items[at] != first) at++;
    Mover mover = {0};
    for (int end = at + MAX_DISTANCE; at < all.count && at < end && !all.items[at]->effects; at++) {
        Node *node = all.items[at];
        if (is_wanted && !is_wanted[node->id]) continue;
        mover.is_late = false;
        each_input(node, note_input, &mover);
        if (!mover.is_late && (op_is_scalar(node->op) || node->op == OP_INDEX)) {
            PUSH(*scalars, node);
            continue;
        }
        map_put(&mover.late, node, node);
        if (node != first && (mover.is_late || !are_siblings(first, node))) continue;
        size += node_count_of(node->compound->regions[0]);
        if (node == first || (size <= MAX_JOINED_SIZE && family.count < MAX_PARTS)) PUSH(family, node);
    }
    return family;
}

static bool has_siblings(const Node *node) { return can_join(node) && find_family(node, NULL, &(Nodes){0}).count > 1; }

static bool has_sibling_maps(const Node *node) {
    return is_inner_map(node) && find_family(node, NULL, &(Nodes){0}).count > 1;
}

typedef struct {
    bool (*may_lead)(const Node *node);
    bool *is_wanted; // by id: needed, and not yet copied
} Joiner;

static bool join_node(Rewriter *rewriter, Node *node) {
    Joiner *joiner = rewriter->pass;
    if (!joiner->is_wanted) joiner->is_wanted = duplicate(rewriter->live, (size_t)rewriter->from->node_count + 1);
    bool *is_wanted = joiner->is_wanted;
    if (!is_wanted[node->id]) return true;
    Nodes scalars = {0}, family = joiner->may_lead(node) ? find_family(node, is_wanted, &scalars) : (Nodes){0},
          yielded = {0};
    if (family.count < 2) return false;
    for (int i = 0; i < scalars.count; i++) {
        copy_node(rewriter, scalars.items[i]);
        is_wanted[scalars.items[i]->id] = false;
    }
    Nest nest = {0};
    for (int r = 0; r < node->operand_count; r++) {
        Node *index = nest_enter(rewriter->builder, &nest, copy_of(rewriter, node->operands[r]));
        for (int i = 0; i < family.count; i++) copy_level(rewriter, family.items[i]->compound->regions[r], index);
    }
    Nodes values = {0};
    for (int i = 0; i < family.count; i++) {
        Node *member = family.items[i];
        Nodes own = member->op == OP_GENERATE ? member->compound->results : NODES(member);
        for (int k = 0; k < own.count; k++) {
            if (!rewriter->live[own.items[k]->id]) continue;
            PUSH(values, own.items[k]);
            PUSH(yielded, copy_of(rewriter, last_region(member)->results.items[k]));
        }
        is_wanted[member->id] = false;
    }
    rewriter->builder->span = node->span;
    Op op = node->op == OP_GENERATE ? OP_GENERATE : OP_REDUCE_EACH;
    Nodes results = finish_with_results(rewriter, &nest, op, yielded, node->compound)->compound->results;
    for (int i = 0; i < values.count; i++) {
        set_copy(rewriter, values.items[i], results.items[i]);
        results.items[i]->span = values.items[i]->span;
    }
    return true;
}

Graph *join_siblings(Graph *graph) {
    return rewrite_if(graph, has_siblings, join_node, &(Joiner){.may_lead = can_join});
}

Graph *join_maps(Graph *graph) {
    return rewrite_if(graph, has_sibling_maps, join_node, &(Joiner){.may_lead = is_inner_map});
}
