// A WebAssembly module. LLVM compiles the program as for any processor. Its runtime is the one that `emit c` carries,
// which needs only a C library, and Clang links the two with WASI's.
#include "codegen/c/c.h"
#include "driver/build/product.h"
#include "driver/write.h"
#include "frontend/parse.h"
#include "support/workspace.h"

#include <string.h>

static const char ENDING[] = ".wasm";

static const char *loader_path(const char *output) {
    return format("%.*s.js", (int)(strlen(output) - strlen(ENDING)), output);
}

static bool check_no_sources(const FbProgram *program, FbError *error) {
    for (int i = 0; i < program->input_count; i++) {
        if (!program->inputs[i].source) continue;
        fb_error(error, FB_USAGE, "a WebAssembly module reads no files, so it cannot have the source `%s`",
                 program->inputs[i].name);
        return fb_error_note(error, "help: make it an `input`");
    }
    return true;
}

static bool check_loader(const char *output, FbError *error) {
    if (strlen(output) <= strlen(ENDING) || !string_ends_with(output, ENDING))
        return fb_error(error, FB_USAGE, "-o must end in %s for this target, as in -o job%s", ENDING, ENDING);
    // The user names only the module, and may not expect that to replace a script of their own.
    const Source *old = source_read(loader_path(output));
    if (!old || old->length == 0 || strncmp(old->text, wasm_loader_text, strcspn(wasm_loader_text, ".")) == 0)
        return true;
    fb_error(error, FB_USAGE, "the module's loader would overwrite %s, which Floatyboat did not write", old->path);
    return fb_error_note(error, "help: give -o another name or folder");
}

static bool wasm_check(const Build *build, FbError *error) {
    const char *output = build->options->output;
    if (build->options->shared)
        return fb_error(error, FB_USAGE, "a WebAssembly module is a library already; leave out --shared");
    return check_no_sources(&build->program, error) && check_loader(output, error) &&
           build_spares_program(build, output, error);
}

// The stack comes first, so that overflowing it traps.
static bool link_in(const Workspace *workspace, const Toolchain *toolchain, const Text *object, const char *runtime,
                    FbError *error) {
    CommandLine arguments = {0};
    PUSH(arguments, workspace_write(workspace, "runtime.c", runtime, strlen(runtime), error));
    PUSH(arguments, workspace_write(workspace, "program.o", object->bytes, object->length, error));
    if (!arguments.items[0] || !arguments.items[1]) return false;
    command_line_add_words(&arguments, "-fno-pic -Os -mexec-model=reactor -Wl,--wrap=fma,--wrap=fmaf,--strip-all "
                                       "-Wl,--fatal-warnings,--stack-first,-z,stack-size=4194304 -o");
    PUSH(arguments, workspace_path(workspace, "linked"));
    if (toolchain_run(toolchain, arguments, error)) return true;
    if (!strstr(error->message, "help:")) fb_error_note(error, "help: on Debian, this needs %s", toolchain->packages);
    return false;
}

static bool wasm_link(const Build *build, Text *linked, FbError *error) {
    FbDigest digest;
    if (!build_digest(build, &digest, error)) return false;
    Compiled compiled = build_compile(build);
    Text object = machine_object(build->machine, compiled.unit);
    Interface interface = interface_of(&build->program, "program");
    const char *runtime =
        c_wasm_runtime(compiled.unit, &interface, describe_library(&compiled, &interface, digest.hex));

    Workspace *workspace = workspace_new(error);
    if (!workspace) return false;
    bool ok = link_in(workspace, &build->toolchain, &object, runtime, error) &&
              workspace_read(workspace, "linked", linked, error);
    workspace_remove(workspace);
    return ok;
}

static bool wasm_write(const Build *build, const Text *linked, FbError *error) {
    const char *output = build->options->output;
    return write_program(output, linked, error) && write_file(loader_path(output), wasm_loader_text, error);
}

const Product product_wasm = {"module", wasm_check, NULL, wasm_link, wasm_write};
