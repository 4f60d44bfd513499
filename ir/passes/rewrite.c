// Copies a graph through the builder; see rewrite.h.
#include "ir/passes/rewrite.h"

Rewriter *rewriter_new(const Graph *from) {
    Rewriter *rewriter = NEW(Rewriter);
    rewriter->from = from;
    rewriter->builder = builder_new(from->path);
    rewriter->builder->graph->inputs = from->inputs;
    rewriter->builder->graph->outputs = from->outputs;
    rewriter->live = find_live(from);
    rewriter->copies = NEW_ARRAY(Node *, from->node_count + 1);
    return rewriter;
}

Node *copy_of(Rewriter *rewriter, Node *node) {
    if (is_constant(node)) return build_constant(rewriter->builder, node->type, node->constant);
    REQUIRE(rewriter->copies[node->id]);
    return rewriter->copies[node->id];
}

void set_copy(Rewriter *rewriter, const Node *node, Node *copy) {
    Node *twin = rewriter->twins.count ? map_get(&rewriter->twins, node) : NULL;
    if (twin) copy = copy_of(rewriter, twin);
    rewriter->copies[node->id] = copy;
    if (!copy->label && !is_constant(copy)) copy->label = node->label;
}

static Nodes copies_of(Rewriter *rewriter, Node *const *nodes, int count) {
    Nodes copies = {count ? NEW_ARRAY(Node *, count) : NULL, count, count};
    for (int i = 0; i < count; i++) copies.items[i] = copy_of(rewriter, nodes[i]);
    return copies;
}

static Node **shape_of(Rewriter *rewriter, const Node *node) {
    return copies_of(rewriter, node->shape, node->rank).items;
}

Region *step_out(Builder *builder, Region *to) {
    Region *from = builder->region;
    while (builder->region != to) region_leave(builder);
    return from;
}

void come_back(Builder *builder, Region *from) {
    for (Region *region = from; region != builder->region; region = region->parent) region->is_open = true;
    builder->region = from;
}

// A length that a loop or a generate decides is known not to be negative, which its operands cannot tell. A
// loop's is trusted only if it starts so, since the loop may be moved above the check on its initial length.
static void define_like(Rewriter *rewriter, const Node *owner, const Node *node, Node *copy) {
    bool is_loop = owner->op == OP_FOR || owner->op == OP_WHILE;
    int initial = node->position + (owner->op == OP_FOR && node->op == OP_RESULT);
    if (node->low > copy->low && (!is_loop || copy_of(rewriter, owner->operands[initial])->low >= node->low))
        copy->low = node->low;
    set_copy(rewriter, node, copy);
}

// Whether a compound's `position`th result is kept, with the operand, parameter and yield that belong to it.
static bool keeps(const Rewriter *rewriter, const Node *node, int position) {
    Nodes results = node->compound->results;
    return position < 0 || position >= results.count || rewriter->live[results.items[position]->id];
}

static Region *copy_region(Rewriter *rewriter, const Node *owner, const Region *region, Node *bound) {
    Builder *builder = rewriter->builder;
    Region *copy = region_enter(builder, region->kind, bound);
    int indices = copy->params.count;
    for (int i = 0; i < region->params.count; i++) {
        const Node *param = region->params.items[i];
        if (i < indices)
            set_copy(rewriter, param, copy->params.items[i]);
        else if (keeps(rewriter, owner, i - indices))
            define_like(rewriter, owner, param,
                        region_param(builder, copy, param->type, param->rank, shape_of(rewriter, param)));
    }
    copy_nodes(rewriter, region);
    for (int i = 0; i < region->results.count; i++)
        if (keeps(rewriter, owner, i)) PUSH(copy->results, copy_of(rewriter, region->results.items[i]));
    return copy;
}

static void copy_results(Rewriter *rewriter, const Node *owner, Node *copy) {
    Nodes results = owner->compound->results;
    for (int i = 0; i < results.count; i++) {
        const Node *result = results.items[i];
        Node *unknown[FB_MAX_RANK] = {NULL};
        if (keeps(rewriter, owner, i))
            define_like(rewriter, owner, result,
                        build_result(rewriter->builder, copy, result->type, result->rank, unknown));
    }
    // Shapes come second, since a ragged generate's lengths are results that follow its arrays.
    for (int i = 0; i < results.count; i++) {
        if (keeps(rewriter, owner, i))
            copy_of(rewriter, results.items[i])->shape = shape_of(rewriter, results.items[i]);
    }
}

static void copy_compound(Rewriter *rewriter, Node *node) {
    Builder *builder = rewriter->builder;
    const Compound *compound = node->compound;
    bool is_loop = node->op == OP_FOR || node->op == OP_WHILE;
    Nodes operands = {0};
    for (int i = 0; i < node->operand_count; i++)
        if (!is_loop || keeps(rewriter, node, i - (node->op == OP_FOR)))
            PUSH(operands, copy_of(rewriter, node->operands[i]));

    Region *outer = builder->region, *regions[FB_MAX_RANK];
    for (int r = 0; r < compound->region_count; r++) {
        Node *bound = node->op == OP_WHILE ? NULL : copy_of(rewriter, node->operands[op_is_nest(node->op) ? r : 0]);
        regions[r] = copy_region(rewriter, node, compound->regions[r], bound);
        if (!op_is_nest(node->op)) region_leave(builder);
    }
    step_out(builder, outer);
    builder->span = node->span;
    Node *copy = build_compound(builder, node->op, operands, regions, compound->region_count, compound);
    copy_results(rewriter, node, copy);
    for (int i = 0, kept = 0; node->op == OP_REDUCE_EACH && i < part_count(node); i++)
        if (keeps(rewriter, node, i)) part_of(copy, kept++)->span = part_of(node, i)->span;

    copy = merge_loop(rewriter, copy);
    set_copy(rewriter, node, copy);
    for (int i = 0, kept = 0; i < compound->results.count; i++)
        if (keeps(rewriter, node, i))
            set_copy(rewriter, compound->results.items[i], copy->compound->results.items[kept++]);
}

// A branch counts as rare, and a loop as a few steps.
static int usual_cost(const Region *body) {
    enum { STEPS = 4 };
    int cost = 0;
    for (int i = 0; i < body->nodes.count; i++) {
        const Node *node = body->nodes.items[i];
        cost += own_cost(node);
        if (node->op == OP_FOR || node->op == OP_WHILE) cost += STEPS * usual_cost(last_region(node));
        if (node->op != OP_IF) continue;
        int then = usual_cost(node->compound->regions[0]), otherwise = usual_cost(node->compound->regions[1]);
        cost += then < otherwise ? then : otherwise;
    }
    return cost;
}

static const Function *copy_function(Rewriter *rewriter, const Function *function) {
    Function *copy = map_get(&rewriter->functions, function);
    if (copy) return copy;
    Builder *builder = rewriter->builder;
    const Builder caller = *builder;
    builder->region = NULL;
    Region *body = region_enter(builder, REGION_TOP, NULL);
    for (int i = 0; i < function->body->params.count; i++) {
        const Node *param = function->body->params.items[i];
        set_copy(rewriter, param, region_param(builder, body, param->type, 0, NULL));
    }
    copy_nodes(rewriter, function->body);
    PUSH(body->results, copy_of(rewriter, function->body->results.items[0]));
    region_leave(builder);
    builder->region = caller.region;
    builder->span = caller.span;

    copy = duplicate(&(Function){function->name, body, usual_cost(body)}, sizeof(Function));
    map_put(&rewriter->functions, function, copy);
    return copy;
}

static Node *copy_plain(Rewriter *rewriter, const Node *node) {
    Builder *builder = rewriter->builder;
    Node *few[2 + FB_MAX_RANK] = {NULL};
    Nodes operands = {.items = node->operand_count > COUNT_OF(few) ? NEW_ARRAY(Node *, node->operand_count) : few};
    for (; operands.count < node->operand_count; operands.count++)
        operands.items[operands.count] = copy_of(rewriter, node->operands[operands.count]);

    if (op_is_scalar(node->op)) return fold_scalar(builder, node->op, node->type, few);
    if (op_is_bulk(node->op))
        return merge_loop(rewriter, build_bulk(builder, node->op, few[0], few[1], few[2], *node->compound));
    switch (node->op) {
    case OP_INPUT: return build_input(builder, node->input.position, shape_of(rewriter, node), operands);
    case OP_INPUT_LENGTH: return build_input_length(builder, node->input.position, node->input.axis);
    case OP_INPUT_GIVEN: return build_input_given(builder, node->input.position);
    case OP_WORKERS: return build_workers(builder);
    case OP_CLOCK:
    case OP_ENTROPY: return build_world(builder, node->op);
    case OP_CHECK:
        if (known_true(few[0], builder->region)) return few[1];
        return build_check(builder, node->failure, few[0], few[1], operands.count - 2, few + 2);
    case OP_LITERAL: return build_literal(builder, node->type, node->rank, shape_of(rewriter, node), operands);
    case OP_INDEX: return build_index(builder, few[0], few + 1);
    case OP_STORE: return build_store(builder, few[0], few[1], few + 2);
    case OP_CALL: return build_call(builder, copy_function(rewriter, node->function), operands.items);
    default: BUG("cannot copy %s", op_info(node->op)->name);
    }
}

void copy_node(Rewriter *rewriter, Node *node) {
    rewriter->builder->span = node->span;
    if (op_has_regions(node->op))
        copy_compound(rewriter, node);
    else
        set_copy(rewriter, node, copy_plain(rewriter, node));
}

void copy_nodes(Rewriter *rewriter, const Region *region) {
    map_put(&rewriter->regions, region, rewriter->builder->region);
    for (int i = 0; i < region->nodes.count; i++) {
        Node *node = region->nodes.items[i];
        if (!rewriter->live[node->id]) continue;
        rewriter->builder->span = node->span;
        if (!rewriter->hook || !rewriter->hook(rewriter, node)) copy_node(rewriter, node);
    }
}

Graph *rewrite(Rewriter *rewriter, RewriteHook *hook, void *pass) {
    rewriter->hook = hook;
    rewriter->pass = pass;
    const Region *top = rewriter->from->top;
    copy_nodes(rewriter, top);
    Graph *graph = rewriter->builder->graph;
    graph->top->results = copies_of(rewriter, top->results.items, top->results.count);
    return graph;
}

void copy_level(Rewriter *rewriter, const Region *level, Node *index) {
    rewriter->copies[level->params.items[0]->id] = index;
    copy_nodes(rewriter, level);
}

Node *finish_with_results(Rewriter *rewriter, const Nest *nest, Op op, Nodes yielded, const Compound *traits) {
    Node *node = nest_finish(rewriter->builder, nest, op, yielded, (Nodes){0}, traits), *shape[FB_MAX_RANK];
    for (int level = 0; level < nest->depth; level++) shape[level] = unchecked(node->operands[level]);
    for (int i = 0; i < yielded.count; i++)
        build_result(rewriter->builder, node, yielded.items[i]->type, op == OP_GENERATE ? nest->depth : 0, shape);
    return node;
}

typedef struct {
    bool (*wants)(const Node *node);
    bool is_found;
} Search;

static void ask(Node *node, void *context) {
    Search *search = context;
    search->is_found = search->is_found || search->wants(node);
}

Graph *rewrite_if(Graph *graph, bool (*wants)(const Node *node), RewriteHook *hook, void *pass) {
    Search search = {wants, false};
    each_node(graph->top, ask, &search);
    return search.is_found ? rewrite(rewriter_new(graph), hook, pass) : graph;
}
