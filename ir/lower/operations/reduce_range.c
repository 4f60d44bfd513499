// The loops of a reduction over one range. In the tree order, cheap terms are paired in registers: a group of vectors
// at a time or, inside an outer loop's lanes, a batch of steps. The other orders keep accumulators.
#include "ir/lower/operations/reduce.h"
#include "ir/lower/shorthand.h"

enum {
    MAX_GROUPED_SIZE = 10, // nodes; a larger producer fills a tile instead of being unrolled into the tree
    MAX_DOUBLED_SIZE = 5,  // and a smaller one takes two groups a step
    MIN_WIDENED_SIZE = 6,  // below it, a serial sum's producer is not worth vectorising
    STREAM_BYTES = 32768,  // long enough for the processor to notice each stream and fetch ahead
    VECTORS_A_STEP = 16,   // over all streams
};

typedef struct {
    Fold single;       // one element at a time, in each of the surrounding lanes if there are any
    Fold wide, narrow; // for the nest's own lanes, where the order allows
    Pairing pairing;
} Part;

typedef struct {
    Part *parts;
    Tree tree;
    const Lanes *own_lanes;
    int own_count;
} Sums;

static const Node *element_of(const Node *reduce, int part) { return last_region(reduce)->results.items[part]; }

static Folded next_element(Lowering *l, const Node *reduce, int part, Lane position) {
    Inst *total = fold_element(l, reduce, inst_of(l, element_of(reduce, part)));
    return (Folded){total, finds_position(reduce->compound->reduction) ? spread(l, position) : NULL};
}

static bool add_fused_product(Lowering *l, const Node *element, const Fold *fold) {
    if (fold->how->order != ORDER_FREE || fold->how->reduction != REDUCE_SUM || element->op != OP_MUL ||
        !l->target.has_fma)
        return false;
    Inst *operands[] = {inst_of(l, element->operands[0]), inst_of(l, element->operands[1]), GET(fold->total)};
    SET(fold->total, write_op(l->writer, OP_FMA, element->type, operands));
    return true;
}

static bool in_own_lanes(const Lowering *l, const Traversal *traversal) {
    return l->lanes && l->lanes == ((const Sums *)traversal->state)->own_lanes;
}

// Lanes past the end of the range are padding.
static Folded own_element(Lowering *l, const Traversal *traversal, int part, Lane position) {
    const Node *reduce = traversal->nest;
    Folded next = next_element(l, reduce, part, position);
    if (!in_own_lanes(l, traversal)) return next;
    next.total = write_widened(l->writer, next.total, lane_count(l));
    if (current_mask(l))
        next.total = SELECT(current_mask(l), next.total, padding(reduce->compound->reduction, fold_type(reduce)));
    return next;
}

static void add_to_folds(Lowering *l, const Traversal *traversal, Lane position) {
    const Sums *sums = traversal->state;
    const Node *reduce = traversal->nest;
    bool is_own = in_own_lanes(l, traversal);
    for (int i = 0; i < part_count(reduce); i++) {
        const Part *part = &sums->parts[i];
        const Fold *fold = &part->single;
        if (is_own && part->wide.total) fold = lane_count(l) == sums->own_count ? &part->wide : &part->narrow;
        if (!(is_own && current_mask(l)) && add_fused_product(l, element_of(reduce, i), fold)) continue;
        Folded next = own_element(l, traversal, i, position);
        if (is_own && reduce->compound->order == ORDER_SERIAL)
            for (int lane = 0; lane < lane_count(l); lane++)
                fold_add(l, fold, (Folded){write_lanes(l->writer, next.total, lane, 1), NULL});
        else
            fold_add(l, fold, next);
    }
}

static void add_to_tree(Lowering *l, const Traversal *traversal, Lane position) {
    const Sums *sums = traversal->state;
    const Tree *tree = &sums->tree;
    Inst **elements = NEW_ARRAY(Inst *, tree->parts);
    for (int i = 0; i < tree->parts; i++) elements[i] = own_element(l, traversal, i, position).total;
    if (!traversal->in_batch) {
        tree_add_each(l, tree, elements);
        return;
    }
    for (int i = 0; i < tree->parts; i++)
        pairing_add(l, tree->reduction, &sums->parts[i].pairing, (Folded){elements[i], NULL});
    if (sums->parts->pairing.count < traversal->batch) return;
    for (int i = 0; i < tree->parts; i++) elements[i] = pairing_end(l, tree->reduction, &sums->parts[i].pairing).total;
    tree_add_subtrees(l, tree, elements, integer(traversal->batch));
}

static void pair_element(Lowering *l, const Traversal *traversal, Lane position) {
    const Compound *how = traversal->nest->compound;
    for (int part = 0; part < part_count(traversal->nest); part++)
        (how->order == ORDER_SERIAL ? pairing_chain : pairing_add)(
            l, how->reduction, (Pairing *)traversal->state + part, next_element(l, traversal->nest, part, position));
}

static Folded *reduce_unrolled(Lowering *l, const Node *node) {
    Pairing *pairings = NEW_ARRAY(Pairing, part_count(node));
    Traversal traversal = plan_traversal(l, node, true, pair_element, pairings);
    traverse(l, &traversal, NULL, NULL);
    Reduction reduction = node->compound->reduction;
    Folded *totals = NEW_ARRAY(Folded, part_count(node)), empty = {identity(reduction, fold_type(node), 1), integer(0)};
    for (int part = 0; part < part_count(node); part++)
        totals[part] = pairings[part].depth ? pairing_end(l, reduction, &pairings[part]) : empty;
    return totals;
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
           !traversal->lanes[0]->middle && is_straight(body) && size_of(l, body) <= MAX_GROUPED_SIZE;
}

// A row's last vectors are masked, which is quicker than a scalar loop where the processor can load under a mask.
static void plan_rest(Lowering *l, Traversal *traversal, Lanes *lanes) {
    const Node *node = traversal->nest;
    Inst *extent = traversal->extents[traversal->depth - 1];
    lanes->masks_rest = !l->is_host && traversal->depth == 1 && lanes->is_contiguous && !lanes->middle &&
                        !node->effects && node->compound->order != ORDER_SERIAL && l->target.vector_bytes >= 32 &&
                        !has_loops(last_region(node));
    if (!takes_groups(l, traversal)) return;
    int group = tree_group(l, node->type);
    lanes->count =
        l->is_host && size_of(l, last_region(node)) * part_count(node) <= MAX_DOUBLED_SIZE ? 2 * group : group;
    lanes->narrow_count = l->is_host ? 0 : lanes->masks_rest ? group : natural_lanes(l, node->type);
    if (!is_known(extent)) return;
    while (lanes->count > natural_lanes(l, node->type) && lanes->count > extent->constant.i) lanes->count /= 2;
    if (lanes->narrow_count > lanes->count) lanes->narrow_count = lanes->count;
    while (lanes->narrow_count > natural_lanes(l, node->type) &&
           lanes->narrow_count / 2 >= extent->constant.i % lanes->count)
        lanes->narrow_count /= 2;
}

Traversal plan_reduction(Lowering *l, const Node *node) {
    Order order = node->compound->order;
    Traversal traversal = plan_traversal(l, node, true, order == ORDER_TREE ? add_to_tree : add_to_folds, NULL);
    const Region *body = last_region(node);
    if (order == ORDER_TREE && l->lanes && traversal.depth == 1) traversal.batch = batch_of(l, body);
    // Each row of such a length is made of whole subtrees.
    if (order == ORDER_TREE && traversal.depth > 1 && is_unrolled(l, body))
        traversal.batch = (int)(body->bound->constant.i & -body->bound->constant.i);
    Lanes **lanes = &traversal.lanes[traversal.depth - 1];
    if (order == ORDER_SERIAL && size_of(l, body) < MIN_WIDENED_SIZE) *lanes = NULL;
    if (*lanes) plan_rest(l, &traversal, *lanes);
    return traversal;
}

static Part begin_part(Lowering *l, const Node *node, const Lanes *own_lanes, int lanes, Inst *first) {
    Part part = {.single = fold_begin(l, node, lanes, first)};
    if (!own_lanes || node->compound->order == ORDER_SERIAL) return part;
    part.wide = fold_begin(l, node, own_lanes->count, first);
    if (own_lanes->narrow_count) part.narrow = fold_begin(l, node, own_lanes->narrow_count, first);
    return part;
}

static Folded end_part(Lowering *l, Reduction reduction, const Part *part) {
    Folded total = fold_end(l, &part->single);
    if (!part->wide.total) return total;
    Folded vector = fold_end(l, &part->wide);
    if (part->narrow.total)
        vector = combine(l, reduction, combine_lanes(l, reduction, vector, part->narrow.total->type.lanes),
                         fold_end(l, &part->narrow));
    return combine(l, reduction, combine_lanes(l, reduction, vector, 1), total);
}

static int64_t most_terms(const Node *node) {
    int64_t most = 1;
    for (int r = 0; r < node->operand_count; r++)
        if (__builtin_mul_overflow(most, node->operands[r]->high, &most)) return INT64_MAX;
    return most;
}

static Folded *reduce_range(Lowering *l, Traversal traversal, Inst *begin, Inst *end) {
    const Node *node = traversal.nest;
    Reduction reduction = node->compound->reduction;
    int count = part_count(node), lanes = varies(l, node) ? lane_count(l) : 1;
    Sums sums = {.parts = NEW_ARRAY(Part, count),
                 .own_lanes = l->is_host ? NULL : traversal.lanes[traversal.depth - 1]};
    if (sums.own_lanes) sums.own_count = sums.own_lanes->count;
    bool is_tree = node->compound->order == ORDER_TREE;
    if (is_tree)
        sums.tree = tree_begin(l, reduction, node->type, lanes, count, sums.own_lanes && !takes_groups(l, &traversal));
    if (is_tree && has_device(l)) tree_limit(&sums.tree, most_terms(node));
    for (int i = 0; !is_tree && i < count; i++)
        sums.parts[i] = begin_part(l, node, sums.own_lanes, lanes, begin ? begin : integer(0));
    traversal.state = &sums;
    traverse(l, &traversal, begin, end);

    Inst **roots = is_tree ? tree_end_each(l, &sums.tree) : NULL;
    Folded *totals = NEW_ARRAY(Folded, count);
    for (int i = 0; i < count; i++)
        totals[i] = roots ? (Folded){roots[i], NULL} : end_part(l, reduction, &sums.parts[i]);
    return totals;
}

// With several arrays there would be more streams than the cache has ways.
static bool takes_streams(Lowering *l, const Traversal *traversal) {
    const Node *node = traversal->nest;
    const Region *body = last_region(node);
    int reads = 0;
    for (int i = 0; i < body->nodes.count; i++) reads += body->nodes.items[i]->op == OP_INDEX;
    bool may_be_long = node->operand_count > 1 || node->operands[0]->high >= STREAM_BYTES / 8;
    return takes_groups(l, traversal) && reads == 1 && !node->effects && may_be_long && part_count(node) == 1 &&
           natural_lanes(l, node->type) <= MAX_STREAMS;
}

static void note_run(Lowering *l, const Traversal *traversal, Lane position) {
    (void)position;
    *(Inst **)traversal->state = write_widened(l->writer, inst_of(l, element_of(traversal->nest, 0)), lane_count(l));
}

// Gives each lane its own stream of a long block, which needs the fewest shuffles and keeps the most loads in flight.
// Blocks are subtrees, and so is the shorter rest.
static Folded *reduce_streams(Lowering *l, Traversal traversal, Inst *begin, Inst *end) {
    const Node *node = traversal.nest;
    Reduction reduction = node->compound->reduction;
    int streams = natural_lanes(l, node->type), run_length = streams * (streams < 4 ? 4 : VECTORS_A_STEP / streams);
    Tree blocks = tree_begin(l, reduction, node->type, 1, 1, false);
    Inst *block = VARIABLE(begin, "block"), *stream = VARIABLE(STREAM_BYTES / fb_type_size(node->type), "stream");
    LOOP (streaming) {
        LOOP (halving) {
            BREAK_IF(LE(MUL(GET(stream), streams), SUB(end, GET(block))), halving);
            SET(stream, SHR(GET(stream), 1));
            BREAK_IF(LT(GET(stream), 4 * run_length), streaming);
        }
        Inst *length = GET(stream), *size = MUL(length, streams);
        Tree across = tree_begin(l, reduction, node->type, streams, 1, false);
        FOR_STEP (step, 0, length, run_length) {
            Inst *runs[MAX_STREAMS], *first = ADD(GET(block), step.index);
            for (int i = 0; i < streams; i++) {
                Traversal run = traversal;
                run.sink = note_run;
                run.state = (void *)&runs[i];
                traverse_lanes(l, &run, ADD(first, MUL(length, i)), run_length);
            }
            tree_add_streams(l, &across, runs);
        }
        tree_add_subtrees(l, &blocks, (Inst *[]){tree_end_streams(l, &across)}, size);
        INCREASE(block, size);
    }
    // Little is left, so it is not worth much code.
    Lanes rest = *traversal.lanes[0];
    rest.count = natural_lanes(l, node->type);
    traversal.lanes[0] = &rest;
    Folded *total = reduce_range(l, traversal, GET(block), end);
    lowered(l, node)->note->lanes = run_length; // and not the rest's
    tree_add(l, &blocks, total->total);
    total->total = tree_end(l, &blocks);
    return total;
}

Folded *reduce_task(Lowering *l, Traversal traversal, Inst *begin, Inst *end) {
    return (takes_streams(l, &traversal) ? reduce_streams : reduce_range)(l, traversal, begin, end);
}

Folded *reduce_here(Lowering *l, const Node *node) {
    if (!l->is_host && is_unrolled(l, node->compound->regions[0])) return reduce_unrolled(l, node);
    Traversal traversal = plan_reduction(l, node);
    Inst *total = NULL;
    if (!begin_segment(l, &traversal, &total)) return reduce_range(l, traversal, NULL, NULL);
    Folded *result = reduce_range(l, traversal, NULL, NULL);
    SET(total, result->total);
    write_end(l->writer);
    result->total = GET(total);
    return result;
}
