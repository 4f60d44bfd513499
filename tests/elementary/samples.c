// Draws arguments from the whole range, from where a function is mostly used, and from where it is hard. Only exact or
// correctly rounded operations are used, and draws are made in a fixed order, so every system gets the same.
#include "tests/elementary/samples.h"

#include "support/vector.h"

#include <float.h>
#include <math.h>

typedef struct {
    uint64_t state;
    FbType type;
    int digits, least, most; // of the type: its precision, and the exponents of its least and greatest powers of two
} Sampler;

// SplitMix64.
static uint64_t draw(Sampler *s) {
    uint64_t z = s->state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static int between(Sampler *s, int low, int high) { return low + (int)(draw(s) % (uint64_t)(high - low + 1)); }
static double either_sign(Sampler *s, double x) { return draw(s) & 1 ? -x : x; }

// Where GCC 12 vectorises two of these together, it leaves out the rounding unless that is volatile.
static double narrowed(const Sampler *s, double x) {
    volatile float narrow = (float)x;
    return s->type == FB_F32 ? narrow : x;
}

// Small values have all their digits too.
static double up_to(Sampler *s, double end) { return (double)draw(s) * 0x1p-64 * end; }

static double with_exponent(Sampler *s, int low, int high) {
    double digits = 1 + up_to(s, 1);
    return narrowed(s, ldexp(digits, between(s, low, high)));
}

static double anywhere(Sampler *s) { return with_exponent(s, s->least, s->most); }

// From no distance to a few percent, with every scale as likely.
static double close_to(Sampler *s, double x) {
    return narrowed(s, x + x * either_sign(s, with_exponent(s, -s->digits - 4, -5)));
}

// Where some function changes its method, overflows or underflows, in either type.
static double landmark(Sampler *s) {
    // clang-format off
    static const double MARKS[] = {
        0.25, 0.5, M_SQRT1_2, M_SQRT2, M_SQRT2 - 1, 1 - M_SQRT1_2, 0.813419848, 1, 2, 4, 6, 9.0109, 10, 17.3287, 18,
        19.0615, 20, 37.4299, 38, 87.33654, 88.722839, 103.97208, 126, 128, 149, 150, 175.5, 253, 708.39641853226,
        709.782712893384, 745.133219101941, 1022, 1024, 1074, 1075, 1417.5, 2045, 0x1p17, 0x1p39, 0x1p50, 0x1p60,
        0x1p100, 0x1p450, 0x1p-50, 0x1p-60, 0x1p-450, FLT_MIN, FLT_MAX, DBL_MIN, DBL_MAX,
    };
    // clang-format on
    return close_to(s, MARKS[between(s, 0, COUNT_OF(MARKS) - 1)]);
}

// Next to a multiple of pi / 4, or a little way off.
static double near_eighth_turn(Sampler *s) {
    MPFR_DECL_INIT(angle, 128);
    mpfr_const_pi(angle, MPFR_RNDN);
    mpfr_mul_d(angle, angle, floor(with_exponent(s, 0, s->digits - 4)) / 4, MPFR_RNDN);
    double x = mpfr_get_d(angle, MPFR_RNDN);
    return draw(s) & 1 ? x : x + either_sign(s, with_exponent(s, -30, -3));
}

static double power_of_ten(int exponent) {
    double power = 1;
    for (int i = 0; i < exponent; i++) power *= 10;
    return power;
}

// Arguments whose results are often exact.
static double round_number(Sampler *s) {
    double whole = between(s, 1, 250);
    switch (between(s, 0, 3)) {
    case 0: return between(s, 0, 1100);
    case 1: return ldexp(1, between(s, s->least, s->most));
    case 2: return power_of_ten(between(s, 0, 22));
    default: return ldexp(whole * whole * whole, 3 * between(s, s->least / 3, s->most / 3));
    }
}

static double near_root_two(Sampler *s, int reach) {
    double x = close_to(s, M_SQRT2);
    return ldexp(x, between(s, -reach, reach));
}

static double hard_argument(Sampler *s, Family family) {
    switch (family) {
    case EXPONENTIAL: {
        double steps = floor(with_exponent(s, 0, 11));
        return either_sign(s, close_to(s, steps * M_LN2 / 4));
    }
    case LOGARITHMIC: {
        double x = draw(s) & 1 ? close_to(s, 1) : near_root_two(s, 3);
        return draw(s) & 1 ? x : x - 1;
    }
    case PERIODIC: return either_sign(s, near_eighth_turn(s));
    default: return either_sign(s, up_to(s, 1));
    }
}

static double one_argument(Sampler *s, const Elementary *function) {
    switch (between(s, 0, 8)) {
    case 0: return either_sign(s, anywhere(s));
    case 1: return either_sign(s, with_exponent(s, -s->digits - 4, 42));
    case 2: return either_sign(s, up_to(s, function->reach));
    case 3: return either_sign(s, up_to(s, function->reach / 7));
    case 4: return either_sign(s, up_to(s, 1.5));
    case 5: return either_sign(s, landmark(s));
    case 6: return either_sign(s, round_number(s));
    default: return hard_argument(s, function->family);
    }
}

// An exponent that takes the power anywhere in the type's range, or just past either end.
static double exponent_for(Sampler *s, double base) {
    MPFR_DECL_INIT(logarithm, DBL_MANT_DIG);
    mpfr_set_d(logarithm, base, MPFR_RNDN);
    mpfr_log2(logarithm, logarithm, MPFR_RNDN);
    double target = draw(s) & 1 ? up_to(s, s->most - s->least + 8) + s->least - 4
                                : close_to(s, draw(s) & 1 ? s->most : s->least + s->digits * up_to(s, 1));
    return target / mpfr_get_d(logarithm, MPFR_RNDN);
}

static Arguments power_arguments(Sampler *s, const Elementary *function) {
    double x;
    switch (between(s, 0, 6)) {
    case 0: x = anywhere(s); break;
    case 1: x = close_to(s, 1); break;
    case 2: x = near_root_two(s, 1); break;
    case 3: x = with_exponent(s, -1, 0); break;
    case 4: x = either_sign(s, round_number(s)); return (Arguments){x, between(s, -12, 24) / 2.0};
    case 5: x = with_exponent(s, -3, 3); return (Arguments){-x, floor(exponent_for(s, x))};
    default: x = one_argument(s, function); return (Arguments){x, one_argument(s, function)};
    }
    return (Arguments){x, exponent_for(s, x)};
}

static Arguments angle_arguments(Sampler *s, const Elementary *function) {
    double rise = one_argument(s, function);
    switch (between(s, 0, 3)) {
    case 0: return (Arguments){rise, one_argument(s, function)};
    case 1: return (Arguments){rise, either_sign(s, close_to(s, ldexp(rise, between(s, -1, 1))))};
    case 2: return (Arguments){rise, rise * either_sign(s, with_exponent(s, -3, 2))};
    default: return (Arguments){rise, rise * either_sign(s, with_exponent(s, -s->digits - 4, s->digits + 4))};
    }
}

// Each with either sign, and for two arguments in every pair.
static int fill_special(const Sampler *s, const Elementary *function, Arguments *batch) {
    bool is_narrow = s->type == FB_F32;
    double all_whole = ldexp(1, s->digits),
           closest_to_quarter_turns = is_narrow ? 0x1.f37c8ap95 : 0x1.6ac5b262ca1ffp849;
    double least = ldexp(1, s->least), least_normal = least * all_whole / 2, most = is_narrow ? FLT_MAX : DBL_MAX;
    double under_one = 1 - 1 / all_whole, over_one = 1 + 2 / all_whole;
    const double sizes[] = {0,
                            INFINITY,
                            NAN,
                            1,
                            2,
                            0.5,
                            3,
                            10,
                            least,
                            least_normal,
                            most,
                            all_whole,
                            all_whole - 1,
                            under_one,
                            over_one,
                            closest_to_quarter_turns};
    int values = 2 * COUNT_OF(sizes), count = function->truth ? values : values * values;
    for (int i = 0; i < count; i++) {
        int x = i % values, y = i / values;
        batch[i] = (Arguments){x % 2 ? -sizes[x / 2] : sizes[x / 2], y % 2 ? -sizes[y / 2] : sizes[y / 2]};
    }
    return count;
}

void fill_batch(const Elementary *function, FbType type, int64_t number, Arguments *batch) {
    Sampler s =
        type == FB_F32 ? (Sampler){0, type, FLT_MANT_DIG, -149, 127} : (Sampler){0, type, DBL_MANT_DIG, -1074, 1023};
    s.state = (uint64_t)number;
    s.state = draw(&s);
    for (int i = number == 0 ? fill_special(&s, function, batch) : 0; i < BATCH; i++) {
        Arguments drawn = function->family == POWER   ? power_arguments(&s, function)
                          : function->family == ANGLE ? angle_arguments(&s, function)
                                                      : (Arguments){one_argument(&s, function), 0};
        batch[i] = (Arguments){narrowed(&s, drawn.x), narrowed(&s, drawn.y)};
    }
}
