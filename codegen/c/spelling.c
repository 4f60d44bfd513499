// Names are kept apart from C's, C++'s and our own by a list and a few patterns. Text is escaped to plain ASCII, and a
// float is written in hexadecimal unless a short decimal is exact.
#include "codegen/c/spelling.h"

#include "support/memory.h"
#include "support/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LONGEST_STRING = 4000 };

// Keywords, macros in lower case, and what emitted routines mention.
static const char TAKEN[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return co_yield"
    " compl complex concept const const_cast consteval constexpr constinit continue decltype default delete do double"
    " dynamic_cast else enum errno explicit export extern false float for friend goto i386 if imaginary inline int"
    " linux long math_errhandling mutable namespace new noexcept noreturn not not_eq nullptr operator or or_eq private"
    " protected public register reinterpret_cast requires restrict return short signed sizeof static static_assert"
    " static_cast stderr stdin stdout struct switch template this thread_local throw true try typedef typeid typename"
    " typeof typeof_unqual union unix unsigned using virtual void volatile while xor xor_eq I"
    " ceil ceilf fabs fabsf floor floorf fma fmaf memmove nearbyint nearbyintf sqrt sqrtf trunc truncf ";

static bool has_prefix(const char *name, const char *prefix) { return strncmp(name, prefix, strlen(prefix)) == 0; }

// Our types and their operations are spelt like f64x4 and i32_add.
static bool is_like_our_types(const char *name) {
    if (!name[0] || !strchr("ifu", name[0]) || !isdigit((unsigned char)name[1])) return false;
    const char *rest = name + 1 + strspn(name + 1, "0123456789");
    return *rest == 'x' || *rest == '_';
}

static bool is_taken(const char *name) {
    size_t length = strlen(name);
    bool is_like_macro = isupper((unsigned char)name[0]) && length > 1 && !islower((unsigned char)name[1]);
    bool is_like_type = length > 2 && strcmp(name + length - 2, "_t") == 0;
    return is_like_macro || is_like_type || is_like_our_types(name) || has_prefix(name, "fb_") ||
           has_prefix(name, "Fb") || has_prefix(name, "floatyboat_") || strstr(TAKEN, format(" %s ", name));
}

const char *c_identifier(const char *name) {
    char *plain = duplicate(name, strlen(name) + 1);
    for (char *at = plain; *at; at++)
        if ((unsigned char)*at > 127 || !isalnum((unsigned char)*at)) *at = '_';
    if (!isalpha((unsigned char)plain[0])) return format("v%s", plain);
    return is_taken(plain) ? format("%s_", plain) : plain;
}

// The entry of a name holds the last number that was tried after it.
const char *new_identifier(Map *taken, const char *stem) {
    const char *candidate = intern(stem, strlen(stem));
    int *number = map_get(taken, candidate);
    while (map_get(taken, candidate)) {
        candidate =
            format("%s%s%d", stem, stem[strlen(stem) - 1] == '_' || strcmp(stem, "t") == 0 ? "" : "_", ++*number);
        candidate = intern(candidate, strlen(candidate));
    }
    map_put(taken, candidate, duplicate(&(int){1}, sizeof(int)));
    return candidate;
}

const char *c_new_identifier(Map *taken, const char *name) { return new_identifier(taken, c_identifier(name)); }

const char *c_string(const char *text) {
    if (!text) return "0";
    Text out = {0};
    text_print(&out, "\"");
    for (size_t i = 0; text[i] && i < LONGEST_STRING; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte == '\n')
            text_print(&out, "\\n");
        else if (byte == '"' || byte == '\\' || byte == '?') // two question marks could start a trigraph
            text_print(&out, "\\%c", byte);
        else
            text_print(&out, byte < ' ' || byte > '~' ? "\\%03o" : "%c", byte);
    }
    text_print(&out, "\"");
    return text_string(&out);
}

const char *c_whole_string(const char *text) {
    if (!text || !*text) return c_string(text);
    Text out = {0};
    for (size_t at = 0, length = strlen(text); at < length; at += LONGEST_STRING)
        text_print(&out, "%s", c_string(text + at));
    return text_string(&out);
}

// A backslash, or its trigraph, would join the next line to the comment.
const char *c_comment(const char *text) {
    char *safe = duplicate(text, strlen(text) + 1);
    for (char *at = safe; *at; at++)
        if ((unsigned char)*at < ' ' || (unsigned char)*at > '~' || *at == '\\' || *at == '?') *at = '_';
    return safe;
}

const char *c_type(FbType type) {
    static const char *const names[FB_TYPE_COUNT] = {"bool",     "int8_t",  "int16_t",  "int32_t",
                                                     "int64_t",  "uint8_t", "uint16_t", "uint32_t",
                                                     "uint64_t", "float",   "double"};
    return names[type];
}

// Compilers may round decimals either way, so they serve only for what they spell exactly.
static const char *float_constant(double size, FbType type) {
    if (isnan(size) || isinf(size))
        return format("%s%s", type == FB_F32 ? "" : "(double)", isnan(size) ? "NAN" : "INFINITY");
    const char *suffix = type == FB_F32 ? "f" : "";
    if (size == trunc(size) && size < 1e15) return format("%.1f%s", size, suffix);
    return size * 256 == trunc(size * 256) && size < 1e6 ? format("%.15g%s", size, suffix)
                                                         : format("%a%s", size, suffix);
}

const char *c_constant(Scalar value, FbType type) {
    if (type == FB_BOOL) return value.i ? "true" : "false";
    if (fb_is_float(type))
        return signbit(value.f) && !isnan(value.f) ? format("(-%s)", float_constant(-value.f, type))
                                                   : float_constant(value.f, type);
    if (type == FB_U64 || type == FB_U32) return format(value.u < 65536 ? "%" PRIu64 "u" : "0x%" PRIx64 "u", value.u);
    if (value.i == INT64_MIN || value.i == INT64_MAX) return value.i < 0 ? "INT64_MIN" : "INT64_MAX";
    return format(value.i < 0 ? "(%" PRId64 ")" : "%" PRId64, value.i);
}
