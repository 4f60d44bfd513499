// The parts of the CSV reader: rows.c cuts text into cells, dialect.c judges from the first rows how a table was
// written, and csv.c turns cells into inputs.
#ifndef FB_RUNTIME_INPUT_TABLE_H
#define FB_RUNTIME_INPUT_TABLE_H

#include "runtime/input/file.h"

enum { FB_MOST_COLUMNS = 1 << 20 };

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

typedef enum {
    FB_FIRST_ROW_NAMES,
    FB_FIRST_ROW_VALUES,
    FB_FIRST_ROW_COUNTS, // 0, 1, 2, ... above fractions: pandas's default names, or perhaps values
    FB_FIRST_ROW_TITLE,  // words above "": a title and an empty row, or perhaps a name and a missing value
} FbFirstRow;

typedef struct {
    char separator;
    size_t preamble; // bytes before the table
    int preamble_lines;
    int columns; // without empty ones at the right
    FbFirstRow first_row;
    bool has_title;        // the first row is one cell, above wider rows
    bool points_may_group; // nothing shows that 1.234 is not 1234
} FbDialect;

// Looks at what is in the window, and leaves it there.
bool fb_dialect_guess(const FbFile *file, FbDialect *dialect, FbError *error);

// Whether the last row read starts with a word such as "Total".
bool fb_rows_says_total(const FbRows *rows);

bool fb_cell_is_missing(const FbCell *cell);

// Whether the cell is a number with `mark` between its thousands, as in 1,234.
bool fb_cell_is_grouped(const FbCell *cell, char mark);

// Whether the cell has digits and `mark`, and else only the signs and separators that numbers are written with.
bool fb_cell_is_number_with(const FbCell *cell, char mark);

#endif
