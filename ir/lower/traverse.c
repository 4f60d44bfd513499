// Walks a nest's index space, or a range of it, in row-major order, and hands each element to a sink.
//
// A vectorised loop goes with a scalar one that does the rest. That also serves failures: lanes that meet one leave
// their loop, and the scalar loop meets it again, at its lowest index.
#include "ir/lower/traverse.h"
#include "ir/lower/shorthand.h"

enum { LIGHT_PREFIX = 24, MIN_SEQUENCE_LANES_COST = 12 };

static bool is_light(const Region *level) {
    bool is_straight = level->nodes.count <= LIGHT_PREFIX && !level->effects;
    for (int i = 0; is_straight && i < level->nodes.count; i++)
        is_straight = !op_has_compound(level->nodes.items[i]->op) && level->nodes.items[i]->rank == 0;
    return is_straight;
}

static bool is_collapsed(const Traversal *traversal, int loop) {
    return loop == traversal->depth - 1 && traversal->depth < traversal->nest->compound->region_count;
}

Traversal plan_traversal(Lowering *l, const Node *nest, bool is_sequence, Sink *sink, void *state) {
    const Compound *compound = nest->compound;
    Traversal traversal = {.nest = nest, .sink = sink, .state = state, .may_repeat = !is_sequence};
    bool is_all_unrolled = is_unrolled(l, compound->regions[0]);
    traversal.depth = is_all_unrolled ? compound->region_count : collapsible_from(nest) + 1;
    bool may_use_lanes = !l->lanes && !has_device(l) && !is_all_unrolled && (!l->is_host || fits_kernel(nest));
    if (nest->op == OP_SCATTER) may_use_lanes &= compound->is_distinct;

    for (int loop = 0; loop < traversal.depth; loop++) {
        const Region *level = compound->regions[loop];
        bool is_last = loop == traversal.depth - 1, collapses = is_collapsed(&traversal, loop);
        traversal.extents[loop] = product_of(l, nest->operands + loop, collapses ? compound->region_count - loop : 1);
        if (may_use_lanes && (is_last || !is_sequence) && (collapses || !is_unrolled(l, level)))
            traversal.lanes[loop] = plan_lanes(l, level, collapses);

        // A range may start inside a row only if what the row shares is cheap to do again.
        bool ends_split = is_last || (!is_sequence && (traversal.lanes[loop] || !is_light(level) ||
                                                       is_unrolled(l, compound->regions[loop + 1])));
        if (ends_split && !traversal.split) traversal.split = loop + 1;
    }
    return traversal;
}

Inst *range_length(Lowering *l, const Traversal *traversal) {
    int levels = traversal->split == traversal->depth ? traversal->nest->compound->region_count : traversal->split;
    Inst *extents[FB_MAX_RANK];
    for (int level = 0; level < levels; level++) extents[level] = inst_of(l, traversal->nest->operands[level]);
    return checked_product(l, extents, levels);
}

typedef struct {
    Inst *begin, *end; // NULL for everything
} Range;

static void run_loop(Lowering *l, const Traversal *traversal, int loop, Range range, Lane outer);

// Collapsed levels take (0, ..., 0, position) as their indices, which addresses the same elements.
static void run_body(Lowering *l, const Traversal *traversal, int loop, Lane index, Range inner, Lane outer) {
    const Compound *compound = traversal->nest->compound;
    int last = is_collapsed(traversal, loop) ? compound->region_count - 1 : loop;
    for (int level = loop; level <= last; level++)
        lowered(l, compound->regions[level]->params.items[0])->lane = level == last ? index : uniform(integer(0));
    Lane position = lane_add(l, lane_times(l, outer, traversal->extents[loop]), index);

    const Region *region = compound->regions[last];
    lower_region(l, region, (Nodes){0});
    if (loop == traversal->depth - 1)
        traversal->sink(l, traversal, position);
    else
        run_loop(l, traversal, loop + 1, inner, position);
    end_region(l, region, (Nodes){0});
}

// The rows that a range touches, each with its part of the range.
static void run_rows(Lowering *l, const Traversal *traversal, int loop, Range range, Lane outer) {
    Writer *writer = l->writer;
    Inst *size = integer(1);
    for (int inner = loop + 1; inner < traversal->split; inner++)
        size = write_binary(writer, OP_MUL, size, traversal->extents[inner]);
    Inst *past_last = write_binary(writer, OP_ADD, range.end, write_binary(writer, OP_SUB, size, integer(1)));
    Counter rows = write_counting(writer, write_binary(writer, OP_QUOT, range.begin, size),
                                  write_binary(writer, OP_QUOT, past_last, size));
    Inst *start = write_binary(writer, OP_MUL, rows.index, size);
    Range part = {write_binary(writer, OP_MAX, write_binary(writer, OP_SUB, range.begin, start), integer(0)),
                  write_binary(writer, OP_MIN, write_binary(writer, OP_SUB, range.end, start), size)};
    run_body(l, traversal, loop, uniform(rows.index), part, outer);
    write_counted(writer, rows);
}

// One loop being written.
typedef struct {
    const Traversal *traversal;
    int number;
    Lane outer;
    Inst *index; // a variable
} Walk;

static const Range EVERYTHING = {NULL, NULL};

static void run_vectors(Lowering *l, const Walk *walk, Lanes *lanes, Inst *end, Inst *escape) {
    Counter vectors = write_counting_on(l->writer, walk->index, end, lanes->count);
    lanes->escape = escape ? escape : vectors.loop;
    l->lanes = lanes;
    run_body(l, walk->traversal, walk->number, (Lane){vectors.index, integer(1)}, EVERYTHING, walk->outer);
    l->lanes = NULL;
    write_counted(l->writer, vectors);
}

// The last vector is moved back to end with the range. Stores that go past the caches must be aligned, so for those
// the second is moved back too.
static void run_overlapping(Lowering *l, const Walk *walk, Lanes *lanes, Inst *begin, Inst *end) {
    const Traversal *traversal = walk->traversal;
    Inst *streams = walk->number == traversal->depth - 1 && !lanes->narrow_count ? traversal->streams : NULL;
    Inst *last = SUB(end, lanes->count), *row = MUL(walk->outer.value, traversal->extents[walk->number]);
    WHEN (LE(begin, last)) {
        Inst *stop = VARIABLE(streams ? SELECT(streams, ADD(begin, lanes->count), end) : end, "stop");
        LOOP (stretches) {
            if (streams) lanes->is_streaming = AND(streams, EQ(AND(ADD(row, GET(walk->index)), lanes->count - 1), 0));
            run_vectors(l, walk, lanes, GET(stop), stretches);
            Inst *next = GET(walk->index);
            BREAK_IF(LE(end, next), stretches);
            if (streams) next = SUB(next, SELECT(streams, AND(ADD(row, next), lanes->count - 1), 0));
            SET(walk->index, LEAST(next, last));
            SET(stop, end);
        }
    }
}

static void run_masked(Lowering *l, const Walk *walk, Lanes *lanes, Inst *end) {
    FbType type = lanes->count > natural_lanes(l, FB_I64) && walk->traversal->nest->type == FB_F32 ? FB_I32 : FB_I64;
    FOR_STEP (i, GET(walk->index), end, lanes->count) {
        lanes->mask = LT(CONVERT(type, write_iota(l->writer, lanes->count)), CONVERT(type, SUB(end, i.index)));
        lanes->escape = i.loop;
        l->lanes = lanes;
        run_body(l, walk->traversal, walk->number, (Lane){i.index, integer(1)}, EVERYTHING, walk->outer);
        l->lanes = NULL;
        lanes->mask = NULL;
    }
}

static void run_lanes(Lowering *l, const Walk *walk, Lanes *lanes, Inst *end) {
    int count = lowered(l, walk->traversal->nest)->note->lanes = lanes->count;
    Inst *extent = walk->traversal->extents[walk->number], *begin = GET(walk->index);
    if (lanes->narrow_count || lanes->masks_rest) {
        if (!is_known(extent) || extent->constant.i >= count) run_vectors(l, walk, lanes, end, NULL);
        if (lanes->narrow_count) lanes->count = lanes->narrow_count;
    }
    if (walk->traversal->may_repeat)
        run_overlapping(l, walk, lanes, begin, end);
    else if (!lanes->masks_rest)
        run_vectors(l, walk, lanes, end, NULL);
    else if (!is_known(extent) || extent->constant.i % count != 0)
        run_masked(l, walk, lanes, end);
    lanes->count = count;
}

static void run_singly(Lowering *l, const Walk *walk, Inst *end) {
    Counter rest = write_counting_on(l->writer, walk->index, end, 1);
    run_body(l, walk->traversal, walk->number, uniform(rest.index), EVERYTHING, walk->outer);
    write_counted(l->writer, rest);
}

static void run_batches(Lowering *l, const Walk *walk, Inst *end) {
    Traversal batched = *walk->traversal;
    batched.in_batch = true;
    Counter batches = write_counting_on(l->writer, walk->index, end, batched.batch);
    for (int i = 0; i < batched.batch; i++)
        run_body(l, &batched, walk->number, uniform(ADD(batches.index, i)), EVERYTHING, walk->outer);
    write_counted(l->writer, batches);
}

// The scalar loop is written once, even where it runs both before and after the lanes.
static void run_with_lanes(Lowering *l, const Walk *walk, Lanes *lanes, Range range) {
    Range middle = range;
    for (int i = 0; i < lanes->short_extents.count; i++)
        middle.end = SELECT(LE(inst_of(l, lanes->short_extents.items[i]), SHORT_EXTENT), middle.end, range.begin);
    if (lanes->middle) narrow_to_middle(l, lanes->middle, lanes->level, &middle.begin, &middle.end);
    if (middle.begin == range.begin) {
        run_lanes(l, walk, lanes, middle.end);
        if (!lanes->masks_rest) run_singly(l, walk, range.end);
        return;
    }
    Inst *stop = VARIABLE(LEAST(middle.begin, range.end), "stop");
    LOOP (ends) {
        run_singly(l, walk, GET(stop));
        BREAK_IF(EQ(GET(stop), range.end), ends);
        run_lanes(l, walk, lanes, middle.end);
        SET(stop, range.end);
    }
}

static void run_loop(Lowering *l, const Traversal *traversal, int loop, Range range, Lane outer) {
    if (range.begin && loop < traversal->split - 1) {
        run_rows(l, traversal, loop, range, outer);
        return;
    }
    const Region *level = traversal->nest->compound->regions[loop];
    if (!range.begin && !l->is_host && !is_collapsed(traversal, loop) && is_unrolled(l, level)) {
        Traversal unrolled = *traversal;
        unrolled.in_batch = traversal->batch > 1 && loop == traversal->depth - 1;
        for (int64_t i = 0; i < level->bound->constant.i; i++)
            run_body(l, &unrolled, loop, uniform(integer(i)), EVERYTHING, outer);
        return;
    }

    Inst *extent = traversal->extents[loop];
    if (!range.begin) range = (Range){integer(0), extent};
    const char *label = level->params.items[0]->label;
    Walk walk = {traversal, loop, outer, VARIABLE(range.begin, label ? label : "i")};
    Lanes *lanes = l->lanes || l->is_host ? NULL : traversal->lanes[loop];
    if (lanes &&
        !(is_known(extent) && extent->constant.i < (lanes->narrow_count ? lanes->narrow_count : lanes->count))) {
        run_with_lanes(l, &walk, lanes, range);
        return;
    }
    if (traversal->batch > 1 && traversal->depth == 1) run_batches(l, &walk, range.end);
    run_singly(l, &walk, range.end);
}

void traverse(Lowering *l, const Traversal *traversal, Inst *begin, Inst *end) {
    run_loop(l, traversal, 0, (Range){begin, end}, uniform(integer(0)));
}

void traverse_from(Lowering *l, const Traversal *traversal, int loop, Inst *outer) {
    run_loop(l, traversal, loop, EVERYTHING, uniform(outer));
}

void traverse_lanes(Lowering *l, const Traversal *traversal, Inst *first, int count) {
    Lanes lanes = *traversal->lanes[0];
    lanes.count = count;
    l->lanes = &lanes;
    run_body(l, traversal, 0, (Lane){first, integer(1)}, EVERYTHING, uniform(integer(0)));
    l->lanes = NULL;
}

static void unskip(Node *input, void *l) {
    Lowered *state = lowered(l, producer_of(input));
    if (!state->is_skipped) return;
    state->is_skipped = false;
    each_input(producer_of(input), unskip, l);
}

// Host code skips nothing, since it must release each array that the level owns.
void traverse_for_last(Lowering *l, const Traversal *traversal, Inst *begin, Inst *end) {
    const Region *level = last_region(traversal->nest);
    for (int i = 0; i < level->nodes.count; i++) lowered(l, level->nodes.items[i])->is_skipped = !l->is_host;
    unskip(LAST(level->results), l);
    traverse(l, traversal, begin, end);
    for (int i = 0; i < level->nodes.count; i++) lowered(l, level->nodes.items[i])->is_skipped = false;
}

void take_lanes(Lowering *l, Inst *first, Inst *second, LaneTaker *taker, const void *state) {
    Writer *writer = l->writer;
    Lanes *lanes = l->lanes;
    if (!lanes) {
        taker(l, first, second, state);
        return;
    }
    Inst *values[] = {first, second}, *spilled[2];
    for (int i = 0; i < 2; i++) {
        spilled[i] = write_local(writer, values[i]->type.element, lanes->count, "lanes");
        write_store(writer, spilled[i], integer(0), write_widened(writer, values[i], lanes->count), NULL);
    }
    l->lanes = NULL;
    Counter lane = write_counting(writer, integer(0), integer(lanes->count));
    for (int i = 0; i < 2; i++) values[i] = write_load(writer, spilled[i], lane.index, 1, NULL);
    taker(l, values[0], values[1], state);
    write_counted(writer, lane);
    l->lanes = lanes;
}

static void add_cost(Node *node, void *cost) { *(int64_t *)cost += own_cost(node); }

Traversal plan_sequence(Lowering *l, const Node *nest, Sink *sink, void *state) {
    Traversal traversal = plan_traversal(l, nest, true, sink, state);
    int64_t cost = 0;
    each_node(last_region(nest), add_cost, &cost);
    if (cost < MIN_SEQUENCE_LANES_COST) traversal.lanes[0] = NULL;
    return traversal;
}
