// Cuts an index space into tasks, and runs them: one task directly, several on the pool.
#include "runtime/task.h"

int64_t fb_workers(FbTask *task) { return task->run->workers; }

int64_t fb_task_length(FbTask *task, int64_t count, int64_t cost, int64_t cut) {
    return fb_cut_tasks(count, cost, (FbCut)cut, task->run->workers, task->run->grain);
}

int32_t fb_launch_uncounted(FbTask *task, FbKernel *kernel, const void *captures, int64_t count, int64_t length) {
    if (count <= 0) return 0;
    if (length >= count) return kernel(task, captures, 0, count, 0);

    FbRun *run = task->run;
    if (run->pool && !run->is_pool_checked && fb_pool_is_inherited(run->pool)) {
        fb_pool_free(run->pool);
        run->pool = NULL;
    }
    run->is_pool_checked = true;
    if (!run->pool && run->workers > 1) run->pool = fb_pool_new(run->workers);
    if (run->pool) return fb_pool_launch(run->pool, task, kernel, captures, count, length);

    for (int64_t begin = 0, end = 0; begin < count; begin = end) {
        end = count - begin > length ? begin + length : count;
        if (kernel(task, captures, begin, end, 0) != 0) return 1;
    }
    return 0;
}

int32_t fb_launch(FbTask *task, FbKernel *kernel, const void *captures, int64_t count, int64_t length) {
    task->run->launches += count > 0;
    return fb_launch_uncounted(task, kernel, captures, count, length);
}
