// Groups in the tree order, whose subtrees are aligned by position in the group, and `fsum_by` of many keys.
//
// Each task first counts its keys, which tells it where its rows stand in each group. With many keys, a counting sort
// then puts each group's rows together. With few, each task has two *tiles* for each key, and stores only the total of
// every aligned block that it fills. The first tile takes the block in which the task starts, and the second is left
// with the block in which it ends; those are put together with the neighbouring tasks' afterwards.
//
// Ranks count in the same way, and give the forest each key's rows and blocks in place of adding them up.
#include "ir/lower/accumulators/fold.h"
#include "ir/lower/accumulators/ledger.h"
#include "ir/lower/operations/group.h"
#include "ir/lower/ranks/hooks.h"
#include "ir/lower/shorthand.h"

enum { BLOCK_BITS = 6, BLOCK = 1 << BLOCK_BITS, TILES = 2 * BLOCK, TABLE_GAP = 8, FEW_ROWS = 8 };

typedef struct {
    Inst *is_tiled;
    Inst *stride;  // of the next three tables, which have a row for each task and an entry for each key
    Inst *cursors; // first the count of rows, and then where the next one goes in `rows`
    Inst *firsts;  // if tiled: the position in the group of the task's first row; with a last row for the sizes
    Inst *nexts;   // if tiled: where the next full block's total goes
    Inst *starts;  // where each group's rows, or blocks' totals, start; and where the last one ends
    Inst *rows;    // the tiles, if any, and then the groups
    Inst *before;  // if the forest sums: how many rows of each group the earlier ranks have
} Arrangement;

static Inst *entry(Lowering *l, const Arrangement *plan, Inst *task, Inst *key) {
    return ADD(MUL(task, plan->stride), key);
}

static Inst *row_at(Lowering *l, const Grouping *grouping, const Arrangement *plan, Inst *row) {
    return AT(plan->rows, MUL(row, grouping->width));
}

static Inst *first_tile(Lowering *l, const Grouping *grouping, Inst *task, Inst *key) {
    return MUL(ADD(MUL(task, grouping->groups), key), TILES);
}

static void count_key(Lowering *l, Inst *key, Inst *same, const void *counts) {
    (void)same;
    STORE((Inst *)counts, key, ADD(LOAD((Inst *)counts, key), 1));
}

static void count_keys(Lowering *l, const Traversal *traversal, Lane position) {
    (void)position;
    Inst *keys = inst_of(l, LAST(last_region(traversal->nest)->results));
    take_lanes(l, keys, keys, count_key, traversal->state);
}

static void count_rows(Lowering *l, const Grouping *grouping, const Arrangement *plan) {
    Task task = begin_task(l, grouping->node, grouping->rows, grouping->length);
    Inst *counts = AT(plan->cursors, MUL(task.number, plan->stride));
    FOR_VECTORS (i, grouping->groups, FB_I64) STORE(counts, i.index, zero(FB_I64, i.step));
    Traversal traversal = plan_sequence(l, grouping->node, count_keys, counts);
    traverse_for_last(l, &traversal, ADD(grouping->first, task.begin), ADD(grouping->first, task.end));
    end_task(l, task);
    if (!plan->before) return;
    fill_elements(l, plan->before, grouping->groups, (Scalar){0});
    FOR (part, 0, grouping->tasks)
        FOR (key, 0, grouping->groups)
            STORE(plan->before, key.index,
                  ADD(LOAD(plan->before, key.index), LOAD(plan->cursors, entry(l, plan, part.index, key.index))));
    count_before(l, plan->before, grouping->groups);
}

static void place_groups(Lowering *l, const Grouping *grouping, const Arrangement *plan, Inst *first) {
    Inst *next = VARIABLE(first, "start");
    FOR (key, 0, grouping->groups) {
        Inst *skipped =
            plan->before ? SELECT(plan->is_tiled, AND(LOAD(plan->before, key.index), BLOCK - 1), 0) : integer(0);
        Inst *start = GET(next), *size = VARIABLE(skipped, "size");
        STORE(plan->starts, key.index, start);
        FOR (task, 0, grouping->tasks) {
            Inst *at = entry(l, plan, task.index, key.index), *position = GET(size);
            INCREASE(size, LOAD(plan->cursors, at));
            STORE(plan->cursors, at, ADD(start, position));
            WHEN (plan->is_tiled) {
                STORE(plan->cursors, at, ADD(first_tile(l, grouping, task.index, key.index), AND(position, BLOCK - 1)));
                STORE(plan->firsts, at, position);
                STORE(plan->nexts, at, ADD(start, ADD(SHR(position, BLOCK_BITS), 1)));
            }
        }
        WHEN (plan->is_tiled) STORE(plan->firsts, entry(l, plan, grouping->tasks, key.index), GET(size));
        INCREASE(next, SELECT(plan->is_tiled, SHR(ADD(GET(size), BLOCK - 1), BLOCK_BITS), GET(size)));
    }
    STORE(plan->starts, grouping->groups, GET(next));
}

static void store_total(Lowering *l, const Grouping *grouping, const Arrangement *plan, Inst *tile, Inst *count,
                        Inst *to) {
    tree_of_rows(l, REDUCE_SUM, row_at(l, grouping, plan, tile), count, grouping->width);
    COPY(row_at(l, grouping, plan, to), row_at(l, grouping, plan, tile), grouping->width);
}

static void arrange_row(Lowering *l, const Grouping *grouping, Inst *key, Inst *value) {
    const Arrangement *plan = grouping->state;
    Inst *at = entry(l, plan, grouping->task.number, key), *cursor = LOAD(plan->cursors, at), *after = ADD(cursor, 1);
    Inst *row = row_at(l, grouping, plan, cursor);
    FOR_VECTORS (j, grouping->width, grouping->node->type)
        STORE(row, j.index, part_of_value(l, value, j.index, j.step));
    STORE(plan->cursors, at, after);
    if (is_known(plan->is_tiled)) return;
    RARELY (EQ(AND(after, SELECT(plan->is_tiled, TILES - 1, -1)), 0)) {
        store_total(l, grouping, plan, SUB(after, BLOCK), integer(BLOCK), LOAD(plan->nexts, at));
        STORE(plan->nexts, at, ADD(LOAD(plan->nexts, at), 1));
        STORE(plan->cursors, at, SUB(after, BLOCK));
    }
}

// A task's rows of one key. The `count` that belong to its first block start `within` its first tile.
typedef struct {
    Inst *tile;
    Inst *first, *end; // among the key's rows
    Inst *within, *count;
} KeyRows;

static KeyRows key_rows(Lowering *l, const Grouping *grouping, const Arrangement *plan, Inst *task, Inst *key) {
    Inst *at = entry(l, plan, task, key), *tile = first_tile(l, grouping, task, key);
    Inst *first = LOAD(plan->firsts, at), *end = LOAD(plan->firsts, ADD(at, plan->stride));
    Inst *within = AND(first, BLOCK - 1);
    return (KeyRows){tile, first, end, within, LEAST(SUB(end, first), SUB(BLOCK, within))};
}

// The blocks that tasks share are put together in the first task's first tile.
static void join_tiles(Lowering *l, const Grouping *grouping, const Arrangement *plan, Inst *key, Inst *start) {
    Inst *block = first_tile(l, grouping, integer(0), key);
    FOR (task, 0, grouping->tasks) {
        KeyRows own = key_rows(l, grouping, plan, task.index, key);
        COPY(row_at(l, grouping, plan, ADD(block, own.within)), row_at(l, grouping, plan, ADD(own.tile, own.within)),
             MUL(own.count, grouping->width));
        WHEN (EQ(ADD(own.within, own.count), BLOCK)) {
            store_total(l, grouping, plan, block, integer(BLOCK), ADD(start, SHR(own.first, BLOCK_BITS)));
            COPY(row_at(l, grouping, plan, block), row_at(l, grouping, plan, ADD(own.tile, BLOCK)),
                 MUL(AND(own.end, BLOCK - 1), grouping->width));
        }
    }
    Inst *size = LOAD(plan->firsts, entry(l, plan, grouping->tasks, key)), *rest = AND(size, BLOCK - 1);
    WHEN (NE(rest, 0)) store_total(l, grouping, plan, block, rest, ADD(start, SHR(size, BLOCK_BITS)));
}

static void plant_tiles(Lowering *l, const Grouping *grouping, const Arrangement *plan, Inst *key, Inst *start) {
    FOR (task, 0, grouping->tasks) {
        KeyRows own = key_rows(l, grouping, plan, task.index, key);
        SERVE(SERVICE_FOREST_ADD, row_at(l, grouping, plan, ADD(own.tile, own.within)), own.count, integer(1));
        WHEN (EQ(ADD(own.within, own.count), BLOCK)) {
            Inst *next = ADD(SHR(own.first, BLOCK_BITS), 1);
            SERVE(SERVICE_FOREST_ADD, row_at(l, grouping, plan, ADD(start, next)), SUB(SHR(own.end, BLOCK_BITS), next),
                  integer(BLOCK));
            SERVE(SERVICE_FOREST_ADD, row_at(l, grouping, plan, ADD(own.tile, BLOCK)), AND(own.end, BLOCK - 1),
                  integer(1));
        }
    }
}

static void sum_in_forest(Lowering *l, const Grouping *grouping, const Arrangement *plan) {
    begin_forest(l, grouping->node->type, REDUCE_SUM, grouping->width, true);
    FOR (key, 0, grouping->groups) {
        Inst *start = LOAD(plan->starts, key.index), *count = SUB(LOAD(plan->starts, ADD(key.index, 1)), start);
        SERVE(SERVICE_FOREST_KEY, LOAD(plan->before, key.index));
        WHEN (plan->is_tiled) plant_tiles(l, grouping, plan, key.index, start);
        OTHERWISE () SERVE(SERVICE_FOREST_ADD, row_at(l, grouping, plan, start), count, integer(1));
    }
    Inst *size = MUL(grouping->groups, grouping->width);
    fill_elements(l, grouping->result, size, (Scalar){0});
    end_forest(l, grouping->result);
    FOR (i, 0, size) STORE(grouping->result, i.index, finished(l, REDUCE_SUM, LOAD(grouping->result, i.index)));
}

// Small groups differ in size at random, so they are summed without a branch.
static Inst *sum_of_few(Lowering *l, Inst *rows, Inst *count) {
    Inst *is_there = LT(write_iota(l->writer, FEW_ROWS), count);
    Inst *terms =
        SELECT(is_there, write_load(l->writer, rows, integer(0), FEW_ROWS, is_there), real(rows->type.element, 0));
    return finished(l, REDUCE_SUM, tree_of_vector(l, REDUCE_SUM, terms));
}

static void sum_group(Lowering *l, const Grouping *grouping, Inst *rows, Inst *count, Inst *totals) {
    FbType type = grouping->node->type;
    if (grouping->node->compound->reduction == REDUCE_SUM) {
        WHEN (has_device(l) ? truth(false) : AND(EQ(grouping->width, 1), LE(count, FEW_ROWS)))
            if (!has_device(l)) STORE(totals, 0, sum_of_few(l, rows, count));
        OTHERWISE () {
            tree_of_rows(l, REDUCE_SUM, rows, count, grouping->width);
            WHEN (NE(count, 0))
                FOR_VECTORS (j, grouping->width, type)
                    STORE(totals, j.index, ADD(LOAD_LANES(rows, j.index, j.step), 0));
            OTHERWISE ()
                FOR (j, 0, grouping->width) STORE(totals, j.index, real(type, 0));
        }
        return;
    }
    Ledger ledger = {write_local(l->writer, FB_I64, ledger_length(false), "ledger"), false};
    FOR (j, 0, grouping->width) {
        ledger_clear(l, ledger);
        FOR (i, 0, count) ledger_add(l, ledger, LOAD(rows, ADD(MUL(i.index, grouping->width), j.index)));
        STORE(totals, j.index, ledger_round(l, ledger, type, NULL));
    }
}

static bool may_tile(const Lowering *l, const Node *node) {
    return can_launch(l, node) && node->compound->reduction == REDUCE_SUM;
}

static void sum_groups(Lowering *l, const Grouping *grouping, const Arrangement *plan, Inst *rows) {
    const Node *node = grouping->node;
    bool has_tiles = may_tile(l, node);
    Inst *each = QUOT(rows, grouping->groups);
    Task task = begin_groups(l, grouping,
                             ADD(each, node->compound->reduction == REDUCE_SUM ? BLOCK / 2 : 4 * ledger_length(false)));
    FOR (key, task.begin, task.end) {
        Inst *start = LOAD(plan->starts, key.index), *count = SUB(LOAD(plan->starts, ADD(key.index, 1)), start);
        if (has_tiles)
            WHEN (plan->is_tiled) join_tiles(l, grouping, plan, key.index, start);
        sum_group(l, grouping, row_at(l, grouping, plan, start), count,
                  AT(grouping->result, MUL(key.index, grouping->width)));
    }
    end_task(l, task);
}

// A kernel never tiles, so it needs room for all the rows.
static Storage new_rows(Lowering *l, const Grouping *grouping, Inst *count) {
    const Node *node = grouping->node;
    Node *lengths[FB_MAX_RANK] = {node->operands[0]};
    for (int axis = 1; axis < node->rank; axis++) lengths[axis] = node->shape[axis];
    return new_temporary(l, node->type,
                         l->is_host ? checked_product(l, (Inst *[]){count, grouping->width}, 2)
                                    : room_for_all(l, lengths, node->rank, 1),
                         node);
}

void lower_arranged(Lowering *l, Grouping *grouping) {
    const Node *node = grouping->node;
    Arrangement plan = {.is_tiled = CONVERT(FB_BOOL, integer(0)), .stride = ADD(grouping->groups, TABLE_GAP)};
    if (may_tile(l, node)) plan.is_tiled = LT(grouping->groups, QUOT(grouping->length, 2 * TILES));

    Storage before = deal_of(l) && may_tile(l, node) ? new_temporary(l, FB_I64, grouping->groups, node) : (Storage){0};
    plan.before = before.pointer;

    // One temporary holds all the tables.
    Inst *table = MUL(ADD(grouping->tasks, 1), plan.stride);
    Inst *room = l->is_host
                     ? MUL(table, SELECT(plan.is_tiled, 3, 1))
                     : write_binary_with(l->host, OP_MUL,
                                         write_binary_with(l->host, OP_ADD, room_for(l, node->shape[0]), TABLE_GAP), 2);
    Storage tables = new_temporary(l, FB_I64, room, node);
    plan.cursors = tables.pointer;
    plan.starts = AT(plan.cursors, SUB(table, plan.stride));
    plan.firsts = AT(plan.cursors, table);
    plan.nexts = AT(plan.firsts, table);

    Inst *tiles = SELECT(plan.is_tiled, first_tile(l, grouping, grouping->tasks, integer(0)), 0);
    Inst *blocks = ADD(SHR(grouping->rows, BLOCK_BITS), MUL(grouping->groups, plan.before ? 2 : 1));
    Storage rows = new_rows(l, grouping, SELECT(plan.is_tiled, ADD(tiles, blocks), grouping->rows));
    plan.rows = rows.pointer;

    count_rows(l, grouping, &plan);
    place_groups(l, grouping, &plan, tiles);
    grouping->task = begin_task(l, node, grouping->rows, grouping->length);
    receive_rows(l, grouping, arrange_row, &plan);
    end_task(l, grouping->task);

    if (plan.before)
        sum_in_forest(l, grouping, &plan);
    else
        sum_groups(l, grouping, &plan, SELECT(plan.is_tiled, blocks, grouping->rows));
    release_temporary(l, before);
    release_temporary(l, tables);
    release_temporary(l, rows);
}
