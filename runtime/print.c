// Prints outputs as text, hex, JSON or CSV. All four gather small pieces in one buffer, since a call into stdio for
// each would cost more than formatting the numbers, and stop at the first write that fails.
#include "runtime/bits.h"
#include "runtime/format.h"
#include "runtime/run.h"

#include <errno.h>
#include <unistd.h>

enum { ABRIDGE_ABOVE = 1000, EDGE_ITEMS = 3 }; // as NumPy does

typedef struct {
    FILE *stream;
    FbFormat format;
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

static void put(Printer *printer, const char *text) {
    for (; *text; text++) {
        if (printer->used == sizeof printer->bytes) flush(printer);
        printer->bytes[printer->used++] = *text;
    }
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

// `row` counts the subarrays of this axis that come before this one.
static void put_nested(Printer *printer, const FbArray *array, int axis, int64_t row, bool abridged) {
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
        put_nested(printer, array, axis + 1, (int64_t)((uint64_t)row * (uint64_t)length + (uint64_t)i), abridged);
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

static void print_lines(Printer *printer, const FbProgram *program, const FbArray *outputs, bool abridge) {
    for (int i = 0; i < program->output_count; i++) {
        const FbArray *array = &outputs[i];
        bool abridged = abridge && is_long(array);
        put(printer, program->outputs[i].name);
        put(printer, " = ");
        put_nested(printer, array, 0, 0, abridged);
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
static void print_json(Printer *printer, const FbProgram *program, const FbArray *outputs) {
    put(printer, "{");
    for (int i = 0; i < program->output_count; i++) {
        put(printer, i == 0 ? "\n  \"" : ",\n  \"");
        put(printer, program->outputs[i].name);
        put(printer, "\": ");
        put_nested(printer, &outputs[i], 0, 0, false);
    }
    put(printer, program->output_count > 0 ? "\n}\n" : "}\n");
}

// In CSV the first axis runs down the rows, and the others are spread over columns.
static int64_t rows_of(const FbArray *array) { return array->rank == 0 ? 1 : array->lengths[0]; }

static int64_t columns_of(const FbArray *array) {
    FbArray row = *array;
    row.lengths[0] = 1;
    return fb_array_count(&row);
}

static void put_column_suffix(Printer *printer, const FbArray *array, int axis, int64_t column) {
    if (axis < 1) return;
    put_column_suffix(printer, array, axis - 1, column / array->lengths[axis]);
    put(printer, "_");
    put_count(printer, column % array->lengths[axis]);
}

// Row -1 is the header.
static void put_csv_row(Printer *printer, const FbProgram *program, const FbArray *outputs, int64_t row) {
    const char *separator = "";
    for (int i = 0; i < program->output_count; i++) {
        const FbArray *array = &outputs[i];
        int64_t columns = columns_of(array);
        for (int64_t column = 0; column < columns && !printer->failure; column++) {
            put(printer, separator);
            separator = ",";
            if (row < 0) {
                put(printer, program->outputs[i].name);
                put_column_suffix(printer, array, array->rank - 1, column);
            } else if (row < rows_of(array)) {
                put_element(printer, array, row * columns + column);
            }
        }
    }
    if (*separator) put(printer, "\n");
}

static void print_csv(Printer *printer, const FbProgram *program, const FbArray *outputs) {
    int64_t rows = 0;
    for (int i = 0; i < program->output_count; i++) {
        if (fb_array_count(&outputs[i]) > 0 && rows_of(&outputs[i]) > rows) rows = rows_of(&outputs[i]);
    }
    for (int64_t row = -1; row < rows && !printer->failure; row++) put_csv_row(printer, program, outputs, row);
}

bool fb_outputs_print(const FbProgram *program, const FbArray *outputs, FbFormat format, bool abridge, FILE *stream,
                      FbError *error) {
    Printer printer = {.stream = stream, .format = format};
    switch (format) {
    case FB_FORMAT_TEXT:
    case FB_FORMAT_HEX: print_lines(&printer, program, outputs, abridge); break;
    case FB_FORMAT_JSON: print_json(&printer, program, outputs); break;
    case FB_FORMAT_CSV: print_csv(&printer, program, outputs); break;
    }
    flush(&printer);
    if (!printer.failure && fflush(stream) != 0) printer.failure = errno ? errno : EIO;
    if (!printer.failure) return true;
    return fb_error(error, FB_RUN_FAILED, "cannot write the outputs: %s", strerror(printer.failure));
}

bool fb_outputs_deliver(const FbProgram *program, const FbArray *outputs, const FbOptions *options, FILE *stream,
                        FbError *error) {
    if (options->out) return fb_outputs_save(program, outputs, options->out, error);
    return fb_outputs_print(program, outputs, options->format, isatty(fileno(stream)), stream, error);
}
