// Random choices, all drawn from one SplitMix64 stream, and the patterns that tables are written in.
#include "tests/random/generate/generator.h"

#include <string.h>

uint64_t random_bits(Generator *g) {
    uint64_t bits = g->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

int between(Generator *g, int low, int high) {
    REQUIRE(low <= high);
    return low + (int)(random_bits(g) % ((uint64_t)(high - low) + 1));
}

bool chance(Generator *g, int percent) { return between(g, 0, 99) < percent; }

int weighted(Generator *g, const int *weights, int count) {
    int total = 0, chosen = -1;
    for (int i = 0; i < count; i++) {
        total += weights[i];
        if (weights[i] > 0 && between(g, 1, total) <= weights[i]) chosen = i;
    }
    return chosen;
}

int pick_row(Generator *g, const int *first_weight, size_t stride, int count) {
    int *weights = NEW_ARRAY(int, count);
    for (int i = 0; i < count; i++) memcpy(&weights[i], (const char *)first_weight + (size_t)i * stride, sizeof(int));
    return weighted(g, weights, count);
}

FbType pick_type(Generator *g, int types) {
    int weights[FB_TYPE_COUNT];
    for (int type = 0; type < FB_TYPE_COUNT; type++) weights[type] = is_among(type, types) ? g->type_weights[type] : 0;
    return (FbType)weighted(g, weights, FB_TYPE_COUNT);
}

const char *pick_word(Generator *g, const char *words) {
    int commas = 0;
    for (const char *at = words; *at; at++) commas += *at == ',';
    for (int skipped = between(g, 0, commas); skipped > 0; skipped--) words += strcspn(words, ",") + 1;
    return format("%.*s", (int)strcspn(words, ","), words);
}

const char *fill(const char *pattern, const char *(*field)(char letter, void *context), void *context) {
    Text text = {0};
    for (const char *at = pattern; *at; at++) {
        if (*at == '$')
            text_print(&text, "%s", field(*++at, context));
        else
            text_append(&text, at, 1);
    }
    return text_string(&text);
}
