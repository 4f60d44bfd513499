// GLSL's types, literals and identifiers; see library.h.
#include "codegen/c/spelling.h"
#include "codegen/glsl/library.h"
#include "support/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

const char *held_type(FbType type) {
    if (type == FB_BOOL || fb_type_size(type) == 8 || type == FB_F32) return c_type(type);
    return fb_is_signed(type) ? "int" : "uint";
}

const char *glsl_stored_type(FbType type) {
    return fb_type_size(type) >= 4 ? held_type(type) : c_type(type == FB_BOOL ? FB_U8 : type);
}

// Decimals serve only for what they spell exactly, and GLSL has no hexadecimal floats.
static const char *float_literal(Scalar value, FbType type) {
    double scaled = value.f * 256;
    if (scaled != trunc(scaled) || fabs(value.f) >= 1e6 || value.f == 0)
        return format("%s_of_word(0x%" PRIx64 "ul)", fb_type_name(type), scalar_bits(value, type));
    const char *text = format(value.f == trunc(value.f) ? "%.1f%s" : "%.15g%s", value.f, type == FB_F64 ? "lf" : "");
    return value.f < 0 ? format("(%s)", text) : text;
}

const char *glsl_literal(Scalar value, FbType type) {
    if (type == FB_BOOL) return value.i ? "true" : "false";
    if (fb_is_float(type)) return float_literal(value, type);
    const char *suffix = fb_type_size(type) == 8 ? "l" : "";
    if (fb_is_unsigned(type)) return format(value.u < 65536 ? "%" PRIu64 "u%s" : "0x%" PRIx64 "u%s", value.u, suffix);
    if (value.i == (*suffix ? INT64_MIN : INT32_MIN)) return format("(%" PRId64 "%s - 1)", value.i + 1, suffix);
    return format(value.i < 0 ? "(%" PRId64 "%s)" : "%" PRId64 "%s", value.i, suffix);
}

// GLSL has hundreds of reserved words, and each extension brings more. None ends in an underscore, nor does any name of
// ours, so every user's name does. Two underscores together are reserved, as are some prefixes.
const char *glsl_identifier(const char *name) {
    enum { LONGEST = 60 };
    if (strcmp(name, "t") == 0) return name;
    Text text = {0};
    for (const char *at = format("%.*s_", LONGEST, name); *at; at++) {
        bool is_plain = (unsigned char)*at < 128 && isalnum((unsigned char)*at);
        if (is_plain || text.length == 0 || text.bytes[text.length - 1] != '_')
            text_append(&text, is_plain ? at : "_", 1);
    }
    const char *plain = text_string(&text);
    bool is_reserved = strncasecmp(plain, "gl_", 3) == 0 || strncmp(plain, "fb_", 3) == 0;
    return isalpha((unsigned char)plain[0]) && !is_reserved ? plain : format("v%s", plain);
}
