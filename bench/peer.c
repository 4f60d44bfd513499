// Compiled with -O3 -march=native -ffast-math, and alone, so that those flags reach nothing else.
#include "bench/peer.h"

double peer_sum(const double *x, int64_t n) {
    double total = 0;
    for (int64_t i = 0; i < n; i++) total += x[i];
    return total;
}
