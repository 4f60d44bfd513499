// Diagnostics as text for people:
//
//     stats.fb:4:6: error[name]: `totl` is not declared
//       4 | y := totl + 1
//         |      ^^^^
//     help: did you mean `total`?
//
// Each label gets a row of carets under a *window* of its line, which is the whole line unless that is long. Labels
// with the same window share one copy of it. Everything that came from the user passes through append_visible(), which
// keeps control characters from the terminal and measures what it wrote, so that the carets line up.
#include "support/diagnostics.h"
#include "support/memory.h"
#include "support/text.h"
#include "support/unicode.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    WHOLE_LINE = 120,     // a line of up to so many characters is not clipped
    WINDOW_LENGTH = 100,  // of a longer one, so many are shown,
    WINDOW_LEAD = 40,     // with so many before the caret
    LONGEST_PROSE = 2000, // bytes of a message, which may quote a name of any length
};

static const char ELLIPSIS[] = "...";
static const char RED[] = "\033[1;31m", YELLOW[] = "\033[1;33m", BLUE[] = "\033[1;34m", CYAN[] = "\033[1;36m";
static const char BOLD[] = "\033[1m", PLAIN[] = "\033[0m";

typedef struct {
    Text text;
    bool in_colour;
    const char *caret_colour;
    int number_width;
} Renderer;

static void append(Text *text, const char *string) { text_append(text, string, strlen(string)); }

static void set_colour(Renderer *renderer, const char *colour) {
    if (renderer->in_colour) append(&renderer->text, colour);
}

// Returns the columns taken.
static int append_visible(Text *text, const char *bytes, size_t length) {
    int width = 0;
    for (size_t i = 0; i < length;) {
        Character character = utf8_decode(bytes + i);
        if (character.is_valid && unicode_is_printable(character.code)) {
            text_append(text, bytes + i, character.size);
            width += unicode_width(character.code);
        } else {
            size_t before = text->length;
            if (character.code == '\t')
                append(text, "    ");
            else
                text_print(text, character.size == 1 ? "\\x%02x" : "\\u%04x", character.code);
            width += (int)(text->length - before);
        }
        i += character.size;
    }
    return width;
}

static void append_prose(Text *text, const char *prose) {
    size_t length = strnlen(prose, LONGEST_PROSE);
    append_visible(text, prose, length);
    if (prose[length]) append(text, ELLIPSIS);
}

static int visible_width(const Source *source, uint32_t begin, uint32_t end) {
    Text scratch = {0};
    return append_visible(&scratch, source->text + begin, end - begin);
}

static uint32_t clamp(uint32_t offset, Span within) {
    if (offset < within.begin) return within.begin;
    return offset > within.end ? within.end : offset;
}

static uint32_t step_forward(Span line, uint32_t offset, int characters) {
    for (; characters > 0 && offset < line.end; characters--) offset += utf8_decode(line.source->text + offset).size;
    return offset;
}

static uint32_t step_back(Span line, uint32_t offset, int characters) {
    for (; characters > 0 && offset > line.begin; characters--) {
        offset--;
        for (int i = 0; i < 3 && offset > line.begin && utf8_is_continuation(line.source->text[offset]); i++) offset--;
    }
    return offset;
}

static Span window_round(Span span) {
    REQUIRE(span.source);
    Span line = span_line(span);
    if (step_forward(line, line.begin, WHOLE_LINE) == line.end) return line;
    uint32_t begin = step_back(line, clamp(span.begin, line), WINDOW_LEAD);
    return (Span){span.source, begin, step_forward(line, begin, WINDOW_LENGTH)};
}

static void render_gutter(Renderer *renderer, const char *number) {
    set_colour(renderer, BLUE);
    text_print(&renderer->text, "  %*s |", renderer->number_width, number);
    set_colour(renderer, PLAIN);
}

static void render_window(Renderer *renderer, Span window) {
    Text *text = &renderer->text;
    Span line = span_line(window);
    render_gutter(renderer, format("%d", span_position(window).line));
    if (line.end > line.begin) append(text, " ");
    if (window.begin > line.begin) append(text, ELLIPSIS);
    append_visible(text, window.source->text + window.begin, window.end - window.begin);
    if (window.end < line.end) append(text, ELLIPSIS);
    append(text, "\n");
}

static void render_carets(Renderer *renderer, Span window, Label label) {
    Text *text = &renderer->text;
    uint32_t begin = clamp(label.span.begin, window), end = clamp(label.span.end, window);
    int indent = visible_width(window.source, window.begin, begin);
    if (window.begin > span_line(window).begin) indent += (int)strlen(ELLIPSIS);
    int width = end > begin ? visible_width(window.source, begin, end) : 0;

    render_gutter(renderer, "");
    text_print(text, " %*s", indent, "");
    set_colour(renderer, renderer->caret_colour);
    for (int i = 0; i < width || i == 0; i++) append(text, "^");
    if (label.text[0]) append(text, " ");
    append_prose(text, label.text);
    set_colour(renderer, PLAIN);
    append(text, "\n");
}

static int number_width(Span span) { return (int)strlen(format("%d", span_position(span).line)); }

// A label with what sorts it: the diagnostic's own file comes first, then the others as they were first mentioned.
typedef struct {
    Label label;
    int file, sequence;
} Row;

typedef VECTOR(Row) Rows;

static int compare_rows(const void *first, const void *second) {
    const Row *a = first, *b = second;
    if (a->file != b->file) return a->file - b->file;
    if (a->label.span.begin != b->label.span.begin) return a->label.span.begin < b->label.span.begin ? -1 : 1;
    return a->sequence - b->sequence;
}

static int file_rank(const Diagnostic *diagnostic, const Source *source) {
    if (source == diagnostic->span.source) return -1;
    int first = 0;
    while (diagnostic->labels.items[first].span.source != source) first++;
    return first;
}

static bool covers(Span outer, Span inner) {
    return outer.source == inner.source && outer.begin <= inner.begin && outer.end >= inner.end;
}

// Spans without a source, such as a builtin's, have no row.
static Rows sorted_rows(const Diagnostic *diagnostic) {
    Rows rows = {0};
    bool needs_caret = diagnostic->span.source != NULL;
    for (int i = 0; i < diagnostic->labels.count; i++) {
        Label label = diagnostic->labels.items[i];
        if (label.span.source) PUSH(rows, (Row){label, file_rank(diagnostic, label.span.source), i});
        if (covers(label.span, diagnostic->span)) needs_caret = false;
    }
    if (needs_caret) PUSH(rows, (Row){{diagnostic->span, ""}, -1, -1});
    if (rows.count) qsort(rows.items, (size_t)rows.count, sizeof(Row), compare_rows);
    return rows;
}

static void render_labels(Renderer *renderer, const Diagnostic *diagnostic) {
    Rows rows = sorted_rows(diagnostic);
    renderer->number_width = 0;
    for (int i = 0; i < rows.count; i++) {
        int width = number_width(rows.items[i].label.span);
        if (width > renderer->number_width) renderer->number_width = width;
    }

    const Source *file = diagnostic->span.source;
    Span shown = {0};
    for (int i = 0; i < rows.count; i++) {
        Label label = rows.items[i].label;
        if (label.span.source != file) {
            file = label.span.source;
            append_prose(&renderer->text, format("  in %s:", file->path));
            append(&renderer->text, "\n");
        }
        if (!shown.source || !covers(shown, label.span)) {
            Span window = window_round(label.span);
            if (!span_equal(window, shown)) render_window(renderer, window);
            shown = window;
        }
        render_carets(renderer, shown, label);
    }
}

static void render_diagnostic(Renderer *renderer, const Diagnostic *diagnostic) {
    Text *text = &renderer->text;
    bool is_warning = code_is_warning(diagnostic->code);
    renderer->caret_colour = is_warning ? YELLOW : RED;

    set_colour(renderer, BOLD);
    append_prose(text, diagnostic->span.source ? span_place(diagnostic->span) : "floatyboat");
    append(text, ": ");
    set_colour(renderer, renderer->caret_colour);
    text_print(text, "%s[%s]", is_warning ? "warning" : "error", code_name(diagnostic->code));
    set_colour(renderer, PLAIN);
    append(text, ": ");
    append_prose(text, diagnostic->message);
    append(text, "\n");

    render_labels(renderer, diagnostic);

    if (!diagnostic->help) return;
    set_colour(renderer, CYAN);
    append(text, "help");
    set_colour(renderer, PLAIN);
    append(text, ": ");
    append_prose(text, diagnostic->help);
    append(text, "\n");
}

const char *diagnostics_text(const Diagnostics *diagnostics, bool in_colour) {
    Renderer renderer = {.in_colour = in_colour};
    for (int i = 0; i < diagnostics->list.count; i++) render_diagnostic(&renderer, diagnostics->list.items[i]);
    if (diagnostics->warning_count > MAX_ERRORS)
        text_print(&renderer.text, "note: there are more warnings; only the first %d are shown\n", MAX_ERRORS);
    if (has_too_many_errors(diagnostics))
        text_print(&renderer.text, "note: there are more errors; only the first %d are shown\n", MAX_ERRORS);
    return text_string(&renderer.text);
}

void diagnostics_print(const Diagnostics *diagnostics, FILE *stream) {
    const char *no_colour = getenv("NO_COLOR");
    fputs(diagnostics_text(diagnostics, isatty(fileno(stream)) && !(no_colour && no_colour[0])), stream);
}

const char *span_excerpt(Span span) {
    Renderer renderer = {.number_width = number_width(span)};
    Span window = window_round(span);
    render_window(&renderer, window);
    render_carets(&renderer, window, (Label){span, ""});
    return text_string(&renderer.text);
}
