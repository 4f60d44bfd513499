// One addition or multiplication has the same bits in C as in a kernel, on any processor.
#include "runtime/ranks/join.h"

#include <math.h>

#define EACH(T, expression)                                                                                            \
    for (int64_t i = 0; i < bytes / (int64_t)sizeof(T); i++) {                                                         \
        T a = ((const T *)left)[i], b = ((const T *)right)[i];                                                         \
        ((T *)to)[i] = (T)(expression);                                                                                \
    }                                                                                                                  \
    return

// `Wide` is what to compute in, so that integers wrap.
#define JOIN(T, Wide, least, most)                                                                                     \
    switch (join) {                                                                                                    \
    case FB_JOIN_SUM: EACH(T, (Wide)a + (Wide)b);                                                                      \
    case FB_JOIN_PRODUCT: EACH(T, (Wide)a *(Wide)b);                                                                   \
    case FB_JOIN_MIN: EACH(T, least);                                                                                  \
    case FB_JOIN_MAX: EACH(T, most);                                                                                   \
    }                                                                                                                  \
    return

#define JOIN_INTEGERS(T) JOIN(T, uint64_t, a < b ? a : b, a < b ? b : a)

// NaN wins, and -0.0 is below 0.0.
#define JOIN_FLOATS(T)                                                                                                 \
    JOIN(T, T, isnan(a) || a < b || (a == b && signbit(a)) ? a : b, isnan(a) || a > b || (a == b && signbit(b)) ? a : b)

void fb_join(FbType type, FbJoin join, void *to, const void *left, const void *right, int64_t bytes) {
    switch (type) {
    case FB_I8: JOIN_INTEGERS(int8_t);
    case FB_I16: JOIN_INTEGERS(int16_t);
    case FB_I32: JOIN_INTEGERS(int32_t);
    case FB_I64: JOIN_INTEGERS(int64_t);
    case FB_BOOL:
    case FB_U8: JOIN_INTEGERS(uint8_t);
    case FB_U16: JOIN_INTEGERS(uint16_t);
    case FB_U32: JOIN_INTEGERS(uint32_t);
    case FB_U64: JOIN_INTEGERS(uint64_t);
    case FB_F32: JOIN_FLOATS(float);
    case FB_F64: JOIN_FLOATS(double);
    }
}
