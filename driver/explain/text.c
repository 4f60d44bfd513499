// The explanation as tables for a terminal. A column that is empty in every row is left out.
#include "support/text.h"

#include "driver/explain/words.h"
#include "support/memory.h"
#include "support/unicode.h"

#include <string.h>

enum {
    COLUMNS = 7,
    WIDEST_COLUMN = 52, // a longer cell pushes only its own row along
    PATH_END = 5,       // a long path shows so many steps at each end
};

typedef struct {
    bool is_marked;
    const char *cells[COLUMNS]; // NULL is empty
} Line;

typedef VECTOR(Line) Table; // the first line has the headings

static int width_of(const char *text) {
    int width = 0;
    while (text && *text) {
        Character character = utf8_decode(text);
        width += unicode_width(character.code);
        text += character.size;
    }
    return width;
}

static void print_table(Text *text, const char *title, Table table) {
    if (table.count == 1) return;
    int widths[COLUMNS] = {0};
    for (int column = 0; column < COLUMNS; column++) {
        for (int i = table.count - 1; i >= 0 && (i > 0 || widths[column]); i--) {
            int width = width_of(table.items[i].cells[column]);
            if (width > widths[column]) widths[column] = width < WIDEST_COLUMN ? width : WIDEST_COLUMN;
        }
    }
    text_print(text, "%s%s\n", text->length ? "\n" : "", title);
    for (int i = 0; i < table.count; i++) {
        text_print(text, "%c", table.items[i].is_marked ? '!' : ' ');
        int gap = 1;
        for (int column = 0; column < COLUMNS; column++) {
            if (!widths[column]) continue;
            const char *cell = table.items[i].cells[column];
            int width = width_of(cell);
            if (width) {
                text_print(text, "%*s%s", gap, "", cell);
                gap = 0;
            }
            gap += 2 + (width < widths[column] ? widths[column] - width : 0);
        }
        text_print(text, "\n");
    }
}

static void add_phrase(Text *text, const char *joint, const char *phrase) {
    text_print(text, "%s%s", text->length ? joint : "", phrase);
}

static const char *scope_of(const Item *item) {
    return item->is_trial ? format("%s, on its own", item->function) : item->function;
}

// Whether a neighbouring row has another expansion of the same name.
static bool stands_apart(Rows rows, int position) {
    const Item *item = rows.items[position].item;
    for (int i = position - 1; i <= position + 1; i += 2)
        if (i >= 0 && i < rows.count && span_equal(rows.items[i].item->span, item->span) &&
            rows.items[i].item->part == item->part)
            return true;
    return false;
}

static const char *value_notes(Row row, bool is_apart) {
    Text notes = {0};
    if (row.item->is_unmet) add_phrase(&notes, "; ", "demand not met");
    if (row.item->grounding) add_phrase(&notes, "; ", format("ungrounded: %s", grounding_phrase(row.item)));
    if (is_apart && row.item->user) {
        const char *others = row.count > 1 ? format(" and %d more", row.count - 1) : "";
        add_phrase(&notes, "; ", format("for `%s`%s", row.item->user->name, others));
    } else if (row.count > 1) {
        add_phrase(&notes, "; ", format("%d expansions", row.count));
    }
    return text_string(&notes);
}

static Table value_table(const Explanation *explanation) {
    Table table = {0};
    PUSH(table, (Line){.cells = {"place", "in", "value", "type", "class", "demand", "notes"}});
    Rows rows = value_rows(explanation);
    for (int i = 0; i < rows.count; i++) {
        const Item *item = rows.items[i].item;
        PUSH(table, (Line){item->is_rejected,
                           {short_place(explanation, item->span), scope_of(item), item_title(item), item_type(item),
                            fb_class_name(item->class), item_demand(item),
                            value_notes(rows.items[i], stands_apart(rows, i))}});
    }
    return table;
}

static Table operation_table(const Explanation *explanation) {
    Table table = {0};
    PUSH(table, (Line){.cells = {"place", "in", "operation", "order", "why"}});
    Rows rows = operation_rows(explanation);
    for (int i = 0; i < rows.count; i++) {
        const Item *item = rows.items[i].item;
        const char *times = rows.items[i].count > 1 ? format(", %d times", rows.items[i].count) : "";
        PUSH(table,
             (Line){item->is_rejected,
                    {short_place(explanation, item->span), scope_of(item), format("%s%s", item_title(item), times),
                     order_name(item->order), reason_phrase(explanation, item)}});
    }
    return table;
}

static const char *loop_phrase(const LoopNote *note) {
    if (note->fate == LOOP_FUSED) return "fused";
    Text traits = {0};
    if (note->why_stored) add_phrase(&traits, ", ", format("stored (%s)", note->why_stored));
    if (note->fate == LOOP_HOST) add_phrase(&traits, ", ", "step by step, outside any kernel");
    if (note->fate == LOOP_INNER) add_phrase(&traits, ", ", "inner loop");
    if (note->fate == LOOP_UNROLLED) add_phrase(&traits, ", ", "unrolled");
    if (note->lanes > 1) add_phrase(&traits, ", ", format("vectorised (%d lanes)", note->lanes));
    if (note->outer_lanes > 1) add_phrase(&traits, ", ", format("in each of %d outer lanes", note->outer_lanes));
    if (note->runs_on) {
        add_phrase(&traits, ", ",
                   note->runs_on & ON_HOST_IF_LONG ? "on the device, or on the host if it is a few long chains"
                                                   : "on the device");
    } else if (note->fate == LOOP_KERNEL) {
        if (note->lanes == 1) add_phrase(&traits, ", ", "scalar");
        add_phrase(&traits, ", ", note->is_threaded ? "threaded" : "one thread");
    }
    return format("%s: %s", note->what, text_string(&traits));
}

static Table loop_table(const Explanation *explanation) {
    Table table = {0};
    PUSH(table, (Line){.cells = {"place", "in", "source", "became"}});
    for (int i = 0; i < explanation->pieces.count; i++) {
        const Piece *piece = explanation->pieces.items[i];
        Text fates = {0};
        if (!piece->notes.count) text_print(&fates, "no loop: merged with an equal one, or not needed");
        for (int k = 0; k < piece->notes.count; k++) add_phrase(&fates, "; ", loop_phrase(piece->notes.items[k]));
        PUSH(table, (Line){.cells = {short_place(explanation, piece->span), piece->function, short_text(piece->span),
                                     text_string(&fates)}});
    }
    return table;
}

static const char *array_list(const Explanation *explanation, RankArrays arrays) {
    Text list = {0};
    for (const RankArray *array = arrays.items; array < arrays.items + arrays.count; array++)
        add_phrase(&list, ", ",
                   array->name ? format("%s%s", array->is_input ? "input " : "", array->name)
                               : format("the array at %s", short_place(explanation, array->span)));
    return text_string(&list);
}

static Table rank_table(const Explanation *explanation) {
    Table table = {0};
    PUSH(table, (Line){.cells = {"place", "in", "source", "work", "needs"}});
    for (int i = 0; i < explanation->sharings.count; i++) {
        const Sharing *sharing = explanation->sharings.items[i];
        Text needs = {0};
        if (sharing->gathered.count)
            add_phrase(&needs, "; ", format("gathers %s", array_list(explanation, sharing->gathered)));
        if (sharing->exchanged.count)
            add_phrase(&needs, "; ", format("exchanges rows of %s", array_list(explanation, sharing->exchanged)));
        const char *work = !sharing->is_replicated ? "split"
                           : sharing->is_split     ? "partly on every rank"
                                                   : "on every rank";
        PUSH(table, (Line){.cells = {short_place(explanation, sharing->span), sharing->function,
                                     short_text(sharing->span), work, text_string(&needs)}});
    }
    return table;
}

static const char *path_text(Items path) {
    Text text = {0};
    for (int i = 0; i < path.count; i++) {
        if (i == PATH_END && path.count > 2 * PATH_END + 1) {
            add_phrase(&text, " -> ", format("(%d more)", path.count - 2 * PATH_END));
            i = path.count - PATH_END;
        }
        add_phrase(&text, " -> ", item_title(path.items[i]));
    }
    return text_string(&text);
}

static Table rejection_table(const Explanation *explanation) {
    Table table = {0};
    PUSH(table, (Line){.cells = {"place", "error", "path"}});
    for (int i = 0; i < explanation->rejections.count; i++) {
        Rejection rejection = explanation->rejections.items[i];
        PUSH(table,
             (Line){true,
                    {short_place(explanation, LAST(rejection.path)->span), rejection.code, path_text(rejection.path)}});
    }
    return table;
}

const char *explanation_text(const Explanation *explanation) {
    Text text = {0};
    print_table(&text, "Values", value_table(explanation));
    print_table(&text, "Order-sensitive operations", operation_table(explanation));
    if (explanation->processor)
        print_table(&text, format("Loops, on %s", explanation->processor), loop_table(explanation));
    print_table(&text, "On MPI ranks, where the arrays are large", rank_table(explanation));
    print_table(&text, "Rejected demands", rejection_table(explanation));
    return text.length ? text_string(&text) : "The program computes no named value.\n";
}
