// Reads the columns of a CSV or TSV table into inputs, in one pass through a window of the file. Only the cells that
// are asked for are converted or kept, but every row must have the table's width, since a lost or extra separator
// would move numbers into the wrong column.
#include "runtime/input/column.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_ROW = 64 << 20, ENOUGH_LINES = 16, ENOUGH_BYTES = 4 << 20 };

typedef struct {
    FbTable table;
    int first_width, second_width; // they differ if only one of header and values ends in a separator
    char member_help[128];
    char *header; // the first row as written, if it is names; from malloc
    size_t header_length;
    FbColumn *columns, *end; // from malloc
} Csv;

// What the rows so far suggest about the last of them.
typedef struct {
    int64_t rows, totals;
    int64_t total_line, note_line; // 0 unless the last row is one
} Footer;

static bool scan_error(const FbFile *file, int64_t line, FbScan scan, FbError *error) {
    switch (scan) {
    case FB_SCAN_ROW:
    case FB_SCAN_END: return fb_error_in(error, file->name, 0, "the file has no rows");
    case FB_SCAN_MORE:
        return fb_error_in(error, file->name, line,
                           "this row is longer than 64 MiB, or has a quote that is not closed");
    case FB_SCAN_UNCLOSED_QUOTE:
        fb_error_in(error, file->name, line, "a quote in this row is never closed");
        return fb_error_note(error, "help: close it, and inside quotes write a quote as \"\"");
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

// A title and a header must be seen with some rows below them, which in a very wide table takes more than one fill.
static bool shows_enough(const FbFile *file) {
    int lines = 0;
    for (const char *at = file->at; at < file->end && lines < ENOUGH_LINES; at++) lines += *at == '\n' || *at == '\r';
    return file->finished || lines == ENOUGH_LINES || (lines > 0 && file->end - file->at >= ENOUGH_BYTES);
}

static bool find_dialect(FbFile *file, FbDialect *dialect, FbError *error) {
    for (;;) {
        bool is_full = file->end - file->at >= LONGEST_ROW;
        if (is_full || shows_enough(file)) {
            if (!fb_dialect_guess(file, dialect, error)) return false;
            if (dialect->columns > 0 || file->finished || is_full) return true;
        }
        if (!fb_file_fill(file, error)) return false;
    }
}

static bool take_names(FbFile *file, Csv *csv, FbError *error) {
    FbTable *table = &csv->table;
    file->members = calloc((size_t)table->dialect.columns, sizeof *file->members);
    if (!file->members) return fb_error_no_memory(error);
    for (; file->member_count < table->dialect.columns; file->member_count++) {
        FbCell name;
        FbTextKind kind = FB_TEXT_ASCII;
        if (!fb_table_decode(table, &table->rows.cells[file->member_count], &name, &kind, error)) return false;
        file->members[file->member_count] = strndup(name.text, name.length);
        if (!file->members[file->member_count]) return fb_error_no_memory(error);
    }
    if (table->dialect.first_row != FB_FIRST_ROW_NAMES || table->dialect.columns < 2) return true;
    csv->header = strndup(table->rows.start, strcspn(table->rows.start, "\r\n"));
    if (!csv->header) return fb_error_no_memory(error);
    csv->header_length = strlen(csv->header);
    return true;
}

// Stops on the first row, whose cells are the members whether or not they look like names.
static bool csv_open(FbFile *file, FbError *error) {
    Csv *csv = file->state = calloc(1, sizeof *csv);
    if (!csv) return fb_error_no_memory(error);
    csv->table.file = file;
    const FbDialect *dialect = &csv->table.dialect;
    if (!find_dialect(file, &csv->table.dialect, error)) return false;

    FbRows *rows = &csv->table.rows;
    file->at += dialect->preamble;
    *rows = (FbRows){.separator = dialect->separator, .next_line = dialect->first_line};
    look_at_window(rows, file);
    FbScan scan = fb_rows_next(rows);
    if (scan != FB_SCAN_ROW) return scan_error(file, rows->line, scan, error);
    csv->first_width = rows->count;

    if (dialect->has_title) {
        snprintf(csv->member_help, sizeof csv->member_help,
                 "line %" PRId64 " was taken to name the columns; remove any title above the header", rows->line);
        file->member_help = csv->member_help;
    } else if (dialect->first_row == FB_FIRST_ROW_VALUES) {
        file->member_help = "the first row must name the columns";
    } else if (dialect->columns == 1 || dialect->has_units) {
        file->member_help = "the first row must name the columns; remove any title above it";
    }
    return take_names(file, csv, error);
}

// To be read whole, a table must leave no doubt where its data starts.
static bool check_start(const FbFile *file, const FbTable *table, const FbInput *input, FbError *error) {
    if (table->dialect.index == FB_INDEX_UNSURE) {
        fb_error_in(error, file->name, table->dialect.first_line,
                    "the first column has no name, so it could be the names of the rows, or data");
        return fb_error_note(error, "help: remove it (in pandas, with index=False), or give it a name");
    }
    if (table->dialect.first_row == FB_FIRST_ROW_TITLE) {
        fb_error_in(error, file->name, table->dialect.first_line,
                    "this could be a title above an empty row, or a column's name above a missing value");
        return fb_error_note(error, "help: remove both rows, or name the column with %s",
                             fb_member_spelling(file, "COLUMN", input, "").text);
    }
    if (table->dialect.first_row == FB_FIRST_ROW_SECOND) {
        fb_error_in(error, file->name, table->dialect.first_line,
                    "`%s` could be the column's name below a title, or its first cell below its name",
                    fb_show_string(file->members[0]).text);
        return fb_error_note(error, "help: remove what is above the name, or choose the column with %s",
                             fb_member_spelling(file, file->members[0], input, "'").text);
    }
    if (table->dialect.first_row != FB_FIRST_ROW_COUNTS) return true;
    fb_error_in(error, file->name, table->dialect.first_line, "this row, 0, 1, ..., could be column names or values");
    return fb_error_note(error, "help: remove it if it is names, and write 0.0 for 0 if it is values");
}

static bool check_request(const FbFile *file, const FbTable *table, const FbRequest *request, FbError *error) {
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
    if (input->rank < 2 && table->dialect.columns > 1 + (table->dialect.index == FB_INDEX_COUNTS)) {
        fb_error_in(error, file->name, 0, "%s `%s` is %s, but the table has %d columns", noun, input->name, rank,
                    table->dialect.columns);
        if (table->dialect.first_row != FB_FIRST_ROW_NAMES) {
            return fb_error_note(error, "help: write one value on each line; if these are decimal commas, put a name "
                                        "above them");
        }
        fb_members_note(file, error);
        return fb_error_note(error, "help: choose one with %s", fb_member_spelling(file, "COLUMN", input, "").text);
    }
    return check_start(file, table, input, error);
}

static bool check_width(const FbFile *file, Csv *csv, FbError *error) {
    const FbRows *rows = &csv->table.rows;
    int columns = csv->table.dialect.columns;
    if (csv->second_width == 0) csv->second_width = rows->count;
    bool usual = rows->count == csv->first_width || rows->count == csv->second_width;
    if (usual && rows->count >= columns && rows->used <= columns) return true;

    if (rows->count == csv->first_width) {
        return fb_error_in(error, file->name, rows->line, "this row has `%s` in column %d, which is empty above",
                           fb_show(rows->cells[rows->used - 1].text, rows->cells[rows->used - 1].length).text,
                           rows->used);
    }
    fb_error_in(error, file->name, rows->line, "this row has %d cell%s, but line %" PRId64 " has %d", rows->count,
                rows->count == 1 ? "" : "s", csv->table.dialect.first_line, csv->first_width);
    fb_error_note(error, "note: the row is `%s`", fb_show(rows->start, strcspn(rows->start, "\r\n")).text);
    if (rows->count < csv->first_width) {
        return fb_error_note(error, "help: give it a cell for each column, or remove it if it is not data");
    }
    return fb_error_note(error, "help: put quotes around any text or number that holds the separator");
}

// A number column would refuse these rows by itself, but a labels column would take them.
static bool check_is_data(const FbFile *file, const Csv *csv, const Footer *footer, FbError *error) {
    const FbRows *rows = &csv->table.rows;
    if (footer->rows == 0 && csv->table.dialect.has_units) {
        fb_error_in(error, file->name, rows->line, "this row has only words, above columns of numbers");
        fb_error_note(error, "note: the row is `%s`", fb_show(rows->start, strcspn(rows->start, "\r\n")).text);
        return fb_error_note(error, "help: remove it if it is units or more names, and write a missing value as NA");
    }
    size_t length = csv->header_length;
    if (length == 0 || (size_t)(rows->at - rows->start) - length > 2 || memcmp(rows->start, csv->header, length) != 0 ||
        (rows->start[length] != '\n' && rows->start[length] != '\r')) {
        return true;
    }
    fb_error_in(error, file->name, rows->line, "this row repeats the header");
    return fb_error_note(error, "help: when joining files, keep only the first one's header");
}

// 1,5 is a number in a table of one column, but where a matrix is wanted the rows may just be uneven.
static bool check_one_column(const FbFile *file, const FbRows *rows, const FbInput *input, FbError *error) {
    const FbCell *cell = rows->cells;
    bool splits = false;
    for (size_t i = 0; i < cell->length; i++) splits |= cell->text[i] == ',' || cell->text[i] == ' ';
    if (!splits || cell->quoted) return true;
    fb_error_in(error, file->name, rows->line, "`%s` could be one cell of the matrix `%s`, or several",
                fb_show(cell->text, cell->length).text, input->name);
    return fb_error_note(error, "help: give every row as many cells as the first, and remove any title");
}

static bool blame(FbFile *file, const FbColumn *column) {
    file->culprit = column->input;
    return false;
}

static inline bool read_row(const FbFile *file, FbTable *table, FbColumn *column, FbError *error) {
    const FbInput *input = column->input;
    if (input->rank == 0 && column->value->count > 0) {
        return fb_error_in(error, file->name, table->rows.line, "%s `%s` is a scalar, but this is its second row",
                           fb_input_noun(input), input->name);
    }
    bool may_be_split = input->rank == 2 && table->rows.separator == FB_NO_SEPARATOR;
    if (may_be_split && !check_one_column(file, &table->rows, input, error)) return false;
    return fb_column_read(column, table, error);
}

static void watch_for_footer(const FbTable *table, Footer *footer) {
    const FbRows *rows = &table->rows;
    footer->rows++;
    if (table->dialect.columns == 1) return;
    const FbCell *cell = rows->cells;
    while (cell->length == 0 && cell + 1 < rows->cells + rows->used) cell++;
    footer->total_line = fb_cell_says_total(cell) ? rows->line : 0;
    footer->totals += footer->total_line > 0;

    bool is_note = rows->used == 1 && footer->rows > 1 && fb_cell_kind(cell) >= FB_CELL_UNSURE &&
                   (table->dialect.starts_with_value || memmem(cell->text, cell->length, ": ", 2));
    footer->note_line = is_note ? rows->line : 0;
}

// A spreadsheet's total would count everything twice. Where other rows say "Total" too, it is a category.
static bool check_footer(const FbFile *file, const FbTable *table, const Footer *footer, FbError *error) {
    if (footer->total_line > 0 && footer->totals == 1 && footer->rows > 1 && !table->dialect.holds_text) {
        fb_error_in(error, file->name, footer->total_line, "this last row looks like the total of those above");
        return fb_error_note(error, "help: remove it, or give it another label if it is data");
    }
    if (footer->note_line == 0) return true;
    fb_error_in(error, file->name, footer->note_line, "this last row looks like a note below the table");
    return fb_error_note(error, "help: remove it, or write NA in its empty cells if it is data");
}

static bool read_rows(FbFile *file, Csv *csv, FbError *error) {
    FbTable *table = &csv->table;
    Footer footer = {0};
    for (;;) {
        bool found = false;
        if (!next_row(file, &table->rows, &found, error)) return false;
        if (!found) return check_footer(file, table, &footer, error);
        if (!check_width(file, csv, error) || !check_is_data(file, csv, &footer, error)) return false;
        for (FbColumn *column = csv->columns; column < csv->end; column++) {
            if (read_row(file, table, column, error)) continue;
            if (fb_cell_says_total(table->rows.cells)) fb_error_note(error, "help: remove this row if it is a total");
            return blame(file, column);
        }
        if (table->undecided > 0) fb_table_watch_marks(table);
        watch_for_footer(table, &footer);
    }
}

// Whether every label of the column occurs twice or more.
static bool all_labels_recur(const FbValue *value, bool *recur, FbError *error) {
    unsigned char *counts = calloc((size_t)value->labels.list.count + 1, 1);
    if (!counts) return fb_error_no_memory(error);
    const int64_t *codes = value->memory;
    for (int64_t i = 0; i < value->count; i++) counts[codes[i]] += counts[codes[i]] < 2;
    *recur = value->count > 0 && !memchr(counts, 1, (size_t)value->labels.list.count);
    free(counts);
    return true;
}

// In a file of words alone, the first was held back as a name. It is one if it is the input's, or the only word that
// does not recur; and it is a label if it recurs itself.
static bool settle_first_label(const FbFile *file, const FbTable *table, const FbInput *input, FbValue *value,
                               FbError *error) {
    if (fb_member_find(file, input->name) == 0) return true;
    const char *name = file->members[0];
    const FbLabels *labels = &value->labels.list;
    for (int64_t code = 0; code < labels->count; code++) {
        size_t length = fb_label_length(labels, code);
        if (length != strlen(name) || memcmp(fb_label_text(labels, code), name, length) != 0) continue;
        if (!fb_value_append(value, input, 0, error)) return false;
        int64_t *codes = value->memory;
        memmove(codes + 1, codes, (size_t)(value->count - 1) * sizeof *codes);
        codes[0] = code;
        return true;
    }

    bool recur = false;
    if (!all_labels_recur(value, &recur, error)) return false;
    if (recur || (input->rank == 0 && value->count == 1)) return true;
    fb_error_in(error, file->name, table->dialect.first_line, "`%s` could be the column's name or its first label",
                fb_show_string(name).text);
    return fb_error_note(error, "help: if it is a name, bind it with %s; if not, put the line `%s` above it",
                         fb_member_spelling(file, name, input, "'").text, input->name);
}

static bool set_shape(const FbFile *file, const FbColumn *column, FbError *error) {
    FbValue *value = column->value;
    int width = column->last - column->first + 1;
    switch (column->input->rank) {
    case 0:
        return value->count == 1 || fb_error_in(error, file->name, 0, "the table has no row for the scalar %s `%s`",
                                                fb_input_noun(column->input), column->input->name);
    case 1: value->array.lengths[0] = value->count; return true;
    default:
        value->array.lengths[0] = value->count / width;
        value->array.lengths[1] = width;
        return true;
    }
}

static bool finish(const FbFile *file, FbTable *table, FbColumn *column, const FbRequest *request, FbError *error) {
    bool first_is_unsure = request->member == FB_WHOLE_FILE && column->input->kind == FB_INPUT_LABELS &&
                           column->is_headed && table->dialect.columns == 1 && table->dialect.holds_text;
    if (first_is_unsure && !settle_first_label(file, table, column->input, column->value, error)) return false;
    return fb_column_settle(column, table, error) && set_shape(file, column, error);
}

static bool csv_read(FbFile *file, const FbRequest *requests, int count, FbError *error) {
    Csv *csv = file->state;
    FbTable *table = &csv->table;
    csv->end = csv->columns = calloc((size_t)count, sizeof *csv->columns);
    if (!csv->columns) return fb_error_no_memory(error);
    for (const FbRequest *request = requests; request < requests + count; request++) {
        FbColumn *column = csv->end++;
        if (!fb_column_start(column, table, request, error)) return false;
        if (!check_request(file, table, request, error)) return blame(file, column);
        if (!column->is_headed && !read_row(file, table, column, error)) return blame(file, column);
    }
    if (!read_rows(file, csv, error)) return false;
    for (int i = 0; i < count; i++) {
        if (!finish(file, table, &csv->columns[i], &requests[i], error)) return blame(file, &csv->columns[i]);
    }
    return true;
}

static void csv_close(void *state) {
    Csv *csv = state;
    for (FbColumn *column = csv->columns; column != csv->end; column++) fb_column_free(column);
    free(csv->columns);
    free(csv->header);
    free(csv->table.scratch);
    free(csv->table.rows.cells);
    free(csv);
}

const FbReader fb_csv_reader = {.open = csv_open, .read = csv_read, .close = csv_close};
