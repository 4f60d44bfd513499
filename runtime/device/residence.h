// A run's GPU, and where each buffer's contents are. Private to the runtime.
#ifndef FB_RUNTIME_DEVICE_RESIDENCE_H
#define FB_RUNTIME_DEVICE_RESIDENCE_H

#include "runtime/device/device.h"
#include "runtime/task.h"

#include <sys/types.h>

enum { FB_MAX_PATCHES = 8 };

// A buffer that has none has not been written yet, or is an input that only the host has read.
struct FbMirror {
    FbBuffer *buffer; // NULL for a spare, which only holds memory
    FbDeviceMemory memory;
    bool is_on_host, is_on_device; // whole and up to date there, once the patches are applied
    int peeks;                     // the host's reads of single elements since the device last had it

    // What the host has written since then.
    int patch_count;
    struct {
        int64_t at, bytes;
    } patches[FB_MAX_PATCHES];

    FbMirror *next;
};

struct FbResidence {
    FbDevice *device;
    pid_t process;
    bool keeps_inputs;
    FbMirror *mirrors;
    int64_t held, needed; // of the device's memory: now, and the most that was ever in use
    FbDeviceMemory record;
    int64_t launches;
    FbTraffic traffic;
    FbError error; // of a failure of kind FB_FAILURE_DEVICE
};

// mirror.c. What can fail gives false or NULL once the task has the failure.

bool fb_device_failed(FbTask *task); // with the residence's error
FbMirror *fb_mirror_of(FbTask *task, FbBuffer *buffer);
bool fb_mirror_allocate(FbTask *task, FbMirror *mirror);
void fb_mirror_drop(FbBuffer *buffer);
void fb_mirrors_free(FbResidence *residence);

// residence.c

FbResidence *fb_residence_new(const FbDeviceCode *code, bool keeps_inputs, FbError *error);
void fb_residence_free(FbResidence *residence); // takes NULL

// The steps of an execution. The last always comes, and the outputs are the host's before it.
bool fb_residence_begin(FbTask *task);
bool fb_residence_wait(FbTask *task);
void fb_residence_end(FbRun *run);

// Each makes the buffer that starts at `pointer` whole on one side, and if it will be written, stale on the other.
bool fb_bring_to_host(FbTask *task, const void *pointer, bool will_write);
bool fb_bring_to_device(FbTask *task, const void *pointer, bool will_write, uint64_t *address);

// launch.c

bool fb_record_clear(FbResidence *residence, FbError *error);

#endif
