// ---- What the program needs while it runs: buffers and threads.

#ifdef _OPENMP
#include <omp.h>
#include <unistd.h>
#endif
#include <time.h>

#ifndef FB_SERVICE
#define FB_SERVICE static
#endif

typedef struct FbBuffer {
    struct FbBuffer *next;
    void *data;
    int64_t bytes, capacity, references;
} FbBuffer;

// The length after the last of a `labels` input is its count of labels.
typedef struct {
    FbBuffer buffer;
    int64_t shape[9];
    bool is_given;
} FbInputValue;

typedef struct {
    FbBuffer *buffer;
    int64_t shape[8];
} FbOutputValue;

typedef struct {
    bool is_memory;
    int64_t site, values[4];
} FbFailure;

// A run. Each thread has a copy, in which it changes only the failure.
typedef struct {
    int workers;
    int64_t grain;
    FbInputValue *inputs;
    FbOutputValue *outputs;
    FbBuffer *blocks;
    int64_t peak, launches;
    FbFailure failure;
} FbTask;

typedef int FbKernel(FbTask *fb_task, const void *fb_captures, int64_t begin, int64_t end, int64_t worker);

FB_SERVICE void fb_fail(FbTask *task, int64_t site, int64_t a, int64_t b, int64_t c, int64_t d) {
    task->failure = (FbFailure){false, site, {a, b, c, d}};
}

static void fb_free_blocks(FbBuffer **blocks, bool even_held) {
    while (*blocks) {
        FbBuffer *block = *blocks;
        if (block->references > 0 && !even_held) {
            blocks = &block->next;
            continue;
        }
        *blocks = block->next;
        free(block);
    }
}

// Released buffers are reused, until they come to more than the most that was ever in use.
FB_SERVICE FbBuffer *fb_buffer_new(FbTask *task, int64_t count, int64_t size, int64_t site) {
    bool fits = count >= 0 && (uint64_t)count <= SIZE_MAX / 4 / (uint64_t)size;
    int64_t bytes = fits ? count * size : -1, capacity = bytes + bytes / 8, used = bytes, spare = 0;
    FbBuffer *block = fits ? task->blocks : NULL;
    for (; block && (block->references > 0 || block->capacity < bytes || block->capacity > 2 * bytes + 256);
         block = block->next)
        *(block->references > 0 ? &used : &spare) += block->capacity;
    if (!block && spare > task->peak + (1 << 20)) fb_free_blocks(&task->blocks, false);
    if (!block && fits && (block = malloc(sizeof *block + 64 + (size_t)capacity))) {
        char *data = (char *)(block + 1);
        *block = (FbBuffer){task->blocks, data + (64 - (uintptr_t)data % 64) % 64, 0, capacity, 0};
        task->blocks = block;
        if (used > task->peak) task->peak = used;
    }
    if (!block) {
        task->failure = (FbFailure){true, site, {bytes}};
        return NULL;
    }
    block->bytes = bytes;
    block->references = 1;
    return block;
}

FB_SERVICE FbBuffer *fb_buffer_try(FbTask *task, int64_t count, int64_t size) {
    FbBuffer *buffer = fb_buffer_new(task, count, size, -1);
    return buffer ? buffer : fb_buffer_new(task, 0, size, -1);
}

FB_SERVICE FbBuffer *fb_buffer_unshare(FbTask *task, FbBuffer *buffer, int64_t site) {
    if (buffer->references == 1) return buffer;
    FbBuffer *copy = fb_buffer_new(task, buffer->bytes, 1, site);
    if (copy) memcpy(copy->data, buffer->data, (size_t)buffer->bytes);
    buffer->references--;
    return copy;
}

FB_SERVICE FbBuffer *fb_input_buffer(FbTask *task, int64_t input) {
    task->inputs[input].buffer.references++;
    return &task->inputs[input].buffer;
}

FB_SERVICE int64_t fb_buffer_bytes(FbTask *task, const FbBuffer *buffer) { return buffer->bytes; }
FB_SERVICE void *fb_buffer_data(FbTask *task, const FbBuffer *buffer) { return buffer->data; }
FB_SERVICE void fb_buffer_retain(FbTask *task, FbBuffer *buffer) { buffer->references++; }
FB_SERVICE void fb_buffer_release(FbTask *task, FbBuffer *buffer) { buffer->references--; }
FB_SERVICE int64_t fb_input_given(FbTask *task, int64_t input) { return task->inputs[input].is_given; }
FB_SERVICE int64_t fb_input_length(FbTask *task, int64_t input, int64_t axis) {
    return task->inputs[input].shape[axis];
}
FB_SERVICE int64_t fb_workers(FbTask *task) { return task->workers; }

FB_SERVICE double fb_clock(FbTask *task) {
    struct timespec now = {0};
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

FB_SERVICE int64_t fb_entropy(FbTask *task) {
    uint64_t bits = 0;
#ifdef __wasi__
    getentropy(&bits, sizeof bits);
#else
    FILE *device = fopen("/dev/urandom", "rb");
    if (!device || fread(&bits, sizeof bits, 1, device) != 1)
        bits = (uint64_t)(fb_clock(task) * 1e9) * 0x9E3779B97F4A7C15;
    if (device) fclose(device);
#endif
    return (int64_t)(bits >> 1);
}

FB_SERVICE int64_t fb_task_length(FbTask *task, int64_t count, int64_t cost, int64_t cut) {
    return fb_cut_tasks(count, cost, (FbCut)cut, task->workers, task->grain);
}

#ifdef _OPENMP
// OpenMP's threads do not survive a fork, so the child of a process that used them runs on one.
static bool fb_has_threads(void) {
    static long first;
    long expected = 0, own = getpid();
    return __atomic_compare_exchange_n(&first, &expected, own, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED) ||
           expected == own;
}

// Each thread starts on a share of its own, which its cache may still hold, and then helps with the others'. The
// failure of the lowest task is kept.
static int fb_launch_threads(FbTask *task, FbKernel *kernel, const void *captures, int64_t count, int64_t length) {
    enum { MOST_SHARES = 64 };
    int64_t tasks = (count - 1) / length + 1, lowest = tasks,
            shares = task->workers < MOST_SHARES ? task->workers : MOST_SHARES;
    int64_t each = (tasks - 1) / shares + 1;
    _Alignas(128) int64_t taken[MOST_SHARES][16];
    for (int share = 0; share < shares; share++) taken[share][0] = 0;
    const FbTask shared = *task;
#pragma omp parallel num_threads(shared.workers)
    {
        FbTask own = shared;
        fenv_t mode;
        fegetenv(&mode);
        fesetenv(FE_DFL_ENV);
        for (int64_t worker = omp_get_thread_num(), turn = 0; turn < shares;) {
            int64_t share = (worker + turn) % shares, place = __atomic_fetch_add(taken[share], 1, __ATOMIC_RELAXED);
            int64_t i = share * each + place;
            if (place >= each || i >= __atomic_load_n(&lowest, __ATOMIC_RELAXED)) {
                turn++;
            } else if (kernel(&own, captures, i * length, i + 1 < tasks ? (i + 1) * length : count, worker) != 0) {
#pragma omp critical(floatyboat_failure)
                if (i < lowest) {
                    __atomic_store_n(&lowest, i, __ATOMIC_RELAXED);
                    task->failure = own.failure;
                }
            }
        }
        fesetenv(&mode);
    }
    return lowest < tasks;
}
#endif

FB_SERVICE int fb_launch(FbTask *task, FbKernel *kernel, const void *captures, int64_t count, int64_t length) {
    task->launches += count > 0;
#ifdef _OPENMP
    if (count > length && task->workers > 1 && fb_has_threads())
        return fb_launch_threads(task, kernel, captures, count, length);
#endif
    for (int64_t begin = 0, end = 0; begin < count; begin = end) {
        end = count - begin > length ? begin + length : count;
        if (kernel(task, captures, begin, end, 0) != 0) return 1;
    }
    return 0;
}

FB_SERVICE int fb_output(FbTask *task, int64_t output, FbBuffer *buffer, const int64_t *shape, int64_t canonical);
