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
    "mask of the first axis", "mask of every axis", "mask among subscripts", "masked assignment", "a[ids] +=", "a[ids] -=",
    "sort", "argsort", "top_k", "unique", "searchsorted", "median", "quantile",
    "vector @ vector", "vector @ matrix", "matrix @ vector", "matrix @ matrix", "@ of integers",
    "uniform", "normal", "dial", "free scan", "free group", "free @",
};
// clang-format on

_Static_assert(COUNT_OF(NAMES) == FEATURE_COUNT, "each feature has a name");

const char *feature_name(int feature) { return NAMES[feature]; }

bool has_feature(const char *text, Words notes, int feature) {
    for (int i = 0; i < notes.count; i++)
        if (strcmp(notes.items[i], NAMES[feature]) == 0) return true;
    const char *call = format("%s(", NAMES[feature]);
    for (const char *at = strstr(text, call); at; at = strstr(at + 1, call))
        if (at == text || !(isalnum((unsigned char)at[-1]) || at[-1] == '_')) return true;
    return false;
}
