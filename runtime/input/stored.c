// Makes an input of a binary file's elements: numbers as they lie or through convert.c, labels from texts or integers,
// and dates from texts, times or counts of days.
#include "runtime/input/stored.h"

#include "runtime/format.h"
#include "runtime/input/date.h"
#include "runtime/ranks/ranks.h"
#include "runtime/utf8.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

typedef struct {
    const FbStored *stored;
    const char *name;
    const FbInput *input;
    FbValue *value;
    FbError *error;
    char *text; // the element in hand, as UTF-8
    size_t length;
    FbDates dates;
} Reading;

static bool is_text(const FbStored *stored) {
    return stored->kind == FB_STORED_BYTES || stored->kind == FB_STORED_UTF32;
}

bool fb_stored_check(const FbStored *stored, const char *name, const FbInput *input, FbError *error) {
    const char *noun = fb_input_noun(input);
    if (stored->kind == FB_STORED_OTHER) {
        return fb_error_in(error, name, 0,
                           "its elements are `%s`, not bools, integers, floats of up to 64 bits, texts or dates",
                           fb_show_string(stored->spelling).text);
    }
    if (input->rank != stored->array.rank) {
        return fb_error_in(error, name, 0, "%s `%s` is %s, but the file holds %s", noun, input->name,
                           fb_rank_name(input->rank), fb_rank_name(stored->array.rank));
    }

    bool times = stored->kind == FB_STORED_TIMES, numbers = !times && !is_text(stored);
    bool integers = stored->kind == FB_STORED_NUMBERS && fb_is_integer(stored->array.type);
    const char *wanted = fb_type_name(input->type), *remedy = NULL;
    switch (input->kind) {
    case FB_INPUT_NUMBERS:
        if (numbers) return true;
        remedy = times ? "declare it as `date`" : "declare it as `labels` or `date`, or save the array as numbers";
        break;
    case FB_INPUT_STRING:
    case FB_INPUT_LABELS:
        if (is_text(stored) || integers) return true;
        wanted = "labels";
        remedy = "save the array as text, with .astype(str)";
        break;
    case FB_INPUT_DATES:
        if (!numbers || integers) return true;
        wanted = "date";
        remedy = "save the array as datetime64[D]";
        break;
    }
    fb_error_in(error, name, 0, "%s `%s` is %s, but the file holds %s (`%s`)", noun, input->name, wanted,
                numbers ? "numbers"
                : times ? "dates"
                        : "text",
                fb_show_string(stored->spelling).text);
    return fb_error_note(error, "help: %s", remedy);
}

static bool load_text(Reading *reading, int64_t index) {
    const FbStored *stored = reading->stored;
    const char *at = fb_stored_element(stored, index), *end = at + stored->width;
    if (!is_text(stored)) {
        reading->length = (size_t)fb_format_scalar(reading->text, stored->array.type, fb_stored_load(stored, at));
        return true;
    }

    reading->length = 0;
    for (size_t used = 0; at < end;) {
        uint32_t point = 0;
        if (stored->kind == FB_STORED_BYTES) {
            point = fb_utf8_next(&at, end);
        } else {
            memcpy(&point, at, sizeof point);
            at += sizeof point;
            if (stored->big_endian) point = __builtin_bswap32(point);
        }
        if (point > 0x10ffff || (point >= 0xd800 && point < 0xe000)) {
            return fb_error_in(reading->error, reading->name, 0, "the text%s has U+%04X, which is not a character",
                               fb_stored_position(stored, index).text, point);
        }
        used += fb_utf8_put(reading->text + used, point);
        if (point != 0) reading->length = used;
    }
    return true;
}

static bool refuse_text(const Reading *reading, const FbDateFault *fault) {
    fb_error_in(reading->error, reading->name, 0, "%s `%s`%s: %s", fb_input_noun(reading->input), reading->input->name,
                fb_stored_position(reading->stored, fault->place).text, fault->message);
    return fault->remedy && fb_error_note(reading->error, "help: %s", fault->remedy);
}

// These two return what is wrong, or NULL.
static const char *days_of_months(int64_t months, int64_t *days) {
    char text[32];
    FbDateFault fault;
    months += INT64_C(1970) * 12;
    if (months < 12 || months >= INT64_C(10000) * 12) return "is not in the years 1 to 9999";
    int length = snprintf(text, sizeof text, "%04d-%02d-01", (int)(months / 12), (int)(months % 12 + 1));
    return fb_date_parse(text, (size_t)length, days, &fault) ? NULL : "is not a day in the calendar";
}

static const char *days_of(const FbStored *stored, uint64_t bits, int64_t *days) {
    FbType type = stored->array.type;
    bool negative = fb_is_signed(type) && (bits & fb_bits_sign(type));
    int64_t ticks = negative ? (int64_t)(bits | ~fb_bits_mask(type)) : bits > INT64_MAX ? INT64_MAX : (int64_t)bits;
    const FbTimeUnit *unit = stored->unit;
    if (!unit) {
        *days = ticks;
        return ticks < FB_FIRST_DAY || ticks > FB_LAST_DAY ? "is not in the years 1 to 9999, as days since 1970" : NULL;
    }

    if (ticks == INT64_MIN) return "is missing (NaT)";
    if (unit->per_day > 0 && ticks % unit->per_day != 0) return "has a time of day, which would be lost";
    if (unit->per_day > 0) ticks /= unit->per_day;
    if (ticks < FB_FIRST_DAY || ticks > FB_LAST_DAY) return "is not in the years 1 to 9999";
    if (unit->months > 0) return days_of_months(ticks * unit->months, days);
    *days = unit->days > 0 ? ticks * unit->days : ticks;
    return *days < FB_FIRST_DAY || *days > FB_LAST_DAY ? "is not in the years 1 to 9999" : NULL;
}

static bool read_date(Reading *reading, int64_t index) {
    const FbStored *stored = reading->stored;
    int64_t *days = (int64_t *)reading->value->memory + reading->value->count++;
    if (is_text(stored)) {
        FbDateFault fault;
        if (!load_text(reading, index)) return false;
        return fb_dates_add(&reading->dates, reading->text, reading->length, index, days, &fault) ||
               refuse_text(reading, &fault);
    }

    const char *complaint = days_of(stored, fb_stored_load(stored, fb_stored_element(stored, index)), days);
    if (!complaint) return true;
    fb_error_in(reading->error, reading->name, 0, "%s `%s` is date, but the value%s %s", fb_input_noun(reading->input),
                reading->input->name, fb_stored_position(stored, index).text, complaint);
    return fb_error_note(reading->error, "help: save whole days, with .astype('datetime64[D]'), and none missing");
}

static bool read_label(Reading *reading, int64_t index) {
    return load_text(reading, index) &&
           fb_value_append_label(reading->value, reading->input, reading->text, reading->length, reading->error);
}

static bool read_each(Reading *reading, int64_t count) {
    const FbStored *stored = reading->stored;
    bool dates = reading->input->kind == FB_INPUT_DATES;
    for (int64_t i = 0; i < count; i++) {
        if (!(dates ? read_date : read_label)(reading, i)) return false;
        if (stored->progress && i % 1024 == 1023) fb_progress_add(stored->progress, 1024 * stored->width);
    }
    FbDateFault fault;
    return !dates || fb_dates_settle(&reading->dates, reading->value->memory, count, &fault) ||
           refuse_text(reading, &fault);
}

// A rank converts only its own rows, at their places among the addresses of them all.
static bool convert_share(const FbStored *stored, const char *name, const FbInput *input, FbValue *value,
                          FbError *error) {
    FbArray array = stored->array;
    array.type = input->type;
    array.is_split = true;
    size_t size = fb_array_bytes(&array);
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) return fb_error_no_memory(error);
    array.data = memory;
    *value = (FbValue){.array = array, .memory = memory, .size = size, .mapped = true};

    int64_t rows = array.lengths[0], first = fb_share_start(rows, fb_ranks_own(), fb_ranks_count());
    FbStored share = *stored;
    share.array.lengths[0] = fb_share_start(rows, fb_ranks_own() + 1, fb_ranks_count()) - first;
    share.array.data = (const char *)share.array.data + first * share.strides[0];
    share.origin[0] += first;
    return fb_stored_convert(&share, name, input, (char *)memory + first * ((int64_t)size / rows), error);
}

bool fb_stored_read(const FbStored *stored, const char *name, FbValue *content, const FbInput *input, FbValue *value,
                    FbError *error) {
    if (input->kind == FB_INPUT_NUMBERS && fb_stored_is_usable(stored, input->type)) {
        *value = *content;
        value->array = stored->array;
        *content = (FbValue){0};
        return true;
    }

    int64_t count = fb_array_count(&stored->array);
    if (input->kind == FB_INPUT_NUMBERS && !input->is_whole && fb_ranks_count() > 1 && count >= FB_SPLIT_WORK)
        return convert_share(stored, name, input, value, error);
    if (!fb_value_start(value, input, count, error)) return false;
    memcpy(value->array.lengths, stored->array.lengths, sizeof value->array.lengths);
    if (input->kind == FB_INPUT_NUMBERS) return fb_stored_convert(stored, name, input, value->memory, error);
    if (count == 0) return true; // the width may then be anything

    // A byte of Latin-1 takes two in UTF-8.
    char *text = malloc(2 * (size_t)stored->width + FB_SCALAR_TEXT_SIZE);
    if (!text) return fb_error_no_memory(error);
    Reading reading = {.stored = stored, .name = name, .input = input, .value = value, .error = error, .text = text};
    bool ok = read_each(&reading, count);
    free(text);
    return ok;
}
