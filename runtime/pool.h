// The threads of one run. One thread, the host, owns a pool and is its worker 0. Private to the runtime.
#ifndef FB_RUNTIME_POOL_H
#define FB_RUNTIME_POOL_H

#include "runtime/abi.h"

typedef struct FbPool FbPool;

// Starts no thread yet. NULL if there is no memory.
FbPool *fb_pool_new(int workers);
void fb_pool_free(FbPool *pool); // takes NULL

// As fb_launch, for a positive count and length.
int32_t fb_pool_launch(FbPool *pool, FbTask *host, FbKernel *kernel, const void *captures, int64_t count,
                       int64_t length);

// The workers asked for, or fewer if the system refused a thread.
int fb_pool_workers(const FbPool *pool);

// Whether the pool was made before a fork, in which case it has no threads and can only be freed.
bool fb_pool_is_inherited(const FbPool *pool);

#endif
