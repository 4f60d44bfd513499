// The adjoints of branches and loops. A branch takes the same arm again. A loop runs again to fill its tapes, and then
// backwards, carrying its vars' adjoints.
#include "typecheck/gradient/gradient.h"

typedef struct {
    Region *region;
    Adjoints *adjoints;
    Exit *exit;
} Arm;

static void resume(Gradient *d, const Arm *arm) {
    region_resume(d->builder, arm->region);
    d->adjoints = arm->adjoints;
}

// Scalars, and arrays whose whole adjoint passes through an arm, come out as results. The latter so stay in place.
static void find_passing(const Adjoints *adjoints, Nodes *targets) {
    for (int i = 0; i < adjoints->list.count; i++) {
        const Adjoint *adjoint = adjoints->list.items[i];
        bool passes = false;
        for (int k = 0; k < adjoint->patches.count; k++)
            passes |= adjoint->patches.items[k].whole || adjoint->target->rank == 0;
        for (int k = 0; k < targets->count; k++) passes &= targets->items[k] != adjoint->target;
        if (passes) PUSH(*targets, adjoint->target);
    }
}

static Arm work_back_arm(Gradient *d, const Region *forward, Node *condition, Nodes seeds) {
    Arm arm = {region_enter(d->builder, forward->kind, condition), d->adjoints = NEW(Adjoints), NULL};
    repeat_nodes(d, forward->nodes);
    for (int i = seeds.count - 1; i >= 0; i--) {
        if (!seeds.items[i]) continue;
        Node *result = forward->results.items[i];
        add_whole(d, result, fitted(d, seeds.items[i], result));
    }
    work_back(d, forward->nodes);
    region_leave(d->builder);
    return arm;
}

// The other arm gives empty arrays or zeros in their place.
static void yield_stored(Gradient *d, const Arm *arm, const Arm *other) {
    Nodes lengths = varying_lengths(arm->exit), stored = stored_by(arm->exit), nothing = {0};
    for (int i = 0; i < lengths.count; i++) {
        PUSH(nothing, build_integer(d->builder, 0));
        PUSH(arm->region->results, lengths.items[i]);
        PUSH(other->region->results, LAST(nothing));
    }
    give_rooms(arm->exit, nothing);
    for (int i = 0; i < stored.count; i++) {
        Node **shape = stored_shape(arm->exit, stored.items[i]);
        PUSH(arm->region->results, stored.items[i]);
        resume(d, other);
        PUSH(other->region->results, zeros_of(d, stored.items[i]->type, shape, stored.items[i]->rank));
        region_leave(d->builder);
    }
}

static Nodes take_stored(Gradient *d, const Arm *arm, Node *branch) {
    Nodes lengths = varying_lengths(arm->exit), stored = stored_by(arm->exit), arrays = {0};
    for (int i = 0; i < lengths.count; i++) {
        lengths.items[i] = build_result(d->builder, branch, FB_I64, 0, NULL);
        lengths.items[i]->low = 0;
    }
    give_rooms(arm->exit, lengths);
    for (int i = 0; i < stored.count; i++)
        PUSH(arrays, build_result(d->builder, branch, stored.items[i]->type, stored.items[i]->rank,
                                  stored_shape(arm->exit, stored.items[i])));
    return arrays;
}

void work_back_if(Gradient *d, Node *node) {
    Builder *builder = d->builder;
    Nodes seeds = {0}, targets = {0};
    if (!take_seeds(d, node, &seeds)) return;
    Adjoints *outer = d->adjoints;
    Node *condition = recall(d, node->operands[0]);
    Arm arms[2];
    for (int side = 0; side < 2; side++) {
        arms[side] = work_back_arm(d, node->compound->regions[side], condition, seeds);
        find_passing(arms[side].adjoints, &targets);
    }
    for (int side = 0; side < 2; side++) {
        resume(d, &arms[side]);
        for (int i = 0; i < targets.count; i++) PUSH(arms[side].region->results, take_or_zero(d, targets.items[i]));
        arms[side].exit = begin_exit(d, arms[side].region, (Nodes){0});
        region_leave(builder);
    }
    VECTOR(Node **) shapes = {0};
    for (int i = 0; i < targets.count; i++) PUSH(shapes, shape_of(d, targets.items[i]));
    for (int side = 0; side < 2; side++) yield_stored(d, &arms[side], &arms[!side]);

    Node *branch =
        build_compound(builder, OP_IF, NODES(condition), (Region *[]){arms[0].region, arms[1].region}, 2, NULL);
    for (int i = 0; i < targets.count; i++)
        build_result(builder, branch, adjoint_type(targets.items[i]), targets.items[i]->rank, shapes.items[i]);
    Nodes arrays[2];
    for (int side = 0; side < 2; side++) arrays[side] = take_stored(d, &arms[side], branch);
    d->adjoints = outer;
    for (int i = 0; i < targets.count; i++) add_whole(d, targets.items[i], branch->compound->results.items[i]);
    for (int side = 0; side < 2; side++)
        finish_exit(arms[side].exit, arrays[side], term_of(side ? build_unary(builder, OP_NOT, condition) : condition),
                    false);
}

// Carries an array in which each step stores the value.
static void keep_each_step(Gradient *d, const Exit *exit, Node *value, Nodes *operands) {
    Builder *builder = d->builder;
    Region *body = builder->region;
    Node **shape = stored_shape(exit, value);
    region_leave(builder);
    PUSH(*operands, zeros_of(d, value->type, shape, 1 + value->rank));
    region_resume(builder, body);
    Node *array = region_param(builder, body, value->type, 1 + value->rank, shape);
    PUSH(body->results, with_row(d, array, body->params.items, value));
}

// A value that the backward loop carries, besides its vars' adjoints.
static Node *carry(Gradient *d, Node *initial, Nodes *operands) {
    PUSH(*operands, initial);
    return region_param(d->builder, d->builder->region, initial->type, initial->rank, initial->shape);
}

// What a step gives a var is what the step after it started with, so it need not be worked out again.
static Node *reusable_result(const Gradient *d, const Node *loop, int position) {
    const Region *body = last_region(loop);
    Node *var = body->params.items[(loop->op == OP_FOR) + position],
         *next = source_of(d, body->results.items[position]);
    const Node *maker = producer_of(next);
    bool is_plain = op_is_scalar(next->op) || next->op == OP_CALL || next->op == OP_MATMUL ||
                    (maker->op == OP_GENERATE && maker->compound->results.count == 1);
    bool is_known = map_get(&d->tapes, var) && !map_get(&d->rooms, var) && !map_get(&d->tapes, next);
    return is_plain && is_known && next->region == body && fb_is_float(next->type) ? next : NULL;
}

// Gives each var the value that it had at the start of this step, and then repeats the step.
static void recall_step(Gradient *d, Node *loop, Node *count, Nodes *operands, Nodes *yielded) {
    Builder *builder = d->builder;
    const Region *forward = last_region(loop);
    int first = loop->op == OP_FOR;
    Node *last = build_binary(builder, OP_SUB, count, build_integer(builder, 1));
    map_put(&d->values, first ? forward->params.items[0] : loop,
            build_binary(builder, OP_SUB, last, builder->region->params.items[0]));
    Nodes reused = {0};
    for (int i = 0; i < loop->compound->results.count; i++) {
        const Node *var = forward->params.items[first + i];
        const Tape *tape = map_get(&d->tapes, var);
        Node *value = tape ? cropped(d, var, read_tape(d, tape), var) : recall(d, loop->operands[first + i]);
        map_put(&d->values, var,
                var->type == FB_I64 && var->rank == 0 && var->low == 0 ? not_negative(d, value) : value);
        Node *next = reusable_result(d, loop, i);
        if (!next) continue;
        Tape later = {.array = carry(d, recall(d, loop->compound->results.items[i]), operands)};
        map_put(&d->tapes, next, duplicate(&later, sizeof later));
        PUSH(reused, next);
        PUSH(*yielded, value);
    }
    repeat_nodes(d, forward->nodes);
    for (int i = 0; i < reused.count; i++) map_put(&d->tapes, reused.items[i], NULL);
}

// Whether the steps add patches of different sizes, in a loop that runs only once for the target.
static bool is_ragged(const Adjoint *adjoint, const Node *loop, const Region *body) {
    for (const Region *region = loop->region; region->depth > adjoint->target->region->depth; region = region->parent)
        if (is_loop_region(region)) return false;
    for (int i = 0; i < adjoint->patches.count; i++) {
        Variables variables = adjoint->patches.items[i].variables;
        for (int k = 0; k < variables.count; k++)
            if (!is_outside(steady_length(variables.items[k]->extent), body)) return true;
    }
    return false;
}

// Such an adjoint, or one that every step adds to all over, is kept as a running total. Gives their targets.
static Nodes carry_totals(Gradient *d, const Node *loop, Nodes *operands) {
    Builder *builder = d->builder;
    Region *body = builder->region;
    Nodes targets = {0};
    for (int i = 0; i < d->adjoints->list.count; i++) {
        Adjoint *adjoint = d->adjoints->list.items[i];
        if (!is_added_all_over(d, adjoint) && !is_ragged(adjoint, loop, body)) continue;
        region_leave(builder);
        Node *zeros = zeros_of(d, adjoint_type(adjoint->target), shape_of(d, adjoint->target), adjoint->target->rank);
        region_resume(builder, body);
        PUSH(body->results, total_of(d, adjoint, carry(d, zeros, operands)));
        PUSH(targets, adjoint->target);
    }
    return targets;
}

static void run_backwards(Gradient *d, Node *loop, Node *count, Nodes results) {
    Builder *builder = d->builder;
    const Region *forward = last_region(loop);
    int first = loop->op == OP_FOR;
    Nodes operands = {0}, vars = {0}, seeds = {0}, states = {0};
    PUSH(operands, count);
    for (int i = 0; i < results.count; i++) {
        PUSH(vars, forward->params.items[first + results.items[i]->position]);
        PUSH(seeds, padded(d, LAST(vars), take_or_zero(d, results.items[i])));
    }

    Adjoints *outer = d->adjoints;
    d->adjoints = NEW(Adjoints);
    Region *body = region_enter(builder, REGION_FOR, count);
    for (int i = 0; i < seeds.count; i++) seeds.items[i] = carry(d, seeds.items[i], &operands);
    recall_step(d, loop, count, &operands, &states);
    for (int i = vars.count - 1; i >= 0; i--) {
        Node *next = forward->results.items[results.items[i]->position];
        add_whole(d, next, cropped(d, vars.items[i], seeds.items[i], next));
    }
    work_back(d, forward->nodes);
    for (int i = 0; i < results.count; i++)
        PUSH(body->results, padded(d, vars.items[i], take_or_zero(d, vars.items[i])));
    for (int i = 0; i < states.count; i++) PUSH(body->results, states.items[i]);
    Nodes totalled = carry_totals(d, loop, &operands);
    Exit *exit = begin_exit(d, body, NODES(body->params.items[0]));
    Nodes stored = stored_by(exit);
    for (int i = 0; i < stored.count; i++) keep_each_step(d, exit, stored.items[i], &operands);
    region_leave(builder);

    Node *backwards = build_compound(builder, OP_FOR, operands, &body, 1, NULL);
    for (int i = 1; i < operands.count; i++)
        build_result(builder, backwards, operands.items[i]->type, operands.items[i]->rank, operands.items[i]->shape);
    d->adjoints = outer;
    Node **adjoints = backwards->compound->results.items, **rest = adjoints + results.count + states.count;
    for (int i = 0; i < totalled.count; i++) add_whole(d, totalled.items[i], *rest++);
    finish_exit(exit, (Nodes){.items = rest, .count = stored.count}, NULL, true);
    for (int i = results.count - 1; i >= 0; i--) {
        Node *initial = loop->operands[first + results.items[i]->position];
        add_whole(d, initial, cropped(d, vars.items[i], adjoints[i], initial));
    }
}

void work_back_loop(Gradient *d, Node *node) {
    Nodes results = {0}, hollow = {0};
    bool has_any = false;
    for (int i = 0; i < node->compound->results.count; i++) {
        Node *result = node->compound->results.items[i];
        const Adjoint *adjoint = map_get(&d->adjoints->by_target, result);
        has_any |= adjoint && adjoint->patches.count;
        if (is_active(d, result)) PUSH(results, result);
    }
    if (!has_any) return;
    Node *count = count_steps(d, node);
    find_room(d, node, count);
    Nodes recorded = plan_tapes(d, node, &hollow), params = last_region(node)->params;
    record_loop(d, node, count, recorded);
    run_backwards(d, node, count, results);
    for (int i = 0; i < recorded.count; i++) map_put(&d->tapes, recorded.items[i], NULL);
    for (int i = 0; i < params.count; i++) map_put(&d->tapes, params.items[i], NULL);
    for (int i = 0; i < hollow.count; i++) map_put(&d->hollow, hollow.items[i], NULL);
}
