// Puts a kernel's shader together: its arrays and helpers, a function for one task, and a main that finds the task.
#include "codegen/c/spelling.h"
#include "codegen/glsl/emitter.h"
#include "codegen/gpu.h"

static void find_barrier(Inst *inst, void *is_found) {
    *(bool *)is_found |= inst->kind == INST_BARRIER;
    if (inst->kind == INST_CALL) each_inst(inst->routine->body, find_barrier, is_found);
}

static void write_task(Shader *shader) {
    const Routine *kernel = shader->kernel;
    Procedure procedure = procedure_for(shader, kernel);
    Scribe *scribe = &procedure.scribe;
    Inst *const *parameters = kernel->parameters.items;
    for (int i = 0; i < kernel->parameters.count; i++) scribe_name(scribe, parameters[i]);
    scribe_line(scribe, "// %s: %s\nvoid fb_task(const int64_t %s, const int64_t %s, const int64_t %s) {",
                c_comment(kernel->name), c_comment(kernel->note), scribe->names[parameters[KERNEL_BEGIN]->id],
                scribe->names[parameters[KERNEL_END]->id], scribe->names[parameters[KERNEL_WORKER]->id]);

    bool has_barrier = false;
    each_inst(kernel->body, find_barrier, &has_barrier);
    for (int i = KERNEL_CAPTURES; i < kernel->parameters.count; i++) {
        const Inst *capture = parameters[i];
        if (!scribe->placements[capture->id].is_needed) continue;
        int word = FB_WORD_CAPTURES + i - KERNEL_CAPTURES;
        const char *value = format(word < FB_PUSHED_WORDS ? "fb_words[%d]" : "fb_further_word(%d)", word);
        if (capture->type.form == FORM_POINTER)
            procedure.parameters[capture->id].name = !writes_through(kernel, capture) ? "input"
                                                     : has_barrier                    ? "coherent"
                                                                                      : "output";
        else
            value = format("%s_of_word(%s)", fb_type_name(capture->type.element), value);
        scribe_line(scribe, "    %s %s = %s;", glsl_type(&procedure, capture), scribe->names[capture->id], value);
    }
    finish_procedure(&procedure, kernel);
}

static const char *main_text(const Routine *kernel) {
    Text text = {0};
    text_print(&text, "\nvoid main() {\n    const int64_t worker = int64_t(gl_WorkGroupID.x)");
    if (kernel->runner == BY_THREAD)
        text_print(&text, " * gl_WorkGroupSize.x + gl_LocalInvocationIndex;\n"
                          "    if (worker >= int64_t(fb_words[FB_WORD_TASKS])) return");
    text_print(&text, ";\n    const int64_t task = int64_t(fb_words[FB_WORD_FIRST]) + worker;\n");
    if (kernel->may_be_long) text_print(&text, "    fb_steps = %d;\n", steps_at_start(kernel));
    text_print(&text, "    fb_task(task, task + 1, worker);\n");
    if (kernel->may_be_long) text_print(&text, "    fb_report_if_spent();\n");
    if (kernel_can_fail(kernel))
        text_print(&text, "    %sfb_record_failure(task);\n", kernel->may_be_long ? "if (!fb_is_spent()) " : "");
    text_print(&text, "}\n");
    return text_string(&text);
}

const char *glsl_text(const Routine *kernel) {
    Shader shader = {.kernel = kernel};
    write_task(&shader);
    return with_glsl_library(
        format("%s%s%s", text_string(&shader.arrays), text_string(&shader.functions), main_text(kernel)));
}

static unsigned arithmetic_in(FbType type, Op op) {
    bool is_f32 = type == FB_F32;
    if (!fb_is_float(type)) return 0;
    unsigned basic = is_f32 ? FB_F32_ARITHMETIC | FB_F32_SUBNORMALS : FB_F64_ARITHMETIC | FB_F64_SUBNORMALS;
    switch (op) {
    case OP_FMA: return basic | (is_f32 ? FB_F32_FMA : FB_F64_FMA);
    case OP_DIV: return basic | (is_f32 ? FB_F32_DIVISION : FB_F64_DIVISION);
    case OP_SQRT: return basic | (is_f32 ? FB_F32_SQRT : FB_F64_SQRT);
    case OP_NEG:
    case OP_ABS:
    case OP_SELECT:
    case OP_BITCAST: return 0;
    default: return basic;
    }
}

static void add_arithmetic(Inst *inst, void *used) {
    if (inst->kind == INST_CALL) each_inst(inst->routine->body, add_arithmetic, used);
    if (inst->kind == INST_OP)
        *(unsigned *)used |=
            arithmetic_in(inst->type.element, inst->op) | arithmetic_in(inst->operands[0]->type.element, inst->op);
}

unsigned arithmetic_of(const Routine *kernel) {
    unsigned used = 0;
    each_inst(kernel->body, add_arithmetic, &used);
    return used;
}
