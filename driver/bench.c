// `floatyboat bench`: executes a job again and again, and reports the runtime's own timing of each execution, which
// leaves out compiling, reading and printing. The first executions start the threads, touch the inputs' pages and fill
// the buffer cache, and are not counted.
#include "driver/command.h"
#include "driver/job.h"
#include "runtime/format.h"
#include "runtime/machine.h"
#include "runtime/ranks/ranks.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/text.h"

#include <stdlib.h>

typedef VECTOR(double) Samples;

// A phase lasts until it has both enough time and enough executions, or too many of them.
typedef struct {
    int64_t nanoseconds;
    int least_runs, most_runs;
} Phase;

static const Phase warming = {100000000, 1, 10000};
static const Phase turn = {100000000, 1, 40000};

enum { RANKS_OVERHEAD = 20000 }; // about the nanoseconds that ranks take to start and end an execution
enum { TURNS = 5, AS_WRITTEN = 0, CONTENDERS = 4 };

static const char *const NAMES[CONTENDERS] = {"as written", "exact", "replay", "approx"};
static const Order ORDERS[CONTENDERS] = {ORDER_ANY, ORDER_SERIAL, ORDER_TREE, ORDER_FREE};

// The program with every order-sensitive operation in one order, unless it is as written.
typedef struct {
    Job job;
    Samples samples;
    double least, median;
} Contender;

// Ranks have clocks of their own, but all are given the same time for an execution.
static bool repeat(Job *job, Phase phase, Samples *samples, FbError *error) {
    int64_t start = fb_nanoseconds(), spent = 0;
    for (int runs = 0; runs < phase.least_runs || (runs < phase.most_runs && spent < phase.nanoseconds); runs++) {
        if (!job_execute(job, error)) return false;
        PUSH(*samples, fb_run_report(job->run).seconds);
        spent =
            fb_ranks_count() > 1 ? spent + RANKS_OVERHEAD + (int64_t)(LAST(*samples) * 1e9) : fb_nanoseconds() - start;
    }
    return true;
}

static int compare_seconds(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static const char *duration_text(double seconds) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    int unit = 0;
    for (; seconds < 1 && unit + 1 < COUNT_OF(units); unit++) seconds *= 1000;
    return format("%.4g %s", seconds, units[unit]);
}

static void summarise(Contender *contender) {
    Samples samples = contender->samples;
    qsort(samples.items, (size_t)samples.count, sizeof *samples.items, compare_seconds);
    contender->least = samples.items[0];
    contender->median = (samples.items[(samples.count - 1) / 2] + samples.items[samples.count / 2]) / 2;
}

static const char *seconds_json(const Contender *contender) {
    char least[FB_SCALAR_TEXT_SIZE], median[FB_SCALAR_TEXT_SIZE];
    fb_format_f64(least, contender->least);
    fb_format_f64(median, contender->median);
    return format("\"seconds\": {\"min\": %s, \"median\": %s}", least, median);
}

static void print_json(const Contender *contenders, int count) {
    printf("{%s", seconds_json(contenders));
    for (int i = 1; i < count && i < CONTENDERS; i++)
        printf("%s\"%s\": {%s}", i == 1 ? ", \"classes\": {" : ", ", NAMES[i], seconds_json(&contenders[i]));
    if (count > 1) printf("}");
    FbReport report = job_report(&contenders->job);
    if (contenders->job.loaded.program.device)
        printf(", \"backend\": \"%s\", \"device\": %s", report.backend, json_string(report.device));
    if (report.ranks > 1) printf(", \"ranks\": %d", report.ranks);
    printf("}\n");
}

static void print_text(const Contender *contenders, int count) {
    FbReport report = job_report(&contenders->job);
    const char *where = contenders->job.loaded.program.device ? format("on %s, %s", report.backend, report.device)
                                                              : format("on %s, %d worker%s", report.backend,
                                                                       report.workers, report.workers == 1 ? "" : "s");
    if (report.ranks > 1) where = format("%s on each of %d ranks", where, report.ranks);
    if (count == 1) {
        printf("min %s, median %s (%d runs %s)\n", duration_text(contenders->least), duration_text(contenders->median),
               contenders->samples.count, where);
        return;
    }
    printf("%-10s  %10s  %10s  %8s  (%s)\n", "class", "min", "median", "/ approx", where);
    for (int i = 0; i < count; i++)
        printf("%-10s  %10s  %10s  %8.2f\n", NAMES[i], duration_text(contenders[i].least),
               duration_text(contenders[i].median), contenders[i].median / contenders[count - 1].median);
}

static void set_order(Node *node, void *order) {
    if (is_order_sensitive(node) && !node->compound->is_dialled) node->compound->order = *(const Order *)order;
}

// Each has a graph of its own, which the reference interpreter goes on reading. They take turns, so that a noisy
// machine slows all alike.
static bool measure(Contender *contenders, int count, const Checked *checked, FbError *error) {
    const Options *options = contenders->job.options;
    FbOptions run = options->run;
    run.keeps_inputs = true;
    for (int i = 0; i < count; i++) {
        const Graph *graph = checked->graph;
        Job *job = &contenders[i].job;
        if (i != AS_WRITTEN) {
            graph = pipeline_check_module(NEW(Diagnostics), checked->module, options->required);
            each_node(graph->top, set_order, (void *)&ORDERS[i]);
            *job = (Job){.options = options, .inputs = contenders->job.inputs};
        }
        if (job_ready(job, graph, &run, error) && repeat(job, warming, &(Samples){0}, error)) continue;
        return i != AS_WRITTEN && fb_error_note(error, "note: this was with everything %s", NAMES[i]);
    }
    for (int round = 0; round < TURNS; round++)
        for (int i = 0; i < count; i++)
            if (!repeat(&contenders[i].job, turn, &contenders[i].samples, error)) return false;
    if (!job_write_report(&contenders->job, error)) return false;
    for (int i = 0; i < count; i++) summarise(&contenders[i]);
    if (fb_ranks_own() == 0) (options->style == STYLE_JSON ? print_json : print_text)(contenders, count);
    return true;
}

static FbStatus bench_main(const Options *options) {
    Checked checked;
    FbStatus status = command_check_program(options, options->words.items[0], &checked);
    if (status != FB_OK) return status;
    Contender contenders[CONTENDERS] = {{.job.options = options}};
    FbError error;
    if (!job_bind(&contenders->job, checked.graph, &error) ||
        !measure(contenders, options->classes ? CONTENDERS : 1, &checked, &error))
        status = command_fail(&error);
    for (int i = CONTENDERS - 1; i >= 0; i--) {
        if (i != AS_WRITTEN) contenders[i].job.inputs = NULL;
        job_free(&contenders[i].job);
    }
    return status;
}

const Command command_bench = {
    .name = "bench",
    .arguments = "FILE [INPUT...]",
    .summary = "Time a program's computation alone",
    .details = "Takes inputs as `run` does. After a warm-up, the program runs for half a second and at\n"
               "least five times. Compiling, reading the inputs and printing are not timed. On a GPU,\n"
               "the inputs stay on the device, and fetching the outputs is not timed either.\n",
    .examples = "  floatyboat bench examples/weather.fb examples/weather.csv --workers 1 --format json\n"
                "  floatyboat bench examples/weather.fb examples/weather.csv --classes\n",
    .options = OPTIONS(JOB_OPTIONS, OPTION_REPORT_FORMAT, OPTION_CLASSES),
    .least_words = 1,
    .shares_ranks = true,
    .main = bench_main,
};
