// Which features a program really exercises.
#ifndef FB_TESTS_RANDOM_COVERAGE_H
#define FB_TESTS_RANDOM_COVERAGE_H

#include "tests/random/features.h"

#include <stdatomic.h>

// Sets the flag of each feature that reaches an exact or replay output, or for a free one an approx output. Those that
// are set already cost nothing. The program must be one that the checker accepts; its inputs' files go in `directory`.
void mark_exercised(const Program *program, const char *directory, atomic_bool exercised[FEATURE_COUNT]);

#endif
