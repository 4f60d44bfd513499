// The parts of the array library that a run must meet. Each program is sure to have one, chosen by its seed, so as many
// seeds in a row as there are features meet them all.
#ifndef FB_TESTS_RANDOM_FEATURES_H
#define FB_TESTS_RANDOM_FEATURES_H

#include "tests/random/program.h"

enum { FEATURE_COUNT = 60 };

const char *feature_name(int feature);

// Whether the text calls the function of that name, or the generator's notes hold the name.
bool has_feature(const char *text, Words notes, int feature);

#endif
