// Finds out, by running a shader, what a Vulkan device's arithmetic and loops really do.
#ifndef FB_RUNTIME_DRIVERS_VULKAN_PROBE_H
#define FB_RUNTIME_DRIVERS_VULKAN_PROBE_H

#include "runtime/device/device.h"

// Fills in `wrong` and `step_limit`, through the driver's own calls. Kernel -1 is the code's probe.
bool fb_vulkan_probe(FbDevice *device, FbError *error);

#endif
