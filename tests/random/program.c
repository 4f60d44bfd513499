// Turns a program's pieces into indented source text, and its inputs into arguments.
#include "tests/random/program.h"

#include "runtime/format.h"
#include "runtime/run.h"
#include "support/memory.h"
#include "support/text.h"
#include "tests/random/library.h"

#include <stdlib.h>
#include <string.h>

// A reference is a piece's number between two of these, which the language has no use for.
#define MARK "`"

enum { LONGEST_LITERAL = 8 };

const char *program_add(Program *program, Piece piece) {
    PUSH(program->pieces, duplicate(&piece, sizeof piece));
    return format(MARK "%d" MARK, program->pieces.count - 1);
}

static void expand(const Program *program, const char *at, Text *text, Pieces *met) {
    for (const char *mark = strstr(at, MARK); mark; mark = strstr(at, MARK)) {
        text_append(text, at, (size_t)(mark - at));
        char *end = NULL;
        Piece *piece = program->pieces.items[strtol(mark + 1, &end, 10)];
        PUSH(*met, piece);
        expand(program, piece->text, text, met);
        at = end + 1;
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

const char *expanded(const Program *program, const char *text) {
    Text whole = {0};
    expand(program, text, &whole, &(Pieces){0});
    return text_string(&whole);
}

const char *program_text(const Program *program) {
    return indented(with_library(expanded(program, program->root->text)));
}

static const char *literal_of(const FbArray *array) {
    Text text = {0};
    size_t size = (size_t)fb_type_size(array->type);
    for (int64_t i = 0; i < fb_array_count(array); i++) {
        uint64_t bits = 0;
        memcpy(&bits, (const char *)array->data + (size_t)i * size, size);
        char element[FB_SCALAR_TEXT_SIZE];
        fb_format_scalar(element, array->type, bits);
        text_print(&text, "%s%s", i ? "," : "", element);
    }
    return array->rank ? format("[%s]", text_string(&text)) : text_string(&text);
}

static const char *file_of(const FbArray *array, const char *name, const char *folder) {
    FbOutput output = {.name = name, .type = array->type, .rank = array->rank};
    FbError error;
    if (!fb_outputs_save(&(FbProgram){.outputs = &output, .output_count = 1}, array, folder, &error)) {
        fputs(error.message, stderr);
        _Exit(FB_USAGE);
    }
    return format("%s/%s.npy", folder, name);
}

Words program_arguments(const Program *program, int which, const char *directory) {
    Words words = {0};
    for (int i = 0; i < program->inputs.count; i++) {
        const Input *input = program->inputs.items[i];
        const FbArray *array = &input->values[which];
        if (!array->data || !*input->declaration->text) continue;
        bool is_short = array->rank <= 1 && fb_array_count(array) <= LONGEST_LITERAL;
        const char *folder = format("%s/%d", directory, which);
        PUSH(words, format("%s=%s", input->name, is_short ? literal_of(array) : file_of(array, input->name, folder)));
    }
    return words;
}
