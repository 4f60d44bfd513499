// Chooses the architecture and the processor. LLVM's C API cannot say what a processor's name implies, or even whether
// it knows the name, and aborts on some that it does not, so the names that --cpu takes are listed here with what they
// need.
#include "codegen/llvm/machine.h"

#include "runtime/processor.h"
#include "support/memory.h"
#include "support/text.h"

#include <llvm-c/Core.h>
#include <string.h>

typedef struct {
    const char *names;    // separated by spaces
    const char *features; // those that generated code may use, beyond the row that it builds on
    int builds_on;        // a row, or -1
} Family;

enum { BASELINE, LEVEL_2, AVX, LEVEL_3, LEVEL_4 };
static const Family X86_64[] = {
    [BASELINE] = {"x86-64 generic k8 opteron athlon64", "sse2", -1},
    [LEVEL_2] = {"x86-64-v2 nehalem corei7 westmere", "ssse3 sse4.1 sse4.2 popcnt", BASELINE},
    [AVX] = {"sandybridge corei7-avx ivybridge core-avx-i", "avx", LEVEL_2},
    [LEVEL_3] = {"x86-64-v3 haswell core-avx2 broadwell skylake", "avx2 fma bmi bmi2 lzcnt movbe", AVX},
    [LEVEL_4] = {"x86-64-v4 skylake-avx512 skx", "avx512f avx512bw avx512cd avx512dq avx512vl", LEVEL_3},
    {"nocona", "sse3", BASELINE},
    {"core2 atom bonnell", "ssse3", BASELINE},
    {"penryn", "ssse3 sse4.1", BASELINE},
    {"silvermont slm goldmont goldmont-plus", "movbe", LEVEL_2},
    {"tremont", "movbe gfni", LEVEL_2},
    {"znver1 znver2 znver3", "sse4a", LEVEL_3},
    {"alderlake raptorlake meteorlake gracemont sierraforest grandridge arrowlake lunarlake", "gfni avxvnni", LEVEL_3},
    {"cannonlake", "avx512vbmi avx512ifma", LEVEL_4},
    {"cascadelake cooperlake", "avx512vnni", LEVEL_4},
    {"icelake-client icelake-server tigerlake rocketlake sapphirerapids emeraldrapids graniterapids",
     "avx512vbmi avx512vbmi2 avx512vnni avx512ifma avx512vpopcntdq gfni", LEVEL_4},
    {"znver4 znver5", "sse4a avx512vbmi avx512vbmi2 avx512vnni avx512ifma avx512vpopcntdq gfni", LEVEL_4},
};

enum { ARMV8, DOT_PRODUCT, ARMV9 };
static const Family AARCH64[] = {
    [ARMV8] = {"generic cortex-a35 cortex-a53 cortex-a57 cortex-a72 cortex-a73 thunderx2t99", "neon", -1},
    [DOT_PRODUCT] = {"cortex-a55 cortex-a75 cortex-a76 cortex-a77 cortex-a78 cortex-x1 neoverse-n1", "fullfp16 dotprod",
                     ARMV8},
    [ARMV9] = {"cortex-a510 cortex-a710 cortex-a715 cortex-x2 cortex-x3 neoverse-n2 neoverse-v2", "sve sve2 i8mm",
               DOT_PRODUCT},
    {"neoverse-v1", "sve i8mm", DOT_PRODUCT},
    {"a64fx", "fullfp16 sve", ARMV8},
    {"apple-m1", "sha3", DOT_PRODUCT},
    {"apple-m2 apple-m3 ampere1", "sha3 i8mm", DOT_PRODUCT},
};

// Every browser has had these since 2023.
static const Family WASM32[] = {{"generic", "simd128 nontrapping-fptoint sign-ext bulk-memory", -1}};

#define STARTER(Name)                                                                                                  \
    static void start_##Name(void) {                                                                                   \
        LLVMInitialize##Name##TargetInfo();                                                                            \
        LLVMInitialize##Name##Target();                                                                                \
        LLVMInitialize##Name##TargetMC();                                                                              \
        LLVMInitialize##Name##AsmPrinter();                                                                            \
    }
STARTER(X86)
STARTER(AArch64)
STARTER(WebAssembly)

typedef struct {
    const char *name, *aliases;
    const char *triple;
    const Family *families; // the first name of the first runs on all
    int family_count;
    void (*start)(void);
} Architecture;

static const Architecture ARCHITECTURES[] = {
    {"x86_64-linux-gnu", "x86_64-pc-linux-gnu x86_64-unknown-linux-gnu", "x86_64-pc-linux-gnu", X86_64,
     COUNT_OF(X86_64), start_X86},
    {"aarch64-linux-gnu", "aarch64-unknown-linux-gnu", "aarch64-unknown-linux-gnu", AARCH64, COUNT_OF(AARCH64),
     start_AArch64},
    {"wasm32-wasi", "wasm32 wasm32-unknown-wasi", "wasm32-unknown-wasi", WASM32, COUNT_OF(WASM32), start_WebAssembly},
};

#if defined(__x86_64__)
static const Architecture *const HOST = &ARCHITECTURES[0];
#elif defined(__aarch64__)
static const Architecture *const HOST = &ARCHITECTURES[1];
#else
#error "Floatyboat needs x86-64 or AArch64"
#endif

const char *take_message(char *message) {
    const char *copy = format("%s", message);
    LLVMDisposeMessage(message);
    return copy;
}

typedef VECTOR(const char *) Words;

// The list is never empty.
static Words words_of(const char *list) {
    Words words = {0};
    do {
        int length = (int)strcspn(list, " ");
        PUSH(words, format("%.*s", length, list));
        list += length + (list[length] == ' ');
    } while (*list);
    return words;
}

static bool has_word(const char *list, const char *word) {
    return !strchr(word, ' ') && strstr(format(" %s ", list), format(" %s ", word));
}

static const Architecture *architecture_of(const char *target, const char **error) {
    for (const Architecture *each = ARCHITECTURES; each < ARCHITECTURES + COUNT_OF(ARCHITECTURES); each++)
        if (strcmp(target, each->name) == 0 || has_word(each->aliases, target)) return each;
    *error = format("--target must be %s, %s or %s, not `%s`", ARCHITECTURES[0].name, ARCHITECTURES[1].name,
                    ARCHITECTURES[2].name, fb_show_string(target).text);
    return NULL;
}

static const Family *find_family(const Architecture *architecture, const char *cpu) {
    for (int row = 0; row < architecture->family_count; row++)
        if (has_word(architecture->families[row].names, cpu)) return &architecture->families[row];
    return NULL;
}

static const char *no_such_processor(const Architecture *architecture, const char *cpu) {
    for (const Architecture *other = ARCHITECTURES; other < ARCHITECTURES + COUNT_OF(ARCHITECTURES); other++)
        if (other != architecture && find_family(other, cpu))
            return format("--cpu: `%s` is a processor of %s, and this code is for %s", cpu, other->name,
                          architecture->name);
    Words all = words_of(architecture->families[0].names);
    for (int row = 1; row < architecture->family_count; row++) {
        Words names = words_of(architecture->families[row].names);
        for (int i = 0; i < names.count; i++) PUSH(all, names.items[i]);
    }
    if (strcmp(cpu, "native") == 0)
        return format("--cpu: `native` is this processor, which is not of %s; try `%s`", architecture->name,
                      all.items[0]);
    const char *similar = closest_word(cpu, all.items, all.count);
    const char *advice = architecture == HOST ? "try `native` or" : "try";
    return format("--cpu: there is no processor `%s`; %s `%s`%s", fb_show_string(cpu).text,
                  similar ? "did you mean" : advice, similar ? similar : all.items[0], similar ? "?" : "");
}

// In the form of LLVM's feature strings.
static const char *features_of(const Family *families, const Family *family) {
    Text text = {0};
    for (;; family = &families[family->builds_on]) {
        Words features = words_of(family->features);
        for (int i = 0; i < features.count; i++) text_print(&text, "%s+%s", text.length ? "," : "", features.items[i]);
        if (family->builds_on < 0) return text_string(&text);
    }
}

static bool has_feature(const char *features, const char *name) {
    return strstr(format(",%s,", features), format(",+%s,", name)) != NULL;
}

static Target target_with(const char *features, const char *triple) {
    int bytes = has_feature(features, "avx") ? 32 : 16;
    return (Target){.vector_bytes = has_feature(features, "avx512vl") ? 64 : bytes,
                    .has_fma = has_feature(features, "fma") || strncmp(triple, "aarch64", 7) == 0};
}

static bool choose_processor(Machine *machine, const Architecture *architecture, const char *cpu, const char **error) {
    if (architecture == HOST) {
        machine->cpu = take_message(LLVMGetHostCPUName());
        machine->features = take_message(LLVMGetHostCPUFeatures());
        if (!cpu || strcmp(cpu, "native") == 0 || strcmp(cpu, machine->cpu) == 0) return true;
    }
    machine->cpu = cpu ? format("%s", cpu) : words_of(architecture->families[0].names).items[0];
    const Family *family = find_family(architecture, machine->cpu);
    if (family) machine->features = features_of(architecture->families, family);
    if (!family) *error = no_such_processor(architecture, machine->cpu);
    return family != NULL;
}

void start_generator(Machine *machine) {
    LLVMTargetRef target = NULL;
    char *message = NULL;
    if (LLVMGetTargetFromTriple(machine->triple, &target, &message)) BUG("LLVM: %s", message);
    machine->generator =
        LLVMCreateTargetMachine(target, machine->triple, machine->cpu, machine->features, LLVMCodeGenLevelDefault,
                                machine_is_wasm(machine) ? LLVMRelocStatic : LLVMRelocPIC, LLVMCodeModelSmall);
}

Machine *machine_new_for(const char *target_name, const char *cpu, const char **error) {
    const Architecture *architecture = target_name ? architecture_of(target_name, error) : HOST;
    Machine *machine = NEW(Machine);
    if (!architecture || !choose_processor(machine, architecture, cpu, error)) return NULL;
    machine->architecture = architecture->name;
    machine->triple = architecture->triple;
    machine->target = target_with(machine->features, machine->triple);

    architecture->start();
    start_generator(machine);
    return machine;
}

Machine *machine_new(const char *cpu, bool to_run, const char **error) {
    Machine *machine = machine_new_for(NULL, cpu, error);
    if (!machine || !to_run || !cpu) return machine;
    const char *missing = fb_processor_lacks(machine_features(machine));
    if (!missing) return machine;
    *error = format("--cpu: code for `%s` cannot run on this processor, which lacks %s", cpu, missing);
    machine_free(machine);
    return NULL;
}

const char *machine_architecture(const Machine *machine) { return machine->architecture; }

bool machine_is_foreign(const Machine *machine) { return machine->architecture != HOST->name; }

bool machine_is_wasm(const Machine *machine) { return strncmp(machine->triple, "wasm", 4) == 0; }

const char *machine_features(const Machine *machine) { return format(",%s,", machine->features); }

Target machine_target(const Machine *machine) { return machine->target; }

const char *machine_processor(const Machine *machine) { return machine->cpu; }

void machine_free(Machine *machine) {
    if (machine->jit) expect_success(LLVMOrcDisposeLLJIT(machine->jit));
    LLVMDisposeTargetMachine(machine->generator);
    *machine = (Machine){0};
}
