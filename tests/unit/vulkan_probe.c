// The probe, on the default device with faults put into its answers. It must find each, and blame nothing else.
#include "runtime/drivers/vulkan_probe.h"
#include "codegen/gpu.h"
#include "tests/unit/driver_fixture.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

TestSuite(probe, .timeout = 120);

#define POSITION(function, ...) AT_##function,
enum { FB_PROBED(POSITION) };

enum { CASE_WORDS = 4 };

static unsigned faults;
static uint64_t *asked;

static double flushed(double value, bool is_f32) {
    bool flushes = faults & (is_f32 ? FB_F32_SUBNORMALS : FB_F64_SUBNORMALS);
    return flushes && fabs(value) < (is_f32 ? 0x1p-126 : 0x1p-1022) ? copysign(0, value) : value;
}

// The slips are a millionth of the last place, so only a result next to a midpoint shows them.
static double answer(uint64_t operation, const double *x, bool is_f32) {
    unsigned own = faults >> (is_f32 ? 0 : 4);
    if (operation == AT_f32_mul || operation == AT_f64_mul) return x[0] * x[1];
    if (operation == AT_f32_fma || operation == AT_f64_fma) {
        if (own & FB_F32_FMA) return x[0] * x[1] + x[2];
        return is_f32 ? fmaf((float)x[0], (float)x[1], (float)x[2]) : fma(x[0], x[1], x[2]);
    }
    bool divides = operation == AT_f32_div || operation == AT_f64_div;
    double right = divides ? x[0] / x[1] : sqrt(x[0]), divisor = divides ? x[1] : right;
    if (!(own & (divides ? FB_F32_DIVISION : FB_F32_SQRT)) || !isnormal(right) || fabs(x[0]) < 0x1p-900) return right;
    double rest = fma(-right, divisor, x[0]) / divisor / (divides ? 1 : 2);
    return right + (is_f32 ? right * 0x1p-44 : rest * (1 + 0x1p-19));
}

static void spoil(const uint64_t *question, uint64_t *result) {
    bool is_f32 = question[0] < AT_f64_add;
    uint64_t like = question[0] - (is_f32 ? 0 : AT_f64_add);
    if (like != AT_f32_mul && like != AT_f32_div && like != AT_f32_sqrt && like != AT_f32_fma) return;
    double x[3];
    float narrow = 0;
    for (int i = 0; i < 3; i++) {
        memcpy(&x[i], &question[1 + i], sizeof x[i]);
        memcpy(&narrow, &question[1 + i], sizeof narrow);
        x[i] = flushed(is_f32 ? narrow : x[i], is_f32);
    }
    double wide = flushed(answer(question[0], x, is_f32), is_f32);
    narrow = (float)wide;
    *result = 0;
    memcpy(result, is_f32 ? (void *)&narrow : &wide, is_f32 ? sizeof narrow : sizeof wide);
}

static bool upload(FbDevice *device, FbDeviceMemory to, int64_t at, const void *from, int64_t bytes, FbError *error) {
    asked = malloc((size_t)bytes);
    cr_assert(asked);
    memcpy(asked, from, (size_t)bytes);
    return fb_vulkan.upload(device, to, at, from, bytes, error);
}

static bool download(FbDevice *device, void *to, FbDeviceMemory from, int64_t at, int64_t bytes, FbError *error) {
    bool is_done = fb_vulkan.download(device, to, from, at, bytes, error);
    for (int64_t i = 0; i + CASE_WORDS <= bytes / 8; i += CASE_WORDS) spoil(asked + i, (uint64_t *)to + i);
    free(asked);
    return is_done;
}

Test(probe, finds_each_fault) {
    unsetenv("FLOATYBOAT_EMULATE");
    const FbDeviceCode code = {.driver = &fb_vulkan, .probe = probe_spirv()};
    FbDevice *device = opened(&code);
    const unsigned own = device->wrong & FB_F32_SUBNORMALS;
    cr_expect_eq(device->wrong & ~(unsigned)FB_EMULABLE, 0);
    FbDriver faulty = fb_vulkan;
    faulty.upload = upload;
    faulty.download = download;
    device->driver = &faulty;

    FbError error;
    const unsigned cases[] = {0,
                              FB_F32_FMA,
                              FB_F32_DIVISION,
                              FB_F32_SQRT,
                              FB_F32_SUBNORMALS,
                              FB_F64_FMA,
                              FB_F64_DIVISION,
                              FB_F64_SQRT,
                              FB_F64_SUBNORMALS,
                              FB_F32_SUBNORMALS | FB_F32_DIVISION | FB_F32_SQRT};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        faults = cases[i];
        cr_assert(fb_vulkan_probe(device, &error), "%s", error.message);
        cr_expect_eq(device->wrong, faults | own, "%#x is taken for %#x", faults, device->wrong);
    }
    device->driver = &fb_vulkan;
    fb_vulkan.close(device);
}
