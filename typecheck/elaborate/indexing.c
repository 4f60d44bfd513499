// Indices, slices and gathers, for reading and for assignment. Both walk the same selection: a read yields the
// element that it finds, and an assignment yields a value to store there.
#include "typecheck/elaborate/elaborator.h"

// A bound or index as it was written. Its value is VALUE_NOTHING if it was left out.
typedef struct {
    Value value;
    bool from_end;
} Written;

typedef struct {
    Span span;
    bool is_slice;
    Written low, high, step;
} Subscripted;

typedef enum { PICK_ONE, PICK_SLICE, PICK_GATHER } PickKind;

typedef struct {
    PickKind kind;
    Span span;
    Node *first; // the index, the start of the slice, or the array of indices
    Node *step;
} Pick;

// Arrays of indices stand side by side and are read in step, as in NumPy; their common shape takes their place.
typedef struct {
    Node *array;
    Pick picks[FB_MAX_RANK];
    int rank;
    Node *extents[2 * FB_MAX_RANK];
    int gather_start, gather_rank;
} Selection;

static Written evaluate_written(Elaborator *e, const Expr *expr) {
    if (!expr) return (Written){nothing(e), false};
    Value value = evaluate(e, expr);
    expect_data(e, value, "an index");
    bool from_end = expr->kind == EXPR_UNARY && expr->unary.which == OPERATOR_NEGATE &&
                    expr->unary.operand->kind == EXPR_INTEGER && value.node->type == FB_I64 &&
                    value.node->constant.i < 0;
    return (Written){value, from_end};
}

static const Subscripted *evaluate_subscripts(Elaborator *e, const Expr *expr, Subscripted room[FEW]) {
    Subscripted *list =
        expr->index.subscripts.count <= FEW ? room : NEW_ARRAY(Subscripted, expr->index.subscripts.count);
    for (int i = 0; i < expr->index.subscripts.count; i++) {
        const Subscript *subscript = &expr->index.subscripts.items[i];
        list[i].span = user_span(e, subscript->span);
        list[i].is_slice = subscript->is_slice;
        list[i].low = evaluate_written(e, subscript->low);
        list[i].high = evaluate_written(e, subscript->high);
        list[i].step = evaluate_written(e, subscript->step);
    }
    return list;
}

static Node *position_of(Elaborator *e, Written written, Node *length, Node *absent, const char *what) {
    if (written.value.kind == VALUE_NOTHING) return absent;
    Node *position = expect_integer(e, written.value, what);
    return written.from_end ? build_binary(e->at.builder, OP_ADD, length, position) : position;
}

static Node *shown(Written written, Node *position) {
    return written.value.kind == VALUE_NOTHING ? position : written.value.node;
}

#define OUT_OF(axis) "index {0} is out of range for axis " #axis ", of length {1}"
static const char *const OUT_OF_AXIS[] = {OUT_OF(0), OUT_OF(1), OUT_OF(2), OUT_OF(3),
                                          OUT_OF(4), OUT_OF(5), OUT_OF(6), OUT_OF(7)};
_Static_assert(COUNT_OF(OUT_OF_AXIS) == FB_MAX_RANK, "each axis has a message");

static Node *check_index(Elaborator *e, const Node *array, int axis, Node *index, Node *as_written) {
    Builder *builder = e->at.builder;
    Node *length = array->shape[axis];
    Node *ok = build_binary(builder, OP_AND, build_binary(builder, OP_LE, build_integer(builder, 0), index),
                            build_binary(builder, OP_LT, index, length));
    if (is_integer(ok, 1)) return index;
    const char *message = array->rank == 1 ? "index {0} is out of range for length {1}" : OUT_OF_AXIS[axis];
    return build_check(builder, failure_here(e, "index", message), ok, index, 2, (Node *[]){as_written, length});
}

static Pick select_slice(Elaborator *e, Selection *selection, const Subscripted *subscript, Node *length) {
    Builder *builder = e->at.builder;
    Node *zero = build_integer(builder, 0), *one = build_integer(builder, 1);
    Node *start = position_of(e, subscript->low, length, zero, "a bound of a slice");
    Node *stop = position_of(e, subscript->high, length, length, "a bound of a slice");
    Node *step = position_of(e, (Written){subscript->step.value, false}, length, one, "the step of a slice");

    bool cancels = start != zero && may_cancel(stop);
    Node *count = cancels ? reading_start(builder, build_difference(builder, stop, start), start, stop)
                          : build_binary(builder, OP_SUB, stop, start);
    if (step != one) {
        Node *last = build_binary(builder, OP_FLOOR_DIV, build_binary(builder, OP_SUB, count, one), step);
        count = build_check(builder, failure_here(e, "index", "the step of a slice must be positive, but is {0}"),
                            build_binary(builder, OP_LT, zero, step), build_binary(builder, OP_ADD, last, one), 1,
                            &subscript->step.value.node);
    }
    if (start != zero || stop != length) {
        Node *ordered = build_binary(builder, OP_AND, build_binary(builder, OP_LE, zero, start),
                                     build_binary(builder, OP_LE, start, stop));
        Node *ok = build_binary(builder, OP_AND, ordered, build_binary(builder, OP_LE, stop, length));
        count = build_check(builder, failure_here(e, "index", "slice {0}:{1} is out of range for length {2}"), ok,
                            count, 3, (Node *[]){shown(subscript->low, start), shown(subscript->high, stop), length});
    }
    selection->extents[selection->rank++] = count;
    return (Pick){PICK_SLICE, subscript->span, start, step};
}

static Pick select_gather(Elaborator *e, Selection *selection, const Subscripted *subscript) {
    Node *ids = subscript->low.value.node;
    if (ids->type == FB_BOOL) unsupported(e, subscript->span, "indexing by a mask");
    if (fb_is_float(ids->type)) ids = coerce(e, subscript->low.value, FB_I64, "an array of indices").node;

    Node **extents = selection->extents;
    if (selection->gather_rank == 0) {
        selection->gather_start = selection->rank;
        selection->gather_rank = ids->rank;
        for (int axis = 0; axis < ids->rank; axis++) extents[selection->rank++] = ids->shape[axis];
        return (Pick){PICK_GATHER, subscript->span, ids, NULL};
    }
    if (selection->rank != selection->gather_start + selection->gather_rank || ids->rank != selection->gather_rank)
        FAIL(e, CODE_SHAPE, subscript->span, "arrays of indices must have one shape, and no slice between them");
    for (int axis = 0; axis < ids->rank; axis++) {
        Node **extent = &extents[selection->gather_start + axis];
        *extent = agree(e, *extent, ids->shape[axis], "the arrays of indices differ in length: {0} and {1}");
    }
    return (Pick){PICK_GATHER, subscript->span, ids, NULL};
}

static Selection select_from(Elaborator *e, Value indexed, const Subscripted *subscripts, int count) {
    if (indexed.kind == VALUE_TUPLE) expect_data(e, indexed, "what is indexed");
    Selection selection = {.array = expect_array(e, indexed, "what is indexed")};
    const Node *array = selection.array;
    if (count > array->rank)
        FAIL(e, CODE_SHAPE, subscripts[array->rank].span, "%d indices for %s", count, describe(indexed));

    for (int axis = 0; axis < array->rank; axis++) {
        Subscripted whole = {here(e), true, {nothing(e), false}, {nothing(e), false}, {nothing(e), false}};
        const Subscripted *subscript = axis < count ? &subscripts[axis] : &whole;
        if (subscript->is_slice) {
            selection.picks[axis] = select_slice(e, &selection, subscript, array->shape[axis]);
        } else if (is_array(subscript->low.value)) {
            selection.picks[axis] = select_gather(e, &selection, subscript);
        } else {
            Node *index = position_of(e, subscript->low, array->shape[axis], NULL, "an index");
            index = check_index(e, array, axis, index, subscript->low.value.node);
            selection.picks[axis] = (Pick){PICK_ONE, subscript->span, index, NULL};
        }
    }
    return selection;
}

// Opens a level for each axis of the selection, and gives the indices of the element that they reach.
static void enter_selection(Elaborator *e, const Selection *selection, Nest *nest, Node **indices) {
    Builder *builder = e->at.builder;
    for (int axis = 0; axis < selection->array->rank; axis++) {
        const Pick *pick = &selection->picks[axis];
        if (pick->kind == PICK_ONE) {
            indices[axis] = pick->first;
        } else if (pick->kind == PICK_SLICE) {
            Node *offset =
                build_binary(builder, OP_MUL, enter_level(e, nest, selection->extents[nest->depth]), pick->step);
            indices[axis] = build_binary(builder, OP_ADD, pick->first, offset);
        } else {
            if (nest->depth == selection->gather_start)
                enter_axes(e, nest, selection->extents + nest->depth, selection->gather_rank);
            Node *id = read_aligned(e, pick->first, nest);
            indices[axis] = check_index(e, selection->array, axis, build_convert(builder, FB_I64, id), id);
        }
    }
}

static Value read_selection(Elaborator *e, const Selection *selection) {
    Nest nest = {0};
    Node *indices[FB_MAX_RANK];
    enter_selection(e, selection, &nest, indices);
    return data(e, nest_generate(e->at.builder, &nest, build_index(e->at.builder, selection->array, indices)));
}

Value evaluate_index(Elaborator *e, const Expr *expr) {
    Value array = evaluate(e, expr->index.array);
    Subscripted room[FEW];
    Selection selection = select_from(e, array, evaluate_subscripts(e, expr, room), expr->index.subscripts.count);
    Value value = read_selection(e, &selection);
    value.is_flexible = array.is_flexible;
    return value;
}

static Node *write_selection(Elaborator *e, Selection *selection, Value value) {
    Node *source = value.node;
    int missing = selection->rank - source->rank;
    if (missing < 0) {
        FAIL(e, CODE_SHAPE, value.span, "this is %s, but the place that it is assigned to has rank %d", describe(value),
             selection->rank);
    }
    for (int axis = 0; axis < source->rank; axis++) {
        Node **extent = &selection->extents[missing + axis];
        *extent = agree(e, *extent, source->shape[axis], "a place of length {0} is assigned a value of length {1}");
    }

    Nest nest = {0};
    Node *yielded[1 + FB_MAX_RANK];
    enter_selection(e, selection, &nest, yielded + 1);
    if (nest.depth == 0) return build_store(e->at.builder, selection->array, source, yielded + 1);
    yielded[0] = read_aligned(e, source, &nest);
    return nest_finish(e->at.builder, &nest, OP_SCATTER, (Nodes){.items = yielded, .count = 1 + selection->array->rank},
                       selection->array, &(Compound){.is_distinct = selection->gather_rank == 0});
}

void execute_update(Elaborator *e, const Statement *statement) {
    const Expr *target = statement->update.target;
    const Symbol *symbol = target->index.array->name.symbol;
    Subscripted room[FEW];
    const Subscripted *subscripts = evaluate_subscripts(e, target, room);
    Value value = evaluate(e, statement->update.value);
    if (!is_assignable(e, symbol)) return;

    // The var is read last, since a block in the subscripts or the value may have assigned it.
    Span whole = here(e);
    e->at.builder->span = user_span(e, target->span);
    Selection selection = select_from(e, read_symbol(e, symbol), subscripts, target->index.subscripts.count);
    Operator which = statement->update.which;
    if (which != OPERATOR_NONE) {
        if (selection.gather_rank && (which == OPERATOR_ADD || which == OPERATOR_SUBTRACT))
            unsupported(e, whole, format("`%s=` at an array of indices", operator_text(which)));
        if (selection.gather_rank) FAIL(e, CODE_TYPE, whole, "`%s=` takes no array of indices", operator_text(which));
        Value old = read_selection(e, &selection);
        e->at.builder->span = whole;
        value = apply_binary(e, which, old, value);
    }
    value = coerce_for_var(e, symbol, value, selection.array->type);
    assign_slot(e, slot_of(e, symbol), data(e, write_selection(e, &selection, value)));
}
