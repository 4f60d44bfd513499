// A job's report tells what is loaded, whatever its options ask for.
#include "driver/job.h"
#include "support/memory.h"

#include <criterion/criterion.h>
#include <string.h>

static bool reports(Job *job, const Graph *graph, BackendKind kind, const char *name) {
    FbError error;
    return job_load(job, graph, (Backend){.kind = kind}, &error) &&
           job_start(job, &(FbOptions){.workers = 1}, &error) && job_execute(job, &error) &&
           strcmp(job_report(job).backend, name) == 0 && (job_processor(job) != NULL) == (kind == BACKEND_CPU);
}

// Gives the number of reports that were right.
static int load_each_backend(void *options) {
    static const char text[] = "x := 1.5\noutput x\n";
    Graph *graph = pipeline_check(&(Diagnostics){0}, source_new("a.fb", text, sizeof text - 1), FB_CLASS_NONE);
    Job job = {.options = options};
    FbError error;
    if (!graph || !job_bind(&job, graph, &error)) return 0;
    int right = reports(&job, graph, BACKEND_CPU, "cpu");
    right += reports(&job, graph, BACKEND_REF, "ref");
    job_free(&job);
    return right;
}

Test(job, the_report_ignores_the_options) {
    const char *words[] = {"a.fb"};
    Options options = {.words = {words, 1, 1}, .backend.kind = BACKEND_REF};
    cr_expect_eq(run_with_collector(load_each_backend, &options), 2);
}
