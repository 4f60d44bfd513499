// What the prelude's `reduce` and `scan` are built from: rows of an array or of a tuple of arrays, the order-sensitive
// choice of how many to combine at a time, and the probe that compares two orders for `verify`.
#include "typecheck/elaborate/builtins.h"

#include <float.h>
#include <string.h>

BUILTIN(builtin_rows) {
    return data(e, row_count(e, arguments[0], format("the second argument of `%s`", user_name(e, builtin->name))));
}

BUILTIN(builtin_row) { return walk_element(e, &(Walk){.rows = arguments[0]}, arguments[1].node); }

static Value with_row_shape(Elaborator *e, Value part, const Node *array, const char *what) {
    Node *extents[FB_MAX_RANK];
    bool is_known = true;
    for (int axis = 0; axis < part.node->rank; axis++) {
        is_known &= part.node->shape[axis] == array->shape[1 + axis];
        extents[axis] = agree(e, array->shape[1 + axis], part.node->shape[axis],
                              format("a row has length {0}, but %s has length {1}", what));
    }
    if (is_known) return part;
    Nest nest = {0};
    enter_axes(e, &nest, extents, part.node->rank);
    return data(e, nest_generate(e->at.builder, &nest, read_aligned(e, part.node, &nest)));
}

// `_as_row(value, x, what)` gives the value the types and shapes of x's rows.
BUILTIN(builtin_as_row) {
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
        parts.items[i] = with_row_shape(e, coerce(e, parts.items[i], array->type, what), array, what);
    }
    return with_leaves(e, value, parts.items);
}

// Writes the rows of `rows` over those of `array` from `start` on, `step` apart; or with no step, one row at `start`.
static Value with_rows(Elaborator *e, Value array, Node *start, Node *step, Value rows) {
    Builder *builder = e->at.builder;
    Values targets = leaves_of(e, array, ""), sources = leaves_of(e, rows, "");
    for (int i = 0; i < targets.count; i++) {
        Node *target = targets.items[i].node, *source = sources.items[i].node;
        Nest nest = {0};
        enter_axes(e, &nest, source->shape, source->rank);
        Node *element = read_aligned(e, source, &nest), *indices[FB_MAX_RANK] = {start};
        if (step)
            indices[0] = build_binary(builder, OP_ADD, start, build_binary(builder, OP_MUL, nest.indices[0], step));
        for (int axis = 1; axis < target->rank; axis++) indices[axis] = nest.indices[axis - !step];
        targets.items[i] = data(e, finish_writing(builder, &nest, target, element, indices, true));
    }
    return with_leaves(e, array, targets.items);
}

BUILTIN(builtin_with_row) { return with_rows(e, arguments[0], arguments[1].node, NULL, arguments[2]); }

BUILTIN(builtin_with_rows) { return with_rows(e, arguments[0], arguments[1].node, arguments[2].node, arguments[3]); }

BUILTIN(builtin_chunk) {
    Compound traits = traits_of(e, REDUCE_SUM, true, arguments[1]);
    traits.is_scan = builtin->detail;
    return data(e, build_chunk(e->at.builder, arguments[0].node, traits));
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
    if (!e->unprobed || e->at.imported || is_dialled(e, arguments[0]) || is_listed(*e->unprobed, here(e)))
        return static_bool(e, false);
    if (!is_listed(e->result.probed, here(e))) PUSH(e->result.probed, here(e));
    return static_bool(e, true);
}

// `_probe(serial, tree, x)` fails if the two results are too far apart for rounding to explain.
BUILTIN(builtin_probe) {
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
        Failure *failure =
            failure_here(e, code_name(CODE_REGROUPING),
                         is_shown ? "this `reduce` gives {0} in the serial order but {1} in the tree order"
                                  : "this `reduce` gives far different arrays in the serial and tree orders");
        failure->is_assert = true;
        build_check(builder, failure, ok, build_integer(builder, 0), is_shown ? 2 : 0,
                    (Node *[]){serial.items[i].node, tree.items[i].node});
    }
    return arguments[0];
}
