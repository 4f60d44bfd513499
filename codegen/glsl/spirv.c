// GLSL to SPIR-V, by glslang. Its optimiser is left off, since it would fold floats by rules of its own.
#include "codegen/gpu.h"
#include "support/cache.h"
#include "support/memory.h"

#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>
#include <pthread.h>
#include <string.h>

static void start_glslang(void) { REQUIRE(glslang_initialize_process()); }

// Kernels that differ only in their names then have the same code, which a driver compiles once.
static FbSpirv without_names(const uint32_t *words, size_t count) {
    enum { HEADER_WORDS = 5, OP_SOURCE = 3, OP_MEMBER_NAME = 6 }; // between them are an extension's name and an id's
    uint32_t *kept = allocate_bytes(count * sizeof *words);
    size_t used = 0;
    for (size_t at = 0, length = 0; at < count; at += length) {
        length = at ? words[at] >> 16 : HEADER_WORDS;
        uint32_t opcode = words[at] & 0xffff;
        if (at && opcode >= OP_SOURCE && opcode <= OP_MEMBER_NAME) continue;
        memcpy(kept + used, words + at, length * sizeof *words);
        used += length;
    }
    return (FbSpirv){kept, used};
}

static FbSpirv compile(const char *glsl) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_glslang);
    const glslang_input_t input = {.language = GLSLANG_SOURCE_GLSL,
                                   .stage = GLSLANG_STAGE_COMPUTE,
                                   .client = GLSLANG_CLIENT_VULKAN,
                                   .client_version = GLSLANG_TARGET_VULKAN_1_2,
                                   .target_language = GLSLANG_TARGET_SPV,
                                   .target_language_version = GLSLANG_TARGET_SPV_1_5,
                                   .code = glsl,
                                   .default_profile = GLSLANG_NO_PROFILE,
                                   .messages = GLSLANG_MSG_DEFAULT_BIT,
                                   .resource = glslang_default_resource()};
    glslang_shader_t *shader = glslang_shader_create(&input);
    if (!glslang_shader_preprocess(shader, &input) || !glslang_shader_parse(shader, &input))
        BUG("a shader does not compile; `emit glsl` shows it\n%s", glslang_shader_get_info_log(shader));
    glslang_program_t *program = glslang_program_create();
    glslang_program_add_shader(program, shader);
    if (!glslang_program_link(program, (int)input.messages))
        BUG("a shader does not link\n%s", glslang_program_get_info_log(program));
    glslang_program_SPIRV_generate_with_options(program, input.stage,
                                                &(glslang_spv_options_t){.disable_optimizer = true});
    const char *complaints = glslang_program_SPIRV_get_messages(program);
    if (complaints) BUG("a shader has no SPIR-V\n%s", complaints);
    FbSpirv spirv = without_names(glslang_program_SPIRV_get_ptr(program), glslang_program_SPIRV_get_size(program));
    glslang_program_delete(program);
    glslang_shader_delete(shader);
    return spirv;
}

FbSpirv spirv_of(const char *glsl) {
    CacheKey key = cache_key("spirv");
    cache_key_add_string(&key, glsl);
    Text kept = {0};
    if (cache_get(&key, &kept)) return (FbSpirv){duplicate(kept.bytes, kept.length), kept.length / sizeof(uint32_t)};
    FbSpirv spirv = compile(glsl);
    cache_put(&key, spirv.words, spirv.count * sizeof *spirv.words);
    return spirv;
}
