// A reduction by one team. In the tree order each warp takes an aligned span of the range, a round at a time. In a
// round, each thread pairs a few neighbours, and exchanges continue the same tree across the warp. Each lane keeps one
// round's total, so that a warp's worth of them can be joined in the same way.
#include "ir/lower/device/device.h"

enum { RUN_BYTES = 32, MAX_RUN = 8, SMALL_TERM = 16, MEDIUM_TERM = 48 };

static int longest_run(FbType type) { return fb_type_size(type) == 8 ? RUN_BYTES / 8 : MAX_RUN; }

static void compute_terms(Lowering *l, const Terms *terms, Inst *position, Folded *values) {
    Levels levels = all_levels(terms->nest);
    enter_levels(l, levels, indices_at(l, levels, position));
    for (int part = 0; part < terms->parts; part++)
        values[part] = (Folded){fold_element(l, terms->nest, inst_of(l, last_region(terms->nest)->results.items[part])),
                                finds_position(terms->reduction) ? position : NULL};
    leave_levels(l, levels);
}

Terms terms_of_nest(Lowering *l, const Node *reduce) {
    Terms terms = {.reduction = reduce->compound->reduction,
                   .is_tree = reduce->compound->order == ORDER_TREE,
                   .type = fold_type(reduce),
                   .parts = part_count(reduce),
                   .is_plain = is_plain_work(l, all_levels(reduce)),
                   .read = compute_terms,
                   .nest = reduce};
    int size = size_of_levels(l, all_levels(reduce));
    bool is_slow_to_compile = size > SMALL_TERM && is_for_shaders(l);
    terms.run = !terms.is_plain || size > MEDIUM_TERM ? 1 : is_slow_to_compile ? 2 : longest_run(terms.type);
    return terms;
}

static void load_terms(Lowering *l, const Terms *terms, Inst *position, Folded *values) {
    for (int part = 0; part < terms->parts; part++) values[part] = (Folded){LOAD(terms->arrays[part], position), NULL};
    if (terms->positions)
        values[0].position = LOAD(terms->positions, position);
    else if (finds_position(terms->reduction))
        values[0] = (Folded){fold_element(l, terms->nest, values[0].total), ADD(terms->first, position)};
}

Terms stored_terms(Reduction reduction, FbType type, Inst *array) {
    return (Terms){.reduction = reduction,
                   .is_tree = fb_is_float(type) && reduction <= REDUCE_PRODUCT,
                   .type = type,
                   .parts = 1,
                   .run = longest_run(type),
                   .is_plain = true,
                   .read = load_terms,
                   .arrays = {array}};
}

Terms staged_terms(const Node *reduce, const Storage *arrays, Inst *first) {
    Terms terms = stored_terms(reduce->compound->reduction, fold_type(reduce), NULL);
    terms.parts = part_count(reduce);
    terms.nest = reduce;
    terms.first = first;
    for (int part = 0; part < terms.parts; part++) terms.arrays[part] = arrays[part].pointer;
    return terms;
}

// Its position loses every tie.
static Folded nothing(const Terms *terms) {
    return (Folded){identity(terms->reduction, terms->type, 1),
                    finds_position(terms->reduction) ? integer(INT64_MAX) : NULL};
}

static Folded *new_totals(Lowering *l, const Terms *terms) {
    Folded *variables = NEW_ARRAY(Folded, terms->parts), start = nothing(terms);
    for (int part = 0; part < terms->parts; part++)
        variables[part] =
            (Folded){VARIABLE(start.total, "total"), start.position ? VARIABLE(start.position, "position") : NULL};
    return variables;
}

static Folded *get_totals(Lowering *l, const Terms *terms, const Folded *variables) {
    Folded *values = NEW_ARRAY(Folded, terms->parts);
    for (int part = 0; part < terms->parts; part++)
        values[part] = (Folded){GET(variables[part].total),
                                finds_position(terms->reduction) ? GET(variables[part].position) : NULL};
    return values;
}

static void set_total(Lowering *l, Folded variables, Folded value) {
    SET(variables.total, value.total);
    if (value.position) SET(variables.position, value.position);
}

static void set_totals(Lowering *l, const Terms *terms, const Folded *variables, const Folded *values) {
    for (int part = 0; part < terms->parts; part++) set_total(l, variables[part], values[part]);
}

// Without a branch around each, a thread's loads are all on their way at once. `end` is NULL if the term is there.
static Folded *term_at(Lowering *l, const Terms *terms, Inst *position, Inst *end) {
    Folded *values = NEW_ARRAY(Folded, terms->parts), none = nothing(terms);
    Inst *is_there = end ? LT(position, end) : NULL;
    if (terms->is_plain) {
        l->team.is_together = false;
        terms->read(l, terms, end ? SELECT(is_there, position, SUB(end, 1)) : position, values);
        l->team.is_together = true;
        for (int part = 0; end && part < terms->parts; part++) {
            values[part].total = SELECT(is_there, values[part].total, none.total);
            if (none.position) values[part].position = SELECT(is_there, values[part].position, none.position);
        }
        return values;
    }
    Folded *variables = new_totals(l, terms);
    Turn turn = begin_turn(l, position, is_there);
    terms->read(l, terms, position, values);
    set_totals(l, terms, variables, values);
    end_turn(l, turn);
    return get_totals(l, terms, variables);
}

static Folded *pair_terms(Lowering *l, const Terms *terms, Inst *first, Inst *step, Inst *end) {
    Pairing *pairings = NEW_ARRAY(Pairing, terms->parts);
    Folded *values = NEW_ARRAY(Folded, terms->parts);
    for (int i = 0; i < terms->run; i++) {
        values = term_at(l, terms, ADD(first, MUL(step, i)), end);
        for (int part = 0; part < terms->parts; part++) pairing_add(l, terms->reduction, &pairings[part], values[part]);
    }
    for (int part = 0; part < terms->parts; part++) values[part] = pairing_end(l, terms->reduction, &pairings[part]);
    return values;
}

// Testing each position costs as much as a light term does. Shaders are too slow to compile to have both forms.
static Folded *run_from(Lowering *l, const Terms *terms, Inst *first, Inst *step, Inst *end) {
    if (terms->run == 1 || is_for_shaders(l)) return pair_terms(l, terms, first, step, end);
    Folded *totals = new_totals(l, terms);
    WHEN (LT(ADD(first, MUL(step, terms->run - 1)), end))
        set_totals(l, terms, totals, pair_terms(l, terms, first, step, NULL));
    OTHERWISE () set_totals(l, terms, totals, pair_terms(l, terms, first, step, end));
    return get_totals(l, terms, totals);
}

static Folded *across_warp(Lowering *l, const Terms *terms, Folded *totals) {
    meet_in_warp(l, &(Meeting){.reduction = terms->reduction, .parts = terms->parts, .totals = totals});
    return totals;
}

static Folded *warp_in_any_order(Lowering *l, const Terms *terms, Inst *begin, Inst *end, Inst *rounds) {
    Folded *held = new_totals(l, terms);
    FOR (round, 0, rounds) {
        Inst *first = ADD(ADD(begin, l->team.member), MUL(round.index, MUL(l->team.size, terms->run)));
        Folded *next = run_from(l, terms, first, l->team.size, end), *before = get_totals(l, terms, held);
        for (int part = 0; part < terms->parts; part++)
            set_total(l, held[part], combine(l, terms->reduction, before[part], next[part]));
    }
    return across_warp(l, terms, get_totals(l, terms, held));
}

static Folded *warp_in_tree_order(Lowering *l, const Terms *terms, Inst *begin, Inst *end, Inst *needed,
                                  bool is_short) {
    int warp = l->target.warp;
    Inst *doubled = VARIABLE(LEAST(needed, 1), "rounds");
    LOOP (doubling) {
        BREAK_IF(LE(needed, GET(doubled)), doubling);
        INCREASE(doubled, GET(doubled));
    }
    Inst *rounds = GET(doubled), *lane = AND(l->team.member, warp - 1);
    Inst *first = ADD(begin, MUL(ADD(MUL(SUB(l->team.member, lane), rounds), lane), terms->run));
    Tree tree = is_short ? (Tree){0} : tree_begin(l, terms->reduction, terms->type, 1, terms->parts, false);
    Folded *kept = new_totals(l, terms), *totals = NEW_ARRAY(Folded, terms->parts);
    // The rounds that make up a power of two may be empty for every warp.
    if (!is_short)
        rounds = SELECT(LE(rounds, warp), LEAST(rounds, DIVIDE_UP(SUB(end, begin), warp * terms->run)), rounds);
    FOR (round, 0, rounds) {
        Inst *slot = AND(round.index, warp - 1);
        Folded *next =
            across_warp(l, terms, run_from(l, terms, ADD(first, MUL(round.index, warp * terms->run)), integer(1), end));
        for (int part = 0; part < terms->parts; part++)
            SET(kept[part].total, SELECT(EQ(lane, slot), next[part].total, GET(kept[part].total)));
        if (is_short) continue;
        WHEN (OR(EQ(slot, warp - 1), EQ(round.index, SUB(rounds, 1)))) {
            Inst *subtrees[MAX_PARTS];
            next = across_warp(l, terms, get_totals(l, terms, kept));
            for (int part = 0; part < terms->parts; part++) subtrees[part] = next[part].total;
            tree_add_each(l, &tree, subtrees);
        }
    }
    if (is_short) return across_warp(l, terms, get_totals(l, terms, kept));
    Inst **roots = tree_end_each(l, &tree);
    for (int part = 0; part < terms->parts; part++) totals[part].total = roots[part];
    return totals;
}

Folded *reduce_by_team(Lowering *l, const Terms *terms, Inst *begin, Inst *end, int most_rounds) {
    int failures = *l->team.failures;
    Inst *rounds = DIVIDE_UP(SUB(end, begin), MUL(l->team.size, terms->run));
    Folded *totals =
        terms->is_tree ? warp_in_tree_order(l, terms, begin, end, rounds, most_rounds && most_rounds <= l->target.warp)
                       : warp_in_any_order(l, terms, begin, end, rounds);
    Folded *joined = new_totals(l, terms);
    set_totals(l, terms, joined, totals);
    WHEN (LT(l->target.warp, l->team.size)) {
        meet_across_warps(l, &(Meeting){.reduction = terms->reduction, .parts = terms->parts, .totals = totals});
        set_totals(l, terms, joined, totals);
    }
    settle_failures(l, failures);
    return get_totals(l, terms, joined);
}
