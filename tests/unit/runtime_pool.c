// Cutting work into tasks, and the pool that runs them. tests/pool_stress.c looks for races.
#include "runtime/task.h"
#include "tests/unit/runtime_fixture.h"

#include <fenv.h>
#include <float.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(runtime_pool, .timeout = 120);

static int64_t length_for(int workers, int64_t grain, int64_t count, int64_t cost, FbCut cut) {
    FbRun run = {.workers = workers, .grain = grain};
    return fb_task_length(&(FbTask){.run = &run}, count, cost, cut);
}

Test(runtime_pool, task_lengths) {
    for (FbCut cut = FB_CUT_ANYWHERE; cut <= FB_CUT_SHARES; cut++) {
        cr_expect_eq(length_for(1, 1, 1000000, 100, cut), 1000000);
        cr_expect_eq(length_for(4, 0, 0, 1, cut), 1);
        cr_expect_eq(length_for(4, 0, 65535, 1, cut), 65535);
        cr_expect_eq(length_for(4, 0, 65536, 1, cut), 32768);
        cr_expect_eq(length_for(4, 0, 2, INT64_MAX, cut), 1);
        cr_expect_eq(length_for(3, 1, 3, 1, cut), 1);
        cr_expect_eq(length_for(4, 100, 199, INT64_MAX, cut), 199);
    }
    cr_expect_eq(length_for(4, 0, 10000000, 1, FB_CUT_ANYWHERE), 312512);
    cr_expect_eq(length_for(4, 0, 10000000, 1, FB_CUT_SUBTREES), 524288);
    cr_expect_eq(length_for(3, 0, 10000000, 1, FB_CUT_SHARES), 3333334);
    cr_expect_eq(length_for(4, 100, 250, 1, FB_CUT_SUBTREES), 128);
    cr_expect_eq(length_for(2, 0, INT64_MAX, INT64_MAX, FB_CUT_SUBTREES), INT64_C(1) << 59);
}

enum { MOST_INDICES = 200000 };
static int visits[MOST_INDICES];

static int32_t visit(FbTask *task, const void *captures, int64_t begin, int64_t end, int64_t worker) {
    int64_t length = *(const int64_t *)captures;
    for (int64_t i = begin; i < end; i++) visits[i]++;
    return begin % length != 0 || end - begin > length || worker >= fb_workers(task);
}

static bool covers(FbTask *task, int64_t count, int64_t length) {
    memset(visits, 0, sizeof visits);
    if (fb_launch(task, visit, &length, count, length) != 0) return false;
    for (int64_t i = 0; i < MOST_INDICES; i++) {
        if (visits[i] != (i < count)) return false;
    }
    return true;
}

static int32_t cover_many(FbTask *task, const void *context) {
    (void)context;
    return !covers(task, 2, 1) || !covers(task, 1000, 7) || !covers(task, MOST_INDICES - 1, 1);
}

Test(runtime_pool, each_index_is_visited_once) {
    for (int workers = 1; workers <= 9; workers += 2) as_host(workers, 0, cover_many);
}

static int32_t single_tasks(FbTask *task, const void *context) {
    (void)context;
    return !covers(task, 0, 1) || !covers(task, 5, 5) || !covers(task, 5, INT64_MAX) || task->run->pool != NULL;
}

Test(runtime_pool, single_tasks_start_no_thread) { as_host(4, 0, single_tasks); }

static atomic_int arrived;

// Returns only once `count` tasks have got here, which takes as many threads.
static void meet(int count) {
    arrived++;
    while (arrived < count) sched_yield();
}

// Whoever takes the first task is held there until the others are all done, those dealt to it included.
static int32_t hold_first(FbTask *task, const void *captures, int64_t begin, int64_t end, int64_t worker) {
    (void)task, (void)captures, (void)end, (void)worker;
    meet(begin == 0 ? 20 : 0);
    return 0;
}

static int32_t launch_held(FbTask *task, const void *context) { return fb_launch(task, hold_first, context, 20, 1); }

Test(runtime_pool, idle_workers_take_over) { as_host(2, 0, launch_held); }

// Tasks 1 to 3 all fail, the lowest last.
static int32_t fail_downwards(FbTask *task, const void *captures, int64_t begin, int64_t end, int64_t worker) {
    (void)captures, (void)end, (void)worker;
    meet(4);
    if (begin == 0) return 0;
    usleep((useconds_t)(3 - begin) * 5000);
    fb_fail(task, 0, begin, 0, 0, 0);
    return 1;
}

static int32_t launch_failing(FbTask *task, const void *context) {
    cr_expect_eq(fb_launch(task, fail_downwards, context, 4, 1), 1);
    cr_expect_eq(task->failure.values[0], 1);
    return cover_many(task, context);
}

Test(runtime_pool, the_lowest_failure_is_kept_and_then_forgotten) { as_host(4, 0, launch_failing); }

static int32_t check_thread(FbTask *task, const void *captures, int64_t begin, int64_t end, int64_t worker) {
    (void)task, (void)captures, (void)begin, (void)end;
    meet(3);
    volatile double one = 1, tiny = DBL_MIN;
    volatile double half = tiny / 2;
    if (one + tiny != 1 || half * 2 != DBL_MIN) return 1;
    if (worker == 0) return 0;

    pthread_attr_t attributes;
    size_t stack = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstacksize(&attributes, &stack);
    pthread_attr_destroy(&attributes);
    return stack < 8 << 20;
}

static int32_t check_threads(FbTask *task, const void *context) { return fb_launch(task, check_thread, context, 3, 1); }

Test(runtime_pool, threads_have_the_default_mode_and_a_large_stack) {
    fesetround(FE_UPWARD);
#if defined(__x86_64__)
    const unsigned flush_to_zero = 0x8040;
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | flush_to_zero);
#endif
    as_host(3, 0, check_threads);
    cr_expect_eq(fegetround(), FE_UPWARD);
#if defined(__x86_64__)
    cr_expect_eq(__builtin_ia32_stmxcsr() & flush_to_zero, flush_to_zero);
#endif
}

// ThreadSanitizer ends a child that starts threads.
#if !defined(__SANITIZE_THREAD__)
Test(runtime_pool, a_run_works_after_fork) {
    FbError error;
    FbProgram program = {.path = "p.fb", .entry = check_threads};
    FbRun *run = fb_run_new(&program, &(FbOptions){.workers = 3}, &error);
    cr_assert(fb_run_execute(run, NULL, &error));
    usleep(50000); // a sanitizer's own locks must not be held across the fork

    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        arrived = 0;
        bool ok = fb_run_execute(run, NULL, &error);
        fb_run_free(run);
        _exit(ok ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    cr_expect_eq(status, 0);
    fb_run_free(run);
}
#endif

Test(runtime_pool, work_goes_on_without_the_threads_that_cannot_start) {
    FbError error;
    FbProgram program = {.path = "p.fb", .entry = cover_many};
    FbRun *run = fb_run_new(&program, &(FbOptions){.workers = 4}, &error);

    // Too little address space for one more stack.
    char pages[128];
    read_bytes("/proc/self/statm", pages, sizeof pages);
    struct rlimit before;
    getrlimit(RLIMIT_AS, &before);
    rlim_t used = strtoull(pages, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
    setrlimit(RLIMIT_AS, &(struct rlimit){used + (12 << 20), before.rlim_max});
    bool ok = fb_run_execute(run, NULL, &error);
    setrlimit(RLIMIT_AS, &before);

    cr_expect(ok);
    cr_expect_eq(fb_run_report(run).workers, 1);
    cr_expect_eq(fb_run_report(run).host_kernels, 3);
    fb_run_free(run);
}
