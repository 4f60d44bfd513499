// Runs a loop again to fill its tapes. An inner loop or slice whose length varies is given room for the greatest, which
// takes one more run to find.
#include "typecheck/gradient/gradient.h"

bool is_on_path(const Recorder *recorder, const Node *node) { return map_get(&recorder->paths, node) != NULL; }

// A length that depends on a free sum may be greater in this run than it was measured to be, so it is not trusted.
static void place_on_tape(Gradient *d, const Tape *tape, const Nest *nest, Node **indices) {
    Builder *builder = d->builder;
    for (int i = 0; i < tape->indices.count; i++) {
        indices[i] = recall(d, tape->indices.items[i]);
        if (tape->is_ragged)
            indices[i] = build_binary(builder, OP_MIN, indices[i],
                                      build_binary(builder, OP_SUB, tape->array->shape[i], build_integer(builder, 1)));
    }
    for (int level = 0; level < nest->depth; level++) indices[tape->indices.count + level] = nest->indices[level];
}

Node *read_tape(Gradient *d, const Tape *tape) {
    Nest nest = {0};
    Node *indices[FB_MAX_RANK];
    if (tape->indices.count == 0) return tape->array;
    enter_axes(d->e, &nest, tape->array->shape + tape->indices.count, tape->array->rank - tape->indices.count);
    place_on_tape(d, tape, &nest, indices);
    return nest_generate(d->builder, &nest, build_index(d->builder, tape->array, indices));
}

void record(Gradient *d, const Recorder *recorder, Node *node) {
    for (int i = 0; is_on_path(recorder, node) && i < recorder->recorded.count; i++) {
        if (recorder->recorded.items[i] != node) continue;
        Tape *tape = &recorder->tapes[i];
        Node *value = padded(d, node, recall(d, node)), *place[FB_MAX_RANK];
        if (tape->is_ragged && value->rank) value = resized(d, value, tape->array->shape + tape->indices.count);
        place_on_tape(d, tape, &(Nest){0}, place);
        tape->array = with_row(d, tape->array, place, value);
    }
}

// What is read inside a nest is recorded by another like it.
void record_inside(Gradient *d, const Recorder *recorder, const Node *node) {
    for (int i = 0; i < recorder->measured.count; i++) {
        const Region *region = recorder->measured.items[i];
        Tape *most = &recorder->tapes[i];
        if (region->owner == node)
            most->array = build_binary(d->builder, OP_MAX, most->array, recall(d, region->bound));
    }
    for (int i = 0; op_is_nest(node->op) && i < recorder->recorded.count; i++) {
        if (recorder->recorded.items[i]->region != last_region(node)) continue;
        Tape *tape = &recorder->tapes[i];
        Nest nest = repeat_nest(d, node);
        Node *value = recall(d, recorder->recorded.items[i]), *place[FB_MAX_RANK];
        place_on_tape(d, tape, &(Nest){0}, place);
        tape->array = finish_writing(d->builder, &nest, tape->array, value, place, true);
    }
}

// The loop's own results keep the values that they had. If this run needs none of them, it can stand in for the first.
static Node *repeat_aside(Gradient *d, const Node *loop, Node *count, const Recorder *recorder) {
    Nodes results = loop->compound->results, before = recall_all(d, results.items, results.count);
    Node *steps = repeat_loop(d, loop, count, recorder), *first = producer_of(plain(before.items[0]));
    bool is_independent = !count || (loop->op == OP_FOR && !has_room(d, loop));
    if (is_independent && !(first->effects & EFFECT_ASSERTS))
        first->compound->rerun = producer_of(recall(d, results.items[0]));
    for (int i = 0; i < results.count; i++) map_put(&d->values, results.items[i], before.items[i]);
    return steps;
}

Node *count_steps(Gradient *d, const Node *loop) {
    if (loop->op == OP_FOR) return recall(d, loop->operands[0]);
    Node *steps = repeat_aside(d, loop, NULL, &(Recorder){0});
    steps->low = 0;
    return steps;
}

// The loops whose steps are the axes of a node's tape, from the outermost: those around it, and a view's own levels.
static Regions axes_of(const Node *loop, const Node *node, Map *paths) {
    Regions inwards = {0}, axes = {0};
    map_put(paths, node, paths);
    for (const Region *region = node->region; region != loop->region; region = region->parent) {
        map_put(paths, region->owner, paths);
        if (is_loop_region(region)) PUSH(inwards, region);
    }
    for (int i = inwards.count - 1; i >= 0; i--) PUSH(axes, inwards.items[i]);
    for (int level = 0; node->op == OP_RESULT && level < node->rank; level++)
        PUSH(axes, node->operands[0]->compound->regions[level]);
    return axes;
}

static bool varies(const Region *axis, const Node *loop) {
    return axis->owner != loop && !is_outside(steady_length(axis->bound), last_region(loop));
}

// Gives the room for each axis that varies.
static Map measure_loop(Gradient *d, const Node *loop, Node *count, Nodes recorded) {
    Recorder recorder = {0};
    Map rooms = {0};
    for (int i = 0; i < recorded.count; i++) {
        Regions axes = axes_of(loop, recorded.items[i], &recorder.paths);
        for (int k = 0; k < axes.count; k++) {
            if (!varies(axes.items[k], loop) || map_get(&rooms, axes.items[k])) continue;
            map_put(&rooms, axes.items[k], d);
            map_put(&recorder.paths, axes.items[k]->owner, d);
            PUSH(recorder.measured, axes.items[k]);
        }
    }
    if (recorder.measured.count == 0) return rooms;
    recorder.tapes = NEW_ARRAY(Tape, recorder.measured.count);
    for (int i = 0; i < recorder.measured.count; i++) recorder.tapes[i].array = build_integer(d->builder, 1);
    repeat_aside(d, loop, count, &recorder);
    for (int i = 0; i < recorder.measured.count; i++)
        map_put(&rooms, recorder.measured.items[i], recorder.tapes[i].array);
    return rooms;
}

// A `while` stands for its own step's number.
static Tape new_tape(Gradient *d, const Node *loop, Node *count, const Node *node, const Map *rooms, Map *paths) {
    Regions axes = axes_of(loop, node, paths);
    Nodes shape = {0};
    Tape tape = {0};
    for (int i = 0; i < axes.count; i++) {
        const Region *axis = axes.items[i];
        tape.is_ragged |= varies(axis, loop);
        Node *length = axis->owner == loop  ? count
                       : varies(axis, loop) ? map_get(rooms, axis)
                                            : recall(d, steady_length(axis->bound));
        PUSH(shape, not_negative(d, length));
        if (node->op != OP_RESULT || axis->owner != node->operands[0])
            PUSH(tape.indices, axis->kind == REGION_WHILE ? axis->owner : axis->params.items[0]);
    }
    Node *const *room = (Node *const *)map_get(&d->rooms, node);
    for (int axis = 0; node->op != OP_RESULT && axis < node->rank; axis++)
        PUSH(shape, not_negative(d, room ? room[axis] : recall(d, steady_length(node->shape[axis]))));
    limit_rank(d->e, shape.count);
    tape.array = zeros_of(d, node->type, shape.items, shape.count);
    return tape;
}

void record_loop(Gradient *d, const Node *loop, Node *count, Nodes recorded) {
    if (recorded.count == 0) return;
    Map rooms = measure_loop(d, loop, count, recorded);
    Recorder recorder = {.recorded = recorded, .tapes = NEW_ARRAY(Tape, recorded.count)};
    for (int i = 0; i < recorded.count; i++)
        recorder.tapes[i] = new_tape(d, loop, count, recorded.items[i], &rooms, &recorder.paths);
    repeat_aside(d, loop, count, &recorder);
    for (int i = 0; i < recorded.count; i++) map_put(&d->tapes, recorded.items[i], &recorder.tapes[i]);
}
