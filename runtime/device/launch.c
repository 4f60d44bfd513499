// Launches a device kernel's tasks, a wave at a time. The host goes on without waiting, unless the kernel can fail:
// what follows a failure might read anywhere.
#include "runtime/device/residence.h"

#include <string.h>

enum { SHORT_GROUP = 256, LONG_GROUP = 64, SCRATCH_SHARE = 16 };

int64_t fb_device_number(FbTask *task, int64_t which) {
    const FbDevice *device = task->run->residence->device;
    switch ((FbDeviceNumber)which) {
    case FB_DEVICE_GRAIN: return task->run->grain;
    case FB_DEVICE_SCRATCH: break;
    }
    int64_t share = device->info.memory / SCRATCH_SHARE;
    return share < device->largest_array ? share : device->largest_array;
}

bool fb_record_clear(FbResidence *residence, FbError *error) {
    FbDevice *device = residence->device;
    uint64_t words[FB_RECORD_WORDS];
    memset(words, 0xff, sizeof words);
    if (!residence->record.address && !device->driver->allocate(device, sizeof words, &residence->record, error))
        return false;
    if (!residence->record.address)
        return fb_error(error, FB_RUN_FAILED, "out of device memory: %s has none to spare",
                        fb_show_string(device->info.name).text);
    return device->driver->upload(device, residence->record, 0, words, sizeof words, error);
}

// The captures are a C structure, each at a multiple of its size. Gives the next, and moves `at` past it.
static uint64_t next_capture(const void *captures, char letter, size_t *at) {
    size_t size = letter == 'r' || letter == 'w' ? sizeof(void *) : (size_t)(letter - '0');
    uint64_t word = 0;
    *at = (*at + size - 1) / size * size;
    memcpy(&word, (const char *)captures + *at, size);
    *at += size;
    return word;
}

// With no `words`, they go to the host.
static bool bring_captures(FbTask *task, const char *letters, const void *captures, uint64_t *words) {
    size_t at = 0;
    for (int i = 0; letters[i]; i++) {
        uint64_t word = next_capture(captures, letters[i], &at);
        const void *pointer = NULL;
        memcpy((void *)&pointer, &word, sizeof pointer);
        bool is_array = letters[i] == 'r' || letters[i] == 'w', is_written = letters[i] == 'w';
        if (is_array && !(words ? fb_bring_to_device(task, pointer, is_written, &word)
                                : fb_bring_to_host(task, pointer, is_written)))
            return false;
        if (words) words[i] = word;
    }
    return true;
}

typedef struct {
    FbKernel *twin;
    const void *captures;
    int64_t first;
} Wave;

static int32_t run_twin(FbTask *task, const void *context, int64_t begin, int64_t end, int64_t worker) {
    (void)worker;
    const Wave *wave = context;
    for (int64_t i = begin; i < end; i++)
        if (wave->twin(task, wave->captures, wave->first + i, wave->first + i + 1, i) != 0) return 1;
    return 0;
}

static int32_t launch_on_host(FbTask *task, const FbDeviceKernel *kernel, Wave wave, int64_t count, int64_t at_once) {
    if (!bring_captures(task, kernel->captures, wave.captures, NULL)) return 1;
    task->run->launches++;
    for (int64_t tasks = 0; wave.first < count; wave.first += tasks) {
        tasks = count - wave.first < at_once ? count - wave.first : at_once;
        if (fb_launch_uncounted(task, run_twin, &wave, tasks, fb_task_length(task, tasks, INT32_MAX, FB_CUT_ANYWHERE)))
            return 1;
    }
    return 0;
}

static int64_t recorded(const uint64_t *record, int value) {
    enum { PIECES = 64 / FB_PIECE_BITS };
    uint64_t whole = 0;
    for (int piece = 0; piece < PIECES; piece++)
        whole |= (record[PIECES * value + piece] & ((1 << FB_PIECE_BITS) - 1)) << (FB_PIECE_BITS * piece);
    return (int64_t)whole;
}

static int32_t read_record(FbTask *task) {
    FbResidence *residence = task->run->residence;
    FbDevice *device = residence->device;
    uint64_t record[FB_RECORD_WORDS];
    if (!device->driver->download(device, record, residence->record, 0, sizeof record, &residence->error))
        return !fb_device_failed(task);
    if (record[0] == UINT64_MAX && record[FB_RECORD_SPENT] != 0) return 0;
    if (!fb_record_clear(residence, &residence->error)) return !fb_device_failed(task);
    if (record[FB_RECORD_SPENT] == 0) return FB_LAUNCH_DECLINED;
    fb_fail(task, recorded(record, 0), recorded(record, 1), recorded(record, 2), recorded(record, 3),
            recorded(record, 4));
    return 1;
}

// Fewer threads in a group spread a few long tasks over more of the device.
static int32_t launch_on_device(FbTask *task, int number, const void *captures, int64_t count, int64_t at_once,
                                int team) {
    FbResidence *residence = task->run->residence;
    FbDevice *device = residence->device;
    const FbDeviceKernel *kernel = &task->run->program->device->kernels[number];
    uint64_t words[FB_MAX_WORDS] = {[FB_WORD_RECORD] = residence->record.address};
    int word_count = FB_WORD_CAPTURES + (int)strlen(kernel->captures);
    if (word_count > FB_MAX_WORDS) {
        fb_error(&residence->error, FB_USAGE,
                 "a loop reads more than %d values from outside it, which is the limit on a GPU",
                 FB_MAX_WORDS - FB_WORD_CAPTURES);
        return !fb_device_failed(task);
    }
    if (!bring_captures(task, kernel->captures, captures, words + FB_WORD_CAPTURES)) return 1;

    int threads = team ? team : kernel->may_be_long ? LONG_GROUP : SHORT_GROUP, each = team ? 1 : threads;
    if (at_once > device->max_groups * each) at_once = device->max_groups * each;
    for (int64_t first = 0, tasks = 0; first < count; first += tasks) {
        tasks = count - first < at_once ? count - first : at_once;
        words[FB_WORD_FIRST] = (uint64_t)first;
        words[FB_WORD_TASKS] = (uint64_t)tasks;
        if (!device->driver->launch(device, number, words, word_count, fb_divide_up(tasks, each), threads,
                                    &residence->error))
            return !fb_device_failed(task);
        int32_t status = kernel->can_fail || (kernel->may_be_long && device->step_limit) ? read_record(task) : 0;
        if (status != 0) return status;
    }
    residence->launches++;
    return 0;
}

int32_t fb_device_launch(FbTask *task, int64_t kernel, FbKernel *twin, const void *captures, int64_t count,
                         int64_t at_once, int64_t manner) {
    if (count <= 0) return 0;
    int32_t status = manner == FB_BY_HOST ? FB_LAUNCH_DECLINED
                                          : launch_on_device(task, (int)kernel, captures, count, at_once, (int)manner);
    if (status != FB_LAUNCH_DECLINED || !twin) return status;
    return launch_on_host(task, &task->run->program->device->kernels[kernel], (Wave){twin, captures, 0}, count,
                          at_once);
}
