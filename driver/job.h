// A program that is compiled, bound to its inputs and ready to execute: what `run` and `bench` have in common.
#ifndef FB_DRIVER_JOB_H
#define FB_DRIVER_JOB_H

#include "driver/options.h"
#include "runtime/run.h"

enum {
    JOB_OPTIONS =
        OPTION_REQUIRE | OPTION_BACKEND | OPTION_WORKERS | OPTION_GRAIN | OPTION_CPU | OPTION_LANES | OPTION_REPORT
};

typedef struct {
    const Options *options;
    Loaded loaded;
    FbInputs *inputs;
    FbRun *run;
} Job;

// Readies the job that the words `FILE [INPUT...]` name, hands it to `use`, and prints whatever goes wrong.
FbStatus job_perform(const Options *options, bool (*use)(Job *job, FbError *error));

bool job_execute(Job *job, FbError *error);

// Describes the last execution in the file that --report names, if it names one.
bool job_write_report(const Job *job, FbError *error);

#endif
