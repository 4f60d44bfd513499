// Numbers to text and back. The fixed texts are Python's and NumPy's; the random ones are judged by the C library.
#include "runtime/bits.h"
#include "runtime/format.h"
#include "runtime/input/number.h"
#include "tests/unit/runtime_fixture.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

static const char *text_of(FbType type, const void *value) {
    static char text[FB_SCALAR_TEXT_SIZE];
    fb_format_scalar(text, type, fb_bits_load(value, type, 0));
    return text;
}

#define F64(value) text_of(FB_F64, &(double){value})
#define F32(value) text_of(FB_F32, &(float){value})

Test(runtime_numbers, doubles_are_spelt_as_python_does) {
    EXPECT_TEXT(F64(1), "1.0");
    EXPECT_TEXT(F64(-0.0), "-0.0");
    EXPECT_TEXT(F64(0.1 + 0.2), "0.30000000000000004");
    EXPECT_TEXT(F64(9999999999999998.0), "9999999999999998.0");
    EXPECT_TEXT(F64(1e16), "1e+16");
    EXPECT_TEXT(F64(0.0001), "0.0001");
    EXPECT_TEXT(F64(1.3078970368951559e-05), "1.3078970368951559e-05");
    EXPECT_TEXT(F64(1e23), "1e+23");
    EXPECT_TEXT(F64(0x1p-44), "5.684341886080802e-14"); // not the nearest 16 digits, which read back wrongly
    EXPECT_TEXT(F64(DBL_MAX), "1.7976931348623157e+308");
    EXPECT_TEXT(F64(-DBL_MIN), "-2.2250738585072014e-308");
    EXPECT_TEXT(F64(0x1p-1074), "5e-324");
    EXPECT_TEXT(F64(-INFINITY), "-inf");
    EXPECT_TEXT(F64(-NAN), "nan");
}

Test(runtime_numbers, floats_are_shortest_for_their_own_type) {
    EXPECT_TEXT(F32(0.1F), "0.1");
    EXPECT_TEXT(F32(-58650590000.0F), "-58650590000.0");
    EXPECT_TEXT(F32(16777216), "16777216.0");
    EXPECT_TEXT(F32(FLT_MAX), "3.4028235e+38");
    EXPECT_TEXT(F32(0x1p-149F), "1e-45");
}

Test(runtime_numbers, integers_reach_their_ends) {
    EXPECT_TEXT(text_of(FB_I64, &(int64_t){INT64_MIN}), "-9223372036854775808");
    EXPECT_TEXT(text_of(FB_U64, &(uint64_t){UINT64_MAX}), "18446744073709551615");
    EXPECT_TEXT(text_of(FB_I8, &(int8_t){-128}), "-128");
    EXPECT_TEXT(text_of(FB_U16, &(uint16_t){0}), "0");
}

static uint64_t next_random(uint64_t *state) {
    *state ^= *state << 13;
    *state ^= *state >> 7;
    return *state ^= *state << 17;
}

static uint64_t library_bits(FbType type, const char *text) {
    if (type == FB_F32) return fb_bits_load(&(float){strtof(text, NULL)}, type, 0);
    return fb_bits_load(&(double){strtod(text, NULL)}, type, 0);
}

static int significant_digits(const char *text) {
    int count = 0, zeros = 0;
    for (text += strspn(text, "-0."); *text && *text != 'e'; text++) {
        if (*text == '.') continue;
        count++;
        zeros = *text == '0' ? zeros + 1 : 0;
    }
    return count - zeros;
}

Test(runtime_numbers, random_floats_read_back_and_no_shorter_text_does) {
    uint64_t state = 1;
    for (int i = 0; i < 100000; i++) {
        FbType type = i % 2 ? FB_F32 : FB_F64;
        uint64_t bits = next_random(&state) & fb_bits_mask(type);
        if (fb_bits_magnitude(type, bits) >= fb_bits_infinity(type)) continue;
        char text[FB_SCALAR_TEXT_SIZE], shorter[400];
        fb_format_scalar(text, type, bits);
        if (library_bits(type, text) != bits) cr_assert_fail("%s is not %" PRIx64, text, bits);

        int digits = significant_digits(text);
        if (digits < 2) continue;
        snprintf(shorter, sizeof shorter, "%.*e", digits - 2, type == FB_F32 ? strtof(text, NULL) : strtod(text, NULL));
        if (library_bits(type, shorter) == bits) cr_assert_fail("%s would do for %s", shorter, text);
    }
}

Test(runtime_numbers, random_decimals_round_as_the_c_library_does) {
    uint64_t state = 2;
    for (int i = 0; i < 200000; i++) {
        FbType type = i % 2 ? FB_F32 : FB_F64;
        int span = i % 3 == 0 ? 4 : type == FB_F32 ? 70 : 350;
        uint64_t digits = next_random(&state);
        digits >>= next_random(&state) % 64;
        char text[64];
        snprintf(text, sizeof text, "%" PRIu64 "%se%d", digits, i % 5 ? "" : ".5",
                 (int)(next_random(&state) % (uint64_t)(2 * span)) - span);

        uint64_t bits = 0, wanted = library_bits(type, text);
        FbNumberStatus status = fb_number_parse(text, strlen(text), type, &bits);
        bool right = wanted == fb_bits_infinity(type) ? status == FB_NUMBER_OUT_OF_RANGE
                                                      : status == FB_NUMBER_OK && bits == wanted;
        if (!right) cr_assert_fail("%s as %s", text, fb_type_name(type));
    }
}

Test(runtime_numbers, text_is_rounded_once) {
    // Through a double, the first would become the tie between 1 and the next float, and then 1.
    EXPECT_TEXT(bound("x:f32:1", "x=[1.000000059604644776,1.000000059604644775390625,16777217,16777219]"),
                "x = [1.0000001, 1.0, 16777216.0, 16777220.0]\n");
    EXPECT_TEXT(bound("x:f64:1", "x=[9007199254740993,9007199254740993.00000000000000001,2.5e-324,2.4e-324,1e-999]"),
                "x = [9007199254740992.0, 9007199254740994.0, 5e-324, 0.0, 0.0]\n");
    EXPECT_TEXT(
        bound("x:f64:1", "x=[0x1.8p3,0x1.00000000000008p0,0x1.000000000000080000000000000000001p0,0x1.8p-1074]"),
        "x = [12.0, 1.0, 1.0000000000000002, 1e-323]\n");

    char far[1024];
    snprintf(far, sizeof far, "x=9007199254740993.%0900d", 1);
    EXPECT_TEXT(bound("x:f64:0", far), "x = 9007199254740994.0\n");
}

Test(runtime_numbers, integers_take_any_whole_number_in_range) {
    EXPECT_TEXT(bound("x:i64:1", "x=[-9223372036854775808,9007199254740993.0,1e18,120e-1,0xff,1_000,+7,0e99999999999]"),
                "x = [-9223372036854775808, 9007199254740993, 1000000000000000000, 12, 255, 1000, 7, 0]\n");
    EXPECT_TEXT(bound("x:u64:1", "x=[18446744073709551615,0xffff_ffff_ffff_ffff,-0]"),
                "x = [18446744073709551615, 18446744073709551615, 0]\n");
    EXPECT_TEXT(bound("x:i8:0", "x=128"), "3 error: input `x`: `128` is out of range for i8 (-128 to 127)\n");
    EXPECT_TEXT(bound("x:u8:0", "x=-1"), "3 error: input `x`: `-1` is out of range for u8 (0 to 255)\n");
    EXPECT_TEXT(bound("x:u64:0", "x=18446744073709551616"),
                "3 error: input `x`: `18446744073709551616` is out of range for u64 (0 to 18446744073709551615)\n");
    EXPECT_TEXT(bound("x:u8:0", "x=0x10000000000000000"),
                "3 error: input `x`: `0x10000000000000000` is out of range for u8 (0 to 255)\n");
    EXPECT_TEXT(bound("x:i32:0", "x=1.5"), "3 error: input `x`: `1.5` is not a whole number, as i32 needs\n");
    EXPECT_TEXT(bound("x:i32:0", "x=nan"), "3 error: input `x`: `nan` is not a whole number, as i32 needs\n");
    EXPECT_TEXT(bound("x:f32:0", "x=1e39"), "3 error: input `x`: `1e39` is out of range for f32\n");
}

Test(runtime_numbers, near_misses_are_not_numbers) {
    static const char *const texts[] = {"",    "-",  ".",    "e5",  "1e", "1e+", "1.2.3",
                                        "--1", "1 ", "0x10", "1_0", "1f", "in"};
    for (int i = 0; i < COUNT_OF(texts); i++) {
        uint64_t bits = 0;
        cr_expect_eq(fb_number_parse(texts[i], strlen(texts[i]), FB_F64, &bits), FB_NUMBER_MALFORMED, "%s", texts[i]);
    }
}
