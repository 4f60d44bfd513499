// The options of a run, and the limits of the machine that set their defaults.
#include "runtime/machine.h"
#include "tests/unit/runtime_fixture.h"

#include <sched.h>
#include <sys/stat.h>

TestSuite(runtime_options, .init = scratch_enter, .fini = scratch_leave);

Test(runtime_options, both_spellings_among_others) {
    char *argv[] = {"--workers", "3", "x=1", "--grain=7", "--format", "hex", "--output", "--out=d", "--report", "r"};
    FbOptions options = {0};
    FbError error;
    int others = 0;
    for (int i = 0; i < COUNT_OF(argv); i++) {
        if (fb_options_parse(&options, COUNT_OF(argv), argv, &i, &error) != FB_MATCH_TAKEN) others |= 1 << i;
    }
    cr_expect_eq(others, 1 << 2 | 1 << 6);
    cr_expect(options.workers == 3 && options.grain == 7 && options.format == FB_FORMAT_HEX);
    EXPECT_TEXT(options.out, "d");
    EXPECT_TEXT(options.report, "r");
}

static const char *refusal(char *first, char *second) {
    static FbError error;
    int index = 0;
    cr_assert_eq(fb_options_parse(&(FbOptions){0}, second ? 2 : 1, (char *[]){first, second}, &index, &error),
                 FB_MATCH_ERROR);
    cr_expect_eq(error.status, FB_USAGE);
    return error.message;
}

Test(runtime_options, bad_values) {
    EXPECT_TEXT(refusal("--workers", NULL), "error: --workers needs a value\n");
    EXPECT_TEXT(refusal("--out", "--grain"), "error: --out needs a value\n");
    EXPECT_TEXT(refusal("--workers", "0"), "error: --workers must be a whole number from 1 to 1024, not `0`\n");
    EXPECT_TEXT(refusal("--workers=1025", NULL),
                "error: --workers must be a whole number from 1 to 1024, not `1025`\n");
    EXPECT_TEXT(refusal("--grain", "2x"),
                "error: --grain must be a whole number from 1 to 281474976710656, not `2x`\n");
    EXPECT_TEXT(refusal("--format", "xml"), "error: --format must be text, json, csv or hex, not `xml`\n");
}

static int finished_workers(int given) {
    FbOptions options = {.workers = given};
    FbError error;
    return fb_options_finish(&options, &error) ? options.workers : -1;
}

Test(runtime_options, workers_come_from_the_option_then_the_environment_then_affinity) {
    setenv("FLOATYBOAT_WORKERS", "5", 1);
    cr_expect_eq(finished_workers(2), 2);
    cr_expect_eq(finished_workers(0), 5);
    setenv("FLOATYBOAT_WORKERS", "many", 1);
    cr_expect_eq(finished_workers(0), -1);

    unsetenv("FLOATYBOAT_WORKERS");
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    cr_expect_eq(finished_workers(0), 1);
}

Test(runtime_options, the_least_limit_of_a_control_group_wins) {
    cr_assert(mkdir("a", 0700) == 0 && mkdir("a/b", 0700) == 0 && mkdir("cpu", 0700) == 0);
    write_text("v2", "0::/a/b\n");
    write_text("a/b/cpu.max", "max 100000\n");
    write_text("a/b/memory.max", "4096\n");
    cr_expect_eq(fb_cgroup_cores("v2", "."), INT64_MAX);
    write_text("a/cpu.max", "250000 100000\n");
    write_text("a/memory.max", "8192\n");
    cr_expect_eq(fb_cgroup_cores("v2", "."), 3);
    cr_expect_eq(fb_cgroup_memory("v2", "."), 4096);

    write_text("v1", "3:cpuset:/a\n2:cpu,cpuacct:/unmounted\n");
    write_text("cpu/cpu.cfs_quota_us", "200000\n");
    write_text("cpu/cpu.cfs_period_us", "100000\n");
    cr_expect_eq(fb_cgroup_cores("v1", "."), 2);
    cr_expect_eq(fb_cgroup_cores("absent", "."), INT64_MAX);
}
