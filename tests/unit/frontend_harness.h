// What the tests of the front end and of name resolution share: trees and errors as text, and scratch files.
#ifndef FB_TESTS_UNIT_FRONTEND_HARNESS_H
#define FB_TESTS_UNIT_FRONTEND_HARNESS_H

#include "frontend/parse.h"
#include "support/text.h"

#include <criterion/criterion.h>
#include <string.h>

#define EXPECT_TEXT(actual, expected) expect_text_at(__FILE__, __LINE__, actual, expected)
void expect_text_at(const char *file, int line, const char *actual, const char *expected);

Source *test_source(const char *text); // called t.fb

// `count` copies of `open`, then `middle`, then `count` copies of `close`.
const char *repeated(const char *open, int count, const char *middle, const char *close);

// A line for each: `LINE:COLUMN CODE: message`, then ` [LINE:COLUMN label]` for each label, then ` | help`.
const char *brief_errors(const Diagnostics *diagnostics);

// The statements as S-expressions, separated by spaces.
const char *module_shape(const Module *module);

// The shape of the text's tree, or else its errors.
const char *parsed(const char *text);

// A fixture: the test runs in an empty folder of its own, which is removed afterwards.
void enter_scratch_folder(void);
void leave_scratch_folder(void);
void write_scratch_file(const char *path, const char *text);

#endif
