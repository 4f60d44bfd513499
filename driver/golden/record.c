// Writes a record's text, and the digests of arrays that go in it. Each line says one thing and nothing in it depends
// on the time or the machine, so that a diff shows just what changed.
#include "driver/golden/record.h"

#include "driver/golden/escape.h"
#include "runtime/bits.h"
#include "runtime/format.h"
#include "runtime/input/value.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { VALUES_ON_A_LINE = 8 };

const char *record_literal(const char *argument) {
    static const char SPACES[] = " \t\r\n";
    const char *value = argument + strcspn(argument, "=") + 1, *end = argument + strlen(argument);
    if (fb_is_literal(value, FB_INPUT_LABELS)) return argument;
    Text text = {0};
    text_print(&text, "%.*s'", (int)(value - argument), argument);
    while (strchr(SPACES, end[-1])) end--;
    for (value += strspn(value, SPACES); value < end; value++)
        text_print(&text, "%s%c", *value == '\'' || *value == '\\' ? "\\" : "", *value);
    text_print(&text, "'");
    return text_string(&text);
}

const char *record_class_name(FbClass class) { return class == FB_CLASS_NONE ? "unrepeatable" : fb_class_name(class); }

const char *record_shape_text(const FbArray *array) {
    Text text = {0};
    text_print(&text, "%s", fb_type_name(array->type));
    for (int axis = 0; axis < array->rank; axis++) {
        text_print(&text, "%c%" PRId64, axis == 0 ? '[' : ',', array->lengths[axis]);
    }
    if (array->rank > 0) text_print(&text, "]");
    return text_string(&text);
}

uint64_t record_element(const FbArray *array, int64_t index) {
    uint64_t bits = fb_bits_load(array->data, array->type, index);
    return fb_is_float(array->type) && fb_bits_is_nan(array->type, bits) ? fb_bits_nan(array->type) : bits;
}

static bool is_canonical(const FbArray *array) {
    int64_t count = fb_is_float(array->type) ? fb_array_count(array) : 0;
    for (int64_t i = 0; i < count; i++) {
        if (record_element(array, i) != fb_bits_load(array->data, array->type, i)) return false;
    }
    return true;
}

bool record_digest_array(const FbArray *array, FbDigest *digest, FbError *error) {
    void *copy = NULL;
    if (!is_canonical(array)) {
        copy = malloc(fb_array_bytes(array));
        if (!copy) return fb_error_no_memory(error);
        int64_t count = fb_array_count(array);
        for (int64_t i = 0; i < count; i++) fb_bits_store(copy, array->type, i, record_element(array, i));
    }
    const char *heading = format("%s\n", record_shape_text(array));
    FbBytes pieces[5] = {{heading, strlen(heading)}, {copy ? copy : array->data, fb_array_bytes(array)}};
    const FbLabels *labels = array->labels;
    if (labels) {
        pieces[2] = (FbBytes){&labels->count, sizeof labels->count};
        pieces[3] = (FbBytes){labels->starts + 1, (size_t)labels->count * sizeof *labels->starts};
        pieces[4] = (FbBytes){labels->bytes, (size_t)labels->starts[labels->count]};
    }
    bool ok = fb_digest(pieces, labels ? COUNT_OF(pieces) : 2, digest);
    free(copy);
    return ok || fb_error_no_memory(error);
}

static void print_argument(Text *text, const RecordArgument *argument) {
    text_print(text, "argument");
    if (argument->before[0]) text_print(text, " %s", escape_quoted(argument->before));
    if (argument->path) text_print(text, " path %s", escape_quoted(argument->path));
    if (argument->path && argument->after[0]) text_print(text, " %s", escape_quoted(argument->after));
    text_print(text, "\n");
}

static void print_input(Text *text, const RecordInput *input) {
    text_print(text, "%s %s ", input->is_source ? "source" : "input", input->name);
    if (input->is_default) {
        text_print(text, "default\n");
    } else {
        text_print(text, "%s sha256:%s\n", record_shape_text(&input->shape), input->digest.hex);
    }
}

// A vector has a line for each element, and a higher rank starts one for each row.
static void print_elements(Text *text, const FbArray *array) {
    int64_t row = array->rank > 1 ? array->lengths[array->rank - 1] : 1;
    for (int64_t i = 0; i < fb_array_count(array); i++) {
        char element[FB_SCALAR_TEXT_SIZE];
        fb_format_scalar(element, array->type, record_element(array, i));
        text_print(text, "%s%s", array->rank > 0 && i % row % VALUES_ON_A_LINE == 0 ? "\n  " : " ", element);
    }
}

static void print_output(Text *text, const RecordOutput *output) {
    text_print(text, "output %s %s %s", output->name, record_class_name(output->class),
               record_shape_text(&output->array));
    if (output->file) {
        text_print(text, " in %s sha256:%s", escape_quoted(output->file), output->digest.hex);
    } else if (output->class != FB_CLASS_NONE) {
        text_print(text, " =");
        print_elements(text, &output->array);
    }
    text_print(text, "\n");
}

const char *record_text(const Record *record) {
    Text text = {0};
    text_print(&text, "floatyboat golden version %d\n", RECORD_VERSION);
    text_print(&text, "program %s sha256:%s\n", escape_quoted(record->program), record->program_digest.hex);
    for (int i = 0; i < record->arguments.count; i++) print_argument(&text, &record->arguments.items[i]);
    if (record->required != FB_CLASS_NONE) text_print(&text, "require %s\n", fb_class_name(record->required));
    if (record->has_tolerance) {
        char tolerance[FB_SCALAR_TEXT_SIZE];
        fb_format_f64(tolerance, record->tolerance);
        text_print(&text, "tolerance %s\n", tolerance);
    }
    if (record->inputs.count > 0) text_print(&text, "\n");
    for (int i = 0; i < record->inputs.count; i++) print_input(&text, &record->inputs.items[i]);
    text_print(&text, "\n");
    for (int i = 0; i < record->outputs.count; i++) print_output(&text, &record->outputs.items[i]);
    text_print(&text, "end\n");
    return text_string(&text);
}
