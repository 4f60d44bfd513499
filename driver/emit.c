// `floatyboat emit`: runs the pipeline as far as the form that was asked for, and writes that form out.
#include "driver/command.h"
#include "driver/depfile.h"
#include "driver/emit_c.h"
#include "driver/write.h"
#include "support/memory.h"
#include "support/text.h"

typedef enum { EMIT_C, EMIT_IR, EMIT_LLVM, EMIT_ASM } Emitted;

static const char *ir_text(const Graph *checked, const Machine *machine, Stage stage) {
    if (stage == STAGE_GRAPH) return graph_text(checked);
    const Graph *fused = pipeline_optimise(checked);
    if (stage == STAGE_FUSED) return graph_text(fused);
    const char *kernels = unit_text(pipeline_lower(fused, machine));
    return stage == STAGE_KERNELS ? kernels : format("%s\n%s", graph_text(fused), kernels);
}

static const char *emitted_text(Emitted form, const Graph *checked, Machine *machine, Stage stage) {
    switch (form) {
    case EMIT_C: break;
    case EMIT_IR: return ir_text(checked, machine, stage);
    case EMIT_LLVM: return machine_llvm_text(machine, pipeline_lower(pipeline_optimise(checked), machine));
    case EMIT_ASM: return machine_assembly(machine, pipeline_lower(pipeline_optimise(checked), machine));
    }
    BUG("no form %d", form);
}

static bool emit(Emitted form, const Options *options, const Graph *checked, Machine *machine, FbError *error) {
    if (form == EMIT_C) return emit_c(options, checked, machine, error);
    const char *text = emitted_text(form, checked, machine, options->stage);
    if (!options->output) fputs(text, stdout);
    return !options->output || write_file(options->output, text, error);
}

static FbStatus emit_main(const Options *options) {
    static const char *const forms[] = {[EMIT_C] = "c", [EMIT_IR] = "ir", [EMIT_LLVM] = "llvm", [EMIT_ASM] = "asm"};
    FbError error;
    int form = options_choose("the form to emit", options->words.items[0], forms, COUNT_OF(forms), &error);
    if (form < 0) return command_fail(&error);
    if (options->words.count > 2) {
        return command_error(FB_USAGE, "`emit` takes one file and no inputs, so `%s` is one argument too many",
                             fb_show_string(options->words.items[2]).text);
    }
    if (options->stage != STAGE_UNNAMED && form != EMIT_IR) return command_error(FB_USAGE, "--stage needs `emit ir`");

    const char *path = options->words.items[1];
    if (options->output && is_same_file(options->output, path)) {
        return command_error(FB_USAGE, "-o %s would overwrite the program", options->output);
    }
    Checked checked;
    FbStatus status = command_check_program(options, path, &checked);
    if (status != FB_OK) return status;
    const Graph *graph = checked.graph;
    if (!write_depfile(options, path, &error)) return command_fail(&error);

    const char *reason = NULL;
    Machine *machine = machine_new_for(options->target, options->backend.cpu, &reason);
    if (!machine) return command_error(FB_USAGE, "%s", reason);
    if (!emit((Emitted)form, options, graph, machine, &error)) status = command_fail(&error);
    machine_free(machine);
    return status;
}

const Command command_emit = {
    .name = "emit",
    .arguments = "c|ir|llvm|asm FILE",
    .summary = "Print what the compiler makes of a program",
    .details = "Forms:\n"
               "  c     one self-contained C11 file; -o NAME.c also writes its header, NAME.h\n"
               "  ir    the fused array graph, and then the host code and kernels\n"
               "  llvm  LLVM IR\n"
               "  asm   assembly\n",
    .examples = "  floatyboat emit c examples/weather.fb -o weather.c\n"
                "  floatyboat emit ir examples/weather.fb --stage fused\n"
                "  floatyboat emit asm examples/four_numbers.fb --cpu x86-64-v3 -o four_numbers.s\n",
    .options = OPTION_REQUIRE | OPTION_CPU | OPTION_TARGET | OPTION_NAME | OPTION_STDIN | OPTION_STAGE | OPTION_OUTPUT |
               OPTION_DEPFILE,
    .least_words = 2,
    .main = emit_main,
};
