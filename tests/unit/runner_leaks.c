// Criterion's runner sometimes leaks a block of its own. Each test has another process, whose leaks are still found.
// Suppressing the library by name would hide those too, since it calls every test.
#include <criterion/criterion.h>
#include <criterion/hooks.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

static bool is_runner;

ReportHook(POST_ALL)(struct criterion_global_stats *stats) {
    (void)stats;
    is_runner = true;
}

int __lsan_is_turned_off(void) { return is_runner; }
#endif
