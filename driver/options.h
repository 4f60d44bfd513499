// The command line after the command's name.
#ifndef FB_DRIVER_OPTIONS_H
#define FB_DRIVER_OPTIONS_H

#include "driver/pipeline.h"
#include "runtime/options.h"

#include <stdio.h>

// A command names the options that it takes as a set of these.
typedef enum {
    OPTION_REQUIRE = 1 << 0,
    OPTION_BACKEND = 1 << 1,
    OPTION_WORKERS = 1 << 2,
    OPTION_GRAIN = 1 << 3,
    OPTION_CPU = 1 << 4,
    OPTION_LANES = 1 << 5,
    OPTION_FORMAT = 1 << 6,
    OPTION_REPORT_FORMAT = 1 << 7,
    OPTION_OUT = 1 << 8,
    OPTION_REPORT = 1 << 9,
    OPTION_STAGE = 1 << 10,
    OPTION_OUTPUT = 1 << 11,
    OPTION_CHECK_FORMAT = 1 << 12,
    OPTION_EXPLAIN_FORMAT = 1 << 13,
    OPTION_FIX = 1 << 14,
    OPTION_BACKENDS = 1 << 15,
    OPTION_RECORD = 1 << 16,
    OPTION_TOLERANCE = 1 << 17,
    OPTION_UPDATE = 1 << 18,
    OPTION_JUNIT = 1 << 19,
    OPTION_CLEAR = 1 << 20,
    OPTION_DEPFILE = 1 << 21,
    OPTION_TARGET = 1 << 22,
    OPTION_PRODUCT = 1 << 23,
    OPTION_SHARED = 1 << 24,
    OPTION_NAME = 1 << 25,
    OPTION_STDIN = 1 << 26,
    OPTION_CLASSES = 1 << 27,
    OPTION_DEVICE = 1 << 28,
    OPTION_NATIVE_BACKEND = 1 << 29, // for a command that runs nothing
    OPTION_RANKS = 1 << 30,          // the last bit that an enumerator can have
} Option;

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

// `command` is the command's name, for messages, and `accepted` its set of options. `argv` starts after that name.
// `auto` is settled here, with a note on standard error if it is the CPU.
bool options_parse(Options *options, const char *command, unsigned accepted, int argc, char *const *argv,
                   FbError *error);

const char *options_text(unsigned accepted); // their lines in --help

// The position of `word` among the choices, or -1 and an error that lists them. `what` is the thing being chosen.
int options_choose(const char *what, const char *word, const char *const *choices, int count, FbError *error);

#endif
