// Arrays are index functions until something needs them stored. A generate is inlined if that repeats only cheap work
// and changes nothing that can be seen. Producers are decided before their readers, and an inlined one adds its cost
// to the regions that read it, so a chain of cheap arrays is stored once it is no longer cheap.
#include "ir/passes/storing.h"

#include "ir/passes/rewrite.h"

#include <limits.h>

enum {
    TRIVIAL_COST = 2,  // no more than reading a stored array
    CHEAP_COST = 8,    // worth repeating to save a pass over memory
    REDUCED_COST = 64, // worth repeating so that a few reductions need no memory
    PAIRING_COST = 96, // likewise, where that memory would grow as the square of the data
    MAX_REDUCTIONS = 3,
    MIN_BLOCK = 32, // elements; fewer are kept in registers
    MAX_BLOCK = 256,
    LONG_EXTENT = 1024,
    REPEAT_BUDGET = 32,  // for all the reads of one array together
    ASSUMED_EXTENT = 64, // of a loop whose length is not known
    MAX_COST = 1 << 24,
    MAX_INLINED_SIZE = 1500, // nodes; beyond it, a pass over memory is cheap beside the work and spares LLVM
};

// One run of a region, with what has been inlined into it.
typedef struct {
    int cost, size;
    bool can_fail, has_free_order, has_sweep;
    int deadline; // the position at which an array that it reads may be overwritten
} Work;

typedef struct {
    int position; // in program order
    Nodes reads;  // of a generate's results
    bool is_needed_whole;
    VECTOR(int) handovers; // the positions, ascending, where this array may be given up to be written in place
} Facts;

typedef struct {
    const bool *live;
    Facts *facts;
    Map works;
    Storing *storing;
    int position;
    Target target;
} Chooser;

Node *generate_read_by(const Node *node) {
    if (node->op != OP_INDEX) return NULL;
    Node *producer = producer_of(node->operands[0]);
    return producer->op == OP_GENERATE ? producer : NULL;
}

static void need_whole(Chooser *chooser, Node *value) {
    if (value->rank > 0) chooser->facts[producer_of(value)->id].is_needed_whole = true;
}

static void hand_over(Chooser *chooser, Node *value, int position) {
    if (value->rank == 0 || !chooser->live[value->id]) return;
    need_whole(chooser, value);
    PUSH(chooser->facts[value->id].handovers, position);
}

static void survey(Chooser *chooser, const Region *region) {
    for (int i = 0; i < region->nodes.count; i++) {
        Node *node = region->nodes.items[i];
        if (!chooser->live[node->id]) continue;
        int position = chooser->facts[node->id].position = ++chooser->position;
        Node *generate = generate_read_by(node);
        if (generate) PUSH(chooser->facts[generate->id].reads, node);
        for (int k = 0; node->op != OP_INDEX && k < node->operand_count; k++) {
            if (op_is_bulk(node->op))
                need_whole(chooser, node->operands[k]);
            else
                hand_over(chooser, node->operands[k], position);
        }
        for (int r = 0; op_has_regions(node->op) && r < node->compound->region_count; r++)
            survey(chooser, node->compound->regions[r]);
    }
    int end = ++chooser->position;
    for (int i = 0; i < region->results.count; i++) hand_over(chooser, region->results.items[i], end);
}

void place_levels(const Node *read, Region **places) {
    const Node *generate = generate_read_by(read);
    int depth = generate->region->depth, levels = generate->compound->region_count;
    bool is_safe = true;
    for (int level = 0; level < levels; level++) {
        Node *index = read->operands[1 + level];
        if (index->region && index->region->depth > depth) depth = index->region->depth;

        // An index may be in range only thanks to a check that passes when the loops between are empty.
        is_safe = is_safe && level < levels - 1 && known_in_range(index, generate->operands[level], NULL);
        Region *place = read->region;
        while (is_safe && place->depth > depth && place->kind == REGION_LEVEL) place = place->parent;
        places[level] = place;
    }
}

static Work *work_of(Chooser *chooser, const Region *region) {
    Work *work = map_get(&chooser->works, region);
    if (work) return work;
    work = NEW(Work);
    work->deadline = INT_MAX;
    map_put(&chooser->works, region, work);
    return work;
}

static void add_work(Work *total, Work part, int64_t times) {
    int64_t cost = total->cost + part.cost * times, size = (int64_t)total->size + part.size;
    total->cost = cost < MAX_COST ? (int)cost : MAX_COST;
    total->size = size < MAX_COST ? (int)size : MAX_COST;
    total->can_fail |= part.can_fail;
    total->has_free_order |= part.has_free_order;
    total->has_sweep |= part.has_sweep;
    if (part.deadline < total->deadline) total->deadline = part.deadline;
}

static bool mentions(const Node *node, const Node *param, int depth) {
    for (int i = 0; depth > 0 && op_is_scalar(node->op) && i < node->operand_count; i++)
        if (mentions(node->operands[i], param, depth - 1)) return true;
    return node == param;
}

// How a read's index moves with one loop's.
typedef enum { MOVES_NOT, MOVES_SOMEHOW, MOVES_DOWN, MOVES_UP } Movement;

// Whether a position is made of loop indices as a row-major one is: (i * m + j) * p + k, with j < m and k < p.
static bool is_packed(const Node *position) {
    if (position->op != OP_ADD) return position->op == OP_PARAM;
    const Node *rows = position->operands[0];
    Node *column = position->operands[1];
    return rows->op == OP_MUL && column->op == OP_PARAM && known_in_range(column, rows->operands[1], NULL) &&
           is_packed(rows->operands[0]);
}

// The position that the indices up to `axis` spell between them, if the last is its remainder; or else that index.
static const Node *position_of(Node *const *indices, int axis) {
    const Node *index = indices[axis], *before = axis > 0 ? indices[axis - 1] : index;
    if (before->op == OP_REM) before = before->operands[0];
    bool is_split = index->op == OP_REM && before->op == OP_QUOT && before->operands[0] == index->operands[0];
    return is_split ? index->operands[0] : index;
}

// UP and DOWN are certain: the index is affine in this loop's and in nothing else that changes while the generate's
// array lives. SOMEHOW is a guess that no element is read twice, for a reshaped array.
static Movement movement(Node *const *indices, int axis, const Region *loop, const Region *home) {
    Node *index = indices[axis];
    const Node *param = loop->params.items[0], *position = position_of(indices, axis);
    Affine form = {0};
    if (!affine_add(&form, index, 1, AFFINE_WRAPPING)) return MOVES_NOT;
    int64_t factor = affine_take(&form, param);
    bool is_alone = true;
    for (int i = 0; i < form.count; i++)
        is_alone &= !form.terms[i].atom->region || form.terms[i].atom->region->depth <= home->depth;
    if (factor != 0 && is_alone) return factor > 0 ? MOVES_UP : MOVES_DOWN;
    return is_packed(position) && mentions(position, param, 3 * FB_MAX_RANK) ? MOVES_SOMEHOW : MOVES_NOT;
}

// How one level of a generate would run if it were inlined at a read.
typedef struct {
    bool repeats, surely_once, in_order;
} Visit;

static Visit visit_of(const Node *read, const Region *place, int level) {
    const Region *home = generate_read_by(read)->region;
    Visit visit = {.surely_once = true, .in_order = true};
    int inner_axis = level + 1;
    for (const Region *loop = place; loop && loop != home; loop = loop->parent) {
        // Keys that are counted are then computed again. The values of such a group are floats.
        REQUIRE(loop->owner);
        if (counts_keys(loop->owner) && !fb_is_float(read->type)) {
            visit.repeats = true;
            visit.surely_once = false;
        }
        if (!is_loop_region(loop) || (loop->bound && loop->bound->high <= 1)) continue;
        // Work that goes into a sequential loop stops being parallel, which is as bad as repeating it.
        bool is_sequential =
            loop->kind != REGION_LEVEL || (loop->owner->op == OP_SCATTER && !loop->owner->compound->is_distinct);
        Movement best = MOVES_NOT;
        int best_axis = 0;
        for (int axis = 0; loop->kind != REGION_WHILE && axis <= level; axis++) {
            Movement moves = movement(read->operands + 1, axis, loop, home);
            if (moves <= best) continue;
            best = moves;
            best_axis = axis;
        }
        visit.repeats |= best == MOVES_NOT || (is_sequential && !is_inside_nest(home));
        visit.surely_once &= best >= MOVES_DOWN;
        visit.in_order &= best == MOVES_UP && best_axis < inner_axis;
        inner_axis = best_axis;
    }
    return visit;
}

static bool same_element(const Node *a, const Node *b) {
    bool same = a->region == b->region && a->operand_count == b->operand_count;
    for (int i = 1; same && i < a->operand_count; i++) same = a->operands[i] == b->operands[i];
    return same;
}

// The parts of a tuple that are read at one place are computed together.
static Nodes distinct_reads(Nodes reads) {
    Nodes distinct = {0};
    for (int i = 0; i < reads.count; i++) {
        bool is_new = true;
        for (int k = 0; is_new && k < distinct.count && k < REPEAT_BUDGET; k++)
            is_new = !same_element(reads.items[i], distinct.items[k]);
        if (is_new) PUSH(distinct, reads.items[i]);
    }
    return distinct;
}

static const char FREE_SUM[] = "it holds a free reduction, which must not be repeated";
static const char CAN_FAIL[] = "it can fail, and is not read once in order";

static const char *obstacle_at(Chooser *chooser, const Node *read, Work whole) {
    const Compound *compound = generate_read_by(read)->compound;
    if (chooser->facts[read->id].position >= whole.deadline) return "it reads an array that is then written in place";
    // Only a map's own reductions are swept by rows. For any other, every rank would need all the rows.
    const Node *reader = read->region->owner;
    if (whole.has_sweep && !(reader && reader->op == OP_GENERATE && !is_inside_nest(reader->region)))
        return "it reduces down columns";
    Region *places[FB_MAX_RANK] = {NULL};
    place_levels(read, places);
    int repeated_cost = 0;
    for (int level = 0; level < compound->region_count; level++) {
        const Work *work = work_of(chooser, compound->regions[level]);
        Visit visit = visit_of(read, places[level], level);
        // A free sum may differ each time that it runs, and a name has one value, so it is never recomputed.
        if (work->has_free_order && !visit.surely_once) return FREE_SUM;
        // An operation reports its lowest failing index, so it must meet its indices in order.
        if (work->can_fail && !visit.in_order) return CAN_FAIL;
        if (visit.repeats) repeated_cost += work->cost;
    }
    return repeated_cost <= CHEAP_COST ? NULL : "it is costly, and is read repeatedly or by a sequential loop";
}

// Such as f[i, 0], f[i, 1] and f[i, 2]: no element twice, and the work of the row done once.
static bool are_of_one_row(Nodes reads) {
    int last = reads.items[0]->operand_count - 1;
    for (int i = 0; i < reads.count; i++) {
        const Node *read = reads.items[i];
        if (read->operand_count != last + 1) return false;
        if (read->region != reads.items[0]->region || !is_constant(read->operands[last])) return false;
        for (int axis = 1; axis < last; axis++)
            if (read->operands[axis] != reads.items[0]->operands[axis]) return false;
    }
    return reads.count <= REPEAT_BUDGET;
}

// Whether a few reductions are all that read an array, which might be as large as the program's data.
static bool is_only_reduced(const Node *generate, Nodes reads) {
    for (int i = 0; i < reads.count; i++) {
        const Region *outermost = reads.items[i]->region;
        while (outermost != generate->region && outermost->parent != generate->region) outermost = outermost->parent;
        if (outermost == generate->region ||
            !(op_is_reduce(outermost->owner->op) || outermost->owner->op == OP_REDUCE_KEPT))
            return false;
    }
    return reads.count <= MAX_REDUCTIONS && !is_inside_nest(generate->region);
}

typedef struct {
    const Compound *generate;
    bool is_outer;
} Pairing;

static void note_pairing(Node *node, void *context) {
    Pairing *pairing = context;
    bool uses_both = node->op == OP_INDEX;
    for (int level = 0; uses_both && level < 2; level++) {
        uses_both = false;
        for (int i = 1; i < node->operand_count; i++)
            uses_both |= mentions(node->operands[i], pairing->generate->regions[level]->params.items[0], 3);
    }
    pairing->is_outer &= !uses_both;
}

// Whether it pairs each row of one long array with each of another, only for a few reductions. It is then far larger
// than the program's data.
static bool is_reduced_pairing(const Node *generate, Nodes reads) {
    const Compound *compound = generate->compound;
    Pairing pairing = {compound, compound->region_count >= 2 && reads.count <= MAX_REDUCTIONS};
    for (int level = 0; pairing.is_outer && level < 2; level++)
        pairing.is_outer = generate->operands[level]->high > LONG_EXTENT;
    for (int i = 0; i < reads.count; i++)
        pairing.is_outer &= reads.items[i]->region->owner && op_is_reduce(reads.items[i]->region->owner->op);
    if (pairing.is_outer) each_node(compound->regions[0], note_pairing, &pairing);
    return pairing.is_outer;
}

// A small block that a nest takes from a larger array costs next to nothing to keep, and is then gathered only once.
static bool is_block(const Node *generate) {
    int64_t elements = 1;
    for (int level = 0; level < generate->compound->region_count; level++) {
        const Node *extent = generate->operands[level];
        if (!is_constant(extent) || extent->constant.u > MAX_BLOCK || (elements *= extent->low) > MAX_BLOCK)
            return false;
    }
    return generate->compound->region_count > 1 && elements >= MIN_BLOCK && is_inside_nest(generate->region);
}

// Whether a nest makes a long row only to pass over it twice. On a GPU it would have to go to memory and back.
static bool is_row_read_twice(const Node *generate, Nodes reads) {
    return reads.count == 2 && is_inside_nest(generate->region) && generate->compound->region_count == 1 &&
           generate->operands[0]->high > MAX_BLOCK && reads.items[0]->region != reads.items[1]->region;
}

// Why the generate must not be inlined, or NULL.
static const char *obstacle(Chooser *chooser, const Node *generate, Nodes reads, Work whole) {
    if (generate->effects & EFFECT_ASSERTS) return "it holds an assert";
    if (generate->effects & EFFECT_ASKS_WORLD) return "it reads the clock or entropy";
    if (!yields_scalars(generate)) return "its rows differ in shape, or their lengths are known only by running it";
    if (whole.size > MAX_INLINED_SIZE) return "its code is large";
    bool is_whole = chooser->facts[generate->id].is_needed_whole;
    if (is_whole || (reads.count > 1 && (whole.can_fail || !are_of_one_row(reads)))) {
        if (whole.can_fail || whole.has_free_order) return whole.can_fail ? CAN_FAIL : FREE_SUM;
        bool is_cheap = !is_whole && whole.cost <= CHEAP_COST && whole.cost * (int64_t)reads.count <= REPEAT_BUDGET;
        is_cheap &= reads.count <= MAX_REDUCTIONS || !is_block(generate);
        is_cheap |= !is_whole && whole.cost <= REDUCED_COST && is_only_reduced(generate, reads);
        is_cheap |=
            !is_whole && whole.cost <= REDUCED_COST && chooser->target.warp > 0 && is_row_read_twice(generate, reads);
        is_cheap |= !is_whole && whole.cost <= PAIRING_COST && is_reduced_pairing(generate, reads);
        if (!is_cheap && whole.cost > TRIVIAL_COST) return "it is costly, and is read in several places";
    }
    const char *found = NULL;
    for (int i = 0; !found && i < reads.count; i++) found = obstacle_at(chooser, reads.items[i], whole);
    return found;
}

static void decide(Chooser *chooser, const Node *generate) {
    const Compound *compound = generate->compound;
    const Facts *facts = &chooser->facts[generate->id];
    Work whole = {.deadline = INT_MAX};
    for (int level = 0; level < compound->region_count; level++)
        add_work(&whole, *work_of(chooser, compound->regions[level]), 1);

    Nodes reads = distinct_reads(facts->reads);
    const char *reason = obstacle(chooser, generate, reads, whole);
    bool is_inlined = !reason;
    chooser->storing[generate->id] = (Storing){is_inlined, facts->is_needed_whole ? "it is needed whole" : reason};
    for (int i = 0; is_inlined && i < reads.count; i++) {
        Region *places[FB_MAX_RANK] = {NULL};
        place_levels(reads.items[i], places);
        for (int level = 0; level < compound->region_count; level++)
            add_work(work_of(chooser, places[level]), *work_of(chooser, compound->regions[level]), 1);
    }
}

// Reading an array after it has been handed over would force a copy of it, so a read must not be delayed past that.
static int deadline_of(const Chooser *chooser, const Node *read) {
    const Node *array = read->operands[0];
    const Facts *facts = &chooser->facts[array->id];
    int low = 0, high = facts->handovers.count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (facts->handovers.items[middle] < chooser->facts[read->id].position)
            low = middle + 1;
        else
            high = middle;
    }
    return array->op == OP_INPUT || low == facts->handovers.count ? INT_MAX : facts->handovers.items[low];
}

static Work own_work(const Chooser *chooser, const Node *node) {
    Work work = {.cost = own_cost(node), .size = 1, .can_fail = node->op == OP_CHECK, .deadline = INT_MAX};
    bool is_index_arithmetic = node->type == FB_I64 && (node->op == OP_ADD || node->op == OP_SUB || node->op == OP_MUL);
    if (is_index_arithmetic && node->region->params.count && mentions(node, node->region->params.items[0], 1))
        work.cost = 0;
    if (op_has_compound(node->op)) work.has_free_order = node->compound->order == ORDER_FREE;
    work.has_sweep = chooser->target.has_ranks && reads_columns(node);
    if (op_is_bulk(node->op)) work.cost *= ASSUMED_EXTENT;
    if (node->op == OP_LITERAL) work.cost = node->operand_count < MAX_COST ? node->operand_count : MAX_COST;
    if (node->op != OP_INDEX) return work;

    const Node *generate = generate_read_by(node);
    if (generate && chooser->storing[generate->id].is_inlined)
        work.cost = 0;
    else
        work.deadline = deadline_of(chooser, node);
    return work;
}

static void weigh(Chooser *chooser, const Region *region) {
    for (int i = 0; i < region->nodes.count; i++) {
        const Node *node = region->nodes.items[i];
        if (!chooser->live[node->id]) continue;
        Work work = own_work(chooser, node);
        int64_t times = 1;
        for (int r = 0; op_has_regions(node->op) && r < node->compound->region_count; r++)
            weigh(chooser, node->compound->regions[r]);
        for (int r = 0; op_has_regions(node->op) && r < node->compound->region_count; r++) {
            const Region *inner = node->compound->regions[r];
            if (is_loop_region(inner) && times < MAX_COST)
                times *= inner->bound && inner->bound->high < ASSUMED_EXTENT && inner->bound->high > 0
                             ? inner->bound->high
                             : ASSUMED_EXTENT;
            add_work(&work, *work_of(chooser, inner), times);
        }
        if (node->op == OP_GENERATE) decide(chooser, node);
        if (node->op != OP_GENERATE || chooser->storing[node->id].why_stored)
            add_work(work_of(chooser, region), work, 1);
    }
}

Storing *choose_storing(const Graph *graph, const bool *live, Target target) {
    Chooser chooser = {.live = live, .target = target, .facts = NEW_ARRAY(Facts, graph->node_count + 1)};
    chooser.storing = NEW_ARRAY(Storing, graph->node_count + 1);
    survey(&chooser, graph->top);
    weigh(&chooser, graph->top);
    return chooser.storing;
}
