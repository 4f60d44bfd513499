// Compiling a shader is the slow part of a start, so each waits for its first launch, and equal ones are compiled once.
#include "runtime/drivers/vulkan_device.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>

enum { SMALLEST_TEAM = FB_MAX_TEAM >> (FB_VULKAN_TEAM_SIZES - 1), CONSTANTS = FB_CONSTANT_EMULATED + 1 };

VkResult fb_vulkan_pipelines_start(FbVulkan *device) {
    device->kernels = calloc((size_t)device->code->kernel_count + 1, sizeof *device->kernels);
    if (!device->kernels) return VK_ERROR_OUT_OF_HOST_MEMORY;
    const VkPushConstantRange pushed = {VK_SHADER_STAGE_COMPUTE_BIT, 0, (FB_PUSHED_WORDS + 1) * sizeof(uint64_t)};
    const VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                             .pushConstantRangeCount = 1,
                                             .pPushConstantRanges = &pushed};
    return device->vk->CreatePipelineLayout(device->handle, &info, NULL, &device->layout);
}

void fb_vulkan_pipelines_stop(FbVulkan *device) {
    for (int i = 0; device->kernels && i <= device->code->kernel_count; i++)
        for (int size = 0; size < FB_VULKAN_TEAM_SIZES; size++)
            device->vk->DestroyPipeline(device->handle, device->kernels[i].pipelines[size], NULL);
    device->vk->DestroyPipelineLayout(device->handle, device->layout, NULL);
    free(device->kernels);
}

static bool are_the_same(const FbDeviceKernel *a, const FbDeviceKernel *b) {
    return a->may_be_long == b->may_be_long && a->spirv.count == b->spirv.count &&
           memcmp(a->spirv.words, b->spirv.words, a->spirv.count * sizeof *a->spirv.words) == 0;
}

static FbVulkanKernel *original_of(FbVulkan *device, int kernel) {
    const FbDeviceKernel *all = device->code->kernels;
    if (kernel < 0) return &device->kernels[device->code->kernel_count];
    for (int i = 0; !device->kernels[kernel].original; i++)
        if (are_the_same(&all[i], &all[kernel])) device->kernels[kernel].original = i + 1;
    return &device->kernels[device->kernels[kernel].original - 1];
}

static VkResult make_module(const FbVulkan *device, FbSpirv spirv, const uint32_t *constants, VkShaderModule *module) {
    size_t count = 0;
    uint32_t *words = fb_vulkan_with_float_modes(spirv, &device->survey.floats, &count);
    if (!words || !fb_vulkan_settle_branches(words, count, constants)) {
        free(words);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    const VkShaderModuleCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = count * sizeof *words, .pCode = words};
    VkResult result = device->vk->CreateShaderModule(device->handle, &info, NULL, module);
    free(words);
    return result;
}

static VkResult compile(const FbVulkan *device, int kernel, int threads, VkPipeline *pipeline) {
    const FbDeviceKernel probe = {.spirv = device->code->probe};
    const FbDeviceKernel *source = kernel < 0 ? &probe : &device->code->kernels[kernel];
    const uint32_t values[CONSTANTS] = {
        [FB_CONSTANT_THREADS] = (uint32_t)threads,
        [FB_CONSTANT_STEP_LIMIT] = source->may_be_long ? (uint32_t)device->base.step_limit : 0,
        [FB_CONSTANT_EMULATED] = kernel < 0 ? 0 : device->base.wrong & FB_EMULABLE,
    };
    VkShaderModule module;
    VkResult result = make_module(device, source->spirv, values, &module);
    if (result != VK_SUCCESS) return result;

    VkSpecializationMapEntry entries[CONSTANTS];
    for (uint32_t i = 0; i < CONSTANTS; i++)
        entries[i] = (VkSpecializationMapEntry){i, i * (uint32_t)sizeof *values, sizeof *values};
    const VkSpecializationInfo constants = {CONSTANTS, entries, sizeof values, values};
    uint32_t subgroup = device->survey.full_subgroup;
    bool is_full = subgroup && (uint32_t)threads % subgroup == 0;
    const VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .flags = is_full ? VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT : 0,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module,
                  .pName = "main",
                  .pSpecializationInfo = &constants},
        .layout = device->layout};
    result = device->vk->CreateComputePipelines(device->handle, VK_NULL_HANDLE, 1, &info, NULL, pipeline);
    device->vk->DestroyShaderModule(device->handle, module, NULL);
    return result;
}

VkResult fb_vulkan_pipeline(FbVulkan *device, int kernel, int threads, VkPipeline *pipeline) {
    VkPipeline *kept = &original_of(device, kernel)->pipelines[__builtin_ctz((unsigned)threads / SMALLEST_TEAM)];
    VkResult result = VK_SUCCESS;
    if (!*kept) {
        // The driver folds constants in this thread.
        fenv_t callers;
        fegetenv(&callers);
        fesetenv(FE_DFL_ENV);
        result = compile(device, kernel, threads, kept);
        fesetenv(&callers);
    }
    *pipeline = *kept;
    return result;
}
