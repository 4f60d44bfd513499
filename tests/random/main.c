// `random_programs`: compares the back ends on a range of seeds. Several jobs take seeds from a shared counter and add
// to a shared tally. A program that fails is shrunk and left in a temporary folder with its inputs.
//
// Agreement proves little if the programs are tame, so a run of enough of them also fails unless their results depend
// on the order of their sums, are mostly not NaN, and sometimes are failures; and unless every feature reaches an
// output of one of them.
#include "runtime/machine.h"
#include "runtime/options.h"
#include "runtime/ranks/mpi.h"
#include "runtime/ranks/ranks.h"
#include "support/memory.h"
#include "support/text.h"
#include "tests/random/coverage.h"
#include "tests/random/ranks.h"
#include "tests/random/shrink.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef FLOATYBOAT_SANITIZED
enum { QUICK_COUNT = 16, TRIAL_SECONDS = 300 };
#else
enum { QUICK_COUNT = SEED_CYCLE, TRIAL_SECONDS = 60 };
#endif

typedef struct {
    int64_t seed, count, jobs, show, shrink_seconds, most_failures;
    int target, focus;
} Plan;

typedef struct {
    atomic_llong taken;
    atomic_int passed, failed;
    atomic_int order_matters, failed_runs, float_outputs, nan_outputs;
    atomic_bool exercised[FEATURE_COUNT];
} Tally;

static const char *feature_names(void) {
    Text text = {0};
    for (int i = 0; i < FEATURE_COUNT; i++) text_print(&text, "%s%s", i ? ", " : "", feature_name(i));
    return text_string(&text);
}

static void print_help(void) {
    printf("Compares the back ends with the reference, bit for bit, on random programs.\n\n"
           "Usage: random_programs [OPTION...]\n\n"
           "  --seed N      the first program's seed; 1 by default\n"
           "  --count N     how many programs; %d by default\n"
           "  --jobs N      how many at once; by default one for each core\n"
           "  --all         every target for each program; by default native, and each other for some seeds\n"
           "  --only NAME   one target for each program: %s\n"
           "  --with NAME   small programs that all have that feature\n"
           "  --shrink N    the seconds to spend on shrinking a failure; 60 by default\n"
           "  --failures N  stop after that many; 5 by default\n"
           "  --show SEED   print that program and the commands that run it, and save its inputs\n\n"
           "Under mpirun, it compares the ranks with the reference.\n\n"
           "The features are: %s.\n",
           QUICK_COUNT, target_names(), feature_names());
}

static bool parse_option(Plan *plan, int argc, char **argv, int *index, FbError *error) {
    const struct {
        const char *name;
        int64_t *value, most;
    } numbers[] = {
        {"--seed", &plan->seed, INT64_MAX / 2},     {"--count", &plan->count, INT32_MAX},
        {"--jobs", &plan->jobs, FB_MAX_WORKERS},    {"--show", &plan->show, INT64_MAX},
        {"--shrink", &plan->shrink_seconds, 86400}, {"--failures", &plan->most_failures, INT32_MAX},
    };
    const char *value = NULL;
    for (int i = 0; i < COUNT_OF(numbers); i++) {
        FbMatch match = fb_option_value(numbers[i].name, argc, argv, index, &value, error);
        if (match == FB_MATCH_NONE) continue;
        return match == FB_MATCH_TAKEN &&
               fb_option_count(numbers[i].name, value, numbers[i].most, numbers[i].value, error);
    }
    if (strcmp(argv[*index], "--all") == 0) {
        plan->target = EVERY;
        return true;
    }
    FbMatch match = fb_option_value("--with", argc, argv, index, &value, error);
    if (match == FB_MATCH_ERROR) return false;
    if (match == FB_MATCH_TAKEN) {
        plan->focus = feature_named(value);
        return plan->focus != NO_FEATURE || fb_error(error, FB_USAGE, "--with takes a feature that --help lists");
    }
    match = fb_option_value("--only", argc, argv, index, &value, error);
    if (match == FB_MATCH_NONE) return fb_error(error, FB_USAGE, "there is no option `%s`; try --help", argv[*index]);
    if (match == FB_MATCH_ERROR) return false;
    plan->target = target_named(value);
    return plan->target != EVERY || fb_error(error, FB_USAGE, "--only takes one of %s", target_names());
}

static _Noreturn void give_up(const char *what) {
    fprintf(stderr, "error: %s: %s\n", what, strerror(errno));
    exit(FB_USAGE);
}

static const char *new_directory(int64_t seed) {
    const char *parent = getenv("TMPDIR");
    const char *pattern = format("%s/floatyboat-random-%" PRId64 "-XXXXXX", parent && *parent ? parent : "/tmp", seed);
    const char *path = mkdtemp(duplicate(pattern, strlen(pattern) + 1));
    if (!path) give_up(pattern);
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int flag, struct FTW *walk) {
    (void)status, (void)flag, (void)walk;
    return remove(path);
}

static const char *save(const Program *program, const char *directory, const char *name) {
    const char *path = format("%s/%s", directory, name);
    FILE *file = fopen(path, "w");
    if (!file) give_up(path);
    fputs(program_text(program), file);
    if (fclose(file) != 0) give_up(path);
    return path;
}

static const char *command_line(const Program *program, const char *path, int which, const char *directory) {
    Text text = {0};
    text_print(&text, "floatyboat run %s", path);
    Words words = program_arguments(program, which, directory);
    for (int i = 0; i < words.count; i++) {
        const char *quote = strchr(words.items[i], '[') ? "'" : "";
        text_print(&text, " %s%s%s", quote, words.items[i], quote);
    }
    return text_string(&text);
}

static void show(int64_t seed, int focus) {
    const Program *program = generate_program((uint64_t)seed, focus);
    const char *directory = new_directory(seed), *path = save(program, directory, "program.fb");
    fputs(program_text(program), stdout);
    for (int c = 0; c < CASES; c++) printf("# %s\n", command_line(program, path, c, directory));
}

static void report_failure(const Plan *plan, int64_t seed, Program *program, Verdict verdict, const char *directory) {
    static const char *const headings[] = {
        [OUTCOME_REJECTED] = "is rejected", [OUTCOME_BASELINE_FAILS] = "fails where it should not",
        [OUTCOME_DIFFERS] = "differs",      [OUTCOME_CRASHED] = "crashes",
        [OUTCOME_HUNG] = "hangs",
    };
    save(program, directory, "original.fb");
    verdict = shrink(program, &verdict, directory, (int)plan->shrink_seconds);
    const char *path = save(program, directory, "program.fb");

    // One write, so that the reports of two jobs do not mix.
    const char *text =
        format("FAIL: seed %" PRId64 " %s%s\n%s\n%s\n%s%s\n\n", seed, headings[verdict.outcome],
               verdict.setting.schedule == EVERY ? " while compiling" : "", verdict.detail, program_text(program),
               command_line(program, path, verdict.setting.which, directory), setting_options(verdict.setting));
    if (write(STDOUT_FILENO, text, strlen(text)) < 0) give_up("standard output");
}

static bool must_cover(const Plan *plan) { return plan->focus == NO_FEATURE && plan->count >= SEED_CYCLE; }

static void examine(const Plan *plan, int64_t seed, Tally *tally) {
    Program *program = generate_program((uint64_t)seed, plan->focus);
    const char *directory = new_directory(seed);
    Verdict verdict = trial_run(program, (Setting){plan->target, EVERY, EVERY}, directory, TRIAL_SECONDS);
    if (verdict.outcome != OUTCOME_AGREED) {
        tally->failed++;
        report_failure(plan, seed, program, verdict, directory);
        return;
    }
    if (must_cover(plan)) mark_exercised(program, directory, tally->exercised);
    nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    tally->passed++;
    tally->order_matters += verdict.traits.order_matters;
    tally->failed_runs += verdict.traits.failed_runs;
    tally->float_outputs += verdict.traits.float_outputs;
    tally->nan_outputs += verdict.traits.nan_outputs;
}

static bool wait_for_child(void) {
    int status = 0;
    return wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

// A process for each seed gives its memory back, and pins a crash of the generator itself on that seed.
static _Noreturn void be_job(const Plan *plan, Tally *tally) {
    for (int64_t i = tally->taken++; i < plan->count && tally->failed < plan->most_failures; i = tally->taken++) {
        if (fork() == 0) {
            examine(plan, plan->seed + i, tally);
            _Exit(0);
        }
        if (wait_for_child()) continue;
        dprintf(STDOUT_FILENO, "FAIL: seed %" PRId64 " could not be examined\n", plan->seed + i);
        tally->failed++;
    }
    _Exit(0);
}

static bool is_lively(const Plan *plan, const Tally *tally) {
    int ordered = 100 * tally->order_matters / tally->passed;
    int nans = tally->float_outputs ? 100 * tally->nan_outputs / tally->float_outputs : 100;
    printf("The order of sums matters in %d%% of programs; %d%% of float outputs are all NaN; %d runs fail alike.\n",
           ordered, nans, tally->failed_runs);
    if (!must_cover(plan) || (ordered >= 35 && nans <= 25 && tally->failed_runs > 0)) return true;
    puts("FAIL: the programs are too tame; those should be at least 35%, at most 25%, and some");
    return false;
}

static bool has_every_feature(const Tally *tally) {
    int missing = 0;
    for (int i = 0; i < FEATURE_COUNT; i++) {
        if (tally->exercised[i]) continue;
        printf("FAIL: no compared output depends on `%s`\n", feature_name(i));
        missing++;
    }
    return missing == 0;
}

static bool run_jobs(const Plan *plan) {
    Tally *tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (tally == MAP_FAILED) give_up("mmap");
    for (int i = 0; i < plan->jobs; i++) {
        pid_t job = fork();
        if (job < 0) give_up("fork");
        if (job == 0) be_job(plan, tally);
    }
    for (int i = 0; i < plan->jobs; i++) tally->failed += !wait_for_child();
    if (tally->passed > 0) tally->failed += !is_lively(plan, tally);
    if (must_cover(plan) && tally->passed == plan->count) tally->failed += !has_every_feature(tally);
    printf("%d passed, %d failed\n", tally->passed, tally->failed);
    return tally->failed == 0;
}

static int run_ranks(void *context) {
    const Plan *plan = context;
    FbError error;
    if (!fb_ranks_start(&error)) BUG("%s", error.message);
    int failed = 0;
    for (int64_t seed = plan->seed; seed < plan->seed + plan->count; seed++) {
        const char *directory = new_directory(seed);
        const char *difference = ranks_difference(generate_program((uint64_t)seed, plan->focus), directory);
        nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
        if (difference) dprintf(STDOUT_FILENO, "FAIL: seed %" PRId64 " differs %s", seed, difference);
        failed += difference != NULL;
    }
    if (fb_ranks_own() == 0)
        printf("On %d ranks: %" PRId64 " passed, %d failed\n", fb_ranks_count(), plan->count - failed, failed);
    fflush(stdout);
    fb_ranks_end(FB_OK);
    return failed > 0;
}

int main(int argc, char **argv) {
    Plan plan = {.seed = 1, .count = QUICK_COUNT, .shrink_seconds = 60, .most_failures = 5};
    plan.target = SAMPLED;
    plan.focus = NO_FEATURE;
    plan.jobs = fb_machine_cores();
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0) {
            print_help();
            return 0;
        }
        FbError error;
        if (parse_option(&plan, argc, argv, &i, &error)) continue;
        fputs(error.message, stderr);
        return FB_USAGE;
    }
    if (fb_mpi_launched() > 1) return run_with_collector(run_ranks, &plan);
    // For the `c` back end: its libraries would only fill the user's cache, and it gets more threads than cores.
    setenv("FLOATYBOAT_CACHE_SIZE", "0", true);
    setenv("OMP_WAIT_POLICY", "passive", false);
    if (!plan.show) return run_jobs(&plan) ? 0 : 1;
    show(plan.show, plan.focus);
    return 0;
}
