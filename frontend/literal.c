// The lexer has checked each literal's form, which leaves its range and its escapes.
#include "frontend/literal.h"

#include "support/memory.h"
#include "support/text.h"
#include "support/unicode.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char DECIMAL[] = "0123456789", HEXADECIMAL[] = "0123456789abcdefABCDEF";

static bool is_hexadecimal(const char *text) { return text[0] == '0' && (text[1] == 'x' || text[1] == 'X'); }
static bool is_one_of(char character, const char *set) { return character && strchr(set, character); }

static unsigned digit_value(char digit) {
    if (digit <= '9') return (unsigned)(digit - '0');
    return (unsigned)(digit - (digit >= 'a' ? 'a' : 'A') + 10);
}

uint64_t literal_integer(Diagnostics *diagnostics, Span span) {
    const char *text = span.source->text;
    uint64_t base = is_hexadecimal(text + span.begin) ? 16 : 10, value = 0;
    for (uint32_t i = span.begin + (base == 16 ? 2 : 0); i < span.end; i++) {
        if (text[i] == '_') continue;
        if (__builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit_value(text[i]), &value)) {
            diagnostic_help(report(diagnostics, CODE_SYNTAX, span, "this integer does not fit in 64 bits"),
                            "the largest is 18446744073709551615; add `%s` to make it a float",
                            base == 16 ? "p0" : ".0");
            return UINT64_MAX;
        }
    }
    return value;
}

// The C library rounds correctly, but would take its decimal point from the locale.
static double read_double(const char *text) {
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    REQUIRE(plain);
    double value = strtod_l(text, NULL, plain);
    freelocale(plain);
    return value;
}

static bool is_written_as_zero(const char *text) {
    bool is_hex = is_hexadecimal(text);
    char first = text[strspn(text, "0.xX")];
    return !is_one_of(first, is_hex ? HEXADECIMAL : DECIMAL);
}

double literal_float(Diagnostics *diagnostics, Span span) {
    char *digits = allocate_bytes(span.end - span.begin + 1);
    for (uint32_t i = span.begin, length = 0; i < span.end; i++)
        if (span.source->text[i] != '_') digits[length++] = span.source->text[i];

    double value = read_double(digits);
    if (isinf(value))
        diagnostic_help(report(diagnostics, CODE_SYNTAX, span, "this number is too large for an f64"),
                        "the largest is 1.7976931348623157e308; write `inf` for infinity");
    else if (value == 0 && !is_written_as_zero(digits))
        diagnostic_help(report(diagnostics, CODE_SYNTAX, span, "this number is too small for an f64"),
                        "it would round to 0.0; the smallest is 5e-324");
    return value;
}

// NULL if there is no such escape.
static const char *escaped(char letter) {
    switch (letter) {
    case 'n': return "\n";
    case 'r': return "\r";
    case 't': return "\t";
    case '"': return "\"";
    case '\\': return "\\";
    default: return NULL;
    }
}

const char *literal_string(Diagnostics *diagnostics, Span span) {
    const char *text = span.source->text;
    Text value = {0};
    for (uint32_t i = span.begin + 1; i + 1 < span.end; i++) {
        const char *character = text[i] == '\\' ? escaped(text[++i]) : text + i;
        if (!character) {
            Span escape = {span.source, i - 1, i + utf8_decode(text + i).size};
            diagnostic_help(report(diagnostics, CODE_SYNTAX, escape, "`%s` is not an escape", span_text(escape)),
                            "write `\\\\` for a backslash; the other escapes are `\\\"`, `\\n`, `\\r` and `\\t`");
            return NULL;
        }
        text_append(&value, character, 1);
    }
    return text_string(&value);
}

static const char *bad_number_remedy(const char *text) {
    bool is_hex = is_hexadecimal(text);
    const char *digits = is_hex ? HEXADECIMAL : DECIMAL;
    if (text[0] == '.') return "a number starts with a digit, as in `0.5`";
    if (text[0] == '0' && is_one_of(text[1], "bBoO")) return "numbers are decimal, or hexadecimal as in `0xff`";
    if (is_hex && !is_one_of(text[2], digits)) return "`0x` needs a hexadecimal digit after it";

    const char *point = strchr(text, '.');
    if (point && strchr(point + 1, '.')) return "a number has at most one point; a range is written `a..b`";
    if (point && !is_one_of(point[1], digits)) return "a point needs a digit after it, as in `1.0`";
    for (const char *mark = strchr(text, '_'); mark; mark = strchr(mark + 1, '_'))
        if (!is_one_of(mark[-1], digits) || !is_one_of(mark[1], digits))
            return "`_` goes between two digits, as in `1_000`";

    if (is_hex && point) return "a hexadecimal float ends in a power of two, as in `0x1.8p3`";
    if (is_one_of(text[strlen(text) - 1], is_hex ? "pP" : "eE")) return "an exponent needs digits, as in `1e16`";
    return "a number takes no suffix: multiply as in `2 * x`, and convert as in `f32(2)`";
}

void report_bad_number(Diagnostics *diagnostics, Span span) {
    const char *text = span_text(span);
    diagnostic_help(report(diagnostics, CODE_SYNTAX, span, "`%s` is not a number", text), "%s",
                    bad_number_remedy(text));
}
