// Scans, sorts and `@`: the operations that work on stored arrays.
#include "typecheck/elaborate/builtins.h"

// Without `axis:` a scan takes the elements in row-major order, and gives a vector.
BUILTIN(builtin_scan) {
    Reduction reduction = (Reduction)builtin->detail;
    bool accumulates = reduction == REDUCE_SUM || reduction == REDUCE_PRODUCT;
    if (accumulates) expect_numbers(e, builtin->name, arguments, 1);
    Node *array = expect_data(e, arguments[0], format("the argument of `%s`", builtin->name));
    FbType type = accumulates ? total_type(array->type) : array->type;
    Compound traits =
        traits_of(e, reduction, accumulates && fb_is_float(type), accumulates ? arguments[1] : nothing(e));

    // Scans in registers are written for elements of four and eight bytes.
    Node *vector = convert(e, data(e, merge_axes(e, array, array->rank)), fb_type_size(type) < 4 ? FB_I32 : type).node;
    return convert(e, data(e, build_bulk(e->at.builder, OP_SCAN, vector->shape[0], vector, NULL, traits)), type);
}

BUILTIN(builtin_sort) {
    Node *vector = arguments[0].node;
    return data(e, build_bulk(e->at.builder, (Op)builtin->detail, vector->shape[0], vector, NULL, (Compound){0}));
}

Value multiply_matrices(Elaborator *e, const Value *operands) {
    FbType type = mix_types(e, operands, 2).type;
    Node *factors[2];
    for (int i = 0; i < 2; i++) {
        int rank = operands[i].node->rank;
        if (rank < 1 || rank > 2) {
            Diagnostic *error = complain(e, CODE_SHAPE, operands[i].span,
                                         "`@` needs matrices or vectors, but this is %s", describe(operands[i]));
            diagnostic_help(error, "%s",
                            rank ? "multiply a stack of matrices with a comprehension: `[m @ b for m in a]`"
                                 : "`*` multiplies by a scalar");
            abandon(e);
        }
        factors[i] = convert(e, coerce(e, operands[i], type, "this"), total_type(type)).node;
    }
    Node *length = agree(e, factors[0]->shape[factors[0]->rank - 1], factors[1]->shape[0],
                         "the inner lengths of `@` differ: {0} and {1}");
    return data(e, build_bulk(e->at.builder, OP_MATMUL, length, factors[0], factors[1],
                              traits_of(e, REDUCE_SUM, fb_is_float(type), nothing(e))));
}
