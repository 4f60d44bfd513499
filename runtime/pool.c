// A persistent pool of threads that share out the tasks of one launch at a time.
//
// The host deals each worker a contiguous range of tickets, in one atomic word. A worker takes tickets from the front
// of its own range, so launches of the same shape put the same data in the same core's cache; when that is empty it
// takes from the back of the others'. The launch ends when every ticket is done, not when every worker has reported, so
// the host never waits for a thread that is asleep or has lost its core.
//
// That leaves workers looking for tickets after a launch has ended, even while the next is being dealt. It is safe
// because a worker reads the launch's description only once it has won a ticket, and the launch cannot end before that
// ticket is counted as done.
#include "runtime/pool.h"

#include "runtime/machine.h"
#include "runtime/task.h"
#include "runtime/thread.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CACHE_LINE = 128, // processors fetch lines in pairs
    STACK_SIZE = 16 << 20,
    MOST_TICKETS = 1 << 16, // beyond that, a ticket stands for several tasks
    SPIN_NANOSECONDS = 100000,
    YIELD_NANOSECONDS = 10000,
};

typedef struct {
    alignas(CACHE_LINE) _Atomic uint64_t tickets; // the next in the low half, the end in the high half
    atomic_bool asleep;

    alignas(CACHE_LINE) FbTask task;
    int64_t failed_task; // which one `task.failure` is about, or -1
    FbPool *pool;
    int index;
    sem_t alarm;
    pthread_t thread;
} Worker;

struct FbPool {
    FbKernel *kernel;
    const void *captures;
    int64_t count, length, tasks, tasks_per_ticket;
    _Atomic int64_t lowest_failed;
    atomic_int dealt; // how many workers were given tickets

    alignas(CACHE_LINE) _Atomic int64_t tickets_left;

    alignas(CACHE_LINE) atomic_bool stopping;
    atomic_bool crowded; // more threads than cores: one that spins would be holding up one that works
    int capacity, started, cores;
    pid_t process;
    Worker workers[];
};

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static bool holds_tickets(uint64_t range) { return (uint32_t)range < range >> 32; }

static int64_t take_ticket(Worker *owner, bool from_front) {
    uint64_t range = atomic_load_explicit(&owner->tickets, memory_order_relaxed);
    while (holds_tickets(range)) {
        uint64_t rest = from_front ? range + 1 : range - (UINT64_C(1) << 32);
        if (atomic_compare_exchange_weak(&owner->tickets, &range, rest)) {
            return from_front ? (uint32_t)range : (int64_t)(rest >> 32);
        }
    }
    return -1;
}

// A worker runs nothing above its own failure, so the one that it holds is always its lowest.
static void run_ticket(FbPool *pool, Worker *worker, int64_t ticket) {
    int64_t first = ticket * pool->tasks_per_ticket;
    int64_t last = first + least(pool->tasks_per_ticket, pool->tasks - first);
    for (int64_t task = first; task < last; task++) {
        int64_t lowest = atomic_load_explicit(&pool->lowest_failed, memory_order_relaxed);
        if (task > lowest) return;
        int64_t begin = task * pool->length;
        int64_t end = begin + least(pool->length, pool->count - begin);
        if (pool->kernel(&worker->task, pool->captures, begin, end, worker->index) == 0) continue;

        worker->failed_task = task;
        while (task < lowest && !atomic_compare_exchange_weak(&pool->lowest_failed, &lowest, task)) continue;
    }
}

// Whoever clears `asleep` owes the sleeper one post.
static void wake(Worker *worker) {
    if (atomic_load(&worker->asleep) && atomic_exchange(&worker->asleep, false)) sem_post(&worker->alarm);
}

static void work(FbPool *pool, Worker *worker) {
    int64_t done = 0;
    for (int64_t ticket = 0; (ticket = take_ticket(worker, true)) >= 0; done++) run_ticket(pool, worker, ticket);

    int dealt = atomic_load_explicit(&pool->dealt, memory_order_relaxed);
    for (int step = 1; step < dealt; step++) {
        Worker *other = &pool->workers[(worker->index + step) % dealt];
        for (int64_t ticket = 0; (ticket = take_ticket(other, false)) >= 0; done++) run_ticket(pool, worker, ticket);
    }
    if (done > 0 && atomic_fetch_sub(&pool->tickets_left, done) == done) wake(&pool->workers[0]);
}

// The host waits for its launch to end, and the others for a new one.
static bool is_ready(FbPool *pool, Worker *worker) {
    if (worker->index == 0) return atomic_load(&pool->tickets_left) == 0;
    return holds_tickets(atomic_load(&worker->tickets)) || atomic_load(&pool->stopping);
}

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

// Other processes may want the cores too, so all but the first moments of a spin offer the core to them.
static bool spin(FbPool *pool, Worker *worker) {
    if (atomic_load_explicit(&pool->crowded, memory_order_relaxed)) return false;
    for (int64_t start = 0;;) {
        for (int i = 0; i < 64; i++) {
            if (is_ready(pool, worker)) return true;
            relax();
        }
        int64_t now = fb_nanoseconds();
        if (start == 0) start = now;
        if (now - start > SPIN_NANOSECONDS) return false;
        if (now - start > YIELD_NANOSECONDS) sched_yield();
    }
}

// A sleeper announces itself and then looks again, while a waker changes the state and then looks for sleepers. Both
// are sequentially consistent, so one of them sees the other.
static void await(FbPool *pool, Worker *worker) {
    while (!is_ready(pool, worker) && !spin(pool, worker)) {
        atomic_store(&worker->asleep, true);
        if (is_ready(pool, worker) && atomic_exchange(&worker->asleep, false)) return;
        while (sem_wait(&worker->alarm) != 0) continue;
    }
}

static void *worker_main(void *argument) {
    Worker *worker = argument;
    FbPool *pool = worker->pool;
    fesetenv(FE_DFL_ENV);
    for (;;) {
        await(pool, worker);
        if (atomic_load(&pool->stopping)) return NULL;
        work(pool, worker);
    }
}

static void grow(FbPool *pool, FbRun *run, int64_t wanted) {
    while (pool->started < least(wanted, pool->capacity)) {
        Worker *worker = &pool->workers[pool->started];
        worker->task.run = run;
        worker->failed_task = -1;
        worker->pool = pool;
        worker->index = pool->started;
        sem_init(&worker->alarm, 0, 0);
        atomic_store(&pool->crowded, pool->started >= pool->cores);
        if (worker->index == 0 || fb_thread_start(&worker->thread, STACK_SIZE, worker_main, worker)) {
            pool->started++;
        } else {
            sem_destroy(&worker->alarm);
            pool->capacity = pool->started;
        }
    }
}

static int32_t collect_failure(FbPool *pool, FbTask *host) {
    int64_t lowest = atomic_load_explicit(&pool->lowest_failed, memory_order_relaxed);
    if (lowest == INT64_MAX) return 0;
    for (Worker *worker = pool->workers; worker < pool->workers + pool->started; worker++) {
        if (worker->failed_task == lowest) host->failure = worker->task.failure;
        worker->failed_task = -1;
    }
    atomic_store(&pool->lowest_failed, INT64_MAX);
    return 1;
}

int32_t fb_pool_launch(FbPool *pool, FbTask *host, FbKernel *kernel, const void *captures, int64_t count,
                       int64_t length) {
    int64_t tasks = (count - 1) / length + 1;
    int64_t tasks_per_ticket = (tasks - 1) / MOST_TICKETS + 1;
    int64_t tickets = (tasks - 1) / tasks_per_ticket + 1;
    grow(pool, host->run, tickets);
    int dealt = (int)least(tickets, pool->started);

    pool->kernel = kernel;
    pool->captures = captures;
    pool->count = count;
    pool->length = length;
    pool->tasks = tasks;
    pool->tasks_per_ticket = tasks_per_ticket;
    atomic_store_explicit(&pool->dealt, dealt, memory_order_relaxed);
    atomic_store_explicit(&pool->tickets_left, tickets, memory_order_relaxed);
    for (int i = 0; i < dealt; i++) {
        uint64_t first = (uint64_t)(tickets * i / dealt), end = (uint64_t)(tickets * (i + 1) / dealt);
        atomic_store(&pool->workers[i].tickets, end << 32 | first);
    }
    for (int i = 1; i < dealt; i++) wake(&pool->workers[i]);

    work(pool, &pool->workers[0]);
    await(pool, &pool->workers[0]);
    return collect_failure(pool, host);
}

FbPool *fb_pool_new(int workers) {
    size_t size = sizeof(FbPool) + (size_t)workers * sizeof(Worker);
    FbPool *pool = aligned_alloc(CACHE_LINE, size);
    if (!pool) return NULL;
    memset(pool, 0, size);
    atomic_init(&pool->lowest_failed, INT64_MAX);
    pool->capacity = workers;
    pool->cores = fb_machine_cores();
    pool->process = getpid();
    return pool;
}

int fb_pool_workers(const FbPool *pool) { return pool->capacity; }

bool fb_pool_is_inherited(const FbPool *pool) { return pool->process != getpid(); }

void fb_pool_free(FbPool *pool) {
    if (pool && !fb_pool_is_inherited(pool)) {
        atomic_store(&pool->stopping, true);
        for (int i = 1; i < pool->started; i++) wake(&pool->workers[i]);
        for (int i = 1; i < pool->started; i++) pthread_join(pool->workers[i].thread, NULL);
        for (int i = 0; i < pool->started; i++) sem_destroy(&pool->workers[i].alarm);
    }
    free(pool);
}
