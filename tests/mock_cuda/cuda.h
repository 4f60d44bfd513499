// What a test can see of the mock libcuda. It has three devices, of which the first is too old.
#ifndef FB_TESTS_MOCK_CUDA_CUDA_H
#define FB_TESTS_MOCK_CUDA_CUDA_H

#include <stdint.h>

enum { MOCK_CUDA_MEMORY = 128 << 20 };

typedef struct {
    const char *kernel; // where its name is in the PTX
    unsigned groups, threads;
    uint64_t tasks;
} MockLaunch;

typedef struct {
    int retained, pushed; // references to the context
    int objects, launches;
    MockLaunch last;
} MockCuda;

extern MockCuda mock_cuda;

#endif
