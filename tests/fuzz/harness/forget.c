// Frees all that the compiler allocated for an input, once the entry has returned. Sanitizer builds have no collector,
// so memory would otherwise grow with every input.
//
// The linker's --wrap sends calls of NAME to __wrap_NAME, and __real_NAME is the original. The table of interned
// strings is the compiler's only lasting state, and cannot be emptied, so another stands in for it.
#include "support/memory.h"
#include "support/text.h"

#include <search.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define WRAPS(name) __asm__("__wrap_" #name)
#define ORIGINAL(name) __asm__("__real_" #name)

void *noted_allocate(size_t size) WRAPS(allocate);
void *noted_allocate_bytes(size_t size) WRAPS(allocate_bytes);
void *noted_duplicate(const void *data, size_t size) WRAPS(duplicate);
const char *noted_intern(const char *bytes, size_t length) WRAPS(intern);
int run_and_forget(const uint8_t *data, size_t size) WRAPS(LLVMFuzzerTestOneInput);

void *original_allocate(size_t size) ORIGINAL(allocate);
void *original_duplicate(const void *data, size_t size) ORIGINAL(duplicate);
int original_entry(const uint8_t *data, size_t size) ORIGINAL(LLVMFuzzerTestOneInput);

static void **blocks;
static size_t block_count, block_capacity;
static void *interned; // a tsearch() tree

static void *note(void *block) {
    if (block_count == block_capacity) {
        block_capacity = 2 * block_capacity + 1024;
        void **larger = (void **)realloc((void *)blocks, block_capacity * sizeof *blocks);
        REQUIRE(larger);
        blocks = larger;
    }
    return blocks[block_count++] = block;
}

void *noted_allocate(size_t size) { return note(original_allocate(size)); }
void *noted_allocate_bytes(size_t size) { return noted_allocate(size); }
void *noted_duplicate(const void *data, size_t size) { return note(original_duplicate(data, size)); }

static int compare_strings(const void *a, const void *b) { return strcmp(a, b); }
static void leave_string(void *string) { (void)string; }

const char *noted_intern(const char *bytes, size_t length) {
    char *copy = noted_allocate(length + 1);
    if (length) memcpy(copy, bytes, length);
    const char *const *found = (const char *const *)tsearch(copy, &interned, compare_strings);
    REQUIRE(found);
    return *found;
}

int run_and_forget(const uint8_t *data, size_t size) {
    int result = original_entry(data, size);
    tdestroy(interned, leave_string);
    interned = NULL;
    while (block_count > 0) free(blocks[--block_count]);
    return result;
}
