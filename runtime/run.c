// Executes a program: shows it the inputs as buffers, calls its entry in the default floating-point mode, and keeps
// what it hands over as outputs.
#include "runtime/device/residence.h"
#include "runtime/machine.h"
#include "runtime/ranks/spread.h"

#include <fenv.h>
#include <inttypes.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

FbRun *fb_run_new(const FbProgram *program, const FbOptions *options, FbError *error) {
    FbOptions finished = *options;
    if (!fb_options_finish(&finished, error)) return NULL;
    if (finished.workers < 1 || finished.workers > FB_MAX_WORKERS || finished.grain < 0) {
        fb_error(error, FB_USAGE, "a run needs 1 to %d workers and a grain that is not negative", FB_MAX_WORKERS);
        return NULL;
    }

    FbRun *run = calloc(1, sizeof *run);
    if (run) {
        run->program = program;
        run->workers = finished.workers;
        run->grain = finished.grain;
        run->input_buffers = calloc((size_t)program->input_count + 1, sizeof *run->input_buffers);
        run->input_pieces = (FbBuffer **)calloc((size_t)program->input_count + 1, sizeof *run->input_pieces);
        run->spread = program->identity ? fb_spread_new() : NULL;
        run->outputs = calloc((size_t)program->output_count + 1, sizeof *run->outputs);
        run->string_codes = calloc((size_t)program->input_count + 1, sizeof *run->string_codes);
        run->output_buffers = (FbBuffer **)calloc((size_t)program->output_count + 1, sizeof *run->output_buffers);
    }
    if (!run || !run->input_buffers || !run->outputs || !run->output_buffers || !run->string_codes ||
        !run->input_pieces || (program->identity && !run->spread)) {
        fb_error_no_memory(error);
    } else {
        if (program->device) run->residence = fb_residence_new(program->device, options->keeps_inputs, error);
        if (run->residence || !program->device) return run;
    }
    fb_run_free(run);
    return NULL;
}

void fb_run_free(FbRun *run) {
    if (!run) return;
    fb_residence_free(run->residence);
    fb_pool_free(run->pool);
    fb_heap_clear(&run->heap);
    fb_spread_free(run->spread);
    free(run->input_buffers);
    free((void *)run->input_pieces);
    free(run->string_codes);
    free(run->outputs);
    free((void *)run->output_buffers);
    free(run);
}

void fb_run_schedule(FbRun *run, int workers, int64_t grain) {
    if (workers != run->workers) {
        fb_pool_free(run->pool);
        run->pool = NULL;
    }
    run->workers = workers;
    run->grain = grain;
}

// A library's caller makes its own arrays, so they are not taken on trust.
bool fb_input_check(const FbInput *input, const FbArray *array, FbError *error) {
    if (!array->data) return input->has_default || fb_error(error, FB_USAGE, "input `%s` was not given", input->name);
    if (array->type != input->type || array->rank != input->rank) {
        return fb_error(error, FB_USAGE, "input `%s` must be %s of rank %d", input->name, fb_type_name(input->type),
                        input->rank);
    }
    int64_t bytes = fb_type_size(array->type);
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t length = array->lengths[axis];
        if (length < 0 || length > FB_MAX_INPUT_LENGTH || __builtin_mul_overflow(bytes, length, &bytes)) {
            return fb_error(error, FB_USAGE, "input `%s` cannot have length %" PRId64 " on axis %d", input->name,
                            length, axis);
        }
    }
    return true;
}

static bool check_labels(const FbProgram *program, const FbArray *arrays, int position, FbError *error) {
    const FbInput *input = &program->inputs[position];
    const FbLabels *labels = arrays[position].labels;
    if (!labels || labels->count < 0 || labels->count > FB_MAX_INPUT_LENGTH) {
        return fb_error(error, FB_USAGE, "input `%s` needs the labels that its codes stand for", input->name);
    }
    int first = fb_numbering_input(program, input->numbering);
    return labels == arrays[first].labels ||
           fb_error(error, FB_USAGE, "inputs `%s` and `%s` must be numbered together, since both are `of %s`",
                    program->inputs[first].name, input->name, input->numbering);
}

static void look_up_string(FbRun *run, int position) {
    const FbInput *string = &run->program->inputs[position];
    const FbLabels *labels = run->inputs[fb_numbering_input(run->program, string->numbering)].labels;
    int64_t *code = &run->string_codes[position];
    *code = fb_labels_find(labels, string->name, strlen(string->name));
    run->input_buffers[position] = (FbBuffer){.data = code, .bytes = sizeof *code, .references = 1};
}

static bool take_inputs(FbRun *run, const FbArray *inputs, FbError *error) {
    static const alignas(64) uint64_t zero[8];
    run->inputs = inputs;
    for (int i = 0; i < run->program->input_count; i++) {
        const FbInput *input = &run->program->inputs[i];
        if (input->kind == FB_INPUT_STRING) {
            look_up_string(run, i);
            continue;
        }
        if (!fb_input_check(input, &inputs[i], error)) return false;
        if (input->kind == FB_INPUT_LABELS && !check_labels(run->program, inputs, i, error)) return false;
        run->input_buffers[i] = (FbBuffer){
            .data = (void *)(inputs[i].data ? inputs[i].data : zero),
            .bytes = inputs[i].data ? (int64_t)fb_array_bytes(&inputs[i]) : fb_type_size(input->type),
            .references = 1,
        };
        run->input_pieces[i] = run->spread && inputs[i].is_split ? fb_piece_of_input(run->spread, &inputs[i]) : NULL;
        if (run->spread && inputs[i].is_split && !run->input_pieces[i]) return fb_error_no_memory(error);
    }
    return true;
}

static bool make_canonical(FbTask *task, int64_t output) {
    FbArray *array = &task->run->outputs[output];
    FbBuffer **buffer = &task->run->output_buffers[output];
    // Of a whole output, only the first rank's is delivered.
    bool is_used = !task->run->spread || array->is_split || fb_ranks_own() == 0;
    if (fb_is_float(array->type) && is_used)
        *buffer = fb_nans_make_canonical(task, *buffer, array->type, fb_array_count(array));
    array->data = *buffer ? (*buffer)->data : NULL;
    return *buffer != NULL;
}

static void forget_outputs(FbRun *run) {
    for (int i = 0; i < run->program->output_count; i++) run->outputs[i].data = NULL;
}

// Takes back what the last execution left, and keeps its memory for this one.
static void reset(FbRun *run) {
    fb_heap_reclaim(&run->heap);
    forget_outputs(run);
    run->host = (FbTask){.run = run};
    run->launches = 0;
    run->is_pool_checked = false;
    run->seconds = 0;
    if (run->spread) fb_pieces_reclaim(run->spread, true);
}

// The part that is timed.
static bool call_entry(FbRun *run) {
    bool ok = !run->residence || fb_residence_begin(&run->host);
    int64_t start = fb_nanoseconds();
    ok = ok && run->program->entry(&run->host, run->program->context) == 0 &&
         (!run->residence || fb_residence_wait(&run->host));
    run->seconds = (double)(fb_nanoseconds() - start) / 1e9;
    return ok;
}

// Checks that each was handed over, and fetches a GPU's.
static bool collect_outputs(FbRun *run) {
    for (int i = 0; i < run->program->output_count; i++) {
        const void *data = run->outputs[i].data;
        if (!data) return false;
        if (run->residence && !(fb_bring_to_host(&run->host, data, false) && make_canonical(&run->host, i)))
            return false;
    }
    return true;
}

static bool compute(FbRun *run, FbError *error) {
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    bool ok = call_entry(run) && collect_outputs(run);
    if (run->residence) fb_residence_end(run);
    if (!ok && run->residence && run->host.failure.kind == FB_FAILURE_DEVICE)
        *error = run->residence->error;
    else if (!ok)
        fb_failure_describe(&run->host.failure, run->program, error);
    fesetenv(&callers);
    return ok;
}

// The ranks agree on whether all succeeded, and on the time.
static bool conclude_spread(FbRun *run, bool is_ok, FbError *error) {
    bool all_ok = fb_link_conclude(is_ok, run->seconds, error);
    run->spread->verdict = fb_link_last_verdict();
    run->seconds = run->spread->verdict.seconds;
    if (!all_ok) fb_pieces_reclaim(run->spread, false);
    return all_ok;
}

bool fb_run_execute(FbRun *run, const FbArray *inputs, FbError *error) {
    reset(run);
    if (!take_inputs(run, inputs, error)) return run->spread && fb_link_conclude(false, 0, error);
    if (run->spread && !fb_spread_begin(run, error)) return false;

    bool ok = compute(run, error);
    if (run->spread) ok = conclude_spread(run, ok, error);
    if (ok) return true;

    forget_outputs(run);
    fb_heap_clear(&run->heap);
    return false;
}

const FbArray *fb_run_outputs(const FbRun *run) { return run->outputs; }

FbReport fb_run_report(const FbRun *run) {
    const FbResidence *gpu = run->residence;
    return (FbReport){.backend = gpu ? gpu->device->driver->name : "cpu",
                      .device = gpu ? gpu->device->info.name : "cpu",
                      .device_kernels = gpu ? gpu->launches : 0,
                      .traffic = gpu ? gpu->traffic : (FbTraffic){0},
                      .workers = run->guest_workers ? run->guest_workers
                                 : run->pool        ? fb_pool_workers(run->pool)
                                                    : run->workers,
                      .ranks = run->spread ? fb_ranks_count() : 1,
                      .messages = run->spread ? run->spread->verdict.messages : 0,
                      .bytes_sent = run->spread ? run->spread->verdict.bytes : 0,
                      .host_kernels = run->launches,
                      .seconds = run->seconds};
}

int64_t fb_input_given(FbTask *task, int64_t input) { return task->run->inputs[input].data != NULL; }

int64_t fb_input_length(FbTask *task, int64_t input, int64_t axis) {
    const FbArray *array = &task->run->inputs[input];
    if (!array->data) return 0;
    // The axis after the last of a `labels` input is how a program asks for its `k`.
    return axis < array->rank ? array->lengths[axis] : array->labels->count;
}

FbBuffer *fb_input_buffer(FbTask *task, int64_t input) {
    FbBuffer *buffer =
        task->run->input_pieces[input] ? task->run->input_pieces[input] : &task->run->input_buffers[input];
    fb_buffer_retain(task, buffer);
    return buffer;
}

int32_t fb_output(FbTask *task, int64_t output, FbBuffer *buffer, const int64_t *lengths, int64_t canonical) {
    const FbOutput *declared = &task->run->program->outputs[output];
    FbArray array = {
        .type = declared->type, .rank = declared->rank, .is_split = task->run->spread && fb_split_piece(buffer)};
    for (int axis = 0; axis < array.rank; axis++) array.lengths[axis] = lengths[axis];
    array.data = buffer->data;
    task->run->outputs[output] = array;
    task->run->output_buffers[output] = buffer;
    return !canonical && !task->run->residence && !make_canonical(task, output);
}
