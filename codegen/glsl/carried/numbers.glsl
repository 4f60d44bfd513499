// The operations on numbers. Narrow integers are held in 32 bits, extended as their types say.

// The FbArithmetic for which the device's own instructions will not do. A branch tests it directly, so that
// runtime/drivers/vulkan_branches.c can settle the branch.
layout(constant_id = FB_CONSTANT_EMULATED) const uint fb_emulated = 0;

// Always 0, but no driver can tell. Drivers take x * 0.0 for 0.0 and x + 0.0 for x, so they must never know the value
// of a float that might be one of those.
uint fb_zero() { return unpackUint2x32(fb_words[FB_WORD_FIRST]).y >> 31; }

$T $t_hidden(const $T a) { return $t_of_word($t_to_word(a) ^ uint64_t(fb_zero()) << ($N == 8 ? 32 : 0)); }

uint64_t $t_to_word(const $T a) { return uint64_t(a); }

$T $t_of_word(const uint64_t word) { return $T($S(word)); }

uint64_t f32_to_word(const float a) { return floatBitsToUint(a); }

float f32_of_word(const uint64_t word) { return uintBitsToFloat(uint(word)); }

uint64_t f64_to_word(const double a) { return doubleBitsToUint64(a); }

double f64_of_word(const uint64_t word) { return uint64BitsToDouble(word); }

// GLSL leaves % undefined below zero.
$T $t_rem(const $T a, const $T b) { return a - a / b * b; }

// NVIDIA's driver mixes up the results of neighbouring 64-bit divisions, so a variable divisor never reaches it. The
// inverse is made too small by more than Vulkan lets it be wrong. Each round settles 19 bits, and leaves at most one.
uint64_t fb_divided(const uint64_t a, const uint64_t b) {
    [[dont_flatten]]
    if ((a | b) >> 32 == 0) return uint(a) / uint(b);
    const double inverse = (1 - f64_power(-20)) / double(b);
    uint64_t quotient = uint64_t(double(a) * inverse);
    quotient += uint64_t(double(a - quotient * b) * inverse);
    quotient += uint64_t(double(a - quotient * b) * inverse);
    quotient += uint64_t(double(a - quotient * b) * inverse);
    return quotient + uint64_t(a - quotient * b >= b);
}

$T $t_long_quot(const $T a, const $T b) {
    const $T size = $T(fb_divided(uint64_t(mix(a, -a, a < 0)), uint64_t(mix(b, -b, b < 0))));
    return mix(size, -size, (a ^ b) < 0);
}

$T $t_long_rem(const $T a, const $T b) { return a - $t_long_quot(a, b) * b; }

// A driver that could see this would turn the work on bits below into float instructions, which flush subnormals.
uint f32_sign() {
    if ((fb_emulated & FB_F32_SUBNORMALS) != 0) return 1u << 31 | fb_zero();
    return 1u << 31;
}

const uint64_t f64_sign = 1ul << 63;

float f32_power(const int exponent) { return intBitsToFloat(exponent + 127 << 23); }

double f64_power(const int exponent) { return int64BitsToDouble(int64_t(exponent + 1023) << 52); }

float f32_neg(const float a) { return uintBitsToFloat(floatBitsToUint(a) ^ f32_sign()); }

double f64_neg(const double a) { return uint64BitsToDouble(doubleBitsToUint64(a) ^ f64_sign); }

float f32_abs(const float a) { return uintBitsToFloat(floatBitsToUint(a) & ~f32_sign()); }

double f64_abs(const double a) { return uint64BitsToDouble(doubleBitsToUint64(a) & ~f64_sign); }

float f32_signed(const float size, const float like) {
    return uintBitsToFloat(floatBitsToUint(size) | floatBitsToUint(like) & f32_sign());
}

double f64_signed(const double size, const double like) {
    return uint64BitsToDouble(doubleBitsToUint64(size) | doubleBitsToUint64(like) & f64_sign);
}

$T $t_add(const $T a, const $T b) {
    precise $T sum = a + b;
    return sum;
}

$T $t_sub(const $T a, const $T b) { return $t_add(a, $t_neg(b)); }

$T $t_mul(const $T a, const $T b) {
    precise $T product = a * b;
    return product;
}

bool $t_eq(const $T a, const $T b) { return a == b; }

bool $t_ne(const $T a, const $T b) { return !$t_eq(a, b); }

bool $t_lt(const $T a, const $T b) { return a < b; }

bool $t_le(const $T a, const $T b) { return a <= b; }

$T $t_floor(const $T a) { return $t_signed(floor(a), a); }

$T $t_ceil(const $T a) { return $t_neg($t_floor($t_neg(a))); }

// lavapipe's trunc and roundEven take every double above 2^24 for a whole number.
$T $t_trunc(const $T a) { return $t_signed(floor($t_abs(a)), a); }

$T $t_round(const $T a) {
    const $T whole = $t_hidden($t_power($N == 8 ? 52 : 23));
    precise $T size = $t_abs(a), nearest = size + whole - whole;
    return mix(a, $t_signed($t_abs(nearest), a), size < whole);
}

// Out of range, a conversion's result is undefined, but harmless.
$T $t_from_f32(const float a) {
    return mix(mix(mix($T(a), $L, a <= float($L)), $H, a >= float($H)), $T(0), isnan(a));
}

$T $t_from_f64(const double a) {
    return mix(mix(mix($T(a), $L, a <= double($L)), $H, a >= double($H)), $T(0), isnan(a));
}

float f32_from_i32(const int a) { return float(i32_hidden(a)); }

float f32_from_u32(const uint a) { return float(u32_hidden(a)); }

float f32_from_i64(const int64_t a) { return float(i64_hidden(a)); }

float f32_from_u64(const uint64_t a) { return float(u64_hidden(a)); }

double f64_from_i32(const int a) { return double(i32_hidden(a)); }

double f64_from_u32(const uint a) { return double(u32_hidden(a)); }

double f64_from_i64(const int64_t a) { return double(i64_hidden(a)); }

double f64_from_u64(const uint64_t a) { return double(u64_hidden(a)); }
