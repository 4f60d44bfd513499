// Puts the program's object, its tables and the runtime that we carry into a temporary folder, and has the C compiler
// link them. Only our own file names reach its command line, apart from a library's soname.
#include "driver/build/link.h"

#include "driver/build/foreign.h"
#include "driver/build/unpack.h"
#include "runtime/embedded.h"

#include <string.h>

static bool add_file(CommandLine *arguments, const char *path) {
    PUSH(*arguments, path);
    return path != NULL;
}

static bool add_runtime(const Workspace *workspace, bool reads_files, CommandLine *arguments, FbError *error) {
    const FbEmbedded *file = reads_files ? &fb_embedded_with_readers : &fb_embedded_archive;
    const char *path = workspace_write(workspace, file->path, file->start, (size_t)(file->end - file->start), error);
    if (!add_file(arguments, path)) return false;
    if (reads_files) command_line_add_words(arguments, fb_embedded_needs);
    return true;
}

// All else is local, so each library in a process has a runtime of its own.
static bool add_exports(const Workspace *workspace, const Parts *parts, CommandLine *arguments, FbError *error) {
    const char *script =
        format("{ global: %s_run; %s_free; %s_describe; local: *; };\n", parts->prefix, parts->prefix, parts->prefix);
    const char *path = workspace_write(workspace, "exports", script, strlen(script), error);
    if (!path || !unpack_c(workspace, "interface.h", parts->header, error)) return false;
    command_line_add_words(arguments, "-shared -Xlinker");
    PUSH(*arguments, format("--version-script=%s", path));
    PUSH(*arguments, "-Xlinker");
    PUSH(*arguments, format("-soname=%s", parts->soname));
    return true;
}

static bool link_in(const Workspace *workspace, const Toolchain *toolchain, const Parts *parts, FbError *error) {
    CommandLine arguments = {0};
    PUSH(arguments, "-o");
    PUSH(arguments, workspace_path(workspace, "linked"));
    if (!unpack_headers(workspace, error) ||
        !add_file(&arguments, unpack_c(workspace, "tables.c", parts->tables, error)) ||
        !add_file(&arguments,
                  workspace_write(workspace, "program.o", parts->object.bytes, parts->object.length, error)))
        return false;
    const Text *second = &parts->object_for_ranks;
    if (second->length &&
        !add_file(&arguments, workspace_write(workspace, "ranks.o", second->bytes, second->length, error)))
        return false;
    if (parts->header && !add_exports(workspace, parts, &arguments, error)) return false;
    bool has_runtime = toolchain->is_foreign
                           ? foreign_add_runtime(toolchain, workspace, parts->reads_files, &arguments, error)
                           : add_runtime(workspace, parts->reads_files, &arguments, error);
    command_line_add_words(&arguments, "-pthread -lm -Wl,--gc-sections,-z,noexecstack,-z,relro,-z,now");
    return has_runtime && toolchain_run(toolchain, arguments, error);
}

bool link_parts(const Toolchain *toolchain, const Parts *parts, Text *linked, FbError *error) {
    Workspace *workspace = workspace_new(error);
    if (!workspace) return false;
    bool ok = link_in(workspace, toolchain, parts, error) && workspace_read(workspace, "linked", linked, error);
    workspace_remove(workspace);
    return ok;
}

void link_add_to_key(const Toolchain *toolchain, CacheKey *key) {
    if (toolchain->is_foreign) foreign_add_to_key(toolchain, key);
}
