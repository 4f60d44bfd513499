// The shader that runtime/drivers/vulkan_probe.c runs. A thread works out every operation on its case and keeps one,
// since lavapipe takes far longer to compile a store than an operation.
#include "codegen/glsl/library.h"
#include "codegen/gpu.h"
#include "runtime/drivers/vulkan_probe.h"
#include "support/text.h"
#include "support/vector.h"

FbSpirv probe_spirv(void) {
#define ROW(function, to, from, arity, ...) {#function, #to, #from, arity},
    static const struct {
        const char *function, *to, *from;
        int arity;
    } operations[] = {FB_PROBED(ROW)};
#undef ROW
    Text text = {0};
    text_print(&text, "void main() {\n"
                      "    const uint64_t own = u64_at(fb_words[FB_WORD_CAPTURES], 4 * gl_GlobalInvocationID.x);\n"
                      "    const uint operation = u32_input(own).element;\n"
                      "    uint64_t result = 0;\n");
    for (int i = 0; i < 3; i++)
        text_print(&text, "    const uint64_t x%d = u64_input(u64_at(own, %d)).element;\n", i, i + 1);
    for (int i = 0; i < COUNT_OF(operations); i++) {
        const char *as_word = operations[i].to[0] == 'f' ? format("%s_to_word", operations[i].to) : "uint64_t";
        text_print(&text, "    result = mix(result, %s(%s(", as_word, operations[i].function);
        for (int k = 0; k < operations[i].arity; k++)
            text_print(&text, "%s%s_of_word(x%d)", k ? ", " : "", operations[i].from, k);
        text_print(&text, ")), operation == %d);\n", i);
    }
    text_print(&text, "    u64_output(own).element = result;\n    fb_probe_loops(fb_words[FB_WORD_RECORD]);\n}\n");
    return spirv_of(with_glsl_library(text_string(&text)));
}
