// After a syntax error the rest of the statement is skipped, by looking ahead and counting brackets. In broken text
// the brackets cannot be trusted alone, so indentation, which means nothing to the language, is taken as evidence: a
// line that is indented further than the statement belongs to it, and one that is not starts the next statement even
// if a bracket was left open.
#include "frontend/recover.h"

// Inside brackets, only a parameter list or a lambda holds a `:=`. One this many bytes past a likely new statement is
// taken as proof that the brackets stay open, which spares a search to the end of the file for each error.
enum { FAR_ENOUGH = 1 << 16 };

static uint32_t column_of(Token token) { return token.span.begin - span_line(token.span).begin; }

static bool starts_next_statement(Token token, Token statement) {
    if (!token.starts_line || token.span.begin == statement.span.begin) return false;
    if (token_is_closer(token.kind) || token.kind == TOKEN_ELSE || token.kind == TOKEN_LBRACE) return false;
    return column_of(token) <= column_of(statement);
}

// A `}` that lines up with an indented statement is that statement's own, whose `{` was left out.
static bool closes_block(const Layout *layout, Token brace, Token statement) {
    int block = layout_block(layout);
    if (block == 0) return false;
    if (!brace.starts_line || !statement.starts_line || column_of(brace) != column_of(statement)) return true;
    do block--;
    while (!layout->nests[block].statement.span.source);
    return column_of(statement) <= column_of(layout->nests[block].statement);
}

Recovery plan_recovery(const Layout *layout) {
    Token statement = layout_statement(layout), token = layout->next;
    Token restart = {.kind = TOKEN_EOF}; // where to resume if the open brackets never close
    int block = layout_block(layout), previous = layout->previous.kind;
    int brackets = layout->depth - block, never_closed = brackets, braces = 0;
    bool continues = layout->line_continues;

    for (; token.kind != TOKEN_EOF; token = token_after(token)) {
        if (braces == 0 && brackets == 0) {
            if (token.kind == TOKEN_END || (!continues && starts_next_statement(token, statement))) break;
        } else if (braces == 0 && restart.kind == TOKEN_EOF && starts_next_statement(token, statement)) {
            restart = token;
        }
        if (token.kind == TOKEN_DECLARE && brackets > 0 && restart.kind != TOKEN_EOF &&
            token.span.begin - restart.span.begin > FAR_ENOUGH)
            break;

        if (token.kind == TOKEN_LBRACE) {
            braces++;
        } else if (token.kind == TOKEN_RBRACE) {
            if (braces > 0)
                braces--;
            else if (closes_block(layout, token, statement))
                break;
        } else if (token_is_opener(token.kind)) {
            brackets++;
        } else if (token_is_closer(token.kind) && brackets > 0) {
            if (--brackets < never_closed) never_closed = brackets;
        }
        continues = continues_line(previous, token.kind);
        previous = token.kind;
    }
    return (Recovery){.resume = brackets > 0 && restart.kind != TOKEN_EOF ? restart : token,
                      .unclosed = never_closed > 0 ? &layout->nests[block + never_closed] : NULL};
}

Token outermost_block_closer(const Layout *layout) {
    int open = 0;
    for (int i = 1; i <= layout->depth; i++) open += layout->nests[i].opener.kind == TOKEN_LBRACE;
    for (Token token = layout->next;; token = token_after(token)) {
        open += (token.kind == TOKEN_LBRACE) - (token.kind == TOKEN_RBRACE);
        if (open == 0 || token.kind == TOKEN_EOF) return token;
    }
}
