// A table of definitions. A program gets only those whose names it mentions, so a shrunk one carries nothing extra.
#include "tests/random/library.h"

#include "support/text.h"
#include "support/vector.h"

#include <string.h>

// Each calls only those above it.
static const struct {
    const char *name, *rest;
} DEFINITIONS[] = {
    {"hash", "(i: i64) := { h := u64(i) * 0x9e3779b97f4a7c15; i64((h ^ h >> 29) * 0xbf58476d1ce4e5b9) }"},

    // Full significands at several scales, so that nearly every addition rounds.
    {"rough", "(i: i64) := { h := hash(i); f64(h >> 10) * 0x1p-56 * f64(1 << (h & 7)) }"},

    // One NaN or infinity spoils a whole sum, so the input `rarity` spaces them out.
    {"wild", "(i: i64, rarity: i64) := {\n"
             "h := hash(~i) >> 8\n"
             "if h & rarity == 0 { [nan, inf, -inf, 1e308][h >> 20 & 3] }\n"
             "else if h & 6 == 2 { [0.0, -0.0, 5e-324, -1e-310, 1e-45, -1e-40, 0.5, -2.5][h >> 20 & 7] }\n"
             "else { rough(i) }\n}"},

    {"twice", "(f, x) := f(f(x))"},
    {"each", "(f, v) := [f(e) for e in v]"},
    {"fold_left", "(f, v: T[n], first: T) := {\nvar total := first\nfor e in v { total = f(total, e) }\ntotal\n}"},
    {"nudge", "(x: T, by: T := 3) -> T := if T == f32 { x * 0.75 + by } else { x * by - 1 }"},
    {"centre", "(v) := v - mean(v)"},
    {"shares", "(v) := { w := abs(v) + 1; w / sum(w) }"},
    {"span_of", "(v: T[n]) := if n > 0 { max(v) - min(v) } else { T(0) }"},
    {"energy", "(v: T[n], scale := 2) := T(sum(v * reverse(v)) * scale)"},
    {"blur", "(v: T[n]) := [v[maximum(i - 1, 0)] + 2 * v[i] + v[minimum(i + 1, n - 1)] for i in 0..n]"},
    {"brackets", "(v) := reduce(fn(a, b) := a - b, flatten(v), empty: 0)"},
    {"composed", "(v) := {\nw := flatten(v)\n"
                 "(_, offset) := reduce(fn(f, g) := { (a, b) := f; (c, d) := g; (a * c, b * c + d) },\n"
                 "(1 + clamp(w, -9, 9) / 256, w), empty: (1, 0))\noffset\n}"},

    // Finite floats of every exponent, and exact sums in which those cancel and leave only `v`'s part.
    {"scattered", "(x: T) := if T == f32 { from_bits(bits(x) * 0x9e3779b1 & ~(u32(1) << 23)) }\n"
                  "else { from_bits(bits(x) * 0x9e3779b97f4a7c15 & ~(u64(1) << 52)) }"},
    {"buried_sum", "(v) := { w := scattered(v); fsum(concat(w, v, -reverse(w))) }"},
    {"buried_dot", "(v) := { w := scattered(v); fdot(concat(w, v, w), concat(reverse(w), v, -reverse(w))) }"},
    {"prefixes", "(v) := scan(fn(a, b) := b - a, v)"},
    {"running", "(v: T[n]) := {\nvar r := v\nfor i in 1..n { r[i] += r[i - 1] }\nr\n}"},
};

const char *with_library(const char *source) {
    for (int i = COUNT_OF(DEFINITIONS) - 1; i >= 0; i--) {
        if (strstr(source, DEFINITIONS[i].name))
            source = format("fn %s%s\n%s", DEFINITIONS[i].name, DEFINITIONS[i].rest, source);
    }
    return source;
}
