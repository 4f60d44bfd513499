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

void divide_traversal(Lowering *l, const Traversal *traversal, int first, Inst *outer) {
    Levels levels = {traversal->nest, first, traversal->nest->compound->region_count};
    Inst *count = count_of_levels(l, levels);
    SHARE(i, count, true) {
        enter_levels(l, levels, indices_at(l, levels, i.index));
        traversal->sink(l, traversal, uniform(ADD(MUL(outer, count), i.index)));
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
    Inst *scalar = node->rank == 0 ? VARIABLE(constant(number_type(node->type, 1), (Scalar){0}), node->label) : NULL;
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

bool lower_for_team(Lowering *l, const Node *node) {
    if (op_is_reduce(node->op) && is_worth_dividing(node)) {
        Terms terms = terms_of_nest(l, node);
        define_reduced(l, node, reduce_by_team(l, &terms, integer(0), count_of_levels(l, all_levels(node)), 0));
        return true;
    }
    bool is_solo = node->op == OP_FILTER || node->op == OP_GROUP || (op_is_bulk(node->op) && node->op != OP_MATMUL);
    if (node->op == OP_SCATTER && !is_worth_dividing(node))
        is_solo = is_shared(l, lowered(l, node->operands[node->operand_count - 1])->storage);
    if (is_solo) run_solo(l, node);
    return is_solo;
}
