// The Vulkan driver on the default device, under the validation layer, which must have nothing to say.
#include "codegen/gpu.h"
#include "runtime/drivers/vulkan_device.h"
#include "tests/unit/driver_fixture.h"

#include <criterion/criterion.h>
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORDS = FB_PUSHED_WORDS + 3, ARRAY = FB_WORD_CAPTURES, CELLS = 4 };

// The first thread folds the last word into a cell, so that the order shows, and reports the constants.
static const char SHADER[] =
    "#version 460\n"
    "#extension GL_EXT_buffer_reference : require\n"
    "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
    "layout(local_size_x_id = 0) in;\n"
    "layout(constant_id = 1) const int limit = -1;\n"
    "layout(constant_id = 2) const uint emulated = 999;\n"
    "layout(buffer_reference, std430, buffer_reference_align = 8) buffer A { uint64_t e[]; };\n"
    "layout(push_constant) uniform Pushed { uint64_t w[16]; };\n"
    "void main() {\n"
    "    if (gl_GlobalInvocationID.x != 0) return;\n"
    "    A a = A(w[3]);\n"
    "    a.e[0] = a.e[0] * 31 + A(w[15]).e[2];\n"
    "    a.e[1] = gl_WorkGroupSize.x * gl_NumWorkGroups.x;\n"
    "    a.e[2] = limit;\n"
    "    a.e[3] = emulated;\n"
    "}\n";

static FbDeviceKernel kernels[3];
static const FbDeviceCode CODE = {.driver = &fb_vulkan, .kernels = kernels, .kernel_count = 3};
static FbError error;

static void set_up(void) {
    for (int i = 0; i < CODE.kernel_count; i++)
        kernels[i] = (FbDeviceKernel){.spirv = spirv_of(SHADER), .may_be_long = i == 2};
    start_listening();
}

TestSuite(vulkan, .init = set_up, .timeout = 120);

Test(vulkan, the_layer_is_heard_on_standard_error) {
    FbDevice *device = opened(&CODE);
    FbDeviceMemory forgotten = allocated(device, 8);
    fb_vulkan.close(device);
    free(forgotten.handle);
    cr_expect(strstr(stop_listening(), "VUID-vkDestroyDevice-device"));
}

Test(vulkan, transfers_and_want_of_room) {
    FbDevice *device = opened(&CODE);
    check_transfers(device);
    // Filling a real one would starve the other tests.
    device->info.memory = ((FbVulkan *)device)->survey.info.memory = 64 << 20;
    check_want_of_room(device);
    close_in_silence(device);
}

Test(vulkan, launches_run_in_order_with_their_words_and_constants) {
    fesetround(FE_UPWARD);
    FbDevice *device = opened(&CODE);
    device->step_limit = 77;
    device->wrong = FB_F64_SQRT | FB_F64_SUBNORMALS;
    uint64_t cells[CELLS] = {0}, expected = 0;
    FbDeviceMemory memory = allocated(device, sizeof cells);
    bool ok = fb_vulkan.upload(device, memory, 0, cells, sizeof cells, &error);
    uint64_t words[WORDS] = {[ARRAY] = memory.address};
    for (int i = 0; ok && i < 500; i++) {
        words[WORDS - 1] = (uint64_t)i;
        expected = expected * 31 + (uint64_t)i;
        ok = fb_vulkan.launch(device, i % 2, words, WORDS, 3, 32, &error);
    }
    cr_assert(ok && fb_vulkan.download(device, cells, memory, 0, sizeof cells, &error), "%s", error.message);
    cr_expect_arr_eq(cells, ((uint64_t[]){expected, 96, 0, FB_F64_SQRT}), sizeof cells);
    cr_expect_null(((FbVulkan *)device)->kernels[1].pipelines[0], "equal kernels are compiled once");

    ok = fb_vulkan.launch(device, 2, words, WORDS, 1, FB_MAX_TEAM, &error);
    cr_assert(ok && fb_vulkan.download(device, cells, memory, 0, sizeof cells, &error), "%s", error.message);
    cr_expect(cells[1] == FB_MAX_TEAM && cells[2] == 77);
    cr_expect_eq(fegetround(), FE_UPWARD);
    cr_expect_null(getenv("NODEVICE_SELECT"));
    fb_vulkan.release(device, memory);
    close_in_silence(device);
}

static VkResult lose_the_device(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all, uint64_t time) {
    (void)device, (void)count, (void)fences, (void)all, (void)time;
    return VK_ERROR_DEVICE_LOST;
}

Test(vulkan, a_lost_device_fails_later_calls) {
    FbDevice *device = opened(&CODE);
    FbVulkanLibrary faulty = *fb_vulkan_library(&error);
    faulty.WaitForFences = lose_the_device;
    ((FbVulkan *)device)->vk = &faulty;
    char kept[] = "as was";
    FbDeviceMemory memory = allocated(device, sizeof kept);
    cr_expect_not(fb_vulkan.download(device, kept, memory, 0, sizeof kept, &error));
    expect_error(&error, FB_RUN_FAILED, "the device was lost");
    cr_expect_not(fb_vulkan.upload(device, memory, 0, kept, sizeof kept, &error));
    cr_expect_not(fb_vulkan.wait(device, &error));
    cr_expect_str_eq(kept, "as was");
    fb_vulkan.release(device, memory);
    close_in_silence(device);
}

static void hide_doubles(VkPhysicalDevice device, VkPhysicalDeviceFeatures2 *features) {
    fb_vulkan_library(&error)->GetPhysicalDeviceFeatures2(device, features);
    features->features.shaderFloat64 = features->features.shaderInt16 = false;
}

Test(vulkan, what_a_device_lacks_is_named) {
    int number = fb_device_choose(&fb_vulkan, NULL, NULL, &error);
    cr_assert(number >= 0, "%s", error.message);
    FbVulkanLibrary faulty = *fb_vulkan_library(&error);
    faulty.GetPhysicalDeviceFeatures2 = hide_doubles;
    FbVulkanSurvey survey;
    fb_vulkan_survey(&faulty, number, &survey);
    cr_expect_str_eq(survey.info.lacks, "64-bit floats, 16-bit integers");
}

Test(vulkan, no_driver) {
    setenv("VK_ICD_FILENAMES", "/nonexistent.json", true);
    setenv("VK_DRIVER_FILES", "/nonexistent.json", true);
    cr_expect_not(fb_device_open(&CODE, &error));
    expect_error(&error, FB_USAGE, "there is no vulkan device: ");
    cr_expect_str_empty(stop_listening());
}

Test(vulkan, a_forked_child_is_refused_and_does_not_hang) {
    FbDevice *device = opened(&CODE);
    pid_t child = fork();
    if (child == 0)
        _exit(fb_vulkan.wait(device, &error) || fb_device_open(&CODE, &error) || !strstr(error.message, "forked"));
    int status = -1;
    cr_expect(waitpid(child, &status, 0) == child && status == 0);
    close_in_silence(device);
}

// The widths for which the shader asks for that execution mode.
static uint32_t widths_with(VkPhysicalDeviceFloatControlsProperties floats, uint32_t mode) {
    size_t count = 0;
    uint32_t *words = fb_vulkan_with_float_modes(kernels[0].spirv, &floats, &count), widths = 0;
    for (size_t at = 5; at < count; at += words[at] >> 16)
        if (words[at] == (4 << 16 | 16) && words[at + 2] == mode) widths |= words[at + 3];
    free(words);
    return widths;
}

Test(vulkan, float_modes_keep_to_what_can_be_set_apart) {
    enum { DENORM_PRESERVE = 4459, ROUND_TO_EVEN = 4462 };
    VkPhysicalDeviceFloatControlsProperties floats = {.denormBehaviorIndependence =
                                                          VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL,
                                                      .shaderDenormPreserveFloat32 = true,
                                                      .shaderDenormPreserveFloat64 = true};
    cr_expect_eq(widths_with(floats, DENORM_PRESERVE), 32 | 64);
    cr_expect_eq(widths_with(floats, ROUND_TO_EVEN), 0);
    floats.denormBehaviorIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY;
    cr_expect_eq(widths_with(floats, DENORM_PRESERVE), 32);
    floats.denormBehaviorIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;
    cr_expect_eq(widths_with(floats, DENORM_PRESERVE), 0);
    floats.shaderDenormPreserveFloat16 = true;
    cr_expect_eq(widths_with(floats, DENORM_PRESERVE), 16 | 32 | 64);
}
