// What each forward value's adjoint has gained so far, as a list of patches. totals.c adds them up when it is taken.
#include "typecheck/gradient/gradient.h"

const Node *read_of_row(const Gradient *d, const Node *generate) {
    if (generate->op != OP_GENERATE || generate->compound->results.count != 1 || generate->compound->is_reshape)
        return NULL;
    const Compound *compound = generate->compound;
    const Node *read = last_region(generate)->results.items[0];
    int fixed = read->operand_count - compound->region_count;
    if (read->op != OP_INDEX || fixed < 2 || read->region != last_region(generate) || map_get(&d->tapes, read))
        return NULL;
    for (int i = 0; i < read->operand_count; i++) {
        if (i < fixed ? !is_outside(read->operands[i], compound->regions[0])
                      : read->operands[i] != compound->regions[i - fixed]->params.items[0])
            return NULL;
    }
    return read;
}

// What a row gains goes straight to its array, so reading one element of it costs a constant.
static void add_to_row(Gradient *d, const Node *read, int rank, Patch patch) {
    if (patch.whole) patch = spread_out(patch.whole);
    Terms indices = {0};
    for (int i = 1; i < read->operand_count - rank; i++) PUSH(indices, term_of(recall(d, read->operands[i])));
    for (int i = 0; i < patch.indices.count; i++) PUSH(indices, patch.indices.items[i]);
    patch.indices = indices;
    add_patch(d, read->operands[0], patch);
}

void add_patch(Gradient *d, Node *target, Patch patch) {
    if (!is_active(d, target)) return;
    target = source_of(d, target);
    const Node *read = read_of_row(d, producer_of(target));
    if (read) {
        add_to_row(d, read, target->rank, patch);
        return;
    }
    Adjoint *adjoint = map_get(&d->adjoints->by_target, target);
    if (!adjoint) {
        adjoint = duplicate(&(Adjoint){.target = target}, sizeof(Adjoint));
        map_put(&d->adjoints->by_target, target, adjoint);
        PUSH(d->adjoints->list, adjoint);
    }
    PUSH(adjoint->patches, patch);
}

void add_whole(Gradient *d, Node *target, Node *adjoint) { add_patch(d, target, (Patch){.whole = adjoint}); }

Patch spread_out(Node *array) {
    Patch patch = {0};
    for (int axis = 0; axis < array->rank; axis++) {
        PUSH(patch.variables, new_variable(array->shape[axis]));
        PUSH(patch.indices, variable_term(LAST(patch.variables)));
    }
    patch.value = array->rank ? index_term(array, patch.indices) : term_of(array);
    return patch;
}

Node *take_adjoint(Gradient *d, Node *target) {
    Adjoint *adjoint = map_get(&d->adjoints->by_target, target);
    return adjoint && adjoint->patches.count ? total_of(d, adjoint, NULL) : NULL;
}

Node *take_or_zero(Gradient *d, Node *target) {
    Node *adjoint = take_adjoint(d, target);
    return adjoint ? adjoint : zeros_of(d, adjoint_type(target), shape_of(d, target), target->rank);
}

bool take_seeds(Gradient *d, const Node *compound, Nodes *seeds) {
    bool has_any = false;
    for (int i = 0; i < compound->compound->results.count; i++) {
        PUSH(*seeds, take_adjoint(d, compound->compound->results.items[i]));
        has_any |= LAST(*seeds) != NULL;
    }
    return has_any;
}
