// `fsum`, `fmean` and `fdot`. Each task fills tiles and adds them to a ledger of its own; the ledgers are then merged
// and rounded. An f32, and the product of two, is exactly an f64.
#include "ir/lower/accumulators/ledger.h"
#include "ir/lower/launch.h"
#include "ir/lower/operations/operations.h"
#include "ir/lower/ranks/hooks.h"
#include "ir/lower/shorthand.h"

enum { TERM_COST = 2 };

typedef struct {
    Ledger ledger;
    Inst *terms, *factors, *filled;
    Splitting splitting; // in a task of its own, where there may be many tiles
} Tiles;

static void empty_tiles(Lowering *l, const Tiles *tiles) {
    if (tiles->splitting.exponent)
        splitting_end_tile(l, &tiles->splitting, tiles->ledger, tiles->terms, GET(tiles->filled));
    else
        ledger_add_tile(l, tiles->ledger, tiles->terms, tiles->factors, GET(tiles->filled));
    SET(tiles->filled, 0);
}

static void add_terms(Lowering *l, const Traversal *traversal, Lane position) {
    (void)position;
    const Tiles *tiles = traversal->state;
    Nodes yielded = last_region(traversal->nest)->results;
    Inst *term = CONVERT(FB_F64, write_widened(l->writer, inst_of(l, yielded.items[0]), lane_count(l)));
    if (yielded.count == 2) {
        Inst *factor = CONVERT(FB_F64, write_widened(l->writer, inst_of(l, yielded.items[1]), lane_count(l)));
        if (tiles->factors)
            STORE(tiles->factors, GET(tiles->filled), factor);
        else
            term = MUL(term, factor);
    }
    STORE(tiles->terms, GET(tiles->filled), term);
    if (tiles->splitting.exponent) splitting_add(l, &tiles->splitting, term);
    INCREASE(tiles->filled, lane_count(l));
    RARELY (LE(LEDGER_TILE - MAX_LANES, GET(tiles->filled))) empty_tiles(l, tiles);
}

static void add_singly(Lowering *l, const Traversal *traversal, Lane position) {
    (void)position;
    Nodes yielded = last_region(traversal->nest)->results;
    ledger_add_term(l, *(const Ledger *)traversal->state, inst_of(l, yielded.items[0]),
                    yielded.count == 2 ? inst_of(l, yielded.items[1]) : NULL);
}

// A GPU's thread has no vectors, and no room for a tile.
static Ledger add_without_tiles(Lowering *l, Traversal traversal, bool is_wide) {
    Ledger ledger = new_ledger(l, is_wide);
    traversal.sink = add_singly;
    traversal.state = &ledger;
    traverse(l, &traversal, NULL, NULL);
    return ledger;
}

static Ledger add_range(Lowering *l, Traversal traversal, bool is_wide, Inst *begin, Inst *end) {
    Tiles tiles = {.ledger = new_ledger(l, is_wide), .filled = VARIABLE(0, "filled")};
    tiles.terms = write_local(l->writer, FB_F64, LEDGER_TILE + LEDGER_PADDING, "terms");
    if (is_wide) tiles.factors = write_local(l->writer, FB_F64, LEDGER_TILE + LEDGER_PADDING, "factors");
    Lanes *lanes = traversal.lanes[traversal.depth - 1];
    if (begin && lanes && !is_wide) {
        if (lanes->count < natural_lanes(l, FB_F64)) lanes->count = natural_lanes(l, FB_F64);
        lanes->narrow_count = 0;
        tiles.splitting = splitting_begin(l);
    }
    traversal.state = &tiles;
    traverse(l, &traversal, begin, end);
    empty_tiles(l, &tiles);
    return tiles.ledger;
}

static Ledger add_in_tasks(Lowering *l, const Traversal *traversal, bool is_wide, Inst *count) {
    const Node *node = traversal->nest;
    fail_if_overflowed(l, count, node);
    Portion portion = own_portion(l, count);
    count = portion.count;
    int size = ledger_length(is_wide);
    Inst *length = step_task_length(l, node, count, ADD(cost_of(l, last_region(node)), TERM_COST), FB_CUT_ANYWHERE);
    Inst *tasks = DIVIDE_UP(count, length);
    Storage ledgers = new_temporary(l, FB_I64, MUL(tasks, size), node);
    Task task = begin_task(l, node, count, length);
    Ledger own = add_range(l, *traversal, is_wide, ADD(portion.first, task.begin), ADD(portion.first, task.end));
    COPY(AT(ledgers.pointer, MUL(task.number, size)), own.limbs, size);
    end_task(l, task);

    Ledger total = new_ledger(l, is_wide);
    FOR (i, 0, tasks) ledger_merge(l, total, AT(ledgers.pointer, MUL(i.index, size)));
    release_temporary(l, ledgers);
    combine_ranks(l, REDUCE_SUM, total.limbs, integer(size));
    return total;
}

void lower_true_sum(Lowering *l, const Node *node) {
    bool is_wide = node->type == FB_F64 && last_region(node)->results.count == 2;
    Traversal traversal = plan_traversal(l, node, true, add_terms, NULL);
    Inst *count = range_length(l, &traversal);
    Ledger ledger = has_device(l)         ? add_without_tiles(l, traversal, is_wide)
                    : can_launch(l, node) ? add_in_tasks(l, &traversal, is_wide, count)
                                          : add_range(l, traversal, is_wide, NULL, NULL);
    Inst *divisor = node->compound->reduction == REDUCE_FMEAN ? count : NULL;
    lowered(l, node)->lane = uniform(ledger_round(l, ledger, node->type, divisor));
}
