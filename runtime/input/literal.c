// Reads an input written on the command line: a scalar, or arrays nested to the input's rank. The declared rank leads
// the descent, so no text can nest deeper, and the first row of each axis fixes its length.
//
// A label or a date runs to the next comma or bracket, less the spaces round it, unless it is in quotes. Those take the
// escapes that text output writes, so a label can be copied from there.
#include "runtime/input/date.h"
#include "runtime/input/file.h"
#include "runtime/input/number.h"
#include "runtime/utf8.h"

#include <inttypes.h>
#include <stdlib.h>

#define SPACES " \t\r\n"

typedef struct {
    const char *at;
    char *scratch; // as long as the whole text
    const FbInput *input;
    FbValue *value;
    bool measured[FB_MAX_RANK];
    FbDates dates;
    FbError *error;
} Literal;

static char peek(Literal *literal) {
    literal->at += strspn(literal->at, SPACES);
    return *literal->at;
}

static bool expected(Literal *literal, const char *what) {
    const char *name = literal->input->name;
    if (peek(literal) == '\0')
        return fb_error(literal->error, FB_USAGE, "input `%s`: expected %s at the end", name, what);
    return fb_error(literal->error, FB_USAGE, "input `%s`: expected %s before `%s`", name, what,
                    fb_show_string(literal->at).text);
}

static bool wrong_rank(Literal *literal, const char *found) {
    return fb_error(literal->error, FB_USAGE, "input `%s` is %s, but its value %s", literal->input->name,
                    fb_rank_name(literal->input->rank), found);
}

// An underscore is dropped only between two digits; any other stays, and spoils the number.
static size_t drop_underscores(char *out, const char *text, size_t length) {
    const char *digits = memchr(text, 'x', length) ? "0123456789abcdefABCDEF" : "0123456789";
    size_t used = 0;
    for (size_t i = 0; i < length; i++) {
        bool between = i > 0 && i + 1 < length && strchr(digits, text[i - 1]) && strchr(digits, text[i + 1]);
        if (text[i] != '_' || !between) out[used++] = text[i];
    }
    return used;
}

static bool read_number(Literal *literal) {
    const FbInput *input = literal->input;
    size_t length = strcspn(literal->at, "[]," SPACES);
    if (length == 0) return expected(literal, "a value");

    uint64_t bits = 0;
    size_t plain = drop_underscores(literal->scratch, literal->at, length);
    FbNumberStatus status = fb_number_parse_literal(literal->scratch, plain, input->type, &bits);
    if (status != FB_NUMBER_OK) {
        return fb_error(literal->error, FB_USAGE, "input `%s`: `%s` %s", input->name, fb_show(literal->at, length).text,
                        fb_number_complaint(status, input->type).text);
    }
    literal->at += length;
    return fb_value_append(literal->value, input, bits, literal->error);
}

// Takes exactly `count` hexadecimal digits, or nothing.
static bool read_hexadecimal(Literal *literal, size_t count, unsigned long *number) {
    char digits[5] = "";
    if (strspn(literal->at, "0123456789abcdefABCDEF") < count) return false;
    *number = strtoul(memcpy(digits, literal->at, count), NULL, 16);
    literal->at += count;
    return true;
}

// From just after the backslash. No character is longer than its escape.
static bool read_escape(Literal *literal, size_t *used) {
    static const char letters[] = "nrt\\\"'", meanings[] = "\n\r\t\\\"'";
    const char *start = literal->at - 1, *known = *literal->at ? strchr(letters, *literal->at) : NULL;
    unsigned long point = known ? (unsigned char)meanings[known - letters] : 0;
    size_t digits = *literal->at == 'x' ? 2 : *literal->at == 'u' ? 4 : 0;
    if (known || digits) literal->at++;
    if (!known && (!digits || !read_hexadecimal(literal, digits, &point) || (point >= 0xd800 && point < 0xe000))) {
        fb_error(literal->error, FB_USAGE, "input `%s`: unknown escape at `%s`", literal->input->name,
                 fb_show_string(start).text);
        return fb_error_note(literal->error, "help: write a backslash as `\\\\`");
    }
    *used += fb_utf8_put(literal->scratch + *used, (uint32_t)point);
    return true;
}

// Leaves the text in `scratch`.
static bool read_text(Literal *literal, size_t *length) {
    char quote = peek(literal);
    if (quote != '"' && quote != '\'') {
        size_t whole = literal->input->rank == 0 ? strlen(literal->at) : strcspn(literal->at, "[],");
        if (whole == 0) return expected(literal, "a value");
        for (*length = whole; strchr(SPACES, literal->at[*length - 1]);) --*length;
        memcpy(literal->scratch, literal->at, *length);
        literal->at += whole;
        return true;
    }
    for (literal->at++; *literal->at != quote;) {
        if (*literal->at == '\0') return expected(literal, "a closing quote");
        char next = *literal->at++;
        if (next != '\\') literal->scratch[(*length)++] = next;
        if (next == '\\' && !read_escape(literal, length)) return false;
    }
    literal->at++;
    return true;
}

static bool bad_date(const Literal *literal, const FbDateFault *fault) {
    fb_error(literal->error, FB_USAGE, "input `%s`: %s", literal->input->name, fault->message);
    return fault->remedy && fb_error_note(literal->error, "help: %s", fault->remedy);
}

static bool read_scalar(Literal *literal) {
    const FbInput *input = literal->input;
    if (peek(literal) == '[') return wrong_rank(literal, input->rank == 0 ? "is in brackets" : "has more axes");
    if (input->kind == FB_INPUT_NUMBERS) return read_number(literal);

    size_t length = 0;
    if (!read_text(literal, &length)) return false;
    if (input->kind == FB_INPUT_LABELS)
        return fb_value_append_label(literal->value, input, literal->scratch, length, literal->error);
    int64_t element = 0;
    FbDateFault fault;
    if (!fb_dates_add(&literal->dates, literal->scratch, length, literal->value->count, &element, &fault))
        return bad_date(literal, &fault);
    return fb_value_append(literal->value, input, (uint64_t)element, literal->error);
}

static bool read_nested(Literal *literal, int axis) {
    if (axis == literal->input->rank) return read_scalar(literal);
    char first = peek(literal);
    if (first == '\0' || first == ',') return expected(literal, "`[`");
    if (first != '[') return wrong_rank(literal, axis == 0 ? "has no brackets" : "has fewer axes");
    literal->at++;

    int64_t length = 0;
    for (; peek(literal) != ']'; length++) {
        if (!read_nested(literal, axis + 1)) return false;
        if (peek(literal) == ',') {
            literal->at++;
        } else if (*literal->at != ']') {
            return expected(literal, "`,` or `]`");
        }
    }
    literal->at++;

    int64_t *known = &literal->value->array.lengths[axis];
    if (literal->measured[axis] && length != *known) {
        return fb_error(literal->error, FB_USAGE,
                        "input `%s` is not rectangular: one row has length %" PRId64 " and another %" PRId64,
                        literal->input->name, *known, length);
    }
    literal->measured[axis] = true;
    *known = length;
    return true;
}

bool fb_literal_read(const char *text, const FbInput *input, FbValue *value, FbError *error) {
    if (!fb_value_start(value, input, 1, error)) return false;
    char *scratch = malloc(strlen(text) + 1);
    if (!scratch) return fb_error_no_memory(error);
    Literal literal = {.at = text, .scratch = scratch, .input = input, .value = value, .error = error};
    bool ok = read_nested(&literal, 0) && (peek(&literal) == '\0' || expected(&literal, "the end of the value"));
    free(scratch);
    if (!ok || input->kind != FB_INPUT_DATES) return ok;
    FbDateFault fault;
    return fb_dates_settle(&literal.dates, value->memory, value->count, &fault) || bad_date(&literal, &fault);
}

// Any text could be a label. So that a word means the same in every folder, only one that is spelt like a path may be
// one. With a data file's extension it is one even if there is no such file, or a slip would pass for a label.
static bool names_a_file(const char *text) {
    static const char *const extensions[] = {".csv", ".tsv", ".json", ".npy", ".npz"};
    char *path = strdup(text);
    if (!path) return false;
    fb_path_cut_member(path);
    bool is_path = strcmp(path, "-") == 0 || (strpbrk(path, "./") && fb_path_exists(path));
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < sizeof extensions / sizeof *extensions; i++)
        is_path |= fb_is_word(dot, strlen(dot), extensions[i]);
    free(path);
    return is_path;
}

bool fb_is_literal(const char *text, FbInputKind kind) {
    text += strspn(text, SPACES);
    if (*text == '[' || *text == '\0') return true;
    if (kind != FB_INPUT_NUMBERS && (*text == '"' || *text == '\'' || fb_looks_like_date(text, strlen(text))))
        return true;

    // Underscores are judged when the value is read.
    char *plain = malloc(strlen(text) + 1);
    if (!plain) return true;
    size_t length = 0;
    for (; *text; text++) {
        if (!strchr("_" SPACES, *text)) plain[length++] = *text;
    }
    uint64_t bits = 0;
    bool scalar = fb_number_parse_literal(plain, length, FB_BOOL, &bits) != FB_NUMBER_MALFORMED;
    free(plain);
    return scalar;
}

bool fb_is_literal_for(const char *text, const FbInput *input) {
    return fb_is_literal(text, input->kind) ||
           (input->kind == FB_INPUT_LABELS && input->rank == 0 && !names_a_file(text));
}
