// Source files and places in them.
#ifndef FB_SUPPORT_SOURCE_H
#define FB_SUPPORT_SOURCE_H

#include "support/vector.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *path; // as the user would write it
    const char *text; // terminated
    uint32_t length;
    bool is_prelude;
    uint32_t *line_starts;
    int line_count;
    uint32_t *character_counts; // of the text before evenly spaced offsets
} Source;

// Bytes `begin` up to `end` of a source.
typedef struct {
    const Source *source;
    uint32_t begin, end;
} Span;

typedef VECTOR(Span) Spans;

// Both count from 1; the column is in characters.
typedef struct {
    int line, column;
} Position;

// Copies the text. The first line starts after a byte-order mark, if there is one.
Source *source_new(const char *path, const char *text, uint32_t length);
Position span_position(Span span);
const char *span_place(Span span); // FILE:LINE:COLUMN
const char *span_text(Span span);
Span span_line(Span span); // the line that it starts on, without the line end

static inline Span span_join(Span first, Span last) { return (Span){first.source, first.begin, last.end}; }
static inline bool span_equal(Span a, Span b) { return a.source == b.source && a.begin == b.begin && a.end == b.end; }

#endif
