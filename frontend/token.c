// One table says how each token is spelt and which operator it stands for.
#include "frontend/token.h"

#include "support/memory.h"

#include <string.h>

static const struct {
    const char *spelling;
    Operator which;
} tokens[TOKEN_COUNT] = {
    [TOKEN_OR] = {"or", OPERATOR_OR},
    [TOKEN_AND] = {"and", OPERATOR_AND},
    [TOKEN_EQUAL] = {"==", OPERATOR_EQUAL},
    [TOKEN_NOT_EQUAL] = {"!=", OPERATOR_NOT_EQUAL},
    [TOKEN_LESS] = {"<", OPERATOR_LESS},
    [TOKEN_LESS_EQUAL] = {"<=", OPERATOR_LESS_EQUAL},
    [TOKEN_GREATER] = {">", OPERATOR_GREATER},
    [TOKEN_GREATER_EQUAL] = {">=", OPERATOR_GREATER_EQUAL},
    [TOKEN_DOT_DOT] = {"..", OPERATOR_RANGE},
    [TOKEN_BAR] = {"|", OPERATOR_BIT_OR},
    [TOKEN_CARET] = {"^", OPERATOR_BIT_XOR},
    [TOKEN_AMPERSAND] = {"&", OPERATOR_BIT_AND},
    [TOKEN_SHIFT_LEFT] = {"<<", OPERATOR_SHIFT_LEFT},
    [TOKEN_SHIFT_RIGHT] = {">>", OPERATOR_SHIFT_RIGHT},
    [TOKEN_PLUS] = {"+", OPERATOR_ADD},
    [TOKEN_MINUS] = {"-", OPERATOR_SUBTRACT},
    [TOKEN_STAR] = {"*", OPERATOR_MULTIPLY},
    [TOKEN_SLASH] = {"/", OPERATOR_DIVIDE},
    [TOKEN_SLASH_SLASH] = {"//", OPERATOR_FLOOR_DIVIDE},
    [TOKEN_PERCENT] = {"%", OPERATOR_MODULO},
    [TOKEN_AT] = {"@", OPERATOR_MATMUL},
    [TOKEN_STAR_STAR] = {"**", OPERATOR_POWER},
    [TOKEN_PLUS_ASSIGN] = {"+=", OPERATOR_ADD},
    [TOKEN_MINUS_ASSIGN] = {"-=", OPERATOR_SUBTRACT},
    [TOKEN_STAR_ASSIGN] = {"*=", OPERATOR_MULTIPLY},
    [TOKEN_SLASH_ASSIGN] = {"/=", OPERATOR_DIVIDE},
    [TOKEN_ASSIGN] = {.spelling = "="},
    [TOKEN_DECLARE] = {.spelling = ":="},
    [TOKEN_TILDE] = {.spelling = "~"},
    [TOKEN_COLON] = {.spelling = ":"},
    [TOKEN_ARROW] = {.spelling = "->"},
    [TOKEN_COMMA] = {.spelling = ","},
    [TOKEN_LPAREN] = {.spelling = "("},
    [TOKEN_LBRACKET] = {.spelling = "["},
    [TOKEN_LBRACE] = {.spelling = "{"},
    [TOKEN_RPAREN] = {.spelling = ")"},
    [TOKEN_RBRACKET] = {.spelling = "]"},
    [TOKEN_RBRACE] = {.spelling = "}"},
    [TOKEN_BLESS] = {.spelling = "@bless"},
    [TOKEN_NOT] = {.spelling = "not"},
    [TOKEN_FROM] = {.spelling = "from"},
    [TOKEN_OF] = {.spelling = "of"},
    [TOKEN_EXACT] = {.spelling = "exact"},
    [TOKEN_REPLAY] = {.spelling = "replay"},
    [TOKEN_APPROX] = {.spelling = "approx"},
    [TOKEN_IMPORT] = {.spelling = "import"},
    [TOKEN_INPUT] = {.spelling = "input"},
    [TOKEN_SOURCE] = {.spelling = "source"},
    [TOKEN_OUTPUT] = {.spelling = "output"},
    [TOKEN_FN] = {.spelling = "fn"},
    [TOKEN_VAR] = {.spelling = "var"},
    [TOKEN_FOR] = {.spelling = "for"},
    [TOKEN_IN] = {.spelling = "in"},
    [TOKEN_WHILE] = {.spelling = "while"},
    [TOKEN_IF] = {.spelling = "if"},
    [TOKEN_ELSE] = {.spelling = "else"},
    [TOKEN_ASSERT] = {.spelling = "assert"},
};

const char *token_spelling(int kind) { return tokens[kind].spelling; }
Operator token_operator(int kind) { return tokens[kind].which; }

bool token_is_keyword(int kind) {
    const char *spelling = tokens[kind].spelling;
    return spelling && spelling[0] >= 'a' && spelling[0] <= 'z' && !token_is_name(kind);
}

bool token_is(Token token, const char *text) {
    size_t length = token.span.end - token.span.begin;
    return length == strlen(text) && memcmp(token.span.source->text + token.span.begin, text, length) == 0;
}

const char *operator_text(Operator which) {
    if (which == OPERATOR_NONE) return "=";
    if (which == OPERATOR_NOT) return "not";
    if (which == OPERATOR_NEGATE) return "-";
    if (which == OPERATOR_BIT_NOT) return "~";
    for (int kind = 0; kind < TOKEN_COUNT; kind++)
        if (token_is_binary(kind) && tokens[kind].which == which) return tokens[kind].spelling;
    BUG("unknown operator %d", (int)which);
}
