// A reduction of `x[mask]`, or of a map of that, walks `x` itself and stores nothing. What is not kept counts as the
// identity, except in the tree order, where it must not take up a position.
#include "ir/passes/rewrite.h"

enum { MAX_READERS = 4 };

typedef struct {
    const Node *reduce;
    Nodes filters;
    bool is_possible, needs_branch;
} Reading;

static const Node *index_of(const Node *reduce) { return last_region(reduce)->params.items[0]; }

// Filters with one count have one mask.
static bool reads_filter(const Node *node, const Node *reduce) {
    return node->op == OP_INDEX && node->operands[0]->op == OP_FILTER && node->operands[1] == index_of(reduce) &&
           node->operands[0]->region == reduce->region &&
           plain(node->operands[0]->operands[1]) == plain(reduce->operands[0]);
}

static bool is_simple(const Node *nest) { return !(nest->effects & ~EFFECT_FAILS) && !has_loops(last_region(nest)); }

static void note_index(Node *input, void *context) {
    Reading *reading = context;
    reading->is_possible &= input != index_of(reading->reduce);
}

static void note_array(Node *node, void *context) {
    ((Reading *)context)->is_possible &= node->rank == 0 || is_table(node);
    for (int i = 0; node->op == OP_IF && i < node->compound->results.count; i++)
        ((Reading *)context)->is_possible &= node->compound->results.items[i]->rank == 0;
}

// Possible if the reduction's index serves only to read filters.
static Reading reading_of(const Node *reduce) {
    Reading reading = {reduce, {0}, reduce->op == OP_REDUCE && reduce->operand_count == 1, false};
    if (!reading.is_possible || !is_count(plain(reduce->operands[0]))) return (Reading){0};
    const Region *level = last_region(reduce);
    reading.is_possible = reduce->compound->reduction <= REDUCE_FSUM && level->results.count == 1 &&
                          is_simple(reduce) && !is_count(reduce) &&
                          (reduce->compound->order != ORDER_TREE || !is_inside_nest(reduce->region));
    note_index(level->results.items[0], &reading);
    each_node(level, note_array, &reading);
    for (int i = 0; i < level->nodes.count; i++) {
        Node *node = level->nodes.items[i];
        if (!reads_filter(node, reduce)) {
            each_input(node, note_index, &reading);
            reading.needs_branch |= !op_is_scalar(node->op);
            continue;
        }
        PUSH(reading.filters, node->operands[0]);
        reading.is_possible &= is_simple(node->operands[0]);
        each_node(last_region(node->operands[0]), note_array, &reading);
    }
    reading.is_possible &= reading.filters.count > 0;
    return reading;
}

static bool reduces_filters(const Node *node) { return reading_of(node).is_possible; }

typedef struct {
    const Node *filter;
    bool is_read;
} Use;

static void note_use(Node *input, void *context) { ((Use *)context)->is_read |= input == ((Use *)context)->filter; }

static void note_write(Node *node, void *is_found) {
    *(bool *)is_found |= node->op == OP_STORE || node->op == OP_SCATTER;
}

static bool writes_in_place(Node *node) {
    bool is_found = false;
    note_write(node, &is_found);
    for (int r = 0; op_has_regions(node->op) && r < node->compound->region_count; r++)
        each_node(node->compound->regions[r], note_write, &is_found);
    return is_found;
}

// A filter that is stored in any case is better read. Nor may the arrays that it reads be written in the meantime.
static bool is_only_reduced(const Rewriter *rewriter, const Node *filter) {
    const Region *region = filter->region;
    int readers = 0;
    bool has_written = false, is_after = false;
    for (int i = 0; i < region->nodes.count; i++) {
        Node *node = region->nodes.items[i];
        Use use = {filter, false};
        if (rewriter->live[node->id]) each_input(node, note_use, &use);
        if (use.is_read && (has_written || !reduces_filters(node) || ++readers > MAX_READERS)) return false;
        has_written |= is_after && writes_in_place(node);
        is_after |= node == filter;
    }
    for (int i = 0; i < region->results.count; i++)
        if (region->results.items[i] == filter) return false;
    return true;
}

static Node *copy_term(Rewriter *rewriter, const Node *reduce) {
    const Region *level = last_region(reduce);
    for (int i = 0; i < level->nodes.count; i++) {
        Node *node = level->nodes.items[i];
        if (!rewriter->live[node->id]) continue;
        if (reads_filter(node, reduce))
            set_copy(rewriter, node, copy_of(rewriter, last_region(node->operands[0])->results.items[0]));
        else
            copy_node(rewriter, node);
    }
    return copy_of(rewriter, level->results.items[0]);
}

static Node *term_or_identity(Rewriter *rewriter, const Reading *reading, Node *is_kept) {
    Builder *builder = rewriter->builder;
    const Node *reduce = reading->reduce;
    Reduction reduction = reduce->compound->reduction;
    Node *identity = build_constant(builder, reduce->type,
                                    reduction_identity(rounds_once(reduction) ? REDUCE_SUM : reduction, reduce->type));
    if (!reading->needs_branch) {
        Node *term = copy_term(rewriter, reduce);
        return reduce->compound->order == ORDER_TREE ? term : build_select(builder, is_kept, term, identity);
    }
    Region *arms[2];
    for (int side = 0; side < 2; side++) {
        arms[side] = region_enter(builder, side ? REGION_ELSE : REGION_THEN, is_kept);
        PUSH(arms[side]->results, side ? identity : copy_term(rewriter, reduce));
        region_leave(builder);
    }
    return build_result(builder, build_compound(builder, OP_IF, NODES(is_kept), arms, 2, NULL), reduce->type, 0, NULL);
}

static bool fuse_node(Rewriter *rewriter, Node *node) {
    Reading reading = reading_of(node);
    for (int i = 0; i < reading.filters.count; i++)
        reading.is_possible &=
            rewriter->live[reading.filters.items[i]->id] && is_only_reduced(rewriter, reading.filters.items[i]);
    if (!reading.is_possible) return false;

    Builder *builder = rewriter->builder;
    const Node *first = reading.filters.items[0];
    Nest nest = {0};
    Node *index = nest_enter(builder, &nest, copy_of(rewriter, first->operands[0]));
    for (int i = 0; i < reading.filters.count; i++) copy_level(rewriter, last_region(reading.filters.items[i]), index);
    Node *is_kept = copy_of(rewriter, LAST(last_region(first)->results));
    Node *yielded[] = {term_or_identity(rewriter, &reading, is_kept), is_kept};
    bool is_tree = node->compound->order == ORDER_TREE;
    builder->span = node->span;
    set_copy(rewriter, node,
             nest_finish(builder, &nest, is_tree ? OP_REDUCE_KEPT : OP_REDUCE,
                         (Nodes){.items = yielded, .count = 1 + is_tree}, (Nodes){0}, node->compound));
    return true;
}

Graph *fuse_filters(Graph *graph) { return rewrite_if(graph, reduces_filters, fuse_node, NULL); }
