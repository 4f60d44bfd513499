// Holds values to the types written on declarations, parameters, results and inputs.
#include "typecheck/elaborate/elaborator.h"

#include <inttypes.h>

FbType element_type(Elaborator *e, const TypeSyntax *type) {
    if (type->of.text && kind_of_type(type->element.text) != FB_INPUT_LABELS)
        abandon(e); // the resolver has reported it
    limit_rank(e, type->lengths.count);
    Value element = read_symbol(e, type->element.symbol);
    return element.type;
}

static Node *required_length(Elaborator *e, const LengthSyntax *length) {
    Value value = evaluate(e, length->expr);
    Node *node = expect_integer(e, value, "a length");
    if (is_constant(node) && node->constant.i < 0)
        FAIL(e, CODE_SHAPE, value.span, "a length cannot be negative, but this is %" PRId64, node->constant.i);
    return node;
}

void bind_length(Elaborator *e, const LengthSyntax *length, Node *node) {
    const Name *name = &length->expr->name;
    if (name->symbol && !node->label && !is_constant(node) && !name->span.source->is_prelude) node->label = name->text;
    bind_symbol(e, name->symbol, data(e, node));
}

Node *check_length(Elaborator *e, const TypeSyntax *type, int axis, Node *actual, Subject subject) {
    const LengthSyntax *length = &type->lengths.items[axis];
    if (length->binds) {
        bind_length(e, length, actual);
        return actual;
    }
    Node *required = required_length(e, length);
    if (known_equal(required, actual)) return actual;

    const char *where = type->lengths.count > 1 ? format(" on axis %d", axis) : "";
    if (is_constant(required) && is_constant(actual)) {
        FAIL(e, CODE_SHAPE, here(e), "%s has length %" PRId64 "%s, but its type requires %" PRId64, subject.name,
             actual->constant.i, where, required->constant.i);
    }
    const char *size = length->expr->kind == EXPR_NAME && !length->expr->span.source->is_prelude
                           ? format(" (`%s`)", length->expr->name.text)
                           : "";
    const char *message = format("%s has length {0}%s, but its type requires {1}%s", subject.name, where, size);
    Failure *failure = failure_here(e, "length", message);
    failure->status = subject.status;
    return build_check(e->at.builder, failure, build_binary(e->at.builder, OP_EQ, actual, required), required, 2,
                       (Node *[]){actual, required});
}

Value match_type(Elaborator *e, const TypeSyntax *type, Value value, Subject subject) {
    FbType element = element_type(e, type);
    int rank = type->lengths.count;
    if (expect_data(e, value, subject.name)->rank != rank) {
        Diagnostic *error = complain(e, CODE_TYPE, value.span, "%s must be %s, but this is %s", subject.name,
                                     rank ? format("an array of rank %d", rank) : "a scalar", describe(value));
        if (!type->span.source->is_prelude) diagnostic_label(error, type->span, "declared here");
        abandon(e);
    }
    value = coerce(e, value, element, subject.name);

    Span outer = here(e);
    e->at.builder->span = value.span;
    for (int axis = 0; axis < rank; axis++) check_length(e, type, axis, value.node->shape[axis], subject);
    e->at.builder->span = outer;
    return value;
}

Value match_each(Elaborator *e, const TypeSyntax *type, Value value, Subject subject) {
    Values leaves = leaves_of(e, value, subject.name);
    for (int i = 0; i < leaves.count; i++) leaves.items[i] = match_type(e, type, leaves.items[i], subject);
    return with_leaves(e, value, leaves.items);
}
