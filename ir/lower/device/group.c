// Groups. A stable sort by key puts each group's rows together, in their order. Passes over all the rows then join
// aligned runs of each group in place, until the longest group is one row, so uneven groups cost no more than even
// ones.
#include "ir/lower/accumulators/ledger.h"
#include "ir/lower/device/device.h"

enum { RUN = 16, LEDGER_RUN = 256, HOST_CHAINS = 1024 };

typedef struct {
    const Node *node;
    Inst *rows, *groups, *width;
    Inst *keys, *values; // sorted
    Inst *starts;        // of each group, and the end of the last
    Inst *result;
} Groups;

// Where a thread's element stands, if there is one for each of `values`, or for each of `result`.
typedef struct {
    Inst *row, *column, *start, *end;
} Place;

static Place place_at(Lowering *l, const Groups *groups, Inst *task, bool is_group) {
    Place place = {.row = QUOT(task, groups->width)};
    place.column = SUB(task, MUL(place.row, groups->width));
    Inst *key = is_group ? place.row : CONVERT(FB_I64, LOAD(groups->keys, place.row));
    place.start = LOAD(groups->starts, key);
    place.end = LOAD(groups->starts, ADD(key, 1));
    return place;
}

static Inst *value_at(Lowering *l, const Groups *groups, Place place, Inst *row) {
    return LOAD(groups->values, ADD(MUL(row, groups->width), place.column));
}

static void find_starts(Lowering *l, const Groups *groups) {
    THREADS(key, groups->node, ADD(groups->groups, 1)) {
        Inst *low = VARIABLE(0, "low"), *high = VARIABLE(groups->rows, "high");
        LOOP (search) {
            BREAK_IF(LE(GET(high), GET(low)), search);
            Inst *probe = SHR(ADD(GET(low), GET(high)), 1),
                 *is_before = LT(CONVERT(FB_I64, LOAD(groups->keys, probe)), key);
            SET(low, SELECT(is_before, ADD(probe, 1), GET(low)));
            SET(high, SELECT(is_before, GET(high), probe));
        }
        STORE(groups->starts, key, GET(low));
    }
}

static void read_size(Lowering *l, const Terms *terms, Inst *key, Folded *size) {
    *size = (Folded){SUB(LOAD(terms->arrays[0], ADD(key, 1)), LOAD(terms->arrays[0], key)), NULL};
}

static Inst *longest_of(Lowering *l, const Groups *groups) {
    Terms sizes = stored_terms(REDUCE_MAX, FB_I64, groups->starts);
    sizes.read = read_size;
    return reduce_terms(l, groups->node, &sizes, groups->groups)->total;
}

static void reduce_in_passes(Lowering *l, const Groups *groups) {
    const Node *node = groups->node;
    Reduction reduction = node->compound->reduction;
    Inst *longest = longest_of(l, groups), *strides = VARIABLE(1, "stride");
    LOOP (passes) {
        Inst *stride = GET(strides);
        BREAK_IF(LE(longest, stride), passes);
        THREADS(task, node, MUL(groups->rows, groups->width)) {
            Place place = place_at(l, groups, task, false);
            WHEN (EQ(AND(SUB(place.row, place.start), SUB(MUL(stride, RUN), 1)), 0)) {
                Pairing pairing = {0};
                for (int i = 0; i < RUN; i++) {
                    Inst *row = ADD(place.row, MUL(stride, i)), *is_there = LT(row, place.end);
                    Inst *value = value_at(l, groups, place, SELECT(is_there, row, place.row));
                    pairing_add(l, reduction, &pairing,
                                (Folded){SELECT(is_there, value, identity(reduction, node->type, 1)), NULL});
                }
                STORE(groups->values, task, pairing_end(l, reduction, &pairing).total);
            }
        }
        SET(strides, MUL(stride, RUN));
    }
}

// After the passes, each group has one row left to take. The serial order has them all.
static void take_totals(Lowering *l, const Groups *groups) {
    const Node *node = groups->node;
    Reduction reduction = node->compound->reduction;
    DeviceLaunch launch = {.count = MUL(groups->groups, groups->width),
                           .may_be_long = node->compound->order == ORDER_SERIAL};
    if (launch.may_be_long)
        launch.is_for_host = AND(LT(LONG_SERIAL, longest_of(l, groups)), LE(launch.count, HOST_CHAINS));
    Inst *task = begin_device_kernel(l, node, launch), *total = VARIABLE(identity(reduction, node->type, 1), "total");
    Place place = place_at(l, groups, task, true);
    FOR (row, place.start, launch.may_be_long ? place.end : LEAST(place.end, ADD(place.start, 1)))
        SET(total, BINARY(combining_op(reduction), GET(total), value_at(l, groups, place, row.index)));
    STORE(groups->result, task, finished(l, reduction, GET(total)));
    end_device_kernel(l);
}

static Ledger add_run(Lowering *l, const Groups *groups, Place place, Inst *first) {
    Ledger ledger = new_ledger(l, false);
    FOR (row, first, LEAST(ADD(first, LEDGER_RUN), place.end))
        ledger_add(l, ledger, value_at(l, groups, place, row.index));
    return ledger;
}

// Only a group longer than a run has a shared ledger, so its start tells which.
static Inst *ledger_for(Lowering *l, const Groups *groups, Inst *ledgers, Place place) {
    return AT(ledgers, MUL(ADD(MUL(QUOT(place.start, LEDGER_RUN), groups->width), place.column), ledger_length(false)));
}

static void sum_truly(Lowering *l, const Groups *groups) {
    const Node *node = groups->node;
    Inst *limbs = MUL(MUL(QUOT(groups->rows, LEDGER_RUN), groups->width), ledger_length(false));
    Storage ledgers = new_buffer(l, FB_I64, limbs, node);
    THREADS(i, node, limbs) STORE(ledgers.pointer, i, 0);
    THREADS(task, node, MUL(groups->rows, groups->width)) {
        Place place = place_at(l, groups, task, false);
        WHEN (AND(EQ(AND(SUB(place.row, place.start), LEDGER_RUN - 1), 0), NE(place.row, place.start)))
            add_to_shared_ledger(l, ledger_for(l, groups, ledgers.pointer, place),
                                 add_run(l, groups, place, place.row).limbs, false);
    }
    THREADS(task, node, MUL(groups->groups, groups->width)) {
        Place place = place_at(l, groups, task, true);
        Ledger ledger = add_run(l, groups, place, place.start);
        WHEN (LT(LEDGER_RUN, SUB(place.end, place.start)))
            ledger_merge(l, ledger, ledger_for(l, groups, ledgers.pointer, place));
        STORE(groups->result, task, ledger_round(l, ledger, node->type, NULL));
    }
    release_temporary(l, ledgers);
}

// Scalars travel with their keys. Rows are moved once, after their numbers have.
void group_on_device(Lowering *l, const Node *node) {
    Groups groups = {.node = node, .rows = inst_of(l, node->operands[0]), .groups = inst_of(l, node->operands[1])};
    groups.width = product_of(l, node->shape + 1, node->rank - 1);
    fail_unless(l, LE(groups.groups, (int64_t)UINT32_MAX), site_of_memory(&l->sites, node), NULL, 0);
    lowered(l, node)->storage = new_storage(l, node);
    groups.result = lowered(l, node)->storage.pointer;
    const Storage *staged = stage_results(l, node, (FbType[]){node->type, FB_U32}, NULL, groups.rows);
    bool has_rows = node->rank > 1;
    Relay keys = relay_new(l, FB_U32, staged[1].pointer, groups.rows, node);
    Relay cargo = relay_new(l, has_rows ? FB_I64 : node->type, has_rows ? NULL : staged[0].pointer, groups.rows, node);
    if (has_rows) THREADS(i, node, groups.rows) STORE(cargo.halves[1].pointer, i, i);
    sort_by_keys(l, node, &keys, &cargo, groups.rows, MOST(SUB(groups.groups, 1), 0));
    groups.keys = GET(keys.from);
    groups.values = GET(cargo.from);

    Storage arranged = {0}, starts = new_buffer(l, FB_I64, ADD(groups.groups, 1), node);
    if (has_rows) {
        arranged = new_buffer(l, node->type, MUL(groups.rows, groups.width), node);
        THREADS(task, node, MUL(groups.rows, groups.width)) {
            Inst *row = QUOT(task, groups.width);
            STORE(arranged.pointer, task,
                  LOAD(staged[0].pointer, ADD(task, MUL(SUB(LOAD(groups.values, row), row), groups.width))));
        }
        groups.values = arranged.pointer;
    }
    release_staged(l, node, staged);
    groups.starts = starts.pointer;
    find_starts(l, &groups);
    if (rounds_once(node->compound->reduction)) {
        sum_truly(l, &groups);
    } else {
        if (node->compound->order != ORDER_SERIAL) reduce_in_passes(l, &groups);
        take_totals(l, &groups);
    }
    release_temporary(l, arranged);
    release_temporary(l, starts);
    relay_release(l, &keys);
    relay_release(l, &cargo);
}
