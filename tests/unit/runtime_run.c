// Buffers, inputs, outputs and failures, as compiled code meets them.
#include "runtime/task.h"
#include "tests/unit/runtime_fixture.h"

#include <string.h>

static int32_t allocate_each_size(FbTask *task, const void *context) {
    (void)context;
    for (int64_t bytes = 0; bytes < 9 << 20; bytes += 1 + bytes / 9) {
        FbBuffer *buffer = fb_buffer_new(task, bytes, 1, -1);
        cr_assert(buffer && buffer->capacity >= bytes && (uintptr_t)fb_buffer_data(task, buffer) % 64 == 0);
        memset(fb_buffer_data(task, buffer), 1, (size_t)bytes);
        fb_buffer_release(task, buffer);
        cr_assert_eq(fb_buffer_new(task, bytes, 1, -1), buffer);
        fb_buffer_release(task, buffer);
    }
    return 0;
}

Test(runtime_run, buffers_are_aligned_and_reused) { as_host(1, 0, allocate_each_size); }

// Each size in turn is wanted many times over, and never again.
static int32_t wander(FbTask *task, const void *context) {
    (void)context;
    enum { LIVE = 4 << 20 };
    static FbBuffer *buffers[LIVE / 4096];
    for (int64_t bytes = 4096; bytes <= LIVE; bytes += bytes / 4) {
        for (int64_t i = 0; i < LIVE / bytes; i++) buffers[i] = fb_buffer_new(task, bytes, 1, -1);
        for (int64_t i = 0; i < LIVE / bytes; i++) fb_buffer_release(task, buffers[i]);
        cr_assert_leq(task->run->heap.held, 19 << 20);
    }
    return 0;
}

Test(runtime_run, the_cache_is_bounded) { as_host(1, 0, wander); }

static int32_t share(FbTask *task, const void *context) {
    (void)context;
    FbBuffer *first = fb_buffer_new(task, 1, 8, -1);
    *(int64_t *)fb_buffer_data(task, first) = 42;
    cr_expect_eq(fb_buffer_unshare(task, first, -1), first);
    fb_buffer_retain(task, first);
    FbBuffer *second = fb_buffer_unshare(task, first, -1);
    cr_expect(second != first && *(int64_t *)fb_buffer_data(task, second) == 42);
    cr_expect_eq(fb_buffer_unshare(task, first, -1), first);
    return 0;
}

Test(runtime_run, only_a_shared_buffer_is_copied) { as_host(1, 0, share); }

static const FbSite sites[] = {
    {FB_RUN_FAILED,
     "p.fb:2:5",
     "index",
     "{text}: {0} {1} {2} {3} {4} {",
     "{0}",
     "  2 | x\n    | ^\n",
     {FB_I8, FB_U64, FB_F32, FB_F64}},
};

static const char *failure_of(int32_t (*entry)(FbTask *task, const void *context), const void *context,
                              const FbSite *site) {
    static FbError error;
    FbProgram program = {.path = "p.fb", .sites = site, .site_count = 1, .entry = entry, .context = context};
    FbRun *run = fb_run_new(&program, &(FbOptions){.workers = 1}, &error);
    cr_assert_not(fb_run_execute(run, NULL, &error));
    cr_expect_eq(error.status, FB_RUN_FAILED);
    cr_expect(run->heap.blocks == NULL);
    fb_run_free(run);
    return error.message;
}

static int32_t fail(FbTask *task, const void *context) {
    (void)context;
    fb_buffer_new(task, 3 << 20, 1, 0);
    fb_fail(task, 0, -1, -1, 0x3dcccccd, 0x3ff8000000000000);
    return 1;
}

Test(runtime_run, a_failure_names_its_place_and_values) {
    EXPECT_TEXT(failure_of(fail, NULL, sites),
                "p.fb:2:5: error[index]: {0}: -1 18446744073709551615 0.1 1.5 {4} {\n  2 | x\n    | ^\n");

    static char text[10000];
    memset(text, 'a', sizeof text - 1);
    FbSite wordy = sites[0];
    wordy.text = text;
    cr_expect(strstr(failure_of(fail, NULL, &wordy), "aaa...\n  2 | x\n"));
}

static int32_t allocate(FbTask *task, const void *count) { return !fb_buffer_new(task, *(const int64_t *)count, 8, 0); }

Test(runtime_run, too_much_memory_is_a_failure) {
    EXPECT_TEXT(failure_of(allocate, &(int64_t){INT64_C(10000000000000)}, sites),
                "p.fb:2:5: error[memory]: out of memory: this array needs 80000000000000 bytes (80.0 TB)\n"
                "  2 | x\n    | ^\n");
    cr_expect(strstr(failure_of(allocate, &(int64_t){INT64_MAX / 8}, sites), "(9.2 EB)"));
    cr_expect(strstr(failure_of(allocate, &(int64_t){INT64_C(1) << 61}, sites), "more than 9223372036854775807 bytes"));
    cr_expect(strstr(failure_of(allocate, &(int64_t){-1}, sites), "more than 9223372036854775807 bytes"));
}

// Hands its input over twice, the second time vouching for its NaNs.
static int32_t echo(FbTask *task, const void *context) {
    (void)context;
    int64_t length = fb_input_length(task, 0, 0);
    cr_expect(fb_input_given(task, 0) && !fb_input_given(task, 1) && fb_input_length(task, 1, 1) == 0);
    cr_expect_eq(*(double *)fb_buffer_data(task, fb_input_buffer(task, 1)), 0);
    return fb_output(task, 0, fb_input_buffer(task, 0), &length, false) ||
           fb_output(task, 1, fb_input_buffer(task, 0), &length, true);
}

static FbRun *echo_run(FbType type) {
    static FbInput inputs[2];
    static FbOutput outputs[2];
    static const FbProgram program = {"p.fb", inputs, 2, outputs, 2, .entry = echo};
    inputs[0] = (FbInput){.name = "x", .type = type, .rank = 1};
    inputs[1] = (FbInput){.name = "m", .type = FB_F64, .rank = 2, .has_default = true};
    outputs[0] = outputs[1] = (FbOutput){"y", type, 1, FB_CLASS_EXACT, .grounding = FB_GROUNDED};
    FbError error;
    return fb_run_new(&program, &(FbOptions){.workers = 3}, &error);
}

Test(runtime_run, nans_are_made_one_without_writing_the_input) {
    enum { COUNT = 300001 };
    static uint64_t x[COUNT] = {0x7ff8000000000000, 0xfff0000000000000};
    FbArray inputs[2] = {{FB_F64, 1, {COUNT}, .data = x}};
    FbError error;
    FbRun *run = echo_run(FB_F64);
    cr_assert(fb_run_execute(run, inputs, &error));
    cr_expect_eq(fb_run_outputs(run)[0].data, x);

    x[200000] = 0x7ff0000000000001;
    x[COUNT - 1] = 0xfff8000000000000;
    for (int repeat = 0; repeat < 3; repeat++) {
        cr_assert(fb_run_execute(run, inputs, &error));
        const uint64_t *y = fb_run_outputs(run)[0].data;
        cr_expect(y[1] == x[1] && y[200000] == x[0] && y[COUNT - 1] == x[0] && x[200000] == 0x7ff0000000000001);
        cr_expect_eq(fb_run_outputs(run)[1].data, x);
        cr_expect_eq(run->heap.blocks_made, 1);
        cr_expect_eq(fb_run_report(run).host_kernels, 0);
    }
    fb_run_free(run);
}

Test(runtime_run, nans_of_f32) {
    static const uint32_t x[600] = {[300] = 0xff800001, [301] = 0x7f800000};
    FbError error;
    FbRun *run = echo_run(FB_F32);
    cr_assert(fb_run_execute(run, (FbArray[2]){{FB_F32, 1, {600}, .data = x}}, &error));
    const uint32_t *y = fb_run_outputs(run)[0].data;
    cr_expect(y[300] == 0x7fc00000 && y[301] == 0x7f800000);
    fb_run_free(run);
}

Test(runtime_run, a_callers_arrays_are_checked) {
    FbError error;
    FbRun *run = echo_run(FB_F64);
    cr_expect_not(fb_run_execute(run, (FbArray[2]){0}, &error));
    EXPECT_TEXT(error.message, "error: input `x` was not given\n");
    cr_expect_not(fb_run_execute(run, (FbArray[2]){{FB_F32, 1, {0}, .data = ""}}, &error));
    EXPECT_TEXT(error.message, "error: input `x` must be f64 of rank 1\n");
    cr_expect_not(fb_run_execute(run, (FbArray[2]){{FB_F64, 1, {-1}, .data = ""}}, &error));
    EXPECT_TEXT(error.message, "error: input `x` cannot have length -1 on axis 0\n");
    fb_run_free(run);
}
