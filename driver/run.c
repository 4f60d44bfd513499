// `floatyboat run`: executes a job once and delivers its outputs.
#include "driver/command.h"
#include "driver/job.h"
#include "runtime/command.h"

static bool run_once(Job *job, FbError *error) {
    return fb_command_run(job->run, fb_inputs_arrays(job->inputs), &job->options->run, job_report(job).backend, error);
}

static FbStatus run_main(const Options *options) { return job_perform(options, run_once); }

const Command command_run = {
    .name = "run",
    .arguments = "FILE [INPUT...]",
    .summary = "Check, compile and run a program, and print its outputs",
    .details = "Inputs:\n" FB_ARGUMENTS_HELP,
    .examples = "  floatyboat run examples/weather.fb examples/weather.csv\n"
                "  floatyboat run examples/four_numbers.fb 'x=[0.1,0.2,0.3]' --workers 2 --format hex\n",
    .options = OPTIONS(JOB_OPTIONS, OPTION_FORMAT, OPTION_OUT, OPTION_STDIN),
    .least_words = 1,
    .shares_ranks = true,
    .main = run_main,
};
