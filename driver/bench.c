// `floatyboat bench`: executes a job again and again, and reports the runtime's own timing of each execution, which
// leaves out compiling, reading and printing. The first executions start the threads, touch the inputs' pages and fill
// the buffer cache, and are not counted.
#include "driver/command.h"
#include "driver/job.h"
#include "runtime/format.h"
#include "runtime/machine.h"
#include "support/text.h"

#include <stdlib.h>

typedef VECTOR(double) Samples;

// A phase lasts until it has both enough time and enough executions, or too many of them.
typedef struct {
    int64_t nanoseconds;
    int least_runs, most_runs;
} Phase;

static const Phase warming = {100000000, 1, 10000};
static const Phase measuring = {500000000, 5, 200000};

static bool repeat(Job *job, Phase phase, Samples *samples, FbError *error) {
    int64_t end = fb_nanoseconds() + phase.nanoseconds;
    *samples = (Samples){0};
    do {
        if (!job_execute(job, error)) return false;
        PUSH(*samples, fb_run_report(job->run).seconds);
    } while (samples->count < phase.least_runs || (samples->count < phase.most_runs && fb_nanoseconds() < end));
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

static bool measure(Job *job, FbError *error) {
    Samples samples;
    if (!repeat(job, warming, &samples, error) || !repeat(job, measuring, &samples, error)) return false;
    if (!job_write_report(job, error)) return false;

    qsort(samples.items, (size_t)samples.count, sizeof *samples.items, compare_seconds);
    double least = samples.items[0];
    double median = (samples.items[(samples.count - 1) / 2] + samples.items[samples.count / 2]) / 2;
    if (job->options->style == STYLE_JSON) {
        char least_text[FB_SCALAR_TEXT_SIZE], median_text[FB_SCALAR_TEXT_SIZE];
        fb_format_f64(least_text, least);
        fb_format_f64(median_text, median);
        printf("{\"seconds\": {\"min\": %s, \"median\": %s}}\n", least_text, median_text);
    } else {
        int workers = fb_run_report(job->run).workers;
        printf("min %s, median %s (%d runs on %s, %d worker%s)\n", duration_text(least), duration_text(median),
               samples.count, job_report(job).backend, workers, workers == 1 ? "" : "s");
    }
    return true;
}

static FbStatus bench_main(const Options *options) { return job_perform(options, measure); }

const Command command_bench = {
    .name = "bench",
    .arguments = "FILE [INPUT...]",
    .summary = "Time a program's computation alone",
    .details = "Takes inputs as `run` does. After a warm-up, the program runs for half a second and at\n"
               "least five times. Compiling, reading the inputs and printing are not timed.\n",
    .examples = "  floatyboat bench examples/weather.fb examples/weather.csv --workers 1 --format json\n",
    .options = JOB_OPTIONS | OPTION_REPORT_FORMAT,
    .least_words = 1,
    .main = bench_main,
};
