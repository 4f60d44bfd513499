// The probe's own parts: what a driver is tempted to simplify, and its main. See runtime/drivers/vulkan_probe.h.

$T $t_unfused(const $T a, const $T b, const $T c) { return $t_add($t_mul(a, b), c); }

$T $t_undone(const $T a, const $T b) { return $t_sub($t_add(a, b), a); }

$T $t_cancelled(const $T a) { return $t_sub(a, a); }

$T $t_lesser(const $T a, const $T b) { return mix(b, a, $t_lt(a, b)); }

bool $t_not_lt(const $T a, const $T b) { return !$t_lt(a, b); }

double f64_narrowed(const double a) { return f64_from_f32(f32_from_f64(a)); }

void fb_probe_loops(const uint64_t findings) {
    const uint member = gl_LocalInvocationIndex;
    uint strays = 0;
    for (uint bits = 1; bits < FB_VULKAN_WARP; bits *= 2) strays |= subgroupShuffleXor(member, bits) ^ member ^ bits;
    if (strays != 0) u32_output(u32_at(findings, FB_FOUND_STRAYS)).element = 1;
    if (gl_GlobalInvocationID.x != 0) return;

    // The state keeps the loop from being replaced by its count.
    uint passes = 0, state = fb_zero() + 1;
    for (; passes < FB_PROBE_PASSES && state != 0; passes++) state ^= state << 1;
    u32_output(u32_at(findings, FB_FOUND_PASSES)).element = passes;
    u32_output(u32_at(findings, FB_FOUND_SUBGROUP)).element = gl_SubgroupSize;
}
