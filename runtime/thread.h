// Starts the runtime's threads.
#ifndef FB_RUNTIME_THREAD_H
#define FB_RUNTIME_THREAD_H

#include <pthread.h>
#include <stdbool.h>

bool fb_thread_start(pthread_t *thread, size_t stack_size, void *(*routine)(void *), void *argument);

#endif
