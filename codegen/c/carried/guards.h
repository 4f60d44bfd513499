// ---- Guards. Every float operation below must round once, as written.

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) ||                         \
    defined(__NO_SIGNED_ZEROS__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "-ffast-math, -Ofast and their parts change results; compile this file with -fno-fast-math"
#endif
#if (FLT_EVAL_METHOD != 0 && FLT_EVAL_METHOD != 16 && FLT_EVAL_METHOD != 32) ||                                        \
    ((defined(__i386__) || defined(__x86_64__)) && !defined(__SSE2_MATH__))
#error "x87 arithmetic rounds twice and changes results; compile this file with -msse2 -mfpmath=sse"
#endif
#if !defined(__clang__) && !(defined(__GNUC__) && __GNUC__ >= 12)
#error "this file uses the vector types of Clang, or of GCC 12 and later"
#endif
_Static_assert(sizeof(0.5) == sizeof(double), "-fsingle-precision-constant changes results");

#ifdef __clang__
#if defined(__x86_64__) || __clang_major__ >= 16
#pragma float_control(precise, on)
#endif
#pragma STDC FP_CONTRACT OFF
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#else
#pragma GCC optimize("fp-contract=off")
#endif

// Some flags override those pragmas, so each product and each narrowed float also passes through an empty `asm`,
// across which no compiler can fuse or unround it. These are the places where one of each size can stay meanwhile.
#if defined(__SSE2__)
#define FB_PLACE_16 "+x"
#elif defined(__aarch64__)
#define FB_PLACE_16 "+w"
#else
#define FB_PLACE_16 "+m"
#endif
#ifdef __AVX__
#define FB_PLACE_32 "+x"
#else
#define FB_PLACE_32 "+m"
#endif
#ifdef __AVX512F__
#define FB_PLACE_64 "+v"
#else
#define FB_PLACE_64 "+m"
#endif

// Wide vectors never cross this file's boundary, and the rest is said of paths that the sizes never take.
#pragma GCC diagnostic ignored "-Wpsabi"
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#pragma GCC diagnostic ignored "-Wstringop-overread"
#pragma GCC diagnostic ignored "-Waggressive-loop-optimizations"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
