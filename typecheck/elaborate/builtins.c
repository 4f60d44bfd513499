// The functions that are primitives of the graph, and the elementwise ones among them. The rest of the library is in
// prelude/.
#include "typecheck/elaborate/builtins.h"

static BUILTIN(on_numbers) {
    expect_numbers(e, builtin->name, arguments, count);
    return map_operation(e, (Op)builtin->detail, mix_types(e, arguments, count), arguments);
}

static BUILTIN(on_floats) {
    expect_numbers(e, builtin->name, arguments, count);
    return map_operation(e, (Op)builtin->detail, mix_as_floats(e, arguments, count), arguments);
}

static BUILTIN(builtin_select) {
    if (expect_data(e, arguments[0], "the condition of `select`")->type != FB_BOOL) {
        FAIL(e, CODE_TYPE, arguments[0].span, "the condition of `%s` must be bool, but this is %s", builtin->name,
             describe(arguments[0]));
    }
    return map_operation(e, OP_SELECT, mix_types(e, arguments + 1, count - 1), arguments);
}

static Value bitcast_element(Elaborator *e, const Value *elements, const void *type) {
    return data(e, build_scalar(e->at.builder, OP_BITCAST, *(const FbType *)type, (Node *[3]){elements[0].node}));
}

// The bits of a NaN are whatever the processor made, so only the prelude may see them.
static BUILTIN(builtin_raw_bits) {
    expect_numbers(e, builtin->name, arguments, count);
    FbType type = arguments[0].node->type == FB_F32 ? FB_U32 : FB_U64;
    return map_elements(e, arguments, 1, bitcast_element, &type);
}

static BUILTIN(builtin_from_bits) {
    expect_numbers(e, builtin->name, arguments, count);
    Value bits = arguments[0].is_flexible ? coerce(e, arguments[0], FB_U64, "the bits of a float") : arguments[0];
    if (bits.node->type != FB_U32 && bits.node->type != FB_U64)
        FAIL(e, CODE_TYPE, bits.span, "`from_bits` needs u32 or u64, but this is %s", describe(bits));
    FbType type = bits.node->type == FB_U32 ? FB_F32 : FB_F64;
    return map_elements(e, &bits, 1, bitcast_element, &type);
}

static BUILTIN(builtin_workers) { return data(e, build_workers_call(e->at.builder)); }

static BUILTIN(builtin_world) { return data(e, build_world(e->at.builder, (Op)builtin->detail)); }

static const Builtin BUILTINS[] = {
    {"_absent", NULL, {NULL}, 0, 0, false}, // the default of a prelude parameter that is only passed on
    {"len", builtin_len, {"x", "axis"}, 1, 0, false},
    {"_size", builtin_size, {"x"}, 1, 0, false},
    {"zeros", builtin_filled, {"n"}, 1, 0, true},
    {"ones", builtin_filled, {"n"}, 1, 1, true},
    {"full", builtin_full, {"value", "n"}, 2, 0, true},
    {"reshape", builtin_reshape, {"x", "n"}, 2, 0, true},
    {"flatten", builtin_flatten, {"x"}, 1, 0, false},
    {"transpose", builtin_transpose, {"x"}, 1, 0, false},
    {"reverse", builtin_reverse, {"x"}, 1, 0, false},
    {"concat", builtin_concat, {"a", "b"}, 2, 0, true},
    {"abs", on_numbers, {"x"}, 1, OP_ABS, false},
    {"minimum", on_numbers, {"a", "b"}, 2, OP_MIN, false},
    {"maximum", on_numbers, {"a", "b"}, 2, OP_MAX, false},
    {"sqrt", on_floats, {"x"}, 1, OP_SQRT, false},
    {"fma", on_floats, {"a", "b", "c"}, 3, OP_FMA, false},
    {"floor", on_floats, {"x"}, 1, OP_FLOOR, false},
    {"ceil", on_floats, {"x"}, 1, OP_CEIL, false},
    {"trunc", on_floats, {"x"}, 1, OP_TRUNC, false},
    {"round", on_floats, {"x"}, 1, OP_ROUND, false},
    {"select", builtin_select, {"c", "a", "b"}, 3, 0, false},
    {"_raw_bits", builtin_raw_bits, {"x"}, 1, 0, false},
    {"from_bits", builtin_from_bits, {"x"}, 1, 0, false},
    {"sum", builtin_accumulate, {"x", "order"}, 1, REDUCE_SUM, false},
    {"prod", builtin_accumulate, {"x", "order"}, 1, REDUCE_PRODUCT, false},
    {"min", builtin_extreme, {"x"}, 1, REDUCE_MIN, false},
    {"max", builtin_extreme, {"x"}, 1, REDUCE_MAX, false},
    {"argmin", builtin_extreme, {"x"}, 1, REDUCE_ARGMIN, false},
    {"argmax", builtin_extreme, {"x"}, 1, REDUCE_ARGMAX, false},
    {"all", builtin_tally, {"x"}, 1, REDUCE_MIN, false},
    {"any", builtin_tally, {"x"}, 1, REDUCE_MAX, false},
    {"count", builtin_tally, {"x"}, 1, REDUCE_SUM, false},
    {"fsum", builtin_true_sum, {"x"}, 1, REDUCE_FSUM, false},
    {"fmean", builtin_true_sum, {"x"}, 1, REDUCE_FMEAN, false},
    {"fdot", builtin_true_dot, {"x", "y", "axis"}, 2, 0, false},
    {"cumsum", builtin_scan, {"x", "order"}, 1, REDUCE_SUM, false},
    {"cumprod", builtin_scan, {"x", "order"}, 1, REDUCE_PRODUCT, false},
    {"cummin", builtin_scan, {"x"}, 1, REDUCE_MIN, false},
    {"cummax", builtin_scan, {"x"}, 1, REDUCE_MAX, false},
    {"sum_by", builtin_group, {"keys", "values", "k", "order"}, 3, REDUCE_SUM, false},
    {"fsum_by", builtin_group, {"keys", "values", "k"}, 3, REDUCE_FSUM, false},
    {"min_by", builtin_group, {"keys", "values", "k"}, 3, REDUCE_MIN, false},
    {"max_by", builtin_group, {"keys", "values", "k"}, 3, REDUCE_MAX, false},
    {"count_by", builtin_count_by, {"keys", "k"}, 2, 0, false},
    {"_sort", builtin_sort, {"x"}, 1, OP_SORT, false},
    {"_argsort", builtin_sort, {"x"}, 1, OP_ARGSORT, false},
    {"_is_given", builtin_is_given, {"argument"}, 0, 0, false},
    {"_is_vector", builtin_is_vector, {"x"}, 1, 0, false},
    {"_require", builtin_require, {"ok", "value", "code", "message", "shown"}, 4, 0, true},
    {"_integer", builtin_integer, {"x", "what"}, 2, 0, false},
    {"_length", builtin_length, {"n"}, 1, 0, false},
    {"_elements", builtin_elements, {"x"}, 1, 0, false},
    {"_seed", builtin_seed, {"seed"}, 1, 0, false},
    {"_each", builtin_each, {"f", "x"}, 2, 0, false},
    {"_rows", builtin_rows, {"x"}, 1, 0, false},
    {"_row", builtin_row, {"x", "i"}, 2, 0, false},
    {"_as_row", builtin_as_row, {"value", "x", "what"}, 3, 0, false},
    {"_with_row", builtin_with_row, {"x", "i", "row"}, 3, 0, false},
    {"_with_rows", builtin_with_rows, {"x", "start", "step", "rows"}, 4, 0, false},
    {"_reduce_chunk", builtin_chunk, {"rows", "dial"}, 1, false, false},
    {"_scan_chunk", builtin_chunk, {"rows", "dial"}, 1, true, false},
    {"_is_probed", builtin_is_probed, {"dial"}, 0, 0, false},
    {"_probe", builtin_probe, {"serial", "tree", "x"}, 3, 0, false},
    {"grad", builtin_gradient, {"f", "x", "soft", "temperature"}, 2, false, false},
    {"value_and_grad", builtin_gradient, {"f", "x", "soft", "temperature"}, 2, true, false},
    {"stop_grad", builtin_stop_grad, {"v"}, 1, 0, false},
    {"with_slope", builtin_with_slope, {"y", "x", "d"}, 3, 0, false},
    {"date", builtin_date, {"text"}, 1, 0, false},
    {"workers", builtin_workers, {NULL}, 0, 0, false},
    {"clock", builtin_world, {NULL}, 0, OP_CLOCK, false},
    {"entropy", builtin_world, {NULL}, 0, OP_ENTROPY, false},
};

BuiltinNames builtin_names(void) {
    VECTOR(const char *) names = {0};
    for (int i = 0; i < COUNT_OF(BUILTINS); i++) PUSH(names, BUILTINS[i].name);
    return (BuiltinNames){names.items, names.count};
}

Value builtin_value(Elaborator *e, int position) {
    if (!BUILTINS[position].apply) return nothing(e);
    return (Value){.kind = VALUE_BUILTIN, .span = here(e), .builtin = &BUILTINS[position]};
}
