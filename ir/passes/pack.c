// A row that an inner loop reduces again and again, such as a point's against each centre, is first copied. That lets
// the outer loop run in lanes: the copies are interleaved once, and the reductions then need no shuffles.
#include "ir/passes/rewrite.h"

enum { SHORT_LENGTH = 16, MIN_REUSES = 4 };

// The level that picks the row, or NULL if the read is not of that kind.
static Region *level_of_row(const Node *read) {
    if (read->op != OP_INDEX || read->operand_count < 3) return NULL;
    const Node *array = read->operands[0], *column = read->operands[array->rank];
    if (column->op != OP_PARAM || !op_is_reduce(column->region->owner->op)) return NULL;
    Region *level = NULL;
    for (int axis = 0; axis < array->rank - 1; axis++) {
        Region *region = read->operands[1 + axis]->region;
        if (region && (!level || region->depth > level->depth)) level = region;
    }
    if (!level || level->kind != REGION_LEVEL || level != last_region(level->owner) ||
        level->bound->high <= SHORT_LENGTH)
        return NULL;
    if (is_inside_nest(level->owner->region) || !is_outside(array, level->owner->compound->regions[0])) return NULL;
    if (!known_equal(column->region->bound, array->shape[array->rank - 1])) return NULL;
    for (int axis = 0; axis < array->rank - 1; axis++)
        if (!known_in_range(read->operands[1 + axis], array->shape[axis], level)) return NULL;
    bool is_reused = false;
    for (const Region *loop = column->region->parent; loop->depth > level->depth; loop = loop->parent) {
        if (!is_loop_region(loop)) return NULL; // a branch may be there to leave most rows unread
        is_reused |= loop->bound && loop->bound->high >= MIN_REUSES;
    }
    return is_reused ? level : NULL;
}

static bool reuses_row(const Node *node) { return level_of_row(node) != NULL; }

static bool pack_node(Rewriter *rewriter, Node *node) {
    const Region *level = level_of_row(node);
    if (!level) return false;
    Builder *builder = rewriter->builder;
    Node *array = copy_of(rewriter, node->operands[0]), *indices[FB_MAX_RANK];
    for (int axis = 0; axis < array->rank; axis++) indices[axis] = copy_of(rewriter, node->operands[1 + axis]);
    Node *column = indices[array->rank - 1];

    Region *inside = step_out(builder, map_get(&rewriter->regions, level));
    builder->span = node->operands[array->rank]->region->owner->span; // `explain` shows the copy beside its reader
    Nest nest = {0};
    indices[array->rank - 1] = nest_enter(builder, &nest, array->shape[array->rank - 1]);
    const Node *row =
        merge_loop(rewriter, producer_of(nest_generate(builder, &nest, build_index(builder, array, indices))));
    come_back(builder, inside);
    builder->span = node->span;
    set_copy(rewriter, node, build_index(builder, row->compound->results.items[0], &column));
    return true;
}

Graph *pack_rows(Graph *graph) { return rewrite_if(graph, reuses_row, pack_node, NULL); }
