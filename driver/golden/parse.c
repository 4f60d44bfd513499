// Reads a record's text, a line and a word at a time, and stops at the first fault.
//
// It forgives what editors and git do to text: a byte-order mark, any line end, blank lines and other spacing. The
// closing `end` shows that nothing was cut off. Nothing is allocated on a shape's word that the text could not fill.
#include "driver/golden/record.h"

#include "runtime/input/number.h"
#include "runtime/input/value.h"
#include "support/map.h"
#include "support/memory.h"
#include "support/text.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    const char *at, *line_end; // what is left of the current line
    const char *next, *end;    // the lines after it
    int line;
    const char *path;
    FbError *error;
    Map inputs, outputs; // the names so far
} Reader;

typedef struct {
    const char *text;
    size_t length;
} Word;

FB_PRINTF(2) static bool damaged(const Reader *reader, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    const char *message = format_list(pattern, arguments);
    va_end(arguments);
    fb_error_in(reader->error, reader->path, reader->line, "the record is damaged: %s", message);
    fb_error_note(reader->error, "help: restore it from version control, or delete it and record it again");
    return false;
}

static bool is_blank(char c) { return c == ' ' || c == '\t'; }

static bool has_more(Reader *reader) {
    while (reader->at < reader->line_end && is_blank(*reader->at)) reader->at++;
    return reader->at < reader->line_end;
}

static Word peek(Reader *reader) {
    has_more(reader);
    const char *end = reader->at;
    while (end < reader->line_end && !is_blank(*end)) end++;
    return (Word){reader->at, (size_t)(end - reader->at)};
}

static bool is(Word word, const char *text) {
    return word.length == strlen(text) && memcmp(word.text, text, word.length) == 0;
}

static bool take(Reader *reader, const char *text) {
    Word word = peek(reader);
    if (is(word, text)) reader->at += word.length;
    return is(word, text);
}

// Moves to the next line that is not blank, if there is one.
static bool next_line(Reader *reader) {
    while (reader->next < reader->end) {
        const char *at = reader->at = reader->next;
        while (at < reader->end && *at != '\n' && *at != '\r') at++;
        reader->line_end = at;
        if (at < reader->end && *at == '\r') at++;
        if (at < reader->end && *at == '\n') at++;
        reader->next = at;
        reader->line++;
        if (has_more(reader)) return true;
    }
    return false;
}

static bool is_conflict_marker(Word word) {
    return is(word, "<<<<<<<") || is(word, "|||||||") || is(word, "=======") || is(word, ">>>>>>>");
}

static bool expected(Reader *reader, const char *what) {
    Word word = peek(reader);
    if (is_conflict_marker(word)) return damaged(reader, "it has the markers of a merge conflict");
    if (word.length > 0) {
        return damaged(reader, "expected %s, but found `%s`", what, fb_show(word.text, word.length).text);
    }
    return damaged(reader, "expected %s, but %s", what,
                   reader->next < reader->end ? "the line ends" : "it is truncated");
}

static bool finish_line(Reader *reader) { return !has_more(reader) || expected(reader, "the end of the line"); }

static int hex_value(char c) { return fb_is_digit(c) ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1; }

// What follows a backslash, or 0 if that is no escape.
static char read_escape(Reader *reader) {
    if (reader->at == reader->line_end) return 0;
    char letter = *reader->at++;
    switch (letter) {
    case '"':
    case '\\': return letter;
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    default: break;
    }
    if (letter != 'x' || reader->line_end - reader->at < 2) return 0;
    int high = hex_value(*reader->at++), low = hex_value(*reader->at++);
    return (char)(high < 0 || low < 0 ? 0 : 16 * high + low);
}

static bool at_string(Reader *reader) { return has_more(reader) && *reader->at == '"'; }

// NULL after an error. No string in a record is empty.
static const char *read_string(Reader *reader, const char *what) {
    if (!at_string(reader)) {
        expected(reader, format("%s in quotes", what));
        return NULL;
    }
    Text text = {0};
    const char *fault = NULL;
    for (reader->at++; !fault && reader->at < reader->line_end && *reader->at != '"';) {
        char c = *reader->at++;
        if (c == '\\') c = read_escape(reader);
        if (c == 0) fault = "holds an unknown escape or a NUL";
        text_append(&text, &c, 1);
    }
    if (!fault && reader->at == reader->line_end) fault = "has no closing quote";
    if (!fault && text.length == 0) fault = "is empty";
    if (fault) {
        damaged(reader, "%s %s", what, fault);
        return NULL;
    }
    reader->at++;
    return text_string(&text);
}

static bool read_digest(Reader *reader, FbDigest *digest) {
    Word word = peek(reader);
    size_t prefix = strlen("sha256:");
    bool ok = word.length == prefix + FB_DIGEST_DIGITS && is((Word){word.text, prefix}, "sha256:");
    for (size_t i = prefix; ok && i < word.length; i++) ok = hex_value(word.text[i]) >= 0;
    if (!ok) return expected(reader, "`sha256:` and 64 hexadecimal digits");
    memcpy(digest->hex, word.text + prefix, FB_DIGEST_DIGITS);
    reader->at += word.length;
    return true;
}

static bool read_name(Reader *reader, Map *known, const char **name) {
    Word word = peek(reader);
    bool ok = word.length > 0 && !fb_is_digit(word.text[0]);
    for (size_t i = 0; ok && i < word.length; i++) {
        ok = fb_is_letter(word.text[i]) || fb_is_digit(word.text[i]) || word.text[i] == '_';
    }
    if (!ok) return expected(reader, "a name");
    *name = intern(word.text, word.length);
    if (map_get(known, *name)) return damaged(reader, "`%s` is listed twice", fb_show_string(*name).text);
    map_put(known, *name, (void *)*name);
    reader->at += word.length;
    return true;
}

// Whether there were digits, and they fit.
static bool read_count(const char **at, const char *end, int64_t *count) {
    const char *start = *at;
    for (*count = 0; *at < end && fb_is_digit(**at); ++*at) {
        if (__builtin_mul_overflow(*count, 10, count) || __builtin_add_overflow(*count, **at - '0', count))
            return false;
    }
    return *at > start;
}

// An empty array may have any other lengths.
static bool fits_in_memory(const FbArray *array) {
    int64_t bytes = fb_type_size(array->type);
    bool fits = true;
    for (int axis = 0; axis < array->rank; axis++) {
        if (array->lengths[axis] == 0) return true;
        fits &= !__builtin_mul_overflow(bytes, array->lengths[axis], &bytes);
    }
    return fits;
}

static bool read_shape(Reader *reader, FbArray *array) {
    Word word = peek(reader);
    const char *end = word.text + word.length, *at = word.text;
    while (at < end && *at != '[') at++;
    int type = 0;
    while (type < FB_TYPE_COUNT && !is((Word){word.text, (size_t)(at - word.text)}, fb_type_name((FbType)type))) type++;
    bool ok = type < FB_TYPE_COUNT;
    if (ok && at < end) {
        do {
            at++;
            int axis = array->rank++;
            ok = axis < FB_MAX_RANK && read_count(&at, end, &array->lengths[axis]);
        } while (ok && at < end && *at == ',');
        ok = ok && at + 1 == end && *at == ']';
    }
    if (!ok) return expected(reader, "a type such as `f64` or `i32[2,3]`");
    array->type = (FbType)type;
    reader->at = end;
    return fits_in_memory(array) || damaged(reader, "no array can be as large as %s", record_shape_text(array));
}

static bool read_argument(Reader *reader, Record *record) {
    RecordArgument argument = {"", NULL, ""};
    if (!is(peek(reader), "path") && !(argument.before = read_string(reader, "the argument"))) return false;
    if (take(reader, "path")) {
        if (!(argument.path = read_string(reader, "the path"))) return false;
        if (at_string(reader) && !(argument.after = read_string(reader, "the column"))) return false;
    } else {
        // An unmarked path would be looked for in the working directory.
        const char *equals = strchr(argument.before, '=');
        if (!equals || !fb_is_literal(equals + 1, FB_INPUT_LABELS)) {
            return damaged(reader, "`%s` is neither NAME=VALUE nor marked as a `path`",
                           fb_show_string(argument.before).text);
        }
    }
    PUSH(record->arguments, argument);
    return true;
}

static bool read_required(Reader *reader, Record *record) {
    if (record->required != FB_CLASS_NONE) return damaged(reader, "`require` is given twice");
    record->required = take(reader, "exact")    ? FB_CLASS_EXACT
                       : take(reader, "replay") ? FB_CLASS_REPLAY
                                                : FB_CLASS_NONE;
    return record->required != FB_CLASS_NONE || expected(reader, "`replay` or `exact`");
}

static bool read_scalar(Reader *reader, FbType type, uint64_t *bits) {
    Word word = peek(reader);
    return word.length > 0 && fb_number_parse(word.text, word.length, type, bits) == FB_NUMBER_OK;
}

static bool read_tolerance(Reader *reader, Record *record) {
    if (record->has_tolerance) return damaged(reader, "`tolerance` is given twice");
    uint64_t bits = 0;
    record->has_tolerance = read_scalar(reader, FB_F64, &bits);
    memcpy(&record->tolerance, &bits, sizeof bits);
    if (!record->has_tolerance || !isfinite(record->tolerance) || record->tolerance < 0) {
        return expected(reader, "a number from 0 up");
    }
    Word word = peek(reader);
    reader->at = word.text + word.length;
    return true;
}

static bool read_input(Reader *reader, Record *record, bool is_source) {
    RecordInput input = {.is_source = is_source};
    if (!read_name(reader, &reader->inputs, &input.name)) return false;
    input.is_default = !is_source && take(reader, "default");
    if (!input.is_default && !(read_shape(reader, &input.shape) && read_digest(reader, &input.digest))) return false;
    PUSH(record->inputs, input);
    return true;
}

static bool read_elements(Reader *reader, RecordOutput *output) {
    FbArray *array = &output->array;
    int64_t count = fb_array_count(array);
    FbShown name = fb_show_string(output->name);
    if (count > reader->end - reader->at) {
        return damaged(reader, "it is truncated before the last value of `%s`, which is %s", name.text,
                       record_shape_text(array));
    }
    void *data = allocate_bytes(fb_array_bytes(array) + 1);
    array->data = data;
    for (int64_t i = 0; i < count; i++) {
        if (!has_more(reader) && array->rank > 0) next_line(reader);
        uint64_t bits = 0;
        if (!read_scalar(reader, array->type, &bits)) {
            return expected(reader, format("value %" PRId64 " of the %" PRId64 " in `%s`, of type %s", i + 1, count,
                                           name.text, fb_type_name(array->type)));
        }
        fb_bits_store(data, array->type, i, bits);
        Word word = peek(reader);
        reader->at = word.text + word.length;
    }
    return true;
}

static bool read_array_file(Reader *reader, RecordOutput *output) {
    if (!(output->file = read_string(reader, "the array's file"))) return false;
    const char *extension = strrchr(output->file, '.');
    if (strchr(output->file, '/') || !extension || strcmp(extension, ".npy") != 0) {
        return damaged(reader, "`%s` is not a .npy file in the record's own folder", fb_show_string(output->file).text);
    }
    return read_digest(reader, &output->digest);
}

static bool read_output(Reader *reader, Record *record) {
    RecordOutput output = {.line = reader->line};
    if (!read_name(reader, &reader->outputs, &output.name)) return false;
    while (!take(reader, record_class_name(output.class))) {
        if (output.class == FB_CLASS_EXACT) return expected(reader, "`exact`, `replay`, `approx` or `unrepeatable`");
        output.class = (FbClass)(output.class + 1);
    }
    if (!read_shape(reader, &output.array)) return false;
    bool ok = output.class == FB_CLASS_NONE || (take(reader, "=")    ? read_elements(reader, &output)
                                                : take(reader, "in") ? read_array_file(reader, &output)
                                                                     : expected(reader, "`=` or `in`"));
    if (ok) PUSH(record->outputs, output);
    return ok;
}

static bool read_entry(Reader *reader, Record *record) {
    if (take(reader, "argument")) return read_argument(reader, record);
    if (take(reader, "require")) return read_required(reader, record);
    if (take(reader, "tolerance")) return read_tolerance(reader, record);
    if (take(reader, "input")) return read_input(reader, record, false);
    if (take(reader, "source")) return read_input(reader, record, true);
    if (take(reader, "output")) return read_output(reader, record);
    return expected(reader, "`argument`, `require`, `tolerance`, `input`, `source`, `output` or `end`");
}

// A later version is known by its first line alone, whatever follows the number.
static bool read_version(Reader *reader) {
    bool is_empty = !next_line(reader);
    if (is_conflict_marker(peek(reader))) return expected(reader, "the version");
    if (!take(reader, "floatyboat") || !take(reader, "golden") || !take(reader, "version")) {
        return fb_error_in(reader->error, reader->path, is_empty ? 1 : reader->line, "this is not a golden record: %s",
                           is_empty ? "it is empty" : "it does not start with `floatyboat golden version`");
    }
    Word word = peek(reader);
    const char *at = word.text;
    int64_t version = 0;
    if (!read_count(&at, word.text + word.length, &version) || version == 0) return expected(reader, "a version");
    if (version > RECORD_VERSION) {
        fb_error_in(reader->error, reader->path, reader->line,
                    "the record has format version %" PRId64 ", and this floatyboat reads only version %d", version,
                    RECORD_VERSION);
        return fb_error_note(reader->error, "help: a later release wrote it; use that one, or a newer");
    }
    reader->at = at;
    return finish_line(reader);
}

static bool read_program(Reader *reader, Record *record) {
    next_line(reader);
    if (!take(reader, "program")) return expected(reader, "`program`");
    record->program = read_string(reader, "the program's path");
    return record->program && read_digest(reader, &record->program_digest) && finish_line(reader);
}

bool record_parse(Record *record, const char *path, const char *text, size_t length, FbError *error) {
    *record = (Record){0};
    Reader reader = {.at = text, .line_end = text, .next = text, .end = text + length, .path = path, .error = error};
    if (length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) reader.next += 3;
    if (!read_version(&reader) || !read_program(&reader, record)) return false;
    for (;;) {
        if (!next_line(&reader)) return damaged(&reader, "it is truncated before its last line, `end`");
        if (take(&reader, "end")) break;
        if (!read_entry(&reader, record) || !finish_line(&reader)) return false;
    }
    return finish_line(&reader) && (!next_line(&reader) || expected(&reader, "nothing after `end`"));
}
