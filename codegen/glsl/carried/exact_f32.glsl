// Floats, for devices that take a subnormal operand or result for zero, or that round fma, division or square root
// wrongly. Each operation tries the device's own instructions, and goes through doubles if it cannot vouch for them. A
// double has so many more digits that rounding again is harmless, except after fma.

bool f32_is_zero(const float a) { return floatBitsToUint(a) << 1 == 0; }

bool f32_is_subnormal(const float a) { return (floatBitsToUint(a) << 1) - 1 < 0x00ffffffu; }

double f64_from_f32(const float a) {
    if ((fb_emulated & FB_F32_SUBNORMALS) != 0) {
        [[dont_flatten]]
        if (f32_is_subnormal(a)) {
            const uint64_t bits = floatBitsToUint(a);
            const double above = uint64BitsToDouble(doubleBitsToUint64(f64_power(-97)) | bits & 0x7fffff);
            return f64_signed(f64_sub(above, f64_power(-97)), uint64BitsToDouble(bits << 32));
        }
    }
    return double(a);
}

// The last place of 2^-97 is the least subnormal, so adding that rounds to a whole number of them.
float f32_from_f64(const double a) {
    if ((fb_emulated & FB_F32_SUBNORMALS) != 0) {
        [[dont_flatten]]
        if (abs(a) < f64_power(-126)) {
            const uint size = unpackDouble2x32(f64_add(f64_abs(a), f64_power(-97))).x;
            return uintBitsToFloat(size | unpackDouble2x32(a).y & f32_sign());
        }
    }
    return float(a);
}

// A subnormal term is less than half the last place of a sum above this.
bool f32_is_tiny(const float a) { return abs(a) < f32_power(-100); }

float f32_add(const float a, const float b) {
    precise float sum = a + b;
    if ((fb_emulated & FB_F32_SUBNORMALS) != 0) {
        [[dont_flatten]]
        if (f32_is_tiny(sum)) {
            if ((floatBitsToUint(a) | floatBitsToUint(b)) << 1 != 0)
                return f32_from_f64(f64_add(f64_from_f32(a), f64_from_f32(b)));
        }
    }
    return sum;
}

float f32_mul(const float a, const float b) {
    precise float product = a * b;
    if ((fb_emulated & FB_F32_SUBNORMALS) != 0) {
        [[dont_flatten]]
        if (!any(bvec3(abs(product) > f32_power(-126), f32_is_zero(a), f32_is_zero(b))))
            return f32_from_f64(f64_mul(f64_from_f32(a), f64_from_f32(b)));
    }
    return product;
}

// For operands and results that coarse.c has shown never to be subnormal.
float f32_coarse_add(const float a, const float b) {
    precise float sum = a + b;
    return sum;
}

float f32_coarse_sub(const float a, const float b) { return f32_coarse_add(a, f32_neg(b)); }

float f32_coarse_mul(const float a, const float b) {
    precise float product = a * b;
    return product;
}

float f32_exact_fma(const float a, const float b, const float c) {
    return f32_from_f64(f64_odd_sum(f64_mul(f64_from_f32(a), f64_from_f32(b)), f64_from_f32(c)));
}

// Right unless a subnormal is met.
float f32_fused(const float a, const float b, const float c) {
    if ((fb_emulated & FB_F32_FMA) != 0) return float(f64_odd_sum(f64_mul(double(a), double(b)), double(c)));
    precise float result = fma(a, b, c);
    return result;
}

float f32_fma(const float a, const float b, const float c) {
    if ((fb_emulated & FB_F32_FMA) != 0) return f32_exact_fma(a, b, c);
    const float result = f32_fused(a, b, c);
    if ((fb_emulated & FB_F32_SUBNORMALS) != 0) {
        const bool may_underflow = !any(bvec3(abs(result) > f32_power(-126), f32_is_zero(a), f32_is_zero(b)));
        [[dont_flatten]]
        if (any(bvec4(f32_is_subnormal(a), f32_is_subnormal(b), f32_is_subnormal(c), may_underflow)))
            return f32_exact_fma(a, b, c);
    }
    return result;
}

// The gap below a positive number that is not tiny.
float f32_gap(const float a) { return uintBitsToFloat((floatBitsToUint(a) - 1 & 0x7f800000u) - (23u << 23)); }

// An estimate is refined, and its remainder then shows whether it is the nearest.
float f32_exact_div(const float a, const float b) {
    precise float inverse = 1 / b, estimate = a * inverse;
    const float quotient = f32_fused(f32_fused(f32_neg(b), estimate, a), inverse, estimate);
    precise float allowed = abs(b) * f32_gap(abs(quotient)) * 0.5;
    [[dont_flatten]]
    if (all(bvec3(abs(f32_fused(f32_neg(b), quotient, a)) < allowed, !f32_is_tiny(quotient), !f32_is_tiny(a))))
        return quotient;
    if (all(bvec2(f32_is_zero(a), abs(b) > 0)))
        return f32_signed(0, uintBitsToFloat(floatBitsToUint(a) ^ floatBitsToUint(b)));
    return f32_from_f64(f64_div(f64_from_f32(a), f64_from_f32(b)));
}

float f32_div(const float a, const float b) {
    if ((fb_emulated & (FB_F32_DIVISION | FB_F32_SUBNORMALS)) != 0) return f32_exact_div(a, b);
    precise float quotient = a / b;
    return quotient;
}

// As for a quotient.
float f32_exact_sqrt(const float a) {
    precise float inverse = inversesqrt(a), estimate = a * inverse, slope = inverse * 0.5;
    const float root = f32_fused(f32_fused(f32_neg(estimate), estimate, a), slope, estimate);
    precise float allowed = root * f32_gap(root);
    [[dont_flatten]]
    if (all(bvec2(abs(f32_fused(f32_neg(root), root, a)) < allowed, a > f32_power(-100)))) return root;
    return f32_is_zero(a) ? a : float(f64_sqrt(f64_from_f32(a)));
}

float f32_sqrt(const float a) {
    if ((fb_emulated & (FB_F32_SQRT | FB_F32_SUBNORMALS)) != 0) return f32_exact_sqrt(a);
    precise float root = sqrt(a);
    return root;
}

// In the order of the floats, with one zero.
int f32_rank(const float a) {
    const int size = floatBitsToInt(f32_abs(a));
    return mix(size, -size, floatBitsToInt(a) < 0);
}

bool f32_eq(const float a, const float b) {
    if ((fb_emulated & FB_F32_SUBNORMALS) != 0) return all(bvec2(a == b, f32_rank(a) == f32_rank(b)));
    return a == b;
}

bool f32_lt(const float a, const float b) {
    if ((fb_emulated & FB_F32_SUBNORMALS) != 0) return all(bvec2(a <= b, f32_rank(a) < f32_rank(b)));
    return a < b;
}

bool f32_le(const float a, const float b) {
    if ((fb_emulated & FB_F32_SUBNORMALS) != 0) return all(bvec2(a <= b, f32_rank(a) <= f32_rank(b)));
    return a <= b;
}

float f32_floor(const float a) {
    if ((fb_emulated & FB_F32_SUBNORMALS) != 0)
        return f32_signed(floor(mix(a, f32_signed(0.5, a), f32_is_subnormal(a))), a);
    return f32_signed(floor(a), a);
}
