// Broadcasting: scalar work on arrays becomes a generate whose nest reads one element of each. Here too is what the
// other array operations are made of: checks of lengths and indices, and opening, reading in and finishing a nest.
#include "typecheck/elaborate/elaborator.h"

#include <string.h>

static const char *fill_in(const char *message, const Node *first, const Node *second) {
    Text text = {0};
    for (const char *at = message; *at; at++) {
        if (strncmp(at, "{0}", 3) != 0 && strncmp(at, "{1}", 3) != 0) {
            text_append(&text, at, 1);
            continue;
        }
        text_print(&text, "%s", scalar_text((at[1] == '0' ? first : second)->constant, FB_I64));
        at += 2;
    }
    return text_string(&text);
}

// Of two equal lengths, one that reads whatever either does, so that no class depends on which was written first.
static Node *common_length(Builder *builder, Node *first, Node *second) {
    if (first == second || !second->is_tainted) return first;
    if (!first->is_tainted) return second;
    return build_stand_in(builder, first, build_binary(builder, OP_MIN, first, second));
}

Node *also_reading(Builder *builder, Node *length, Node *equal) {
    if (equal == length || !equal->is_tainted) return length;
    return common_length(builder, length, build_stand_in(builder, length, equal));
}

Node *guarded_by(Builder *builder, const Node *checked, Node *value) {
    if (checked->op != OP_CHECK) return value;
    return build_check(builder, checked->failure, checked->operands[0], value, checked->operand_count - 2,
                       checked->operands + 2);
}

// `value`, behind all the checks that `checked` is behind.
static Node *in_place_of(Elaborator *e, Node *checked, Node *value) {
    if (unchecked(checked) == value) return checked;
    if (checked->op != OP_CHECK) return value;
    take_step(e);
    return guarded_by(e->at.builder, checked, in_place_of(e, checked->operands[1], value));
}

Node *agree(Elaborator *e, Node *length, Node *other, const char *message) {
    Builder *builder = e->at.builder;
    Node *first = unchecked(length), *second = unchecked(other);
    Node *common = in_place_of(e, length, common_length(builder, first, second));
    if (known_equal(first, second)) return common;
    if (is_constant(plain(first)) && is_constant(plain(second)))
        FAIL(e, CODE_SHAPE, here(e), "%s", fill_in(message, plain(first), plain(second)));
    return build_check(builder, failure_here(e, "length", message), build_binary(builder, OP_EQ, first, second), common,
                       2, (Node *[]){first, second});
}

Node *check_range(Elaborator *e, Node *index, Node *as_written, Node *length, const char *message) {
    Builder *builder = e->at.builder;
    Node *ok = build_binary(builder, OP_AND, build_binary(builder, OP_LE, build_integer(builder, 0), index),
                            build_binary(builder, OP_LT, index, length));
    if (is_integer(ok, 1)) return index;
    return build_check(builder, failure_here(e, "index", message), ok, index, 2, (Node *[]){as_written, length});
}

Node *enter_level(Elaborator *e, Nest *nest, Node *extent) {
    limit_rank(e, nest->depth + 1);
    take_steps(e, STEPS_OF_A_REGION);
    return nest_enter(e->at.builder, nest, extent);
}

void enter_axes(Elaborator *e, Nest *nest, Node *const *extents, int count) {
    for (int axis = 0; axis < count; axis++) enter_level(e, nest, extents[axis]);
}

Node *read_aligned(Elaborator *e, Node *array, const Nest *nest) {
    return array->rank ? build_index(e->at.builder, array, nest->indices + nest->depth - array->rank) : array;
}

Value row_of(Elaborator *e, Value array, Node *index) {
    Nest nest = {0};
    enter_axes(e, &nest, array.node->shape + 1, array.node->rank - 1);
    Node *indices[FB_MAX_RANK] = {index};
    for (int level = 0; level < nest.depth; level++) indices[1 + level] = nest.indices[level];
    Value row = data(e, nest_generate(e->at.builder, &nest, build_index(e->at.builder, array.node, indices)));
    row.is_flexible = array.is_flexible;
    return row;
}

Node *row_major_position(Builder *builder, Node *const *shape, Node *const *indices, int rank) {
    Node *position = indices[0];
    for (int axis = 1; axis < rank; axis++)
        position = build_binary(builder, OP_ADD, build_binary(builder, OP_MUL, position, shape[axis]), indices[axis]);
    return position;
}

Node *finish_writing(Builder *builder, const Nest *nest, Node *array, Node *value, Node *const *indices,
                     bool is_distinct) {
    if (nest->depth == 0) return build_store(builder, array, value, indices);
    Node *yielded[1 + FB_MAX_RANK] = {value};
    for (int axis = 0; axis < array->rank; axis++) yielded[1 + axis] = indices[axis];
    return nest_finish(builder, nest, OP_SCATTER, (Nodes){.items = yielded, .count = 1 + array->rank}, NODES(array),
                       &(Compound){.is_distinct = is_distinct});
}

static void warn_of_wrong_axis(Elaborator *e, const Value *operands, int count) {
    for (int i = 0; i < count; i++) {
        if (!is_array(operands[i]) || !operands[i].reduced_from) continue;
        for (int j = 0; j < count; j++) {
            if (!is_array(operands[j]) || plain(operands[j].node) != operands[i].reduced_from) continue;
            Diagnostic *warning =
                complain(e, CODE_BROADCAST, operands[i].span,
                         "this lost axis %d, but shapes align at the last axis, so it does not line up with the array "
                         "that it came from",
                         operands[i].reduced_axis);
            diagnostic_help(warning,
                            "write a function of one line, such as `fn f(v) := v - max(v)`, and call it with "
                            "`axis: %d`",
                            operands[i].reduced_axis);
        }
    }
}

int broadcast(Elaborator *e, const Value *operands, int count, Node **extents) {
    int rank = 0;
    for (int i = 0; i < count; i++)
        if (is_array(operands[i]) && operands[i].node->rank > rank) rank = operands[i].node->rank;
    for (int axis = 0; axis < rank; axis++) {
        extents[axis] = NULL;
        for (int i = 0; i < count; i++) {
            int own = is_array(operands[i]) ? axis - rank + operands[i].node->rank : -1;
            if (own < 0) continue;
            Node *length = operands[i].node->shape[own];
            const char *message = rank == 1 ? "the arrays' lengths differ: {0} and {1}"
                                            : "the arrays' lengths differ, aligned at the last axis: {0} and {1}";
            extents[axis] = extents[axis] ? agree(e, extents[axis], length, message) : length;
        }
    }
    return rank;
}

Value map_elements(Elaborator *e, const Value *operands, int count, ElementFunction *function, const void *context) {
    warn_of_wrong_axis(e, operands, count);
    Node *extents[FB_MAX_RANK];
    int rank = broadcast(e, operands, count, extents);
    if (rank == 0) return function(e, operands, context);

    Nest nest = {0};
    enter_axes(e, &nest, extents, rank);
    Value room[FEW];
    Values elements = STARTING_IN(room);
    for (int i = 0; i < count; i++) {
        PUSH(elements, operands[i]);
        if (!is_array(operands[i])) continue;
        LAST(elements).node = read_aligned(e, operands[i].node, &nest);
        LAST(elements).is_broadcast = true;
    }
    Value element = function(e, elements.items, context);
    Value result = collect(e, &nest, element);
    result.is_flexible = element.is_flexible;
    return result;
}

typedef struct {
    Op op;
    Mixed mixed;
} Operation;

static Value operate(Elaborator *e, const Value *elements, const void *context) {
    const Operation *operation = context;
    Node *operands[3] = {NULL};
    for (int i = 0; i < op_info(operation->op)->arity; i++) {
        bool is_condition = operation->op == OP_SELECT && i == 0;
        operands[i] = is_condition ? elements[i].node : coerce(e, elements[i], operation->mixed.type, "this").node;
    }
    FbType type = op_is_comparison(operation->op) ? FB_BOOL : operation->mixed.type;
    Value result = data(e, build_scalar(e->at.builder, operation->op, type, operands));
    result.is_flexible = operation->mixed.is_flexible && type != FB_BOOL;
    return result;
}

Value map_operation(Elaborator *e, Op op, Mixed mixed, const Value *operands) {
    Value ready[3];
    int arity = op_info(op)->arity;
    REQUIRE(arity > 0 && arity <= COUNT_OF(ready));
    for (int i = 0; i < arity; i++) {
        // A literal is converted whole, so that its elements stay constants.
        bool is_literal = operands[i].node->op == OP_LITERAL && operands[i].is_flexible;
        ready[i] = is_literal ? coerce(e, operands[i], mixed.type, "this") : operands[i];
    }
    return map_elements(e, ready, arity, operate, &(Operation){op, mixed});
}
