// What a program can learn from outside besides its inputs.
#include "runtime/abi.h"

#include <sys/random.h>
#include <time.h>

static int64_t nanoseconds(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

double fb_clock(FbTask *task) {
    (void)task;
    return (double)nanoseconds() / 1e9;
}

int64_t fb_entropy(FbTask *task) {
    (void)task;
    uint64_t bits = 0;
    // Only a sandbox refuses. The result is for seeds and not for secrets, so the time will then do.
    if (getentropy(&bits, sizeof bits) != 0) bits = (uint64_t)nanoseconds() * 0x9E3779B97F4A7C15;
    return (int64_t)(bits >> 1);
}
