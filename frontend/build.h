// The grammar's actions. A `build_` function makes a node; an `add_` one grows its node, and returns it. A token passed
// by pointer is optional.
#ifndef FB_FRONTEND_BUILD_H
#define FB_FRONTEND_BUILD_H

#include "frontend/token.h"
#include "support/diagnostics.h"

typedef struct {
    Diagnostics *diagnostics;
    Module *module;
    Span latest;     // of the token being parsed
    bool is_stopped; // by a limit
} Builder;

// A chain of `if` and `else if` so far.
typedef struct {
    Expr *first, *last;
    int count;
} Arms;

void build_too_deep(Builder *builder, Span span);

Name build_name(Token token);
FbClass build_class(Token token);

Expr *build_expr(ExprKind kind, Span span);
Expr *build_leaf(Builder *builder, Token token);
Expr *build_unary(Builder *builder, Token sign, Operator which, Expr *operand);
Expr *build_binary(Builder *builder, Expr *left, Token sign, Expr *right);
Expr *enclose(Token opener, Expr *expr, Token closer);
Expr *add_item(Builder *builder, Expr *list, Expr *item);
Expr *build_comprehension(Builder *builder, Expr *body);
Expr *add_clause(Builder *builder, Expr *comprehension, Token name, Expr *over);
Expr *build_call(Builder *builder, Expr *callee);
Expr *add_argument(Builder *builder, Expr *call, Argument argument);
Expr *build_index(Builder *builder, Expr *array);
Subscript build_slice(Expr *low, Token colon, Expr *high, Expr *step);
Expr *add_subscript(Builder *builder, Expr *index, Subscript subscript);
Arms add_arm(Builder *builder, Arms arms, Token keyword, Expr *condition, Expr *then);
Expr *finish_if(Builder *builder, Arms arms, Expr *otherwise);
Expr *build_lambda(Builder *builder, Token keyword, FunctionSyntax *function, Expr *body);

TypeSyntax *build_type(Token element);
TypeSyntax *add_length(TypeSyntax *type, Expr *length);
void set_of(TypeSyntax *type, Token name);
FunctionSyntax *add_parameter(FunctionSyntax *function, Parameter parameter);
void set_result(FunctionSyntax *function, Token arrow, const Token *class, TypeSyntax *type);

Pattern *build_pattern(Name name);
Pattern *add_part(Pattern *tuple, Pattern *part);
Pattern *as_pattern(Builder *builder, const Expr *expr);

Statement *build_statement(StatementKind kind, Span span);
Statement *build_import(Builder *builder, Token keyword, Token path);
Statement *build_input(Token keyword, Token name, TypeSyntax *type, Expr *default_value);
Statement *build_source(Builder *builder, Token keyword, Token name, TypeSyntax *type, Token path);
Statement *build_blessed(Builder *builder, Token keyword, const Token *digest, Statement *source);
Statement *build_function(Token keyword, Token name, FunctionSyntax *function, Expr *body);
Statement *add_output(Statement *outputs, Token name);
Statement *build_declare(Pattern *pattern, TypeSyntax *type, Expr *value);
Statement *build_var(Token keyword, Statement *declaration);
Statement *build_classed(Token class, Statement *statement);
Statement *build_assign(Builder *builder, Expr *target, Token sign, Expr *value);
Statement *build_loop(Token keyword, const Token *name, Expr *head, Expr *body);
Statement *build_assert(Builder *builder, Token keyword, Expr *condition, const Token *message);
Statement *build_bare(Expr *expr);

Expr *add_statement(Expr *block, Statement *statement);
void forgive_last_statement(Expr *block);
Expr *finish_block(Builder *builder, Token opener, Expr *block, Token closer);
void build_item(Builder *builder, Statement *statement);

#endif
