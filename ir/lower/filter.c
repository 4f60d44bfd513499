// Filters. Each task but the last first counts what it keeps, which tells the next where to start. Every value is then
// written to a tile, whose end moves on only if it is kept, so there is no branch to mispredict.
#include "ir/lower/shorthand.h"
#include "runtime/abi.h"

static int tile_length(const Lowering *l) { return has_device(l) ? 1 : 256; }

static void count_kept(Lowering *l, const Traversal *traversal, Lane position) {
    (void)position;
    Inst *const *counts = traversal->state; // for single elements, and for the lanes
    Inst *is_kept = inst_of(l, LAST(last_region(traversal->nest)->results));
    INCREASE(counts[l->lanes != NULL], CONVERT(FB_I64, is_kept));
}

static void find_starts(Lowering *l, const Node *node, Inst *length, Inst *starts, Inst *tasks) {
    Inst *counts[2], *earlier = MOST(SUB(tasks, 1), 0);
    Traversal traversal = plan_traversal(l, node, true, count_kept, (void *)counts);
    Task task = begin_task(l, node, MUL(earlier, length), length);
    counts[0] = VARIABLE(0, "kept");
    counts[1] = VARIABLE(constant(number_type(FB_I64, traversal.lanes[0] ? traversal.lanes[0]->count : 1), (Scalar){0}),
                         "kept");
    traverse_for_last(l, &traversal, task.begin, task.end);
    STORE(starts, ADD(task.number, 1),
          ADD(GET(counts[0]), combine_lanes(l, REDUCE_SUM, (Folded){GET(counts[1]), NULL}, 1).total));
    end_task(l, task);
    STORE(starts, 0, 0);
    FOR (i, 0, earlier) STORE(starts, ADD(i.index, 1), ADD(LOAD(starts, i.index), LOAD(starts, ADD(i.index, 1))));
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
    Storage starts = {0}, result = lowered(l, node)->storage = new_storage(l, node);
    Inst *count = inst_of(l, node->operands[0]), *length = NULL;
    if (can_launch(l, node)) {
        length = step_task_length(l, node, count, ADD(cost_of(l, last_region(node)), 2), FB_CUT_ANYWHERE);
        Inst *tasks = DIVIDE_UP(count, length);
        starts = new_temporary(l, FB_I64, ADD(tasks, 1), node);
        find_starts(l, node, length, starts.pointer, tasks);
    }
    Keeper keeper = {.result = result.pointer};
    Traversal traversal = plan_sequence(l, node, keep, &keeper);
    Task task = begin_task(l, node, count, length);
    keeper.tile.values = write_local(l->writer, node->type, tile_length(l) + (has_device(l) ? 0 : MAX_LANES), "tile");
    keeper.written = VARIABLE(starts.pointer ? LOAD(starts.pointer, task.number) : integer(0), "written");
    keeper.tile.filled = VARIABLE(0, "filled");
    traverse(l, &traversal, task.begin, task.end);
    empty_tile(l, &keeper);
    end_task(l, task);
    release_temporary(l, starts);
}
