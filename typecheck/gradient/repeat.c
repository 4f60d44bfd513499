// Repeats forward work where adjoint code needs its values. Each node is copied with its operands' latest copies,
// unless it is on a tape, which is read instead. While a loop is being recorded, its tapes are threaded through the
// copies.
#include "typecheck/gradient/gradient.h"

Node *recall(Gradient *d, Node *node) {
    Node *copy = map_get(&d->values, node);
    if (copy || !node->is_tainted) return copy ? copy : node;
    Node *alias = map_get(&d->aliases, node);
    if (alias) return alias;
    alias = build_alias(d->builder, node->region, node, NULL, NULL);
    alias->name.recalled_from = d->function;
    map_put(&d->aliases, node, alias);
    return alias;
}

Nodes recall_all(Gradient *d, Node *const *nodes, int count) {
    Nodes values = {0};
    for (int i = 0; i < count; i++) PUSH(values, recall(d, nodes[i]));
    return values;
}

Node **shape_of(Gradient *d, const Node *node) { return recall_all(d, node->shape, node->rank).items; }

static void set_value(Gradient *d, const Node *node, Node *copy) { map_put(&d->values, node, copy); }

// A length that a compound decides is known not to be negative, which its operands cannot tell.
static void define(Gradient *d, const Node *node, Node *copy) {
    copy->low = node->low;
    set_value(d, node, copy);
}

static void repeat_list(Gradient *d, Nodes nodes, const Recorder *recorder);

static Compound traits_like(const Gradient *d, const Node *node) {
    Compound traits = *node->compound;
    traits.original = is_order_sensitive(node) ? node : NULL;
    traits.recalled_from = d->function;
    return traits;
}

static void define_results(Gradient *d, const Node *node, Node *copy) {
    Nodes results = node->compound->results;
    Node *unknown[FB_MAX_RANK] = {NULL};
    for (int i = 0; i < results.count; i++)
        define(d, results.items[i],
               build_result(d->builder, copy, results.items[i]->type, results.items[i]->rank, unknown));
    // Shapes come second, since a ragged generate's lengths are results that follow its arrays.
    for (int i = 0; i < results.count; i++) copy->compound->results.items[i]->shape = shape_of(d, results.items[i]);
}

static const Recorder RECORDS_NOTHING;

static int tape_count(const Recorder *recorder) { return recorder->recorded.count + recorder->measured.count; }

static void take_tapes(Gradient *d, const Recorder *recorder, Node *compound) {
    for (int i = 0; i < tape_count(recorder); i++) {
        const Node *like = recorder->tapes[i].array;
        recorder->tapes[i].array = build_result(d->builder, compound, like->type, like->rank, like->shape);
    }
}

static void repeat_if(Gradient *d, const Node *node, const Recorder *recorder) {
    Node *condition = recall(d, node->operands[0]);
    Region *arms[2];
    Tape *before = NEW_ARRAY(Tape, tape_count(recorder));
    for (int i = 0; i < tape_count(recorder); i++) before[i] = recorder->tapes[i];
    for (int side = 0; side < 2; side++) {
        const Region *arm = node->compound->regions[side];
        arms[side] = region_enter(d->builder, arm->kind, condition);
        repeat_list(d, arm->nodes, recorder);
        arms[side]->results = recall_all(d, arm->results.items, arm->results.count);
        for (int i = 0; i < tape_count(recorder); i++) {
            PUSH(arms[side]->results, recorder->tapes[i].array);
            recorder->tapes[i] = before[i];
        }
        region_leave(d->builder);
    }
    Node *copy = build_compound(d->builder, OP_IF, NODES(condition), arms, 2, NULL);
    define_results(d, node, copy);
    take_tapes(d, recorder, copy);
}

Node *repeat_loop(Gradient *d, const Node *node, Node *count, const Recorder *recorder) {
    Builder *builder = d->builder;
    const Region *body = last_region(node);
    int first = node->op == OP_FOR, carried = node->compound->results.count;
    Nodes operands = {0};
    if (count) PUSH(operands, count);
    for (int i = 0; i < carried; i++) PUSH(operands, recall(d, node->operands[first + i]));

    Region *copy = region_enter(builder, count ? REGION_FOR : REGION_WHILE, count);
    if (count) set_value(d, first ? body->params.items[0] : node, copy->params.items[0]);
    for (int i = 0; i < carried; i++) {
        const Node *param = body->params.items[first + i];
        define(d, param, region_param(builder, copy, param->type, param->rank, shape_of(d, param)));
    }
    for (int i = 0; i < tape_count(recorder); i++) {
        Node *array = recorder->tapes[i].array;
        PUSH(operands, array);
        recorder->tapes[i].array = region_param(builder, copy, array->type, array->rank, array->shape);
    }
    Node *steps = count ? NULL : region_param(builder, copy, FB_I64, 0, NULL);
    for (int i = 0; i < carried; i++) record(d, recorder, body->params.items[first + i]);
    repeat_list(d, body->nodes, recorder);
    copy->results = recall_all(d, body->results.items, carried);
    for (int i = 0; i < tape_count(recorder); i++) PUSH(copy->results, recorder->tapes[i].array);
    if (steps) {
        PUSH(operands, build_integer(builder, 0));
        PUSH(copy->results, build_binary(builder, OP_ADD, steps, build_integer(builder, 1)));
        PUSH(copy->results, recall(d, LAST(body->results)));
    }
    region_leave(builder);

    Node *loop = build_compound(builder, count ? OP_FOR : OP_WHILE, operands, &copy, 1, NULL);
    define_results(d, node, loop);
    take_tapes(d, recorder, loop);
    return steps ? build_result(builder, loop, FB_I64, 0, NULL) : NULL;
}

Nest repeat_nest(Gradient *d, const Node *nest) {
    Nest copy = {0};
    for (int r = 0; r < nest->compound->region_count; r++) {
        const Region *level = nest->compound->regions[r];
        set_value(d, level->params.items[0], enter_level(d->e, &copy, recall(d, level->bound)));
        repeat_nodes(d, level->nodes);
    }
    return copy;
}

static Node *repeat_whole_nest(Gradient *d, const Node *node) {
    Nest nest = repeat_nest(d, node);
    Nodes yielded = last_region(node)->results;
    Compound traits = traits_like(d, node);
    Node *copy = nest_finish(d->builder, &nest, node->op, recall_all(d, yielded.items, yielded.count),
                             recall_all(d, node->operands + nest.depth, node->operand_count - nest.depth), &traits);
    define_results(d, node, copy);
    return copy;
}

static Node *repeat_plain(Gradient *d, const Node *node) {
    Builder *builder = d->builder;
    Nodes operands = recall_all(d, node->operands, node->operand_count);
    Node **x = operands.items;
    if (node->op == OP_CLOCK || node->op == OP_ENTROPY)
        refuse(d, node, "a loop, comprehension or branch that reads the clock or entropy",
               "read it before the function");
    if (node->op == OP_LITERAL) return build_literal(builder, node->type, node->rank, shape_of(d, node), operands);
    REQUIRE(x);
    if (op_is_scalar(node->op)) return build_scalar(builder, node->op, node->type, x);
    if (op_is_bulk(node->op))
        return build_bulk(builder, node->op, x[0], x[1], operands.count > 2 ? x[2] : NULL, traits_like(d, node));
    switch (node->op) {
    case OP_NAME: {
        if (!node->name.is_opaque) return x[0];
        Node *copy = build_alias(builder, builder->region, x[0], operands.count > 1 ? x[1] : NULL, LAST(operands));
        copy->name.is_opaque = true;
        return copy;
    }
    case OP_CHECK:
        return node->failure->is_assert ? x[1]
                                        : build_check(builder, node->failure, x[0], x[1], operands.count - 2, x + 2);
    case OP_CALL: return build_call(builder, node->function, x);
    case OP_INDEX: return build_index(builder, x[0], x + 1);
    case OP_STORE: return build_store(builder, x[0], x[1], x + 2);
    case OP_CHUNK: return build_chunk(builder, x[0], traits_like(d, node));
    default: BUG("cannot repeat %s", op_info(node->op)->name);
    }
}

static void repeat_list(Gradient *d, Nodes nodes, const Recorder *recorder) {
    Span outer = d->builder->span;
    for (int i = 0; i < nodes.count; i++) {
        Node *node = nodes.items[i];
        Node *value =
            node->op == OP_GENERATE && node->compound->results.count == 1 ? node->compound->results.items[0] : node;
        const Tape *tape = map_get(&d->tapes, value);
        const Recorder *inner = is_on_path(recorder, node) ? recorder : &RECORDS_NOTHING;
        d->builder->span = node->span;
        take_step(d->e);
        if (!tape) record_inside(d, inner, node);
        if (tape)
            set_value(d, value,
                      tape->is_ragged && value->rank ? resized(d, read_tape(d, tape), shape_of(d, value))
                                                     : read_tape(d, tape));
        else if (node->op == OP_IF)
            repeat_if(d, node, inner);
        else if (node->op == OP_FOR || node->op == OP_WHILE)
            repeat_loop(d, node, node->op == OP_FOR ? recall(d, node->operands[0]) : NULL, inner);
        else
            set_value(d, node, (op_is_nest(node->op) ? repeat_whole_nest : repeat_plain)(d, node));
        record(d, recorder, value);
    }
    d->builder->span = outer;
}

void repeat_nodes(Gradient *d, Nodes nodes) { repeat_list(d, nodes, &RECORDS_NOTHING); }
