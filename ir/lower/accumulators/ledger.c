// Adding to a ledger, and rounding it; see ledger.h.
//
// A tile is added in vectors. Adding a constant just above its largest term rounds each term to a multiple of one unit,
// and leaves that multiple in the low bits, where integer additions can total it. What the rounding lost is exact, and
// goes the same way against a smaller constant. Two such splits take 103 bits, which is nearly always everything.
#include "ir/lower/accumulators/ledger.h"
#include "ir/lower/accumulators/fold.h"
#include "ir/lower/shorthand.h"

#include <math.h>

enum {
    DIGIT = 32,
    GUARD = 5,       // zero limbs below the lowest bit, into which a quotient runs
    NARROW = 70,     // limbs for the 2,098 bits of f64, 63 more for carries, and the sign
    WIDE_EXTRA = 34, // at each end
    TAIL = 3,        // the counts of positive and of negative infinities, and padding; a NaN counts as both
    FRACTION = 52,
    MAX_EXPONENT = 0x7ff,
    MAX_ROUNDS = 8,
    MIN_VECTOR_TILE = 12,
    VECTORS = 2,
};

static const int64_t DIGIT_MASK = (INT64_C(1) << DIGIT) - 1;

static int limb_count(bool is_wide) { return GUARD + NARROW + (is_wide ? 2 * WIDE_EXTRA : 0) + 2; }
int ledger_length(bool is_wide) { return limb_count(is_wide) + TAIL; }

// The position of the bit that stands for 2^-1074.
static int origin(bool is_wide) { return DIGIT * (GUARD + (is_wide ? WIDE_EXTRA : 0)); }

static Helper begin_ledger_helper(Lowering *l, Ledger *ledger, const char *stem, const char *note) {
    Helper helper = begin_helper(l, format("%sledger_%s", ledger->is_wide ? "wide_" : "", stem), note);
    if (!helper.routine) ledger->limbs = POINTER_PARAMETER(FB_I64, "limbs");
    return helper;
}

void ledger_clear(Lowering *l, Ledger ledger) {
    FOR_VECTORS (i, integer(ledger_length(ledger.is_wide)), FB_I64) STORE(ledger.limbs, i.index, zero(FB_I64, i.step));
}

Ledger new_ledger(Lowering *l, bool is_wide) {
    Ledger ledger = {write_local(l->writer, FB_I64, ledger_length(is_wide), "ledger"), is_wide};
    ledger_clear(l, ledger);
    return ledger;
}

void ledger_merge(Lowering *l, Ledger ledger, Inst *limbs) {
    FOR_VECTORS (i, integer(ledger_length(ledger.is_wide)), FB_I64)
        STORE(ledger.limbs, i.index,
              ADD(LOAD_LANES(ledger.limbs, i.index, i.step), LOAD_LANES(limbs, i.index, i.step)));
}

// Adds value * 2^position. Carries go three limbs up at once, so no limb grows by more than a little at a time.
static Routine *integer_routine(Lowering *l) {
    Helper helper = begin_helper(l, "ledger_add_integer", "adds a shifted integer to an exact sum");
    if (helper.routine) return helper.routine;
    Inst *limbs = POINTER_PARAMETER(FB_I64, "limbs"), *value = NUMBER_PARAMETER("value"),
         *position = NUMBER_PARAMETER("position");
    Inst *shift = AND(position, DIGIT - 1), *above = SHR(value, SUB(DIGIT, shift)), *carry = integer(0);
    Inst *digits[] = {AND(SHL(value, shift), DIGIT_MASK), AND(above, DIGIT_MASK), SHR(above, DIGIT)};
    limbs = AT(limbs, SHR(position, 5));
    for (int i = 0; i < COUNT_OF(digits); i++) {
        Inst *sum = ADD(ADD(LOAD(limbs, i), digits[i]), carry);
        STORE(limbs, i, AND(sum, DIGIT_MASK));
        carry = SHR(sum, DIGIT);
    }
    STORE(limbs, COUNT_OF(digits), ADD(LOAD(limbs, COUNT_OF(digits)), carry));
    return end_helper(l, &helper);
}

static Inst *exponent_of(Lowering *l, Inst *value) { return AND(SHR(BITCAST(FB_I64, value), FRACTION), MAX_EXPONENT); }

// A finite f64 is `digits` * 2^(position - 1074).
typedef struct {
    Inst *digits, *position;
} Parts;

static Parts parts_of(Lowering *l, Inst *value) {
    Inst *bits = BITCAST(FB_I64, value), *position = MOST(SUB(exponent_of(l, value), 1), 0);
    Inst *digits = SUB(AND(bits, INT64_MAX), SHL(position, FRACTION));
    return (Parts){SELECT(LT(bits, 0), NEG(digits), digits), position};
}

static Inst *is_finite(Lowering *l, Inst *value) { return LT(ABS(value), real(FB_F64, INFINITY)); }

static void count_unbounded(Lowering *l, Ledger ledger, Inst *value) {
    Inst *counts = AT(ledger.limbs, limb_count(ledger.is_wide));
    STORE(counts, 0, ADD(LOAD(counts, 0), CONVERT(FB_I64, NOT(LT(value, 0)))));
    STORE(counts, 1, ADD(LOAD(counts, 1), CONVERT(FB_I64, NOT(LT(NEG(value), 0)))));
}

void ledger_add(Lowering *l, Ledger ledger, Inst *value) {
    value = CONVERT(FB_F64, value);
    RARELY (NOT(is_finite(l, value))) count_unbounded(l, ledger, value);
    OTHERWISE () {
        Parts parts = parts_of(l, value);
        CALL(integer_routine(l), ledger.limbs, parts.digits, ADD(parts.position, origin(ledger.is_wide)));
    }
}

// The constant whose last bit is the unit, for an exponent field from 1 to 2045.
static Inst *splitter(Lowering *l, Inst *exponent) {
    return BITCAST(FB_F64, OR(SHL(exponent, FRACTION), INT64_C(1) << (FRACTION - 1)));
}

static Inst *split_exponent(Lowering *l, Inst *top_exponent, int split) {
    return MOST(ADD(top_exponent, 2 - split * FRACTION), 1);
}

// Adds the terms' units of each size to those variables, and gives what is left.
static Inst *split_terms(Lowering *l, Inst *terms, Inst *const *splitters, Inst *const *units, Inst **first_shifted) {
    for (int k = 0; k < 2; k++) {
        Inst *shifted = ADD(terms, splitters[k]);
        if (k == 0) *first_shifted = BITCAST(FB_I64, shifted);
        INCREASE(units[k], BITCAST(FB_I64, shifted));
        terms = SUB(terms, SUB(shifted, splitters[k]));
    }
    return terms;
}

static Inst *total_of(Lowering *l, Inst *variable) {
    return combine_lanes(l, REDUCE_SUM, (Folded){GET(variable), NULL}, 1).total;
}

static void add_units(Lowering *l, Ledger ledger, Inst *units, Inst *count, Inst *exponent) {
    CALL(integer_routine(l), ledger.limbs, SUB(units, MUL(BITCAST(FB_I64, splitter(l, exponent)), count)),
         ADD(exponent, origin(ledger.is_wide) - 1));
}

static Inst *has_bits(Lowering *l, Inst *variable, int64_t bits) {
    return write_any(l->writer, NE(AND(GET(variable), bits), 0));
}

// Takes the top 103 bits out of every term, and gives whether anything is left.
static Inst *split_twice(Lowering *l, Ledger ledger, Inst *terms, Inst *count, Inst *top_exponent, int lanes) {
    Inst *units[] = {VARIABLE(zero(FB_I64, lanes), "units"), VARIABLE(zero(FB_I64, lanes), "units")};
    Inst *left = VARIABLE(zero(FB_I64, lanes), "left"), *shifted = NULL;
    Inst *splitters[] = {splitter(l, split_exponent(l, top_exponent, 0)),
                         splitter(l, split_exponent(l, top_exponent, 1))};
    FOR_STEP (i, 0, count, lanes) {
        Inst *rest = split_terms(l, LOAD_LANES(terms, i.index, lanes), splitters, units, &shifted);
        STORE(terms, i.index, rest);
        SET(left, OR(GET(left), BITCAST(FB_I64, rest)));
    }
    for (int k = 0; k < 2; k++) add_units(l, ledger, total_of(l, units[k]), count, split_exponent(l, top_exponent, k));
    return has_bits(l, left, INT64_MAX);
}

// A NaN is passed over here and spoils the limbs, but it stays in the tile, and is counted at the end.
static Inst *largest_magnitude(Lowering *l, Inst *terms, Inst *count, int lanes) {
    Inst *largest = VARIABLE(zero(FB_F64, lanes), "largest");
    FOR_STEP (i, 0, count, lanes) {
        Inst *size = ABS(LOAD_LANES(terms, i.index, lanes));
        SET(largest, SELECT(LT(GET(largest), size), size, GET(largest)));
    }
    return combine_lanes(l, REDUCE_MAX, (Folded){GET(largest), NULL}, 1).total;
}

// It gives the exponent of the largest term, or 0 for a short tile.
static Routine *tile_routine(Lowering *l, Ledger ledger) {
    Helper helper = begin_ledger_helper(l, &ledger, "add_tile", "adds a tile to an exact sum");
    if (helper.routine) return helper.routine;
    Inst *terms = POINTER_PARAMETER(FB_F64, "terms"), *count = NUMBER_PARAMETER("count"),
         *left = VARIABLE(count, "left");
    int lanes = VECTORS * natural_lanes(l, FB_F64);
    Inst *top = VARIABLE(0, "top");
    WHEN (LE(MIN_VECTOR_TILE, count)) {
        Inst *padded = AND(ADD(count, 2 * lanes - 1), -2 * lanes);
        STORE(terms, count, zero(FB_F64, 2 * lanes));
        FOR (round, 0, MAX_ROUNDS) {
            Inst *exponent = exponent_of(l, largest_magnitude(l, terms, padded, 2 * lanes));
            SET(top, MOST(GET(top), exponent));
            BREAK_IF(LT(MAX_EXPONENT - 4, exponent), round.loop);
            WHEN (NOT(split_twice(l, ledger, terms, padded, exponent, lanes))) {
                SET(left, 0);
                write_break(l->writer, round.loop);
            }
        }
    }
    FOR (i, 0, GET(left)) ledger_add(l, ledger, LOAD(terms, i.index));
    write_return(l->writer, GET(top));
    return end_helper(l, &helper);
}

static void clear_splitting(Lowering *l, const Splitting *splitting) {
    for (int i = 0; i < 2; i++) {
        Inst *variables[] = {splitting->units[i][0], splitting->units[i][1], splitting->moved[i], splitting->left[i]};
        for (int k = 0; k < COUNT_OF(variables); k++) SET(variables[k], 0);
    }
}

static void set_exponent(Lowering *l, const Splitting *splitting, Inst *exponent) {
    SET(splitting->exponent, exponent);
    for (int k = 0; k < 2; k++) SET(splitting->splitters[k], splitter(l, split_exponent(l, exponent, k)));
}

// The first guess is for terms of everyday size.
Splitting splitting_begin(Lowering *l) {
    int lanes = natural_lanes(l, FB_F64);
    Splitting splitting = {.exponent = write_variable(l->writer, number_type(FB_I64, 1), "exponent")};
    for (int k = 0; k < 2; k++)
        splitting.splitters[k] = write_variable(l->writer, number_type(FB_F64, lanes), "splitter");
    set_exponent(l, &splitting, integer(MAX_EXPONENT / 2 + 8));
    for (int i = 0; i < 2; i++) {
        Inst **variables[] = {&splitting.units[i][0], &splitting.units[i][1], &splitting.moved[i], &splitting.left[i]};
        for (int k = 0; k < COUNT_OF(variables); k++) *variables[k] = VARIABLE(zero(FB_I64, i ? lanes : 1), "bits");
    }
    return splitting;
}

// A term that is too large, or not finite, moves the sum with the first constant to another exponent.
void splitting_add(Lowering *l, const Splitting *splitting, Inst *terms) {
    int i = terms->type.lanes > 1, lanes = i ? natural_lanes(l, FB_F64) : 1;
    Inst *splitters[2], *shifted = NULL;
    for (int k = 0; k < 2; k++) splitters[k] = write_lanes(l->writer, GET(splitting->splitters[k]), 0, lanes);
    for (int first = 0; first < terms->type.lanes; first += lanes) {
        Inst *rest =
            split_terms(l, write_lanes(l->writer, terms, first, lanes), splitters, splitting->units[i], &shifted);
        SET(splitting->moved[i], OR(GET(splitting->moved[i]), BINARY(OP_XOR, shifted, BITCAST(FB_I64, splitters[0]))));
        SET(splitting->left[i], OR(GET(splitting->left[i]), BITCAST(FB_I64, rest)));
    }
}

void splitting_end_tile(Lowering *l, const Splitting *splitting, Ledger ledger, Inst *terms, Inst *count) {
    Inst *has_failed = truth(false);
    for (int i = 0; i < 2; i++)
        has_failed = OR(has_failed, OR(has_bits(l, splitting->moved[i], -(INT64_C(1) << FRACTION)),
                                       has_bits(l, splitting->left[i], INT64_MAX)));
    Inst *units[2];
    for (int k = 0; k < 2; k++) units[k] = ADD(GET(splitting->units[0][k]), total_of(l, splitting->units[1][k]));
    WHEN (has_failed)
        set_exponent(l, splitting,
                     LEAST(ADD(CALL(tile_routine(l, ledger), ledger.limbs, terms, count), 2), MAX_EXPONENT - 4));
    OTHERWISE ()
        for (int k = 0; k < 2; k++)
            add_units(l, ledger, units[k], count, split_exponent(l, GET(splitting->exponent), k));
    clear_splitting(l, splitting);
}

// Multiplies the digits by halves, so that each piece fits an i64.
static void add_product(Lowering *l, Ledger ledger, Inst *x, Inst *y) {
    enum { HALF = 27, BOTTOM = 1074 };
    WHEN (AND(is_finite(l, x), is_finite(l, y))) {
        Parts a = parts_of(l, x), b = parts_of(l, y);
        Inst *a_high = SHR(a.digits, HALF), *a_low = AND(a.digits, (1 << HALF) - 1);
        Inst *b_high = SHR(b.digits, HALF), *b_low = AND(b.digits, (1 << HALF) - 1);
        Inst *pieces[] = {MUL(a_low, b_low), ADD(MUL(a_high, b_low), MUL(a_low, b_high)), MUL(a_high, b_high)};
        Inst *position = ADD(ADD(a.position, b.position), origin(true) - BOTTOM);
        for (int i = 0; i < COUNT_OF(pieces); i++)
            CALL(integer_routine(l), ledger.limbs, pieces[i], ADD(position, i * HALF));
    }
    OTHERWISE () count_unbounded(l, ledger, MUL(x, y));
}

// The product of two f32 is exactly an f64.
void ledger_add_term(Lowering *l, Ledger ledger, Inst *value, Inst *factor) {
    if (ledger.is_wide)
        add_product(l, ledger, value, factor);
    else
        ledger_add(l, ledger, factor ? MUL(CONVERT(FB_F64, value), CONVERT(FB_F64, factor)) : value);
}

// A product is its rounded value and the error that `fma` finds, unless it overflows or the error underflows.
static Routine *products_routine(Lowering *l, Ledger ledger) {
    Helper helper = begin_ledger_helper(l, &ledger, "add_products", "adds a tile of products to an exact sum");
    if (helper.routine) return helper.routine;
    Inst *terms = POINTER_PARAMETER(FB_F64, "terms"), *factors = POINTER_PARAMETER(FB_F64, "factors"),
         *count = NUMBER_PARAMETER("count");
    int lanes = natural_lanes(l, FB_F64);
    Inst *zeros = zero(FB_F64, lanes);
    STORE(terms, count, zeros);
    STORE(factors, count, zeros);
    FOR_STEP (i, 0, count, lanes) {
        Inst *x = LOAD_LANES(terms, i.index, lanes), *y = LOAD_LANES(factors, i.index, lanes), *product = MUL(x, y);
        Inst *is_ordinary =
            AND(is_finite(l, product), OR(LT(real(FB_F64, 0x1p-960), ABS(product)), OR(EQ(x, 0), EQ(y, 0))));
        RARELY (write_any(l->writer, NOT(is_ordinary))) {
            FOR (lane, i.index, ADD(i.index, lanes))
                add_product(l, ledger, LOAD(terms, lane.index), LOAD(factors, lane.index));
            STORE(terms, i.index, zeros);
            STORE(factors, i.index, zeros);
        }
        OTHERWISE () {
            STORE(terms, i.index, product);
            STORE(factors, i.index, write_op(l->writer, OP_FMA, FB_F64, (Inst *[]){x, y, NEG(product)}));
        }
    }
    CALL(tile_routine(l, ledger), ledger.limbs, terms, count);
    CALL(tile_routine(l, ledger), ledger.limbs, factors, count);
    return end_helper(l, &helper);
}

void ledger_add_tile(Lowering *l, Ledger ledger, Inst *terms, Inst *factors, Inst *count) {
    CALL(factors ? products_routine(l, ledger) : tile_routine(l, ledger), ledger.limbs, terms,
         factors ? factors : count, count);
}

// Leaves the magnitude in digits, and gives whether the sum was negative.
static Inst *take_magnitude(Lowering *l, Ledger ledger) {
    Inst *carry = VARIABLE(0, "carry");
    FOR (i, 0, limb_count(ledger.is_wide)) SET(carry, SHR(ADD(LOAD(ledger.limbs, i.index), GET(carry)), DIGIT));
    Inst *is_negative = LT(GET(carry), 0), *sign = SELECT(is_negative, -1, 1);
    SET(carry, 0);
    FOR (i, 0, limb_count(ledger.is_wide)) {
        Inst *sum = ADD(MUL(LOAD(ledger.limbs, i.index), sign), GET(carry));
        STORE(ledger.limbs, i.index, AND(sum, DIGIT_MASK));
        SET(carry, SHR(sum, DIGIT));
    }
    return is_negative;
}

static Inst *top_limb(Lowering *l, Ledger ledger, int lowest) {
    Inst *top = VARIABLE(limb_count(ledger.is_wide) - 1, "top");
    LOOP (search) {
        BREAK_IF(OR(EQ(GET(top), lowest), NE(LOAD(ledger.limbs, GET(top)), 0)), search);
        INCREASE(top, -1);
    }
    return GET(top);
}

// Divides the top 129 bits or more, which leaves more of the quotient than any float has. The limbs below then only
// show whether anything follows, and a remainder joins them.
static void divide(Lowering *l, Ledger ledger, Inst *divisor) {
    Inst *top = top_limb(l, ledger, GUARD), *rest = VARIABLE(CONVERT(FB_U64, integer(0)), "rest");
    divisor = CONVERT(FB_U64, divisor);
    FOR (i, 0, GUARD) {
        Inst *at = SUB(top, i.index), *digit = VARIABLE(CONVERT(FB_U64, LOAD(ledger.limbs, at)), "digit");
        FOR (bit, 0, DIGIT) {
            Inst *doubled = OR(SHL(GET(rest), 1), AND(SHR(GET(digit), DIGIT - 1), 1)), *fits = LE(divisor, doubled);
            SET(rest, SELECT(fits, SUB(doubled, divisor), doubled));
            SET(digit, OR(SHL(GET(digit), 1), CONVERT(FB_U64, fits)));
        }
        STORE(ledger.limbs, at, AND(CONVERT(FB_I64, GET(digit)), DIGIT_MASK));
    }
    STORE(ledger.limbs, 0, CONVERT(FB_I64, NE(GET(rest), 0)));
}

// The bits of the nearest float to the magnitude. A carry out of the fraction runs into the exponent, as it should.
static Inst *nearest_bits(Lowering *l, Ledger ledger, FbType type) {
    int fraction = type == FB_F32 ? 23 : FRACTION, max_exponent = type == FB_F32 ? 0xff : MAX_EXPONENT;
    int least = origin(ledger.is_wide) + (type == FB_F32 ? 1074 - 149 : 0);
    Inst *top = top_limb(l, ledger, 0);
    Inst *leading = ADD(MUL(top, DIGIT), SUB(exponent_of(l, CONVERT(FB_F64, LOAD(ledger.limbs, top))), 1023));
    Inst *last = MOST(SUB(leading, fraction), least), *at = SHR(SUB(last, 1), 5), *shift = AND(SUB(last, 1), DIGIT - 1);

    Inst *low = LOAD(ledger.limbs, at),
         *high = OR(LOAD(ledger.limbs, ADD(at, 1)), SHL(LOAD(ledger.limbs, ADD(at, 2)), DIGIT));
    Inst *window = OR(SHR(low, shift), SHL(high, SUB(DIGIT, shift))), *kept = SHR(window, 1);
    Inst *beyond = VARIABLE(AND(low, SUB(SHL(1, shift), 1)), "beyond");
    FOR (i, 0, at) SET(beyond, OR(GET(beyond), LOAD(ledger.limbs, i.index)));
    Inst *increment = AND(AND(window, 1), OR(kept, CONVERT(FB_I64, NE(GET(beyond), 0))));
    Inst *exponent = LEAST(SUB(last, least), max_exponent - 1), *infinity = integer((int64_t)max_exponent << fraction);
    return SELECT(EQ(exponent, max_exponent - 1), infinity, ADD(SHL(exponent, fraction), ADD(kept, increment)));
}

static Routine *round_routine(Lowering *l, Ledger ledger, FbType type, bool divides) {
    Helper helper = begin_ledger_helper(l, &ledger, format("%s_%s", divides ? "divide" : "round", fb_type_name(type)),
                                        "rounds an exact sum");
    if (helper.routine) return helper.routine;
    Inst *divisor = divides ? NUMBER_PARAMETER("divisor") : integer(1), *is_negative = take_magnitude(l, ledger);
    if (divides) divide(l, ledger, divisor);
    Inst *size = BITCAST(type, CONVERT(key_type(type), nearest_bits(l, ledger, type)));

    Inst *counts = AT(ledger.limbs, limb_count(ledger.is_wide)), *is_empty = EQ(divisor, 0);
    Inst *goes_up = OR(NE(LOAD(counts, 0), 0), is_empty), *goes_down = OR(NE(LOAD(counts, 1), 0), is_empty);
    Inst *unbounded = SELECT(goes_up, SELECT(goes_down, real(type, NAN), real(type, INFINITY)), real(type, -INFINITY));
    write_return(l->writer, SELECT(OR(goes_up, goes_down), unbounded, SELECT(is_negative, NEG(size), size)));
    return end_helper(l, &helper);
}

Inst *ledger_round(Lowering *l, Ledger ledger, FbType type, Inst *divisor) {
    return CALL(round_routine(l, ledger, type, divisor != NULL), ledger.limbs, divisor);
}
