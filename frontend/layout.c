// The newline rules. A newline ends a statement, except directly inside `( )` or `[ ]`; after a binary operator, a
// comma, `:=`, an assignment sign or a `@bless`; and before `else`. Keeping them here keeps newlines out of the
// grammar.
#include "frontend/layout.h"

#include "support/memory.h"

static Token end_at(const Source *source, uint32_t offset) {
    return (Token){TOKEN_END, false, {source, offset, offset}};
}

static bool holds_statements(const Nest *nest) {
    return nest->opener.kind == TOKEN_LBRACE || nest->opener.kind == TOKEN_EOF;
}

static bool is_between_statements(const Layout *layout) {
    return layout->previous.kind == TOKEN_END || layout->previous.kind == TOKEN_LBRACE;
}

static bool ends_operand(int kind) {
    return token_is_name(kind) || token_is_closer(kind) || kind == TOKEN_INTEGER || kind == TOKEN_FLOAT ||
           kind == TOKEN_STRING;
}

bool continues_line(int previous, int kind) {
    if (token_is_binary(kind)) return ends_operand(previous); // not a minus sign, nor a misplaced operator
    return token_is_assignment(kind) || kind == TOKEN_COMMA || kind == TOKEN_DECLARE || kind == TOKEN_BLESS ||
           kind == TOKEN_END;
}

Layout *layout_new(const Source *source) {
    Layout *layout = NEW(Layout);
    layout_resume(layout, token_first(source));
    return layout;
}

Token layout_peek(const Layout *layout) {
    Token token = layout->next;
    Token end = end_at(token.span.source, layout->previous.span.end);
    if (token.starts_line && !layout->line_continues && token.kind != TOKEN_ELSE &&
        holds_statements(&layout->nests[layout->depth]))
        return end;
    if (token.kind == TOKEN_EOF) token.span = end.span;
    return token;
}

bool layout_take(Layout *layout, Token token) {
    Nest *nest = &layout->nests[layout->depth];
    if (is_between_statements(layout)) nest->statement = token;
    layout->line_continues = continues_line(layout->previous.kind, token.kind);

    if (token_is_opener(token.kind)) {
        if (layout->depth == MAX_NESTING) return false;
        layout->nests[++layout->depth] = (Nest){.opener = token, .is_digest = layout->previous.kind == TOKEN_BLESS};
    } else if (token_is_closer(token.kind)) {
        layout->line_continues = nest->is_digest;
        layout->depth--;
    }

    layout->earlier = layout->previous;
    layout->previous = token;
    if (token.span.end > token.span.begin) layout->next = token_after(token);
    return true;
}

void layout_resume(Layout *layout, Token token) {
    layout->depth = layout_block(layout);
    layout->earlier = layout->previous = end_at(token.span.source, token.span.begin);
    layout->next = token;
    layout->line_continues = true;
}

int layout_block(const Layout *layout) {
    int block = layout->depth;
    while (!holds_statements(&layout->nests[block])) block--;
    return block;
}

Token layout_statement(const Layout *layout) {
    return is_between_statements(layout) ? layout->next : layout->nests[layout_block(layout)].statement;
}
