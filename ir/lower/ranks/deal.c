// Decides how the ranks share each operation of host code.
//
//   dealt       along its first axis, or the one that it reduces; the run decides whether it is large enough to split
//   replicated  every rank does all of it, once it has what that reads: sorts, tiny nests, loops of scalar work
//   together    all ranks walk it in step, and deal out the operations inside
#include "ir/lower/accumulators/ledger.h"
#include "ir/lower/ranks/ranks.h"

enum { SHORT_LOOP = 256, SMALL_LEDGERS = 1 << 20, ROWS_FOR_A_MEETING = 64 };

void deal_range(Lowering *l, const Deal *deal, Inst *rank, Inst **begin, Inst **end) {
    for (int side = 0; side < 2; side++) {
        Inst *index = SUB(ASK(SERVICE_RANKS_SHARE_START, deal->rows, ADD(rank, side)), deal->offset);
        if (deal->unit > 1) index = AND(ADD(index, deal->unit - 1), -deal->unit);
        *(side ? end : begin) = LEAST(MOST(index, 0), deal->count);
    }
}

Portion own_portion(Lowering *l, Inst *count) {
    const Deal *deal = deal_of(l);
    if (!deal) return (Portion){integer(0), count};
    Inst *each = count == deal->count ? integer(1) : QUOT(count, deal->count);
    return (Portion){MUL(deal->begin, each), MUL(SUB(deal->end, deal->begin), each)};
}

Storage new_piece(Lowering *l, const Node *array) {
    if (!deal_of(l)) return new_storage(l, array);
    Inst *arguments[] = {checked_size(l, array), integer(fb_type_size(array->type)),
                         integer(site_of_memory(&l->sites, array)), inst_of(l, array->shape[0]),
                         CONVERT(FB_I64, l->deal->is_split)};
    Storage storage =
        storage_of_buffer(l, write_runtime(l->host, SERVICE_PIECE_NEW, buffer_type(), arguments), array->type);
    storage.pointer->label = array->label;
    storage.is_unique = true;
    return storage;
}

Storage unshare_piece(Lowering *l, Storage storage, const Node *array) {
    if (storage.is_unique && !l->deal) return storage;
    Inst *arguments[] = {storage.buffer, integer(site_of_memory(&l->sites, array)), inst_of(l, array->shape[0]),
                         l->deal ? CONVERT(FB_I64, l->deal->is_split) : integer(0)};
    return storage_of_buffer(l, write_runtime(l->host, SERVICE_PIECE_UNSHARE, buffer_type(), arguments), array->type);
}

static Deal deal_by_cost(Lowering *l, const Node *extent, Inst *cost) {
    Inst *count = inst_of(l, extent);
    return (Deal){.is_split = NE(ASK(SERVICE_RANKS_SHOULD_SPLIT, count, cost), 0),
                  .count = count,
                  .rows = count,
                  .offset = integer(0),
                  .unit = 1};
}

// An array that is split stays so, however little is done with it.
static Deal deal_level(Lowering *l, const Node *nest, const Region *level, Inst *cost) {
    Deal deal = deal_by_cost(l, level->bound, cost);
    ArrayUses uses = uses_in(nest);
    for (int i = 0; i < uses.count; i++)
        if (follows(l, nest, &uses.items[i], level->params.items[0]))
            deal.is_split = OR(deal.is_split, is_split_array(l, uses.items[i].array));
    return deal;
}

static void begin_deal(Lowering *l, const Node *node, Deal *deal) {
    deal_range(l, deal, ASK(SERVICE_RANKS_NUMBER, integer(FB_RANKS_OWN)), &deal->begin, &deal->end);
    deal->begin = SELECT(deal->is_split, deal->begin, 0);
    deal->end = SELECT(deal->is_split, deal->end, deal->count);
    l->deal = deal;
    lowered(l, node)->note->is_split = true;
}

// A reduction ends in a meeting anyway. After anything else, no rank may run on past another's failure.
static void lower_dealt(Lowering *l, const Node *nest, const Region *level, Deal deal) {
    begin_deal(l, nest, &deal);
    WHEN (deal.is_walked ? NOT(deal.is_walked) : truth(true)) bring_reads(l, nest, level->params.items[0]);
    if (op_is_reduce(nest->op) && !rounds_once(nest->compound->reduction))
        reduce_on_ranks(l, nest);
    else
        lower_as_usual(l, nest);
    if (nest->effects & EFFECT_FAILS && (nest->op == OP_GENERATE || nest->op == OP_SCATTER || nest->op == OP_FILTER))
        WHEN (deal.is_split) write_runtime(l->host, SERVICE_RANKS_AGREE, void_type(), NULL);
    l->deal = NULL;
}

static bool may_be_long(const Node *loop) {
    bool is_long = loop->op == OP_WHILE;
    for (int i = 0; i < (op_is_nest(loop->op) ? loop->compound->region_count : 1); i++)
        is_long = is_long || loop->operands[i]->high > SHORT_LOOP;
    return is_long;
}

static void lower_replicated(Lowering *l, const Node *loop) {
    lowered(l, loop)->note->is_replicated = may_be_long(loop);
    if (op_has_regions(loop->op)) bring_reads(l, loop, NULL);
    // Every rank stores into its own copy of a scatter's array, so each still has its share.
    for (int i = 0; loop->op != OP_SCATTER && i < loop->operand_count; i++) bring_whole(l, loop, loop->operands[i]);
    l->is_alone = loop->op != OP_SCATTER;
    lower_as_usual(l, loop);
    l->is_alone = false;
}

// Sets the deal's offset if the first index is the first level's, plus something that the host knows.
static bool stores_in_step(Lowering *l, const Node *scatter, Deal *deal) {
    const Region *level = scatter->compound->regions[0];
    Affine row = {0};
    if (!affine_add(&row, last_region(scatter)->results.items[1], 1, AFFINE_WRAPPING) ||
        affine_take(&row, level->params.items[0]) != 1)
        return false;
    for (int i = 0; i < row.count; i++)
        if (!is_outside(row.terms[i].atom, level)) return false;
    deal->offset = integer(row.constant);
    for (int i = 0; i < row.count; i++)
        deal->offset = ADD(deal->offset, MUL(inst_of(l, row.terms[i].atom), row.terms[i].factor));
    deal->rows = inst_of(l, scatter->shape[0]);
    // An index outside the array is in nobody's share, and must still fail.
    Inst *is_inside = AND(LE(0, deal->offset), LE(deal->count, SUB(deal->rows, deal->offset)));
    deal->is_split =
        AND(OR(deal->is_split, is_split_array(l, scatter->operands[scatter->operand_count - 1])), is_inside);
    return true;
}

// Whether each column of a sweep reads the same few elements for all its terms, as it would a parameter's.
static bool is_per_column(const Node *generate, const ArrayUse *use, const Region *terms) {
    bool is_so = generate->compound->region_count == 1;
    for (int i = 0; i < use->reads.count; i++)
        for (int k = 1; k < use->reads.items[i]->operand_count; k++)
            is_so &= is_outside(use->reads.items[i]->operands[k], terms);
    return is_so;
}

// Its terms are dealt out if those are what the arrays are split by.
static const Region *swept_level(Lowering *l, const Node *generate) {
    if (!generate->compound->is_sweep || !fits_kernel(generate)) return NULL;
    const Region *level = last_region(producer_of(last_region(generate)->results.items[0]));
    ArrayUses uses = uses_in(generate);
    bool has_rows = false;
    for (const ArrayUse *use = uses.items; use < uses.items + uses.count; use++) {
        if (use->array->rank > 1 && !is_per_column(generate, use, level) &&
            follows(l, generate, use, generate->compound->regions[0]->params.items[0]))
            return NULL;
        has_rows |= follows(l, generate, use, level->params.items[0]);
    }
    return has_rows ? level : NULL;
}

// The most rows of a split array that `reduce` reads down, and that dealing out `generate` would gather; or NULL.
static Inst *rows_reduced(Lowering *l, const Node *generate, const Node *reduce, Inst *most) {
    const Region *level = generate->compound->regions[0];
    ArrayUses outer = uses_in(generate), inner = uses_in(reduce);
    for (const ArrayUse *use = outer.items; use < outer.items + outer.count; use++) {
        if (follows(l, generate, use, level->params.items[0]) || use->array->shape[0]->high < SHORT_LOOP) continue;
        for (int i = 0; i < inner.count; i++) {
            if (inner.items[i].array != use->array ||
                !follows(l, reduce, &inner.items[i], reduce->compound->regions[0]->params.items[0]))
                continue;
            Inst *rows = SELECT(is_split_array(l, use->array), inst_of(l, use->array->shape[0]), 0);
            most = most ? MOST(most, rows) : rows;
        }
    }
    return most;
}

// Whether its elements are so few that a meeting for each costs less than gathering what they reduce, as for the true
// sums of a tall table's columns; or NULL. In the serial order the ranks would only take turns.
static Inst *has_few_elements(Lowering *l, const Node *generate) {
    if (generate->op != OP_GENERATE || !fits_kernel(generate)) return NULL;
    Inst *rows = NULL;
    Nodes nodes = last_region(generate)->nodes;
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = nodes.items[i];
        if ((!op_is_reduce(node->op) && node->op != OP_REDUCE_KEPT) || node->operands[0]->high < SHORT_LOOP) continue;
        if (node->compound->order == ORDER_SERIAL) return NULL;
        rows = rows_reduced(l, generate, node, rows);
    }
    if (!rows) return NULL;
    Inst *elements = product_of(l, generate->operands, generate->compound->region_count);
    return AND(LT(0, elements), LE(elements, QUOT(rows, ROWS_FOR_A_MEETING)));
}

// False if all ranks must walk it together.
static bool lower_nest(Lowering *l, const Node *nest) {
    const Region *level = nest->compound->regions[0], *swept = swept_level(l, nest);
    if (!fits_kernel(nest) && (nest->op != OP_GENERATE || nest->compound->ragged_count ||
                               nest->effects & EFFECT_ASKS_WORLD || is_few_long_reductions(nest)))
        return false;
    if (fits_kernel(nest) && is_tiny(l, nest)) {
        lower_replicated(l, nest);
        return true;
    }
    Inst *cost = cost_of(l, swept ? swept : level);
    if (swept) cost = MUL(cost, LEAST(product_of(l, nest->operands, nest->operand_count), FB_MAX_INPUT_LENGTH >> 24));
    Deal deal = deal_level(l, nest, swept ? swept : level, cost);
    deal.is_of_terms = swept != NULL;
    deal.is_walked = swept ? NULL : has_few_elements(l, nest);
    if (deal.is_walked) deal.is_split = AND(deal.is_split, NOT(deal.is_walked));
    // A ledger for each total must be no larger than the terms, which can be gathered instead.
    if (nest->op == OP_GROUP && rounds_once(nest->compound->reduction)) {
        Inst *room = MOST(deal.count, QUOT(SMALL_LEDGERS, product_of(l, nest->shape + 1, nest->rank - 1)));
        deal.is_split = AND(deal.is_split, LE(inst_of(l, nest->shape[0]), QUOT(room, ledger_length(false))));
    }
    if (nest->op == OP_SCATTER && !stores_in_step(l, nest, &deal))
        lower_replicated(l, nest);
    else
        lower_dealt(l, nest, swept ? swept : level, deal);
    return true;
}

// A matrix on the left is dealt by its rows. A transpose or a vector there is split along the inner axis, as the second
// factor is, so that is dealt, in the tree order as whole runs; but not where the result would be more to send than the
// factors.
static void lower_product(Lowering *l, const Node *node) {
    const Node *a = node->operands[1], *b = node->operands[2];
    bool by_rows = a->rank == 2 && !node->compound->is_transposed;
    Inst *width = product_of(l, a->shape + 1, a->rank - 1), *columns = product_of(l, b->shape + 1, b->rank - 1);
    Inst *size = MUL(LEAST(width, INT32_MAX), LEAST(columns, INT32_MAX));
    Deal deal = deal_by_cost(l, a->shape[0], ADD(QUOT(size, 8), 1));
    deal.is_split = OR(deal.is_split, is_split_array(l, a));
    if (!by_rows) {
        deal.unit = node->compound->order == ORDER_SERIAL ? 1 : PRODUCT_RUN;
        deal.is_of_terms = true;
        deal.is_split = AND(OR(deal.is_split, is_split_array(l, b)), LE(LEAST(width, columns), deal.count));
    }
    begin_deal(l, node, &deal);
    bring_rows(l, node, a);
    (by_rows ? bring_whole : bring_rows)(l, node, b);
    lower_as_usual(l, node);
    l->deal = NULL;
}

static void lower_dealt_scan(Lowering *l, const Node *node) {
    Deal deal = deal_by_cost(l, node->operands[0], integer(own_cost(node)));
    deal.is_split = OR(deal.is_split, is_split_array(l, node->operands[1]));
    begin_deal(l, node, &deal);
    bring_rows(l, node, node->operands[1]);
    scan_on_ranks(l, node);
    l->deal = NULL;
}

typedef struct {
    Lowering *lowering;
    bool has_reads, needs_others;
} Contents;

static void look_inside(Contents *contents, const Region *region) {
    for (int i = 0; i < region->nodes.count; i++) {
        const Node *node = region->nodes.items[i];
        contents->has_reads |= node->op == OP_INDEX && node->operands[0]->op != OP_LITERAL;
        contents->needs_others |= op_is_bulk(node->op) || node->op == OP_WORKERS || node->effects & EFFECT_ASKS_WORLD ||
                                  (op_is_nest(node->op) && !(fits_kernel(node) && is_tiny(contents->lowering, node)));
        for (int r = 0; op_has_regions(node->op) && r < node->compound->region_count; r++)
            look_inside(contents, node->compound->regions[r]);
    }
}

// Fetching its elements one by one would take a message for each.
static bool is_long_scalar_loop(Lowering *l, const Node *loop) {
    Contents contents = {.lowering = l};
    look_inside(&contents, last_region(loop));
    return contents.has_reads && !contents.needs_others && may_be_long(loop);
}

static void ask_first_rank(Lowering *l, const Node *node) {
    lower_as_usual(l, node);
    Inst *answer = write_local(l->host, node->type, 1, "answer");
    STORE(answer, 0, inst_of(l, node));
    SERVE(SERVICE_RANKS_TELL, answer, integer(fb_type_size(node->type)));
    lowered(l, node)->lane = uniform(LOAD(answer, 0));
}

bool lower_on_ranks(Lowering *l, const Node *node) {
    switch (node->op) {
    case OP_WORKERS:
        lowered(l, node)->lane = uniform(ASK(SERVICE_RANKS_NUMBER, integer(FB_RANKS_WORKERS)));
        return true;
    case OP_CLOCK:
    case OP_ENTROPY: ask_first_rank(l, node); return true;
    case OP_INDEX: bring_element(l, node); return false;
    case OP_SCAN: lower_dealt_scan(l, node); return true;
    case OP_MATMUL: lower_product(l, node); return true;
    case OP_FOR:
    case OP_WHILE:
        if (!is_long_scalar_loop(l, node)) return false;
        lower_replicated(l, node);
        return true;
    case OP_SORT:
    case OP_ARGSORT: lower_replicated(l, node); return true;
    default: return op_is_nest(node->op) && lower_nest(l, node);
    }
}
