// A thread is given one position of a nest, and works out its indices from that.
#include "ir/lower/device/device.h"

static Region *level_at(Levels levels, int number) { return levels.nest->compound->regions[number]; }

Inst *count_of_levels(Lowering *l, Levels levels) {
    Inst *extents[FB_MAX_RANK];
    for (int r = levels.first; r < levels.end; r++) extents[r - levels.first] = inst_of(l, levels.nest->operands[r]);
    return checked_product(l, extents, levels.end - levels.first);
}

// A GPU divides in software, and 32 bits take a fraction of the time of 64.
static Inst *quotient_of(Lowering *l, Inst *position, Inst *extent, Inst *is_narrow) {
    if (is_known(extent)) return CONVERT(FB_I64, QUOT(CONVERT(FB_U64, position), CONVERT(FB_U64, extent)));
    Inst *quotient = VARIABLE(0, "quotient");
    WHEN (is_narrow) SET(quotient, CONVERT(FB_I64, QUOT(CONVERT(FB_U32, position), CONVERT(FB_U32, extent))));
    OTHERWISE () SET(quotient, QUOT(position, extent));
    return GET(quotient);
}

// Levels that can be one loop take (0, ..., 0, position), which addresses the same elements.
Inst **indices_at(Lowering *l, Levels levels, Inst *position) {
    Inst **indices = NEW_ARRAY(Inst *, levels.end);
    int last = levels.end - 1,
        flat = levels.end == levels.nest->compound->region_count ? collapsible_from(levels.nest) : last;
    if (flat < levels.first) flat = levels.first;
    for (int r = flat; r < last; r++) indices[r] = integer(0);
    for (int r = flat; r >= levels.first; r--) {
        Inst **index = &indices[r == flat ? last : r];
        *index = position;
        if (r == levels.first) break;
        Inst *extent = product_of(l, levels.nest->operands + r, r == flat ? levels.end - flat : 1);
        position = quotient_of(l, position, extent, LE(OR(position, extent), (int64_t)UINT32_MAX));
        *index = SUB(*index, MUL(position, extent));
    }
    return indices;
}

void enter_levels(Lowering *l, Levels levels, Inst *const *indices) {
    for (int r = levels.first; r < levels.end; r++) {
        lowered(l, level_at(levels, r)->params.items[0])->lane = uniform(indices[r]);
        lower_region(l, level_at(levels, r), (Nodes){0});
    }
}

void leave_levels(Lowering *l, Levels levels) {
    for (int r = levels.end - 1; r >= levels.first; r--) end_region(l, level_at(levels, r), (Nodes){0});
}

Lane *compute_element(Lowering *l, Levels levels, Inst *const *indices) {
    Nodes yielded = last_region(levels.nest)->results;
    Lane *values = NEW_ARRAY(Lane, yielded.count);
    enter_levels(l, levels, indices);
    for (int i = 0; i < yielded.count; i++) values[i] = lane_of(l, yielded.items[i]);
    leave_levels(l, levels);
    return values;
}

void sink_element(Lowering *l, const Traversal *traversal, const Lane *values, Inst *position) {
    Nodes yielded = last_region(traversal->nest)->results;
    for (int i = 0; i < yielded.count; i++) lowered(l, yielded.items[i])->lane = values[i];
    traversal->sink(l, traversal, uniform(position));
}

bool is_small_array(const Node *array) {
    int64_t elements = 1;
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t most = array->shape[axis]->high > 0 ? array->shape[axis]->high : 0;
        if (most > SMALL_ARRAY || (elements *= most) > SMALL_ARRAY) return false;
    }
    return true;
}

typedef struct {
    Lowering *l;
    bool is_heavy;
} Scales;

static void weigh_arrays(Scales *scales, Node *const *values, int count) {
    for (int i = 0; i < count; i++) scales->is_heavy |= !is_table(values[i]) && !is_small_array(values[i]);
}

static void weigh(Node *node, void *context) {
    Scales *scales = context;
    weigh_arrays(scales, &node, 1);
    if (op_has_regions(node->op)) weigh_arrays(scales, node->compound->results.items, node->compound->results.count);
    scales->is_heavy |=
        op_is_loop(node->op) && !(is_plain_loop(node) && is_unrolled(scales->l, node->compound->regions[0]));
}

bool is_heavy(Lowering *l, const Region *level) {
    // A row's assert runs even if the row is empty.
    Scales scales = {l, level != last_region(level->owner) && level->effects & EFFECT_ASSERTS};
    each_node(level, weigh, &scales);
    weigh_arrays(&scales, level->results.items, level->results.count);
    return scales.is_heavy;
}

int first_heavy(Lowering *l, Levels levels) {
    int number = levels.first;
    while (number < levels.end - 1 && !is_heavy(l, level_at(levels, number))) number++;
    return number;
}

bool is_plain_work(Lowering *l, Levels levels) {
    return !levels.nest->effects && !is_heavy(l, level_at(levels, first_heavy(l, levels))) &&
           yields_scalars(levels.nest);
}

int size_of_levels(Lowering *l, Levels levels) {
    int size = 0;
    for (int r = levels.first; r < levels.end - 1; r++) size += node_count_of(level_at(levels, r));
    return size + size_of(l, level_at(levels, levels.end - 1));
}
