// The parts of the CSV reader. rows.c cuts text into cells, cell.c says what one looks like, and dialect.c judges from
// the first rows how a table was written. column.c turns cells into an input, and csv.c drives the whole.
#ifndef FB_RUNTIME_INPUT_TABLE_H
#define FB_RUNTIME_INPUT_TABLE_H

#include "runtime/input/file.h"

enum { FB_MOST_COLUMNS = 1 << 20 };

// The separator of a table of one column. A space stands for any run of them.
#define FB_NO_SEPARATOR '\n'

// Without its padding and quotes. In a quoted cell, a quote is still doubled.
typedef struct {
    const char *text;
    size_t length;
    bool quoted;
} FbCell;

// A place in a file's window, and the row last read there.
typedef struct {
    const char *at, *end; // followed by the window's padding
    bool finished;
    char separator;
    int64_t next_line;

    const char *start;
    int64_t line;
    FbCell *cells; // from malloc
    int count, capacity;
    int used; // the count without the empty cells at the end
} FbRows;

typedef enum {
    FB_SCAN_ROW,
    FB_SCAN_END,
    FB_SCAN_MORE, // the row goes on beyond the window
    FB_SCAN_UNCLOSED_QUOTE,
    FB_SCAN_STRAY_QUOTE,
    FB_SCAN_TOO_WIDE,
    FB_SCAN_NO_MEMORY,
} FbScan;

// Reads the next row that is not empty. Unless there is one, `at` stays at the start of the row at fault.
FbScan fb_rows_next(FbRows *rows);

// The line on which a cell of the last row starts.
int64_t fb_rows_line_of(const FbRows *rows, const FbCell *cell);

// Without the padding that the scanner does not look for: no-break spaces.
FbCell fb_cell_trimmed(const FbCell *cell);

// Writes at most `length` bytes: the text with single quotes for doubled ones and LF for any line end. Returns how
// many.
size_t fb_cell_unquote(const FbCell *cell, char *text);

bool fb_cell_is_missing(const FbCell *cell);

// Whether it is a word such as "Total".
bool fb_cell_says_total(const FbCell *cell);

typedef enum {
    FB_CELL_MISSING,
    FB_CELL_NUMBER,
    FB_CELL_DATE,
    FB_CELL_SPOILT, // no name, though it cannot be read: #DIV/0!, $5
    FB_CELL_UNSURE, // a name or a spoilt value: 2nd, about 1.5
    FB_CELL_NAME,
} FbCellKind;

FbCellKind fb_cell_kind(const FbCell *padded);

// A set of decimal marks.
typedef enum { FB_NEITHER_MARK, FB_POINT, FB_COMMA, FB_EITHER_MARK } FbMarks;

// A number as people write it, such as 1,234.5 or 1 234,5.
typedef struct {
    char plain[128]; // as fb_number_parse takes it
    size_t length;
    FbMarks marks; // those under which it means that; either, if it has none
    bool has_decimals;

    // A lone mark before three digits, as in 1.234, is decimal or between thousands. It is then here, and `digits`
    // is the number without it.
    FbMarks open_mark;
    int32_t digits;
} FbNumeral;

bool fb_cell_numeral(const FbCell *cell, FbNumeral *numeral);

// The marks that are beyond doubt decimal in some cell of the last row.
FbMarks fb_rows_decimal_marks(const FbRows *rows);

typedef enum {
    FB_FIRST_ROW_NAMES,
    FB_FIRST_ROW_VALUES,
    FB_FIRST_ROW_COUNTS, // 0, 1, 2, ... above fractions: pandas's default names, or perhaps values
    FB_FIRST_ROW_TITLE,  // words above "": a title and an empty row, or perhaps a name and a missing value
    FB_FIRST_ROW_SECOND, // a lone word below others: a name below a title, or perhaps the first cell below a name
} FbFirstRow;

// pandas and R write their row numbers as a first column with no name.
typedef enum {
    FB_INDEX_NONE,
    FB_INDEX_COUNTS, // it counts the rows, from 0 or 1
    FB_INDEX_UNSURE, // it holds something else: the names of rows, or perhaps data
} FbIndex;

typedef struct {
    char separator;
    size_t preamble; // bytes before the table: a `sep=` line, titles and comments
    int64_t first_line;
    bool has_title;
    int columns; // without empty ones at the right; 0 if the window holds no whole row
    FbFirstRow first_row;
    FbIndex index;
    bool has_units;         // the second row has words above columns of numbers, and nothing else
    bool starts_with_value; // the first column holds numbers or dates
    bool holds_text;        // no row below the first has a number or a date
    FbMarks decimal_marks;  // that the window shows, in any column
} FbDialect;

// Looks at what is in the window, and leaves it there.
bool fb_dialect_guess(const FbFile *file, FbDialect *dialect, FbError *error);

#endif
