// Vulkan's loader and our one instance, which last as long as the process, since making them takes tens of
// milliseconds.
#ifndef FB_RUNTIME_DRIVERS_VULKAN_LIBRARY_H
#define FB_RUNTIME_DRIVERS_VULKAN_LIBRARY_H

#include "runtime/device/device.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

// clang-format off
#define FB_VULKAN_FUNCTIONS(X)                                                                                         \
    X(AllocateCommandBuffers) X(AllocateMemory) X(BeginCommandBuffer) X(BindBufferMemory) X(CmdBindPipeline)           \
    X(CmdCopyBuffer) X(CmdDispatch) X(CmdPipelineBarrier) X(CmdPushConstants) X(CmdUpdateBuffer) X(CreateBuffer)       \
    X(CreateCommandPool) X(CreateComputePipelines) X(CreateDevice) X(CreateFence) X(CreatePipelineLayout)              \
    X(CreateShaderModule) X(DestroyBuffer) X(DestroyCommandPool) X(DestroyDevice) X(DestroyFence) X(DestroyInstance)   \
    X(DestroyPipeline) X(DestroyPipelineLayout) X(DestroyShaderModule) X(DeviceWaitIdle) X(EndCommandBuffer)           \
    X(EnumerateDeviceExtensionProperties) X(EnumeratePhysicalDevices) X(FreeMemory) X(GetBufferDeviceAddress)          \
    X(GetBufferMemoryRequirements) X(GetDeviceQueue) X(GetPhysicalDeviceFeatures2)                                     \
    X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2)                \
    X(GetPhysicalDeviceQueueFamilyProperties) X(MapMemory) X(QueueSubmit) X(ResetFences) X(WaitForFences)
// clang-format on

typedef struct {
#define FB_VULKAN_FIELD(name) PFN_vk##name name;
    FB_VULKAN_FUNCTIONS(FB_VULKAN_FIELD)
#undef FB_VULKAN_FIELD
    VkInstance instance;
    VkDebugUtilsMessengerEXT messenger;
    VkPhysicalDevice devices[FB_MAX_DEVICES];
    uint32_t device_count;
    bool is_inherited; // through a fork, which left the drivers' threads behind, so a call could wait for ever
} FbVulkanLibrary;

// Gives NULL and an error of status FB_USAGE unless there is a device.
const FbVulkanLibrary *fb_vulkan_library(FbError *error);

bool fb_vulkan_refuse_fork(FbStatus status, FbError *error);

const char *fb_vulkan_reason(VkResult result); // such as "the device was lost"

#endif
