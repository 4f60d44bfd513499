// The grammar's actions. Most make a node; a `tree_add_` one grows its node, and returns it. A token passed by pointer
// is optional.
#ifndef FB_FRONTEND_TREE_H
#define FB_FRONTEND_TREE_H

#include "frontend/token.h"
#include "support/diagnostics.h"

typedef struct {
    Diagnostics *diagnostics;
    Module *module;
    Span latest;     // of the token being parsed
    bool is_stopped; // by a limit
} TreeBuilder;

// A chain of `if` and `else if` so far.
typedef struct {
    Expr *first, *last;
    int count;
} Arms;

void tree_too_deep(TreeBuilder *builder, Span span);

Name tree_name(Token token);
FbClass tree_class(Token token);

Expr *tree_expr(ExprKind kind, Span span);
Expr *tree_leaf(TreeBuilder *builder, Token token);
Expr *tree_unary(TreeBuilder *builder, Token sign, Operator which, Expr *operand);
Expr *tree_binary(TreeBuilder *builder, Expr *left, Token sign, Expr *right);
Expr *tree_enclose(Token opener, Expr *expr, Token closer);
Expr *tree_add_item(TreeBuilder *builder, Expr *list, Expr *item);
Expr *tree_comprehension(TreeBuilder *builder, Expr *body);
Expr *tree_add_clause(TreeBuilder *builder, Expr *comprehension, Token name, Expr *over);
Expr *tree_call(TreeBuilder *builder, Expr *callee);
Expr *tree_add_argument(TreeBuilder *builder, Expr *call, Argument argument);
Expr *tree_index(TreeBuilder *builder, Expr *array);
Subscript tree_slice(Expr *low, Token colon, Expr *high, Expr *step);
Expr *tree_add_subscript(TreeBuilder *builder, Expr *index, Subscript subscript);
Arms tree_add_arm(TreeBuilder *builder, Arms arms, Token keyword, Expr *condition, Expr *then);
Expr *tree_finish_if(TreeBuilder *builder, Arms arms, Expr *otherwise);
Expr *tree_lambda(TreeBuilder *builder, Token keyword, FunctionSyntax *function, Expr *body);

TypeSyntax *tree_type(Token element);
TypeSyntax *tree_add_length(TypeSyntax *type, Expr *length);
void tree_set_of(TypeSyntax *type, Token name);
FunctionSyntax *tree_add_parameter(FunctionSyntax *function, Parameter parameter);
void tree_set_result(FunctionSyntax *function, Token arrow, const Token *class, TypeSyntax *type);

Pattern *tree_pattern(Name name);
Pattern *tree_add_part(Pattern *tuple, Pattern *part);
Pattern *tree_as_pattern(TreeBuilder *builder, const Expr *expr);

Statement *tree_statement(StatementKind kind, Span span);
Statement *tree_import(TreeBuilder *builder, Token keyword, Token path);
Statement *tree_input(Token keyword, Token name, TypeSyntax *type, Expr *default_value);
Statement *tree_source(TreeBuilder *builder, Token keyword, Token name, TypeSyntax *type, Token path);
Statement *tree_blessed(TreeBuilder *builder, Token keyword, const Token *digest, Statement *source);
Statement *tree_function(Token keyword, Token name, FunctionSyntax *function, Expr *body);
Statement *tree_add_output(Statement *outputs, Token name);
Statement *tree_declare(Pattern *pattern, TypeSyntax *type, Expr *value);
Statement *tree_var(Token keyword, Statement *declaration);
Statement *tree_classed(Token class, Statement *statement);
Statement *tree_assign(TreeBuilder *builder, Expr *target, Token sign, Expr *value);
Statement *tree_loop(Token keyword, const Token *name, Expr *head, Expr *body);
Statement *tree_assert(TreeBuilder *builder, Token keyword, Expr *condition, const Token *message);
Statement *tree_bare(Expr *expr);

Expr *tree_add_statement(Expr *block, Statement *statement);
void tree_forgive_last_statement(Expr *block);
Expr *tree_finish_block(TreeBuilder *builder, Token opener, Expr *block, Token closer);
void tree_item(TreeBuilder *builder, Statement *statement);

#endif
