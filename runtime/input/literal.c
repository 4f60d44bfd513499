// Reads an input written on the command line: a scalar, or arrays nested to the input's rank. The declared rank leads
// the descent, so no text can nest deeper, and the first row of each axis fixes its length.
#include "runtime/input/number.h"
#include "runtime/input/value.h"

#include <inttypes.h>
#include <stdlib.h>

#define SPACES " \t\r\n"

typedef struct {
    const char *at;
    char *scratch; // as long as the whole text
    const FbInput *input;
    FbValue *value;
    bool measured[FB_MAX_RANK];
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

static bool read_scalar(Literal *literal) {
    const FbInput *input = literal->input;
    if (peek(literal) == '[') return wrong_rank(literal, input->rank == 0 ? "is in brackets" : "has more axes");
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
    Literal literal = {.at = text, .scratch = malloc(strlen(text) + 1), .input = input, .value = value, .error = error};
    if (!literal.scratch) return fb_error_no_memory(error);
    bool ok = read_nested(&literal, 0) && (peek(&literal) == '\0' || expected(&literal, "the end of the value"));
    free(literal.scratch);
    return ok;
}

bool fb_is_literal(const char *text) {
    text += strspn(text, SPACES);
    if (*text == '[' || *text == '\0') return true;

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
