// Filters. A scan of what is kept gives each value its place.
#include "ir/lower/device/device.h"

void filter_on_device(Lowering *l, const Node *node) {
    Inst *count = inst_of(l, node->operands[0]);
    const Storage *staged = stage_results(l, node, (FbType[]){node->type, FB_I64}, NULL, count);
    Inst *places = staged[1].pointer;
    scan_elements(l, node, REDUCE_SUM, places, places, count);

    bool is_reduced = node->op == OP_REDUCE_KEPT;
    Inst *total = VARIABLE(0, "kept");
    if (is_reduced)
        WHEN (LT(0, count)) SET(total, LOAD(places, SUB(count, 1)));
    Storage kept = is_reduced ? new_buffer(l, node->type, GET(total), node) : new_storage(l, node);
    THREADS(i, node, count) {
        Inst *before = SELECT(EQ(i, 0), 0, LOAD(places, MOST(SUB(i, 1), 0)));
        WHEN (NE(LOAD(places, i), before)) STORE(kept.pointer, before, LOAD(staged[0].pointer, i));
    }
    release_staged(l, node, staged);
    lowered(l, node)->storage = kept;
    if (!is_reduced) return;
    Terms terms = stored_terms(node->compound->reduction, node->type, kept.pointer);
    define_reduced(l, node, reduce_terms(l, node, &terms, GET(total)));
    release_temporary(l, kept);
}
