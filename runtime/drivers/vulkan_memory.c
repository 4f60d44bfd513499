// Buffers, each with an allocation of its own. The runtime reuses them, so few are made.
#include "runtime/drivers/vulkan_device.h"

#include <stdlib.h>

enum { GRANULE = 256 };

// Memory on the host is of use for reading only if it is cached.
static int memory_type(const FbVulkanSurvey *survey, uint32_t allowed, bool on_host) {
    VkMemoryPropertyFlags needed = on_host ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
                                           : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    int first = -1;
    for (int i = 0; i < (int)survey->memory.memoryTypeCount; i++) {
        VkMemoryType type = survey->memory.memoryTypes[i];
        if (!(allowed >> i & 1) || (type.propertyFlags & needed) != needed) continue;
        if (on_host ? type.propertyFlags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT : type.heapIndex == survey->heap)
            return i;
        if (first < 0) first = i;
    }
    return first;
}

static VkResult give_memory(FbVulkan *device, FbVulkanBuffer *buffer, bool on_host) {
    const FbVulkanLibrary *vk = device->vk;
    VkMemoryRequirements needs;
    vk->GetBufferMemoryRequirements(device->handle, buffer->buffer, &needs);
    int type = memory_type(&device->survey, needs.memoryTypeBits, on_host);
    if (type < 0) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    const VkMemoryAllocateFlagsInfo addressed = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                                 .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                       .pNext = on_host ? NULL : &addressed,
                                       .allocationSize = needs.size,
                                       .memoryTypeIndex = (uint32_t)type};
    VkDeviceMemory memory;
    VkResult result = vk->AllocateMemory(device->handle, &info, NULL, &memory);
    if (result != VK_SUCCESS) return result;
    buffer->memory = memory;
    return vk->BindBufferMemory(device->handle, buffer->buffer, memory, 0);
}

static VkResult fill(FbVulkan *device, FbVulkanBuffer *buffer, int64_t bytes, bool on_host) {
    const FbVulkanLibrary *vk = device->vk;
    VkBufferUsageFlags in_shaders = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .size = (VkDeviceSize)bytes,
                                     .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                              (on_host ? 0 : in_shaders)};
    VkBuffer made;
    VkResult result = vk->CreateBuffer(device->handle, &info, NULL, &made);
    if (result != VK_SUCCESS) return result;
    buffer->buffer = made;
    result = give_memory(device, buffer, on_host);
    if (result != VK_SUCCESS) return result;
    if (on_host) return vk->MapMemory(device->handle, buffer->memory, 0, VK_WHOLE_SIZE, 0, (void **)&buffer->mapped);
    const VkBufferDeviceAddressInfo which = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = made};
    buffer->address = vk->GetBufferDeviceAddress(device->handle, &which);
    return VK_SUCCESS;
}

// Some drivers hand out more than they have, and fail only when it is touched, so the heap's size is enforced here.
static bool has_room(const FbVulkan *device, int64_t bytes) {
    const FbVulkanSurvey *survey = &device->survey;
    return bytes <= survey->largest_array && bytes <= survey->info.memory - device->bytes_in_use &&
           device->allocations + FB_VULKAN_BATCHES < survey->max_allocations;
}

VkResult fb_vulkan_buffer_new(FbVulkan *device, int64_t bytes, bool on_host, FbVulkanBuffer **buffer) {
    if (!on_host && !has_room(device, bytes)) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    FbVulkanBuffer *made = calloc(1, sizeof *made);
    if (!made) return VK_ERROR_OUT_OF_HOST_MEMORY;
    bytes = (bytes + GRANULE - 1) / GRANULE * GRANULE;
    made->counted = on_host ? 0 : bytes;
    device->bytes_in_use += made->counted;
    device->allocations++;
    VkResult result = fill(device, made, bytes, on_host);
    if (result == VK_SUCCESS)
        *buffer = made;
    else
        fb_vulkan_buffers_free(device, made);
    return result;
}

void fb_vulkan_buffers_free(FbVulkan *device, FbVulkanBuffer *first) {
    for (FbVulkanBuffer *buffer = first, *next = NULL; buffer; buffer = next) {
        next = buffer->next;
        device->vk->DestroyBuffer(device->handle, buffer->buffer, NULL);
        device->vk->FreeMemory(device->handle, buffer->memory, NULL);
        device->bytes_in_use -= buffer->counted;
        device->allocations--;
        free(buffer);
    }
}
