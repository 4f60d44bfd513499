// The types that the headers of all Floatyboat programs share.
#ifndef FLOATYBOAT_TYPES_1
#define FLOATYBOAT_TYPES_1

#include <stdbool.h>
#include <stdint.h>

// A call's status, which is the `floatyboat` command's exit status.
enum {
    FLOATYBOAT_OK = 0,
    FLOATYBOAT_BAD_INPUT = 3, // an input or an option does not fit the program
    FLOATYBOAT_RUN_FAILED = 4 // an index, a length, an assert, or memory
};

// A zero takes the default. Neither can change an exact or replay result.
typedef struct {
    int workers;   // threads; by default $FLOATYBOAT_WORKERS, or the cores that the process may use
    int64_t grain; // the fewest elements worth a task
} floatyboat_options;

// Text i is the UTF-8 bytes from starts[i] up to starts[i + 1].
typedef struct {
    int64_t count;
    const int64_t *starts;
    const char *bytes;
} floatyboat_labels;

#endif
