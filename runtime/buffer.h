// A run's memory. Only the host thread touches any of this. Private to the runtime.
#ifndef FB_RUNTIME_BUFFER_H
#define FB_RUNTIME_BUFFER_H

#include "runtime/abi.h"

typedef struct FbMirror FbMirror;

// The run keeps one reference to each input's buffer, so that one is never written in place or reused.
struct FbBuffer {
    void *data;
    int64_t bytes;
    int64_t references;
    int64_t capacity;
    union {
        FbBuffer *next_spare;
        FbMirror *mirror; // of one in use, in a run that has a GPU; or NULL
    };
    FbBuffer *previous, *next; // among all of the heap's blocks
    int32_t size_class;
    int32_t offset; // of this header in its block
};

enum { FB_SIZE_CLASSES = 208, FB_PIECE_CLASS = -1 }; // a piece is in no heap; see ranks/abi.h

enum { FB_HUGE_PAGE = 2 << 20, FB_LARGEST_PAGE = 64 << 10, FB_ALWAYS_FITS = 16 << 20 };

// How far into its mapping the nth large array starts. If all began at a page, they would compete for cache sets.
static inline int32_t fb_stagger(int64_t n) { return (int32_t)(n % 8) * (4096 + 512); }

typedef struct {
    FbBuffer *spares;
    int64_t last_used; // the heap's `blocks_made` at the last release
} FbSizeClass;

// All zeros is an empty heap.
typedef struct {
    FbBuffer *blocks;
    int64_t held;  // the capacity of all blocks
    int64_t spare; // of those that nobody holds
    int64_t peak;  // the most that was in use when a block was made
    int64_t blocks_made;
    int64_t machine_memory; // 0 until it matters
    FbSizeClass classes[FB_SIZE_CLASSES];
} FbHeap;

// This process's part of its machine's. The system is asked only once, and need not be up to FB_ALWAYS_FITS.
int64_t fb_heap_machine_memory(FbHeap *heap);

// Makes every buffer a spare, whoever holds it.
void fb_heap_reclaim(FbHeap *heap);

// Frees spares, the idlest first, until the heap holds at most `limit` bytes or has none left.
void fb_heap_shrink(FbHeap *heap, int64_t limit);

// A buffer in use may leave its heap, and its `next` is then the owner's. Later, on any thread, it is destroyed or
// becomes a spare of any heap.
void fb_heap_detach(FbHeap *heap, FbBuffer *buffer);
void fb_heap_adopt(FbHeap *heap, FbBuffer *buffer);
void fb_buffer_destroy(FbBuffer *buffer);

// Gives all memory back to the system, and leaves an empty heap.
void fb_heap_clear(FbHeap *heap);

#endif
