// Questions about the shape of a nest: how large its code is, what to unroll, whether it can be a kernel, and what an
// index of it costs.
#include "ir/lower/plan.h"

enum {
    MAX_UNROLLED_EXTENT = 16,
    MAX_UNROLLED_SIZE = 320,         // nodes
    MAX_DEVICE_UNROLLED_SIZE = 1600, // a thread's array is in registers only if every index is constant
    FEW_ELEMENTS = 32,
    MAX_BATCH = 8,
    MAX_BATCH_SIZE = 96,
    MAX_SIZE = 1 << 20,
    TINY_WORK = 256,     // less than a launch costs
    ASSUMED_EXTENT = 32, // of a loop whose length the host does not know
    MAX_COST = 1 << 24,
};

int level_number(const Region *level) {
    int number = 0;
    while (level->owner->compound->regions[number] != level) number++;
    return number;
}

static const Region *next_level(const Region *region) {
    if (region->kind != REGION_LEVEL || region == last_region(region->owner)) return NULL;
    return region->owner->compound->regions[level_number(region) + 1];
}

static int size_as_written(Lowering *l, const Region *region) {
    int size = size_of(l, region);
    return is_unrolled(l, region) ? size * (int)region->bound->constant.i : size + 1;
}

int size_of(Lowering *l, const Region *region) {
    int64_t size = 1;
    for (int i = 0; i < region->nodes.count; i++) {
        const Node *node = region->nodes.items[i];
        int *known = &lowered(l, node)->size;
        if (!*known && op_has_regions(node->op)) {
            int own = size_as_written(l, node->compound->regions[0]);
            *known = 1 + own + (node->op == OP_IF ? size_as_written(l, node->compound->regions[1]) : 0);
        }
        size += *known ? *known : 1;
    }
    if (next_level(region)) size += size_as_written(l, next_level(region));
    return size < MAX_SIZE ? (int)size : MAX_SIZE;
}

bool is_plain_loop(const Node *node) {
    if (node->op == OP_REDUCE) return !rounds_once(node->compound->reduction);
    return op_has_regions(node->op) && node->op != OP_FILTER && node->op != OP_GROUP && node->op != OP_REDUCE_KEPT;
}

static void find_long_loop(Node *node, void *context) {
    *(bool *)context |= op_is_loop(node->op) && !is_plain_loop(node);
    for (int r = 0; op_is_loop(node->op) && r < node->compound->region_count; r++) {
        const Node *bound = node->compound->regions[r]->bound;
        if (!bound || !is_constant(bound) || bound->constant.u > MAX_UNROLLED_EXTENT) *(bool *)context = true;
    }
}

// A loop around other loops gains nothing from being unrolled.
bool is_unrolled(Lowering *l, const Region *loop) {
    if (!is_counted(loop) || !is_plain_loop(loop->owner)) return false;
    bool has_long_loops = false;
    for (const Region *level = loop; level && !has_long_loops; level = next_level(level)) {
        if (!is_constant(level->bound) || level->bound->constant.u > MAX_UNROLLED_EXTENT) return false;
        each_node(level, find_long_loop, &has_long_loops);
    }
    return !has_long_loops &&
           size_of(l, loop) * loop->bound->constant.i <= (has_device(l) ? MAX_DEVICE_UNROLLED_SIZE : MAX_UNROLLED_SIZE);
}

int batch_of(Lowering *l, const Region *level) {
    bool has_long_loops = false;
    each_node(level, find_long_loop, &has_long_loops);
    int batch = has_long_loops ? 1 : MAX_BATCH;
    while (batch > 1 && batch * size_of(l, level) > MAX_BATCH_SIZE) batch /= 2;
    return batch;
}

typedef struct {
    const Region *first_level;
    bool has_arrays, has_unknown_size;
} Arrays;

static void note_array(Arrays *arrays, const Node *node) {
    if (node->rank == 0 || is_table(node)) return;
    arrays->has_arrays = true;
    for (int axis = 0; axis < node->rank; axis++)
        arrays->has_unknown_size |= !has_bound(node->shape[axis], arrays->first_level);
}

static void note_arrays(Node *node, void *context) {
    Arrays *arrays = context;
    note_array(arrays, node);
    // These need temporaries of that length.
    if (counts_keys(node) || op_is_bulk(node->op))
        arrays->has_unknown_size |= !has_bound(node->operands[0], arrays->first_level);
    if (!op_has_regions(node->op)) return;
    Nodes results = node->compound->results, params = last_region(node)->params;
    for (int i = 0; i < results.count; i++) note_array(context, results.items[i]);
    for (int i = 0; i < params.count; i++) note_array(context, params.items[i]);
}

static Arrays arrays_inside(const Node *nest) {
    Arrays arrays = {.first_level = nest->compound->regions[0]};
    for (int r = 0; r < nest->compound->region_count; r++) each_node(nest->compound->regions[r], note_arrays, &arrays);
    return arrays;
}

// So few elements could not keep the workers busy, where each of their long reductions can.
bool is_few_long_reductions(const Node *nest) {
    if (nest->op != OP_GENERATE || nest->compound->is_sweep || is_inside_nest(nest->region)) return false;
    int64_t elements = 1;
    bool is_long = false;
    for (int r = 0; r < nest->compound->region_count; r++) {
        if (nest->operands[r]->high > FEW_ELEMENTS || (elements *= nest->operands[r]->high) > FEW_ELEMENTS)
            return false;
        Nodes nodes = nest->compound->regions[r]->nodes;
        for (int i = 0; i < nodes.count; i++)
            is_long |= op_is_reduce(nodes.items[i]->op) && nodes.items[i]->compound->order != ORDER_SERIAL &&
                       nodes.items[i]->operands[0]->high > MAX_COST;
    }
    return is_long;
}

bool fits_kernel(const Node *nest) {
    return !is_few_long_reductions(nest) && !(nest->effects & EFFECT_ASKS_WORLD) && !nest->compound->ragged_count &&
           !arrays_inside(nest).has_unknown_size;
}

// Beside a GPU, an array is seldom on the host.
static bool reads_arrays(const Node *nest) {
    Nodes captures = nest->compound->captures;
    for (int i = 0; i < captures.count; i++)
        if (captures.items[i]->rank > 0 && captures.items[i]->op != OP_LITERAL) return true;
    return false;
}

bool is_tiny(Lowering *l, const Node *nest) {
    if (has_device(l) && reads_arrays(nest)) return false;
    int64_t work = size_of(l, last_region(nest));
    for (int r = 0; r < nest->compound->region_count; r++) {
        const Node *extent = nest->operands[r];
        if (extent->high > TINY_WORK || work > TINY_WORK || has_loops(nest->compound->regions[r])) return false;
        work *= extent->high;
    }
    return work <= TINY_WORK && !arrays_inside(nest).has_arrays;
}

typedef struct {
    const Node *nest;
    int first;
    bool is_flat;
} Collapse;

static bool is_collapsed_index(const Collapse *collapse, const Node *node) {
    return node->op == OP_PARAM && node->region->owner == collapse->nest &&
           level_number(node->region) >= collapse->first;
}

static void refuse_indices(Collapse *collapse, Node *const *nodes, int count) {
    for (int i = 0; i < count; i++) collapse->is_flat &= !is_collapsed_index(collapse, nodes[i]);
}

// The indices may be the last ones of an array whose last lengths are the extents, since it is then read in sequence.
static void allow_access(Collapse *collapse, const Node *array, Node *const *indices) {
    const Compound *compound = collapse->nest->compound;
    int levels = compound->region_count - collapse->first, before = array->rank - levels;
    bool is_sequence = before >= 0;
    for (int k = 0; is_sequence && k < levels; k++) {
        const Region *level = compound->regions[collapse->first + k];
        is_sequence = indices[before + k] == level->params.items[0] &&
                      (k == 0 || known_equal(array->shape[before + k], level->bound));
    }
    refuse_indices(collapse, indices, is_sequence ? before : array->rank);
}

static void check_collapse(Node *node, void *context) {
    if (node->op == OP_INDEX)
        allow_access(context, node->operands[0], node->operands + 1);
    else
        refuse_indices(context, node->operands, node->operand_count);
    for (int r = 0; op_has_regions(node->op) && r < node->compound->region_count; r++)
        refuse_indices(context, node->compound->regions[r]->results.items, node->compound->regions[r]->results.count);
}

int collapsible_from(const Node *nest) {
    const Compound *compound = nest->compound;
    const Region *last = last_region(nest);
    int best = compound->region_count - 1;
    for (int first = best - 1; first >= 0 && compound->regions[first]->nodes.count == 0; first--) {
        Collapse collapse = {nest, first, true};
        each_node(last, check_collapse, &collapse);
        refuse_indices(&collapse, last->results.items, nest->op == OP_SCATTER ? 1 : last->results.count);
        if (nest->op == OP_SCATTER) allow_access(&collapse, nest, last->results.items + 1);
        if (collapse.is_flat) best = first;
    }
    return best;
}

static Inst *capped(Lowering *l, Inst *cost) { return write_binary(l->writer, OP_MIN, cost, integer(MAX_COST)); }

static Inst *cost_within(Lowering *l, const Region *region, const Region *first_level);

// `count` is NULL for a `while`.
static Inst *times(Lowering *l, Inst *cost, const Node *count, const Region *first_level) {
    // A GPU's choice between threads and teams turns on the inner lengths, so there a bound is better than a guess.
    bool is_known = count && (has_device(l) ? has_bound(count, first_level) : is_outside(count, first_level));
    Inst *factor = is_known ? capped(l, write_binary_with(l->writer, OP_MAX, bound_before(l, count, first_level), 1))
                            : integer(ASSUMED_EXTENT);
    return capped(l, write_binary(l->writer, OP_MUL, cost, factor));
}

static Inst *repeated_cost(Lowering *l, const Region *region, const Region *first_level) {
    Inst *cost = cost_within(l, region, first_level);
    return is_loop_region(region) ? times(l, cost, region->bound, first_level) : cost;
}

static Inst *bulk_cost(Lowering *l, const Node *node, const Region *first_level) {
    Inst *cost = times(l, integer(own_cost(node)), node->operands[0], first_level);
    for (int axis = 0; node->op == OP_MATMUL && axis < node->rank; axis++)
        cost = times(l, cost, node->shape[axis], first_level);
    return cost;
}

static Inst *cost_within(Lowering *l, const Region *region, const Region *first_level) {
    int64_t own = 1;
    Inst *inner = next_level(region) ? repeated_cost(l, next_level(region), first_level) : integer(0);
    for (int i = 0; i < region->nodes.count; i++) {
        const Node *node = region->nodes.items[i];
        own += own_cost(node);
        if (op_is_bulk(node->op)) inner = write_binary(l->writer, OP_ADD, inner, bulk_cost(l, node, first_level));
        for (int r = 0; op_has_regions(node->op) && r < (node->op == OP_IF ? 2 : 1); r++)
            inner = write_binary(l->writer, OP_ADD, inner, repeated_cost(l, node->compound->regions[r], first_level));
    }
    return capped(l, write_binary(l->writer, OP_ADD, inner, integer(own)));
}

Inst *cost_of(Lowering *l, const Region *level) { return cost_within(l, level, level->owner->compound->regions[0]); }
