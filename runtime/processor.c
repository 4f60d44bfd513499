// Asks the processor about each feature that LLVM could use for our code. The rest, such as those for cryptography or
// for the kernel, are not listed, so that a virtual machine which hides them is not refused.
#include "runtime/processor.h"

#include <stdio.h>
#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>

enum { EAX, EBX, ECX, EDX };

// The registers that the kernel must save, as bits of XCR0.
enum { YMM = 0x6, ZMM = 0xe6, APX = 1 << 19 };

typedef struct {
    const char *name;
    unsigned leaf, subleaf, word, bit, state;
} Feature;

static const Feature FEATURES[] = {
    {"sse3", 1, 0, ECX, 0, 0},
    {"ssse3", 1, 0, ECX, 9, 0},
    {"sse4.1", 1, 0, ECX, 19, 0},
    {"sse4.2", 1, 0, ECX, 20, 0},
    {"popcnt", 1, 0, ECX, 23, 0},
    {"avx", 1, 0, ECX, 28, YMM},
    {"avx2", 7, 0, EBX, 5, YMM},
    {"fma", 1, 0, ECX, 12, YMM},
    {"movbe", 1, 0, ECX, 22, 0},
    {"bmi", 7, 0, EBX, 3, 0},
    {"bmi2", 7, 0, EBX, 8, 0},
    {"lzcnt", 0x80000001, 0, ECX, 5, 0},
    {"sse4a", 0x80000001, 0, ECX, 6, 0},
    {"xop", 0x80000001, 0, ECX, 11, YMM},
    {"fma4", 0x80000001, 0, ECX, 16, YMM},
    {"tbm", 0x80000001, 0, ECX, 21, 0},
    {"gfni", 7, 0, ECX, 8, 0},
    {"avxvnni", 7, 1, EAX, 4, YMM},
    {"avx512f", 7, 0, EBX, 16, ZMM},
    {"avx512dq", 7, 0, EBX, 17, ZMM},
    {"avx512ifma", 7, 0, EBX, 21, ZMM},
    {"avx512cd", 7, 0, EBX, 28, ZMM},
    {"avx512bw", 7, 0, EBX, 30, ZMM},
    {"avx512vl", 7, 0, EBX, 31, ZMM},
    {"avx512vbmi", 7, 0, ECX, 1, ZMM},
    {"avx512vbmi2", 7, 0, ECX, 6, ZMM},
    {"avx512vnni", 7, 0, ECX, 11, ZMM},
    {"avx512bitalg", 7, 0, ECX, 12, ZMM},
    {"avx512vpopcntdq", 7, 0, ECX, 14, ZMM},
    {"avx512fp16", 7, 0, EDX, 23, ZMM},
    {"egpr", 7, 1, EDX, 21, APX},
};

static bool cpuid_bit(unsigned leaf, unsigned subleaf, unsigned word, unsigned bit) {
    unsigned words[4] = {0};
    return __get_cpuid_count(leaf, subleaf, &words[EAX], &words[EBX], &words[ECX], &words[EDX]) &&
           (words[word] >> bit & 1);
}

static unsigned saved_state(void) {
    enum { OSXSAVE = 27 };
    unsigned low = 0, high = 0;
    if (cpuid_bit(1, 0, ECX, OSXSAVE)) __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

static bool is_present(const Feature *feature) {
    return cpuid_bit(feature->leaf, feature->subleaf, feature->word, feature->bit) &&
           (!feature->state || (saved_state() & feature->state) == feature->state);
}

#define BASELINE "x86-64"
#else
#include <sys/auxv.h>

typedef struct {
    const char *name;
    unsigned word, bit;
} Feature;

// The bits are those of Linux's asm/hwcap.h for AArch64.
static const Feature FEATURES[] = {
    {"neon", AT_HWCAP, 1},  {"fullfp16", AT_HWCAP, 10}, {"complxnum", AT_HWCAP, 14},
    {"sha3", AT_HWCAP, 17}, {"dotprod", AT_HWCAP, 20},  {"sve", AT_HWCAP, 22},
    {"sve2", AT_HWCAP2, 1}, {"i8mm", AT_HWCAP2, 13},    {"mops", AT_HWCAP2, 43},
};

static bool is_present(const Feature *feature) { return getauxval(feature->word) >> feature->bit & 1; }

#define BASELINE "generic"
#endif

const char *fb_processor_lacks(const char *features) {
    for (const Feature *feature = FEATURES; feature < FEATURES + sizeof FEATURES / sizeof *FEATURES; feature++) {
        char entry[32];
        snprintf(entry, sizeof entry, ",+%s,", feature->name);
        if (strstr(features, entry) && !is_present(feature)) return feature->name;
    }
    return NULL;
}

bool fb_processor_check(const FbProcessor *wanted, const char *path, FbError *error) {
    const char *missing = fb_processor_lacks(wanted->features);
    if (!missing) return true;
    fb_error(error, FB_USAGE, "%s was built for the processor `%s`, and this one lacks %s", path, wanted->name,
             missing);
    return fb_error_note(error, "help: build it again on this machine, or for any with `--cpu " BASELINE "`");
}
