// Reading JSON: its layouts, its elements, and the places of its faults.
#include "tests/unit/runtime_fixture.h"

#include <stdlib.h>
#include <string.h>

TestSuite(runtime_json, .init = scratch_enter, .fini = scratch_leave);

static const char *from(const char *text, const char *declarations, const char *arguments) {
    write_text("a.json", text);
    return bound(declarations, arguments);
}

Test(runtime_json, scalars_and_nested_arrays) {
    EXPECT_TEXT(from("2.5", "x:f64:0", "a.json"), "x = 2.5\n");
    EXPECT_TEXT(from("[2.5]", "x:f64:0", "a.json"), "x = 2.5\n");
    EXPECT_TEXT(from("[[1, 2], [3, 4]]", "x:u8:2", "a.json"), "x = [[1, 2], [3, 4]]\n");
    EXPECT_TEXT(from("[1, 2]\r\n\r\n[3, 4]", "x:u8:2", "a.json"), "x = [[1, 2], [3, 4]]\n");
    EXPECT_TEXT(from("[[], []]", "x:f32:3", "a.json"), "x = [[], []]\n");
    EXPECT_TEXT(from("{\"0\": 5, \"1\": 6, \"10\": 7}", "x:u8:1", "a.json"), "x = [5, 6, 7]\n");
    EXPECT_TEXT(from("{\"0\": 5, \"1\": null}", "x:f64:1", "a.json"), "x = [5.0, nan]\n");
}

Test(runtime_json, every_layout_of_a_table_gives_the_same) {
    static const char *const layouts[] = {
        "{\"Unit Price\": [1.5, null], \"n\": [3, 4]}",
        "{\"Unit Price\":{\"0\":1.5,\"1\":null},\"n\":{\"0\":3,\"1\":4}}",
        "[{\"Unit Price\": 1.5, \"n\": 3}, {\"n\": 4, \"Unit Price\": NaN}]",
        "{\"Unit Price\": \"1.5\", \"n\": 3}\n{\"Unit Price\": \"NA\", \"n\": 4.0}\n",
        "\xef\xbb\xbf{\"Unit\\u0020Price\": 15e-1, \"n\": 3}\r{\"Unit Price\": \"\", \"n\": \"4\"}",
    };
    for (int i = 0; i < COUNT_OF(layouts); i++) {
        EXPECT_TEXT(from(layouts[i], "unit_price:f64:1 n:i32:1 all:f32:2", "a.json  all=a.json"),
                    "unit_price = [1.5, nan]\nn = [3, 4]\nall = [[1.5, 3.0], [nan, 4.0]]\n");
    }
}

Test(runtime_json, records_may_lack_a_name_or_hold_anything_else) {
    const char *text = "[{\"v\": [1, 2], \"meta\": {\"x\": [{\"v\": 9}]}},\n {\"v\": [3, 4], \"x\": 7}]";
    EXPECT_TEXT(from(text, "x:f64:1 v:i8:2", "a.json"), "x = [nan, 7.0]\nv = [[1, 2], [3, 4]]\n");
    EXPECT_TEXT(from(text, "x:i64:1", "a.json"), "3 a.json:1:2: error: this record has no `x`, for input `x`\n");
    EXPECT_TEXT(from("{\"x\": 7}", "a:i8:0 b:i8:1", "a=a.json  b=a.json:x"), "a = 7\nb = [7]\n");
    EXPECT_TEXT(from("[{\"x\": 7}, {\"x\": 8}]", "m:i8:2", "m=a.json"), "m = [[7], [8]]\n");
    EXPECT_TEXT(from("{\"x\": [[7, 8]]}", "m:i8:2", "m=a.json"), "m = [[7, 8]]\n");
}

Test(runtime_json, numbers_are_rounded_once) {
    // By way of a double, this would land on a tie and round to 1.
    EXPECT_TEXT(from("1.00000005960464477539062501", "x:f32:0", "a.json"), "x = 1.0000001\n");
    EXPECT_TEXT(from("[18446744073709551615, 9007199254740993]", "x:u64:1", "a.json"),
                "x = [18446744073709551615, 9007199254740993]\n");
    EXPECT_TEXT(from("[-0, \"-inf\",-Infinity,Infinity, \"nan\", 100000000000000000000000]", "x:f64:1", "a.json"),
                "x = [-0.0, -inf, -inf, inf, nan, 1e+23]\n");
}

Test(runtime_json, labels_and_dates) {
    EXPECT_TEXT(from("[\"\\\"NaN\\\\\", \"\\ud83d\\ude00\", null, 10, \"\x80\", \"€\"]", "x:labels:1", "a.json"),
                "x = [1, 4, 0, 2, 3, 3]\nx has <><\"NaN\\><10><€><😀>\n");
    EXPECT_TEXT(from("[\"1/2/1970\", \"13/1/1970\", -86400000, \"1970-01-03T00:00:00.000Z\"]", "x:date:1", "a.json"),
                "x = [31, 12, -1, 2]\n");
}

Test(runtime_json, faults_have_a_place_and_a_cause) {
    static const char *const cases[][3] = {
        {"[1,\n 2,]", "x:f64:1", "2:4: error: invalid JSON at `]`\nhelp: JSON has no comma after"},
        {"{'x': 1}", "x:f64:0", "1:2: error: invalid JSON at `'x': 1}`\nhelp: JSON has double quotes"},
        {"[1, 2", "x:f64:1", "1:6: error: invalid JSON: the file ends early"},
        {"[1]\n\"ab", "x:f64:1", "2:1: error: invalid JSON at `\"ab`\nhelp: this string is never closed"},
        {"01", "x:f64:1", "1:2: error: invalid JSON: more follows"},
        {"[1NaN]", "x:f64:1", "1:3: error: invalid JSON at `NaN]`"},
        {"[NaN, 1, \"é\", oops]", "x:f64:1", "1:15: error: invalid JSON at `oops]`"},
        {"{\"x\": [1, 256]}", "x:u8:1", "1:11: error: `x`: `256` is out of range for u8"},
        {"[1e999]", "x:f64:1", "1:2: error: `1e999` is out of range for f64"},
        {"[1, null]", "x:i64:1", "1:5: error: a value is missing, which i64 cannot hold"},
        {"[\"1,5\"]", "x:f64:1", "1:2: error: `1,5` is not a number"},
        {"[[1, 2], [3]]", "x:f64:2", "1:12: error: the row that ends here has length 1, but the first has 2"},
        {"[[1], 2]", "x:f64:2", "1:7: error: input `x` is a matrix, but this value has too few brackets"},
        {"[[1]]", "x:f64:1", "1:2: error: input `x` is a vector, but here is an array"},
        {"[1, 2]", "x:f64:0", "1:5: error: input `x` is a scalar, but here is a second value"},
        {"[]", "x:f64:0", "1:2: error: input `x` is a scalar, but this array is empty"},
        {"[{\"x\": {\"a\": 1}}]", "x:f64:1", "1:8: error: `x`: input `x` is a vector, but here is an object"},
        {"[{\"x\": 1}, 2]", "x:f64:1", "1:12: error: this is not an object"},
        {"{\"x\": 1, \"x\": 2}", "x:f64:0", "1:10: error: `x`: this name comes twice"},
        {"{\"x\":{\"0\":1,\"1\":2},\"y\":{\"1\":3,\"0\":4}}", "x:f64:1 y:f64:1", "1:24: error: `y`: its rows do not"},
        {"[\"1/1/2024\",\n \"1/2/2024\"]", "x:date:1", "2:2: error: `1/2/2024`"},
        {"{\"0\":1,\"1\":1,\"10\":1,\"2\":1}", "x:f64:1", "1:1: error: the rows go 0, 1, 10, ..., 2"},
        {"[20240201]", "x:date:1", "1:2: error: `20240201` is neither a date in a string nor a midnight"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *got = from(cases[i][0], cases[i][1], "a.json");
        cr_expect(strstr(got, "3 a.json:") == got && strstr(got, cases[i][2]) == got + 9, "%s", got);
    }
    cr_expect(strstr(from("{\"a\": [1], \"b\": [1, 2]}", "x:f64:2", "x=a.json"), "`a` and `b` differ in length"));
    cr_expect(strstr(from("{\"a\": 1, \"x\": 2}", "x:f64:1", "x=a.json"), "help: choose one, as in x=a.json:x"));
}

Test(runtime_json, no_truncation_is_accepted) {
    const char *text = "{\"x\": [1.5, NaN], \"s\": \"a\\\"\"}";
    for (size_t kept = 1; kept < strlen(text); kept++) {
        write_bytes("a.json", text, kept);
        cr_assert(strstr(bound("x:f64:1", "a.json"), "error: invalid JSON"), "%zu bytes", kept);
    }
}

Test(runtime_json, deep_nesting_is_refused) {
    static char text[100000];
    memset(text, '[', sizeof text - 1);
    EXPECT_TEXT(from(text, "x:f64:1", "a.json"), "3 a.json:1:257: error: arrays and objects nest more than 256 deep\n");
}

Test(runtime_json, it_is_known_without_its_extension) {
    write_text("a", "[true, false]");
    EXPECT_TEXT(bound("x:bool:1", "a"), "x = [true, false]\n");
    write_text("a", "[id],[x]\n1,2\n");
    EXPECT_TEXT(bound("x:i8:1", "a"), "x = [2]\n");
}
