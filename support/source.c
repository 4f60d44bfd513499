// A source is indexed once, by lines and by characters, so that finding a position does not depend on how long the
// file or the line is.
#include "support/source.h"

#include "support/memory.h"
#include "support/text.h"
#include "support/unicode.h"

#include <string.h>

enum { COUNT_SPACING = 256 };

static uint32_t count_characters(const char *bytes, uint32_t length) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < length; i++) count += !utf8_is_continuation(bytes[i]);
    return count;
}

static void index_lines(Source *source) {
    source->line_count = 1;
    for (uint32_t i = 0; i < source->length; i++) source->line_count += source->text[i] == '\n';
    source->line_starts = allocate_bytes(sizeof(uint32_t) * (size_t)source->line_count);
    source->line_starts[0] = strncmp(source->text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    int line = 1;
    for (uint32_t i = 0; i < source->length; i++)
        if (source->text[i] == '\n') source->line_starts[line++] = i + 1;
}

static void index_characters(Source *source) {
    size_t last = source->length / COUNT_SPACING;
    uint32_t *counts = allocate_bytes(sizeof(uint32_t) * (last + 1));
    for (size_t i = 0; i < last; i++)
        counts[i + 1] = counts[i] + count_characters(source->text + i * COUNT_SPACING, COUNT_SPACING);
    source->character_counts = counts;
}

Source *source_new(const char *path, const char *text, uint32_t length) {
    Text copy = {0};
    text_append(&copy, text, length);
    Source *source = NEW(Source);
    *source = (Source){.path = path, .text = text_string(&copy), .length = length};
    index_lines(source);
    index_characters(source);
    return source;
}

// Counts from 0.
static int line_at(const Source *source, uint32_t offset) {
    int low = 0, high = source->line_count;
    while (high - low > 1) {
        int middle = low + (high - low) / 2;
        if (source->line_starts[middle] <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static uint32_t characters_before(const Source *source, uint32_t offset) {
    uint32_t rest = offset % COUNT_SPACING;
    return source->character_counts[offset / COUNT_SPACING] + count_characters(source->text + offset - rest, rest);
}

Position span_position(Span span) {
    int line = line_at(span.source, span.begin);
    uint32_t start = span.source->line_starts[line];
    if (span.begin <= start) return (Position){line + 1, 1};
    uint32_t column = characters_before(span.source, span.begin) - characters_before(span.source, start);
    return (Position){line + 1, (int)column + 1};
}

const char *span_place(Span span) {
    Position position = span_position(span);
    return format("%s:%d:%d", span.source->path, position.line, position.column);
}

const char *span_text(Span span) {
    Text text = {0};
    text_append(&text, span.source->text + span.begin, span.end - span.begin);
    return text_string(&text);
}

Span span_line(Span span) {
    const Source *source = span.source;
    int line = line_at(source, span.begin);
    uint32_t begin = source->line_starts[line];
    uint32_t end = line + 1 < source->line_count ? source->line_starts[line + 1] - 1 : source->length;
    if (end > begin && source->text[end - 1] == '\r') end--;
    return (Span){source, begin, end};
}
