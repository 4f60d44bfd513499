// Builds the tree from the bottom up, and checks what the grammar cannot: patterns, bare expressions and depth.
//
// Each expression knows its depth, so a tree that is too deep is refused as it grows and never has to be walked. An
// expression that stands as a statement is held in a STATEMENT_IF until its block ends, since only then is it known to
// be the block's value, an `if` statement or a mistake.
#include "frontend/build.h"

#include "frontend/literal.h"
#include "frontend/parse.h"
#include "support/memory.h"
#include "support/text.h"

// ---- Depth

void build_too_deep(Builder *builder, Span span) {
    if (builder->is_stopped) return;
    builder->is_stopped = true;
    diagnostic_help(
        report(builder->diagnostics, CODE_LIMIT, span, "this is nested more than %d levels deep", MAX_NESTING),
        "give an inner part a name, in a declaration or a function of its own");
}

static int larger(int a, int b) { return a > b ? a : b; }
static int depth_of(const Expr *expr) { return expr ? expr->depth : 0; }

static Expr *deepen(Builder *builder, Expr *expr, int depth) {
    expr->depth = larger(expr->depth, depth);
    if (depth > MAX_NESTING) build_too_deep(builder, expr->span);
    return expr;
}

static Expr *nest(Builder *builder, Expr *parent, const Expr *child) {
    return deepen(builder, parent, depth_of(child) + 1);
}

static int type_depth(const TypeSyntax *type) {
    int depth = 0;
    for (int i = 0; type && i < type->lengths.count; i++) depth = larger(depth, type->lengths.items[i].expr->depth);
    return depth;
}

static int statement_depth(const Statement *statement) {
    switch (statement->kind) {
    case STATEMENT_DECLARE: return larger(type_depth(statement->declare.type), statement->declare.value->depth);
    case STATEMENT_ASSIGN: return statement->assign.value->depth;
    case STATEMENT_UPDATE: return larger(statement->update.target->depth, statement->update.value->depth);
    case STATEMENT_FOR:
    case STATEMENT_WHILE: return larger(statement->loop.head->depth, statement->loop.body->depth);
    case STATEMENT_IF: return statement->branch->depth;
    case STATEMENT_ASSERT: return statement->assertion.condition->depth;
    case STATEMENT_IMPORT:
    case STATEMENT_INPUT:
    case STATEMENT_SOURCE:
    case STATEMENT_FUNCTION:
    case STATEMENT_OUTPUT: break;
    }
    BUG("an item stands in a block");
}

// ---- Expressions

Name build_name(Token token) {
    Span span = token.span;
    return (Name){.text = intern(span.source->text + span.begin, span.end - span.begin), .span = span};
}

FbClass build_class(Token token) {
    if (token.kind == TOKEN_EXACT) return FB_CLASS_EXACT;
    return token.kind == TOKEN_REPLAY ? FB_CLASS_REPLAY : FB_CLASS_APPROX;
}

Expr *build_expr(ExprKind kind, Span span) {
    Expr *expr = NEW(Expr);
    expr->kind = kind;
    expr->span = span;
    return expr;
}

Expr *build_leaf(Builder *builder, Token token) {
    Expr *leaf = build_expr(EXPR_NAME, token.span);
    if (token.kind == TOKEN_INTEGER) {
        leaf->kind = EXPR_INTEGER;
        leaf->integer = literal_integer(builder->diagnostics, token.span);
    } else if (token.kind == TOKEN_FLOAT) {
        leaf->kind = EXPR_FLOAT;
        leaf->real = literal_float(builder->diagnostics, token.span);
    } else if (token.kind == TOKEN_STRING) {
        leaf->kind = EXPR_STRING;
        leaf->string = literal_string(builder->diagnostics, token.span);
    } else {
        leaf->name = build_name(token);
    }
    return leaf;
}

Expr *build_unary(Builder *builder, Token sign, Operator which, Expr *operand) {
    Expr *unary = build_expr(EXPR_UNARY, span_join(sign.span, operand->span));
    unary->unary.which = which;
    unary->unary.operand = operand;
    return nest(builder, unary, operand);
}

Expr *build_binary(Builder *builder, Expr *left, Token sign, Expr *right) {
    Expr *binary = build_expr(EXPR_BINARY, span_join(left->span, right->span));
    binary->binary.which = token_operator(sign.kind);
    binary->binary.left = left;
    binary->binary.right = right;
    deepen(builder, binary, left->kind == EXPR_BINARY ? left->depth : left->depth + 1);
    return nest(builder, binary, right);
}

Expr *enclose(Token opener, Expr *expr, Token closer) {
    expr->span = span_join(opener.span, closer.span);
    return expr;
}

Expr *add_item(Builder *builder, Expr *list, Expr *item) {
    PUSH(list->items, item);
    return nest(builder, list, item);
}

Expr *build_comprehension(Builder *builder, Expr *body) {
    Expr *comprehension = build_expr(EXPR_COMPREHENSION, body->span);
    comprehension->comprehension.body = body;
    return nest(builder, comprehension, body);
}

Expr *add_clause(Builder *builder, Expr *comprehension, Token name, Expr *over) {
    PUSH(comprehension->comprehension.clauses, (Clause){build_name(name), over});
    deepen(builder, comprehension, comprehension->comprehension.clauses.count); // each is a loop inside the last
    return nest(builder, comprehension, over);
}

Expr *build_call(Builder *builder, Expr *callee) {
    Expr *call = build_expr(EXPR_CALL, callee->span);
    call->call.callee = callee;
    return nest(builder, call, callee);
}

Expr *add_argument(Builder *builder, Expr *call, Argument argument) {
    PUSH(call->call.arguments, argument);
    return nest(builder, call, argument.value);
}

Expr *build_index(Builder *builder, Expr *array) {
    Expr *index = build_expr(EXPR_INDEX, array->span);
    index->index.array = array;
    return nest(builder, index, array);
}

Subscript build_slice(Expr *low, Token colon, Expr *high, Expr *step) {
    const Expr *last = step ? step : high;
    return (Subscript){span_join(low ? low->span : colon.span, last ? last->span : colon.span), true, low, high, step};
}

Expr *add_subscript(Builder *builder, Expr *index, Subscript subscript) {
    PUSH(index->index.subscripts, subscript);
    nest(builder, index, subscript.low);
    nest(builder, index, subscript.high);
    return nest(builder, index, subscript.step);
}

Arms add_arm(Builder *builder, Arms arms, Token keyword, Expr *condition, Expr *then) {
    Expr *arm = build_expr(EXPR_IF, span_join(keyword.span, then->span));
    arm->branch.condition = condition;
    arm->branch.then = then;
    if (arms.last) arms.last->branch.otherwise = arm;
    arms = (Arms){arms.first ? arms.first : arm, arm, arms.count + 1};

    // An `if` and its blocks are one level, as they look.
    deepen(builder, arms.first, larger(condition->depth + 1, then->depth));
    if (arms.count > MAX_ARMS && !builder->is_stopped) {
        builder->is_stopped = true;
        diagnostic_help(report(builder->diagnostics, CODE_LIMIT, keyword.span,
                               "this chain of `else if` has more than %d conditions", MAX_ARMS),
                        "put the values in an array, and index it");
    }
    return arms;
}

Expr *finish_if(Builder *builder, Arms arms, Expr *otherwise) {
    uint32_t end = (otherwise ? otherwise : arms.last)->span.end;
    for (Expr *arm = arms.first; arm; arm = arm->branch.otherwise) arm->span.end = end;
    arms.last->branch.otherwise = otherwise;
    return deepen(builder, arms.first, depth_of(otherwise));
}

static FunctionSyntax *finish_function(Token keyword, FunctionSyntax *function, Expr *body) {
    function->span = span_join(keyword.span, body->span);
    function->body = body;
    return function;
}

Expr *build_lambda(Builder *builder, Token keyword, FunctionSyntax *function, Expr *body) {
    Expr *lambda = build_expr(EXPR_LAMBDA, finish_function(keyword, function, body)->span);
    lambda->lambda = function;
    for (int i = 0; i < function->parameters.count; i++) {
        const Parameter *parameter = &function->parameters.items[i];
        deepen(builder, lambda, larger(type_depth(parameter->type), depth_of(parameter->default_value)) + 1);
    }
    return nest(builder, lambda, body);
}

// ---- Types, signatures and patterns

TypeSyntax *build_type(Token element) {
    TypeSyntax *type = NEW(TypeSyntax);
    type->span = element.span;
    type->element = build_name(element);
    return type;
}

TypeSyntax *add_length(TypeSyntax *type, Expr *length) {
    PUSH(type->lengths, (LengthSyntax){.expr = length});
    return type;
}

void set_of(TypeSyntax *type, Token name) {
    type->of = build_name(name);
    type->span.end = name.span.end;
}

FunctionSyntax *add_parameter(FunctionSyntax *function, Parameter parameter) {
    PUSH(function->parameters, parameter);
    return function;
}

void set_result(FunctionSyntax *function, Token arrow, const Token *class, TypeSyntax *type) {
    Span first = class ? class->span : type ? type->span : arrow.span;
    function->result_class = class ? build_class(*class) : FB_CLASS_NONE;
    function->result_type = type;
    function->result_span = type ? span_join(first, type->span) : first;
}

Pattern *build_pattern(Name name) {
    Pattern *pattern = NEW(Pattern);
    pattern->span = name.span;
    pattern->name = name;
    return pattern;
}

Pattern *add_part(Pattern *tuple, Pattern *part) {
    PUSH(tuple->parts, part);
    return tuple;
}

// Sets `*fault` to the first part of `expr` that no pattern can hold.
static Pattern *convert_to_pattern(const Expr *expr, const Expr **fault) {
    if (expr->kind == EXPR_NAME) return build_pattern(expr->name);
    Pattern *pattern = NEW(Pattern);
    pattern->span = expr->span;
    if (expr->kind == EXPR_TUPLE)
        for (int i = 0; i < expr->items.count; i++) add_part(pattern, convert_to_pattern(expr->items.items[i], fault));
    else if (!*fault)
        *fault = expr;
    return pattern;
}

Pattern *as_pattern(Builder *builder, const Expr *expr) {
    const Expr *fault = NULL;
    Pattern *pattern = convert_to_pattern(expr, &fault);
    if (!fault) return pattern;
    Diagnostic *error =
        report(builder->diagnostics, CODE_SYNTAX, fault->span, "only a name or a tuple of names can be declared");
    if (fault->kind == EXPR_INDEX) diagnostic_help(error, "an element of a `var` is assigned with `=`");
    if (fault->kind == EXPR_CALL) diagnostic_help(error, "a function is declared as `fn name(x) := ...`");
    return pattern;
}

// ---- Statements

Statement *build_statement(StatementKind kind, Span span) {
    Statement *statement = NEW(Statement);
    statement->kind = kind;
    statement->span = span;
    return statement;
}

Statement *build_import(Builder *builder, Token keyword, Token path) {
    Statement *import = build_statement(STATEMENT_IMPORT, span_join(keyword.span, path.span));
    import->import.path = literal_string(builder->diagnostics, path.span);
    return import;
}

Statement *build_input(Token keyword, Token name, TypeSyntax *type, Expr *default_value) {
    Span last = default_value ? default_value->span : type->span;
    Statement *input = build_statement(STATEMENT_INPUT, span_join(keyword.span, last));
    input->input.name = build_name(name);
    input->input.type = type;
    input->input.default_value = default_value;
    return input;
}

Statement *build_source(Builder *builder, Token keyword, Token name, TypeSyntax *type, Token path) {
    Statement *source = build_statement(STATEMENT_SOURCE, span_join(keyword.span, path.span));
    source->input.name = build_name(name);
    source->input.type = type;
    source->input.path = literal_string(builder->diagnostics, path.span);
    return source;
}

Statement *build_blessed(Builder *builder, Token keyword, const Token *digest, Statement *source) {
    source->span.begin = keyword.span.begin;
    source->input.blessed = true;
    if (digest) source->input.digest = literal_string(builder->diagnostics, digest->span);
    return source;
}

Statement *build_function(Token keyword, Token name, FunctionSyntax *function, Expr *body) {
    Statement *statement = build_statement(STATEMENT_FUNCTION, finish_function(keyword, function, body)->span);
    statement->function = function;
    function->name = build_name(name);
    return statement;
}

Statement *add_output(Statement *outputs, Token name) {
    PUSH(outputs->outputs, build_name(name));
    outputs->span.end = name.span.end;
    return outputs;
}

Statement *build_declare(Pattern *pattern, TypeSyntax *type, Expr *value) {
    Statement *declaration = build_statement(STATEMENT_DECLARE, span_join(pattern->span, value->span));
    declaration->declare.pattern = pattern;
    declaration->declare.type = type;
    declaration->declare.value = value;
    return declaration;
}

Statement *build_var(Token keyword, Statement *declaration) {
    declaration->span.begin = keyword.span.begin;
    declaration->declare.is_var = true;
    return declaration;
}

Statement *build_classed(Token class, Statement *statement) {
    statement->span.begin = class.span.begin;
    statement->class = build_class(class);
    statement->class_span = class.span;
    return statement;
}

Statement *build_assign(Builder *builder, Expr *target, Token sign, Expr *value) {
    Statement *statement = build_statement(STATEMENT_ASSIGN, span_join(target->span, value->span));
    if (target->kind == EXPR_INDEX && target->index.array->kind == EXPR_NAME) {
        statement->kind = STATEMENT_UPDATE;
        statement->update.which = token_operator(sign.kind);
        statement->update.target = target;
        statement->update.value = value;
        return statement;
    }

    const Expr *fault = NULL;
    statement->assign.which = token_operator(sign.kind);
    statement->assign.pattern = convert_to_pattern(target, &fault);
    statement->assign.value = value;
    if (!fault) return statement;
    Diagnostic *error = report(builder->diagnostics, CODE_SYNTAX, fault->span,
                               "only a name, a tuple of names or an indexed name can be assigned");
    if (target->kind == EXPR_INDEX && target->index.array->kind == EXPR_INDEX)
        diagnostic_help(error, "put all the indices in one pair of brackets, as in `a[i, j] = v`");
    else if (fault->kind == EXPR_INDEX && fault != target)
        diagnostic_help(error, "assign each element in a statement of its own");
    return statement;
}

Statement *build_loop(Token keyword, const Token *name, Expr *head, Expr *body) {
    Statement *loop = build_statement(name ? STATEMENT_FOR : STATEMENT_WHILE, span_join(keyword.span, body->span));
    if (name) loop->loop.name = build_name(*name);
    loop->loop.head = head;
    loop->loop.body = body;
    return loop;
}

Statement *build_assert(Builder *builder, Token keyword, Expr *condition, const Token *message) {
    Span last = message ? message->span : condition->span;
    Statement *assertion = build_statement(STATEMENT_ASSERT, span_join(keyword.span, last));
    assertion->assertion.condition = condition;
    if (message) assertion->assertion.message = literal_string(builder->diagnostics, message->span);
    return assertion;
}

// ---- Blocks and bare expressions

Statement *build_bare(Expr *expr) {
    Statement *statement = build_statement(STATEMENT_IF, expr->span);
    statement->branch = expr;
    return statement;
}

static const char *bare_remedy(const Expr *expr) {
    Token first = token_after((Token){.span = {expr->span.source, expr->span.begin, expr->span.begin}});
    if (first.kind == TOKEN_MINUS) return "to continue the line above, put the `-` at the end of that line";
    if (expr->kind == EXPR_BINARY && expr->binary.which == OPERATOR_EQUAL)
        return "`==` compares; declare with `:=`, assign with `=`, or check with `assert`";
    if (expr->kind == EXPR_STRING) return "a comment starts with `#`";
    if (token_is(first, "print")) return "name the value, and list it in an `output`";
    if (token_is(first, "return")) return "there is no `return`: a block's last expression is its value";
    if (token_is(first, "break") || token_is(first, "continue"))
        return "a loop cannot be left early; use `while` with a condition";
    return "give it a name, as in `name := ...`; only a block's last expression is its value";
}

static void check_not_bare(Builder *builder, const Statement *statement) {
    if (statement->kind != STATEMENT_IF || statement->branch->kind == EXPR_IF) return;
    if (has_too_many_errors(builder->diagnostics)) return;
    diagnostic_help(report(builder->diagnostics, CODE_SYNTAX, statement->span,
                           "this expression is not a statement, and nothing uses its value"),
                    "%s", bare_remedy(statement->branch));
}

Expr *add_statement(Expr *block, Statement *statement) {
    PUSH(block->block.statements, statement);
    return block;
}

// What follows had a syntax error, and may have been meant as the rest of this expression.
void forgive_last_statement(Expr *block) {
    Statements *statements = &block->block.statements;
    if (statements->count && LAST(*statements)->kind == STATEMENT_IF) statements->count--;
}

Expr *finish_block(Builder *builder, Token opener, Expr *block, Token closer) {
    Statements *statements = &block->block.statements;
    enclose(opener, block, closer);
    if (statements->count && LAST(*statements)->kind == STATEMENT_IF)
        block->block.value = statements->items[--statements->count]->branch;
    for (int i = 0; i < statements->count; i++) {
        check_not_bare(builder, statements->items[i]);
        deepen(builder, block, statement_depth(statements->items[i]) + 1);
    }
    return nest(builder, block, block->block.value);
}

void build_item(Builder *builder, Statement *statement) {
    check_not_bare(builder, statement);
    PUSH(builder->module->statements, statement);
}
