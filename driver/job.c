// Takes a job from its arguments to a run, and frees it afterwards. The inputs are bound before the back end starts,
// so that a mistake in them is reported without waiting for the compiler.
#include "driver/job.h"

#include "driver/command.h"
#include "ir/sites.h"
#include "runtime/ranks/ranks.h"

bool job_bind(Job *job, const Graph *checked, FbError *error) {
    const Options *options = job->options;
    FbProgram interface = describe_program(checked, &(Sites){0});
    if (!fb_ranks_share_stdin(options->words.count - 1, options->words.items + 1, error)) return false;
    job->inputs = fb_inputs_bind(&interface, options->words.count - 1, options->words.items + 1, error);
    return job->inputs != NULL;
}

static void unload(Job *job) {
    fb_run_free(job->run);
    job->run = NULL;
    pipeline_unload(&job->loaded);
}

bool job_load(Job *job, const Graph *checked, Backend backend, FbError *error) {
    unload(job);
    return pipeline_load(&job->loaded, checked, backend, error);
}

bool job_start(Job *job, const FbOptions *options, FbError *error) {
    fb_run_free(job->run);
    job->run = fb_run_new(&job->loaded.program, options, error);
    return job->run != NULL;
}

bool job_ready(Job *job, const Graph *checked, const FbOptions *options, FbError *error) {
    Backend backend = job->options->backend;
    if (!job_load(job, checked, backend, error)) return false;
    if (job_start(job, options, error)) return true;
    FbOptions finished = *options;
    if (!backend.may_fall_back || !backend_driver(backend.kind) || !fb_options_finish(&finished, error)) return false;
    backend_note_fallback(error->message);
    return job_load(job, checked, (Backend){.cpu = backend.cpu}, error) && job_start(job, options, error);
}

void job_free(Job *job) {
    unload(job);
    fb_inputs_free(job->inputs);
    job->inputs = NULL;
}

FbStatus job_perform(const Options *options, bool (*use)(Job *job, FbError *error)) {
    Checked checked;
    FbStatus status = command_check_program(options, options->words.items[0], &checked);
    if (status != FB_OK) return status;
    const Graph *graph = checked.graph;

    Job job = {.options = options};
    FbError error;
    bool is_ready = job_bind(&job, graph, &error) && job_ready(&job, graph, &options->run, &error);
    if (!is_ready || !use(&job, &error)) status = command_fail(&error);
    job_free(&job);
    return status;
}

bool job_execute(Job *job, FbError *error) { return fb_run_execute(job->run, fb_inputs_arrays(job->inputs), error); }

FbReport job_report(const Job *job) {
    FbReport report = fb_run_report(job->run);
    if (!backend_driver(job->loaded.kind)) report.backend = backend_name(job->loaded.kind);
    report.device = format("%s", report.device); // to outlive the run
    return report;
}

const char *job_processor(const Job *job) {
    return job->loaded.machine && !job->loaded.program.device ? machine_processor(job->loaded.machine) : NULL;
}

bool job_write_report(const Job *job, FbError *error) {
    if (!job->options->run.report || fb_ranks_own() > 0) return true;
    FbReport report = job_report(job);
    return fb_report_write(&report, job->options->run.report, error);
}
