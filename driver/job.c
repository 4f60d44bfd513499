// Takes a job from its arguments to a run, and frees it afterwards. The inputs are bound before the back end starts,
// so that a mistake in them is reported without waiting for the compiler.
#include "driver/job.h"

#include "driver/command.h"
#include "ir/sites.h"

static bool prepare(Job *job, const Graph *graph, FbError *error) {
    const Options *options = job->options;
    FbProgram interface = describe_program(graph, &(Sites){0});
    job->inputs = fb_inputs_bind(&interface, options->words.count - 1, options->words.items + 1, error);
    if (!job->inputs || !pipeline_load(&job->loaded, graph, options->backend, error)) return false;
    job->run = fb_run_new(&job->loaded.program, &options->run, error);
    return job->run != NULL;
}

FbStatus job_perform(const Options *options, bool (*use)(Job *job, FbError *error)) {
    Graph *graph = NULL;
    FbStatus status = command_check_file(options->words.items[0], options->required, &graph);
    if (status != FB_OK) return status;

    Job job = {.options = options};
    FbError error;
    if (!prepare(&job, graph, &error) || !use(&job, &error)) status = command_fail(&error);
    fb_run_free(job.run);
    fb_inputs_free(job.inputs);
    pipeline_unload(&job.loaded);
    return status;
}

bool job_execute(Job *job, FbError *error) { return fb_run_execute(job->run, fb_inputs_arrays(job->inputs), error); }

bool job_write_report(const Job *job, FbError *error) {
    if (!job->options->run.report) return true;
    FbReport report = fb_run_report(job->run);
    report.backend = backend_name(job->options->backend.kind);
    return fb_report_write(&report, job->options->run.report, error);
}
