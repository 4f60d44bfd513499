// Nothing here knows where the program is reading, so a thread unmaps all the pages now and then. Those still in use
// come back from the system's cache, at the price of a few faults.
#include "runtime/input/trimmer.h"

#include "runtime/thread.h"

#include <semaphore.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { LEAST_SIZE = 128 << 20, STACK_SIZE = 256 << 10, PERIOD_NANOSECONDS = 40000000, SECOND = 1000000000 };

struct FbTrimmer {
    void *mapping;
    size_t size;
    pid_t process; // a forked child has the mapping, but not the thread
    pthread_t thread;
    sem_t stop;
};

static void *trim(void *argument) {
    FbTrimmer *trimmer = argument;
    for (;;) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_nsec += PERIOD_NANOSECONDS;
        until.tv_sec += until.tv_nsec / SECOND;
        until.tv_nsec %= SECOND;
        if (sem_clockwait(&trimmer->stop, CLOCK_MONOTONIC, &until) == 0) return NULL;
        madvise(trimmer->mapping, trimmer->size, MADV_DONTNEED);
    }
}

FbTrimmer *fb_trimmer_start(void *mapping, size_t size) {
    FbTrimmer *trimmer = size < LEAST_SIZE ? NULL : malloc(sizeof *trimmer);
    if (!trimmer) return NULL;
    *trimmer = (FbTrimmer){.mapping = mapping, .size = size, .process = getpid()};
    if (sem_init(&trimmer->stop, 0, 0) == 0 && fb_thread_start(&trimmer->thread, STACK_SIZE, trim, trimmer))
        return trimmer;
    free(trimmer);
    return NULL;
}

void fb_trimmer_stop(FbTrimmer *trimmer) {
    if (trimmer && trimmer->process == getpid()) {
        sem_post(&trimmer->stop);
        pthread_join(trimmer->thread, NULL);
    }
    free(trimmer);
}
