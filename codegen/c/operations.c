// The types and small functions that emitted code uses, each defined when it is first needed. They hold whatever C's
// operators lack or leave undefined.
#include "codegen/c/emitter.h"

#include <string.h>

// In a template, $T is the type, $E its element's, $N its lanes, $U the unsigned type of its shape, $M its mask, $R the
// float type of its shape, $F and $G the type that is converted from and its element's, $L and $H the element's lowest
// and highest values, $f the suffix of a <math.h> function, $B where `asm` may keep it, and $A an `a` for each lane.
typedef struct {
    const char *name, *signature;
    const char *scalar, *vector; // bodies
} Template;

#define EACH_LANE(work) "for (int i = 0; i < $N; i++) " work ";\nreturn a;"
#define WRAPPING(name, signature, work) {name, signature, "return ($T)(" work ");", "return ($T)(" work ");"}
#define FROM_MATH(name) {name, "$T($T a)", "return " name "$f(a);", EACH_LANE("a[i] = " name "$f(a[i])")}

static const Template TEMPLATES[] = {
    WRAPPING("add", "$T($T a, $T b)", "($U)a + ($U)b"),
    WRAPPING("sub", "$T($T a, $T b)", "($U)a - ($U)b"),
    WRAPPING("mul", "$T($T a, $T b)", "($U)a * ($U)b"),
    WRAPPING("neg", "$T($T a)", "0 - ($U)a"),
    WRAPPING("shl", "$T($T a, $T b)", "($U)a << ($U)b"),
    {"abs", "$T($T a)", "return ($T)(a < 0 ? 0 - ($U)a : ($U)a);",
     "const $U sign = ($U)(a < 0);\nreturn ($T)((($U)a ^ sign) - sign);"},
    {"fabs", "$T($T a)", "return fabs$f(a);", "return ($T)(($U)a << 1 >> 1);"},
    FROM_MATH("sqrt"),
    FROM_MATH("floor"),
    FROM_MATH("ceil"),
    FROM_MATH("trunc"),
    FROM_MATH("nearbyint"),
    {"fma", "$T($T a, $T b, $T c)", "return fma$f(a, b, c);", EACH_LANE("a[i] = fma$f(a[i], b[i], c[i])")},
    {"rounded", "$T($T a)", "__asm__(\"\" : $B(a));\nreturn a;", "__asm__(\"\" : $B(a));\nreturn a;"},
    {"bits", "$T($F b)", "$T a;\nmemcpy(&a, &b, sizeof a);\nreturn a;", NULL},
    {"from", "$T($F b)", "return b != b ? 0 : b <= ($F)$L ? $L : b >= ($F)$H ? $H : ($T)b;",
     "$T a;\n" EACH_LANE("a[i] = b[i] != b[i] ? 0 : b[i] <= ($G)$L ? $L : b[i] >= ($G)$H ? $H : ($E)b[i]")},
    {"splat", "$T($E a)", NULL, "return ($T){$A};"},
    {"select", "$T($M mask, $T a, $T b)", NULL, "return ($T)((mask & ($M)a) | (~mask & ($M)b));"},
    {"any", "bool($T a)", NULL, "$E any = 0;\nfor (int i = 0; i < $N; i++) any |= a[i];\nreturn any != 0;"},
    {"load", "$T(const $E *from)", NULL, "$T a;\nmemcpy(&a, from, sizeof a);\nreturn a;"},
    {"store", "void($E *to, $T a)", NULL, "memcpy(to, &a, sizeof a);"},
    {"load_where", "$T(const $E *from, int64_t at, $M mask)", NULL,
     "$T a;\n" EACH_LANE("a[i] = mask[i] ? from[at + i] : 0")},
    {"store_where", "void($E *to, int64_t at, $T a, $M mask)", NULL,
     "for (int i = 0; i < $N; i++)\n    if (mask[i]) to[at + i] = a[i];"},
    {"gather", "$T(const $E *from, const void *offsets, $M mask)", NULL,
     "int64_t at[$N];\nmemcpy(at, offsets, sizeof at);\n$T a;\n" EACH_LANE("a[i] = mask[i] ? from[at[i]] : 0")},
    {"scatter", "void($E *to, const void *offsets, $T a, $M mask)", NULL,
     "int64_t at[$N];\nmemcpy(at, offsets, sizeof at);\nfor (int i = 0; i < $N; i++)\n    if (mask[i]) to[at[i]] = "
     "a[i];"},
};

// Where compilers do not find the x86 instruction by themselves. $P is its suffix, such as `pd256`.
typedef struct {
    const char *name, *macro, *builtin, *body;
} Shortcut;

static const Shortcut SHORTCUTS[] = {
    {"sqrt", "__AVX__", "sqrt$P", "return __builtin_ia32_sqrt$P(a);"},
    {"floor", "__AVX__", "round$P", "return __builtin_ia32_round$P(a, 9);"},
    {"ceil", "__AVX__", "round$P", "return __builtin_ia32_round$P(a, 10);"},
    {"trunc", "__AVX__", "round$P", "return __builtin_ia32_round$P(a, 11);"},
    {"nearbyint", "__AVX__", "round$P", "return __builtin_ia32_round$P(a, 8);"},
    {"fma", "__FMA__", "vfmadd$P", "return __builtin_ia32_vfmadd$P(a, b, c);"},
    {"any", "__AVX__", "movmsk$P", "return __builtin_ia32_movmsk$P(($R)a) != 0;"},
};

typedef struct {
    FbType element, from;
    int lanes;
} Subject;

const char *pointee_name(FbType element) { return c_type(element == FB_BOOL ? FB_U8 : element); }

static FbType of_size(FbType first, int size) { return (FbType)(first + __builtin_ctz((unsigned)size)); }
FbType mask_for(FbType element) { return of_size(FB_I8, fb_type_size(element)); }

static bool is_new(Emitter *emitter, const char *name) {
    name = intern(name, strlen(name));
    bool was_known = map_get(&emitter->defined, name) != NULL;
    map_put(&emitter->defined, name, emitter);
    return !was_known;
}

static const char *stem_of(FbType element, int lanes) {
    return lanes == 1 ? fb_type_name(element) : format("%sx%d", fb_type_name(element), lanes);
}

const char *type_name(Emitter *emitter, FbType element, int lanes) {
    if (lanes == 1) return c_type(element);
    const char *name = stem_of(element, lanes);
    if (is_new(emitter, name))
        text_print(&emitter->definitions, "typedef %s %s __attribute__((vector_size(%d)));\n", c_type(element), name,
                   lanes * fb_type_size(element));
    return name;
}

static const char *meaning(Emitter *emitter, char letter, Subject subject) {
    int size = fb_type_size(subject.element), bytes = size * subject.lanes;
    Text text = {0};
    switch (letter) {
    case 'T': return type_name(emitter, subject.element, subject.lanes);
    case 'E': return c_type(subject.element);
    case 'N': return format("%d", subject.lanes);
    // A narrow unsigned scalar would be promoted to int, which can overflow.
    case 'U': return type_name(emitter, of_size(FB_U8, subject.lanes == 1 && size < 4 ? 4 : size), subject.lanes);
    case 'M': return type_name(emitter, mask_for(subject.element), subject.lanes);
    case 'R': return type_name(emitter, size == 4 ? FB_F32 : FB_F64, subject.lanes);
    case 'F': return type_name(emitter, subject.from, subject.lanes);
    case 'G': return c_type(subject.from);
    case 'L': return c_constant(scalar_lowest(subject.element), subject.element);
    case 'H': return c_constant(scalar_highest(subject.element), subject.element);
    case 'f': return size == 4 ? "f" : "";
    case 'P': return format("p%c%s", size == 4 ? 's' : 'd', bytes == 32 ? "256" : "");
    case 'B': return subject.lanes > 1 && bytes < 16 ? "\"+m\"" : format("FB_PLACE_%d", bytes < 16 ? 16 : bytes);
    case 'A':
        for (int i = 0; i < subject.lanes; i++) text_print(&text, "%sa", i ? ", " : "");
        return text_string(&text);
    default: BUG("no $%c", letter);
    }
}

static const char *filled(Emitter *emitter, const char *template, Subject subject) {
    Text text = {0};
    for (const char *at = template; *at; at++) {
        if (*at == '$')
            text_print(&text, "%s", meaning(emitter, *++at, subject));
        else
            text_print(&text, *at == '\n' ? "\n    " : "%c", *at);
    }
    return text_string(&text);
}

static const char *body_of(Emitter *emitter, const Template *template, Subject subject) {
    const char *plain = filled(emitter, subject.lanes == 1 ? template->scalar : template->vector, subject);
    int size = fb_type_size(subject.element), bytes = size * subject.lanes;
    for (int i = 0; size >= 4 && (bytes == 16 || bytes == 32) && i < COUNT_OF(SHORTCUTS); i++) {
        const Shortcut *shortcut = &SHORTCUTS[i];
        if (strcmp(shortcut->name, template->name) != 0) continue;
        return format("\n#if defined(%s) && __has_builtin(__builtin_ia32_%s)\n    %s\n#else\n    %s\n#endif\n",
                      shortcut->macro, filled(emitter, shortcut->builtin, subject),
                      filled(emitter, shortcut->body, subject), plain);
    }
    return format(strchr(plain, '\n') ? "\n    %s\n" : " %s ", plain);
}

const char *operation_for(Emitter *emitter, const char *name, FbType element, int lanes, FbType from) {
    const Template *template = TEMPLATES;
    while (strcmp(template->name, name) != 0) template ++;
    const char *whole = format("%s_%s", stem_of(element, lanes), name);
    if (from != element) whole = format("%s_%s", whole, fb_type_name(from));
    if (!is_new(emitter, whole)) return whole;

    Subject subject = {element, from, lanes};
    const char *signature = filled(emitter, template->signature, subject), *body = body_of(emitter, template, subject);
    int result = (int)strcspn(signature, "(");
    text_print(&emitter->definitions, "static inline %.*s %s%s {%s}\n", result, signature, whole, signature + result,
               body);
    return whole;
}
