// The verdict of `verify` on made-up runs. A sound compiler never breaks a promise, so only here is one seen to break.
#include "driver/verify/findings.h"

#include <criterion/criterion.h>
#include <float.h>
#include <string.h>

#define EXPECT_IN(text, part) cr_expect(strstr(text, part), "no `%s` in:\n%s", part, text)

static const Trial ON_CPU = {
    .schedule = {.backend = {BACKEND_CPU, .cpu = "x86-64-v3"}, .processor = "x86-64-v3", .workers = 3, .grain = 1},
    .report = {.backend = "cpu", .device = "cpu", .workers = 3},
    .processor = "x86-64-v3",
};
static const Trial ON_REF = {
    .schedule = {.backend = {BACKEND_REF, .lanes = 4}, .workers = 2},
    .report = {.backend = "ref", .device = "cpu", .workers = 2},
};

static const FbArray USUAL = {FB_F64, 1, {3}, .data = (const double[]){5, 1, 7}};
static const FbArray ONE_BIT_OFF = {FB_F64, 1, {3}, .data = (const double[]){5, 1 + DBL_EPSILON, 7}};

static FbOutput output;
static Findings findings;

static void release(void) { findings_free(&findings); }
TestSuite(findings, .fini = release);

static void start(FbClass class, FbGrounding grounding) {
    release();
    output = (FbOutput){"totals", FB_F64, 1, class, .grounding = grounding};
    findings = findings_new(&(FbProgram){.path = "a.fb", .outputs = &output, .output_count = 1}, FB_CLASS_NONE);
}

static void add(Trial trial, const FbArray *array) {
    FbError error;
    cr_assert(findings_add(&findings, trial, array, &error));
}

static FbStatus status(void) {
    FbError error;
    return findings_conclude(&findings, &error) ? FB_OK : error.status;
}

static FbStatus status_after_moving(FbClass class, FbGrounding grounding) {
    start(class, grounding);
    add(ON_CPU, &USUAL);
    add(ON_CPU, &USUAL);
    cr_expect_eq(status(), FB_OK);
    add(ON_REF, &ONE_BIT_OFF);
    return status();
}

Test(findings, one_bit_breaks_a_replay_promise) {
    cr_expect_eq(status_after_moving(FB_CLASS_REPLAY, FB_GROUNDED), FB_PROMISE_FAILED);
    const char *text = findings_text(&findings), *json = findings_json(&findings);
    EXPECT_IN(text, "totals  replay  2         1 ULP   PROMISE BROKEN\n");
    EXPECT_IN(text, "`totals` first differs at [1] (1 ULP apart):\n"
                    "  1.0                 with --backend cpu --cpu x86-64-v3 --workers 3 --grain 1\n"
                    "  1.0000000000000002  with --backend ref --workers 2 --lanes 4\n");
    EXPECT_IN(text, "1 of 1 promise broke in 3 runs on cpu and ref.");
    EXPECT_IN(json, "\"verdict\": \"broken\"");
    EXPECT_IN(json, "{\"runs\": [0, 2], \"index\": [1], \"values\": [1.0, 1.0000000000000002], \"ulps\": 1}");
}

Test(findings, what_promises) {
    cr_expect_eq(status_after_moving(FB_CLASS_EXACT, FB_GROUNDED), FB_PROMISE_FAILED);
    cr_expect_eq(status_after_moving(FB_CLASS_EXACT, FB_READS_UNBLESSED), FB_PROMISE_FAILED, "it is read only once");
    cr_expect_eq(status_after_moving(FB_CLASS_APPROX, FB_GROUNDED), FB_OK);
    cr_expect_eq(status_after_moving(FB_CLASS_EXACT, FB_READS_THE_MOMENT), FB_OK);
    EXPECT_IN(findings_text(&findings), "promises nothing");
}

Test(findings, another_shape_breaks_a_promise) {
    start(FB_CLASS_EXACT, FB_GROUNDED);
    add(ON_CPU, &USUAL);
    add(ON_REF, &(FbArray){FB_F64, 1, {2}, .data = USUAL.data});
    cr_expect_eq(status(), FB_PROMISE_FAILED);
    EXPECT_IN(findings_text(&findings), "shapes differ: [3] [2]");
}

Test(findings, a_broken_promise_outranks_a_failed_run) {
    start(FB_CLASS_REPLAY, FB_GROUNDED);
    Trial failed = ON_CPU;
    failed.failure = &(FbError){FB_RUN_FAILED, "a.fb:1:1: error[index]: too far\n"};
    add(failed, NULL);
    add(ON_CPU, &USUAL);
    cr_expect_eq(status(), FB_RUN_FAILED);
    add(ON_REF, &ONE_BIT_OFF);
    cr_expect_eq(status(), FB_PROMISE_FAILED);
    EXPECT_IN(findings_json(&findings), "\"runs\": [1, 2]");
}

Test(findings, a_stand_in_is_refused) {
    start(FB_CLASS_REPLAY, FB_GROUNDED);
    FbError error;
    Trial other_backend = ON_CPU;
    other_backend.schedule = ON_REF.schedule;
    cr_expect_not(findings_add(&findings, other_backend, &USUAL, &error));
    cr_expect_eq(error.status, FB_USAGE);
    EXPECT_IN(error.message, "`ref` did not run: `cpu` for x86-64-v3 ran in its place");

    Trial other_processor = ON_CPU;
    other_processor.processor = "x86-64";
    cr_expect_not(findings_add(&findings, other_processor, &USUAL, &error));
    cr_expect_eq(findings.trials.count, 0);
}

Test(findings, a_skipped_processor_is_named) {
    start(FB_CLASS_REPLAY, FB_GROUNDED);
    add(ON_CPU, &USUAL);
    PUSH(findings.grid.skipped, (Skipped){"x86-64-v4", "`x86-64-v4` needs avx512f"});
    EXPECT_IN(findings_text(&findings), "Skipped: `x86-64-v4` needs avx512f.\n");
    EXPECT_IN(findings_json(&findings), "{\"processor\": \"x86-64-v4\", \"reason\": \"`x86-64-v4` needs avx512f\"}");
}
