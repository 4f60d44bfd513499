// Calls: matching arguments to parameters, and `axis:`, which maps any function over the lines of an array.
#include "typecheck/elaborate/builtins.h"

#include <string.h>

typedef struct {
    const char *name;
    VECTOR(const char *) parameters;
    bool is_variadic;
} Signature;

// `signature` is empty, with perhaps some room.
static Signature signature_of(Value callee, Signature signature) {
    if (callee.kind == VALUE_FUNCTION) {
        signature.name = function_name(callee.function);
        for (int i = 0; i < callee.function->parameters.count; i++)
            PUSH(signature.parameters, callee.function->parameters.items[i].name.text);
    } else if (callee.kind == VALUE_BUILTIN) {
        signature.name = callee.builtin->name;
        signature.is_variadic = callee.builtin->is_variadic;
        for (int i = 0; i < BUILTIN_PARAMETERS && callee.builtin->parameters[i]; i++)
            PUSH(signature.parameters, callee.builtin->parameters[i]);
    } else {
        signature.name = fb_type_name(callee.type);
        PUSH(signature.parameters, "x");
    }
    return signature;
}

static int position_of(const Signature *signature, const char *name) {
    for (int i = 0; i < signature->parameters.count; i++)
        if (strcmp(signature->parameters.items[i], name) == 0) return i;
    return -1;
}

static bool is_required(Value callee, int position) {
    if (callee.kind == VALUE_FUNCTION) return !callee.function->parameters.items[position].default_value;
    return callee.kind != VALUE_BUILTIN || position < callee.builtin->required;
}

// The library's `order` is only ever given by name, so that `sum(x, 0)` is not taken for it.
static int positional_count(Value callee, const Signature *signature) {
    bool is_library = callee.kind != VALUE_FUNCTION || callee.function->span.source->is_prelude;
    return signature->parameters.count - (is_library && position_of(signature, "order") >= 0);
}

static _Noreturn void refuse_extra(Elaborator *e, const Signature *signature, int limit, Actuals actuals) {
    Value extra = actuals.items[limit].value;
    Diagnostic *error = complain(e, CODE_TYPE, extra.span, "too many arguments: `%s` takes %d", signature->name, limit);
    if (strcmp(signature->name, "log") == 0)
        diagnostic_help(error, "for another base, use `log2`, `log10` or `log(x) / log(base)`");
    else if (strcmp(signature->name, "uniform") == 0 || strcmp(signature->name, "normal") == 0)
        diagnostic_help(error, "`%s(seed, n)` gives a vector, which can then be scaled or reshaped", signature->name);
    else if (limit == 1 && is_array(actuals.items[0].value) && is_scalar(extra) && is_constant(extra.node) &&
             extra.node->type == FB_I64)
        diagnostic_help(error, "an axis is given by name: `axis: %s`", scalar_text(extra.node->constant, FB_I64));
    bool is_min = strcmp(signature->name, "min") == 0;
    if (is_min || strcmp(signature->name, "max") == 0)
        diagnostic_help(error, "`%s(a, b)` compares two values, and `axis:` is given by name",
                        is_min ? "minimum" : "maximum");
    abandon(e);
}

static _Noreturn void refuse_name(Elaborator *e, Signature *signature, Name name) {
    Diagnostic *error = complain(e, CODE_NAME, name.span, "`%s` has no parameter `%s`", signature->name, name.text);
    PUSH(signature->parameters, "axis");
    const char *similar = closest_word(name.text, signature->parameters.items, signature->parameters.count);
    if (similar) diagnostic_help(error, "did you mean `%s`?", similar);
    abandon(e);
}

// Adds the arguments to `arranged` in the parameters' order, with VALUE_NOTHING for those left out.
static Values arrange(Elaborator *e, Value callee, Signature *signature, Actuals actuals, Values arranged) {
    for (int i = 0; i < signature->parameters.count; i++) PUSH(arranged, nothing(e));
    int limit = positional_count(callee, signature);
    bool is_past_names = false;
    for (int i = 0; i < actuals.count; i++) {
        Actual actual = actuals.items[i];
        int position = actual.name.text ? position_of(signature, actual.name.text) : i;
        if (position < 0) refuse_name(e, signature, actual.name);
        if (actual.name.text) take_steps(e, position);
        if (is_past_names && !actual.name.text)
            FAIL(e, CODE_SYNTAX, actual.value.span, "an argument without a name cannot follow one with a name");
        is_past_names = actual.name.text != NULL;
        if (!actual.name.text && position >= limit) {
            if (!signature->is_variadic) refuse_extra(e, signature, limit, actuals);
            PUSH(arranged, nothing(e));
        }
        if (arranged.items[position].kind != VALUE_NOTHING)
            FAIL(e, CODE_TYPE, actual.value.span, "`%s` is given twice", signature->parameters.items[position]);
        arranged.items[position] = actual.value;
    }
    for (int i = 0; i < signature->parameters.count; i++) {
        if (arranged.items[i].kind == VALUE_NOTHING && is_required(callee, i))
            FAIL(e, CODE_TYPE, here(e), "`%s` needs an argument for `%s`", signature->name,
                 signature->parameters.items[i]);
    }
    return arranged;
}

static Value call_directly(Elaborator *e, Value callee, Signature *signature, Actuals actuals) {
    Value room[FEW];
    Values arguments = arrange(e, callee, signature, actuals, (Values)STARTING_IN(room));
    if (callee.kind == VALUE_FUNCTION) return apply_function(e, callee, arguments.items);
    if (callee.kind == VALUE_BUILTIN) return callee.builtin->apply(e, callee.builtin, arguments.items, arguments.count);
    REQUIRE(arguments.count == 1);
    if (arguments.items[0].kind != VALUE_DATA) expect_numbers(e, signature->name, arguments.items, 1);
    return convert(e, arguments.items[0], callee.type);
}

// The nest's indices, with `index` put in at `axis`.
static void insert_index(Node **indices, const Nest *nest, int axis, Node *index) {
    for (int level = 0; level < nest->depth; level++) indices[level + (level >= axis)] = nest->indices[level];
    indices[axis] = index;
}

static Value move_last_axis(Elaborator *e, Value value, int axis) {
    Node *array = value.node;
    int last = array->rank - 1;
    if (axis == last) return value;
    Nest nest = {0};
    enter_axes(e, &nest, array->shape, axis);
    Node *moved = enter_level(e, &nest, array->shape[last]);
    enter_axes(e, &nest, array->shape + axis, last - axis);

    Node *indices[FB_MAX_RANK];
    for (int i = 0; i < last; i++) indices[i] = nest.indices[i + (i >= axis)];
    indices[last] = moved;
    return data(e, nest_generate(e->at.builder, &nest, build_index(e->at.builder, array, indices)));
}

static Value call_along_axis(Elaborator *e, Value callee, Signature *signature, Actuals actuals, Value axis_value) {
    if (actuals.count == 0) FAIL(e, CODE_TYPE, axis_value.span, "`axis:` needs an array as the first argument");
    Value *first = &actuals.items[0].value;
    const char *what = e->at.library_call ? format("the first argument of `%s`", e->at.library_call)
                                          : "the first argument of a call with `axis:`";
    Node *array = expect_array(e, *first, what);
    int axis = expect_axis(e, axis_value, array->rank);
    int position = actuals.items[0].name.text ? position_of(signature, actuals.items[0].name.text) : 0;
    if (callee.kind == VALUE_FUNCTION && position >= 0 && position < signature->parameters.count)
        array = demand_of_argument(e, callee.function, position, *first).node;

    Nest others = {0}, along = {0};
    enter_axes(e, &others, array->shape, axis);
    enter_axes(e, &others, array->shape + axis + 1, array->rank - axis - 1);
    Node *indices[FB_MAX_RANK];
    if (array->rank > 1) insert_index(indices, &others, axis, enter_level(e, &along, array->shape[axis]));
    first->node =
        array->rank > 1 ? nest_generate(e->at.builder, &along, build_index(e->at.builder, array, indices)) : array;
    first->reduced_from = NULL;

    Value line_result = call_directly(e, callee, signature, actuals);
    Values leaves = leaves_of(e, line_result, "the result of a call with `axis:`");
    for (int i = 0; i < leaves.count; i++) {
        if (leaves.items[i].node->rank > 1) {
            FAIL(e, CODE_TYPE, here(e), "with `axis:`, `%s` must give a scalar or a vector, but it gives %s",
                 signature->name, describe(leaves.items[i]));
        }
    }

    Value result = collect(e, &others, line_result);
    leaves = leaves_of(e, result, "the result");
    for (int i = 0; i < leaves.count; i++) {
        Value *leaf = &leaves.items[i];
        if (leaf->node->rank == array->rank) {
            *leaf = move_last_axis(e, *leaf, axis);
        } else if (axis > 0) {
            leaf->reduced_from = plain(array);
            leaf->reduced_axis = (signed char)axis;
        }
    }
    result = with_leaves(e, result, leaves.items);
    return callee.kind == VALUE_FUNCTION ? demand_of_result(e, callee.function, result) : result;
}

static Value call_value(Elaborator *e, Value callee, Actuals actuals) {
    const char *room[FEW];
    Signature signature = signature_of(callee, (Signature){.parameters = STARTING_IN(room)});
    if (position_of(&signature, "axis") >= 0) return call_directly(e, callee, &signature, actuals);

    int kept = 0;
    Value axis = nothing(e);
    for (int i = 0; i < actuals.count; i++) {
        const Actual *actual = &actuals.items[i];
        if (!actual->name.text || strcmp(actual->name.text, "axis") != 0)
            actuals.items[kept++] = *actual;
        else if (axis.kind == VALUE_NOTHING)
            axis = actual->value;
        else
            FAIL(e, CODE_TYPE, actual->value.span, "`axis` is given twice");
    }
    actuals.count = kept;
    if (axis.kind == VALUE_NOTHING) return call_directly(e, callee, &signature, actuals);
    return call_along_axis(e, callee, &signature, actuals, axis);
}

Value evaluate_call(Elaborator *e, const Expr *expr) {
    Value callee = evaluate(e, expr->call.callee);
    if (!is_callable(callee)) {
        Diagnostic *error = complain(e, CODE_TYPE, callee.span, "this is %s, which cannot be called", describe(callee));
        const Symbol *symbol = expr->call.callee->kind == EXPR_NAME ? expr->call.callee->name.symbol : NULL;
        if (symbol && !symbol->span.source->is_prelude) diagnostic_label(error, symbol->span, "declared here");
        if (is_array(callee)) diagnostic_help(error, "an array is indexed with `[ ]`");
        abandon(e);
    }

    Actual room[FEW];
    Actuals actuals = STARTING_IN(room);
    for (int i = 0; i < expr->call.arguments.count; i++) {
        const Argument *argument = &expr->call.arguments.items[i];
        Value value = evaluate(e, argument->value);
        if (value.kind == VALUE_NOTHING && !expr->span.source->is_prelude)
            FAIL(e, CODE_TYPE, value.span, "this argument has no value");
        PUSH(actuals, (Actual){argument->name, value});
    }
    return call_value(e, callee, actuals);
}

Value call_with(Elaborator *e, Value callee, const Value *arguments, int count) {
    Actual room[FEW];
    Actuals actuals = STARTING_IN(room);
    for (int i = 0; i < count; i++) PUSH(actuals, (Actual){.value = arguments[i]});
    return call_value(e, callee, actuals);
}

Value call_prelude(Elaborator *e, const char *name, const Value *arguments, int count) {
    const Symbol *symbol = map_get(&e->prelude, intern(name, strlen(name)));
    REQUIRE(symbol);
    return call_with(e, read_symbol(e, symbol), arguments, count);
}
