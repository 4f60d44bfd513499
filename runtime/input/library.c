// Reads a library's sources as the command does, but shows no progress and leaves the caller's floating-point mode.
#include "runtime/call.h"
#include "runtime/input/progress.h"
#include "runtime/input/source.h"

#include <fenv.h>

static bool read_sources(const FbProgram *program, FbValue *values, FbError *error) {
    fb_progress_silence();
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    bool ok = fb_sources_read(program, values, error);
    fesetenv(&callers);
    return ok;
}

const FbSourceReader fb_source_reader = {read_sources, fb_value_free};
