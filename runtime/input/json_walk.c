// Turns YAJL's callbacks into tokens. YAJL builds no tree, and hands over each number as its text, so that it can be
// rounded once to the type that is wanted.
//
// The text is fed in pieces that are cut outside strings. That is also how Python's bare NaN and Infinity get in, which
// YAJL would refuse: `null` is fed in the word's place, and is turned back into the word when it comes out.
#include "runtime/input/json_walk.h"

#include "runtime/utf8.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

enum { PIECE = 1 << 20 };

typedef struct {
    const FbJsonText *text;
    bool (*visit)(void *context, const FbJsonToken *token);
    void *context;
    yajl_handle parser;
    jmp_buf no_memory;
    int64_t start, end; // of the piece that is being parsed
    bool stands_in;     // YAJL was given something else in its place
    int64_t place;
    int depth;
} Walk;

static int64_t token_start(const FbJsonText *text, int64_t place) {
    while (place < text->size && text->bytes[place] && strchr(" \t\r\n\v\f,:", text->bytes[place])) place++;
    return place;
}

static bool error_at(const FbJsonText *text, int64_t offset, const char *message) {
    int64_t line = 1, column = 1;
    for (const char *at = text->bytes, *end = at + offset; at < end;) {
        uint32_t point = fb_utf8_next(&at, end);
        bool breaks = point == '\n' || (point == '\r' && (at == text->bytes + text->size || *at != '\n'));
        line += breaks;
        column = breaks ? 1 : column + 1;
    }
    char name[1024];
    snprintf(name, sizeof name, "%.1000s:%" PRId64, text->name, line);
    return fb_error_in(text->error, name, column, "%s", message);
}

bool fb_json_error(const FbJsonText *text, int64_t place, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return error_at(text, token_start(text, place), message);
}

// YAJL would take `1-2` or `01` for two values.
static bool starts_a_line(const Walk *walk) {
    const char *gap = walk->text->bytes + walk->place;
    size_t size = (size_t)(token_start(walk->text, walk->place) - walk->place);
    return walk->place == 0 || memchr(gap, '\n', size) || memchr(gap, '\r', size);
}

static int emit(Walk *walk, FbJsonKind kind, const void *text, size_t length) {
    walk->depth -= kind == FB_JSON_END;
    FbJsonToken token = {kind, text, length, walk->depth, walk->place};
    if (walk->depth == 0 && kind > FB_JSON_END && !starts_a_line(walk)) {
        return fb_json_error(walk->text, walk->place, "invalid JSON: more follows a whole value on its line");
    }
    if (kind < FB_JSON_END && walk->depth++ == FB_JSON_DEEPEST) {
        return fb_json_error(walk->text, walk->place, "arrays and objects nest more than %d deep", FB_JSON_DEEPEST);
    }
    int64_t end = walk->start + (int64_t)yajl_get_bytes_consumed(walk->parser);
    walk->place = walk->stands_in || end > walk->end ? walk->end : end;
    return walk->visit(walk->context, &token);
}

static int on_null(void *context) {
    Walk *walk = context;
    if (!walk->stands_in) return emit(walk, FB_JSON_NULL, "null", 4);
    return emit(walk, FB_JSON_NUMBER, walk->text->bytes + walk->start, (size_t)(walk->end - walk->start));
}

static int on_bool(void *walk, int truth) { return emit(walk, FB_JSON_BOOL, truth ? "true" : "false", truth ? 4 : 5); }
static int on_number(void *walk, const char *text, size_t size) { return emit(walk, FB_JSON_NUMBER, text, size); }
static int on_string(void *walk, const uint8_t *text, size_t size) { return emit(walk, FB_JSON_STRING, text, size); }
static int on_key(void *walk, const uint8_t *text, size_t size) { return emit(walk, FB_JSON_KEY, text, size); }
static int on_object(void *walk) { return emit(walk, FB_JSON_OBJECT, "{", 1); }
static int on_array(void *walk) { return emit(walk, FB_JSON_ARRAY, "[", 1); }
static int on_end(void *walk) { return emit(walk, FB_JSON_END, "", 0); }

// YAJL does not check what its allocator returns.
static void *reallocate(void *walk, void *block, size_t size) {
    void *larger = realloc(block, size);
    if (!larger) longjmp(((Walk *)walk)->no_memory, 1);
    return larger;
}

static void *allocate(void *walk, size_t size) { return reallocate(walk, NULL, size); }

static void release(void *walk, void *block) {
    (void)walk;
    free(block);
}

// The offset after the string that opens at `at`, or -1 if it never closes.
static int64_t string_end(const FbJsonText *text, int64_t at) {
    for (at++; at < text->size; at++) {
        if (text->bytes[at] == '"') return at + 1;
        at += text->bytes[at] == '\\';
    }
    return -1;
}

// What follows the last good token says more than YAJL's words, which are about its own states.
static bool syntax_error(const Walk *walk) {
    const FbJsonText *text = walk->text;
    int64_t start = token_start(text, walk->place), end = start;
    while (end < text->size && end - start < 24 && text->bytes[end] != '\n' && text->bytes[end] != '\r') end++;
    if (start == text->size) return error_at(text, walk->place, "invalid JSON: the file ends early");

    const char *gap = text->bytes + walk->place, *help = NULL;
    char first = text->bytes[start];
    int marks = 0;
    for (const char *at = gap; at < text->bytes + start; at++) marks += *at == ',' || *at == ':';
    if (first == '"') help = "check the commas and colons, and in strings write \\\\ for \\ and \\n for a line break";
    if (first == '"' && string_end(text, start) < 0) help = "this string is never closed";
    if (marks > 0 && (first == ']' || first == '}')) help = "JSON has no comma after the last item";
    if (first == '/' || first == '#') help = "JSON has no comments";
    if (first == '\'') help = "JSON has double quotes; from Python, write it with json.dump";
    if (marks > 1) help = "a value is missing before this";
    fb_json_error(text, walk->place, "invalid JSON at `%s`", fb_show(text->bytes + start, (size_t)(end - start)).text);
    return help && fb_error_note(text->error, "help: %s", help);
}

static bool check(const Walk *walk, yajl_status status) {
    return status == yajl_status_ok || (status == yajl_status_error && syntax_error(walk));
}

// Parses the text up to `end`, or else `substitute` in its place.
static bool feed(Walk *walk, int64_t end, const char *substitute) {
    fb_progress_add(walk->text->progress, end / 2 - walk->end / 2);
    walk->start = walk->end;
    walk->end = end;
    walk->stands_in = substitute;
    const char *bytes = substitute ? substitute : walk->text->bytes + walk->start;
    size_t size = substitute ? strlen(substitute) : (size_t)(end - walk->start);
    return check(walk, yajl_parse(walk->parser, (const uint8_t *)bytes, size));
}

// The space ends a number just before the word, which would otherwise come out as part of it.
static bool feed_word(Walk *walk, int64_t start, int64_t end) {
    return feed(walk, start, NULL) && feed(walk, start, " ") && feed(walk, end, "null");
}

static int64_t word_length(const FbJsonText *text, int64_t at) {
    const char *word = text->bytes[at] == 'N' ? "NaN" : "Infinity";
    int64_t length = (int64_t)strlen(word);
    return text->size - at >= length && memcmp(text->bytes + at, word, (size_t)length) == 0 ? length : 0;
}

static bool feed_all(Walk *walk) {
    const FbJsonText *text = walk->text;
    const char *bytes = text->bytes;
    for (int64_t at = 0, length = 0; at < text->size;) {
        if (bytes[at] == '"') {
            // YAJL overlooks an unclosed string after a whole value.
            if ((at = string_end(text, at)) < 0) return feed(walk, text->size, NULL) && syntax_error(walk);
        } else if ((bytes[at] == 'N' || bytes[at] == 'I') && (length = word_length(text, at)) > 0) {
            if (!feed_word(walk, at - (at > 0 && bytes[at - 1] == '-'), at + length)) return false;
            at += length;
        } else {
            char c = bytes[at++];
            if (at - walk->end >= PIECE && (c == ',' || c == '\n') && !feed(walk, at, NULL)) return false;
        }
    }
    if (!feed(walk, text->size, NULL)) return false;
    walk->start = text->size;
    return check(walk, yajl_complete_parse(walk->parser));
}

static bool parse(Walk *walk) {
    static const yajl_callbacks callbacks = {.yajl_null = on_null,
                                             .yajl_boolean = on_bool,
                                             .yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_end,
                                             .yajl_start_array = on_array,
                                             .yajl_end_array = on_end};
    if (setjmp(walk->no_memory)) return fb_error_no_memory(walk->text->error);
    walk->parser = yajl_alloc(&callbacks, &(yajl_alloc_funcs){allocate, reallocate, release, walk}, walk);
    yajl_config(walk->parser, yajl_allow_multiple_values, 1);
    yajl_config(walk->parser, yajl_dont_validate_strings, 1); // Windows PowerShell also writes its local code page
    return feed_all(walk);
}

bool fb_json_walk(const FbJsonText *text, bool (*visit)(void *context, const FbJsonToken *token), void *context) {
    Walk walk = {.text = text, .visit = visit, .context = context};
    bool ok = parse(&walk);
    if (walk.parser) yajl_free(walk.parser);
    return ok;
}
