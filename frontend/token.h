// Tokens. A token is only a kind and a place, and lexing has no state, so anyone may look ahead from any token.
#ifndef FB_FRONTEND_TOKEN_H
#define FB_FRONTEND_TOKEN_H

#include "frontend/parser.h" // generated from parser.y: the TOKEN_ kinds
#include "frontend/syntax.h"

enum { TOKEN_EOF = 0, TOKEN_COUNT = TOKEN_SKIPPED + 1 };

typedef struct {
    int kind;
    bool starts_line;
    Span span;
} Token;

// The source must hold no NUL. Newlines are not tokens: layout.c decides which of them end statements.
Token token_first(const Source *source);
Token token_after(Token token);

bool token_is(Token token, const char *text);

const char *token_spelling(int kind); // NULL for a kind with no fixed text, such as a name
bool token_is_keyword(int kind);
Operator token_operator(int kind); // of a binary operator or a compound assignment, else OPERATOR_NONE

static inline bool token_is_binary(int kind) { return kind >= TOKEN_OR && kind <= TOKEN_STAR_STAR; }
static inline bool token_is_comparison(int kind) { return kind >= TOKEN_EQUAL && kind <= TOKEN_GREATER_EQUAL; }
static inline bool token_is_assignment(int kind) { return kind >= TOKEN_ASSIGN && kind <= TOKEN_SLASH_ASSIGN; }
static inline bool token_is_class(int kind) { return kind >= TOKEN_EXACT && kind <= TOKEN_APPROX; }
static inline bool token_is_name(int kind) { return kind >= TOKEN_NAME && kind <= TOKEN_OF; }
static inline bool token_is_opener(int kind) { return kind >= TOKEN_LPAREN && kind <= TOKEN_LBRACE; }
static inline bool token_is_closer(int kind) { return kind >= TOKEN_RPAREN && kind <= TOKEN_RBRACE; }

#endif
