// Readers share a lock that a fork takes alone. The fork goes first, or busy threads could keep it waiting for ever.
#include "runtime/input/fork_guard.h"

#include <pthread.h>

static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

void fb_forks_delay(void) { pthread_rwlock_rdlock(&lock); }

void fb_forks_allow(void) { pthread_rwlock_unlock(&lock); }

static void before_fork(void) { pthread_rwlock_wrlock(&lock); }

// The lock still counts the parent's waiting threads.
static void in_child(void) { lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP; }

// The C library forgets these when a shared library is unloaded.
__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(before_fork, fb_forks_allow, in_child); }
