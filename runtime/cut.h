// How an index space is cut into tasks.
#ifndef FB_RUNTIME_CUT_H
#define FB_RUNTIME_CUT_H

#include <stdint.h>

typedef enum {
    FB_CUT_ANYWHERE, // the result cannot tell; several tasks for each worker even out the load
    FB_CUT_SUBTREES, // into aligned blocks whose length is a power of two, or not at all
    FB_CUT_SHARES,   // into at most one share for each worker, of ceil(count / shares)
} FbCut;

static inline int64_t fb_divide_up(int64_t a, int64_t b) { return (a - 1) / b + 1; }

// The length of each task, at least 1, for `count` indices that take about `cost` simple operations each.
static inline int64_t fb_cut_tasks(int64_t count, int64_t cost, FbCut cut, int64_t workers, int64_t grain) {
    enum {
        TASK_COST = 32768, // simple operations that make a task worth the microsecond or two of handing it over
        TASKS_PER_WORKER = 8,
        VECTOR_MULTIPLE = 64, // a task of whole vectors and cache lines has no scalar tail and shares no line
        LONG_TASK = 512,
    };
    if (count <= 1) return 1;
    if (workers == 1) return count;

    int64_t shortest = grain > 0 ? grain : fb_divide_up(TASK_COST, cost < 1 ? 1 : cost);
    if (count / 2 < shortest) return count;
    int64_t tasks = count / shortest;
    int64_t most = workers * (cut == FB_CUT_SHARES ? 1 : TASKS_PER_WORKER);
    if (tasks > most) tasks = most;

    switch (cut) {
    case FB_CUT_ANYWHERE: {
        if (tasks > workers) tasks -= tasks % workers;
        int64_t length = fb_divide_up(count, tasks);
        return length < LONG_TASK ? length : fb_divide_up(length, VECTOR_MULTIPLE) * VECTOR_MULTIPLE;
    }
    case FB_CUT_SUBTREES: {
        // Such blocks come out uneven, so once every worker has a share they are made finer, for it to divide.
        if (grain == 0 && tasks >= workers) {
            most = workers * TASKS_PER_WORKER;
            shortest /= 4;
        }
        int64_t length = 1;
        while (length < shortest || length < fb_divide_up(count, most)) length *= 2;
        return length;
    }
    case FB_CUT_SHARES: return fb_divide_up(count, tasks);
    }
    return count;
}

#endif
