// A date is cut into at most three fields, numbers or an English month's name, around which a weekday and a time of
// day may stand. The fields' widths then say which is the year.
//
// Where the year is last and the month is a number, 1/2/2024 gives two dates. Its element then holds both, and the
// column's other texts choose. With points, the day is first unless the column shows otherwise, as it is in every
// country that writes dates so.
#include "runtime/input/date.h"

#include "runtime/input/number.h"

#include <stdio.h>
#include <string.h>

// Excel reads the years 30 to 68 as 19xx, and POSIX as 20xx. They agree on the others.
enum { FIRST_DISPUTED_YEAR = 30, LAST_DISPUTED_YEAR = 68 };

// An open element is the mark, the month-first date in 32 bits and the day-first one below, each raised by the bias.
#define OPEN_MARK (INT64_C(1) << 62)
enum { OPEN_BIAS = 1 << 20 };

#define WRITE_ISO "write the year first and in full, as in 2024-02-01"

typedef struct {
    int value;
    int digits; // 0 for a month's name
} Field;

typedef struct {
    const char *at, *end;
    Field fields[3];
    int count;
    char mark; // what follows the first field
    bool has_time;
} Scan;

typedef struct {
    Field year;
    int month, day;
    bool either_order; // the month and the day may be the other way round
} Spelling;

static bool is_leap(int year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }

static bool is_day(int year, int month, int day) {
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (year < 1 || month < 1 || month > 12 || day < 1) return false;
    return day <= lengths[month - 1] || (month == 2 && day == 29 && is_leap(year));
}

// Years are counted from March, which puts the leap day last.
static int64_t days_since_1970(int year, int month, int day) {
    enum { DAYS_BEFORE_1970 = 719468 };
    unsigned years = (unsigned)year - (month < 3), months = (unsigned)(month < 3 ? month + 9 : month - 3);
    unsigned days = 365 * years + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5;
    return (int64_t)days + day - 1 - DAYS_BEFORE_1970;
}

static char peek(const Scan *scan, int ahead) { return (char)(scan->end - scan->at > ahead ? scan->at[ahead] : 0); }

static inline bool take(Scan *scan, const char *text) {
    size_t length = strlen(text);
    if ((size_t)(scan->end - scan->at) < length || memcmp(scan->at, text, length) != 0) return false;
    scan->at += length;
    return true;
}

static inline void skip_spaces(Scan *scan) {
    if (peek(scan, 0) > ' ' && !(peek(scan, 0) & 0x80)) return;
    while (take(scan, " ") || take(scan, "\u00a0") || take(scan, "\u202f")) continue;
}

// Any of over nine digits counts as ten zeros.
static inline Field take_number(Scan *scan) {
    const char *start = scan->at, *at = start;
    unsigned value = 0;
    for (; at < scan->end && fb_is_digit(*at); at++) value = value * 10 + (unsigned)(*at - '0');
    scan->at = at;
    return at - start < 10 ? (Field){(int)value, (int)(at - start)} : (Field){0, 10};
}

static size_t word_length(const Scan *scan) {
    const char *at = scan->at;
    while (at < scan->end && fb_is_letter(*at)) at++;
    return (size_t)(at - scan->at);
}

// The position from 1 of the word that stands next, whole or cut to `shortest` letters or more; or 0.
static int take_word(Scan *scan, const char *const *words, size_t shortest) {
    size_t length = word_length(scan);
    for (int i = 0; length >= shortest && words[i]; i++) {
        size_t same = 0;
        while (same < length && (scan->at[same] | 0x20) == words[i][same]) same++;
        if (same < length) continue;
        scan->at += length;
        return i + 1;
    }
    return 0;
}

static bool take_sixtieths(Scan *scan, int most) {
    Field field = take_number(scan);
    return field.digits == 2 && field.value <= most;
}

// Z, UTC, CET, +01:00, -0500, GMT+1, or nothing.
static bool take_zone(Scan *scan) {
    const char *start = scan->at;
    while (peek(scan, 0) >= 'A' && peek(scan, 0) <= 'Z') scan->at++;
    if (scan->at - start > 5) return false;
    if (!take(scan, "+") && !take(scan, "-")) return true;
    int digits = take_number(scan).digits;
    return digits == 4 || ((digits == 1 || digits == 2) && (!take(scan, ":") || take_sixtieths(scan, 59)));
}

// 9:30, 09:30:15.25, 9:30 PM, or without colons 0930 and 093015. `hours` is its first number.
static bool take_time(Scan *scan, Field hours) {
    static const char *const halves[] = {"am", "pm", NULL};
    if (take(scan, ":")) {
        if (hours.digits > 2 || hours.value > 24 || !take_sixtieths(scan, 59)) return false;
        if (take(scan, ":") && !take_sixtieths(scan, 60)) return false;
    } else if (hours.digits != 2 && hours.digits != 4 && hours.digits != 6) {
        return false;
    }
    if ((peek(scan, 0) == '.' || peek(scan, 0) == ',') && fb_is_digit(peek(scan, 1))) {
        scan->at++;
        take_number(scan);
    }
    scan->has_time = true;
    if (scan->at == scan->end) return true;
    skip_spaces(scan);
    if (!take_word(scan, halves, 2) && !take(scan, "a.m.")) take(scan, "p.m.");
    skip_spaces(scan);
    if (!take_zone(scan)) return false;
    skip_spaces(scan);
    return take_zone(scan); // as in +0000 UTC
}

static bool add_field(Scan *scan, Field field) {
    if (scan->count == 3) return false;
    if (scan->count == 0) scan->mark = peek(scan, 0);
    scan->fields[scan->count++] = field;
    return true;
}

static bool take_part(Scan *scan) {
    static const char *const months[] = {"january", "february",  "march",   "april",    "may",      "june", "july",
                                         "august",  "september", "october", "november", "december", NULL};
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday",    NULL};
    static const char *const fillers[] = {"st", "nd", "rd", "th", "of", "at", NULL};

    bool may_be_time = scan->count > 0 && !scan->has_time;
    if (may_be_time && peek(scan, 0) == 'T' && fb_is_digit(peek(scan, 1))) {
        scan->at++;
        return take_time(scan, take_number(scan));
    }
    if (fb_is_digit(peek(scan, 0))) {
        Field number = take_number(scan);
        return may_be_time && peek(scan, 0) == ':' ? take_time(scan, number) : add_field(scan, number);
    }
    int month = take_word(scan, months, 3);
    if (month > 0) return add_field(scan, (Field){month, 0});
    return take_word(scan, weekdays, 3) || (scan->count > 0 && take_word(scan, fillers, 2));
}

static bool take_fields(Scan *scan) {
    for (skip_spaces(scan); scan->at < scan->end; skip_spaces(scan)) {
        if (!take_part(scan)) return false;
        char next = peek(scan, 0);
        if (next == '-' || next == '/') {
            if (++scan->at == scan->end) return false;
        } else if (next == '.' || next == ',') {
            scan->at += 1 + (next == '.' && peek(scan, 1) == ',');
        } else if (next & 0x80 && !take(scan, "\u5e74") && !take(scan, "\u6708")) { // year, month and day, in CJK
            take(scan, "\u65e5");
        }
    }
    return true;
}

static bool is_small(Field field) { return field.digits == 1 || field.digits == 2; }
static bool is_month(Field field) { return field.digits <= 2; }

static bool arrange(const Scan *scan, Spelling *spelling) {
    Field a = scan->fields[0], b = scan->fields[1], c = scan->fields[2];
    if (scan->count == 1) {
        *spelling = (Spelling){{a.value / 10000, 4}, a.value / 100 % 100, a.value % 100, false};
        return a.digits == 8 && a.value >= 10000000;
    }
    if (scan->count == 2) {
        Field year = a.digits == 4 ? a : b, month = a.digits == 4 ? b : a;
        *spelling = (Spelling){year, month.value, 1, false};
        // 2024.1 is as likely a number, and may have been October.
        bool is_number = a.digits == 4 && b.digits > 0 && (scan->mark == ',' || (scan->mark == '.' && b.digits == 1));
        return year.digits == 4 && is_month(month) && !is_number && !scan->has_time;
    }
    if (scan->count < 3) return false;
    if (a.digits == 4) {
        *spelling = (Spelling){a, b.value, c.value, false};
        return is_month(b) && is_small(c);
    }
    bool named_first = a.digits == 0;
    Field day = named_first ? b : a, month = named_first ? a : b;
    *spelling = (Spelling){c, month.value, day.value, month.digits > 0};
    return (c.digits == 2 || c.digits == 4) && is_small(day) && is_month(month);
}

static FbDateWitness witness(const char *text, size_t length, int64_t place) {
    return (FbDateWitness){true, place, fb_show(text, length)};
}

static bool blame(FbDateWitness culprit, const char *complaint, const char *remedy, FbDateFault *fault) {
    *fault = (FbDateFault){.place = culprit.place, .remedy = remedy};
    snprintf(fault->message, sizeof fault->message, "`%s` %s", culprit.text.text, complaint);
    return false;
}

static bool not_a_date(const Scan *scan, FbDateWitness culprit, FbDateFault *fault) {
    bool is_serial = scan->at == scan->end && scan->fields[0].digits == 5;
    return blame(culprit, "is not a date",
                 is_serial ? "if it is a spreadsheet's count of days, format the column as dates and save it again"
                           : "write a date as in 2024-02-01 or 1 Feb 2024",
                 fault);
}

static bool disagree(FbDateWitness culprit, const FbDateWitness *earlier, bool month_first, FbDateFault *fault) {
    char complaint[160];
    snprintf(complaint, sizeof complaint, "has the %s first, but the earlier `%s` has the %s first",
             month_first ? "month" : "day", earlier->text.text, month_first ? "day" : "month");
    return blame(culprit, complaint, WRITE_ISO, fault);
}

// 24/02/01, 24/02/02, ... could be one day in several years, but is more likely several days of 2024. The ranges of
// the outer numbers show such a column.
static void watch_for_year_first(FbDates *dates, const Scan *scan) {
    Field first = scan->fields[0], month = scan->fields[1], last = scan->fields[2];
    bool could_be = first.digits == 2 && month.digits != 1 && last.digits == 2 && scan->mark != '.' &&
                    is_day(2000 + first.value, month.value, last.value);
    dates->year_is_last |= !could_be;
    if (!dates->short_year.seen) {
        dates->least_first = dates->most_first = first.value;
        dates->least_last = dates->most_last = last.value;
    }
    if (first.value < dates->least_first) dates->least_first = first.value;
    if (first.value > dates->most_first) dates->most_first = first.value;
    if (last.value < dates->least_last) dates->least_last = last.value;
    if (last.value > dates->most_last) dates->most_last = last.value;
}

static bool add_spelling(FbDates *dates, const char *text, size_t length, int64_t place, int64_t *element,
                         FbDateFault *fault) {
    Scan scan = {.at = text, .end = text + length};
    Spelling spelling;
    if (!take_fields(&scan) || !arrange(&scan, &spelling))
        return not_a_date(&scan, witness(text, length, place), fault);

    int year = spelling.year.value, month = spelling.month, day = spelling.day;
    if (spelling.year.digits == 2) {
        if (year >= FIRST_DISPUTED_YEAR && year <= LAST_DISPUTED_YEAR) {
            return blame(witness(text, length, place), "could be in the 1900s or the 2000s", WRITE_ISO, fault);
        }
        year += year < FIRST_DISPUTED_YEAR ? 2000 : 1900;
        if (spelling.either_order) watch_for_year_first(dates, &scan);
        if (spelling.either_order && !dates->short_year.seen) dates->short_year = witness(text, length, place);
    }

    // NOLINTBEGIN(readability-suspicious-call-argument): the second reading swaps them
    bool as_written = is_day(year, month, day), swapped = spelling.either_order && is_day(year, day, month);
    if (!as_written && !swapped) {
        return blame(witness(text, length, place), "is not a day in the calendar", WRITE_ISO, fault);
    }
    *element = as_written ? days_since_1970(year, month, day) : days_since_1970(year, day, month);
    if (!spelling.either_order || day == month) return true;

    if (as_written && swapped) {
        *element = OPEN_MARK | (days_since_1970(year, day, month) + OPEN_BIAS) << 32 | (*element + OPEN_BIAS);
        dates->has_open_elements = true;
        if (scan.mark != '.' && !dates->swappable.seen) dates->swappable = witness(text, length, place);
        return true;
    }
    // NOLINTEND(readability-suspicious-call-argument)
    FbDateWitness *own = swapped ? &dates->month_first : &dates->day_first;
    const FbDateWitness *other = swapped ? &dates->day_first : &dates->month_first;
    if (!own->seen) *own = witness(text, length, place);
    return !other->seen || disagree(*own, other, swapped, fault);
}

static int two_digits(const char *text) {
    return fb_is_digit(text[0]) && fb_is_digit(text[1]) ? (text[0] - '0') * 10 + (text[1] - '0') : -10000;
}

bool fb_dates_add(FbDates *dates, const char *text, size_t length, int64_t place, int64_t *element,
                  FbDateFault *fault) {
    if (length == 10 && text[4] == '-' && text[7] == '-') {
        int year = two_digits(text) * 100 + two_digits(text + 2), month = two_digits(text + 5);
        int day = two_digits(text + 8);
        if (is_day(year, month, day)) {
            *element = days_since_1970(year, month, day);
            return true;
        }
    }
    return add_spelling(dates, text, length, place, element, fault);
}

bool fb_dates_settle(const FbDates *dates, int64_t *elements, int64_t count, FbDateFault *fault) {
    if (dates->short_year.seen && !dates->year_is_last &&
        dates->most_first - dates->least_first < dates->most_last - dates->least_last) {
        return blame(dates->short_year, "could have the year first or last", WRITE_ISO, fault);
    }
    if (dates->swappable.seen && !dates->day_first.seen && !dates->month_first.seen) {
        return blame(dates->swappable, "could have the day or the month first, and no other date shows which",
                     WRITE_ISO, fault);
    }
    int shift = dates->month_first.seen ? 32 : 0;
    for (int64_t i = 0; dates->has_open_elements && i < count; i++) {
        if (elements[i] >= OPEN_MARK) elements[i] = (int64_t)(uint32_t)((elements[i] - OPEN_MARK) >> shift) - OPEN_BIAS;
    }
    return true;
}

bool fb_date_parse(const char *text, size_t length, int64_t *days, FbDateFault *fault) {
    FbDates dates = {0};
    return fb_dates_add(&dates, text, length, 0, days, fault) && fb_dates_settle(&dates, days, 1, fault);
}

bool fb_looks_like_date(const char *text, size_t length) {
    Scan scan = {.at = text, .end = text + length};
    Spelling spelling;
    return take_fields(&scan) && arrange(&scan, &spelling);
}
