// The grammar, for lemon. Each action is one call into tree.c.
//
// It is wider than the language in two ways that keep it LALR(1), and tree.c narrows it again: what stands left of
// `:=` or `=` is parsed as an expression, and any expression may stand where a statement can. Newlines have been dealt
// with by layout.c, and there are no error rules: file.c feeds only tokens that automaton_accepts().

%include {
#include "frontend/automaton.h"
#include "support/memory.h"
}

%name grammar
%token_prefix TOKEN_
%token_type { Token }
%default_type { Expr * }
%extra_context { TreeBuilder *b }
%syntax_error { BUG("the parser was fed a token that it does not accept"); }

// A growing stack would be malloc memory, which the collector does not search. A level of nesting takes at most 12
// entries, so only a program that is past MAX_NESTING can fill this one.
%stack_size 4096
%stack_overflow { tree_too_deep(b, b->latest); }

// token.h tests ranges of these, and messages list what was expected in this order.
%token NAME FROM OF INTEGER FLOAT STRING EXACT REPLAY APPROX.
%token OR AND EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL DOT_DOT BAR CARET AMPERSAND SHIFT_LEFT SHIFT_RIGHT
       PLUS MINUS STAR SLASH SLASH_SLASH PERCENT AT STAR_STAR.
%token NOT TILDE IMPORT INPUT BLESS SOURCE OUTPUT FN VAR FOR IN WHILE IF ELSE ASSERT.
%token LPAREN LBRACKET LBRACE ARROW COLON DECLARE ASSIGN PLUS_ASSIGN MINUS_ASSIGN STAR_ASSIGN SLASH_ASSIGN COMMA.
%token RPAREN RBRACKET RBRACE END.
%token BAD_NUMBER OPEN_STRING STRAY. // text that is no token
%token SKIPPED.                      // stands for a statement with a syntax error

%fallback NAME FROM OF.
%token_class class EXACT|REPLAY|APPROX.
%token_class assignment ASSIGN|PLUS_ASSIGN|MINUS_ASSIGN|STAR_ASSIGN|SLASH_ASSIGN.
%token_class comparison EQUAL|NOT_EQUAL|LESS|LESS_EQUAL|GREATER|GREATER_EQUAL.

%right FN. // a lambda's body reaches as far right as it can
%left OR.
%left AND.
%right NOT.
%nonassoc EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL.
%nonassoc DOT_DOT.
%left BAR.
%left CARET.
%left AMPERSAND.
%left SHIFT_LEFT SHIFT_RIGHT.
%left PLUS MINUS.
%left STAR SLASH SLASH_SLASH PERCENT AT.
%right TILDE.
%right STAR_STAR.

// ---- Items

file ::= items.
file ::= items last_item.

items ::= .
items ::= items END.
items ::= items last_item END.
items ::= items SKIPPED.

last_item ::= item(S).      { tree_item(b, S); }
last_item ::= statement(S). { tree_item(b, S); }

%type item { Statement * }
item(R) ::= IMPORT(K) STRING(P).                        { R = tree_import(b, K, P); }
item(R) ::= INPUT(K) NAME(N) COLON type(T) default(D).  { R = tree_input(K, N, T, D); }
item(R) ::= FN(K) NAME(N) signature(F) DECLARE expr(E). { R = tree_function(K, N, F, E); }
item(R) ::= BLESS(K) source(S).                         { R = tree_blessed(b, K, NULL, S); }
item(R) ::= BLESS(K) LPAREN STRING(D) RPAREN source(S). { R = tree_blessed(b, K, &D, S); }
item(R) ::= class(C) outputs(S) comma.                  { R = tree_classed(C, S); }
item(S) ::= outputs(S) comma.
item(S) ::= source(S).

%type source { Statement * }
source(R) ::= SOURCE(K) NAME(N) COLON type(T) FROM STRING(P). { R = tree_source(b, K, N, T, P); }

%type outputs { Statement * }
outputs(R) ::= OUTPUT(K) NAME(N).        { R = tree_add_output(tree_statement(STATEMENT_OUTPUT, K.span), N); }
outputs(S) ::= outputs(S) COMMA NAME(N). { tree_add_output(S, N); }

comma ::= .
comma ::= COMMA.

// ---- Functions and types

%type signature { FunctionSyntax * }
signature(F) ::= parameter_list(F).
signature(F) ::= parameter_list(F) ARROW(K).                  { tree_set_result(F, K, NULL, NULL); }
signature(F) ::= parameter_list(F) ARROW(K) class(C).         { tree_set_result(F, K, &C, NULL); }
signature(F) ::= parameter_list(F) ARROW(K) type(T).          { tree_set_result(F, K, NULL, T); }
signature(F) ::= parameter_list(F) ARROW(K) class(C) type(T). { tree_set_result(F, K, &C, T); }

%type parameter_list { FunctionSyntax * }
parameter_list(R) ::= LPAREN RPAREN.                     { R = NEW(FunctionSyntax); }
parameter_list(R) ::= LPAREN parameters(F) comma RPAREN. { R = F; }

%type parameters { FunctionSyntax * }
parameters(R) ::= parameter(P).                     { R = tree_add_parameter(NEW(FunctionSyntax), P); }
parameters(F) ::= parameters(F) COMMA parameter(P). { tree_add_parameter(F, P); }

%type parameter { Parameter }
parameter(R) ::= NAME(N) annotation(T) default(D).          { R = (Parameter){FB_CLASS_NONE, tree_name(N), T, D}; }
parameter(R) ::= class(C) NAME(N) annotation(T) default(D). { R = (Parameter){tree_class(C), tree_name(N), T, D}; }

default(R) ::= .                { R = NULL; }
default(R) ::= DECLARE expr(E). { R = E; }

%type annotation { TypeSyntax * }
annotation(R) ::= .              { R = NULL; }
annotation(R) ::= COLON type(T). { R = T; }

%type type { TypeSyntax * }
type(T) ::= shaped_type(T).
type(T) ::= shaped_type(T) OF NAME(N). { tree_set_of(T, N); }

%type shaped_type { TypeSyntax * }
shaped_type(R) ::= NAME(N).                      { R = tree_type(N); }
shaped_type(T) ::= lengths(T) comma RBRACKET(K). { T->span.end = K.span.end; }

%type lengths { TypeSyntax * }
lengths(R) ::= NAME(N) LBRACKET expr(E). { R = tree_add_length(tree_type(N), E); }
lengths(T) ::= lengths(T) COMMA expr(E). { tree_add_length(T, E); }

// ---- Statements

%type statement { Statement * }
statement(R) ::= expr(P) annotation(T) DECLARE expr(E).             { R = tree_declare(tree_as_pattern(b, P), T, E); }
statement(R) ::= class(C) pattern(P) annotation(T) DECLARE expr(E). { R = tree_classed(C, tree_declare(P, T, E)); }
statement(R) ::= class(C) variable(S).                              { R = tree_classed(C, S); }
statement(S) ::= variable(S).
statement(R) ::= expr(P) assignment(K) expr(E).                     { R = tree_assign(b, P, K, E); }
statement(R) ::= FOR(K) NAME(N) IN expr(E) block(B).                { R = tree_loop(K, &N, E, B); }
statement(R) ::= WHILE(K) expr(E) block(B).                         { R = tree_loop(K, NULL, E, B); }
statement(R) ::= ASSERT(K) expr(E).                                 { R = tree_assert(b, K, E, NULL); }
statement(R) ::= ASSERT(K) expr(E) COMMA STRING(M).                 { R = tree_assert(b, K, E, &M); }
statement(R) ::= expr(E).                                           { R = tree_bare(E); }

%type variable { Statement * }
variable(R) ::= VAR(K) pattern(P) annotation(T) DECLARE expr(E). { R = tree_var(K, tree_declare(P, T, E)); }

%type pattern { Pattern * }
pattern(R) ::= NAME(N).                            { R = tree_pattern(tree_name(N)); }
pattern(R) ::= LPAREN(L) parts(P) comma RPAREN(K). { R = P, R->span = span_join(L.span, K.span); }

%type parts { Pattern * }
parts(R) ::= pattern(P) COMMA pattern(Q). { R = tree_add_part(tree_add_part(NEW(Pattern), P), Q); }
parts(P) ::= parts(P) COMMA pattern(Q).   { tree_add_part(P, Q); }

block(R) ::= LBRACE(L) body(B) RBRACE(K).              { R = tree_finish_block(b, L, B, K); }
block(R) ::= LBRACE(L) body(B) statement(S) RBRACE(K). { R = tree_finish_block(b, L, tree_add_statement(B, S), K); }

body(R) ::= .                         { R = tree_expr(EXPR_BLOCK, b->latest); }
body(B) ::= body(B) END.
body(B) ::= body(B) statement(S) END. { tree_add_statement(B, S); }
body(B) ::= body(B) SKIPPED.          { tree_forgive_last_statement(B); }

// The arms recurse on the left, so a long chain takes no stack.
if(R) ::= arms(A).               { R = tree_finish_if(b, A, NULL); }
if(R) ::= arms(A) ELSE block(B). { R = tree_finish_if(b, A, B); }

%type arms { Arms }
arms(R) ::= IF(K) expr(C) block(B).              { R = tree_add_arm(b, (Arms){0}, K, C, B); }
arms(A) ::= arms(A) ELSE IF(K) expr(C) block(B). { A = tree_add_arm(b, A, K, C, B); }

// ---- Expressions

expr(R) ::= FN(K) parameter_list(F) DECLARE expr(E). [FN]         { R = tree_lambda(b, K, F, E); }
expr(R) ::= expr(X) OR(K) expr(Y).                                { R = tree_binary(b, X, K, Y); }
expr(R) ::= expr(X) AND(K) expr(Y).                               { R = tree_binary(b, X, K, Y); }
expr(R) ::= NOT(K) expr(X).                                       { R = tree_unary(b, K, OPERATOR_NOT, X); }
expr(R) ::= expr(X) comparison(K) expr(Y).                        { R = tree_binary(b, X, K, Y); }
expr(R) ::= expr(X) DOT_DOT(K) expr(Y).                           { R = tree_binary(b, X, K, Y); }
expr(R) ::= expr(X) BAR(K) expr(Y).                               { R = tree_binary(b, X, K, Y); }
expr(R) ::= expr(X) CARET(K) expr(Y).                             { R = tree_binary(b, X, K, Y); }
expr(R) ::= expr(X) AMPERSAND(K) expr(Y).                         { R = tree_binary(b, X, K, Y); }
expr(R) ::= expr(X) SHIFT_LEFT|SHIFT_RIGHT(K) expr(Y).            { R = tree_binary(b, X, K, Y); }
expr(R) ::= expr(X) PLUS|MINUS(K) expr(Y).                        { R = tree_binary(b, X, K, Y); }
expr(R) ::= expr(X) STAR|SLASH|SLASH_SLASH|PERCENT|AT(K) expr(Y). { R = tree_binary(b, X, K, Y); }
expr(R) ::= MINUS(K) expr(X). [TILDE]                             { R = tree_unary(b, K, OPERATOR_NEGATE, X); }
expr(R) ::= TILDE(K) expr(X).                                     { R = tree_unary(b, K, OPERATOR_BIT_NOT, X); }
expr(R) ::= expr(X) STAR_STAR(K) expr(Y).                         { R = tree_binary(b, X, K, Y); }
expr(E) ::= operand(E).

operand(R) ::= NAME(K).                                  { R = tree_leaf(b, K); }
operand(R) ::= INTEGER|FLOAT|STRING(K).                  { R = tree_leaf(b, K); }
operand(R) ::= LPAREN(L) expr(E) comma RPAREN(K).        { R = tree_enclose(L, E, K); }
operand(R) ::= LPAREN(L) tuple(E) comma RPAREN(K).       { R = tree_enclose(L, E, K); }
operand(R) ::= LBRACKET(L) RBRACKET(K).                  { R = tree_expr(EXPR_ARRAY, span_join(L.span, K.span)); }
operand(R) ::= LBRACKET(L) array(E) comma RBRACKET(K).   { R = tree_enclose(L, E, K); }
operand(R) ::= LBRACKET(L) clauses(E) comma RBRACKET(K). { R = tree_enclose(L, E, K); }
operand(E) ::= call(E) RPAREN(K).                        { E->span.end = K.span.end; }
operand(E) ::= arguments(E) comma RPAREN(K).             { E->span.end = K.span.end; }
operand(E) ::= subscripts(E) comma RBRACKET(K).          { E->span.end = K.span.end; }
operand(E) ::= block(E).
operand(E) ::= if(E).

tuple(R) ::= expr(X) COMMA expr(Y).  { R = tree_add_item(b, tree_add_item(b, tree_expr(EXPR_TUPLE, X->span), X), Y); }
tuple(E) ::= tuple(E) COMMA expr(X). { tree_add_item(b, E, X); }

array(R) ::= expr(X).                { R = tree_add_item(b, tree_expr(EXPR_ARRAY, X->span), X); }
array(E) ::= array(E) COMMA expr(X). { tree_add_item(b, E, X); }

clauses(R) ::= expr(E) FOR NAME(N) IN expr(X).      { R = tree_add_clause(b, tree_comprehension(b, E), N, X); }
clauses(E) ::= clauses(E) COMMA NAME(N) IN expr(X). { tree_add_clause(b, E, N, X); }

call(R) ::= operand(F) LPAREN.                   { R = tree_call(b, F); }
arguments(E) ::= call(E) argument(A).            { tree_add_argument(b, E, A); }
arguments(E) ::= arguments(E) COMMA argument(A). { tree_add_argument(b, E, A); }

%type argument { Argument }
argument(R) ::= expr(X).               { R = (Argument){.value = X}; }
argument(R) ::= NAME(N) COLON expr(X). { R = (Argument){tree_name(N), X}; }

subscripts(R) ::= operand(A) LBRACKET subscript(S). { R = tree_add_subscript(b, tree_index(b, A), S); }
subscripts(E) ::= subscripts(E) COMMA subscript(S). { tree_add_subscript(b, E, S); }

%type subscript { Subscript }
subscript(R) ::= expr(X).                                  { R = (Subscript){.span = X->span, .low = X}; }
subscript(R) ::= bound(L) COLON(K) bound(H).               { R = tree_slice(L, K, H, NULL); }
subscript(R) ::= bound(L) COLON(K) bound(H) COLON expr(S). { R = tree_slice(L, K, H, S); }

bound(R) ::= . { R = NULL; }
bound(E) ::= expr(E).

%code {
Automaton *automaton_new(TreeBuilder *builder) { return grammarAlloc(allocate, builder); }
void automaton_feed(Automaton *automaton, Token token) { grammar(automaton, token.kind, token); }

// One state's row of the table does not tell: lemon reduces by default, and finds the error some states later. So the
// reductions are played through, without their actions. `pushed` holds the states that they put above `below`.
bool automaton_accepts(const Automaton *automaton, int kind) {
    const yyStackEntry *below = automaton->yytos;
    YYACTIONTYPE pushed[8], state = below->stateno;
    for (int count = 0;;) {
        YYACTIONTYPE action = yy_find_shift_action((YYCODETYPE)kind, state);
        if (action < YY_MIN_REDUCE) return action != YY_ERROR_ACTION;

        int rule = action - YY_MIN_REDUCE;
        count += yyRuleInfoNRhs[rule]; // minus the rule's length
        if (count < 0) below += count, count = 0;
        state = yy_find_reduce_action(count ? pushed[count - 1] : below->stateno, yyRuleInfoLhs[rule]);
        REQUIRE(count < COUNT_OF(pushed));
        pushed[count++] = state;
    }
}

// A block that has just closed is still on the stack, and must not be taken for the open one.
void automaton_abandon_statement(Automaton *automaton) {
    for (int closed = 0; closed > 0 || !automaton_accepts(automaton, TOKEN_SKIPPED); automaton->yytos--)
        closed += (automaton->yytos->major == TOKEN_RBRACE) - (automaton->yytos->major == TOKEN_LBRACE);
    automaton_feed(automaton, (Token){.kind = TOKEN_SKIPPED});
}
}
