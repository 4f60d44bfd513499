// The explanation as one JSON object, with a line for each row. docs/explain.md lists the fields. Every field is always
// there, and is null where it does not apply.
#include "support/json.h"

#include "driver/explain/outline.h"
#include "driver/explain/words.h"
#include "support/text.h"

static const char *class_or_null(FbClass class) { return json_or_null(class ? fb_class_name(class) : NULL); }

static const char *place_fields(Span span, const char *function) {
    Position position = span_position(span);
    return format("\"file\": %s, \"line\": %d, \"column\": %d, \"function\": %s", json_string(span.source->path),
                  position.line, position.column, json_or_null(function));
}

// What a reference to an item shares with its row.
static const char *item_fields(const Item *item) {
    return format("\"name\": %s, \"kind\": \"%s\", %s, \"demand\": %s, \"required\": %s", json_string(item->name),
                  kind_name(item->kind), place_fields(item->span, item->function), class_or_null(item->demand),
                  json_bool(item->is_required));
}

static const char *references(Items items) {
    Text text = {0};
    for (int i = 0; i < items.count; i++) text_print(&text, "%s{%s}", i ? ", " : "", item_fields(items.items[i]));
    return format("[%s]", text_string(&text));
}

static const char *row_fields(Row row) {
    return format("\"count\": %d, \"on_its_own\": %s, \"on_rejected_path\": %s", row.count,
                  json_bool(row.item->is_trial), json_bool(row.item->is_rejected));
}

static const char *value_json(Row row) {
    static const char *const lacks[] = {[FB_READS_UNBLESSED] = "source", [FB_READS_THE_MOMENT] = "moment"};
    const Item *item = row.item;
    return format("{%s, \"part\": %s, \"type\": %s, \"class\": \"%s\", \"ungrounded\": %s, \"met\": %s, %s}",
                  item_fields(item), item->part ? format("%d", item->part) : "null", json_string(item_type(item)),
                  fb_class_name(item->class), json_or_null(lacks[item->grounding]),
                  item->demand ? json_bool(!item->is_unmet) : "null", row_fields(row));
}

static const char *operation_json(Row row) {
    static const char *const reasons[] = {[REASON_DIAL] = "dial",
                                          [REASON_DEMANDED] = "demanded",
                                          [REASON_HEALED] = "healed",
                                          [REASON_NO_DEMAND] = "no demand",
                                          [REASON_DISAGREEMENT] = "paths disagree"};
    const Item *item = row.item;
    return format("{\"name\": \"%s\", %s, \"text\": %s, \"order\": \"%s\", \"reason\": \"%s\", \"by\": %s, %s}",
                  item->name, place_fields(item->span, item->function), json_string(short_text(item->span)),
                  order_name(item->order), reasons[item->reason], references(item->askers), row_fields(row));
}

static const char *piece_json(const Piece *piece) {
    static const char *const fates[] = {[LOOP_FUSED] = "fused",
                                        [LOOP_KERNEL] = "kernel",
                                        [LOOP_INNER] = "inner",
                                        [LOOP_UNROLLED] = "unrolled",
                                        [LOOP_HOST] = "host"};
    Text loops = {0};
    for (int i = 0; i < piece->notes.count; i++) {
        const LoopNote *note = piece->notes.items[i];
        text_print(&loops,
                   "%s{\"what\": %s, \"fate\": \"%s\", \"stored\": %s, \"lanes\": %d, \"outer_lanes\": %d, "
                   "\"threaded\": %s%s}",
                   i ? ", " : "", json_string(note->what), fates[note->fate], json_or_null(note->why_stored),
                   note->lanes, note->outer_lanes, json_bool(note->is_threaded),
                   note->runs_on
                       ? format(", \"device\": true, \"host_if_long\": %s", json_bool(note->runs_on & ON_HOST_IF_LONG))
                       : "");
    }
    return format("{%s, \"text\": %s, \"became\": [%s]}", place_fields(piece->span, piece->function),
                  json_string(short_text(piece->span)), text_string(&loops));
}

static const char *arrays_json(const Explanation *explanation, RankArrays arrays) {
    Text text = {0};
    for (const RankArray *array = arrays.items; array < arrays.items + arrays.count; array++)
        text_print(&text, "%s{\"name\": %s, \"input\": %s, %s}", text.length ? ", " : "", json_or_null(array->name),
                   json_bool(array->is_input),
                   place_fields(array->span, outline_function_name(explanation->outline, array->span)));
    return format("[%s]", text_string(&text));
}

static const char *sharing_json(const Explanation *explanation, const Sharing *sharing) {
    return format("{%s, \"text\": %s, \"split\": %s, \"on_every_rank\": %s, \"gathers\": %s, \"exchanges\": %s}",
                  place_fields(sharing->span, sharing->function), json_string(short_text(sharing->span)),
                  json_bool(sharing->is_split), json_bool(sharing->is_replicated),
                  arrays_json(explanation, sharing->gathered), arrays_json(explanation, sharing->exchanged));
}

static void add_element(Text *list, const char *element) {
    text_print(list, "%s\n    %s", list->length ? "," : "", element);
}

static void print_list(Text *text, const char *name, const Text *list) {
    text_print(text, ",\n  \"%s\": [%s%s]", name, text_string(list), list->length ? "\n  " : "");
}

const char *explanation_json(const Explanation *explanation) {
    Text values = {0}, operations = {0}, loops = {0}, ranks = {0}, rejections = {0};
    Rows rows = value_rows(explanation);
    for (int i = 0; i < rows.count; i++) add_element(&values, value_json(rows.items[i]));
    rows = operation_rows(explanation);
    for (int i = 0; i < rows.count; i++) add_element(&operations, operation_json(rows.items[i]));
    for (int i = 0; i < explanation->pieces.count; i++) add_element(&loops, piece_json(explanation->pieces.items[i]));
    for (int i = 0; i < explanation->sharings.count; i++)
        add_element(&ranks, sharing_json(explanation, explanation->sharings.items[i]));
    for (int i = 0; i < explanation->rejections.count; i++) {
        Rejection rejection = explanation->rejections.items[i];
        add_element(&rejections,
                    format("{\"code\": \"%s\", \"path\": %s}", rejection.code, references(rejection.path)));
    }

    Text text = {0};
    text_print(&text, "{\n  \"program\": %s,\n  \"name\": %s,\n  \"verdict\": \"%s\",\n  \"processor\": %s",
               json_string(explanation->source->path), json_or_null(explanation->focus),
               explanation->is_rejected ? "rejected" : "accepted", json_or_null(explanation->processor));
    print_list(&text, "values", &values);
    print_list(&text, "operations", &operations);
    print_list(&text, "loops", &loops);
    print_list(&text, "ranks", &ranks);
    print_list(&text, "rejections", &rejections);
    text_print(&text, "\n}\n");
    return text_string(&text);
}
