// Turns a library's arguments into a run's inputs. Numbers are used where they lie. Labels are copied, since numbering
// rewrites their codes.
#include "runtime/call.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool fb_call_inputs_new(FbCallInputs *inputs, const FbProgram *program) {
    size_t count = (size_t)program->input_count + 1;
    *inputs =
        (FbCallInputs){calloc(count, sizeof(FbArray)), calloc(count, sizeof(FbValue)), calloc(count, sizeof(FbLabels)),
                       calloc(count, sizeof(FbLabelColumn)), (FbLabels **)calloc(count, sizeof(FbLabels *))};
    return inputs->arrays && inputs->values && inputs->texts && inputs->columns && inputs->numberings;
}

void fb_call_inputs_free(FbCallInputs *inputs) {
    free(inputs->arrays);
    free(inputs->values);
    free(inputs->texts);
    free(inputs->columns);
    free((void *)inputs->numberings);
}

static bool take_array(const FbInput *input, const FbArgument *argument, FbArray *array, FbError *error) {
    static const uint64_t nothing;
    *array = (FbArray){.type = input->type, .rank = input->rank, .data = argument->data};
    if (!argument->data && input->has_default) return true;
    for (int axis = 0; axis < input->rank; axis++) array->lengths[axis] = argument->shape[axis];
    if (!argument->data) array->data = &nothing;
    if (!fb_input_check(input, array, error)) return false;

    if (!argument->data && fb_array_count(array) > 0) {
        return fb_error(error, FB_USAGE, "input `%s` has a null pointer for its data, but is not empty", input->name);
    }
    return ((uintptr_t)array->data & (uintptr_t)(fb_type_size(input->type) - 1)) == 0 ||
           fb_error(error, FB_USAGE, "the data of input `%s` is not aligned to %d bytes", input->name,
                    fb_type_size(input->type));
}

static bool check_texts(const FbInput *input, const floatyboat_labels *texts, FbError *error) {
    if (texts->count < 0 || texts->count > FB_MAX_INPUT_LENGTH) {
        return fb_error(error, FB_USAGE, "input `%s` cannot have %" PRId64 " texts", input->name, texts->count);
    }
    if (texts->count == 0) return true;
    if (!texts->starts || (!texts->bytes && texts->starts[texts->count] != 0)) {
        return fb_error(error, FB_USAGE, "the texts of input `%s` have a null pointer for their %s", input->name,
                        texts->starts ? "bytes" : "starts");
    }
    for (int64_t i = 0; i < texts->count; i++) {
        if (texts->starts[i] >= 0 && texts->starts[i + 1] >= texts->starts[i]) continue;
        return fb_error(error, FB_USAGE,
                        "text %" PRId64 " of input `%s` cannot run from byte %" PRId64 " to byte %" PRId64, i,
                        input->name, texts->starts[i], texts->starts[i + 1]);
    }
    return true;
}

static bool take_labels(FbCallInputs *inputs, const FbInput *input, int position, const floatyboat_labels *texts,
                        FbError *error) {
    if (!check_texts(input, texts, error)) return false;
    inputs->texts[position] = (FbLabels){texts->count, texts->starts, texts->bytes ? texts->bytes : ""};
    FbArray *array = &inputs->arrays[position];
    if (!array->data) return true;

    const int64_t *given = array->data;
    int64_t *codes = malloc(fb_array_bytes(array) + 1);
    if (!codes) return fb_error_no_memory(error);
    array->data = inputs->values[position].memory = codes;
    for (int64_t i = 0, count = fb_array_count(array), known = texts->count; i < count; i++) {
        codes[i] = given[i];
        if (codes[i] >= 0 && codes[i] < known) continue;
        return fb_error(error, FB_USAGE,
                        "element %" PRId64 " of input `%s` has the code %" PRId64 ", but its texts number %" PRId64, i,
                        input->name, codes[i], known);
    }
    return true;
}

static bool number_together(FbCallInputs *inputs, const FbProgram *program, int first, FbError *error) {
    int count = 0;
    for (int i = first; i < program->input_count; i++) {
        const FbArray *array = &inputs->arrays[i];
        if (!fb_is_numbered_with(&program->inputs[i], &program->inputs[first]) || !array->data) continue;
        const FbLabels *texts = program->inputs[i].source ? &inputs->values[i].labels.list : &inputs->texts[i];
        inputs->columns[count++] = (FbLabelColumn){texts, inputs->values[i].memory, fb_array_count(array)};
    }
    inputs->numberings[first] = fb_labels_number(inputs->columns, count, error);
    for (int i = first; i < program->input_count; i++) {
        if (fb_is_numbered_with(&program->inputs[i], &program->inputs[first])) {
            inputs->arrays[i].labels = inputs->numberings[first];
        }
    }
    return inputs->numberings[first] != NULL;
}

bool fb_call_inputs_take(FbCallInputs *inputs, const FbLibrary *library, const FbArgument *arguments, FbError *error) {
    const FbProgram *program = library->program;
    int count = fb_declared_count(program);
    for (int i = 0; i < count; i++) {
        const FbInput *input = &program->inputs[i];
        if (input->source) continue;
        if (!take_array(input, &arguments[i], &inputs->arrays[i], error)) return false;
        if (input->kind == FB_INPUT_LABELS && !take_labels(inputs, input, i, arguments[i].texts, error)) return false;
    }
    if (library->sources && !library->sources->read(program, inputs->values, error)) return false;
    for (int i = 0; i < count; i++) {
        if (program->inputs[i].source) inputs->arrays[i] = inputs->values[i].array;
    }
    for (int i = 0; i < count; i++) {
        bool is_due = program->inputs[i].kind == FB_INPUT_LABELS && !inputs->arrays[i].labels;
        if (is_due && !number_together(inputs, program, i, error)) return false;
    }
    return true;
}

void fb_call_inputs_drop(FbCallInputs *inputs, const FbLibrary *library) {
    for (int i = 0; i < library->program->input_count; i++) {
        const FbInput *input = &library->program->inputs[i];
        if (!input->source && input->kind != FB_INPUT_LABELS) continue;
        if (input->source) {
            library->sources->free(&inputs->values[i]);
        } else {
            free(inputs->values[i].memory);
        }
        inputs->values[i] = (FbValue){0};
        free(inputs->numberings[i]);
        inputs->numberings[i] = NULL;
    }
}
