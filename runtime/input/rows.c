// Cuts delimited text into rows of cells, as RFC 4180 describes and as people bend it: any line end, padding around
// cells, and quotes in the middle of a cell that are only text.
//
// Cells point into the window and nothing is copied. A row that runs off the window's end is scanned again from its
// start once there is more, so the scanner keeps no state within a row.
#include "runtime/input/table.h"

#include <stdlib.h>

enum { BLOCK = 32 };
_Static_assert(FB_WINDOW_PADDING - BLOCK >= 0, "a block may start at the window's end");

typedef char Bytes __attribute__((vector_size(16)));
typedef uint64_t Words __attribute__((vector_size(16)));

// The separators and line ends of one block that are still to come, a bit for each byte.
typedef struct {
    const char *block;
    uint64_t bits;
} Stops;

static inline Stops stops_from(const char *at, char separator) {
    Stops stops = {at, 0};
    for (int half = 0; half < BLOCK; half += 16) {
        Bytes bytes;
        memcpy(&bytes, at + half, sizeof bytes);
        Words found = (Words)((bytes == separator) | (bytes == '\n') | (bytes == '\r')) & UINT64_C(0x8040201008040201);
        // Each byte now has a bit of its own, and the product adds them all into the top byte.
        const uint64_t ones = UINT64_C(0x0101010101010101);
        stops.bits |= (found[0] * ones >> 56 | found[1] * ones >> 56 << 8) << half;
    }
    return stops;
}

// A loop over single bytes would mispredict the end of every cell.
static inline const char *next_stop(Stops *stops, char separator) {
    while (stops->bits == 0) *stops = stops_from(stops->block + BLOCK, separator);
    const char *stop = stops->block + __builtin_ctzll(stops->bits);
    stops->bits &= stops->bits - 1;
    return stop;
}

static const char *find_cell_end(const char *at, char separator) {
    Stops stops = stops_from(at, separator);
    return next_stop(&stops, separator);
}

static bool is_blank(char c) { return c == ' ' || c == '\t'; }
static bool is_line_end(char c) { return c == '\n' || c == '\r'; }

static const char *skip_padding(const char *at, char separator) {
    while (is_blank(*at) && *at != separator) at++;
    return at;
}

static const char *skip_blanks(const char *at) { return skip_padding(at, FB_NO_SEPARATOR); }

static inline FbCell trimmed(const char *start, const char *end, bool quoted) {
    while (start < end && is_blank(*start)) start++;
    while (start < end && is_blank(end[-1])) end--;
    return (FbCell){start, (size_t)(end - start), quoted};
}

static int64_t count_line_ends(const char *at, const char *end) {
    int64_t count = 0;
    for (; at < end; at++) {
        if ((unsigned char)*at <= '\r') count += *at == '\n' || (*at == '\r' && at[1] != '\n');
    }
    return count;
}

// `*at` is on the opening quote, and moves to the end of the cell.
static FbScan scan_quoted(const FbRows *rows, const char **at, FbCell *cell, int64_t *line_ends) {
    const char *open = *at, *close = open + 1;
    for (;; close += 2) {
        close = memchr(close, '"', (size_t)(rows->end - close));
        if (!close) return rows->finished ? FB_SCAN_UNCLOSED_QUOTE : FB_SCAN_MORE;
        if (close[1] != '"') break;
    }

    const char *after = skip_padding(close + 1, rows->separator);
    if (*after == rows->separator || is_line_end(*after)) {
        *cell = trimmed(open + 1, close, true);
        *line_ends += count_line_ends(open, close);
        *at = after;
        return FB_SCAN_ROW;
    }

    // Text goes on after the quote, as in `"Big" Jim`. That is safe to take as it is only if the quotes hid nothing.
    *at = find_cell_end(open, rows->separator);
    *cell = trimmed(open, *at, false);
    return *at > close ? FB_SCAN_ROW : FB_SCAN_STRAY_QUOTE;
}

static FbScan grow_cells(FbRows *rows) {
    if (rows->capacity >= FB_MOST_COLUMNS) return FB_SCAN_TOO_WIDE;
    int capacity = rows->capacity == 0 ? 16 : 2 * rows->capacity;
    FbCell *cells = realloc(rows->cells, (size_t)capacity * sizeof *cells);
    if (!cells) return FB_SCAN_NO_MEMORY;
    rows->cells = cells;
    rows->capacity = capacity;
    return FB_SCAN_ROW;
}

// A cell that may start with padding or a quote. `*at` moves from its start to its end.
static FbScan scan_any(const FbRows *rows, const char **at, FbCell *cell, int64_t *line_ends) {
    const char *start = *at = rows->separator == ' ' ? skip_blanks(*at) : skip_padding(*at, rows->separator);
    if (*start == '"') return scan_quoted(rows, at, cell, line_ends);
    *at = find_cell_end(start, rows->separator);
    *cell = trimmed(start, *at, false);
    return FB_SCAN_ROW;
}

static FbScan scan_row(FbRows *rows) {
    const char separator = rows->separator;
    const char *at = rows->at;
    Stops stops = stops_from(at, separator);
    int64_t line_ends = 1;
    int count = 0;
    for (;; at++) {
        FbScan scan = count < rows->capacity ? FB_SCAN_ROW : grow_cells(rows);
        if (scan != FB_SCAN_ROW) return scan;
        FbCell *cell = &rows->cells[count++];

        const char *start = at;
        if ((unsigned char)*start > '"') {
            at = next_stop(&stops, separator);
            *cell = (FbCell){start, (size_t)(at - start), false};
            if (at > start && (unsigned char)at[-1] <= ' ') *cell = trimmed(start, at, false);
        } else {
            const char *end = start;
            scan = scan_any(rows, &end, cell, &line_ends);
            if (scan != FB_SCAN_ROW) return scan;
            while (next_stop(&stops, separator) < end) continue;
            at = end;
        }
        if (*at != separator || separator == FB_NO_SEPARATOR) break;
    }

    count -= separator == ' ' && count > 1 && rows->cells[count - 1].length == 0 && !rows->cells[count - 1].quoted;
    int used = count;
    while (used > 0 && rows->cells[used - 1].length == 0) used--;

    // A carriage return at the window's end may be half of a line end.
    at += at[0] == '\r' && at[1] == '\n';
    if (at >= rows->end && !rows->finished) return FB_SCAN_MORE;
    rows->at = at < rows->end ? at + 1 : rows->end;
    rows->next_line += line_ends;
    rows->count = count;
    rows->used = used;
    return FB_SCAN_ROW;
}

FbScan fb_rows_next(FbRows *rows) {
    for (;;) {
        rows->start = rows->at;
        rows->line = rows->next_line;
        if (rows->at == rows->end) return rows->finished ? FB_SCAN_END : FB_SCAN_MORE;
        FbScan scan = scan_row(rows);
        // A lone "" is how a missing value is written in a table of one column.
        if (scan != FB_SCAN_ROW || rows->used > 0 || (rows->count == 1 && rows->cells[0].quoted)) return scan;
    }
}

int64_t fb_rows_line_of(const FbRows *rows, const FbCell *cell) {
    if (rows->next_line == rows->line + 1) return rows->line;
    return rows->line + count_line_ends(rows->start, cell->text);
}
