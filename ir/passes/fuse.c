// Fusion: a read of an inlined generate is replaced by the generate's nest at that index. storing.c decides which.
#include "ir/passes/passes.h"
#include "ir/passes/rewrite.h"
#include "ir/passes/storing.h"

// An element of a generate that has been computed, so that the parts of a tuple share the work.
typedef struct {
    const Region *region;
    Node *indices[FB_MAX_RANK];
    Node **results;
} Element;

typedef struct {
    const Storing *storing;
    Map elements; // of each generate, a vector of them
} Fusion;

typedef VECTOR(Element) Elements;

enum { ELEMENTS_REMEMBERED = 64 };

static const Element *find_element(const Elements *known, const Element *wanted, int levels) {
    for (int i = known->count - 1; i >= 0 && i >= known->count - ELEMENTS_REMEMBERED; i--) {
        bool same = known->items[i].region->is_open;
        for (int level = 0; same && level < levels; level++)
            same = known->items[i].indices[level] == wanted->indices[level];
        if (same) return &known->items[i];
    }
    return NULL;
}

// The copies of the `latest` element's outer levels still stand, and serve another element of its row.
static void compute_element(Rewriter *rewriter, const Node *read, Element *element, const Element *latest) {
    Builder *builder = rewriter->builder;
    const Node *generate = generate_read_by(read);
    const Compound *compound = generate->compound;
    Region *places[FB_MAX_RANK];
    place_levels(read, places);
    bool is_shared = latest && latest->region == element->region;
    for (int level = 0; level < compound->region_count; level++) {
        is_shared = is_shared && latest->indices[level] == element->indices[level];
        if (is_shared) continue;
        Region *inside = step_out(builder, map_get(&rewriter->regions, places[level]));
        copy_level(rewriter, compound->regions[level], element->indices[level]);
        come_back(builder, inside);
    }
    Nodes yielded = last_region(generate)->results;
    element->results = NEW_ARRAY(Node *, yielded.count);
    for (int i = 0; i < yielded.count; i++)
        if (rewriter->live[compound->results.items[i]->id]) element->results[i] = copy_of(rewriter, yielded.items[i]);
}

static bool fuse_node(Rewriter *rewriter, Node *node) {
    Fusion *fusion = rewriter->pass;
    if (node->op == OP_GENERATE) {
        // This may be another copy of the generate, with other values in what it captures.
        map_put(&fusion->elements, node, NEW(Elements));
        return !fusion->storing[node->id].why_stored;
    }
    const Node *generate = generate_read_by(node);
    if (!generate || !fusion->storing[generate->id].is_inlined) return false;

    Elements *known = map_get(&fusion->elements, generate);
    Element wanted = {.region = rewriter->builder->region};
    int levels = generate->compound->region_count;
    for (int level = 0; level < levels; level++) wanted.indices[level] = copy_of(rewriter, node->operands[1 + level]);
    const Element *element = find_element(known, &wanted, levels);
    if (!element) {
        compute_element(rewriter, node, &wanted, known->count ? &LAST(*known) : NULL);
        PUSH(*known, wanted);
        element = &wanted;
    }
    Node *value = element->results[node->operands[0]->position];
    if (!value->label && !is_constant(value)) value->label = node->operands[0]->label;
    set_copy(rewriter, node, value);
    return true;
}

// Stored arrays are row-major, so the element at (p quot m, p rem m) is the one at (0, p), which needs no division and
// is contiguous. Only lowering reads the graph after this, so an index past its axis misleads nobody.
static bool flatten_read(Rewriter *rewriter, Node *node) {
    if (node->op != OP_INDEX) return false;
    Node *array = copy_of(rewriter, node->operands[0]), *indices[FB_MAX_RANK];
    for (int axis = 0; axis < array->rank; axis++) {
        Node *column = indices[axis] = copy_of(rewriter, node->operands[1 + axis]);
        const Node *row = axis > 0 ? indices[axis - 1] : NULL;
        if (!row || row->op != OP_QUOT || column->op != OP_REM || row->operands[0] != column->operands[0]) continue;
        if (row->operands[1] != column->operands[1] || !known_equal(row->operands[1], array->shape[axis])) continue;
        indices[axis - 1] = build_integer(rewriter->builder, 0);
        indices[axis] = column->operands[0];
    }
    set_copy(rewriter, node, build_index(rewriter->builder, array, indices));
    return true;
}

typedef struct {
    const bool *live;
    const Storing *storing;
    LoopNotes *notes;
} Noter;

static void note_generate(Node *node, void *context) {
    Noter *noter = context;
    if (node->op != OP_GENERATE || !noter->live[node->id]) return;
    const char *why_stored = noter->storing[node->id].why_stored;
    PUSH(*noter->notes, loop_note_new(node, why_stored ? LOOP_KERNEL : LOOP_FUSED));
    LAST(*noter->notes)->why_stored = why_stored;
}

// A rewrite drops what its input does not need, so it takes another to clear away what it leaves unread itself.
static Graph *without_unneeded(const Graph *graph) { return rewrite(rewriter_new(graph), NULL, NULL); }

static Graph *fuse_once(const Graph *graph, Target target, LoopNotes *notes) {
    Rewriter *rewriter = rewriter_new(graph);
    const Storing *storing = choose_storing(graph, rewriter->live, target);
    if (notes) each_node(graph->top, note_generate, &(Noter){rewriter->live, storing, notes});
    return without_unneeded(rewrite(rewriter, fuse_node, &(Fusion){.storing = storing}));
}

static void note_stored(Node *node, void *is_found) { *(bool *)is_found |= node->op == OP_GENERATE; }

// The first round shows who really reads each array that is left, and the rearrangements then open the way for more.
Graph *fuse(const Graph *graph, Target target, LoopNotes *notes) {
    Graph *fused = fuse_once(graph, target, notes);
    Graph *arranged = join_siblings(unroll_short_axes(rebuild_boxes(fuse_filters(fused))));
    bool has_more = arranged != fused;
    each_node(arranged->top, note_stored, &has_more);
    if (has_more) fused = fuse_once(arranged, target, notes);
    // What keeps rows in a core's cache would take a team's work from it.
    fused = target.warp > 0 ? split_sweeps(join_maps(fused)) : pack_rows(split_sweeps(join_maps(sink_rows(fused))));
    return without_unneeded(rewrite(rewriter_new(fused), flatten_read, NULL));
}
