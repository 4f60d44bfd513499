// Picking rows by their keys or by a mask: `sum_by` and its kin, and the filter behind `x[mask]`.
#include "typecheck/elaborate/builtins.h"

Node *group_rows(Elaborator *e, Node *keys, Node *values, Node *groups, Compound traits, const char *message) {
    Builder *builder = e->at.builder;
    Node *rows = keys->shape[0];
    if (values->rank > 0) rows = agree(e, rows, values->shape[0], "there are {0} keys for {1} values");
    Nodes lengths = {0};
    PUSH(lengths, groups);
    for (int axis = 1; axis < values->rank; axis++) PUSH(lengths, values->shape[axis]);

    Nest nest = {0};
    Node *row = enter_level(e, &nest, rows), *written = build_index(builder, keys, &row);
    Node *key = check_range(e, build_convert(builder, FB_I64, written), written, unchecked(groups), message);
    Node *value = values->rank > 0 ? row_of(e, data(e, values), row).node : values;
    return nest_finish(builder, &nest, OP_GROUP, NODES(value, key), lengths, &traits);
}

// Keys of several axes go with as many leading axes of the values.
static Value group_by(Elaborator *e, const Builtin *builtin, const Value *arguments, Compound traits) {
    Node *keys = expect_array(e, arguments[0], format("the keys of `%s`", builtin->name)), *values = arguments[1].node;
    if (!fb_is_integer(keys->type))
        keys = coerce(e, arguments[0], FB_I64, format("the keys of `%s`", builtin->name)).node;
    if (values->rank > 0 && values->rank < keys->rank)
        FAIL(e, CODE_SHAPE, arguments[1].span, "this is %s, but the keys are %s", describe(arguments[1]),
             describe(arguments[0]));
    for (int axis = 1; values->rank > 0 && axis < keys->rank; axis++)
        agree(e, keys->shape[axis], values->shape[axis], "the keys and the values differ in length: {0} and {1}");
    if (values->rank > 0) values = merge_axes(e, values, keys->rank);
    Node *groups = checked_length(e, arguments[2]);
    return data(e, group_rows(e, merge_axes(e, keys, keys->rank), values, groups, traits,
                              "key {0} is out of range for {1} groups"));
}

BUILTIN(builtin_group) {
    Reduction reduction = (Reduction)builtin->detail;
    if (combining_op(reduction) == OP_ADD) expect_numbers(e, builtin->name, arguments + 1, 1);
    FbType type = expect_data(e, arguments[1], format("the values of `%s`", builtin->name))->type;
    if (reduction == REDUCE_SUM) type = total_type(type);
    if (reduction == REDUCE_FSUM) type = mix_as_floats(e, arguments + 1, 1).type;
    Compound traits = {.reduction = reduction};
    if (reduction == REDUCE_SUM) traits = traits_of(e, reduction, fb_is_float(type), arguments[3]);
    return group_by(e, builtin, (Value[]){arguments[0], convert(e, arguments[1], type), arguments[2]}, traits);
}

BUILTIN(builtin_count_by) {
    Value one = data(e, build_integer(e->at.builder, 1));
    return group_by(e, builtin, (Value[]){arguments[0], one, arguments[1]}, (Compound){.reduction = REDUCE_SUM});
}

// The count is an operation of its own, so that the result's length reads the mask alone.
Node *keep_where(Elaborator *e, Node *array, Node *mask, Node *const *extents) {
    Builder *builder = e->at.builder;
    Node *flat = merge_axes(e, mask, mask->rank), *length = flat->shape[0];
    for (int axis = 0; axis < mask->rank; axis++)
        length = guarded_by(
            builder, agree(e, mask->shape[axis], extents[axis], "a mask of length {0} indexes an axis of length {1}"),
            length);
    if (array) array = merge_axes(e, array, array->rank);

    Nest counting = {0}, keeping = {0};
    enter_level(e, &counting, flat->shape[0]);
    Node *one_or_none = build_convert(builder, FB_I64, read_aligned(e, flat, &counting));
    Node *kept = nest_finish(builder, &counting, OP_REDUCE, NODES(one_or_none), (Nodes){0},
                             &(Compound){.reduction = REDUCE_SUM});
    Node *position = enter_level(e, &keeping, length), *value = array ? read_aligned(e, array, &keeping) : position;
    return nest_finish(builder, &keeping, OP_FILTER, NODES(value, read_aligned(e, flat, &keeping)), NODES(kept), NULL);
}
