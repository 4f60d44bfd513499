// Turns cells into an input's elements: numbers, labels or dates.
//
// A file is read once, so a cell whose meaning depends on later ones waits for them. 1.234 and 1,234 wait until their
// column shows its decimal mark, as 0.5 or 1.234,5 does. If it never does, the other columns and the separator are
// asked, and if they cannot tell, the user is.
#include "runtime/input/column.h"

#include "runtime/input/number.h"
#include "runtime/input/short_number.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define SAVE_AS_UTF8 "help: save the file as UTF-8 (in Excel, as \"CSV UTF-8\")"

// A waiting number's code is twice its digits, plus one for a comma. No such number is 0, which marks the others.
static const FbInput code_input = {.name = "numbers that wait for their decimal mark", .type = FB_I32, .rank = 1};

bool fb_column_start(FbColumn *column, const FbTable *table, const FbRequest *request, FbError *error) {
    bool whole = request->member == FB_WHOLE_FILE;
    *column = (FbColumn){.input = request->input,
                         .value = request->value,
                         .first = whole ? table->dialect.index != FB_INDEX_NONE : request->member,
                         .last = whole ? table->dialect.columns - 1 : request->member,
                         .is_headed = !whole || table->dialect.first_row == FB_FIRST_ROW_NAMES,
                         .mark = FB_NO_MARK};
    return fb_value_start(column->value, column->input, 0, error);
}

void fb_column_free(FbColumn *column) { fb_value_free(&column->waiting); }

static FbWitness witness(const FbTable *table, int index) {
    const FbCell *cell = &table->rows.cells[index];
    return (FbWitness){fb_rows_line_of(&table->rows, cell), index, fb_show(cell->text, cell->length)};
}

static bool error_at(const FbColumn *column, const FbTable *table, int64_t line, int index, const char *message,
                     FbError *error) {
    const FbFile *file = table->file;
    if (index < 0) return fb_error_in(error, file->name, line, "%s", message);
    if (!column->is_headed || !*file->members[index]) {
        return fb_error_in(error, file->name, line, "column %d: %s", index + 1, message);
    }
    return fb_error_in(error, file->name, line, "column `%s`: %s", fb_show_string(file->members[index]).text, message);
}

static bool complain(const FbColumn *column, const FbTable *table, FbWitness cell, const char *complaint,
                     FbError *error) {
    char message[512];
    snprintf(message, sizeof message, *cell.text.text ? "`%s` %s" : "an empty cell%s %s", cell.text.text, complaint);
    return error_at(column, table, cell.line, cell.column, message, error);
}

static bool explain_malformed(const FbColumn *column, const FbTable *table, const FbCell *cell, FbError *error) {
    const FbInput *input = column->input;
    const char *last = cell->text + cell->length - 1;
    FbCellKind kind = fb_cell_kind(cell);
    if (kind == FB_CELL_DATE || (kind == FB_CELL_NAME && table->dialect.holds_text)) {
        return fb_error_note(error, "help: to read %s, declare %s `%s` as %s", kind == FB_CELL_DATE ? "dates" : "text",
                             fb_input_noun(input), input->name, kind == FB_CELL_DATE ? "date[n]" : "labels[n] of k");
    }
    if (kind == FB_CELL_NAME && column->first < column->last && column->value->count <= column->last - column->first) {
        return fb_error_note(error, "help: a matrix takes every column, so remove those of text, or declare a vector "
                                    "for each column that is wanted");
    }
    if (kind == FB_CELL_SPOILT && (*last == ')' || *last == '-')) {
        return fb_error_note(error, "help: write a negative number with a minus sign before it");
    }
    if (kind == FB_CELL_NAME || *cell->text == '#') {
        return fb_error_note(error, "help: write a missing value as NA, which a float input reads as NaN");
    }
    return fb_error_note(error, "help: write the number alone, as in 1234.5, with no unit, currency or percent sign");
}

static bool read_missing(FbColumn *column, const FbTable *table, int index, FbError *error) {
    const FbInput *input = column->input;
    if (fb_is_float(input->type)) return fb_value_append(column->value, input, fb_bits_nan(input->type), error);
    bool is_date = input->kind == FB_INPUT_DATES;
    char complaint[64];
    snprintf(complaint, sizeof complaint, "is a missing value, which %s cannot hold",
             is_date ? "a date" : fb_type_name(input->type));
    complain(column, table, witness(table, index), complaint, error);
    if (is_date) return fb_error_note(error, "help: fill it in, or remove the row");
    return fb_error_note(error, "help: declare %s `%s` as f64 to read it as NaN", fb_input_noun(input), input->name);
}

static FbNumberStatus read_code(int32_t code, FbMarks decimal, FbType type, uint64_t *bits) {
    bool is_decimal = decimal == (code & 1 ? FB_COMMA : FB_POINT);
    FbShortNumber number = {code < 0, (uint32_t)abs(code - (code & 1)) / 2, .decimals = is_decimal ? 3 : 0};
    if (fb_is_float(type)) {
        *bits = fb_short_number_bits(&number, type);
        return FB_NUMBER_OK;
    }
    if (is_decimal && number.digits % 1000 != 0) return FB_NUMBER_NOT_WHOLE;
    bool fits = fb_bits_from_integer(type, number.negative, is_decimal ? number.digits / 1000 : number.digits, bits);
    return fits ? FB_NUMBER_OK : FB_NUMBER_OUT_OF_RANGE;
}

static bool wait_for_mark(FbColumn *column, FbTable *table, int index, int32_t code, FbError *error) {
    if (!column->waiting_marks) {
        if (!fb_value_start(&column->waiting, &code_input, 0, error)) return false;
        column->waiting_from = column->value->count;
        column->first_waiting = witness(table, index);
        table->undecided++;
    }
    column->waiting_marks |= code & 1 ? FB_COMMA : FB_POINT;
    table->commas_wait |= code & 1;
    for (FbMarks mark = FB_POINT; mark <= FB_COMMA && !fb_is_float(column->input->type); mark++) {
        uint64_t bits = 0;
        FbWitness *unfit = &column->unfit[mark == FB_COMMA];
        if (!unfit->line && read_code(code, mark, column->input->type, &bits)) *unfit = witness(table, index);
    }
    while (column->waiting_from + column->waiting.count < column->value->count) {
        if (!fb_value_append(&column->waiting, &code_input, 0, error)) return false;
    }
    return fb_value_append(&column->waiting, &code_input, (uint32_t)code, error) &&
           fb_value_append(column->value, column->input, 0, error);
}

static bool set_mark(FbColumn *column, FbTable *table, FbMarks mark, FbError *error) {
    column->mark = mark == FB_COMMA ? ',' : '.';
    const int32_t *codes = column->waiting.memory;
    FbType type = column->input->type;
    for (int64_t i = 0; i < column->waiting.count; i++) {
        if (codes[i] == 0) continue;
        uint64_t bits = 0;
        FbNumberStatus status = read_code(codes[i], mark, type, &bits);
        if (status != FB_NUMBER_OK) {
            return complain(column, table, column->unfit[mark == FB_COMMA], fb_number_complaint(status, type).text,
                            error);
        }
        fb_bits_store(column->value->memory, type, column->waiting_from + i, bits);
    }
    table->undecided -= column->waiting_marks != 0;
    column->waiting_marks = 0;
    fb_value_free(&column->waiting);
    return true;
}

static bool marks_disagree(const FbColumn *column, const FbTable *table, int index, FbError *error) {
    char complaint[256];
    bool point = column->mark == '.';
    snprintf(complaint, sizeof complaint, "needs a decimal %s, but `%s` on line %" PRId64 " needs a decimal %s",
             point ? "comma" : "point", column->mark_witness.text.text, column->mark_witness.line,
             point ? "point" : "comma");
    complain(column, table, witness(table, index), complaint, error);
    return fb_error_note(error, "help: write all of these numbers in one way");
}

// One that is not plain digits with the column's mark. `status` is what reading it so gave.
__attribute__((noinline)) static bool read_other_number(FbColumn *column, FbTable *table, int index,
                                                        FbNumberStatus status, FbError *error) {
    FbCell cell = table->rows.cells[index];
    if (cell.length > 0 && (cell.text[0] | cell.text[cell.length - 1]) & 0x80) cell = fb_cell_trimmed(&cell);
    if (fb_cell_is_missing(&cell)) return read_missing(column, table, index, error);

    FbType type = column->input->type;
    FbMarks known = column->mark == '.' ? FB_POINT : column->mark == ',' ? FB_COMMA : FB_EITHER_MARK;
    FbNumeral numeral;
    uint64_t bits = 0;
    if (!fb_cell_numeral(&cell, &numeral)) {
        // It may just be too long for a numeral.
        FbMarks own = memchr(cell.text, ',', cell.length) ? FB_COMMA : FB_POINT;
        if (own & known)
            status = fb_number_parse_marked(cell.text, cell.length, own == FB_COMMA ? ',' : '.', type, &bits);
    } else if (numeral.open_mark) {
        int32_t code = 2 * numeral.digits + (numeral.open_mark == FB_COMMA);
        if (known == FB_EITHER_MARK) return wait_for_mark(column, table, index, code, error);
        status = read_code(code, known, type, &bits);
    } else {
        if (!(numeral.marks & known)) return marks_disagree(column, table, index, error);
        if (known == FB_EITHER_MARK && numeral.marks != FB_EITHER_MARK) {
            column->mark_witness = witness(table, index);
            if (!set_mark(column, table, numeral.marks, error)) return false;
        }
        status = fb_number_parse(numeral.plain, numeral.length, type, &bits);
    }
    if (status == FB_NUMBER_OK) return fb_value_append(column->value, column->input, bits, error);
    complain(column, table, witness(table, index), fb_number_complaint(status, type).text, error);
    return status == FB_NUMBER_MALFORMED && explain_malformed(column, table, &cell, error);
}

static bool read_number(FbColumn *column, FbTable *table, int index, FbError *error) {
    const FbCell *cell = &table->rows.cells[index];
    const FbInput *input = column->input;
    uint64_t bits = 0;
    FbShortNumber number;
    if (fb_short_number(cell->text, cell->length, &number)) {
        if (fb_is_float(input->type) && (number.mark == column->mark || !number.mark)) {
            return fb_value_append(column->value, input, fb_short_number_bits(&number, input->type), error);
        }
        if (!number.mark && fb_bits_from_integer(input->type, number.negative, number.digits, &bits)) {
            return fb_value_append(column->value, input, bits, error);
        }
        if (number.is_open && column->mark == FB_NO_MARK) {
            int32_t code = (number.negative ? -2 : 2) * (int32_t)number.digits + (number.mark == ',');
            return wait_for_mark(column, table, index, code, error);
        }
    }
    FbNumberStatus status = fb_number_parse_marked(cell->text, cell->length, column->mark, column->input->type, &bits);
    if (status != FB_NUMBER_OK) return read_other_number(column, table, index, status, error);
    return fb_value_append(column->value, column->input, bits, error);
}

bool fb_table_decode(FbTable *table, const FbCell *cell, FbCell *decoded, FbTextKind *kind, FbError *error) {
    if (table->scratch_size <= 4 * cell->length) {
        free(table->scratch);
        table->scratch_size = 4 * cell->length + 256;
        table->scratch = malloc(table->scratch_size);
        if (!table->scratch) return fb_error_no_memory(error);
    }
    *decoded = (FbCell){table->scratch, fb_cell_unquote(cell, table->scratch), false};
    *kind = fb_text_kind(decoded->text, decoded->length);
    if (*kind == FB_TEXT_WESTERN || *kind == FB_TEXT_FOREIGN) {
        char *converted = table->scratch + cell->length;
        int64_t length = fb_western_to_utf8(decoded->text, decoded->length, converted, error);
        if (length < 0) return false;
        *decoded = (FbCell){converted, (size_t)length, false};
    }
    if (*kind != FB_TEXT_ASCII) *decoded = fb_cell_trimmed(decoded);
    return true;
}

// Windows-1252 can pass for UTF-8 in a short text, and damaged UTF-8 for Windows-1252, so all labels must agree.
static bool check_encoding(const FbColumn *column, FbTable *table, int index, FbTextKind kind, FbError *error) {
    FbWitness *own = kind == FB_TEXT_UTF8 ? &table->utf8 : &table->western;
    if (kind == FB_TEXT_ASCII || (own->line && kind != FB_TEXT_FOREIGN)) return true;
    *own = witness(table, index);

    char complaint[256] = "is neither UTF-8 nor Windows-1252";
    if (kind != FB_TEXT_UTF8 && table->file->is_unicode) {
        snprintf(complaint, sizeof complaint, "is not UTF-8, though the file starts with its byte-order mark");
    } else if (table->utf8.line && table->western.line) {
        snprintf(complaint, sizeof complaint, "is not UTF-8, but `%s` on line %" PRId64 " is", table->utf8.text.text,
                 table->utf8.line);
    } else if (kind != FB_TEXT_FOREIGN) {
        return true;
    }
    complain(column, table, table->western, complaint, error);
    return fb_error_note(error, SAVE_AS_UTF8);
}

// Whether it is ASCII with no quote and no control character. The window's padding lets it read whole words.
static bool is_plain_text(const FbCell *cell) {
    const uint64_t ones = FB_EACH_BYTE;
    for (size_t i = 0; i < cell->length; i += 8) {
        uint64_t word = fb_bits_load(cell->text + i, FB_U64, 0);
        uint64_t odd = (word | (word - ones * ' ') | ((word ^ ones * '"') - ones)) & ones << 7;
        if (odd && i + (size_t)__builtin_ctzll(odd) / 8 < cell->length) return false;
    }
    return true;
}

static bool read_label(FbColumn *column, FbTable *table, int index, FbError *error) {
    const FbCell *cell = &table->rows.cells[index];
    FbCell label = *cell;
    if (!is_plain_text(cell)) {
        if (memchr(cell->text, '\0', cell->length)) {
            complain(column, table, witness(table, index), "has a zero byte, which is not text", error);
            return fb_error_note(error, SAVE_AS_UTF8);
        }
        FbTextKind kind = FB_TEXT_ASCII;
        if (!fb_table_decode(table, cell, &label, &kind, error)) return false;
        if (!check_encoding(column, table, index, kind, error)) return false;
    }
    return fb_value_append_label(column->value, column->input, label.text, label.length, error);
}

static bool date_error(const FbColumn *column, const FbTable *table, int index, const FbDateFault *fault,
                       FbError *error) {
    error_at(column, table, fault->place, index, fault->message, error);
    return fb_error_note(error, "help: %s", fault->remedy);
}

__attribute__((noinline)) static bool read_date(FbColumn *column, FbTable *table, int index, FbError *error) {
    const FbCell *cell = &table->rows.cells[index];
    int64_t element = 0;
    FbDateFault fault;
    if (fb_dates_add(&column->dates, cell->text, cell->length, fb_rows_line_of(&table->rows, cell), &element, &fault)) {
        return fb_value_append(column->value, column->input, (uint64_t)element, error);
    }
    if (fb_cell_is_missing(cell)) return read_missing(column, table, index, error);
    return date_error(column, table, index, &fault, error);
}

// Looking at every cell is slow, so it is done only while a column waits and no other has shown a mark. Unless there
// are semicolons, a point is taken for decimal anyway, so only a row with a comma in a cell could change that.
void fb_table_watch_marks(FbTable *table) {
    const FbRows *rows = &table->rows;
    if (table->dialect.decimal_marks) return;
    if (table->commas_wait || rows->separator == ';' ||
        memchr(rows->start, rows->separator == ',' ? '"' : ',', (size_t)(rows->at - rows->start))) {
        table->dialect.decimal_marks = fb_rows_decimal_marks(rows);
    }
}

bool fb_column_read(FbColumn *column, FbTable *table, FbError *error) {
    bool ok = true;
    for (int index = column->first; ok && index <= column->last; index++) {
        switch (column->input->kind) {
        case FB_INPUT_NUMBERS: ok = read_number(column, table, index, error); break;
        case FB_INPUT_STRING:
        case FB_INPUT_LABELS: ok = read_label(column, table, index, error); break;
        case FB_INPUT_DATES: ok = read_date(column, table, index, error); break;
        }
    }
    return ok;
}

// As 987 beside 1,234. Waiting elements are 0 so far.
static bool has_whole_numbers(const FbColumn *column) {
    FbType type = column->input->type;
    for (int64_t i = 0; i < column->value->count; i++) {
        uint64_t bits = fb_bits_load(column->value->memory, type, i);
        if (bits != 0 && !fb_bits_is_nan(type, bits)) return true;
    }
    return false;
}

// The decimal mark of a column that did not show it, or 0. Spreadsheets write semicolons where it is the comma.
static FbMarks infer_mark(const FbColumn *column, const FbDialect *dialect) {
    FbMarks elsewhere = dialect->decimal_marks, own = column->waiting_marks;
    bool commas = dialect->separator == ',', semicolons = dialect->separator == ';';
    bool is_whole = !fb_is_float(column->input->type);
    if (own == FB_EITHER_MARK) return 0;
    if (elsewhere == FB_EITHER_MARK) return commas && own == FB_POINT ? FB_POINT : 0;
    if (elsewhere == FB_POINT) return semicolons && own == FB_COMMA && !is_whole ? 0 : FB_POINT;
    if (elsewhere == FB_COMMA) { // which may have been a list, such as 1,5
        return semicolons || own == FB_COMMA || is_whole || has_whole_numbers(column) ? FB_COMMA : 0;
    }

    if (semicolons) return own == FB_COMMA || (is_whole && column->unfit[0].line) ? FB_COMMA : 0;
    if (own == FB_POINT || (is_whole && column->unfit[1].line)) return FB_POINT;
    return commas && (is_whole || has_whole_numbers(column)) ? FB_POINT : 0;
}

bool fb_column_settle(FbColumn *column, FbTable *table, FbError *error) {
    FbDateFault fault;
    if (!fb_dates_settle(&column->dates, column->value->memory, column->value->count, &fault)) {
        return date_error(column, table, column->first == column->last ? column->first : -1, &fault, error);
    }
    if (!column->waiting_marks) return true;
    FbMarks mark = infer_mark(column, &table->dialect);
    if (mark) return set_mark(column, table, mark, error);

    const char *text = column->first_waiting.text.text, *name = strchr(text, ',') ? "comma" : "point";
    char complaint[128];
    snprintf(complaint, sizeof complaint, "is ambiguous: the %s may be decimal, or may separate thousands", name);
    complain(column, table, column->first_waiting, complaint, error);
    return fb_error_note(
        error, "help: if it is decimal, write %s0; if not, save the column without thousands separators", text);
}
