// Gathers what a driver needs to run a unit's kernels, and writes the same as C.
#include "codegen/device.h"

#include "codegen/c/spelling.h"
#include "support/memory.h"
#include "support/text.h"

#include <inttypes.h>

enum { WORDS_IN_A_LINE = 16 };

static bool makes_a_promise(const FbProgram *program) {
    for (int i = 0; i < program->output_count; i++)
        if (program->outputs[i].class >= FB_CLASS_REPLAY) return true;
    return false;
}

const FbDeviceCode *device_code(const Unit *unit, const FbDriver *driver, const char *choice) {
    int count = unit->device_kernels.count;
    FbDeviceKernel *kernels = NEW_ARRAY(FbDeviceKernel, count + 1);
    FbDeviceCode *code = NEW(FbDeviceCode);
    *code = (FbDeviceCode){.driver = driver, .choice = choice, .kernels = kernels, .kernel_count = count};
    for (int i = 0; i < count; i++) {
        const Routine *kernel = unit->device_kernels.items[i];
        kernels[i] = (FbDeviceKernel){.name = kernel->name,
                                      .captures = capture_letters(kernel),
                                      .can_fail = kernel_can_fail(kernel),
                                      .may_be_long = kernel->may_be_long};
        if (driver == &fb_vulkan) kernels[i].spirv = spirv_of(glsl_text(kernel));
        if (makes_a_promise(&unit->program)) code->arithmetic |= arithmetic_of(kernel);
    }
    if (driver == &fb_vulkan) code->probe = probe_spirv();
    if (driver == &fb_cuda) code->ptx = ptx_text(unit);
    return code;
}

static void print_spirv(Text *text, FbSpirv spirv) {
    text_print(text, "{(const uint32_t[]){");
    for (size_t i = 0; i < spirv.count; i++)
        text_print(text, "%" PRIu32 ",%s", spirv.words[i], (i + 1) % WORDS_IN_A_LINE ? "" : "\n");
    text_print(text, "0}, %zu}", spirv.count);
}

const char *device_tables(const FbDeviceCode *code, const char *name) {
    Text text = {0};
    text_print(&text, "#include \"runtime/device/device.h\"\nstatic const FbDeviceKernel %s_kernels[] = {\n", name);
    for (const FbDeviceKernel *kernel = code->kernels; kernel < code->kernels + code->kernel_count; kernel++) {
        text_print(&text, "{.name = %s, .captures = %s, .can_fail = %d, .may_be_long = %d, .spirv = ",
                   c_whole_string(kernel->name), c_whole_string(kernel->captures), kernel->can_fail,
                   kernel->may_be_long);
        print_spirv(&text, kernel->spirv);
        text_print(&text, "},\n");
    }
    text_print(&text,
               "{0}};\nstatic const FbDeviceCode %s = {.driver = &fb_%s, .choice = %s, .kernels = %s_kernels, "
               ".kernel_count = %d, .arithmetic = %u,\n.ptx = %s,\n.probe = ",
               name, code->driver->name, c_whole_string(code->choice), name, code->kernel_count, code->arithmetic,
               c_whole_string(code->ptx));
    print_spirv(&text, code->probe);
    text_print(&text, "};\n");
    return text_string(&text);
}
