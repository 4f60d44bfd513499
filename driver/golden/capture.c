// Takes a program through the same steps as `run`, and digests what goes into each. A failure keeps the digests so far,
// since they tell why a program that once ran no longer does.
//
// Ranks take the steps together, and agree after each that one may fail alone. Only the first rank's capture is whole.
#include "driver/golden/capture.h"

#include "driver/golden/escape.h"
#include "frontend/fingerprint.h"
#include "frontend/parse.h"
#include "ir/sites.h"
#include "runtime/ranks/deliver.h"
#include "runtime/ranks/lead.h"
#include "runtime/ranks/ranks.h"
#include "support/map.h"
#include "support/text.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static bool refuse_stream(const char *what, FbError *error) {
    fb_error(error, FB_USAGE, "%s cannot be recorded, since `test` could not read it again", what);
    return fb_error_note(error, "help: save it to a file, and name that");
}

// Even if the shell has put a file there, a descriptor will be something else next time.
static bool admit_file(Capture *capture, const char *path) {
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0)
        return refuse_stream("standard input", &capture->error);
    struct stat status;
    bool is_stream = stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
    if (is_stream || string_starts_with(path, "/dev/fd/") || string_starts_with(path, "/proc/self/fd/")) {
        return refuse_stream(format("the pipe or device %s", escape_name(path)), &capture->error);
    }
    PUSH(capture->files, path);
    return true;
}

// Only the binder can say where an argument's path is, and by then it would have waited for the terminal.
static bool refuse_standard_input(const Paths *words, FbError *error) {
    for (int i = 1; i < words->count; i++) {
        const char *word = words->items[i], *mark = word + strcspn(word, "=/:");
        const char *value = *mark == '=' ? mark + 1 : word;
        if (strcmp(value, "-") == 0 || string_starts_with(value, "-:")) return refuse_stream("standard input", error);
    }
    return true;
}

static void list_imports(Capture *capture, const Module *module, Map *seen) {
    for (int i = 0; i < module->statements.count; i++) {
        const Statement *statement = module->statements.items[i];
        if (statement->kind != STATEMENT_IMPORT || map_get(seen, statement->import.module)) continue;
        map_put(seen, statement->import.module, statement->import.module);
        PUSH(capture->files, statement->import.module->source->path);
        list_imports(capture, statement->import.module, seen);
    }
}

static const Source *read_program(Capture *capture, const char *path) {
    if (!admit_file(capture, path)) return NULL;
    const Source *source = source_read(path);
    if (!source) {
        const char *cause = strerror(errno);
        fb_error(&capture->error, FB_USAGE, "cannot read %s: %s", escape_name(path), cause);
    }
    return source;
}

static bool digest_program(Capture *capture, const Module *module) {
    list_imports(capture, module, &(Map){0});
    const char *text = fingerprint(module);
    return fb_digest(&(FbBytes){text, strlen(text)}, 1, &capture->record.program_digest) ||
           fb_error_no_memory(&capture->error);
}

// The binder stops at its first fault and says it only in words, so each source is tried by itself.
static void find_unfit_sources(Capture *capture, const FbProgram *program) {
    for (int i = 0; i < program->input_count; i++) {
        if (!program->inputs[i].source) continue;
        FbProgram alone = {.path = program->path, .inputs = &program->inputs[i], .input_count = 1};
        FbError error;
        FbInputs *inputs = fb_inputs_bind(&alone, 0, NULL, &error);
        if (!inputs) PUSH(capture->unfit_sources, intern(alone.inputs->name, strlen(alone.inputs->name)));
        fb_inputs_free(inputs);
    }
}

// With or without a column, any start of the path that ends at a colon may be the file.
static void list_source_file(Capture *capture, const char *path) {
    PUSH(capture->files, path);
    for (const char *colon = strchr(path, ':'); colon; colon = strchr(colon + 1, ':')) {
        PUSH(capture->files, format("%.*s", (int)(colon - path), path));
    }
}

static bool bind_inputs(Capture *capture, const Graph *graph, const Paths *words) {
    FbProgram program = describe_program(graph, &(Sites){0});
    for (int i = 0; i < program.input_count; i++) {
        if (program.inputs[i].source) list_source_file(capture, program.inputs[i].source->path);
    }
    capture->job.inputs = fb_inputs_bind(&program, words->count - 1, words->items + 1, &capture->error);
    if (!capture->job.inputs) {
        find_unfit_sources(capture, &program);
        return false;
    }
    for (int i = 1; i < words->count; i++) {
        FbPathPart part = fb_inputs_path(capture->job.inputs, i - 1);
        if (part.length == 0) continue;
        if (!admit_file(capture, format("%.*s", (int)part.length, words->items[i] + part.start))) return false;
    }
    return true;
}

// A large input that had to be converted is split. If a rank's files differ from the first's, so would its messages.
static bool gather_inputs(Capture *capture, const Graph *graph) {
    FbProgram program = describe_program(graph, &(Sites){0});
    const FbArray *arrays = fb_inputs_arrays(capture->job.inputs);
    FbError *error = &capture->error;
    Text layout = {0};
    for (int i = 0; i < program.input_count; i++)
        if (arrays[i].is_split) text_print(&layout, "%d %s\n", i, record_shape_text(&arrays[i]));
    FbDigest own = {0};
    bool ok = fb_digest(&(FbBytes){text_string(&layout), layout.length}, 1, &own);
    FbDigest first = own;
    if (!fb_ranks_announce(&first, sizeof first, error)) return false;
    ok = (ok || fb_error_no_memory(error)) &&
         (strcmp(own.hex, first.hex) == 0 || fb_error(error, FB_USAGE, "the input files are not those of rank 0"));
    if (!fb_ranks_concur(ok, error)) return false;
    for (int i = 0; i < program.input_count; i++)
        if (arrays[i].is_split && !fb_ranks_gather_array(&arrays[i], error)) return false;
    return true;
}

static bool digest_inputs(Capture *capture, const Graph *graph) {
    FbProgram program = describe_program(graph, &(Sites){0});
    const FbArray *arrays = fb_inputs_arrays(capture->job.inputs);
    for (int i = 0, count = fb_declared_count(&program); i < count; i++) {
        const FbInput *declared = &program.inputs[i];
        const FbArray *array = &arrays[i];
        RecordInput input = {.name = intern(declared->name, strlen(declared->name)),
                             .is_source = declared->source != NULL,
                             .is_default = !array->data,
                             .shape = *array};
        input.shape.data = NULL;
        input.shape.labels = NULL;
        if (array->data && !record_digest_array(array, &input.digest, &capture->error)) return false;
        PUSH(capture->record.inputs, input);
    }
    return true;
}

static void keep_outputs(Capture *capture) {
    const FbProgram *program = &capture->job.loaded.program;
    for (int i = 0; i < program->output_count; i++) {
        const FbOutput *declared = &program->outputs[i];
        RecordOutput output = {.name = intern(declared->name, strlen(declared->name)), .array.type = declared->type};
        if (declared->grounding != FB_READS_THE_MOMENT) {
            output.class = declared->class;
            output.array = fb_run_outputs(capture->job.run)[i];
            output.array.is_split = false; // it has been gathered
        }
        PUSH(capture->record.outputs, output);
    }
}

// As far as binding the inputs. NULL if a step fails.
static const Graph *prepare(Capture *capture, const Paths *words) {
    FbError *error = &capture->error;
    const Source *source = refuse_standard_input(words, error) ? read_program(capture, words->items[0]) : NULL;
    if (!source) return NULL;
    Module *module = parse(&capture->diagnostics, source);
    if (module && !digest_program(capture, module)) return NULL;

    capture->step = STEP_CHECK;
    const Graph *graph = module ? pipeline_check_module(&capture->diagnostics, module, capture->record.required) : NULL;
    if (!graph) {
        fb_error(error, diagnostics_status(&capture->diagnostics), "%s is not accepted", escape_name(words->items[0]));
        return NULL;
    }

    capture->step = STEP_BIND;
    return bind_inputs(capture, graph, words) ? graph : NULL;
}

static bool take_steps(Capture *capture, const Paths *words) {
    FbError *error = &capture->error;
    Job *job = &capture->job;
    const Graph *graph = prepare(capture, words);
    if (!fb_ranks_concur(graph != NULL, error) || !gather_inputs(capture, graph)) return false;
    if (!fb_ranks_concur(fb_ranks_own() > 0 || digest_inputs(capture, graph), error)) return false;

    capture->step = STEP_LOAD;
    if (!fb_ranks_concur(job_ready(job, graph, &job->options->run, error), error)) return false;

    capture->step = STEP_RUN;
    if (!job_execute(job, error) || (fb_ranks_count() > 1 && !fb_ranks_gather_outputs(job->run, error))) return false;

    capture->step = STEP_DONE;
    keep_outputs(capture);
    return true;
}

bool capture_run(Capture *capture, const Paths *words, FbClass required, const Options *schedule) {
    *capture = (Capture){.step = STEP_READ, .record.required = required, .job.options = schedule};
    return take_steps(capture, words) || fb_ranks_relay(&capture->error);
}

void capture_release(Capture *capture) { job_free(&capture->job); }
