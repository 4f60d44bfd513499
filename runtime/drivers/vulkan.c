// The Vulkan driver. Shaders reach memory by address, so there are no descriptors, and no limit of a binding's.
#include "runtime/drivers/vulkan_device.h"
#include "runtime/drivers/vulkan_probe.h"

#include <fenv.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static bool check(const FbDevice *device, VkResult result, const char *doing, FbError *error) {
    if (result == VK_SUCCESS) return true;
    return fb_error(error, FB_RUN_FAILED, "%s, while %s on %s (Vulkan's error %d)", fb_vulkan_reason(result), doing,
                    device->info.name, result);
}

static bool is_ours(const FbDevice *device, FbError *error) {
    return !((const FbVulkan *)device)->vk->is_inherited || fb_vulkan_refuse_fork(FB_RUN_FAILED, error);
}

static VkBuffer buffer_of(FbDeviceMemory memory) { return ((const FbVulkanBuffer *)memory.handle)->buffer; }

static int list(FbDeviceInfo *infos, FbError *error) {
    const FbVulkanLibrary *vk = fb_vulkan_library(error);
    int count = vk ? (int)vk->device_count : 0;
    for (int i = 0; i < count; i++) {
        FbVulkanSurvey survey;
        fb_vulkan_survey(vk, i, &survey);
        infos[i] = survey.info;
    }
    return count;
}

static void close_device(FbDevice *base) {
    FbVulkan *device = (FbVulkan *)base;
    if (device->handle && !device->vk->is_inherited) {
        fb_vulkan_queue_stop(device);
        fb_vulkan_pipelines_stop(device);
        fb_vulkan_buffers_free(device, device->words);
        device->vk->DestroyDevice(device->handle, NULL);
    }
    fb_pool_free(device->copiers);
    free(device);
}

static VkResult start(FbVulkan *device, int number) {
    VkDevice handle = NULL;
    VkResult result = fb_vulkan_create_device(device->vk, number, &device->survey, &handle);
    if (result != VK_SUCCESS) return result;
    device->handle = handle;
    result = fb_vulkan_queue_start(device);
    return result == VK_SUCCESS ? fb_vulkan_pipelines_start(device) : result;
}

static bool probe_once(FbDevice *device, int number, FbError *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct {
        bool is_known;
        unsigned wrong;
        int step_limit;
    } found[FB_MAX_DEVICES];
    pthread_mutex_lock(&lock);
    if (!found[number].is_known && fb_vulkan_probe(device, error)) {
        found[number].is_known = true;
        found[number].wrong = device->wrong;
        found[number].step_limit = device->step_limit;
    }
    device->wrong = found[number].wrong;
    device->step_limit = found[number].step_limit;
    bool is_known = found[number].is_known;
    pthread_mutex_unlock(&lock);
    return is_known;
}

static FbDevice *open_device(int number, const FbDeviceCode *code, FbError *error) {
    const FbVulkanLibrary *vk = fb_vulkan_library(error);
    if (!vk) return NULL;
    FbVulkan *device = calloc(1, sizeof *device);
    if (!device) {
        fb_error_no_memory(error);
        return NULL;
    }
    device->vk = vk;
    device->code = code;
    fb_vulkan_survey(vk, number, &device->survey);
    device->base = (FbDevice){.driver = &fb_vulkan,
                              .info = device->survey.info,
                              .largest_array = device->survey.largest_array,
                              .max_groups = device->survey.max_groups};

    // The driver's threads inherit the mode, and the probe computes what it expects.
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    bool is_open = check(&device->base, start(device, number), "starting", error) &&
                   (code->probe.count == 0 || probe_once(&device->base, number, error));
    fesetenv(&callers);
    if (is_open) return &device->base;
    error->status = FB_USAGE;
    close_device(&device->base);
    return NULL;
}

static bool is_want_of_room(VkResult result) {
    return result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY ||
           result == VK_ERROR_TOO_MANY_OBJECTS;
}

static bool wait_for(FbDevice *base, FbError *error) {
    return is_ours(base, error) && check(base, fb_vulkan_finish((FbVulkan *)base), "running kernels", error);
}

static bool allocate(FbDevice *base, int64_t bytes, FbDeviceMemory *memory, FbError *error) {
    FbVulkan *device = (FbVulkan *)base;
    *memory = (FbDeviceMemory){0};
    if (!is_ours(base, error)) return false;
    FbVulkanBuffer *buffer = NULL;
    VkResult result = fb_vulkan_buffer_new(device, bytes, false, &buffer);
    if (is_want_of_room(result)) { // released buffers are freed once earlier work is done
        if (!wait_for(base, error)) return false;
        result = fb_vulkan_buffer_new(device, bytes, false, &buffer);
    }
    if (buffer) *memory = (FbDeviceMemory){buffer->address, bytes, buffer};
    return is_want_of_room(result) || check(base, result, "allocating memory", error);
}

static void release(FbDevice *base, FbDeviceMemory memory) {
    FbVulkan *device = (FbVulkan *)base;
    if (!device->vk->is_inherited) fb_vulkan_free_later(device, memory.handle);
}

static bool upload(FbDevice *base, FbDeviceMemory to, int64_t at, const void *from, int64_t bytes, FbError *error) {
    return is_ours(base, error) &&
           check(base, fb_vulkan_upload((FbVulkan *)base, buffer_of(to), at, from, bytes), "sending data", error);
}

static bool download(FbDevice *base, void *to, FbDeviceMemory from, int64_t at, int64_t bytes, FbError *error) {
    return is_ours(base, error) && check(base, fb_vulkan_download((FbVulkan *)base, to, buffer_of(from), at, bytes),
                                         "waiting for results", error);
}

static bool copy(FbDevice *base, FbDeviceMemory to, int64_t to_at, FbDeviceMemory from, int64_t from_at, int64_t bytes,
                 FbError *error) {
    if (to.handle == from.handle && to_at == from_at) return true;
    return is_ours(base, error) &&
           check(base, fb_vulkan_copy((FbVulkan *)base, buffer_of(to), to_at, buffer_of(from), from_at, bytes),
                 "copying data", error);
}

static VkResult send_words(FbVulkan *device, const uint64_t *words, int count, uint64_t *address) {
    VkResult result = VK_SUCCESS;
    if (!device->words) result = fb_vulkan_buffer_new(device, FB_MAX_WORDS * sizeof *words, false, &device->words);
    VkCommandBuffer commands = NULL;
    if (result == VK_SUCCESS) result = fb_vulkan_record(device, &commands);
    if (result != VK_SUCCESS) return result;
    device->vk->CmdUpdateBuffer(commands, device->words->buffer, 0, (size_t)count * sizeof *words, words);
    *address = device->words->address;
    return VK_SUCCESS;
}

static bool launch(FbDevice *base, int kernel, const uint64_t *words, int word_count, int64_t groups, int threads,
                   FbError *error) {
    FbVulkan *device = (FbVulkan *)base;
    VkPipeline pipeline = VK_NULL_HANDLE;
    if (!is_ours(base, error) ||
        !check(base, fb_vulkan_pipeline(device, kernel, threads, &pipeline), "compiling a kernel", error))
        return false;

    uint64_t pushed[FB_PUSHED_WORDS + 1] = {0};
    int rest = word_count > FB_PUSHED_WORDS ? word_count - FB_PUSHED_WORDS : 0;
    memcpy(pushed, words, (size_t)(word_count - rest) * sizeof *words);
    VkResult result = rest ? send_words(device, words + FB_PUSHED_WORDS, rest, &pushed[FB_PUSHED_WORDS]) : VK_SUCCESS;
    VkCommandBuffer commands = NULL;
    if (result == VK_SUCCESS) result = fb_vulkan_record(device, &commands);
    if (!check(base, result, "launching a kernel", error)) return false;
    device->vk->CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    device->vk->CmdPushConstants(commands, device->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof pushed, pushed);
    device->vk->CmdDispatch(commands, (uint32_t)groups, 1, 1);
    return true;
}

const FbDriver fb_vulkan = {.name = "vulkan",
                            .list = list,
                            .open = open_device,
                            .close = close_device,
                            .allocate = allocate,
                            .release = release,
                            .upload = upload,
                            .download = download,
                            .copy = copy,
                            .launch = launch,
                            .wait = wait_for};
