// Assignments whose places may repeat. Each position first claims its place, and only the last to claim it writes.
#include "ir/lower/device/device.h"

static void put_claim(Lowering *l, const Traversal *traversal, Lane position) {
    const Storage *staged = traversal->state;
    Nodes yielded = last_region(traversal->nest)->results;
    store_element(l, staged[0], position, inst_of(l, yielded.items[0]));
    store_element(l, staged[1], position, offset_of(l, traversal->nest, yielded.items + 1).value);
}

void scatter_on_device(Lowering *l, const Node *node) {
    Inst *count = checked_count(l, node);
    Storage staged[] = {new_buffer(l, node->type, count, node), new_buffer(l, FB_I64, count, node)};
    Traversal traversal = plan_traversal(l, node, false, put_claim, staged);
    map_on_device(l, &traversal, NULL, NULL);

    Storage result = lowered(l, node)->storage = make_unique(l, take(l, node->operands[node->operand_count - 1]), node);
    Storage claims = new_buffer(l, FB_I64, product_of(l, node->shape, node->rank), node);
    Inst *places = staged[1].pointer;
    THREADS(i, node, count) STORE(claims.pointer, LOAD(places, i), 0);
    THREADS(i, node, count) write_atomic(l->writer, OP_MIN, claims.pointer, LOAD(places, i), NEG(i));
    THREADS(i, node, count) {
        Inst *place = LOAD(places, i);
        WHEN (EQ(LOAD(claims.pointer, place), NEG(i))) STORE(result.pointer, place, LOAD(staged[0].pointer, i));
    }
    release_temporary(l, claims);
    for (int i = 0; i < COUNT_OF(staged); i++) release_temporary(l, staged[i]);
}
