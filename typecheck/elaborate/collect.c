// Arrays made from their elements: comprehensions and literals.
//
// An element may itself be an array, whose lengths then become the result's inner lengths. Those must be known outside
// the nest, so they are lifted out of it (lift.c); one that really depends on the index makes the generate ragged, to
// be checked as it runs.
#include "typecheck/elaborate/elaborator.h"

typedef struct {
    Node *element;
    Node *inner[FB_MAX_RANK]; // NULL where ragged
} Part;

static bool share_a_shape(const Part *parts, int count) {
    for (int i = 0; i < count; i++) {
        if (parts[i].element->rank != parts[0].element->rank) return false;
        for (int axis = 0; axis < parts[i].element->rank; axis++)
            if (!parts[i].inner[axis] || parts[i].inner[axis] != parts[0].inner[axis]) return false;
    }
    return true;
}

// Finishes a nest that has one level if it is ragged.
static Value finish_parts(Elaborator *e, Nest *nest, Value element, Part *parts, int count) {
    Builder *builder = e->at.builder;
    Nodes yielded = {0};
    for (int i = 0; i < count; i++) PUSH(yielded, parts[i].element);
    for (int i = 0; i < count; i++)
        for (int axis = 0; axis < parts[i].element->rank; axis++)
            if (!parts[i].inner[axis]) PUSH(yielded, parts[i].element->shape[axis]);

    Compound traits = {.ragged_count = yielded.count - count};
    if (traits.ragged_count) {
        traits.ragged = failure_here(e, "length",
                                     "the result is not rectangular: element {0} has length {1}, but the "
                                     "first has length {2}");
    }
    Node *generate = nest_finish(builder, nest, OP_GENERATE, yielded, (Nodes){0}, &traits);
    take_steps(e, generate->compound->captures.count);

    Value *leaves = NEW_ARRAY(Value, count);
    for (int i = 0; i < count; i++) {
        Node *shape[FB_MAX_RANK];
        int rank = nest->depth + parts[i].element->rank;
        for (int axis = 0; axis < rank; axis++)
            shape[axis] =
                axis < nest->depth ? unchecked(nest->levels[axis]->bound) : parts[i].inner[axis - nest->depth];
        leaves[i] = data(e, build_result(builder, generate, parts[i].element->type, rank, shape));
    }
    for (int i = 0; i < count; i++) {
        for (int axis = 0; axis < leaves[i].node->rank; axis++) {
            Node **length = &leaves[i].node->shape[axis];
            if (*length) continue;
            *length = build_result(builder, generate, FB_I64, 0, NULL);
            (*length)->low = 0;
        }
    }
    return with_leaves(e, element, leaves);
}

// Makes the last level a generate of its own, inside the others.
static Value collect_by_levels(Elaborator *e, Nest *nest, Value element) {
    int last = --nest->depth;
    Nest inner = {.depth = 1, .levels = {nest->levels[last]}, .indices = {nest->indices[last]}};
    return collect(e, nest, collect(e, &inner, element));
}

Value collect(Elaborator *e, Nest *nest, Value element) {
    if (nest->depth == 0) return element;
    if (is_scalar(element)) {
        Node *array = nest_generate(e->at.builder, nest, element.node);
        take_steps(e, producer_of(array)->compound->captures.count);
        return data(e, array);
    }

    Values leaves = leaves_of(e, element, "an element of an array");
    Part *parts = NEW_ARRAY(Part, leaves.count);
    bool is_ragged = false;
    Map lifted = {0};
    for (int i = 0; i < leaves.count; i++) {
        Node *node = parts[i].element = leaves.items[i].node;
        limit_rank(e, nest->depth + node->rank);
        for (int axis = 0; axis < node->rank; axis++) {
            Node *known = map_get(&lifted, node->shape[axis]);
            parts[i].inner[axis] = known ? known : lift_length(e, nest, node->shape[axis]);
            if (leaves.count > 1) map_put(&lifted, node->shape[axis], parts[i].inner[axis]);
            is_ragged |= !parts[i].inner[axis];
        }
    }
    if (is_ragged && nest->depth > 1) return collect_by_levels(e, nest, element);

    // Inner axes become levels where they can, so that the nest yields scalars and can be fused.
    if (share_a_shape(parts, leaves.count)) {
        enter_axes(e, nest, parts[0].inner, parts[0].element->rank);
        for (int i = 0; i < leaves.count; i++) parts[i].element = read_aligned(e, parts[i].element, nest);
    }
    return finish_parts(e, nest, element, parts, leaves.count);
}

// Under a gradient, clauses share a nest where they can, so that a value read across them all has one sum.
static Value evaluate_clauses(Elaborator *e, const Expr *expr, int first, Nest *outer) {
    if (first == expr->comprehension.clauses.count) return collect(e, outer, evaluate(e, expr->comprehension.body));
    limit_rank(e, first + 1);
    const Clause *clause = &expr->comprehension.clauses.items[first];
    Walk walk = evaluate_walk(e, clause->over);
    bool is_shared = outer->depth == 0 || (e->at.is_differentiated && is_outside(walk.count, outer->levels[0]));
    Nest own = {0}, *nest = is_shared ? outer : &own;
    bind_symbol(e, clause->name.symbol, walk_element(e, &walk, enter_level(e, nest, walk.count)));
    Value array = evaluate_clauses(e, expr, first + 1, nest);
    return is_shared ? array : collect(e, outer, array);
}

Value evaluate_comprehension(Elaborator *e, const Expr *expr) { return evaluate_clauses(e, expr, 0, &(Nest){0}); }

static Value literal_of_tuples(Elaborator *e, const Value *items, int count) {
    Value tuple = tuple_of(e, items[0].parts.count);
    Value *column = NEW_ARRAY(Value, count);
    for (int part = 0; part < tuple.parts.count; part++) {
        for (int i = 0; i < count; i++) column[i] = items[i].parts.items[part];
        tuple.parts.items[part] = array_literal(e, column, count);
    }
    return tuple;
}

static void agree_rows(Elaborator *e, const Node *first, const Node *row, Node **lengths) {
    for (int axis = 0; axis < row->rank; axis++)
        lengths[axis] = agree(e, first->shape[axis], row->shape[axis], "the rows' lengths differ: {0} and {1}");
}

// Rows that are computed are written one by one over an array of zeros.
static Node *stack_rows(Elaborator *e, const Value *rows, int count, Node *const *shape) {
    Builder *builder = e->at.builder;
    int rank = rows[0].node->rank + 1;
    Nest blank = {0};
    enter_axes(e, &blank, shape, rank);
    Node *array = nest_generate(builder, &blank, build_constant(builder, rows[0].node->type, (Scalar){0}));
    for (int i = 0; i < count; i++) {
        take_step(e);
        Node *lengths[FB_MAX_RANK];
        Nest nest = {0};
        agree_rows(e, rows[0].node, rows[i].node, lengths);
        enter_axes(e, &nest, lengths, rank - 1);
        Node *element = read_aligned(e, rows[i].node, &nest), *indices[FB_MAX_RANK] = {build_integer(builder, i)};
        for (int level = 0; level < nest.depth; level++) indices[1 + level] = nest.indices[level];
        array = finish_writing(builder, &nest, array, element, indices, true);
    }
    return array;
}

static Node *literal_of_rows(Elaborator *e, const Value *rows, int count) {
    const Node *first = rows[0].node;
    limit_rank(e, first->rank + 1);
    Node *shape[FB_MAX_RANK] = {build_integer(e->at.builder, count)};
    for (int axis = 0; axis < first->rank; axis++) shape[1 + axis] = first->shape[axis];

    bool is_written_out = true;
    for (int i = 0; i < count; i++) {
        if (rows[i].node->rank != first->rank) {
            FAIL(e, CODE_SHAPE, rows[i].span, "this element is %s, but the first is %s", describe(rows[i]),
                 describe(rows[0]));
        }
        is_written_out &= first->rank == 0 || rows[i].node->op == OP_LITERAL;
    }
    if (!is_written_out) return stack_rows(e, rows, count, shape);

    Nodes elements = {0};
    for (int i = 0; i < count; i++) {
        Node *row = rows[i].node;
        if (row->rank == 0) {
            PUSH(elements, row);
            continue;
        }
        agree_rows(e, first, row, shape + 1);
        take_steps(e, row->operand_count);
        for (int k = 0; k < row->operand_count; k++) PUSH(elements, row->operands[k]);
    }
    return build_literal(e->at.builder, first->type, first->rank + 1, shape, elements);
}

Value array_literal(Elaborator *e, const Value *items, int count) {
    Mixed mixed = {FB_F64, true};
    Node *array = NULL;
    take_step(e);
    for (int i = 0; i < count; i++) {
        if (!same_structure(e, items[i], items[0])) {
            FAIL(e, CODE_TYPE, items[i].span, "this element is %s, but the first is %s", describe(items[i]),
                 describe(items[0]));
        }
    }
    if (count == 0) {
        array = build_literal(e->at.builder, FB_F64, 1, (Node *[]){build_integer(e->at.builder, 0)}, (Nodes){0});
    } else if (items[0].kind == VALUE_TUPLE) {
        return literal_of_tuples(e, items, count);
    } else {
        expect_data(e, items[0], "an element of an array");
        mixed = mix_types(e, items, count);
        Value *rows = NEW_ARRAY(Value, count);
        for (int i = 0; i < count; i++) rows[i] = coerce(e, items[i], mixed.type, "this element");
        array = literal_of_rows(e, rows, count);
    }
    Value value = data(e, array);
    value.is_flexible = mixed.is_flexible;
    return value;
}
