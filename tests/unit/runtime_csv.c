// Tables as people save them: each is read rightly, or refused with its place and cause.
#include "tests/unit/runtime_fixture.h"

#include <string.h>

TestSuite(runtime_csv, .init = scratch_enter, .fini = scratch_leave);

static const char *table(const char *text, const char *declarations, const char *arguments) {
    write_text("t.csv", text);
    return bound(declarations, arguments);
}

// The first line of what binding `a` and `b` by name gives.
static const char *first_line(const char *text) {
    static char line[256];
    const char *all = table(text, "a:f64:1 b:i32:1", "t.csv");
    snprintf(line, sizeof line, "%.*s", (int)strcspn(all, "\n"), all);
    return line;
}

Test(runtime_csv, every_ordinary_form_gives_the_same_columns) {
    static const char *const forms[] = {
        "a,b\n1.5,2\n-3,4\n",
        "a,b\r\n1.5,2\r\n-3,4",
        "a,b\r1.5,2\r-3,4\r",
        "\xef\xbb\xbf\"a\",\"b\"\n\"1.5\",\"2\"\n\"-3\",\"4\"",
        "a;b\n1.5;2\n-3;4\n",
        "a\tb\n1.5\t2\n-3\t4\n",
        "a|b\n1.5|2\n-3|4\n",
        "sep=;\r\na;b\r\n1.5;2\r\n-3;4\r\n",
        " a , b \n 1.5 , \" 2 \" \n-3,\t4\n",
        "\n,\na,b\n\n1.5,2\n,\n  \n-3,4\n\n",
        "a,b,\n1.5,2,\n-3,4,\n",
        "a,b\n1.5,2,\n-3,4,\n",
        "b,note,a\n2,\"x, \"\"y\"\"\r\nz\",1.5\n4.0,5\" nail,-3e0\n",
        "a,who,b\n1.5,\"Big\" Jim,2\n-3,caf\xe9,4\n",
        "a;b;size, in cm\n1.5;2;1,5\n-3;4;2,5\n",
        "a,b,x;y\n1.5,2,z\n-3,4,z\n",
        "kind,a,b\nTotal,1.5,2\nTotal,-3,4\n",
        "a b\n1.5 2\n-3 4\n",
        "   a   b \n 1.5   2 \n  -3   4 \n",
        "\"sep=:\"\na:b\n1.5:2\n-3:4\n",
        "sep=;;\nReport\na;b\n1,5;2\n-3;4\n",
        "a;b\n1,5;2\n-3,0;4,0\n",
        "a,b\n\"1,5\",2\n\u22123,\u00a04\u00a0\n",
        "a\tb\n1,5\t2\n-3\t4\n",
        "Report\na,b\n1.5,2\n-3,4\n",
        "Report\nby Ann\nfor Bob\nin May\na,b\n1.5,2\n-3,4\n",
        "Report,\n,\na,b\n1.5,2\n-3,4\n",
        "Report,\na,b\n1.5,2\n-3,4\n",
        ",Report,\na,b,c\n1.5,2,x\n-3,4,y\n",
        "2024\na,b\n1.5,2\n-3,4\n",
        "Sales, north, 2024\na,b\n1.5,2\n-3,4\n",
        "Sales, 2024\n\na,b\n1.5,2\n-3,4\n",
        "Sales, 2024\na;b\n1,5;2\n-3;4\n",
        "Sales; north\na,b\n1.5,2\n-3,4\n",
        "\"Sales,\nnorth\",,\n,,\na,b,c\n1.5,2,x\n-3,4,y\n",
        "Source,NOAA\nExported,2024-02-01\n\na,b\n1.5,2\n-3,4\n",
        "Station,17,\na,b,c\n1.5,2,x\n-3,4,y\n",
        "Report,,,\na,b,2020,2021\n1.5,2,0,0\n-3,4,0,0\n",
        "Sizes,,Other\na,b,c\n1.5,2,x\n-3,4,y\n",
        "# from Ann, in May\n# it's \"new\na,b\n1.5,2\n-3,4\n",
        "# a,b\n1.5,2\n-3,4\n",
        "#made by Ann\n#\n## x\na,b\n1.5,2\n-3,4\n",
        "a,b,2020\n1.5,2,0\n-3,4,0\n",
        "#,a,b\n1,1.5,2\n2,-3,4\n",
        ",a,b\n0,1.5,2\n1,-3,4\n",
        "a,b,c\n1.5,2,\n-3,4,x\n",
    };
    for (int i = 0; i < COUNT_OF(forms); i++) {
        const char *got = table(forms[i], "a:f64:1 b:i32:1", "t.csv");
        cr_expect_str_eq(got, "a = [1.5, -3.0]\nb = [2, 4]\n", "form %d gave %s", i, got);
    }
}

Test(runtime_csv, whole_files_with_a_header_or_none) {
    EXPECT_TEXT(table("1\n2\n", "x:i8:1", "x=t.csv"), "x = [1, 2]\n");
    EXPECT_TEXT(table("Trial 1\n1\n2\n", "x:i8:1", "x=t.csv"), "x = [1, 2]\n");
    EXPECT_TEXT(table("NA\n\n\"\"\ninf\n", "x:f32:1", "x=t.csv"), "x = [nan, nan, inf]\n");
    EXPECT_TEXT(table("TRUE\nfalse\n1\n", "x:bool:1", "x=t.csv"), "x = [true, false, true]\n");
    EXPECT_TEXT(table("0,1,\n3,4,\n", "m:u8:2", "m=t.csv"), "m = [[0, 1], [3, 4]]\n");
    EXPECT_TEXT(table("p,2nd\n1,\n", "m:f64:2", "m=t.csv"), "m = [[1.0, nan]]\n");
    EXPECT_TEXT(table("a,b\n", "a:f64:1 m:f64:2", "t.csv  m=t.csv"), "a = []\nm = []\n");
    EXPECT_TEXT(table("1.0e+00 2.0e+00\n3.0e+00 4.0e+00\n", "m:u8:2", "m=t.csv"), "m = [[1, 2], [3, 4]]\n");
    EXPECT_TEXT(table("# p q\n100 200\n300 400\n", "m:i16:2", "m=t.csv"), "m = [[100, 200], [300, 400]]\n");
    EXPECT_TEXT(table("Report\n\n1,2,3\n4,5,6\n", "m:u8:2", "m=t.csv"), "m = [[1, 2, 3], [4, 5, 6]]\n");
    EXPECT_TEXT(table("1,5;2\n3;4,5\n", "m:f32:2", "m=t.csv"), "m = [[1.5, 2.0], [3.0, 4.5]]\n");
    EXPECT_TEXT(table("rate,2020\n0.5,7\n", "rate:f32:0 y:i8:1", "t.csv  y=t.csv:2020"), "rate = 0.5\ny = [7]\n");
}

Test(runtime_csv, row_numbers_are_no_part_of_a_whole_file) {
    static const char *const forms[] = {
        ",a,b\n0,1.5,2\n1,3,4\n",
        ",0,1\n0,1.5,2.0\n1,3.0,4.0\n",
        ";a;b\r\n0;1,5;2\r\n1;3;4\r\n",
        "\"\",\"V1\",\"V2\"\n\"1\",1.5,2\n\"2\",3,4\n",
    };
    for (int i = 0; i < COUNT_OF(forms); i++) {
        const char *got = table(forms[i], "m:f64:2", "m=t.csv");
        cr_expect_str_eq(got, "m = [[1.5, 2.0], [3.0, 4.0]]\n", "form %d gave %s", i, got);
    }
    EXPECT_TEXT(table(",0\n0,7\n1,8\n", "x:i8:1", "x=t.csv"), "x = [7, 8]\n");
    EXPECT_TEXT(table("i,a\n0,7\n1,8\n", "m:i8:2", "m=t.csv"), "m = [[0, 7], [1, 8]]\n");
    EXPECT_TEXT(table(",5\n0,7\n1,8\n", "m:f64:2", "m=t.csv"), "m = [[nan, 5.0], [0.0, 7.0], [1.0, 8.0]]\n");
    cr_expect(strstr(table(",a,b\n0,1,2\n5,3,4\n", "m:f64:2", "m=t.csv"), ":1: error: the first column has no name"));
    cr_expect(strstr(table("a,b,c\n1,2,paid\n", "m:f64:2", "m=t.csv"), "help: a matrix takes every column"));
}

Test(runtime_csv, one_column_needs_no_separator) {
    static const char *const forms[] = {
        "x\n1234,5\n2,0\n",
        "1234,5\n2\n",
        "Net sales\n1 234,5\n2\n",
        "x\n1,234.5\n2\n",
        "x\n\"1.234,5\"\n2\n",
        "Report\n\nx\n1234.5\n2\n",
        "Report\n\"\"\nx\n1234,5\n2\n",
        "# from Ann\n1234.5\n2\n",
    };
    for (int i = 0; i < COUNT_OF(forms); i++) {
        const char *got = table(forms[i], "x:f64:1", "x=t.csv");
        cr_expect_str_eq(got, "x = [1234.5, 2.0]\n", "form %d gave %s", i, got);
    }
    EXPECT_TEXT(table("My report\nx\n1\n", "x:i8:1", "t.csv"), "x = [1]\n");
    cr_expect(
        strstr(table("Net sales\noops\n1\n", "x:i8:1", "x=t.csv"), ":2: error: `oops` could be the column's name"));
    cr_expect(strstr(table("####\n####\n1\n", "x:i8:1", "x=t.csv"), ":1: error: column 1: `####` is not a number"));
    cr_expect(strstr(table("1,5\n2,5\n", "x:f64:1", "x=t.csv"), "if these are decimal commas, put a name above"));
    cr_expect(strstr(table("1,2\n3\n", "m:f64:2", "m=t.csv"), ":1: error: `1,2` could be one cell of the matrix"));
}

Test(runtime_csv, data_is_never_skipped_as_a_title) {
    static const char *const forms[] = {
        "1,2\n3,4,5\n6,7,8\n",    "p,q\n1,5,2\n3,5,4\n", "1,2\n\np,q\n3,4\n",
        "p,q\n1,2\n\np,q\n3,4\n", "1,\np,q\n3,4\n",      "7\n1,2,3\n4,5,6\n",
        "p,q\nm,s\n1,2\n",        "#DIV/0!,1\n1,2\n",    "1,2\n3,4\np,q,r\n5,6,7\n7,8,9\n",
    };
    for (int i = 0; i < COUNT_OF(forms); i++) {
        const char *got = table(forms[i], "m:f64:2", "m=t.csv");
        cr_expect(strncmp(got, "3 t.csv:", 8) == 0, "form %d gave %s", i, got);
    }
}

Test(runtime_csv, a_spoilt_first_value_is_not_a_header) {
    static const char *const firsts[] = {"1O", "#DIV/0!", "about 1.5", "$5", "\xef\xbc\x91"};
    for (int i = 0; i < COUNT_OF(firsts); i++) {
        char text[32], wanted[96];
        snprintf(text, sizeof text, "%s\n2\n", firsts[i]);
        snprintf(wanted, sizeof wanted, "3 t.csv:1: error: column 1: `%s` is not a number\n", firsts[i]);
        const char *got = table(text, "x:f64:1", "x=t.csv");
        cr_expect(strncmp(got, wanted, strlen(wanted)) == 0, "%s", got);
    }
}

Test(runtime_csv, bad_cells_are_placed) {
    EXPECT_TEXT(first_line("a,b\r\n1,2\r\n\r\nx,4\r\n"), "3 t.csv:4: error: column `a`: `x` is not a number");
    EXPECT_TEXT(first_line("n,a,b\n\"\n\",1,2\n\"\r\n\n\",1,2.5\n"),
                "3 t.csv:6: error: column `b`: `2.5` is not a whole number, as i32 needs");
    EXPECT_TEXT(first_line("a,b\n1,\n"),
                "3 t.csv:2: error: column `b`: an empty cell is a missing value, which i32 cannot hold");
    EXPECT_TEXT(first_line("a,b\n1,NA\n"),
                "3 t.csv:2: error: column `b`: `NA` is a missing value, which i32 cannot hold");
    EXPECT_TEXT(first_line("a,b\n\"\x1b[2J\n\xff\",2\n"),
                "3 t.csv:2: error: column `a`: `\\x1b[2J\\n\\xff` is not a number");

    char text[256], wanted[256];
    snprintf(text, sizeof text, "a,b\n%0100dx,2\n", 0);
    snprintf(wanted, sizeof wanted, "3 t.csv:2: error: column `a`: `%060d...` is not a number", 0);
    EXPECT_TEXT(first_line(text), wanted);
}

Test(runtime_csv, broken_rows_are_placed) {
    EXPECT_TEXT(first_line("a,b,c\n1,2,3\n1,2\n"), "3 t.csv:3: error: this row has 2 cells, but line 1 has 3");
    EXPECT_TEXT(first_line("a,b\n1,5,2\n"), "3 t.csv:2: error: this row has 3 cells, but line 1 has 2");
    EXPECT_TEXT(first_line("a,b,c\n1,2,\n1,5,2,\n"), "3 t.csv:3: error: this row has 4 cells, but line 1 has 3");
    EXPECT_TEXT(first_line("a,b,c\n1,2,\"x\n3,4,y\n"), "3 t.csv:2: error: a quote in this row is never closed");
    EXPECT_TEXT(first_line("a,b,c\n1,2,\"x\n3,4,\"y\"\n"),
                "3 t.csv:2: error: a quoted cell in this row has text after its closing quote");
    EXPECT_TEXT(first_line(""), "3 t.csv: error: the file is empty");
    EXPECT_TEXT(first_line("\n\n"), "3 t.csv: error: the file has no rows");
}

Test(runtime_csv, what_could_be_misread_is_refused) {
    EXPECT_TEXT(first_line("k,a,b\nx,1,2\nTotal,1,2\n\n"),
                "3 t.csv:3: error: this last row looks like the total of those above");
    EXPECT_TEXT(table("k,a\nx,1\nSource: NOAA,\n", "a:f64:1", "t.csv"),
                "3 t.csv:3: error: this last row looks like a note below the table\n"
                "help: remove it, or write NA in its empty cells if it is data\n");
    EXPECT_TEXT(table("k,a\nx,1\ny,\n", "a:f64:1", "t.csv"), "a = [1.0, nan]\n");
    EXPECT_TEXT(first_line("a,b\nmm,kg\n1,2\n"), "3 t.csv:2: error: this row has only words, above columns of numbers");
    EXPECT_TEXT(first_line("a,b\r\n1,2\r\na,b\r\n1,2\r\n"), "3 t.csv:3: error: this row repeats the header");
    cr_expect(strstr(table("Report\np,q\n1,2\n", "a:f64:1", "t.csv"), "line 2 was taken to name the columns"));
    cr_expect(strstr(table("0,1\n0.5,2.5\n", "m:f64:2", "m=t.csv"), "could be column names or values"));
    cr_expect(strstr(table("My report\n\"\"\n1\n", "x:f64:1", "x=t.csv"), "could be a title"));
}

Test(runtime_csv, other_formats_are_named) {
    EXPECT_TEXT(first_line("\x1f\x8b"), "3 t.csv: error: this file is compressed with gzip, which cannot be read");
    write_bytes("t.csv", "1\n\0\1\0\0", 6);
    cr_expect(strstr(bound("x:f64:1", "x=t.csv"), "t.csv:2: error: this line has a zero byte"));
}

Test(runtime_csv, ranks_must_fit) {
    EXPECT_TEXT(table("a,b\n1,2\n", "x:f64:1", "x=t.csv"),
                "3 t.csv: error: input `x` is a vector, but the table has 2 columns\nnote: its columns are `a`, `b`\n"
                "help: choose one with x=t.csv:COLUMN\n");
    EXPECT_TEXT(table("a\n1\n2\n", "a:f64:0", "t.csv"),
                "3 t.csv:3: error: input `a` is a scalar, but this is its second row\n");
    EXPECT_TEXT(table("a\n", "a:f64:0", "t.csv"), "3 t.csv: error: the table has no row for the scalar input `a`\n");
    cr_expect(strstr(table("a\n1\n", "a:f64:2", "t.csv"), "is a matrix, but one column is a vector"));
    cr_expect(strstr(table("a\n1\n", "a:f64:3", "a=t.csv"), "which a table cannot hold"));
}

// The first window is 256 KiB. Padding moves its end through every byte of an awkward row.
Test(runtime_csv, a_row_may_cross_the_window_anywhere) {
    static char text[(256 << 10) + 128];
    const char *row = "\"x\"\"\r\ny\" ,12.5,\"34\"\r\n";
    for (int shift = 0; shift <= (int)strlen(row) + 1; shift++) {
        int padding = (256 << 10) - (int)strlen("n,a,b\r\n,1,2\r\n") - shift;
        int length = snprintf(text, sizeof text, "n,a,b\r\n%*s,1,2\r\n%s", padding, "z", row);
        EXPECT_TEXT(table(text, "a:f64:1 b:i32:1", "t.csv"), "a = [1.0, 12.5]\nb = [2, 34]\n");
        snprintf(text + length, sizeof text - (size_t)length, "z,?,0");
        EXPECT_TEXT(first_line(text), "3 t.csv:5: error: column `a`: `?` is not a number");
    }
}

Test(runtime_csv, long_and_wide_tables) {
    static char text[1 << 20];
    for (const char *separator = "\n;"; *separator; separator++) {
        size_t used = 0;
        for (int i = 1; i <= 100000; i++)
            used += (size_t)snprintf(text + used, sizeof text - used, "%d%c", i, *separator);
        EXPECT_TEXT(table(text, *separator == ';' ? "x:i32:2" : "x:i32:1", "x=t.csv"),
                    *separator == ';' ? "x = [[1, 2, 3, ..., 99998, 99999, 100000]]  # i32[1, 100000]\n"
                                      : "x = [1, 2, 3, ..., 99998, 99999, 100000]  # i32[100000]\n");
    }
}
