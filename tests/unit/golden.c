// The parts of golden records that need no files: the program's fingerprint, the reader and the tolerance.
#include "driver/golden/compare.h"
#include "frontend/fingerprint.h"
#include "runtime/bits.h"
#include "tests/unit/frontend_harness.h"

#include <float.h>
#include <math.h>

#define DIGEST "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define HEAD "floatyboat golden version 1\nprogram \"p.fb\" " DIGEST "\n"

static const char sound[] = HEAD "argument \"x=\" path \"a \\\"b\\\"\\n\\xff\\\\.csv\" \":c\"\nargument \"k=1\"\n"
                                 "require exact\ntolerance 1e-09\n\n"
                                 "input x f64[2] " DIGEST "\ninput d default\nsource w u8 " DIGEST "\n\n"
                                 "output m replay i8[2,2] =\n  -128 127\n  0 1\n"
                                 "output none exact f32[9223372036854775807,0] =\n"
                                 "output big approx f64[300] in \"r.npy\" " DIGEST "\n"
                                 "output now unrepeatable f64\nend\n";

static bool same_fingerprint(const char *text, const char *other) {
    const Module *a = parse(&(Diagnostics){0}, test_source(text)), *b = parse(&(Diagnostics){0}, test_source(other));
    cr_assert(a && b, "one does not parse:\n%s\n%s", text, other);
    return strcmp(fingerprint(a), fingerprint(b)) == 0;
}

Test(golden, layout_is_no_part_of_a_fingerprint) {
    cr_expect(same_fingerprint("a := 1; b := a", "\xef\xbb\xbf# one\r\n\r\na:=1 # x\r\n;;\r\nb :=\r\n\ta;\r\n"));
    cr_expect(same_fingerprint("a := f(1, [2, 3])", "a := f(\n  1,\n  [2\n  , 3,],\n)"));
    cr_expect(same_fingerprint("a := if b { 1 } else { 2 }", "a := if b {\n  1\n}\nelse {\n  2\n}"));
    cr_expect(same_fingerprint("a := { b - c }", "a := { b -\n c }"));
    cr_expect(same_fingerprint("output a, b; output c", "output a,\n b,; output c,"));
}

Test(golden, a_line_break_that_changes_the_parse_changes_the_fingerprint) {
    cr_expect(!same_fingerprint("a := { b := c - d }", "a := { b := c\n - d }"));
    cr_expect(!same_fingerprint("a := { b := f (c) }", "a := { b := f\n (c) }"));
    cr_expect(!same_fingerprint("assert a, \"b # c\"", "assert a, \"b #  c\""));
}

Test(golden, a_blessing_counts_but_its_digest_does_not) {
    const char *source = "source w: f64[n] from \"w.csv\"";
    cr_expect(same_fingerprint(format("@bless %s", source), format("@bless(\"" DIGEST "\")\n%s", source)));
    cr_expect(!same_fingerprint(format("@bless %s", source), source));
}

Test(golden, a_record_reads_back_to_its_text) {
    Record record;
    FbError error;
    cr_assert(record_parse(&record, "r", sound, strlen(sound), &error), "%s", error.message);
    EXPECT_TEXT(record.arguments.items[0].path, "a \"b\"\n\xff\\.csv");
    EXPECT_TEXT(record_text(&record), sound);
}

Test(golden, a_record_cut_anywhere_is_refused) {
    for (size_t length = 0; length < strlen(sound) - 1; length++) {
        FbError error;
        cr_expect(!record_parse(&(Record){0}, "r", sound, length, &error), "%zu bytes", length);
    }
}

Test(golden, each_fault_is_named_with_its_line) {
    static const struct {
        const char *lines;
        int line;
        const char *words;
    } cases[] = {
        {"colour red", 3, "found `colour`"},
        {"end\noutput a exact u8 = 1", 4, "nothing after `end`"},
        {"argument \"x=-\"", 3, "neither NAME=VALUE"},
        {"argument path \"a", 3, "no closing quote"},
        {"argument path \"\\x00\"", 3, "NUL"},
        {"argument path \"\"", 3, "is empty"},
        {"require approx", 3, "`replay` or `exact`"},
        {"tolerance -1", 3, "from 0 up"},
        {"tolerance nan", 3, "from 0 up"},
        {"tolerance 1\ntolerance 2", 4, "twice"},
        {"input x f64 sha256:12", 3, "64 hexadecimal digits"},
        {"input x default\nsource x u8 " DIGEST, 4, "twice"},
        {"output a firm u8 = 1", 3, "found `firm`"},
        {"output a exact f16 = 1", 3, "a type"},
        {"output a exact u8[-1] =", 3, "a type"},
        {"output a exact u8[1,1,1,1,1,1,1,1,1] = 1", 3, "a type"},
        {"output a exact u8[99999999999999999999] =", 3, "a type"},
        {"output a exact f64[4294967296,4294967296] =", 3, "as large"},
        {"output a exact u8[1000000000000] = 1", 3, "truncated"},
        {"output a exact u8 = 256", 3, "found `256`"},
        {"output a exact u8[2] =\n 1", 5, "value 2 of the 2"},
        {"output a exact u8[1] =\n 1 2", 4, "the end of the line"},
        {"output a exact u8[9] in \"../a.npy\" " DIGEST, 3, "own folder"},
        {"output a exact u8[9] in \"p.fb\" " DIGEST, 3, "not a .npy file"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *text = format(HEAD "%s\nend\n", cases[i].lines);
        FbError error;
        cr_assert(!record_parse(&(Record){0}, "r", text, strlen(text), &error), "%s", cases[i].lines);
        cr_expect(strstr(error.message, format("r:%d: error", cases[i].line)) && strstr(error.message, cases[i].words),
                  "%s gave %s", cases[i].lines, error.message);
    }
}

static long double relative(double a, double b) {
    return compare_relative(FB_F64, fb_bits_load(&a, FB_F64, 0), fb_bits_load(&b, FB_F64, 0));
}

Test(golden, the_relative_difference_covers_every_kind_of_value) {
    cr_expect(relative(3, 4) == 0.25 && relative(-4, -3) == 0.25);
    cr_expect(relative(0.0, -0.0) == 0 && relative(0, DBL_TRUE_MIN) == 1 && relative(DBL_MAX, -DBL_MAX) == 2);
    cr_expect(relative(NAN, NAN) == 0 && relative(INFINITY, INFINITY) == 0);
    cr_expect(isinf(relative(NAN, 1)) && isinf(relative(DBL_MAX, INFINITY)) && isinf(relative(INFINITY, -INFINITY)));
    cr_expect(compare_relative(FB_F32, 0x3f800000, 0x40000000) == 0.5);
    cr_expect(compare_relative(FB_I8, 0x80, 0x40) == 1.5 && compare_relative(FB_BOOL, 0, 1) == 1);
    cr_expect(compare_relative(FB_U64, UINT64_MAX, UINT64_MAX - 1) > 0);
}
