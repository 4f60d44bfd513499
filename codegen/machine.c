// Chooses the processor. LLVM's C API cannot say what a processor's name implies, or even whether it knows the name,
// and aborts on some that it does not, so the names that --cpu takes are listed here with what they need.
#include "codegen/machine.h"

#include "support/memory.h"
#include "support/text.h"

#include <llvm-c/Core.h>
#include <string.h>

typedef struct {
    const char *names;    // separated by spaces
    const char *features; // those that generated code may use, beyond the row that it builds on
    int builds_on;        // a row, or -1
} Family;

#if defined(__x86_64__)
enum { BASELINE, LEVEL_2, AVX, LEVEL_3, LEVEL_4 };
static const Family FAMILIES[] = {
    [BASELINE] = {"x86-64 generic k8 opteron athlon64", "sse2", -1},
    [LEVEL_2] = {"x86-64-v2 nehalem corei7 westmere silvermont slm goldmont goldmont-plus tremont",
                 "ssse3 sse4.1 sse4.2 popcnt", BASELINE},
    [AVX] = {"sandybridge corei7-avx ivybridge core-avx-i", "avx", LEVEL_2},
    [LEVEL_3] = {"x86-64-v3 haswell core-avx2 broadwell skylake", "avx2 fma bmi bmi2 lzcnt movbe", AVX},
    [LEVEL_4] = {"x86-64-v4 skylake-avx512 skx", "avx512f avx512bw avx512cd avx512dq avx512vl", LEVEL_3},
    {"nocona", "sse3", BASELINE},
    {"core2 atom bonnell", "ssse3", BASELINE},
    {"penryn", "ssse3 sse4.1", BASELINE},
    {"znver1 znver2 znver3", "sse4a", LEVEL_3},
    {"alderlake raptorlake meteorlake gracemont sierraforest grandridge arrowlake lunarlake", "gfni avxvnni", LEVEL_3},
    {"cannonlake", "avx512vbmi avx512ifma", LEVEL_4},
    {"cascadelake cooperlake", "avx512vnni", LEVEL_4},
    {"icelake-client icelake-server tigerlake rocketlake sapphirerapids emeraldrapids graniterapids",
     "avx512vbmi avx512vbmi2 avx512vnni avx512ifma avx512vpopcntdq gfni", LEVEL_4},
    {"znver4 znver5", "sse4a avx512vbmi avx512vbmi2 avx512vnni avx512ifma avx512vpopcntdq gfni", LEVEL_4},
};
#else
static const Family FAMILIES[] = {{"generic", "", -1}};
#endif

const char *take_message(char *message) {
    const char *copy = format("%s", message);
    LLVMDisposeMessage(message);
    return copy;
}

typedef VECTOR(const char *) Words;

static Words words_of(const char *list) {
    Words words = {0};
    while (*list) {
        int length = (int)strcspn(list, " ");
        PUSH(words, format("%.*s", length, list));
        list += length + (list[length] == ' ');
    }
    return words;
}

static const Family *family_of(const char *cpu, const char **error) {
    Words all = {0};
    for (int row = 0; row < COUNT_OF(FAMILIES); row++) {
        Words names = words_of(FAMILIES[row].names);
        for (int i = 0; i < names.count; i++) {
            if (strcmp(names.items[i], cpu) == 0) return &FAMILIES[row];
            PUSH(all, names.items[i]);
        }
    }
    const char *similar = closest_word(cpu, all.items, all.count);
    *error = format("--cpu: there is no processor `%s`; %s `%s`%s", cpu, similar ? "did you mean" : "try `native` or",
                    similar ? similar : all.items[0], similar ? "?" : "");
    return NULL;
}

// In the form of LLVM's feature strings.
static const char *features_of(const Family *family) {
    Text text = {0};
    for (;; family = &FAMILIES[family->builds_on]) {
        Words features = words_of(family->features);
        for (int i = 0; i < features.count; i++) text_print(&text, "%s+%s", text.length ? "," : "", features.items[i]);
        if (family->builds_on < 0) return text_string(&text);
    }
}

static bool has_feature(const char *features, const char *name) {
    return strstr(format(",%s,", features), format(",+%s,", name)) != NULL;
}

static const char *first_missing(const Family *family, const char *host_features) {
    const char *missing = family->builds_on < 0 ? NULL : first_missing(&FAMILIES[family->builds_on], host_features);
    Words features = words_of(family->features);
    for (int i = 0; !missing && i < features.count; i++)
        if (!has_feature(host_features, features.items[i])) missing = features.items[i];
    return missing;
}

static Target target_with(const char *features, const char *triple) {
    int bytes = has_feature(features, "avx") ? 32 : 16;
    return (Target){.vector_bytes = has_feature(features, "avx512vl") ? 64 : bytes,
                    .has_fma = has_feature(features, "fma") || strncmp(triple, "aarch64", 7) == 0};
}

Machine *machine_new(const char *cpu, bool to_run, const char **error) {
    Machine *machine = NEW(Machine);
    machine->triple = take_message(LLVMGetDefaultTargetTriple());
    machine->cpu = take_message(LLVMGetHostCPUName());
    machine->features = take_message(LLVMGetHostCPUFeatures());
    if (cpu && strcmp(cpu, "native") != 0 && strcmp(cpu, machine->cpu) != 0) {
        const Family *family = family_of(cpu, error);
        if (!family) return NULL;
        const char *missing = to_run ? first_missing(family, machine->features) : NULL;
        if (missing) {
            *error = format("--cpu: code for `%s` cannot run on this processor, which lacks %s", cpu, missing);
            return NULL;
        }
        machine->cpu = format("%s", cpu);
        machine->features = features_of(family);
    }
    machine->target = target_with(machine->features, machine->triple);

    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMTargetRef target = NULL;
    char *message = NULL;
    if (LLVMGetTargetFromTriple(machine->triple, &target, &message)) {
        *error = take_message(message);
        return NULL;
    }
    machine->generator = LLVMCreateTargetMachine(target, machine->triple, machine->cpu, machine->features,
                                                 LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall);
    return machine;
}

Target machine_target(const Machine *machine) { return machine->target; }

const char *machine_processor(const Machine *machine) { return machine->cpu; }

void machine_free(Machine *machine) {
    if (machine->jit) expect_success(LLVMOrcDisposeLLJIT(machine->jit));
    LLVMDisposeTargetMachine(machine->generator);
    *machine = (Machine){0};
}
