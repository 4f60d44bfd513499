// Cuts an explanation down to what a person can read: to one value and what it depends on, to one row for the
// expansions that agree, and to one entry for the loops of each piece of source.
#include "driver/explain/outline.h"
#include "driver/explain/words.h"
#include "support/memory.h"
#include "support/text.h"
#include "typecheck/classes/search.h"
#include "typecheck/classes/spelling.h"

#include <stdlib.h>
#include <string.h>

static const char *interned(const char *text) { return intern(text, strlen(text)); }
const char *span_key(Span span) {
    return interned(format("%p %u %u", (const void *)span.source, span.begin, span.end));
}

// ---- One value

static bool is_named(const Item *item) { return item->kind < ITEM_ASSERT || item->kind == ITEM_OUTPUT; }

// A name at the top level hides those inside functions.
static Items find_named(const Explanation *explanation, const char *name) {
    Items outer = {0}, inner = {0};
    for (int i = 0; i < explanation->items.count; i++) {
        Item *item = explanation->items.items[i];
        if (!is_named(item) || strcmp(item->name, name) != 0) continue;
        if (item->function)
            PUSH(inner, item);
        else
            PUSH(outer, item);
    }
    return outer.count ? outer : inner;
}

static bool refuse_name(const Explanation *explanation, const char *name, FbError *error) {
    const char *path = visible_text(explanation->source->path);
    fb_error(error, FB_USAGE, "%s has no value called `%s`", path, fb_show_string(name).text);
    for (int i = 0; i < explanation->outline->functions.count; i++) {
        const char *function = explanation->outline->functions.items[i]->function->name.text;
        if (function && strcmp(function, name) == 0)
            return fb_error_note(error, "help: `%s` is a function; name a value that calls it", function);
    }
    VECTOR(const char *) names = {0};
    for (int i = 0; i < explanation->items.count; i++)
        if (is_named(explanation->items.items[i])) PUSH(names, explanation->items.items[i]->name);
    const char *closest = closest_word(name, names.items, names.count);
    if (closest) return fb_error_note(error, "help: did you mean `%s`?", closest);
    return fb_error_note(error, "help: without a name, `floatyboat explain` lists them all");
}

static void find_needed_loops(Explanation *explanation, const Graph *graph, Items chosen) {
    Vertices starts = {0};
    for (int i = 0; i < chosen.count; i++) {
        const Item *item = chosen.items[i];
        for (int k = 0; k < item->nodes.count && !item->is_trial; k++)
            if (!is_constant(item->nodes.items[k])) PUSH(starts, item->nodes.items[k]->id);
    }
    const Dependencies *dependencies = dependencies_of(graph);
    Search search = search_new(dependencies, &dependencies->reads);
    Vertices reached = search_from(&search, starts);
    for (int i = 0; i < reached.count; i++) {
        Node *node = dependencies->nodes[reached.items[i]];
        if (!node) continue;
        node = node->op == OP_PARAM && node->region->owner ? node->region->owner : producer_of(node);
        if (op_is_loop(node->op)) map_put(&explanation->needed, span_key(node->span), node);
    }
}

bool explanation_focus(Explanation *explanation, const Graph *graph, const char *name, FbError *error) {
    Items queue = find_named(explanation, name);
    if (!queue.count) return refuse_name(explanation, name, error);
    explanation->focus = name;
    find_needed_loops(explanation, graph, queue);

    bool *is_kept = allocate_bytes(sizeof(bool) * (size_t)explanation->items.count);
    for (int i = 0; i < queue.count; i++) {
        const Item *item = queue.items[i];
        if (is_kept[item->id]) continue;
        is_kept[item->id] = true;
        for (int k = 0; k < item->reads.count; k++) PUSH(queue, item->reads.items[k].from);
    }

    int count = 0;
    for (int i = 0; i < explanation->items.count; i++)
        if (is_kept[i]) explanation->items.items[count++] = explanation->items.items[i];
    explanation->items.count = count;

    // A value on the way to a rejected demand keeps that rejection, though the rest of the path is left out.
    count = 0;
    for (int i = 0; i < explanation->rejections.count; i++) {
        Rejection rejection = explanation->rejections.items[i];
        bool is_touched = false;
        for (int k = 0; k < rejection.path.count; k++) is_touched |= is_kept[rejection.path.items[k]->id];
        if (is_touched) explanation->rejections.items[count++] = rejection;
    }
    explanation->rejections.count = count;
    return true;
}

// ---- Rows

static const char *row_key(const Explanation *explanation, const Item *item) {
    bool is_operation = item->kind == ITEM_OPERATION;
    return interned(format("%s %s %d %d %d %d %d %d %d %d %s", span_key(item->span), item->name, item->kind, item->part,
                           item->class, item->grounding, item->is_trial, item->is_rejected, item->is_unmet, item->order,
                           is_operation ? reason_phrase(explanation, item) : item_type(item)));
}

static int compare_rows(const void *left, const void *right) {
    const Item *a = ((const Row *)left)->item, *b = ((const Row *)right)->item;
    int order = compare_spans(a->span, b->span);
    return order ? order : a->part != b->part ? a->part - b->part : a->id - b->id;
}

static Rows rows_between(const Explanation *explanation, ItemKind first, ItemKind last) {
    Rows rows = {NEW_ARRAY(Row, explanation->items.count + 1), 0, explanation->items.count + 1};
    Map known = {0};
    for (int i = 0; i < explanation->items.count; i++) {
        const Item *item = explanation->items.items[i];
        if (item->kind < first || item->kind > last) continue;
        const char *key = row_key(explanation, item);
        Row *row = map_get(&known, key);
        if (!row) {
            row = &rows.items[rows.count++];
            row->item = item;
            map_put(&known, key, row);
        }
        row->count++;
    }
    qsort(rows.items, (size_t)rows.count, sizeof(Row), compare_rows);
    return rows;
}

Rows value_rows(const Explanation *explanation) { return rows_between(explanation, ITEM_INPUT, ITEM_OUTPUT); }
Rows operation_rows(const Explanation *explanation) {
    return rows_between(explanation, ITEM_OPERATION, ITEM_OPERATION);
}

// ---- Loops

static const char *note_key(const LoopNote *note) {
    return interned(format("%s %s %d %d %d %d %u %s", span_key(note->span), note->what, note->fate, note->lanes,
                           note->outer_lanes, note->is_threaded, note->runs_on,
                           note->why_stored ? note->why_stored : ""));
}

// Of two pieces that start together, the inner one comes first, as it is computed first.
int compare_loops(Span a, Span b) {
    int order = compare_spans(a, b);
    return order ? order : (a.end > b.end) - (a.end < b.end);
}

static int compare_pieces(const void *left, const void *right) {
    return compare_loops((*(Piece *const *)left)->span, (*(Piece *const *)right)->span);
}

bool explanation_shows(const Explanation *explanation, Span loop) {
    return !loop.source->is_prelude && (!explanation->focus || map_get(&explanation->needed, span_key(loop)));
}

// A piece with a loop of its own also has fused views, such as the rows of an `axis:` call, that nobody wrote.
static void drop_views(Piece *piece) {
    int count = 0;
    for (int i = 0; i < piece->notes.count; i++)
        if (piece->notes.items[i]->fate != LOOP_FUSED) piece->notes.items[count++] = piece->notes.items[i];
    if (count) piece->notes.count = count;
}

static Piece *piece_at(Explanation *explanation, Map *pieces, Span span) {
    Piece *piece = map_get(pieces, span_key(span));
    if (piece) return piece;
    piece = NEW(Piece);
    *piece = (Piece){.span = span, .function = outline_function_name(explanation->outline, span)};
    map_put(pieces, span_key(span), piece);
    PUSH(explanation->pieces, piece);
    return piece;
}

void explanation_add_loops(Explanation *explanation, LoopNotes notes, const char *processor) {
    explanation->processor = processor;
    Map pieces = {0}, seen = {0};
    for (int i = 0; i < notes.count; i++) {
        LoopNote *note = notes.items[i];
        const char *key = note_key(note);
        if (!explanation_shows(explanation, note->span) || map_get(&seen, key)) continue;
        map_put(&seen, key, note);

        Piece *piece = piece_at(explanation, &pieces, note->span);
        PUSH(piece->notes, note);
    }
    // An operation that was merged with an equal one, or dropped, has no note, and its reader would look for one.
    for (int i = 0; i < explanation->items.count; i++)
        if (explanation->items.items[i]->kind == ITEM_OPERATION)
            piece_at(explanation, &pieces, explanation->items.items[i]->span);

    for (int i = 0; i < explanation->pieces.count; i++) drop_views(explanation->pieces.items[i]);
    if (explanation->pieces.count)
        qsort((void *)explanation->pieces.items, (size_t)explanation->pieces.count, sizeof(void *), compare_pieces);
}
