// A buffer gets memory on the device when a kernel first needs it. Asking the driver takes longer than most kernels,
// so a released buffer's memory is kept for the next of its size, up to as much again as the program has needed.
#include "runtime/device/residence.h"

#include <inttypes.h>
#include <stdlib.h>

enum { GRANULE = 256, ALWAYS_SPARE = 64 << 20 };

bool fb_device_failed(FbTask *task) {
    task->failure = (FbFailure){.kind = FB_FAILURE_DEVICE};
    return false;
}

FbMirror *fb_mirror_of(FbTask *task, FbBuffer *buffer) {
    FbResidence *residence = task->run->residence;
    if (buffer->mirror) return buffer->mirror;
    FbMirror *mirror = residence->mirrors;
    while (mirror && (mirror->buffer || mirror->memory.address)) mirror = mirror->next;
    if (!mirror) {
        mirror = calloc(1, sizeof *mirror);
        if (!mirror) {
            fb_error_no_memory(&residence->error);
            fb_device_failed(task);
            return NULL;
        }
        mirror->next = residence->mirrors;
        residence->mirrors = mirror;
    }
    // Only an input has no capacity.
    *mirror = (FbMirror){.buffer = buffer, .is_on_host = buffer->capacity == 0, .next = mirror->next};
    return buffer->mirror = mirror;
}

void fb_mirror_drop(FbBuffer *buffer) {
    buffer->mirror->buffer = NULL;
    buffer->mirror = NULL;
}

static void free_spares(FbResidence *residence, int64_t limit) {
    for (FbMirror *each = residence->mirrors; each && residence->held > limit; each = each->next) {
        if (each->buffer || !each->memory.address) continue;
        residence->device->driver->release(residence->device, each->memory);
        residence->held -= each->memory.bytes;
        each->memory = (FbDeviceMemory){0};
    }
}

static bool no_room(FbTask *task, int64_t bytes) {
    FbResidence *residence = task->run->residence;
    const FbDevice *device = residence->device;
    FbShown name = fb_show_string(device->info.name);
    if (bytes > device->largest_array) {
        fb_error(&residence->error, FB_RUN_FAILED,
                 "an array of %" PRId64 " bytes is too large for %s, whose limit is %" PRId64, bytes, name.text,
                 device->largest_array);
    } else {
        fb_error(&residence->error, FB_RUN_FAILED,
                 "out of device memory: an array needs %" PRId64 " bytes, beside %" PRId64
                 " in use, and %s has %" PRId64,
                 bytes, residence->held, name.text, device->info.memory);
    }
    fb_error_note(&residence->error, "help: --backend cpu gives the same exact and replay bits");
    return fb_device_failed(task);
}

bool fb_mirror_allocate(FbTask *task, FbMirror *mirror) {
    FbResidence *residence = task->run->residence;
    FbDevice *device = residence->device;
    const FbBuffer *buffer = mirror->buffer;
    if (mirror->memory.address) return true;
    if (buffer->bytes > device->largest_array) return no_room(task, buffer->bytes);
    int64_t bytes = ((buffer->capacity ? buffer->capacity : buffer->bytes + 1) + GRANULE - 1) / GRANULE * GRANULE;
    if (bytes > device->largest_array) bytes = device->largest_array;

    int64_t used = bytes;
    for (FbMirror *each = residence->mirrors; each; each = each->next) {
        if (each->buffer) used += each->memory.bytes;
        if (each->buffer || each->memory.bytes != bytes) continue;
        mirror->memory = each->memory;
        each->memory = (FbDeviceMemory){0};
        return true;
    }
    if (used > residence->needed) residence->needed = used;
    for (int64_t limit = 2 * residence->needed + ALWAYS_SPARE - bytes; !mirror->memory.address; limit = -1) {
        free_spares(residence, limit);
        if (!device->driver->allocate(device, bytes, &mirror->memory, &residence->error)) return fb_device_failed(task);
        if (!mirror->memory.address && limit < 0) return no_room(task, buffer->bytes);
    }
    mirror->memory.bytes = bytes;
    residence->held += bytes;
    if (residence->held > residence->traffic.peak) residence->traffic.peak = residence->held;
    return true;
}

void fb_mirrors_free(FbResidence *residence) {
    for (FbMirror *each = residence->mirrors; each; each = each->next) each->buffer = NULL;
    if (residence->device) free_spares(residence, -1);
    while (residence->mirrors) {
        FbMirror *next = residence->mirrors->next;
        free(residence->mirrors);
        residence->mirrors = next;
    }
}
