// Moves a buffer's contents only when the other side needs them, so an array stays on the device from one kernel to
// the next. The host's first few reads and writes of a large one go element by element, and leave it there.
#include "runtime/device/residence.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SMALL_BYTES = 4096, MAX_PEEKS = 8 };

FbResidence *fb_residence_new(const FbDeviceCode *code, bool keeps_inputs, FbError *error) {
    FbResidence *residence = calloc(1, sizeof *residence);
    if (!residence) {
        fb_error_no_memory(error);
        return NULL;
    }
    residence->process = getpid();
    residence->keeps_inputs = keeps_inputs;
    residence->device = fb_device_open(code, error);
    if (residence->device && fb_record_clear(residence, error)) return residence;
    fb_residence_free(residence);
    return NULL;
}

// After a fork the driver is the parent's, and must not be touched.
void fb_residence_free(FbResidence *residence) {
    if (!residence) return;
    if (residence->process != getpid()) residence->device = NULL;
    fb_mirrors_free(residence);
    FbDevice *device = residence->device;
    if (device && residence->record.address) device->driver->release(device, residence->record);
    if (device) device->driver->close(device);
    free(residence);
}

bool fb_residence_begin(FbTask *task) {
    FbResidence *residence = task->run->residence;
    residence->launches = 0;
    residence->traffic = (FbTraffic){.peak = residence->held};
    for (FbMirror *each = residence->mirrors; each; each = each->next)
        if (each->buffer) each->buffer->mirror = each;
    if (residence->process == getpid()) return true;
    fb_error(&residence->error, FB_RUN_FAILED,
             "the GPU was opened before this process forked, and cannot be used after");
    return fb_device_failed(task);
}

bool fb_residence_wait(FbTask *task) {
    FbResidence *residence = task->run->residence;
    return residence->device->driver->wait(residence->device, &residence->error) || fb_device_failed(task);
}

void fb_residence_end(FbRun *run) {
    for (FbMirror *each = run->residence->mirrors; each; each = each->next)
        if (each->buffer && !(run->residence->keeps_inputs && each->buffer->capacity == 0))
            fb_mirror_drop(each->buffer);
}

static bool holds(const FbBuffer *buffer, const void *address) {
    return buffer->references > 0 && (uintptr_t)address - (uintptr_t)buffer->data <= (uintptr_t)buffer->bytes;
}

// NULL for an input or a table, which the host always has.
static FbBuffer *find_made(FbRun *run, const void *address) {
    for (FbBuffer *each = run->heap.blocks; each; each = each->next)
        if (holds(each, address)) return each;
    return NULL;
}

// Inputs may overlap, so only a start tells which is meant; and of those that share one, the longest serves for all.
static FbBuffer *find(FbRun *run, const void *address) {
    FbBuffer *found = NULL;
    for (FbBuffer *each = run->input_buffers; each < run->input_buffers + run->program->input_count; each++)
        if (each->data == address && (!found || each->bytes > found->bytes)) found = each;
    return found ? found : find_made(run, address);
}

static int64_t place_of(const FbBuffer *buffer, const void *address) {
    return (const char *)address - (const char *)buffer->data;
}

static bool upload(FbTask *task, const FbMirror *mirror, int64_t at, const void *from, int64_t bytes) {
    FbResidence *residence = task->run->residence;
    residence->traffic.uploaded += bytes;
    return bytes == 0 ||
           residence->device->driver->upload(residence->device, mirror->memory, at, from, bytes, &residence->error) ||
           fb_device_failed(task);
}

static bool apply_patches(FbTask *task, FbMirror *mirror) {
    for (; mirror->patch_count > 0; mirror->patch_count--) {
        int64_t at = mirror->patches[mirror->patch_count - 1].at,
                bytes = mirror->patches[mirror->patch_count - 1].bytes;
        if (!upload(task, mirror, at, (char *)mirror->buffer->data + at, bytes)) return false;
    }
    return true;
}

static bool download(FbTask *task, FbMirror *mirror, int64_t at, int64_t bytes) {
    FbResidence *residence = task->run->residence;
    if (!apply_patches(task, mirror)) return false;
    residence->traffic.downloaded += bytes;
    return bytes == 0 ||
           residence->device->driver->download(residence->device, (char *)mirror->buffer->data + at, mirror->memory, at,
                                               bytes, &residence->error) ||
           fb_device_failed(task);
}

static bool to_host(FbTask *task, FbBuffer *buffer, bool will_write) {
    FbMirror *mirror = fb_mirror_of(task, buffer);
    if (!mirror || (mirror->is_on_device && !mirror->is_on_host && !download(task, mirror, 0, buffer->bytes)))
        return false;
    mirror->is_on_host = true;
    if (will_write) {
        mirror->is_on_device = false;
        mirror->patch_count = 0;
    }
    return true;
}

static FbMirror *to_device(FbTask *task, FbBuffer *buffer, bool will_write) {
    FbMirror *mirror = fb_mirror_of(task, buffer);
    if (!mirror || !fb_mirror_allocate(task, mirror) || !apply_patches(task, mirror)) return NULL;
    if (mirror->is_on_host && !mirror->is_on_device && !upload(task, mirror, 0, buffer->data, buffer->bytes))
        return NULL;
    mirror->is_on_device = true;
    mirror->is_on_host &= !will_write;
    mirror->peeks = 0;
    return mirror;
}

bool fb_bring_to_host(FbTask *task, const void *pointer, bool will_write) {
    FbBuffer *buffer = find_made(task->run, pointer);
    return !buffer || to_host(task, buffer, will_write);
}

bool fb_bring_to_device(FbTask *task, const void *pointer, bool will_write, uint64_t *address) {
    FbBuffer *buffer = find(task->run, pointer);
    if (!buffer) return false;
    const FbMirror *mirror = to_device(task, buffer, will_write);
    if (mirror) *address = mirror->memory.address + (uint64_t)place_of(buffer, pointer);
    return mirror != NULL;
}

static bool is_only_on_device(const FbBuffer *buffer) {
    return buffer && buffer->mirror && buffer->mirror->is_on_device && !buffer->mirror->is_on_host;
}

int32_t fb_device_read(FbTask *task, const void *address, int64_t bytes) {
    FbBuffer *buffer = find_made(task->run, address);
    if (!is_only_on_device(buffer)) return 0;
    if (bytes < 0 || buffer->bytes <= SMALL_BYTES || ++buffer->mirror->peeks > MAX_PEEKS)
        return !to_host(task, buffer, false);
    return !download(task, buffer->mirror, place_of(buffer, address), bytes);
}

int32_t fb_device_write(FbTask *task, void *address, int64_t bytes) {
    FbBuffer *buffer = find_made(task->run, address);
    if (!buffer) return 0;
    FbMirror *mirror = buffer->mirror;
    if (bytes < 0 || !mirror || !mirror->is_on_device || mirror->patch_count == FB_MAX_PATCHES)
        return !to_host(task, buffer, true);
    mirror->patches[mirror->patch_count].at = place_of(buffer, address);
    mirror->patches[mirror->patch_count++].bytes = bytes;
    return 0;
}

// It is done on the device if either side is there alone.
int32_t fb_device_copy(FbTask *task, void *to, const void *from, int64_t bytes) {
    if (bytes == 0 || to == from) return 0;
    FbResidence *residence = task->run->residence;
    FbBuffer *target = find_made(task->run, to), *source = find_made(task->run, from);
    if (!target || (!is_only_on_device(target) && !is_only_on_device(source))) {
        if (fb_device_read(task, from, -1) || fb_device_write(task, to, -1)) return 1;
        memmove(to, from, (size_t)bytes);
        return 0;
    }
    const FbMirror *written = to_device(task, target, true);
    if (!written) return 1;
    if (!is_only_on_device(source)) return !upload(task, written, place_of(target, to), from, bytes);
    if (!apply_patches(task, source->mirror)) return 1;
    return !(residence->device->driver->copy(residence->device, written->memory, place_of(target, to),
                                             source->mirror->memory, place_of(source, from), bytes,
                                             &residence->error) ||
             fb_device_failed(task));
}
