// Filters. Each task but the last first counts what it keeps, which tells the next where to start. Every value is then
// written to a tile, whose end moves on only if it is kept, so there is no branch to mispredict. Ranks count
// likewise, write what they keep at its place in the whole, and then even out their shares.
#include "ir/lower/operations/filter.h"
#include "ir/lower/accumulators/fold.h"
#include "ir/lower/launch.h"
#include "ir/lower/operations/operations.h"
#include "ir/lower/shorthand.h"

static int tile_length(const Lowering *l) { return has_device(l) ? 1 : 256; }

static void add_kept(Lowering *l, const Traversal *traversal, Lane position) {
    (void)position;
    Inst *const *counts = traversal->state; // for single elements, and for the lanes
    Inst *is_kept = inst_of(l, LAST(last_region(traversal->nest)->results));
    INCREASE(counts[l->lanes != NULL], CONVERT(FB_I64, is_kept));
}

// Of the tasks up to `earlier`, and of the next.
static void find_starts(Lowering *l, const Node *node, Portion own, Inst *length, Inst *starts, Inst *earlier) {
    Inst *counts[2];
    Traversal traversal = plan_traversal(l, node, true, add_kept, (void *)counts);
    Task task = begin_task(l, node, LEAST(MUL(earlier, length), own.count), length);
    counts[0] = VARIABLE(0, "kept");
    counts[1] = VARIABLE(zero(FB_I64, traversal.lanes[0] ? traversal.lanes[0]->count : 1), "kept");
    traverse_for_last(l, &traversal, ADD(own.first, task.begin), ADD(own.first, task.end));
    STORE(starts, ADD(task.number, 1),
          ADD(GET(counts[0]), combine_lanes(l, REDUCE_SUM, (Folded){GET(counts[1]), NULL}, 1).total));
    end_task(l, task);
    STORE(starts, 0, 0);
    FOR (i, 0, earlier) STORE(starts, ADD(i.index, 1), ADD(LOAD(starts, i.index), LOAD(starts, ADD(i.index, 1))));
}

Inst *filter_task_length(Lowering *l, const Node *node, Inst *count) {
    return step_task_length(l, node, count, ADD(cost_of(l, last_region(node)), 2), FB_CUT_ANYWHERE);
}

Inst *count_kept(Lowering *l, const Node *nest, Portion portion) {
    Inst *length = filter_task_length(l, nest, portion.count), *tasks = DIVIDE_UP(portion.count, length);
    Storage starts = new_temporary(l, FB_I64, ADD(tasks, 1), nest);
    find_starts(l, nest, portion, length, starts.pointer, tasks);
    Inst *count = LOAD(starts.pointer, tasks);
    release_temporary(l, starts);
    return count;
}

static void keep_one(Lowering *l, Inst *value, Inst *is_kept, const void *state) {
    const Kept *kept = state;
    STORE(kept->values, GET(kept->filled), value);
    INCREASE(kept->filled, CONVERT(FB_I64, is_kept));
}

void keep_values(Lowering *l, const Traversal *traversal, Lane position) {
    (void)position;
    Nodes yielded = last_region(traversal->nest)->results;
    take_lanes(l, inst_of(l, yielded.items[0]), inst_of(l, yielded.items[1]), keep_one, traversal->state);
}

typedef struct {
    Kept tile; // first, for keep_values()
    Inst *result;
    Inst *written; // a variable
} Keeper;

static void empty_tile(Lowering *l, const Keeper *keeper) {
    COPY(AT(keeper->result, GET(keeper->written)), keeper->tile.values, GET(keeper->tile.filled));
    INCREASE(keeper->written, GET(keeper->tile.filled));
    SET(keeper->tile.filled, 0);
}

static void keep(Lowering *l, const Traversal *traversal, Lane position) {
    const Keeper *keeper = traversal->state;
    keep_values(l, traversal, position);
    RARELY (LE(tile_length(l), GET(keeper->tile.filled))) empty_tile(l, keeper);
}

void lower_filter(Lowering *l, const Node *node) {
    const Deal *deal = deal_of(l);
    Storage starts = {0}, result = lowered(l, node)->storage = new_piece(l, node);
    Portion own = own_portion(l, inst_of(l, node->operands[0]));
    Inst *length = NULL, *before = integer(0);
    if (can_launch(l, node)) {
        length = filter_task_length(l, node, own.count);
        Inst *tasks = DIVIDE_UP(own.count, length);
        starts = new_temporary(l, FB_I64, ADD(tasks, 1), node);
        find_starts(l, node, own, length, starts.pointer, deal ? tasks : MOST(SUB(tasks, 1), 0));
        if (deal) {
            WHEN (deal->is_split) SERVE(SERVICE_PIECE_PLACE, AT(starts.pointer, tasks));
            before = SELECT(deal->is_split, LOAD(starts.pointer, tasks), 0);
        }
    }
    Keeper keeper = {.result = result.pointer};
    Traversal traversal = plan_sequence(l, node, keep, &keeper);
    Task task = begin_task(l, node, own.count, length);
    keeper.tile.values = write_local(l->writer, node->type, tile_length(l) + (has_device(l) ? 0 : MAX_LANES), "tile");
    keeper.written = VARIABLE(starts.pointer ? ADD(before, LOAD(starts.pointer, task.number)) : integer(0), "written");
    keeper.tile.filled = VARIABLE(0, "filled");
    traverse(l, &traversal, ADD(own.first, task.begin), ADD(own.first, task.end));
    empty_tile(l, &keeper);
    end_task(l, task);
    if (deal) SERVE(SERVICE_PIECE_BALANCE, result.buffer);
    release_temporary(l, starts);
}
