// Chooses which loops to vectorise. Any level can be, with whatever is inside it, so long as the lengths of the nests
// and arrays inside are the same in every lane. An innermost level always is. An outer one is, if that reads memory at
// least as well as vectorising the loops inside it would: so column sums go across columns, and row sums along rows,
// unless the rows turn out to be short.
#include "ir/lower/lowering.h"

enum { SMALL_BODY = 12, MEDIUM_BODY = 48, LARGE_BODY = 200 };

typedef struct {
    Lowering *l;
    Lanes *lanes;
    bool has_changed, is_impossible;
    int narrowest; // the bytes of the narrowest float that varies, or 0
    int widest;    // the bytes of the widest element that is read
    bool has_loops, has_row_sums;
    bool has_long_misses;           // in a loop that cannot be seen to be short before the level starts
    int outer_misses, inner_misses; // accesses that would not be contiguous
} Survey;

static bool is_varying(const Lanes *lanes, const Node *node) { return map_get(&lanes->varying, node) != NULL; }

bool varies(const Lowering *l, const Node *node) { return l->lanes && is_varying(l->lanes, node); }

int natural_lanes(const Lowering *l, FbType type) { return l->target.vector_bytes / fb_type_size(type); }

static void mark(Survey *survey, const Node *node, bool does_vary) {
    if (node->rank > 0 && !is_table(node)) does_vary = true; // an array made inside has a copy for each lane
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
        if (node->op != OP_IF) mark(survey, last->params.items[first + i], does_vary);
    }
}

static void mark_node(Survey *survey, const Node *node) {
    // Of the loops that are whole algorithms, only a scan can run side by side with others.
    if (node->op == OP_SCAN)
        survey->is_impossible |= is_varying(survey->lanes, node->operands[0]);
    else
        survey->is_impossible |= op_is_loop(node->op) && !is_plain_loop(node);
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

// Whether an access leaves out elements, or jumps about, as `loop` runs.
static bool misses(Node *const *indices, int rank, const Region *loop) {
    const Node *index = loop->params.items[0];
    for (int axis = 0; axis < rank; axis++) {
        Affine form = {0};
        if (!affine_add(&form, indices[axis], 1, AFFINE_WRAPPING)) return true;
        int64_t factor = affine_take(&form, index);
        if (factor != 0 && (axis < rank - 1 || factor > 1 || factor < -1)) return true;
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

// `loop` is the innermost one around the access that is not unrolled, or NULL if that is the level in question.
static void count_access(Survey *survey, Node *const *indices, int rank, const Region *loop, bool is_private) {
    if (!loop) return;
    survey->inner_misses += !can_use_lanes(loop) || misses(indices, rank, loop);
    if (is_private || !misses(indices, rank, survey->lanes->level)) return;
    survey->outer_misses++;

    Node *extent = loop->bound;
    if (!extent || !is_outside(extent, survey->lanes->level) || extent->low > SHORT_EXTENT)
        survey->has_long_misses = true;
    else if (!survey->lanes->short_extents.count || LAST(survey->lanes->short_extents) != extent)
        PUSH(survey->lanes->short_extents, extent);
    survey->has_row_sums |= loop->owner->op == OP_REDUCE;
}

static const Region *innermost(Survey *survey, const Region *region, const Region *loop) {
    if (!is_loop_region(region) || is_unrolled(survey->l, region)) return loop;
    survey->has_loops = true;
    return region;
}

static void note_type(Survey *survey, const Node *node) {
    int size = fb_type_size(node->type);
    if (!is_varying(survey->lanes, node)) return;
    if (fb_is_float(node->type) && (!survey->narrowest || size < survey->narrowest)) survey->narrowest = size;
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

// Short bodies take several vectors at once, which hides latency and, around a loop, uses whole cache lines.
static int choose_count(const Survey *survey) {
    int bytes = survey->narrowest ? survey->narrowest : survey->widest;
    int count = survey->l->target.vector_bytes / (bytes ? bytes : 8), size = size_of(survey->l, survey->lanes->level);
    bool accumulates = survey->has_loops || survey->lanes->level->owner->op == OP_REDUCE;
    if (survey->lanes->short_extents.count)
        count *= size <= SMALL_BODY ? 2 : 1;
    else if (size <= SMALL_BODY)
        count *= accumulates ? 4 : 2;
    else if (size <= MEDIUM_BODY && accumulates)
        count *= 2;
    return count < MAX_LANES ? count : MAX_LANES;
}

Lanes *plan_lanes(Lowering *l, const Region *level, bool is_collapsed) {
    const Compound *compound = level->owner->compound;
    Survey survey = {.l = l, .lanes = NEW(Lanes), .has_changed = true};
    survey.lanes->level = level;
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
    count_levels(&survey);
    if (survey.outer_misses <= survey.inner_misses)
        survey.lanes->short_extents = (Nodes){0};
    else if (survey.has_long_misses || !survey.has_row_sums || size_of(l, level) > LARGE_BODY)
        return NULL;
    survey.lanes->count = choose_count(&survey);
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
