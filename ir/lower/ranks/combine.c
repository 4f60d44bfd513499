// What the dealt operations share: cutting a rank's positions into subtrees, and combining results through the
// runtime's forest.
#include "ir/lower/ranks/ranks.h"

Cuts cut_portion(Lowering *l, Portion portion, Inst *longest) {
    Inst *buffer = write_runtime(l->host, SERVICE_RANKS_CUT, buffer_type(),
                                 (Inst *[]){portion.first, ADD(portion.first, portion.count), longest});
    Cuts cuts = {.table = storage_of_buffer(l, buffer, FB_I64), .first = portion.first};
    cuts.count = LOAD(cuts.table.pointer, 0);
    cuts.task_length = SELECT(LT(longest, portion.count), 1, MOST(cuts.count, 1));
    return cuts;
}

Inst *cut_at(Lowering *l, const Cuts *cuts, Inst *number) { return LOAD(cuts->table.pointer, ADD(number, 1)); }

Inst *size_of_cut(Lowering *l, const Cuts *cuts, Inst *number) {
    return SUB(cut_at(l, cuts, ADD(number, 1)), cut_at(l, cuts, number));
}

void begin_forest(Lowering *l, FbType type, Reduction reduction, Inst *width, bool is_tree) {
    static const FbJoin joins[] = {[REDUCE_SUM] = FB_JOIN_SUM,
                                   [REDUCE_PRODUCT] = FB_JOIN_PRODUCT,
                                   [REDUCE_MIN] = FB_JOIN_MIN,
                                   [REDUCE_MAX] = FB_JOIN_MAX};
    REQUIRE((int)reduction < COUNT_OF(joins));
    SERVE(SERVICE_FOREST_BEGIN, integer(type), integer(joins[reduction]), width, integer(is_tree));
}

void end_forest(Lowering *l, Inst *totals) { SERVE(SERVICE_FOREST_TOTAL, totals, CONVERT(FB_I64, l->deal->is_split)); }

void plant_cuts(Lowering *l, const Cuts *cuts, Reduction reduction, bool is_tree, Inst *partials, Inst *width) {
    begin_forest(l, partials->type.element, reduction, width, is_tree);
    SERVE(SERVICE_FOREST_KEY, cuts->first);
    FOR (i, 0, cuts->count)
        SERVE(SERVICE_FOREST_ADD, AT(partials, MUL(i.index, width)), integer(1), size_of_cut(l, cuts, i.index));
}

void plant_unordered(Lowering *l, Reduction reduction, Inst *partials, Inst *count, Inst *width) {
    begin_forest(l, partials->type.element, reduction, width, false);
    SERVE(SERVICE_FOREST_KEY, integer(0));
    SERVE(SERVICE_FOREST_ADD, partials, count, integer(1));
}

void combine_cuts(Lowering *l, const Cuts *cuts, Reduction reduction, bool is_tree, Inst *partials, Inst *width,
                  Inst *totals) {
    plant_cuts(l, cuts, reduction, is_tree, partials, width);
    end_forest(l, totals);
}

void combine_ranks(Lowering *l, Reduction reduction, Inst *totals, Inst *width) {
    if (!deal_of(l)) return;
    WHEN (l->deal->is_split) {
        plant_unordered(l, reduction, totals, integer(1), width);
        SERVE(SERVICE_FOREST_TOTAL, totals, integer(1));
    }
}

void count_before(Lowering *l, Inst *counts, Inst *width) {
    plant_unordered(l, REDUCE_SUM, counts, integer(1), width);
    SERVE(SERVICE_FOREST_BEFORE, CONVERT(FB_I64, l->deal->is_split));
    WHEN (EQ(ASK(SERVICE_FOREST_COPY, counts), 0)) fill_elements(l, counts, width, (Scalar){0});
}

void take_over(Lowering *l, Inst *totals, Inst *width) {
    WHEN (l->deal->is_split) SERVE(SERVICE_RANKS_TAKE_OVER, totals, MUL(width, fb_type_size(totals->type.element)));
}

void hand_on(Lowering *l, Inst *totals, Inst *width) {
    WHEN (l->deal->is_split) SERVE(SERVICE_RANKS_HAND_ON, totals, MUL(width, fb_type_size(totals->type.element)));
}
