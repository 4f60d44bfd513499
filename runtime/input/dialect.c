// Judges how a table was written from its first rows: the separator, where the table starts, and whether it has a
// header. The rows are cut by each separator in turn, and the cut that leaves the fewest rows unexplained wins.
//
// A wrong guess must end in a message and never in wrong numbers. A wrong separator or header does so by itself, as
// widths or names then fail to match. Skipping a row does not, so none that looks like the data is ever skipped.
#include "runtime/input/number.h"
#include "runtime/input/table.h"

#include <limits.h>
#include <stdlib.h>

enum { SAMPLE_ROWS = 400, NO_FIT = INT_MAX };

// The comma comes late, so that it loses a tie: in `1,5;2,5` it is a decimal comma.
static const char separators[] = "\t;|, ";

typedef struct {
    const char *start;
    int64_t line;
    int count, used, filled;
    int names, values;
    uint64_t number_columns, date_columns, name_columns, filled_columns; // among the first 64
    bool is_comment, follows_gap;
    bool is_one_value;  // the line as a whole is a number or a date, as 1,5 is
    bool splits_quotes; // a cell ends in a quote that it did not open
    bool is_phrase;     // the first cell has several words
} Row;

typedef struct {
    char separator;
    Row rows[SAMPLE_ROWS];
    int count;
    FbScan last_scan;
    int width, widest; // the commonest count of cells, and the most that such a row uses
    int start;         // the table's first row
} Sample;

static bool is_value(FbCellKind kind) { return kind == FB_CELL_NUMBER || kind == FB_CELL_DATE; }

static Row describe(const FbRows *rows) {
    Row row = {.start = rows->start, .line = rows->line, .count = rows->count, .used = rows->used};
    for (int i = 0; i < rows->used; i++) {
        const FbCell *cell = &rows->cells[i];
        FbCellKind kind = fb_cell_kind(cell);
        uint64_t column = i < 64 ? UINT64_C(1) << i : 0;
        row.filled += cell->length > 0;
        row.names += kind == FB_CELL_NAME;
        row.values += is_value(kind) || kind == FB_CELL_SPOILT;
        row.filled_columns |= cell->length > 0 ? column : 0;
        row.number_columns |= kind == FB_CELL_NUMBER ? column : 0;
        row.name_columns |= kind == FB_CELL_NAME ? column : 0;
        row.date_columns |= kind == FB_CELL_DATE ? column : 0;
        row.splits_quotes |= !cell->quoted && cell->length > 0 && cell->text[cell->length - 1] == '"';
    }
    const FbCell *first = rows->cells, *last = &rows->cells[rows->count - 1];
    const char *text = first->text;
    row.is_one_value = is_value(fb_cell_kind(&(FbCell){text, (size_t)(last->text + last->length - text), false}));
    row.is_phrase = memchr(text, ' ', first->length);
    // #ff0000 is a label, #### a value that did not fit, and "#,name" a header.
    row.is_comment = first->length > 0 && text[0] == '#' &&
                     (rows->count == 1 ? row.is_phrase || first->length == 1 : text[strspn(text, "#")] == ' ');
    return row;
}

static void rewind_rows(FbRows *rows, const FbFile *file, const FbDialect *dialect, char separator) {
    rows->at = file->at + dialect->preamble;
    rows->end = file->end;
    rows->finished = file->finished;
    rows->separator = separator;
    rows->next_line = dialect->first_line;
}

// A lone "" is an empty row to a spreadsheet and a missing value to pandas, so here it is only a gap.
static void take_sample(FbRows *rows, Sample *sample) {
    sample->separator = rows->separator;
    sample->count = 0;
    int64_t expected_line = rows->next_line;
    while (sample->count < SAMPLE_ROWS && (sample->last_scan = fb_rows_next(rows)) == FB_SCAN_ROW) {
        if (rows->used == 0 && sample->count > 0) continue;
        Row *row = &sample->rows[sample->count++];
        *row = describe(rows);
        row->follows_gap = rows->line > expected_line;
        expected_line = rows->next_line;
    }
}

// Lines above the first that is split at all have no vote, as titles may outnumber the rows of a small table.
static void find_width(Sample *sample) {
    const Row *first = sample->rows, *end = sample->rows + sample->count;
    while (first < end && (first->count < 2 || first->is_comment)) first++;
    sample->width = sample->widest = 1;
    int most = 0;
    for (const Row *row = first; row < end; row++) {
        if (row->count == sample->width && most > 0) continue;
        int votes = 0, widest = 0;
        for (const Row *other = first; other < end; other++) {
            if (other->count != row->count) continue;
            votes++;
            if (other->used > widest) widest = other->used;
        }
        if (votes < most || (votes == most && row->count < sample->width)) continue;
        most = votes;
        sample->width = row->count;
        sample->widest = widest;
    }
}

// Separators at the end of a row may come and go.
static bool fits(const Sample *sample, const Row *row) {
    return row->count >= sample->widest && row->used <= sample->width;
}

static uint64_t value_columns(const Row *row) { return row->number_columns | row->date_columns; }
static bool is_header(const Row *row) { return row->names > 0 && row->values == 0; }

static bool looks_like(const Row *row, const Row *data) {
    if (row->names == 0 && row->values > 0) return true;
    return value_columns(row) && row->number_columns == data->number_columns && row->date_columns == data->date_columns;
}

// The columns that have values from row `k` on, and nothing else but missing ones.
static uint64_t columns_of_values(const Sample *sample, int k) {
    uint64_t values = 0, others = 0;
    for (const Row *row = &sample->rows[k]; row < sample->rows + sample->count; row++) {
        values |= value_columns(row);
        others |= row->name_columns;
    }
    return values & ~others;
}

// Whether row `k` is the header, although the rows from `start` to it have the table's width too: a spreadsheet pads
// its titles with separators.
static bool is_later_header(const Sample *sample, int start, int k) {
    const Row *row = &sample->rows[k], *data = k + 1 < sample->count ? row + 1 : row;
    if (!fits(sample, row) || row->names == 0) return false;
    int fullest = 0;
    for (const Row *above = &sample->rows[start]; above < row; above++) {
        if (!fits(sample, above) || above->is_comment) continue;
        if (looks_like(above, data)) return false;
        if (above->filled > fullest) fullest = above->filled;
    }

    bool heads_values = is_header(row) && (columns_of_values(sample, k + 1) & row->name_columns);
    if (heads_values && (row->follows_gap || row->filled > fullest)) return true;
    const Row *first = &sample->rows[start];
    if (sample->width == 1 && k == start + 1 && first->is_phrase && is_header(row)) {
        return (heads_values && value_columns(data)) || (row->follows_gap && k == 1 && data != row);
    }
    // Names with a blank above an index column are whole.
    if (row->filled <= fullest || (first->filled == row->filled - 1 && !(first->filled_columns & 1))) return false;
    return fullest <= 1 ? is_header(row) || row->follows_gap || row->filled > 2 : is_header(row) && row->follows_gap;
}

// A title may be a year, but more numbers than that are data. Above a row with values, a row of several names is no
// title but a header of the wrong width.
static bool may_skip_to(const Sample *sample, int start) {
    const Row *first = &sample->rows[start];
    bool is_named = is_header(first) || (first->names > 0 && first->follows_gap);
    int bare_values = 0;
    for (const Row *row = sample->rows; row < first; row++) {
        if (row->is_comment) continue;
        if (!is_named && (row->filled > 1 || row->values > 0)) return false;
        if (row->names == 0) bare_values += row->values;
    }
    return bare_values < 2;
}

// NumPy writes its header as a comment, which then has the table's width and no other header below it.
static bool is_preamble(const Sample *sample, int k) {
    const Row *row = &sample->rows[k];
    if (!fits(sample, row)) return true;
    return row->is_comment &&
           (row[1].is_comment || is_header(row + 1) || row->filled < row[1].filled || sample->separator == ' ');
}

static void find_start(Sample *sample) {
    int start = 0;
    while (start < sample->count - 1 && is_preamble(sample, start)) start++;
    for (int k = start + 1; k < sample->count; k++) {
        if (is_later_header(sample, start, k)) start = k;
    }
    if (!may_skip_to(sample, start)) {
        for (start = 0; start < sample->count - 1 && sample->rows[start].is_comment;) start++;
    }
    sample->start = start;
}

// One for each title and two for each row of the wrong width, or NO_FIT if the table is better taken as one column.
static int count_objections(const Sample *sample) {
    if (sample->width < 2) return NO_FIT;
    const Row *first = &sample->rows[sample->start];
    int body = sample->count - sample->start, misfits = 0, objections = 0, whole = 0, values = 0, titles = 0;
    for (const Row *row = sample->rows; row < first; row++) titles += !row->is_comment;
    for (const Row *row = first; row < first + body; row++) {
        misfits += !fits(sample, row);
        objections += !fits(sample, row) || row->splits_quotes;
        whole += row->is_one_value;
        values += row->values;
    }

    // Under one name, or in rows of uneven width, 1,5 and 1 234 and Feb 1, 2024 are single values.
    bool is_named = first->names > 0 && !first->is_one_value && fits(sample, first) &&
                    (sample->separator != ' ' || whole < body - 1);
    bool is_plain_matrix = !is_header(first) && titles == 0 && misfits == 0 && first->names == 0;
    if (2 * whole >= body && !is_named && !is_plain_matrix) return NO_FIT;
    if (values == 0 && titles > body) return NO_FIT;
    // Labels have spaces too, so those separate only what is mostly numbers.
    int rows_of_values = body - is_header(first);
    bool is_numeric = values > 0 && 3 * (int64_t)values >= 2 * (int64_t)rows_of_values * sample->width;
    if (sample->separator == ' ' && (!is_numeric || misfits > body / 8)) return NO_FIT;
    return sample->start + 2 * objections + (sample->last_scan == FB_SCAN_STRAY_QUOTE ? SAMPLE_ROWS : 0);
}

static void examine(FbRows *rows, const FbFile *file, const FbDialect *dialect, char separator, Sample *sample) {
    rewind_rows(rows, file, dialect, separator);
    take_sample(rows, sample);
    find_width(sample);
    sample->start = 0;
    if (sample->count > 0) find_start(sample);
}

static char choose_separator(FbRows *rows, const FbFile *file, const FbDialect *dialect, Sample *sample) {
    char best = FB_NO_SEPARATOR;
    int fewest = NO_FIT;
    for (const char *separator = separators; *separator && fewest > 0; separator++) {
        if (!memchr(file->at, *separator, (size_t)(file->end - file->at))) continue;
        if (*separator == ' ' && best != FB_NO_SEPARATOR) break;
        examine(rows, file, dialect, *separator, sample);
        int objections = count_objections(sample);
        if (objections >= fewest) continue;
        best = *separator;
        fewest = objections;
    }
    return best;
}

// Excel's way to name the separator: a first line such as sep=; which saving again may have quoted or padded.
static bool take_separator_line(const FbFile *file, FbDialect *dialect) {
    const char *at = file->at + (*file->at == '"');
    if (file->end - at < 6 || !fb_is_word(at, 4, "sep=") || at[4] == '\0' || !strchr(",;\t|: ^~", at[4])) return false;
    const char *end = at + 5 + strspn(at + 5, "\",;\t ");
    if (end >= file->end || (*end != '\n' && *end != '\r')) return false;
    end += end + 1 < file->end && end[0] == '\r' && end[1] == '\n';
    dialect->separator = at[4];
    dialect->preamble = (size_t)(end + 1 - file->at);
    dialect->first_line = 2;
    return true;
}

static bool is_count(const FbCell *cell, int count) {
    uint64_t bits = 0;
    FbNumberStatus status = fb_number_parse_marked(cell->text, cell->length, FB_NO_MARK, FB_I32, &bits);
    return status == FB_NUMBER_OK && bits == (uint64_t)count;
}

// The first of the cells 0, 1, 2, ... that make up the row, perhaps after an index column's empty one; or -1.
static int counting_from(const FbRows *rows) {
    int first = rows->cells[0].length == 0;
    for (int i = first; i < rows->used; i++) {
        if (!is_count(&rows->cells[i], i - first)) return -1;
    }
    return rows->used > 1 ? first : -1;
}

static bool all_have_decimals(const FbRows *rows, int first) {
    for (const FbCell *cell = rows->cells + first; cell < rows->cells + rows->used; cell++) {
        if (!memchr(cell->text, '.', cell->length) && !memchr(cell->text, ',', cell->length)) return false;
    }
    return first < rows->used;
}

static void judge_first_rows(const Sample *sample, FbDialect *dialect) {
    const Row *first = &sample->rows[sample->start], *second = first + 1, *end = sample->rows + sample->count;
    dialect->holds_text = true;
    for (const Row *row = second; row < end; row++) dialect->holds_text &= row->values == 0;
    dialect->first_row = is_header(first) ? FB_FIRST_ROW_NAMES : FB_FIRST_ROW_VALUES;
    if (second == end) return;
    dialect->starts_with_value = value_columns(second) & 1;
    dialect->has_units = is_header(first) && is_header(second) && first->count > 1 &&
                         (second->filled_columns & ~columns_of_values(sample, sample->start + 2)) == 0;
    bool is_below_title = sample->start > 0 && !first[-1].is_comment;
    if (first->count == 1 && is_header(first) && is_below_title && (!first->follows_gap || dialect->holds_text)) {
        dialect->first_row = FB_FIRST_ROW_SECOND;
    }
}

// Goes through the whole window, from the table's first row.
static void survey(FbRows *rows, FbDialect *dialect) {
    int width = rows->count, widest = rows->used, counting = counting_from(rows);
    bool is_phrase = width == 1 && memchr(rows->cells[0].text, ' ', rows->cells[0].length);
    bool starts_empty = rows->used > 1 && rows->cells[0].length == 0, counts_rows = starts_empty;
    if (dialect->first_row == FB_FIRST_ROW_VALUES) dialect->decimal_marks = fb_rows_decimal_marks(rows);
    int row = 1, first_count = 0;
    for (; fb_rows_next(rows) == FB_SCAN_ROW; row++) {
        if (row == 1) first_count = is_count(rows->cells, 1);
        counts_rows = counts_rows && is_count(rows->cells, first_count + row - 1);
        if (row == 1 && counting >= 0 && all_have_decimals(rows, counting)) dialect->first_row = FB_FIRST_ROW_COUNTS;
        if (row == 1 && is_phrase && rows->used == 0 && dialect->first_row == FB_FIRST_ROW_NAMES) {
            dialect->first_row = FB_FIRST_ROW_TITLE;
        }
        if (rows->used > widest) widest = rows->used;
        if (row < SAMPLE_ROWS || !dialect->decimal_marks) dialect->decimal_marks |= fb_rows_decimal_marks(rows);
    }
    if (counting == 1 && counts_rows && row > 1) dialect->first_row = FB_FIRST_ROW_NAMES;
    if (starts_empty && dialect->first_row == FB_FIRST_ROW_NAMES)
        dialect->index = counts_rows ? FB_INDEX_COUNTS : FB_INDEX_UNSURE;
    dialect->columns = widest == 0 ? 1 : widest < width ? widest : width;
}

bool fb_dialect_guess(const FbFile *file, FbDialect *dialect, FbError *error) {
    Sample *sample = malloc(sizeof *sample);
    if (!sample) return fb_error_no_memory(error);
    FbRows rows = {0};
    *dialect = (FbDialect){.first_line = 1};
    if (!take_separator_line(file, dialect)) dialect->separator = choose_separator(&rows, file, dialect, sample);

    examine(&rows, file, dialect, dialect->separator, sample);
    FbScan scan = sample->last_scan;
    if (sample->count > 0) {
        dialect->preamble = (size_t)(sample->rows[sample->start].start - file->at);
        dialect->first_line = sample->rows[sample->start].line;
        dialect->has_title = sample->start > 0;
        judge_first_rows(sample, dialect);
        rewind_rows(&rows, file, dialect, dialect->separator);
        if (fb_rows_next(&rows) == FB_SCAN_ROW) survey(&rows, dialect);
    }
    free(rows.cells);
    free(sample);
    return scan != FB_SCAN_NO_MEMORY || fb_error_no_memory(error);
}
