// Prints outputs as text, hex, JSON or CSV. All four gather small pieces in one buffer, since a call into stdio for
// each would cost more than formatting the numbers, and stop at the first write that fails.
//
// An axis whose length is the `k` of some labels is shown with them: before each element in text, and in CSV as a
// column of their own or as the ends of the columns' names. A label is the user's text, so it is quoted unless it is a
// plain word, and neither a terminal nor a spreadsheet may act on it.
#include "runtime/bits.h"
#include "runtime/format.h"
#include "runtime/ranks/mpi.h"
#include "runtime/run.h"
#include "runtime/utf8.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { ABRIDGE_ABOVE = 1000, EDGE_ITEMS = 3 }; // as NumPy does

typedef struct {
    const FbProgram *program;
    const FbArray *inputs;
    FILE *stream;
    FbFormat format;
    bool is_terminal;
    int failure; // errno
    size_t used;
    char bytes[16384];
} Printer;

static void flush(Printer *printer) {
    if (!printer->failure && fwrite(printer->bytes, 1, printer->used, printer->stream) != printer->used) {
        printer->failure = errno ? errno : EIO;
    }
    printer->used = 0;
}

static void put_byte(Printer *printer, char byte) {
    if (printer->used == sizeof printer->bytes) flush(printer);
    printer->bytes[printer->used++] = byte;
}

static void put(Printer *printer, const char *text) {
    for (; *text; text++) put_byte(printer, *text);
}

static void put_bits(Printer *printer, FbType type, uint64_t bits) {
    if (sizeof printer->bytes - printer->used < FB_SCALAR_TEXT_SIZE) flush(printer);
    char *text = printer->bytes + printer->used;
    int length =
        printer->format == FB_FORMAT_HEX ? fb_format_hex(text, type, bits) : fb_format_scalar(text, type, bits);
    printer->used += (size_t)length;
}

static void put_count(Printer *printer, int64_t count) {
    char text[FB_SCALAR_TEXT_SIZE];
    fb_format_scalar(text, FB_I64, (uint64_t)count);
    put(printer, text);
}

static void put_element(Printer *printer, const FbArray *array, int64_t index) {
    FbType type = array->type;
    uint64_t bits = fb_bits_load(array->data, type, index);
    bool quoted = printer->format == FB_FORMAT_JSON && fb_is_float(type) &&
                  fb_bits_magnitude(type, bits) >= fb_bits_infinity(type);
    if (quoted) put(printer, "\"");
    put_bits(printer, type, bits);
    if (quoted) put(printer, "\"");
}

typedef struct {
    const char *at, *end;
} Label;

static Label label_of(const FbLabels *labels, int64_t code) {
    const char *text = fb_label_text(labels, code);
    return (Label){text, text + fb_label_length(labels, code)};
}

// The escape of a control character or a stray byte, or else the character itself. Takes it off the label.
static FbShown show_next(Label *label) {
    const char *start = label->at;
    fb_utf8_next(&label->at, label->end);
    return fb_show(start, (size_t)(label->at - start));
}

static bool is_plain_word(Label label) {
    bool is_plain = label.at < label.end;
    while (is_plain && label.at < label.end) {
        unsigned char first = (unsigned char)*label.at;
        if (first >= 0x80) {
            is_plain = show_next(&label).text[0] != '\\';
            continue;
        }
        is_plain = (unsigned)((first | 32) - 'a') < 26 || (unsigned)(first - '0') < 10 || first == '_' ||
                   first == '-' || first == '.';
        label.at++;
    }
    return is_plain;
}

static void put_raw(Printer *printer, Label label) {
    while (label.at < label.end) put_byte(printer, *label.at++);
}

// What stands between a label's quotes.
static void put_escaped(Printer *printer, Label label) {
    bool is_csv = printer->format == FB_FORMAT_CSV;
    while (label.at < label.end) {
        if (*label.at == '"' || (*label.at == '\\' && !is_csv)) put_byte(printer, is_csv ? '"' : '\\');
        if (is_csv && !printer->is_terminal) {
            put_byte(printer, *label.at++);
        } else {
            put(printer, show_next(&label).text);
        }
    }
}

// A spreadsheet may skip spaces first, and may take the signs' full-width forms for them.
static bool may_start_formula(Label label) {
    while (label.at < label.end) {
        uint32_t point = fb_utf8_next(&label.at, label.end);
        if (point > 0xff00 && point < 0xff5f) point -= 0xff00 - ' ';
        if (point != ' ') return point < ' ' || point == '=' || point == '+' || point == '-' || point == '@';
    }
    return false;
}

static void put_label(Printer *printer, Label label) {
    bool needs_mark = printer->format == FB_FORMAT_CSV && may_start_formula(label);
    if (!needs_mark && is_plain_word(label)) {
        put_raw(printer, label);
        return;
    }
    put(printer, needs_mark ? "\"'" : "\"");
    put_escaped(printer, label);
    put(printer, "\"");
}

// An output, and the labels of its axes.
typedef struct {
    const char *name;
    const FbArray *array;
    const FbLabels *labels[FB_MAX_RANK]; // NULL where it has none
    const char *key;   // in CSV, the input that names a column of labels just before this output's own, or NULL
    bool key_is_taken; // an output has that name too
} Shown;

static Shown shown_output(const Printer *printer, const FbArray *outputs, int position) {
    const FbOutput *output = &printer->program->outputs[position];
    Shown shown = {.name = output->name, .array = &outputs[position]};
    bool has_labels = printer->format == FB_FORMAT_TEXT || printer->format == FB_FORMAT_CSV;
    for (int axis = 0; has_labels && axis < shown.array->rank; axis++) {
        if (!output->numberings[axis]) continue;
        const FbLabels *labels = printer->inputs[fb_numbering_input(printer->program, output->numberings[axis])].labels;
        if (labels->count == shown.array->lengths[axis]) shown.labels[axis] = labels;
    }
    return shown;
}

// `row` counts the subarrays of this axis that come before this one.
static void put_nested(Printer *printer, const Shown *shown, int axis, int64_t row, bool abridged) {
    const FbArray *array = shown->array;
    if (axis == array->rank) {
        put_element(printer, array, row);
        return;
    }
    int64_t length = array->lengths[axis];
    put(printer, "[");
    for (int64_t i = 0; i < length && !printer->failure; i++) {
        if (i > 0) put(printer, ", ");
        if (abridged && i == EDGE_ITEMS && length - EDGE_ITEMS > i) {
            put(printer, "..., ");
            i = length - EDGE_ITEMS;
        }
        if (shown->labels[axis]) {
            put_label(printer, label_of(shown->labels[axis], i));
            put(printer, ": ");
        }
        put_nested(printer, shown, axis + 1, (int64_t)((uint64_t)row * (uint64_t)length + (uint64_t)i), abridged);
    }
    put(printer, "]");
}

// An empty array can be long too: it prints a pair of brackets for each of its rows.
static bool is_long(const FbArray *array) {
    int64_t items = 1;
    for (int axis = 0; axis < array->rank && items > 0; axis++) {
        if (array->lengths[axis] > ABRIDGE_ABOVE / items) return true;
        items *= array->lengths[axis];
    }
    return false;
}

static void print_lines(Printer *printer, const Shown *outputs, int count) {
    for (int i = 0; i < count; i++) {
        const FbArray *array = outputs[i].array;
        bool abridged = printer->is_terminal && is_long(array);
        put(printer, outputs[i].name);
        put(printer, " = ");
        put_nested(printer, &outputs[i], 0, 0, abridged);
        if (abridged) {
            put(printer, "  # ");
            put(printer, fb_type_name(array->type));
            for (int axis = 0; axis < array->rank; axis++) {
                put(printer, axis == 0 ? "[" : ", ");
                put_count(printer, array->lengths[axis]);
            }
            put(printer, "]");
        }
        put(printer, "\n");
    }
}

// Names are identifiers, which need no escapes here or in CSV.
static void print_json(Printer *printer, const Shown *outputs, int count) {
    put(printer, "{");
    for (int i = 0; i < count; i++) {
        put(printer, i == 0 ? "\n  \"" : ",\n  \"");
        put(printer, outputs[i].name);
        put(printer, "\": ");
        put_nested(printer, &outputs[i], 0, 0, false);
    }
    put(printer, count > 0 ? "\n}\n" : "}\n");
}

// In CSV the first axis runs down the rows, and the others are spread over columns.
static int64_t rows_of(const FbArray *array) { return array->rank == 0 ? 1 : array->lengths[0]; }

static int64_t columns_of(const FbArray *array) {
    FbArray row = *array;
    row.lengths[0] = 1;
    return fb_array_count(&row);
}

// The name starts with an identifier, so it is never a formula.
static void put_column_name(Printer *printer, const Shown *shown, int64_t column) {
    int64_t indices[FB_MAX_RANK];
    int rank = shown->array->rank;
    bool is_plain = true;
    for (int axis = rank - 1; axis > 0; column /= shown->array->lengths[axis--]) {
        indices[axis] = column % shown->array->lengths[axis];
        if (shown->labels[axis]) is_plain &= is_plain_word(label_of(shown->labels[axis], indices[axis]));
    }
    if (!is_plain) put(printer, "\"");
    put(printer, shown->name);
    for (int axis = 1; axis < rank; axis++) {
        put(printer, "_");
        if (shown->labels[axis]) {
            put_escaped(printer, label_of(shown->labels[axis], indices[axis]));
        } else {
            put_count(printer, indices[axis]);
        }
    }
    if (!is_plain) put(printer, "\"");
}

static void put_key(Printer *printer, const Shown *shown, int64_t row) {
    if (row < 0) {
        put(printer, shown->key);
        if (shown->key_is_taken) put(printer, " (label)");
    } else if (row < shown->labels[0]->count) {
        put_label(printer, label_of(shown->labels[0], row));
    }
}

// Row -1 is the header.
static void put_csv_row(Printer *printer, const Shown *outputs, int count, int64_t row) {
    const char *separator = "";
    for (const Shown *shown = outputs; shown < outputs + count; shown++) {
        int64_t columns = columns_of(shown->array);
        for (int64_t column = shown->key ? -1 : 0; column < columns && !printer->failure; column++) {
            put(printer, separator);
            separator = ",";
            if (column < 0) {
                put_key(printer, shown, row);
            } else if (row < 0) {
                put_column_name(printer, shown, column);
            } else if (row < rows_of(shown->array)) {
                put_element(printer, shown->array, row * columns + column);
            }
        }
    }
    if (*separator) put(printer, "\n");
}

// Outputs whose rows have the same labels share the column of them.
static void choose_key(const FbProgram *program, Shown *outputs, int position) {
    Shown *shown = &outputs[position];
    if (!shown->labels[0]) return;
    for (int i = 0; i < position; i++) {
        if (outputs[i].labels[0] == shown->labels[0]) return;
    }
    shown->key = program->inputs[fb_numbering_input(program, program->outputs[position].numberings[0])].name;
    for (int i = 0; i < program->output_count; i++) shown->key_is_taken |= strcmp(outputs[i].name, shown->key) == 0;
}

static void print_csv(Printer *printer, Shown *outputs, int count) {
    int64_t rows = 0;
    for (int i = 0; i < count; i++) {
        choose_key(printer->program, outputs, i);
        const FbArray *array = outputs[i].array;
        if ((fb_array_count(array) > 0 || outputs[i].key) && rows_of(array) > rows) rows = rows_of(array);
    }
    for (int64_t row = -1; row < rows && !printer->failure; row++) put_csv_row(printer, outputs, count, row);
}

bool fb_outputs_print(const FbProgram *program, const FbArray *inputs, const FbArray *outputs, FbFormat format,
                      bool is_terminal, FILE *stream, FbError *error) {
    Printer printer = {
        .program = program, .inputs = inputs, .stream = stream, .format = format, .is_terminal = is_terminal};
    int count = program->output_count;
    Shown *shown = calloc((size_t)count + 1, sizeof *shown);
    if (!shown) return fb_error_no_memory(error);
    for (int i = 0; i < count; i++) shown[i] = shown_output(&printer, outputs, i);
    switch (format) {
    case FB_FORMAT_TEXT:
    case FB_FORMAT_HEX: print_lines(&printer, shown, count); break;
    case FB_FORMAT_JSON: print_json(&printer, shown, count); break;
    case FB_FORMAT_CSV: print_csv(&printer, shown, count); break;
    }
    free(shown);
    flush(&printer);
    if (!printer.failure && fflush(stream) != 0) printer.failure = errno ? errno : EIO;
    if (!printer.failure) return true;
    return fb_error(error, FB_RUN_FAILED, "cannot write the outputs: %s", strerror(printer.failure));
}

bool fb_outputs_deliver(const FbProgram *program, const FbArray *inputs, const FbArray *outputs,
                        const FbOptions *options, FILE *stream, FbError *error) {
    if (options->out) return fb_outputs_save(program, outputs, options->out, error);
    bool is_terminal = isatty(fileno(stream)) && !fb_mpi_fakes_terminal();
    return fb_outputs_print(program, inputs, outputs, options->format, is_terminal, stream, error);
}
