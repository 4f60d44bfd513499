// An executable, whose main() is the runtime's. One for the processor holds the program twice, since only when it
// starts does it learn whether it is one of several ranks.
#include "driver/build/link.h"
#include "driver/build/product.h"
#include "driver/write.h"
#include "runtime/command.h"
#include "runtime/input/value.h"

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

static bool executable_check(const Build *build, FbError *error) {
    return build_spares_program(build, build->options->output, error);
}

static void executable_add_to_key(const Build *build, CacheKey *key) { link_add_to_key(&build->toolchain, key); }

static bool executable_link(const Build *build, Text *linked, FbError *error) {
    Compiled compiled = build_compile(build);
    Parts parts = {.object = machine_object(build->machine, compiled.unit), .reads_files = true};
    if (!backend_driver(build->options->backend.kind)) {
        Target target = machine_target(build->machine);
        target.has_ranks = true;
        compiled.for_ranks = pipeline_compile(build->checked.graph, target);
        parts.object_for_ranks = machine_object(build->machine, compiled.for_ranks);
    }
    parts.tables = tables_for_executable(&compiled, executable_help(build));
    return link_parts(&build->toolchain, &parts, linked, error);
}

static bool executable_write(const Build *build, const Text *linked, FbError *error) {
    return write_program(build->options->output, linked, error);
}

const Product product_executable = {"executable", executable_check, executable_add_to_key, executable_link,
                                    executable_write};
