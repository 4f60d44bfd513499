// The limits on size and depth: exactly where each lies, and that far past it the answer is still one error.
#include "tests/unit/frontend_harness.h"

TestSuite(limits, .timeout = 60);

// The message of the only error, or "" if there is none.
static const char *limit_of(const char *expression) {
    Diagnostics diagnostics = {0};
    if (parse(&diagnostics, test_source(format("y := %s", expression)))) return "";
    cr_assert_eq(diagnostics.list.count, 1, "%s", brief_errors(&diagnostics));
    cr_assert_eq(diagnostics.list.items[0]->code, CODE_LIMIT, "%s", brief_errors(&diagnostics));
    return diagnostics.list.items[0]->message;
}

Test(limits, every_kind_of_nesting) {
    static const char *const kinds[][2] = {
        {"(", ")"},
        {"[", "]"},
        {"{", "}"},
        {"(1, ", ")"},
        {"f(", ")"},
        {"a[:", "]"},
        {"-", ""},
        {"not ", ""},
        {"2 ** ", ""},
        {"", "()"},
        {"", "[0]"},
        {"1 + (", ")"},
        {"fn(x) := ", ""},
        {"if a { ", " }"},
        {"if a {} else { ", " }"},
        {"{ var x := ", "}"},
        {"[1 for i in ", "]"},
        {"fn(a, exact b: T := ", ") := 1"},
    };
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        const char *open = kinds[i][0], *close = kinds[i][1];
        cr_expect_str_eq(limit_of(repeated(open, MAX_NESTING, "x", close)), "", "%sx%s", open, close);
        for (int depth = MAX_NESTING + 1; depth < 100000; depth *= 100)
            cr_expect_str_eq(limit_of(repeated(open, depth, "x", close)), "this is nested more than 256 levels deep",
                             "%sx%s", open, close);
    }
}

Test(limits, kinds_of_nesting_add_up) {
    EXPECT_TEXT(limit_of(repeated("-[", MAX_NESTING / 2, "x", "]")), "");
    EXPECT_TEXT(limit_of(repeated("-[", MAX_NESTING / 2, "-x", "]")), "this is nested more than 256 levels deep");
}

Test(limits, a_left_spine_may_be_long) { EXPECT_TEXT(limit_of(repeated("a * b + ", 50000, "c", "")), ""); }

Test(limits, arms) {
    EXPECT_TEXT(limit_of(repeated("if a { 1 } else ", MAX_ARMS, "{ 2 }", "")), "");
    EXPECT_TEXT(limit_of(repeated("if a { 1 } else ", MAX_ARMS + 1, "{ 2 }", "")),
                "this chain of `else if` has more than 1000 conditions");
}

Test(limits, source_bytes) {
    int room = MAX_SOURCE_BYTES - (int)strlen("y := 1");
    EXPECT_TEXT(limit_of(repeated(" ", room, "1", "")), "");
    EXPECT_TEXT(limit_of(repeated(" ", room + 1, "1", "")), "the program is longer than 16 MiB");
}

// `y :=` is two tokens.
Test(limits, tokens) {
    EXPECT_TEXT(limit_of(repeated("", MAX_TOKENS - 3, "1", ";")), "");
    EXPECT_TEXT(limit_of(repeated("", MAX_TOKENS - 2, "1", ";")), "the program has more than 5000000 tokens");
}

// A minus sign is not one.
Test(limits, operators) {
    EXPECT_TEXT(limit_of(repeated("x+", MAX_OPERATORS, "-x", "")), "");
    EXPECT_TEXT(limit_of(repeated("x+", MAX_OPERATORS, "x-x", "")), "the program has more than 2000000 operators");
}
