// Cuts an index space into tasks, and runs them: one task directly, several on the pool.
#include "runtime/task.h"

enum {
    TASK_COST = 32768, // simple operations that make a task worth the microsecond or two of handing it over
    TASKS_PER_WORKER = 8,
    VECTOR_MULTIPLE = 64, // a task of whole vectors and cache lines has no scalar tail and shares no line
    LONG_TASK = 512,
};

static int64_t divide_up(int64_t a, int64_t b) { return (a - 1) / b + 1; }

int64_t fb_workers(FbTask *task) { return task->run->workers; }

int64_t fb_task_length(FbTask *task, int64_t count, int64_t cost, int64_t cut) {
    const FbRun *run = task->run;
    if (count <= 1) return 1;
    if (run->workers == 1) return count;

    int64_t shortest = run->grain > 0 ? run->grain : divide_up(TASK_COST, cost < 1 ? 1 : cost);
    if (count / 2 < shortest) return count;
    int64_t tasks = count / shortest;
    int64_t most = (int64_t)run->workers * (cut == FB_CUT_SHARES ? 1 : TASKS_PER_WORKER);
    if (tasks > most) tasks = most;

    switch ((FbCut)cut) {
    case FB_CUT_ANYWHERE: {
        if (tasks > run->workers) tasks -= tasks % run->workers;
        int64_t length = divide_up(count, tasks);
        return length < LONG_TASK ? length : divide_up(length, VECTOR_MULTIPLE) * VECTOR_MULTIPLE;
    }
    case FB_CUT_SUBTREES: {
        int64_t length = 1;
        while (length < shortest || length < divide_up(count, most)) length *= 2;
        return length;
    }
    case FB_CUT_SHARES: return divide_up(count, tasks);
    }
    return count;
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
