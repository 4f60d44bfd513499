// Scans. In the tree order, a prefix is a run of complete subtrees, one for each one bit of its length, joined from the
// smallest. So a block is scanned in registers, by Sklansky's method, and then each subtree on its left is joined to
// all of it. Those wait on a stack.
//
// Tasks are subtrees too. A first kernel finds their totals, from which each task fills its stack. The free order, and
// operations that have no order, work alike but keep the stack joined into one running total.
#include "ir/lower/operations/scan.h"
#include "ir/lower/accumulators/fold.h"
#include "ir/lower/launch.h"
#include "ir/lower/operations/operations.h"
#include "ir/lower/shorthand.h"

enum { STACK = 66, MAX_VECTORS = 8, LANE_VECTORS = 4 };

static Inst *join(Lowering *l, const Scan *scan, Inst *left, Inst *right) {
    return write_binary(l->writer, combining_op(scan->reduction), left, right);
}

// What stands left of everything. For a sum it is +0.0, so that no prefix is -0.0.
static Inst *start_of(const Scan *scan) {
    return scan->reduction == REDUCE_SUM ? zero(scan->type, scan->lanes)
                                         : identity(scan->reduction, scan->type, scan->lanes);
}

static Inst *last_of(Lowering *l, const Scan *scan, Inst *vector) {
    return scan->lanes > 1 ? vector : write_lanes(l->writer, vector, scan->width - 1, 1);
}

static void scan_in_registers(Lowering *l, const Scan *scan, Inst **block) {
    for (int half = 1; scan->lanes == 1 && half < scan->width; half *= 2) {
        int picks[MAX_LANES];
        for (int lane = 0; lane < scan->width; lane++)
            picks[lane] = lane & half ? (lane & -half) - 1 : scan->width + lane;
        for (int i = 0; i < scan->vectors; i++)
            block[i] = join(l, scan,
                            write_shuffle(l->writer, block[i], identity(scan->reduction, scan->type, scan->width),
                                          picks, scan->width),
                            block[i]);
    }
    for (int half = 1; half < scan->vectors; half *= 2)
        for (int i = 0; i < scan->vectors; i++)
            if (i & half) block[i] = join(l, scan, last_of(l, scan, block[(i & -half) - 1]), block[i]);
}

static Inst *stacked(Lowering *l, const Scan *scan, Inst *stack, Inst *height) {
    return LOAD_LANES(stack, MUL(height, scan->lanes), scan->lanes);
}

static void join_subtrees(Lowering *l, const Scan *scan, Inst **block, Inst *stack, Inst *depth, Inst *number) {
    Inst *total = VARIABLE(last_of(l, scan, block[scan->vectors - 1]), "total");
    for (int i = 0; i < scan->vectors; i++) block[i] = VARIABLE(block[i], "prefixes");
    FOR (below, 0, GET(depth)) {
        Inst *subtree = stacked(l, scan, stack, SUB(SUB(below.end, 1), below.index));
        for (int i = 0; i < scan->vectors; i++) SET(block[i], join(l, scan, subtree, GET(block[i])));
    }
    for (int i = 0; i < scan->vectors; i++) block[i] = GET(block[i]);

    FOR (height, 0, STACK) {
        BREAK_IF(EQ(AND(SHR(number, height.index), 1), 0), height.loop);
        INCREASE(depth, -1);
        SET(total, join(l, scan, stacked(l, scan, stack, GET(depth)), GET(total)));
    }
    STORE(stack, MUL(GET(depth), scan->lanes), GET(total));
    INCREASE(depth, 1);
}

static const char *routine_name(const Scan *scan, const char *stem) {
    return format("%s%s_%s_%s_%sx%d", stem, scan->is_output ? "_out" : "", order_name(scan->order),
                  reduction_name(scan->reduction), fb_type_name(scan->type), scan->lanes);
}

// A total of the block is NaN if any of it is, and is much cheaper to test.
static void store_block(Lowering *l, const Scan *scan, Inst *to, Inst **block, Inst *streams) {
    for (int i = 0; i < scan->vectors; i++)
        write_streamed(l->writer, streams, to, integer((int64_t)i * scan->width), block[i]);
    if (!scan->is_output || !fb_is_float(scan->type)) return;
    Pairing all = {0};
    for (int i = 0; i < scan->vectors; i++) pairing_add(l, REDUCE_SUM, &all, (Folded){block[i], NULL});
    Inst *total = pairing_end(l, REDUCE_SUM, &all).total;
    RARELY (write_any(l->writer, NE(total, total)))
        FOR_STEP (i, 0, scan->vectors * scan->width, scan->width)
            STORE(to, i.index, canonical(l, LOAD_LANES(to, i.index, scan->width)));
}

static Routine *blocks_routine(Lowering *l, const Scan *scan) {
    Helper helper =
        begin_helper(l, routine_name(scan, "scan_blocks"), "scans whole blocks, and gives the stack's new depth");
    if (helper.routine) return helper.routine;
    Inst *from = POINTER_PARAMETER(scan->type, "from"), *to = POINTER_PARAMETER(scan->type, "to");
    Inst *blocks = NUMBER_PARAMETER("blocks"), *stack = POINTER_PARAMETER(scan->type, "stack");
    Inst *depth = VARIABLE(NUMBER_PARAMETER("depth"), "depth"), *streams = FLAG_PARAMETER("streams");
    FOR (number, 0, blocks) {
        Inst *block[MAX_VECTORS] = {NULL}, *first = MUL(number.index, scan->vectors * scan->width);
        for (int i = 0; i < scan->vectors; i++) block[i] = LOAD_LANES(AT(from, first), i * scan->width, scan->width);
        scan_in_registers(l, scan, block);
        if (scan->order == ORDER_TREE) {
            join_subtrees(l, scan, block, stack, depth, number.index);
        } else {
            Inst *before = stacked(l, scan, stack, integer(0));
            for (int i = 0; i < scan->vectors; i++) block[i] = join(l, scan, before, block[i]);
            STORE(stack, 0, last_of(l, scan, block[scan->vectors - 1]));
        }
        store_block(l, scan, AT(to, first), block, streams);
    }
    write_return(l->writer, GET(depth));
    return end_helper(l, &helper);
}

static void push(Lowering *l, const Scan *scan, Inst *stack, Inst *depth, Inst *subtree) {
    if (scan->order == ORDER_TREE) {
        STORE(stack, GET(depth), subtree);
        INCREASE(depth, 1);
    } else {
        STORE(stack, 0, join(l, scan, LOAD(stack, 0), subtree));
    }
}

// `totals` has the largest subtree that ends with each task. Those on a task's left go by the one bits of its number.
static void stack_earlier_tasks(Lowering *l, const Scan *scan, Inst *totals, Inst *task, Inst *stack, Inst *depth) {
    WHEN (NE(task, 0))
        FOR (i, 0, 63) {
            Inst *height = SUB(62, i.index), *above = SHR(task, height);
            WHEN (EQ(AND(above, 1), 1)) push(l, scan, stack, depth, LOAD(totals, SUB(SHL(above, height), 1)));
        }
}

Routine *scan_routine(Lowering *l, const Scan *scan) {
    Helper helper = begin_helper(l, routine_name(scan, scan->is_told ? "scan_on" : "scan"),
                                 "scans one task's elements, perhaps in place");
    if (helper.routine) return helper.routine;
    Inst *from = POINTER_PARAMETER(scan->type, "from"), *to = POINTER_PARAMETER(scan->type, "to");
    Inst *count = MUL(NUMBER_PARAMETER("count"), scan->lanes);
    Inst *totals = POINTER_PARAMETER(scan->type, "totals"), *task = NUMBER_PARAMETER("task");
    Inst *streams = FLAG_PARAMETER("streams");
    if (scan->order == ORDER_SERIAL) {
        Inst *total = VARIABLE(scan->is_told ? LOAD(totals, 0) : start_of(scan), "total");
        FOR_STEP (i, 0, count, scan->lanes) {
            SET(total, join(l, scan, GET(total), LOAD_LANES(from, i.index, scan->lanes)));
            STORE(to, i.index, scan->is_output ? canonical(l, GET(total)) : GET(total));
        }
        return end_helper(l, &helper);
    }
    Inst *stack = write_local(l->writer, scan->type, STACK * scan->lanes, "stack"), *depth = VARIABLE(1, "depth");
    STORE(stack, 0, start_of(scan));
    if (scan->is_told)
        FOR (i, 0, task) push(l, scan, stack, depth, LOAD(totals, i.index));
    else if (scan->lanes == 1)
        stack_earlier_tasks(l, scan, totals, task, stack, depth);

    int length = scan->vectors * scan->width;
    Inst *blocks = QUOT(count, length), *done = MUL(blocks, length), *rest = SUB(count, done);
    SET(depth, CALL(blocks_routine(l, scan), from, to, blocks, stack, GET(depth), streams));
    WHEN (NE(rest, 0)) {
        Inst *padded = write_local(l->writer, scan->type, length, "padded");
        STORE(padded, 0, identity(scan->reduction, scan->type, length));
        COPY(padded, AT(from, done), rest);
        CALL(blocks_routine(l, scan), padded, padded, integer(1), stack, GET(depth), truth(false));
        COPY(AT(to, done), padded, rest);
    }
    return end_helper(l, &helper);
}

// The last task's total is never needed.
static void find_totals(Lowering *l, const Node *node, const Scan *scan, Inst *from, Inst *length, Inst *totals,
                        Inst *tasks) {
    Inst *earlier = MOST(SUB(tasks, 1), 0);
    Task task = begin_task(l, node, MUL(earlier, length), length);
    STORE(totals, task.number, tree_of_elements(l, scan->reduction, AT(from, task.begin), length));
    end_task(l, task);
    FOR (i, 0, earlier)
        FOR (height, 0, STACK) {
            Inst *size = SHL(1, height.index);
            BREAK_IF(EQ(AND(i.index, size), 0), height.loop);
            STORE(totals, i.index, join(l, scan, LOAD(totals, SUB(i.index, size)), LOAD(totals, i.index)));
        }
}

Scan plan_scan(Lowering *l, const Node *node) {
    Scan scan = {.reduction = node->compound->reduction,
                 .order = node->compound->order,
                 .type = node->type,
                 .lanes = lane_count(l),
                 .width = lane_count(l) > 1 ? lane_count(l) : natural_lanes(l, node->type),
                 .vectors = MAX_VECTORS};
    if (scan.lanes > 1) {
        if (scan.order != ORDER_TREE) scan.order = ORDER_SERIAL;
        scan.vectors = LANE_VECTORS;
        return scan;
    }
    scan.is_output = lowered(l, node)->is_output;
    if (scan.order != ORDER_SERIAL) lowered(l, node)->note->lanes = scan.width;
    return scan;
}

void lower_scan(Lowering *l, const Node *node) {
    Scan scan = plan_scan(l, node);

    // In lanes the scan ignores the mask, so it must have a place of its own.
    const Node *source = node->operands[1];
    Storage from = lowered(l, source)->storage;
    Storage to = !l->lanes && from.is_unique && is_last_use(l, source) ? take(l, source) : new_storage(l, node);
    to.is_canonical = scan.is_output;
    lowered(l, node)->storage = to;
    Inst *count = inst_of(l, node->operands[0]);
    if (from.lanes != to.lanes) {
        copy_elements(l, to, from, count);
        from = to;
    }

    bool is_parallel = l->is_host && scan.order != ORDER_SERIAL;
    Inst *length = is_parallel ? step_task_length(l, node, count, integer(1), FB_CUT_SUBTREES) : MOST(count, 1);
    Storage totals = {.pointer = to.pointer};
    if (is_parallel) {
        Inst *tasks = DIVIDE_UP(count, length);
        totals = new_temporary(l, scan.type, tasks, node);
        find_totals(l, node, &scan, from.pointer, length, totals.pointer, tasks);
    }
    // Tasks of so long a scan start at multiples of a block.
    Inst *streams = is_parallel && from.pointer != to.pointer ? outgrows_caches(l, scan.type, count) : truth(false);
    Task task = begin_task(l, node, count, length);
    CALL(scan_routine(l, &scan), AT(from.pointer, task.begin), AT(to.pointer, task.begin), SUB(task.end, task.begin),
         totals.pointer, task.number, streams);
    end_task(l, task);
    release_temporary(l, totals);
}
