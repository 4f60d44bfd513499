// What a C programmer who wants speed and no promise would write.
#ifndef FB_BENCH_PEER_H
#define FB_BENCH_PEER_H

#include <stdint.h>

double peer_sum(const double *x, int64_t n);

#endif
