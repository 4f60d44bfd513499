// What `floatyboat run` and an executable from `floatyboat build` share, and the rest of such an executable.
#ifndef FB_RUNTIME_COMMAND_H
#define FB_RUNTIME_COMMAND_H

#include "runtime/processor.h"
#include "runtime/run.h"

#define FB_ARGUMENTS_HELP                                                                                              \
    "  rate=0.5, x=[1,2,3]     a literal\n"                                                                            \
    "  x=data.npy, x=data.csv  a whole file; x=- is standard input\n"                                                  \
    "  x=data.csv:temp_max     one column, or one member of an .npz or JSON file\n"                                    \
    "  data.csv                every other input, from the column of its name\n"                                       \
    "\nA file may be CSV or TSV, .npy, .npz, JSON, or Y4M video.\n"

// Sets what the process does at a closed pipe and at a file that is too large.
void fb_command_start(void);

// Flushes standard output, ends the ranks, and gives the exit status: `status`, unless something else fails.
int fb_command_end(FbStatus status);

// Checks that all ranks have that command and back end, and ends them if it cannot use them. All but the first are then
// idle.
bool fb_command_join(const char *command, const char *backend, bool *is_idle, FbError *error);

// Executes the run, writes the report that the options may ask for, and delivers the outputs. `backend`, unless
// it is NULL, replaces the report's own.
bool fb_command_run(FbRun *run, const FbArray *inputs, const FbOptions *options, const char *backend, FbError *error);

typedef struct {
    const FbProgram *program;
    const FbProgram *for_ranks; // NULL if it is for a GPU
    FbProcessor processor;
    const char *help; // what follows the usage line
} FbExecutable;

int fb_executable_main(const FbExecutable *executable, int argc, char **argv);

#endif
