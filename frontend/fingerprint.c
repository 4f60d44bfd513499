// Writes out each file's tokens as the grammar sees them, one a line. A newline that ends a statement is a token there,
// so moving a line break changes the text just when it changes the parse.
//
// An import's path becomes the number of the file that it leads to, so it does not matter where the files lie. The
// digest in a `@bless` is left out, since it describes the data and not the program.
#include "frontend/fingerprint.h"

#include "frontend/layout.h"
#include "support/map.h"
#include "support/text.h"

typedef struct {
    Text text;
    VECTOR(const Module *) files; // in the order first imported
    Map numbers;                  // of those, as text
} Printer;

static const char *file_number(Printer *printer, const Module *module) {
    const char *number = map_get(&printer->numbers, module);
    if (number) return number;
    number = format("%d", printer->files.count);
    map_put(&printer->numbers, module, (void *)number);
    PUSH(printer->files, module);
    return number;
}

static const Module *next_import(const Module *module, int *statement) {
    while (module->statements.items[*statement]->kind != STATEMENT_IMPORT) ++*statement;
    return module->statements.items[(*statement)++]->import.module;
}

// A `;` or a comma is written only once something follows that it separates from what came before.
static void print_file(Printer *printer, const Module *module) {
    Layout *layout = layout_new(module->source);
    const char *separator = "";
    int written = TOKEN_LBRACE, statement = 0;
    for (Token token = layout_peek(layout); token.kind != TOKEN_EOF; token = layout_peek(layout)) {
        bool in_digest = layout->nests[layout->depth].is_digest;
        layout_take(layout, token);
        if (in_digest || layout->nests[layout->depth].is_digest) continue;
        if (token.kind == TOKEN_END || token.kind == TOKEN_COMMA) {
            if (written != TOKEN_LBRACE) separator = token.kind == TOKEN_END ? ";\n" : ",\n";
            continue;
        }
        const char *word =
            written == TOKEN_IMPORT ? file_number(printer, next_import(module, &statement)) : span_text(token.span);
        text_print(&printer->text, "%s%s\n", token_is_closer(token.kind) ? "" : separator, word);
        separator = "";
        written = token.kind;
    }
    text_print(&printer->text, "\n");
}

const char *fingerprint(const Module *module) {
    Printer printer = {0};
    file_number(&printer, module);
    for (int i = 0; i < printer.files.count; i++) print_file(&printer, printer.files.items[i]);
    return text_string(&printer.text);
}
