// The hand-written functions that random programs call: sources of data, and functions of any type.
#ifndef FB_TESTS_RANDOM_LIBRARY_H
#define FB_TESTS_RANDOM_LIBRARY_H

// The source, after the definitions that it needs.
const char *with_library(const char *source);

#endif
