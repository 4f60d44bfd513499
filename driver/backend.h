// The back ends, and how one is chosen.
#ifndef FB_DRIVER_BACKEND_H
#define FB_DRIVER_BACKEND_H

#include "codegen/llvm.h"
#include "runtime/device/device.h"

typedef enum { BACKEND_CPU, BACKEND_REF, BACKEND_C, BACKEND_CUDA, BACKEND_VULKAN } BackendKind;

// A zeroed one is the `cpu` back end on this processor.
typedef struct {
    BackendKind kind;
    const char *cpu;    // LLVM's name for the processor, or NULL
    int lanes;          // of the reference's schedule model; 0 stands for 1
    const char *device; // as given to --device, or NULL
    bool may_fall_back; // `auto` chose it
} Backend;

const char *backend_name(BackendKind kind);
const FbDriver *backend_driver(BackendKind kind); // NULL unless it is a GPU's

// What to lower for. The machine compiles a GPU's host code.
Target backend_target(BackendKind kind, const Machine *machine);

// Whether a GPU's back end has a device, which is far quicker to find out than compiling is. The others need none.
bool backend_has_device(Backend backend, FbError *error);

// What `auto` stands for: CUDA, or else Vulkan, or else the CPU. The arguments are the values of those options.
BackendKind backend_automatic(const char *device, const char *target);

// Tells the user that `auto` has taken the CPU, with the first line of the cause.
void backend_note_fallback(const char *cause);

const char *error_headline(const char *message); // its first line, without "error: "

#endif
