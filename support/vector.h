// Growable arrays. A zeroed one is empty.
#ifndef FB_SUPPORT_VECTOR_H
#define FB_SUPPORT_VECTOR_H

#include <stddef.h>

#define VECTOR(Type)                                                                                                   \
    struct {                                                                                                           \
        Type *items;                                                                                                   \
        int count, capacity;                                                                                           \
    }

// Returns `items`, moved to a larger block if it has no room for one more.
void *vector_reserve(void *items, int count, int *capacity, size_t item_size);

// `item` is evaluated first, so it may itself push to the vector.
#define PUSH(vector, ...)                                                                                              \
    do {                                                                                                               \
        __typeof__(*(vector).items) pushed_ = (__VA_ARGS__);                                                           \
        (vector).items = (__typeof__((vector).items))vector_reserve((void *)(vector).items, (vector).count,            \
                                                                    &(vector).capacity, sizeof pushed_);               \
        (vector).items[(vector).count++] = pushed_;                                                                    \
    } while (0)

// Starts a vector in a local array, so that a short one allocates nothing. It must not outlive the array.
#define STARTING_IN(array) {(array), 0, COUNT_OF(array)}

#define LAST(vector) ((vector).items[(vector).count - 1])
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

#endif
