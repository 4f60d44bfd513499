// The C back end's code brings its own runtime, and reaches the run through these calls alone.
#include "runtime/guest.h"

#include "runtime/task.h"

int64_t fb_guest_grain(const FbTask *task) { return task->run->grain; }

void fb_guest_report(FbTask *task, int64_t launches, int workers) {
    task->run->launches += launches;
    task->run->guest_workers = workers;
}

void fb_guest_out_of_memory(FbTask *task, int64_t site, int64_t bytes) {
    task->failure = (FbFailure){.kind = FB_FAILURE_MEMORY, .site = site, .values = {bytes}};
}
