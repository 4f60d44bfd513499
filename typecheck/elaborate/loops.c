// `for` and `while`. The outer vars that a loop assigns are carried round it as parameters of its region.
//
// An array that is assigned whole might change length, so its lengths are carried too. Most do not change, and once
// the body is known, each length that provably comes round as it went in is dropped in favour of the original.
#include "typecheck/elaborate/elaborator.h"

enum { SAMENESS_STEPS = 400 };

typedef struct {
    Node *initial, *param, *next, *result;
    bool is_length, is_dropped;
    int lengths_at; // where a whole array's lengths are in the list, or -1
} Carried;

typedef struct {
    VECTOR(Slot *) slots;
    VECTOR(Carried) carried;
    Region *region;
    int mark;
} Loop;

static Node *carry(Elaborator *e, Loop *loop, Node *initial, bool may_resize) {
    Builder *builder = e->at.builder;
    Node *shape[FB_MAX_RANK];
    int lengths_at = may_resize ? loop->carried.count : -1;
    for (int axis = 0; axis < initial->rank; axis++) {
        shape[axis] = initial->shape[axis];
        if (!may_resize) continue;
        shape[axis] = region_param(builder, loop->region, FB_I64, 0, NULL);
        shape[axis]->low = 0;
        shape[axis]->high = INT64_MAX;
        PUSH(loop->carried, (Carried){.initial = initial->shape[axis], .param = shape[axis], .is_length = true});
    }
    Node *param = region_param(builder, loop->region, initial->type, initial->rank, shape);
    PUSH(loop->carried, (Carried){.initial = initial, .param = param, .lengths_at = lengths_at});
    return param;
}

static void carry_vars(Elaborator *e, Loop *loop, Symbols symbols, bool may_resize) {
    for (int i = 0; i < symbols.count; i++) {
        Slot *slot = slot_of(e, symbols.items[i]);
        if (slot->value.kind == VALUE_POISONED) continue;
        Values leaves = leaves_of(e, slot->value, "a var");
        for (int k = 0; k < leaves.count; k++)
            leaves.items[k] = data(e, carry(e, loop, leaves.items[k].node, may_resize));
        assign_slot(e, slot, with_leaves(e, slot->value, leaves.items));
        PUSH(loop->slots, slot);
    }
}

static Loop enter_loop(Elaborator *e, const Statement *statement, RegionKind kind, Node *count) {
    take_steps(e, STEPS_OF_A_REGION);
    Loop loop = {.mark = e->undo.count, .region = region_enter(e->at.builder, kind, count)};
    carry_vars(e, &loop, statement->loop.rebound, true);
    carry_vars(e, &loop, statement->loop.updated, false);
    return loop;
}

static void record_next_values(Elaborator *e, Loop *loop) {
    Carried *carried = loop->carried.items;
    int at = 0;
    for (int i = 0; i < loop->slots.count; i++) {
        Values leaves = leaves_of(e, loop->slots.items[i]->value, "a var");
        for (int k = 0; k < leaves.count; k++) {
            Node *next = leaves.items[k].node;
            for (int axis = 0; carried[at].is_length; axis++) carried[at++].next = next->shape[axis];
            carried[at++].next = next;
        }
    }
}

// Whether `length` equals `initial`, supposing that every length marked as dropped keeps its initial value.
static bool comes_round(const Loop *loop, Node *length, Node *initial, int *steps) {
    length = plain(length);
    if (--*steps < 0) return false;
    if (length->op == OP_DISTANCE && is_integer(length->operands[0], 0) &&
        comes_round(loop, length->operands[1], initial, steps))
        return true;
    if (length->op == OP_RESULT && length->operands[0]->op == OP_IF && !is_outside(length, loop->region)) {
        Region *const *arms = length->operands[0]->compound->regions;
        return comes_round(loop, arms[0]->results.items[length->position], initial, steps) &&
               comes_round(loop, arms[1]->results.items[length->position], initial, steps);
    }

    Affine form = {0}, gap = {0};
    if (!affine_add(&form, length, 1, AFFINE_WRAPPING) || !affine_add(&gap, initial, -1, AFFINE_WRAPPING)) return false;
    for (int i = 0; i < form.count; i++) {
        Node *atom = plain(form.terms[i].atom);
        if (atom->op == OP_PARAM && atom->region == loop->region) {
            int at = atom->position - (loop->region->kind == REGION_FOR);
            if (at >= 0 && loop->carried.items[at].is_dropped) atom = loop->carried.items[at].initial;
        }
        if (!affine_add(&gap, atom, form.terms[i].factor, AFFINE_WRAPPING)) return false;
    }
    return gap.count == 0 && gap.constant == -form.constant;
}

static void find_steady_lengths(Elaborator *e, Loop *loop) {
    for (int i = 0; i < loop->carried.count; i++) loop->carried.items[i].is_dropped = loop->carried.items[i].is_length;
    // One changing length spoils those that copy it, which may stand before or after it, so the sweeps alternate.
    for (bool changed = true, backwards = false; changed; backwards = !backwards) {
        changed = false;
        for (int i = 0; i < loop->carried.count; i++) {
            Carried *carried = &loop->carried.items[backwards ? loop->carried.count - 1 - i : i];
            int steps = SAMENESS_STEPS;
            take_step(e);
            if (!carried->is_dropped || comes_round(loop, carried->next, carried->initial, &steps)) continue;
            carried->is_dropped = false;
            changed = true;
        }
    }
}

// A steady length still reads whatever the body computed it from, though not the conditions that chose between equals.
static Node *reading_next(Elaborator *e, const Loop *loop, const Carried *carried, Node *length, Node *next) {
    take_step(e);
    if (next == carried->param) return length;
    if (next->op != OP_RESULT || next->operands[0]->op != OP_IF || is_outside(next, loop->region))
        return also_reading(e->at.builder, length, next);
    for (int side = 0; side < 2; side++)
        length = reading_next(e, loop, carried, length,
                              next->operands[0]->compound->regions[side]->results.items[next->position]);
    return length;
}

// The body already reads the dropped parameters, so they turn into copies of their initial values, at its start.
static void drop_parameters(Loop *loop) {
    Region *region = loop->region;
    Nodes nodes = {0};
    region->params.count = region->kind == REGION_FOR;
    for (int i = 0; i < loop->carried.count; i++) {
        Carried *carried = &loop->carried.items[i];
        Node *param = carried->param;
        if (!carried->is_dropped) {
            for (int axis = 0; axis < param->rank && carried->lengths_at >= 0; axis++) {
                const Carried *length = &loop->carried.items[carried->lengths_at + axis];
                if (length->is_dropped) param->shape[axis] = length->initial;
            }
            param->position = region->params.count;
            PUSH(region->params, param);
            continue;
        }
        param->op = OP_NAME;
        param->operand_count = 1;
        param->operands = (Node **)duplicate((const void *)&carried->initial, sizeof(Node *));
        param->name.binding = NULL;
        param->name.plain = plain(carried->initial);
        PUSH(nodes, param);
    }
    for (int i = 0; i < region->nodes.count; i++) PUSH(nodes, region->nodes.items[i]);
    region->nodes = nodes;
}

static Value *build_results(Elaborator *e, Loop *loop, Node *node) {
    Values leaves = {0};
    for (int i = 0; i < loop->carried.count; i++) {
        Carried *carried = &loop->carried.items[i];
        const Node *initial = carried->initial;
        if (carried->is_dropped) {
            carried->result = carried->initial;
            continue;
        }
        Node *shape[FB_MAX_RANK];
        for (int axis = 0; axis < initial->rank; axis++) {
            shape[axis] =
                carried->lengths_at < 0 ? initial->shape[axis] : loop->carried.items[carried->lengths_at + axis].result;
        }
        carried->result = build_result(e->at.builder, node, initial->type, initial->rank, shape);
        if (carried->is_length)
            carried->result->low = 0;
        else
            PUSH(leaves, data(e, carried->result));
    }
    return leaves.items;
}

// `again` is a `while`'s condition, or NULL.
static void finish_loop(Elaborator *e, Loop *loop, Node *again) {
    Region *region = loop->region;
    record_next_values(e, loop);
    undo_assignments(e, loop->mark);
    find_steady_lengths(e, loop);
    for (int i = 0; i < loop->carried.count; i++) {
        Carried *carried = &loop->carried.items[i];
        if (carried->is_dropped) carried->initial = reading_next(e, loop, carried, carried->initial, carried->next);
    }
    drop_parameters(loop);

    Nodes operands = {0};
    if (!again) PUSH(operands, region->bound);
    for (int i = 0; i < loop->carried.count; i++) {
        if (loop->carried.items[i].is_dropped) continue;
        PUSH(operands, loop->carried.items[i].initial);
        PUSH(region->results, loop->carried.items[i].next);
    }
    if (again) PUSH(region->results, again);
    region_leave(e->at.builder);

    Node *node = build_compound(e->at.builder, again ? OP_WHILE : OP_FOR, operands, &region, 1, NULL);
    take_steps(e, node->compound->captures.count);
    const Value *leaves = build_results(e, loop, node);
    for (int i = 0; i < loop->slots.count; i++) {
        Slot *slot = loop->slots.items[i];
        int count = leaves_of(e, slot->value, "a var").count;
        assign_slot(e, slot, with_leaves(e, slot->value, leaves));
        leaves += count;
    }
}

void execute_for(Elaborator *e, const Statement *statement) {
    Walk walk = evaluate_walk(e, statement->loop.head);
    // The vars must read both bounds, even those of `w..w + 3`.
    if (walk.start && (walk.start->is_tainted || walk.end->is_tainted))
        walk.count = build_binary(e->at.builder, OP_DISTANCE, walk.start, walk.end);
    Loop loop = enter_loop(e, statement, REGION_FOR, walk.count);
    bind_symbol(e, statement->loop.name.symbol, walk_element(e, &walk, loop.region->params.items[0]));
    evaluate(e, statement->loop.body);
    finish_loop(e, &loop, NULL);
}

static Value run_body(Elaborator *e, const void *body) {
    evaluate(e, body);
    return nothing(e);
}

static Value skip_body(Elaborator *e, const void *body) {
    (void)body;
    return nothing(e);
}

// The region tests the condition, runs the body if it holds, and goes round again if it held.
void execute_while(Elaborator *e, const Statement *statement) {
    Loop loop = enter_loop(e, statement, REGION_WHILE, NULL);
    Node *condition = expect_condition(e, evaluate(e, statement->loop.head), "a `while`");
    branch(e, condition, run_body, skip_body, statement->loop.body);
    finish_loop(e, &loop, condition);
}
