// What malformed text is told: the message, the place and the help, and that one mistake gives one error.
#include "tests/unit/frontend_harness.h"

// The help of the text's only error.
static const char *help(const char *text) {
    Diagnostics diagnostics = {0};
    parse(&diagnostics, test_source(text));
    cr_assert_eq(diagnostics.list.count, 1, "%s", brief_errors(&diagnostics));
    return diagnostics.list.items[0]->help;
}

static const char *places(const char *text) {
    Diagnostics diagnostics = {0};
    parse(&diagnostics, test_source(text));
    Text list = {0};
    for (int i = 0; i < diagnostics.list.count; i++) {
        Position position = span_position(diagnostics.list.items[i]->span);
        text_print(&list, "%s%d:%d", i ? " " : "", position.line, position.column);
    }
    return text_string(&list);
}

static const char *parsed_bytes(const char *bytes, uint32_t length) {
    Diagnostics diagnostics = {0};
    cr_assert_null(parse(&diagnostics, source_new("t.fb", bytes, length)));
    return brief_errors(&diagnostics);
}

Test(syntax_errors, expected_and_found) {
    EXPECT_TEXT(parsed("y := (x + ) * 2"), "1:11 syntax: expected an expression, found `)`");
    EXPECT_TEXT(parsed("y := f(1 2)"), "1:10 syntax: expected an operator, `,` or `)`, found `2`");
    EXPECT_TEXT(parsed("y := [1 \"a\"]"), "1:9 syntax: expected an operator, `for`, `,` or `]`, found a string");
    EXPECT_TEXT(parsed("y := 1 +\n"), "1:9 syntax: expected an expression, found the end of the file");
    EXPECT_TEXT(parsed("input x\n"), "1:8 syntax: expected `:`, found the end of the line");
    EXPECT_TEXT(parsed("input x: [n]"), "1:10 syntax: expected a type, found `[`");
    EXPECT_TEXT(parsed("source x: u8[n] \"a\""), "1:17 syntax: expected `from` or `of`, found a string");
    EXPECT_TEXT(parsed("else {}"), "1:1 syntax: expected a statement, found the keyword `else`");
    EXPECT_TEXT(parsed("y := \033"), "1:6 syntax: expected an expression, found the invisible character U+001B");
    EXPECT_TEXT(parsed("y := a − b"),
                "1:8 syntax: expected an operator or the end of the line, found `−` (U+2212) | write `-`");
}

Test(syntax_errors, unclosed_brackets) {
    EXPECT_TEXT(parsed("y := (x + 1\nz := 2"),
                "1:6 syntax: this `(` is never closed [2:1 expected an operator, `,` or `)`, found `z`]");
    EXPECT_TEXT(parsed("y := f(a[1)"),
                "1:11 syntax: expected an operator, `:`, `,` or `]`, found `)` [1:9 this `[` is still open]");
    EXPECT_TEXT(parsed("y := [1 2"),
                "1:9 syntax: expected an operator, `for`, `,` or `]`, found `2` [1:6 this `[` is never closed]");
    EXPECT_TEXT(parsed("fn f(x) := {\n  x\ny := 2\noutput y"),
                "1:12 syntax: this `{` is never closed [4:1 expected a statement or `}`, found the keyword `output`]");
    EXPECT_TEXT(parsed("y := {\n"),
                "1:6 syntax: this `{` is never closed [1:7 expected a statement or `}`, found the end of the file]");
}

Test(syntax_errors, items_in_blocks) {
    EXPECT_TEXT(parsed("y := { exact output x }"),
                "1:14 syntax: `output` belongs at the top level of a file, not in a block");
    EXPECT_TEXT(parsed("if c { import \"a\" }"),
                "1:8 syntax: `import` belongs at the top level of a file, not in a block");
    EXPECT_TEXT(parsed("y := { fn g(x) := x }"), "1:8 syntax: a named `fn` belongs at the top level of a file, not in "
                                                 "a block | move it out, or write `g := fn(...) := ...`");
}

Test(syntax_errors, bare_expressions) {
    EXPECT_TEXT(parsed("y := { 1; 2 }"),
                "1:8 syntax: this expression is not a statement, and nothing uses its value | give it a name, as in "
                "`name := ...`; only a block's last expression is its value");
    EXPECT_TEXT(parsed("y := a\n  - b"), "2:3 syntax: this expression is not a statement, and nothing uses its value | "
                                         "to continue the line above, put the `-` at the end of that line");
}

Test(syntax_errors, targets) {
    EXPECT_TEXT(parsed("(a, 1) := t"), "1:5 syntax: only a name or a tuple of names can be declared");
    EXPECT_TEXT(parsed("a + b = 1"), "1:1 syntax: only a name, a tuple of names or an indexed name can be assigned");
}

Test(syntax_errors, literals) {
    EXPECT_TEXT(parsed("y := 18446744073709551616"), "1:6 syntax: this integer does not fit in 64 bits | the largest "
                                                     "is 18446744073709551615; add `.0` to make it a float");
    EXPECT_TEXT(parsed("y := 1.8e308"), "1:6 syntax: this number is too large for an f64 | the largest is "
                                        "1.7976931348623157e308; write `inf` for infinity");
    EXPECT_TEXT(parsed("y := 0xep-9999"),
                "1:6 syntax: this number is too small for an f64 | it would round to 0.0; the smallest is 5e-324");
    EXPECT_TEXT(parsed("y := 1.e"), "1:6 syntax: `1.e` is not a number | a point needs a digit after it, as in `1.0`");
    EXPECT_TEXT(parsed("y := f(\"a)\nz := 1"),
                "1:8 syntax: this string is never closed | a string ends with `\"` on the line where it starts");
    EXPECT_TEXT(parsed("y := \"a\\d\""), "1:8 syntax: `\\d` is not an escape | write `\\\\` for a backslash; the other "
                                         "escapes are `\\\"`, `\\n`, `\\r` and `\\t`");
}

Test(syntax_errors, bad_numbers) {
    EXPECT_TEXT(help("y := 1_"), "`_` goes between two digits, as in `1_000`");
    EXPECT_TEXT(help("y := 1__0"), "`_` goes between two digits, as in `1_000`");
    EXPECT_TEXT(help("y := 1_.5"), "`_` goes between two digits, as in `1_000`");
    EXPECT_TEXT(help("y := 1. + 2"), "a point needs a digit after it, as in `1.0`");
    EXPECT_TEXT(help("y := .5"), "a number starts with a digit, as in `0.5`");
    EXPECT_TEXT(help("y := 1.2.3"), "a number has at most one point; a range is written `a..b`");
    EXPECT_TEXT(help("y := 1e+"), "an exponent needs digits, as in `1e16`");
    EXPECT_TEXT(help("y := 0x"), "`0x` needs a hexadecimal digit after it");
    EXPECT_TEXT(help("y := 0x1.8"), "a hexadecimal float ends in a power of two, as in `0x1.8p3`");
    EXPECT_TEXT(help("y := 0b11"), "numbers are decimal, or hexadecimal as in `0xff`");
    EXPECT_TEXT(help("y := 1.5f"), "a number takes no suffix: multiply as in `2 * x`, and convert as in `f32(2)`");
}

Test(syntax_errors, equals_signs) {
    EXPECT_TEXT(help("var x = 1"), "write `:=` to declare; `=` only assigns to a `var`");
    EXPECT_TEXT(help("if x = 1 {}"), "write `==` to compare");
    EXPECT_TEXT(help("y := sum(x, axis=1)"), "a named argument is written `axis: ...`");
    EXPECT_TEXT(help("x %= 2"), "there is no `%=`; write `x = x % y`");
    EXPECT_TEXT(help("a[0] := 1"), "an element of a `var` is assigned with `=`");
    EXPECT_TEXT(help("a[0][1] = 1"), "put all the indices in one pair of brackets, as in `a[i, j] = v`");
}

Test(syntax_errors, habits_of_other_languages) {
    EXPECT_TEXT(help("y := a && b"), "write `and`");
    EXPECT_TEXT(help("y := a || b"), "write `or`");
    EXPECT_TEXT(help("y := !a"), "write `not`");
    EXPECT_TEXT(help("def f(x):\n    return x"), "a function is declared as `fn name(x) := ...`");
    EXPECT_TEXT(help("f(x) := x"), "a function is declared as `fn name(x) := ...`");
    EXPECT_TEXT(help("fn f(x) {\n  x\n}"), "a function's body follows `:=`, as in `fn name(x) := ...`");
    EXPECT_TEXT(help("fn f(x) := { return x }"), "there is no `return`: a block's last expression is its value");
    EXPECT_TEXT(help("if a {} elif b {} else {}"), "write `else if`");
    EXPECT_TEXT(help("if a {}\nelif (b) {}\nelse {}"), "write `else if`");
    EXPECT_TEXT(help("// the mean"), "a comment starts with `#`; `//` divides and rounds down");
    EXPECT_TEXT(help("y := 1 // the mean"), "a comment starts with `#`; `//` divides and rounds down");
    EXPECT_TEXT(help("if a:\n  y = 1\nelse:\n  y = 2"), "a body goes between `{` and `}`");
    EXPECT_TEXT(help("a, b := t"), "a tuple needs parentheses, as in `(a, b)`");
    EXPECT_TEXT(help("y := [1; 2]"), "separate the items of a list with `,`");
    EXPECT_TEXT(help("y := [i for i in a for j in b]"),
                "a comprehension has one `for`, as in `[i * j for i in a, j in b]`");
    EXPECT_TEXT(help("print(x)"), "name the value, and list it in an `output`");
}

Test(syntax_errors, chains) {
    EXPECT_TEXT(help("y := a < b == c"), "comparisons do not chain: write `a < b and b < c`");
    EXPECT_TEXT(help("y := 0..n..2"), "a range has no step: scale it, as in `2 * (0..n)`, or slice it");
}

Test(syntax_errors, blessing) {
    EXPECT_TEXT(help("@bless s := 1"), "only a `source` can be blessed");
    EXPECT_TEXT(help("@bless(\"d\")\ninput x: f64"), "only a `source` can be blessed");
}

Test(syntax_errors, keywords_as_names) {
    EXPECT_TEXT(help("source := 1"), "`source` is a keyword, so it cannot be a name");
    EXPECT_TEXT(help("y := { output := 1 }"), "`output` is a keyword, so it cannot be a name");
    EXPECT_TEXT(help("fn f(in, out) := 1"), "`in` is a keyword, so it cannot be a name");
    EXPECT_TEXT(help("y := exact + 1"), "`exact` is a keyword, so it cannot be a name");
}

Test(syntax_errors, line_ends) {
    EXPECT_TEXT(help("y := { a\n  + b }"), "to continue the line above, put the `+` at the end of that line");
    EXPECT_TEXT(help("y := a +\noutput y"), "the line above ends in `+`, so its statement continues here");
    EXPECT_TEXT(help("while c\n{\n  y = 1\n}"), "put the `{` at the end of this line");
}

Test(syntax_errors, each_mistake_is_reported_once) {
    EXPECT_TEXT(places("a := *; b := 1; c := )\nd := ]"), "1:6 1:22 2:6");
    EXPECT_TEXT(places("fn f(x) := {\n  a := *\n  if a {\n    b = /\n  }\n  a +\n}\nc := *"), "2:8 4:9 7:1 8:6");
    EXPECT_TEXT(places("a := f(1 2,\n3,\n4)\nb := *"), "1:10 4:6");
    EXPECT_TEXT(places("a := (1\nb := [2\nc := *"), "1:6 2:6 3:6");
    EXPECT_TEXT(places("a := {\n  b := (1\n  c := *\n}\nd := *"), "2:8 3:8 5:6");
    EXPECT_TEXT(places("a := { 1 } 2\nb := *"), "1:12 2:6");
    EXPECT_TEXT(places("if a == {} {} {\n  b := 1\n}\nc := *"), "1:15 4:6");
    EXPECT_TEXT(places("a := {\n  if b\n    c = 1\n  }\n  c\n}\nd := *"), "2:7 7:6");
    EXPECT_TEXT(places("a := f({ b )\nc := 1"), "1:12");
}

Test(syntax_errors, errors_come_in_the_order_of_the_text) {
    EXPECT_TEXT(places("a := {\n  1\n  b := 2\n  c := *\n}"), "2:3 4:8");
}

Test(syntax_errors, encodings) {
    EXPECT_TEXT(parsed("# caf\xe9\ny := 1"), "1:6 syntax: the byte 0xe9 is not valid UTF-8 | save the file as UTF-8");
    EXPECT_TEXT(parsed_bytes("y := 1\n\0", 8),
                "2:1 syntax: this file holds a NUL byte | a program is UTF-8 text; is this a data file?");
    EXPECT_TEXT(parsed_bytes("\xff\xfey\0", 4), "1:1 syntax: this file is in UTF-16 | save it as UTF-8");
    EXPECT_TEXT(parsed_bytes("\0y\0 ", 4), "1:1 syntax: this file is in UTF-16 | save it as UTF-8");
}

Test(syntax_errors, parsing_stops_once_errors_are_dropped) {
    Diagnostics diagnostics = {0};
    cr_expect_null(parse(&diagnostics, test_source(repeated("y := *\n", 100, "", ""))));
    cr_expect_eq(diagnostics.list.count, MAX_ERRORS);
    cr_expect_eq(diagnostics.error_count, MAX_ERRORS + 1);
}
