// Cuts delimited text into rows of cells, as RFC 4180 describes and as people bend it: any line end, padding around
// cells, and quotes in the middle of a cell that are only text.
//
// Cells point into the window and nothing is copied. A row that runs off the window's end is scanned again from its
// start once there is more, so the scanner keeps no state within a row.
#include "runtime/input/table.h"

#include <stdlib.h>

// The high bit of the lowest byte of `word` that equals `byte` is set, and none below it.
static uint64_t bytes_equal(uint64_t word, char byte) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    word ^= ones * (unsigned char)byte;
    return (word - ones) & ~word & ones << 7;
}

// Eight bytes at a time, since a loop over single bytes would mispredict the end of every cell.
static const char *find_cell_end(const char *at, char separator) {
    for (;; at += 8) {
        uint64_t word = fb_bits_load(at, FB_U64, 0);
        uint64_t found = bytes_equal(word, separator) | bytes_equal(word, '\n') | bytes_equal(word, '\r');
        if (found) return at + __builtin_ctzll(found) / 8;
    }
}

static bool is_blank(char c) { return c == ' ' || c == '\t'; }

static const char *skip_padding(const char *at, char separator) {
    while (is_blank(*at) && *at != separator) at++;
    return at;
}

static inline FbCell trimmed(const char *start, const char *end, bool quoted) {
    while (start < end && is_blank(*start)) start++;
    while (start < end && is_blank(end[-1])) end--;
    return (FbCell){start, (size_t)(end - start), quoted};
}

static int64_t count_line_ends(const char *at, const char *end) {
    int64_t count = 0;
    for (; at < end; at++) count += *at == '\n' || (*at == '\r' && at[1] != '\n');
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
    if (*after == rows->separator || *after == '\n' || *after == '\r') {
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

static FbScan scan_row(FbRows *rows) {
    const char separator = rows->separator;
    const char *at = rows->at;
    int64_t line_ends = 1;
    int count = 0, used = 0;
    for (;; at++) {
        FbScan scan = count < rows->capacity ? FB_SCAN_ROW : grow_cells(rows);
        if (scan != FB_SCAN_ROW) return scan;
        FbCell *cell = &rows->cells[count++];

        const char *start = at = skip_padding(at, separator);
        if (*at == '"') {
            scan = scan_quoted(rows, &at, cell, &line_ends);
            if (scan != FB_SCAN_ROW) return scan;
        } else {
            at = find_cell_end(at, separator);
            *cell = trimmed(start, at, false);
        }
        if (cell->length > 0) used = count;
        if (*at != separator) break;
    }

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
    return rows->line + count_line_ends(rows->start, cell->text);
}
