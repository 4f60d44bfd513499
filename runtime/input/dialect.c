// Judges how a table was written from its first rows: the separator, whether there is a header, and whether a point in
// a number can be trusted to be a decimal point. A wrong guess must end in a message and never in wrong numbers, so
// the guesses lean towards the reading that csv.c would refuse.
#include "runtime/input/number.h"
#include "runtime/input/table.h"
#include "runtime/utf8.h"

#include <stdlib.h>

enum { SAMPLE_ROWS = 200 };

// The comma is last, so that it loses a tie: in `1,5;2,5` it is a decimal comma.
static const char separators[] = "\t;|,";

bool fb_cell_is_missing(const FbCell *cell) {
    static const char *const words[] = {"", "na", "n/a", "#n/a", "null"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (fb_is_word(cell->text, cell->length, words[i])) return true;
    }
    return false;
}

bool fb_rows_says_total(const FbRows *rows) {
    const FbCell *cell = rows->cells;
    while (cell->length == 0 && cell < rows->cells + rows->used) cell++;
    if (cell->length == 0 || !fb_is_letter(cell->text[0])) return false;

    static const char *const words[] = {"total", "totals", "grand total", "sum"};
    size_t length = cell->length - (cell->text[cell->length - 1] == ':');
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (fb_is_word(cell->text, length, words[i])) return true;
    }
    return false;
}

bool fb_cell_is_grouped(const FbCell *cell, char mark) {
    size_t sign = cell->length > 0 && (cell->text[0] == '-' || cell->text[0] == '+');
    size_t length = cell->length - sign;
    const char *text = cell->text + sign;
    if (length < 5 || length % 4 == 0 || text[0] == '0') return false;
    for (size_t i = 0; i < length; i++) {
        if ((length - i) % 4 == 0 ? text[i] != mark : !fb_is_digit(text[i])) return false;
    }
    return true;
}

bool fb_cell_is_number_with(const FbCell *cell, char mark) {
    bool digits = false;
    for (size_t i = 0; i < cell->length; i++) {
        digits |= fb_is_digit(cell->text[i]);
        if (!strchr("0123456789+-eE.,' \t", cell->text[i])) return false;
    }
    return digits && memchr(cell->text, mark, cell->length);
}

static bool is_number(const FbCell *cell) {
    uint64_t bits = 0;
    return fb_number_parse(cell->text, cell->length, FB_BOOL, &bits) != FB_NUMBER_MALFORMED;
}

static void rewind_rows(FbRows *rows, const FbFile *file, const FbDialect *dialect, char separator) {
    rows->at = file->at + dialect->preamble;
    rows->end = file->end;
    rows->finished = file->finished;
    rows->separator = separator;
}

// Excel's way to name the separator: a first line such as "sep=;".
static bool take_separator_line(const FbFile *file, FbDialect *dialect) {
    const char *at = file->at;
    if (file->end - at < 6 || !fb_is_word(at, 4, "sep=") || at[4] == '\0' || !strchr(separators, at[4])) return false;
    if (at[5] != '\n' && at[5] != '\r') return false;
    dialect->separator = at[4];
    dialect->preamble = 6 + (file->end - at > 6 && at[5] == '\r' && at[6] == '\n');
    dialect->preamble_lines = 1;
    return true;
}

static bool splits_a_quoted_cell(const FbRows *rows) {
    for (const FbCell *cell = rows->cells; cell < rows->cells + rows->count; cell++) {
        if (!cell->quoted && cell->length > 0 && cell->text[cell->length - 1] == '"') return true;
    }
    return false;
}

// How many rows speak against the separator, or -1 if it does not split the first.
static int count_objections(FbRows *rows) {
    FbScan scan = fb_rows_next(rows);
    if (scan != FB_SCAN_ROW || rows->count < 2) return -1;
    int width = rows->count, objections = 0;
    for (int row = 0; row < SAMPLE_ROWS && scan == FB_SCAN_ROW; row++, scan = fb_rows_next(rows)) {
        objections += rows->count != width || splits_a_quoted_cell(rows);
    }
    return objections + (scan == FB_SCAN_STRAY_QUOTE ? SAMPLE_ROWS : 0);
}

static char choose_separator(FbRows *rows, const FbFile *file, const FbDialect *dialect) {
    char best = ',';
    int fewest = -1;
    for (const char *separator = separators; *separator; separator++) {
        rewind_rows(rows, file, dialect, *separator);
        int objections = count_objections(rows);
        if (objections < 0 || (fewest >= 0 && objections >= fewest)) continue;
        best = *separator;
        fewest = objections;
    }
    return best;
}

typedef enum { CELL_NAME, CELL_VALUE, CELL_EITHER } CellKind;

// A spoilt value must not pass for a name, or it would be dropped in silence.
static CellKind kind_of(const FbCell *cell) {
    if (fb_cell_is_missing(cell)) return CELL_EITHER;
    const char *end = cell->text + cell->length;
    bool formula_error = cell->text[0] == '#' && (end[-1] == '!' || end[-1] == '?'); // #DIV/0!, #NAME?
    if (formula_error || is_number(cell)) return CELL_VALUE;

    bool letters = false, digits = false, digit_first = false;
    for (const char *at = cell->text; at < end;) {
        uint32_t point = fb_utf8_next(&at, end);
        bool full_width_digit = point >= 0xff10 && point <= 0xff19;
        letters |= point < 0x80 ? fb_is_letter((char)point) : point >= 0x3040 && point < 0xd800;
        digits |= full_width_digit || (point >= '0' && point <= '9');
        digit_first |= digits && !letters;
    }
    if (digits && !letters) return CELL_VALUE;

    const char *space = memrchr(cell->text, ' ', cell->length);
    FbCell last_word = {.text = space ? space + 1 : end, .length = space ? (size_t)(end - space - 1) : 0};
    return digit_first || fb_cell_is_number_with(&last_word, '.') ? CELL_EITHER : CELL_NAME; // 1O, about 1.5
}

static bool is_header(const FbRows *rows) {
    bool named = false;
    for (const FbCell *cell = rows->cells; cell < rows->cells + rows->count; cell++) {
        CellKind kind = kind_of(cell);
        if (kind == CELL_VALUE) return false;
        named |= kind == CELL_NAME;
    }
    return named;
}

// The first of the cells 0, 1, 2, ... that make up the row, perhaps after an index column's empty one; or -1.
static int counting_from(const FbRows *rows) {
    int first = rows->cells[0].length == 0;
    for (int i = first; i < rows->used; i++) {
        const FbCell *cell = &rows->cells[i];
        uint64_t bits = 0;
        if (memchr(cell->text, '.', cell->length)) return -1;
        if (fb_number_parse(cell->text, cell->length, FB_I32, &bits) != FB_NUMBER_OK || bits != (uint64_t)(i - first)) {
            return -1;
        }
    }
    return rows->used > 1 ? first : -1;
}

static bool all_have_points(const FbRows *rows, int first) {
    for (int i = first; i < rows->used; i++) {
        if (!memchr(rows->cells[i].text, '.', rows->cells[i].length)) return false;
    }
    return first < rows->used;
}

typedef struct {
    bool decimal_point, decimal_comma, other_separator;
} Evidence;

static void gather_evidence(const FbRows *rows, Evidence *evidence) {
    for (const FbCell *cell = rows->cells; cell < rows->cells + rows->used; cell++) {
        evidence->decimal_point |=
            fb_cell_is_number_with(cell, '.') && is_number(cell) && !fb_cell_is_grouped(cell, '.');
        evidence->decimal_comma |= fb_cell_is_number_with(cell, ',') && !fb_cell_is_grouped(cell, ',');
        evidence->other_separator |= memchr(cell->text, ';', cell->length) || memchr(cell->text, '\t', cell->length);
    }
}

static void survey(FbRows *rows, FbDialect *dialect) {
    int width = rows->count, first_used = rows->used, widest = rows->used;
    int counting = counting_from(rows);
    dialect->first_row = is_header(rows) ? FB_FIRST_ROW_NAMES : FB_FIRST_ROW_VALUES;
    bool phrase = width == 1 && memchr(rows->cells[0].text, ' ', rows->cells[0].length);

    Evidence evidence = {0};
    gather_evidence(rows, &evidence);
    for (int row = 1; fb_rows_next(rows) == FB_SCAN_ROW; row++) {
        if (row == 1 && counting >= 0 && all_have_points(rows, counting)) dialect->first_row = FB_FIRST_ROW_COUNTS;
        if (row == 1 && phrase && rows->used == 0) dialect->first_row = FB_FIRST_ROW_TITLE;
        if (rows->used > widest) widest = rows->used;
        if (row < SAMPLE_ROWS || !evidence.decimal_point) gather_evidence(rows, &evidence);
    }
    dialect->columns = widest == 0 ? 1 : widest < width ? widest : width;
    dialect->has_title = first_used == 1 && (widest > 1 || evidence.other_separator);
    // Semicolons are what a spreadsheet writes where the comma is the decimal mark.
    dialect->points_may_group = !evidence.decimal_point && (dialect->separator == ';' || evidence.decimal_comma);
}

bool fb_dialect_guess(const FbFile *file, FbDialect *dialect, FbError *error) {
    FbRows rows = {0};
    *dialect = (FbDialect){0};
    if (!take_separator_line(file, dialect)) dialect->separator = choose_separator(&rows, file, dialect);
    rewind_rows(&rows, file, dialect, dialect->separator);
    FbScan scan = fb_rows_next(&rows);
    if (scan == FB_SCAN_ROW) survey(&rows, dialect);
    free(rows.cells);
    return scan != FB_SCAN_NO_MEMORY || fb_error_no_memory(error);
}
