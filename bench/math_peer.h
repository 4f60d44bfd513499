// Loops over the system's elementary functions, which glibc's libmvec vectorises to within 4 ULP.
#ifndef FB_BENCH_MATH_PEER_H
#define FB_BENCH_MATH_PEER_H

#include <stdint.h>

typedef void PeerLoop(const void *x, const void *y, void *results, int64_t n);

typedef struct {
    const char *name;
    int arity;
    double low, high;   // of the arguments to time
    PeerLoop *loops[2]; // for f32 and f64
} PeerFunction;

enum { PEER_FUNCTION_COUNT = 18 };
extern const PeerFunction PEER_FUNCTIONS[PEER_FUNCTION_COUNT];

#endif
