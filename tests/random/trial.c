// Runs a program on the serial reference for each case, then on each target under each schedule, and stops at the
// first difference. The child process keeps its verdict in shared memory and notes each setting before trying it, so
// the parent knows where it died.
#include "tests/random/trial.h"

#include "driver/pipeline.h"
#include "runtime/run.h"
#include "support/memory.h"
#include "support/text.h"
#include "tests/random/results.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct {
    int workers, grain;
} SCHEDULES[] = {{1, 0}, {3, 7}, {2, 1}, {8, 1}, {8, 0}, {3, 333}, {1, 5}};

enum { ALL_SCHEDULES = (1 << COUNT_OF(SCHEDULES)) - 1 };

static const struct {
    const char *name;
    Backend backend;
    const char *options;
    unsigned schedules; // a bit for each
    bool is_optional;   // this machine may be unable to run it
    int period, phase;  // the seeds at which it is due, since compiling is most of the time
} TARGETS[] = {
    {"native", {.kind = BACKEND_CPU}, "", ALL_SCHEDULES, false, 1, 0},
    {"x86-64", {.kind = BACKEND_CPU, .cpu = "x86-64"}, " --cpu x86-64", 0x0f, true, 7, 0},
    {"x86-64-v2", {.kind = BACKEND_CPU, .cpu = "x86-64-v2"}, " --cpu x86-64-v2", 0x07, true, 13, 1},
    {"x86-64-v3", {.kind = BACKEND_CPU, .cpu = "x86-64-v3"}, " --cpu x86-64-v3", 0x23, true, 13, 5},
    {"x86-64-v4", {.kind = BACKEND_CPU, .cpu = "x86-64-v4"}, " --cpu x86-64-v4", 0x0f, true, 13, 9},
    {"c", {.kind = BACKEND_C}, " --backend c", 0x17, false, 11, 5},
    // The grain chooses how a GPU runs loops within loops. A period of 0 is for those that only run when asked for.
    {"vulkan", {.kind = BACKEND_VULKAN}, " --backend vulkan", 0x25, true, 0, 0},
    {"cuda", {.kind = BACKEND_CUDA}, " --backend cuda", 0x25, true, 0, 0},
    // The model of a free schedule moves any sum that the checker wrongly left free.
    {"ref", {.kind = BACKEND_REF, .lanes = 4}, " --backend ref --lanes 4", 0x02, false, 5, 2},
};

int target_named(const char *name) {
    for (int i = 0; i < COUNT_OF(TARGETS); i++)
        if (strcmp(TARGETS[i].name, name) == 0) return i;
    return EVERY;
}

const char *target_names(void) {
    Text text = {0};
    for (int i = 0; i < COUNT_OF(TARGETS); i++) text_print(&text, "%s%s", i ? ", " : "", TARGETS[i].name);
    return text_string(&text);
}

const char *setting_options(Setting setting) {
    if (setting.target == BASELINE) return " --backend ref --workers 1";
    const char *options = TARGETS[setting.target].options;
    if (setting.schedule == EVERY) return options;
    int grain = SCHEDULES[setting.schedule].grain;
    return format("%s --workers %d%s", options, SCHEDULES[setting.schedule].workers,
                  grain ? format(" --grain %d", grain) : "");
}

typedef struct {
    const Program *program;
    Setting asked;
    const char *directory;
    Verdict *verdict;
    const Source *source;
    Graph *graph;
    FbInputs *inputs[CASES]; // NULL for a case that was not asked for
    Results expected[CASES];
} Trial;

static bool conclude(Trial *trial, Outcome outcome, const char *detail) {
    trial->verdict->outcome = outcome;
    snprintf(trial->verdict->detail, sizeof trial->verdict->detail, "%s", detail);
    return false;
}

static bool is_asked(int asked, int row) { return asked == EVERY || asked == row; }

static bool is_due(const Trial *trial, int target) {
    if (trial->asked.target != SAMPLED) return is_asked(trial->asked.target, target);
    return TARGETS[target].period &&
           (int)(trial->program->seed % (uint64_t)TARGETS[target].period) == TARGETS[target].phase;
}

static bool is_on_risky_line(const Trial *trial, const char *failure) {
    const char *text = trial->source->text, *risky = strstr(text, RISKY_NAME " :=");
    if (!risky) return false;
    uint32_t offset = (uint32_t)(risky - text);
    const char *place =
        format("%s:%d:", trial->source->path, span_position((Span){trial->source, offset, offset}).line);
    return strstr(failure, place) != NULL;
}

// Each case keeps its run, and so its outputs, until the process ends.
static bool run_baseline(Trial *trial) {
    Loaded *loaded = NEW(Loaded);
    *loaded = load_graph(trial->graph, (Backend){.kind = BACKEND_REF});
    for (int c = 0; c < CASES; c++) {
        if (!is_asked(trial->asked.which, c)) continue;
        trial->verdict->setting = (Setting){BASELINE, 0, c};
        Words words = program_arguments(trial->program, c, trial->directory);
        FbError error;
        trial->inputs[c] = fb_inputs_bind(&loaded->program, words.count, words.items, &error);
        if (!trial->inputs[c]) return conclude(trial, OUTCOME_BASELINE_FAILS, error.message);

        Results results = trial->expected[c] = results_of(&loaded->program, start_run(loaded, 1, 0), trial->inputs[c]);
        if (results.failure && !is_on_risky_line(trial, results.failure))
            return conclude(trial, OUTCOME_BASELINE_FAILS, results.failure);
        Traits *traits = &trial->verdict->traits;
        traits->failed_runs += results.failure != NULL;
        results_count_nans(results, &traits->float_outputs, &traits->nan_outputs);
    }
    return true;
}

// One run serves all the cases, so its buffers are reused with stale contents.
static bool run_schedule(Trial *trial, const Loaded *loaded, int target, int schedule) {
    FbRun *run = start_run(loaded, SCHEDULES[schedule].workers, SCHEDULES[schedule].grain);
    for (int c = 0; c < CASES; c++) {
        if (!trial->inputs[c]) continue;
        trial->verdict->setting = (Setting){target, schedule, c};
        const char *difference =
            results_difference(trial->expected[c], results_of(&loaded->program, run, trial->inputs[c]));
        if (difference) return conclude(trial, OUTCOME_DIFFERS, difference);
    }
    fb_run_free(run);
    return true;
}

static bool run_target(Trial *trial, int target) {
    trial->verdict->setting = (Setting){target, EVERY, trial->asked.which == EVERY ? 0 : trial->asked.which};
    Loaded loaded;
    FbError error;
    if (!pipeline_load(&loaded, trial->graph, TARGETS[target].backend, &error)) {
        bool may_skip = TARGETS[target].is_optional && trial->asked.target != target;
        return may_skip || conclude(trial, OUTCOME_DIFFERS, error.message);
    }
    for (int schedule = 0; schedule < COUNT_OF(SCHEDULES); schedule++) {
        if (!is_asked(trial->asked.schedule, schedule) || !(TARGETS[target].schedules >> schedule & 1)) continue;
        if (!run_schedule(trial, &loaded, target, schedule)) return false;
    }
    pipeline_unload(&loaded);
    return true;
}

static void exchange_order(Node *node, void *context) {
    (void)context;
    if (!is_order_sensitive(node) || node->compound->order == ORDER_FREE) return;
    node->compound->order = node->compound->order == ORDER_TREE ? ORDER_SERIAL : ORDER_TREE;
}

// Spoils the graph, so it comes last. The long cases would seldom add anything but time.
static bool order_matters(Trial *trial) {
    each_node(trial->graph->top, exchange_order, NULL);
    Loaded loaded = load_graph(trial->graph, (Backend){.kind = BACKEND_REF});
    FbRun *run = start_run(&loaded, 1, 0);
    for (int c = 0; c < SHORT_CASES; c++) {
        trial->verdict->setting = (Setting){BASELINE, 0, c};
        if (results_difference(trial->expected[c], results_of(&loaded.program, run, trial->inputs[c]))) return true;
    }
    return false;
}

static int compare(void *context) {
    Trial trial = *(const Trial *)context;
    const char *text = program_text(trial.program);
    Diagnostics diagnostics = {0};
    trial.source = source_new("program.fb", text, (uint32_t)strlen(text));
    trial.graph = pipeline_check(&diagnostics, trial.source, FB_CLASS_NONE);
    if (!trial.graph) return conclude(&trial, OUTCOME_REJECTED, diagnostics_text(&diagnostics, false));

    if (!run_baseline(&trial)) return 0;
    for (int target = 0; target < COUNT_OF(TARGETS); target++)
        if (is_due(&trial, target) && !run_target(&trial, target)) return 0;
    if (trial.asked.which == EVERY) trial.verdict->traits.order_matters = order_matters(&trial);
    return conclude(&trial, OUTCOME_AGREED, "");
}

static _Noreturn void be_child(Trial *trial, FILE *log, int seconds) {
    dup2(fileno(log), STDERR_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    alarm((unsigned)seconds);
    run_with_collector(compare, trial);
    _Exit(0);
}

Verdict trial_run(const Program *program, Setting asked, const char *directory, int seconds) {
    Verdict *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    FILE *log = tmpfile();
    if (shared == MAP_FAILED || !log) BUG("cannot prepare a trial: %s", strerror(errno));
    shared->outcome = OUTCOME_CRASHED;
    shared->setting = (Setting){BASELINE, EVERY, 0};

    Trial trial = {.program = program, .asked = asked, .directory = directory, .verdict = shared};
    pid_t child = fork();
    if (child == 0) be_child(&trial, log, seconds);
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) BUG("cannot run a trial: %s", strerror(errno));
    Verdict verdict = *shared;
    munmap(shared, sizeof *shared);

    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
        verdict.outcome = OUTCOME_HUNG;
        snprintf(verdict.detail, sizeof verdict.detail, "stopped after %d seconds\n", seconds);
    } else if (verdict.outcome == OUTCOME_CRASHED) {
        const char *end = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : format("Exit %d", WEXITSTATUS(status));
        size_t used = (size_t)snprintf(verdict.detail, sizeof verdict.detail, "%s\n", end);
        ssize_t length = pread(fileno(log), verdict.detail + used, sizeof verdict.detail - used - 1, 0);
        verdict.detail[used + (length > 0 ? (size_t)length : 0)] = '\0';
    }
    fclose(log);
    return verdict;
}
