// Where values are kept, how they are named for the class checker, and how tuples are taken apart.
#include "typecheck/elaborate/elaborator.h"

#include <inttypes.h>

Slot *slot_of(const Elaborator *e, const Symbol *symbol) {
    Frame *frame = e->at.frame;
    while (frame->level > symbol->level) frame = frame->parent;
    return &frame->slots[symbol->slot];
}

Value read_symbol(Elaborator *e, const Symbol *symbol) {
    if (!symbol) abandon(e);
    if (symbol->kind == SYMBOL_TYPE) return (Value){.kind = VALUE_TYPE, .span = here(e), .type = (FbType)symbol->slot};
    if (symbol->kind == SYMBOL_BUILTIN) return builtin_value(e, symbol->slot);

    const Slot *slot = slot_of(e, symbol);
    if (slot->value.kind == VALUE_POISONED) abandon(e);
    Value value = slot->value;
    if (slot->graph != e->at.builder->graph) value = import_capture(e, value, symbol->kind == SYMBOL_VAR);
    // An error about an argument of the prelude points to where the user wrote it.
    if (symbol->level == 0 || !symbol->span.source->is_prelude) value.span = here(e);
    return value;
}

void bind_symbol(Elaborator *e, const Symbol *symbol, Value value) {
    if (!symbol) return;
    *slot_of(e, symbol) = (Slot){.value = value, .graph = e->at.builder->graph, .region = e->at.builder->region};
}

// The resolver has reported any other target, unless it is `_`.
bool is_assignable(const Elaborator *e, const Symbol *symbol) {
    return symbol && symbol->kind == SYMBOL_VAR && symbol->level == e->at.frame->level;
}

void assign_slot(Elaborator *e, Slot *slot, Value value) {
    if (slot->region != e->at.builder->region) PUSH(e->undo, (Assignment){slot, slot->value});
    slot->value = apply_binding(e, slot->binding, value);
}

void undo_assignments(Elaborator *e, int mark) {
    for (; e->undo.count > mark; e->undo.count--) LAST(e->undo).slot->value = LAST(e->undo).value;
}

// The prelude's own names would only clutter a blame path.
const Binding *new_binding(Elaborator *e, Binding binding) {
    if (binding.name_span.source->is_prelude) return NULL;
    e->demand_count += binding.class > FB_CLASS_APPROX;
    return duplicate(&binding, sizeof binding);
}

static Node *name_node(Elaborator *e, const Binding *binding, Node *node) {
    bool declares = binding->kind == BINDING_DECLARATION || binding->kind == BINDING_OUTPUT;
    if (declares && !node->label && !is_constant(node)) node->label = binding->name;
    if (!node->is_tainted && binding->kind != BINDING_OUTPUT) return node;

    // `len(x)` bypasses x, so a class on x has to stand on its lengths too.
    Node *shape[FB_MAX_RANK];
    for (int axis = 0; axis < node->rank; axis++) {
        Node *length = node->shape[axis];
        bool needs_name = binding->class && length->is_tainted && binding->kind != BINDING_OUTPUT;
        shape[axis] = needs_name ? build_name(e->at.builder, binding, length, NULL) : length;
    }
    return build_name(e->at.builder, binding, node, shape);
}

static Value name_parts(Elaborator *e, const Binding *binding, Value value, int *parts) {
    take_step(e);
    if (value.kind == VALUE_DATA) {
        value.node = name_node(e, binding, value.node);
        bool is_listed = binding->kind != BINDING_PARAMETER || binding->class;
        if (is_listed) PUSH(e->at.builder->graph->names, (NamedValue){binding, value.node, (*parts)++});
    }
    if (value.kind != VALUE_TUPLE) return value;
    Value named = tuple_of(e, value.parts.count);
    for (int i = 0; i < value.parts.count; i++)
        named.parts.items[i] = name_parts(e, binding, value.parts.items[i], parts);
    return named;
}

Value apply_binding(Elaborator *e, const Binding *binding, Value value) {
    return binding ? name_parts(e, binding, value, &(int){0}) : value;
}

Value tuple_of(const Elaborator *e, int count) {
    return (Value){.kind = VALUE_TUPLE, .span = here(e), .parts = {NEW_ARRAY(Value, count), count, count}};
}

static void gather_leaves(Elaborator *e, Value value, const char *what, Values *leaves) {
    take_step(e);
    if (value.kind != VALUE_TUPLE) {
        expect_data(e, value, what);
        PUSH(*leaves, value);
        return;
    }
    for (int i = 0; i < value.parts.count; i++) gather_leaves(e, value.parts.items[i], what, leaves);
}

Values leaves_of(Elaborator *e, Value value, const char *what) {
    int capacity = value.kind == VALUE_TUPLE ? value.parts.count : 1;
    Values leaves = {NEW_ARRAY(Value, capacity), 0, capacity};
    gather_leaves(e, value, what, &leaves);
    return leaves;
}

static Value refill(const Elaborator *e, Value like, const Value **next) {
    if (like.kind != VALUE_TUPLE) return *(*next)++;
    Value tuple = tuple_of(e, like.parts.count);
    for (int i = 0; i < like.parts.count; i++) tuple.parts.items[i] = refill(e, like.parts.items[i], next);
    return tuple;
}

Value with_leaves(const Elaborator *e, Value like, const Value *leaves) { return refill(e, like, &leaves); }

bool same_structure(Elaborator *e, Value a, Value b) {
    take_step(e);
    if (a.kind != VALUE_TUPLE || b.kind != VALUE_TUPLE) return a.kind == b.kind;
    bool same = a.parts.count == b.parts.count;
    for (int i = 0; same && i < a.parts.count; i++) same = same_structure(e, a.parts.items[i], b.parts.items[i]);
    return same;
}

Node *expect_data(Elaborator *e, Value value, const char *what) {
    if (value.kind == VALUE_DATA) return value.node;
    Diagnostic *error =
        complain(e, CODE_TYPE, value.span, "%s must be a scalar or an array, but this is %s", what, describe(value));
    if (value.kind == VALUE_TUPLE) diagnostic_help(error, "take the tuple apart first: `(a, b) := ...`");
    abandon(e);
}

Node *expect_array(Elaborator *e, Value value, const char *what) {
    if (!is_array(value)) FAIL(e, CODE_TYPE, value.span, "%s must be an array, but this is %s", what, describe(value));
    return value.node;
}

Node *expect_condition(Elaborator *e, Value value, const char *what) {
    if (is_scalar(value) && value.node->type == FB_BOOL) return value.node;
    Diagnostic *error = complain(e, CODE_TYPE, value.span, "the condition of %s must be one bool, but this is %s", what,
                                 describe(value));
    if (is_array(value) && value.node->type == FB_BOOL)
        diagnostic_help(error, "use `all(...)` or `any(...)`, or `select(condition, a, b)` to choose for each element");
    else if (is_scalar(value))
        diagnostic_help(error, "compare it, as in `x != 0`");
    abandon(e);
}

Node *expect_integer(Elaborator *e, Value value, const char *what) {
    if (is_scalar(value) && fb_is_integer(value.node->type)) return build_convert(e->at.builder, FB_I64, value.node);
    Diagnostic *error =
        complain(e, CODE_TYPE, value.span, "%s must be an integer, but this is %s", what, describe(value));
    if (is_scalar(value) && fb_is_float(value.node->type))
        diagnostic_help(error, "`i64(x)` truncates, and `//` divides integers without making a float");
    abandon(e);
}

int expect_axis(Elaborator *e, Value value, int rank) {
    const Node *node = expect_integer(e, value, "an axis");
    if (!is_constant(node)) FAIL(e, CODE_TYPE, value.span, "an axis must be a constant");
    int64_t axis = node->constant.i;
    if (axis < -rank || axis >= rank)
        FAIL(e, CODE_SHAPE, value.span, "an array of rank %d has no axis %" PRId64, rank, axis);
    return (int)(axis < 0 ? axis + rank : axis);
}
