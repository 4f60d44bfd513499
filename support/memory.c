// Allocation through the Boehm collector, and the deep stack that the compiler runs on.
//
// The collector knows only the thread that first allocates and the one that run_with_collector() starts. The runtime's
// workers are never stopped or scanned, so they must not hold collected memory.
//
// Sanitizers keep locals where the collector does not look, so their builds use calloc and free nothing.
#include "support/memory.h"

#include "runtime/types.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { LARGEST_STACK = 1 << 30, SMALLEST_STACK = 8 << 20 };

static _Noreturn void out_of_memory(void) {
    fputs("floatyboat: error: the compiler ran out of memory\n", stderr);
    _Exit(FB_RUN_FAILED);
}

#ifdef FLOATYBOAT_NO_COLLECTOR

#ifdef FLOATYBOAT_LEAK_CHECK
#include <sanitizer/lsan_interface.h>

// Our Vulkan instance lasts to the end, and on the way out the validation layer drops what it knows of it. lavapipe
// keeps a few blocks of its own; an object of ours that is left on a device is that layer's to find.
const char *__lsan_default_suppressions(void) { return "leak:libVkLayer_khronos_validation\nleak:libvulkan_lvp.so"; }
const char *__lsan_default_options(void) { return "print_suppressions=0"; }
#endif

static void start_collector(void) {}

void *allocate(size_t size) {
    void *block = calloc(1, size ? size : 1);
    if (!block) out_of_memory();
#ifdef FLOATYBOAT_LEAK_CHECK
    __lsan_ignore_object(block); // leaks in the runtime are still found
#endif
    return block;
}

void *allocate_bytes(size_t size) { return allocate(size); }

static void wait_for(pthread_t thread) { pthread_join(thread, NULL); }

#else

#define GC_THREADS // makes pthread_create() below register its thread
#include <gc/gc.h>
#include <sys/mman.h>

enum { BYTES_BETWEEN_COLLECTIONS = 1 << 30, BYTES_BETWEEN_REVIEWS = 8 << 20, HUGE_PAGE = 2 << 20 };

static size_t unreviewed_bytes;
static bool is_started;

static void start_collector(void) {
    if (is_started) return;
    is_started = true;

    // The collector would otherwise assume that it starts on the process's first thread.
    struct GC_stack_base stack;
    if (GC_get_stack_base(&stack) == GC_SUCCESS) GC_set_stackbottom(NULL, &stack);

    GC_set_all_interior_pointers(1);
    GC_set_markers_count(1);
    GC_set_warn_proc(GC_ignore_warn_proc);

    // Most of what a compiler allocates stays alive. So few programs within the limits are ever collected, and beyond
    // that the heap is collected each time that it triples.
    GC_set_dont_precollect(1);
    GC_set_min_bytes_allocd(BYTES_BETWEEN_COLLECTIONS);
    GC_set_free_space_divisor(1);

    // Near the end of memory, collect before giving up.
    GC_set_max_retries(1);
    GC_INIT();
}

// Faulting a large heap in, a small page at a time, takes longer than compiling. The collector cannot be asked for huge
// pages, but it can be made to grow by a block that is marked for them and handed back untouched. A small program never
// gets here, and if any of this fails the heap grows as usual.
static void review_heap(size_t size) {
    unreviewed_bytes = 0;
    size_t needed = size + BYTES_BETWEEN_REVIEWS;
    if (size < HUGE_PAGE && GC_get_free_bytes() >= 2 * needed) return;
    size_t length = size + 4 * (size_t)BYTES_BETWEEN_REVIEWS;
    char *block = GC_MALLOC_ATOMIC_IGNORE_OFF_PAGE(length);
    if (!block) return;
    size_t lead = -(uintptr_t)block % HUGE_PAGE;
    madvise(block + lead, length - lead, MADV_HUGEPAGE);
    GC_FREE(block);
}

static void prepare_for(size_t size) {
    start_collector();
    unreviewed_bytes += size;
    if (unreviewed_bytes >= BYTES_BETWEEN_REVIEWS) review_heap(size);
}

void *allocate(size_t size) {
    prepare_for(size);
    void *block = GC_MALLOC(size);
    if (!block) out_of_memory();
    return block;
}

void *allocate_bytes(size_t size) {
    prepare_for(size);
    void *block = GC_MALLOC_ATOMIC(size);
    if (!block) out_of_memory();
    return memset(block, 0, size);
}

static void *join(void *thread) {
    pthread_join(*(pthread_t *)thread, NULL);
    return NULL;
}

// A thread that has declared itself blocked need not be stopped by a signal at each collection.
static void wait_for(pthread_t thread) { GC_do_blocking(join, &thread); }

#endif

void *duplicate(const void *data, size_t size) {
    void *copy = allocate(size);
    return size ? memcpy(copy, data, size) : copy;
}

typedef struct {
    int (*body)(void *);
    void *argument;
    int result;
} Call;

static void *make_call(void *pointer) {
    Call *call = pointer;
    call->result = call->body(call->argument);
    return NULL;
}

// A stack's pages are committed as they are touched, but all of it counts against a limit on address space.
static size_t affordable_stack(void) {
    struct rlimit limit;
    size_t size = LARGEST_STACK;
    if (getrlimit(RLIMIT_AS, &limit) != 0) return size;
    while (size > SMALLEST_STACK && size > limit.rlim_cur / 4) size /= 2;
    return size;
}

static bool start_thread(pthread_t *thread, size_t stack_size, Call *call) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return false;
    bool started = pthread_attr_setstacksize(&attributes, stack_size) == 0 &&
                   pthread_create(thread, &attributes, make_call, call) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

int run_with_collector(int (*body)(void *), void *argument) {
    start_collector();
    Call call = {body, argument, 0};
    for (size_t size = affordable_stack(); size >= SMALLEST_STACK; size /= 2) {
        pthread_t thread;
        if (!start_thread(&thread, size, &call)) continue;
        wait_for(thread);
        return call.result;
    }
    return body(argument);
}

void internal_error(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "floatyboat: internal error at %s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    fputs("\nThis is a fault of the compiler, not of your program. Please report it.\n", stderr);
    va_end(arguments);
    fflush(stderr);
    abort();
}
