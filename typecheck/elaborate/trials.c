// Checks a function on its own, called or not, if its parameters all have concrete types. The trial is elaborated
// into a graph of its own, so it adds no path to the program; its arguments, and whatever it captures, are stand-ins
// that read nothing.
#include "typecheck/elaborate/elaborator.h"

enum { MAX_COPIED_ELEMENTS = 64 };

static Node *stand_in(Elaborator *e, FbType type, int rank, Node *const *shape) {
    return region_param(e->at.builder, e->at.builder->graph->top, type, rank, shape);
}

static Node *unknown_length(Elaborator *e) {
    Node *length = stand_in(e, FB_I64, 0, NULL);
    length->low = 0;
    return length;
}

// An element of a short table may serve where a constant is needed, as an axis or a power.
static bool is_short_table(const Node *node) { return node->operand_count <= MAX_COPIED_ELEMENTS && is_table(node); }

static Node *copy_table(Elaborator *e, const Node *table, Node *const *shape) {
    Builder *builder = e->at.builder;
    Nodes elements = {0};
    take_steps(e, table->operand_count);
    for (int i = 0; i < table->operand_count; i++)
        PUSH(elements, build_constant(builder, table->type, table->operands[i]->constant));
    Node *copy = build_literal(builder, table->type, table->rank, shape, elements);
    node_move(copy, builder->graph->top);
    return copy;
}

// A var may be anything of its type and rank by the time of a call.
static Node *import_node(Elaborator *e, Node *node, bool is_var) {
    if (is_constant(node) && !is_var) return build_constant(e->at.builder, node->type, node->constant);
    Node *known = is_var ? NULL : map_get(e->at.imported, node);
    if (known) return known;

    Node *shape[FB_MAX_RANK];
    for (int axis = 0; axis < node->rank; axis++)
        shape[axis] = is_var ? unknown_length(e) : import_node(e, node->shape[axis], false);
    Node *copy =
        !is_var && is_short_table(node) ? copy_table(e, node, shape) : stand_in(e, node->type, node->rank, shape);
    if (!is_var) map_put(e->at.imported, node, copy);
    return copy;
}

Value import_capture(Elaborator *e, Value value, bool is_var) {
    take_step(e);
    if (value.kind == VALUE_DATA) {
        value.node = import_node(e, value.node, is_var);
        value.reduced_from = NULL;
    }
    if (value.kind != VALUE_TUPLE) return value;
    Value tuple = tuple_of(e, value.parts.count);
    for (int i = 0; i < value.parts.count; i++) tuple.parts.items[i] = import_capture(e, value.parts.items[i], is_var);
    return tuple;
}

static void output_all(Elaborator *e, const Binding *binding, Value value) {
    take_step(e);
    for (int i = 0; value.kind == VALUE_TUPLE && i < value.parts.count; i++)
        output_all(e, binding, value.parts.items[i]);
    if (value.kind != VALUE_DATA) return;
    Graph *graph = e->at.builder->graph;
    PUSH(graph->outputs, (FbOutput){.name = binding->name, .type = value.node->type, .rank = value.node->rank});
    PUSH(graph->top->results, apply_binding(e, binding, value).node);
}

static void run_trial(Elaborator *e, const void *context) {
    const Value *closure = context;
    const FunctionSyntax *function = closure->function;
    Value *arguments = NEW_ARRAY(Value, function->parameters.count);
    for (int i = 0; i < function->parameters.count; i++) {
        const Parameter *parameter = &function->parameters.items[i];
        FbType type = element_type(e, parameter->type);
        Node *shape[FB_MAX_RANK];
        for (int axis = 0; axis < parameter->type->lengths.count; axis++) {
            const Expr *length = parameter->type->lengths.items[axis].expr;
            bool is_number = length->kind == EXPR_INTEGER && length->integer <= INT64_MAX;
            shape[axis] = is_number ? build_integer(e->at.builder, (int64_t)length->integer) : unknown_length(e);
        }
        arguments[i] = data(e, stand_in(e, type, parameter->type->lengths.count, shape));
        arguments[i].span = parameter->name.span;
    }

    Span name = function->name.text ? function->name.span : function->span;
    Binding binding = {.kind = BINDING_OUTPUT, .name = function_name(function)};
    binding.name_span = binding.demand = binding.statement = name;
    output_all(e, new_binding(e, binding), expand_function(e, *closure, arguments));
}

void try_function(Elaborator *e, Value closure) {
    const FunctionSyntax *function = closure.function;
    for (int i = 0; i < function->parameters.count; i++) {
        const TypeSyntax *type = function->parameters.items[i].type;
        if (!type || !type->element.symbol || type->element.symbol->kind != SYMBOL_TYPE) return;
    }
    if (map_get(&e->tried, function)) return;
    map_put(&e->tried, function, e);

    const Place outer = e->at;
    FbClass required = e->required;
    int demands_before = e->demand_count, outer_nodes = outer.builder->graph->node_count;
    Builder *builder = builder_new(outer.builder->graph->path);
    builder->span = function->span;
    e->at.builder = builder;
    e->at.instances = NEW(Map);
    e->at.imported = NEW(Map);
    e->at.call = (Span){0};
    e->required = FB_CLASS_NONE;
    e->trial_nodes += outer_nodes;

    attempt(e, run_trial, &closure);

    if (e->demand_count > demands_before) PUSH(e->result.trials, builder->graph);
    e->trial_nodes += builder->graph->node_count - outer_nodes;
    e->required = required;
    e->at = outer;
}
