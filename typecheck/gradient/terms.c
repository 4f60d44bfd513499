// A term is a scalar expression that belongs to no region, so a patch can be carried out of a loop and have its
// variables replaced. Only build_term() makes nodes of it, wherever the builder then stands.
#include "typecheck/gradient/gradient.h"

static Term *made(Term term) { return duplicate(&term, sizeof term); }

Term *term_of(Node *node) { return made((Term){.op = OP_NAME, .type = node->type, .node = node}); }
Term *variable_term(Variable *variable) { return made((Term){.op = OP_PARAM, .type = FB_I64, .variable = variable}); }
Variable *new_variable(Node *extent) { return duplicate(&(Variable){.extent = extent}, sizeof(Variable)); }

Term *index_term(Node *array, Terms indices) {
    return made((Term){.op = OP_INDEX, .type = array->type, .node = array, .operands = indices});
}

Term *new_term(Op op, FbType type, Term *first, Term *second) {
    Term *term = made((Term){.op = op, .type = type});
    PUSH(term->operands, first);
    if (second) PUSH(term->operands, second);
    return term;
}

bool reads_memory(const Term *term) {
    for (int i = 0; i < term->operands.count; i++)
        if (term->op == OP_INDEX || reads_memory(term->operands.items[i])) return true;
    return false;
}

// A guard that reads no array is safe whatever those before it say, and so shares their branch.
Term *guarded(Terms guards, Term *value) {
    Term *condition = NULL;
    for (int i = guards.count - 1; i >= 0; i--) {
        Term *guard = guards.items[i];
        condition = condition ? new_term(OP_AND, FB_BOOL, guard, condition) : guard;
        if (i > 0 && !reads_memory(guard)) continue;
        value = new_term(OP_IF, value->type, condition, value);
        condition = NULL;
    }
    return value;
}

bool mentions(const Term *term, const Variable *variable) {
    for (int i = 0; i < term->operands.count; i++)
        if (mentions(term->operands.items[i], variable)) return true;
    return term->variable == variable;
}

bool same_term(const Term *a, const Term *b) {
    bool is_same = a->op == b->op && a->type == b->type && a->node == b->node && a->variable == b->variable &&
                   a->function == b->function && a->operands.count == b->operands.count;
    for (int i = 0; is_same && i < a->operands.count; i++)
        is_same = same_term(a->operands.items[i], b->operands.items[i]);
    return is_same;
}

Term *substitute(Term *term, const Map *terms) {
    Term *other = term->variable ? map_get(terms, term->variable) : NULL;
    if (other || term->operands.count == 0) return other ? other : term;
    Term *copy = made(*term);
    copy->operands = (Terms){0};
    for (int i = 0; i < term->operands.count; i++) PUSH(copy->operands, substitute(term->operands.items[i], terms));
    return copy;
}

Node *finish_choice(Gradient *d, Node *value, Node *otherwise) {
    Builder *builder = d->builder;
    Region *arms[2] = {builder->region};
    PUSH(arms[0]->results, value);
    region_leave(builder);
    arms[1] = region_enter(builder, REGION_ELSE, arms[0]->bound);
    PUSH(arms[1]->results, otherwise);
    region_leave(builder);
    Node *branch = build_compound(builder, OP_IF, NODES(arms[0]->bound), arms, 2, NULL);
    return build_result(builder, branch, otherwise->type, otherwise->rank, otherwise->shape);
}

Node *build_term(Gradient *d, const Term *term, const Map *nodes) {
    take_step(d->e);
    if (term->variable) return map_get(nodes, term->variable);
    if (term->operands.count == 0) return term->node;
    Node *first = build_term(d, term->operands.items[0], nodes);
    if (term->op == OP_IF) {
        if (is_integer(first, 1)) return build_term(d, term->operands.items[1], nodes);
        region_enter(d->builder, REGION_THEN, first);
        return finish_choice(d, build_term(d, term->operands.items[1], nodes), zero_of(d, term->type));
    }
    Node *operands[FB_MAX_RANK] = {first};
    for (int i = 1; i < term->operands.count; i++) operands[i] = build_term(d, term->operands.items[i], nodes);
    if (term->op == OP_INDEX) return build_index(d->builder, term->node, operands);
    return term->op == OP_CALL ? build_call(d->builder, term->function, operands)
                               : build_scalar(d->builder, term->op, term->type, operands);
}

void enter_variables(Gradient *d, Nest *nest, Variables variables, Map *nodes) {
    for (int i = 0; i < variables.count; i++)
        map_put(nodes, variables.items[i], enter_level(d->e, nest, variables.items[i]->extent));
}
