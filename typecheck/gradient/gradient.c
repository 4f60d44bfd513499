// The walk backwards, and the operations that only move elements.
#include "typecheck/gradient/gradient.h"

_Noreturn void refuse(const Gradient *d, const Node *node, const char *what, const char *help) {
    Diagnostic *error = complain(d->e, CODE_TYPE, node->span, "cannot differentiate %s", what);
    diagnostic_help(error, "%s", help);
    abandon(d->e);
}

Node *steady_length(Node *length) {
    while (length->op == OP_NAME || length->op == OP_CHECK) length = length->operands[length->op == OP_CHECK];
    return length;
}

Node *zeros_of(Gradient *d, FbType type, Node *const *shape, int rank) {
    Nest nest = {0};
    enter_axes(d->e, &nest, shape, rank);
    return nest_generate(d->builder, &nest, zero_of(d, type));
}

Node *with_row(Gradient *d, Node *array, Node *const *place, Node *row) {
    Nest nest = {0};
    enter_axes(d->e, &nest, row->shape, row->rank);
    Node *element = read_aligned(d->e, row, &nest), *indices[FB_MAX_RANK];
    for (int axis = 0, fixed = array->rank - row->rank; axis < array->rank; axis++)
        indices[axis] = axis < fixed ? place[axis] : nest.indices[axis - fixed];
    return finish_writing(d->builder, &nest, array, element, indices, true);
}

Value ask_prelude(Gradient *d, const char *name, Nodes arguments) {
    Values values = {0};
    for (int i = 0; i < arguments.count; i++)
        if (arguments.items[i]) PUSH(values, data(d->e, arguments.items[i]));
    return call_prelude(d->e, name, values.items, values.count);
}

static void work_back_index(Gradient *d, const Node *node, Node *adjoint) {
    Patch patch = {.value = term_of(adjoint)};
    for (int i = 1; i < node->operand_count; i++) PUSH(patch.indices, term_of(recall(d, node->operands[i])));
    add_patch(d, node->operands[0], patch);
}

static void work_back_store(Gradient *d, const Node *node, Node *adjoint) {
    Node **indices = recall_all(d, node->operands + 2, node->rank).items;
    add_whole(d, node->operands[1], build_index(d->builder, adjoint, indices));
    add_whole(d, node->operands[0], build_store(d->builder, adjoint, zero_of(d, adjoint->type), indices));
}

static void work_back_literal(Gradient *d, const Node *node, Node *adjoint) {
    for (int i = node->operand_count - 1; i >= 0; i--) {
        Node *indices[FB_MAX_RANK];
        int64_t rest = i;
        for (int axis = node->rank - 1; axis >= 0; rest /= plain(node->shape[axis--])->constant.i)
            indices[axis] = build_integer(d->builder, rest % plain(node->shape[axis])->constant.i);
        if (is_active(d, node->operands[i])) add_whole(d, node->operands[i], build_index(d->builder, adjoint, indices));
    }
}

static void work_back_value(Gradient *d, Node *node) {
    Node *adjoint = map_get(&d->points, node) ? NULL : take_adjoint(d, node);
    if (!adjoint) return;
    switch (node->op) {
    case OP_NAME: add_whole(d, node->operands[1], times_slope(d, adjoint, recall(d, node->operands[2]))); break;
    case OP_INDEX: work_back_index(d, node, adjoint); break;
    case OP_STORE: work_back_store(d, node, adjoint); break;
    case OP_LITERAL: work_back_literal(d, node, adjoint); break;
    default:
        (op_is_nest(node->op)   ? work_back_nest
         : op_is_bulk(node->op) ? work_back_bulk
                                : work_back_scalar)(d, node, adjoint);
    }
}

// What is added is blamed on the operation that it is the adjoint of.
void work_back(Gradient *d, Nodes nodes) {
    Span outer = d->builder->span;
    for (int i = nodes.count - 1; i >= 0; i--) {
        Node *node = nodes.items[i];
        d->builder->span = node->span;
        take_step(d->e);
        if (node->op == OP_GENERATE)
            work_back_generate(d, node);
        else if (node->op == OP_IF)
            work_back_if(d, node);
        else if (node->op == OP_FOR || node->op == OP_WHILE)
            work_back_loop(d, node);
        else
            work_back_value(d, node);
    }
    d->builder->span = outer;
}

// Adjoints skip what is out of range, so the function must run to report it. A check that holds for any float keeps it.
static void keep_failures(Gradient *d, Nodes nodes, Node *value) {
    bool can_fail = false;
    for (int i = 0; i < nodes.count; i++)
        can_fail |= op_has_regions(nodes.items[i]->op) && nodes.items[i]->effects & EFFECT_FAILS;
    if (!can_fail) return;
    Builder *builder = d->builder;
    value = recall(d, value);
    Node *ok = build_binary(builder, OP_OR, build_binary(builder, OP_EQ, value, value),
                            build_binary(builder, OP_NE, value, value));
    build_check(builder, failure_here(d->e, "assert", "a float is neither NaN nor a number"), ok,
                build_integer(builder, 0), 0, NULL);
}

// As of any sum, a total of zero is 0.0 and never -0.0.
static Node *final_adjoint(Gradient *d, Node *point) {
    Node *adjoint = take_or_zero(d, point);
    Nest nest = {0};
    enter_axes(d->e, &nest, adjoint->shape, adjoint->rank);
    return nest_generate(
        d->builder, &nest,
        build_binary(d->builder, OP_ADD, read_aligned(d->e, adjoint, &nest), zero_of(d, adjoint->type)));
}

Nodes differentiate(Gradient *d, Nodes points, Node *value) {
    Region *region = d->builder->region;
    Nodes nodes = {0}, slopes = {0};
    int first = region->nodes.count - 1;
    while (region->nodes.items[first] != points.items[0]) first--;
    for (int i = first; i < region->nodes.count; i++) PUSH(nodes, region->nodes.items[i]);
    for (int i = 0; i < points.count; i++) map_put(&d->points, points.items[i], d);
    d->function = duplicate(&(Stretch){points.items[0]->id, d->builder->graph->node_count}, sizeof(Stretch));
    find_activity(d, nodes);
    keep_failures(d, nodes, value);

    d->adjoints = NEW(Adjoints);
    add_whole(d, value, real_of(d, value->type, 1));
    work_back(d, nodes);
    // The language has a gradient read all that the value does, whether it needs it or not.
    for (int i = 0; i < points.count; i++) {
        PUSH(slopes, build_alias(d->builder, region, final_adjoint(d, points.items[i]), NULL, NULL));
        LAST(slopes)->name.stands_for = is_constant(value) ? NULL : value;
        LAST(slopes)->is_tainted |= value->is_tainted;
    }
    return slopes;
}
