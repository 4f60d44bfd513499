// Correctly rounded fma, division and square root of doubles, for devices whose own are not. lavapipe runs both arms of
// every branch and compiles a copy for every use, so these are written to be short, and have no quick path.

// What was lost when a + b was rounded to `sum`.
double f64_sum_error(const double a, const double b, const double sum) {
    precise double part = sum - a, error = (a - (sum - part)) + (b - part);
    return error;
}

// a + b, rounded to odd: the last bit then stands for all that was lost, so that a later rounding is still right.
double f64_odd_sum(const double a, const double b) {
    precise double sum = a + b;
    const double error = f64_sum_error(a, b, sum);
    const uint64_t bits = doubleBitsToUint64(sum), odd = bits - ((bits ^ doubleBitsToUint64(error)) >> 63) | 1;
    return mix(sum, uint64BitsToDouble(odd), abs(error) > 0);
}

// Boldo and Melquiond's method, on operands that are scaled to keep every step in range.
double f64_exact_fma(const double a, const double b, const double c) {
    precise double plain = a * b;
    const bool c_is_tiny = abs(c) < f64_power(-800);
    const bool is_small = all(bvec2(abs(plain) < f64_power(-900), c_is_tiny));
    const bool is_large = any(bvec2(abs(plain) > f64_power(900), abs(a) > f64_power(900)));
    // When small, the least subnormal becomes 1. When large, a tiny c only breaks ties, and is best left alone.
    const double b_scale = mix(1.0lf, f64_power(537), is_small), a_scale = mix(b_scale, f64_power(-4), is_large);
    const double b_back = mix(1.0lf, f64_power(-537), is_small), a_back = mix(b_back, f64_power(4), is_large);
    precise double x = a * a_scale, y = b * b_scale, z = c * mix(a_scale, b_scale, c_is_tiny) * b_scale;

    // Dekker's product. Cutting y short, where x is rounded, keeps its upper half from overflowing.
    const double x_high = uint64BitsToDouble(doubleBitsToUint64(x) + (1ul << 26) & ~0ul << 27);
    const double y_high = uint64BitsToDouble(doubleBitsToUint64(y) & ~0ul << 27);
    precise double x_low = x - x_high, y_low = y - y_high, product = x * y;
    precise double product_error = x_high * y_high - product + x_high * y_low + x_low * y_high + x_low * y_low;

    precise double high = product + z;
    const double low = f64_odd_sum(f64_sum_error(product, z, high), product_error);
    precise double sum = high + low, lost = low - (sum - high);
    // Scaling back rounds a subnormal again. A tie that only the first rounding made is moved the way of what was lost.
    const bool is_false_tie = all(bvec3(is_small, abs(sum) - floor(abs(sum)) == 0.5, lost != 0));
    precise double result = mix(sum, sum + f64_signed(0.25, lost), is_false_tie) * a_back * b_back;

    // With a zero, an infinity or a NaN, nothing is rounded twice; but a finite product cannot cancel an infinity.
    precise double unfused = plain + c, halves = x_low + y_low;
    const double special = mix(unfused, c, all(bvec2(isinf(c), !isnan(halves))));
    return mix(special, result, all(bvec2(abs(product) > 0, !isnan(result))));
}

double f64_fma(const double a, const double b, const double c) {
    if ((fb_emulated & FB_F64_FMA) != 0) return f64_exact_fma(a, b, c);
    precise double result = fma(a, b, c);
    return result;
}

// Of a finite number other than zero: the integer from 2^52 up to 2^53 that is |a| / 2^(exponent - 52).
int64_t f64_significand(const double a, out int exponent) {
    const bool is_subnormal = abs(a) < f64_power(-1022);
    const int64_t bits = doubleBitsToInt64(f64_abs(mix(a, f64_mul(a, f64_power(64)), is_subnormal)));
    exponent = int(bits >> 52) - mix(1023, 1023 + 64, is_subnormal);
    return bits & (1l << 52) - 1 | 1l << 52;
}

// The double nearest to digits * 2^(exponent - 54), or to a little more. `digits` is from 2^54 up to 2^55.
double f64_nearest(const int64_t digits, const bool is_more, const int exponent) {
    const int shift = clamp(-1020 - exponent, 2, 60);
    const int64_t sticky = digits | int64_t(is_more);
    const int64_t kept = sticky + (1l << shift - 1) - 1 + (sticky >> shift & 1) >> shift;
    return int64BitsToDouble(mix((int64_t(max(exponent + 1022, 0)) << 52) + kept, 2047l << 52, exponent > 1023));
}

bool f64_is_ordinary(const double a) { return all(bvec2(abs(a) > 0, !isinf(a))); }

// An estimate of the quotient leaves a remainder so small that 64 bits hold it, even though its terms wrap.
double f64_exact_div(const double a, const double b) {
    int a_exponent, b_exponent;
    int64_t x = f64_significand(a, a_exponent);
    const int64_t y = f64_significand(b, b_exponent);
    const int doubling = int(x < y);
    x <<= doubling;
    precise double divisor = double(y), inverse = double(1 / float(divisor));
    inverse += inverse * (1 - divisor * inverse);
    inverse += inverse * (1 - divisor * inverse);
    int64_t digits = int64_t(f64_mul(f64_mul(double(x), inverse), f64_power(54)));
    digits += int(floor(f64_mul(double((x << 54) - digits * y), inverse) + 0.5));
    const int64_t rest = (x << 54) - digits * y;
    const double size = f64_nearest(digits - int64_t(rest < 0), rest != 0, a_exponent - b_exponent - doubling);

    // The bits of zero and of infinity add up to the latter's, and a NaN stays one.
    const double opposite = mix(int64BitsToDouble((2047l << 52) - doubleBitsToInt64(f64_abs(b))), b, isnan(b));
    const double special = f64_abs(f64_mul(a, mix(opposite, 1.0lf, f64_is_ordinary(b))));
    return f64_signed(mix(special, size, all(bvec2(f64_is_ordinary(a), f64_is_ordinary(b)))),
                      uint64BitsToDouble(doubleBitsToUint64(a) ^ doubleBitsToUint64(b)));
}

double f64_div(const double a, const double b) {
    if ((fb_emulated & FB_F64_DIVISION) != 0) return f64_exact_div(a, b);
    precise double quotient = a / b;
    return quotient;
}

// As for a quotient.
double f64_exact_sqrt(const double a) {
    int exponent;
    int64_t x = f64_significand(a, exponent);
    x <<= exponent & 1;
    precise double square = double(x), inverse = double(inversesqrt(float(square)));
    inverse += inverse * (0.5 - 0.5 * square * inverse * inverse);
    inverse += inverse * (0.5 - 0.5 * square * inverse * inverse);
    int64_t digits = int64_t(f64_mul(f64_mul(square, inverse), f64_power(28)));
    digits += int(floor(f64_mul(double((x << 56) - digits * digits), inverse) * f64_power(-29) + 0.5));
    const int64_t rest = (x << 56) - digits * digits;
    const double root = f64_nearest(digits - int64_t(rest < 0), rest != 0, exponent >> 1);
    return mix(mix(a, root, f64_is_ordinary(a)), f64_hidden(uint64BitsToDouble(0xffful << 51)), a < 0);
}

double f64_sqrt(const double a) {
    if ((fb_emulated & FB_F64_SQRT) != 0) return f64_exact_sqrt(a);
    precise double root = sqrt(a);
    return root;
}
