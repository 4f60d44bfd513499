// Decimal marks and thousands in tables: what each spelling gives, and which are left to the user.
#include "runtime/input/short_number.h"
#include "tests/unit/runtime_fixture.h"

#include <stdlib.h>
#include <string.h>

TestSuite(runtime_csv_numbers, .init = scratch_enter, .fini = scratch_leave);

typedef struct {
    const char *text, *type, *wanted; // a part of the result
} Case;

static void expect_cases(const Case *cases, int count) {
    for (const Case *c = cases; c < cases + count; c++) {
        char declaration[16];
        snprintf(declaration, sizeof declaration, "a:%s:1", c->type);
        write_text("t.csv", c->text);
        const char *got = bound(declaration, "t.csv");
        cr_expect(strstr(got, c->wanted), "%s gave %s", c->text, got);
    }
}

Test(runtime_csv_numbers, a_cell_may_show_its_own_marks) {
    static const char *const spellings[] = {
        "-1234567.5",
        "-1234567,5",
        "-1,234,567.5",
        "-1.234.567,5",
        "-1 234 567,5",
        "-1 234 567.500",
        "-1'234'567.5",
        "-1\u2019234\u2019567.5",
        "-1\u00a0234\u00a0567,5",
        "-1\u202f234\u202f567,5",
        "-1\240234\240567,5",
        "-1\222234\222567.5",
        "-12,34,567.50",
        "\u22121234567,5",
        "-1,2345675E+06",
        "-1234567,500",
    };
    for (int i = 0; i < COUNT_OF(spellings); i++) {
        for (const char *separator = ",;\t"; *separator; separator++) {
            char text[64];
            snprintf(text, sizeof text, "a%cb\n\"%s\"%cx\n", *separator, spellings[i], *separator);
            expect_cases(&(Case){text, "f32", "a = [-1234567.5]\n"}, 1);
        }
    }
}

Test(runtime_csv_numbers, misplaced_marks_are_refused) {
    static const char *const spellings[] = {"1,2,3",     "1,23.5",    "1234,567.5", "1.234.5", "1,234,56", "1 23",
                                            "0,123,456", "1,234 567", "1.234,5,6",  "1,,234",  ",",        "1'5",
                                            "1,234,",    "1.23.456",  "(1.5)",      "12%",     "1.5-"};
    for (int i = 0; i < COUNT_OF(spellings); i++) {
        char text[64];
        snprintf(text, sizeof text, "a;b\n%s;x\n", spellings[i]);
        expect_cases(&(Case){text, "f64", "is not a number\nhelp: "}, 1);
    }
}

Test(runtime_csv_numbers, the_column_settles_a_lone_mark) {
    static const Case cases[] = {
        {"a;b\n1.234;x\nNA;x\n7;x\n-2.500;x\n0,5;x\n3.000;x\n", "f64", "[1234.0, nan, 7.0, -2500.0, 0.5, 3000.0]"},
        {"a;b\n7;x\n1.234;x\n-1,234;x\n0.5;x\n", "f32", "[7.0, 1.234, -1234.0, 0.5]"},
        {"a,b\n\"1,234\",x\n\"1,234,567\",x\n", "i32", "[1234, 1234567]"},
        {"a,b\n\"1,234\",x\n\"0,125\",x\n", "f64", "[1.234, 0.125]"},
        {"a;b\n1.234;x\n1.234e1;x\n", "f64", "[1.234, 12.34]"},
        {"a;b\n1.5;2,5\n", "f64", "[1.5]"},
        {"a;b\n1.000;x\n1.234;x\n2.0;x\n", "i32", "t.csv:3: error: column `a`: `1.234` is not a whole number"},
        {"a;b\n1.000;x\n2,0;x\n", "u8", "t.csv:2: error: column `a`: `1.000` is out of range for u8"},
        {"a;b\n1.5;x\n2,5;x\n", "f64",
         "t.csv:3: error: column `a`: `2,5` needs a decimal comma, but `1.5` on line 2 needs a decimal point\nhelp: "},
    };
    expect_cases(cases, COUNT_OF(cases));
}

Test(runtime_csv_numbers, else_the_table_settles_it) {
    static const Case cases[] = {
        {"a,b\n1.234,x\n", "f64", "[1.234]"},
        {"a\tb\n1.234\tx\n", "f64", "[1.234]"},
        {"a;b\n1,234;x\n", "f64", "[1.234]"},
        {"a;b\n1.234;0.5\n", "f64", "[1.234]"},
        {"a;b\n1.234;0,5\n", "f64", "[1234.0]"},
        {"a\tb\n1.234\t0,5\n987\t1\n", "f64", "[1234.0, 987.0]"},
        {"a,b\n\"1,234\",0.5\n", "f64", "[1234.0]"},
        {"a,b\n\"1,234\",\"0,5\"\n", "f64", "[1.234]"},
        {"a,b\n\"1,234\",x\n987,x\n", "f64", "[1234.0, 987.0]"},
        {"a,b\n\"1,000\",x\n", "i64", "[1000]"},
        {"a,b\n1.000,x\n", "i64", "[1]"},
        {"a;b\n1.234;x\n", "i64", "[1234]"},
        {"a,b\n1.234,x\n", "i64", "`1.234` is not a whole number"},
    };
    expect_cases(cases, COUNT_OF(cases));
}

Test(runtime_csv_numbers, else_the_user_must) {
    static const Case cases[] = {
        {"a;b\n7;x\n1.234;x\n", "f64",
         "3 t.csv:3: error: column `a`: `1.234` is ambiguous: the point may be decimal, or may separate thousands\n"
         "help: if it is decimal, write 1.2340; if not, save the column without thousands separators\n"},
        {"a,b\n\"1,659\",x\n", "f64", "`1,659` is ambiguous: the comma"},
        {"a\tb\n1,234\tx\n", "f64", "is ambiguous"},
        {"a\tb\n1.234\t10,20\n", "f64", "is ambiguous"},
        {"a\n1,234\n", "f64", "is ambiguous"},
        {"a,b\n1.234,\"1,2\"\n", "f64", "is ambiguous"},
        {"a;b\n1,234;0.5\n", "f64", "is ambiguous"},
        {"a;b\n1.000;x\n", "i64", "is ambiguous"},
        {"a;b\n1.234;x\n1,234;x\n", "f64", "is ambiguous"},
        {"a;b;c\n1.234;0.5;0,5\n", "f64", "is ambiguous"},
        {"a;b\n1.234;192.168.100.200\n", "f64", "is ambiguous"},
    };
    expect_cases(cases, COUNT_OF(cases));
}

Test(runtime_csv_numbers, evidence_may_come_after_many_windows) {
    static char text[1 << 20];
    static const Case endings[] = {
        {"2,5\tx\n", "f64", "a = [1234.0, 1234.0, 1234.0, ..., 1234.0, 1234.0, 2.5]"},
        {"2.5\tx\n", "f64", "a = [1.234, 1.234, 1.234, ..., 1.234, 1.234, 2.5]"},
        {"2\t0,5\n", "f64", "a = [1234.0, 1234.0, 1234.0, ..., 1234.0, 1234.0, 2.0]"},
    };
    char *end = stpcpy(text, "a\tb\n");
    for (int i = 0; i < 100000; i++) end = stpcpy(end, "1.234\tx\n");
    for (int i = 0; i < COUNT_OF(endings); i++) {
        stpcpy(end, endings[i].text);
        write_text("t.csv", text);
        const char *got = bound("a:f64:1", "t.csv");
        cr_expect(strstr(got, endings[i].wanted), "%s", got);
    }
}

Test(runtime_csv_numbers, short_numbers_round_as_the_c_library_does) {
    uint64_t state = 1;
    int taken = 0;
    for (int i = 0; i < 300000; i++) {
        char text[16] = "", *end = NULL;
        size_t length = 1 + (size_t)i % 9;
        for (size_t k = 0; k < length; k++) {
            state = state * UINT64_C(6364136223846793005) + 1;
            text[k] = "012345678901234567890123456789..-/:\xb9"[(state >> 33) % 36];
        }
        FbShortNumber number;
        if (!fb_short_number(text, length, &number)) continue;
        taken++;
        uint64_t wide = fb_bits_load(&(double){strtod(text, &end)}, FB_F64, 0);
        uint64_t narrow = fb_bits_load(&(float){strtof(text, NULL)}, FB_F32, 0);
        bool same = fb_short_number_bits(&number, FB_F64) == wide && fb_short_number_bits(&number, FB_F32) == narrow;
        if (*end || !same) cr_assert_fail("%s", text);
    }
    cr_expect_gt(taken, 100000);
}
