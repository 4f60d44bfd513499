// The command line after the command's name.
#ifndef FB_DRIVER_OPTIONS_H
#define FB_DRIVER_OPTIONS_H

#include "driver/pipeline.h"
#include "runtime/options.h"

#include <stdio.h>

// Each has a row in the table of options.c. Some share a spelling, and differ in their values or their help.
typedef enum {
    OPTION_END,
    OPTION_REQUIRE,
    OPTION_BACKEND,
    OPTION_NATIVE_BACKEND, // for a command that runs nothing
    OPTION_DEVICE,
    OPTION_WORKERS,
    OPTION_GRAIN,
    OPTION_CPU,
    OPTION_TARGET,
    OPTION_LANES,
    OPTION_FORMAT,
    OPTION_REPORT_FORMAT,
    OPTION_OUT,
    OPTION_REPORT,
    OPTION_STAGE,
    OPTION_OUTPUT,
    OPTION_PRODUCT,
    OPTION_SHARED,
    OPTION_NAME,
    OPTION_STDIN,
    OPTION_CHECK_FORMAT,
    OPTION_EXPLAIN_FORMAT,
    OPTION_CLASSES,
    OPTION_FIX,
    OPTION_BACKENDS,
    OPTION_RANKS,
    OPTION_RECORD,
    OPTION_TOLERANCE,
    OPTION_UPDATE,
    OPTION_JUNIT,
    OPTION_CLEAR,
    OPTION_DEPFILE,
} Option;

// The options that a command takes, in any order. NULL is none.
typedef const Option *OptionList;
#define OPTIONS(...) ((const Option[]){__VA_ARGS__, OPTION_END})

typedef enum { STAGE_UNNAMED, STAGE_GRAPH, STAGE_FUSED, STAGE_KERNELS } Stage;

// How a command other than `run` prints what it found.
typedef enum { STYLE_TEXT, STYLE_JSON, STYLE_SARIF, STYLE_GITHUB, STYLE_DOT, STYLE_SVG } Style;

// The strings point into argv.
typedef struct {
    VECTOR(const char *) words; // the arguments that are not options, in order
    FbClass required;
    Backend backend;
    bool has_backend;
    FbOptions run;
    Stage stage;
    Style style;
    const char *output, *junit, *depfile;
    const char *target, *name;
    bool shared, from_stdin;
    bool fix, update, clear, classes;
    VECTOR(BackendKind) backends; // each once; none if --backends was not given
    VECTOR(int) ranks;            // the counts above 1 of --ranks, each once
    bool has_tolerance;
    double tolerance;
} Options;

// `command` is the command's name, for messages, and `accepted` its options. `argv` starts after that name.
// `auto` is settled here, with a note on standard error if it is the CPU.
bool options_parse(Options *options, const char *command, OptionList accepted, int argc, char *const *argv,
                   FbError *error);

const char *options_text(OptionList accepted); // their lines in --help

// The position of `word` among the choices, or -1 and an error that lists them. `what` is the thing being chosen.
int options_choose(const char *what, const char *word, const char *const *choices, int count, FbError *error);

#endif
