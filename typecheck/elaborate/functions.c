// Instantiates functions. A user's function is expanded at each call. A scalar function of the prelude is elaborated
// once for each choice of types and then called, which keeps graphs small.
#include "typecheck/elaborate/elaborator.h"

#include <string.h>

const char *function_name(const FunctionSyntax *function) { return function->name.text ? function->name.text : "fn"; }

Frame *frame_new(Frame *parent, int level, int slot_count) {
    Frame *frame = allocate(sizeof(Frame) + sizeof(Slot) * (size_t)slot_count);
    frame->parent = parent;
    frame->level = level;
    return frame;
}

Value make_closure(Elaborator *e, const FunctionSyntax *function) {
    Value closure = {.kind = VALUE_FUNCTION, .span = here(e), .function = function, .frame = e->at.frame};
    if (!function->span.source->is_prelude) try_function(e, closure);
    return closure;
}

static bool in_prelude(const FunctionSyntax *function) { return function->span.source->is_prelude; }

// A type variable is the type that all its arguments mix to. The prelude's `Float` also takes integers as f64.
static void bind_type_variable(Elaborator *e, const FunctionSyntax *function, int first, const Value *arguments) {
    REQUIRE(function->parameters.items[first].type);
    const Name *variable = &function->parameters.items[first].type->element;
    Value room[FEW];
    Values typed = STARTING_IN(room);
    take_steps(e, function->parameters.count - first);
    for (int i = first; i < function->parameters.count; i++) {
        const TypeSyntax *type = function->parameters.items[i].type;
        if (!type || type->element.symbol != variable->symbol || arguments[i].kind == VALUE_NOTHING) continue;
        if (in_prelude(function)) expect_numbers(e, function_name(function), &arguments[i], 1);
        if (arguments[i].kind != VALUE_DATA)
            expect_data(e, arguments[i], format("an argument of `%s`", function_name(function)));
        PUSH(typed, arguments[i]);
    }
    bool wants_float = in_prelude(function) && strcmp(variable->text, "Float") == 0;
    Mixed mixed = (wants_float ? mix_as_floats : mix_types)(e, typed.items, typed.count);
    bind_symbol(e, variable->symbol, (Value){.kind = VALUE_TYPE, .span = here(e), .type = mixed.type});
}

// `parameter` is NULL for the result. A function may be expanded a million times, so the words are put together once.
static Subject subject_of(Elaborator *e, const FunctionSyntax *function, const Parameter *parameter) {
    const TypeSyntax *type = parameter ? parameter->type : function->result_type;
    const char *name = map_get(&e->subjects, type);
    if (!name) {
        name = parameter ? format("parameter `%s` of `%s`", parameter->name.text, function_name(function))
                         : format("the result of `%s`", function_name(function));
        map_put(&e->subjects, type, (void *)name);
    }
    return (Subject){name, FB_RUN_FAILED};
}

static Value name_argument(Elaborator *e, const Parameter *parameter, Value value) {
    if (value.kind == VALUE_DATA && !value.node->is_tainted && !parameter->class) {
        take_step(e); // it would get no name node
        return value;
    }
    Binding binding = {.kind = BINDING_PARAMETER, .name = parameter->name.text, .class = parameter->class};
    binding.name_span = binding.statement = parameter->name.span;
    binding.demand = value.span;
    return apply_binding(e, new_binding(e, binding), value);
}

Value demand_of_argument(Elaborator *e, const FunctionSyntax *function, int position, Value argument) {
    const Parameter *parameter = &function->parameters.items[position];
    return parameter->class && is_array(argument) ? name_argument(e, parameter, argument) : argument;
}

Value demand_of_result(Elaborator *e, const FunctionSyntax *function, Value result) {
    if (!function->result_class) return result;
    Binding binding = {.kind = BINDING_RESULT, .name = function_name(function), .class = function->result_class};
    binding.name_span = function->name.text ? function->name.span : function->span;
    binding.demand = binding.statement = function->result_span;
    return apply_binding(e, new_binding(e, binding), result);
}

static void bind_parameter(Elaborator *e, const FunctionSyntax *function, int position, Value *arguments) {
    const Parameter *parameter = &function->parameters.items[position];
    const TypeSyntax *type = parameter->type;
    if (arguments[position].kind == VALUE_NOTHING) arguments[position] = evaluate(e, parameter->default_value);
    Value value = arguments[position];
    if (type) {
        if (type->binds) bind_type_variable(e, function, position, arguments);
        value = match_type(e, type, value, subject_of(e, function, parameter));
    }
    value = name_argument(e, parameter, value);
    bind_symbol(e, parameter->name.symbol, value);

    // The lengths that the type names are those with the class on them.
    for (int axis = 0; type && parameter->class && axis < type->lengths.count; axis++)
        if (type->lengths.items[axis].binds) bind_length(e, &type->lengths.items[axis], value.node->shape[axis]);
}

static Value finish_result(Elaborator *e, const FunctionSyntax *function, Value value) {
    if (function->result_type) value = match_each(e, function->result_type, value, subject_of(e, function, NULL));
    return demand_of_result(e, function, value);
}

Value expand_function(Elaborator *e, Value closure, const Value *arguments) {
    const FunctionSyntax *function = closure.function;
    const Place outer = e->at;
    if (++e->at.call_depth > MAX_CALL_DEPTH) exceed(e, format("calls nest more than %d deep", MAX_CALL_DEPTH));
    take_steps(e, function->slot_count);
    e->at.frame = frame_new(closure.frame, function->level, function->slot_count);
    e->at.library_call = in_prelude(function) ? user_name(e, function_name(function)) : NULL;

    Value room[FEW];
    Values bound = STARTING_IN(room);
    for (int i = 0; i < function->parameters.count; i++) PUSH(bound, arguments[i]);
    for (int i = 0; i < bound.count; i++) bind_parameter(e, function, i, bound.items);
    if (!in_prelude(function) && !span_equal(here(e), function->span)) e->at.call = here(e);
    Value result = finish_result(e, function, evaluate(e, function->body));
    e->at = outer;
    return result;
}

typedef struct Instance {
    struct Instance *next;
    Function function;
} Instance;

static const Function *instance_for(Elaborator *e, Value closure, const Value *arguments) {
    int count = closure.function->parameters.count;
    Instance *known = map_get(e->at.instances, closure.function);
    for (const Instance *instance = known; instance; instance = instance->next) {
        int same = 0;
        while (same < count && instance->function.body->params.items[same]->type == arguments[same].node->type) same++;
        if (same == count) return &instance->function;
    }

    Builder *builder = e->at.builder;
    Region *caller = builder->region;
    builder->region = NULL;
    Region *body = region_enter(builder, REGION_TOP, NULL);
    Value *params = NEW_ARRAY(Value, count);
    for (int i = 0; i < count; i++) params[i] = data(e, region_param(builder, body, arguments[i].node->type, 0, NULL));
    Value result = expand_function(e, closure, params);
    REQUIRE(is_scalar(result));
    PUSH(body->results, result.node);
    region_leave(builder);
    builder->region = caller;

    Instance *instance = NEW(Instance);
    *instance = (Instance){known, {.name = function_name(closure.function), .body = body}};
    map_put(e->at.instances, closure.function, instance);
    return &instance->function;
}

// The prelude's scalar functions have one type for all their parameters and no defaults.
static Value call_scalar_prelude(Elaborator *e, Value closure, const Value *arguments) {
    const FunctionSyntax *function = closure.function;
    int count = function->parameters.count;
    const Place outer = e->at;
    e->at.frame = frame_new(closure.frame, function->level, function->slot_count);
    if (function->parameters.items[0].type->binds) bind_type_variable(e, function, 0, arguments);
    FbType type = element_type(e, function->parameters.items[0].type);
    e->at = outer;

    Value *typed = NEW_ARRAY(Value, count);
    Node **nodes = NEW_ARRAY(Node *, count);
    bool is_flexible = true, is_known = true;
    for (int i = 0; i < count; i++) {
        typed[i] = coerce(e, arguments[i], type, "this argument");
        nodes[i] = typed[i].node;
        is_flexible &= arguments[i].is_flexible;
        is_known &= is_constant(nodes[i]);
    }
    // Constants are expanded, so that the result folds and can serve as a length. The operators' loops would not fold.
    bool is_operator = function_name(function)[0] == '_' && !e->at.library_call;
    // A gradient goes through the formulas of these two.
    const char *name = function_name(function);
    bool is_formula = e->at.is_differentiated && !outer.is_in_scalar_function &&
                      (strcmp(name, "clamp") == 0 || strcmp(name, "fract") == 0);
    e->at.is_in_scalar_function = true;
    Value result = (is_known && !is_operator) || is_formula
                       ? expand_function(e, closure, typed)
                       : data(e, build_call(e->at.builder, instance_for(e, closure, typed), nodes));
    e->at.is_in_scalar_function = outer.is_in_scalar_function;
    result.is_flexible = is_flexible && result.node->type == type;
    return result;
}

static Value apply_to_elements(Elaborator *e, const Value *elements, const void *context) {
    const Value *closure = context;
    return (in_prelude(closure->function) ? call_scalar_prelude : expand_function)(e, *closure, elements);
}

Value apply_function(Elaborator *e, Value closure, Value *arguments) {
    const FunctionSyntax *function = closure.function;
    bool takes_scalars = function->parameters.count > 0;
    for (int i = 0; takes_scalars && i < function->parameters.count; i++) {
        const TypeSyntax *type = function->parameters.items[i].type;
        takes_scalars = type && type->lengths.count == 0;
    }
    if (!takes_scalars) return expand_function(e, closure, arguments);

    bool has_array = false;
    for (int i = 0; i < function->parameters.count; i++) {
        has_array |= is_array(arguments[i]);
        arguments[i] = demand_of_argument(e, function, i, arguments[i]);
    }
    Value result = map_elements(e, arguments, function->parameters.count, apply_to_elements, &closure);
    return has_array ? demand_of_result(e, function, result) : result;
}
