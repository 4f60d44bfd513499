// `a[1:-1] = f(a)` must read the old `a` while it writes the new, which takes two passes in place. Where the box that
// is assigned is all of the array but a margin, it is quicker to make a new array, and copy only that margin.
#include "ir/passes/rewrite.h"

enum { MAX_MARGIN = 32 };

static bool reads_own_array(const Node *scatter) {
    const Node *array = scatter->operands[scatter->operand_count - 1];
    Nodes read = scatter->compound->captures;
    for (int i = 0; i < read.count; i++) {
        const Node *producer = producer_of(read.items[i]);
        bool is_beside = producer->op == OP_GENERATE && producer->region == scatter->region && !producer->effects;
        if (read.items[i] == array || (is_beside && captures(producer, array))) return true;
    }
    return false;
}

// a - b if that is a small constant, and otherwise -1.
static int64_t margin_between(Node *a, Node *b) {
    Affine gap = {0};
    bool is_constant =
        affine_add(&gap, a, 1, AFFINE_WRAPPING) && affine_add(&gap, b, -1, AFFINE_WRAPPING) && gap.count == 0;
    return is_constant && gap.constant <= MAX_MARGIN ? gap.constant : -1;
}

static int64_t start_of(const Node *scatter, int axis) {
    return margin_between(last_region(scatter)->results.items[1 + axis],
                          scatter->compound->regions[axis]->params.items[0]);
}

static int64_t margin_of(const Node *scatter, int axis) {
    Node *extent = plain(scatter->operands[axis]);
    if (extent->op == OP_DISTANCE && is_constant(extent->operands[0])) {
        int64_t margin = margin_between(scatter->shape[axis], extent->operands[1]);
        return margin < 0 ? margin : margin + extent->operands[0]->constant.i;
    }
    return margin_between(scatter->shape[axis], extent);
}

static bool is_box(const Node *node) {
    if (node->op != OP_SCATTER || node->effects || node->compound->region_count != node->rank) return false;
    for (int axis = 0; axis < node->rank; axis++)
        if (start_of(node, axis) < 0 || margin_of(node, axis) < 0 || margin_of(node, axis) > MAX_MARGIN ||
            node->shape[axis]->high <= 4 * margin_of(node, axis))
            return false;
    // What a row shares would be done again for each element.
    for (int axis = 0; axis < node->rank - 1; axis++)
        if (has_loops(node->compound->regions[axis])) return false;
    return !is_inside_nest(node->region) && reads_own_array(node);
}

static bool rebuild_node(Rewriter *rewriter, Node *node) {
    if (!is_box(node)) return false;
    Builder *builder = rewriter->builder;
    Nest nest = {0};
    Node *indices[FB_MAX_RANK], *is_inside = build_bool(builder, true);
    for (int axis = 0; axis < node->rank; axis++) {
        Node *index = nest_enter(builder, &nest, copy_of(rewriter, node->shape[axis]));
        indices[axis] = build_binary(builder, OP_SUB, index, build_integer(builder, start_of(node, axis)));
        Node *is_between =
            fold_binary(builder, OP_AND, build_binary(builder, OP_LE, build_integer(builder, 0), indices[axis]),
                        build_binary(builder, OP_LT, indices[axis], copy_of(rewriter, node->operands[axis])));
        is_inside = fold_binary(builder, OP_AND, is_inside, is_between);
    }
    Region *arms[2] = {region_enter(builder, REGION_THEN, is_inside)};
    for (int axis = 0; axis < node->rank; axis++) copy_level(rewriter, node->compound->regions[axis], indices[axis]);
    PUSH(arms[0]->results, copy_of(rewriter, last_region(node)->results.items[0]));
    region_leave(builder);
    builder->span = node->span;
    arms[1] = region_enter(builder, REGION_ELSE, is_inside);
    PUSH(arms[1]->results, build_index(builder, copy_of(rewriter, node->operands[node->rank]), nest.indices));
    region_leave(builder);
    Node *branch = build_compound(builder, OP_IF, NODES(is_inside), arms, 2, NULL);
    set_copy(rewriter, node, nest_generate(builder, &nest, build_result(builder, branch, node->type, 0, NULL)));
    return true;
}

Graph *rebuild_boxes(Graph *graph) { return rewrite_if(graph, is_box, rebuild_node, NULL); }
