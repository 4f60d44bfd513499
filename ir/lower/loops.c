// `for` and `while`. A carried scalar is a variable. A carried array is a buffer in host code; in a kernel it has one
// place, into which the body's result is copied unless it was made there. If lanes disagree about when to stop, the
// loop goes on under a shrinking mask.
#include "ir/lower/control.h"
#include "ir/lower/plan.h"

enum { ORIGIN_STEPS = 200 };

typedef struct {
    const Node *node;
    const Region *body;
    int first; // the first carried operand and parameter
    int count;
    Join *joins;
    bool *stays_unique;
} Loop;

// Whether `array` may be `param` after a store, perhaps through branches and inner loops.
static bool is_updated(Node *array, const Node *param, bool has_stored, int *steps) {
    Node *producer = producer_of(array);
    if (array == param || --*steps < 0) return has_stored;
    if (is_outside(array, param->region)) return false;
    switch (producer->op) {
    case OP_STORE: return is_updated(producer->operands[0], param, true, steps);
    case OP_SCATTER: return is_updated(producer->operands[producer->operand_count - 1], param, true, steps);
    case OP_FOR:
    case OP_WHILE:
        return is_updated(producer->operands[array->position + (producer->op == OP_FOR)], param, true, steps);
    case OP_IF:
        return is_updated(producer->compound->regions[0]->results.items[array->position], param, has_stored, steps) ||
               is_updated(producer->compound->regions[1]->results.items[array->position], param, has_stored, steps);
    default: return false;
    }
}

// Whether `array` may be one that was there before the step, other than `param`. Making it unique would copy it.
static bool may_be_shared(Node *array, const Node *param, int *steps) {
    if (array == param || --*steps < 0) return false;
    if (array->op == OP_PARAM || is_outside(array, param->region)) return true;
    const Node *producer = producer_of(array);
    return producer->op == OP_IF &&
           (may_be_shared(producer->compound->regions[0]->results.items[array->position], param, steps) ||
            may_be_shared(producer->compound->regions[1]->results.items[array->position], param, steps));
}

static void carry_buffer(Lowering *l, const Loop *loop, int i, const Node *value) {
    Storage storage = take(l, value);
    join_set_buffer(l, loop->joins[i], loop->stays_unique[i] ? make_unique(l, storage, value) : storage);
}

void note_growth(Node *node, void *l) {
    for (int i = 1; node->op == OP_FOR && i < node->operand_count; i++) {
        Node *initial = node->operands[i];
        const Node *param = last_region(node)->params.items[i];
        if (initial->region == node->region && producer_of(initial)->op == OP_GENERATE &&
            !known_same_shape(initial, param))
            lowered(l, initial)->grows_into = param;
    }
}

// A place with room for the array at every step.
static Storage carry_place(Lowering *l, const Node *initial, const Node *param) {
    if (known_same_shape(initial, param) || (lowered(l, initial)->grows_into == param && is_last_use(l, initial)))
        return take(l, initial);
    Storage place = new_storage(l, param);
    copy_elements(l, place, lowered(l, initial)->storage, product_of(l, initial->shape, initial->rank));
    return place;
}

// An array that is updated in place is made unique on the way in, so that no store has to ask.
static Loop enter_loop(Lowering *l, const Node *node) {
    Loop loop = {node, node->compound->regions[0], node->op == OP_FOR, node->compound->results.count, NULL, NULL};
    loop.joins = NEW_ARRAY(Join, loop.count);
    loop.stays_unique = allocate_bytes((size_t)loop.count + 1);
    for (int i = 0; i < loop.count; i++) {
        const Node *initial = node->operands[loop.first + i], *param = loop.body->params.items[loop.first + i];
        loop.joins[i] = join_new(l, param);
        if (param->rank == 0) {
            write_set(l->writer, loop.joins[i].variable, inst_of(l, initial));
        } else if (l->is_host) {
            loop.stays_unique[i] = is_updated(loop.body->results.items[i], param, false, &(int){ORIGIN_STEPS}) &&
                                   !may_be_shared(loop.body->results.items[i], param, &(int){ORIGIN_STEPS});
            carry_buffer(l, &loop, i, initial);
        } else {
            loop.joins[i].place = carry_place(l, initial, param);
        }
    }
    return loop;
}

static bool is_carried_place(const Loop *loop, const Inst *pointer) {
    for (int i = 0; i < loop->count; i++)
        if (loop->joins[i].place.pointer == pointer) return true;
    return false;
}

// A result that is in another carried array's place goes by way of a copy, so that swaps work.
static void carry_places(Lowering *l, const Loop *loop) {
    Storage *sources = NEW_ARRAY(Storage, loop->count);
    for (int stage = 0; stage < 2; stage++) {
        for (int i = 0; i < loop->count; i++) {
            const Node *next = loop->body->results.items[i], *param = loop->body->params.items[loop->first + i];
            if (next->rank == 0) continue;
            if (stage == 0) sources[i] = lowered(l, next)->storage;
            if (sources[i].pointer == loop->joins[i].place.pointer) continue;
            if (stage == 0 && !is_carried_place(loop, sources[i].pointer)) continue;
            Storage to = stage == 0 ? new_storage(l, param) : loop->joins[i].place;
            copy_elements(l, to, sources[i], product_of(l, next->shape, next->rank));
            sources[i] = to;
        }
    }
}

static void lower_step(Lowering *l, const Loop *loop, Inst *index) {
    const Region *body = loop->body;
    if (index) lowered(l, body->params.items[0])->lane = uniform(index);
    for (int i = 0; i < loop->count; i++)
        join_define(l, loop->joins[i], body->params.items[loop->first + i], loop->stays_unique[i]);
    lower_region(l, body, (Nodes){0});
    if (!l->is_host) carry_places(l, loop);
    for (int i = 0; i < loop->count; i++) {
        const Node *next = body->results.items[i];
        if (next->rank == 0)
            join_set_scalar(l, loop->joins[i], inst_of(l, next));
        else if (l->is_host)
            carry_buffer(l, loop, i, next);
        use_up(l, next);
    }
    end_region(l, body, (Nodes){0});
}

static void lower_for(Lowering *l, const Loop *loop) {
    Writer *writer = l->writer;
    Inst *count = inst_of(l, loop->node->operands[0]);
    if (!l->is_host && is_unrolled(l, loop->body)) {
        for (int64_t i = 0; i < count->constant.i; i++) lower_step(l, loop, integer(i));
        return;
    }
    bool is_masked = count->type.lanes > 1;
    Counter counter = write_counting(writer, integer(0), is_masked ? integer(INT64_MAX) : count);
    if (is_masked) {
        l->lanes->mask = under_mask(l, write_binary(writer, OP_LT, counter.index, count));
        write_break_if(writer, write_unary(writer, OP_NOT, write_any(writer, l->lanes->mask)), counter.loop);
    }
    lower_step(l, loop, counter.index);
    write_counted(writer, counter);
}

static void lower_while(Lowering *l, const Loop *loop) {
    Writer *writer = l->writer;
    const Node *again = LAST(loop->body->results);
    Inst *running = NULL;
    if (varies(l, again)) running = write_assigned(writer, under_mask(l, truth(true)), "running");

    Inst *repeat = write_loop(writer);
    if (running) l->lanes->mask = write_get(writer, running);
    lower_step(l, loop, NULL);
    Inst *goes_on = inst_of(l, again);
    if (running) {
        goes_on = under_mask(l, goes_on);
        write_set(writer, running, goes_on);
    }
    write_break_if(writer, write_unary(writer, OP_NOT, write_any(writer, goes_on)), repeat);
    write_end(writer);
}

void lower_loop(Lowering *l, const Node *node) {
    Inst *mask = current_mask(l);
    Loop loop = enter_loop(l, node);
    (node->op == OP_FOR ? lower_for : lower_while)(l, &loop);
    if (l->lanes) l->lanes->mask = mask;
    for (int i = 0; i < loop.count; i++)
        join_define(l, loop.joins[i], node->compound->results.items[i], loop.stays_unique[i]);
}
