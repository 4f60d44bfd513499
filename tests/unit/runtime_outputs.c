// Outputs in each format, as .npy files, and the report.
#include "tests/unit/runtime_fixture.h"

#include <glob.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

TestSuite(runtime_outputs, .init = scratch_enter, .fini = scratch_leave);

static const FbOutput names[] = {{.name = "s"}, {.name = "v"}, {.name = "m"}, {.name = "e"}};
static const FbProgram program = {.outputs = names, .output_count = 4};
static const FbArray arrays[] = {
    {FB_BOOL, 0, {0}, .data = (const uint8_t[]){1}},
    {FB_F64, 1, {3}, .data = (const double[]){1, -INFINITY, NAN}},
    {FB_I16, 2, {2, 2}, .data = (const int16_t[]){1, -2, 3, 4}},
    {FB_F32, 1, {0}, .data = ""},
};

static const char *printed(const FbArray *outputs, int count, FbFormat format, bool abridge) {
    static char text[32768];
    FILE *stream = fmemopen(text, sizeof text, "w");
    FbError error;
    FbProgram some = {.outputs = names, .output_count = count};
    cr_assert(fb_outputs_print(&some, NULL, outputs, format, abridge, stream, &error));
    fclose(stream);
    return text;
}

Test(runtime_outputs, formats) {
    EXPECT_TEXT(printed(arrays, 4, FB_FORMAT_TEXT, true),
                "s = true\nv = [1.0, -inf, nan]\nm = [[1, -2], [3, 4]]\ne = []\n");
    EXPECT_TEXT(printed(arrays, 4, FB_FORMAT_JSON, false),
                "{\n  \"s\": true,\n  \"v\": [1.0, \"-inf\", \"nan\"],\n  \"m\": [[1, -2], [3, 4]],\n  \"e\": []\n}\n");
    EXPECT_TEXT(printed(arrays, 0, FB_FORMAT_JSON, false), "{}\n");
    EXPECT_TEXT(printed(arrays, 4, FB_FORMAT_CSV, false), "s,v,m_0,m_1,e\ntrue,1.0,1,-2,\n,-inf,3,4,\n,nan,,,\n");
    EXPECT_TEXT(printed(&(FbArray){FB_U8, 3, {1, 2, 2}, .data = "\1\2\3\4"}, 1, FB_FORMAT_CSV, false),
                "s_0_0,s_0_1,s_1_0,s_1_1\n1,2,3,4\n");
    EXPECT_TEXT(printed(arrays, 4, FB_FORMAT_HEX, false),
                "s = 0x01\nv = [0x3ff0000000000000, 0xfff0000000000000, 0x7ff8000000000000]\n"
                "m = [[0x0001, 0xfffe], [0x0003, 0x0004]]\ne = []\n");
}

Test(runtime_outputs, only_long_text_is_abridged) {
    static const uint8_t data[8000] = {[0] = 1, [7999] = 2};
    FbArray array = {FB_U8, 2, {2, 4000}, .data = data};
    EXPECT_TEXT(printed(&array, 1, FB_FORMAT_TEXT, true),
                "s = [[1, 0, 0, ..., 0, 0, 0], [0, 0, 0, ..., 0, 0, 2]]  # u8[2, 4000]\n");
    cr_expect_eq(strlen(printed(&array, 1, FB_FORMAT_TEXT, false)), 24009);
    cr_expect_not(strstr(printed(&array, 1, FB_FORMAT_JSON, true), "..."));
    cr_expect_not(strstr(printed(&(FbArray){FB_U8, 1, {1000}, .data = data}, 1, FB_FORMAT_TEXT, true), "..."));
}

Test(runtime_outputs, a_full_disk_is_reported) {
    FILE *full = fopen("/dev/full", "w");
    if (!full) abort();
    FbError error;
    cr_expect_not(fb_outputs_deliver(&program, NULL, arrays, &(FbOptions){0}, full, &error));
    fclose(full);
    cr_expect_eq(error.status, FB_RUN_FAILED);
    EXPECT_TEXT(error.message, "error: cannot write the outputs: No space left on device\n");
}

Test(runtime_outputs, saved_files_are_npy) {
    FbError error;
    cr_assert(fb_outputs_deliver(&program, NULL, arrays, &(FbOptions){.out = "a/b/"}, NULL, &error));
    char got[256], wanted[256];
    snprintf(wanted, sizeof wanted, "\x93NUMPY\x01%c\x76%c%-117s\n", 0, 0,
             "{'descr': '<i2', 'fortran_order': False, 'shape': (2, 2), }");
    memcpy(wanted + 128, arrays[2].data, 8);
    cr_assert_eq(read_bytes("a/b/m.npy", got, sizeof got), 136);
    cr_expect_arr_eq(got, wanted, 136);
    EXPECT_TEXT(bound("s:bool:0 v:f64:1 e:f32:1", "s=a/b/s.npy  v=a/b/v.npy  e=a/b/e.npy"),
                "s = true\nv = [1.0, -inf, nan]\ne = []\n");
}

Test(runtime_outputs, an_output_may_replace_its_mapped_input) {
    FbError error;
    cr_assert(fb_outputs_save(&program, arrays, ".", &error));
    FbProgram echo = {.inputs = &(FbInput){.name = "v", .type = FB_F64, .rank = 1},
                      .input_count = 1,
                      .outputs = &names[1],
                      .output_count = 1};
    FbInputs *inputs = fb_inputs_bind(&echo, 1, (const char *[]){"v.npy"}, &error);
    cr_assert(inputs && fb_outputs_save(&echo, fb_inputs_arrays(inputs), ".", &error));
    fb_inputs_free(inputs);
    EXPECT_TEXT(bound("v:f64:1", "v.npy"), "v = [1.0, -inf, nan]\n");
}

static void expect_untouched(void) {
    char text[16];
    read_bytes("s.npy", text, sizeof text);
    EXPECT_TEXT(text, "old");
    glob_t found;
    cr_expect_eq(glob(".floatyboat*", 0, NULL, &found), GLOB_NOMATCH);
    globfree(&found);
}

Test(runtime_outputs, a_failed_save_leaves_what_was_there) {
    FbError error;
    write_text("s.npy", "old");
    cr_assert_eq(mkdir("m.npy", 0700), 0);
    cr_expect_not(fb_outputs_save(&program, arrays, ".", &error));
    EXPECT_TEXT(error.message, "error: cannot write ./m.npy: Is a directory\n");
    expect_untouched();

    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){140, before.rlim_max});
    bool saved = fb_outputs_save(&program, arrays, ".", &error);
    setrlimit(RLIMIT_FSIZE, &before);
    cr_expect(!saved && error.status == FB_RUN_FAILED);
    EXPECT_TEXT(error.message, "error: cannot write ./v.npy: File too large\n");
    expect_untouched();

    cr_expect_not(fb_outputs_save(&program, arrays, "s.npy/d", &error));
    EXPECT_TEXT(error.message, "error: cannot make the folder s.npy/d: Not a directory\n");
}

Test(runtime_outputs, the_report_is_json) {
    FbError error;
    FbReport report = {"ref", "a \"b\"", 3, 1, .host_kernels = 12, .seconds = 0.25};
    cr_assert(fb_report_write(&report, "r.json", &error));
    char text[256];
    read_bytes("r.json", text, sizeof text);
    EXPECT_TEXT(text, "{\"backend\": \"ref\", \"device\": \"a \\u0022b\\u0022\", \"workers\": 3, \"ranks\": 1, "
                      "\"device_kernels\": 0, \"host_kernels\": 12, \"seconds\": 0.25}\n");
    cr_expect_not(fb_report_write(&report, "absent/r.json", &error));
    cr_expect_eq(error.status, FB_USAGE);
}
