// The steps that more than one kind of product takes.
#include "driver/build/product.h"

#include "codegen/device.h"
#include "frontend/fingerprint.h"

#include <string.h>

bool build_spares_program(const Build *build, const char *path, FbError *error) {
    return !checked_has_file(&build->checked, path) ||
           fb_error(error, FB_USAGE, "-o %s would overwrite the program", build->options->output);
}

Compiled build_compile(const Build *build) {
    Backend backend = build->options->backend;
    const FbDriver *driver = backend_driver(backend.kind);
    const Unit *unit = pipeline_compile(build->checked.graph, backend_target(backend.kind, build->machine));
    return (Compiled){unit, build->machine, build->folder, driver ? device_code(unit, driver, backend.device) : NULL,
                      NULL};
}

bool build_digest(const Build *build, FbDigest *digest, FbError *error) {
    const char *text = fingerprint(build->checked.module);
    return fb_digest(&(FbBytes){text, strlen(text)}, 1, digest) || fb_error_no_memory(error);
}
