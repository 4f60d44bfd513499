// A var whose lengths change from step to step is padded to the greatest of them, on its tape and as an adjoint.
#include "typecheck/gradient/gradient.h"

bool has_steady_shape(const Node *node, const Region *body) {
    for (int axis = 0; axis < node->rank; axis++)
        if (!is_outside(steady_length(node->shape[axis]), body)) return false;
    return true;
}

Node *greatest(Gradient *d, Node *lengths) {
    Nest nest = {0};
    enter_axes(d->e, &nest, lengths->shape, lengths->rank);
    Compound traits = {.reduction = REDUCE_MAX};
    return not_negative(
        d, nest_finish(d->builder, &nest, OP_REDUCE, NODES(read_aligned(d->e, lengths, &nest)), (Nodes){0}, &traits));
}

void find_room(Gradient *d, const Node *loop, Node *count) {
    const Region *body = last_region(loop);
    Nodes results = loop->compound->results, lengths = {0};
    Node *const *vars = body->params.items + (loop->op == OP_FOR);
    for (int i = 0; i < results.count; i++)
        for (int axis = 0; axis < vars[i]->rank; axis++)
            if (!is_outside(steady_length(vars[i]->shape[axis]), body))
                PUSH(lengths, steady_length(vars[i]->shape[axis]));
    record_loop(d, loop, count, lengths);
    for (int i = 0; i < results.count; i++) {
        if (has_steady_shape(vars[i], body)) continue;
        Node **room = shape_of(d, results.items[i]);
        for (int axis = 0; axis < vars[i]->rank; axis++) {
            const Tape *tape = map_get(&d->tapes, steady_length(vars[i]->shape[axis]));
            if (tape)
                room[axis] = not_negative(d, build_binary(d->builder, OP_MAX, greatest(d, tape->array), room[axis]));
        }
        map_put(&d->rooms, vars[i], (void *)room);
    }
}

bool has_room(const Gradient *d, const Node *loop) {
    Nodes vars = last_region(loop)->params;
    for (int i = 0; i < vars.count; i++)
        if (map_get(&d->rooms, vars.items[i])) return true;
    return false;
}

// Either way the reads are guarded, since a length that depends on a free sum may differ from one run to the next.
Node *resized(Gradient *d, Node *array, Node *const *shape) {
    Builder *builder = d->builder;
    Nest nest = {0};
    enter_axes(d->e, &nest, shape, array->rank);
    Node *is_inside = build_bool(builder, true);
    for (int axis = 0; axis < array->rank; axis++)
        is_inside = build_binary(builder, OP_AND, is_inside,
                                 build_binary(builder, OP_LT, nest.indices[axis], array->shape[axis]));
    region_enter(builder, REGION_THEN, is_inside);
    return nest_generate(builder, &nest, finish_choice(d, read_aligned(d->e, array, &nest), zero_of(d, array->type)));
}

Node *padded(Gradient *d, const Node *var, Node *array) {
    Node *const *room = (Node *const *)map_get(&d->rooms, var);
    return room ? resized(d, array, room) : array;
}

Node *cropped(Gradient *d, const Node *var, Node *array, const Node *like) {
    return map_get(&d->rooms, var) ? resized(d, array, shape_of(d, like)) : array;
}

Node *fitted(Gradient *d, Node *seed, const Node *value) {
    Node **shape = shape_of(d, value);
    bool is_alike = true;
    for (int axis = 0; axis < seed->rank; axis++) is_alike &= known_equal(seed->shape[axis], shape[axis]);
    return is_alike ? seed : resized(d, seed, shape);
}
