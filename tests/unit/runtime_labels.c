// The numbering of labels, and labels and dates as literals.
#include "tests/unit/runtime_fixture.h"

#include <stdlib.h>
#include <string.h>

TestSuite(runtime_labels, .init = scratch_enter, .fini = scratch_leave);

Test(runtime_labels, a_set_tells_apart_texts_that_differ_in_one_byte_or_in_length) {
    enum { LONGEST = 40 };
    FbLabelSet set = {0};
    for (int pass = 0; pass < 2; pass++) {
        int64_t next = 0;
        for (size_t length = 0; length <= LONGEST; length++) {
            char text[LONGEST] = {0};
            cr_assert_eq(fb_label_set_add(&set, text, length), next++);
            for (size_t at = 0; at < length; text[at++] = 0) {
                for (int bit = 0; bit < 8; bit++) {
                    text[at] = (char)(1 << bit);
                    cr_assert_eq(fb_label_set_add(&set, text, length), next);
                    cr_assert_eq(fb_label_length(&set.list, next), length);
                    cr_assert_arr_eq(fb_label_text(&set.list, next), text, length);
                    next++;
                }
            }
        }
        cr_assert_eq(set.list.count, next);
    }
    fb_label_set_free(&set);
}

Test(runtime_labels, a_dictionary_may_repeat_texts_and_have_unused_ones) {
    FbLabels first = {4, (int64_t[]){0, 1, 7, 8, 8}, "bunusedb"}, second = {3, (int64_t[]){0, 2, 3, 4}, "a\0ba"};
    int64_t a[] = {2, 3, 0}, b[] = {0, 1, 2};
    FbError error;
    FbLabels *labels = fb_labels_number((FbLabelColumn[]){{&first, a, 3}, {&second, b, 3}}, 2, &error);
    cr_assert(labels && labels->count == 4);
    cr_expect_arr_eq(labels->bytes, "aa\0b", 4);
    cr_expect_arr_eq(a, ((int64_t[]){3, 0, 3}), sizeof a);
    cr_expect_arr_eq(b, ((int64_t[]){2, 3, 1}), sizeof b);
    for (int64_t i = 0; i < labels->count; i++)
        cr_expect_eq(fb_labels_find(labels, fb_label_text(labels, i), fb_label_length(labels, i)), i);
    cr_expect_eq(fb_labels_find(labels, "unused", 6), FB_NO_SUCH_LABEL);
    free(labels);
}

Test(runtime_labels, a_code_without_a_text_is_refused_and_nothing_is_rewritten) {
    FbLabels texts = {2, (int64_t[]){0, 1, 2}, "ba"};
    int64_t good[] = {0, 1}, bad[] = {0, -1};
    FbError error;
    cr_assert_null(fb_labels_number((FbLabelColumn[]){{&texts, good, 2}, {&texts, bad, 2}}, 2, &error));
    EXPECT_TEXT(error.message, "error: element 1 has the code -1, but there are 2 labels\n");
    cr_expect(good[0] == 0 && good[1] == 1);
}

static int32_t do_nothing(FbTask *task, const void *context) {
    (void)task, (void)context;
    return 0;
}

Test(runtime_labels, a_run_needs_one_list_of_labels_for_a_numbering) {
    FbInput inputs[2] = {{.name = "a", .type = FB_I64, .kind = FB_INPUT_LABELS, .numbering = "k"}};
    inputs[1] = inputs[0];
    inputs[1].name = "b";
    FbProgram program = {.inputs = inputs, .input_count = 2, .entry = do_nothing};
    FbLabels labels = {1, (int64_t[]){0, 1}, "x"}, copy = labels;
    int64_t code = 0;
    FbArray arrays[2] = {{FB_I64, .data = &code, .labels = &labels}, {FB_I64, .data = &code}};
    FbError error;
    FbRun *run = fb_run_new(&program, &(FbOptions){.workers = 1}, &error);
    cr_assert_not(fb_run_execute(run, arrays, &error));
    EXPECT_TEXT(error.message, "error: input `b` needs the labels that its codes stand for\n");
    arrays[1].labels = &copy;
    cr_assert_not(fb_run_execute(run, arrays, &error));
    EXPECT_TEXT(error.message, "error: inputs `a` and `b` must be numbered together, since both are `of k`\n");
    arrays[1].labels = &labels;
    cr_expect(fb_run_execute(run, arrays, &error));
    fb_run_free(run);
}

Test(runtime_labels, literals) {
    EXPECT_TEXT(bound("x:labels:1", "x=[é,9, a b ,10,Z,same start 2,same start 1,]"),
                "x = [6, 1, 3, 0, 2, 5, 4]\nx has <10><9><Z><a b><same start 1><same start 2><é>\n");
    EXPECT_TEXT(bound("x:labels:1", "x=['a,]',\"\",\"\\\"\\\\\\n\\x00\\xe9\\u20ac\",it's]"),
                "x = [2, 0, 1, 3]\nx has <><\"\\\\n\\x00é€><a,]><it's>\n");
    EXPECT_TEXT(bound("x:labels/k:2 y:labels/k:0 z:labels:1", "x=[[d,a],[a,d]]  y=b, c  z=[]"),
                "x = [[2, 0], [0, 2]]\ny = 1\nz = []\nx has <a><b, c><d>\ny has <a><b, c><d>\nz has \n");
    EXPECT_TEXT(bound("x:date:0 y:date:1", "x=1970-01-02  y=[\"Feb 1, 2024\",1969-12-31]"), "x = 1\ny = [19754, -1]\n");
}

Test(runtime_labels, bad_literals) {
    EXPECT_TEXT(bound("x:labels:1", "x=[a,,b]"), "3 error: input `x`: expected a value before `,b]`\n");
    EXPECT_TEXT(bound("x:labels:1", "x=[\"a]"), "3 error: input `x`: expected a closing quote at the end\n");
    EXPECT_TEXT(bound("x:labels:0", "x='a'b"), "3 error: input `x`: expected the end of the value before `b`\n");
    EXPECT_TEXT(bound("x:labels:0", "x="), "3 error: input `x`: expected a value at the end\n");
    const char *const escapes[] = {"x='\\", "x='\\q'", "x='\\x1'", "x='\\ud800'"};
    for (int i = 0; i < COUNT_OF(escapes); i++)
        cr_expect(strstr(bound("x:labels:0", escapes[i]), "unknown escape at `\\"), "%s", escapes[i]);
    cr_expect(strstr(bound("x:labels:1", "x=a,b"), "help: write an array in brackets, as in 'x=[a,b,a]'"));
    cr_expect(strstr(bound("x:date:0", "x=19754"), "3 error: input `x`: `19754` "));
    cr_expect(strstr(bound("x:date:0", "x=today"), "`today` is not a date, and there is no such file"));
}

Test(runtime_labels, a_file_does_not_change_what_a_word_means) {
    write_text("snow", "kind\nfog\n");
    EXPECT_TEXT(bound("x:labels:0", "x=snow"), "x = 0\nx has <snow>\n");
    EXPECT_TEXT(bound("x:labels:0", "x=St. Ives"), "x = 0\nx has <St. Ives>\n");
    EXPECT_TEXT(bound("x:labels:0", "x='./snow'"), "x = 0\nx has <./snow>\n");
    EXPECT_TEXT(bound("x:labels:0", "x=./snow:kind"), "x = 0\nx has <fog>\n");
    cr_expect(strstr(bound("x:labels:0", "x=absent.csv:kind"), "3 absent.csv: error: cannot open the file"));
}
