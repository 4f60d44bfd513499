// What is asked of every GPU driver.
#ifndef FB_TESTS_UNIT_DRIVER_FIXTURE_H
#define FB_TESTS_UNIT_DRIVER_FIXTURE_H

#include "runtime/device/device.h"

FbDevice *opened(const FbDeviceCode *code);
FbDeviceMemory allocated(FbDevice *device, int64_t bytes);
void expect_error(const FbError *error, FbStatus status, const char *part);

// Long and short transfers, at odd offsets, take effect in order and are done with the host's memory on return.
void check_transfers(FbDevice *device);

// Filling the device is no error, and what is released can be had again at once.
void check_want_of_room(FbDevice *device);

// Turns on Vulkan's validation layer, and gathers what it says.
void start_listening(void);
const char *stop_listening(void);
void close_in_silence(FbDevice *device);

#endif
