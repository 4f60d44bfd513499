// How element types mix and convert. A flexible value is an ordinary i64 or f64 node that may still be converted
// without being asked.
#include "typecheck/elaborate/elaborator.h"

#include <inttypes.h>

static _Noreturn void refuse_mixing(Elaborator *e, Value a, Value b) {
    FbType first = a.node->type, second = b.node->type;
    Diagnostic *error =
        complain(e, CODE_TYPE, here(e), "%s and %s do not mix", fb_type_name(first), fb_type_name(second));
    if (!span_equal(a.span, b.span)) {
        diagnostic_label(error, a.span, "%s", describe(a));
        diagnostic_label(error, b.span, "%s", describe(b));
    }
    FbType wider =
        first == FB_BOOL || (second != FB_BOOL && fb_type_size(second) > fb_type_size(first)) ? second : first;
    diagnostic_help(error, "convert one of them, as in `%s(x)`", fb_type_name(wider));
    abandon(e);
}

static const Node *whole_of(Value value) { return value.is_broadcast ? value.node->operands[0] : value.node; }

// `[]` takes any type.
static bool is_empty_literal(Value value) {
    return value.is_flexible && whole_of(value)->op == OP_LITERAL && whole_of(value)->operand_count == 0;
}

Mixed mix_types(Elaborator *e, const Value *values, int count) {
    const Value *first = NULL, *fixed_float = NULL, *fixed_integer = NULL, *clash = NULL;
    bool has_float = false;
    for (int i = 0; i < count; i++) {
        FbType type = expect_data(e, values[i], "an operand")->type;
        if (is_empty_literal(values[i])) continue;
        if (!first) first = &values[i];
        if ((type == FB_BOOL) != (first->node->type == FB_BOOL)) refuse_mixing(e, *first, values[i]);
        has_float |= fb_is_float(type);
        if (values[i].is_flexible) continue;
        const Value **fixed = fb_is_float(type) ? &fixed_float : &fixed_integer;
        if (!*fixed)
            *fixed = &values[i];
        else if ((*fixed)->node->type != type && fb_is_float(type))
            refuse_mixing(e, **fixed, values[i]);
        else if ((*fixed)->node->type != type)
            clash = &values[i];
    }
    if (fixed_float) return (Mixed){fixed_float->node->type, false};
    if (has_float || !first) return (Mixed){FB_F64, !fixed_integer};
    if (clash) refuse_mixing(e, *fixed_integer, *clash);
    return fixed_integer ? (Mixed){fixed_integer->node->type, false} : (Mixed){FB_I64, true};
}

Mixed mix_as_floats(Elaborator *e, const Value *values, int count) {
    Mixed mixed = mix_types(e, values, count);
    if (fb_is_integer(mixed.type)) mixed.type = FB_F64;
    return mixed;
}

void expect_numbers(Elaborator *e, const char *name, const Value *values, int count) {
    for (int i = 0; i < count; i++) {
        Value value = values[i];
        if (value.kind == VALUE_DATA && value.node->type != FB_BOOL) continue;
        Diagnostic *error = complain(e, CODE_TYPE, value.span, "`%s` needs numbers, but this is %s", user_name(e, name),
                                     describe(value));
        if (value.kind == VALUE_DATA)
            diagnostic_help(error, "`i64(b)` and `f64(b)` give 1 for true, and `count(mask)` counts");
        if (value.kind == VALUE_TUPLE) diagnostic_help(error, "take the tuple apart first: `(a, b) := ...`");
        abandon(e);
    }
}

Value settle(Value value) {
    value.is_flexible = value.is_static = value.is_broadcast = false;
    return value;
}

static Value convert_element(Elaborator *e, const Value *elements, const void *type) {
    return data(e, build_convert(e->at.builder, *(const FbType *)type, elements[0].node));
}

Value convert(Elaborator *e, Value value, FbType type) {
    Node *node = value.node;
    if (node->type == type) return settle(value);
    Value converted;
    if (node->op == OP_LITERAL) {
        Nodes elements = {0};
        for (int i = 0; i < node->operand_count; i++) {
            take_step(e);
            PUSH(elements, build_convert(e->at.builder, type, node->operands[i]));
        }
        converted = data(e, build_literal(e->at.builder, type, node->rank, node->shape, elements));
    } else {
        converted = map_elements(e, &value, 1, convert_element, &type);
    }
    converted.span = value.span;
    return converted;
}

static void check_fit(Elaborator *e, const Node *node, FbType type, Span span) {
    take_step(e);
    for (int i = 0; node->op == OP_LITERAL && i < node->operand_count; i++) check_fit(e, node->operands[i], type, span);
    if (!is_constant(node)) return;
    int64_t number = node->constant.i;
    if (number >= scalar_lowest(type).i && (type == FB_U64 || number <= scalar_highest(type).i)) return;
    FAIL(e, CODE_TYPE, span, "%" PRId64 " does not fit in %s, which holds %s to %s", number, fb_type_name(type),
         scalar_text(scalar_lowest(type), type), scalar_text(scalar_highest(type), type));
}

static bool adapts(Value value, FbType type) {
    FbType from = value.node->type;
    if (from == type || is_empty_literal(value)) return true;
    if (fb_is_float(type)) return fb_is_integer(from) || value.is_flexible;
    return fb_is_integer(type) && fb_is_integer(from) && value.is_flexible;
}

Value coerce(Elaborator *e, Value value, FbType type, const char *what) {
    if (expect_data(e, value, what)->type == type) return settle(value);
    if (!adapts(value, type)) {
        Diagnostic *error = complain(e, CODE_TYPE, value.span, "%s must be %s, but this is %s", what,
                                     fb_type_name(type), describe(value));
        diagnostic_help(error, "convert it with `%s(...)`", fb_type_name(type));
        abandon(e);
    }
    if (fb_is_integer(type)) check_fit(e, whole_of(value), type, value.span);
    return convert(e, value, type);
}

Value coerce_for_var(Elaborator *e, const Symbol *var, Value value, FbType type) {
    FbType from = expect_data(e, value, "the value of a var")->type;
    if (adapts(value, type)) return coerce(e, value, type, "the value of a var");
    Diagnostic *error = complain(e, CODE_TYPE, value.span, "`%s` holds %s, but this is %s", var->name,
                                 fb_type_name(type), describe(value));
    diagnostic_label(error, user_span(e, var->span), "its first value decides its type");
    diagnostic_help(error, "start it with `%s(...)`, or convert this with `%s(...)`", fb_type_name(from),
                    fb_type_name(type));
    abandon(e);
}
