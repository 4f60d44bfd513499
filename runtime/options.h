// The options that `floatyboat run` and a stand-alone executable share. They are parsed one at a time, so that a driver
// can mix in its own:
//
//     FbOptions options = {0};
//     for (int i = 1; i < argc; i++) {
//         FbMatch match = fb_options_parse(&options, argc, argv, &i, &error);
//         if (match == FB_MATCH_NONE) match = fb_option_value("--cpu", argc, argv, &i, &cpu, &error);
//         ...
//     }
//     fb_options_finish(&options, &error);
#ifndef FB_RUNTIME_OPTIONS_H
#define FB_RUNTIME_OPTIONS_H

#include "runtime/error.h"

enum { FB_MAX_WORKERS = 1024 };

typedef enum { FB_FORMAT_TEXT, FB_FORMAT_JSON, FB_FORMAT_CSV, FB_FORMAT_HEX } FbFormat;

// All zeros means that nothing was given. The strings point into argv.
typedef struct {
    int workers;
    int64_t grain;     // 0 lets each kernel's cost decide
    bool keeps_inputs; // every execution has the same ones, so they can stay on a GPU
    FbFormat format;
    const char *out;
    const char *report;
} FbOptions;

typedef enum { FB_MATCH_NONE, FB_MATCH_TAKEN, FB_MATCH_ERROR } FbMatch;

// Takes argv[*index] if it is `NAME VALUE` or `NAME=VALUE`, and leaves *index at the last argument that it used.
FbMatch fb_option_value(const char *name, int argc, char *const *argv, int *index, const char **value, FbError *error);

// Reads the value of the option `name` as a whole number from 1 to `most`.
bool fb_option_count(const char *name, const char *value, int64_t most, int64_t *count, FbError *error);

// As fb_option_value, for --workers, --grain, --format, --out and --report.
FbMatch fb_options_parse(FbOptions *options, int argc, char *const *argv, int *index, FbError *error);

// If `workers` is still 0, takes it from FLOATYBOAT_WORKERS, or else from the cores that this process may use.
bool fb_options_finish(FbOptions *options, FbError *error);
bool fb_options_finish_with(FbOptions *options, int cores, FbError *error); // 0 cores are counted if need be

#endif
