// Reads the columns of a CSV or TSV table into inputs, in one pass through a window of the file. Only the cells that
// are asked for are converted or kept, but every row must have the table's width, since a lost or extra separator
// would move numbers into the wrong column.
#include "runtime/input/number.h"
#include "runtime/input/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_ROW = 64 << 20 };

typedef struct {
    FbDialect dialect;
    FbRows rows;
    int64_t first_line;
    int first_width, second_width; // they differ if only one of header and values ends in a separator
} Table;

static bool scan_error(const FbFile *file, int64_t line, FbScan scan, FbError *error) {
    switch (scan) {
    case FB_SCAN_ROW:
    case FB_SCAN_END: return fb_error_in(error, file->name, 0, "the file has no rows");
    case FB_SCAN_MORE:
        return fb_error_in(error, file->name, line,
                           "this row is longer than 64 MiB, or has a quote that is not closed");
    case FB_SCAN_UNCLOSED_QUOTE: return fb_error_in(error, file->name, line, "a quote in this row is never closed");
    case FB_SCAN_STRAY_QUOTE:
        fb_error_in(error, file->name, line, "a quoted cell in this row has text after its closing quote");
        return fb_error_note(error, "help: inside quotes, write a quote as \"\"");
    case FB_SCAN_TOO_WIDE: return fb_error_in(error, file->name, line, "this row has over %d cells", FB_MOST_COLUMNS);
    case FB_SCAN_NO_MEMORY: break;
    }
    return fb_error_no_memory(error);
}

static void look_at_window(FbRows *rows, const FbFile *file) {
    rows->at = file->at;
    rows->end = file->end;
    rows->finished = file->finished;
}

// Sets `*found` unless the file has ended.
static bool next_row(FbFile *file, FbRows *rows, bool *found, FbError *error) {
    for (;;) {
        FbScan scan = fb_rows_next(rows);
        *found = scan == FB_SCAN_ROW;
        if (scan == FB_SCAN_ROW || scan == FB_SCAN_END) return true;
        if (scan != FB_SCAN_MORE || rows->end - rows->at >= LONGEST_ROW)
            return scan_error(file, rows->line, scan, error);
        file->at = rows->at;
        if (!fb_file_fill(file, error)) return false;
        look_at_window(rows, file);
    }
}

static char *name_of(const FbCell *cell) {
    char *name = malloc(cell->length + 1);
    if (!name) return NULL;
    size_t used = 0;
    for (size_t i = 0; i < cell->length; i++) {
        name[used++] = cell->text[i];
        i += cell->quoted && cell->text[i] == '"';
    }
    name[used] = '\0';
    return name;
}

// The dialect can be judged only once the window holds a whole row, which in a very wide table takes more than one
// fill.
static bool find_dialect(FbFile *file, FbDialect *dialect, FbError *error) {
    for (;;) {
        if (!fb_dialect_guess(file, dialect, error)) return false;
        if (dialect->columns > 0 || file->finished || file->end - file->at >= LONGEST_ROW) return true;
        if (!fb_file_fill(file, error)) return false;
    }
}

// Stops on the first row, whose cells are the members whether or not they look like names.
static bool csv_open(FbFile *file, FbError *error) {
    Table *table = file->state = calloc(1, sizeof *table);
    if (!table) return fb_error_no_memory(error);
    const FbDialect *dialect = &table->dialect;
    if (!find_dialect(file, &table->dialect, error)) return false;

    FbRows *rows = &table->rows;
    file->at += dialect->preamble;
    *rows = (FbRows){.separator = dialect->separator, .next_line = 1 + dialect->preamble_lines};
    look_at_window(rows, file);
    FbScan scan = fb_rows_next(rows);
    if (scan != FB_SCAN_ROW) return scan_error(file, rows->line, scan, error);
    table->first_line = rows->line;
    table->first_width = rows->count;

    file->members = calloc((size_t)dialect->columns, sizeof *file->members);
    if (!file->members) return fb_error_no_memory(error);
    for (; file->member_count < dialect->columns; file->member_count++) {
        file->members[file->member_count] = name_of(&rows->cells[file->member_count]);
        if (!file->members[file->member_count]) return fb_error_no_memory(error);
    }
    if (dialect->first_row == FB_FIRST_ROW_VALUES) file->member_help = "the first row must name the columns";
    if (dialect->has_title) file->member_help = "the first row must name the columns; remove any title above it";
    return true;
}

static bool check_request(const FbFile *file, const Table *table, const FbRequest *request, FbError *error) {
    const FbInput *input = request->input;
    const char *noun = fb_input_noun(input), *rank = fb_rank_name(input->rank);
    if (input->rank > 2) {
        return fb_error_in(error, file->name, 0, "%s `%s` is %s, which a table cannot hold; use .npy", noun,
                           input->name, rank);
    }
    if (request->member != FB_WHOLE_FILE) {
        if (input->rank < 2) return true;
        fb_error_in(error, file->name, 0, "%s `%s` is a matrix, but one column is a vector", noun, input->name);
        return fb_error_note(error, "help: %s reads all the columns", fb_member_spelling(file, NULL, input, "").text);
    }
    if (input->rank < 2 && table->dialect.columns > 1) {
        fb_error_in(error, file->name, 0, "%s `%s` is %s, but the table has %d columns", noun, input->name, rank,
                    table->dialect.columns);
        if (table->dialect.first_row != FB_FIRST_ROW_NAMES) {
            return fb_error_note(error, "help: write one value on each line, with a point before any decimals");
        }
        fb_members_note(file, error);
        return fb_error_note(error, "help: choose one with %s", fb_member_spelling(file, "COLUMN", input, "").text);
    }
    if (table->dialect.first_row == FB_FIRST_ROW_TITLE) {
        fb_error_in(error, file->name, table->first_line,
                    "this could be a title above an empty row, or a column's name above a missing value");
        return fb_error_note(error, "help: remove both rows, or name the column with %s",
                             fb_member_spelling(file, "COLUMN", input, "").text);
    }
    if (table->dialect.first_row != FB_FIRST_ROW_COUNTS) return true;
    fb_error_in(error, file->name, table->first_line, "this row, 0, 1, ..., could be column names or values");
    return fb_error_note(error, "help: remove it if it is names, and write 0.0 for 0 if it is values");
}

static bool check_width(const FbFile *file, Table *table, FbError *error) {
    const FbRows *rows = &table->rows;
    int columns = table->dialect.columns;
    if (table->second_width == 0) table->second_width = rows->count;
    bool usual = rows->count == table->first_width || rows->count == table->second_width;
    if (usual && rows->count >= columns && rows->used <= columns) return true;

    if (rows->count == table->first_width) {
        return fb_error_in(error, file->name, rows->line, "this row has `%s` in column %d, which is empty above",
                           fb_show(rows->cells[rows->used - 1].text, rows->cells[rows->used - 1].length).text,
                           rows->used);
    }
    fb_error_in(error, file->name, rows->line, "this row has %d cell%s, but line %" PRId64 " has %d", rows->count,
                rows->count == 1 ? "" : "s", table->first_line, table->first_width);
    fb_error_note(error, "note: the row is `%s`", fb_show(rows->start, strcspn(rows->start, "\r\n")).text);
    if (rows->count < table->first_width || rows->separator != ',') return false;
    return fb_error_note(error, "help: write numbers with a decimal point and no commas, quote text that has a comma, "
                                "and remove any title above the header");
}

static const char *remedy_for(const FbCell *cell) {
    if (fb_cell_is_number_with(cell, ',') || fb_cell_is_number_with(cell, '\'') || fb_cell_is_grouped(cell, '.')) {
        return "write numbers with a point before the decimals and nothing between the thousands, as in 1234.5";
    }
    if (fb_cell_is_number_with(cell, ' ')) {
        return "write no spaces inside a number, and separate columns with commas, semicolons or tabs";
    }
    return NULL;
}

static bool cell_error(const FbFile *file, const FbRequest *request, int column, const char *complaint,
                       FbError *error) {
    const Table *table = file->state;
    const FbCell *cell = &table->rows.cells[column];
    char name[sizeof(FbShown) + 2];
    bool headed = request->member != FB_WHOLE_FILE || table->dialect.first_row == FB_FIRST_ROW_NAMES;
    if (headed && *file->members[column]) {
        snprintf(name, sizeof name, "`%s`", fb_show_string(file->members[column]).text);
    } else {
        snprintf(name, sizeof name, "%d", column + 1);
    }

    int64_t line = fb_rows_line_of(&table->rows, cell);
    if (cell->length == 0) return fb_error_in(error, file->name, line, "column %s: an empty cell %s", name, complaint);
    fb_error_in(error, file->name, line, "column %s: `%s` %s", name, fb_show(cell->text, cell->length).text, complaint);
    const char *remedy = remedy_for(cell);
    return remedy ? fb_error_note(error, "help: %s", remedy) : false;
}

static bool read_cell(const FbFile *file, const FbRequest *request, int column, FbError *error) {
    const Table *table = file->state;
    const FbCell *cell = &table->rows.cells[column];
    const FbInput *input = request->input;
    if (table->dialect.points_may_group && fb_cell_is_grouped(cell, '.')) {
        cell_error(file, request, column, "is ambiguous: in a file like this, the point may separate thousands", error);
        return fb_error_note(error, "help: if it is a decimal point, add a 0 to this number");
    }

    uint64_t bits = 0;
    FbNumberStatus status = fb_number_parse(cell->text, cell->length, input->type, &bits);
    if (status == FB_NUMBER_OK) return fb_value_append(request->value, input, bits, error);
    if (!fb_cell_is_missing(cell)) {
        return cell_error(file, request, column, fb_number_complaint(status, input->type).text, error);
    }
    if (fb_is_float(input->type)) return fb_value_append(request->value, input, fb_bits_nan(input->type), error);

    char complaint[64];
    snprintf(complaint, sizeof complaint, "is a missing value, which %s cannot hold", fb_type_name(input->type));
    cell_error(file, request, column, complaint, error);
    return fb_error_note(error, "help: declare %s `%s` as f64 to read it as NaN", fb_input_noun(input), input->name);
}

static bool read_row(const FbFile *file, const FbRequest *request, FbError *error) {
    const Table *table = file->state;
    if (request->input->rank == 0 && request->value->count > 0) {
        return fb_error_in(error, file->name, table->rows.line, "%s `%s` is a scalar, but this is its second row",
                           fb_input_noun(request->input), request->input->name);
    }
    if (request->member != FB_WHOLE_FILE) return read_cell(file, request, request->member, error);
    for (int column = 0; column < table->dialect.columns; column++) {
        if (!read_cell(file, request, column, error)) return false;
    }
    return true;
}

static bool blame(FbFile *file, const FbRequest *request) {
    file->culprit = request->input;
    return false;
}

static bool read_rows(FbFile *file, const FbRequest *requests, const FbRequest *end, FbError *error) {
    Table *table = file->state;
    int64_t rows = 0, totals = 0, total_line = 0;
    for (;; rows++) {
        bool found = false;
        if (!next_row(file, &table->rows, &found, error)) return false;
        if (!found) break;
        if (!check_width(file, table, error)) return false;
        for (const FbRequest *request = requests; request < end; request++) {
            if (!read_row(file, request, error)) return blame(file, request);
        }
        total_line = fb_rows_says_total(&table->rows) ? table->rows.line : 0;
        totals += total_line > 0;
    }

    // A spreadsheet's footer would count everything twice. Where other rows say "Total" too, it is a category.
    if (total_line == 0 || totals > 1 || rows == 1) return true;
    fb_error_in(error, file->name, total_line, "this last row looks like the total of those above");
    return fb_error_note(error, "help: remove it, or give it another label if it is data");
}

static bool set_shape(const FbFile *file, const FbRequest *request, FbError *error) {
    FbValue *value = request->value;
    switch (request->input->rank) {
    case 0:
        return value->count == 1 || fb_error_in(error, file->name, 0, "the table has no row for the scalar %s `%s`",
                                                fb_input_noun(request->input), request->input->name);
    case 1: value->array.lengths[0] = value->count; return true;
    default:
        value->array.lengths[0] = value->count / file->member_count;
        value->array.lengths[1] = file->member_count;
        return true;
    }
}

static bool csv_read(FbFile *file, const FbRequest *requests, int count, FbError *error) {
    Table *table = file->state;
    const FbRequest *end = requests + count;
    for (const FbRequest *request = requests; request < end; request++) {
        if (!check_request(file, table, request, error)) return blame(file, request);
        if (!fb_value_start(request->value, request->input, 0, error)) return false;
        bool headless = request->member == FB_WHOLE_FILE && table->dialect.first_row == FB_FIRST_ROW_VALUES;
        if (headless && !read_row(file, request, error)) return blame(file, request);
    }
    if (!read_rows(file, requests, end, error)) return false;
    for (const FbRequest *request = requests; request < end; request++) {
        if (!set_shape(file, request, error)) return blame(file, request);
    }
    return true;
}

static void csv_close(void *state) {
    Table *table = state;
    free(table->rows.cells);
    free(table);
}

const FbReader fb_csv_reader = {.open = csv_open, .read = csv_read, .close = csv_close};
