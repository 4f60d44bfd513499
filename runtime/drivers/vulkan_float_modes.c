// GLSL cannot ask for float controls, and which of them are allowed depends on the device, so they are written into the
// SPIR-V just before it is used.
#include "runtime/drivers/vulkan_device.h"

#include <stdlib.h>
#include <string.h>

// From the SPIR-V specification. Since version 1.4 none needs an extension.
enum { HEADER_WORDS = 5, OP_ENTRY_POINT = 15, OP_EXECUTION_MODE = 16, OP_CAPABILITY = 17 };
enum { MODE_DENORM_PRESERVE = 4459, MODE_SPECIALS_PRESERVE = 4461, MODE_ROUND_TO_EVEN = 4462 };
enum { CAN_DENORM_PRESERVE = 4464, CAN_SPECIALS_PRESERVE = 4466, CAN_ROUND_TO_EVEN = 4467 };

enum { CONTROLS = 3, WIDTHS = 3, CAPABILITY_WORDS = 2, MODE_WORDS = 4 };

typedef struct {
    uint32_t capability, mode;
    uint32_t widths; // 16, 32 and 64, as a set
} Control;

// We have no 16-bit floats, but where widths cannot be set apart, those that go together must all be named.
static uint32_t widths_of(VkShaderFloatControlsIndependence independence, bool has_16, bool has_32, bool has_64) {
    switch (independence) {
    case VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL: return (has_32 ? 32 : 0) | (has_64 ? 64 : 0);
    case VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY: return (has_32 ? 32 : 0) | (has_16 && has_64 ? 16 | 64 : 0);
    default: return has_16 && has_32 && has_64 ? 16 | 32 | 64 : 0;
    }
}

static uint32_t *put(uint32_t *at, const uint32_t *words, size_t count) {
    memcpy(at, words, count * sizeof *words);
    return at + count;
}

uint32_t *fb_vulkan_with_float_modes(FbSpirv spirv, const VkPhysicalDeviceFloatControlsProperties *floats,
                                     size_t *count) {
    const Control controls[CONTROLS] = {
        {CAN_DENORM_PRESERVE, MODE_DENORM_PRESERVE,
         widths_of(floats->denormBehaviorIndependence, floats->shaderDenormPreserveFloat16,
                   floats->shaderDenormPreserveFloat32, floats->shaderDenormPreserveFloat64)},
        {CAN_SPECIALS_PRESERVE, MODE_SPECIALS_PRESERVE,
         widths_of(VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL, false, floats->shaderSignedZeroInfNanPreserveFloat32,
                   floats->shaderSignedZeroInfNanPreserveFloat64)},
        {CAN_ROUND_TO_EVEN, MODE_ROUND_TO_EVEN,
         widths_of(floats->roundingModeIndependence, floats->shaderRoundingModeRTEFloat16,
                   floats->shaderRoundingModeRTEFloat32, floats->shaderRoundingModeRTEFloat64)},
    };
    uint32_t *words =
        malloc((spirv.count + (size_t)CONTROLS * (CAPABILITY_WORDS + WIDTHS * MODE_WORDS)) * sizeof *words);
    if (!words) return NULL;

    // A shader has one entry point, and modes come straight after it.
    size_t entry = HEADER_WORDS;
    while ((spirv.words[entry] & 0xffff) != OP_ENTRY_POINT) entry += spirv.words[entry] >> 16;
    size_t after = entry + (spirv.words[entry] >> 16);

    uint32_t *at = put(words, spirv.words, HEADER_WORDS);
    for (const Control *each = controls; each < controls + CONTROLS; each++) {
        const uint32_t capability[] = {CAPABILITY_WORDS << 16 | OP_CAPABILITY, each->capability};
        if (each->widths) at = put(at, capability, CAPABILITY_WORDS);
    }
    at = put(at, spirv.words + HEADER_WORDS, after - HEADER_WORDS);
    for (const Control *each = controls; each < controls + CONTROLS; each++) {
        for (uint32_t width = 16; width <= 64; width *= 2) {
            const uint32_t mode[] = {MODE_WORDS << 16 | OP_EXECUTION_MODE, spirv.words[entry + 2], each->mode, width};
            if (each->widths & width) at = put(at, mode, MODE_WORDS);
        }
    }
    *count = (size_t)(put(at, spirv.words + after, spirv.count - after) - words);
    return words;
}
