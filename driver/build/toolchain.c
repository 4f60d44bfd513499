// Chooses the C compiler for a machine, and runs it with the flags that all our C needs.
#include "driver/build/toolchain.h"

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

static const char *packages_for(const Machine *machine) {
    if (!machine_is_foreign(machine)) return "gcc libc6-dev";
    if (machine_is_wasm(machine)) return "clang-19 lld-19 wasi-libc libclang-rt-19-dev-wasm32";
    return string_starts_with(machine_architecture(machine), "aarch64") ? "gcc-aarch64-linux-gnu libc6-dev-arm64-cross"
                                                                        : "gcc-x86-64-linux-gnu libc6-dev-amd64-cross";
}

Toolchain toolchain_for(const Machine *machine) {
    Toolchain toolchain = {.architecture = machine_architecture(machine),
                           .is_foreign = machine_is_foreign(machine),
                           .packages = packages_for(machine)};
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
    return fb_error_note(error, "help: install one (on Debian, `apt install %s`), or name one in $CC",
                         toolchain->packages);
}
