// A full vector moves to a block twice the size. The old block is left as it was, for whoever is still reading it.
#include "support/vector.h"

#include "support/memory.h"

#include <limits.h>
#include <string.h>

void *vector_reserve(void *items, int count, int *capacity, size_t item_size) {
    if (count < *capacity) return items;
    REQUIRE(count <= INT_MAX / 2);
    *capacity = count ? 2 * count : 2;
    void *larger = allocate((size_t)*capacity * item_size);
    return count ? memcpy(larger, items, (size_t)count * item_size) : larger;
}
