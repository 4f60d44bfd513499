// The compiler's memory. It is collected, so nothing is freed by hand; running out ends the process with a message.
#ifndef FB_SUPPORT_MEMORY_H
#define FB_SUPPORT_MEMORY_H

#include <stddef.h>

// Starts the collector and runs `body` on a stack deep enough for any program within the compiler's limits.
int run_with_collector(int (*body)(void *), void *argument);

void *allocate(size_t size);       // cleared
void *allocate_bytes(size_t size); // cleared, and never searched for pointers
void *duplicate(const void *data, size_t size);

#define NEW(Type) ((Type *)allocate(sizeof(Type)))
#define NEW_ARRAY(Type, count) ((Type *)allocate(sizeof(Type) * (size_t)(count)))

// A fault of the compiler, never of the user's program: says so, and aborts.
_Noreturn void internal_error(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define BUG(...) internal_error(__FILE__, __LINE__, __VA_ARGS__)
#define REQUIRE(condition) ((condition) ? (void)0 : BUG("%s", #condition))

#endif
