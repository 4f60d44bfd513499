// What passes between the compiler and an emitted file that it has loaded. Both sides compile this text.
#ifndef FB_CODEGEN_C_BACKEND_CALL_H
#define FB_CODEGEN_C_BACKEND_CALL_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    void *data;
    int64_t bytes, shape[9];
    bool is_given;
} FbBackendArray;

typedef struct {
    int workers; // becomes 1 if the file was compiled without OpenMP
    int64_t grain;
    FbBackendArray *inputs, *outputs;

    int64_t launches;
    bool is_memory; // this and the next two describe a failure
    int64_t site, values[4];
    void *storage;
    void (*free)(void *storage);
} FbBackendCall;

#endif
