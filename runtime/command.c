// The part of the runtime that owns a process, and so may print. A library never links it.
#include "runtime/command.h"

#include "runtime/device/device.h"
#include "runtime/input/file.h"
#include "runtime/ranks/deliver.h"
#include "runtime/ranks/lead.h"
#include "runtime/ranks/ranks.h"
#include "runtime/task.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

void fb_command_start(void) {
    // A reader that stops early, as `head` does, ends the command without a word, even if its parent ignores the
    // signal.
    signal(SIGPIPE, SIG_DFL);
    // A file that outgrows its limit is a failed write, which is reported and cleaned up.
    signal(SIGXFSZ, SIG_IGN);
}

int fb_command_end(FbStatus status) {
    if (status == FB_OK && (fflush(stdout) != 0 || ferror(stdout))) {
        fprintf(stderr, "error: cannot write to standard output: %s\n", strerror(errno));
        status = FB_RUN_FAILED;
    }
    return (int)fb_ranks_end(status);
}

bool fb_command_join(const char *command, const char *backend, bool *is_idle, FbError *error) {
    *is_idle = false;
    if (fb_ranks_count() == 1) return true;
    char own[64] = "", first[sizeof own];
    snprintf(own, sizeof own, "%s --backend %s", command, backend);
    memcpy(first, own, sizeof own);
    if (!fb_ranks_announce(first, sizeof first, error) ||
        !fb_ranks_concur(strcmp(own, first) == 0 ||
                             fb_error(error, FB_USAGE, "rank %d was started as `%s`, but rank 0 as `%s`",
                                      fb_ranks_own(), own, first),
                         error))
        return false;
    if (strcmp(backend, "cpu") == 0) return true;
    fprintf(stderr, "note: only the cpu back end is shared between ranks, so rank 0 runs `%s` by itself\n", backend);
    *is_idle = fb_ranks_own() > 0;
    fb_ranks_end(FB_OK);
    return true;
}

bool fb_command_run(FbRun *run, const FbArray *inputs, const FbOptions *options, const char *backend, FbError *error) {
    if (!fb_run_execute(run, inputs, error)) return false;
    FbReport report = fb_run_report(run);
    if (backend) report.backend = backend;
    // The outputs come last, so that no failure follows them.
    if (options->report && fb_ranks_own() == 0 && !fb_report_write(&report, options->report, error)) return false;
    const FbProgram *program = run->program;
    if (program->output_count == 0) {
        fprintf(stderr, "note: %s has no outputs; `output NAME` would print a value\n", program->path);
    }
    if (run->spread) return fb_ranks_deliver(run, options, error);
    return fb_outputs_deliver(program, inputs, fb_run_outputs(run), options, stdout, error);
}

static bool unknown_option(const char *command, const char *argument, FbError *error) {
    static const char *const known[] = {"--workers", "--grain", "--format", "--out", "--report", "--help"};
    static const char *const settled[] = {"--require", "--backend", "--cpu", "--target", "--lanes"};
    FbShown name = fb_show(argument, strcspn(argument, "="));
    fb_error(error, FB_USAGE, "`%s` has no option `%s`", command, name.text);
    if (strcmp(name.text, "--device") == 0) return fb_error_note(error, "note: it was built for the cpu back end");
    for (size_t i = 0; i < sizeof settled / sizeof *settled; i++) {
        if (strcmp(name.text, settled[i]) == 0) return fb_error_note(error, "note: `floatyboat build` settled that");
    }
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (fb_name_distance(name.text, known[i]) >= 0)
            return fb_error_note(error, "help: did you mean `%s`?", known[i]);
    }
    return fb_error_note(error, "help: --help lists its options");
}

// Moves the arguments that are not options to the front, and gives their count, or -1. `device` is NULL
// in a program that has none.
static int parse(const char *command, int argc, char **argv, FbOptions *options, const char **device, FbError *error) {
    int count = 0;
    bool only_words = false;
    for (int i = 0; i < argc; i++) {
        if (only_words || argv[i][0] != '-' || argv[i][1] == '\0') {
            argv[count++] = argv[i];
        } else if (strcmp(argv[i], "--") == 0) {
            only_words = true;
        } else {
            FbMatch match = fb_options_parse(options, argc, argv, &i, error);
            if (match == FB_MATCH_NONE && device) match = fb_option_value("--device", argc, argv, &i, device, error);
            if (match == FB_MATCH_NONE) unknown_option(command, argv[i], error);
            if (match != FB_MATCH_TAKEN) return -1;
        }
    }
    return count;
}

static bool perform(const FbExecutable *executable, const char *command, int argc, char **argv, FbError *error) {
    for (int i = 0; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (strcmp(argv[i], "--help") != 0 && strcmp(argv[i], "-h") != 0) continue;
        printf("Usage: %s [INPUT...] [OPTION...]\n%s", command, executable->help);
        return true;
    }
    const FbDeviceCode *device = executable->program->device;
    bool is_idle = false;
    if (!fb_ranks_start(error) || !fb_command_join("run", device ? device->driver->name : "cpu", &is_idle, error))
        return false;
    if (is_idle) return true;
    FbProgram program = fb_ranks_count() > 1 ? *executable->for_ranks : *executable->program;
    FbDeviceCode code = program.device ? *program.device : (FbDeviceCode){0};
    if (program.device) program.device = &code;
    FbOptions options = {0};
    int count = parse(command, argc, argv, &options, program.device ? &code.choice : NULL, error);
    if (count < 0 || !fb_processor_check(&executable->processor, program.path, error)) return false;
    if (!fb_ranks_share_stdin(count, (const char *const *)argv, error)) return false;

    FbInputs *inputs = fb_inputs_bind(&program, count, (const char *const *)argv, error);
    FbRun *run = inputs ? fb_run_new(&program, &options, error) : NULL;
    bool ok = run && fb_command_run(run, fb_inputs_arrays(inputs), &options, NULL, error);
    fb_run_free(run);
    fb_inputs_free(inputs);
    return ok;
}

int fb_executable_main(const FbExecutable *executable, int argc, char **argv) {
    fb_command_start();
    FbShown command = fb_show_string(program_invocation_short_name);
    FbError error;
    if (perform(executable, command.text, argc > 0 ? argc - 1 : 0, argv + 1, &error)) return fb_command_end(FB_OK);
    fputs(error.message, stderr);
    return fb_command_end(error.status);
}
