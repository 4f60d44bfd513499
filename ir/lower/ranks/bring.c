// Brings each rank the rows that it is about to read. Reading its own rows needs nothing. For other reads, host code
// works out every rank's reach, and the runtime exchanges what lies outside the shares: a halo, or everything.
#include "ir/lower/ranks/ranks.h"

enum { MAX_DISTINCT_READS = 256, SMALL_ROWS = 64 };

typedef struct {
    const Region *inside;
    ArrayUses uses;
} Survey;

static ArrayUse *use_of(Survey *survey, const Node *value) {
    if (value->rank == 0 || !is_outside(value, survey->inside) || value->op == OP_LITERAL) return NULL;
    for (int i = 0; i < survey->uses.count; i++)
        if (survey->uses.items[i].array == value) return &survey->uses.items[i];
    PUSH(survey->uses, (ArrayUse){.array = value});
    return &LAST(survey->uses);
}

static void note_whole(Survey *survey, Node *const *values, int count) {
    for (int i = 0; i < count; i++) {
        ArrayUse *use = use_of(survey, values[i]);
        if (use) use->is_whole = true;
    }
}

static void note_yields(Survey *survey, const Node *node) {
    for (int r = 0; op_has_regions(node->op) && r < node->compound->region_count; r++)
        note_whole(survey, node->compound->regions[r]->results.items, node->compound->regions[r]->results.count);
}

static void note_uses(Node *node, void *context) {
    note_yields(context, node);
    if (node->op != OP_INDEX) {
        note_whole(context, node->operands, node->operand_count);
        return;
    }
    ArrayUse *use = use_of(context, node->operands[0]);
    for (int i = 0; use && !is_integer(node->operands[1], 0) && i < use->reads.count; i++)
        if (use->reads.items[i]->operands[1] == node->operands[1]) return;
    if (use) PUSH(use->reads, node);
    if (use) use->is_whole |= use->reads.count > MAX_DISTINCT_READS;
}

ArrayUses uses_in(const Node *loop) {
    Survey survey = {.inside = loop->compound->regions[0]};
    for (int r = 0; r < loop->compound->region_count; r++) each_node(loop->compound->regions[r], note_uses, &survey);
    note_yields(&survey, loop);
    return survey.uses;
}

// Of all the reads together. It is wide only if some read is so without following the index.
static Reach flags_of_use(Lowering *l, const Node *loop, const ArrayUse *use, const Node *index) {
    Reacher reacher = {.inside = loop->compound->regions[0], .index = index};
    Reach all = {.is_known = !use->is_whole};
    for (int i = 0; i < use->reads.count; i++) {
        Reach reach = rows_read(l, &reacher, use->reads.items[i]);
        all.is_known &= reach.is_known;
        all.follows |= reach.follows;
        all.is_wide |= reach.is_wide && !reach.follows;
    }
    return all;
}

bool follows(Lowering *l, const Node *loop, const ArrayUse *use, const Node *index) {
    Reach all = flags_of_use(l, loop, use, index);
    return all.is_known && all.follows && !all.is_wide;
}

// What the other ranks never hold is not worth a word from `explain`.
static bool may_be_split(const Node *array) {
    Op op = producer_of((Node *)array)->op;
    return op != OP_LITERAL && op != OP_GROUP && op != OP_SORT && op != OP_ARGSORT &&
           array->shape[0]->high > SMALL_ROWS;
}

static void note_read(Lowering *l, const Node *loop, const Node *array, bool is_gathered) {
    if (may_be_split(array)) PUSH(lowered(l, loop)->note->rank_reads, (RankRead){array, is_gathered});
}

Inst *is_split_array(Lowering *l, const Node *array) {
    Inst *buffer = lowered(l, array)->storage.buffer;
    return buffer ? NE(ASK(SERVICE_PIECE_IS_SPLIT, buffer), 0) : truth(false);
}

static void want(Lowering *l, const Node *array, Inst *rank, Inst *begin, Inst *end) {
    SERVE(SERVICE_PIECE_WANT, lowered(l, array)->storage.buffer, rank, begin, end);
}

static void fetch(Lowering *l, const Node *array, const Node *blamed) {
    SERVE(SERVICE_PIECE_FETCH, lowered(l, array)->storage.buffer, integer(site_of_memory(&l->sites, blamed)));
}

static void gather(Lowering *l, const Node *array, const Node *blamed) {
    if (!lowered(l, array)->storage.buffer) return;
    WHEN (is_split_array(l, array)) {
        want(l, array, integer(FB_ALL_RANKS), integer(0), integer(INT64_MAX));
        fetch(l, array, blamed);
    }
}

void bring_whole(Lowering *l, const Node *loop, const Node *array) {
    if (array->rank == 0) return;
    note_read(l, loop, array, true);
    gather(l, array, loop);
}

// If the use has no reads, the rows are the indices themselves.
static void want_reach(Lowering *l, const Node *loop, const ArrayUse *use, const Node *index, Inst *rank, Inst *begin,
                       Inst *end) {
    if (use->reads.count == 0) {
        want(l, use->array, rank, begin, end);
        return;
    }
    Reacher reacher = {.inside = loop->compound->regions[0],
                       .index = index,
                       .first = CONVERT(FB_F64, begin),
                       .last = CONVERT(FB_F64, SUB(end, 1)),
                       .is_tame = truth(true)};
    for (int i = 0; i < use->reads.count; i++) {
        Reach reach = rows_read(l, &reacher, use->reads.items[i]);
        for (int k = 0; k < reach.count; k++)
            want(l, use->array, rank, CONVERT(FB_I64, reach.intervals[k].low),
                 CONVERT(FB_I64, ADD(reach.intervals[k].high, real(FB_F64, 1))));
    }
    WHEN (NOT(reacher.is_tame)) want(l, use->array, rank, integer(0), integer(INT64_MAX));
}

// Where the rows are those that a mask keeps, all ranks need the positions at the ends of each one's part.
static void bring_kept_ends(Lowering *l, const Node *loop, const ArrayUse *use, const Node *index) {
    Reacher reacher = {.inside = use->reads.count ? loop->compound->regions[0] : NULL, .index = index};
    for (int i = 0; i < use->reads.count; i++) rows_read(l, &reacher, use->reads.items[i]);
    for (int i = 0; i < reacher.filters.count; i++) {
        const Node *filter = reacher.filters.items[i];
        WHEN (is_split_array(l, filter)) {
            Inst *all = integer(FB_ALL_RANKS), *begin = NULL, *end = NULL;
            want(l, filter, all, integer(0), integer(1));
            want(l, filter, all, SUB(l->deal->count, 1), l->deal->count);
            FOR (rank, 1, ASK(SERVICE_RANKS_NUMBER, integer(FB_RANKS_COUNT))) {
                deal_range(l, l->deal, rank.index, &begin, &end);
                want(l, filter, all, SUB(begin, 1), ADD(begin, 1));
            }
            fetch(l, filter, loop);
        }
    }
}

// Reads that do not follow the deal are the same for all ranks, and so are those of a deal that is not split.
static void bring_use(Lowering *l, const Node *loop, const ArrayUse *use, const Node *index, bool is_dealt) {
    const Deal *deal = l->deal;
    if (!lowered(l, use->array)->storage.buffer) return;
    WHEN (is_split_array(l, use->array)) {
        bring_kept_ends(l, loop, use, index);
        Inst *is_split = is_dealt ? deal->is_split : truth(false);
        FOR (rank, SELECT(is_split, 0, FB_ALL_RANKS),
             SELECT(is_split, ASK(SERVICE_RANKS_NUMBER, integer(FB_RANKS_COUNT)), 0)) {
            Inst *begin = integer(0), *end = deal ? deal->count : integer(1);
            if (is_dealt) {
                deal_range(l, deal, MOST(rank.index, 0), &begin, &end);
                begin = SELECT(is_split, begin, 0);
                end = SELECT(is_split, end, deal->count);
            }
            WHEN (LT(begin, end)) want_reach(l, loop, use, index, rank.index, begin, end);
        }
        fetch(l, use->array, loop);
    }
}

static bool reads_own_rows(const Deal *deal, const ArrayUse *use, const Node *index) {
    bool is_own = deal && index && is_known_as(deal->offset, 0) && deal->rows == deal->count && !use->is_whole &&
                  known_equal(use->array->shape[0], index->region->bound);
    for (int i = 0; is_own && i < use->reads.count; i++) is_own = plain(use->reads.items[i]->operands[1]) == index;
    return is_own;
}

void bring_reads(Lowering *l, const Node *loop, const Node *index) {
    ArrayUses uses = uses_in(loop);
    for (const ArrayUse *use = uses.items; use < uses.items + uses.count; use++) {
        Reach all = flags_of_use(l, loop, use, index);
        if (reads_own_rows(l->deal, use, index)) {
            WHEN (NOT(l->deal->is_split)) gather(l, use->array, loop);
        } else if (all.is_known) {
            note_read(l, loop, use->array, all.is_wide);
            bring_use(l, loop, use, index, all.follows);
        } else {
            bring_whole(l, loop, use->array);
        }
    }
}

void bring_rows(Lowering *l, const Node *loop, const Node *array) {
    if (l->deal->unit > 1) {
        note_read(l, loop, array, false);
        bring_use(l, loop, &(ArrayUse){.array = array}, NULL, true);
    } else {
        WHEN (NOT(l->deal->is_split)) gather(l, array, loop);
    }
}

void bring_element(Lowering *l, const Node *read) {
    const Node *array = read->operands[0];
    if (!lowered(l, array)->storage.buffer) return;
    RARELY (is_split_array(l, array)) {
        Inst *row =
            QUOT(offset_of(l, array, read->operands + 1).value, product_of(l, array->shape + 1, array->rank - 1));
        want(l, array, integer(FB_ALL_RANKS), row, ADD(row, 1));
        fetch(l, array, read);
    }
}

void gather_results(Lowering *l, const Region *level) {
    for (int i = 0; i < level->results.count; i++) bring_whole(l, level->owner, level->results.items[i]);
}
