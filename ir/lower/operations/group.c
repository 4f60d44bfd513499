// Groups whose order allows each task a table of its own, with a total for each key. The serial order has one task.
// `fsum_by` has a ledger for each total, if there are few enough. Ranks combine their tables, or in the serial order
// pass one along.
#include "ir/lower/operations/group.h"
#include "ir/lower/accumulators/ledger.h"
#include "ir/lower/operations/operations.h"
#include "ir/lower/ranks/hooks.h"
#include "ir/lower/shorthand.h"

enum { ROW_COST = 4, TABLE_GAP = 64 }; // tables are at least a cache line apart

static void receive_one(Lowering *l, Inst *value, Inst *key, const void *state) {
    const Grouping *grouping = state;
    grouping->receive(l, grouping, key, value);
}

static void receive_results(Lowering *l, const Traversal *traversal, Lane position) {
    (void)position;
    Nodes yielded = last_region(traversal->nest)->results;
    const Node *value = yielded.items[0];
    take_lanes(l, value->rank ? lowered(l, value)->storage.pointer : inst_of(l, value), inst_of(l, yielded.items[1]),
               receive_one, traversal->state);
}

void receive_rows(Lowering *l, Grouping *grouping, Receiver *receive, void *state) {
    grouping->receive = receive;
    grouping->state = state;
    Traversal traversal = plan_sequence(l, grouping->node, receive_results, grouping);
    traverse(l, &traversal, ADD(grouping->first, grouping->task.begin), ADD(grouping->first, grouping->task.end));
}

Inst *part_of_value(Lowering *l, Inst *value, Inst *first, int count) {
    return value->type.form == FORM_POINTER ? LOAD_LANES(value, first, count) : value;
}

Task begin_groups(Lowering *l, const Grouping *grouping, Inst *cost) {
    Inst *length = step_task_length(l, grouping->node, grouping->groups, MUL(cost, grouping->width), FB_CUT_ANYWHERE);
    return begin_task(l, grouping->node, grouping->groups, length);
}

// A sum starts from +0.0, so that none ends as -0.0.
static Inst *empty_total(const Node *node, int lanes) {
    Reduction reduction = node->compound->reduction;
    return constant(number_type(node->type, lanes),
                    reduction == REDUCE_SUM ? (Scalar){0} : reduction_identity(reduction, node->type));
}

static Inst *joined(Lowering *l, const Node *node, Inst *left, Inst *right) {
    return write_binary(l->writer, combining_op(node->compound->reduction), left, right);
}

static void add_to_table(Lowering *l, const Grouping *grouping, Inst *key, Inst *value) {
    Inst *totals = AT((Inst *)grouping->state, MUL(key, grouping->width));
    FOR_VECTORS (j, grouping->width, grouping->node->type)
        STORE(totals, j.index,
              joined(l, grouping->node, LOAD_LANES(totals, j.index, j.step), part_of_value(l, value, j.index, j.step)));
}

static void fill_table(Lowering *l, Grouping *grouping, Inst *table) {
    FOR_VECTORS (i, MUL(grouping->groups, grouping->width), grouping->node->type)
        STORE(table, i.index, empty_total(grouping->node, i.step));
    receive_rows(l, grouping, add_to_table, table);
}

static void pass_table_along(Lowering *l, Grouping *grouping) {
    Inst *size = MUL(grouping->groups, grouping->width);
    fill_elements(l, grouping->result, size, empty_total(grouping->node, 1)->constant);
    take_over(l, grouping->result, size);
    grouping->task = begin_task(l, grouping->node, grouping->rows, grouping->length);
    receive_rows(l, grouping, add_to_table, grouping->result);
    end_task(l, grouping->task);
    hand_on(l, grouping->result, size);
}

static void lower_tables(Lowering *l, Grouping *grouping) {
    const Node *node = grouping->node;
    if (!can_launch(l, node)) {
        grouping->task = begin_task(l, node, grouping->rows, grouping->length);
        fill_table(l, grouping, grouping->result);
        return;
    }
    Inst *stride = ADD(MUL(grouping->groups, grouping->width), TABLE_GAP);
    Storage tables = new_temporary(l, node->type, checked_product(l, (Inst *[]){stride, grouping->tasks}, 2), node);
    grouping->task = begin_task(l, node, grouping->rows, grouping->length);
    fill_table(l, grouping, AT(tables.pointer, MUL(grouping->task.number, stride)));
    end_task(l, grouping->task);

    Task task = begin_groups(l, grouping, grouping->tasks);
    FOR_VECTORS (i, MUL(SUB(task.end, task.begin), grouping->width), node->type) {
        Inst *at = ADD(MUL(task.begin, grouping->width), i.index),
             *total = VARIABLE(empty_total(node, i.step), "total");
        FOR (part, 0, grouping->tasks)
            SET(total,
                joined(l, node, GET(total), LOAD_LANES(tables.pointer, ADD(MUL(part.index, stride), at), i.step)));
        STORE(grouping->result, at, GET(total));
    }
    end_task(l, task);
    release_temporary(l, tables);
    combine_ranks(l, node->compound->reduction, grouping->result, MUL(grouping->groups, grouping->width));
}

static Ledger ledger_at(Lowering *l, Inst *ledgers, Inst *slot) {
    return (Ledger){AT(ledgers, MUL(slot, ledger_length(false))), false};
}

static void add_to_ledgers(Lowering *l, const Grouping *grouping, Inst *key, Inst *value) {
    FOR (j, 0, grouping->width)
        ledger_add(l, ledger_at(l, grouping->state, ADD(MUL(key, grouping->width), j.index)),
                   part_of_value(l, value, j.index, 1));
}

static void lower_ledgers(Lowering *l, Grouping *grouping) {
    const Node *node = grouping->node;
    Inst *slots = MUL(grouping->groups, grouping->width), *size = integer(ledger_length(false));
    Storage ledgers =
        new_temporary(l, FB_I64, checked_product(l, (Inst *[]){slots, MOST(grouping->tasks, 1), size}, 3), node);
    grouping->task = begin_task(l, node, grouping->rows, grouping->length);
    Inst *own = ledger_at(l, ledgers.pointer, MUL(grouping->task.number, slots)).limbs;
    FOR (i, 0, slots) ledger_clear(l, ledger_at(l, own, i.index));
    receive_rows(l, grouping, add_to_ledgers, own);
    end_task(l, grouping->task);

    Inst *parts = grouping->tasks;
    if (deal_of(l)) {
        WHEN (EQ(parts, 0)) fill_elements(l, ledgers.pointer, MUL(slots, size), (Scalar){0});
        plant_unordered(l, REDUCE_SUM, ledgers.pointer, parts, MUL(slots, size));
        end_forest(l, ledgers.pointer);
        parts = integer(1);
    }
    Task task = begin_groups(l, grouping, MUL(parts, size));
    FOR (i, MUL(task.begin, grouping->width), MUL(task.end, grouping->width)) {
        Ledger total = ledger_at(l, ledgers.pointer, i.index);
        FOR (part, 1, parts) ledger_merge(l, total, ledger_at(l, total.limbs, MUL(part.index, slots)).limbs);
        STORE(grouping->result, i.index, ledger_round(l, total, node->type, NULL));
    }
    end_task(l, task);
    release_temporary(l, ledgers);
}

void lower_group(Lowering *l, const Node *node) {
    lowered(l, node)->storage = new_storage(l, node);
    const Deal *deal = deal_of(l);
    Portion own = own_portion(l, inst_of(l, node->operands[0]));
    Grouping grouping = {.node = node, .first = own.first, .rows = own.count, .groups = inst_of(l, node->operands[1])};
    grouping.width = product_of(l, node->shape + 1, node->rank - 1);
    grouping.result = lowered(l, node)->storage.pointer;
    grouping.length = MOST(grouping.rows, 1);
    if (can_launch(l, node) && node->compound->order != ORDER_SERIAL) {
        Inst *cost = ADD(cost_of(l, last_region(node)), ROW_COST);
        grouping.length = MOST(step_task_length(l, node, grouping.rows, cost, FB_CUT_SHARES), grouping.groups);
    }
    // Ranks that each find all of a free sum must get the same bits, whatever their workers.
    if (deal && node->compound->order == ORDER_FREE)
        grouping.length = SELECT(deal->is_split, grouping.length, MOST(grouping.rows, 1));
    if (deal && rounds_once(node->compound->reduction))
        grouping.length = MOST(grouping.length, SELECT(deal->is_split, MUL(grouping.groups, ledger_length(false)), 0));
    grouping.tasks = step_task_count(l, node, grouping.rows, grouping.length);

    if (deal && node->compound->order == ORDER_SERIAL) {
        pass_table_along(l, &grouping);
    } else if (!counts_keys(node)) {
        lower_tables(l, &grouping);
    } else if (node->compound->reduction == REDUCE_SUM || !can_launch(l, node)) {
        lower_arranged(l, &grouping);
    } else {
        Inst *are_few = LT(grouping.groups, QUOT(grouping.length, ledger_length(false)));
        WHEN (deal ? OR(deal->is_split, are_few) : are_few) lower_ledgers(l, &grouping);
        OTHERWISE () lower_arranged(l, &grouping);
    }
}
