// Turns a program's pieces into indented source text.
#include "tests/random/program.h"

#include "support/memory.h"
#include "support/text.h"
#include "tests/random/library.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// A reference is a piece's number between two of these, which the language has no use for. A note is a name there.
#define MARK "`"

const char *program_add(Program *program, Piece piece) {
    PUSH(program->pieces, duplicate(&piece, sizeof piece));
    return format(MARK "%d" MARK, program->pieces.count - 1);
}

const char *noted(const char *feature, const char *text) { return format(MARK "%s" MARK "%s", feature, text); }

static void expand(const Program *program, const char *at, Text *text, Pieces *met) {
    for (const char *mark = strstr(at, MARK); mark; mark = strstr(at, MARK)) {
        text_append(text, at, (size_t)(mark - at));
        at = strstr(mark + 1, MARK) + 1;
        if (!isdigit((unsigned char)mark[1])) continue;
        Piece *piece = program->pieces.items[strtol(mark + 1, NULL, 10)];
        PUSH(*met, piece);
        expand(program, piece->text, text, met);
    }
    text_append(text, at, strlen(at));
}

Pieces pieces_under(const Program *program, const Piece *piece) {
    Pieces met = {0};
    expand(program, piece->text, &(Text){0}, &met);
    return met;
}

static const char *indented(const char *source) {
    Text text = {0};
    int depth = 0;
    for (const char *at = source; *at; at++) {
        depth -= *at == '}';
        if (at > source && at[-1] == '\n') text_print(&text, "%*s", 2 * depth, "");
        depth += *at == '{';
        text_append(&text, at, 1);
    }
    return text_string(&text);
}

const char *program_text(const Program *program) {
    Text text = {0};
    expand(program, program->root->text, &text, &(Pieces){0});
    return indented(with_library(text_string(&text)));
}
