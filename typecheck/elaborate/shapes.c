// The library's functions of shape. Each is a generate that reads its argument at other indices, so none moves data
// unless its result has to be stored.
#include "typecheck/elaborate/builtins.h"

static Node *array_argument(Elaborator *e, const Builtin *builtin, Value value) {
    return is_array(value) ? value.node : expect_array(e, value, format("the argument of `%s`", builtin->name));
}

static Node *product_of(Builder *builder, Node *const *lengths, int count) {
    Node *product = build_integer(builder, 1);
    for (int i = 0; i < count; i++) product = build_binary(builder, OP_MUL, product, unchecked(lengths[i]));
    return product;
}

// The number of elements, checked not to have wrapped round.
static Node *checked_size(Elaborator *e, Node *const *lengths, int count) {
    Builder *builder = e->at.builder;
    Node *size = product_of(builder, lengths, count);
    if (count < 2) return size;
    Node *rough = build_constant(builder, FB_F64, (Scalar){.f = 1});
    for (int i = 0; i < count; i++)
        rough = build_binary(builder, OP_MUL, rough, build_convert(builder, FB_F64, unchecked(lengths[i])));
    Node *ok = build_binary(builder, OP_LT, rough, build_constant(builder, FB_F64, (Scalar){.f = 0x1p62}));
    return build_check(builder, failure_here(e, "length", "an array of {0} elements is too large"), ok, size, 1,
                       &rough);
}

BUILTIN(builtin_len) {
    const Node *array = array_argument(e, builtin, arguments[0]);
    return data(e, array->shape[arguments[1].kind == VALUE_NOTHING ? 0 : expect_axis(e, arguments[1], array->rank)]);
}

BUILTIN(builtin_size) {
    const Node *array = expect_data(e, arguments[0], "what has a size");
    return data(e, product_of(e->at.builder, array->shape, array->rank));
}

Node *checked_length(Elaborator *e, Value value) {
    Builder *builder = e->at.builder;
    if (value.kind == VALUE_TUPLE) FAIL(e, CODE_TYPE, value.span, "lengths are separate arguments, not a tuple");
    Node *length = expect_integer(e, value, "a length");
    if (length->low >= 0) return length;
    Node *ok = build_binary(builder, OP_LE, build_integer(builder, 0), length);
    return build_check(builder, failure_here(e, "length", "an array cannot have length {0}"), ok, length, 1,
                       &value.node);
}

static Value fill(Elaborator *e, Value element, const Value *lengths, int count) {
    limit_rank(e, count);
    Node *extents[FB_MAX_RANK];
    for (int i = 0; i < count; i++) extents[i] = checked_length(e, lengths[i]);
    Nest nest = {0};
    enter_axes(e, &nest, extents, count);
    return collect(e, &nest, element);
}

BUILTIN(builtin_filled) {
    return fill(e, data(e, build_constant(e->at.builder, FB_F64, (Scalar){.f = builtin->detail})), arguments, count);
}

BUILTIN(builtin_full) { return fill(e, arguments[0], arguments + 1, count - 1); }

Value rearrange(Elaborator *e, Node *array, Node *const *extents, int rank) {
    Builder *builder = e->at.builder;
    Nest nest = {0};
    Node *position = build_integer(builder, 0);
    for (int axis = 0; axis < rank; axis++) {
        if (axis > 0) position = build_binary(builder, OP_MUL, position, unchecked(extents[axis]));
        position = build_binary(builder, OP_ADD, position, enter_level(e, &nest, extents[axis]));
    }
    Node *indices[FB_MAX_RANK];
    for (int axis = array->rank - 1; axis > 0; axis--) {
        indices[axis] = build_binary(builder, OP_REM, position, array->shape[axis]);
        position = build_binary(builder, OP_QUOT, position, array->shape[axis]);
    }
    indices[0] = position;
    Node *result = nest_generate(builder, &nest, build_index(builder, array, indices));
    if (rank > 0) producer_of(result)->compound->is_reshape = true;
    return data(e, result);
}

BUILTIN(builtin_reshape) {
    Builder *builder = e->at.builder;
    Node *array = array_argument(e, builtin, arguments[0]);
    int rank = count - 1, inferred = -1;
    limit_rank(e, rank);
    Node *extents[FB_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        Value length = arguments[1 + axis];
        bool is_inferred = inferred < 0 && is_scalar(length) && length.is_flexible && is_integer(length.node, -1);
        if (is_inferred) inferred = axis;
        extents[axis] = is_inferred ? build_integer(builder, 1) : checked_length(e, length);
    }
    Node *size = checked_size(e, array->shape, array->rank);
    if (inferred >= 0)
        extents[inferred] = build_binary(builder, OP_QUOT, unchecked(size), product_of(builder, extents, rank));

    Node *new_size = checked_size(e, extents, rank);
    Node *agreed = agree(e, unchecked(size), new_size, "{0} elements cannot be reshaped to {1}");
    Node *checks[] = {size, new_size, agreed};
    for (int i = 0; i < COUNT_OF(checks); i++) extents[0] = guarded_by(builder, checks[i], extents[0]);
    return rearrange(e, array, extents, rank);
}

Node *merge_axes(Elaborator *e, Node *array, int count) {
    if (array->rank == 0)
        return build_literal(e->at.builder, array->type, 1, (Node *[]){build_integer(e->at.builder, 1)}, NODES(array));
    if (count == 1) return array;
    Node *extents[FB_MAX_RANK] = {checked_size(e, array->shape, count)};
    for (int axis = count; axis < array->rank; axis++) extents[1 + axis - count] = array->shape[axis];
    return rearrange(e, array, extents, 1 + array->rank - count).node;
}

static Value flatten_parts(Elaborator *e, const Builtin *builtin, Value tuple) {
    Values parts = leaves_of(e, tuple, "a part of what is flattened");
    FbType type = mix_types(e, parts.items, parts.count).type;
    for (int i = 0; i < parts.count; i++) {
        Node *part = coerce(e, parts.items[i], type, "this part").node;
        parts.items[i] = data(e, merge_axes(e, part, part->rank));
    }
    return builtin_concat(e, builtin, parts.items, parts.count);
}

BUILTIN(builtin_flatten) {
    if (arguments[0].kind == VALUE_TUPLE) return flatten_parts(e, builtin, arguments[0]);
    Node *array = array_argument(e, builtin, arguments[0]);
    return data(e, merge_axes(e, array, array->rank));
}

BUILTIN(builtin_transpose) {
    Node *array = array_argument(e, builtin, arguments[0]);
    Nest nest = {0};
    Node *indices[FB_MAX_RANK];
    for (int axis = array->rank - 1; axis >= 0; axis--) indices[axis] = enter_level(e, &nest, array->shape[axis]);
    return data(e, nest_generate(e->at.builder, &nest, build_index(e->at.builder, array, indices)));
}

BUILTIN(builtin_reverse) {
    Builder *builder = e->at.builder;
    Node *array = array_argument(e, builtin, arguments[0]);
    Node *last = build_binary(builder, OP_SUB, array->shape[0], build_integer(builder, 1));
    Nest nest = {0};
    enter_axes(e, &nest, array->shape, array->rank);
    Nest mirrored = nest;
    mirrored.indices[0] = build_binary(builder, OP_SUB, last, nest.indices[0]);
    return data(e, nest_generate(builder, &nest, read_aligned(e, array, &mirrored)));
}

typedef struct {
    Node *first, *second;
    const Nest *nest;
} Joint;

static Value read_first(Elaborator *e, const void *context) {
    const Joint *joint = context;
    return data(e, read_aligned(e, joint->first, joint->nest));
}

static Value read_second(Elaborator *e, const void *context) {
    const Joint *joint = context;
    Nest shifted = *joint->nest;
    shifted.indices[0] = build_binary(e->at.builder, OP_SUB, shifted.indices[0], joint->first->shape[0]);
    return data(e, read_aligned(e, joint->second, &shifted));
}

static Node *join(Elaborator *e, Node *first, Node *second) {
    if (is_integer(second->shape[0], 0) && first->rank == 1) return first;
    Builder *builder = e->at.builder;
    Node *total = build_binary(builder, OP_ADD, first->shape[0], second->shape[0]);
    Node *extents[FB_MAX_RANK] = {build_difference(builder, total, build_integer(builder, 0))};
    if (second->shape[0]->high > 0 && first->shape[0]->high > INT64_MAX - second->shape[0]->high) {
        Node *ok = build_binary(builder, OP_LE, build_integer(builder, 0), extents[0]);
        extents[0] = build_check(builder, failure_here(e, "length", "an array of {0} + {1} rows is too large"), ok,
                                 extents[0], 2, (Node *[]){first->shape[0], second->shape[0]});
    }
    for (int axis = 1; axis < first->rank; axis++)
        extents[axis] = agree(e, first->shape[axis], second->shape[axis], "the rows' lengths differ: {0} and {1}");
    Nest nest = {0};
    enter_axes(e, &nest, extents, first->rank);
    Node *is_first = build_binary(builder, OP_LT, nest.indices[0], first->shape[0]);
    return nest_generate(builder, &nest,
                         branch(e, is_first, read_first, read_second, &(Joint){first, second, &nest}).node);
}

BUILTIN(builtin_concat) {
    for (int i = 0; i < count; i++) {
        const Node *part = array_argument(e, builtin, arguments[i]);
        if (part->rank != arguments[0].node->rank) {
            FAIL(e, CODE_SHAPE, arguments[i].span, "this is %s, which cannot be joined to %s", describe(arguments[i]),
                 describe(arguments[0]));
        }
    }
    FbType type = mix_types(e, arguments, count).type;
    Node *joined = coerce(e, arguments[0], type, "this array").node;
    for (int i = 1; i < count; i++) joined = join(e, joined, coerce(e, arguments[i], type, "this array").node);
    return data(e, joined);
}
