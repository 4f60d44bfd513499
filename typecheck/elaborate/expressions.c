// Walks expressions, left to right, and hands each kind to the file that knows it.
#include "typecheck/elaborate/elaborator.h"

static Value number(const Elaborator *e, FbType type, Scalar scalar) {
    Value value = data(e, build_constant(e->at.builder, type, scalar));
    value.is_flexible = type != FB_U64;
    return value;
}

static Value evaluate_unary(Elaborator *e, const Expr *expr) {
    const Expr *operand = expr->unary.operand;
    if (expr->unary.which == OPERATOR_NEGATE && operand->kind == EXPR_INTEGER &&
        operand->integer == (uint64_t)INT64_MIN)
        return number(e, FB_I64, (Scalar){.i = INT64_MIN});
    return apply_unary(e, expr->unary.which, evaluate(e, operand));
}

// A chain of operators may be far longer than anything may nest, so its left side is followed in a loop.
static Value evaluate_binary(Elaborator *e, const Expr *expr) {
    const Expr *room[FEW];
    VECTOR(const Expr *) outer = STARTING_IN(room);
    for (; expr->binary.left->kind == EXPR_BINARY; expr = expr->binary.left) PUSH(outer, expr);

    take_steps(e, outer.count);
    Span whole = here(e);
    Value value = evaluate(e, expr->binary.left);
    for (;; expr = outer.items[--outer.count]) {
        take_step(e);
        e->at.builder->span = expr->span.source->is_prelude ? whole : expr->span;
        Operator which = expr->binary.which;
        if (which == OPERATOR_AND || which == OPERATOR_OR)
            value = evaluate_logical(e, which, value, expr->binary.right);
        else
            value = apply_binary(e, which, value, evaluate(e, expr->binary.right));
        value.span = here(e);
        if (outer.count == 0) return value;
    }
}

static Value evaluate_items(Elaborator *e, Exprs items) {
    take_steps(e, items.count);
    Value tuple = tuple_of(e, items.count);
    for (int i = 0; i < items.count; i++) {
        tuple.parts.items[i] = evaluate(e, items.items[i]);
        if (tuple.parts.items[i].kind == VALUE_NOTHING) FAIL(e, CODE_TYPE, items.items[i]->span, "this has no value");
    }
    return tuple;
}

static Value evaluate_kind(Elaborator *e, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_INTEGER: return number(e, expr->integer > INT64_MAX ? FB_U64 : FB_I64, (Scalar){.u = expr->integer});
    case EXPR_FLOAT: return number(e, FB_F64, (Scalar){.f = expr->real});
    case EXPR_STRING: return (Value){.kind = VALUE_STRING, .string = expr->string};
    case EXPR_NAME: return read_symbol(e, expr->name.symbol);
    case EXPR_UNARY: return evaluate_unary(e, expr);
    case EXPR_BINARY: return evaluate_binary(e, expr);
    case EXPR_TUPLE: return evaluate_items(e, expr->items);
    case EXPR_ARRAY: return array_literal(e, evaluate_items(e, expr->items).parts.items, expr->items.count);
    case EXPR_COMPREHENSION: return evaluate_comprehension(e, expr);
    case EXPR_CALL: return evaluate_call(e, expr);
    case EXPR_INDEX: return evaluate_index(e, expr);
    case EXPR_BLOCK:
        execute_all(e, expr->block.statements);
        return expr->block.value ? evaluate(e, expr->block.value) : nothing(e);
    case EXPR_IF: return evaluate_if(e, expr, true);
    case EXPR_LAMBDA: return make_closure(e, expr->lambda);
    }
    BUG("unknown expression");
}

Value evaluate(Elaborator *e, const Expr *expr) {
    Span outer = here(e), own = user_span(e, expr->span);
    e->at.builder->span = own;
    e->at.depth++;
    take_step(e);
    Value value = evaluate_kind(e, expr);
    if (expr->kind != EXPR_BLOCK && expr->kind != EXPR_NAME) value.span = own;
    e->at.depth--;
    e->at.builder->span = outer;
    return value;
}
