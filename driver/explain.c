// `floatyboat explain`: checks a program, and prints what the checker and the optimiser made of it. A rejected demand
// does not stop it, since that is when an explanation is most needed. explain/model.h describes the rest.
#include "driver/command.h"
#include "driver/explain/model.h"
#include "driver/write.h"
#include "frontend/parse.h"
#include "support/memory.h"

#include <errno.h>
#include <string.h>

// NULL on failure.
static const char *styled(const Explanation *explanation, Style style, FbError *error) {
    switch (style) {
    case STYLE_TEXT: return explanation_text(explanation);
    case STYLE_JSON: return explanation_json(explanation);
    case STYLE_DOT: return explanation_dot(explanation);
    case STYLE_SVG: return explanation_svg(explanation, error);
    default: BUG("explain has no style %d", style);
    }
}

static bool print_explanation(const Options *options, Explanation *explanation, const Graph *graph,
                              const Machine *machine, FbError *error) {
    if (options->words.count > 1 && !explanation_focus(explanation, graph, options->words.items[1], error))
        return false;
    bool has_loops = !explanation->is_rejected && (options->style == STYLE_TEXT || options->style == STYLE_JSON);
    BackendKind kind = options->backend.kind;
    if (has_loops) {
        Target target = backend_target(kind, machine);
        explanation_add_loops(explanation, pipeline_loops(graph, target),
                              backend_driver(kind) ? backend_name(kind) : machine_processor(machine));
        target.has_ranks = true;
        if (kind == BACKEND_CPU) explanation_add_ranks(explanation, pipeline_loops(graph, target));
    }

    const char *text = styled(explanation, options->style, error);
    if (!text) return false;
    if (options->output) return write_file(options->output, text, error);
    // The errors follow, and must not overtake it where both streams go to one place.
    if (fputs(text, stdout) >= 0 && fflush(stdout) == 0) return true;
    return fb_error(error, FB_RUN_FAILED, "cannot write to standard output: %s", strerror(errno));
}

static FbStatus explain_source(const Options *options, const Source *source, const Machine *machine) {
    Diagnostics diagnostics = {0};
    Elaboration graphs;
    FbError error;
    bool is_done = true;
    Checked parsed = command_parse(&diagnostics, source);
    if (options->output && checked_has_file(&parsed, options->output))
        return command_error(FB_USAGE, "-o %s would overwrite the program", options->output);
    Module *module = parsed.module;
    if (module && pipeline_analyse(&diagnostics, module, options->required, &graphs)) {
        Explanation *explanation = explanation_of(module, graphs, has_errors(&diagnostics));
        is_done = print_explanation(options, explanation, graphs.program, machine, &error);
    }
    diagnostics_print(&diagnostics, stderr);
    return is_done ? diagnostics_status(&diagnostics) : command_fail(&error);
}

static FbStatus explain_main(const Options *options) {
    if (options->words.count > 2) {
        return command_error(FB_USAGE, "`explain` takes one file and one name, so `%s` is one argument too many",
                             fb_show_string(options->words.items[2]).text);
    }
    const char *path = options->words.items[0];
    const Source *source = source_read(path);
    if (!source) return command_error(FB_USAGE, "cannot read %s: %s", path, strerror(errno));

    const char *reason = NULL;
    Machine *machine = machine_new(options->backend.cpu, false, &reason);
    if (!machine) return command_error(FB_USAGE, "%s", reason);
    FbStatus status = explain_source(options, source, machine);
    machine_free(machine);
    return status;
}

const Command command_explain = {
    .name = "explain",
    .arguments = "FILE [NAME]",
    .summary = "Show each value's class, each operation's order, and why",
    .details = "Lists each named value's type, class and demand; each order-sensitive operation's order and the\n"
               "demand that chose it; and which loops are fused, vectorised and threaded. With NAME, only that\n"
               "value and what it depends on. Nothing is run, so no inputs are needed.\n"
               "With --backend cuda or vulkan, it shows which loops run on the device and which on the host.\n"
               "On the cpu back end, it also lists what MPI ranks would gather, exchange, or each do in full.\n\n"
               "If a demand is rejected, its path is marked and the exit status is 1. The svg format needs Graphviz.\n",
    .examples = "  floatyboat explain examples/weather.fb\n"
                "  floatyboat explain examples/weather.fb rain_with_wind --format svg -o wind.svg\n",
    .options = OPTIONS(OPTION_REQUIRE, OPTION_NATIVE_BACKEND, OPTION_CPU, OPTION_EXPLAIN_FORMAT, OPTION_OUTPUT),
    .least_words = 1,
    .main = explain_main,
};
