// Reductions. In host code one becomes a kernel that leaves a partial result for each task, and a loop that combines
// those. The order decides how the range may be cut:
//
//   tree     into aligned blocks whose length is a power of two: subtrees, so their totals continue the same tree
//   serial   not at all, though a costly producer is still run in parallel, a stage at a time
//   others   anywhere
#include "ir/lower/lowering.h"
#include "runtime/abi.h"

enum {
    MAX_GROUPED_SIZE = 10,  // nodes; a larger producer fills the tile instead of being unrolled into the tree
    MIN_STAGED_COST = 24,   // below it, a serial sum waits for its own additions more than for the producer
    MIN_WIDENED_SIZE = 6,   // below it, a serial sum's producer is not worth vectorising
    STAGE_LENGTH = 1 << 17, // elements
    STREAM_BYTES = 32768,   // long enough for the processor to notice each stream and fetch ahead
    VECTORS_A_STEP = 16,    // over all streams
};

static const Node *element_of(const Node *reduce) { return last_region(reduce)->results.items[0]; }

typedef struct {
    Fold narrow; // one element at a time, in each of the surrounding lanes if there are any
    Fold wide;   // for the nest's own lanes, where the order allows
    const Lanes *own_lanes;
    VECTOR(Folded) listed; // the elements of an unrolled reduction
} Sums;

static Folded next_element(Lowering *l, const Node *reduce, Lane position) {
    Inst *total = fold_element(l, reduce, inst_of(l, element_of(reduce)));
    return (Folded){total, reduce->compound->reduction >= REDUCE_ARGMIN ? spread(l, position) : NULL};
}

static bool add_fused_product(Lowering *l, const Node *reduce, const Fold *fold) {
    const Node *element = element_of(reduce);
    if (fold->how->order != ORDER_FREE || fold->how->reduction != REDUCE_SUM || element->op != OP_MUL ||
        !l->target.has_fma)
        return false;
    Inst *operands[] = {inst_of(l, element->operands[0]), inst_of(l, element->operands[1]),
                        write_get(l->writer, fold->total)};
    write_set(l->writer, fold->total, write_op(l->writer, OP_FMA, element->type, operands));
    return true;
}

static void add_element(Lowering *l, const Traversal *traversal, Lane position) {
    const Sums *sums = traversal->state;
    const Node *reduce = traversal->nest;
    bool is_wide = l->lanes && l->lanes == sums->own_lanes;
    const Fold *fold = is_wide && sums->wide.total ? &sums->wide : &sums->narrow;
    if (add_fused_product(l, reduce, fold)) return;

    Folded next = next_element(l, reduce, position);
    if (is_wide) next.total = write_widened(l->writer, next.total, lane_count(l));
    if (!is_wide || reduce->compound->order != ORDER_SERIAL) {
        fold_add(l, fold, next);
        return;
    }
    for (int lane = 0; lane < lane_count(l); lane++)
        fold_add(l, fold, (Folded){write_lanes(l->writer, next.total, lane, 1), NULL});
}

static void list_element(Lowering *l, const Traversal *traversal, Lane position) {
    Sums *sums = traversal->state;
    PUSH(sums->listed, next_element(l, traversal->nest, position));
}

static Folded reduce_unrolled(Lowering *l, const Node *node) {
    Sums sums = {0};
    Traversal traversal = plan_traversal(l, node, true, list_element, &sums);
    traverse(l, &traversal, NULL, NULL);
    Reduction reduction = node->compound->reduction;
    Folded *parts = sums.listed.items;
    int count = sums.listed.count;
    if (count == 0)
        return (Folded){constant(number_type(fold_type(node), 1), reduction_identity(reduction, fold_type(node))),
                        integer(0)};

    for (int i = 1; node->compound->order == ORDER_SERIAL && i < count; i++)
        parts[0] = combine(l, reduction, parts[0], parts[i]);
    for (; node->compound->order != ORDER_SERIAL && count > 1; count = (count + 1) / 2)
        for (int i = 0; i < count; i += 2)
            parts[i / 2] = i + 1 < count ? combine(l, reduction, parts[i], parts[i + 1]) : parts[i];
    return parts[0];
}

static bool is_straight(const Region *region) {
    for (int i = 0; i < region->nodes.count; i++)
        if (op_has_compound(region->nodes.items[i]->op) || region->nodes.items[i]->rank > 0) return false;
    return true;
}

// Groups need positions that start at a multiple of their length, which only a single loop gives.
static bool takes_groups(Lowering *l, const Traversal *traversal) {
    const Region *body = last_region(traversal->nest);
    return traversal->nest->compound->order == ORDER_TREE && traversal->depth == 1 && traversal->lanes[0] &&
           is_straight(body) && size_of(l, body) <= MAX_GROUPED_SIZE;
}

static Traversal plan_reduction(Lowering *l, const Node *node) {
    Traversal traversal = plan_traversal(l, node, true, add_element, NULL);
    Lanes **lanes = &traversal.lanes[traversal.depth - 1];
    if (!*lanes) return traversal;
    if (takes_groups(l, &traversal)) (*lanes)->count = tree_group(l, node->type);
    if (node->compound->order == ORDER_SERIAL && size_of(l, last_region(node)) < MIN_WIDENED_SIZE) *lanes = NULL;
    return traversal;
}

static Folded reduce_range(Lowering *l, Traversal traversal, Inst *begin, Inst *end) {
    const Node *node = traversal.nest;
    const Compound *how = node->compound;
    Sums sums = {.own_lanes = l->is_host ? NULL : traversal.lanes[traversal.depth - 1]};
    Inst *first = begin ? begin : integer(0);
    if (sums.own_lanes && takes_groups(l, &traversal))
        sums.narrow = (Fold){.how = how, .tree = tree_begin(l, how->reduction, node->type, 1, true)};
    else
        sums.narrow = fold_begin(l, node, varies(l, node) ? lane_count(l) : 1, first);
    bool is_unordered = how->order == ORDER_FREE || how->order == ORDER_ANY;
    if (sums.own_lanes && is_unordered) sums.wide = fold_begin(l, node, sums.own_lanes->count, first);

    traversal.state = &sums;
    traverse(l, &traversal, begin, end);
    Folded total = fold_end(l, &sums.narrow);
    if (!sums.wide.total) return total;
    return combine(l, how->reduction, combine_lanes(l, how->reduction, fold_end(l, &sums.wide)), total);
}

// With several arrays there would be more streams than the cache has ways.
static bool takes_streams(Lowering *l, const Traversal *traversal) {
    const Node *node = traversal->nest;
    const Region *body = last_region(node);
    int reads = 0;
    for (int i = 0; i < body->nodes.count; i++) reads += body->nodes.items[i]->op == OP_INDEX;
    bool may_be_long = node->operand_count > 1 || node->operands[0]->high >= STREAM_BYTES;
    return takes_groups(l, traversal) && reads == 1 && !node->effects && may_be_long &&
           natural_lanes(l, node->type) <= MAX_STREAMS;
}

static void note_run(Lowering *l, const Traversal *traversal, Lane position) {
    (void)position;
    *(Inst **)traversal->state = write_widened(l->writer, inst_of(l, element_of(traversal->nest)), lane_count(l));
}

// Gives each lane its own stream of a long block, which needs the fewest shuffles and keeps the most loads in flight.
// Blocks are subtrees, and so is the shorter rest.
static Folded reduce_streams(Lowering *l, Traversal traversal, Inst *begin, Inst *end) {
    Writer *writer = l->writer;
    const Node *node = traversal.nest;
    Reduction reduction = node->compound->reduction;
    int streams = natural_lanes(l, node->type), run_length = streams * (streams < 4 ? 4 : VECTORS_A_STEP / streams);
    int stream_length = STREAM_BYTES / fb_type_size(node->type);

    Tree blocks = tree_begin(l, reduction, node->type, 1, false);
    Counter block = write_counting_on(writer, write_assigned(writer, begin, "block"), end, streams * stream_length);
    Tree across = tree_begin(l, reduction, node->type, streams, false);
    Counter step =
        write_counting_on(writer, write_assigned(writer, integer(0), "step"), integer(stream_length), run_length);
    Inst *runs[MAX_STREAMS], *first = write_binary(writer, OP_ADD, block.index, step.index);
    for (int stream = 0; stream < streams; stream++) {
        Traversal run = traversal;
        run.sink = note_run;
        run.state = (void *)&runs[stream];
        traverse_lanes(l, &run, write_binary(writer, OP_ADD, first, integer((int64_t)stream * stream_length)),
                       run_length);
    }
    tree_add_streams(l, &across, runs);
    write_counted(writer, step);
    tree_add(l, &blocks, tree_end_streams(l, &across));
    write_counted(writer, block);

    tree_add(l, &blocks, reduce_range(l, traversal, write_get(writer, block.variable), end).total);
    return (Folded){tree_end(l, &blocks), NULL};
}

static Folded reduce_here(Lowering *l, const Node *node) {
    if (!l->is_host && is_unrolled(l, node->compound->regions[0])) return reduce_unrolled(l, node);
    return reduce_range(l, plan_reduction(l, node), NULL, NULL);
}

static void add_stored(Lowering *l, const Fold *fold, Storage totals, Storage positions, Inst *count) {
    Counter counter = write_counting(l->host, integer(0), count);
    Lane at = uniform(counter.index);
    fold_add(l, fold, (Folded){load_element(l, totals, at), positions.pointer ? load_element(l, positions, at) : NULL});
    write_counted(l->host, counter);
}

static Folded reduce_in_tasks(Lowering *l, const Traversal *traversal, Inst *count) {
    Writer *host = l->host;
    const Node *node = traversal->nest;
    Order order = node->compound->order;
    static const FbCut cuts[] = {
        [ORDER_ANY] = FB_CUT_ANYWHERE, [ORDER_FREE] = FB_CUT_SHARES, [ORDER_TREE] = FB_CUT_SUBTREES};
    Inst *length = order == ORDER_SERIAL ? write_binary(host, OP_MAX, count, integer(1))
                                         : task_length(l, traversal, count, (int)cuts[order]);
    Inst *tasks = write_quotient_up(host, count, length);
    Storage totals = new_buffer(l, fold_type(node), tasks, node), positions = {0};
    if (node->compound->reduction >= REDUCE_ARGMIN) positions = new_buffer(l, FB_I64, tasks, node);

    begin_kernel(l, node, count, length);
    Inst *begin = kernel_parameter(l, KERNEL_BEGIN);
    Folded partial = (takes_streams(l, traversal) ? reduce_streams : reduce_range)(l, *traversal, begin,
                                                                                   kernel_parameter(l, KERNEL_END));
    Lane task = uniform(task_number(l));
    store_element(l, totals, task, partial.total);
    if (positions.pointer) store_element(l, positions, task, partial.position);
    end_kernel(l);

    Fold fold = fold_begin(l, node, 1, integer(0));
    add_stored(l, &fold, totals, positions, tasks);
    release(l, totals.buffer);
    if (positions.pointer) release(l, positions.buffer);
    return fold_end(l, &fold);
}

typedef struct {
    Storage elements;
    Inst *start;
} Stage;

static void stage_element(Lowering *l, const Traversal *traversal, Lane position) {
    const Stage *stage = traversal->state;
    Lane offset = lane_add(l, position, uniform(write_unary(l->writer, OP_NEG, stage->start)));
    store_element(l, stage->elements, offset, inst_of(l, element_of(traversal->nest)));
}

static Folded reduce_in_stages(Lowering *l, const Node *node, Inst *count) {
    Writer *host = l->host;
    Stage stage = {new_buffer(l, node->type, write_binary(host, OP_MIN, count, integer(STAGE_LENGTH)), node), NULL};
    Traversal traversal = plan_traversal(l, node, true, stage_element, &stage);
    Fold fold = fold_begin(l, node, 1, integer(0));

    Counter stages = write_stepping(host, integer(0), count, STAGE_LENGTH);
    stage.start = stages.index;
    Inst *size = write_binary(host, OP_MIN, write_binary(host, OP_SUB, count, stage.start), integer(STAGE_LENGTH));
    Inst *length = task_length(l, &traversal, size, FB_CUT_ANYWHERE);
    begin_kernel(l, node, size, length);
    traverse(l, &traversal, write_binary(l->writer, OP_ADD, stage.start, kernel_parameter(l, KERNEL_BEGIN)),
             write_binary(l->writer, OP_ADD, stage.start, kernel_parameter(l, KERNEL_END)));
    end_kernel(l);
    add_stored(l, &fold, stage.elements, (Storage){0}, size);
    write_counted(host, stages);

    release(l, stage.elements.buffer);
    return fold_end(l, &fold);
}

static Folded reduce_from_host(Lowering *l, const Node *node) {
    if (!fits_kernel(node)) return reduce_here(l, node);
    if (is_tiny(l, node)) {
        l->is_host = false;
        Folded total = reduce_here(l, node);
        l->is_host = true;
        return total;
    }
    Traversal traversal = plan_reduction(l, node);
    Inst *count = range_length(l, &traversal);
    fail_unless(l, write_binary(l->host, OP_LE, integer(0), count), site_of_memory(&l->sites, node), NULL, 0);
    if (node->compound->order != ORDER_SERIAL) return reduce_in_tasks(l, &traversal, count);
    Inst *cost = cost_of(l, last_region(node));
    if (is_known(cost) && cost->constant.i < MIN_STAGED_COST) return reduce_in_tasks(l, &traversal, count);
    return reduce_in_stages(l, node, count);
}

void lower_reduce(Lowering *l, const Node *node) {
    Folded result = l->is_host ? reduce_from_host(l, node) : reduce_here(l, node);
    Reduction reduction = node->compound->reduction;
    // Sums run from -0.0, which changes nothing; one that is still zero at the end is +0.0.
    if (reduction == REDUCE_SUM && fb_is_float(node->type))
        result.total =
            write_binary(l->writer, OP_ADD, result.total, constant(number_type(node->type, 1), (Scalar){.f = 0}));
    lowered(l, node)->lane = uniform(reduction >= REDUCE_ARGMIN ? result.position : result.total);
}
