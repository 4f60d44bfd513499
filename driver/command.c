// The steps that the commands share: reporting an error, and checking a file.
#include "driver/command.h"

#include "frontend/parse.h"
#include "support/text.h"

#include <errno.h>
#include <string.h>

FbStatus command_fail(const FbError *error) {
    fputs(error->message, stderr);
    return error->status;
}

FbStatus command_error(FbStatus status, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    const char *message = format_list(pattern, arguments);
    va_end(arguments);

    FbError error;
    fb_error(&error, status, "%s", message);
    return command_fail(&error);
}

FbStatus command_check_file(const char *path, FbClass required, Graph **graph) {
    const Source *source = source_read(path);
    if (!source) return command_error(FB_USAGE, "cannot read %s: %s", path, strerror(errno));

    Diagnostics diagnostics = {0};
    *graph = pipeline_check(&diagnostics, source, required);
    diagnostics_print(&diagnostics, stderr);
    return diagnostics_status(&diagnostics);
}
