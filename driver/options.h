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
    OPTION_TIMING_FORMAT = 1 << 7,
    OPTION_OUT = 1 << 8,
    OPTION_REPORT = 1 << 9,
    OPTION_STAGE = 1 << 10,
    OPTION_OUTPUT = 1 << 11,
} Option;

typedef enum { STAGE_UNNAMED, STAGE_GRAPH, STAGE_FUSED, STAGE_KERNELS } Stage;

// The strings point into argv.
typedef struct {
    VECTOR(const char *) words; // the arguments that are not options, in order
    FbClass required;
    Backend backend;
    FbOptions run;
    Stage stage;
    const char *output;
} Options;

// `command` is the command's name, for messages, and `accepted` its set of options. `argv` starts after that name.
bool options_parse(Options *options, const char *command, unsigned accepted, int argc, char *const *argv,
                   FbError *error);

void options_describe(unsigned accepted, FILE *stream);

// The position of `word` among the choices, or -1 and an error that lists them. `what` is the thing being chosen.
int options_choose(const char *what, const char *word, const char *const *choices, int count, FbError *error);

#endif
