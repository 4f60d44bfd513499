// `floatyboat build`: compiles a program to an object file, and links that with a runtime into one of the products of
// build/product.h. The program is always checked, so its warnings always show; the linked file then comes from the
// cache if it can.
#include "driver/build/product.h"
#include "driver/depfile.h"
#include "frontend/fingerprint.h"
#include "ir/sites.h"
#include "support/memory.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static CacheKey key_of(const Build *build, const Product *product) {
    const Options *options = build->options;
    CacheKey key = cache_key(product->name);
    const char *const settings[] = {fb_class_name(options->required),
                                    backend_name(options->backend.kind),
                                    options->backend.device ? options->backend.device : "",
                                    machine_architecture(build->machine),
                                    machine_processor(build->machine),
                                    machine_features(build->machine),
                                    build->folder};
    for (int i = 0; i < COUNT_OF(settings); i++) cache_key_add_string(&key, settings[i]);
    // Two paths to one import make it one module, which the fingerprint shows and the texts do not.
    cache_key_add_string(&key, fingerprint(build->checked.module));
    for (int i = 0; i < build->checked.files.count; i++) {
        const Source *file = build->checked.files.items[i];
        cache_key_add_string(&key, file->path);
        cache_key_add(&key, file->text, file->length);
    }
    toolchain_add_to_key(&build->toolchain, &key);
    if (product->add_to_key) product->add_to_key(build, &key);
    return key;
}

static bool check_backend(const Build *build, FbError *error) {
    BackendKind kind = build->options->backend.kind;
    if (!backend_driver(kind) || !machine_is_foreign(build->machine)) return true;
    fb_error(error, FB_USAGE, "the %s back end cannot be built for another architecture, such as %s",
             backend_name(kind), machine_architecture(build->machine));
    return fb_error_note(error, "help: build on a machine of that architecture, or use --backend cpu");
}

static bool find_folder(Build *build, FbError *error) {
    char folder[PATH_MAX] = "";
    if (program_has_sources(&build->program) && !getcwd(folder, sizeof folder))
        return fb_error(error, FB_USAGE, "cannot find the working folder, where sources' paths start: %s",
                        strerror(errno));
    build->folder = format("%s", strcmp(folder, "/") == 0 ? "" : folder);
    return true;
}

static bool perform(Build *build, FbError *error) {
    const Product *product = machine_is_wasm(build->machine) ? &product_wasm
                             : build->options->shared        ? &product_library
                                                             : &product_executable;
    if (!check_backend(build, error) || !find_folder(build, error) || !product->check(build, error)) return false;
    if (!write_depfile(build->options, &build->checked, error)) return false;

    build->toolchain = toolchain_for(build->machine);
    CacheKey key = key_of(build, product);
    Text linked = {0};
    if (!cache_get(&key, &linked)) {
        if (!product->link(build, &linked, error)) return false;
        cache_put(&key, linked.bytes, linked.length);
    }
    return product->write(build, &linked, error);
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
