// Reductions. Each team reduces an aligned tile, which is a subtree, and the totals are reduced likewise until one is
// left. Terms with loops inside are first stored, a stage at a time. So are those of the serial order, which one thread
// then adds up: the host, if there are many.
#include "ir/lower/device/device.h"

enum { ROUNDS = 4, STAGE_LENGTH = 1 << 26 };

static Inst *tile_length(Lowering *l, const Terms *terms, Inst *team, int rounds) {
    return MUL(team, terms->run * rounds);
}

// Each part's totals are an array of their own.
void reduce_tiles(Lowering *l, const Node *node, const Terms *terms, Inst *count, Inst *team, int rounds,
                  Inst *const *totals) {
    Inst *length = tile_length(l, terms, team, rounds);
    DEVICE_KERNEL(tile, node, .count = DIVIDE_UP(count, length), .team = team,
                  .level = terms->nest ? terms->nest->compound->regions[0] : NULL) {
        Inst *begin = MUL(tile, length);
        const Folded *own = reduce_by_team(l, terms, begin, ADD(begin, LEAST(length, SUB(count, begin))), rounds);
        WHEN (EQ(l->team.member, 0)) {
            for (int part = 0; part < terms->parts; part++) STORE(totals[part], tile, own[part].total);
            if (own->position) STORE(totals[1], tile, own->position);
        }
    }
}

// An extreme's positions go as one more part.
Folded *reduce_terms(Lowering *l, const Node *node, const Terms *terms, Inst *count) {
    bool has_positions = finds_position(terms->reduction);
    int arrays = terms->parts + has_positions;
    Terms partials = stored_terms(terms->reduction, terms->type, NULL);
    partials.parts = terms->parts;
    Inst *team = fixed_team(l), *tiles = DIVIDE_UP(count, tile_length(l, terms, team, ROUNDS));
    Inst *length = tile_length(l, &partials, team, ROUNDS), *totals[MAX_PARTS] = {NULL};
    Storage firsts[MAX_PARTS];
    Relay relays[MAX_PARTS];
    for (int i = 0; i < arrays; i++) {
        firsts[i] = new_buffer(l, i < terms->parts ? terms->type : FB_I64, MOST(tiles, 1), node);
        totals[i] = firsts[i].pointer;
        relays[i] = relay_new(l, totals[i]->type.element, totals[i], DIVIDE_UP(tiles, length), node);
        WHEN (EQ(tiles, 0))
            STORE(totals[i], 0, i < terms->parts ? identity(terms->reduction, terms->type, 1) : integer(0));
    }
    reduce_tiles(l, node, terms, count, team, ROUNDS, totals);

    Inst *left = VARIABLE(tiles, "left");
    LOOP (passes) {
        BREAK_IF(LE(GET(left), 1), passes);
        for (int i = 0; i < arrays; i++) {
            *(i < terms->parts ? &partials.arrays[i] : &partials.positions) = GET(relays[i].from);
            totals[i] = GET(relays[i].to);
            relay_pass(l, &relays[i]);
        }
        reduce_tiles(l, node, &partials, GET(left), team, ROUNDS, totals);
        SET(left, DIVIDE_UP(GET(left), length));
    }
    Folded *results = NEW_ARRAY(Folded, terms->parts);
    for (int i = 0; i < arrays; i++) {
        *(i < terms->parts ? &results[i].total : &results->position) = LOAD(GET(relays[i].from), 0);
        relay_release(l, &relays[i]);
        release_temporary(l, firsts[i]);
    }
    return results;
}

static void add_serially(Lowering *l, const Node *node, const Fold *folds, const Storage *terms, Inst *count) {
    Storage totals = new_buffer(l, node->type, integer(part_count(node)), node);
    Inst *before[MAX_PARTS];
    for (int part = 0; part < part_count(node); part++) before[part] = GET(folds[part].total);
    ONE_THREAD(node, count) {
        Inst *running[MAX_PARTS];
        for (int part = 0; part < part_count(node); part++) running[part] = VARIABLE(before[part], "total");
        FOR (i, 0, count)
            for (int part = 0; part < part_count(node); part++)
                SET(running[part], BINARY(combining_op(node->compound->reduction), GET(running[part]),
                                          LOAD(terms[part].pointer, i.index)));
        for (int part = 0; part < part_count(node); part++) STORE(totals.pointer, part, GET(running[part]));
    }
    for (int part = 0; part < part_count(node); part++) SET(folds[part].total, LOAD(totals.pointer, part));
    release_temporary(l, totals);
}

// `first` is NULL for all the terms.
static void add_stage(Lowering *l, const Node *node, const Fold *folds, Inst *first, Inst *count) {
    const Storage *staged = stage_results(l, node, NULL, first, count);
    if (node->compound->order == ORDER_SERIAL) {
        add_serially(l, node, folds, staged, count);
    } else {
        Terms terms = staged_terms(node, staged, first ? first : integer(0));
        const Folded *totals = reduce_terms(l, node, &terms, count);
        for (int part = 0; part < terms.parts; part++) fold_add(l, &folds[part], totals[part]);
    }
    release_staged(l, node, staged);
}

void reduce_on_device(Lowering *l, const Node *node) {
    Inst *count = checked_count(l, node);
    if (node->compound->order != ORDER_SERIAL && takes_ranges(l, node) && !is_heavy(l, last_region(node))) {
        Terms terms = terms_of_nest(l, node);
        define_reduced(l, node, reduce_terms(l, node, &terms, count));
        return;
    }
    Fold *folds = begin_folds(l, node);
    if (takes_ranges(l, node) && !is_stored_already(node))
        FOR_STEP (first, 0, count, STAGE_LENGTH)
            add_stage(l, node, folds, first.index, LEAST(SUB(count, first.index), STAGE_LENGTH));
    else
        add_stage(l, node, folds, NULL, count);
    define_reduced(l, node, end_folds(l, node, folds));
}
