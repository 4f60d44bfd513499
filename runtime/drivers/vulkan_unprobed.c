// Gives way to vulkan_probe.c.
#include "runtime/drivers/vulkan_probe.h"

__attribute__((weak)) bool fb_vulkan_probe(FbDevice *device, FbError *error) {
    return fb_error(error, FB_USAGE, "this build cannot probe %s", device->info.name);
}
