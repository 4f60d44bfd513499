// The runtime for another architecture is compiled from the sources that we carry, on first use, into one object that
// the cache keeps. A source file that needs a library which the target lacks gives way to a stand-in.
#include "driver/build/foreign.h"

#include "driver/build/unpack.h"
#include "runtime/embedded.h"
#include "support/memory.h"

#include <string.h>

typedef struct {
    const char *library, *header, *function;
    const char *sources; // that need it, each followed by a space
    const char *macro;   // that turns on their stand-in, in runtime/input/stand_ins.c
} Dependency;

static const Dependency DEPENDENCIES[] = {
    {"-lcrypto", "openssl/sha.h", "SHA256_Init", "runtime/digest.c ", "-DFB_WITHOUT_LIBCRYPTO"},
    {"-larchive", "archive.h", "archive_read_new", "runtime/input/npz.c ", "-DFB_WITHOUT_LIBARCHIVE"},
    {"-lyajl", "yajl/yajl_parse.h", "yajl_alloc",
     "runtime/input/json.c runtime/input/json_array.c runtime/input/json_walk.c ", "-DFB_WITHOUT_YAJL"},
};

// Where the compiler finds the library, or "". Asking is many times quicker than a trial link.
static const char *library_path(const Toolchain *toolchain, const Dependency *dependency) {
    static const char *const SUFFIXES[] = {"so", "a"};
    for (int i = 0; i < COUNT_OF(SUFFIXES); i++) {
        CommandLine line = {0};
        for (int k = 0; k < toolchain->compiler.count; k++) PUSH(line, toolchain->compiler.items[k]);
        PUSH(line, format("-print-file-name=lib%s.%s", dependency->library + strlen("-l"), SUFFIXES[i]));
        Process process;
        if (process_run(&line, NULL, &process) && strchr(text_string(&process.output), '/'))
            return text_string(&process.output);
    }
    return "";
}

void foreign_add_to_key(const Toolchain *toolchain, CacheKey *key) {
    for (int i = 0; i < COUNT_OF(DEPENDENCIES); i++)
        cache_key_add_string(key, library_path(toolchain, &DEPENDENCIES[i]));
}

static bool target_has(const Toolchain *toolchain, const Workspace *workspace, const Dependency *dependency) {
    if (!*library_path(toolchain, dependency)) return false;
    const char *text = format("#include <%s>\nint main(void) { void *volatile f = (void *)%s; return !f; }\n",
                              dependency->header, dependency->function);
    FbError ignored;
    CommandLine arguments = {0};
    PUSH(arguments, unpack_c(workspace, "probe.c", text, &ignored));
    PUSH(arguments, dependency->library);
    PUSH(arguments, "-o");
    PUSH(arguments, workspace_path(workspace, "probe"));
    return arguments.items[0] && toolchain_run(toolchain, arguments, &ignored);
}

// A library with no sources needs none of these.
static bool is_for_files(const char *path) {
    return strstr(path, "/input/") || strstr(" runtime/command.c runtime/digest.c ", format(" %s ", path));
}

static bool compile_runtime(const Toolchain *toolchain, const Workspace *workspace, CommandLine arguments,
                            bool reads_files, const char *left_out, FbError *error) {
    for (const FbEmbedded *file = fb_embedded_sources; file->path; file++) {
        if (!string_ends_with(file->path, ".c") || strstr(left_out, format("%s ", file->path))) continue;
        if (strstr(file->path, "/drivers/") || (!reads_files && is_for_files(file->path))) continue;
        PUSH(arguments, unpack_c(workspace, file->path, file->start, error));
        if (!LAST(arguments)) return false;
    }
    command_line_add_words(&arguments, "-O2 -ffp-contract=off -fvisibility=hidden -ffunction-sections -fdata-sections "
                                       "-r -nostdlib -o");
    PUSH(arguments, workspace_path(workspace, "runtime.o"));
    return toolchain_run(toolchain, arguments, error);
}

bool foreign_add_runtime(const Toolchain *toolchain, const Workspace *workspace, bool reads_files,
                         CommandLine *arguments, FbError *error) {
    PUSH(*arguments, workspace_path(workspace, "runtime.o"));
    CommandLine macros = {0};
    const char *left_out = "";
    for (const Dependency *each = DEPENDENCIES; reads_files && each < DEPENDENCIES + COUNT_OF(DEPENDENCIES); each++) {
        if (target_has(toolchain, workspace, each)) {
            PUSH(*arguments, each->library);
        } else {
            PUSH(macros, each->macro);
            left_out = format("%s%s", left_out, each->sources);
        }
    }

    CacheKey key = cache_key(reads_files ? "runtime with readers" : "runtime");
    toolchain_add_to_key(toolchain, &key);
    cache_key_add_string(&key, left_out);
    Text object = {0};
    if (cache_get(&key, &object)) return workspace_write(workspace, "runtime.o", object.bytes, object.length, error);
    if (!compile_runtime(toolchain, workspace, macros, reads_files, left_out, error) ||
        !workspace_read(workspace, "runtime.o", &object, error))
        return false;
    cache_put(&key, object.bytes, object.length);
    return true;
}
