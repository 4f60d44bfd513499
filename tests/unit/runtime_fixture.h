// What the runtime's tests share. A test is a process of its own, so it may change its folder and its limits.
#ifndef FB_TESTS_UNIT_RUNTIME_FIXTURE_H
#define FB_TESTS_UNIT_RUNTIME_FIXTURE_H

#include "runtime/abi.h"
#include "runtime/run.h"

#include <criterion/criterion.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

#define EXPECT_TEXT(got, wanted) expect_text(got, wanted, __LINE__)
void expect_text(const char *got, const char *wanted, int line);

// For a suite's .init and .fini: an empty working folder.
void scratch_enter(void);
void scratch_leave(void);

void write_bytes(const char *path, const void *bytes, size_t size);
void write_text(const char *path, const char *text);
size_t read_bytes(const char *path, char *bytes, size_t room);

// Binds inputs declared as in "x:f64:1 rate:f32:0?", where `?` marks a default, to arguments separated by two spaces.
// Gives those that were bound as text output, or else "STATUS MESSAGE". The result lasts until the next call.
// A type may be `date`, `labels`, or `labels/k` to share a numbering. Each of the last adds a line: "x has <a><b>".
const char *bound(const char *declarations, const char *arguments);

// Calls `body` as the host code of a program with no inputs and no outputs, and requires that it succeeds.
void as_host(int workers, int64_t grain, int32_t (*body)(FbTask *task, const void *context));

#endif
