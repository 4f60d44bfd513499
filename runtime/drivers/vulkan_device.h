// What the files of the Vulkan driver share.
#ifndef FB_RUNTIME_DRIVERS_VULKAN_DEVICE_H
#define FB_RUNTIME_DRIVERS_VULKAN_DEVICE_H

#include "runtime/drivers/staging.h"
#include "runtime/drivers/vulkan_library.h"

// What a physical device offers.
typedef struct {
    FbDeviceInfo info;
    VkPhysicalDeviceMemoryProperties memory;
    VkPhysicalDeviceFloatControlsProperties floats;
    uint32_t family; // of queues
    uint32_t heap;   // for arrays
    int64_t largest_array, max_groups, max_allocations;
    uint32_t full_subgroup; // the size of subgroups, if a pipeline can ask for them to be full; or 0
    bool has_scalar_layout;
} FbVulkanSurvey;

typedef struct FbVulkanBuffer {
    VkBuffer buffer;
    VkDeviceMemory memory;
    uint64_t address; // of one on the device
    char *mapped;     // of one on the host
    int64_t counted;  // bytes, against the heap
    struct FbVulkanBuffer *next;
} FbVulkanBuffer;

// Commands that are submitted together, and what must wait until they are done.
typedef struct {
    VkCommandBuffer commands;
    VkFence done;
    enum { FB_BATCH_IDLE, FB_BATCH_RECORDING, FB_BATCH_SUBMITTED } state;
    int command_count;
    FbVulkanBuffer *stage; // through which transfers pass
    int64_t staged;        // bytes of it in use
    FbDelivery delivery;   // of a download
    FbVulkanBuffer *released;
} FbVulkanBatch;

enum { FB_VULKAN_BATCHES = 3, FB_VULKAN_TEAM_SIZES = 4 };

typedef struct {
    VkPipeline pipelines[FB_VULKAN_TEAM_SIZES]; // for 32 threads, 64, ...
    int original;                               // the first kernel that is the same, plus 1; or 0 until it is known
} FbVulkanKernel;

typedef struct {
    FbDevice base;
    const FbVulkanLibrary *vk;
    const FbDeviceCode *code;
    FbVulkanSurvey survey;
    VkDevice handle;
    VkResult failure; // of the queue, which is of no use afterwards

    FbVulkanBuffer *words; // those of a launch that are not pushed
    int64_t bytes_in_use, allocations;

    VkQueue queue;
    VkCommandPool pool;
    FbVulkanBatch batches[FB_VULKAN_BATCHES];
    int current;
    FbPool *copiers;

    VkPipelineLayout layout;
    FbVulkanKernel *kernels; // and last, the probe
} FbVulkan;

// vulkan_survey.c

void fb_vulkan_survey(const FbVulkanLibrary *vk, int number, FbVulkanSurvey *survey);
VkResult fb_vulkan_create_device(const FbVulkanLibrary *vk, int number, const FbVulkanSurvey *survey, VkDevice *device);

// vulkan_memory.c

VkResult fb_vulkan_buffer_new(FbVulkan *device, int64_t bytes, bool on_host, FbVulkanBuffer **buffer);
void fb_vulkan_buffers_free(FbVulkan *device, FbVulkanBuffer *first); // at once, and all that follow it

// vulkan_queue.c

VkResult fb_vulkan_queue_start(FbVulkan *device);
void fb_vulkan_queue_stop(FbVulkan *device);

// Where to record one command, which will see all that earlier ones wrote.
VkResult fb_vulkan_record(FbVulkan *device, VkCommandBuffer *commands);
VkResult fb_vulkan_finish(FbVulkan *device);
void fb_vulkan_free_later(FbVulkan *device, FbVulkanBuffer *buffer);

VkResult fb_vulkan_upload(FbVulkan *device, VkBuffer to, int64_t at, const char *from, int64_t bytes);
VkResult fb_vulkan_download(FbVulkan *device, void *to, VkBuffer from, int64_t at, int64_t bytes);
VkResult fb_vulkan_copy(FbVulkan *device, VkBuffer to, int64_t to_at, VkBuffer from, int64_t from_at, int64_t bytes);

// vulkan_pipelines.c

VkResult fb_vulkan_pipelines_start(FbVulkan *device);
void fb_vulkan_pipelines_stop(FbVulkan *device);
VkResult fb_vulkan_pipeline(FbVulkan *device, int kernel, int threads, VkPipeline *pipeline);

// vulkan_float_modes.c

// A copy, for the caller to free, that asks for all of IEEE 754 that the device can promise. NULL for want of memory.
uint32_t *fb_vulkan_with_float_modes(FbSpirv spirv, const VkPhysicalDeviceFloatControlsProperties *floats,
                                     size_t *count);

// vulkan_branches.c. `constants` are by their ids. False if there is no memory.
bool fb_vulkan_settle_branches(uint32_t *words, size_t count, const uint32_t *constants);

#endif
