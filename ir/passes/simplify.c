// Removes what only the class checker needed, expands small calls, and replaces a branch by its taken arm or, where
// both arms are a little arithmetic, by selects.
#include "ir/passes/passes.h"
#include "ir/passes/rewrite.h"

enum { MAX_SPECULATED_COST = 16, MAX_EXPANDED_SIZE = 100, MAX_RARELY_EXPANDED_SIZE = 16, MAX_CONJUNCTS = 32 };

// A large function stays a call, so that its code is compiled once. So does most of what the prelude calls under an
// `if`, which is how it marks a rare path.
static bool expand_call(Rewriter *rewriter, Node *call) {
    const Region *body = call->function->body, *outermost = call->region;
    int size = node_count_of(body);
    while (outermost->parent) outermost = outermost->parent;
    bool is_rare =
        outermost != rewriter->from->top && (call->region->kind == REGION_THEN || call->region->kind == REGION_ELSE);
    if (size > (is_rare ? MAX_RARELY_EXPANDED_SIZE : MAX_EXPANDED_SIZE)) return false;
    for (int i = 0; i < call->operand_count; i++)
        rewriter->copies[body->params.items[i]->id] = copy_of(rewriter, call->operands[i]);
    copy_nodes(rewriter, body);
    set_copy(rewriter, call, copy_of(rewriter, body->results.items[0]));
    return true;
}

// Of running both arms, and those of the branches inside them. Too much, if they hold more than arithmetic.
static int speculated_cost(const Rewriter *rewriter, const Node *branch) {
    int cost = 0;
    for (int r = 0; r < 2; r++) {
        const Region *arm = branch->compound->regions[r];
        for (int i = 0; i < arm->nodes.count && cost <= MAX_SPECULATED_COST; i++) {
            const Node *node = arm->nodes.items[i];
            if (!rewriter->live[node->id] || node->op == OP_NAME) continue;
            if (node->op != OP_IF && !op_is_scalar(node->op)) return MAX_SPECULATED_COST + 1;
            cost += op_info(node->op)->cost + (node->op == OP_IF ? speculated_cost(rewriter, node) : 0);
        }
    }
    return cost;
}

static bool is_small_branch(const Rewriter *rewriter, const Node *branch) {
    // Host code can choose between buffers, but a kernel would have to copy the array that is chosen.
    Nodes results = branch->compound->results;
    for (int i = 0; i < results.count; i++)
        if (rewriter->live[results.items[i]->id] && results.items[i]->rank > 0 && !is_inside_nest(branch->region))
            return false;
    return speculated_cost(rewriter, branch) <= MAX_SPECULATED_COST;
}

// The array that reads each element from one of two.
static Node *choose_elements(Rewriter *rewriter, const Node *result, Node *const *choice) {
    Builder *builder = rewriter->builder;
    Nest nest = {0};
    for (int axis = 0; axis < result->rank; axis++) nest_enter(builder, &nest, copy_of(rewriter, result->shape[axis]));
    Region *arms[2];
    for (int side = 0; side < 2; side++) {
        arms[side] = region_enter(builder, side ? REGION_ELSE : REGION_THEN, choice[0]);
        PUSH(arms[side]->results, build_index(builder, choice[1 + side], nest.indices));
        region_leave(builder);
    }
    Node *branch = build_compound(builder, OP_IF, (Nodes){.items = (Node **)choice, .count = 1}, arms, 2, NULL);
    return nest_generate(builder, &nest, build_result(builder, branch, result->type, 0, NULL));
}

// A conjunction without the parts that are known to hold.
static Node *doubtful_part(Builder *builder, Node *condition, int *steps) {
    if (known_true(condition, builder->region)) return build_bool(builder, true);
    if (condition->op != OP_AND || --*steps < 0) return condition;
    Node *left = doubtful_part(builder, condition->operands[0], steps);
    return fold_binary(builder, OP_AND, left, doubtful_part(builder, condition->operands[1], steps));
}

static bool remove_branch(Rewriter *rewriter, const Node *branch) {
    Builder *builder = rewriter->builder;
    Node *condition = doubtful_part(builder, copy_of(rewriter, branch->operands[0]), &(int){MAX_CONJUNCTS});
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
        bool is_open = result->rank > 0 && choice[1] != choice[2];
        set_copy(rewriter, result,
                 is_open ? choose_elements(rewriter, result, choice)
                         : fold_scalar(builder, OP_SELECT, result->type, choice));
    }
    return true;
}

// A share for each worker would leave a GPU idle, and most ranks.
static Node *chunk_length(Rewriter *rewriter, const Node *node, bool prefers_tree) {
    Builder *builder = rewriter->builder;
    if (node->compound->order == ORDER_TREE || (node->compound->order == ORDER_FREE && prefers_tree))
        return build_integer(builder, -1);
    Node *rows = copy_of(rewriter, node->operands[0]), *one = build_integer(builder, 1);
    if (node->compound->order == ORDER_FREE) {
        Node *last =
            build_binary(builder, OP_FLOOR_DIV, build_binary(builder, OP_SUB, rows, one), build_workers(builder));
        rows = build_binary(builder, OP_ADD, last, one);
    }
    return build_binary(builder, OP_MAX, rows, one);
}

static bool simplify_node(Rewriter *rewriter, Node *node);

typedef struct {
    bool expands_calls, prefers_tree;
    Map early; // what has been copied ahead of its place
} Round;

typedef struct {
    Rewriter *rewriter;
    const Node *place;
} Advance;

static void copy_early(Node *node, void *context) {
    const Advance *advance = context;
    Rewriter *rewriter = advance->rewriter;
    Map *early = &((Round *)rewriter->pass)->early;
    if (is_constant(node) || !rewriter->live[node->id]) return;
    node = producer_of(node);
    if (node->region != advance->place->region || node->op == OP_PARAM || rewriter->copies[node->id] ||
        map_get(early, node))
        return;
    each_input(node, copy_early, context);
    rewriter->builder->span = node->span;
    if (!simplify_node(rewriter, node)) copy_node(rewriter, node);
    map_put(early, node, node);
}

// A gradient runs a loop again to record its steps. That is made the only run.
static bool use_rerun(Rewriter *rewriter, const Node *loop) {
    Node *rerun = rerun_of(loop);
    if (!rerun || !rewriter->live[rerun->id]) return false;
    copy_early(rerun, &(Advance){rewriter, loop});
    for (int i = 0; i < loop->compound->results.count; i++)
        if (rewriter->live[loop->compound->results.items[i]->id])
            set_copy(rewriter, loop->compound->results.items[i], copy_of(rewriter, rerun->compound->results.items[i]));
    return true;
}

static bool simplify_node(Rewriter *rewriter, Node *node) {
    const Round *round = rewriter->pass;
    if (round->early.count && map_get(&round->early, node)) return true;
    switch (node->op) {
    case OP_NAME: set_copy(rewriter, node, copy_of(rewriter, node->operands[0])); return true;
    case OP_CALL: return round->expands_calls && expand_call(rewriter, node);
    case OP_CHUNK: set_copy(rewriter, node, chunk_length(rewriter, node, round->prefers_tree)); return true;
    case OP_MATMUL: {
        Node *expanded = expand_product(rewriter, node);
        if (expanded) set_copy(rewriter, node, expanded);
        return expanded != NULL;
    }
    case OP_IF: return remove_branch(rewriter, node);
    case OP_FOR:
    case OP_WHILE:
        if (!round->expands_calls) find_twins(rewriter, node);
        return use_rerun(rewriter, node);
    default: return false;
    }
}

// The first round expands calls. The second sees the arms that this left without checks and calls.
Graph *simplify(const Graph *graph, bool prefers_tree) {
    graph = rewrite(rewriter_new(graph), simplify_node, &(Round){.expands_calls = true, .prefers_tree = prefers_tree});
    return rewrite(rewriter_new(graph), simplify_node, &(Round){0});
}
