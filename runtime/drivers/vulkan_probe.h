// Finds out, by running a shader, what a Vulkan device's arithmetic and loops really do. The shader is written by
// codegen/glsl/probe.c. It is given cases of four words: the position of an operation below, which the result replaces,
// and the operands.
#ifndef FB_RUNTIME_DRIVERS_VULKAN_PROBE_H
#define FB_RUNTIME_DRIVERS_VULKAN_PROBE_H

#include "runtime/device/device.h"

// Columns: the shader's function, its result's and operands' types, their number, what is wrong if it is, and the same
// in C. `f` is the suffix of <math.h>.
#define FB_PROBED_OF(X, t, T, f)                                                                                       \
    X(t##_add, t, t, 2, FB_##T##_ARITHMETIC, a + b)                                                                    \
    X(t##_mul, t, t, 2, FB_##T##_ARITHMETIC, (a) * (b))                                                                \
    X(t##_div, t, t, 2, FB_##T##_DIVISION, a / b)                                                                      \
    X(t##_sqrt, t, t, 1, FB_##T##_SQRT, sqrt##f(a))                                                                    \
    X(t##_fma, t, t, 3, FB_##T##_FMA, fma##f(a, b, c))                                                                 \
    X(t##_unfused, t, t, 3, FB_##T##_ARITHMETIC, (a) * (b) + c)                                                        \
    X(t##_undone, t, t, 2, FB_##T##_ARITHMETIC, a + b - a)                                                             \
    X(t##_cancelled, t, t, 1, FB_##T##_ARITHMETIC, a + -a)                                                             \
    X(t##_lesser, t, t, 2, FB_##T##_ARITHMETIC, a < b ? a : b)                                                         \
    X(t##_floor, t, t, 1, FB_##T##_ARITHMETIC, floor##f(a))                                                            \
    X(t##_trunc, t, t, 1, FB_##T##_ARITHMETIC, trunc##f(a))                                                            \
    X(t##_round, t, t, 1, FB_##T##_ARITHMETIC, nearbyint##f(a))                                                        \
    X(t##_ne, u32, t, 2, FB_##T##_ARITHMETIC, a != b)                                                                  \
    X(t##_le, u32, t, 2, FB_##T##_ARITHMETIC, a <= b)                                                                  \
    X(t##_not_lt, u32, t, 2, FB_##T##_ARITHMETIC, !(a < b))                                                            \
    X(i64_from_##t, i64, t, 1, FB_##T##_ARITHMETIC, to_i64(a))                                                         \
    X(u64_from_##t, u64, t, 1, FB_##T##_ARITHMETIC, to_u64(a))                                                         \
    X(t##_from_i32, t, i32, 1, FB_##T##_ARITHMETIC, a)                                                                 \
    X(t##_from_u32, t, u32, 1, FB_##T##_ARITHMETIC, a)                                                                 \
    X(t##_from_i64, t, i64, 1, FB_##T##_ARITHMETIC, a)                                                                 \
    X(t##_from_u64, t, u64, 1, FB_##T##_ARITHMETIC, a)

#define FB_PROBED(X)                                                                                                   \
    FB_PROBED_OF(X, f32, F32, f)                                                                                       \
    FB_PROBED_OF(X, f64, F64, )                                                                                        \
    X(f32_from_f64, f32, f64, 1, FB_F32_ARITHMETIC, a)                                                                 \
    X(f64_from_f32, f64, f32, 1, FB_F32_ARITHMETIC, a)                                                                 \
    X(f64_narrowed, f64, f64, 1, FB_F32_ARITHMETIC, (float)a)

// What else it finds, as integers of 32 bits in place of the record of failure.
enum {
    FB_FOUND_PASSES, // that one loop made, of FB_PROBE_PASSES
    FB_FOUND_SUBGROUP,
    FB_FOUND_STRAYS, // whether an exchange reached the wrong thread
    FB_FINDINGS,
};

enum { FB_PROBE_PASSES = 70000 };

// Fills in `wrong` and `step_limit`, through the driver's own calls. Kernel -1 is the code's probe.
bool fb_vulkan_probe(FbDevice *device, FbError *error);

#endif
