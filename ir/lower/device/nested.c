// The loops that a team meets while it works together. It divides a long map or reduction between its members. Short
// ones, and serial ones, each member runs in full, dividing those inside. The rest are solos.
#include "ir/lower/device/device.h"

bool may_be_many(const Node *nest, int first) {
    int64_t count = 1;
    for (int r = first; r < nest->compound->region_count; r++)
        if (nest->operands[r]->high > SMALL_ARRAY || (count *= nest->operands[r]->high) > SMALL_ARRAY) return true;
    return false;
}

static bool is_worth_dividing(const Node *node) {
    switch (node->op) {
    case OP_GENERATE: return may_be_many(node, 0);
    case OP_SCATTER: return may_be_many(node, 0) && node->compound->is_distinct && !is_small_array(node);
    case OP_REDUCE:
    case OP_REDUCE_EACH: return may_be_many(node, 0) && node->compound->order != ORDER_SERIAL && is_plain_loop(node);
    case OP_MATMUL: return !is_small_array(node);
    default: return false;
    }
}

bool has_divisible_loops(const Region *region) {
    for (int i = 0; i < region->nodes.count; i++) {
        const Node *node = region->nodes.items[i];
        if (is_worth_dividing(node)) return true;
        for (int r = 0; is_plain_loop(node) && r < node->compound->region_count; r++)
            if (has_divisible_loops(node->compound->regions[r])) return true;
    }
    return false;
}

// Whole rounds in which each member takes several elements. Gives how many elements that does.
static Inst *divide_in_runs(Lowering *l, const Traversal *traversal, Levels levels, Inst *outer, Inst *count) {
    enum { RUN = 4, MAX_RUN_SIZE = 64 };
    if (!is_plain_work(l, levels) || size_of_levels(l, levels) > MAX_RUN_SIZE) return integer(0);
    Inst *round = MUL(l->team.size, RUN), *done = AND(count, NEG(round));
    write_barrier(l->writer);
    l->team.is_together = false;
    Counter first = write_counting(l->writer, l->team.member, done);
    Lane *values[RUN];
    for (int i = 0; i < RUN; i++)
        values[i] = compute_element(l, levels, indices_at(l, levels, ADD(first.index, MUL(l->team.size, i))));
    for (int i = 0; i < RUN; i++)
        sink_element(l, traversal, values[i], ADD(MUL(outer, count), ADD(first.index, MUL(l->team.size, i))));
    INCREASE(first.variable, round);
    write_end(l->writer);
    l->team.is_together = true;
    return done;
}

// A row with loops of its own is made once: by the whole team if it is long, and otherwise by one member.
void divide_traversal(Lowering *l, const Traversal *traversal, int first, Inst *outer) {
    const Node *nest = traversal->nest;
    Levels levels = {nest, first, nest->compound->region_count};
    levels.end = first_heavy(l, levels) + 1;
    bool has_more = levels.end < nest->compound->region_count, is_walked = has_more && may_be_many(nest, levels.end);
    Inst *count = count_of_levels(l, levels);
    Inst *done = has_more || levels.end - first > 1 ? integer(0) : divide_in_runs(l, traversal, levels, outer, count);
    SHARE(i, SUB(count, done), !is_walked) {
        enter_levels(l, levels, indices_at(l, levels, ADD(done, i.index)));
        Inst *position = ADD(MUL(outer, count), ADD(done, i.index));
        if (has_more)
            (is_walked ? divide_traversal : traverse_from)(l, traversal, levels.end, position);
        else
            traversal->sink(l, traversal, uniform(position));
        leave_levels(l, levels);
    }
}

bool divide_if_long(Lowering *l, const Traversal *traversal) {
    const Node *nest = traversal->nest;
    if (!is_worth_dividing(nest)) return false;
    // An empty array is small, however long its first axis.
    Nodes results = nest->op == OP_SCATTER ? NODES((Node *)nest) : nest->compound->results;
    for (int i = 0; i < results.count; i++)
        if (!is_shared(l, lowered(l, results.items[i])->storage)) return false;
    divide_traversal(l, traversal, 0, integer(0));
    return true;
}

static void run_solo(Lowering *l, const Node *node) {
    int failures = *l->team.failures;
    Inst *scalar = node->rank == 0 ? VARIABLE(zero(node->type, 1), node->label) : NULL;
    write_barrier(l->writer);
    Turn turn = begin_turn(l, integer(0), EQ(l->team.member, 0));
    l->team.is_solo = true;
    lower_node(l, node);
    if (scalar) SET(scalar, inst_of(l, node));
    end_turn(l, turn);
    write_barrier(l->writer);
    settle_failures(l, failures);
    if (scalar) lowered(l, node)->lane = uniform(tell_team(l, GET(scalar)));
}

static void put_terms(Lowering *l, const Traversal *traversal, Lane position) {
    for (int part = 0; part < part_count(traversal->nest); part++)
        store_element(l, ((Storage *)traversal->state)[part], position,
                      inst_of(l, last_region(traversal->nest)->results.items[part]));
}

// Terms whose rows have loops of their own are first stored. False if there is no telling how much room that takes.
static bool divide_reduction(Lowering *l, const Node *node) {
    Inst *count = count_of_levels(l, all_levels(node));
    Terms terms = terms_of_nest(l, node);
    if (!takes_ranges(l, node)) {
        for (int r = 0; r < node->operand_count; r++)
            if (!has_bound(node->operands[r], l->launch.level)) return false;
        Storage arrays[MAX_PARTS];
        for (int part = 0; part < part_count(node); part++) {
            FbType type = last_region(node)->results.items[part]->type;
            arrays[part] = device_scratch(l, type, room_for_all(l, node->operands, node->operand_count, 1));
            expect_room(l, arrays[part], node);
        }
        Traversal traversal = plan_traversal(l, node, false, put_terms, arrays);
        divide_traversal(l, &traversal, 0, integer(0));
        terms = staged_terms(node, arrays, integer(0));
    }
    define_reduced(l, node, reduce_by_team(l, &terms, integer(0), count, 0));
    return true;
}

bool lower_for_team(Lowering *l, const Node *node) {
    if (op_is_reduce(node->op)) return is_worth_dividing(node) && divide_reduction(l, node);
    bool is_solo = node->op == OP_FILTER || node->op == OP_GROUP || (op_is_bulk(node->op) && node->op != OP_MATMUL);
    if (node->op == OP_SCATTER && !is_worth_dividing(node))
        is_solo = is_shared(l, lowered(l, node->operands[node->operand_count - 1])->storage);
    if (is_solo) run_solo(l, node);
    return is_solo;
}
