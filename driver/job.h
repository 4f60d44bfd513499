// A program that is compiled, bound to its inputs and ready to execute: what the commands that run one share.
#ifndef FB_DRIVER_JOB_H
#define FB_DRIVER_JOB_H

#include "driver/options.h"
#include "runtime/run.h"

#define JOB_OPTIONS                                                                                                    \
    OPTION_REQUIRE, OPTION_BACKEND, OPTION_DEVICE, OPTION_WORKERS, OPTION_GRAIN, OPTION_CPU, OPTION_LANES, OPTION_REPORT

typedef struct {
    const Options *options;
    Loaded loaded;
    FbInputs *inputs;
    FbRun *run;
} Job;

// Readies the job that the words `FILE [INPUT...]` name, hands it to `use`, and prints whatever goes wrong.
FbStatus job_perform(const Options *options, bool (*use)(Job *job, FbError *error));

// The steps of job_perform(), for a command that runs one set of inputs in several ways. A job starts zeroed but for
// its options. Loading drops the earlier back end and its run, and starting drops the earlier run.
bool job_bind(Job *job, const Graph *checked, FbError *error);
bool job_load(Job *job, const Graph *checked, Backend backend, FbError *error);
bool job_start(Job *job, const FbOptions *options, FbError *error);
void job_free(Job *job);

// Loads and starts. If `auto` chose a device that turns out unable to take the program, this takes the CPU and says so.
bool job_ready(Job *job, const Graph *checked, const FbOptions *options, FbError *error);

bool job_execute(Job *job, FbError *error);

// What the last execution really did, and the processor that its code was compiled for, or NULL if it was interpreted
// or is a GPU's. Both come from what is loaded, and never from what was asked for.
FbReport job_report(const Job *job);
const char *job_processor(const Job *job);

// Describes the last execution in the file that --report names, if it names one.
bool job_write_report(const Job *job, FbError *error);

#endif
