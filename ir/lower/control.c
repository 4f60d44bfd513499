// Branches, and the joins that they and loops share. A condition that differs between lanes runs both arms, each under
// its mask and only if some lane takes it.
#include "ir/lower/control.h"

Join join_new(Lowering *l, const Node *like) {
    Writer *writer = l->writer;
    if (like->rank == 0) {
        Type type = number_type(like->type, varies(l, like) ? lane_count(l) : 1);
        Join join = {.variable = write_variable(writer, type, like->label)};
        if (type.lanes > 1) write_set(writer, join.variable, constant(type, (Scalar){0}));
        return join;
    }
    if (!l->is_host) return (Join){0};
    return (Join){.variable = write_variable(writer, pointer_type(like->type), like->label),
                  .buffer = write_variable(writer, buffer_type(), NULL)};
}

void join_set_scalar(Lowering *l, Join join, Inst *value) {
    REQUIRE(join.variable);
    if (current_mask(l) && join.variable->type.lanes > 1)
        value = write_select(l->writer, current_mask(l), value, write_get(l->writer, join.variable));
    write_set(l->writer, join.variable, value);
}

void join_set_buffer(Lowering *l, Join join, Storage storage) {
    write_set(l->writer, join.variable, storage.pointer);
    write_set(l->writer, join.buffer, storage.buffer);
}

void join_define(Lowering *l, Join join, const Node *node, bool is_unique) {
    Lowered *defined = lowered(l, node);
    if (node->rank == 0)
        defined->lane = uniform(write_get(l->writer, join.variable));
    else if (!l->is_host)
        defined->storage = join.place;
    else
        defined->storage = (Storage){
            write_get(l->writer, join.variable), write_get(l->writer, join.buffer), 1, is_unique, false, NULL};
}

typedef struct {
    Insts *block;
    Inst *mask;
    Storage *arrays; // by result
} Arm;

// In a kernel an array result is left where it is, until both arms are known.
static void lower_arm(Lowering *l, const Region *region, Nodes adopted, const Join *joins, Arm *arm) {
    Storage *before = NEW_ARRAY(Storage, adopted.count);
    for (int i = 0; i < adopted.count; i++) before[i] = lowered(l, adopted.items[i])->storage;
    arm->arrays = NEW_ARRAY(Storage, region->results.count);

    lower_region(l, region, adopted);
    for (int i = 0; i < region->results.count; i++) {
        const Node *result = region->results.items[i];
        if (result->rank == 0) {
            join_set_scalar(l, joins[i], inst_of(l, result));
        } else if (l->is_host) {
            arm->arrays[i] = take(l, result);
            join_set_buffer(l, joins[i], arm->arrays[i]);
        } else {
            arm->arrays[i] = lowered(l, result)->storage;
            arm->arrays[i].is_unique = is_last_use(l, result);
        }
        use_up(l, result);
    }
    end_region(l, region, adopted);
    for (int i = 0; i < adopted.count; i++) lowered(l, adopted.items[i])->storage = before[i];
}

// The arm that yields an outer array's own place, or -1. With one array result, the other arm can copy into that.
static int arm_in_place(const Lowering *l, const Node *node, const Arm *arms, Nodes adopted, int position) {
    int arrays = 0;
    for (int i = 0; i < node->compound->results.count; i++) arrays += node->compound->results.items[i]->rank > 0;
    for (int side = 0; side < 2; side++) {
        Storage own = arms[side].arrays[position], other = arms[!side].arrays[position];
        if (!known_same_shape(node->compound->regions[side]->results.items[position],
                              node->compound->results.items[position]))
            continue;
        if (!own.is_unique || (arrays > 1 && !(other.is_unique && other.pointer == own.pointer))) continue;
        for (int i = 0; i < adopted.count; i++)
            if (lowered(l, adopted.items[i])->storage.pointer == own.pointer) return side;
    }
    return -1;
}

// An array that is updated in place stays there. Any other is copied to a place of its own.
static void join_places(Lowering *l, const Node *node, Join *joins, const Arm *arms, Nodes adopted) {
    Writer *writer = l->writer;
    Inst *mask = current_mask(l);
    for (int i = 0; i < node->compound->results.count; i++) {
        const Node *result = node->compound->results.items[i];
        if (result->rank == 0) continue;
        int kept = arm_in_place(l, node, arms, adopted, i);
        joins[i].place = kept < 0 ? new_place(l, result) : arms[kept].arrays[i];
        for (int side = 0; side < 2; side++) {
            if (arms[side].arrays[i].pointer == joins[i].place.pointer) continue;
            write_into(writer, arms[side].block);
            if (l->lanes) l->lanes->mask = arms[side].mask;
            expect_room(l, joins[i].place, result);
            const Node *own = node->compound->regions[side]->results.items[i];
            copy_elements(l, joins[i].place, arms[side].arrays[i], product_of(l, own->shape, own->rank));
            write_end(writer);
        }
    }
    if (l->lanes) l->lanes->mask = mask;
}

// The arrays that the branch is the last to use; each arm then either takes or releases them.
static Nodes hand_over(Lowering *l, const Node *node) {
    Nodes adopted = {0}, captures = node->compound->captures;
    for (int i = 0; i < captures.count; i++)
        if (captures.items[i]->rank > 0 && is_last_use(l, captures.items[i])) PUSH(adopted, captures.items[i]);
    return adopted;
}

// Where one arm only yields scalars that are known already, every lane starts with those, and needs no second branch.
static bool lower_exception(Lowering *l, const Node *node, Inst *condition, const Join *joins) {
    Writer *writer = l->writer;
    Region *const *arms = node->compound->regions;
    Nodes results = node->compound->results;
    int side = arms[0]->nodes.count == 0;
    bool is_plain = arms[!side]->nodes.count == 0;
    for (int i = 0; i < results.count; i++) is_plain &= results.items[i]->rank == 0;
    if (!is_plain) return false;

    for (int i = 0; i < results.count; i++)
        write_set(writer, joins[i].variable, inst_of(l, arms[!side]->results.items[i]));
    Inst *mask = current_mask(l), *own = under_mask(l, side ? write_unary(writer, OP_NOT, condition) : condition);
    Nodes work = arms[side]->nodes;
    write_if(writer, write_any(writer, own))->is_rare =
        work.count > 0 && LAST(work)->op == OP_CALL && LAST(work)->function->name[0] == '_';
    l->lanes->mask = own;
    lower_arm(l, arms[side], (Nodes){0}, joins, &(Arm){0});
    l->lanes->mask = mask;
    write_end(writer);
    for (int i = 0; i < results.count; i++) join_define(l, joins[i], results.items[i], false);
    return true;
}

// In the middle of a range, and in an unrolled loop, a condition may be known.
static bool lower_taken_arm(Lowering *l, const Node *node) {
    Inst *condition = lane_of(l, node->operands[0]).value;
    Nodes results = node->compound->results;
    bool is_plain = is_known(condition) && !l->is_host;
    for (int i = 0; i < results.count; i++) is_plain &= results.items[i]->rank == 0;
    if (!is_plain) return false;

    const Region *arm = node->compound->regions[!condition->constant.i];
    lower_region(l, arm, (Nodes){0});
    for (int i = 0; i < results.count; i++) lowered(l, results.items[i])->lane = lane_of(l, arm->results.items[i]);
    end_region(l, arm, (Nodes){0});
    return true;
}

void lower_if(Lowering *l, const Node *node) {
    if (lower_taken_arm(l, node)) return;
    Writer *writer = l->writer;
    Nodes results = node->compound->results, adopted = hand_over(l, node);
    Join *joins = NEW_ARRAY(Join, results.count);
    for (int i = 0; i < results.count; i++) joins[i] = join_new(l, results.items[i]);

    Inst *condition = inst_of(l, node->operands[0]), *mask = current_mask(l), *branch = NULL;
    bool is_masked = condition->type.lanes > 1;
    if (is_masked && lower_exception(l, node, condition, joins)) return;
    Arm arms[2];
    for (int side = 0; side < 2; side++) {
        arms[side].mask = is_masked ? under_mask(l, side ? write_unary(writer, OP_NOT, condition) : condition) : mask;
        if (is_masked || side == 0)
            branch = write_if(writer, is_masked ? write_any(writer, arms[side].mask) : condition);
        else
            write_into(writer, &branch->otherwise);
        arms[side].block = LAST(writer->blocks);
        if (l->lanes) l->lanes->mask = arms[side].mask;
        lower_arm(l, node->compound->regions[side], adopted, joins, &arms[side]);
        if (l->lanes) l->lanes->mask = mask;
        write_end(writer);
    }
    if (!l->is_host) join_places(l, node, joins, arms, adopted);

    for (int i = 0; i < results.count; i++) {
        join_define(l, joins[i], results.items[i], arms[0].arrays[i].is_unique && arms[1].arrays[i].is_unique);
    }
}
