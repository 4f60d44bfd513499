// The loop that drives the parser: lexer.re -> layout.c -> parser.y -> tree.c.
//
// Each token is offered to the automaton before it is fed, so at a syntax error the automaton is still in the state
// that knows what was expected. The error is explained, the statement is skipped, and parsing goes on.
#include "frontend/file.h"

#include "frontend/automaton.h"
#include "frontend/explain.h"
#include "frontend/layout.h"
#include "frontend/parse.h"
#include "frontend/recover.h"
#include "support/memory.h"
#include "support/unicode.h"

#include <string.h>

typedef struct {
    TreeBuilder builder;
    Automaton *automaton;
    Layout *layout;
    Tally *tally;
    uint32_t skipped_to; // the end of the text that recovery last passed over
    Token block_closer;  // the latest answer of outermost_block_closer()
} Parser;

// With a byte-order mark, or else with the NULs that ASCII characters have in it.
static bool looks_like_utf16(const Source *source) {
    const char *text = source->text;
    if (source->length < 2) return false;
    if (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0) return true;
    return source->length >= 4 && !text[0] == !text[2] && !text[1] == !text[3] && !text[0] != !text[1];
}

static bool check_encoding(Diagnostics *diagnostics, const Source *source) {
    if (looks_like_utf16(source)) {
        diagnostic_help(report(diagnostics, CODE_SYNTAX, (Span){source, 0, 0}, "this file is in UTF-16"),
                        "save it as UTF-8");
        return false;
    }
    for (uint32_t i = 0; i < source->length; i++) {
        if ((signed char)source->text[i] > 0) continue;
        Character character = utf8_decode(source->text + i);
        Span span = {source, i, i + 1};
        if (character.code == 0) {
            diagnostic_help(report(diagnostics, CODE_SYNTAX, span, "this file holds a NUL byte"),
                            "a program is UTF-8 text; is this a data file?");
            return false;
        }
        if (!character.is_valid) {
            diagnostic_help(
                report(diagnostics, CODE_SYNTAX, span, "the byte 0x%02x is not valid UTF-8", character.code),
                "save the file as UTF-8");
            return false;
        }
        i += character.size - 1;
    }
    return true;
}

static bool open_blocks_close(Parser *parser, Token found) {
    if (parser->block_closer.span.begin <= found.span.begin)
        parser->block_closer = outermost_block_closer(parser->layout);
    return parser->block_closer.kind != TOKEN_EOF;
}

// A missing `}` shows only at the next item or at the end of the file, and nothing after it can be trusted. If text
// was skipped inside the block, the `}` may have gone with it.
static bool stop_at_unclosed_block(Parser *parser, Token found) {
    const Layout *layout = parser->layout;
    const Nest *nest = &layout->nests[layout->depth];
    if (nest->opener.kind != TOKEN_LBRACE) return false;
    if (found.kind != TOKEN_EOF && (!is_item_in_block(layout) || open_blocks_close(parser, found))) return false;
    if (parser->skipped_to <= nest->opener.span.begin)
        explain_syntax_error(parser->builder.diagnostics, parser->automaton, layout, nest);
    return true;
}

// False if parsing should stop.
static bool recover(Parser *parser, Token found) {
    if (stop_at_unclosed_block(parser, found)) return false;
    Recovery recovery = plan_recovery(parser->layout);
    explain_syntax_error(parser->builder.diagnostics, parser->automaton, parser->layout, recovery.unclosed);
    automaton_abandon_statement(parser->automaton);
    layout_resume(parser->layout, recovery.resume);
    parser->skipped_to = recovery.resume.span.begin;
    return recovery.resume.kind != TOKEN_EOF;
}

static bool admit_token(Parser *parser, Token token) {
    Tally *tally = parser->tally;
    tally->tokens += token.span.end > token.span.begin;
    tally->operators += token_is_binary(token.kind) && continues_line(parser->layout->previous.kind, token.kind);
    if (tally->tokens <= MAX_TOKENS && tally->operators <= MAX_OPERATORS) return true;

    tally->is_past_limit = true;
    bool is_tokens = tally->tokens > MAX_TOKENS;
    diagnostic_help(report(parser->builder.diagnostics, CODE_LIMIT, token.span, "the program has more than %d %s",
                           is_tokens ? MAX_TOKENS : MAX_OPERATORS, is_tokens ? "tokens" : "operators"),
                    "keep data in a file, and read it with `input`");
    return false;
}

static void run_parser(Parser *parser) {
    TreeBuilder *builder = &parser->builder;
    while (!builder->is_stopped && !has_too_many_errors(builder->diagnostics)) {
        Token token = layout_peek(parser->layout);
        builder->latest = token.span;
        if (!automaton_accepts(parser->automaton, token.kind)) {
            if (!recover(parser, token)) return;
            continue;
        }
        if (!admit_token(parser, token)) return;
        automaton_feed(parser->automaton, token);
        if (token.kind == TOKEN_EOF) return;
        if (!layout_take(parser->layout, token)) tree_too_deep(builder, token.span);
    }
}

Module *parse_file(Diagnostics *diagnostics, const Source *source, Tally *tally) {
    Module *module = NEW(Module);
    module->source = source;
    if (!check_encoding(diagnostics, source)) return module;

    Parser parser = {
        .builder = {.diagnostics = diagnostics, .module = module}, .layout = layout_new(source), .tally = tally};
    parser.automaton = automaton_new(&parser.builder);
    run_parser(&parser);
    return module;
}
