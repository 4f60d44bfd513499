// The loop of a C programmer who wants speed and no promise. It is compiled alone, so -ffast-math reaches nothing else.
#include <stdint.h>

extern double fast_sum(const double *x, int64_t count); // for native.py

double fast_sum(const double *x, int64_t count) {
    double total = 0;
    for (int64_t i = 0; i < count; i++) total += x[i];
    return total;
}
