// Takes patches out of a nest, a branch or a loop. Their terms are rewritten to read only what is outside: light work
// becomes part of the term, the indices become variables, a check becomes a guard, and anything else is stored. A
// variable that no index depends on is summed over at once.
#include "typecheck/gradient/gradient.h"

enum { LIGHT_STEPS = 120, FORCED_STEPS = 1200, FLOAT_STEPS = 6, HEAVY_COST = 8, MAX_RIVALS = 16 };

typedef struct {
    Node *target;
    Patch patch;
    Terms extents; // of the patch's variables; NULL where that is outside already
} Leaver;

struct Exit {
    Gradient *d;
    const Region *first, *last;
    Variables variables;
    Map terms; // of the indices, of the levels being looked into, and of a patch's own variables
    Nodes stored;
    int stores; // how often one of those has been read
    VECTOR(Leaver) leavers;
    Map rooms; // for each varying length of a stored array, the length outside that it is padded to

    // Of the term being rewritten.
    Terms *guards;
    int steps;
    bool may_pad;
    bool is_forced;        // nothing around it can be stored
    const Node *looked_at; // the array whose element it is, or NULL
};

static void add_guard(Terms *guards, Term *guard) {
    for (int i = 0; i < guards->count; i++)
        if (same_term(guards->items[i], guard)) return;
    PUSH(*guards, guard);
}

static bool can_store(const Exit *exit, const Node *node) {
    bool is_steady = node->region->depth <= exit->last->depth && exit->variables.count + node->rank <= FB_MAX_RANK;
    for (int axis = 0; axis < node->rank; axis++)
        is_steady &= exit->may_pad || is_outside(steady_length(node->shape[axis]), exit->first);
    return is_steady;
}

// The term names the inner node until finish_exit() has its array.
static Term *store(Exit *exit, Node *node, Terms indices) {
    if (!can_store(exit, node)) return NULL;
    bool is_new = true;
    for (int i = 0; i < exit->stored.count; i++) is_new &= exit->stored.items[i] != node;
    if (is_new) PUSH(exit->stored, node);
    exit->stores++;
    Terms all = {0};
    for (int i = 0; i < exit->variables.count; i++) PUSH(all, variable_term(exit->variables.items[i]));
    for (int i = 0; i < indices.count; i++) PUSH(all, indices.items[i]);
    return index_term(node, all);
}

static Term *take_node(Exit *exit, Node *node);

static Term *look_into(Exit *exit, const Node *array, Terms indices) {
    const Node *generate = producer_of((Node *)array), *outer = exit->looked_at;
    if (generate->op != OP_GENERATE || !yields_scalars(generate) || generate->compound->ragged_count) return NULL;
    int guards = exit->guards->count;
    bool is_possible = true;
    for (int level = 0; level < indices.count; level++) {
        const Region *region = generate->compound->regions[level];
        is_possible = is_possible && take_node(exit, region->bound);
        map_put(&exit->terms, region->params.items[0], indices.items[level]);
    }
    exit->looked_at = array;
    Term *element = is_possible ? take_node(exit, last_region(generate)->results.items[array->position]) : NULL;
    exit->looked_at = outer;
    if (!element) exit->guards->count = guards;
    return element;
}

// Storing an array for the sake of a part of it would cost all of it at every step.
static bool is_worth_storing(const Exit *exit, const Node *array) {
    const Node *reader = exit->looked_at;
    bool is_alike = reader && array->rank == reader->rank;
    for (int axis = 0; is_alike && axis < array->rank; axis++)
        is_alike = known_equal(array->shape[axis], reader->shape[axis]);
    return reader && (is_alike || array->rank < reader->rank || exit->is_forced);
}

static Term *take_element(Exit *exit, Node *array, Terms indices, bool may_store) {
    while (!is_outside(array, exit->first) && array->op == OP_NAME && !array->name.is_opaque)
        array = array->operands[0];
    if (is_outside(array, exit->first)) return index_term(array, indices);
    bool was_forced = exit->is_forced;
    if (may_store && !was_forced && !can_store(exit, array)) {
        exit->is_forced = true;
        exit->steps = FORCED_STEPS;
    }
    Term *element = look_into(exit, array, indices);
    exit->is_forced = was_forced;
    return element || !may_store ? element : store(exit, array, indices);
}

// A branch that only reads or gives zero, as build_term() makes them.
static Term *take_choice(Exit *exit, const Node *result) {
    const Node *branch = result->operands[0];
    if (branch->op != OP_IF) return NULL;
    const Node *otherwise = branch->compound->regions[1]->results.items[result->position];
    if (!is_constant(otherwise) || otherwise->constant.u != 0) return NULL;
    Term *condition = take_node(exit, branch->operands[0]);
    Terms *outer = exit->guards, inner = {0};
    exit->guards = &inner;
    Term *value = condition ? take_node(exit, branch->compound->regions[0]->results.items[result->position]) : NULL;
    exit->guards = outer;
    return value ? new_term(OP_IF, value->type, condition, guarded(inner, value)) : NULL;
}

static Term *take_operation(Exit *exit, Node *node) {
    bool is_heavy = fb_is_float(node->type) && (node->op == OP_CALL || op_info(node->op)->cost >= HEAVY_COST);
    if (node->op == OP_RESULT) return take_choice(exit, node);
    if ((is_heavy && (!exit->is_forced || can_store(exit, node))) ||
        !(op_is_scalar(node->op) || node->op == OP_CALL || node->op == OP_INDEX || node->op == OP_CHECK))
        return NULL;
    Term term = {.op = node->op, .type = node->type, .function = node->op == OP_CALL ? node->function : NULL};
    for (int i = node->op == OP_INDEX; i < (node->op == OP_CHECK ? 2 : node->operand_count); i++) {
        bool is_repeated = i == 1 && op_is_scalar(node->op) && node->operands[1] == node->operands[0];
        Term *operand = is_repeated ? term.operands.items[0] : take_node(exit, node->operands[i]);
        PUSH(term.operands, operand);
        if (!LAST(term.operands)) return NULL;
    }
    if (node->op == OP_INDEX)
        return take_element(exit, node->operands[0], term.operands, is_worth_storing(exit, node->operands[0]));
    if (node->op != OP_CHECK) return duplicate(&term, sizeof term);
    add_guard(exit->guards, term.operands.items[0]);
    return term.operands.items[1];
}

static Term *take_node(Exit *exit, Node *node) {
    if (is_outside(node, exit->first)) return term_of(node);
    Term *term = map_get(&exit->terms, node);
    if (term) return term;
    if (node->op == OP_NAME && !node->name.is_opaque) return take_node(exit, node->operands[0]);
    int guards = exit->guards->count, steps = exit->steps, stored = exit->stored.count, stores = exit->stores;
    const Node *looked_at = exit->looked_at;
    bool is_storable = can_store(exit, node), is_float = fb_is_float(node->type);
    if (is_storable) exit->looked_at = NULL;
    // Positions count for less, since their form decides how the patch is added.
    exit->steps -= is_float && (node->op != OP_INDEX || is_outside(node->operands[0], exit->first)) ? FLOAT_STEPS : 1;
    term = exit->steps >= 0 ? take_operation(exit, node) : NULL;
    exit->looked_at = looked_at;
    // A factor of a whole row is stored in its finished form, if any part of it has to be.
    if (term && !(looked_at && is_storable && is_float && exit->stores > stores)) return term;
    exit->guards->count = guards;
    if (is_storable) {
        exit->stored.count = stored;
        exit->steps = steps;
    }
    return store(exit, node, (Terms){0});
}

static Term *take_term(Exit *exit, const Term *term);

// With its own guards around it.
static Term *take_alone(Exit *exit, const Term *term) {
    Terms *outer = exit->guards, inner = {0};
    exit->guards = &inner;
    Term *taken = take_term(exit, term);
    exit->guards = outer;
    return taken ? guarded(inner, taken) : NULL;
}

static Term *take_term(Exit *exit, const Term *term) {
    take_step(exit->d->e);
    if (term->variable) return map_get(&exit->terms, term->variable);
    Term taken = *term;
    taken.operands = (Terms){0};
    for (int i = 0; i < term->operands.count; i++) {
        PUSH(taken.operands, (term->op == OP_IF ? take_alone : take_term)(exit, term->operands.items[i]));
        if (!LAST(taken.operands)) return NULL;
    }
    exit->steps = LIGHT_STEPS;
    if (term->operands.count == 0) return take_node(exit, term->node);
    return term->op == OP_INDEX ? take_element(exit, term->node, taken.operands, true)
                                : duplicate(&taken, sizeof taken);
}

static bool take_patch(Exit *exit, Node *target, Patch old) {
    if (old.whole) old = spread_out(old.whole);
    Leaver leaver = {.target = target};
    Patch *patch = &leaver.patch;
    exit->guards = &patch->guards;
    for (int i = 0; i < exit->variables.count; i++) {
        PUSH(patch->variables, exit->variables.items[i]);
        PUSH(leaver.extents, (Term *)NULL);
    }
    for (int i = 0; i < old.variables.count; i++) {
        Term *extent = take_term(exit, term_of(old.variables.items[i]->extent));
        if (!extent) return false;
        bool is_steady = extent->op == OP_NAME;
        PUSH(patch->variables, new_variable(is_steady ? extent->node : NULL));
        LAST(patch->variables)->is_step = old.variables.items[i]->is_step;
        PUSH(leaver.extents, is_steady ? NULL : guarded(patch->guards, extent));
        map_put(&exit->terms, old.variables.items[i], variable_term(LAST(patch->variables)));
        if (!is_steady)
            add_guard(&patch->guards, new_term(OP_LT, FB_BOOL, variable_term(LAST(patch->variables)), extent));
    }
    for (int i = 0; i < old.guards.count; i++) {
        Term *guard = take_alone(exit, old.guards.items[i]);
        if (!guard) return false;
        add_guard(&patch->guards, guard);
    }
    for (int i = 0; i < old.indices.count; i++) {
        PUSH(patch->indices, take_term(exit, old.indices.items[i]));
        if (!LAST(patch->indices)) return false;
    }
    patch->value = take_alone(exit, old.value);
    if (!patch->value || patch->variables.count > FB_MAX_RANK) return false;
    PUSH(exit->leavers, leaver);
    return true;
}

static bool take_patches(Exit *exit, const Adjoint *adjoint, bool may_pad) {
    int leavers = exit->leavers.count, stored = exit->stored.count, taken = 0;
    exit->may_pad = may_pad;
    while (taken < adjoint->patches.count && take_patch(exit, adjoint->target, adjoint->patches.items[taken])) taken++;
    exit->may_pad = false;
    if (taken == adjoint->patches.count) return true;
    exit->leavers.count = leavers;
    exit->stored.count = stored;
    return false;
}

// Failing all else, the patches are added up inside, into an array as large as their target.
static void take_adjoint_out(Exit *exit, Adjoint *adjoint) {
    Gradient *d = exit->d;
    if (adjoint->target->rank == 0 && adjoint->patches.count > 1)
        add_whole(d, adjoint->target, total_of(d, adjoint, NULL));
    if (take_patches(exit, adjoint, false) || (exit->first->kind != REGION_FOR && take_patches(exit, adjoint, true)))
        return;
    Node *total = total_of(d, adjoint, NULL);
    REQUIRE(total);
    if (!take_patch(exit, adjoint->target, (Patch){.whole = total}))
        exceed(d->e, format("a gradient needs an array of more than %d axes", FB_MAX_RANK));
}

Exit *begin_exit(Gradient *d, const Region *first, Nodes indices) {
    Exit *exit = duplicate(&(Exit){.d = d, .first = first, .last = d->builder->region}, sizeof(Exit));
    for (int i = 0; i < indices.count; i++) {
        PUSH(exit->variables, new_variable(indices.items[i]->region->bound));
        LAST(exit->variables)->is_step = indices.items[i]->region->kind == REGION_FOR;
        map_put(&exit->terms, indices.items[i], variable_term(LAST(exit->variables)));
    }
    for (int i = 0; i < d->adjoints->list.count; i++) take_adjoint_out(exit, d->adjoints->list.items[i]);
    return exit;
}

Nodes stored_by(const Exit *exit) { return exit->stored; }

Nodes varying_lengths(const Exit *exit) {
    Nodes lengths = {0};
    for (int i = 0; i < exit->stored.count; i++) {
        const Node *array = exit->stored.items[i];
        for (int axis = 0; axis < array->rank; axis++)
            if (!is_outside(steady_length(array->shape[axis]), exit->first)) PUSH(lengths, array->shape[axis]);
    }
    return lengths;
}

void give_rooms(Exit *exit, Nodes rooms) {
    Nodes lengths = varying_lengths(exit);
    REQUIRE(rooms.count == lengths.count);
    for (int i = 0; i < lengths.count; i++) map_put(&exit->rooms, lengths.items[i], rooms.items[i]);
}

Node **stored_shape(const Exit *exit, const Node *stored) {
    Nodes shape = {0};
    for (int i = 0; i < exit->variables.count; i++) PUSH(shape, unchecked(exit->variables.items[i]->extent));
    Builder *builder = exit->d->builder;
    Region *inside = builder->region;
    builder->region = exit->first->parent;
    for (int axis = 0; axis < stored->rank; axis++) {
        Node *room = map_get(&exit->rooms, stored->shape[axis]);
        PUSH(shape, not_negative(exit->d, room ? room : steady_length(stored->shape[axis])));
    }
    builder->region = inside;
    return shape.items;
}

static void fill_in(const Map *arrays, Term *term) {
    Node *array = term && term->op == OP_INDEX ? map_get(arrays, term->node) : NULL;
    if (array) term->node = array;
    for (int i = 0; term && i < term->operands.count; i++) fill_in(arrays, term->operands.items[i]);
}

static void fill_in_all(const Map *arrays, Terms terms) {
    for (int i = 0; i < terms.count; i++) fill_in(arrays, terms.items[i]);
}

// A variable whose extent changes with the indices runs to the greatest, under a guard.
static void settle_extents(const Exit *exit, const Leaver *leaver) {
    Gradient *d = exit->d;
    for (int i = exit->variables.count; i < leaver->patch.variables.count; i++) {
        Variable *variable = leaver->patch.variables.items[i];
        if (leaver->extents.items[i]) {
            Nest nest = {0};
            Map nodes = {0};
            Variables outer = leaver->patch.variables;
            outer.count = exit->variables.count;
            for (int k = outer.count; k < i; k++)
                map_put(&nodes, leaver->patch.variables.items[k], build_integer(d->builder, 0));
            enter_variables(d, &nest, outer, &nodes);
            variable->extent = build_term(d, leaver->extents.items[i], &nodes);
            if (nest.depth)
                variable->extent = nest_finish(d->builder, &nest, OP_REDUCE, NODES(variable->extent), (Nodes){0},
                                               &(Compound){.reduction = REDUCE_MAX});
        }
        variable->extent = not_negative(d, variable->extent);
    }
}

// Two reads of one element in a step are added before the steps are.
static bool merge(Patch *first, Patch next) {
    if (first->variables.count != next.variables.count) return false;
    Map renamed = {0};
    for (int i = 0; i < next.variables.count; i++) {
        if (!known_equal(first->variables.items[i]->extent, next.variables.items[i]->extent)) return false;
        map_put(&renamed, next.variables.items[i], variable_term(first->variables.items[i]));
    }
    for (int axis = 0; axis < next.indices.count; axis++)
        if (!same_term(first->indices.items[axis], substitute(next.indices.items[axis], &renamed))) return false;
    Terms theirs = {0};
    for (int i = 0; i < next.guards.count; i++) PUSH(theirs, substitute(next.guards.items[i], &renamed));
    int shared = 0;
    while (shared < theirs.count && shared < first->guards.count &&
           same_term(first->guards.items[shared], theirs.items[shared]))
        shared++;
    for (int axis = 0; axis < next.indices.count; axis++)
        if (reads_memory(next.indices.items[axis]) && (shared < theirs.count || shared < first->guards.count))
            return false;
    Terms rests[] = {{.items = first->guards.items + shared, .count = first->guards.count - shared},
                     {.items = theirs.items + shared, .count = theirs.count - shared}};
    first->value = new_term(OP_ADD, next.value->type, guarded(rests[0], first->value),
                            guarded(rests[1], substitute(next.value, &renamed)));
    first->guards.count = shared;
    return true;
}

static Patch sum_out(const Exit *exit, Patch patch, bool is_serial) {
    Gradient *d = exit->d;
    Variables summed = {0};
    Patch rest = {.indices = patch.indices};
    for (int i = 0; i < patch.variables.count; i++) {
        bool is_used = false;
        for (int axis = 0; axis < patch.indices.count; axis++)
            is_used |= mentions(patch.indices.items[axis], patch.variables.items[i]);
        PUSH(*(is_used ? &rest.variables : &summed), patch.variables.items[i]);
    }
    if (summed.count == 0) return patch;
    Nest outer = {0}, inner = {0};
    Map nodes = {0};
    enter_variables(d, &outer, rest.variables, &nodes);
    enter_variables(d, &inner, summed, &nodes);
    Node *term = build_term(d, guarded(patch.guards, patch.value), &nodes);
    Compound traits = sum_traits(is_serial);
    Node *totals =
        nest_generate(d->builder, &outer, nest_finish(d->builder, &inner, OP_REDUCE, NODES(term), (Nodes){0}, &traits));

    Terms indices = {0};
    for (int i = 0; i < rest.variables.count; i++) PUSH(indices, variable_term(rest.variables.items[i]));
    rest.value = indices.count ? index_term(totals, indices) : term_of(totals);
    for (int i = 0; i < patch.guards.count; i++) {
        bool is_steady = true;
        for (int k = 0; k < summed.count; k++) is_steady &= !mentions(patch.guards.items[i], summed.items[k]);
        if (is_steady) PUSH(rest.guards, patch.guards.items[i]);
    }
    return rest;
}

void finish_exit(Exit *exit, Nodes arrays, Term *condition, bool is_serial) {
    Map stored = {0};
    for (int i = 0; i < arrays.count; i++) map_put(&stored, exit->stored.items[i], arrays.items[i]);
    Leaver *leavers = exit->leavers.items;
    int count = 0;
    for (int i = 0; i < exit->leavers.count; i++) {
        Leaver leaver = leavers[i];
        fill_in_all(&stored, leaver.extents);
        fill_in_all(&stored, leaver.patch.guards);
        fill_in_all(&stored, leaver.patch.indices);
        fill_in(&stored, leaver.patch.value);
        if (condition) {
            Terms guards = {0};
            PUSH(guards, condition);
            for (int k = 0; k < leaver.extents.count; k++)
                if (leaver.extents.items[k]) leaver.extents.items[k] = guarded(guards, leaver.extents.items[k]);
            for (int k = 0; k < leaver.patch.guards.count; k++) PUSH(guards, leaver.patch.guards.items[k]);
            leaver.patch.guards = guards;
        }
        settle_extents(exit, &leaver);
        bool is_merged = false;
        for (int k = count - 1; !is_merged && k >= 0 && k >= count - MAX_RIVALS && leavers[k].target == leaver.target;
             k--)
            is_merged = merge(&leavers[k].patch, leaver.patch);
        if (!is_merged) leavers[count++] = leaver;
    }
    for (int i = 0; i < count; i++) add_patch(exit->d, leavers[i].target, sum_out(exit, leavers[i].patch, is_serial));
}
