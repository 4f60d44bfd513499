// Compares results as bytes, since even a NaN has one form in an output. Outputs of every class are compared, as the
// generator's approx ones have the same bits in any order.
#include "tests/random/results.h"

#include "runtime/format.h"
#include "support/memory.h"
#include "support/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

Loaded load_graph(const Graph *graph, Backend backend) {
    Loaded loaded;
    FbError error;
    if (!pipeline_load(&loaded, graph, backend, &error)) BUG("%s", error.message);
    return loaded;
}

FbRun *start_run(const Loaded *loaded, int workers, int grain) {
    FbError error;
    FbRun *run = fb_run_new(&loaded->program, &(FbOptions){.workers = workers, .grain = grain}, &error);
    if (!run) BUG("%s", error.message);
    return run;
}

Results results_of(const FbProgram *program, FbRun *run, const FbInputs *inputs) {
    FbError error;
    if (fb_run_execute(run, fb_inputs_arrays(inputs), &error)) return (Results){program, fb_run_outputs(run), NULL};
    return (Results){program, NULL, format("status %d, %s", error.status, error.message)};
}

static uint64_t bits_at(const FbArray *array, int64_t position) {
    uint64_t bits = 0;
    int size = fb_type_size(array->type);
    memcpy(&bits, (const char *)array->data + position * size, (size_t)size);
    return bits;
}

static const char *element_text(const FbArray *array, int64_t position) {
    char text[FB_SCALAR_TEXT_SIZE];
    fb_format_scalar(text, array->type, bits_at(array, position));
    return format("%s (0x%" PRIx64 ")", text, bits_at(array, position));
}

static const char *type_text(const FbArray *array) {
    Text text = {0};
    text_print(&text, "%s", fb_type_name(array->type));
    for (int axis = 0; axis < array->rank; axis++)
        text_print(&text, "%s%" PRId64 "%s", axis ? ", " : "[", array->lengths[axis],
                   axis + 1 < array->rank ? "" : "]");
    return text_string(&text);
}

static const char *array_difference(const char *name, const FbArray *expected, const FbArray *actual) {
    const char *type = type_text(expected);
    if (strcmp(type, type_text(actual)) != 0)
        return format("`%s` is %s, but on the reference %s\n", name, type_text(actual), type);
    if (memcmp(expected->data, actual->data, fb_array_bytes(expected)) == 0) return NULL;

    int64_t first = 0, count = 0;
    for (int64_t i = fb_array_count(expected) - 1; i >= 0; i--)
        if (bits_at(expected, i) != bits_at(actual, i)) first = i, count++;
    return format("`%s`, %s, differs in %" PRId64 " elements; element %" PRId64 " is %s, but on the reference %s\n",
                  name, type, count, first, element_text(actual, first), element_text(expected, first));
}

const char *results_difference(Results expected, Results actual) {
    if (expected.failure || actual.failure) {
        if (expected.failure && actual.failure && strcmp(expected.failure, actual.failure) == 0) return NULL;
        return format("it ends with %sbut the reference with %s", actual.failure ? actual.failure : "success,\n",
                      expected.failure ? expected.failure : "success\n");
    }
    for (int i = 0; i < expected.program->output_count; i++) {
        const char *name = expected.program->outputs[i].name;
        const char *difference = array_difference(name, &expected.outputs[i], &actual.outputs[i]);
        if (difference) return difference;
    }
    return NULL;
}

bool results_differ_in_class(Results expected, Results actual, bool is_approx) {
    if (expected.failure || actual.failure || expected.program->output_count != actual.program->output_count)
        return false;
    for (int i = 0; i < expected.program->output_count; i++) {
        const FbOutput *output = &expected.program->outputs[i];
        if ((output->class == FB_CLASS_APPROX) != is_approx) continue;
        if (array_difference(output->name, &expected.outputs[i], &actual.outputs[i])) return true;
    }
    return false;
}

static bool is_all_nan(const FbArray *array) {
    for (int64_t i = 0; i < fb_array_count(array); i++)
        if (array->type == FB_F32 ? !isnan(((const float *)array->data)[i]) : !isnan(((const double *)array->data)[i]))
            return false;
    return true;
}

void results_count_nans(Results results, int *floats, int *nans) {
    for (int i = 0; !results.failure && i < results.program->output_count; i++) {
        const FbArray *array = &results.outputs[i];
        if (!fb_is_float(array->type) || fb_array_count(array) == 0) continue;
        ++*floats;
        *nans += is_all_nan(array);
    }
}
