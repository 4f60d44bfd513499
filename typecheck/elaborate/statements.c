// Declarations, assignments, outputs and asserts.
#include "typecheck/elaborate/labels.h"

static void expect_parts(Elaborator *e, const Pattern *pattern, Value value) {
    if (value.kind == VALUE_TUPLE && value.parts.count == pattern->parts.count) return;
    FAIL(e, CODE_TYPE, pattern->span, "this pattern has %d parts, but the value is %s", pattern->parts.count,
         describe(value));
}

// What a var holds: only numbers, of the types that they have now.
static Value settled(Elaborator *e, Value value) {
    Values leaves = leaves_of(e, value, "the value of a var");
    for (int i = 0; i < leaves.count; i++) leaves.items[i] = settle(leaves.items[i]);
    return with_leaves(e, value, leaves.items);
}

static void declare(Elaborator *e, const Statement *statement, const Pattern *pattern, Value value) {
    if (pattern->parts.count) {
        expect_parts(e, pattern, value);
        for (int i = 0; i < pattern->parts.count; i++)
            declare(e, statement, pattern->parts.items[i], value.parts.items[i]);
        return;
    }

    const Name *name = &pattern->name;
    if (statement->declare.type)
        value = match_each(e, statement->declare.type, value, (Subject){format("`%s`", name->text), FB_RUN_FAILED});
    if (statement->declare.is_var) value = settled(e, value);
    if (statement->class && (value.kind == VALUE_FUNCTION || value.kind == VALUE_BUILTIN)) {
        diagnostic_help(complain(e, CODE_TYPE, statement->class_span, "a function has no class"),
                        "write the class on its result: `fn f(x) -> %s := ...`", fb_class_name(statement->class));
        abandon(e);
    }

    const Binding *binding = new_binding(e, (Binding){.kind = BINDING_DECLARATION,
                                                      .name = name->text,
                                                      .class = statement->class,
                                                      .is_var = statement->declare.is_var,
                                                      .name_span = name->span,
                                                      .demand = statement->class ? statement->class_span : name->span,
                                                      .statement = statement->span});
    bind_symbol(e, name->symbol, apply_binding(e, binding, value));
    if (name->symbol) slot_of(e, name->symbol)->binding = binding;
}

static Value evaluate_for_value(Elaborator *e, const Expr *expr) {
    Value value = evaluate(e, expr);
    if (value.kind != VALUE_NOTHING) return value;
    Diagnostic *error = complain(e, CODE_TYPE, expr->span, "this has no value");
    diagnostic_help(error, "a block's value is its last expression, and an `if` has one only if every branch does");
    abandon(e);
}

static Value read_pattern(Elaborator *e, const Pattern *pattern) {
    if (pattern->parts.count == 0) {
        if (!is_assignable(e, pattern->name.symbol)) abandon(e);
        Value value = read_symbol(e, pattern->name.symbol);
        value.span = user_span(e, pattern->span);
        return value;
    }
    Value tuple = tuple_of(e, pattern->parts.count);
    for (int i = 0; i < pattern->parts.count; i++) tuple.parts.items[i] = read_pattern(e, pattern->parts.items[i]);
    return tuple;
}

static Value combine(Elaborator *e, Operator which, Value old, Value change) {
    if (old.kind != VALUE_TUPLE) return apply_binary(e, which, old, change);
    if (change.kind != VALUE_TUPLE || change.parts.count != old.parts.count) {
        FAIL(e, CODE_TYPE, change.span, "`%s=` on %s needs another, but this is %s", operator_text(which),
             describe(old), describe(change));
    }
    Value tuple = tuple_of(e, old.parts.count);
    for (int i = 0; i < old.parts.count; i++)
        tuple.parts.items[i] = combine(e, which, old.parts.items[i], change.parts.items[i]);
    return tuple;
}

static void assign(Elaborator *e, const Pattern *pattern, Value value) {
    if (pattern->parts.count) {
        expect_parts(e, pattern, value);
        for (int i = 0; i < pattern->parts.count; i++) assign(e, pattern->parts.items[i], value.parts.items[i]);
        return;
    }
    const Symbol *symbol = pattern->name.symbol;
    if (!is_assignable(e, symbol)) return;

    Value old = read_symbol(e, symbol);
    const char *what = "the value of a var";
    Values before = leaves_of(e, old, what), after = leaves_of(e, value, what);
    bool is_alike = same_structure(e, old, value);
    for (int i = 0; is_alike && i < before.count; i++)
        is_alike = before.items[i].node->rank == after.items[i].node->rank;
    if (!is_alike) {
        FAIL(e, CODE_TYPE, value.span, "`%s` keeps its type and rank: it is %s, but this is %s", symbol->name,
             describe(old), describe(value));
    }
    for (int i = 0; i < after.count; i++)
        after.items[i] = coerce_for_var(e, symbol, after.items[i], before.items[i].node->type);
    assign_slot(e, slot_of(e, symbol), with_leaves(e, old, after.items));
}

static void execute_assignment(Elaborator *e, const Statement *statement) {
    const Pattern *pattern = statement->assign.pattern;
    if (statement->assign.which == OPERATOR_NONE) {
        assign(e, pattern, evaluate_for_value(e, statement->assign.value));
        return;
    }
    Value old = read_pattern(e, pattern);
    assign(e, pattern, combine(e, statement->assign.which, old, evaluate_for_value(e, statement->assign.value)));
}

static void execute_output(Elaborator *e, const Statement *statement) {
    Graph *graph = e->at.builder->graph;
    for (int i = 0; i < statement->outputs.count; i++) {
        const Name *name = &statement->outputs.items[i];
        e->at.builder->span = name->span;
        if (!name->symbol || (name->symbol->kind != SYMBOL_VALUE && name->symbol->kind != SYMBOL_VAR)) continue;
        Value value = read_symbol(e, name->symbol);
        Node *node = expect_data(e, value, "an output");

        bool is_required = e->required > statement->class;
        Binding binding = {.kind = BINDING_OUTPUT, .name = name->text, .is_required = is_required};
        binding.class = is_required ? e->required : statement->class;
        binding.name_span = name->span;
        binding.demand = statement->class && !is_required ? statement->class_span : name->span;
        binding.statement = statement->span;
        PUSH(graph->outputs, (FbOutput){.name = name->text, .type = node->type, .rank = node->rank});
        for (int axis = 0; axis < node->rank; axis++)
            LAST(graph->outputs).numberings[axis] = numbering_of_axis(e, node, axis);
        PUSH(graph->top->results, apply_binding(e, new_binding(e, binding), value).node);
    }
}

// A comparison shows its two sides when it fails.
static const char *comparison_shown(const Expr *expr, const Node *condition) {
    if (expr->kind != EXPR_BINARY || !op_is_comparison(condition->op)) return NULL;
    Operator which = expr->binary.which;
    if (which < OPERATOR_EQUAL || which > OPERATOR_GREATER_EQUAL) return NULL;
    bool is_reversed = which == OPERATOR_GREATER || which == OPERATOR_GREATER_EQUAL;
    return format("{%d} %s {%d} is false", is_reversed, operator_text(which), !is_reversed);
}

static void execute_assert(Elaborator *e, const Statement *statement) {
    const Expr *expr = statement->assertion.condition;
    Value condition = evaluate(e, expr);
    const Node *node = expect_condition(e, condition, "an `assert`");
    const char *shown = comparison_shown(expr, node);

    Failure *failure = failure_here(e, "assert", shown ? format("assertion failed: %s", shown) : "assertion failed");
    failure->is_assert = true;
    failure->text = statement->assertion.message;
    if (failure->text) failure->message = shown ? format("{text} (%s)", shown) : "{text}";
    if (e->required) {
        Binding binding = {.kind = BINDING_ASSERT, .name = "assert", .class = e->required, .is_required = true};
        binding.name_span = binding.demand = binding.statement = statement->span;
        condition = apply_binding(e, new_binding(e, binding), condition);
    }
    build_check(e->at.builder, failure, condition.node, build_integer(e->at.builder, 0), shown ? 2 : 0, node->operands);
}

static void execute(Elaborator *e, const void *context) {
    const Statement *statement = context;
    Span outer = here(e);
    e->at.builder->span = user_span(e, statement->span);
    take_step(e);
    switch (statement->kind) {
    case STATEMENT_IMPORT: execute_import(e, statement->import.module); break;
    case STATEMENT_INPUT:
    case STATEMENT_SOURCE: execute_input(e, statement); break;
    case STATEMENT_FUNCTION:
        bind_symbol(e, statement->function->name.symbol, make_closure(e, statement->function));
        break;
    case STATEMENT_OUTPUT: execute_output(e, statement); break;
    case STATEMENT_DECLARE:
        declare(e, statement, statement->declare.pattern, evaluate_for_value(e, statement->declare.value));
        break;
    case STATEMENT_ASSIGN: execute_assignment(e, statement); break;
    case STATEMENT_UPDATE: execute_update(e, statement); break;
    case STATEMENT_FOR: execute_for(e, statement); break;
    case STATEMENT_WHILE: execute_while(e, statement); break;
    case STATEMENT_IF: evaluate_if(e, statement->branch, false); break;
    case STATEMENT_ASSERT: execute_assert(e, statement); break;
    }
    settle_comparisons(e);
    e->at.builder->span = outer;
}

void execute_all(Elaborator *e, Statements statements) {
    for (int i = 0; i < statements.count; i++) attempt(e, execute, statements.items[i]);
}
