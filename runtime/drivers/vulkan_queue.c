// Gathers commands into batches, which take turns. While the device works through one, the host fills or empties the
// stage of another, so a long transfer goes at the speed of the slower side.
#include "runtime/drivers/vulkan_device.h"

enum { MAX_COMMANDS = 128, LONGEST_COPY = 1 << 30 }; // lavapipe keeps a copy's length in an int

static VkResult note(FbVulkan *device, VkResult result) {
    if (device->failure == VK_SUCCESS) device->failure = result;
    return device->failure;
}

VkResult fb_vulkan_queue_start(FbVulkan *device) {
    const FbVulkanLibrary *vk = device->vk;
    vk->GetDeviceQueue(device->handle, device->survey.family, 0, &device->queue);
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                          .queueFamilyIndex = device->survey.family};
    VkResult result = vk->CreateCommandPool(device->handle, &pool, NULL, &device->pool);
    const VkCommandBufferAllocateInfo commands = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = device->pool, .commandBufferCount = 1};
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    for (int i = 0; i < FB_VULKAN_BATCHES && result == VK_SUCCESS; i++) {
        result = vk->AllocateCommandBuffers(device->handle, &commands, &device->batches[i].commands);
        if (result == VK_SUCCESS) result = vk->CreateFence(device->handle, &fence, NULL, &device->batches[i].done);
    }
    return result;
}

void fb_vulkan_queue_stop(FbVulkan *device) {
    device->vk->DeviceWaitIdle(device->handle);
    device->vk->DestroyCommandPool(device->handle, device->pool, NULL);
    for (int i = 0; i < FB_VULKAN_BATCHES; i++) {
        device->vk->DestroyFence(device->handle, device->batches[i].done, NULL);
        fb_vulkan_buffers_free(device, device->batches[i].stage);
        fb_vulkan_buffers_free(device, device->batches[i].released);
    }
}

static void see_earlier_writes(const FbVulkan *device, VkPipelineStageFlags stages, VkAccessFlags accesses) {
    const VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
                                     .dstAccessMask = accesses};
    device->vk->CmdPipelineBarrier(device->batches[device->current].commands,
                                   VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT, stages, 0, 1,
                                   &barrier, 0, NULL, 0, NULL);
}

static VkResult submit(FbVulkan *device) {
    FbVulkanBatch *batch = &device->batches[device->current];
    if (device->failure || batch->state != FB_BATCH_RECORDING) return device->failure;
    if (batch->delivery.to) see_earlier_writes(device, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
    const VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &batch->commands};
    if (note(device, device->vk->EndCommandBuffer(batch->commands)) ||
        note(device, device->vk->QueueSubmit(device->queue, 1, &info, batch->done)))
        return device->failure;
    batch->state = FB_BATCH_SUBMITTED;
    device->current = (device->current + 1) % FB_VULKAN_BATCHES;
    return VK_SUCCESS;
}

static VkResult retire(FbVulkan *device, FbVulkanBatch *batch) {
    if (device->failure || batch->state != FB_BATCH_SUBMITTED) return device->failure;
    if (note(device, device->vk->WaitForFences(device->handle, 1, &batch->done, VK_TRUE, UINT64_MAX)) ||
        note(device, device->vk->ResetFences(device->handle, 1, &batch->done)))
        return device->failure;
    fb_deliver(&device->copiers, batch->delivery);
    fb_vulkan_buffers_free(device, batch->released);
    *batch = (FbVulkanBatch){.commands = batch->commands, .done = batch->done, .stage = batch->stage};
    return VK_SUCCESS;
}

// Leaves the current batch recording, with room for a command and that many bytes on its stage.
static VkResult make_room(FbVulkan *device, int64_t bytes) {
    FbVulkanBatch *batch = &device->batches[device->current];
    if (batch->command_count >= MAX_COMMANDS || batch->staged + bytes > FB_STAGE_BYTES) submit(device);
    batch = &device->batches[device->current];
    if (retire(device, batch)) return device->failure;
    if (batch->state == FB_BATCH_IDLE) {
        const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                               .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
        if (note(device, device->vk->BeginCommandBuffer(batch->commands, &info))) return device->failure;
        batch->state = FB_BATCH_RECORDING;
    }
    if (bytes > 0 && !batch->stage) note(device, fb_vulkan_buffer_new(device, FB_STAGE_BYTES, true, &batch->stage));
    return device->failure;
}

VkResult fb_vulkan_record(FbVulkan *device, VkCommandBuffer *commands) {
    if (make_room(device, 0)) return device->failure;
    see_earlier_writes(device, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                       VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_READ_BIT |
                           VK_ACCESS_TRANSFER_WRITE_BIT);
    device->batches[device->current].command_count++;
    *commands = device->batches[device->current].commands;
    return VK_SUCCESS;
}

// Starting again from the first batch spares a program with only short transfers the other stages.
VkResult fb_vulkan_finish(FbVulkan *device) {
    submit(device);
    for (int i = 0; i < FB_VULKAN_BATCHES; i++)
        retire(device, &device->batches[(device->current + i) % FB_VULKAN_BATCHES]);
    if (!device->failure) device->current = 0;
    return device->failure;
}

void fb_vulkan_free_later(FbVulkan *device, FbVulkanBuffer *buffer) {
    FbVulkanBatch *newest = &device->batches[device->current];
    if (newest->state != FB_BATCH_RECORDING)
        newest = &device->batches[(device->current + FB_VULKAN_BATCHES - 1) % FB_VULKAN_BATCHES];
    if (newest->state == FB_BATCH_IDLE) {
        fb_vulkan_buffers_free(device, buffer);
    } else {
        buffer->next = newest->released;
        newest->released = buffer;
    }
}

VkResult fb_vulkan_copy(FbVulkan *device, VkBuffer to, int64_t to_at, VkBuffer from, int64_t from_at, int64_t bytes) {
    VkCommandBuffer commands = NULL;
    for (int64_t done = 0; done < bytes && !fb_vulkan_record(device, &commands); done += LONGEST_COPY) {
        const VkBufferCopy region = {(VkDeviceSize)(from_at + done), (VkDeviceSize)(to_at + done),
                                     (VkDeviceSize)(bytes - done < LONGEST_COPY ? bytes - done : LONGEST_COPY)};
        device->vk->CmdCopyBuffer(commands, from, to, 1, &region);
    }
    return device->failure;
}

static int64_t take_stage(FbVulkanBatch *batch, int64_t bytes) {
    int64_t at = batch->staged;
    batch->staged += fb_room_on_stage(bytes);
    return at;
}

VkResult fb_vulkan_upload(FbVulkan *device, VkBuffer to, int64_t at, const char *from, int64_t bytes) {
    for (int64_t done = 0; done < bytes; done += FB_STAGE_BYTES) {
        int64_t length = fb_stageful(bytes - done);
        if (make_room(device, length)) break;
        FbVulkanBatch *batch = &device->batches[device->current];
        int64_t place = take_stage(batch, length);
        fb_deliver(&device->copiers, (FbDelivery){batch->stage->mapped + place, from + done, length});
        fb_vulkan_copy(device, to, at + done, batch->stage->buffer, place, length);
    }
    return device->failure;
}

VkResult fb_vulkan_download(FbVulkan *device, void *to, VkBuffer from, int64_t at, int64_t bytes) {
    for (int64_t done = 0; done < bytes; done += FB_STAGE_BYTES) {
        int64_t length = fb_stageful(bytes - done);
        if (make_room(device, length)) break;
        FbVulkanBatch *batch = &device->batches[device->current];
        int64_t place = take_stage(batch, length);
        batch->delivery = (FbDelivery){(char *)to + done, batch->stage->mapped + place, length};
        fb_vulkan_copy(device, batch->stage->buffer, place, from, at + done, length);
        submit(device);
    }
    return fb_vulkan_finish(device);
}
