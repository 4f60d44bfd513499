// The explanation as a graph in Graphviz's language, flowing from the inputs on the left to the outputs on the right.
// A shape tells the kind of item. A class is told three times, by fill, by outline and in words, so that the picture
// survives a grey printer and any colour blindness.
//
// Labels are HTML-like, and the user's text appears nowhere else.
#include "driver/explain/words.h"
#include "support/memory.h"
#include "support/text.h"

typedef struct {
    const char *fill, *ink, *line;
} Look;

static const Look LOOKS[] = {
    [FB_CLASS_EXACT] = {"#d6e8f7", "#1f5f94", "solid"},
    [FB_CLASS_REPLAY] = {"#d3efdf", "#1b7a50", "dashed"},
    [FB_CLASS_APPROX] = {"#fde6bd", "#9a6200", "dotted"},
};

static const char REJECTED_INK[] = "#c01818";

// Graphviz expands `\N` and the like even in these labels, after it has read their entities.
static const char *escaped(const char *text) {
    Text safe = {0};
    for (; *text; text++) {
        switch (*text) {
        case '&': text_print(&safe, "&amp;"); break;
        case '<': text_print(&safe, "&lt;"); break;
        case '>': text_print(&safe, "&gt;"); break;
        case '"': text_print(&safe, "&quot;"); break;
        case '[': text_print(&safe, "&#91;"); break; // it mistakes a lone bracket for markup
        case ']': text_print(&safe, "&#93;"); break;
        case '\\': text_print(&safe, "\\\\"); break;
        default: text_append(&safe, text, 1);
        }
    }
    return text_string(&safe);
}

static void add_detail(Text *label, const char *ink, const char *detail) {
    text_print(label, "<br/><font point-size=\"9\" color=\"%s\">%s</font>", ink, escaped(detail));
}

static const char *order_summary(const Item *operation) {
    static const char *const reasons[] = {[REASON_DIAL] = "dialled",
                                          [REASON_DEMANDED] = "demanded",
                                          [REASON_HEALED] = "healed",
                                          [REASON_NO_DEMAND] = "no demand",
                                          [REASON_DISAGREEMENT] = "paths disagree"};
    return format("%s order: %s", order_name(operation->order), reasons[operation->reason]);
}

static const char *label_of(const Explanation *explanation, const Item *item) {
    static const char plain_ink[] = "#333333";
    Text label = {0};
    text_print(&label, item->is_rejected ? "<b>%s</b>" : "%s", escaped(item_title(item)));
    if (item->kind == ITEM_OPERATION)
        add_detail(&label, plain_ink, order_summary(item));
    else
        add_detail(&label, plain_ink, format("%s, %s", item_type(item), fb_class_name(item->class)));
    if (item->demand) {
        add_detail(&label, item->is_unmet ? REJECTED_INK : plain_ink,
                   format("demand%s: %s", item->is_unmet ? " not met" : "", item_demand(item)));
    }
    if (item->grounding) add_detail(&label, plain_ink, format("ungrounded: %s", grounding_phrase(item)));

    const char *place = short_place(explanation, item->span);
    if (item->function) place = format("%s in %s%s", place, item->function, item->is_trial ? ", on its own" : "");
    if (item->function || item->kind >= ITEM_OPERATION || item->span.source != explanation->source)
        add_detail(&label, plain_ink, place);
    return text_string(&label);
}

static const char *outline_of_kind(ItemKind kind) {
    switch (kind) {
    case ITEM_INPUT:
    case ITEM_SOURCE:
    case ITEM_READING: return "shape=note, style=\"";
    case ITEM_OPERATION: return "shape=ellipse, margin=\"0.1,0.03\", style=\"";
    case ITEM_OUTPUT: return "shape=box, peripheries=2, style=\"";
    default: return "shape=box, style=\"rounded,";
    }
}

static void print_item(Text *text, const Explanation *explanation, const Item *item) {
    const Look *look = &LOOKS[item->class];
    text_print(text, "  n%d [%sfilled,%s\", fillcolor=\"%s\", color=\"%s\"%s, label=<%s>];\n", item->id,
               outline_of_kind(item->kind), look->line, look->fill, item->is_rejected ? REJECTED_INK : look->ink,
               item->is_rejected ? ", penwidth=3" : "", label_of(explanation, item));
}

static void print_links(Text *text, const Item *item) {
    for (int i = 0; i < item->reads.count; i++) {
        Link link = item->reads.items[i];
        text_print(text, "  n%d -> n%d", link.from->id, item->id);
        if (link.is_rejected) text_print(text, " [style=bold, penwidth=3, color=\"%s\", weight=8]", REJECTED_INK);
        text_print(text, ";\n");
    }
}

// The graph's own label, so that it stays below the picture whatever the layout.
static void print_legend(Text *text, const Explanation *explanation) {
    const char *title = escaped(visible_text(explanation->source->path));
    if (explanation->focus) title = format("%s: %s", title, escaped(explanation->focus));
    text_print(text, "  label=<<table border=\"0\" cellborder=\"1\" cellspacing=\"8\" cellpadding=\"4\"><tr>\n");
    text_print(text, "    <td border=\"0\">%s</td>\n", title);
    for (FbClass class = FB_CLASS_EXACT; class >= FB_CLASS_APPROX; class --) {
        const Look *look = &LOOKS[class];
        const char *style = class == FB_CLASS_EXACT ? "" : format(" style=\"%s\"", look->line);
        text_print(text, "    <td bgcolor=\"%s\" color=\"%s\"%s>%s</td>\n", look->fill, look->ink, style,
                   fb_class_name(class));
    }
    if (explanation->rejections.count)
        text_print(text, "    <td border=\"3\" color=\"%s\"><b>rejected path</b></td>\n", REJECTED_INK);
    text_print(text, "  </tr></table>>;\n");
}

const char *explanation_dot(const Explanation *explanation) {
    Text text = {0};
    text_print(&text, "digraph explain {\n"
                      "  graph [rankdir=LR, nodesep=0.25, ranksep=0.4, pad=0.15, fontname=Helvetica, fontsize=10];\n"
                      "  node [fontname=Helvetica, fontsize=12, penwidth=1.4, margin=\"0.12,0.06\"];\n"
                      "  edge [color=\"#777777\", arrowsize=0.7];\n");
    print_legend(&text, explanation);
    for (int i = 0; i < explanation->items.count; i++) print_item(&text, explanation, explanation->items.items[i]);
    for (int i = 0; i < explanation->items.count; i++) print_links(&text, explanation->items.items[i]);
    text_print(&text, "}\n");
    return text_string(&text);
}
