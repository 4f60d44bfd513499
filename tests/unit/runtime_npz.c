// Reading .npz archives, which are made here byte by byte. tests/test_formats.py has those that NumPy makes.
#include "tests/unit/runtime_fixture.h"

#include <stdio.h>
#include <string.h>
#include <zlib.h>

TestSuite(runtime_npz, .init = scratch_enter, .fini = scratch_leave);

enum { HEADER = 128, SIZE = HEADER + 16 };

// What the archive says of its one member, a stored .npy file of two doubles.
typedef struct {
    const char *name, *shape;
    uint32_t flags, method, packed, unpacked;
} Claims;

static const Claims honest = {"x.npy", "2", 0, 0, SIZE, SIZE};

static char image[512];
static size_t used;

static void put(const void *bytes, size_t size) {
    memcpy(image + used, bytes, size);
    used += size;
}

static void put_number(uint64_t number, size_t size) { put(&number, size); }

// The part that the local header and the directory share.
static void put_entry(Claims claims, uint64_t sum) {
    put_number(20, 2);
    put_number(claims.flags | claims.method << 16, 8);
    put_number(sum, 4);
    put_number(claims.packed | (uint64_t)claims.unpacked << 32, 8);
    put_number(strlen(claims.name), 4);
}

static void write_npz(Claims claims, double second) {
    char dict[HEADER], npy[SIZE];
    snprintf(dict, sizeof dict, "{'descr': '<f8', 'fortran_order': False, 'shape': (%s,)}", claims.shape);
    snprintf(npy, sizeof npy, "\x93NUMPY\1%c%c%c%-117.117s\n", 0, HEADER - 10, 0, dict);
    memcpy(npy + HEADER, (double[]){1.5, second}, 16);
    uint64_t sum = crc32(0, (const Bytef *)npy, SIZE);

    used = 0;
    put("PK\3\4", 4);
    put_entry(claims, sum);
    put(claims.name, strlen(claims.name));
    put(npy, SIZE);
    size_t directory = used;
    put("PK\1\2\0", 6);
    put_entry(claims, sum);
    put((char[14]){0}, 14);
    put(claims.name, strlen(claims.name));
    size_t end = used;
    put("PK\5\6\0\0\0\0\1\0\1", 12);
    put_number((end - directory) | directory << 32, 8);
    put_number(0, 2);
    write_bytes("a.npz", image, used);
}

// The name's length decides where the elements lie.
static double second_after_a_change(const char *name) {
    Claims claims = honest;
    claims.name = name;
    write_npz(claims, 2);
    FbProgram program = {.inputs = &(FbInput){.name = "x", .type = FB_F64, .rank = 1}, .input_count = 1};
    FbError error;
    FbInputs *inputs = fb_inputs_bind(&program, 1, (const char *[]){"x=a.npz"}, &error);
    cr_assert(inputs, "%s", error.message);
    write_npz(claims, 9);
    double second = ((const double *)fb_inputs_arrays(inputs)->data)[1];
    fb_inputs_free(inputs);
    return second;
}

Test(runtime_npz, a_stored_member_is_mapped_if_it_is_aligned) {
    cr_expect_eq(second_after_a_change("abcdef.npy"), 9);
    cr_expect_eq(second_after_a_change("abcde.npy"), 2);
}

Test(runtime_npz, no_truncation_or_changed_element_is_accepted) {
    write_npz(honest, 2);
    EXPECT_TEXT(bound("x:f64:1 y:f32:1", "a.npz  y=a.npz"), "x = [1.5, 2.0]\ny = [1.5, 2.0]\n");
    for (size_t kept = 4; kept < used; kept++) {
        write_bytes("a.npz", image, kept);
        cr_assert(strstr(bound("x:f64:1", "a.npz"), "3 a.npz: error: the zip archive is damaged"), "%zu bytes", kept);
    }
    image[30 + strlen(honest.name) + HEADER] ^= 1;
    write_bytes("a.npz", image, used);
    cr_expect(strstr(bound("x:f64:1", "a.npz"), "3 a.npz:x: error: the zip archive is damaged: "));
}

Test(runtime_npz, lying_and_unfit_entries) {
    static const struct {
        Claims claims;
        const char *wanted;
    } cases[] = {
        {{"x.npy", "100000000000", 0, 0, SIZE, SIZE}, "its header claims 800000000000 bytes of elements, but 16"},
        {{"x.npy", "1000", 0, 0, 8128, 8128}, "claims more for this member than the file could hold"},
        {{"x.npy", "1000", 0, 0, SIZE, 8128}, "claims more for this member than the file could hold"},
        {{"x.npy", "1000000", 0, 8, SIZE, 8000128}, "claims more for this member than the file could hold"},
        {{"x.npy", "2", 0, 8, SIZE, SIZE}, "a.npz:x: error: "},
        {{"x.npy", "2", 1, 0, SIZE, SIZE}, "this member is encrypted"},
        {{"x.npy", "2", 0, 14, SIZE, SIZE}, "another method than deflate"},
        {{"xl/workbook.xml", "2", 0, 0, SIZE, SIZE}, "no .npy arrays in it\nhelp: save a workbook as CSV"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        write_npz(cases[i].claims, 2);
        const char *got = bound("x:f64:1", "a.npz");
        cr_expect(got[0] == '3' && strstr(got, cases[i].wanted), "%s", got);
    }
}
