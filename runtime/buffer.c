// Counted buffers, and the cache that lets a loop reuse them.
//
// Sizes are rounded up to classes, four to each doubling, and a released buffer goes on its class's list of spares, so
// the common allocation is one pop. Only a miss asks the system, and it first frees the spares of the classes that
// have been idle longest, until the heap is within a bound set by the program's own peak. Memory therefore does not
// grow with the number of steps, however the sizes wander. All blocks are on one list, by which a failed run is undone.
#include "runtime/buffer.h"

#include "runtime/device/residence.h"
#include "runtime/machine.h"
#include "runtime/ranks/ranks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define FB_ADDRESS_SANITIZER
#endif
#endif

// AddressSanitizer sees only whole blocks, so it is told which part of each may be touched.
#if defined(__SANITIZE_ADDRESS__) || defined(FB_ADDRESS_SANITIZER)
#include <sanitizer/asan_interface.h>
enum { RED_ZONE = 64 };
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
enum { RED_ZONE = 0 };
#endif

enum {
    ALIGNMENT = 64,
    HEADER = ALIGNMENT + RED_ZONE,
    ALWAYS_SPARE = 8 << 20,
};
#define LARGEST_BUFFER (INT64_C(1) << 56)

_Static_assert(sizeof(FbBuffer) <= ALIGNMENT, "the header must fit in front of the aligned elements");

// Classes 0 to 3 hold 64, 128, 192 and 256 bytes; then come 320, 384, 448, 512, 640, ...
static int class_of(int64_t bytes) {
    if (bytes <= 256) return bytes == 0 ? 0 : (int)((bytes - 1) / 64);
    int top = 63 - __builtin_clzll((uint64_t)(bytes - 1));
    return 4 * (top - 8) + (int)((bytes - 1) >> (top - 2));
}

static int64_t capacity_of(int size_class) {
    if (size_class < 4) return INT64_C(64) * (size_class + 1);
    return (int64_t)(size_class % 4 + 5) << (size_class / 4 + 5);
}

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

static size_t mapped_size(int64_t offset, int64_t capacity) {
    return round_up((size_t)(offset + HEADER + capacity), FB_LARGEST_PAGE);
}

// The kernel uses huge pages only where they are aligned, so this maps one too many and trims both ends.
static char *map_aligned(size_t size) {
    char *wide = mmap(NULL, size + FB_HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wide == MAP_FAILED) return NULL;
    size_t lead = round_up((uintptr_t)wide, FB_HUGE_PAGE) - (uintptr_t)wide;
    if (lead > 0) munmap(wide, lead);
    munmap(wide + lead + size, FB_HUGE_PAGE - lead);
    madvise(wide + lead, size, MADV_HUGEPAGE);
    return wide + lead;
}

static void attach(FbHeap *heap, FbBuffer *buffer) {
    buffer->previous = NULL;
    buffer->next = heap->blocks;
    if (heap->blocks) heap->blocks->previous = buffer;
    heap->blocks = buffer;
    heap->held += buffer->capacity;
}

void fb_heap_detach(FbHeap *heap, FbBuffer *buffer) {
    *(buffer->previous ? &buffer->previous->next : &heap->blocks) = buffer->next;
    if (buffer->next) buffer->next->previous = buffer->previous;
    heap->held -= buffer->capacity;
}

static FbBuffer *block_new(FbHeap *heap, int size_class) {
    int64_t capacity = capacity_of(size_class);
    bool mapped = capacity >= FB_HUGE_PAGE;
    int32_t offset = mapped ? fb_stagger(heap->blocks_made) : 0;
    char *block =
        mapped ? map_aligned(mapped_size(offset, capacity)) : aligned_alloc(ALIGNMENT, (size_t)(HEADER + capacity));
    if (!block) return NULL;

    FbBuffer *buffer = (FbBuffer *)(block + offset);
    *buffer =
        (FbBuffer){.data = block + offset + HEADER, .capacity = capacity, .size_class = size_class, .offset = offset};
    ASAN_POISON_MEMORY_REGION(block + offset + ALIGNMENT, (size_t)(RED_ZONE + capacity));
    attach(heap, buffer);
    heap->blocks_made++;
    if (heap->held - heap->spare > heap->peak) heap->peak = heap->held - heap->spare;
    return buffer;
}

void fb_buffer_destroy(FbBuffer *buffer) {
    ASAN_UNPOISON_MEMORY_REGION(buffer, (size_t)(HEADER + buffer->capacity));
    if (buffer->capacity >= FB_HUGE_PAGE) {
        munmap((char *)buffer - buffer->offset, mapped_size(buffer->offset, buffer->capacity));
    } else {
        free(buffer);
    }
}

static void spare_push(FbHeap *heap, FbBuffer *buffer) {
    FbSizeClass *list = &heap->classes[buffer->size_class];
    buffer->next_spare = list->spares;
    list->spares = buffer;
    list->last_used = heap->blocks_made;
    heap->spare += buffer->capacity;
    ASAN_POISON_MEMORY_REGION(buffer->data, (size_t)buffer->capacity);
}

static FbBuffer *spare_pop(FbHeap *heap, FbSizeClass *list) {
    FbBuffer *buffer = list->spares;
    list->spares = buffer->next_spare;
    heap->spare -= buffer->capacity;
    return buffer;
}

void fb_heap_adopt(FbHeap *heap, FbBuffer *buffer) {
    attach(heap, buffer);
    buffer->references = 0;
    spare_push(heap, buffer);
}

void fb_heap_shrink(FbHeap *heap, int64_t limit) {
    while (heap->held > limit) {
        FbSizeClass *idlest = NULL;
        for (FbSizeClass *list = heap->classes; list < heap->classes + FB_SIZE_CLASSES; list++) {
            if (list->spares && (!idlest || list->last_used < idlest->last_used)) idlest = list;
        }
        if (!idlest) return;

        FbBuffer *buffer = spare_pop(heap, idlest);
        fb_heap_detach(heap, buffer);
        fb_buffer_destroy(buffer);
    }
}

int64_t fb_heap_machine_memory(FbHeap *heap) {
    if (heap->machine_memory == 0) heap->machine_memory = fb_machine_memory() / fb_ranks_nearby();
    return heap->machine_memory;
}

// Linux promises more than it has and kills the process when the pages are touched. A message is better.
static bool fits_machine(FbHeap *heap, int64_t bytes) {
    if (heap->held + bytes <= FB_ALWAYS_FITS || heap->held + bytes <= fb_heap_machine_memory(heap)) return true;

    fb_heap_shrink(heap, 0);
    for (const FbBuffer *buffer = heap->blocks; buffer; buffer = buffer->next) bytes += buffer->bytes;
    return bytes <= heap->machine_memory;
}

// A program whose phases use different sizes needs more than its peak to run without misses. It may have twice as
// much, so long as the extra is a small part of the machine.
static int64_t heap_limit(const FbHeap *heap, int64_t capacity) {
    int64_t wanted = heap->held - heap->spare + capacity;
    int64_t peak = wanted > heap->peak ? wanted : heap->peak;
    int64_t extra = heap->machine_memory > 0 && peak > heap->machine_memory / 16 ? heap->machine_memory / 16 : peak;
    return peak + extra + ALWAYS_SPARE;
}

__attribute__((noinline)) static FbBuffer *miss(FbHeap *heap, int size_class, int64_t bytes) {
    if (!fits_machine(heap, bytes)) return NULL;
    int64_t capacity = capacity_of(size_class);
    fb_heap_shrink(heap, heap_limit(heap, capacity) - capacity);
    FbBuffer *buffer = block_new(heap, size_class);
    if (buffer) return buffer;

    fb_heap_shrink(heap, 0);
    return block_new(heap, size_class);
}

static FbBuffer *no_room(FbTask *task, int64_t bytes, int64_t site) {
    task->failure = (FbFailure){.kind = FB_FAILURE_MEMORY, .site = site, .values = {bytes}};
    return NULL;
}

FbBuffer *fb_buffer_new(FbTask *task, int64_t count, int64_t element_size, int64_t site) {
    int64_t bytes = 0;
    if (count < 0 || __builtin_mul_overflow(count, element_size, &bytes)) return no_room(task, -1, site);
    if (bytes > LARGEST_BUFFER) return no_room(task, bytes, site);

    FbHeap *heap = &task->run->heap;
    int size_class = class_of(bytes + RED_ZONE);
    FbSizeClass *list = &heap->classes[size_class];
    FbBuffer *buffer = list->spares ? spare_pop(heap, list) : miss(heap, size_class, bytes);
    if (!buffer) return no_room(task, bytes, site);

    buffer->bytes = bytes;
    buffer->references = 1;
    buffer->mirror = NULL;
    ASAN_UNPOISON_MEMORY_REGION(buffer->data, (size_t)bytes);
    return buffer;
}

FbBuffer *fb_buffer_try(FbTask *task, int64_t count, int64_t element_size) {
    FbFailure before = task->failure;
    FbBuffer *buffer = fb_buffer_new(task, count, element_size, -1);
    task->failure = before;
    return buffer ? buffer : fb_buffer_new(task, 0, element_size, -1);
}

int64_t fb_buffer_bytes(FbTask *task, FbBuffer *buffer) {
    (void)task;
    return buffer->bytes;
}

void *fb_buffer_data(FbTask *task, FbBuffer *buffer) {
    (void)task;
    return buffer->data;
}

void fb_buffer_retain(FbTask *task, FbBuffer *buffer) {
    (void)task;
    if (buffer) buffer->references++;
}

void fb_buffer_release(FbTask *task, FbBuffer *buffer) {
    if (!buffer || --buffer->references > 0 || buffer->size_class == FB_PIECE_CLASS) return;
    if (buffer->mirror) fb_mirror_drop(buffer);
    spare_push(&task->run->heap, buffer);
}

FbBuffer *fb_buffer_unshare(FbTask *task, FbBuffer *buffer, int64_t site) {
    if (buffer->references == 1) return buffer;
    FbBuffer *copy = fb_buffer_new(task, buffer->bytes, 1, site);
    if (!copy) return NULL;
    if (!task->run->residence) memcpy(copy->data, buffer->data, (size_t)buffer->bytes);
    if (task->run->residence && fb_device_copy(task, copy->data, buffer->data, buffer->bytes) != 0) return NULL;
    buffer->references--;
    return copy;
}

void fb_heap_reclaim(FbHeap *heap) {
    for (FbBuffer *buffer = heap->blocks; buffer; buffer = buffer->next) {
        if (buffer->references == 0) continue;
        buffer->references = 0;
        spare_push(heap, buffer);
    }
}

void fb_heap_clear(FbHeap *heap) {
    while (heap->blocks) {
        FbBuffer *buffer = heap->blocks;
        heap->blocks = buffer->next;
        fb_buffer_destroy(buffer);
    }
    *heap = (FbHeap){0};
}
