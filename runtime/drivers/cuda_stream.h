// A stream, and the transfers that go by it. Each function needs its context to be current, and returns CUDA's result.
#ifndef FB_RUNTIME_DRIVERS_CUDA_STREAM_H
#define FB_RUNTIME_DRIVERS_CUDA_STREAM_H

#include "runtime/drivers/cuda_library.h"
#include "runtime/drivers/staging.h"

// Pinned memory.
typedef struct {
    char *bytes;
    CUevent done; // once the stream has passed this, it has finished with the stage
    int64_t taken;
    FbDelivery delivery;
} FbCudaStage;

enum { FB_CUDA_STAGES = 3 };

typedef struct {
    const FbCudaLibrary *cu;
    CUstream handle;
    FbCudaStage stages[FB_CUDA_STAGES];
    int current;
    FbPool *copiers;
} FbCudaStream;

int fb_cuda_upload(FbCudaStream *stream, uint64_t to, const char *from, int64_t bytes);
int fb_cuda_download(FbCudaStream *stream, void *to, uint64_t from, int64_t bytes);
int fb_cuda_finish(FbCudaStream *stream);
void fb_cuda_stream_stop(FbCudaStream *stream);

#endif
