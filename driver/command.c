// The steps that the commands share: reporting an error, and checking a file.
#include "driver/command.h"

#include "driver/write.h"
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

Checked command_parse(Diagnostics *diagnostics, const Source *source) {
    Checked checked = {0};
    PUSH(checked.files, source);
    checked.module = parse_with(diagnostics, source, read_import, &checked);
    return checked;
}

FbStatus command_check_program(const Options *options, const char *path, Checked *checked) {
    const Source *source = options->from_stdin ? source_read_from(stdin, path) : source_read(path);
    if (!source) {
        return command_error(FB_USAGE, "cannot read %s: %s", options->from_stdin ? "standard input" : path,
                             strerror(errno));
    }
    Diagnostics diagnostics = {0};
    *checked = command_parse(&diagnostics, source);
    if (checked->module) checked->graph = pipeline_check_module(&diagnostics, checked->module, options->required);
    diagnostics_print(&diagnostics, stderr);
    return diagnostics_status(&diagnostics);
}

bool checked_has_file(const Checked *checked, const char *path) {
    for (int i = 0; i < checked->files.count; i++)
        if (is_same_file(checked->files.items[i]->path, path)) return true;
    return false;
}
