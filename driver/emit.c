// `floatyboat emit`: runs the pipeline as far as the form that was asked for, and writes that form out.
#include "codegen/gpu.h"
#include "driver/command.h"
#include "driver/depfile.h"
#include "driver/emit/c_file.h"
#include "driver/write.h"
#include "support/memory.h"
#include "support/text.h"

typedef enum { EMIT_C, EMIT_IR, EMIT_LLVM, EMIT_ASM, EMIT_PTX, EMIT_GLSL } Emitted;

static const char *const FORMS[] = {[EMIT_C] = "c",     [EMIT_IR] = "ir",   [EMIT_LLVM] = "llvm",
                                    [EMIT_ASM] = "asm", [EMIT_PTX] = "ptx", [EMIT_GLSL] = "glsl"};

static BackendKind backend_of(Emitted form, const Options *options) {
    if (form == EMIT_C) return BACKEND_CPU;
    return form == EMIT_PTX ? BACKEND_CUDA : form == EMIT_GLSL ? BACKEND_VULKAN : options->backend.kind;
}

static const char *ir_text(const Graph *checked, Target target, Stage stage) {
    if (stage == STAGE_GRAPH) return graph_text(checked);
    const Graph *fused = pipeline_optimise(checked, target);
    if (stage == STAGE_FUSED) return graph_text(fused);
    const char *kernels = unit_text(pipeline_lower(fused, target));
    return stage == STAGE_KERNELS ? kernels : format("%s\n%s", graph_text(fused), kernels);
}

static const char *shaders_text(const Unit *unit) {
    Text text = {0};
    for (int i = 0; i < unit->device_kernels.count; i++) {
        const Routine *kernel = unit->device_kernels.items[i];
        text_print(&text, "%s// kernel %s\n%s", i ? "\n" : "", kernel->name, glsl_text(kernel));
    }
    return text.length ? text_string(&text) : "// This program has no kernels for a device.\n";
}

static const char *emitted_text(Emitted form, const Options *options, const Graph *checked, Machine *machine) {
    Target target = backend_target(backend_of(form, options), machine);
    switch (form) {
    case EMIT_C: break;
    case EMIT_IR: return ir_text(checked, target, options->stage);
    case EMIT_LLVM: return machine_llvm_text(machine, pipeline_compile(checked, target));
    case EMIT_ASM: return machine_assembly(machine, pipeline_compile(checked, target));
    case EMIT_PTX: return ptx_text(pipeline_compile(checked, target));
    case EMIT_GLSL: return shaders_text(pipeline_compile(checked, target));
    }
    BUG("no form %d", form);
}

static bool emit(Emitted form, const Options *options, const Checked *checked, Machine *machine, FbError *error) {
    if (form == EMIT_C) return emit_c(options, checked, machine, error);
    const char *text = emitted_text(form, options, checked->graph, machine);
    if (!options->output) fputs(text, stdout);
    return !options->output || write_file(options->output, text, error);
}

static FbStatus emit_main(const Options *options) {
    FbError error;
    int form = options_choose("the form to emit", options->words.items[0], FORMS, COUNT_OF(FORMS), &error);
    if (form < 0) return command_fail(&error);
    if (options->words.count > 2) {
        return command_error(FB_USAGE, "`emit` takes one file and no inputs, so `%s` is one argument too many",
                             fb_show_string(options->words.items[2]).text);
    }
    if (options->stage != STAGE_UNNAMED && form != EMIT_IR) return command_error(FB_USAGE, "--stage needs `emit ir`");
    BackendKind kind = backend_of((Emitted)form, options);
    if (options->has_backend && options->backend.kind != kind) {
        return command_error(FB_USAGE, "`emit %s` is for the %s back end, not `%s`", FORMS[form], backend_name(kind),
                             backend_name(options->backend.kind));
    }

    Checked checked;
    FbStatus status = command_check_program(options, options->words.items[1], &checked);
    if (status != FB_OK) return status;
    if (options->output && checked_has_file(&checked, options->output))
        return command_error(FB_USAGE, "-o %s would overwrite the program", options->output);
    if (!write_depfile(options, &checked, &error)) return command_fail(&error);

    const char *reason = NULL;
    Machine *machine = machine_new_for(options->target, options->backend.cpu, &reason);
    if (!machine) return command_error(FB_USAGE, "%s", reason);
    if (!emit((Emitted)form, options, &checked, machine, &error)) status = command_fail(&error);
    machine_free(machine);
    return status;
}

const Command command_emit = {
    .name = "emit",
    .arguments = "c|ir|llvm|asm|ptx|glsl FILE",
    .summary = "Print what the compiler makes of a program",
    .details = "Forms:\n"
               "  c     one self-contained C11 file; -o NAME.c also writes its header, NAME.h\n"
               "  ir    the fused array graph, and then the host code and kernels\n"
               "  llvm  LLVM IR\n"
               "  asm   assembly\n"
               "  ptx   the kernels of the cuda back end\n"
               "  glsl  the kernels of the vulkan back end, as one compute shader each\n\n"
               "With --backend cuda or vulkan, llvm and asm show the host's code. No form needs a GPU.\n",
    .examples = "  floatyboat emit c examples/weather.fb -o weather.c\n"
                "  floatyboat emit ir examples/weather.fb --stage fused\n"
                "  floatyboat emit asm examples/four_numbers.fb --cpu x86-64-v3 -o four_numbers.s\n",
    .options = OPTIONS(OPTION_REQUIRE, OPTION_NATIVE_BACKEND, OPTION_CPU, OPTION_TARGET, OPTION_NAME, OPTION_STDIN,
                       OPTION_STAGE, OPTION_OUTPUT, OPTION_DEPFILE),
    .least_words = 2,
    .main = emit_main,
};
