// The list of features. Those that are not functions are noted by the generator as it writes them.
#include "tests/random/features.h"

#include "support/memory.h"
#include "support/text.h"

#include <ctype.h>
#include <string.h>

// clang-format off
static const char *const NAMES[] = {
    "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "pow", "cbrt",
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "tanh", "erf",
    "fsum", "fmean", "fdot", "fsum_by", "sum_by", "min_by", "max_by", "count_by",
    "cumsum", "cumprod", "cummin", "cummax",
    "reduce of scalars", "reduce of rows", "reduce of tuples", "scan of scalars", "scan of rows", "scan of tuples",
    "sort", "argsort", "top_k", "searchsorted", "median", "quantile",
    "vector @ vector", "vector @ matrix", "matrix @ vector", "matrix @ matrix", "@ of integers",
    "uniform", "normal", "dial",

    [VALUE_FEATURES] =
    "mask of the first axis", "mask of every axis", "mask among subscripts", "masked assignment", "unique",
    "a[ids] +=", "a[ids] -=", "free scan", "free group", "free @",

    [LIBRARY_FEATURES] =
    "filtered reduction", "transposed @", "sliced @", "softmax", "layer norm", "stencil loop", "short rows",
    "planes", "gathers", "sparse product", "n-body", "k-means", "few keys", "many keys", "long sort", "long fsum", "long scan",
    "labels", "dates", "gradient",
};
// clang-format on

_Static_assert(COUNT_OF(NAMES) == FEATURE_COUNT, "each feature has a name");

const char *feature_name(int feature) { return NAMES[feature]; }

int feature_named(const char *name) {
    for (int i = 0; i < FEATURE_COUNT; i++)
        if (strcmp(NAMES[i], name) == 0) return i;
    return NO_FEATURE;
}

bool is_free_feature(int feature) { return strncmp(NAMES[feature], "free ", strlen("free ")) == 0; }

bool has_feature(const Piece *piece, int feature) {
    const char *text = piece->text, *name = NAMES[feature];
    if (!strstr(text, name)) return false;
    if (strstr(text, noted(name, ""))) return true;
    const char *call = format("%s(", name);
    for (const char *at = strstr(text, call); at; at = strstr(at + 1, call))
        if (at == text || !(isalnum((unsigned char)at[-1]) || at[-1] == '_')) return true;
    return false;
}
