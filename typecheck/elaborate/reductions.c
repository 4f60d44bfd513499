// The built-in reductions of a whole array. `axis:` is the same as for any other function.
#include "typecheck/elaborate/elaborator.h"

#include <string.h>

static Node *argument_of(Elaborator *e, const Builtin *builtin, Value value) {
    return value.kind == VALUE_DATA ? value.node : expect_data(e, value, format("the argument of `%s`", builtin->name));
}

// A scalar reduces as an array of one element.
static Value reduce(Elaborator *e, Node *array, FbType type, Compound traits) {
    Builder *builder = e->at.builder;
    Nest nest = {0};
    if (array->rank)
        enter_axes(e, &nest, array->shape, array->rank);
    else
        enter_level(e, &nest, build_integer(builder, 1));
    Node *element = build_convert(builder, type, read_aligned(e, array, &nest));
    return data(e, nest_finish(builder, &nest, OP_REDUCE, (Nodes){.items = &element, .count = 1}, NULL, &traits));
}

bool is_dialled(Elaborator *e, Value order) {
    if (order.kind != VALUE_NOTHING && (order.kind != VALUE_STRING || strcmp(order.string, "oracle") != 0))
        FAIL(e, CODE_TYPE, order.span, "the only `order:` is \"oracle\", which forces the serial order");
    return order.kind == VALUE_STRING;
}

BUILTIN(builtin_accumulate) {
    (void)count;
    expect_numbers(e, builtin->name, arguments, 1);
    Node *array = arguments[0].node;
    bool is_serial = is_dialled(e, arguments[1]);

    Compound traits = {.reduction = (Reduction)builtin->detail};
    if (!fb_is_float(array->type)) return reduce(e, array, array->type == FB_U64 ? FB_U64 : FB_I64, traits);
    traits.is_dialled = is_serial;
    traits.order = traits.is_dialled ? ORDER_SERIAL : ORDER_FREE;
    return reduce(e, array, array->type, traits);
}

BUILTIN(builtin_extreme) {
    (void)count;
    Builder *builder = e->at.builder;
    Node *array = argument_of(e, builtin, arguments[0]);
    for (int axis = 0; axis < array->rank; axis++) {
        Node *length = array->shape[axis];
        if (length->low > 0) continue;
        build_check(builder, failure_here(e, "length", format("`%s` of an empty array", builtin->name)),
                    build_binary(builder, OP_LT, build_integer(builder, 0), length), length, 0, NULL);
    }
    return reduce(e, array, array->type, (Compound){.reduction = (Reduction)builtin->detail});
}

BUILTIN(builtin_tally) {
    (void)count;
    Node *array = argument_of(e, builtin, arguments[0]);
    if (array->type != FB_BOOL) {
        Diagnostic *error = complain(e, CODE_TYPE, arguments[0].span, "`%s` needs bool, but this is %s", builtin->name,
                                     describe(arguments[0]));
        diagnostic_help(error, "compare first, as in `%s(x != 0)`", builtin->name);
        abandon(e);
    }
    Reduction reduction = (Reduction)builtin->detail;
    return reduce(e, array, reduction == REDUCE_SUM ? FB_I64 : FB_BOOL, (Compound){.reduction = reduction});
}
