// Finds last uses by walking each region backwards. A region *owns* the arrays that it defines, and lets go of each
// after its last reader; a compound reads whatever its regions capture, so nothing is let go of inside a loop that
// would need it again. A branch runs at most once, so it also inherits the arrays whose last reader is its `if`. That
// is what lets `if c { a[i] = v }` find `a` unshared and write in place.
#include "ir/ref/plan.h"

#include "support/memory.h"

typedef struct {
    Sites *sites;
    const Region **unread_in; // by node id: the array's owner, until the walk meets a reader
    Map bodies;               // Function to Block
} Planner;

static void plan_region(Planner *planner, Block *block, const Region *region, Nodes inherited);

static void own(Planner *planner, const Region *region, Node *const *nodes, int count) {
    for (int i = 0; i < count; i++) {
        if (nodes[i]->rank > 0) planner->unread_in[nodes[i]->id] = region;
    }
}

// Adds to `last` those of the nodes that the region owns and does not read any later.
static void meet(Planner *planner, const Region *region, Node *const *nodes, int count, Nodes *last) {
    for (int i = 0; i < count; i++) {
        if (nodes[i]->rank == 0 || planner->unread_in[nodes[i]->id] != region) continue;
        planner->unread_in[nodes[i]->id] = NULL;
        PUSH(*last, nodes[i]);
    }
}

// The values that the region's node at `position` defines.
static Nodes values_of(const Region *region, int position) {
    Node *node = region->nodes.items[position];
    return op_has_results(node->op) ? node->compound->results
                                    : (Nodes){.items = &region->nodes.items[position], .count = 1};
}

static const Block *plan_function(Planner *planner, const Function *function) {
    Block *body = map_get(&planner->bodies, function);
    if (body) return body;
    body = NEW(Block);
    map_put(&planner->bodies, function, body);
    plan_region(planner, body, function->body, (Nodes){0});
    return body;
}

static void plan_sites(Planner *planner, Step *step) {
    const Node *node = step->node;
    if (node->op == OP_CHECK) step->failure_site = site_of_check(planner->sites, node);
    if (node->op == OP_GENERATE && node->compound->ragged_count > 0) {
        step->failure_site = site_of_ragged(planner->sites, node);
    }
    if (op_is_nest(node->op) || op_is_bulk(node->op) || node->op == OP_LITERAL || node->op == OP_STORE) {
        step->memory_site = site_of_memory(planner->sites, node);
    }
}

static void plan_step(Planner *planner, Step *step, const Region *region, int position) {
    const Node *node = region->nodes.items[position];
    step->node = node;
    plan_sites(planner, step);
    if (node->op == OP_CALL) step->blocks = plan_function(planner, node->function);

    if (op_has_regions(node->op)) {
        const Compound *compound = node->compound;
        meet(planner, region, compound->captures.items, compound->captures.count, &step->finished);
        Block *blocks = NEW_ARRAY(Block, compound->region_count);
        for (int i = 0; i < compound->region_count; i++) {
            plan_region(planner, &blocks[i], compound->regions[i], node->op == OP_IF ? step->finished : (Nodes){0});
        }
        step->blocks = blocks;
    }
    meet(planner, region, node->operands, node->operand_count, &step->spent);
    Nodes values = values_of(region, position);
    meet(planner, region, values.items, values.count, &step->finished);
}

static void plan_region(Planner *planner, Block *block, const Region *region, Nodes inherited) {
    block->region = region;
    block->steps = NEW_ARRAY(Step, region->nodes.count);
    // The levels inside an outer level are not in its list, and may read anything that it defines.
    bool keeps_all = region->kind == REGION_LEVEL && region != last_region(region->owner);

    own(planner, region, inherited.items, inherited.count);
    own(planner, region, region->params.items, region->params.count);
    for (int i = 0; i < region->nodes.count; i++) {
        Nodes values = values_of(region, i);
        own(planner, region, values.items, values.count);
        if (keeps_all) meet(planner, region, values.items, values.count, &block->finished);
    }

    meet(planner, region, region->results.items, region->results.count, &block->finished);
    for (int i = region->nodes.count - 1; i >= 0; i--) plan_step(planner, &block->steps[i], region, i);
    meet(planner, region, region->params.items, region->params.count, &block->unused);
    meet(planner, region, inherited.items, inherited.count, &block->unused);
}

const Block *plan_graph(const Graph *graph, Sites *sites) {
    Planner planner = {.sites = sites, .unread_in = NEW_ARRAY(const Region *, graph->node_count)};
    Block *top = NEW(Block);
    plan_region(&planner, top, graph->top, (Nodes){0});
    return top;
}
