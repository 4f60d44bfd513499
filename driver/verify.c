// `floatyboat verify`: binds the inputs once, runs the program under each schedule of a grid, and tallies the outputs
// as they come, so that only one run's arrays are alive at a time. verify/ has the grid, the tally, the printing, and
// the launcher that starts ranks.
#include "driver/command.h"
#include "driver/job.h"
#include "driver/verify/launcher.h"
#include "driver/verify/probe.h"
#include "ir/sites.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Replaces the last line of progress; an empty one leaves the terminal as it was.
static void show_progress(const char *line) {
    const char *terminal = getenv("TERM");
    if (isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0)) fprintf(stderr, "\r\033[K%s", line);
}

static int64_t count_elements(const FbArray *inputs, int count) {
    int64_t elements = 0;
    for (int i = 0; i < count; i++)
        if (inputs[i].data) elements += fb_array_count(&inputs[i]);
    return elements;
}

// A program that fails is a finding, and only what keeps it from being tried is an error.
static bool try_schedule(Job *job, const Schedule *schedule, Findings *findings, FbError *error) {
    if (!job_start(job, &(FbOptions){.workers = schedule->workers, .grain = schedule->grain}, error)) return false;
    FbError failure;
    bool succeeded = job_execute(job, &failure);
    Trial trial = {*schedule, job_report(job), job_processor(job), succeeded ? NULL : &failure};
    return findings_add(findings, trial, fb_run_outputs(job->run), error);
}

static bool try_grid(Job *job, const Launcher *launcher, const Graph *graph, Findings *findings, FbError *error) {
    const Schedule *schedules = findings->grid.schedules.items;
    int count = findings->grid.schedules.count;
    bool is_going = true;
    for (int i = 0; is_going && i < count; i++) {
        int ranks = schedules[i].ranks;
        show_progress(format("run %d of %d, on %s", i + 1, count,
                             ranks ? format("%d ranks", ranks) : backend_name(schedules[i].backend.kind)));
        if (ranks) {
            is_going = launcher_try(launcher, &schedules[i], findings, error);
            continue;
        }
        bool is_loaded = i > 0 && schedules_share_code(&schedules[i - 1], &schedules[i]);
        is_going = (is_loaded || job_load(job, graph, schedules[i].backend, error)) &&
                   try_schedule(job, &schedules[i], findings, error);
    }
    show_progress("");
    return is_going;
}

static bool verify(Job *job, const Launcher *launcher, const Source *source, const Graph *graph, Findings *findings,
                   FbError *error) {
    const FbArray *inputs = fb_inputs_arrays(job->inputs);
    int64_t elements = count_elements(inputs, findings->program.input_count);
    if (!grid_plan(&findings->grid, job->options, elements, error)) return false;
    if (!try_grid(job, launcher, graph, findings, error)) return false;

    if (findings->failures < findings->trials.count) {
        Diagnostics warnings = {0};
        probe_reductions(&warnings, source, inputs);
        diagnostics_print(&warnings, stderr);
        fputs(job->options->style == STYLE_JSON ? findings_json(findings) : findings_text(findings), stdout);
        fflush(stdout); // so that the error follows it in a log of both streams
    }
    return findings_conclude(findings, error);
}

static FbStatus verify_main(const Options *options) {
    Checked checked;
    FbStatus status = command_check_program(options, options->words.items[0], &checked);
    if (status != FB_OK) return status;
    const Graph *graph = checked.graph;

    FbProgram interface = describe_program(graph, &(Sites){0});
    Findings findings = findings_new(&interface, options->required);
    Job job = {.options = options};
    FbError error;
    Launcher launcher;
    bool passed = launcher_open(&launcher, options, &error) && job_bind(&job, graph, &error) &&
                  launcher_take_inputs(&launcher, options, job.inputs, &error) &&
                  verify(&job, &launcher, checked.files.items[0], graph, &findings, &error);
    launcher_close(&launcher);
    if (!passed) status = command_fail(&error);
    job_free(&job);
    findings_free(&findings);
    return status;
}

const Command command_verify = {
    .name = "verify",
    .arguments = "FILE [INPUT...]",
    .summary = "Run a program under many schedules, and show which outputs move",
    .details = "Takes inputs as `run` does, and runs under a grid of workers, grains, processors, modelled\n"
               "lanes and back ends. --workers, --grain, --cpu and --lanes each add a value to the grid.\n"
               "On a GPU, only the grain varies. --ranks adds runs under mpirun, or under the launcher\n"
               "that $FLOATYBOAT_MPIRUN names.\n"
               "For each output it shows the class, the number of bit patterns seen and their spread in\n"
               "ULPs. The status is 1 if an exact or replay output moved.\n",
    .examples = "  floatyboat verify examples/four_numbers.fb\n"
                "  floatyboat verify examples/weather.fb examples/weather.csv --backends ref --lanes 3 --format json\n",
    .options = OPTIONS(OPTION_REQUIRE, OPTION_BACKENDS, OPTION_RANKS, OPTION_DEVICE, OPTION_WORKERS, OPTION_GRAIN,
                       OPTION_CPU, OPTION_LANES, OPTION_REPORT_FORMAT),
    .least_words = 1,
    .main = verify_main,
};
