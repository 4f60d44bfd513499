// `floatyboat build`: compiles a program to an object file, and links that with the runtime into an executable or a
// library. The program is always checked, so its warnings always show; the linked file then comes from the cache if it
// can.
#include "codegen/c/c.h"
#include "codegen/device.h"
#include "codegen/tables.h"
#include "driver/build_link.h"
#include "driver/command.h"
#include "driver/depfile.h"
#include "driver/write.h"
#include "frontend/fingerprint.h"
#include "frontend/parse.h"
#include "ir/sites.h"
#include "runtime/command.h"
#include "runtime/input/value.h"
#include "support/memory.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const Options *options;
    Checked checked;
    FbProgram program; // without its sites
    Machine *machine;
    const char *folder;  // the working one, if the program has sources
    Interface interface; // of a library
    const char *header;
} Build;

// out/libstats.so.1 has out/stats.h.
static const char *header_path(const char *library) {
    const char *name = path_name(library), *end = strstr(name, ".so");
    const char *stem = end && end > name + 3 && strncmp(name, "lib", 3) == 0 ? name + 3 : name;
    if (!end) end = strrchr(name, '.') ? strrchr(name, '.') : name + strlen(name);
    return format("%.*s%.*s.h", (int)(name - library), library, (int)(end - stem), stem);
}

static const char *input_lines(const FbProgram *program) {
    Text lines = {0};
    for (int i = 0; i < fb_declared_count(program); i++) {
        const FbInput *input = &program->inputs[i];
        if (!input->source)
            text_print(&lines, "  %-16s %s of %s%s\n", input->name, fb_rank_name(input->rank), fb_element_name(input),
                       input->has_default ? ", which has a default" : "");
    }
    return text_string(&lines);
}

#define RUN_OPTIONS OPTION_WORKERS, OPTION_GRAIN, OPTION_FORMAT, OPTION_OUT, OPTION_REPORT

static const char *executable_help(const Build *build) {
    const char *inputs = input_lines(&build->program);
    BackendKind kind = build->options->backend.kind;
    bool has_device = backend_driver(kind) != NULL;
    return format(
        "\nRuns %s, as Floatyboat " FLOATYBOAT_VERSION " compiled it for %sthe processor `%s`.\n\n%s\n"
        "Options:\n%s",
        fb_show_string(path_name(build->program.path)).text,
        has_device ? format("the %s back end and ", backend_name(kind)) : "", machine_processor(build->machine),
        *inputs ? format("Inputs:\n%s\nWays to give them:\n" FB_ARGUMENTS_HELP, inputs) : "It takes no inputs.\n",
        options_text(has_device ? OPTIONS(RUN_OPTIONS, OPTION_DEVICE) : OPTIONS(RUN_OPTIONS)));
}

static bool compile_and_link(const Build *build, const Toolchain *toolchain, Text *linked, FbError *error) {
    Backend backend = build->options->backend;
    const FbDriver *driver = backend_driver(backend.kind);
    Target target = backend_target(backend.kind, build->machine);
    const Unit *unit = pipeline_compile(build->checked.graph, target);
    Compiled compiled = {unit, build->machine, build->folder, driver ? device_code(unit, driver, backend.device) : NULL,
                         NULL};
    Parts parts = {.object = machine_object(build->machine, unit), .reads_files = true};
    if (build->options->shared || machine_is_wasm(build->machine)) {
        const char *text = fingerprint(build->checked.module);
        FbDigest digest;
        if (!fb_digest(&(FbBytes){text, strlen(text)}, 1, &digest)) return fb_error_no_memory(error);
        if (machine_is_wasm(build->machine)) {
            const char *description = describe_library(&compiled, &build->interface, digest.hex);
            return wasm_link(toolchain, &parts.object, c_wasm_runtime(unit, &build->interface, description), linked,
                             error);
        }
        parts.tables = tables_for_library(&compiled, &build->interface, digest.hex);
        parts.reads_files = program_has_sources(&build->program);
        parts.header = build->header;
        parts.prefix = build->interface.prefix;
        parts.soname = path_name(build->options->output);
    } else {
        target.has_ranks = !driver;
        if (target.has_ranks) compiled.for_ranks = pipeline_compile(build->checked.graph, target);
        if (target.has_ranks) parts.object_for_ranks = machine_object(build->machine, compiled.for_ranks);
        parts.tables = tables_for_executable(&compiled, executable_help(build));
    }
    return toolchain_link(toolchain, &parts, linked, error);
}

static CacheKey key_of(const Build *build, const Toolchain *toolchain) {
    const Options *options = build->options;
    CacheKey key = cache_key(options->shared ? "library" : "executable");
    const char *const settings[] = {fb_class_name(options->required),
                                    backend_name(options->backend.kind),
                                    options->backend.device ? options->backend.device : "",
                                    machine_architecture(build->machine),
                                    machine_processor(build->machine),
                                    machine_features(build->machine),
                                    build->folder,
                                    options->shared ? build->interface.prefix : "",
                                    options->shared ? path_name(options->output) : ""};
    for (int i = 0; i < COUNT_OF(settings); i++) cache_key_add_string(&key, settings[i]);
    // Two paths to one import make it one module, which the fingerprint shows and the texts do not.
    cache_key_add_string(&key, fingerprint(build->checked.module));
    for (int i = 0; i < build->checked.files.count; i++) {
        const Source *file = build->checked.files.items[i];
        cache_key_add_string(&key, file->path);
        cache_key_add(&key, file->text, file->length);
    }
    toolchain_add_to_key(toolchain, &key);
    if (toolchain->is_foreign && !machine_is_wasm(build->machine)) foreign_add_to_key(toolchain, &key);
    return key;
}

// The user names only the library, and may not expect that to replace a header of their own.
static bool check_header(const Options *options, const char *header, FbError *error) {
    if (strcmp(header, options->output) == 0)
        return fb_error(error, FB_USAGE, "-o %s is the header's name; give the library's, such as libNAME.so", header);
    if (options->depfile && (strcmp(options->depfile, header) == 0 || is_same_file(options->depfile, header)))
        return fb_error(error, FB_USAGE, "--depfile %s is the library's header", options->depfile);
    struct stat status;
    if (stat(options->output, &status) == 0 && !S_ISREG(status.st_mode))
        return fb_error(error, FB_USAGE, "-o %s is not a plain file, so a header cannot go beside it", options->output);
    const Source *old = stat(header, &status) == 0 && status.st_size > 0 ? source_read(header) : NULL;
    if (!old || string_starts_with(old->text, INTERFACE_HEADER_START)) return true;
    fb_error(error, FB_USAGE, "the library's header would overwrite %s, which Floatyboat did not write", header);
    return fb_error_note(error, "help: give -o another name or folder");
}

static bool check_outputs(const Build *build, FbError *error) {
    const char *output = build->options->output, *header = build->options->shared ? header_path(output) : NULL;
    for (int i = 0; i < build->checked.files.count; i++) {
        const char *path = build->checked.files.items[i]->path;
        if (is_same_file(path, output) || (header && is_same_file(path, header)))
            return fb_error(error, FB_USAGE, "-o %s would overwrite the program", output);
    }
    return !header || check_header(build->options, header, error);
}

static bool perform(Build *build, FbError *error) {
    const Options *options = build->options;
    if (backend_driver(options->backend.kind) && machine_is_foreign(build->machine)) {
        fb_error(error, FB_USAGE, "the %s back end cannot be built for another architecture, such as %s",
                 backend_name(options->backend.kind), machine_architecture(build->machine));
        return fb_error_note(error, "help: build on a machine of that architecture, or use --backend cpu");
    }
    char folder[PATH_MAX] = "";
    if (program_has_sources(&build->program) && !getcwd(folder, sizeof folder))
        return fb_error(error, FB_USAGE, "cannot find the working folder, where sources' paths start: %s",
                        strerror(errno));
    build->folder = format("%s", strcmp(folder, "/") == 0 ? "" : folder);
    bool is_wasm = machine_is_wasm(build->machine);
    if (is_wasm && options->shared)
        return fb_error(error, FB_USAGE, "a WebAssembly module is a library already; leave out --shared");
    if (is_wasm && !wasm_check(&build->program, options->output, error)) return false;
    if (is_wasm) build->interface = interface_of(&build->program, "program");
    if (!check_outputs(build, error) || !write_depfile(options, &build->checked, error)) return false;
    if (options->shared) {
        build->interface =
            interface_of(&build->program, options->name ? options->name : interface_prefix(options->output));
        build->interface.more = format("// The inputs and outputs as JSON, for callers that cannot read this header.\n"
                                       "const char *%s_describe(void);\n\n",
                                       build->interface.prefix);
        build->header = interface_header(&build->interface);
    }

    Toolchain toolchain = toolchain_for(build->machine);
    CacheKey key = key_of(build, &toolchain);
    Text linked = {0};
    if (!cache_get(&key, &linked)) {
        if (!compile_and_link(build, &toolchain, &linked, error)) return false;
        cache_put(&key, linked.bytes, linked.length);
    }
    if (is_wasm) return wasm_write(options->output, &linked, error);
    return write_program(options->output, &linked, error) &&
           (!options->shared || write_file(header_path(options->output), build->header, error));
}

static bool check_options(const Options *options, FbError *error) {
    if (options->words.count > 1) {
        fb_error(error, FB_USAGE, "`build` takes one file and no inputs, so `%s` is one argument too many",
                 fb_show_string(options->words.items[1]).text);
        return fb_error_note(error, "help: give inputs to the executable when you run it");
    }
    if (!options->output)
        return fb_error(error, FB_USAGE, "`build` needs -o PATH, such as -o %s", options->shared ? "libjob.so" : "job");
    return !options->name || options->shared || fb_error(error, FB_USAGE, "--name needs --shared");
}

static FbStatus build_main(const Options *options) {
    FbError error;
    if (!check_options(options, &error)) return command_fail(&error);
    Build build = {.options = options};
    FbStatus status = command_check_program(options, options->words.items[0], &build.checked);
    if (status != FB_OK) return status;
    build.program = describe_program(build.checked.graph, &(Sites){0});

    const char *reason = NULL;
    build.machine = machine_new_for(options->target, options->backend.cpu, &reason);
    if (!build.machine) return command_error(FB_USAGE, "%s", reason);
    if (!perform(&build, &error)) status = command_fail(&error);
    machine_free(build.machine);
    return status;
}

const Command command_build = {
    .name = "build",
    .arguments = "FILE -o PATH",
    .summary = "Make an executable, or a library with a C header",
    .details = "The executable takes the inputs and options of `run`, and needs only the C library.\n"
               "With --shared, -o DIR/libNAME.so also writes DIR/NAME.h.\n"
               "Both are linked by $CC, which is `cc` by default.\n"
               "For another --target, the default is a cross compiler such as aarch64-linux-gnu-gcc.\n"
               "With --target wasm32-wasi, -o NAME.wasm also writes its JavaScript loader, NAME.js.\n"
               "Building for cuda or vulkan needs no GPU. Running needs its driver, and never falls back.\n",
    .examples = "  floatyboat build examples/weather.fb -o weather && ./weather examples/weather.csv\n"
                "  floatyboat build examples/four_numbers.fb --shared --cpu x86-64-v3 -o libnumbers.so\n"
                "  floatyboat build examples/weather.fb --target aarch64-linux-gnu -o weather-arm\n",
    .options = OPTIONS(OPTION_REQUIRE, OPTION_NATIVE_BACKEND, OPTION_DEVICE, OPTION_CPU, OPTION_TARGET, OPTION_PRODUCT,
                       OPTION_SHARED, OPTION_NAME, OPTION_STDIN, OPTION_DEPFILE),
    .least_words = 1,
    .main = build_main,
};
