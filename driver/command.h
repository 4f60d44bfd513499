// What a command is, and the steps that all of them share. Results go to standard output and all else to standard
// error.
#ifndef FB_DRIVER_COMMAND_H
#define FB_DRIVER_COMMAND_H

#include "driver/options.h"

typedef struct {
    const char *name;
    const char *arguments; // as shown in its usage line
    const char *summary;
    const char *details; // the body of its --help
    const char *examples;
    OptionList options;
    int least_words;
    bool shares_ranks; // under a launcher, its processes work as one
    FbStatus (*main)(const Options *options);
} Command;

extern const Command command_run, command_check, command_explain, command_verify, command_record, command_test,
    command_bless, command_bench, command_emit, command_build, command_devices, command_cache;

// Each prints an error and returns its status.
FbStatus command_fail(const FbError *error);
FbStatus command_error(FbStatus status, const char *pattern, ...) __attribute__((format(printf, 2, 3)));

typedef struct {
    Graph *graph;
    Module *module;
    VECTOR(const Source *) files; // the program's own, and then its imports
} Checked;

// Reads and checks a program, under --require and --stdin, and prints its diagnostics. The graph is set if the status
// is FB_OK.
FbStatus command_check_program(const Options *options, const char *path, Checked *checked);

// Its first step, which sets the files, and the module unless errors are reported.
Checked command_parse(Diagnostics *diagnostics, const Source *source);

// Whether writing to `path` would overwrite the program or one of its imports.
bool checked_has_file(const Checked *checked, const char *path);

#endif
