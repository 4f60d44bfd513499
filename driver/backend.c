// Names the back ends, and finds which of them can run here.
#include "driver/backend.h"

#include "codegen/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *backend_name(BackendKind kind) {
    static const char *const names[] = {[BACKEND_CPU] = "cpu",
                                        [BACKEND_REF] = "ref",
                                        [BACKEND_C] = "c",
                                        [BACKEND_CUDA] = "cuda",
                                        [BACKEND_VULKAN] = "vulkan"};
    return names[kind];
}

const FbDriver *backend_driver(BackendKind kind) {
    return kind == BACKEND_CUDA ? &fb_cuda : kind == BACKEND_VULKAN ? &fb_vulkan : NULL;
}

Target backend_target(BackendKind kind, const Machine *machine) {
    Target host = machine_target(machine);
    if (!backend_driver(kind)) return host;
    return (Target){.vector_bytes = host.vector_bytes,
                    .has_fma = kind == BACKEND_CUDA,
                    .warp = kind == BACKEND_CUDA ? CUDA_WARP : FB_VULKAN_WARP};
}

static const char *choice_of(const char *device) {
    const char *choice = device ? device : getenv("FLOATYBOAT_DEVICE");
    return choice && *choice ? choice : NULL;
}

bool backend_has_device(Backend backend, FbError *error) {
    const FbDriver *driver = backend_driver(backend.kind);
    const char *choice = choice_of(backend.device);
    if (!driver || fb_device_choose(driver, choice, NULL, error) >= 0) return true;
    return choice && !backend.device && fb_error_note(error, "note: $FLOATYBOAT_DEVICE names the device");
}

const char *error_headline(const char *message) {
    static const char START[] = "error: ";
    if (string_starts_with(message, START)) message += strlen(START);
    return format("%.*s", (int)strcspn(message, "\n"), message);
}

void backend_note_fallback(const char *cause) {
    fprintf(stderr, "note: `auto` falls back to the cpu back end: %s\n", error_headline(cause));
}

static bool is_foreign(const char *target) {
    const char *reason = NULL;
    Machine *machine = target ? machine_new_for(target, NULL, &reason) : NULL;
    bool answer = machine && machine_is_foreign(machine);
    if (machine) machine_free(machine);
    return answer;
}

// A processor's imitation of a GPU is slower than the `cpu` back end, so it is taken only by its name.
BackendKind backend_automatic(const char *device, const char *target) {
    if (is_foreign(target)) {
        backend_note_fallback("--target is another architecture");
        return BACKEND_CPU;
    }
    const char *choice = choice_of(device);
    bool is_named = choice && choice[strspn(choice, "0123456789")];
    Text causes = {0};
    for (BackendKind kind = BACKEND_CUDA; kind <= BACKEND_VULKAN; kind++) {
        FbDeviceInfo info;
        FbError error;
        bool is_found = fb_device_choose(backend_driver(kind), choice, &info, &error) >= 0;
        if (is_found && (info.is_hardware || is_named)) return kind;
        text_print(&causes, "%s%s", causes.length ? "; " : "",
                   is_found ? format("the %s device %s is not a GPU", backend_name(kind), info.name)
                            : error_headline(error.message));
    }
    backend_note_fallback(text_string(&causes));
    return BACKEND_CPU;
}
