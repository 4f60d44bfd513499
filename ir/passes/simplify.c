// Removes what only the class checker needed, expands calls, and replaces a branch by its taken arm or, where both arms
// are a little arithmetic, by selects.
#include "ir/passes/passes.h"
#include "ir/passes/rewrite.h"

enum { MAX_SPECULATED_COST = 16 };

static void expand_call(Rewriter *rewriter, Node *call) {
    const Region *body = call->function->body;
    for (int i = 0; i < call->operand_count; i++)
        rewriter->copies[body->params.items[i]->id] = copy_of(rewriter, call->operands[i]);
    copy_nodes(rewriter, body);
    set_copy(rewriter, call, copy_of(rewriter, body->results.items[0]));
}

static bool is_small_branch(const Rewriter *rewriter, const Node *branch) {
    int cost = 0;
    for (int r = 0; r < 2; r++) {
        const Region *arm = branch->compound->regions[r];
        for (int i = 0; i < arm->nodes.count; i++) {
            const Node *node = arm->nodes.items[i];
            if (!rewriter->live[node->id] || node->op == OP_NAME) continue;
            if (!op_is_scalar(node->op)) return false;
            cost += op_info(node->op)->cost;
        }
    }
    Nodes results = branch->compound->results;
    for (int i = 0; i < results.count; i++)
        if (rewriter->live[results.items[i]->id] && results.items[i]->rank > 0) return false;
    return cost <= MAX_SPECULATED_COST;
}

static bool remove_branch(Rewriter *rewriter, const Node *branch) {
    Builder *builder = rewriter->builder;
    Node *condition = copy_of(rewriter, branch->operands[0]);
    if (known_true(condition, builder->region)) condition = build_bool(builder, true);
    if (!is_constant(condition) && !is_small_branch(rewriter, branch)) return false;

    const Region *then = branch->compound->regions[0], *otherwise = branch->compound->regions[1];
    if (is_constant(condition)) then = otherwise = condition->constant.i ? then : otherwise;
    copy_nodes(rewriter, then);
    if (otherwise != then) copy_nodes(rewriter, otherwise);
    for (int i = 0; i < then->results.count; i++) {
        const Node *result = branch->compound->results.items[i];
        if (!rewriter->live[result->id]) continue;
        Node *choice[] = {condition, copy_of(rewriter, then->results.items[i]),
                          copy_of(rewriter, otherwise->results.items[i])};
        set_copy(rewriter, result, fold_scalar(builder, OP_SELECT, result->type, choice));
    }
    return true;
}

static bool simplify_node(Rewriter *rewriter, Node *node) {
    switch (node->op) {
    case OP_NAME: set_copy(rewriter, node, copy_of(rewriter, node->operands[0])); return true;
    case OP_CALL: expand_call(rewriter, node); return true;
    case OP_IF: return remove_branch(rewriter, node);
    default: return false;
    }
}

// The second round sees the arms that the first left without checks and calls.
Graph *simplify(const Graph *graph) {
    graph = rewrite(rewriter_new(graph), simplify_node, NULL);
    return rewrite(rewriter_new(graph), simplify_node, NULL);
}
