// Judges the elementary functions, as the real compiler builds them, against MPFR. One seeded batch of each must be
// within 1 ULP, have the promised digest, and have the same bits on every target and when folded as constants. The
// longer searches screen with the system's functions, and ask MPFR about whatever might be the worst so far.
#include "driver/pipeline.h"
#include "runtime/digest.h"
#include "runtime/run.h"
#include "support/memory.h"
#include "support/text.h"
#include "tests/elementary/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char USAGE[] = "Usage: elementary_functions [--batches COUNT] [--every-f32] [--export] [FUNCTION...]\n"
                            "  --batches COUNT  also search that many more batches of 8,192 arguments\n"
                            "  --every-f32      also try all 2^32 arguments of each f32 function that takes one\n"
                            "  --export         test nothing, but print the first batches and their digests\n";

enum { DIGEST_DIGITS = 16, FOLDED = 48 };

static const struct {
    const char *name;
    Backend backend;
} OTHER_TARGETS[] = {
    {"ref", {.kind = BACKEND_REF}},
#ifdef __x86_64__
    {"--cpu x86-64", {.kind = BACKEND_CPU, .cpu = "x86-64"}},
#endif
};

typedef union {
    float narrow[BATCH];
    double wide[BATCH];
} Column;

typedef struct {
    const Elementary *function;
    FbType type;
    Arguments batch[BATCH];
    Column x, y, results;
    double worst;
    Arguments worst_at;
    bool has_failed;
} Trial;

typedef struct {
    Loaded loaded;
    FbRun *run;
} Compiled;

static Compiled *compile(const char *text, Backend backend) {
    Diagnostics diagnostics = {0};
    Graph *graph = pipeline_check(&diagnostics, source_new("test.fb", text, (uint32_t)strlen(text)), FB_CLASS_NONE);
    if (!graph) BUG("%s", diagnostics_text(&diagnostics, false));
    Compiled *compiled = NEW(Compiled);
    FbError error;
    if (!pipeline_load(&compiled->loaded, graph, backend, &error)) BUG("%s", error.message);
    compiled->run = fb_run_new(&compiled->loaded.program, &(FbOptions){.workers = 1}, &error);
    if (!compiled->run) BUG("%s", error.message);
    return compiled;
}

static void discard(Compiled *compiled) {
    fb_run_free(compiled->run);
    pipeline_unload(&compiled->loaded);
}

static Compiled *compile_call(const Trial *trial, Backend backend) {
    const char *type = fb_type_name(trial->type);
    return compile(format("input x: %s[n]\ninput y: %s[n]\nexact result := %s(x%s)\noutput result\n", type, type,
                          trial->function->name, trial->function->truth ? "" : ", y"),
                   backend);
}

static void execute(const Compiled *compiled, const FbArray *inputs, void *results) {
    FbError error;
    if (!fb_run_execute(compiled->run, inputs, &error)) BUG("%s", error.message);
    memcpy(results, fb_run_outputs(compiled->run)->data, fb_array_bytes(fb_run_outputs(compiled->run)));
}

// `piece` elements in each run.
static void apply(const Trial *trial, const Compiled *compiled, int64_t piece, Column *results) {
    for (int64_t i = 0; i < BATCH; i += piece) {
        int64_t offset = i * fb_type_size(trial->type);
        FbArray inputs[] = {{trial->type, 1, {piece}, .data = (const char *)&trial->x + offset},
                            {trial->type, 1, {piece}, .data = (const char *)&trial->y + offset}};
        execute(compiled, inputs, (char *)results + offset);
    }
}

static double element(const Trial *trial, const Column *column, int i) {
    return trial->type == FB_F32 ? column->narrow[i] : column->wide[i];
}

static void load_batch(Trial *trial, int64_t number) {
    fill_batch(trial->function, trial->type, number, trial->batch);
    for (int i = 0; i < BATCH; i++) {
        if (trial->type == FB_F32) {
            trial->x.narrow[i] = (float)trial->batch[i].x;
            trial->y.narrow[i] = (float)trial->batch[i].y;
        } else {
            trial->x.wide[i] = trial->batch[i].x;
            trial->y.wide[i] = trial->batch[i].y;
        }
    }
}

static const char *literal(const Trial *trial, double x) {
    return format("%s(%a)", fb_type_name(trial->type), x); // `inf` and `nan` are spelt as in C
}

static const char *call_text(const Trial *trial, Arguments arguments) {
    const char *second = trial->function->truth ? "" : format(", %s", literal(trial, arguments.y));
    return format("%s(%s%s)", trial->function->name, literal(trial, arguments.x), second);
}

static void fail(Trial *trial, const char *why) {
    printf("FAIL: %s\n", why);
    trial->has_failed = true;
}

static void judge(Trial *trial, Arguments arguments, double result) {
    double error = true_error(trial->function, trial->type, arguments, result);
    if (error <= trial->worst) return;
    trial->worst = error;
    trial->worst_at = arguments;
}

// `others` has the results for every `stride`th argument.
static void expect_same_bits(Trial *trial, const Column *others, int count, int stride, const char *target) {
    size_t size = (size_t)fb_type_size(trial->type);
    for (int i = 0; i < count; i++) {
        int at = i * stride;
        if (memcmp((const char *)others + size * (size_t)i, (char *)&trial->results + size * (size_t)at, size) == 0)
            continue;
        fail(trial, format("%s is %a on cpu, but %a with %s", call_text(trial, trial->batch[at]),
                           element(trial, &trial->results, at), element(trial, others, i), target));
        return;
    }
}

static void compare_folded(Trial *trial, int stride, Column *folded) {
    Text text = {0};
    text_print(&text, "exact result := [\n");
    for (int i = 0; i < FOLDED * stride; i += stride) text_print(&text, "%s,\n", call_text(trial, trial->batch[i]));
    text_print(&text, "]\noutput result\n");
    Compiled *compiled = compile(text_string(&text), (Backend){.kind = BACKEND_REF});
    execute(compiled, NULL, folded);
    discard(compiled);
    expect_same_bits(trial, folded, FOLDED, stride, "constant arguments");
}

static void check_first_batch(Trial *trial, const Compiled *native) {
    load_batch(trial, 0);
    apply(trial, native, BATCH, &trial->results);
    for (int i = 0; i < BATCH; i++) judge(trial, trial->batch[i], element(trial, &trial->results, i));

    FbDigest digest;
    REQUIRE(fb_digest(&(FbBytes){&trial->results, BATCH * (size_t)fb_type_size(trial->type)}, 1, &digest));
    const char *found = format("%.*s", DIGEST_DIGITS, digest.hex);
    if (strcmp(found, promised_digest(trial->function, trial->type)) != 0)
        fail(trial, format("the bits of %s in %s have changed: their digest is now %s", trial->function->name,
                           fb_type_name(trial->type), found));

    Column *others = allocate_bytes(sizeof(Column));
    apply(trial, native, 1, others);
    expect_same_bits(trial, others, BATCH, 1, "one element at a time");
    for (int i = 0; i < COUNT_OF(OTHER_TARGETS); i++) {
        Compiled *compiled = compile_call(trial, OTHER_TARGETS[i].backend);
        apply(trial, compiled, BATCH, others);
        discard(compiled);
        expect_same_bits(trial, others, BATCH, 1, OTHER_TARGETS[i].name);
    }
    compare_folded(trial, trial->function->truth ? 1 : 33, others);
}

// The screen is good to far better than this margin.
static bool may_be_worst(const Trial *trial, double screened) { return screened > trial->worst - 0.005; }

static void search_batches(Trial *trial, const Compiled *native, int64_t count) {
    for (int64_t number = 1; number <= count; number++) {
        load_batch(trial, number);
        apply(trial, native, BATCH, &trial->results);
        for (int i = 0; i < BATCH; i++) {
            double result = element(trial, &trial->results, i);
            if (may_be_worst(trial, screened_error(trial->function, trial->type, trial->batch[i], result)))
                judge(trial, trial->batch[i], result);
        }
    }
}

static void search_every_f32(Trial *trial, const Compiled *native) {
    for (uint64_t first = 0; first <= UINT32_MAX; first += BATCH) {
        for (uint32_t i = 0; i < BATCH; i++)
            memcpy(&trial->x.narrow[i], &(uint32_t){(uint32_t)first + i}, sizeof(float));
        apply(trial, native, BATCH, &trial->results);
        for (int i = 0; i < BATCH; i++) {
            float x = trial->x.narrow[i], result = trial->results.narrow[i];
            if (may_be_worst(trial, screened_f32_error(trial->function, x, result)))
                judge(trial, (Arguments){x, 0}, result);
        }
    }
}

typedef struct {
    int64_t batches;
    bool tries_every_f32, exports;
    unsigned chosen; // a bit for each function, or none for all
} Plan;

static bool passes(const Plan *plan, const Elementary *function, FbType type) {
    Trial *trial = allocate_bytes(sizeof(Trial));
    trial->function = function;
    trial->type = type;
    Compiled *native = compile_call(trial, (Backend){.kind = BACKEND_CPU});
    check_first_batch(trial, native);
    if (plan->tries_every_f32 && type == FB_F32 && function->truth)
        search_every_f32(trial, native);
    else
        search_batches(trial, native, plan->batches);
    discard(native);

    const char *worst = format("%.3f ULP at %s", trial->worst, call_text(trial, trial->worst_at));
    if (!(trial->worst < 1))
        fail(trial, worst);
    else if (plan->batches || plan->tries_every_f32)
        puts(worst);
    fflush(stdout);
    return !trial->has_failed;
}

// For each function and type, a line "NAME TYPE DIGEST BYTES", and then that many bytes of x and again of y.
static int export_batches(void) {
    Trial *trial = allocate_bytes(sizeof(Trial));
    for (int i = 0; i < 2 * ELEMENTARY_COUNT; i++) {
        trial->function = &ELEMENTARY[i / 2];
        trial->type = i % 2 ? FB_F64 : FB_F32;
        load_batch(trial, 0);
        size_t bytes = BATCH * (size_t)fb_type_size(trial->type);
        printf("%s %s %s %zu\n", trial->function->name, fb_type_name(trial->type),
               promised_digest(trial->function, trial->type), bytes);
        fwrite(&trial->x, 1, bytes, stdout);
        fwrite(&trial->y, 1, bytes, stdout);
    }
    mpfr_free_cache();
    return fflush(stdout) != 0 || ferror(stdout);
}

static int run_all(void *context) {
    const Plan *plan = context;
    if (plan->exports) return export_batches();
    int counts[2] = {0};
    for (int i = 0; i < ELEMENTARY_COUNT; i++) {
        if (plan->chosen && !(plan->chosen >> i & 1)) continue;
        counts[passes(plan, &ELEMENTARY[i], FB_F32)]++;
        counts[passes(plan, &ELEMENTARY[i], FB_F64)]++;
    }
    mpfr_free_cache();
    printf("%d passed, %d failed\n", counts[true], counts[false]);
    return counts[false] > 0;
}

static bool parse_argument(Plan *plan, char **argv, int *i) {
    if (strcmp(argv[*i], "--every-f32") == 0) return plan->tries_every_f32 = true;
    if (strcmp(argv[*i], "--export") == 0) return plan->exports = true;
    if (strcmp(argv[*i], "--batches") == 0 && argv[*i + 1]) {
        char *end;
        plan->batches = strtoll(argv[++*i], &end, 10);
        return !*end && plan->batches > 0;
    }
    for (int k = 0; k < ELEMENTARY_COUNT; k++)
        if (strcmp(argv[*i], ELEMENTARY[k].name) == 0) return plan->chosen |= 1U << k;
    return false;
}

int main(int argc, char **argv) {
    Plan plan = {0};
    for (int i = 1; i < argc; i++) {
        if (parse_argument(&plan, argv, &i)) continue;
        fprintf(stderr, "elementary_functions: `%s` is not understood\n%s", argv[i], USAGE);
        return FB_USAGE;
    }
    return run_with_collector(run_all, &plan);
}
