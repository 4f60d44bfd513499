// Says what a cell looks like by itself: missing, a number in some country's way, a date or a name. What it means may
// take the rest of its column, which is column.c's concern.
//
// The text may be UTF-8 or Windows-1252. Few characters beyond ASCII matter here, and fb_utf8_next gives them in both.
#include "runtime/input/date.h"
#include "runtime/input/number.h"
#include "runtime/input/short_number.h"
#include "runtime/input/table.h"
#include "runtime/utf8.h"

static bool is_one_of(const char *text, size_t length, const char *const *words) {
    for (; *words; words++) {
        if (fb_is_word(text, length, *words)) return true;
    }
    return false;
}

// Plain, no-break, figure, thin and narrow no-break.
static bool is_space(uint32_t point) {
    return point == ' ' || point == 0xa0 || point == 0x2007 || point == 0x2009 || point == 0x202f;
}

FbCell fb_cell_trimmed(const FbCell *cell) {
    const char *first = NULL, *last = cell->text;
    for (const char *at = cell->text, *end = at + cell->length; at < end;) {
        const char *start = at;
        if (is_space(fb_utf8_next(&at, end))) continue;
        if (!first) first = start;
        last = at;
    }
    return (FbCell){first ? first : last, first ? (size_t)(last - first) : 0, cell->quoted};
}

size_t fb_cell_unquote(const FbCell *cell, char *text) {
    size_t used = 0;
    for (const char *at = cell->text, *end = at + cell->length; at < end; at++) {
        text[used++] = (char)(*at == '\r' ? '\n' : *at);
        at += cell->quoted && (*at == '"' || (*at == '\r' && at[1] == '\n'));
    }
    return used;
}

bool fb_cell_is_missing(const FbCell *cell) {
    static const char *const words[] = {"", "na", "n/a", "#n/a", "<na>", "null", "none", "\\n", NULL};
    return cell->length <= 4 && is_one_of(cell->text, cell->length, words);
}

bool fb_cell_says_total(const FbCell *cell) {
    static const char *const words[] = {"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", NULL};
    if (cell->length < 3 || cell->length > 12) return false;
    // This is asked of every row, and two letters rule out most.
    int first = cell->text[0] | 0x20, second = cell->text[1] | 0x20;
    if (!(first == 't' && second == 'o') && !(first == 's' && second == 'u') && first != 'g') return false;
    return is_one_of(cell->text, cell->length - (cell->text[cell->length - 1] == ':'), words);
}

// What stands between two runs of digits: one of `.`, `,`, ` ` and `'`, or 0 for anything else.
static char take_mark(const char **at, const char *end) {
    const char *next = *at;
    uint32_t point = next < end ? fb_utf8_next(&next, end) : 0;
    if (is_space(point)) point = ' ';
    if (point == 0x2019 || point == 0x92) point = '\''; // typographic, in Unicode and in Windows-1252
    if (point != '.' && point != ',' && point != ' ' && point != '\'') return 0;
    *at = next;
    return (char)point;
}

static size_t copy_digits(const char **at, const char *end, FbNumeral *numeral) {
    size_t start = numeral->length;
    while (*at < end && fb_is_digit(**at)) numeral->plain[numeral->length++] = *(*at)++;
    return numeral->length - start;
}

static FbMarks marks_of(char mark) { return mark == '.' ? FB_POINT : mark == ',' ? FB_COMMA : 0; }

// Takes what follows the first digits, if it is groups of three, or in India's way groups of two before the last.
// Returns how many.
static int copy_groups(const char **at, const char *end, FbNumeral *numeral, char *between) {
    const char *next = *at;
    size_t kept = numeral->length, width = 0;
    int count = 0;
    *between = take_mark(&next, end);
    next = *at;
    for (int seen = 1; *between && take_mark(&next, end) == *between; seen++) {
        size_t digits = copy_digits(&next, end, numeral);
        if (width == 0) width = digits;
        if (digits == 3) {
            *at = next;
            kept = numeral->length;
            count = seen;
        }
        if (digits != width || (width != 3 && (width != 2 || *between != ','))) break;
    }
    numeral->length = kept;
    return count;
}

bool fb_cell_numeral(const FbCell *cell, FbNumeral *numeral) {
    if (cell->length >= sizeof numeral->plain) return false;
    const char *at = cell->text, *end = at + cell->length;
    bool typographic = end - at > 3 && memcmp(at, "\u2212", 3) == 0, negative = typographic || (at < end && *at == '-');
    at += typographic ? 3 : negative || (at < end && *at == '+');
    numeral->plain[0] = negative ? '-' : '+';
    numeral->length = 1;
    numeral->marks = FB_EITHER_MARK;
    numeral->open_mark = 0;

    size_t first = copy_digits(&at, end, numeral);
    char between = 0;
    int groups = first >= 1 && first <= 3 && numeral->plain[1] != '0' ? copy_groups(&at, end, numeral, &between) : 0;
    if (groups == 1 && at == end && marks_of(between)) {
        numeral->open_mark = marks_of(between);
        numeral->digits = 0;
        for (size_t i = 1; i < numeral->length; i++) numeral->digits = numeral->digits * 10 + (numeral->plain[i] - '0');
        if (negative) numeral->digits = -numeral->digits;
    } else if (groups == 1 && at < end && marks_of(between) && !marks_of(*at)) { // 1.234e5
        at -= 4;
        numeral->length -= 3;
    } else if (groups > 0) {
        numeral->marks &= ~marks_of(between);
    }

    numeral->has_decimals = at < end && marks_of(*at);
    if (numeral->has_decimals) {
        numeral->marks &= marks_of(*at++);
        numeral->plain[numeral->length++] = '.';
    }
    while (at < end) numeral->plain[numeral->length++] = *at++;
    uint64_t bits = 0;
    if (numeral->open_mark) return true;
    return numeral->marks && fb_number_parse(numeral->plain, numeral->length, FB_U8, &bits) != FB_NUMBER_MALFORMED;
}

// Groups alone prove nothing, since 192.168.100.200 has them too, and neither does a last mark, as in "1.".
FbMarks fb_rows_decimal_marks(const FbRows *rows) {
    FbMarks marks = 0;
    for (const FbCell *cell = rows->cells; cell < rows->cells + rows->used; cell++) {
        FbShortNumber number;
        FbNumeral numeral;
        if (fb_short_number(cell->text, cell->length, &number)) {
            marks |= number.is_open ? 0 : marks_of(number.mark);
        } else if (cell->length > 1 && fb_is_digit(cell->text[cell->length - 1]) && fb_cell_numeral(cell, &numeral)) {
            marks |= numeral.has_decimals ? numeral.marks : 0;
        }
    }
    return marks;
}

// A spoilt value must not pass for a name, or it would be dropped in silence.
static FbCellKind kind_of_text(const FbCell *cell) {
    const char *end = cell->text + cell->length;
    // A spreadsheet's #DIV/0!, #NAME? and ####.
    if (cell->length > 1 && cell->text[0] == '#' && (end[-1] == '!' || end[-1] == '?' || end[-1] == '#'))
        return FB_CELL_SPOILT;

    bool letters = false, digits = false, digit_first = false;
    for (const char *at = cell->text; at < end;) {
        uint32_t point = fb_utf8_next(&at, end);
        bool full_width_digit = point >= 0xff10 && point <= 0xff19;
        bool foreign_letter = (point >= 0xc0 && point < 0x2000) || (point >= 0x3040 && point < 0xd800);
        letters |= point < 0x80 ? fb_is_letter((char)point) : foreign_letter;
        digits |= full_width_digit || (point >= '0' && point <= '9');
        digit_first |= digits && !letters;
    }
    if (digits && !letters) return FB_CELL_SPOILT;

    const char *space = memrchr(cell->text, ' ', cell->length);
    FbCell last_word = {.text = space ? space + 1 : end, .length = space ? (size_t)(end - space - 1) : 0};
    FbNumeral numeral;
    bool ends_in_fraction = fb_cell_numeral(&last_word, &numeral) && (numeral.has_decimals || numeral.open_mark);
    return digit_first || ends_in_fraction ? FB_CELL_UNSURE : FB_CELL_NAME;
}

FbCellKind fb_cell_kind(const FbCell *padded) {
    FbCell cell = fb_cell_trimmed(padded);
    uint64_t bits = 0;
    FbNumeral numeral;
    if (fb_cell_is_missing(&cell)) return FB_CELL_MISSING;
    if (fb_number_parse(cell.text, cell.length, FB_BOOL, &bits) != FB_NUMBER_MALFORMED) return FB_CELL_NUMBER;
    if (fb_cell_numeral(&cell, &numeral)) return FB_CELL_NUMBER;
    return fb_looks_like_date(cell.text, cell.length) ? FB_CELL_DATE : kind_of_text(&cell);
}
