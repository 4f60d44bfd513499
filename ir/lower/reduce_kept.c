// The tree order over what a filter keeps, without storing all of that. A subtree is aligned by position among the kept
// values, which no task knows in advance. So the range goes in rounds that fit the caches: each task writes what it
// keeps to its own segment, and a second kernel collects and reduces the aligned blocks. What is left over starts the
// next round.
#include "ir/lower/shorthand.h"
#include "runtime/abi.h"

enum { BLOCK = 1024, ROUND_BYTES_A_WORKER = 1 << 18 };

// Segment 0 is what was left over, and ends at `values`. Task t fills segment t + 1, at t * length.
typedef struct {
    Inst *values, *length, *segments;
    Inst *starts; // of each segment among this round's values, and the end of the last
} Round;

static void collect(Lowering *l, const Round *round, Inst *to, Inst *begin, Inst *end) {
    FOR (i, 0, round->segments) {
        Inst *start = LOAD(round->starts, i.index), *stop = LOAD(round->starts, ADD(i.index, 1));
        BREAK_IF(LE(end, start), i.loop);
        Inst *first = MOST(start, begin), *count = SUB(LEAST(stop, end), first);
        Inst *segment = SELECT(EQ(i.index, 0), NEG(stop), MUL(SUB(i.index, 1), round->length));
        WHEN (LT(0, count)) COPY(AT(to, SUB(first, begin)), AT(round->values, ADD(segment, SUB(first, start))), count);
    }
}

static void fill_segments(Lowering *l, const Node *node, const Round *round, Inst *first, Inst *count) {
    Kept kept;
    Traversal traversal = plan_sequence(l, node, keep_values, &kept);
    Task task = begin_task(l, node, count, round->length);
    kept = (Kept){AT(round->values, task.begin), VARIABLE(0, "filled")};
    traverse(l, &traversal, ADD(first, task.begin), ADD(first, task.end));
    STORE(round->starts, ADD(task.number, 2), GET(kept.filled));
    end_task(l, task);
    FOR (i, 1, round->segments)
        STORE(round->starts, ADD(i.index, 1), ADD(LOAD(round->starts, i.index), LOAD(round->starts, ADD(i.index, 1))));
}

static void add_blocks(Lowering *l, const Node *node, const Round *round, Inst *blocks, const Tree *tree) {
    Storage totals = new_temporary(l, node->type, blocks, node);
    Task task = begin_task(l, node, blocks, step_task_length(l, node, blocks, integer(BLOCK), FB_CUT_ANYWHERE));
    Inst *block = write_local(l->writer, node->type, BLOCK, "block");
    FOR (i, task.begin, task.end) {
        collect(l, round, block, MUL(i.index, BLOCK), MUL(ADD(i.index, 1), BLOCK));
        STORE(totals.pointer, i.index, tree_of_elements(l, tree->reduction, block, integer(BLOCK)));
    }
    end_task(l, task);
    FOR (i, 0, blocks) tree_add(l, tree, LOAD(totals.pointer, i.index));
    release_temporary(l, totals);
}

void lower_reduce_kept(Lowering *l, const Node *node) {
    REQUIRE(can_launch(l, node));
    Inst *count = inst_of(l, node->operands[0]), *workers = write_runtime(l->host, SERVICE_WORKERS, count->type, NULL);
    Inst *most = LEAST(count, MUL(workers, ROUND_BYTES_A_WORKER / fb_type_size(node->type)));
    Storage values = new_temporary(l, node->type, ADD(most, BLOCK), node);
    Round round = {.values = AT(values.pointer, BLOCK)};
    round.length = step_task_length(l, node, most, ADD(cost_of(l, last_region(node)), 2), FB_CUT_ANYWHERE);
    Storage starts = new_temporary(l, FB_I64, ADD(DIVIDE_UP(most, round.length), 2), node);
    round.starts = starts.pointer;
    STORE(round.starts, 0, 0);
    STORE(round.starts, 1, 0);

    Tree tree = tree_begin(l, node->compound->reduction, node->type, 1, 1, false);
    Inst *first = VARIABLE(0, "first"), *rest = write_local(l->writer, node->type, BLOCK, "rest");
    LOOP (rounds) {
        Inst *size = LEAST(SUB(count, GET(first)), most);
        BREAK_IF(LE(size, 0), rounds);
        round.segments = ADD(DIVIDE_UP(size, round.length), 1);
        fill_segments(l, node, &round, GET(first), size);
        Inst *kept = LOAD(round.starts, round.segments), *left = AND(kept, BLOCK - 1);
        add_blocks(l, node, &round, QUOT(kept, BLOCK), &tree);
        collect(l, &round, rest, SUB(kept, left), kept);
        COPY(AT(round.values, NEG(left)), rest, left);
        STORE(round.starts, 1, left);
        INCREASE(first, size);
    }
    tree_add(l, &tree, tree_of_elements(l, tree.reduction, rest, LOAD(round.starts, 1)));
    lowered(l, node)->lane = uniform(finished(l, tree.reduction, tree_end(l, &tree)));
    release_temporary(l, values);
    release_temporary(l, starts);
}
