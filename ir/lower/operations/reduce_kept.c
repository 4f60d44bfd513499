// The tree order over what a filter keeps, without storing all of that. A subtree is aligned by position among the kept
// values, which no task knows in advance. So the range goes in rounds that fit the caches: each task writes what it
// keeps to its own segment, and a second kernel collects and reduces the aligned blocks. What is left over starts the
// next round.
//
// A rank first counts, to learn where its values stand. It starts as if the part of a block before them were left over,
// and gives the forest that block's own values, each whole block's total, and the rest.
#include "ir/lower/accumulators/fold.h"
#include "ir/lower/launch.h"
#include "ir/lower/operations/filter.h"
#include "ir/lower/operations/operations.h"
#include "ir/lower/shorthand.h"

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

// Gives the forest the values from `*skipped` up to `end`, which lie in one block.
static void plant_values(Lowering *l, Inst *block, Inst *skipped, Inst *end) {
    SERVE(SERVICE_FOREST_ADD, AT(block, GET(skipped)), SUB(end, GET(skipped)), integer(1));
    SET(skipped, 0);
}

// `skipped` is a rank's variable, or NULL. `rest` is room for a block.
static void add_blocks(Lowering *l, const Node *node, const Round *round, Inst *blocks, const Tree *tree, Inst *skipped,
                       Inst *rest) {
    Storage totals = new_temporary(l, node->type, blocks, node);
    Task task = begin_task(l, node, blocks, step_task_length(l, node, blocks, integer(BLOCK), FB_CUT_ANYWHERE));
    Inst *block = write_local(l->writer, node->type, BLOCK, "block");
    FOR (i, task.begin, task.end) {
        collect(l, round, block, MUL(i.index, BLOCK), MUL(ADD(i.index, 1), BLOCK));
        STORE(totals.pointer, i.index, tree_of_elements(l, tree->reduction, block, integer(BLOCK)));
    }
    end_task(l, task);
    if (skipped) {
        WHEN (NE(blocks, 0)) {
            Inst *first = CONVERT(FB_I64, NE(GET(skipped), 0));
            WHEN (NE(first, 0)) {
                collect(l, round, rest, integer(0), integer(BLOCK));
                plant_values(l, rest, skipped, integer(BLOCK));
            }
            SERVE(SERVICE_FOREST_ADD, AT(totals.pointer, first), SUB(blocks, first), integer(BLOCK));
        }
    } else {
        FOR (i, 0, blocks) tree_add(l, tree, LOAD(totals.pointer, i.index));
    }
    release_temporary(l, totals);
}

// Gives how much of a block stands before this rank's values.
static Inst *begin_rank(Lowering *l, const Node *node, Portion own) {
    Inst *before = write_local(l->host, FB_I64, 1, "before");
    STORE(before, 0, 0);
    WHEN (l->deal->is_split) {
        STORE(before, 0, count_kept(l, node, own));
        count_before(l, before, integer(1));
    }
    begin_forest(l, node->type, node->compound->reduction, integer(1), true);
    SERVE(SERVICE_FOREST_KEY, LOAD(before, 0));
    return AND(LOAD(before, 0), BLOCK - 1);
}

static Inst *end_rank(Lowering *l, const Node *node, Inst *rest, Inst *skipped, Inst *left) {
    plant_values(l, rest, skipped, left);
    fill_elements(l, rest, integer(1), reduction_identity(node->compound->reduction, node->type));
    end_forest(l, rest);
    return LOAD(rest, 0);
}

void lower_reduce_kept(Lowering *l, const Node *node) {
    REQUIRE(can_launch(l, node));
    Portion own = own_portion(l, inst_of(l, node->operands[0]));
    Inst *skipped = deal_of(l) ? VARIABLE(begin_rank(l, node, own), "skipped") : NULL;
    Inst *count = own.count, *workers = write_runtime(l->host, SERVICE_WORKERS, count->type, NULL);
    Inst *most = LEAST(count, MUL(workers, ROUND_BYTES_A_WORKER / fb_type_size(node->type)));
    Storage values = new_temporary(l, node->type, ADD(most, BLOCK), node);
    Round round = {.values = AT(values.pointer, BLOCK)};
    round.length = filter_task_length(l, node, most);
    Storage starts = new_temporary(l, FB_I64, ADD(DIVIDE_UP(most, round.length), 2), node);
    round.starts = starts.pointer;
    STORE(round.starts, 0, 0);
    STORE(round.starts, 1, skipped ? GET(skipped) : integer(0));
    if (skipped) fill_elements(l, values.pointer, integer(BLOCK), (Scalar){0});

    Tree tree = tree_begin(l, node->compound->reduction, node->type, 1, 1, false);
    Inst *first = VARIABLE(0, "first"), *rest = write_local(l->writer, node->type, BLOCK, "rest");
    LOOP (rounds) {
        Inst *size = LEAST(SUB(count, GET(first)), most);
        BREAK_IF(LE(size, 0), rounds);
        round.segments = ADD(DIVIDE_UP(size, round.length), 1);
        fill_segments(l, node, &round, ADD(own.first, GET(first)), size);
        Inst *kept = LOAD(round.starts, round.segments), *left = AND(kept, BLOCK - 1);
        add_blocks(l, node, &round, QUOT(kept, BLOCK), &tree, skipped, rest);
        collect(l, &round, rest, SUB(kept, left), kept);
        COPY(AT(round.values, NEG(left)), rest, left);
        STORE(round.starts, 1, left);
        INCREASE(first, size);
    }
    Inst *left = LOAD(round.starts, 1);
    if (!skipped) tree_add(l, &tree, tree_of_elements(l, tree.reduction, rest, left));
    Inst *total = skipped ? end_rank(l, node, rest, skipped, left) : tree_end(l, &tree);
    lowered(l, node)->lane = uniform(finished(l, tree.reduction, total));
    release_temporary(l, values);
    release_temporary(l, starts);
}
