// The table of functions, and the measure of error.
#include "tests/elementary/functions.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define OF_ONE(f, kind, most) {#f, kind, most, .truth = mpfr_##f, .wide = (f), .wider = f##l}
#define OF_TWO(f, kind, most) {#f, kind, most, .truth_of_two = mpfr_##f, .wider_of_two = f##l}

const Elementary ELEMENTARY[ELEMENTARY_COUNT] = {
    OF_ONE(exp, EXPONENTIAL, 760), OF_ONE(exp2, EXPONENTIAL, 1100), OF_ONE(expm1, EXPONENTIAL, 45),
    OF_ONE(log, LOGARITHMIC, 8),   OF_ONE(log2, LOGARITHMIC, 8),    OF_ONE(log10, LOGARITHMIC, 16),
    OF_ONE(log1p, LOGARITHMIC, 8), OF_TWO(pow, POWER, 40),          OF_ONE(cbrt, PLAIN, 16),
    OF_ONE(sin, PERIODIC, 100),    OF_ONE(cos, PERIODIC, 100),      OF_ONE(tan, PERIODIC, 100),
    OF_ONE(asin, PLAIN, 1),        OF_ONE(acos, PLAIN, 1),          OF_ONE(atan, PLAIN, 8),
    OF_TWO(atan2, ANGLE, 4),       OF_ONE(tanh, EXPONENTIAL, 21),   OF_ONE(erf, PLAIN, 6.5),
};

// Every release must give these bits. If a change moves one, the change is wrong.
static const char *const DIGESTS[ELEMENTARY_COUNT][2] = {
    {"558c8f03af28a0a0", "0859d27a9c28d42d"}, // exp
    {"a70b3a5a1e12c453", "5a0ae34701c51256"}, // exp2
    {"1ac8b560a25bcc44", "b8bd6df7ff48205d"}, // expm1
    {"6b0c08aeb3ef3c44", "7a801c1d48e3aba1"}, // log
    {"5c349275076c6ea2", "f4f243d448badddb"}, // log2
    {"3706e289397bc8a7", "bb5b6550f6938e62"}, // log10
    {"844b562d48eccc69", "5c68ea169db4f50f"}, // log1p
    {"8cf09a11f9cf3b8c", "6972f80a5e743592"}, // pow
    {"4713504b1909d7bc", "9aad723151d8ec64"}, // cbrt
    {"656bcc7801e0012a", "3c482764e5358226"}, // sin
    {"9eb10b83ec4b7e21", "08f6bbb82b5afc5d"}, // cos
    {"1b32890c0edcb10a", "70067a012d2df3b3"}, // tan
    {"d13054c58ec6fa3d", "6187e8cd62b9d2fe"}, // asin
    {"59d749d108b71f6f", "cd6b9f0eb62dd225"}, // acos
    {"ef001f23ec47c2f4", "0668fda44c79d06e"}, // atan
    {"7d056dc2dd5276a7", "8e367dee0981dad9"}, // atan2
    {"ae341f63b9371ffa", "475ce992cad19408"}, // tanh
    {"2f1e654b88a04d7d", "7012ebcb4d412ad7"}, // erf
};

const char *promised_digest(const Elementary *function, FbType type) {
    return DIGESTS[function - ELEMENTARY][type == FB_F64];
}

enum { TRUE_BITS = 128 };

// Infinity counts as the power of two after the greatest float, and so does all beyond that.
static void saturate(mpfr_ptr value, int exponent) {
    if (mpfr_inf_p(value) || (mpfr_regular_p(value) && mpfr_get_exp(value) > exponent))
        mpfr_set_si_2exp(value, mpfr_signbit(value) ? -1 : 1, exponent, MPFR_RNDN);
}

// A zero has the last place of the subnormals.
static long last_place(mpfr_srcptr value, FbType type) {
    long least = type == FB_F32 ? FLT_MIN_EXP : DBL_MIN_EXP;
    long exponent = mpfr_zero_p(value) || mpfr_get_exp(value) < least ? least : mpfr_get_exp(value);
    return exponent - (type == FB_F32 ? FLT_MANT_DIG : DBL_MANT_DIG);
}

double true_error(const Elementary *function, FbType type, Arguments arguments, double result) {
    MPFR_DECL_INIT(x, DBL_MANT_DIG);
    MPFR_DECL_INIT(y, DBL_MANT_DIG);
    MPFR_DECL_INIT(got, DBL_MANT_DIG);
    MPFR_DECL_INIT(truth, TRUE_BITS);
    mpfr_set_d(x, arguments.x, MPFR_RNDN);
    mpfr_set_d(y, arguments.y, MPFR_RNDN);
    mpfr_set_d(got, result, MPFR_RNDN);
    if (function->truth)
        function->truth(truth, x, MPFR_RNDN);
    else
        function->truth_of_two(truth, x, y, MPFR_RNDN);

    if (mpfr_nan_p(truth) || isnan(result)) return mpfr_nan_p(truth) && isnan(result) ? 0 : INFINITY;
    if (!mpfr_signbit(truth) != !signbit(result)) return INFINITY;
    saturate(truth, type == FB_F32 ? FLT_MAX_EXP : DBL_MAX_EXP);
    saturate(got, type == FB_F32 ? FLT_MAX_EXP : DBL_MAX_EXP);
    long place = last_place(mpfr_cmpabs(truth, got) < 0 ? truth : got, type);
    mpfr_sub(truth, truth, got, MPFR_RNDN);
    mpfr_mul_2si(truth, truth, -place, MPFR_RNDN);
    return fabs(mpfr_get_d(truth, MPFR_RNDZ));
}

// From the result to its neighbour on the side of zero, which is never more than the unit of true_error().
static double gap_below(double size, FbType type) {
    if (type == FB_F64) return size > 0 ? size - nextafter(size, 0) : DBL_TRUE_MIN;
    float narrow = (float)size, below;
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    bits--;
    memcpy(&below, &bits, sizeof below);
    return size > 0 ? size - below : FLT_TRUE_MIN;
}

// A result that is the estimate rounded passes for exact, since no search is after errors below a half.
double screened_f32_error(const Elementary *function, float x, float result) {
    double estimate = function->wide(x);
    if (isnan(estimate) && isnan(result)) return 0;
    if (!signbit(estimate) != !signbit(result)) return INFINITY;
    if ((float)estimate == result) return 0;
    return isfinite(estimate - result) ? fabs(estimate - result) / gap_below(fabsf(result), FB_F32) : INFINITY;
}

double screened_error(const Elementary *function, FbType type, Arguments arguments, double result) {
    if (type == FB_F64 && LDBL_MANT_DIG == DBL_MANT_DIG) return INFINITY;
    long double estimate =
        function->wider ? function->wider(arguments.x) : function->wider_of_two(arguments.x, arguments.y);
    if (isnan(estimate) && isnan(result)) return 0;
    if (!signbit(estimate) != !signbit(result)) return INFINITY;
    if ((type == FB_F32 ? (float)estimate : (double)estimate) == result) return 0;
    return isfinite(estimate - result) ? (double)(fabsl(estimate - result) / gap_below(fabs(result), type)) : INFINITY;
}
