// Compiled with -ffast-math, without which the compiler may not call libmvec.
#include "bench/math_peer.h"

#include <math.h>

#define FUNCTIONS(X)                                                                                                   \
    X(exp, 1, -20, 20)                                                                                                 \
    X(exp2, 1, -20, 20)                                                                                                \
    X(expm1, 1, -5, 5)                                                                                                 \
    X(log, 1, 0, 100)                                                                                                  \
    X(log2, 1, 0, 100)                                                                                                 \
    X(log10, 1, 0, 100)                                                                                                \
    X(log1p, 1, -0.5, 10)                                                                                              \
    X(pow, 2, 0, 10)                                                                                                   \
    X(cbrt, 1, -100, 100)                                                                                              \
    X(sin, 1, -100, 100)                                                                                               \
    X(cos, 1, -100, 100)                                                                                               \
    X(tan, 1, -100, 100)                                                                                               \
    X(asin, 1, -1, 1)                                                                                                  \
    X(acos, 1, -1, 1)                                                                                                  \
    X(atan, 1, -5, 5)                                                                                                  \
    X(atan2, 2, -5, 5)                                                                                                 \
    X(tanh, 1, -5, 5)                                                                                                  \
    X(erf, 1, -3, 3)

#define ARGUMENTS_1(Type) ((const Type *)x)[i]
#define ARGUMENTS_2(Type) ARGUMENTS_1(Type), ((const Type *)y)[i]
#define PEER_LOOP(name, arity, Type)                                                                                   \
    static void loop_##name(const void *restrict x, const void *restrict y, void *restrict results, int64_t n) {       \
        (void)y;                                                                                                       \
        for (int64_t i = 0; i < n; i++) ((Type *)results)[i] = name(ARGUMENTS_##arity(Type));                          \
    }
#define LOOPS(name, arity, low, high) PEER_LOOP(name##f, arity, float) PEER_LOOP(name, arity, double)
#define ROW(name, arity, low, high) {#name, arity, low, high, {loop_##name##f, loop_##name}},

FUNCTIONS(LOOPS)

const PeerFunction PEER_FUNCTIONS[PEER_FUNCTION_COUNT] = {FUNCTIONS(ROW)};
