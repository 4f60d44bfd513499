// cmake/embed_runtime.cmake links libarchive's way out to give_up(), which jumps back to the thread's last attempt. The
// attempts are in a list, since the C library itself exits if it has no memory for a loaded library's thread-locals.
#include "runtime/input/archive_guard.h"

#include <pthread.h>
#include <setjmp.h>

typedef struct Attempt {
    struct Attempt *earlier;
    pthread_t thread;
    jmp_buf start;
} Attempt;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Attempt *latest;

// With the lock held.
static Attempt **own_attempt(void) {
    Attempt **link = &latest;
    while (!pthread_equal((*link)->thread, pthread_self())) link = &(*link)->earlier;
    return link;
}

_Noreturn void give_up(int status, const char *why) __asm__("__wrap___archive_errx");

void give_up(int status, const char *why) {
    (void)status, (void)why;
    pthread_mutex_lock(&lock);
    Attempt *attempt = *own_attempt();
    pthread_mutex_unlock(&lock);
    longjmp(attempt->start, 1);
}

static bool run_from(Attempt *attempt, bool (*work)(void *context), void *context, FbError *error) {
    if (setjmp(attempt->start)) return fb_error_no_memory(error);
    return work(context);
}

bool fb_archive_attempt(bool (*work)(void *context), void *context, FbError *error) {
    pthread_mutex_lock(&lock);
    Attempt attempt = {.earlier = latest, .thread = pthread_self()};
    latest = &attempt;
    pthread_mutex_unlock(&lock);

    bool ok = run_from(&attempt, work, context, error);

    pthread_mutex_lock(&lock);
    *own_attempt() = attempt.earlier;
    pthread_mutex_unlock(&lock);
    return ok;
}
