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

static Source *read_import(void *checked, const char *path) {
    Source *source = source_read(path);
    if (source) PUSH(((Checked *)checked)->files, source);
    return source;
}

FbStatus command_check_program(const Options *options, const char *path, Checked *checked) {
    const Source *source = options->from_stdin ? source_read_from(stdin, path) : source_read(path);
    if (!source) {
        return command_error(FB_USAGE, "cannot read %s: %s", options->from_stdin ? "standard input" : path,
                             strerror(errno));
    }
    *checked = (Checked){0};
    PUSH(checked->files, source);

    Diagnostics diagnostics = {0};
    checked->module = parse_with(&diagnostics, source, read_import, checked);
    if (checked->module) checked->graph = pipeline_check_module(&diagnostics, checked->module, options->required);
    diagnostics_print(&diagnostics, stderr);
    return diagnostics_status(&diagnostics);
}

FbStatus command_check_file(const char *path, FbClass required, Graph **graph) {
    Checked checked = {0};
    FbStatus status = command_check_program(&(Options){.required = required}, path, &checked);
    *graph = checked.graph;
    return status;
}
