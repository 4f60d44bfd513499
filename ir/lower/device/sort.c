// A radix sort, four bits at a time from the lowest. Each team counts the digits in its tile; a scan of all the counts
// tells each where its keys go; and it then ranks them, and writes each digit's together. A thread's sixteen counts are
// packed in four words, so that a team can total them all with one scan.
#include "ir/lower/device/device.h"

enum { DIGIT_BITS = 4, DIGITS = 1 << DIGIT_BITS, WORDS = 4, FIELD_BITS = 16, RUN = 8 };

static const int64_t EACH_FIELD = 0x0001000100010001;

typedef struct {
    Inst *keys, *cargo, *sorted_keys, *sorted_cargo; // the cargo may be NULL
    Inst *count, *tiles, *shift;
    Inst *places; // for each digit, and in that for each tile
} Pass;

static Inst *digit_of(Lowering *l, const Pass *pass, Inst *key) {
    return CONVERT(FB_I64, AND(SHR(key, CONVERT(key->type.element, pass->shift)), DIGITS - 1));
}

static Inst *field_shift(Lowering *l, Inst *digit) { return MUL(AND(digit, 3), FIELD_BITS); }

static Inst *field_of(Lowering *l, Inst *const *words, Inst *digit) {
    Inst *word = words[0];
    for (int i = 1; i < WORDS; i++) word = SELECT(EQ(SHR(digit, 2), i), words[i], word);
    return AND(SHR(word, field_shift(l, digit)), (1 << FIELD_BITS) - 1);
}

static void count_digit(Lowering *l, Inst **words, Inst *digit) {
    Inst *one = SHL(1, field_shift(l, digit));
    for (int i = 0; i < WORDS; i++) words[i] = ADD(words[i], SELECT(EQ(SHR(digit, 2), i), one, 0));
}

// Past the end, the digit is one that no word counts.
static void read_digits(Lowering *l, const Pass *pass, Inst *first, Inst *step, Inst **digits, Folded *counts) {
    Inst *words[WORDS] = {integer(0), integer(0), integer(0), integer(0)};
    for (int i = 0; i < RUN; i++) {
        Inst *at = ADD(first, MUL(step, i));
        digits[i] =
            SELECT(LT(at, pass->count), digit_of(l, pass, LOAD(pass->keys, LEAST(at, SUB(pass->count, 1)))), DIGITS);
        count_digit(l, words, digits[i]);
    }
    for (int i = 0; i < WORDS; i++) counts[i] = (Folded){words[i], NULL};
}

static Inst *place_of(Lowering *l, const Pass *pass, Inst *tile) { return ADD(MUL(l->team.member, pass->tiles), tile); }

static void count_tile(Lowering *l, const Pass *pass, Inst *tile) {
    Inst *digits[RUN], *words[WORDS], *member = l->team.member;
    Folded counts[WORDS];
    read_digits(l, pass, ADD(MUL(tile, MUL(l->team.size, RUN)), member), l->team.size, digits, counts);
    meet(l, &(Meeting){.reduction = REDUCE_SUM, .parts = WORDS, .totals = counts});
    for (int i = 0; i < WORDS; i++) words[i] = counts[i].total;
    WHEN (LT(member, DIGITS)) STORE(pass->places, place_of(l, pass, tile), field_of(l, words, member));
}

static void move_tile(Lowering *l, const Pass *pass, Inst *tile) {
    Inst *member = l->team.member, *first = MUL(tile, MUL(l->team.size, RUN)), *own = MUL(member, RUN);
    Inst *order = write_shared(l->writer, FB_I32, FB_MAX_TEAM * RUN, "order"),
         *shifts = write_shared(l->writer, FB_I64, DIGITS, "shifts");
    Inst *digits[RUN], *ranks[WORDS] = {integer(0), integer(0), integer(0), integer(0)}, *ends[WORDS],
                       *before = integer(0);
    Folded counts[WORDS];
    read_digits(l, pass, ADD(first, own), integer(1), digits, counts);
    meet(l, &(Meeting){REDUCE_SUM, WORDS, counts, 1, ranks});

    // Multiplying makes each field the total of those up to it.
    for (int i = 0; i < WORDS; i++) {
        ends[i] = MUL(ADD(counts[i].total, before), EACH_FIELD);
        ranks[i] = ADD(ranks[i], SUB(ends[i], counts[i].total));
        before = SHR(ends[i], 3 * FIELD_BITS);
    }
    WHEN (LT(member, DIGITS))
        STORE(shifts, member, SUB(LOAD(pass->places, place_of(l, pass, tile)), field_of(l, ends, member)));
    for (int i = 0; i < RUN; i++) {
        WHEN (LT(digits[i], DIGITS)) STORE(order, field_of(l, ranks, digits[i]), CONVERT(FB_I32, ADD(own, i)));
        count_digit(l, ranks, digits[i]);
    }
    write_barrier(l->writer);

    Inst *size = SUB(pass->count, first), *keys[RUN], *cargo[RUN];
    for (int i = 0; i < RUN; i++) {
        Inst *from = ADD(first, CONVERT(FB_I64, LOAD(order, LEAST(ADD(member, MUL(l->team.size, i)), SUB(size, 1)))));
        keys[i] = LOAD(pass->keys, from);
        cargo[i] = pass->cargo ? LOAD(pass->cargo, from) : NULL;
    }
    for (int i = 0; i < RUN; i++) {
        Inst *rank = ADD(member, MUL(l->team.size, i));
        WHEN (LT(rank, size)) {
            Inst *to = ADD(LOAD(shifts, digit_of(l, pass, keys[i])), rank);
            STORE(pass->sorted_keys, to, keys[i]);
            if (cargo[i]) STORE(pass->sorted_cargo, to, cargo[i]);
        }
    }
}

void sort_by_keys(Lowering *l, const Node *node, const Relay *keys, const Relay *cargo, Inst *count, Inst *largest) {
    Inst *team = fixed_team(l), *shift = VARIABLE(0, "shift");
    Pass pass = {.count = count, .tiles = DIVIDE_UP(count, MUL(team, RUN))};
    Storage places = new_buffer(l, FB_I64, MUL(pass.tiles, DIGITS), node);
    pass.places = places.pointer;
    LOOP (passes) {
        pass.shift = GET(shift);
        pass.keys = GET(keys->from);
        pass.sorted_keys = GET(keys->to);
        pass.cargo = cargo ? GET(cargo->from) : NULL;
        pass.sorted_cargo = cargo ? GET(cargo->to) : NULL;
        DEVICE_KERNEL(tile, node, .count = pass.tiles, .team = team) count_tile(l, &pass, tile);
        scan_elements(l, node, REDUCE_SUM, pass.places, pass.places, MUL(pass.tiles, DIGITS));
        DEVICE_KERNEL(tile, node, .count = pass.tiles, .team = team) move_tile(l, &pass, tile);
        relay_pass(l, keys);
        if (cargo) relay_pass(l, cargo);
        BREAK_IF(LT(SHR(CONVERT(FB_U64, largest), CONVERT(FB_U64, pass.shift)), DIGITS), passes);
        INCREASE(shift, DIGIT_BITS);
    }
    release_temporary(l, places);
}

void sort_on_device(Lowering *l, const Node *node) {
    const Node *source = node->operands[1];
    FbType own = key_type(source->type), type = fb_is_signed(own) ? (FbType)(own - FB_I8 + FB_U8) : own;
    Inst *count = inst_of(l, node->operands[0]),
         *lowest = CONVERT(type, constant(number_type(own, 1), scalar_lowest(own)));
    bool has_ids = node->op == OP_ARGSORT;
    Relay keys = relay_new(l, type, NULL, count, node),
          ids = has_ids ? relay_new(l, FB_I64, NULL, count, node) : (Relay){0};
    THREADS(i, node, count) {
        STORE(keys.halves[1].pointer, i,
              SUB(CONVERT(type, key_of(l, LOAD(lowered(l, source)->storage.pointer, i), false)), lowest));
        if (has_ids) STORE(ids.halves[1].pointer, i, i);
    }
    sort_by_keys(l, node, &keys, has_ids ? &ids : NULL, count, constant(number_type(type, 1), scalar_highest(type)));
    Storage result = lowered(l, node)->storage = new_storage(l, node);
    Inst *sorted = GET(has_ids ? ids.from : keys.from);
    THREADS(i, node, count) {
        Inst *value = LOAD(sorted, i);
        STORE(result.pointer, i, has_ids ? value : element_of_key(l, CONVERT(own, ADD(value, lowest)), node->type));
    }
    relay_release(l, &keys);
    relay_release(l, &ids);
}
