// Makes an input of nested JSON arrays. The declared rank says how deep the elements lie, and the first row of each
// axis fixes its length. Each element goes from its text straight to the declared type.
#include "runtime/input/json_array.h"

#include "runtime/input/number.h"
#include "runtime/input/table.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { DAY_IN_MILLISECONDS = 86400000 };

bool fb_json_array_error(const FbJsonArray *array, int64_t place, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (array->member)
        return fb_json_error(array->text, place, "`%s`: %s", fb_show_string(array->member).text, message);
    return fb_json_error(array->text, place, "%s", message);
}

static bool wrong_shape(const FbJsonArray *array, const FbJsonToken *token, const char *found) {
    const FbInput *input = array->input;
    return fb_json_array_error(array, token->place, "%s `%s` is %s, but %s", fb_input_noun(input), input->name,
                               fb_rank_name(input->rank), found);
}

static bool refuse(const FbJsonArray *array, const FbJsonToken *token, const char *complaint) {
    return fb_json_array_error(array, token->place, "`%s` %s", fb_show(token->text, token->length).text, complaint);
}

// R writes a missing number as "NA", and a table that went through CSV has empty strings.
static bool is_missing(const FbJsonToken *token) {
    return token->kind == FB_JSON_NULL || fb_cell_is_missing(&(FbCell){.text = token->text, .length = token->length});
}

static bool add_number(FbJsonArray *array, const FbJsonToken *token) {
    FbType type = array->input->type;
    uint64_t bits = 0;
    FbNumberStatus status = fb_number_parse(token->text, token->length, type, &bits);
    if (status != FB_NUMBER_OK) {
        if (!is_missing(token)) return refuse(array, token, fb_number_complaint(status, type).text);
        if (!fb_is_float(type)) {
            fb_json_array_error(array, token->place, "a value is missing, which %s cannot hold", fb_type_name(type));
            return fb_error_note(array->text->error, "help: declare the input as f64, where it is NaN");
        }
        bits = fb_bits_nan(type);
    }
    return fb_value_append(array->value, array->input, bits, array->text->error);
}

// A missing label is the empty one, as in a table.
static bool add_label(FbJsonArray *array, const FbJsonToken *token) {
    FbError *error = array->text->error;
    size_t length = token->kind == FB_JSON_NULL ? 0 : token->length;
    FbTextKind kind = fb_text_kind(token->text, length);
    if (kind == FB_TEXT_FOREIGN) return refuse(array, token, "is neither UTF-8 nor Windows-1252");
    if (kind != FB_TEXT_WESTERN) return fb_value_append_label(array->value, array->input, token->text, length, error);

    char *label = malloc(3 * length + 1);
    if (!label) return fb_error_no_memory(error);
    int64_t used = fb_western_to_utf8(token->text, length, label, error);
    bool ok = used >= 0 && fb_value_append_label(array->value, array->input, label, (size_t)used, error);
    free(label);
    return ok;
}

static bool refuse_date(const FbJsonArray *array, const FbDateFault *fault) {
    fb_json_array_error(array, fault->place, "%s", fault->message);
    return fault->remedy && fb_error_note(array->text->error, "help: %s", fault->remedy);
}

// pandas writes a date as milliseconds since 1970. Only a midnight shows that a number is in that unit.
static bool add_date(FbJsonArray *array, const FbJsonToken *token) {
    FbError *error = array->text->error;
    int64_t days = 0;
    uint64_t bits = 0;
    FbDateFault fault;
    if (is_missing(token)) return fb_json_array_error(array, token->place, "a date is missing");
    if (token->kind == FB_JSON_NUMBER && fb_number_parse(token->text, token->length, FB_I64, &bits) == FB_NUMBER_OK) {
        days = (int64_t)bits / DAY_IN_MILLISECONDS;
        if ((int64_t)bits % DAY_IN_MILLISECONDS == 0 && days >= FB_FIRST_DAY && days <= FB_LAST_DAY) {
            return fb_value_append(array->value, array->input, (uint64_t)days, error);
        }
    }
    if (token->kind != FB_JSON_STRING) {
        refuse(array, token, "is neither a date in a string nor a midnight in milliseconds since 1970");
        return fb_error_note(error, "help: write \"2024-02-01\"; in pandas, give to_json date_format=\"iso\"");
    }
    if (!fb_dates_add(&array->dates, token->text, token->length, token->place, &days, &fault)) {
        return refuse_date(array, &fault);
    }
    return fb_value_append(array->value, array->input, (uint64_t)days, error);
}

static bool add_element(FbJsonArray *array, const FbJsonToken *token) {
    if (array->level == 0 && array->rank == 1) {
        array->value->array.lengths[0] = 1;
    } else if (array->level < array->rank) {
        return wrong_shape(array, token, "this value has too few brackets around it");
    } else if (array->counts[array->level - 1]++ > 0 && array->input->rank == 0) {
        return wrong_shape(array, token, "here is a second value for it");
    }
    switch (array->input->kind) {
    case FB_INPUT_STRING:
    case FB_INPUT_LABELS: return add_label(array, token);
    case FB_INPUT_DATES: return add_date(array, token);
    case FB_INPUT_NUMBERS: break;
    }
    return add_number(array, token);
}

static bool open_axis(FbJsonArray *array, const FbJsonToken *token) {
    if (array->level == array->rank) return wrong_shape(array, token, "here is an array in place of an element");
    if (array->level > 0) array->counts[array->level - 1]++;
    array->counts[array->level++] = 0;
    return true;
}

static bool close_axis(FbJsonArray *array, const FbJsonToken *token) {
    int axis = --array->level;
    int64_t length = array->counts[axis], *known = &array->value->array.lengths[axis];
    if (array->input->rank == 0 && length == 0) return wrong_shape(array, token, "this array is empty");
    if (array->measured[axis] && length != *known) {
        return fb_json_array_error(array, token->place,
                                   "the row that ends here has length %" PRId64 ", but the first has %" PRId64, length,
                                   *known);
    }
    array->measured[axis] = true;
    *known = length;
    return true;
}

bool fb_json_array_start(FbJsonArray *array) {
    return fb_value_start(array->value, array->input, 1, array->text->error);
}

bool fb_json_array_add(FbJsonArray *array, const FbJsonToken *token) {
    if (token->kind == FB_JSON_OBJECT) return wrong_shape(array, token, "here is an object");
    if (token->kind == FB_JSON_ARRAY) return open_axis(array, token);
    return token->kind == FB_JSON_END ? close_axis(array, token) : add_element(array, token);
}

bool fb_json_array_finish(FbJsonArray *array) {
    FbValue *value = array->value;
    if (array->input->rank == 0) value->array.lengths[0] = 0;
    FbDateFault fault;
    return array->input->kind != FB_INPUT_DATES ||
           fb_dates_settle(&array->dates, value->memory, value->count, &fault) || refuse_date(array, &fault);
}
