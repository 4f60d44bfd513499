// Inside a comprehension, a stored array that one later nest reads row by row is made a row at a time, by that nest. So
// the passes of a separable filter meet in the first-level cache, and a task holds rows where it would hold planes.
//
// Outside one, the array's own kernel can be cut anywhere, which a few long rows could not.
#include "ir/passes/rewrite.h"
#include "ir/passes/storing.h"

typedef struct {
    Nodes reads;
    bool is_needed_whole;
    const Node *reader; // the nest that makes its rows, or NULL if it stays
    const Node *row;    // the generate of one row, once that has been built
} Facts;

static void need_whole(Facts *facts, Node *const *values, int count) {
    for (int i = 0; i < count; i++)
        if (values[i]->rank > 0) facts[producer_of(values[i])->id].is_needed_whole = true;
}

static void note_uses(Node *node, void *context) {
    Facts *facts = context;
    const Node *generate = generate_read_by(node);
    if (generate) PUSH(facts[generate->id].reads, node);
    if (node->op != OP_INDEX) need_whole(facts, node->operands, node->operand_count);
    for (int r = 0; op_has_regions(node->op) && r < node->compound->region_count; r++)
        need_whole(facts, node->compound->regions[r]->results.items, node->compound->regions[r]->results.count);
}

static bool has_rows(const Node *node) {
    return node->op == OP_GENERATE && node->compound->region_count > 1 && is_inside_nest(node->region) &&
           yields_scalars(node) && !(node->effects & ~EFFECT_FAILS);
}

// The nest that runs once for each of the generate's rows, and in which `read` is of that row; or NULL.
static const Node *reader_of(const Facts *facts, const Node *generate, const Node *read) {
    const Node *index = read->operands[1], *nest = index->op == OP_PARAM ? index->region->owner : NULL;
    if (!nest || nest->region != generate->region || (nest->op != OP_GENERATE && !op_is_reduce(nest->op))) return NULL;
    if (index->region != nest->compound->regions[0] || !known_equal(nest->operands[0], generate->operands[0]))
        return NULL;
    return facts[nest->id].reader ? facts[nest->id].reader : nest;
}

// Reading an array after it has been given up to be written in place would force a copy of it.
static bool passes_handover(Nodes nodes, int from, const Node *reader) {
    Nodes captures = nodes.items[from]->compound->captures;
    for (const Node *node = nodes.items[++from]; node != reader; node = nodes.items[++from])
        for (int i = 0; node->op != OP_INDEX && i < captures.count; i++)
            for (int k = 0; captures.items[i]->rank > 0 && k < node->operand_count; k++)
                if (node->operands[k] == captures.items[i]) return true;
    return false;
}

// Readers come first, since an array may follow its own into another nest.
static bool choose_readers(Facts *facts, const Region *region) {
    bool has_any = false;
    for (int i = region->nodes.count - 1; i >= 0; i--) {
        const Node *node = region->nodes.items[i];
        for (int r = 0; op_has_regions(node->op) && r < node->compound->region_count; r++)
            has_any |= choose_readers(facts, node->compound->regions[r]);
        Facts *own = &facts[node->id];
        if (!has_rows(node) || own->is_needed_whole || own->reads.count == 0) continue;
        const Node *reader = reader_of(facts, node, own->reads.items[0]);
        for (int k = 1; reader && k < own->reads.count; k++)
            if (reader_of(facts, node, own->reads.items[k]) != reader) reader = NULL;
        if (reader && !passes_handover(region->nodes, i, reader)) own->reader = reader;
        has_any |= own->reader != NULL;
    }
    return has_any;
}

static Node *build_row(Rewriter *rewriter, const Node *generate, Node *index) {
    Builder *builder = rewriter->builder;
    const Compound *compound = generate->compound;
    REQUIRE(index);
    Region *inside = step_out(builder, index->region);
    copy_level(rewriter, compound->regions[0], index);
    Nest nest = {0};
    for (int r = 1; r < compound->region_count; r++)
        copy_level(rewriter, compound->regions[r],
                   nest_enter(builder, &nest, copy_of(rewriter, generate->operands[r])));
    Nodes yielded = {0};
    for (int i = 0; i < compound->results.count; i++)
        PUSH(yielded, copy_of(rewriter, last_region(generate)->results.items[i]));
    builder->span = generate->span;
    Node *row = finish_with_results(rewriter, &nest, OP_GENERATE, yielded, NULL);
    for (int i = 0; i < compound->results.count; i++)
        set_copy(rewriter, compound->results.items[i], row->compound->results.items[i]);
    come_back(builder, inside);
    return row;
}

static bool sink_node(Rewriter *rewriter, Node *node) {
    Facts *facts = rewriter->pass;
    const Node *generate = generate_read_by(node);
    if (!generate || !facts[generate->id].reader) return facts[node->id].reader != NULL;

    Node *indices[FB_MAX_RANK] = {NULL};
    for (int i = 1; i < node->operand_count; i++) indices[i - 1] = copy_of(rewriter, node->operands[i]);
    if (!facts[generate->id].row) facts[generate->id].row = build_row(rewriter, generate, indices[0]);
    rewriter->builder->span = node->span;
    set_copy(rewriter, node, build_index(rewriter->builder, copy_of(rewriter, node->operands[0]), indices + 1));
    return true;
}

Graph *sink_rows(Graph *graph) {
    Facts *facts = NEW_ARRAY(Facts, graph->node_count + 1);
    each_node(graph->top, note_uses, facts);
    return choose_readers(facts, graph->top) ? rewrite(rewriter_new(graph), sink_node, facts) : graph;
}
