// Stands in for libcuda.so.1. It runs no kernel, but is as strict and as late as the real one may be: it aborts on a
// call without the context, and does nothing on a stream until somebody waits for it.
//
// $MOCK_CUDA is a fault to have: "none" for no device, "ptx", or "lost" for a device that a launch brings down.
#include "tests/mock_cuda/cuda.h"

#include "runtime/drivers/cuda_library.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DECLARE(name, suffix, parameters) int cu##name##suffix parameters;
FB_CUDA_FUNCTIONS(DECLARE)

enum { INVALID_PTX = 218, NOT_FOUND = 500, ILLEGAL_ADDRESS = 700, ALIGNMENT = 256, MOST_COPIES = 4096 };

struct CUctx_st {
    int failure;
};
struct CUstream_st {
    struct {
        void *to;
        const void *from;
        size_t bytes;
    } copies[MOST_COPIES];
    int queued, done;
};
struct CUevent_st {
    CUstream stream;
    int position;
};
struct CUmod_st {
    const char *ptx;
};

MockCuda mock_cuda;
static struct CUctx_st primary;
static int unfinished;
static size_t allocated;

static bool has_fault(const char *name) {
    const char *fault = getenv("MOCK_CUDA");
    return fault && strcmp(fault, name) == 0;
}

static void require(bool condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "mock CUDA: %s\n", what);
    abort();
}

static int state(void) {
    require(mock_cuda.pushed == 1 && mock_cuda.retained > 0, "the context is not current");
    return primary.failure;
}

static void *make(size_t bytes) {
    void *object = calloc(1, bytes);
    require(object, "no memory");
    mock_cuda.objects++;
    return object;
}

static int destroy(void *object) {
    mock_cuda.objects--;
    free(object);
    return state();
}

static char *at(uint64_t address) { return (char *)(uintptr_t)address; } // NOLINT(performance-no-int-to-ptr)

static int enqueue(CUstream stream, void *to, const void *from, size_t bytes) {
    require(stream->queued < MOST_COPIES, "too many copies");
    stream->copies[stream->queued].to = to;
    stream->copies[stream->queued].from = from;
    stream->copies[stream->queued++].bytes = bytes;
    unfinished++;
    return state();
}

static int run_to(CUstream stream, int position) {
    for (; stream && stream->done < position; stream->done++, unfinished--)
        memcpy(stream->copies[stream->done].to, stream->copies[stream->done].from, stream->copies[stream->done].bytes);
    if (has_fault("lost") && mock_cuda.launches > 0) primary.failure = ILLEGAL_ADDRESS;
    return state();
}

int cuInit(unsigned flags) { return flags || has_fault("none") ? FB_CUDA_NO_DEVICE : 0; }
int cuDriverGetVersion(int *version) { return *version = 12040, 0; }
int cuDeviceGetCount(int *count) { return *count = 3, 0; }
int cuDeviceGet(int *device, int number) { return *device = number, 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { return (void)device, *bytes = MOCK_CUDA_MEMORY, 0; }

int cuGetErrorString(int error, const char **text) {
    *text = error == FB_CUDA_NO_DEVICE ? "no CUDA-capable device is detected"
            : error == ILLEGAL_ADDRESS ? "an illegal memory access was encountered"
                                       : NULL;
    return !*text;
}

int cuDeviceGetName(char *name, int size, int device) {
    static const char *const NAMES[] = {"Mock P100", "Mock H100", "Mock 4090"};
    return snprintf(name, (size_t)size, "%s", NAMES[device]) < 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == FB_CUDA_MAX_GRID_X ? INT32_MAX : attribute == FB_CUDA_CAPABILITY_MINOR ? 0 : device ? 9 : 6;
    return 0;
}

int cuDevicePrimaryCtxRetain(CUcontext *context, int device) {
    return mock_cuda.retained++, *context = &primary, !device;
}
int cuDevicePrimaryCtxRelease_v2(int device) { return mock_cuda.retained--, !device; }
int cuCtxPushCurrent_v2(CUcontext context) { return mock_cuda.pushed++, context != &primary; }
int cuCtxPopCurrent_v2(CUcontext *context) { return mock_cuda.pushed--, *context = &primary, 0; }

int cuStreamCreate(CUstream *stream, unsigned flags) {
    require(flags == FB_CUDA_STREAM_NON_BLOCKING, "the stream would wait for the application's");
    return *stream = make(sizeof **stream), state();
}

int cuStreamSynchronize(CUstream stream) { return run_to(stream, stream->queued); }
int cuStreamDestroy_v2(CUstream stream) { return destroy(stream); }

int cuEventCreate(CUevent *event, unsigned flags) { return (void)flags, *event = make(sizeof **event), state(); }
int cuEventRecord(CUevent event, CUstream stream) {
    return *event = (struct CUevent_st){stream, stream->queued}, state();
}
int cuEventSynchronize(CUevent event) { return run_to(event->stream, event->position); }
int cuEventDestroy_v2(CUevent event) { return destroy(event); }

int cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, const int *options, void **values) {
    require(count == 2 && options[0] == FB_CUDA_JIT_ERROR_LOG && options[1] == FB_CUDA_JIT_ERROR_LOG_SIZE, "no log");
    if (has_fault("ptx")) return snprintf(values[0], (uintptr_t)values[1], "line 7; error: a mock's"), INVALID_PTX;
    *module = make(sizeof **module);
    (*module)->ptx = image;
    return state();
}

int cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    *function = (CUfunction)strstr(module->ptx, name);
    return *function ? state() : NOT_FOUND;
}

int cuModuleUnload(CUmodule module) { return destroy(module); }

// The size is kept before the block.
int cuMemAlloc_v2(uint64_t *address, size_t bytes) {
    if (state() || bytes > MOCK_CUDA_MEMORY - allocated) return state() ? state() : FB_CUDA_OUT_OF_MEMORY;
    size_t *block = make(ALIGNMENT + bytes);
    allocated += *block = bytes;
    return *address = (uintptr_t)block + ALIGNMENT, 0;
}

int cuMemFree_v2(uint64_t address) {
    require(unfinished == 0, "memory is freed while it may be in use");
    size_t *block = (size_t *)at(address - ALIGNMENT);
    allocated -= *block;
    return destroy(block);
}

int cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) { return (void)flags, *memory = make(bytes), state(); }
int cuMemFreeHost(void *memory) { return destroy(memory); }

int cuMemcpyHtoDAsync_v2(uint64_t to, const void *from, size_t bytes, CUstream stream) {
    return enqueue(stream, at(to), from, bytes);
}

int cuMemcpyDtoHAsync_v2(void *to, uint64_t from, size_t bytes, CUstream stream) {
    return enqueue(stream, to, at(from), bytes);
}

int cuMemcpyDtoDAsync_v2(uint64_t to, uint64_t from, size_t bytes, CUstream stream) {
    return enqueue(stream, at(to), at(from), bytes);
}

int cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void **parameters,
                   void **extra) {
    require(stream && grid_y * grid_z * block_y * block_z == 1 && !shared_bytes && !extra, "an unexpected launch");
    mock_cuda.launches++;
    mock_cuda.last = (MockLaunch){(const char *)function, grid_x, block_x, *(uint64_t *)parameters[FB_WORD_TASKS]};
    return state();
}
