// Positions, and diagnostics exactly as they are printed.
#include "support/diagnostics.h"
#include "tests/unit/frontend_harness.h"

#include <stdlib.h>

static Span find(const Source *source, const char *text) {
    uint32_t begin = (uint32_t)(strstr(source->text, text) - source->text);
    return (Span){source, begin, begin + (uint32_t)strlen(text)};
}

static const char *excerpt(const char *text, const char *part) { return span_excerpt(find(test_source(text), part)); }

Test(source, columns_count_characters) {
    const Source *source = test_source(format("\ufeffa\r\n\né%sb", repeated("€", 1000, "", "")));
    EXPECT_TEXT(span_place(find(source, "a")), "t.fb:1:1");
    EXPECT_TEXT(span_place(find(source, "b")), "t.fb:3:1002");
    EXPECT_TEXT(span_text(span_line(find(source, "a"))), "a");
    EXPECT_TEXT(span_place((Span){test_source(""), 0, 0}), "t.fb:1:1");
}

Test(diagnostics, labels_come_in_source_order) {
    const Source *source = test_source("centre := sum(x) / n\nreplay spread := centre\noutput centre, spread\n");
    Diagnostics diagnostics = {0};
    Diagnostic *error = report(&diagnostics, CODE_ESCAPE, find(source, "replay"), "`%s` must be replay", "spread");
    diagnostic_label(error, find(source, "centre,"), "leaves here");
    diagnostic_label(error, find(source, "replay"), "demanded here");
    diagnostic_label(error, find(source, "sum(x)"), "free");
    diagnostic_help(error, "write it on line %d", 1);
    EXPECT_TEXT(diagnostics_text(&diagnostics, false), "t.fb:2:1: error[escape]: `spread` must be replay\n"
                                                       "  1 | centre := sum(x) / n\n"
                                                       "    |           ^^^^^^ free\n"
                                                       "  2 | replay spread := centre\n"
                                                       "    | ^^^^^^ demanded here\n"
                                                       "  3 | output centre, spread\n"
                                                       "    |        ^^^^^^^ leaves here\n"
                                                       "help: write it on line 1\n");
}

Test(diagnostics, shared_lines_and_other_files) {
    const Source *source = test_source(repeated("\n", 9, "a + b", "")), *other = source_new("lib.fb", "k := 1", 6);
    Diagnostics diagnostics = {0};
    Diagnostic *warning = report(&diagnostics, CODE_BROADCAST, find(source, "+"), "mind");
    diagnostic_label(warning, find(other, "k"), "elsewhere");
    diagnostic_label(warning, (Span){0}, "nowhere");
    diagnostic_label(warning, find(source, "b"), "right");
    diagnostic_label(warning, find(source, "a"), "left");
    EXPECT_TEXT(diagnostics_text(&diagnostics, false), "t.fb:10:3: warning[broadcast]: mind\n"
                                                       "  10 | a + b\n"
                                                       "     | ^ left\n"
                                                       "     |   ^\n"
                                                       "     |     ^ right\n"
                                                       "  in lib.fb:\n"
                                                       "   1 | k := 1\n"
                                                       "     | ^ elsewhere\n");
}

Test(diagnostics, carets_line_up) {
    EXPECT_TEXT(excerpt("\té 船 x", "x"), "  1 |     é 船 x\n"
                                          "    |          ^\n");
    EXPECT_TEXT(excerpt("\033[2J\xff\xc2\x9b x", "x"), "  1 | \\x1b[2J\\xff\\u009b x\n"
                                                       "    |                   ^\n");
    EXPECT_TEXT(excerpt("a := {\r\n  1\r\n}", "{\r\n  1"), "  1 | a := {\n"
                                                           "    |      ^\n");
}

Test(diagnostics, long_lines_are_clipped_round_the_caret) {
    const char *line = repeated("é", 5000, "xy", "z");
    const char *shown = format("%sxy%s", repeated("é", 40, "", ""), repeated("z", 58, "", ""));
    EXPECT_TEXT(excerpt(line, "xy"), format("  1 | ...%s...\n    | %43s^^\n", shown, ""));
}

Test(diagnostics, messages_are_made_safe_too) {
    Diagnostics diagnostics = {0};
    report(&diagnostics, CODE_NAME, (Span){0}, "no `\033[2J`");
    EXPECT_TEXT(diagnostics_text(&diagnostics, false), "floatyboat: error[name]: no `\\x1b[2J`\n");
}

Test(diagnostics, colour_is_for_terminals) {
    Diagnostics diagnostics = {0};
    report(&diagnostics, CODE_NAME, find(test_source("x"), "x"), "bad");
    cr_expect_not_null(strstr(diagnostics_text(&diagnostics, true), "\033[1;31merror[name]\033[0m"));

    char *printed = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&printed, &length);
    diagnostics_print(&diagnostics, stream);
    fclose(stream);
    EXPECT_TEXT(printed, "t.fb:1:1: error[name]: bad\n  1 | x\n    | ^\n");
    free(printed);
}

Test(diagnostics, repeats_and_errors_past_the_limit_are_dropped) {
    Diagnostics diagnostics = {0};
    for (int i = 0; i < 2 * MAX_ERRORS; i++) report(&diagnostics, CODE_TYPE, (Span){0}, "%d", i / 2);
    cr_expect_eq(diagnostics.list.count, MAX_ERRORS);
    cr_expect_null(strstr(diagnostics_text(&diagnostics, false), "note"));

    diagnostic_help(report(&diagnostics, CODE_TYPE, (Span){0}, "one more"), "unseen");
    EXPECT_TEXT(strstr(diagnostics_text(&diagnostics, false), "19\n"),
                "19\nnote: there are more errors; only the first 20 are shown\n");
}

Test(diagnostics, the_earliest_errors_are_kept_in_the_order_of_the_text) {
    const Source *source = test_source(repeated("x", 2 * MAX_ERRORS, "", "")), *other = test_source("y");
    Diagnostics diagnostics = {0};
    for (uint32_t at = 2 * MAX_ERRORS; at > 0; at--) {
        report(&diagnostics, CODE_TYPE, (Span){source, at - 1, at}, "bad");
        report(&diagnostics, CODE_BROADCAST, (Span){other, 0, 1}, "odd");
    }
    cr_assert_eq(diagnostics.list.count, MAX_ERRORS + 1);
    for (int i = 0; i < MAX_ERRORS; i++)
        cr_expect(span_equal(diagnostics.list.items[i]->span, (Span){source, (uint32_t)i, (uint32_t)i + 1}));
    cr_expect_eq(LAST(diagnostics.list)->code, CODE_BROADCAST);
    cr_expect(is_worth_reporting(&diagnostics, (Span){source, 1, 2}));
    cr_expect(!is_worth_reporting(&diagnostics, (Span){source, MAX_ERRORS, MAX_ERRORS}));
}

Test(diagnostics, malformed_outranks_a_failed_promise) {
    Diagnostics diagnostics = {0};
    report(&diagnostics, CODE_BROADCAST, (Span){0}, "a");
    cr_expect(!has_errors(&diagnostics) && diagnostics_status(&diagnostics) == FB_OK);
    report(&diagnostics, CODE_POISON, (Span){0}, "b");
    cr_expect_eq(diagnostics_status(&diagnostics), FB_PROMISE_FAILED);
    report(&diagnostics, CODE_SHAPE, (Span){0}, "c");
    report(&diagnostics, CODE_ESCAPE, (Span){0}, "d");
    cr_expect_eq(diagnostics_status(&diagnostics), FB_MALFORMED);
}
