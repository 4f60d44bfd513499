// Looks at the first words of a statement or a call. The text has been parsed, so a keyword is known to be one.
#include "typecheck/classes/spelling.h"

#include "support/text.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_HEAD = 50 };

int compare_spans(Span a, Span b) {
    if (a.source != b.source) return strcmp(a.source->path, b.source->path);
    return (a.begin > b.begin) - (a.begin < b.begin);
}

int compare_demands(const Binding *a, const Binding *b) {
    int order = compare_spans(a->demand, b->demand);
    return order ? order : compare_spans(a->name_span, b->name_span);
}

static bool is_name_byte(unsigned char byte) { return isalnum(byte) || byte == '_' || byte >= 0x80; }

static Span first_word(Span span) {
    uint32_t end = span.begin;
    while (end < span.end && is_name_byte((unsigned char)span.source->text[end])) end++;
    return (Span){span.source, span.begin, end};
}

static bool starts_with(Span span, const char *keyword) {
    Span word = first_word(span);
    return word.end - word.begin == strlen(keyword) &&
           memcmp(span.source->text + span.begin, keyword, strlen(keyword)) == 0;
}

FbClass leading_class(Span statement) {
    for (FbClass class = FB_CLASS_APPROX; class <= FB_CLASS_EXACT; class ++)
        if (starts_with(statement, fb_class_name(class))) return class;
    return FB_CLASS_NONE;
}

Edit class_edit(Span statement, FbClass class) {
    if (leading_class(statement) != FB_CLASS_NONE) return (Edit){first_word(statement), fb_class_name(class)};
    return (Edit){{statement.source, statement.begin, statement.begin}, format("%s ", fb_class_name(class))};
}

static bool declares_data(Span statement) {
    return starts_with(statement, "input") || starts_with(statement, "source") ||
           statement.source->text[statement.begin] == '@';
}

bool takes_a_class(const Binding *binding) {
    if (binding->kind == BINDING_DECLARATION) return !declares_data(binding->statement);
    if (binding->kind != BINDING_OUTPUT) return false;
    return starts_with(binding->statement, "output") || leading_class(binding->statement) != FB_CLASS_NONE;
}

const char *statement_head(const Binding *binding) {
    Span statement = binding->statement;
    const char *text = statement.source->text + statement.begin;
    int length = (int)(statement.end - statement.begin);
    for (int i = 0; i < LONGEST_HEAD && i < length; i++) {
        if (text[i] == '\n' || text[i] == '#') return NULL;
        if (text[i] == ':' && text[i + 1] == '=') return format("%.*s:= ...", i, text);
    }
    return length <= LONGEST_HEAD ? span_text(statement) : NULL;
}

const char *callee_name(Span call) {
    Span word = first_word(call);
    if (word.end == word.begin || word.end == call.end || call.source->text[word.end] != '(') return NULL;
    return span_text(word);
}
