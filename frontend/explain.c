// A syntax error says what was expected and what was found. The expected tokens are exact, since the automaton is asked
// about each kind in turn, and are then folded into words such as "an expression". The help comes from the few tokens
// round the error, which are compared with the habits of other languages.
#include "frontend/explain.h"

#include "frontend/advice.h"
#include "frontend/literal.h"
#include "support/text.h"
#include "support/unicode.h"

#include <string.h>

enum { LONGEST_QUOTE = 40 };

typedef struct {
    const Layout *layout;
    Token found, previous, following;
    bool expects[TOKEN_COUNT];
} Mistake;

static bool expects_statement(const Mistake *mistake) { return mistake->expects[TOKEN_WHILE]; }
static bool expects_expression(const Mistake *mistake) { return mistake->expects[TOKEN_INTEGER]; }
static bool expects_operator(const Mistake *mistake) { return mistake->expects[TOKEN_STAR]; }
static int innermost_bracket(const Mistake *mistake) {
    return mistake->layout->nests[mistake->layout->depth].opener.kind;
}

// ---- What was expected and found

static bool starts_expression(int kind) {
    return token_is_name(kind) || token_is_opener(kind) || kind == TOKEN_INTEGER || kind == TOKEN_FLOAT ||
           kind == TOKEN_STRING || kind == TOKEN_MINUS || kind == TOKEN_TILDE || kind == TOKEN_NOT ||
           kind == TOKEN_IF || kind == TOKEN_FN;
}

static const char *expected_phrase(const Mistake *mistake, int kind) {
    if (expects_statement(mistake)) return kind == TOKEN_RBRACE ? "`}`" : "a statement";
    if (expects_expression(mistake) && starts_expression(kind)) return "an expression";
    if (expects_operator(mistake) && (token_is_binary(kind) || kind == TOKEN_LPAREN || kind == TOKEN_LBRACKET))
        return "an operator";
    if (token_is_name(kind) && mistake->expects[TOKEN_NAME])
        return mistake->previous.kind == TOKEN_COLON || mistake->layout->earlier.kind == TOKEN_ARROW ||
                       mistake->previous.kind == TOKEN_ARROW
                   ? "a type"
                   : "a name";
    if (token_is_class(kind)) return "a class";
    if (token_is_assignment(kind)) return "`=`";
    if (kind == TOKEN_STRING) return "a string";
    if (kind == TOKEN_END) return "the end of the line";
    return format("`%s`", token_spelling(kind));
}

static const char *describe_expected(const Mistake *mistake) {
    const char *phrases[TOKEN_COUNT];
    int count = 0;
    for (int kind = TOKEN_NAME; kind <= TOKEN_END; kind++) {
        if (!mistake->expects[kind]) continue;
        const char *phrase = expected_phrase(mistake, kind);
        int same = 0;
        while (same < count && strcmp(phrases[same], phrase) != 0) same++;
        if (same == count) phrases[count++] = phrase;
    }
    Text text = {0};
    for (int i = 0; i < count; i++) text_print(&text, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", phrases[i]);
    return text_string(&text);
}

static const char *describe_found(Token token) {
    Span span = token.span;
    if (token.kind == TOKEN_EOF) return "the end of the file";
    if (span.begin == span.end) return "the end of the line";
    if (token.kind == TOKEN_STRING) return "a string";
    if (token_is_keyword(token.kind)) return format("the keyword `%s`", token_spelling(token.kind));

    const char *text = span_text(span);
    uint32_t code = utf8_decode(text).code;
    if (!unicode_is_printable(code)) return format("the invisible character U+%04X", code);
    if (code >= 0x80) return format("`%s` (U+%04X)", text, code);
    return format("`%.*s%s`", LONGEST_QUOTE, text, span.end - span.begin > LONGEST_QUOTE ? "..." : "");
}

// ---- Help

typedef struct {
    const char *text, *help;
} Habit;

static const char *find_habit(Token token, const Habit *habits, int count) {
    for (int i = 0; i < count; i++)
        if (token_is(token, habits[i].text)) return habits[i].help;
    return NULL;
}

static const char QUOTE_HELP[] = "a string goes between plain double quotes";
static const char LAMBDA_HELP[] = "a function without a name is written `fn(x) := ...`";
static const char CHOICE_HELP[] = "choose with `if c { a } else { b }`, or elementwise with `select(c, a, b)`";

static const char *stray_help(Token stray) {
    static const Habit habits[] = {
        {"&&", "write `and`"},
        {"||", "write `or`"},
        {"!", "write `not`"},
        {"/*", COMMENT_HELP},
        {"=>", LAMBDA_HELP},
        {"?", CHOICE_HELP},
        {".", "there are no methods or modules: write `sum(x)`"},
        {"\\", "a statement continues on the next line after an operator or a comma, or inside `( )`"},
        {"\r", "lines must end in LF or CRLF"},
        {"'", QUOTE_HELP},
        {"\u2018", QUOTE_HELP},
        {"\u201c", QUOTE_HELP},
        {"\u00a0", "this is a no-break space; write a plain one"},
        {"\u2212", "write `-`"},
        {"\u2013", "write `-`"},
        {"\u00d7", "write `*`"},
    };
    const char *help = find_habit(stray, habits, COUNT_OF(habits));
    if (help || utf8_decode(span_text(stray.span)).code < 0x80) return help;
    return "only strings and comments may hold characters outside ASCII";
}

static const char *foreign_word_help(Token word) {
    static const char declaration[] = "declare with `name := ...`, or with `var name := ...` to assign it later";
    static const Habit habits[] = {
        {"def", FUNCTION_HELP},      {"func", FUNCTION_HELP},      {"function", FUNCTION_HELP},
        {"let", declaration},        {"const", declaration},       {"return", RETURN_HELP},
        {"elif", "write `else if`"}, {"elsif", "write `else if`"}, {"elseif", "write `else if`"},
        {"then", CHOICE_HELP},       {"lambda", LAMBDA_HELP},      {"print", PRINT_HELP},
    };
    return find_habit(word, habits, COUNT_OF(habits));
}

static bool follows_a_name(int kind) {
    return kind == TOKEN_DECLARE || kind == TOKEN_COLON || token_is_assignment(kind);
}

static const char *keyword_help(const Mistake *mistake) {
    Token found = mistake->found, previous = mistake->previous, following = mistake->following;
    int keyword = TOKEN_EOF;
    if (token_is_keyword(previous.kind) && previous.kind != TOKEN_ELSE &&
        (follows_a_name(found.kind) || (found.kind == TOKEN_COMMA || found.kind == TOKEN_RPAREN)))
        keyword = previous.kind;
    else if (token_is_keyword(found.kind) && mistake->expects[TOKEN_NAME] &&
             (follows_a_name(following.kind) || token_is_closer(following.kind) || following.kind == TOKEN_COMMA ||
              following.kind == TOKEN_EOF || following.starts_line || previous.kind == TOKEN_FN ||
              (token_is_binary(following.kind) && following.kind != TOKEN_MINUS)))
        keyword = found.kind;
    return keyword == TOKEN_EOF ? NULL : format("`%s` is a keyword, so it cannot be a name", token_spelling(keyword));
}

static const char *equals_help(const Mistake *mistake) {
    int previous = mistake->previous.kind, earlier = mistake->layout->earlier.kind;
    if (mistake->expects[TOKEN_DECLARE]) return "write `:=` to declare; `=` only assigns to a `var`";
    if (previous > TOKEN_DOT_DOT && token_is_binary(previous))
        return format("there is no `%s=`; write `x = x %s y`", token_spelling(previous), token_spelling(previous));
    if (!expects_operator(mistake)) return NULL;
    if (innermost_bracket(mistake) == TOKEN_LPAREN && token_is_name(previous) && mistake->expects[TOKEN_COLON] &&
        (earlier == TOKEN_LPAREN || earlier == TOKEN_COMMA))
        return format("a named argument is written `%s: ...`", span_text(mistake->previous.span));
    return "write `==` to compare";
}

// The mistake is where a line ends, or where it does not.
static const char *line_help(const Mistake *mistake) {
    Token found = mistake->found;
    if (found.kind == TOKEN_END && mistake->expects[TOKEN_LBRACE] && mistake->layout->next.kind == TOKEN_LBRACE)
        return "put the `{` at the end of this line";
    if (!found.starts_line) return NULL;
    if (expects_statement(mistake) && token_is_binary(found.kind))
        return format("to continue the line above, put the `%s` at the end of that line", token_spelling(found.kind));
    if (mistake->layout->line_continues && mistake->previous.kind != TOKEN_END && token_is_keyword(found.kind))
        return format("the line above ends in `%s`, so its statement continues here",
                      span_text(mistake->previous.span));
    return NULL;
}

static const char *punctuation_help(const Mistake *mistake) {
    int found = mistake->found.kind;
    if (found == TOKEN_ASSIGN) return equals_help(mistake);
    if (found == TOKEN_SLASH_SLASH || mistake->layout->earlier.kind == TOKEN_SLASH_SLASH)
        return format("%s; `//` divides and rounds down", COMMENT_HELP);
    if (expects_operator(mistake) && token_is_comparison(found))
        return "comparisons do not chain: write `a < b and b < c`";
    if (expects_operator(mistake) && found == TOKEN_DOT_DOT)
        return "a range has no step: scale it, as in `2 * (0..n)`, or slice it";
    if (found == TOKEN_COLON && mistake->expects[TOKEN_LBRACE] && !expects_expression(mistake))
        return "a body goes between `{` and `}`";
    if ((found == TOKEN_LBRACE || found == TOKEN_COLON) && mistake->expects[TOKEN_ARROW])
        return "a function's body follows `:=`, as in `fn name(x) := ...`";
    if (found == TOKEN_COMMA && mistake->expects[TOKEN_END] && expects_operator(mistake))
        return "a tuple needs parentheses, as in `(a, b)`";
    if (found == TOKEN_FOR && innermost_bracket(mistake) == TOKEN_LBRACKET && mistake->expects[TOKEN_COMMA])
        return "a comprehension has one `for`, as in `[i * j for i in a, j in b]`";
    if (found == TOKEN_IF && expects_operator(mistake)) return CHOICE_HELP;
    if (found == TOKEN_END && mistake->layout->depth > layout_block(mistake->layout))
        return "separate the items of a list with `,`";
    return NULL;
}

static const char *choose_help(const Mistake *mistake) {
    if (mistake->found.kind == TOKEN_STRAY) return stray_help(mistake->found);
    const char *help = foreign_word_help(mistake->found);
    if (!help) help = foreign_word_help(mistake->previous);
    if (!help && token_is(layout_statement(mistake->layout), "elif")) help = "write `else if`";
    if (!help) help = keyword_help(mistake);
    if (!help) help = punctuation_help(mistake);
    return help ? help : line_help(mistake);
}

// ---- Reports

bool is_item_in_block(const Layout *layout) {
    if (layout_block(layout) == 0 || layout_block(layout) != layout->depth) return false;
    Token found = layout_peek(layout), first = layout_statement(layout);
    if (first.kind == TOKEN_FN && span_equal(first.span, layout->previous.span)) return token_is_name(found.kind);
    if (found.kind < TOKEN_IMPORT || found.kind > TOKEN_OUTPUT) return false;
    Token following = token_after(found);
    bool is_first = span_equal(first.span, found.span) || token_is_class(layout->previous.kind);
    return is_first && (found.kind == TOKEN_BLESS || following.kind == TOKEN_STRING ||
                        (token_is_name(following.kind) && !following.starts_line));
}

static void explain_item_in_block(Diagnostics *diagnostics, const Mistake *mistake) {
    if (mistake->previous.kind == TOKEN_FN) {
        diagnostic_help(report(diagnostics, CODE_SYNTAX, span_join(mistake->previous.span, mistake->found.span),
                               "a named `fn` belongs at the top level of a file, not in a block"),
                        "move it out, or write `%s := fn(...) := ...`", span_text(mistake->found.span));
        return;
    }
    report(diagnostics, CODE_SYNTAX, mistake->found.span, "`%s` belongs at the top level of a file, not in a block",
           token_spelling(mistake->found.kind));
}

// When the error shows only on a later line, the opener's line is the one to go to.
static void explain_unclosed(Diagnostics *diagnostics, const Mistake *mistake, Token opener, const char *message) {
    const char *spelling = token_spelling(opener.kind);
    Diagnostic *error = report(diagnostics, CODE_SYNTAX, opener.span, "this `%s` is never closed", spelling);
    diagnostic_label(error, mistake->found.span, "%s", message);
}

void explain_syntax_error(Diagnostics *diagnostics, const Automaton *automaton, const Layout *layout,
                          const Nest *unclosed) {
    Token found = layout_peek(layout);
    Mistake mistake = {.layout = layout, .found = found, .previous = layout->previous, .following = token_after(found)};
    for (int kind = 0; kind < TOKEN_COUNT; kind++) mistake.expects[kind] = automaton_accepts(automaton, kind);

    if (found.kind == TOKEN_BAD_NUMBER) {
        report_bad_number(diagnostics, found.span);
        return;
    }
    if (found.kind == TOKEN_OPEN_STRING) {
        diagnostic_help(report(diagnostics, CODE_SYNTAX, found.span, "this string is never closed"),
                        "a string ends with `\"` on the line where it starts");
        return;
    }
    if (!unclosed && is_item_in_block(layout)) {
        explain_item_in_block(diagnostics, &mistake);
        return;
    }

    const char *message = format("expected %s, found %s", describe_expected(&mistake), describe_found(found));
    bool meets_wrong_closer = layout->depth > 0 && token_is_closer(found.kind) &&
                              found.kind - TOKEN_RPAREN != innermost_bracket(&mistake) - TOKEN_LPAREN;
    if (unclosed && !meets_wrong_closer &&
        (found.kind == TOKEN_EOF || !span_equal(span_line(found.span), span_line(unclosed->opener.span)))) {
        explain_unclosed(diagnostics, &mistake, unclosed->opener, message);
        return;
    }

    Diagnostic *error = report(diagnostics, CODE_SYNTAX, found.span, "%s", message);
    if (meets_wrong_closer) {
        Token opener = layout->nests[layout->depth].opener;
        diagnostic_label(error, opener.span, "this `%s` is still open", token_spelling(opener.kind));
    } else if (unclosed) {
        diagnostic_label(error, unclosed->opener.span, "this `%s` is never closed",
                         token_spelling(unclosed->opener.kind));
    }
    bool is_blessing = layout_statement(layout).kind == TOKEN_BLESS && mistake.expects[TOKEN_SOURCE];
    error->help = is_blessing ? "only a `source` can be blessed" : choose_help(&mistake);
}
