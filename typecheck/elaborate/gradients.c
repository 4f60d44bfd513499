// `grad` and its kin. This checks their arguments and runs the function; typecheck/gradient/ works back through that.
#include "runtime/error.h"
#include "typecheck/elaborate/builtins.h"
#include "typecheck/gradient/gradient.h"

#include <string.h>

static unsigned families_of(Elaborator *e, Value soft) {
    static const char *const NAMES[] = {"staircase", "step", "sign", "all"};
    static const unsigned FAMILIES[] = {SOFT_STAIRCASE, SOFT_STEP, SOFT_SIGN, SOFT_STAIRCASE | SOFT_STEP | SOFT_SIGN};
    if (soft.kind == VALUE_NOTHING) return 0;
    if (soft.kind != VALUE_STRING)
        FAIL(e, CODE_TYPE, soft.span, "`soft:` takes a string such as \"step sign\", but this is %s", describe(soft));
    unsigned families = 0;
    for (const char *at = soft.string; *(at += strspn(at, " ")); at += strcspn(at, " ")) {
        const char *word = format("%.*s", (int)strcspn(at, " "), at);
        int which = 0;
        while (which < COUNT_OF(NAMES) && strcmp(word, NAMES[which]) != 0) which++;
        if (which == COUNT_OF(NAMES)) {
            Diagnostic *error =
                complain(e, CODE_TYPE, soft.span, "`soft:` has no family `%s`", fb_show_string(word).text);
            diagnostic_help(error, "name `staircase`, `step` or `sign`, with spaces between them, or `all`");
            abandon(e);
        }
        families |= FAMILIES[which];
    }
    return families;
}

static Node *temperature_of(Elaborator *e, Value given) {
    if (given.kind == VALUE_NOTHING) return build_constant(e->at.builder, FB_F64, (Scalar){.f = 0.25});
    expect_numbers(e, "temperature:", &given, 1);
    if (!is_scalar(given))
        FAIL(e, CODE_TYPE, given.span, "`temperature:` must be a scalar, but this is %s", describe(given));
    Value width = convert(e, given, FB_F64);
    return call_prelude(e, "_temperature", &width, 1).node;
}

// A flexible integer, as in `grad(f, 2)`, is taken as a float.
static Node *point_of(Elaborator *e, Value leaf) {
    if (leaf.is_flexible) leaf = convert(e, leaf, FB_F64);
    if (!fb_is_float(leaf.node->type)) {
        Diagnostic *error =
            complain(e, CODE_TYPE, leaf.span, "a gradient is taken at floats, but this is %s", describe(leaf));
        diagnostic_help(error, "convert it with `f64(...)`, or let the function read it from outside");
        abandon(e);
    }
    return build_alias(e->at.builder, e->at.builder->region, leaf.node, NULL, NULL);
}

BUILTIN(builtin_gradient) {
    Builder *builder = e->at.builder;
    Value function = arguments[0];
    if (!is_callable(function))
        FAIL(e, CODE_TYPE, function.span, "`%s` needs a function first, but this is %s", builtin->name,
             describe(function));
    Gradient gradient = {.e = e, .builder = builder, .soft = families_of(e, arguments[2])};
    gradient.temperature = temperature_of(e, arguments[3]);

    Values leaves = leaves_of(e, arguments[1], "the point of a gradient");
    Nodes points = {0};
    for (int i = 0; i < leaves.count; i++) {
        PUSH(points, point_of(e, leaves.items[i]));
        leaves.items[i] = data(e, LAST(points));
    }
    Value point = with_leaves(e, arguments[1], leaves.items);
    point.span = arguments[1].span;
    gradient.is_nested = e->at.is_differentiated;
    e->at.is_differentiated = true;
    Value value = call_with(e, function, &point, 1);
    e->at.is_differentiated = gradient.is_nested;
    if (is_scalar(value) && value.is_flexible) value = convert(e, value, FB_F64);
    if (!is_scalar(value) || !fb_is_float(value.node->type)) {
        Diagnostic *error =
            complain(e, CODE_TYPE, function.span, "`%s` needs a function that gives one float, but this gives %s",
                     builtin->name, describe(value));
        if (is_array(value)) diagnostic_help(error, "reduce its result, as with `sum(...)`");
        abandon(e);
    }

    Nodes slopes = differentiate(&gradient, points, value.node);
    for (int i = 0; i < leaves.count; i++) leaves.items[i] = data(e, slopes.items[i]);
    Value slope = with_leaves(e, arguments[1], leaves.items);
    if (!builtin->detail) return slope;
    Value pair = tuple_of(e, 2);
    pair.parts.items[0] = settle(value);
    pair.parts.items[1] = slope;
    return pair;
}

static Value hidden(Elaborator *e, Value value, Node *x, Node *slope) {
    if (is_constant(value.node) && !x) return value;
    value.node = build_alias(e->at.builder, e->at.builder->region, value.node, x, slope);
    value.node->name.is_opaque = true;
    return value;
}

BUILTIN(builtin_stop_grad) {
    Values leaves = leaves_of(e, arguments[0], "the argument of `stop_grad`");
    for (int i = 0; i < leaves.count; i++) leaves.items[i] = hidden(e, leaves.items[i], NULL, NULL);
    return with_leaves(e, arguments[0], leaves.items);
}

static Value sloped_element(Elaborator *e, const Value *elements, const void *context) {
    const Mixed *mixed = context;
    Value typed[3];
    for (int i = 0; i < COUNT_OF(typed); i++) typed[i] = coerce(e, elements[i], mixed->type, "this");
    Value result = data(e, hidden(e, typed[0], typed[1].node, typed[2].node).node);
    result.is_flexible = mixed->is_flexible;
    return result;
}

BUILTIN(builtin_with_slope) {
    expect_numbers(e, builtin->name, arguments, count);
    Mixed mixed = mix_as_floats(e, arguments, count);
    return map_elements(e, arguments, count, sloped_element, &mixed);
}
