// Puts the program's object, its tables and the runtime that we carry into a temporary folder, and has the C compiler
// link them. Only our own file names reach its command line, apart from a library's soname.
#include "driver/build_link.h"

#include "runtime/embedded.h"
#include "support/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool compiles_for(CommandLine compiler, const char *architecture) {
    PUSH(compiler, "-dumpmachine");
    Process process;
    return process_run(&compiler, NULL, &process) &&
           strncmp(text_string(&process.output), architecture, strcspn(architecture, "-") + 1) == 0;
}

Toolchain toolchain_for(const Machine *machine) {
    Toolchain toolchain = {.architecture = machine_architecture(machine), .is_foreign = machine_is_foreign(machine)};
    const char *cross =
        machine_is_wasm(machine) ? "clang-19 --target=wasm32-wasi" : format("%s-gcc", toolchain.architecture);
    bool takes_cc =
        !toolchain.is_foreign || (getenv("CC") && compiles_for(command_line_from("CC", "cc"), toolchain.architecture));
    if (takes_cc)
        toolchain.compiler = command_line_from("CC", "cc");
    else
        command_line_add_words(&toolchain.compiler, cross);
    return toolchain;
}

// Asking the compiler for its version would take as long as all the rest of a cached build.
void toolchain_add_to_key(const Toolchain *toolchain, CacheKey *key) {
    for (int i = 0; i < toolchain->compiler.count; i++) {
        const char *word = toolchain->compiler.items[i], *program = process_find(word);
        struct stat status = {0};
        stat(program ? program : word, &status);
        cache_key_add_string(key, word);
        cache_key_add(key, (int64_t[]){status.st_size, status.st_mtime}, 2 * sizeof(int64_t));
    }
}

bool toolchain_run(const Toolchain *toolchain, CommandLine arguments, FbError *error) {
    CommandLine line = {0};
    for (int i = 0; i < toolchain->compiler.count; i++) PUSH(line, toolchain->compiler.items[i]);
    command_line_add_words(&line, "-std=gnu17 -D_GNU_SOURCE -w -fPIC");
    for (int i = 0; i < arguments.count; i++) PUSH(line, arguments.items[i]);
    Process process;
    if (process_run(&line, NULL, &process)) return true;

    FbShown name = fb_show_string(line.items[0]);
    if (process.start_error != ENOENT) {
        process_error(&process, format("the C compiler `%s`", name.text), error);
        error->status = FB_USAGE;
        return false;
    }
    fb_error(error, FB_USAGE, "`build` links with a C compiler, and there is no `%s`", name.text);
    const char *package = !toolchain->is_foreign              ? "gcc libc6-dev"
                          : toolchain->architecture[0] == 'w' ? WASM_PACKAGES
                          : toolchain->architecture[0] == 'a' ? "gcc-aarch64-linux-gnu libc6-dev-arm64-cross"
                                                              : "gcc-x86-64-linux-gnu libc6-dev-amd64-cross";
    return fb_error_note(error, "help: install one (on Debian, `apt install %s`), or name one in $CC", package);
}

static void flatten(char *at, const char *stops) {
    for (; *at && !strchr(stops, *at); at++)
        if (*at == '/') *at = '-';
}

const char *unpack_c(const Workspace *workspace, const char *name, const char *text, FbError *error) {
    static const char INCLUDE[] = "#include \"runtime/";
    char *flat_name = duplicate(name, strlen(name) + 1), *copy = duplicate(text, strlen(text) + 1);
    flatten(flat_name, "");
    for (char *at = copy; (at = strstr(at, INCLUDE)); at++)
        if (at == copy || at[-1] == '\n') flatten(at, "\n");
    return workspace_write(workspace, flat_name, copy, strlen(copy), error);
}

static bool unpack_headers(const Workspace *workspace, FbError *error) {
    for (const FbEmbedded *file = fb_embedded_sources; file->path; file++)
        if (strcmp(strrchr(file->path, '.'), ".h") == 0 && !unpack_c(workspace, file->path, file->start, error))
            return false;
    return true;
}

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
                           ? add_foreign_runtime(toolchain, workspace, parts->reads_files, &arguments, error)
                           : add_runtime(workspace, parts->reads_files, &arguments, error);
    command_line_add_words(&arguments, "-pthread -lm -Wl,--gc-sections,-z,noexecstack,-z,relro,-z,now");
    return has_runtime && toolchain_run(toolchain, arguments, error);
}

bool toolchain_link(const Toolchain *toolchain, const Parts *parts, Text *linked, FbError *error) {
    Workspace *workspace = workspace_new(error);
    if (!workspace) return false;
    bool ok = link_in(workspace, toolchain, parts, error) && workspace_read(workspace, "linked", linked, error);
    workspace_remove(workspace);
    return ok;
}
