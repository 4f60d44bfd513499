// Checks the rules of graph.h: every value is defined before its use and in a region around it, and types agree.
#include "ir/graph.h"

#include "support/memory.h"

typedef struct {
    const char *stage;
    bool *visible;
    const Node *node; // being checked
} Verifier;

#define EXPECT(verifier, condition)                                                                                    \
    ((condition) ? (void)0                                                                                             \
                 : BUG("after %s, %s node %d breaks `%s`", (verifier)->stage, op_info((verifier)->node->op)->name,     \
                       (verifier)->node->id, #condition))

static bool is_length(const Node *node) { return node->type == FB_I64 && node->rank == 0; }
static bool alike(const Node *a, const Node *b) { return a->type == b->type && a->rank == b->rank; }

static void verify_use(Node *input, void *context) {
    const Verifier *verifier = context;
    EXPECT(verifier, is_constant(input) || verifier->visible[input->id]);
}

static void set_visible(Verifier *verifier, Nodes nodes, bool visible) {
    for (int i = 0; i < nodes.count; i++) verifier->visible[nodes.items[i]->id] = visible;
}

static void verify_scalar(const Verifier *verifier, const Node *node) {
    for (int i = 0; i < node->operand_count; i++) {
        const Node *operand = node->operands[i];
        EXPECT(verifier, operand->rank == 0);
        if (node->op == OP_BITCAST)
            EXPECT(verifier, fb_type_size(operand->type) == fb_type_size(node->type));
        else if (op_is_comparison(node->op))
            EXPECT(verifier, operand->type == node->operands[0]->type);
        else if (node->op == OP_SELECT && i == 0)
            EXPECT(verifier, operand->type == FB_BOOL);
        else if (node->op != OP_CONVERT)
            EXPECT(verifier, operand->type == node->type);
    }
}

static void verify_element(const Verifier *verifier, const Node *array, const Node *value, Node *const *indices,
                           int count) {
    EXPECT(verifier, array->rank > 0 && count == array->rank && value->rank == 0 && value->type == array->type);
    for (int i = 0; i < count; i++) EXPECT(verifier, is_length(indices[i]));
}

static void verify_nest(const Verifier *verifier, const Node *node) {
    const Compound *compound = node->compound;
    Nodes yielded = last_region(node)->results;
    EXPECT(verifier, node->operand_count == compound->region_count + (node->op == OP_SCATTER ? 1 : node->rank));
    for (int level = 0; level < compound->region_count; level++)
        EXPECT(verifier, is_length(node->operands[level]) && compound->regions[level]->bound == node->operands[level]);

    if (node->op == OP_REDUCE) {
        EXPECT(verifier, yielded.count == 1 || (yielded.count == 2 && compound->reduction == REDUCE_FSUM));
        EXPECT(verifier, yielded.items[0]->rank == 0 && alike(yielded.items[0], LAST(yielded)));
    } else if (node->op == OP_REDUCE_EACH) {
        EXPECT(verifier, yielded.count == compound->results.count && compound->reduction < REDUCE_FSUM);
        for (int i = 0; i < yielded.count; i++)
            EXPECT(verifier, alike(yielded.items[i], node) && alike(compound->results.items[i], node));
    } else if (node->op == OP_REDUCE_KEPT) {
        EXPECT(verifier, compound->region_count == 1 && compound->order == ORDER_TREE && yielded.count == 2);
        EXPECT(verifier, alike(yielded.items[0], node) && LAST(yielded)->rank == 0 && LAST(yielded)->type == FB_BOOL);
    } else if (node->op == OP_FILTER || node->op == OP_GROUP) {
        EXPECT(verifier, compound->region_count == 1 && yielded.count == 2 && yielded.items[0]->rank == node->rank - 1);
        EXPECT(verifier, LAST(yielded)->rank == 0 && LAST(yielded)->type == (node->op == OP_GROUP ? FB_I64 : FB_BOOL));
    } else if (node->op == OP_SCATTER) {
        verify_element(verifier, node, yielded.items[0], yielded.items + 1, yielded.count - 1);
    } else {
        EXPECT(verifier, yielded.count == compound->results.count);
        for (int i = 0; i < yielded.count - compound->ragged_count; i++) {
            const Node *result = compound->results.items[i];
            EXPECT(verifier, result->type == yielded.items[i]->type);
            EXPECT(verifier, result->rank == yielded.items[i]->rank + compound->region_count);
        }
    }
}

static void verify_bulk(const Verifier *verifier, const Node *node) {
    EXPECT(verifier, is_length(node->operands[0]));
    for (int i = 1; i < node->operand_count; i++) {
        const Node *array = node->operands[i];
        EXPECT(verifier, array->rank == 1 || (array->rank == 2 && node->op == OP_MATMUL));
        EXPECT(verifier, array->type == node->type || node->op == OP_ARGSORT);
    }
}

static void verify_control(const Verifier *verifier, const Node *node) {
    Nodes results = node->compound->results;
    int first = node->op == OP_FOR;
    for (int r = 0; r < node->compound->region_count; r++) {
        const Region *region = node->compound->regions[r];
        EXPECT(verifier, region->results.count == results.count + (node->op == OP_WHILE));
        for (int i = 0; i < results.count; i++) EXPECT(verifier, alike(region->results.items[i], results.items[i]));
        if (node->op == OP_IF) continue;
        EXPECT(verifier, node->operand_count == first + results.count && region->params.count == node->operand_count);
        for (int i = 0; i < results.count; i++) {
            EXPECT(verifier, alike(node->operands[first + i], results.items[i]));
            EXPECT(verifier, alike(region->params.items[first + i], results.items[i]));
        }
    }
}

static void verify_types(const Verifier *verifier, const Node *node) {
    Node *const *operands = node->operands;
    int arity = op_info(node->op)->arity;
    EXPECT(verifier, arity < 0 || arity == node->operand_count);
    for (int axis = 0; axis < node->rank; axis++) EXPECT(verifier, is_length(node->shape[axis]));
    if (op_is_scalar(node->op))
        verify_scalar(verifier, node);
    else if (op_is_nest(node->op))
        verify_nest(verifier, node);
    else if (op_has_regions(node->op))
        verify_control(verifier, node);
    else if (op_is_bulk(node->op))
        verify_bulk(verifier, node);
    else if (node->op == OP_INDEX)
        verify_element(verifier, operands[0], node, operands + 1, node->operand_count - 1);
    else if (node->op == OP_STORE)
        verify_element(verifier, node, operands[1], operands + 2, node->operand_count - 2);
    else if (node->op == OP_CHECK)
        EXPECT(verifier, operands[0]->type == FB_BOOL && operands[0]->rank == 0);
}

static void enter_region(Verifier *verifier, const Region *region);

static void leave_region(Verifier *verifier, const Region *region) {
    set_visible(verifier, region->params, false);
    set_visible(verifier, region->nodes, false);
    for (int i = 0; i < region->nodes.count; i++) {
        const Node *node = region->nodes.items[i];
        if (op_has_regions(node->op)) set_visible(verifier, node->compound->results, false);
    }
}

static void verify_regions(Verifier *verifier, const Node *node) {
    const Compound *compound = node->compound;
    for (int r = 0; r < compound->region_count; r++) {
        const Region *region = compound->regions[r];
        const Region *parent = r > 0 && op_is_nest(node->op) ? compound->regions[r - 1] : node->region;
        verifier->node = node;
        EXPECT(verifier, region->owner == node && region->parent == parent && region->depth > parent->depth);
        enter_region(verifier, region);
        if (!op_is_nest(node->op)) leave_region(verifier, region);
    }
    for (int r = 0; op_is_nest(node->op) && r < compound->region_count; r++)
        leave_region(verifier, compound->regions[r]);
    set_visible(verifier, compound->results, true);
}

static void enter_region(Verifier *verifier, const Region *region) {
    set_visible(verifier, region->params, true);
    for (int i = 0; i < region->nodes.count; i++) {
        const Node *node = region->nodes.items[i];
        verifier->node = node;
        EXPECT(verifier, node->region == region && !verifier->visible[node->id]);
        each_input(node, verify_use, verifier);
        verify_types(verifier, node);
        if (op_has_regions(node->op)) verify_regions(verifier, node);
        verifier->visible[node->id] = true;
    }
    for (int i = 0; i < region->results.count; i++) {
        verifier->node = region->results.items[i];
        verify_use(region->results.items[i], verifier);
    }
}

void graph_verify(const Graph *graph, const char *stage) {
    Verifier verifier = {.stage = stage, .visible = allocate_bytes((size_t)graph->node_count + 1)};
    enter_region(&verifier, graph->top);
}
