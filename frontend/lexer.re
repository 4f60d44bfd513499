// Text to tokens, by re2c. The source's terminator is the sentinel, so no rule checks a bound.
//
// Lexing never fails and reports nothing. Text that is no token gets a kind that the grammar never accepts
// (BAD_NUMBER, OPEN_STRING or STRAY), and so becomes a syntax error with the usual recovery.
#include "frontend/token.h"

#include <stddef.h>

#define TOKEN(kind) (Token){TOKEN_##kind, starts_line, {source, (uint32_t)(begin - text), (uint32_t)(cursor - text)}}

static Token scan(const Source *source, uint32_t offset, bool starts_line) {
    const unsigned char *text = (const unsigned char *)source->text;
    const unsigned char *cursor = text + offset, *marker = NULL;
    for (;;) {
        const unsigned char *begin = cursor;
        /*!re2c
        re2c:define:YYCTYPE = "unsigned char";
        re2c:define:YYCURSOR = cursor;
        re2c:define:YYMARKER = marker;
        re2c:yyfill:enable = 0;

        word     = [A-Za-z0-9_];
        digits   = [0-9]+ ("_" [0-9]+)*;
        hex      = [0-9a-fA-F]+ ("_" [0-9a-fA-F]+)*;
        exponent = [+-]? digits;
        integer  = digits | '0x' hex;
        float    = digits "." digits | digits ("." digits)? 'e' exponent | '0x' hex ("." hex)? 'p' exponent;
        quoted   = ["] ([^"\\\r\n\x00] | "\\" [^\r\n\x00])*;

        "\x00"                { cursor--; return TOKEN(EOF); }
        "\r"? "\n"            { starts_line = true; continue; }
        [ \t]+                { continue; }
        "#" [^\n\x00]*        { continue; }

        "and"                 { return TOKEN(AND); }
        "approx"              { return TOKEN(APPROX); }
        "assert"              { return TOKEN(ASSERT); }
        "else"                { return TOKEN(ELSE); }
        "exact"               { return TOKEN(EXACT); }
        "fn"                  { return TOKEN(FN); }
        "for"                 { return TOKEN(FOR); }
        "from"                { return TOKEN(FROM); }
        "if"                  { return TOKEN(IF); }
        "import"              { return TOKEN(IMPORT); }
        "in"                  { return TOKEN(IN); }
        "input"               { return TOKEN(INPUT); }
        "not"                 { return TOKEN(NOT); }
        "of"                  { return TOKEN(OF); }
        "or"                  { return TOKEN(OR); }
        "output"              { return TOKEN(OUTPUT); }
        "replay"              { return TOKEN(REPLAY); }
        "source"              { return TOKEN(SOURCE); }
        "var"                 { return TOKEN(VAR); }
        "while"               { return TOKEN(WHILE); }
        [A-Za-z_] word*       { return TOKEN(NAME); }

        "@bless"              { return TOKEN(BLESS); }
        "@" / "bless" word    { return TOKEN(AT); }

        integer               { return TOKEN(INTEGER); }
        float                 { return TOKEN(FLOAT); }
        quoted ["]            { return TOKEN(STRING); }

        "==" { return TOKEN(EQUAL); }          "!=" { return TOKEN(NOT_EQUAL); }
        "<"  { return TOKEN(LESS); }           "<=" { return TOKEN(LESS_EQUAL); }
        ">"  { return TOKEN(GREATER); }        ">=" { return TOKEN(GREATER_EQUAL); }
        "<<" { return TOKEN(SHIFT_LEFT); }     ">>" { return TOKEN(SHIFT_RIGHT); }
        "|"  { return TOKEN(BAR); }            "&"  { return TOKEN(AMPERSAND); }
        "^"  { return TOKEN(CARET); }          "~"  { return TOKEN(TILDE); }
        "+"  { return TOKEN(PLUS); }           "-"  { return TOKEN(MINUS); }
        "*"  { return TOKEN(STAR); }           "**" { return TOKEN(STAR_STAR); }
        "/"  { return TOKEN(SLASH); }          "//" { return TOKEN(SLASH_SLASH); }
        "%"  { return TOKEN(PERCENT); }        "@"  { return TOKEN(AT); }
        ":=" { return TOKEN(DECLARE); }        "="  { return TOKEN(ASSIGN); }
        "+=" { return TOKEN(PLUS_ASSIGN); }    "-=" { return TOKEN(MINUS_ASSIGN); }
        "*=" { return TOKEN(STAR_ASSIGN); }    "/=" { return TOKEN(SLASH_ASSIGN); }
        "("  { return TOKEN(LPAREN); }         ")"  { return TOKEN(RPAREN); }
        "["  { return TOKEN(LBRACKET); }       "]"  { return TOKEN(RBRACKET); }
        "{"  { return TOKEN(LBRACE); }         "}"  { return TOKEN(RBRACE); }
        ".." { return TOKEN(DOT_DOT); }        "->" { return TOKEN(ARROW); }
        ","  { return TOKEN(COMMA); }          ":"  { return TOKEN(COLON); }
        ";"  { return TOKEN(END); }

        // A point belongs to a number unless another follows it, which keeps `1..2` a range.
        ("."? [0-9] word* | float word*) ("." word+)* { return TOKEN(BAD_NUMBER); }
        integer "." / [^.A-Za-z0-9_]                  { return TOKEN(BAD_NUMBER); }
        quoted                                        { return TOKEN(OPEN_STRING); }
        "&&" | "||" | "=>" | "/*"                     { return TOKEN(STRAY); }
        [\xc0-\xff] [\x80-\xbf]+                      { return TOKEN(STRAY); }
        *                                             { return TOKEN(STRAY); }
        */
    }
}

Token token_first(const Source *source) { return scan(source, source->line_starts[0], true); }
Token token_after(Token token) { return scan(token.span.source, token.span.end, false); }
