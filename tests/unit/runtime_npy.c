// Reading .npy files, which are made here byte by byte.
#include "tests/unit/runtime_fixture.h"

#include <string.h>
#include <unistd.h>

TestSuite(runtime_npy, .init = scratch_enter, .fini = scratch_leave);

static char image[512];

// Writes a.npy with its elements at `offset`, and returns its size.
static size_t write_raw(int version, int offset, const char *dict, const void *data, size_t size) {
    int start = version == 1 ? 10 : 12;
    snprintf(image, sizeof image, "\x93NUMPY%c%c%c%c%c%c", version, 0, offset - start, 0, 0, 0);
    snprintf(image + start, sizeof image - (size_t)start, "%-*s\n", offset - start - 1, dict);
    memcpy(image + offset, data, size);
    write_bytes("a.npy", image, (size_t)offset + size);
    return (size_t)offset + size;
}

static size_t write_npy(const char *descr, bool fortran, const char *shape, const void *data, size_t size) {
    char dict[128];
    snprintf(dict, sizeof dict, "{'descr': %s, 'fortran_order': %s, 'shape': (%s), }", descr,
             fortran ? "True" : "False", shape);
    return write_raw(1, 128, dict, data, size);
}

static const double three[] = {1.5, -2, 16777217};

Test(runtime_npy, versions_spellings_and_alignments) {
    for (int version = 1; version <= 3; version++) {
        write_raw(version, 96 + version * version, "{\"shape\":(3L,),'fortran_order':True,'descr':'=f8'}", three, 24);
        EXPECT_TEXT(bound("x:f64:1", "a.npy"), "x = [1.5, -2.0, 16777217.0]\n");
    }
    write_npy("'<f8'", false, "", three, 8);
    EXPECT_TEXT(bound("x:f64:0", "a.npy"), "x = 1.5\n");
    write_npy("'<f4'", true, "2, 0, 3", three, 0);
    EXPECT_TEXT(bound("x:f64:3", "a.npy"), "x = [[], []]\n");
}

Test(runtime_npy, a_fitting_file_is_mapped_and_not_copied) {
    write_npy("'<f8'", false, "3,", three, sizeof three);
    FbProgram program = {.inputs = &(FbInput){.name = "x", .type = FB_F64, .rank = 1}, .input_count = 1};
    FbError error;
    FbInputs *inputs = fb_inputs_bind(&program, 1, (const char *[]){"a.npy"}, &error);
    cr_assert(inputs);
    write_npy("'<f8'", false, "3,", (double[]){7, 8, 9}, sizeof three);
    cr_expect_eq(((const double *)fb_inputs_arrays(inputs)->data)[2], 9);
    fb_inputs_free(inputs);
}

Test(runtime_npy, byte_order_and_fortran_order) {
    write_npy("'>i2'", false, "2,", "\x01\x02\xff\xfe", 4);
    EXPECT_TEXT(bound("x:i16:1", "a.npy"), "x = [258, -2]\n");
    write_npy("'|u1'", true, "2, 3, 2", (uint8_t[]){0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11}, 12);
    EXPECT_TEXT(bound("x:u8:3", "a.npy"), "x = [[[0, 1], [2, 3], [4, 5]], [[6, 7], [8, 9], [10, 11]]]\n");
}

Test(runtime_npy, conversions_without_loss) {
    write_npy("'<i8'", false, "2,", (int64_t[]){-128, 127}, 16);
    EXPECT_TEXT(bound("a:i8:1 b:f32:1 c:i64:1 d:i64:1", "a=a.npy  b=a.npy  c=a.npy  d=a.npy"),
                "a = [-128, 127]\nb = [-128.0, 127.0]\nc = [-128, 127]\nd = [-128, 127]\n");
    write_npy("'<f2'", false, "4,", (uint16_t[]){0xbe00, 0x0001, 0x7c00, 0x7e00}, 8);
    EXPECT_TEXT(bound("x:f64:1", "a.npy"), "x = [-1.5, 5.960464477539063e-08, inf, nan]\n");
    write_npy("'|b1'", false, "2,", (uint8_t[]){0, 7}, 2);
    EXPECT_TEXT(bound("x:u8:1", "a.npy"), "x = [0, 1]\n");
}

Test(runtime_npy, conversions_with_loss_are_refused) {
    write_npy("'<f8'", false, "1, 3", three, sizeof three);
    EXPECT_TEXT(bound("x:f32:2", "a.npy"),
                "3 a.npy: error: input `x` is f32, which cannot hold the f64 value 16777217.0 at [0, 2]\n"
                "help: declare the input as f64, or save the array as f32\n");
    cr_expect(strstr(bound("x:i64:2", "a.npy"), "value 1.5 at [0, 0]"));
    write_npy("'<i8'", true, "2, 2", (int64_t[]){INT64_MIN, (INT64_C(1) << 53) + 1, 0, 0}, 32);
    cr_expect(strstr(bound("x:f64:2", "a.npy"), "value 9007199254740993 at [1, 0]"));
    cr_expect(strstr(bound("x:u64:2", "a.npy"), "value -9223372036854775808 at [0, 0]"));
}

Test(runtime_npy, labels_from_texts_and_integers) {
    write_npy("'>U2'", false, "3,",
              "\0\0\0b\0\0\0\0"
              "\0\0\0\xe9\0\1\xf6\0"
              "\0\0\0\0\0\0\0\0",
              24);
    EXPECT_TEXT(bound("x:labels:1", "a.npy"), "x = [1, 2, 0]\nx has <><b><é😀>\n");
    write_npy("'|S2'", false, "3,", "\xc3\xa9\xe9\0ab", 6);
    EXPECT_TEXT(bound("x:labels:1", "a.npy"), "x = [1, 1, 0]\nx has <ab><é>\n");
    write_npy("'<i2'", false, "3,", (int16_t[]){9, 10, -1}, 6);
    EXPECT_TEXT(bound("x:labels:1", "a.npy"), "x = [2, 1, 0]\nx has <-1><10><9>\n");
    write_npy("'<U1'", false, "2,", (uint32_t[]){'a', 0x110000}, 8);
    EXPECT_TEXT(bound("x:labels:1", "a.npy"),
                "3 a.npy: error: the text at [1] has U+110000, which is not a character\n");
}

Test(runtime_npy, dates_are_whole_days_in_range) {
    static const struct {
        const char *descr;
        int64_t ticks;
        const char *wanted;
    } cases[] = {
        {"'<M8[s]'", -86400, "x = [-1]"},
        {"'<M8[M]'", -1, "x = [-31]"},
        {"'<M8[Y]'", 3, "x = [1096]"},
        {"'<M8[W]'", 2, "x = [14]"},
        {"'<i8'", -719162, "x = [-719162]"},
        {"'<M8[s]'", 1, "the value at [0] has a time of day"},
        {"'<M8[D]'", INT64_MIN, "is missing (NaT)"},
        {"'<M8[Y]'", 8030, "is not in the years 1 to 9999"},
        {"'<M8[W]'", INT64_MAX, "is not in the years 1 to 9999"},
        {"'<i8'", 20240201, "is not in the years 1 to 9999"},
        {"'<u8'", -1, "is not in the years 1 to 9999"},
        {"'<f8'", 0, "is date, but the file holds numbers"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        write_npy(cases[i].descr, false, "1,", &cases[i].ticks, 8);
        const char *got = bound("x:date:1", "a.npy");
        cr_expect(strstr(got, cases[i].wanted), "%s", got);
    }
    write_npy("'|S9'", false, "2,", "1/2/1970\00013/1/1970", 18);
    EXPECT_TEXT(bound("x:date:1", "a.npy"), "x = [31, 12]\n");
    write_npy("'|S9'", false, "2,", "1/1/1970\0001/2/1970", 18);
    cr_expect(strstr(bound("x:date:1", "a.npy"), "input `x` at [1]: `1/2/1970`"));
}

Test(runtime_npy, no_truncation_is_accepted) {
    size_t size = write_npy("'<f8'", false, "3,", three, sizeof three);
    for (size_t kept = 0; kept < size; kept++) {
        write_bytes("a.npy", image, kept);
        cr_assert(strncmp(bound("x:f64:1", "a.npy"), "3 a.npy: error: ", 16) == 0, "%zu bytes", kept);
    }
    EXPECT_TEXT(bound("x:f64:1", "a.npy"),
                "3 a.npy: error: the file is truncated: its header claims 24 bytes of elements, but 23 follow\n");
}

Test(runtime_npy, lying_and_unfit_headers) {
    static const char *const cases[][3] = {
        {"'<f4'", "100000000000000,", "claims 400000000000000 bytes of elements, but 24 follow"},
        {"'<f8'", "2,", "more follows the 16 bytes"},
        {"'<f8'", "4294967296, 4294967296", "more than 2^63 bytes"},
        {"'<f8'", "99999999999999999999999,", "an axis longer than 2^48"},
        {"'<f8'", "-3,", "header is malformed"},
        {"'<f8'", "1,1,1,1,1,1,1,1,3", "more than 8 axes"},
        {"'<f8'", "3, 1", "input `x` is a vector, but the file holds a matrix"},
        {"'<c8'", "3,", "its elements are `<c8`"},
        {"'|O'", "3,", "pickled Python objects"},
        {"'<U0'", "3,", "its elements are `<U0`"},
        {"'<U2'", "3,", "input `x` is f64, but the file holds text (`<U2`)"},
        {"'<M8[D]'", "3,", "help: declare it as `date`"},
        {"'<U281474976710656'", "281474976710656,", "more than 2^63 bytes"},
        {"[('x', '<f8', (4294967296, 4294967296))]", "0,", "more than 2^63 bytes"},
        {"[('x', '<f8', (1, 1, 1, 1))]", "1, 1, 1, 1, 3", "more than 8 axes"},
        {"[('x', '<f8'), ('y', '<f8')]", "3,", "claims 48 bytes of elements, but 24 follow"},
        {"'<f8', 'descr': '<i8'", "3,", "header is malformed"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        write_npy(cases[i][0], false, cases[i][1], three, sizeof three);
        const char *got = bound("x:f64:1", "a.npy");
        cr_expect(got[0] == '3' && strstr(got, cases[i][2]), "%s", got);
    }
    write_raw(4, 128, "{}", three, 0);
    EXPECT_TEXT(bound("x:f64:1", "a.npy"), "3 a.npy: error: unknown .npy version 4.0\n");
}

static void pipe_in(size_t size) {
    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    cr_assert_eq(write(ends[1], image, size), (ssize_t)size);
    cr_assert_eq(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
    close(ends[0]);
    close(ends[1]);
}

Test(runtime_npy, from_a_pipe) {
    pipe_in(write_npy("'<f8'", false, "3,", three, sizeof three));
    EXPECT_TEXT(bound("x:f64:1", "x=-"), "x = [1.5, -2.0, 16777217.0]\n");
    pipe_in(write_npy("'<f8'", false, "100000000000000,", three, sizeof three));
    cr_expect(strstr(bound("x:f64:1", "x=-"), "<stdin>: error: the file is truncated"));
}

Test(runtime_npy, a_bare_file_needs_one_candidate) {
    write_npy("'<f8'", false, "1,", three, 8);
    EXPECT_TEXT(bound("x:f64:1 y:f64:1 z:f64:1?", "a.npy  x=[]"), "x = []\ny = [1.5]\n");
    EXPECT_TEXT(bound("z:f64:1?", "a.npy"), "z = [1.5]\n");
    EXPECT_TEXT(bound("x:f64:1 y:f64:1", "a.npy"),
                "3 a.npy: error: cannot tell which input this file is for\n"
                "note: the program takes `x`, `y`\nhelp: name one, as in NAME=a.npy\n");
    EXPECT_TEXT(bound("x:f64:1", "x=a.npy:w"),
                "3 a.npy: error: this file is one array, and has no column `w` for input `x`\n");
}
