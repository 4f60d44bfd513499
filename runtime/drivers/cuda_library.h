// The part of CUDA's driver API that we use, declared here so that building needs no toolkit.
#ifndef FB_RUNTIME_DRIVERS_CUDA_LIBRARY_H
#define FB_RUNTIME_DRIVERS_CUDA_LIBRARY_H

#include "runtime/device/device.h"

typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;

enum { FB_CUDA_OUT_OF_MEMORY = 2, FB_CUDA_NOT_INITIALISED = 3, FB_CUDA_NO_DEVICE = 100 };
enum { FB_CUDA_MAX_GRID_X = 5, FB_CUDA_CAPABILITY_MAJOR = 75, FB_CUDA_CAPABILITY_MINOR = 76 };
enum { FB_CUDA_JIT_ERROR_LOG = 5, FB_CUDA_JIT_ERROR_LOG_SIZE = 6 };
enum { FB_CUDA_STREAM_NON_BLOCKING = 1, FB_CUDA_EVENT_WITHOUT_TIMING = 2 };

// The name after `cu`, the suffix of its symbol, and the parameters. Each returns 0 or the number of an error.
// clang-format off
#define FB_CUDA_FUNCTIONS(X)                                                                                           \
    X(Init, , (unsigned flags))                                                                                        \
    X(DriverGetVersion, , (int *version))                                                                              \
    X(GetErrorString, , (int error, const char **text))                                                                \
    X(DeviceGetCount, , (int *count))                                                                                  \
    X(DeviceGet, , (int *device, int number))                                                                          \
    X(DeviceGetName, , (char *name, int size, int device))                                                             \
    X(DeviceGetAttribute, , (int *value, int attribute, int device))                                                   \
    X(DeviceTotalMem, _v2, (size_t *bytes, int device))                                                                \
    X(DevicePrimaryCtxRetain, , (CUcontext *context, int device))                                                      \
    X(DevicePrimaryCtxRelease, _v2, (int device))                                                                      \
    X(CtxPushCurrent, _v2, (CUcontext context))                                                                        \
    X(CtxPopCurrent, _v2, (CUcontext *context))                                                                        \
    X(StreamCreate, , (CUstream *stream, unsigned flags))                                                              \
    X(StreamSynchronize, , (CUstream stream))                                                                          \
    X(StreamDestroy, _v2, (CUstream stream))                                                                           \
    X(EventCreate, , (CUevent *event, unsigned flags))                                                                 \
    X(EventRecord, , (CUevent event, CUstream stream))                                                                 \
    X(EventSynchronize, , (CUevent event))                                                                             \
    X(EventDestroy, _v2, (CUevent event))                                                                              \
    X(ModuleLoadDataEx, , (CUmodule *module, const void *image, unsigned count, const int *options, void **values))    \
    X(ModuleGetFunction, , (CUfunction *function, CUmodule module, const char *name))                                  \
    X(ModuleUnload, , (CUmodule module))                                                                               \
    X(MemAlloc, _v2, (uint64_t *address, size_t bytes))                                                                \
    X(MemFree, _v2, (uint64_t address))                                                                                \
    X(MemHostAlloc, , (void **memory, size_t bytes, unsigned flags))                                                   \
    X(MemFreeHost, , (void *memory))                                                                                   \
    X(MemcpyHtoDAsync, _v2, (uint64_t to, const void *from, size_t bytes, CUstream stream))                            \
    X(MemcpyDtoHAsync, _v2, (void *to, uint64_t from, size_t bytes, CUstream stream))                                  \
    X(MemcpyDtoDAsync, _v2, (uint64_t to, uint64_t from, size_t bytes, CUstream stream))                               \
    X(LaunchKernel, , (CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,       \
                       unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void **parameters,  \
                       void **extra))
// clang-format on

typedef struct {
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define FB_CUDA_FIELD(name, suffix, parameters) int(*name) parameters;
    FB_CUDA_FUNCTIONS(FB_CUDA_FIELD)
#undef FB_CUDA_FIELD
    char version[96];
} FbCudaLibrary;

// Loads and starts it, for as long as the process lasts. Gives NULL and an error of status FB_USAGE if it cannot.
const FbCudaLibrary *fb_cuda_library(FbError *error);

const char *fb_cuda_reason(const FbCudaLibrary *cu, int result);

#endif
