// Distances in ULPs, and the tally of one output over made-up runs.
#include "driver/verify/tally.h"
#include "runtime/bits.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>

static uint64_t f64(double value) { return fb_bits_load(&value, FB_F64, 0); }
static uint64_t f32(float value) { return fb_bits_load(&value, FB_F32, 0); }

static bool are_apart(FbType type, uint64_t a, uint64_t b, uint64_t count) {
    Ulps there = ulps_between(type, a, b), back = ulps_between(type, b, a);
    return !there.is_infinite && !back.is_infinite && there.count == count && back.count == count;
}

Test(ulps, floats_count_the_values_between) {
    static const double starts[] = {-DBL_MAX, -1, -DBL_MIN, 0, 1 - DBL_EPSILON, 1e300};
    for (int i = 0; i < COUNT_OF(starts); i++) {
        double value = starts[i];
        for (uint64_t steps = 0; steps < 6; steps++) {
            cr_expect(are_apart(FB_F64, f64(starts[i]), f64(value), steps), "from %g", starts[i]);
            value = nextafter(value, INFINITY);
        }
    }
    cr_expect(are_apart(FB_F32, f32(1), f32(2), 1 << 23));
    cr_expect(are_apart(FB_F32, f32(-1), f32(-2), 1 << 23));
}

Test(ulps, zeros_infinities_and_nan) {
    cr_expect(are_apart(FB_F64, f64(-0.0), f64(0.0), 1));
    cr_expect(are_apart(FB_F32, f32(-FLT_TRUE_MIN), f32(FLT_TRUE_MIN), 3));
    cr_expect(are_apart(FB_F64, f64(DBL_MAX), f64(INFINITY), 1));
    cr_expect(are_apart(FB_F64, f64(-INFINITY), f64(INFINITY), 2 * f64(INFINITY) + 1));
    cr_expect(are_apart(FB_F64, f64(NAN), f64(-NAN), 0));
    cr_expect(ulps_between(FB_F64, f64(NAN), f64(INFINITY)).is_infinite);
    cr_expect(ulps_between(FB_F32, f32(0), f32(NAN)).is_infinite);
}

Test(ulps, integers_are_subtracted_without_wrapping) {
    cr_expect(are_apart(FB_BOOL, 0, 1, 1));
    cr_expect(are_apart(FB_I8, 0xff, 1, 2));
    cr_expect(are_apart(FB_U8, 0xff, 1, 254));
    cr_expect(are_apart(FB_I64, (uint64_t)INT64_MIN, INT64_MAX, UINT64_MAX));
}

static void add(Tally *tally, FbType type, int64_t rows, int64_t columns, const void *data) {
    FbError error;
    cr_assert(tally_add(tally, &(FbArray){type, 2, {rows, columns}, .data = data}, 10 + tally_patterns(tally), &error));
}

Test(tally, keeps_its_own_copy_and_counts_each_pattern_once) {
    Tally tally = {0};
    int32_t buffer[2] = {0};
    static const int32_t values[] = {5, 5, 6, 5, 7, 6, 7};
    static const int patterns[] = {1, 1, 2, 2, 3, 3, 3};
    for (int i = 0; i < COUNT_OF(values); i++) {
        buffer[1] = values[i];
        add(&tally, FB_I32, 1, 2, buffer);
        cr_expect_eq(tally_patterns(&tally), patterns[i]);
        cr_expect_eq(tally.lowest != NULL, patterns[i] > 1);
    }
    tally_free(&tally);
}

Test(tally, the_spread_is_between_any_two_runs_and_within_one_element) {
    Tally tally = {0};
    add(&tally, FB_I16, 1, 2, (int16_t[]){0, 1000});
    add(&tally, FB_I16, 1, 2, (int16_t[]){-4, 1005});
    add(&tally, FB_I16, 1, 2, (int16_t[]){3, 1000});
    cr_expect_eq(tally.spread.count, 7);
    add(&tally, FB_I16, 1, 2, (int16_t[]){1, 997});
    cr_expect_eq(tally.spread.count, 8);
    add(&tally, FB_I16, 1, 2, (int16_t[]){-6, 1001});
    cr_expect_eq(tally.spread.count, 9);
    tally_free(&tally);
}

Test(tally, names_the_first_element_of_the_first_run_to_differ) {
    Tally tally = {0};
    add(&tally, FB_F32, 2, 3, (float[]){1, 2, 3, 0.0F, 5, 6});
    add(&tally, FB_F32, 2, 3, (float[]){1, 2, 3, -0.0F, 5, 7});
    add(&tally, FB_F32, 2, 3, (float[]){9, 2, 3, 0.0F, 5, 6});
    const Difference *difference = &tally.difference;
    cr_expect(difference->runs[0] == 10 && difference->runs[1] == 11);
    cr_expect(difference->index[0] == 1 && difference->index[1] == 0);
    cr_expect(difference->bits[0] == f32(0.0F) && difference->bits[1] == f32(-0.0F));
    tally_free(&tally);
}

Test(tally, a_nan_agrees_only_with_a_nan) {
    for (int nan_run = 0; nan_run < 3; nan_run++) {
        Tally tally = {0};
        for (int run = 0; run < 3; run++) add(&tally, FB_F64, 1, 1, (double[]){run == nan_run ? NAN : (double)run});
        cr_expect(tally.spread.is_infinite);
        tally_free(&tally);
    }
    Tally tally = {0};
    add(&tally, FB_F64, 1, 2, (double[]){NAN, 1});
    add(&tally, FB_F64, 1, 2, (double[]){NAN, 1 + DBL_EPSILON});
    cr_expect(!tally.spread.is_infinite && tally.spread.count == 1);
    tally_free(&tally);
}

Test(tally, the_same_bytes_in_another_shape_are_another_pattern) {
    Tally tally = {0};
    static const uint8_t bytes[6] = {0};
    add(&tally, FB_U8, 2, 3, bytes);
    add(&tally, FB_U8, 3, 2, bytes);
    add(&tally, FB_U8, 0, 2, bytes);
    add(&tally, FB_U8, 2, 0, bytes);
    add(&tally, FB_U8, 3, 2, bytes);
    cr_expect_eq(tally_patterns(&tally), 4);
    cr_expect_eq(tally.shapes.count, 4);
    cr_expect(tally.difference.is_of_shape);
    tally_free(&tally);
}
