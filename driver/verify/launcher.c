// The ranks write their outputs and their report to a temporary folder, and both are read back as inputs would be.
#include "driver/verify/launcher.h"

#include "runtime/ranks/mpi.h"
#include "runtime/ranks/ranks.h"
#include "support/memory.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Unless told, Open MPI refuses root and more ranks than cores, and confines each rank to one core. As variables these
// mean nothing to another launcher, and yield to the user's own.
static const char *const SETTINGS[][2] = {
    {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
    {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
    {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
    {"OMPI_MCA_hwloc_base_binding_policy", "none"},
    {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
};

static const char *inside(const Launcher *launcher, const char *name) { return workspace_path(launcher->folder, name); }
static const char *title(const Launcher *launcher) {
    return format("the MPI launcher `%s`", fb_show_string(launcher->command.items[0]).text);
}

// ---- Getting ready

// The copy also becomes this process's standard input.
static bool copy_stdin(const char *path, FbError *error) {
    FILE *copy = fopen(path, "w+e");
    char block[1 << 16];
    while (copy && !feof(stdin) && !ferror(stdin) && !ferror(copy))
        fwrite(block, 1, fread(block, 1, sizeof block, stdin), copy);
    bool ok = copy && !ferror(stdin) && !ferror(copy) && fflush(copy) == 0 && lseek(fileno(copy), 0, SEEK_SET) == 0 &&
              dup2(fileno(copy), STDIN_FILENO) >= 0;
    if (!ok) fb_error(error, FB_USAGE, "cannot copy standard input to %s: %s", path, strerror(errno));
    if (copy) fclose(copy);
    return ok;
}

bool launcher_open(Launcher *launcher, const Options *options, FbError *error) {
    *launcher = (Launcher){0};
    if (options->ranks.count == 0) return true;
    if (fb_mpi_launched() > 1) {
        fb_error(error, FB_USAGE, "--ranks starts ranks of its own, but this is already one of %d", fb_mpi_launched());
        return fb_error_note(error, "help: run `verify` without a launcher");
    }
    launcher->command = command_line_from("FLOATYBOAT_MPIRUN", "mpirun");
    if (!process_find(launcher->command.items[0])) {
        fb_error(error, FB_USAGE, "--ranks cannot find %s", title(launcher));
        return fb_error_note(error,
                             "help: install Open MPI or MPICH, or set FLOATYBOAT_MPIRUN to a launcher's command");
    }
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        return fb_error(error, FB_USAGE, "--ranks cannot find this command's own file: %s", strerror(errno));
    launcher->self = format("%s", self);
    for (int i = 0; i < COUNT_OF(SETTINGS); i++) setenv(SETTINGS[i][0], SETTINGS[i][1], false);

    bool reads_stdin = false;
    for (int i = 1; i < options->words.count; i++) reads_stdin |= fb_argument_names_stdin(options->words.items[i]);
    launcher->folder = workspace_new(error);
    return launcher->folder && (!reads_stdin || copy_stdin(inside(launcher, "stdin"), error));
}

// A launcher does not pass descriptors on, even if the shell has put a file there.
static bool check_rereadable(const char *path, FbError *error) {
    struct stat status;
    bool is_descriptor = string_starts_with(path, "/dev/fd/") || string_starts_with(path, "/proc/self/") ||
                         string_starts_with(path, "/dev/std");
    if (!is_descriptor && stat(path, &status) == 0 && S_ISREG(status.st_mode)) return true;
    fb_error(error, FB_USAGE, "--ranks cannot use the pipe or device %s, since each run must read it again",
             fb_show_string(path).text);
    return fb_error_note(error, "help: save it to a file; one input may also come from standard input, as `-`");
}

bool launcher_take_inputs(Launcher *launcher, const Options *options, const FbInputs *inputs, FbError *error) {
    if (!launcher->folder) return true;
    PUSH(launcher->words, options->words.items[0]);
    for (int i = 1; i < options->words.count; i++) {
        const char *word = options->words.items[i];
        FbPathPart part = fb_inputs_path(inputs, i - 1);
        const char *path = format("%.*s", (int)part.length, word + part.start);
        if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0)
            word =
                format("%.*s%s%s", (int)part.start, word, inside(launcher, "stdin"), word + part.start + part.length);
        else if (part.length > 0 && !check_rereadable(path, error))
            return false;
        PUSH(launcher->words, word);
    }
    return check_rereadable(launcher->words.items[0], error);
}

void launcher_close(Launcher *launcher) {
    if (launcher->folder) workspace_remove(launcher->folder);
    launcher->folder = NULL;
}

// ---- One run

static CommandLine command_for(const Launcher *launcher, const Schedule *schedule, FbClass required) {
    CommandLine line = {0};
    for (int i = 0; i < launcher->command.count; i++) PUSH(line, launcher->command.items[i]);
    const char *start[] = {"-n", format("%d", schedule->ranks), launcher->self, "run"};
    for (int i = 0; i < COUNT_OF(start); i++) PUSH(line, start[i]);
    command_line_add_words(&line, schedule_flags(schedule, required));
    const char *end[] = {"--out", inside(launcher, "."), "--report", inside(launcher, "report.json"), "--"};
    for (int i = 0; i < COUNT_OF(end); i++) PUSH(line, end[i]);
    for (int i = 0; i < launcher->words.count; i++) PUSH(line, launcher->words.items[i]);
    return line;
}

static const char *next_line(const char *text) { return text + strcspn(text, "\n") + (strchr(text, '\n') != NULL); }

// The ranks' own error, or NULL. The program's warnings come before it, and the launcher's remarks after a rule.
static const char *diagnostic_in(const char *errors) {
    for (const char *start = errors; *start; start = next_line(start)) {
        const char *line = format("%.*s", (int)strcspn(start, "|\n"), start), *end = start;
        if (!string_starts_with(line, "error: ") && !strstr(line, ": error: ") && !strstr(line, ": error[")) continue;
        while (*end && !string_starts_with(end, "-----") && !string_starts_with(end, "=====")) end = next_line(end);
        return format("%.*s", (int)(end - start), start);
    }
    return NULL;
}

// Gives true if the run began and failed, as when a rank is killed, and false if it could not be tried.
static bool describe_failure(const Launcher *launcher, const Process *process, FbError *error) {
    enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127, LAUNCHER_FAILED = 255 };
    int status = process->status;
    const char *diagnostic = diagnostic_in(text_string(&process->errors));
    if (diagnostic && (status == FB_USAGE || status == FB_RUN_FAILED)) {
        error->status = (FbStatus)status;
        snprintf(error->message, sizeof error->message, "%.*s\n", FB_MESSAGE_SIZE - 2,
                 format("%.*s", (int)strlen(diagnostic) - 1, diagnostic));
        return status == FB_RUN_FAILED;
    }
    process_error(process, title(launcher), error);
    bool began = process->signal ||
                 (status > FB_USAGE && status != CANNOT_EXECUTE && status != NOT_FOUND && status != LAUNCHER_FAILED);
    error->status = began ? FB_RUN_FAILED : FB_USAGE;
    return began;
}

static bool read_report(const Launcher *launcher, FbReport *report, FbError *error) {
    // One rank reports no traffic.
    static const FbInput FIELDS[] = {{.name = "ranks", .type = FB_I64},
                                     {.name = "workers", .type = FB_I64},
                                     {.name = "host_kernels", .type = FB_I64},
                                     {.name = "messages", .type = FB_I64, .has_default = true},
                                     {.name = "bytes_sent", .type = FB_I64, .has_default = true},
                                     {.name = "seconds", .type = FB_F64}};
    const char *path = inside(launcher, "report.json");
    if (access(path, F_OK) != 0) {
        fb_error(error, FB_USAGE, "%s ended well, but the ranks left no report at %s", title(launcher), path);
        return fb_error_note(error, "help: if they run on other machines, set TMPDIR to a folder that all share");
    }
    FbProgram reader = {.path = path, .inputs = FIELDS, .input_count = COUNT_OF(FIELDS)};
    FbInputs *fields = fb_inputs_bind(&reader, 1, &path, error);
    if (!fields) return false;
    int64_t ranks = 0, workers = 0;
    void *places[COUNT_OF(FIELDS)] = {
        &ranks, &workers, &report->host_kernels, &report->messages, &report->bytes_sent, &report->seconds};
    for (int i = 0; i < COUNT_OF(FIELDS); i++) {
        const FbArray *field = &fb_inputs_arrays(fields)[i];
        if (field->data) memcpy(places[i], field->data, fb_array_bytes(field));
    }
    report->ranks = (int)ranks;
    report->workers = (int)workers;
    fb_inputs_free(fields);
    return true;
}

static const char *output_path(const Launcher *launcher, const FbOutput *output) {
    return inside(launcher, format("%s.npy", output->name));
}

static bool add_success(const Launcher *launcher, Trial trial, Findings *findings, FbError *error) {
    if (!read_report(launcher, &trial.report, error)) return false;
    int count = findings->program.output_count;
    FbInput *declared = NEW_ARRAY(FbInput, count + 1);
    const char **arguments = NEW_ARRAY(const char *, count + 1);
    for (int i = 0; i < count; i++) {
        const FbOutput *output = &findings->program.outputs[i];
        declared[i] = (FbInput){.name = output->name, .type = output->type, .rank = output->rank};
        arguments[i] = format("%s=%s", output->name, output_path(launcher, output));
    }
    FbProgram reader = {.path = findings->program.path, .inputs = declared, .input_count = count};
    FbInputs *outputs = fb_inputs_bind(&reader, count, arguments, error);
    bool ok = outputs && findings_add(findings, trial, fb_inputs_arrays(outputs), error);
    fb_inputs_free(outputs);
    return ok;
}

bool launcher_try(const Launcher *launcher, const Schedule *schedule, Findings *findings, FbError *error) {
    // A run that fails writes no report, so this much is taken on trust.
    FbReport asked = {.backend = "cpu", .device = "cpu", .workers = schedule->workers, .ranks = schedule->ranks};
    Trial trial = {*schedule, asked, schedule->processor, NULL};
    CommandLine line = command_for(launcher, schedule, findings->required);
    Process process;
    bool ok = false;
    if (process_run(&line, NULL, &process)) {
        ok = add_success(launcher, trial, findings, error);
    } else if (describe_failure(launcher, &process, error)) {
        trial.failure = error;
        ok = findings_add(findings, trial, NULL, error);
    }
    for (int i = 0; i < findings->program.output_count; i++)
        unlink(output_path(launcher, &findings->program.outputs[i]));
    unlink(inside(launcher, "report.json"));
    return ok;
}
