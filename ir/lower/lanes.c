// Chooses which loops to vectorise. Any level can be, with whatever is inside it, so long as the lengths of the nests
// and arrays inside are the same in every lane. An innermost level always is. An outer one is, if that reads memory at
// least as well as vectorising the loops inside it would: so column sums go across columns, and row sums along rows,
// unless the rows turn out to be short.
#include "ir/lower/plan.h"

enum {
    LONG_CHAIN = 12,
    NESTED_BODY = 28,
    SMALL_BODY = 12,
    MEDIUM_BODY = 48,
    LARGE_BODY = 200,
    MISS_COST = 4,
    ASSUMED_STEPS = 16
};

typedef struct {
    Lowering *l;
    Lanes *lanes;
    bool has_changed, is_impossible, is_collapsed;
    int narrowest; // the bytes of the narrowest float that varies, or 0
    int widest;    // the bytes of the widest element that is read
    bool has_loops, has_row_sums, has_long_level;
    bool has_planes;               // arrays made inside with two axes that may be long, too large to copy for each lane
    bool has_long_misses;          // in a loop that cannot be seen to be short before the level starts
    double outer_cost, inner_cost; // of accesses that would not be contiguous, and of reducing across lanes
} Survey;

static bool is_varying(const Lanes *lanes, const Node *node) { return map_get(&lanes->varying, node) != NULL; }

bool varies(const Lowering *l, const Node *node) { return l->lanes && is_varying(l->lanes, node); }

int natural_lanes(const Lowering *l, FbType type) {
    return has_device(l) ? 1 : l->target.vector_bytes / fb_type_size(type);
}

static void mark(Survey *survey, const Node *node, bool does_vary) {
    if (node->rank > 0 && !is_table(node)) does_vary = true; // an array made inside has a copy for each lane
    int long_axes = 0;
    for (int axis = 0; axis < node->rank; axis++) long_axes += node->shape[axis]->high > SHORT_EXTENT;
    survey->has_planes |= long_axes > 1 && !is_table(node);
    if (!does_vary || is_varying(survey->lanes, node)) return;
    map_put(&survey->lanes->varying, node, survey);
    survey->has_changed = true;
}

static bool any_varying(const Survey *survey, Node *const *nodes, int count) {
    for (int i = 0; i < count; i++)
        if (is_varying(survey->lanes, nodes[i])) return true;
    return false;
}

static void mark_region(Survey *survey, const Region *region);

static void mark_control(Survey *survey, const Node *node) {
    const Compound *compound = node->compound;
    const Region *last = last_region(node);
    int first = node->op == OP_FOR;
    bool lanes_part = is_varying(survey->lanes, node->op == OP_WHILE ? LAST(last->results) : node->operands[0]);
    for (int i = 0; i < compound->results.count; i++) {
        bool does_vary = lanes_part || is_varying(survey->lanes, last->results.items[i]);
        does_vary |= is_varying(survey->lanes,
                                node->op == OP_IF ? compound->regions[0]->results.items[i] : node->operands[first + i]);
        mark(survey, compound->results.items[i], does_vary);
        survey->is_impossible |=
            any_varying(survey, compound->results.items[i]->shape, compound->results.items[i]->rank);
        if (node->op != OP_IF) mark(survey, last->params.items[first + i], does_vary);
    }
}

static void mark_node(Survey *survey, const Node *node) {
    // Of the loops that are whole algorithms, only a scan can run side by side with others.
    if (node->op == OP_SCAN)
        survey->is_impossible |= is_varying(survey->lanes, node->operands[0]);
    else
        survey->is_impossible |= op_is_loop(node->op) && !is_plain_loop(node);
    Node *same = value_in(survey->lanes->middle, node);
    if (same) {
        mark(survey, node, is_varying(survey->lanes, same));
        return;
    }
    if (!op_has_regions(node->op)) {
        bool is_check = node->op == OP_CHECK;
        mark(survey, node, any_varying(survey, node->operands + is_check, is_check ? 1 : node->operand_count));
        return;
    }
    const Compound *compound = node->compound;
    if (!op_is_nest(node->op)) mark_control(survey, node);
    for (int r = 0; r < compound->region_count; r++) mark_region(survey, compound->regions[r]);
    if (!op_is_nest(node->op)) {
        mark_control(survey, node);
        return;
    }
    Nodes yielded = last_region(node)->results;
    survey->is_impossible |= any_varying(survey, node->operands, compound->region_count);
    for (int i = 0; i < yielded.count; i++) survey->is_impossible |= yielded.items[i]->rank > 0;
    mark(survey, node, any_varying(survey, yielded.items, yielded.count));
    for (int i = 0; i < compound->results.count; i++) mark(survey, compound->results.items[i], true);
}

static void mark_region(Survey *survey, const Region *region) {
    for (int i = 0; i < region->nodes.count; i++) mark_node(survey, region->nodes.items[i]);
}

static bool mentions(const Node *node, const Node *index, int depth) {
    if (!node->region || node->region->depth < index->region->depth) return false;
    if (depth == 0 || !(op_is_scalar(node->op) || node->op == OP_INDEX || node->op == OP_CHECK)) return node == index;
    for (int i = 0; i < node->operand_count; i++)
        if (mentions(node->operands[i], index, depth - 1)) return true;
    return false;
}

// Whether an access moves further than `reach` elements a step, or jumps about, as `loop` runs.
static bool misses(Lowering *l, Node *const *indices, int rank, const Region *loop, int reach) {
    const Node *index = loop->params.items[0];
    for (int axis = 0; axis < rank; axis++) {
        Affine form = {0};
        if (!affine_in(middle_of(l, loop), &form, indices[axis], 1)) return true;
        int64_t factor = affine_take(&form, index);
        if (factor != 0 && (axis < rank - 1 || factor > reach || factor < -1)) return true;
        for (int i = 0; i < form.count; i++)
            if (mentions(form.terms[i].atom, index, 4)) return true;
    }
    return false;
}

static bool can_use_lanes(const Region *loop) {
    if (loop->kind != REGION_LEVEL) return false;
    const Node *nest = loop->owner;
    return nest->op == OP_SCATTER ? nest->compound->is_distinct : nest->compound->order != ORDER_SERIAL;
}

// How often a loop's body runs for each index of the level in question.
static double weight_of(const Survey *survey, const Region *loop) {
    double weight = 1;
    for (; loop->depth > survey->lanes->level->depth; loop = loop->parent)
        if (is_loop_region(loop) && !is_unrolled(survey->l, loop)) weight *= ASSUMED_STEPS;
    return weight;
}

// `loop` is the innermost one around the access that is not unrolled, or NULL if that is the level in question.
static void count_access(Survey *survey, Node *const *indices, int rank, const Region *loop, bool is_private) {
    if (!is_private && misses(survey->l, indices, rank, survey->lanes->level, 1)) survey->lanes->is_contiguous = false;
    if (!loop) return;
    double cost = MISS_COST * weight_of(survey, loop);
    // Every other element takes only a shuffle.
    if (!can_use_lanes(loop) || misses(survey->l, indices, rank, loop, 2)) survey->inner_cost += cost;
    if (is_private || !misses(survey->l, indices, rank, survey->lanes->level, 1)) return;
    survey->outer_cost += cost;

    Node *extent = loop->bound;
    if (!extent || !is_outside(extent, survey->lanes->level) || extent->low > SHORT_EXTENT)
        survey->has_long_misses = true;
    else if (!survey->lanes->short_extents.count || LAST(survey->lanes->short_extents) != extent)
        PUSH(survey->lanes->short_extents, extent);
    survey->has_row_sums |= op_is_reduce(loop->owner->op);
}

static const Region *innermost(Survey *survey, const Region *region, const Region *loop) {
    if (!is_loop_region(region) || is_unrolled(survey->l, region)) return loop;
    survey->has_loops = true;
    survey->has_long_level |= can_use_lanes(region) && region->bound->high > SHORT_EXTENT;
    if (op_is_reduce(region->owner->op)) survey->inner_cost += weight_of(survey, region);
    return region;
}

static void note_type(Survey *survey, const Node *node) {
    int size = fb_type_size(node->type);
    if (!is_varying(survey->lanes, node)) return;
    if (fb_is_float(node->type) && (!survey->narrowest || size < survey->narrowest)) survey->narrowest = size;
    if (node->op == OP_INDEX && size < 4) survey->lanes->is_contiguous = false;
    if (node->op == OP_INDEX && size > survey->widest) survey->widest = size;
}

static void count_region(Survey *survey, const Region *region, const Region *loop) {
    for (int i = 0; i < region->nodes.count; i++) {
        const Node *node = region->nodes.items[i];
        note_type(survey, node);
        if (node->op == OP_INDEX)
            count_access(survey, node->operands + 1, node->operand_count - 1, loop,
                         is_varying(survey->lanes, node->operands[0]));
        const Region *inner = loop;
        for (int r = 0; op_has_regions(node->op) && r < node->compound->region_count; r++) {
            inner = innermost(survey, node->compound->regions[r], inner);
            count_region(survey, node->compound->regions[r], inner);
        }
    }
}

// The nest's own levels from the one in question on, and its store.
static void count_levels(Survey *survey) {
    const Region *level = survey->lanes->level, *loop = NULL;
    const Node *nest = level->owner;
    Node *indices[FB_MAX_RANK];
    for (int r = 0; r < nest->compound->region_count; r++) {
        const Region *region = nest->compound->regions[r];
        indices[r] = region->params.items[0];
        if (region->depth < level->depth) continue;
        if (region != level) loop = innermost(survey, region, loop);
        count_region(survey, region, loop);
    }
    if (nest->op == OP_GENERATE) count_access(survey, indices, nest->compound->region_count, loop, false);
    if (nest->op == OP_SCATTER) count_access(survey, last_region(nest)->results.items + 1, nest->rank, loop, false);
}

typedef struct {
    Map lengths;
    int longest;
} Chains;

static void follow_chain(Node *node, void *context) {
    Chains *chains = context;
    int length = 0;
    for (int i = 0; i < node->operand_count; i++) {
        const int *before = map_get(&chains->lengths, node->operands[i]);
        if (before && *before > length) length = *before;
    }
    length += op_is_scalar(node->op) && node->type != FB_I64 && node->op != OP_ADD;
    map_put(&chains->lengths, node, duplicate(&length, sizeof length));
    if (length > chains->longest) chains->longest = length;
}

// As in an elementary function. The processor can overlap such chains only if they are written side by side.
static bool has_long_chain(const Region *level) {
    Chains chains = {0};
    each_node(level, follow_chain, &chains);
    return chains.longest >= LONG_CHAIN;
}

// Several vectors at once hide latency and, around a loop, share its overheads. Where rows may be short, a second loop
// takes what that leaves.
static void choose_counts(const Survey *survey) {
    Lanes *lanes = survey->lanes;
    const Region *level = lanes->level;
    int bytes = survey->narrowest ? survey->narrowest : survey->widest, size = size_of(survey->l, level), vectors = 1;
    bool is_row = is_inside_nest(level->owner->region) || (level_number(level) > 0 && !survey->is_collapsed);
    if (lanes->short_extents.count)
        vectors = size <= SMALL_BODY ? 2 : 1;
    else if (survey->has_loops || op_is_reduce(level->owner->op))
        vectors = size <= (survey->has_loops ? NESTED_BODY : SMALL_BODY) ? 4 : size <= MEDIUM_BODY ? 2 : 1;
    if (!survey->has_loops && size <= LARGE_BODY && has_long_chain(level))
        vectors = size <= MEDIUM_BODY && !is_row ? 4 : 2;

    int natural = survey->l->target.vector_bytes / (bytes ? bytes : 8);
    natural = natural < MAX_LANES ? natural : MAX_LANES;
    lanes->count = natural * vectors < MAX_LANES ? natural * vectors : MAX_LANES;
    bool is_few = !survey->is_collapsed && is_constant(level->bound) && level->bound->constant.i >= natural;
    while (is_few && lanes->count > level->bound->constant.i) lanes->count /= 2;
    bool is_whole = is_constant(level->bound) && level->bound->constant.i % lanes->count == 0;
    if (is_row && !is_whole && !survey->has_loops && lanes->count > natural) lanes->narrow_count = natural;
}

Lanes *plan_lanes(Lowering *l, const Region *level, bool is_collapsed) {
    const Compound *compound = level->owner->compound;
    Survey survey = {.l = l, .lanes = NEW(Lanes), .has_changed = true, .is_collapsed = is_collapsed};
    survey.lanes->level = level;
    if (!is_collapsed) survey.lanes->middle = middle_of(l, level);
    for (int r = level_number(level); r < (is_collapsed ? compound->region_count : level_number(level) + 1); r++)
        mark(&survey, compound->regions[r]->params.items[0], true);
    while (survey.has_changed) {
        survey.has_changed = false;
        for (int r = level_number(level); r < compound->region_count; r++) mark_region(&survey, compound->regions[r]);
    }
    Nodes yielded = last_region(level->owner)->results;
    for (int i = 0; i < yielded.count; i++) survey.is_impossible |= yielded.items[i]->rank > 0;
    if (survey.is_impossible) return NULL;

    if (is_collapsed) survey.lanes->level = last_region(level->owner);
    survey.lanes->is_contiguous = true;
    count_levels(&survey);
    // Large code is not written twice where a loop inside could have the lanes instead.
    bool has_rival = survey.has_planes || (survey.outer_cost > 0 && survey.has_long_level);
    if (has_rival && size_of(l, level) > LARGE_BODY) return NULL;
    if (survey.outer_cost <= survey.inner_cost)
        survey.lanes->short_extents = (Nodes){0};
    else if (survey.has_long_misses || !survey.has_row_sums || size_of(l, level) > LARGE_BODY)
        return NULL;
    choose_counts(&survey);
    return survey.lanes;
}

Lanes *lanes_of_function(Lowering *l, const Region *body, int count) {
    Survey survey = {.l = l, .lanes = NEW(Lanes)};
    survey.lanes->count = count;
    for (int i = 0; i < body->params.count; i++) mark(&survey, body->params.items[i], true);
    while (survey.has_changed) {
        survey.has_changed = false;
        mark_region(&survey, body);
    }
    REQUIRE(!survey.is_impossible);
    return survey.lanes;
}
