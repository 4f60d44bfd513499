// Indices, slices, gathers and masks, for reading and for assignment. Both walk the same selection: a read yields the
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

typedef enum { PICK_ONE, PICK_SLICE, PICK_GATHER, PICK_MASKED } PickKind;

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
    bool may_repeat; // some array of indices is not from a mask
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

static const char *out_of_range(const Node *array, int axis) {
    return array->rank == 1 ? "index {0} is out of range for length {1}" : OUT_OF_AXIS[axis];
}

static Node *check_index(Elaborator *e, const Node *array, int axis, Node *index, Node *as_written) {
    return check_range(e, index, as_written, array->shape[axis], out_of_range(array, axis));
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

static Pick select_gather(Elaborator *e, Selection *selection, Pick pick) {
    const Node *ids = pick.first;
    selection->may_repeat |= pick.kind == PICK_GATHER;
    Node **extents = selection->extents;
    if (selection->gather_rank == 0) {
        selection->gather_start = selection->rank;
        selection->gather_rank = ids->rank;
        for (int axis = 0; axis < ids->rank; axis++) extents[selection->rank++] = ids->shape[axis];
        return pick;
    }
    if (selection->rank != selection->gather_start + selection->gather_rank || ids->rank != selection->gather_rank)
        FAIL(e, CODE_SHAPE, pick.span, "arrays of indices must have one shape, and no slice between them");
    for (int axis = 0; axis < ids->rank; axis++) {
        Node **extent = &extents[selection->gather_start + axis];
        *extent = agree(e, *extent, ids->shape[axis], "the arrays of indices differ in length: {0} and {1}");
    }
    return pick;
}

static bool is_mask(const Subscripted *subscript) {
    return !subscript->is_slice && is_array(subscript->low.value) && subscript->low.value.node->type == FB_BOOL;
}

// A mask stands for the indices of its true elements, on as many axes as it has.
static void select_masked(Elaborator *e, Selection *selection, const Subscripted *subscript, int first) {
    Builder *builder = e->at.builder;
    Node *mask = subscript->low.value.node, *positions = keep_where(e, NULL, mask, selection->array->shape + first);
    for (int axis = 0; axis < mask->rank; axis++) {
        Nest nest = {0};
        enter_level(e, &nest, positions->shape[0]);
        Node *index = read_aligned(e, positions, &nest);
        for (int inner = mask->rank - 1; inner > axis; inner--)
            index = build_binary(builder, OP_QUOT, index, mask->shape[inner]);
        if (axis > 0) index = build_binary(builder, OP_REM, index, mask->shape[axis]);
        Pick pick = {PICK_MASKED, subscript->span, nest_generate(builder, &nest, index), NULL};
        selection->picks[first + axis] = select_gather(e, selection, pick);
    }
}

static Selection select_from(Elaborator *e, Value indexed, const Subscripted *subscripts, int count) {
    if (indexed.kind == VALUE_TUPLE) expect_data(e, indexed, "what is indexed");
    Selection selection = {.array = expect_array(e, indexed, "what is indexed")};
    const Node *array = selection.array;
    if (count > array->rank)
        FAIL(e, CODE_SHAPE, subscripts[array->rank].span, "%d indices for %s", count, describe(indexed));

    for (int axis = 0, next = 0; axis < array->rank; axis++, next++) {
        Subscripted whole = {here(e), true, {nothing(e), false}, {nothing(e), false}, {nothing(e), false}};
        const Subscripted *subscript = next < count ? &subscripts[next] : &whole;
        Value value = subscript->low.value;
        if (subscript->is_slice) {
            selection.picks[axis] = select_slice(e, &selection, subscript, array->shape[axis]);
        } else if (is_mask(subscript)) {
            if (axis + value.node->rank + count - next - 1 > array->rank)
                FAIL(e, CODE_SHAPE, subscript->span, "a mask of rank %d is too many indices for %s", value.node->rank,
                     describe(indexed));
            select_masked(e, &selection, subscript, axis);
            axis += value.node->rank - 1;
        } else if (is_array(value)) {
            if (fb_is_float(value.node->type)) value = coerce(e, value, FB_I64, "an array of indices");
            selection.picks[axis] =
                select_gather(e, &selection, (Pick){PICK_GATHER, subscript->span, value.node, NULL});
        } else {
            Node *index = position_of(e, subscript->low, array->shape[axis], NULL, "an index");
            index = check_index(e, array, axis, index, value.node);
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
            indices[axis] = pick->kind == PICK_MASKED
                                ? id
                                : check_index(e, selection->array, axis, build_convert(builder, FB_I64, id), id);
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
    Value array = evaluate(e, expr->index.array), value;
    Subscripted room[FEW];
    const Subscripted *subscripts = evaluate_subscripts(e, expr, room);
    int count = expr->index.subscripts.count;
    if (count == 1 && is_mask(subscripts) && is_array(array) && array.node->rank == subscripts->low.value.node->rank) {
        value = data(e, keep_where(e, array.node, subscripts->low.value.node, array.node->shape));
    } else {
        Selection selection = select_from(e, array, subscripts, count);
        value = read_selection(e, &selection);
    }
    value.is_flexible = array.is_flexible;
    return value;
}

static void agree_with_place(Elaborator *e, Selection *selection, Value value) {
    const Node *source = value.node;
    int missing = selection->rank - source->rank;
    if (missing < 0) {
        FAIL(e, CODE_SHAPE, value.span, "this is %s, but the place that it is assigned to has rank %d", describe(value),
             selection->rank);
    }
    for (int axis = 0; axis < source->rank; axis++) {
        Node **extent = &selection->extents[missing + axis];
        *extent = agree(e, *extent, source->shape[axis], "a place of length {0} is assigned a value of length {1}");
    }
}

static Node *write_selection(Elaborator *e, Selection *selection, Value value) {
    agree_with_place(e, selection, value);
    Nest nest = {0};
    Node *indices[FB_MAX_RANK];
    enter_selection(e, selection, &nest, indices);
    Node *element = read_aligned(e, value.node, &nest);
    return finish_writing(e->at.builder, &nest, selection->array, element, indices, !selection->may_repeat);
}

// What `a[ids] += v` adds to each element. Unless whole rows are picked, each element is a group of its own.
static Value totals_at(Elaborator *e, Selection *selection, Value value, bool picks_rows) {
    Builder *builder = e->at.builder;
    Node *array = selection->array, *indices[FB_MAX_RANK];
    Compound traits = traits_of(e, REDUCE_SUM, fb_is_float(value.node->type), nothing(e));
    agree_with_place(e, selection, value);
    Nest spreading = {0}, placing = {0}, reading = {0};
    enter_axes(e, &spreading, selection->extents, selection->rank);
    Node *term = build_convert(builder, total_type(value.node->type), read_aligned(e, value.node, &spreading));
    Node *terms = nest_generate(builder, &spreading, term);
    if (picks_rows) {
        Node *keys = merge_axes(e, selection->picks[0].first, selection->gather_rank);
        return data(e, group_rows(e, keys, merge_axes(e, terms, selection->gather_rank), array->shape[0], traits,
                                  out_of_range(array, 0)));
    }
    enter_selection(e, selection, &placing, indices);
    Node *place = row_major_position(builder, array->shape, indices, array->rank);
    Node *keys = merge_axes(e, nest_generate(builder, &placing, place), selection->rank);
    Node *totals = group_rows(e, keys, merge_axes(e, terms, terms->rank), merge_axes(e, array, array->rank)->shape[0],
                              traits, out_of_range(array, 0));
    enter_axes(e, &reading, array->shape, array->rank);
    Node *position = row_major_position(builder, array->shape, reading.indices, array->rank);
    return data(e, nest_generate(builder, &reading, build_index(builder, totals, &position)));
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
    if (which != OPERATOR_NONE && selection.may_repeat) {
        if (which != OPERATOR_ADD && which != OPERATOR_SUBTRACT)
            FAIL(e, CODE_TYPE, whole, "`%s=` takes no array of indices", operator_text(which));
        e->at.builder->span = whole;
        Value old = data(e, selection.array);
        expect_numbers(e, operator_text(which), (Value[]){old, value}, 2);
        Value totals = totals_at(e, &selection, value, target->index.subscripts.count == 1);
        assign_slot(e, slot_of(e, symbol), apply_binary(e, which, old, convert(e, totals, old.node->type)));
        return;
    }
    if (which != OPERATOR_NONE) {
        Value old = read_selection(e, &selection);
        e->at.builder->span = whole;
        value = apply_binary(e, which, old, value);
    }
    value = coerce_for_var(e, symbol, value, selection.array->type);
    assign_slot(e, slot_of(e, symbol), data(e, write_selection(e, &selection, value)));
}
