// A shared library and its header, from `build --shared`. It carries the file readers only if the program has sources.
#include "driver/build/link.h"
#include "driver/build/product.h"
#include "driver/write.h"
#include "frontend/parse.h"

#include <string.h>
#include <sys/stat.h>

// out/libstats.so.1 has out/stats.h.
static const char *header_path(const char *library) {
    const char *name = path_name(library), *end = strstr(name, ".so");
    const char *stem = end && end > name + 3 && strncmp(name, "lib", 3) == 0 ? name + 3 : name;
    if (!end) end = strrchr(name, '.') ? strrchr(name, '.') : name + strlen(name);
    return format("%.*s%.*s.h", (int)(name - library), library, (int)(end - stem), stem);
}

static const char *prefix_of(const Options *options) {
    return options->name ? options->name : interface_prefix(options->output);
}

static Interface library_interface(const Build *build) {
    Interface interface = interface_of(&build->program, prefix_of(build->options));
    interface.more = format("// The inputs and outputs as JSON, for callers that cannot read this header.\n"
                            "const char *%s_describe(void);\n\n",
                            interface.prefix);
    return interface;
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

static bool library_check(const Build *build, FbError *error) {
    const char *output = build->options->output, *header = header_path(output);
    return build_spares_program(build, output, error) && build_spares_program(build, header, error) &&
           check_header(build->options, header, error);
}

static void library_add_to_key(const Build *build, CacheKey *key) {
    cache_key_add_string(key, prefix_of(build->options));
    cache_key_add_string(key, path_name(build->options->output));
    link_add_to_key(&build->toolchain, key);
}

static bool library_link(const Build *build, Text *linked, FbError *error) {
    FbDigest digest;
    if (!build_digest(build, &digest, error)) return false;
    Compiled compiled = build_compile(build);
    Interface interface = library_interface(build);
    Parts parts = {.object = machine_object(build->machine, compiled.unit),
                   .reads_files = program_has_sources(&build->program),
                   .header = interface_header(&interface),
                   .prefix = interface.prefix,
                   .soname = path_name(build->options->output)};
    parts.tables = tables_for_library(&compiled, &interface, digest.hex);
    return link_parts(&build->toolchain, &parts, linked, error);
}

static bool library_write(const Build *build, const Text *linked, FbError *error) {
    const char *output = build->options->output;
    Interface interface = library_interface(build);
    return write_program(output, linked, error) && write_file(header_path(output), interface_header(&interface), error);
}

const Product product_library = {"library", library_check, library_add_to_key, library_link, library_write};
