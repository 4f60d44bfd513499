// `if`, `and` and `or`. Each arm is elaborated in its own region; its value, and every outer var that either arm
// assigns, become results of the `if` node, which is how they come to read the condition.
#include "typecheck/elaborate/elaborator.h"

typedef struct {
    Region *region;
    Value value;
    VECTOR(Slot *) assigned;
    Map final_values; // of those slots
} Arm;

static Arm run_arm(Elaborator *e, RegionKind kind, Node *condition, ArmFunction *function, const void *context) {
    take_steps(e, STEPS_OF_A_REGION);
    int mark = e->undo.count;
    Arm arm = {.region = region_enter(e->at.builder, kind, condition)};
    arm.value = function(e, context);
    for (int i = mark; i < e->undo.count; i++) {
        Slot *slot = e->undo.items[i].slot;
        if (slot->region->depth >= arm.region->depth || map_get(&arm.final_values, slot)) continue;
        map_put(&arm.final_values, slot, duplicate(&slot->value, sizeof(Value)));
        PUSH(arm.assigned, slot);
    }
    undo_assignments(e, mark);
    region_leave(e->at.builder);
    return arm;
}

// One scalar or array that the `if` gives.
typedef struct {
    Mixed mixed;
    int rank;
    Node *shape[FB_MAX_RANK]; // NULL where the arms differ, and the length is a result just before this one
} Merged;

typedef struct {
    Arm arms[2];
    VECTOR(Merged) merged;
} Merge;

static void yield_both(Merge *merge, Node *then, Node *otherwise) {
    PUSH(merge->arms[0].region->results, then);
    PUSH(merge->arms[1].region->results, otherwise);
}

static _Noreturn void refuse_arms(Elaborator *e, Value then, Value otherwise) {
    Diagnostic *error =
        complain(e, CODE_TYPE, here(e), "one branch gives %s and the other %s", describe(then), describe(otherwise));
    diagnostic_label(error, then.span, "%s", describe(then));
    diagnostic_label(error, otherwise.span, "%s", describe(otherwise));
    abandon(e);
}

// `before` is what a var held before the `if`, or NULL.
static void merge_leaf(Elaborator *e, Merge *merge, Value then, Value otherwise, const Node *before) {
    Value pair[] = {then, otherwise};
    if (then.node->rank != otherwise.node->rank) refuse_arms(e, then, otherwise);
    Merged merged = {.mixed = mix_types(e, pair, 2), .rank = then.node->rank};
    for (int side = 0; side < 2; side++) {
        region_resume(e->at.builder, merge->arms[side].region);
        pair[side] = coerce(e, pair[side], merged.mixed.type, "this branch");
        region_leave(e->at.builder);
    }
    for (int axis = 0; axis < merged.rank; axis++) {
        Node *first = pair[0].node->shape[axis], *second = pair[1].node->shape[axis];
        // A length that only the arms check must come out of the `if`, or it could be read without them.
        bool is_checked_inside = merge->arms[0].region->effects & merge->arms[1].region->effects & EFFECT_FAILS &&
                                 !(before && known_equal(first, before->shape[axis]));
        bool is_shared = known_equal(first, second) && !(is_checked_inside && first->low < 0);
        if (is_shared && is_outside(first, merge->arms[0].region))
            merged.shape[axis] = also_reading(e->at.builder, first, second);
        else if (is_shared && is_outside(second, merge->arms[1].region))
            merged.shape[axis] = also_reading(e->at.builder, second, first);
        else
            yield_both(merge, first, second);
    }
    yield_both(merge, pair[0].node, pair[1].node);
    PUSH(merge->merged, merged);
}

static void merge_value(Elaborator *e, Merge *merge, Value then, Value otherwise, const Slot *var) {
    Values first = leaves_of(e, then, "the value of an `if`"), second = leaves_of(e, otherwise, "the value of an `if`");
    if (!same_structure(e, then, otherwise)) refuse_arms(e, then, otherwise);
    Values before = var ? leaves_of(e, var->value, "a var") : (Values){0};
    for (int i = 0; i < first.count; i++)
        merge_leaf(e, merge, first.items[i], second.items[i], var ? before.items[i].node : NULL);
}

static Value *build_if(Elaborator *e, const Merge *merge, Node *condition) {
    Builder *builder = e->at.builder;
    Region *regions[] = {merge->arms[0].region, merge->arms[1].region};
    Node *node = build_compound(builder, OP_IF, (Nodes){.items = &condition, .count = 1}, regions, 2, NULL);
    take_steps(e, node->compound->captures.count);

    Value *leaves = NEW_ARRAY(Value, merge->merged.count);
    for (int i = 0; i < merge->merged.count; i++) {
        Merged merged = merge->merged.items[i];
        for (int axis = 0; axis < merged.rank; axis++) {
            if (merged.shape[axis]) continue;
            merged.shape[axis] = build_result(builder, node, FB_I64, 0, NULL);
            merged.shape[axis]->low = 0;
        }
        leaves[i] = data(e, build_result(builder, node, merged.mixed.type, merged.rank, merged.shape));
        leaves[i].is_flexible = merged.mixed.is_flexible;
    }
    return leaves;
}

static Value value_after(const Arm *arm, const Slot *slot) {
    const Value *assigned = map_get(&arm->final_values, slot);
    return assigned ? *assigned : slot->value;
}

static Value merge_arms(Elaborator *e, Node *condition, Arm then, Arm otherwise) {
    Merged room[FEW];
    Merge merge = {.arms = {then, otherwise}, .merged = STARTING_IN(room)};
    for (int i = 0; i < otherwise.assigned.count; i++)
        if (!map_get(&then.final_values, otherwise.assigned.items[i])) PUSH(then.assigned, otherwise.assigned.items[i]);

    bool has_value = then.value.kind != VALUE_NOTHING && otherwise.value.kind != VALUE_NOTHING;
    if (has_value) merge_value(e, &merge, then.value, otherwise.value, NULL);
    int *starts = allocate_bytes(sizeof(int) * (size_t)then.assigned.count);
    for (int i = 0; i < then.assigned.count; i++) {
        const Slot *slot = then.assigned.items[i];
        starts[i] = merge.merged.count;
        merge_value(e, &merge, value_after(&then, slot), value_after(&otherwise, slot), slot);
    }

    const Value *leaves = build_if(e, &merge, condition);
    for (int i = 0; i < then.assigned.count; i++) {
        Slot *slot = then.assigned.items[i];
        assign_slot(e, slot, with_leaves(e, slot->value, leaves + starts[i]));
    }
    return has_value ? with_leaves(e, then.value, leaves) : nothing(e);
}

Value branch(Elaborator *e, Node *condition, ArmFunction *then, ArmFunction *otherwise, const void *context) {
    Arm first = run_arm(e, REGION_THEN, condition, then, context);
    return merge_arms(e, condition, first, run_arm(e, REGION_ELSE, condition, otherwise, context));
}

typedef struct {
    const Expr *expr;
    bool wants_value;
} IfSyntax;

static Value evaluate_arm(Elaborator *e, const IfSyntax *syntax, const Expr *arm) {
    if (!arm) return nothing(e);
    Value value = evaluate(e, arm);
    return syntax->wants_value && syntax->expr->branch.otherwise ? value : nothing(e);
}

static Value then_arm(Elaborator *e, const void *context) {
    return evaluate_arm(e, context, ((const IfSyntax *)context)->expr->branch.then);
}

static Value else_arm(Elaborator *e, const void *context) {
    return evaluate_arm(e, context, ((const IfSyntax *)context)->expr->branch.otherwise);
}

Value evaluate_if(Elaborator *e, const Expr *expr, bool wants_value) {
    IfSyntax syntax = {expr, wants_value};
    Value condition = evaluate(e, expr->branch.condition);
    // A scalar function of the prelude must fold for constants.
    bool folds = e->at.is_in_scalar_function && is_constant(condition.node);
    if (condition.is_static || folds) return condition.node->constant.i ? then_arm(e, &syntax) : else_arm(e, &syntax);
    return branch(e, expect_condition(e, condition, "an `if`"), then_arm, else_arm, &syntax);
}

static Value operand_arm(Elaborator *e, const void *expr) { return evaluate(e, expr); }
static Value decided_arm(Elaborator *e, const void *truth) {
    return data(e, build_bool(e->at.builder, *(const bool *)truth));
}

// Undoes the branching, for an operand that turns out to be needed whatever the condition.
static void dissolve(Elaborator *e, const Arm *arm) {
    Nodes nodes = arm->region->nodes;
    arm->region->nodes = (Nodes){0};
    for (int i = 0; i < nodes.count; i++) node_move(nodes.items[i], e->at.builder->region);
    for (int i = 0; i < arm->assigned.count; i++)
        assign_slot(e, arm->assigned.items[i], value_after(arm, arm->assigned.items[i]));
}

Value evaluate_logical(Elaborator *e, Operator which, Value left, const Expr *right) {
    bool decider = which == OPERATOR_OR;
    if (left.is_static && (bool)left.node->constant.i == decider) return left;
    if (left.is_static || !is_scalar(left) || left.node->type != FB_BOOL) {
        Value value = evaluate(e, right);
        return left.is_static && value.is_static ? value : apply_binary(e, which, left, value);
    }

    Arm needed = run_arm(e, decider ? REGION_ELSE : REGION_THEN, left.node, operand_arm, right);
    // A soft `and` needs both operands, so under a gradient one that cannot fail is always worked out.
    bool is_soft = e->at.is_differentiated && !e->at.is_in_scalar_function;
    bool is_plain = needed.assigned.count == 0 && (needed.region->nodes.count == 0 || is_soft);
    for (int i = 0; is_plain && i < needed.region->nodes.count; i++) {
        Op op = needed.region->nodes.items[i]->op;
        is_plain = op_is_scalar(op) || op == OP_CALL || op == OP_NAME;
    }
    if (is_plain || !is_scalar(needed.value) || needed.value.node->type != FB_BOOL) {
        dissolve(e, &needed);
        return apply_binary(e, which, left, needed.value);
    }
    bool skipped = is_soft ? !decider : decider;
    Arm decided = run_arm(e, decider ? REGION_THEN : REGION_ELSE, left.node, decided_arm, &skipped);
    Value merged = decider ? merge_arms(e, left.node, decided, needed) : merge_arms(e, left.node, needed, decided);
    return is_soft ? apply_binary(e, which, left, merged) : merged;
}
