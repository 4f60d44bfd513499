// Turns items into phrases.
#include "driver/explain/words.h"

#include "support/memory.h"
#include "support/text.h"
#include "support/unicode.h"
#include "typecheck/classes/spelling.h"

#include <string.h>

enum { LONGEST_EXCERPT = 36 }; // in characters

static void append_visible(Text *text, const char *at, Character character) {
    if (!character.is_valid)
        text_print(text, "\\x%02x", character.code);
    else if (!unicode_is_printable(character.code) || character.code == 0xfffe || character.code == 0xffff)
        text_print(text, "\\u{%x}", character.code);
    else
        text_append(text, at, character.size);
}

const char *visible_text(const char *text) {
    Text shown = {0};
    while (*text) {
        Character character = utf8_decode(text);
        append_visible(&shown, text, character);
        text += character.size;
    }
    return text_string(&shown);
}

const char *short_text(Span span) {
    Text shown = {0};
    const char *at = span.source->text + span.begin, *end = span.source->text + span.end;
    for (int count = 0; at < end && *at != '\n' && *at != '\r' && count < LONGEST_EXCERPT; count++) {
        Character character = utf8_decode(*at == '\t' ? " " : at);
        append_visible(&shown, *at == '\t' ? " " : at, character);
        at += character.size;
    }
    if (at < end) text_print(&shown, "...");
    return text_string(&shown);
}

const char *short_place(const Explanation *explanation, Span span) {
    if (span.source != explanation->source) return visible_text(span_place(span));
    Position position = span_position(span);
    return format("%d:%d", position.line, position.column);
}

const char *kind_name(ItemKind kind) {
    static const char *const names[] = {
        [ITEM_INPUT] = "input",   [ITEM_SOURCE] = "source",           [ITEM_LENGTH] = "length",
        [ITEM_VAR] = "var",       [ITEM_DECLARATION] = "declaration", [ITEM_PARAMETER] = "parameter",
        [ITEM_RESULT] = "result", [ITEM_ASSERT] = "assert",           [ITEM_OUTPUT] = "output",
        [ITEM_READING] = "world", [ITEM_OPERATION] = "operation",
    };
    return names[kind];
}

// The span of an operation inside the library is the user's call, which may not look like a sum at all.
static const char *operation_title(const Item *item) {
    const char *callee = callee_name(item->span), *text = short_text(item->span);
    return callee && strcmp(callee, item->name) == 0 ? text : format("%s in %s", item->name, text);
}

const char *item_title(const Item *item) {
    const char *name = item->part ? format("%s (part %d)", item->name, item->part) : item->name;
    switch (item->kind) {
    case ITEM_DECLARATION: return name;
    case ITEM_RESULT: return format("result of %s", name);
    case ITEM_ASSERT: return short_text(item->span);
    case ITEM_OPERATION: return operation_title(item);
    case ITEM_READING: return format("%s()", name);
    default: return format("%s %s", kind_name(item->kind), name);
    }
}

const char *item_type(const Item *item) {
    Text text = {0};
    const TypeSyntax *written = item->kind <= ITEM_SOURCE ? item->written : NULL;
    text_print(&text, "%s", written ? written->element.text : fb_type_name(item->type));
    for (int axis = 0; axis < item->rank; axis++) text_print(&text, "%s%s", axis ? ", " : "[", item->lengths[axis]);
    if (item->rank) text_print(&text, "]");
    if (written && written->of.text) text_print(&text, " of %s", written->of.text);
    return text_string(&text);
}

const char *item_demand(const Item *item) {
    if (!item->demand) return "";
    return format("%s%s", item->is_required ? "--require " : "", fb_class_name(item->demand));
}

const char *grounding_phrase(const Item *item) {
    switch (item->grounding) {
    case FB_GROUNDED: return NULL;
    case FB_READS_UNBLESSED: return item->is_unblessed ? "not blessed" : "reads an unblessed source";
    case FB_READS_THE_MOMENT: return item->kind == ITEM_READING ? "new in every run" : "reads clock() or entropy()";
    }
    BUG("no grounding %d", item->grounding);
}

// As the demand was written, and where.
static const char *asker_phrase(const Explanation *explanation, const Item *asker) {
    const char *place = short_place(explanation, asker->span), *class = fb_class_name(asker->demand);
    const char *title = asker->kind == ITEM_ASSERT ? "assert" : item_title(asker);
    if (!asker->demand) return format("`%s` (%s) with no class", title, place);
    if (asker->is_required) return format("`--require %s` on `%s` (%s)", class, title, place);
    if (asker->kind == ITEM_RESULT) return format("`%s -> %s` (%s)", asker->name, class, place);
    if (asker->kind == ITEM_PARAMETER) return format("the parameter `%s %s` (%s)", class, asker->name, place);
    return format("`%s %s` (%s)", class, title, place);
}

const char *reason_phrase(const Explanation *explanation, const Item *operation) {
    Text list = {0};
    for (int i = 0; i < operation->askers.count; i++) {
        const char *joint = i == 0 ? "" : i + 1 < operation->askers.count ? ", " : " and ";
        text_print(&list, "%s%s", joint, asker_phrase(explanation, operation->askers.items[i]));
    }
    const char *askers = text_string(&list);
    switch (operation->reason) {
    case REASON_DIAL: return "the dial, `order: \"oracle\"`";
    case REASON_DEMANDED: return format("demanded by %s", askers);
    case REASON_HEALED: return format("healed by %s", askers);
    case REASON_NO_DEMAND: return *askers ? format("no demand: it reaches %s", askers) : "no demand";
    case REASON_DISAGREEMENT: return format("paths disagree: %s", askers);
    }
    BUG("no reason %d", operation->reason);
}
