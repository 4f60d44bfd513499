// The tokens as the grammar sees them: with a TOKEN_END wherever a newline ends a statement.
#ifndef FB_FRONTEND_LAYOUT_H
#define FB_FRONTEND_LAYOUT_H

#include "frontend/parse.h"
#include "frontend/token.h"

// An open bracket, or the file itself.
typedef struct {
    Token opener;    // TOKEN_EOF for the file
    Token statement; // in a block or the file: the first token of the latest statement
    bool is_digest;  // the parentheses of a `@bless`
} Nest;

typedef struct {
    Token earlier, previous; // the last two that were taken
    Token next;              // the lexer's next, which a TOKEN_END may come before
    bool line_continues;     // a newline here would end nothing
    int depth;               // the open brackets are nests[1] to nests[depth]
    Nest nests[MAX_NESTING + 1];
} Layout;

Layout *layout_new(const Source *source);

// A TOKEN_END that stands for a newline, and TOKEN_EOF, are empty and lie just after the previous token.
Token layout_peek(const Layout *layout);

// Takes the token that layout_peek() gave, which the grammar has accepted. False if it opens one bracket too many.
bool layout_take(Layout *layout, Token token);

// Abandons the current statement, with its open brackets, and goes on from `token`.
void layout_resume(Layout *layout, Token token);

// The index in `nests` of the innermost block, and the first token of the statement that is being read there.
int layout_block(const Layout *layout);
Token layout_statement(const Layout *layout);

// Whether a statement goes on past a newline after `kind`, which came after `previous`.
bool continues_line(int previous, int kind);

#endif
