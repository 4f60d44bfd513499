// Lengths: an expression, with its bounds in each case. What holds in every case may be relied on by the program, while
// the compiler, which sees only the expression, must still check it.
#include "tests/random/generate/generator.h"

#include <stdlib.h>
#include <string.h>

static Length *length_new(const char *text, FbClass class) {
    Length *length = NEW(Length);
    *length = (Length){.text = text, .class = class};
    return length;
}

static Length *with_bounds(Length *length, int low, int high) {
    for (int c = 0; c < CASES; c++) length->low[c] = low, length->high[c] = high;
    return length;
}

const Length *length_constant(int value) {
    return with_bounds(length_new(format("%d", value), FB_CLASS_EXACT), value, value);
}

const Length *length_up_to(Generator *g, const char *text, int low, int high) {
    return with_bounds(length_new(text, g->scope.class), low, high);
}

const Length *length_affine(const Length *length, int times, int plus, int over) {
    const char *text = times == 1 ? length->text : format("(%d * %s)", times, length->text);
    if (plus != 0) text = format("(%s %c %d)", text, plus < 0 ? '-' : '+', abs(plus));
    if (over != 1) text = format("(%s // %d)", text, over);

    Length *result = length_new(text, length->class);
    for (int c = 0; c < CASES; c++) {
        if (length->low[c] * times + plus < 0) return NULL;
        result->low[c] = (length->low[c] * times + plus) / over;
        result->high[c] = (length->high[c] * times + plus) / over;
    }
    if (times == 1 && plus < over) result->within = length;
    if (times == 1 && plus >= 0 && over == 1) result->base = length, result->margin = plus;
    return result;
}

static Length *joined(const Length *a, char sign, const Length *b) {
    return length_new(format("(%s %c %s)", a->text, sign, b->text), a->class < b->class ? a->class : b->class);
}

const Length *length_sum(const Length *a, const Length *b) {
    Length *sum = joined(a, '+', b);
    for (int c = 0; c < CASES; c++) sum->low[c] = a->low[c] + b->low[c], sum->high[c] = a->high[c] + b->high[c];
    return sum;
}

const Length *length_product(const Length *a, const Length *b) {
    Length *product = joined(a, '*', b);
    for (int c = 0; c < CASES; c++) product->low[c] = a->low[c] * b->low[c], product->high[c] = a->high[c] * b->high[c];
    return product;
}

bool same_length(const Length *a, const Length *b) { return strcmp(a->text, b->text) == 0; }

bool is_known(const Length *length) { return memcmp(length->low, length->high, sizeof length->low) == 0; }

bool fits_in(const Length *inner, int spare, const Length *outer) {
    if (spare <= 0 && same_length(inner, outer)) return true;
    if (inner->within && fits_in(inner->within, spare, outer)) return true;
    if (outer->base && fits_in(inner, spare - outer->margin, outer->base)) return true;
    for (int c = 0; c < CASES; c++)
        if (inner->high[c] + spare > outer->low[c]) return false;
    return true;
}

bool is_filled(const Generator *g, const Length *length) {
    for (int i = 0; i < g->scope.filled.count; i++)
        if (fits_in(g->scope.filled.items[i], 0, length)) return true;
    return fits_in(length_constant(1), 0, length);
}

static const Length *length_in_scope(Generator *g) {
    const Length *length = g->scope.lengths.items[between(g, 0, g->scope.lengths.count - 1)];
    return length->class >= g->scope.class ? length : NULL;
}

static const Length *any_length(Generator *g) {
    static const int derivations[][3] = {{1, -1, 1}, {1, -2, 1}, {1, 1, 1}, {1, 1, 2}, {1, 0, 2}, {1, 2, 3}, {2, 0, 1}};
    if (chance(g, 15)) return length_constant(between(g, 2, chance(g, 60) ? 5 : 20));
    const Length *length = length_in_scope(g);
    if (!length || chance(g, 80)) return length;
    if (chance(g, 25)) {
        const Length *other = length_in_scope(g);
        if (!other) return NULL;
        return chance(g, 50) ? length_sum(length, other) : length_product(length, other);
    }
    const int *derivation = derivations[between(g, 0, COUNT_OF(derivations) - 1)];
    return length_affine(length, derivation[0], derivation[1], derivation[2]);
}

const Length *pick_length(Generator *g, Kind beside) {
    for (int tries = 0; tries < 10; tries++) {
        const Length *length = any_length(g);
        if (length && is_affordable(g, with_axis(beside, 0, length))) return length;
    }
    return length_constant(between(g, 1, 2));
}

const Length *pick_long_length(Generator *g, Kind beside) {
    const Length *size = g->sizes[between(g, 0, 1)];
    return chance(g, 60) && is_affordable(g, with_axis(beside, 0, size)) ? size : pick_length(g, beside);
}
