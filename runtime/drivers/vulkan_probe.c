// Vulkan promises little and its devices differ, so each operation is compared with the host's: on special values, on
// random ones, and on those whose results lie next to a midpoint, where a nearly right method goes wrong.
#include "runtime/drivers/vulkan_probe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CASES_EACH = 512, THREADS = 64 };
enum { OF_FLOATS = FB_F32_ARITHMETIC | FB_F32_SUBNORMALS | FB_F32_FMA | FB_F32_DIVISION | FB_F32_SQRT };

// Of a subgroup's passes through loops, these are kept for recording a failure and for the driver's own loops.
enum { SPARE_PASSES = 1500, ROUND_STEPS = 100 };

__extension__ typedef unsigned __int128 Wide;

typedef struct {
    uint64_t result, operands[3];
} Case;

typedef float f32;
typedef double f64;
typedef int32_t i32;
typedef uint32_t u32;
typedef int64_t i64;
typedef uint64_t u64;

#define TYPE_OF(t) _Generic((t)0, f32: FB_F32, f64: FB_F64, default: FB_U64)

static i64 to_i64(double a) { return isnan(a) ? 0 : a >= 0x1p63 ? INT64_MAX : a < -0x1p63 ? INT64_MIN : (i64)a; }
static u64 to_u64(double a) { return a >= 0x1p64 ? UINT64_MAX : a > 0 ? (u64)a : 0; }

// Narrow values are in the low bytes of their words.
#define ON_HOST(function, to, from, arity, blame, expression)                                                          \
    static uint64_t function(const uint64_t *words) {                                                                  \
        from a, b, c;                                                                                                  \
        memcpy(&a, &words[0], sizeof a), memcpy(&b, &words[1], sizeof b), memcpy(&c, &words[2], sizeof c);             \
        to result = (to)(expression);                                                                                  \
        uint64_t word = 0;                                                                                             \
        memcpy(&word, &result, sizeof result);                                                                         \
        return word;                                                                                                   \
    }
FB_PROBED(ON_HOST)

typedef struct {
    uint64_t (*on_host)(const uint64_t *operands);
    FbType to, from;
    int arity;
    unsigned blame;
} Operation;

#define ROW(function, to, from, arity, blame, expression) {function, TYPE_OF(to), TYPE_OF(from), arity, blame},
static const Operation OPERATIONS[] = {FB_PROBED(ROW)};
enum { CASES = CASES_EACH * sizeof OPERATIONS / sizeof *OPERATIONS };

static uint64_t next_random(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static int digits_of(FbType type) { return type == FB_F32 ? 24 : 53; }
static double least_normal(FbType type) { return type == FB_F32 ? 0x1p-126 : 0x1p-1022; }

static uint64_t word_of(double value, FbType type) {
    uint64_t word = 0;
    memcpy(&word, &value, sizeof word);
    return type == FB_F32 ? f32_from_f64((uint64_t[3]){word}) : word;
}

static double value_of(uint64_t word, FbType type) {
    double value = 0;
    if (type == FB_F32) word = f64_from_f32((uint64_t[3]){word});
    memcpy(&value, &word, sizeof value);
    return value;
}

static double special(int which, FbType type) {
    double normal = least_normal(type), least = ldexp(normal, 1 - digits_of(type));
    const double sizes[] = {0, least, normal - least, normal, 0.5, 2.5, (4 - 4 * least / normal) / normal, INFINITY};
    return which == 1 ? -0.0 : which == 3 ? NAN : which % 2 ? -sizes[which / 2] : sizes[which / 2];
}

enum { SPECIALS = 16 };

static uint64_t inverse_of(uint64_t odd) {
    uint64_t inverse = odd;
    for (int i = 0; i < 5; i++) inverse *= 2 - odd * inverse;
    return inverse;
}

// Finds an odd q of one digit more than the type has, which is a midpoint, with b * q = a * 2^(digits + 1) + 1 or - 1.
static void hard_quotient(int digits, uint64_t bits, double *x) {
    uint64_t b = bits >> (64 - digits) | UINT64_C(1) << (digits - 1) | 1, modulus = UINT64_C(2) << digits;
    uint64_t q = inverse_of(b) % modulus;
    if (q < modulus / 2) q = modulus - q;
    x[0] = (double)(uint64_t)(((Wide)b * q + 1) >> (digits + 1));
    x[1] = (double)b;
}

// Likewise, with q * q just off a multiple of 2^(digits + 2). Each bit of q settles the next one of its square.
static double hard_square(int digits, uint64_t bits) {
    uint64_t rest = 8 * (bits % 512) - 2047, q = 1, modulus = UINT64_C(2) << digits;
    for (int bit = 3; bit < digits + 2; bit++) q |= (q * q - rest) >> 1 & UINT64_C(1) << (bit - 1);
    if (q < modulus / 2) q = modulus - q;
    return ldexp((double)(uint64_t)(((Wide)q * q + 4096) >> (digits + 2)), digits + 2);
}

// Cutting off the end makes ties and whole numbers common.
static uint64_t random_digits(uint64_t *state) {
    uint64_t choice = next_random(state), bits = next_random(state) >> choice % 64 << choice % 64;
    return bits + (choice >> 8) % 3 - 1;
}

static void choose_floats(const Operation *operation, int number, uint64_t *state, double *x) {
    FbType type = operation->from;
    bool narrows = operation->blame == FB_F32_ARITHMETIC && type == FB_F64;
    int lowest = ilogb(least_normal(narrows ? FB_F32 : type));
    for (int i = 0; i < 3; i++) {
        int choice = (int)(next_random(state) % 1024), exponent = operation->arity == 1 ? choice % 68 : choice % 8;
        if (number % 8 == 0) exponent = (i == 1 && number % 16 ? 0 : lowest) + 4 - choice % 16;
        x[i] = value_of(word_of(ldexp((double)(int64_t)random_digits(state), exponent - 63), type), type);
    }
    if (number < SPECIALS * (operation->arity == 1 ? 1 : SPECIALS)) {
        x[0] = special(number % SPECIALS, type);
        x[1] = special(number / SPECIALS, type);
        x[2] = special((int)(next_random(state) % SPECIALS), type);
    } else if (number % 2) {
        if (operation->blame & (FB_F32_DIVISION | FB_F64_DIVISION))
            hard_quotient(digits_of(type), next_random(state), x);
        if (operation->blame & (FB_F32_SQRT | FB_F64_SQRT)) x[0] = hard_square(digits_of(type), next_random(state));
        // The product cancels; or it is often a midpoint, and a tiny term decides its rounding.
        if (operation->arity == 3 && number % 4 == 3) x[1] = 3;
        x[2] = number % 4 == 1 ? -x[0] * x[1] : ldexp(x[2], -3 * digits_of(type));
    }
}

static void choose_cases(Case *cases) {
    uint64_t state = 0;
    for (int i = 0; i < CASES; i++) {
        const Operation *operation = &OPERATIONS[i / CASES_EACH];
        cases[i] = (Case){.result = (uint64_t)i / CASES_EACH};
        if (!fb_is_float(operation->from)) {
            cases[i].operands[0] = random_digits(&state) >> (i % 2 ? 0 : 32);
            continue;
        }
        double x[3];
        choose_floats(operation, i % CASES_EACH, &state, x);
        for (int k = 0; k < operation->arity; k++) cases[i].operands[k] = word_of(x[k], operation->from);
    }
}

static bool is_subnormal(double value, FbType type) { return value != 0 && fabs(value) <= least_normal(type); }

// Whether a device that flushes subnormals of that type might get the case wrong, even if only on the way.
static bool meets_subnormal(const Operation *operation, const Case *found, uint64_t expected, FbType type) {
    if (fb_is_float(operation->to) && is_subnormal(value_of(expected, operation->to), type)) return true;
    if (operation->from != type) return false;
    double a = value_of(found->operands[0], type), b = value_of(found->operands[1], type);
    return is_subnormal(a, type) || is_subnormal(b, type) || is_subnormal(value_of(found->operands[2], type), type) ||
           (operation->arity == 2 && is_subnormal(a + b, type)) || (operation->arity == 3 && is_subnormal(a * b, type));
}

static bool is_right(FbType type, uint64_t found, uint64_t expected) {
    return found == expected || (fb_is_float(type) && isnan(value_of(found, type)) && isnan(value_of(expected, type)));
}

// Where sums and products flush subnormals, an fma, a quotient or a root is not to blame for doing likewise.
static unsigned what_is_wrong(const Case *cases) {
    unsigned wrong = 0, on_subnormals = 0;
    for (int i = 0; i < CASES; i++) {
        const Operation *operation = &OPERATIONS[i / CASES_EACH];
        uint64_t expected = operation->on_host(cases[i].operands);
        if (is_right(operation->to, cases[i].result, expected)) continue;
        FbType type = operation->blame & OF_FLOATS ? FB_F32 : FB_F64;
        *(meets_subnormal(operation, &cases[i], expected, type) ? &on_subnormals : &wrong) |= operation->blame;
    }
    if (on_subnormals & FB_F32_ARITHMETIC) wrong |= FB_F32_SUBNORMALS, on_subnormals &= ~(unsigned)OF_FLOATS;
    if (on_subnormals & FB_F64_ARITHMETIC) wrong |= FB_F64_SUBNORMALS, on_subnormals &= OF_FLOATS;
    return wrong | on_subnormals;
}

typedef struct {
    Case cases[CASES];
    uint32_t findings[FB_FINDINGS];
} Trial;

static bool run_trial(FbDevice *device, Trial *trial, FbError *error) {
    const FbDriver *driver = device->driver;
    FbDeviceMemory memory;
    if (!driver->allocate(device, sizeof *trial, &memory, error)) return false;
    if (!memory.address) return fb_error(error, FB_RUN_FAILED, "%s has no memory left", device->info.name);
    const uint64_t words[] = {
        [FB_WORD_RECORD] = memory.address + offsetof(Trial, findings), [FB_WORD_CAPTURES] = memory.address};
    bool is_done = driver->upload(device, memory, 0, trial, sizeof *trial, error) &&
                   driver->launch(device, -1, words, FB_WORD_CAPTURES + 1, CASES / THREADS, THREADS, error) &&
                   driver->download(device, trial, memory, 0, sizeof *trial, error);
    driver->release(device, memory);
    return is_done;
}

static bool judge(FbDevice *device, const Trial *trial, FbError *error) {
    const uint32_t *found = trial->findings;
    if (found[FB_FOUND_STRAYS] || found[FB_FOUND_SUBGROUP] == 0)
        return fb_error(error, FB_USAGE, "the subgroups of %s are not made of neighbouring threads", device->info.name);
    if (found[FB_FOUND_PASSES] < FB_PROBE_PASSES) {
        int steps = ((int)found[FB_FOUND_PASSES] - SPARE_PASSES) / (int)found[FB_FOUND_SUBGROUP];
        if (steps < ROUND_STEPS) return fb_error(error, FB_USAGE, "%s cuts short loops off", device->info.name);
        device->step_limit = steps - steps % ROUND_STEPS;
    }

    device->wrong = what_is_wrong(trial->cases);
    const char *emulate = getenv("FLOATYBOAT_EMULATE");
    if (emulate && strcmp(emulate, "all") == 0)
        device->wrong |= FB_EMULABLE;
    else if (emulate && *emulate)
        return fb_error(error, FB_USAGE, "FLOATYBOAT_EMULATE is `%s`, but can only be `all`",
                        fb_show_string(emulate).text);
    // The stand-ins for floats are made of doubles.
    if ((device->wrong & OF_FLOATS) && (device->wrong & FB_F64_ARITHMETIC)) device->wrong |= FB_F32_ARITHMETIC;
    return true;
}

bool fb_vulkan_probe(FbDevice *device, FbError *error) {
    Trial *trial = calloc(1, sizeof *trial);
    if (!trial) return fb_error_no_memory(error);
    choose_cases(trial->cases);
    bool is_usable = run_trial(device, trial, error) && judge(device, trial, error);
    free(trial);
    return is_usable;
}
