// `floatyboat run`: executes a job once and delivers its outputs.
#include "driver/command.h"
#include "driver/job.h"

static bool run_once(Job *job, FbError *error) {
    // The outputs come last, so that no failure follows them.
    if (!job_execute(job, error) || !job_write_report(job, error)) return false;
    const FbProgram *program = &job->loaded.program;
    if (program->output_count == 0) {
        fprintf(stderr, "note: %s has no outputs; `output NAME` would print a value\n", program->path);
    }
    return fb_outputs_deliver(program, fb_inputs_arrays(job->inputs), fb_run_outputs(job->run), &job->options->run,
                              stdout, error);
}

static FbStatus run_main(const Options *options) { return job_perform(options, run_once); }

const Command command_run = {
    .name = "run",
    .arguments = "FILE [INPUT...]",
    .summary = "Check, compile and run a program, and print its outputs",
    .details = "Inputs:\n"
               "  rate=0.5, x=[1,2,3]     a literal\n"
               "  x=data.npy, x=data.csv  a whole file; x=- is standard input\n"
               "  x=data.csv:temp_max     one column\n"
               "  data.csv                every other input, from the column of its name\n",
    .examples = "  floatyboat run examples/weather.fb examples/weather.csv\n"
                "  floatyboat run examples/four_numbers.fb 'x=[0.1,0.2,0.3]' --workers 2 --format hex\n",
    .options = JOB_OPTIONS | OPTION_FORMAT | OPTION_OUT,
    .least_words = 1,
    .main = run_main,
};
