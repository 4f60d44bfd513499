// Small builtins that only the prelude sees, with which it checks its arguments.
#include "typecheck/elaborate/builtins.h"

BUILTIN(builtin_is_given) { return static_bool(e, arguments[0].kind != VALUE_NOTHING); }

BUILTIN(builtin_is_vector) { return static_bool(e, is_array(arguments[0]) && arguments[0].node->rank == 1); }

// `_require(ok, value, code, message, shown...)` gives `value`, behind a check. One that types decide is an error.
BUILTIN(builtin_require) {
    if (arguments[0].is_static && !arguments[0].node->constant.i)
        FAIL(e, CODE_TYPE, here(e), "%s", arguments[3].string);
    Nodes shown = {0};
    for (int i = 4; i < count && arguments[i].kind == VALUE_DATA; i++) PUSH(shown, arguments[i].node);
    const Failure *failure = failure_here(e, arguments[2].string, arguments[3].string);
    return data(e, build_check(e->at.builder, failure, arguments[0].node, arguments[1].node, shown.count, shown.items));
}

BUILTIN(builtin_integer) { return data(e, expect_integer(e, arguments[0], arguments[1].string)); }

BUILTIN(builtin_length) { return data(e, checked_length(e, arguments[0])); }

// The elements of a scalar or an array, as a vector.
BUILTIN(builtin_elements) {
    Node *array = expect_data(e, arguments[0], format("the argument of `%s`", user_name(e, builtin->name)));
    return data(e, merge_axes(e, array, array->rank));
}

// Gives (seed, stream) as two u64. A seed by itself has stream 0.
BUILTIN(builtin_seed) {
    Value given = arguments[0], pair = tuple_of(e, 2);
    bool is_pair = given.kind == VALUE_TUPLE && given.parts.count == 2;
    Value parts[] = {is_pair ? given.parts.items[0] : given,
                     is_pair ? given.parts.items[1] : data(e, build_integer(e->at.builder, 0))};
    for (int i = 0; i < 2; i++)
        pair.parts.items[i] =
            data(e, build_convert(e->at.builder, FB_U64, expect_integer(e, parts[i], i ? "a stream" : "a seed")));
    return pair;
}

static Value call_on_element(Elaborator *e, const Value *elements, const void *function) {
    return settle(call_with(e, *(const Value *)function, elements, 1));
}

// `_each(f, x)` applies a function that may read other values to each number of a scalar or an array.
BUILTIN(builtin_each) {
    expect_numbers(e, builtin->name, arguments + 1, 1);
    return map_elements(e, arguments + 1, 1, call_on_element, arguments);
}
