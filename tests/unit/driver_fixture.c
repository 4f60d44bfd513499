#include "tests/unit/driver_fixture.h"

#include "runtime/drivers/staging.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

FbDevice *opened(const FbDeviceCode *code) {
    FbError error;
    FbDevice *device = fb_device_open(code, &error);
    cr_assert(device, "%s", error.message);
    return device;
}

FbDeviceMemory allocated(FbDevice *device, int64_t bytes) {
    FbError error;
    FbDeviceMemory memory;
    cr_assert(device->driver->allocate(device, bytes, &memory, &error), "%s", error.message);
    return memory;
}

void expect_error(const FbError *error, FbStatus status, const char *part) {
    cr_expect_eq(error->status, status, "%s", error->message);
    cr_expect(strstr(error->message, part), "no `%s` in %s", part, error->message);
}

void check_transfers(FbDevice *device) {
    enum { LONG = 4 * FB_STAGE_BYTES + 1003, SHORT = 77, STRIDE = 100003, ROUNDS = 300 };
    const FbDriver *driver = device->driver;
    FbError error;
    unsigned char *expected = malloc(LONG), *host = malloc(LONG);
    cr_assert(expected && host);
    for (uint32_t i = 0; i < LONG; i++) expected[i] = (unsigned char)(i * 2654435761U >> 24);
    FbDeviceMemory first = allocated(device, LONG + 5), second = allocated(device, LONG + 3);
    cr_assert(first.address && second.address);

    memcpy(host, expected, LONG);
    bool ok = driver->upload(device, first, 5, host, LONG, &error);
    for (int64_t i = 0; ok && i < ROUNDS; i++) {
        memset(host, (int)i, SHORT);
        memset(expected + i * STRIDE, (int)i, SHORT);
        ok = driver->upload(device, first, 5 + i * STRIDE, host, SHORT, &error);
    }
    memset(host, 0, LONG);
    cr_assert(ok && driver->copy(device, second, 3, first, 5, LONG, &error), "%s", error.message);
    driver->release(device, first);
    cr_assert(driver->download(device, host, second, 3, LONG, &error), "%s", error.message);
    cr_expect(memcmp(host, expected, LONG) == 0);

    ok = driver->upload(device, second, 0, "abc", 3, &error) && driver->copy(device, second, 3, second, 1, 2, &error);
    cr_assert(ok && driver->download(device, host, second, 1, 4, &error), "%s", error.message);
    cr_expect(memcmp(host, "bcbc", 4) == 0);
    driver->release(device, second);
    free(expected);
    free(host);
}

void check_want_of_room(FbDevice *device) {
    FbError error;
    cr_expect_eq(allocated(device, device->largest_array + 1).address, 0);
    cr_expect_eq(allocated(device, INT64_MAX).address, 0);
    int64_t most = device->info.memory / 4 * 3;
    FbDeviceMemory held = allocated(device, most);
    cr_assert(held.address);
    cr_expect_eq(allocated(device, most).address, 0);
    cr_assert(device->driver->upload(device, held, most - 1, "x", 1, &error), "%s", error.message);
    device->driver->release(device, held);
    held = allocated(device, most);
    cr_assert(held.address);
    device->driver->release(device, held);
}

static FILE *said;
static int real_errors;

void start_listening(void) {
    setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation", true);
    setenv("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT", true);
    unsetenv("XDG_RUNTIME_DIR");
    said = tmpfile();
    real_errors = dup(STDERR_FILENO);
    cr_assert(said && dup2(fileno(said), STDERR_FILENO) >= 0);
}

const char *stop_listening(void) {
    static char text[4096];
    dup2(real_errors, STDERR_FILENO);
    cr_assert(pread(fileno(said), text, sizeof text - 1, 0) >= 0);
    return text;
}

void close_in_silence(FbDevice *device) {
    fb_vulkan.close(device);
    const char *text = stop_listening();
    cr_expect_str_empty(text, "%s", text);
}
