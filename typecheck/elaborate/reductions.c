// The built-in reductions of a whole array. `axis:` is the same as for any other function.
#include "typecheck/elaborate/builtins.h"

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
    return data(e, nest_finish(builder, &nest, OP_REDUCE, NODES(element), (Nodes){0}, &traits));
}

bool is_dialled(Elaborator *e, Value order) {
    if (order.kind != VALUE_NOTHING && (order.kind != VALUE_STRING || strcmp(order.string, "oracle") != 0))
        FAIL(e, CODE_TYPE, order.span, "the only `order:` is \"oracle\", which forces the serial order");
    return order.kind == VALUE_STRING;
}

Compound traits_of(Elaborator *e, Reduction reduction, bool depends_on_order, Value order) {
    Compound traits = {.reduction = reduction, .is_dialled = is_dialled(e, order) && depends_on_order};
    if (depends_on_order) traits.order = traits.is_dialled ? ORDER_SERIAL : ORDER_FREE;
    return traits;
}

FbType total_type(FbType type) { return fb_is_float(type) || type == FB_U64 ? type : FB_I64; }

BUILTIN(builtin_accumulate) {
    expect_numbers(e, builtin->name, arguments, 1);
    Node *array = arguments[0].node;
    return reduce(e, array, total_type(array->type),
                  traits_of(e, (Reduction)builtin->detail, fb_is_float(array->type), arguments[1]));
}

BUILTIN(builtin_true_sum) {
    expect_numbers(e, builtin->name, arguments, count);
    return reduce(e, arguments[0].node, mix_as_floats(e, arguments, 1).type,
                  (Compound){.reduction = (Reduction)builtin->detail});
}

// The factors stay apart, so `axis:` cannot be left to a function of one array.
BUILTIN(builtin_true_dot) {
    Builder *builder = e->at.builder;
    expect_numbers(e, builtin->name, arguments, 2);
    FbType type = mix_as_floats(e, arguments, 2).type;
    Node *extents[FB_MAX_RANK];
    int rank = broadcast(e, arguments, 2, extents);
    int axis = arguments[2].kind == VALUE_NOTHING ? -1 : expect_axis(e, arguments[2], rank);

    Nest others = {0}, along = {0}, all = {.depth = rank};
    for (int i = 0; i < rank; i++)
        if (i != axis) all.indices[i] = enter_level(e, axis < 0 ? &along : &others, extents[i]);
    if (axis >= 0) all.indices[axis] = enter_level(e, &along, extents[axis]);
    if (rank == 0) enter_level(e, &along, build_integer(builder, 1));
    Node *factors[2];
    for (int i = 0; i < 2; i++) factors[i] = build_convert(builder, type, read_aligned(e, arguments[i].node, &all));
    Node *total = nest_finish(builder, &along, OP_REDUCE, NODES(factors[0], factors[1]), (Nodes){0},
                              &(Compound){.reduction = REDUCE_FSUM});
    return data(e, nest_generate(builder, &others, total));
}

BUILTIN(builtin_extreme) {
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
