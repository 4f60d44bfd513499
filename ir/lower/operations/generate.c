// The nests that write arrays: generate and scatter.
#include "ir/lower/control.h"
#include "ir/lower/launch.h"
#include "ir/lower/operations/operations.h"
#include "ir/lower/ranks/hooks.h"
#include "ir/lower/shorthand.h"

static void put_results(Lowering *l, const Traversal *traversal, Lane position) {
    const Storage *arrays = traversal->state;
    Nodes yielded = last_region(traversal->nest)->results;
    for (int i = 0; i < yielded.count - traversal->nest->compound->ragged_count; i++) {
        const Node *element = yielded.items[i];
        if (element->rank > 0) {
            put_row(l, arrays[i], position.value, element);
            continue;
        }
        Inst *value = inst_of(l, element);
        stream_element(l, arrays[i], position, arrays[i].is_canonical ? canonical(l, value) : value);
    }
}

// A ragged generate learns its inner lengths from its first element, and only then has room for its results.
typedef struct {
    Join *joins; // for each result
    int arrays;
} Ragged;

static void allocate_ragged(Lowering *l, const Node *generate, const Ragged *ragged) {
    Nodes results = generate->compound->results;
    for (int i = ragged->arrays; i < results.count; i++) join_define(l, ragged->joins[i], results.items[i], false);
    for (int i = 0; i < ragged->arrays; i++) join_set_buffer(l, ragged->joins[i], new_storage(l, results.items[i]));
}

static void put_ragged(Lowering *l, const Traversal *traversal, Lane position) {
    Writer *host = l->host;
    const Ragged *ragged = traversal->state;
    const Node *generate = traversal->nest;
    Nodes yielded = last_region(generate)->results;

    write_if(host, write_binary(host, OP_EQ, position.value, integer(0)));
    for (int i = 0; i < yielded.count; i++) {
        if (i < ragged->arrays)
            release(l, write_get(host, ragged->joins[i].buffer));
        else
            join_set_scalar(l, ragged->joins[i], inst_of(l, yielded.items[i]));
    }
    allocate_ragged(l, generate, ragged);
    write_end(host);

    for (int i = ragged->arrays; i < yielded.count; i++) {
        Inst *shown[] = {position.value, inst_of(l, yielded.items[i]), write_get(host, ragged->joins[i].variable)};
        fail_unless(l, write_binary(host, OP_EQ, shown[1], shown[2]), site_of_ragged(&l->sites, generate), shown, 3);
    }
    Storage *arrays = NEW_ARRAY(Storage, ragged->arrays);
    for (int i = 0; i < ragged->arrays; i++)
        arrays[i] = (Storage){.pointer = write_get(host, ragged->joins[i].variable), .lanes = 1};
    put_results(l, &(Traversal){.nest = generate, .state = arrays}, position);
}

static void lower_ragged(Lowering *l, const Node *node) {
    REQUIRE(l->is_host);
    Nodes results = node->compound->results;
    Ragged ragged = {NEW_ARRAY(Join, results.count), results.count - node->compound->ragged_count};
    for (int i = 0; i < results.count; i++) ragged.joins[i] = join_new(l, results.items[i]);
    for (int i = ragged.arrays; i < results.count; i++) join_set_scalar(l, ragged.joins[i], integer(0));
    allocate_ragged(l, node, &ragged);

    Traversal traversal = plan_traversal(l, node, false, put_ragged, &ragged);
    traverse(l, &traversal, NULL, NULL);
    for (int i = 0; i < results.count; i++) join_define(l, ragged.joins[i], results.items[i], true);
}

static void walk_or_deal(Lowering *l, Traversal *traversal) {
    const Deal *deal = l->deal;
    l->deal = NULL;
    WHEN (deal->is_walked) traverse(l, traversal, NULL, NULL);
    l->deal = deal;
    WHEN (NOT(deal->is_walked)) run_traversal(l, traversal, true);
}

void lower_generate(Lowering *l, const Node *node) {
    if (node->compound->ragged_count) {
        lower_ragged(l, node);
        return;
    }
    Nodes results = node->compound->results;
    Storage *arrays = NEW_ARRAY(Storage, results.count);
    for (int i = 0; i < results.count; i++) {
        Lowered *result = lowered(l, results.items[i]);
        arrays[i] =
            deal_of(l) && l->deal->is_of_terms ? new_storage(l, results.items[i]) : new_piece(l, results.items[i]);
        arrays[i].is_canonical = result->is_output && last_region(node)->results.items[i]->rank == 0;
        result->storage = arrays[i];
    }
    if (!has_device(l) && lower_sweep(l, node)) return;
    Traversal traversal = plan_traversal(l, node, false, put_results, arrays);
    const Node *first = results.count ? results.items[0] : NULL;
    if (first && !has_device(l) && can_launch(l, node) && !is_tiny(l, node) && !has_loops(last_region(node)))
        traversal.streams =
            outgrows_caches(l, first->type, own_portion(l, product_of(l, first->shape, first->rank)).count);
    if (deal_of(l) && l->deal->is_walked)
        walk_or_deal(l, &traversal);
    else
        run_traversal(l, &traversal, true);
}

static void put_scattered(Lowering *l, const Traversal *traversal, Lane position) {
    (void)position;
    Nodes yielded = last_region(traversal->nest)->results;
    store_element(l, lowered(l, traversal->nest)->storage, offset_of(l, traversal->nest, yielded.items + 1),
                  inst_of(l, yielded.items[0]));
}

// With indices that may repeat, the last one must win, so that is one task.
void lower_scatter(Lowering *l, const Node *node) {
    lowered(l, node)->storage = make_unique(l, take(l, node->operands[node->operand_count - 1]), node);
    Traversal traversal = plan_traversal(l, node, false, put_scattered, NULL);
    run_traversal(l, &traversal, node->compound->is_distinct);
}
