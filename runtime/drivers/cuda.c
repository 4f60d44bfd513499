// The CUDA driver. It shares the device's primary context with any other user of CUDA in the process, but has a stream
// of its own, and makes the context current only during a call.
#include "runtime/drivers/cuda_stream.h"

#include <fenv.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { OLDEST_CAPABILITY = 7, LOG_SIZE = 2048 };

typedef struct {
    FbDevice base;
    const FbCudaLibrary *cu;
    const FbDeviceCode *code;
    int handle;
    CUcontext context;
    bool keeps_context;
    FbCudaStream stream;
    CUmodule module;
    CUfunction functions[]; // each found at its first launch
} Cuda;

// After any of these, the context is of no more use.
static bool is_loss(int result) {
    return result == 214 || result == 999 || (result >= 700 && result <= 719 && result != 701);
}

static bool check(const Cuda *device, int result, const char *doing, FbError *error) {
    if (result == 0) return true;
    return fb_error(error, FB_RUN_FAILED, "%s%s, while %s on %s (CUDA's error %d)",
                    is_loss(result) ? "the device was lost: " : "", fb_cuda_reason(device->cu, result), doing,
                    device->base.info.name, result);
}

static int enter(const Cuda *device) { return device->cu->CtxPushCurrent(device->context); }

static int leave(const Cuda *device, int result) {
    CUcontext ours = NULL;
    device->cu->CtxPopCurrent(&ours);
    return result;
}

static int describe(const FbCudaLibrary *cu, int number, int *handle, FbDeviceInfo *info) {
    *info = (FbDeviceInfo){.is_hardware = true};
    snprintf(info->driver_version, sizeof info->driver_version, "%s", cu->version);
    size_t memory = 0;
    int major = 0, minor = 0, result = cu->DeviceGet(handle, number);
    if (!result) result = cu->DeviceGetName(info->name, sizeof info->name - 1, *handle);
    if (!result) result = cu->DeviceTotalMem(&memory, *handle);
    if (!result) result = cu->DeviceGetAttribute(&major, FB_CUDA_CAPABILITY_MAJOR, *handle);
    if (!result) result = cu->DeviceGetAttribute(&minor, FB_CUDA_CAPABILITY_MINOR, *handle);
    info->memory = (int64_t)memory;
    if (result)
        snprintf(info->lacks, sizeof info->lacks, "a working driver (CUDA's error %d)", result);
    else if (major < OLDEST_CAPABILITY)
        snprintf(info->lacks, sizeof info->lacks, "compute capability %d.0 (it has %d.%d)", OLDEST_CAPABILITY, major,
                 minor);
    return result;
}

static int list(FbDeviceInfo *infos, FbError *error) {
    const FbCudaLibrary *cu = fb_cuda_library(error);
    if (!cu) return 0;
    int count = 0, handle = 0, result = cu->DeviceGetCount(&count);
    if (result || count == 0) {
        fb_error(error, FB_USAGE, "there is no cuda device: %s",
                 fb_cuda_reason(cu, result ? result : FB_CUDA_NO_DEVICE));
        return 0;
    }
    if (count > FB_MAX_DEVICES) count = FB_MAX_DEVICES;
    for (int i = 0; i < count; i++) describe(cu, i, &handle, &infos[i]);
    return count;
}

static void close_device(FbDevice *base) {
    Cuda *device = (Cuda *)base;
    if (device->context && enter(device) == 0) {
        fb_cuda_stream_stop(&device->stream);
        if (device->module) device->cu->ModuleUnload(device->module);
        leave(device, 0);
    }
    if (device->context && !device->keeps_context) device->cu->DevicePrimaryCtxRelease(device->handle);
    fb_pool_free(device->stream.copiers);
    free(device);
}

// Making a context takes a good part of a second, so the first reference to each is never given back.
static int start(Cuda *device, int number) {
    static atomic_bool is_kept[FB_MAX_DEVICES];
    const FbCudaLibrary *cu = device->cu;
    int groups = 0, result = describe(cu, number, &device->handle, &device->base.info);
    if (!result) result = cu->DeviceGetAttribute(&groups, FB_CUDA_MAX_GRID_X, device->handle);
    CUcontext context = NULL;
    if (!result) result = cu->DevicePrimaryCtxRetain(&context, device->handle);
    if (result) return result;
    device->context = context;
    device->keeps_context = !atomic_exchange(&is_kept[number], true);
    device->base.largest_array = device->base.info.memory;
    device->base.max_groups = groups;
    result = enter(device);
    return result ? result : leave(device, cu->StreamCreate(&device->stream.handle, FB_CUDA_STREAM_NON_BLOCKING));
}

static bool load_kernels(Cuda *device, FbError *error) {
    if (device->code->kernel_count == 0) return true;
    char log[LOG_SIZE + 1] = "";
    int options[] = {FB_CUDA_JIT_ERROR_LOG, FB_CUDA_JIT_ERROR_LOG_SIZE};
    void *values[] = {log, (void *)(uintptr_t)LOG_SIZE}; // NOLINT(performance-no-int-to-ptr): as CUDA wants it
    CUmodule module = NULL;
    int result = enter(device);
    if (!result) result = leave(device, device->cu->ModuleLoadDataEx(&module, device->code->ptx, 2, options, values));
    if (!check(device, result, "compiling kernels", error)) return *log && fb_error_note(error, "note: %s", log);
    device->module = module;
    return true;
}

static FbDevice *open_device(int number, const FbDeviceCode *code, FbError *error) {
    const FbCudaLibrary *cu = fb_cuda_library(error);
    if (!cu) return NULL;
    Cuda *device = calloc(1, sizeof *device + (size_t)code->kernel_count * sizeof *device->functions);
    if (!device) {
        fb_error_no_memory(error);
        return NULL;
    }
    device->base.driver = &fb_cuda;
    device->cu = device->stream.cu = cu;
    device->code = code;

    // The driver folds constants in this thread.
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    bool is_open = check(device, start(device, number), "starting", error) && load_kernels(device, error);
    fesetenv(&callers);
    if (is_open) return &device->base;
    error->status = FB_USAGE;
    close_device(&device->base);
    return NULL;
}

static bool allocate(FbDevice *base, int64_t bytes, FbDeviceMemory *memory, FbError *error) {
    const Cuda *device = (Cuda *)base;
    uint64_t address = 0;
    int result = enter(device);
    if (!result) result = leave(device, device->cu->MemAlloc(&address, (size_t)bytes));
    *memory = result ? (FbDeviceMemory){0} : (FbDeviceMemory){.address = address, .bytes = bytes};
    return result == FB_CUDA_OUT_OF_MEMORY || check(device, result, "allocating memory", error);
}

// If the device is lost, the next call hears of it again.
static void release(FbDevice *base, FbDeviceMemory memory) {
    Cuda *device = (Cuda *)base;
    if (enter(device)) return;
    fb_cuda_finish(&device->stream);
    leave(device, device->cu->MemFree(memory.address));
}

static bool upload(FbDevice *base, FbDeviceMemory to, int64_t at, const void *from, int64_t bytes, FbError *error) {
    Cuda *device = (Cuda *)base;
    int result = enter(device);
    if (!result) result = leave(device, fb_cuda_upload(&device->stream, to.address + (uint64_t)at, from, bytes));
    return check(device, result, "sending data", error);
}

static bool download(FbDevice *base, void *to, FbDeviceMemory from, int64_t at, int64_t bytes, FbError *error) {
    Cuda *device = (Cuda *)base;
    int result = enter(device);
    if (!result) result = leave(device, fb_cuda_download(&device->stream, to, from.address + (uint64_t)at, bytes));
    return check(device, result, "waiting for results", error);
}

static bool copy(FbDevice *base, FbDeviceMemory to, int64_t to_at, FbDeviceMemory from, int64_t from_at, int64_t bytes,
                 FbError *error) {
    const Cuda *device = (Cuda *)base;
    uint64_t target = to.address + (uint64_t)to_at, source = from.address + (uint64_t)from_at;
    if (target == source) return true;
    int result = enter(device);
    if (!result)
        result = leave(device, device->cu->MemcpyDtoDAsync(target, source, (size_t)bytes, device->stream.handle));
    return check(device, result, "copying data", error);
}

static int start_kernel(Cuda *device, int kernel, void **parameters, unsigned groups, unsigned threads) {
    CUfunction function = device->functions[kernel];
    int result =
        function ? 0 : device->cu->ModuleGetFunction(&function, device->module, device->code->kernels[kernel].name);
    if (result) return result;
    device->functions[kernel] = function;
    return device->cu->LaunchKernel(function, groups, 1, 1, threads, 1, 1, 0, device->stream.handle, parameters, NULL);
}

static bool launch(FbDevice *base, int kernel, const uint64_t *words, int word_count, int64_t groups, int threads,
                   FbError *error) {
    Cuda *device = (Cuda *)base;
    void *parameters[FB_MAX_WORDS];
    for (int i = 0; i < word_count; i++) parameters[i] = (void *)&words[i];
    int result = enter(device);
    if (!result) result = leave(device, start_kernel(device, kernel, parameters, (unsigned)groups, (unsigned)threads));
    return check(device, result, "launching a kernel", error);
}

static bool wait_for(FbDevice *base, FbError *error) {
    Cuda *device = (Cuda *)base;
    int result = enter(device);
    if (!result) result = leave(device, fb_cuda_finish(&device->stream));
    return check(device, result, "running kernels", error);
}

const FbDriver fb_cuda = {"cuda", list,     open_device, close_device, allocate, release,
                          upload, download, copy,        launch,       wait_for};
