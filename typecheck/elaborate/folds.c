// What the prelude's `reduce` is built from: rows of an array or of a tuple of arrays, the order-sensitive choice of
// how many to combine at a time, and the probe that compares two orders for `verify`.
#include "typecheck/elaborate/elaborator.h"

#include <float.h>
#include <string.h>

BUILTIN(builtin_rows) {
    (void)builtin, (void)count;
    return data(e, row_count(e, arguments[0], "what is reduced"));
}

BUILTIN(builtin_some_rows) {
    (void)builtin, (void)count;
    Builder *builder = e->at.builder;
    Node *rows = arguments[0].node, *ok = build_binary(builder, OP_LT, build_integer(builder, 0), unchecked(rows));
    const Failure *failure = failure_here(e, "length", "`reduce` of an empty array, with no `empty:` value");
    return data(e, build_check(builder, failure, ok, rows, 0, NULL));
}

BUILTIN(builtin_row) {
    (void)builtin, (void)count;
    return walk_element(e, &(Walk){.rows = arguments[0]}, arguments[1].node);
}

// `_as_row(value, x, what)` gives the value the types of x's rows.
BUILTIN(builtin_as_row) {
    (void)builtin, (void)count;
    Value value = arguments[0], rows = arguments[1];
    const char *what = arguments[2].string;
    if (!same_structure(e, value, rows)) {
        FAIL(e, CODE_TYPE, value.span, "%s must be like a row of %s, but this is %s", what, describe(rows),
             describe(value));
    }
    Values parts = leaves_of(e, value, what), arrays = leaves_of(e, rows, what);
    for (int i = 0; i < parts.count; i++) {
        const Node *array = arrays.items[i].node;
        if (parts.items[i].node->rank != array->rank - 1) {
            FAIL(e, CODE_TYPE, parts.items[i].span, "%s must be like a row of %s, but this is %s", what,
                 describe(arrays.items[i]), describe(parts.items[i]));
        }
        parts.items[i] = coerce(e, parts.items[i], array->type, what);
    }
    return with_leaves(e, value, parts.items);
}

BUILTIN(builtin_group_size) {
    (void)builtin, (void)count;
    return data(e, build_group_size(e->at.builder, arguments[0].node, arguments[1].node, is_dialled(e, arguments[2])));
}

BUILTIN(builtin_is_given) {
    (void)builtin, (void)count;
    return static_bool(e, arguments[0].kind != VALUE_NOTHING);
}

// An imported file is read anew for each elaboration, so sources are compared by path.
static bool is_listed(Spans spans, Span span) {
    for (int i = 0; i < spans.count; i++)
        if (spans.items[i].begin == span.begin && strcmp(spans.items[i].source->path, span.source->path) == 0)
            return true;
    return false;
}

// A dialled reduce is never regrouped, so there is nothing to warn of.
BUILTIN(builtin_is_probed) {
    (void)builtin, (void)count;
    if (!e->unprobed || e->at.imported || is_dialled(e, arguments[0]) || is_listed(*e->unprobed, here(e)))
        return static_bool(e, false);
    if (!is_listed(e->result.probed, here(e))) PUSH(e->result.probed, here(e));
    return static_bool(e, true);
}

// `_probe(serial, tree, x)` fails if the two results are too far apart for rounding to explain.
BUILTIN(builtin_probe) {
    (void)builtin, (void)count;
    Builder *builder = e->at.builder;
    Values serial = leaves_of(e, arguments[0], ""), tree = leaves_of(e, arguments[1], ""),
           rows = leaves_of(e, arguments[2], "");
    for (int i = 0; i < serial.count; i++) {
        FbType type = serial.items[i].node->type;
        Value compared[] = {
            serial.items[i], tree.items[i], rows.items[i],
            data(e, build_constant(builder, FB_F64, (Scalar){.f = type == FB_F32 ? FLT_EPSILON : DBL_EPSILON}))};
        Node *ok = (fb_is_float(type) ? call_prelude(e, "_are_close", compared, 4)
                                      : call_prelude(e, "_are_equal", compared, 2))
                       .node;

        bool is_shown = is_scalar(serial.items[i]);
        Failure failure =
            *failure_here(e, code_name(CODE_REGROUPING),
                          is_shown ? "this `reduce` gives {0} in the serial order but {1} in the tree order"
                                   : "this `reduce` gives far different arrays in the serial and tree orders");
        failure.is_assert = true;
        build_check(builder, duplicate(&failure, sizeof failure), ok, build_integer(builder, 0), is_shown ? 2 : 0,
                    (Node *[]){serial.items[i].node, tree.items[i].node});
    }
    return arguments[0];
}
