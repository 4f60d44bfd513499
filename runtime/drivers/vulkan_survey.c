// What our kernels need of a Vulkan device: finds whether it is there, and turns it on.
#include "runtime/drivers/vulkan_device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FAMILIES = 32 };

typedef struct {
    VkPhysicalDeviceFeatures2 core;
    VkPhysicalDeviceVulkan11Features v11;
    VkPhysicalDeviceVulkan12Features v12;
    VkPhysicalDeviceSubgroupSizeControlFeaturesEXT subgroups;
} Features;

static void chain(Features *f, bool with_subgroups) {
    f->core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
    f->core.pNext = &f->v11;
    f->v11.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES;
    f->v11.pNext = &f->v12;
    f->v12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
    f->v12.pNext = with_subgroups ? &f->subgroups : NULL;
    f->subgroups.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT;
}

#define NEEDED_FEATURES(X)                                                                                             \
    X(core.features.shaderFloat64, "64-bit floats")                                                                    \
    X(core.features.shaderInt64, "64-bit integers")                                                                    \
    X(core.features.shaderInt16, "16-bit integers")                                                                    \
    X(v12.shaderInt8, "8-bit integers")                                                                                \
    X(v11.storageBuffer16BitAccess, "16-bit storage")                                                                  \
    X(v12.storageBuffer8BitAccess, "8-bit storage")                                                                    \
    X(v12.shaderBufferInt64Atomics, "64-bit atomics")                                                                  \
    X(v12.shaderSubgroupExtendedTypes, "subgroup operations on all types")                                             \
    X(v12.bufferDeviceAddress, "buffer addresses")

static void need(FbDeviceInfo *info, bool is_there, const char *what) {
    size_t used = strlen(info->lacks);
    if (!is_there && used + strlen(what) + sizeof ", " <= sizeof info->lacks)
        snprintf(info->lacks + used, sizeof info->lacks - used, "%s%s", used ? ", " : "", what);
}

static bool has_extension(const FbVulkanLibrary *vk, VkPhysicalDevice device, const char *name) {
    uint32_t count = 0;
    if (vk->EnumerateDeviceExtensionProperties(device, NULL, &count, NULL) < 0 || count == 0) return false;
    VkExtensionProperties *all = calloc(count, sizeof *all);
    bool is_found = false;
    if (all && vk->EnumerateDeviceExtensionProperties(device, NULL, &count, all) >= 0)
        for (uint32_t i = 0; i < count; i++) is_found |= strcmp(all[i].extensionName, name) == 0;
    free(all);
    return is_found;
}

static void survey_memory(const FbVulkanLibrary *vk, VkPhysicalDevice device, FbVulkanSurvey *survey) {
    vk->GetPhysicalDeviceMemoryProperties(device, &survey->memory);
    for (uint32_t i = 0; i < survey->memory.memoryHeapCount; i++) {
        VkMemoryHeap heap = survey->memory.memoryHeaps[i];
        if (!(heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) || (int64_t)heap.size <= survey->info.memory) continue;
        survey->heap = i;
        survey->info.memory = (int64_t)heap.size;
    }
    survey->largest_array = survey->info.memory;
}

static void limit_arrays(FbVulkanSurvey *survey, VkDeviceSize limit) {
    if (limit < (VkDeviceSize)survey->largest_array) survey->largest_array = (int64_t)limit;
    survey->largest_array &= ~INT64_C(255); // which leaves room to round a size up
}

static void survey_queues(const FbVulkanLibrary *vk, VkPhysicalDevice device, FbVulkanSurvey *survey) {
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES;
    vk->GetPhysicalDeviceQueueFamilyProperties(device, &count, families);
    while (survey->family < count && !(families[survey->family].queueFlags & VK_QUEUE_COMPUTE_BIT)) survey->family++;
    need(&survey->info, survey->family < count, "a compute queue");
}

static void survey_properties(const FbVulkanLibrary *vk, VkPhysicalDevice device, uint32_t version,
                              FbVulkanSurvey *survey) {
    survey->floats.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES;
    VkPhysicalDeviceMaintenance4Properties buffers = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES, .maxBufferSize = UINT64_MAX};
    bool has_buffer_limit =
        version >= VK_API_VERSION_1_3 || has_extension(vk, device, VK_KHR_MAINTENANCE_4_EXTENSION_NAME);
    survey->floats.pNext = has_buffer_limit ? &buffers : NULL;
    VkPhysicalDeviceDriverProperties driver = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES,
                                               .pNext = &survey->floats};
    VkPhysicalDeviceVulkan11Properties v11 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES,
                                              .pNext = &driver};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &v11};
    vk->GetPhysicalDeviceProperties2(device, &all);
    survey->floats.pNext = NULL;

    FbDeviceInfo *info = &survey->info;
    snprintf(info->driver_version, sizeof info->driver_version, "%.200s, Vulkan %u.%u.%u",
             *driver.driverInfo ? driver.driverInfo : driver.driverName, VK_API_VERSION_MAJOR(version),
             VK_API_VERSION_MINOR(version), VK_API_VERSION_PATCH(version));
    limit_arrays(survey, v11.maxMemoryAllocationSize);
    limit_arrays(survey, buffers.maxBufferSize);
    const VkPhysicalDeviceLimits *limits = &all.properties.limits;
    survey->max_groups = limits->maxComputeWorkGroupCount[0];
    survey->max_allocations = limits->maxMemoryAllocationCount;
    survey->full_subgroup = v11.subgroupSize;

    VkSubgroupFeatureFlags shuffles =
        VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
    need(info,
         v11.subgroupSize >= FB_VULKAN_WARP && (v11.subgroupSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT) &&
             (v11.subgroupSupportedOperations & shuffles) == shuffles,
         "subgroup shuffles");
    need(info, limits->maxComputeSharedMemorySize >= FB_SHARED_BYTES, "32 KB of shared memory");
    need(info,
         limits->maxComputeWorkGroupInvocations >= FB_MAX_TEAM && limits->maxComputeWorkGroupSize[0] >= FB_MAX_TEAM,
         "workgroups of 256");
}

void fb_vulkan_survey(const FbVulkanLibrary *vk, int number, FbVulkanSurvey *survey) {
    VkPhysicalDevice device = vk->devices[number];
    VkPhysicalDeviceProperties basics;
    vk->GetPhysicalDeviceProperties(device, &basics);
    *survey = (FbVulkanSurvey){.info.is_hardware = basics.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU};
    FbDeviceInfo *info = &survey->info;
    snprintf(info->name, sizeof info->name, "%s", basics.deviceName);
    snprintf(info->driver_version, sizeof info->driver_version, "Vulkan %u.%u", VK_API_VERSION_MAJOR(basics.apiVersion),
             VK_API_VERSION_MINOR(basics.apiVersion));
    survey_memory(vk, device, survey);
    need(info, basics.apiVersion >= VK_API_VERSION_1_2, "Vulkan 1.2");
    if (*info->lacks) return;

    Features features = {0};
    chain(&features, has_extension(vk, device, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME));
    vk->GetPhysicalDeviceFeatures2(device, &features.core);
#define NEED(field, what) need(info, features.field, what);
    NEEDED_FEATURES(NEED)
#undef NEED
    survey_queues(vk, device, survey);
    survey_properties(vk, device, basics.apiVersion, survey);
    if (!features.subgroups.computeFullSubgroups) survey->full_subgroup = 0;
    survey->has_scalar_layout = features.v12.scalarBlockLayout;
}

VkResult fb_vulkan_create_device(const FbVulkanLibrary *vk, int number, const FbVulkanSurvey *survey,
                                 VkDevice *device) {
    static const char *const EXTENSION = VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME;
    Features features = {.v12.scalarBlockLayout = survey->has_scalar_layout, .subgroups.computeFullSubgroups = true};
    chain(&features, survey->full_subgroup);
#define TURN_ON(field, what) features.field = true;
    NEEDED_FEATURES(TURN_ON)
#undef TURN_ON
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = survey->family,
                                           .queueCount = 1,
                                           .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .pNext = &features.core,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue,
                                     .enabledExtensionCount = survey->full_subgroup > 0,
                                     .ppEnabledExtensionNames = &EXTENSION};
    return vk->CreateDevice(vk->devices[number], &info, NULL, device);
}
