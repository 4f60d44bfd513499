// A call into a library. It borrows an idle caller, which is a run with its threads and spare buffers, and hands back a
// result that owns the outputs.
//
// Callers and freed results change hands by atomic exchange alone. With no lock, a fork at any moment leaves a child
// that can call: it merely never sees again the callers that other threads had borrowed.
#include "runtime/call.h"

#include "runtime/machine.h"
#include "runtime/task.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum {
    COPIED_BYTES = 2048, // an output up to this size is copied into the result's own block
    ALIGNMENT = alignof(max_align_t),
    KEPT_BYTES = 128 << 20, // of spare buffers by the first idle caller, half as much by each next, and by `freed`
};

typedef struct FbCaller {
    FbRun *run;
    FbCallInputs inputs;
} Caller;

// The small outputs, or the message, follow in the same block.
typedef struct FbResult {
    FbLibrary *library;
    FbBuffer *buffers; // the large outputs, linked by `next`
    int64_t held;      // their capacity
    int numbering_count;
    FbLabels *numberings[];
} Result;

static void caller_free(Caller *caller) {
    if (!caller) return;
    fb_run_free(caller->run);
    fb_call_inputs_free(&caller->inputs);
    free(caller);
}

static Caller *borrow(FbLibrary *library, const FbOptions *options, FbError *error) {
    for (int i = 0; i < FB_IDLE_CALLERS; i++) {
        Caller *caller = atomic_load(&library->idle[i]) ? atomic_exchange(&library->idle[i], NULL) : NULL;
        if (!caller) continue;
        fb_run_schedule(caller->run, options->workers, options->grain);
        return caller;
    }
    Caller *caller = calloc(1, sizeof *caller);
    if (caller && fb_call_inputs_new(&caller->inputs, library->program)) {
        caller->run = fb_run_new(library->program, options, error);
        if (caller->run) return caller;
    } else {
        fb_error_no_memory(error);
    }
    caller_free(caller);
    return NULL;
}

static void give_back(FbLibrary *library, Caller *caller) {
    fb_heap_reclaim(&caller->run->heap);
    for (int i = 0; i < FB_IDLE_CALLERS; i++) {
        if (atomic_load(&library->idle[i])) continue;
        fb_heap_shrink(&caller->run->heap, KEPT_BYTES >> i);
        Caller *none = NULL;
        if (atomic_compare_exchange_strong(&library->idle[i], &none, caller)) return;
    }
    caller_free(caller);
}

// With a heap, the buffers become its spares.
static void result_free(Result *result, FbHeap *heap) {
    if (!result) return;
    while (result->buffers) {
        FbBuffer *buffer = result->buffers;
        result->buffers = buffer->next;
        if (heap) fb_heap_adopt(heap, buffer);
        if (!heap) fb_buffer_destroy(buffer);
    }
    free(result);
}

// Fresh pages cost more than most kernels, so the last result to be freed lends its buffers to the next call.
void fb_call_free(void *storage) {
    Result *result = storage;
    if (!result) return;
    for (int i = 0; i < result->numbering_count; i++) free(result->numberings[i]);
    if (result->buffers && result->held <= KEPT_BYTES) result = atomic_exchange(&result->library->freed, result);
    result_free(result, NULL);
}

void fb_library_close(FbLibrary *library) {
    for (int i = 0; i < FB_IDLE_CALLERS; i++) caller_free(atomic_exchange(&library->idle[i], NULL));
    result_free(atomic_exchange(&library->freed, NULL), NULL);
}

static size_t aligned(size_t size) { return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT; }

// A buffer that is an input's or another output's too is copied. So is one that is mostly unused, as a mask's may be.
static void *take_output(FbRun *run, int output, Result *result) {
    FbBuffer *buffer = run->output_buffers[output];
    int64_t bytes = (int64_t)fb_array_bytes(&run->outputs[output]);
    if (buffer->references > 1 || buffer->capacity / 2 > bytes) {
        FbBuffer *copy = fb_buffer_new(&run->host, bytes, 1, -1);
        if (!copy) return NULL;
        memcpy(copy->data, buffer->data, (size_t)bytes);
        fb_buffer_release(&run->host, buffer);
        buffer = copy;
    }
    fb_heap_detach(&run->heap, buffer);
    buffer->next = result->buffers;
    result->buffers = buffer;
    result->held += buffer->capacity;
    return buffer->data;
}

static Result *gather_outputs(FbLibrary *library, FbRun *run, FbReturned *returned) {
    const FbProgram *program = library->program;
    size_t head = aligned(sizeof(Result) + (size_t)program->input_count * sizeof(FbLabels *)), size = head + 1;
    for (int i = 0; i < program->output_count; i++) {
        size_t bytes = fb_array_bytes(&run->outputs[i]);
        if (bytes <= COPIED_BYTES) size += aligned(bytes);
    }
    Result *result = malloc(size);
    if (!result) return NULL;
    *result = (Result){.library = library};

    char *room = (char *)result + head;
    for (int i = 0; i < program->output_count; i++) {
        const FbArray *output = &run->outputs[i];
        size_t bytes = fb_array_bytes(output);
        memcpy(returned[i].shape, output->lengths, sizeof returned[i].shape);
        returned[i].data = bytes > COPIED_BYTES ? take_output(run, i, result) : memcpy(room, output->data, bytes);
        if (bytes <= COPIED_BYTES) room += aligned(bytes);
        if (returned[i].data) continue;
        result_free(result, NULL);
        return NULL;
    }
    return result;
}

static void gather_labels(const FbProgram *program, FbCallInputs *inputs, floatyboat_labels *labels, Result *result) {
    for (int i = 0; i < program->input_count; i++) {
        if (program->inputs[i].kind != FB_INPUT_LABELS) continue;
        const FbLabels *texts = inputs->arrays[i].labels;
        labels[i] = (floatyboat_labels){texts->count, texts->starts, texts->bytes};
        if (inputs->numberings[i]) result->numberings[result->numbering_count++] = inputs->numberings[i];
        inputs->numberings[i] = NULL;
    }
}

// The processor and the cores are asked about once, since each takes longer than many whole calls.
static bool settle_options(FbLibrary *library, const floatyboat_options *given, FbOptions *options, FbError *error) {
    int cores = atomic_load(&library->cores);
    if (cores == 0) {
        if (!fb_processor_check(&library->processor, library->program->path, error)) return false;
        cores = fb_machine_cores();
        atomic_store(&library->cores, cores);
    }
    *options = given ? (FbOptions){.workers = given->workers, .grain = given->grain} : (FbOptions){0};
    if (options->workers < 0 || options->workers > FB_MAX_WORKERS) {
        return fb_error(error, FB_USAGE, "`workers` must be from 0 to %d, not %d", FB_MAX_WORKERS, options->workers);
    }
    if (options->grain < 0 || options->grain > FB_MAX_INPUT_LENGTH) {
        return fb_error(error, FB_USAGE, "`grain` must be from 0 to %" PRId64 ", not %" PRId64, FB_MAX_INPUT_LENGTH,
                        options->grain);
    }
    return fb_options_finish_with(options, cores, error);
}

static Result *call(FbLibrary *library, const FbArgument *arguments, const floatyboat_options *given,
                    FbReturned *returned, floatyboat_labels *labels, FbError *error) {
    FbOptions options;
    Caller *caller = settle_options(library, given, &options, error) ? borrow(library, &options, error) : NULL;
    if (!caller) return NULL;
    if (atomic_load(&library->freed)) result_free(atomic_exchange(&library->freed, NULL), &caller->run->heap);

    Result *result = NULL;
    if (fb_call_inputs_take(&caller->inputs, library, arguments, error) &&
        fb_run_execute(caller->run, caller->inputs.arrays, error)) {
        result = gather_outputs(library, caller->run, returned);
        if (result) gather_labels(library->program, &caller->inputs, labels, result);
        if (!result) fb_error_no_memory(error);
    }
    fb_call_inputs_drop(&caller->inputs, library);
    give_back(library, caller);
    return result;
}

int fb_call(FbLibrary *library, const FbArgument *arguments, const floatyboat_options *options, FbReturned *returned,
            floatyboat_labels *labels, const char **message, void **storage) {
    // A thread that was cancelled while it waited would take with it the stack that the workers are reading.
    int cancelling = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    FbError error;
    *storage = call(library, arguments, options, returned, labels, &error);
    pthread_setcancelstate(cancelling, &cancelling);
    if (*storage) return FLOATYBOAT_OK;

    size_t size = strlen(error.message) + 1;
    Result *result = calloc(1, sizeof(Result) + size);
    *storage = result;
    *message = result ? memcpy(result + 1, error.message, size) : "error: out of memory\n";
    return result ? (int)error.status : FLOATYBOAT_RUN_FAILED;
}
