// The files in carried/ are lists of definitions, with empty lines between. A shader gets those that it names, each
// after those that it names in turn. A definition whose name starts with `$t_` serves every type that lacks its own. In
// it, $t is the type's name, $T and $S are how it is held and stored, $N is its size, and $L and $H are its extremes.
#include "codegen/glsl/library.h"

#include "runtime/drivers/vulkan_probe.h"
#include "support/map.h"
#include "support/memory.h"
#include "support/text.h"
#include "support/vector.h"

#include <ctype.h>
#include <string.h>

extern const char glsl_library_text[];

static const char PREAMBLE[] = "#version 460\n"
                               "#extension GL_EXT_buffer_reference : require\n"
                               "#extension GL_EXT_control_flow_attributes : require\n"
                               "#extension GL_EXT_shader_atomic_int64 : require\n"
                               "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
                               "#extension GL_KHR_memory_scope_semantics : require\n"
                               "#extension GL_KHR_shader_subgroup_ballot : require\n"
                               "#extension GL_KHR_shader_subgroup_shuffle : require\n";

#define SHARED(name) {#name, name}
static const struct {
    const char *name;
    int value;
} CONSTANTS[] = {
    SHARED(FB_F32_FMA),           SHARED(FB_F32_DIVISION),     SHARED(FB_F32_SQRT),
    SHARED(FB_F32_SUBNORMALS),    SHARED(FB_F64_FMA),          SHARED(FB_F64_DIVISION),
    SHARED(FB_F64_SQRT),          SHARED(FB_WORD_RECORD),      SHARED(FB_WORD_FIRST),
    SHARED(FB_WORD_TASKS),        SHARED(FB_WORD_CAPTURES),    SHARED(FB_PUSHED_WORDS),
    SHARED(FB_PIECE_BITS),        SHARED(FB_RECORD_PIECES),    SHARED(FB_RECORD_SPENT),
    SHARED(FB_VULKAN_WARP),       SHARED(FB_CONSTANT_THREADS), SHARED(FB_CONSTANT_STEP_LIMIT),
    SHARED(FB_CONSTANT_EMULATED), SHARED(FB_PROBE_PASSES),     SHARED(FB_FOUND_PASSES),
    SHARED(FB_FOUND_SUBGROUP),    SHARED(FB_FOUND_STRAYS),
};

typedef struct {
    Map definitions, seen; // by interned name
    Text constants, text;
} Gatherer;

// The next word of code from `*at` on, interned, or NULL. Moves `*at` past it.
static const char *next_word(const char **at) {
    for (; **at; ++*at) {
        if (strncmp(*at, "//", 2) == 0)
            *at += strcspn(*at, "\n") - 1;
        else if (isalnum((unsigned char)**at) || **at == '$') {
            const char *start = *at;
            while (isalnum((unsigned char)**at) || **at == '$' || **at == '_') ++*at;
            return intern(start, (size_t)(*at - start));
        }
    }
    return NULL;
}

static bool is_ours(const char *word) {
    return strncmp(word, "fb_", 3) == 0 || strncmp(word, "$t_", 3) == 0 || strncmp(word, "f32_", 4) == 0 ||
           strncmp(word, "f64_", 4) == 0;
}

// It ends with a line that is not indented and ends in a brace or a semicolon. A file's heading ends at an empty one.
static size_t definition_length(const char *start) {
    for (const char *line = start;;) {
        const char *end = strchr(line, '\n');
        if (end == line ? *start == '/' && line[1] != ' ' : *line != ' ' && *line != '/' && strchr("};", end[-1]))
            return (size_t)(end - start) + 1;
        line = end + 1;
    }
}

// A definition is named by the first of our words in it.
static Map read_definitions(void) {
    Map definitions = {0};
    for (const char *start = glsl_library_text; *start;) {
        size_t length = definition_length(start);
        const char *text = format("%.*s", (int)length, start), *at = text, *word = next_word(&at);
        while (word && !is_ours(word)) word = next_word(&at);
        if (word) map_put(&definitions, word, (void *)text);
        start += length + strspn(start + length, "\n");
    }
    return definitions;
}

static const char *meaning(char letter, FbType type) {
    switch (letter) {
    case 't': return fb_type_name(type);
    case 'T': return held_type(type);
    case 'S': return glsl_stored_type(type);
    case 'N': return format("%d", fb_type_size(type));
    case 'L': return glsl_literal(scalar_lowest(type), type);
    case 'H': return glsl_literal(scalar_highest(type), type);
    default: BUG("no $%c", letter);
    }
}

static const char *filled(const char *template, FbType type) {
    Text text = {0};
    for (const char *at = template; *at; at++) {
        if (*at == '$')
            text_print(&text, "%s", meaning(*++at, type));
        else
            text_append(&text, at, 1);
    }
    return text_string(&text);
}

static const char *definition_of(const Gatherer *gatherer, const char *word) {
    const char *own = map_get(&gatherer->definitions, word);
    for (FbType type = FB_BOOL; !own && type <= FB_F64; type++) {
        size_t length = strlen(fb_type_name(type));
        if (strncmp(word, fb_type_name(type), length) != 0 || word[length] != '_') continue;
        const char *general = format("$t%s", word + length);
        const char *template = map_get(&gatherer->definitions, intern(general, strlen(general)));
        if (template) return filled(template, type);
    }
    return own;
}

static void gather(Gatherer *gatherer, const char *text) {
    for (const char *word = next_word(&text); word; word = next_word(&text)) {
        if (map_get(&gatherer->seen, word)) continue;
        map_put(&gatherer->seen, word, gatherer);
        for (int i = 0; i < COUNT_OF(CONSTANTS); i++)
            if (strcmp(word, CONSTANTS[i].name) == 0)
                text_print(&gatherer->constants, "#define %s %d\n", word, CONSTANTS[i].value);
        const char *definition = definition_of(gatherer, word);
        if (!definition) continue;
        gather(gatherer, definition);
        text_print(&gatherer->text, "\n%s", definition);
    }
}

const char *with_glsl_library(const char *text) {
    Gatherer gatherer = {.definitions = read_definitions()};
    text = format("layout(local_size_x_id = FB_CONSTANT_THREADS) in;\n%s", text);
    gather(&gatherer, text);
    return format("%s\n%s%s\n// ---- The kernel.\n\n%s", PREAMBLE, text_string(&gatherer.constants),
                  text_string(&gatherer.text), text);
}
