// What a run must meet: the parts of the array library, and the kinds of job that the optimiser is tuned for.
#ifndef FB_TESTS_RANDOM_FEATURES_H
#define FB_TESTS_RANDOM_FEATURES_H

#include "tests/random/program.h"

// Features are numbered in this order. The first two groups are the library.
enum {
    VALUE_FEATURES = 50,
    STATEMENT_FEATURES = 10,
    WORKLOAD_FEATURES = 20,
    LIBRARY_FEATURES = VALUE_FEATURES + STATEMENT_FEATURES,
    FEATURE_COUNT = LIBRARY_FEATURES + WORKLOAD_FEATURES,
};

const char *feature_name(int feature);
int feature_named(const char *name); // or NO_FEATURE

// Whether it is in the free order, and so can reach only an approx output.
bool is_free_feature(int feature);

// Whether the piece's own text calls the function of that name, or has a note of the name.
bool has_feature(const Piece *piece, int feature);

#endif
