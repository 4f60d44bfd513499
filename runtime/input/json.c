// Reads JSON and JSON Lines, in two walks over the text. The first checks the syntax, finds the layout and lists the
// members, since the last record may be the first to have some name. The second passes the tokens of each wanted member
// to json_array.c, and supplies the outer axis where the layout has no brackets for it.
#include "runtime/input/content.h"
#include "runtime/input/json_array.h"
#include "runtime/input/number.h"

#include <stdlib.h>

enum { MOST_MEMBERS = 1 << 20, WIDEST_MATRIX = 1 << 16 };

#define AS_RECORDS "in pandas, save the table with to_json(orient=\"records\")"

typedef enum {
    LAYOUT_VALUE,   // 1.5 or [[1, 2], [3, 4]]
    LAYOUT_LINES,   // several of those, which are the rows of one array
    LAYOUT_SERIES,  // {"0": 1.5, "1": 2.5}, as pandas writes one column
    LAYOUT_OBJECT,  // {"x": 1.5, "y": [1, 2], "z": {"0": 1, "1": 2}}, the last as pandas writes a table's column
    LAYOUT_RECORDS, // {"x": 1, "y": 2} for each row, in an array or on lines
} Layout;

typedef struct {
    FbFile *file;
    FbContent content;
    FbJsonText text;
    Layout layout;
    int key_depth; // of the members' names
    FbLabelSet names;

    // What the first walk has seen.
    int64_t values; // at the top
    FbJsonKind first;
    int64_t tokens;
    int element_depth; // of the first scalar, or 0
} Json;

// The keys of an object that stands for an axis.
typedef struct {
    bool exists;
    int64_t place, count;
    uint64_t hash;

    // Sorted as text, as by `jq -S`, they go 0, 1, 10, ..., 2.
    int sorted; // how many of those first three are in place
    bool has_late_two;
} Index;

typedef struct Sink Sink;

struct Sink {
    FbJsonArray array;
    FbValue column; // if it gathers one column of a matrix
    bool is_column;
    Sink *next;   // of the same member
    int64_t seen; // the last record that had the member, from 1

    Index index;
};

typedef struct {
    Json *json;
    Sink *sinks, *end;
    Sink **of_member;
    Sink *current;
    int64_t record, record_place;
} Reading;

// Stops at the first token that shows that it is not.
static bool may_be_series(void *context, const FbJsonToken *token) {
    int64_t *keys = context;
    if (token->depth == 0) return token->kind == (*keys == 0 ? FB_JSON_OBJECT : FB_JSON_END);
    if (token->kind != FB_JSON_KEY) return token->kind > FB_JSON_KEY;
    ++*keys;
    uint64_t bits = 0;
    return fb_number_parse(token->text, token->length, FB_I64, &bits) == FB_NUMBER_OK;
}

static bool survey(void *context, const FbJsonToken *token) {
    Json *json = context;
    if (json->tokens == 0) json->first = token->kind;
    if (json->tokens++ == 1) {
        json->key_depth = json->first == FB_JSON_OBJECT ? 1 : token->kind == FB_JSON_OBJECT && token->depth ? 2 : 0;
    }
    json->values += token->depth == 0 && token->kind != FB_JSON_END;
    if (token->kind > FB_JSON_KEY && json->element_depth == 0) json->element_depth = token->depth;
    if (token->kind != FB_JSON_KEY || token->depth != json->key_depth) return true;

    int64_t member = fb_label_set_add(&json->names, token->text, token->length);
    if (member < 0) return fb_error_no_memory(json->text.error);
    if (member == MOST_MEMBERS)
        return fb_json_error(&json->text, token->place, "there are over %d names", MOST_MEMBERS);
    return member < json->file->member_count || fb_member_add(json->file, token->text, token->length, json->text.error);
}

static bool json_open(FbFile *file, FbError *error) {
    Json *json = file->state = calloc(1, sizeof *json);
    if (!json) return fb_error_no_memory(error);
    if (!fb_content_load(file, INT64_MAX, &json->content, error)) return false;
    json->file = file;
    json->text = (FbJsonText){file->name, json->content.bytes, json->content.size, &file->progress, error};
    fb_content_progress(file, json->content.size);

    int64_t keys = 0;
    json->layout = LAYOUT_SERIES;
    if (fb_json_walk(&json->text, may_be_series, &keys) && keys > 0) return true;
    if (!fb_json_walk(&json->text, survey, json)) return false;
    if (json->key_depth == 0) {
        json->layout = json->values > 1 ? LAYOUT_LINES : LAYOUT_VALUE;
        return true;
    }
    json->layout = json->key_depth == 1 && json->values == 1 ? LAYOUT_OBJECT : LAYOUT_RECORDS;

    // What pandas writes for orient="split", "table" or "index".
    bool is_wrapped = fb_member_find(file, "data") >= 0 || fb_member_find(file, "0") >= 0;
    if (json->layout == LAYOUT_OBJECT && is_wrapped) file->member_help = AS_RECORDS;
    return file->member_count > 0 || fb_error_in(error, file->name, 0, "the file holds only empty objects");
}

static bool blame(const Reading *reading, const Sink *sink) {
    reading->json->file->culprit = sink->array.input;
    return false;
}

static bool send(const Reading *reading, Sink *sink, FbJsonKind kind, int64_t place) {
    return fb_json_array_add(&sink->array, &(FbJsonToken){.kind = kind, .text = "", .place = place}) ||
           blame(reading, sink);
}

static bool send_all(const Reading *reading, FbJsonKind kind, int64_t place) {
    for (Sink *sink = reading->sinks; sink < reading->end; sink++) {
        if (!send(reading, sink, kind, place)) return false;
    }
    return true;
}

// The hash is FNV-1a, with a step after each key that no byte can imitate.
static void add_key(Index *index, const FbJsonToken *key) {
    for (size_t i = 0; i <= key->length; i++) {
        index->hash ^= i < key->length ? (unsigned char)key->text[i] : 0x100U;
        index->hash *= UINT64_C(0x100000001b3);
    }
    static const char *const first[] = {"0", "1", "10"};
    if (index->count < 3 && fb_is_word(key->text, key->length, first[index->count])) index->sorted++;
    index->has_late_two |= index->count++ > 2 && fb_is_word(key->text, key->length, "2");
}

// An object is an axis only where pandas would write one.
static bool pass_on(const Reading *reading, const FbJsonToken *token) {
    Layout layout = reading->json->layout;
    bool is_axis =
        token->kind == FB_JSON_OBJECT && (layout == LAYOUT_SERIES || (layout == LAYOUT_OBJECT && token->depth == 1));
    for (Sink *sink = reading->current; sink; sink = sink->next) {
        if (token->kind == FB_JSON_KEY) {
            add_key(&sink->index, token);
        } else if (is_axis) {
            sink->index = (Index){.exists = true, .place = token->place};
            if (!send(reading, sink, FB_JSON_ARRAY, token->place)) return false;
        } else if (!fb_json_array_add(&sink->array, token)) {
            return blame(reading, sink);
        }
    }
    return true;
}

static bool choose_member(Reading *reading, const FbJsonToken *key) {
    Json *json = reading->json;
    int64_t member = fb_label_set_add(&json->names, key->text, key->length);
    if (member < 0) return fb_error_no_memory(json->text.error);
    if (member >= json->file->member_count) return fb_json_error(&json->text, key->place, "the file has changed");
    reading->current = reading->of_member[member];
    for (Sink *sink = reading->current; sink; sink = sink->next) {
        if (sink->seen == reading->record) {
            fb_json_array_error(&sink->array, key->place, "this name comes twice in one object");
            return blame(reading, sink);
        }
        sink->seen = reading->record;
    }
    return true;
}

// Many writers leave out a null. Not in a matrix, though, or few bytes could ask for a huge one.
static bool end_record(const Reading *reading) {
    for (Sink *sink = reading->sinks; sink < reading->end; sink++) {
        if (sink->seen == reading->record) continue;
        const FbInput *input = sink->array.input;
        if (input->rank > 1 || (!fb_is_float(input->type) && input->kind != FB_INPUT_LABELS)) {
            fb_json_error(&reading->json->text, reading->record_place, "this record has no `%s`, for %s `%s`",
                          fb_show_string(sink->array.member).text, fb_input_noun(input), input->name);
            return blame(reading, sink);
        }
        if (!send(reading, sink, FB_JSON_NULL, reading->record_place)) return false;
    }
    return true;
}

static bool route(void *context, const FbJsonToken *token) {
    Reading *reading = context;
    const Json *json = reading->json;
    if (token->depth == json->key_depth && token->kind == FB_JSON_KEY) return choose_member(reading, token);
    if (token->depth >= json->key_depth) return pass_on(reading, token);

    bool is_record = token->depth == json->key_depth - 1;
    if (token->kind == FB_JSON_END) return !is_record || end_record(reading);
    if (token->kind != (is_record ? FB_JSON_OBJECT : FB_JSON_ARRAY)) {
        return fb_json_error(&json->text, token->place, "this is not %s, as the first is",
                             is_record ? "an object" : "an array");
    }
    reading->record++;
    reading->record_place = token->place;
    return true;
}

// The rows of pandas's columns are paired by their order, so their keys must be in the same one.
static bool check_indices(const Reading *reading) {
    const Sink *first = NULL;
    for (const Sink *sink = reading->sinks; sink < reading->end; sink++) {
        if (!sink->index.exists) continue;
        if (sink->index.sorted == 3 && sink->index.has_late_two) {
            fb_json_array_error(&sink->array, sink->index.place,
                                "the rows go 0, 1, 10, ..., 2, as if their keys had been sorted as text");
            fb_error_note(reading->json->text.error, "help: " AS_RECORDS);
            return blame(reading, sink);
        }
        if (!first) first = sink;
        if (sink->index.hash == first->index.hash) continue;
        fb_json_array_error(&sink->array, sink->index.place, "its rows do not have the keys of `%s`, in the same order",
                            fb_show_string(first->array.member).text);
        return blame(reading, sink);
    }
    return true;
}

// Whether a request is for all the members side by side. If there is only one, it may be a matrix itself.
static bool wants_columns(const Json *json, const FbRequest *request) {
    int members = json->file->member_count;
    const FbInput *input = request->input;
    int own_rank = json->element_depth - json->key_depth + (json->layout == LAYOUT_RECORDS);
    return request->member == FB_WHOLE_FILE && input->rank == 2 && input->kind == FB_INPUT_NUMBERS &&
           (members > 1 || (members == 1 && own_rank == 1)) && members <= WIDEST_MATRIX;
}

static bool add_sink(Reading *reading, const FbRequest *request, int member, bool is_column) {
    const FbFile *file = reading->json->file;
    const FbInput *input = request->input;
    Sink *sink = reading->end++, **first = member < 0 ? &reading->current : &reading->of_member[member];
    *sink = (Sink){.is_column = is_column, .next = *first};
    *first = sink;
    sink->array = (FbJsonArray){.text = &reading->json->text,
                                .member = member < 0 ? NULL : file->members[member],
                                .input = input,
                                .value = is_column ? &sink->column : request->value,
                                .rank = is_column || input->rank == 0 ? 1 : input->rank};
    return fb_json_array_start(&sink->array);
}

static bool add_sinks(Reading *reading, const FbRequest *request) {
    FbFile *file = reading->json->file;
    if (file->member_count == 0) return add_sink(reading, request, FB_WHOLE_FILE, false);
    if (wants_columns(reading->json, request)) {
        for (int member = 0; member < file->member_count; member++) {
            if (!add_sink(reading, request, member, true)) return false;
        }
        return true;
    }
    int member = fb_request_member(file, request, "members", reading->json->text.error);
    if (member < 0) file->culprit = request->input;
    return member >= 0 && add_sink(reading, request, member, false);
}

static bool join_columns(const Reading *reading, const Sink *columns, FbValue *value) {
    const FbJsonText *text = &reading->json->text;
    const FbInput *input = columns->array.input;
    int64_t rows = columns->column.count, width = reading->json->file->member_count;
    for (const Sink *sink = columns; sink < columns + width; sink++) {
        if (sink->column.count == rows) continue;
        fb_error_in(text->error, text->name, 0,
                    "%s `%s` takes each member as a column, but `%s` and `%s` differ in length", fb_input_noun(input),
                    input->name, fb_show_string(columns->array.member).text, fb_show_string(sink->array.member).text);
        return blame(reading, sink);
    }
    if (!fb_value_start(value, input, rows * width, text->error)) return false;
    value->array.lengths[0] = rows;
    value->array.lengths[1] = width;
    for (int64_t i = 0; i < rows * width; i++) {
        uint64_t bits = fb_bits_load(columns[i % width].column.memory, input->type, i / width);
        fb_bits_store(value->memory, input->type, i, bits);
    }
    return true;
}

static bool read_all(Reading *reading, const FbRequest *requests, int count) {
    const Json *json = reading->json;
    for (int i = 0; i < count; i++) {
        if (!add_sinks(reading, &requests[i])) return false;
    }
    bool has_rows = json->layout == LAYOUT_LINES || json->layout == LAYOUT_RECORDS;
    if (has_rows && !send_all(reading, FB_JSON_ARRAY, 0)) return false;
    if (!fb_json_walk(&json->text, route, reading)) return false;
    if (has_rows && !send_all(reading, FB_JSON_END, json->text.size)) return false;
    if (!check_indices(reading)) return false;

    for (Sink *sink = reading->sinks; sink < reading->end; requests++) {
        if (!fb_json_array_finish(&sink->array)) return blame(reading, sink);
        if (sink->is_column && !join_columns(reading, sink, requests->value)) return false;
        sink += sink->is_column ? json->file->member_count : 1;
    }
    return true;
}

static bool json_read(FbFile *file, const FbRequest *requests, int count, FbError *error) {
    Json *json = file->state;
    json->text.error = error;
    size_t sink_count = 0;
    for (int i = 0; i < count; i++) sink_count += wants_columns(json, &requests[i]) ? (size_t)file->member_count : 1;
    Sink *sinks = calloc(sink_count + 1, sizeof *sinks);
    Sink **of_member = calloc((size_t)file->member_count + 1, sizeof *of_member);
    Reading reading = {.json = json, .sinks = sinks, .end = sinks, .of_member = of_member};
    bool ok = sinks && of_member ? read_all(&reading, requests, count) : fb_error_no_memory(error);
    for (Sink *sink = sinks; sink != reading.end; sink++) fb_value_free(&sink->column);
    free(sinks);
    free(of_member);
    fb_value_free(&json->content.owner);
    fb_progress_end(&file->progress);
    return ok;
}

static void json_close(void *state) {
    Json *json = state;
    fb_value_free(&json->content.owner);
    fb_label_set_free(&json->names);
    free(json);
}

const FbReader fb_json_reader = {.open = json_open, .read = json_read, .close = json_close};
