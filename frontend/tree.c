// Builds the tree from the bottom up, and checks what the grammar cannot: patterns, bare expressions and depth.
//
// Each expression knows its depth, so a tree that is too deep is refused as it grows and never has to be walked. An
// expression that stands as a statement is held in a STATEMENT_IF until its block ends, since only then is it known to
// be the block's value, an `if` statement or a mistake.
#include "frontend/tree.h"

#include "frontend/advice.h"
#include "frontend/literal.h"
#include "frontend/parse.h"
#include "support/memory.h"
#include "support/text.h"

// ---- Depth

void tree_too_deep(TreeBuilder *builder, Span span) {
    if (builder->is_stopped) return;
    builder->is_stopped = true;
    diagnostic_help(
        report(builder->diagnostics, CODE_LIMIT, span, "this is nested more than %d levels deep", MAX_NESTING),
        "give an inner part a name, in a declaration or a function of its own");
}

static int larger(int a, int b) { return a > b ? a : b; }
static int depth_of(const Expr *expr) { return expr ? expr->depth : 0; }

static Expr *deepen(TreeBuilder *builder, Expr *expr, int depth) {
    expr->depth = larger(expr->depth, depth);
    if (depth > MAX_NESTING) tree_too_deep(builder, expr->span);
    return expr;
}

static Expr *nest(TreeBuilder *builder, Expr *parent, const Expr *child) {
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

Name tree_name(Token token) {
    Span span = token.span;
    return (Name){.text = intern(span.source->text + span.begin, span.end - span.begin), .span = span};
}

FbClass tree_class(Token token) {
    if (token.kind == TOKEN_EXACT) return FB_CLASS_EXACT;
    return token.kind == TOKEN_REPLAY ? FB_CLASS_REPLAY : FB_CLASS_APPROX;
}

Expr *tree_expr(ExprKind kind, Span span) {
    Expr *expr = NEW(Expr);
    expr->kind = kind;
    expr->span = span;
    return expr;
}

Expr *tree_leaf(TreeBuilder *builder, Token token) {
    Expr *leaf = tree_expr(EXPR_NAME, token.span);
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
        leaf->name = tree_name(token);
    }
    return leaf;
}

Expr *tree_unary(TreeBuilder *builder, Token sign, Operator which, Expr *operand) {
    Expr *unary = tree_expr(EXPR_UNARY, span_join(sign.span, operand->span));
    unary->unary.which = which;
    unary->unary.operand = operand;
    return nest(builder, unary, operand);
}

Expr *tree_binary(TreeBuilder *builder, Expr *left, Token sign, Expr *right) {
    Expr *binary = tree_expr(EXPR_BINARY, span_join(left->span, right->span));
    binary->binary.which = token_operator(sign.kind);
    binary->binary.left = left;
    binary->binary.right = right;
    deepen(builder, binary, left->kind == EXPR_BINARY ? left->depth : left->depth + 1);
    return nest(builder, binary, right);
}

Expr *tree_enclose(Token opener, Expr *expr, Token closer) {
    expr->span = span_join(opener.span, closer.span);
    return expr;
}

Expr *tree_add_item(TreeBuilder *builder, Expr *list, Expr *item) {
    PUSH(list->items, item);
    return nest(builder, list, item);
}

Expr *tree_comprehension(TreeBuilder *builder, Expr *body) {
    Expr *comprehension = tree_expr(EXPR_COMPREHENSION, body->span);
    comprehension->comprehension.body = body;
    return nest(builder, comprehension, body);
}

Expr *tree_add_clause(TreeBuilder *builder, Expr *comprehension, Token name, Expr *over) {
    PUSH(comprehension->comprehension.clauses, (Clause){tree_name(name), over});
    deepen(builder, comprehension, comprehension->comprehension.clauses.count); // each is a loop inside the last
    return nest(builder, comprehension, over);
}

Expr *tree_call(TreeBuilder *builder, Expr *callee) {
    Expr *call = tree_expr(EXPR_CALL, callee->span);
    call->call.callee = callee;
    return nest(builder, call, callee);
}

Expr *tree_add_argument(TreeBuilder *builder, Expr *call, Argument argument) {
    PUSH(call->call.arguments, argument);
    return nest(builder, call, argument.value);
}

Expr *tree_index(TreeBuilder *builder, Expr *array) {
    Expr *index = tree_expr(EXPR_INDEX, array->span);
    index->index.array = array;
    return nest(builder, index, array);
}

Subscript tree_slice(Expr *low, Token colon, Expr *high, Expr *step) {
    const Expr *last = step ? step : high;
    return (Subscript){span_join(low ? low->span : colon.span, last ? last->span : colon.span), true, low, high, step};
}

Expr *tree_add_subscript(TreeBuilder *builder, Expr *index, Subscript subscript) {
    PUSH(index->index.subscripts, subscript);
    nest(builder, index, subscript.low);
    nest(builder, index, subscript.high);
    return nest(builder, index, subscript.step);
}

Arms tree_add_arm(TreeBuilder *builder, Arms arms, Token keyword, Expr *condition, Expr *then) {
    Expr *arm = tree_expr(EXPR_IF, span_join(keyword.span, then->span));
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

Expr *tree_finish_if(TreeBuilder *builder, Arms arms, Expr *otherwise) {
    REQUIRE(arms.first);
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

Expr *tree_lambda(TreeBuilder *builder, Token keyword, FunctionSyntax *function, Expr *body) {
    Expr *lambda = tree_expr(EXPR_LAMBDA, finish_function(keyword, function, body)->span);
    lambda->lambda = function;
    for (int i = 0; i < function->parameters.count; i++) {
        const Parameter *parameter = &function->parameters.items[i];
        deepen(builder, lambda, larger(type_depth(parameter->type), depth_of(parameter->default_value)) + 1);
    }
    return nest(builder, lambda, body);
}

// ---- Types, signatures and patterns

TypeSyntax *tree_type(Token element) {
    TypeSyntax *type = NEW(TypeSyntax);
    type->span = element.span;
    type->element = tree_name(element);
    return type;
}

TypeSyntax *tree_add_length(TypeSyntax *type, Expr *length) {
    PUSH(type->lengths, (LengthSyntax){.expr = length});
    return type;
}

void tree_set_of(TypeSyntax *type, Token name) {
    type->of = tree_name(name);
    type->span.end = name.span.end;
}

FunctionSyntax *tree_add_parameter(FunctionSyntax *function, Parameter parameter) {
    PUSH(function->parameters, parameter);
    return function;
}

void tree_set_result(FunctionSyntax *function, Token arrow, const Token *class, TypeSyntax *type) {
    Span first = class ? class->span : type ? type->span : arrow.span;
    function->result_class = class ? tree_class(*class) : FB_CLASS_NONE;
    function->result_type = type;
    function->result_span = type ? span_join(first, type->span) : first;
}

Pattern *tree_pattern(Name name) {
    Pattern *pattern = NEW(Pattern);
    pattern->span = name.span;
    pattern->name = name;
    return pattern;
}

Pattern *tree_add_part(Pattern *tuple, Pattern *part) {
    PUSH(tuple->parts, part);
    return tuple;
}

// Sets `*fault` to the first part of `expr` that no pattern can hold.
static Pattern *convert_to_pattern(const Expr *expr, const Expr **fault) {
    if (expr->kind == EXPR_NAME) return tree_pattern(expr->name);
    Pattern *pattern = NEW(Pattern);
    pattern->span = expr->span;
    if (expr->kind == EXPR_TUPLE)
        for (int i = 0; i < expr->items.count; i++)
            tree_add_part(pattern, convert_to_pattern(expr->items.items[i], fault));
    else if (!*fault)
        *fault = expr;
    return pattern;
}

Pattern *tree_as_pattern(TreeBuilder *builder, const Expr *expr) {
    const Expr *fault = NULL;
    Pattern *pattern = convert_to_pattern(expr, &fault);
    if (!fault) return pattern;
    Diagnostic *error =
        report(builder->diagnostics, CODE_SYNTAX, fault->span, "only a name or a tuple of names can be declared");
    if (fault->kind == EXPR_INDEX) diagnostic_help(error, "an element of a `var` is assigned with `=`");
    if (fault->kind == EXPR_CALL) diagnostic_help(error, FUNCTION_HELP);
    return pattern;
}

// ---- Statements

Statement *tree_statement(StatementKind kind, Span span) {
    Statement *statement = NEW(Statement);
    statement->kind = kind;
    statement->span = span;
    return statement;
}

Statement *tree_import(TreeBuilder *builder, Token keyword, Token path) {
    Statement *import = tree_statement(STATEMENT_IMPORT, span_join(keyword.span, path.span));
    import->import.path = literal_string(builder->diagnostics, path.span);
    return import;
}

Statement *tree_input(Token keyword, Token name, TypeSyntax *type, Expr *default_value) {
    Span last = default_value ? default_value->span : type->span;
    Statement *input = tree_statement(STATEMENT_INPUT, span_join(keyword.span, last));
    input->input.name = tree_name(name);
    input->input.type = type;
    input->input.default_value = default_value;
    return input;
}

Statement *tree_source(TreeBuilder *builder, Token keyword, Token name, TypeSyntax *type, Token path) {
    Statement *source = tree_statement(STATEMENT_SOURCE, span_join(keyword.span, path.span));
    source->input.name = tree_name(name);
    source->input.type = type;
    source->input.path = literal_string(builder->diagnostics, path.span);
    return source;
}

Statement *tree_blessed(TreeBuilder *builder, Token keyword, const Token *digest, Statement *source) {
    source->span.begin = keyword.span.begin;
    source->input.blessed = true;
    if (digest) source->input.digest = literal_string(builder->diagnostics, digest->span);
    return source;
}

Statement *tree_function(Token keyword, Token name, FunctionSyntax *function, Expr *body) {
    Statement *statement = tree_statement(STATEMENT_FUNCTION, finish_function(keyword, function, body)->span);
    statement->function = function;
    function->name = tree_name(name);
    return statement;
}

Statement *tree_add_output(Statement *outputs, Token name) {
    PUSH(outputs->outputs, tree_name(name));
    outputs->span.end = name.span.end;
    return outputs;
}

Statement *tree_declare(Pattern *pattern, TypeSyntax *type, Expr *value) {
    Statement *declaration = tree_statement(STATEMENT_DECLARE, span_join(pattern->span, value->span));
    declaration->declare.pattern = pattern;
    declaration->declare.type = type;
    declaration->declare.value = value;
    return declaration;
}

Statement *tree_var(Token keyword, Statement *declaration) {
    declaration->span.begin = keyword.span.begin;
    declaration->declare.is_var = true;
    return declaration;
}

Statement *tree_classed(Token class, Statement *statement) {
    statement->span.begin = class.span.begin;
    statement->class = tree_class(class);
    statement->class_span = class.span;
    return statement;
}

Statement *tree_assign(TreeBuilder *builder, Expr *target, Token sign, Expr *value) {
    Statement *statement = tree_statement(STATEMENT_ASSIGN, span_join(target->span, value->span));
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

Statement *tree_loop(Token keyword, const Token *name, Expr *head, Expr *body) {
    Statement *loop = tree_statement(name ? STATEMENT_FOR : STATEMENT_WHILE, span_join(keyword.span, body->span));
    if (name) loop->loop.name = tree_name(*name);
    loop->loop.head = head;
    loop->loop.body = body;
    return loop;
}

Statement *tree_assert(TreeBuilder *builder, Token keyword, Expr *condition, const Token *message) {
    Span last = message ? message->span : condition->span;
    Statement *assertion = tree_statement(STATEMENT_ASSERT, span_join(keyword.span, last));
    assertion->assertion.condition = condition;
    if (message) assertion->assertion.message = literal_string(builder->diagnostics, message->span);
    return assertion;
}

// ---- Blocks and bare expressions

Statement *tree_bare(Expr *expr) {
    Statement *statement = tree_statement(STATEMENT_IF, expr->span);
    statement->branch = expr;
    return statement;
}

static const char *bare_remedy(const Expr *expr) {
    Token first = token_after((Token){.span = {expr->span.source, expr->span.begin, expr->span.begin}});
    if (first.kind == TOKEN_MINUS) return "to continue the line above, put the `-` at the end of that line";
    if (expr->kind == EXPR_BINARY && expr->binary.which == OPERATOR_EQUAL)
        return "`==` compares; declare with `:=`, assign with `=`, or check with `assert`";
    if (expr->kind == EXPR_STRING) return COMMENT_HELP;
    if (token_is(first, "print")) return PRINT_HELP;
    if (token_is(first, "return")) return RETURN_HELP;
    if (token_is(first, "break") || token_is(first, "continue"))
        return "a loop cannot be left early; use `while` with a condition";
    return "give it a name, as in `name := ...`; only a block's last expression is its value";
}

static void check_not_bare(TreeBuilder *builder, const Statement *statement) {
    if (statement->kind != STATEMENT_IF || statement->branch->kind == EXPR_IF) return;
    if (has_too_many_errors(builder->diagnostics)) return;
    diagnostic_help(report(builder->diagnostics, CODE_SYNTAX, statement->span,
                           "this expression is not a statement, and nothing uses its value"),
                    "%s", bare_remedy(statement->branch));
}

Expr *tree_add_statement(Expr *block, Statement *statement) {
    PUSH(block->block.statements, statement);
    return block;
}

// What follows had a syntax error, and may have been meant as the rest of this expression.
void tree_forgive_last_statement(Expr *block) {
    Statements *statements = &block->block.statements;
    if (statements->count && LAST(*statements)->kind == STATEMENT_IF) statements->count--;
}

Expr *tree_finish_block(TreeBuilder *builder, Token opener, Expr *block, Token closer) {
    Statements *statements = &block->block.statements;
    tree_enclose(opener, block, closer);
    if (statements->count && LAST(*statements)->kind == STATEMENT_IF)
        block->block.value = statements->items[--statements->count]->branch;
    for (int i = 0; i < statements->count; i++) {
        check_not_bare(builder, statements->items[i]);
        deepen(builder, block, statement_depth(statements->items[i]) + 1);
    }
    return nest(builder, block, block->block.value);
}

void tree_item(TreeBuilder *builder, Statement *statement) {
    check_not_bare(builder, statement);
    PUSH(builder->module->statements, statement);
}
