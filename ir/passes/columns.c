// A reduction down columns gets a generate of its own, which lowering sweeps a row at a time.
#include "ir/passes/rewrite.h"

enum { SHORT_LENGTH = 16, MAX_DEPTH = 6 };

typedef struct {
    const Node *row, *column; // the two indices
    bool has_columns, is_possible;
} Reads;

static bool mentions(const Node *node, const Node *index, int depth) {
    for (int i = 0; depth > 0 && (op_is_scalar(node->op) || node->op == OP_INDEX) && i < node->operand_count; i++)
        if (mentions(node->operands[i], index, depth - 1)) return true;
    return node == index;
}

static void note_read(Node *node, void *context) {
    Reads *reads = context;
    reads->is_possible &= node->rank == 0;
    if (node->op != OP_INDEX) return;
    Affine last = {0};
    if (!affine_add(&last, node->operands[node->operand_count - 1], 1, AFFINE_WRAPPING)) return;
    if (affine_take(&last, reads->column) != 1) return;
    int64_t step = affine_take(&last, reads->row);
    reads->has_columns |= step > SHORT_LENGTH;
    for (int i = 0; i < last.count; i++) reads->has_columns |= mentions(last.terms[i].atom, reads->row, MAX_DEPTH);
    for (int i = 1; i < node->operand_count - 1; i++)
        reads->has_columns |= mentions(node->operands[i], reads->row, MAX_DEPTH);
}

static bool is_sweep(const Node *reduce, int depth);

// Whether a value is cheap to work out again for each batch of rows.
static bool is_light(Node *node, const Region *first_level, int depth) {
    if (is_outside(node, first_level) || node->op == OP_PARAM) return true;
    if (depth == 0) return false;
    if (!op_is_scalar(node->op) && node->op != OP_INDEX) return is_sweep(producer_of(node), depth - 1);
    for (int i = 0; i < node->operand_count; i++)
        if (!is_light(node->operands[i], first_level, depth - 1)) return false;
    return true;
}

static void note_array(Node *node, void *has_arrays) {
    *(bool *)has_arrays |= node->rank > 0 || node->op == OP_GENERATE;
}

static bool is_sweep(const Node *reduce, int depth) {
    if (!op_is_reduce(reduce->op) || reduce->operand_count != 1 || reduce->compound->reduction >= REDUCE_FSUM)
        return false;
    const Node *generate = reduce->region->owner;
    if (!generate || generate->op != OP_GENERATE || reduce->region != last_region(generate)) return false;
    const Region *first_level = generate->compound->regions[0], *level = last_region(reduce);
    if (generate->effects || is_inside_nest(generate->region) || has_loops(level)) return false;
    if (!is_outside(level->bound, first_level) || level->bound->high <= SHORT_LENGTH) return false;
    bool has_arrays = false;
    if (is_count(reduce)) each_node(reduce->region, note_array, &has_arrays);

    Reads reads = {level->params.items[0], reduce->region->params.items[0], false, !has_arrays};
    each_node(level, note_read, &reads);
    for (int i = 0; reads.has_columns && reads.is_possible && i < reduce->compound->captures.count; i++)
        reads.is_possible = is_light(reduce->compound->captures.items[i], first_level, depth);
    return reads.has_columns && reads.is_possible;
}

bool reads_columns(const Node *node) { return is_sweep(node, MAX_DEPTH); }

// What the copy holds besides the reduction is left for the next rewrite to drop.
static Node *store_reduction(Rewriter *rewriter, const Node *generate, const Node *reduce) {
    Nest nest = {0};
    Nodes yielded = {0};
    for (int r = 0; r < generate->compound->region_count; r++)
        copy_level(rewriter, generate->compound->regions[r],
                   nest_enter(rewriter->builder, &nest, copy_of(rewriter, generate->operands[r])));
    for (int part = 0; part < part_count(reduce); part++)
        if (rewriter->live[part_of(reduce, part)->id]) PUSH(yielded, copy_of(rewriter, part_of(reduce, part)));
    rewriter->builder->span = generate->span;
    return finish_with_results(rewriter, &nest, OP_GENERATE, yielded, &(Compound){.is_sweep = true});
}

static bool split_generate(Rewriter *rewriter, Node *generate, Map *stored) {
    const Region *last = last_region(generate);
    for (int i = 0; i < last->nodes.count; i++) {
        const Node *reduce = last->nodes.items[i];
        if (!rewriter->live[reduce->id] || !reads_columns(reduce)) continue;
        Node **arrays = store_reduction(rewriter, generate, reduce)->compound->results.items;
        for (int part = 0; part < part_count(reduce); part++)
            if (rewriter->live[part_of(reduce, part)->id]) map_put(stored, part_of(reduce, part), *arrays++);
        if (reduce->op == OP_REDUCE_EACH) map_put(stored, reduce, stored);
    }
    rewriter->builder->span = generate->span;
    copy_node(rewriter, generate);
    for (int i = 0; i < last->results.count; i++) {
        Node *array = map_get(stored, last->results.items[i]);
        if (array) set_copy(rewriter, generate->compound->results.items[i], array);
    }
    return true;
}

static bool split_node(Rewriter *rewriter, Node *node) {
    Map *stored = rewriter->pass;
    if (node->op == OP_GENERATE) return split_generate(rewriter, node, stored);
    if (!map_get(stored, node)) return false;
    const Compound *generate = node->region->owner->compound;
    Node *indices[FB_MAX_RANK];
    for (int r = 0; r < generate->region_count; r++)
        indices[r] = copy_of(rewriter, generate->regions[r]->params.items[0]);
    for (int part = 0; part < part_count(node); part++) {
        Node *array = map_get(stored, part_of(node, part));
        if (array) set_copy(rewriter, part_of(node, part), build_index(rewriter->builder, array, indices));
    }
    return true;
}

Graph *split_sweeps(Graph *graph) { return rewrite_if(graph, reads_columns, split_node, NEW(Map)); }
