// Calls three libraries at once, in the way that its argument names. It prints nothing unless a promise is broken.
#include "check.h"

#include "files.h"
#include "groups.h"

#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define REFUSED(prefix, inputs, options, wanted, text)                                                                 \
    do {                                                                                                               \
        prefix##_result result;                                                                                        \
        CHECK(prefix##_run(inputs, options, &result) == (wanted) && result.status == (wanted));                        \
        CHECK(strstr(result.message, text));                                                                           \
        prefix##_free(&result);                                                                                        \
    } while (0)

static void call_job(const floatyboat_options *options) {
    job_result result;
    job_run(&INPUTS, options, &result);
    CHECK(is_right(&result) && !result.message);
    job_free(&result);
}

static void call_files(void) {
    files_result result;
    CHECK(files_run(NULL, NULL, &result) == FLOATYBOAT_OK);
    CHECK(memcmp((double[]){result.outputs.first, result.outputs.tenth}, (double[]){2.5, 0.3}, 16) == 0);
    files_free(&result);
}

static const int64_t PLACES[] = {0, 1, 0}, STARTS[] = {0, 1, 3};
static const int16_t MATRIX[] = {1, 2, 30, 40, -500, 600};
static const groups_inputs GROUPS = {
    .flag = true, .kind = {PLACES, {3}, {2, STARTS, "baa"}}, .scale = 0.5F, .m = {MATRIX, {3, 2}}};

static void results(void) {
    groups_result result;
    CHECK(groups_run(&GROUPS, NULL, &result) == FLOATYBOAT_OK && result.outputs.flag && result.outputs.in_b == 2);
    CHECK(result.labels.kinds.count == 2 && memcmp(result.labels.kinds.bytes, "aab", 3) == 0);
    CHECK(result.outputs.totals.data[0] == 70 && result.outputs.totals.data[1] == 103);
    CHECK(result.outputs.scaled.shape[0] == 3 && result.outputs.scaled.shape[1] == 2);
    CHECK(result.outputs.scaled.data[4] == -250);
    groups_free(&result);
    CHECK(!result.outputs.scaled.data);
    groups_free(&result);

    // A result is the caller's alone: writing to it changes no input, and later calls leave it be.
    job_result kept, written;
    job_run(&INPUTS, &PARALLEL, &kept);
    job_run(&INPUTS, &PARALLEL, &written);
    CHECK(written.outputs.x.data != x && written.outputs.thirds.data != kept.outputs.thirds.data);
    memset(written.outputs.thirds.data, 0, sizeof x);
    job_free(&written);
    call_job(NULL);
    CHECK(job_run(&(job_inputs){.room = &(int64_t){3}}, NULL, &written) == FLOATYBOAT_OK);
    CHECK(written.outputs.thirds.shape[0] == 0 && written.outputs.spare.shape[0] == 3 && is_right(&kept));
    job_free(&written);
    job_free(&kept);
    call_files();
}

static void refusals(void) {
    enum { BAD = FLOATYBOAT_BAD_INPUT, FAILED = FLOATYBOAT_RUN_FAILED };
    CHECK(job_run(&INPUTS, NULL, NULL) == BAD);
    job_free(NULL);
    REFUSED(job, NULL, NULL, BAD, "input `x` was not given");
    REFUSED(job, &((job_inputs){.x = {NULL, {3}}}), NULL, BAD, "`x` has a null pointer");
    REFUSED(job, &((job_inputs){.x = {x, {-1}}}), NULL, BAD, "length -1 on axis 0");
    REFUSED(job, &((job_inputs){.x = {x, {INT64_MAX}}}), NULL, BAD, "length 9223372036854775807");
    REFUSED(job, &((job_inputs){.x = {(const void *)((char *)x + 1), {1}}}), NULL, BAD, "not aligned");
    REFUSED(job, &INPUTS, &(floatyboat_options){.workers = -1}, BAD, "`workers`");
    REFUSED(job, &INPUTS, &(floatyboat_options){.workers = 1025}, BAD, "`workers`");
    REFUSED(job, &INPUTS, &(floatyboat_options){.grain = -1}, BAD, "`grain`");
    REFUSED(job, &(job_inputs){.pick = &(int64_t){7}}, NULL, FAILED, "job.fb:7:");
    REFUSED(job, &(job_inputs){.room = &(int64_t){-2}}, NULL, FAILED, "error[length]");
    REFUSED(job, &(job_inputs){.room = &(int64_t){INT64_C(1) << 45}}, NULL, FAILED, "out of memory");

    groups_inputs bad[] = {GROUPS, GROUPS, GROUPS, GROUPS, GROUPS, GROUPS, GROUPS};
    bad[0].m.shape[0] = 2;
    bad[1].m.shape[0] = bad[1].m.shape[1] = INT64_C(1) << 40;
    bad[2].kind.texts.count = 1;
    bad[3].kind.texts.count = -1;
    bad[4].kind.texts.starts = NULL;
    bad[5].kind.texts.bytes = NULL;
    bad[6].kind.texts.starts = (int64_t[]){0, 2, 1};
    const char *const texts[] = {"error[length]", "on axis 1", "the code 1", "-1 texts", "starts", "bytes", "byte 2"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) REFUSED(groups, &bad[i], NULL, BAD, texts[i]);
    call_job(&PARALLEL);
}

// Without room for a stack no thread can start, and the call does without them.
static void address_limit(void) {
    long pages = 0;
    FILE *sizes = fopen("/proc/self/statm", "r");
    CHECK(sizes && fscanf(sizes, "%ld", &pages) == 1);
    rlim_t most = (rlim_t)(pages * getpagesize() + (8 << 20));
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){most, most}) == 0);
    REFUSED(job, &(job_inputs){.room = &(int64_t){4 << 20}}, NULL, FLOATYBOAT_RUN_FAILED, "out of memory");
    call_job(&PARALLEL);
    CHECK(count_entries("/proc/self/task") == 1);
}

// The control bits of the vector unit, and on x86 its flags too.
#ifdef __x86_64__
enum { FLUSH = 0x8040 };
static unsigned control(void) { return __builtin_ia32_stmxcsr(); }
static void set_control(unsigned bits) { __builtin_ia32_ldmxcsr(bits); }
#else
enum { FLUSH = 1 << 24 };
static unsigned control(void) { return __builtin_aarch64_get_fpcr(); }
static void set_control(unsigned bits) { __builtin_aarch64_set_fpcr(bits); }
#endif

static void modes(void) {
    static const int roundings[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
    for (int i = 0; i < 16; i++) {
        fesetenv(FE_DFL_ENV);
        fesetround(roundings[i % 4]);
        if (!(i & 4)) set_control(control() | FLUSH);
        if (i & 8) feraiseexcept(FE_DIVBYZERO);
        if (!(i & 8)) feenableexcept(FE_ALL_EXCEPT);
        unsigned before = control();
        int flags = fetestexcept(FE_ALL_EXCEPT), traps = fegetexcept();

        // Another number of workers has new threads, which are then born under this mode.
        for (int repeat = 0; repeat < 4; repeat++) call_job(&(floatyboat_options){.workers = 3 + i % 2});
        CHECK(count_entries("/proc/self/task") >= 3);
        call_files();
        REFUSED(job, &(job_inputs){.pick = &(int64_t){7}}, NULL, FLOATYBOAT_RUN_FAILED, "error[index]");
        CHECK(control() == before && fegetround() == roundings[i % 4]);
        CHECK(fetestexcept(FE_ALL_EXCEPT) == flags && fegetexcept() == traps);
    }
}

static void *call_often(void *number) {
    for (int i = 0; i < 6; i++) {
        call_job(&(floatyboat_options){.workers = 1 + ((int)(intptr_t)number + i / 2) % 3});
        REFUSED(job, &(job_inputs){.pick = &(int64_t){7}}, NULL, FLOATYBOAT_RUN_FAILED, "error[index]");
        call_files();
    }
    return NULL;
}

// More of them than the library keeps idle callers for, on small stacks.
static void threads(void) {
    pthread_t all[24];
    pthread_attr_t attributes;
    CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, 128 << 10) == 0);
    for (intptr_t i = 0; i < 24; i++) CHECK(pthread_create(&all[i], &attributes, call_often, (void *)i) == 0);
    for (int i = 0; i < 24; i++) CHECK(pthread_join(all[i], NULL) == 0);
}

// The child ends by exit(), which unloads the libraries, and an alarm ends it if it hangs.
static void in_child(void (*act)(void)) {
    pid_t child = fork();
    if (child == 0) {
        alarm(30);
        act();
        exit(0);
    }
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void nothing(void) {}

static void call_with_own_threads(void) {
    call_job(&PARALLEL);
    CHECK(count_entries("/proc/self/task") == PARALLEL.workers);
}

static job_result inherited;

static void call_and_fork_again(void) {
    CHECK(is_right(&inherited));
    job_free(&inherited);
    call_with_own_threads();
    in_child(call_with_own_threads);
}

static void forks(void) {
    job_run(&INPUTS, &PARALLEL, &inherited);
    in_child(nothing);
    in_child(call_and_fork_again);
    call_job(&PARALLEL);
}

static atomic_bool stopping;

static void *keep_calling(void *reads) {
    while (!stopping) reads ? call_files() : call_job(&PARALLEL);
    return NULL;
}

static void call_both(void) {
    call_files();
    call_with_own_threads();
}

static void forks_during_calls(void) {
    pthread_t all[3];
    for (intptr_t i = 0; i < 3; i++) CHECK(pthread_create(&all[i], NULL, keep_calling, (void *)i) == 0);
    for (int i = 0; i < 40; i++) in_child(call_both);
    stopping = true;
    for (int i = 0; i < 3; i++) CHECK(pthread_join(all[i], NULL) == 0);
}

static void old_processor(void) {
    for (int i = 0; i < 2; i++) REFUSED(job, &INPUTS, NULL, FLOATYBOAT_BAD_INPUT, "and this one lacks");
}

#define WAY(name) {#name, name}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*call)(void);
    } ways[] = {WAY(results), WAY(refusals), WAY(address_limit),      WAY(modes),
                WAY(threads), WAY(forks),    WAY(forks_during_calls), WAY(old_processor)};
    make_numbers();
    for (size_t i = 0; argc == 2 && i < sizeof ways / sizeof *ways; i++) {
        if (strcmp(argv[1], ways[i].name) != 0) continue;
        ways[i].call();
        return 0;
    }
    return 2;
}
