// The comparison when a launcher has started several ranks.
#ifndef FB_TESTS_RANDOM_RANKS_H
#define FB_TESTS_RANDOM_RANKS_H

#include "tests/random/program.h"

// All ranks call this. On the first it gives how the ranks differ from the reference, and otherwise NULL.
const char *ranks_difference(const Program *program, const char *directory);

#endif
