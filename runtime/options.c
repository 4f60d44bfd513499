// Parses the options of a run, one argument at a time. A later option overrides an earlier one.
#include "runtime/options.h"

#include "runtime/machine.h"
#include "runtime/ranks/ranks.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

FbMatch fb_option_value(const char *name, int argc, char *const *argv, int *index, const char **value, FbError *error) {
    const char *argument = argv[*index];
    size_t length = strlen(name);
    if (strncmp(argument, name, length) != 0) return FB_MATCH_NONE;

    const char *found = "";
    if (argument[length] == '=') {
        found = argument + length + 1;
    } else if (argument[length] != '\0') {
        return FB_MATCH_NONE;
    } else if (*index + 1 < argc && strncmp(argv[*index + 1], "--", 2) != 0) {
        found = argv[++*index];
    }
    if (*found == '\0') {
        fb_error(error, FB_USAGE, "%s needs a value", name);
        return FB_MATCH_ERROR;
    }
    *value = found;
    return FB_MATCH_TAKEN;
}

bool fb_option_count(const char *name, const char *value, int64_t most, int64_t *count, FbError *error) {
    errno = 0;
    int64_t number = value[strspn(value, "0123456789")] == '\0' ? strtoll(value, NULL, 10) : 0;
    if (errno != 0 || number < 1 || number > most) {
        return fb_error(error, FB_USAGE, "%s must be a whole number from 1 to %" PRId64 ", not `%s`", name, most,
                        fb_show_string(value).text);
    }
    *count = number;
    return true;
}

static bool set_workers(FbOptions *options, const char *name, const char *value, FbError *error) {
    int64_t workers = 0;
    if (!fb_option_count(name, value, FB_MAX_WORKERS, &workers, error)) return false;
    options->workers = (int)workers;
    return true;
}

static bool set_format(FbOptions *options, const char *value, FbError *error) {
    static const char *const names[] = {
        [FB_FORMAT_TEXT] = "text", [FB_FORMAT_JSON] = "json", [FB_FORMAT_CSV] = "csv", [FB_FORMAT_HEX] = "hex"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(value, names[i]) != 0) continue;
        options->format = (FbFormat)i;
        return true;
    }
    return fb_error(error, FB_USAGE, "--format must be text, json, csv or hex, not `%s`", fb_show_string(value).text);
}

static FbMatch taken_if(bool valid) { return valid ? FB_MATCH_TAKEN : FB_MATCH_ERROR; }

FbMatch fb_options_parse(FbOptions *options, int argc, char *const *argv, int *index, FbError *error) {
    const char *value = NULL;
    FbMatch match = fb_option_value("--workers", argc, argv, index, &value, error);
    if (match == FB_MATCH_TAKEN) return taken_if(set_workers(options, "--workers", value, error));

    if (match == FB_MATCH_NONE) match = fb_option_value("--grain", argc, argv, index, &value, error);
    if (match == FB_MATCH_TAKEN) {
        return taken_if(fb_option_count("--grain", value, FB_MAX_INPUT_LENGTH, &options->grain, error));
    }

    if (match == FB_MATCH_NONE) match = fb_option_value("--format", argc, argv, index, &value, error);
    if (match == FB_MATCH_TAKEN) return taken_if(set_format(options, value, error));

    if (match == FB_MATCH_NONE) match = fb_option_value("--out", argc, argv, index, &options->out, error);
    if (match == FB_MATCH_NONE) match = fb_option_value("--report", argc, argv, index, &options->report, error);
    return match;
}

bool fb_options_finish(FbOptions *options, FbError *error) { return fb_options_finish_with(options, 0, error); }

bool fb_options_finish_with(FbOptions *options, int cores, FbError *error) {
    if (options->workers != 0) return true;
    const char *value = getenv("FLOATYBOAT_WORKERS");
    if (value && *value) return set_workers(options, "FLOATYBOAT_WORKERS", value, error);

    if (cores == 0) cores = fb_ranks_count() > 1 ? fb_ranks_cores() : fb_machine_cores();
    options->workers = cores < FB_MAX_WORKERS ? cores : FB_MAX_WORKERS;
    return true;
}
