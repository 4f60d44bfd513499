// Accumulates a reduction one element at a time, in each lane by itself.
//
// The position of an extreme is found among integer keys that sort as the language orders floats, with NaN at the
// winning end, so there is one comparison for every type.
#include "ir/lower/accumulators/fold.h"

FbType key_type(FbType type) {
    if (type == FB_BOOL) return FB_U8;
    if (type == FB_F32) return FB_I32;
    return type == FB_F64 ? FB_I64 : type;
}

// Negative floats' bits run backwards. Doing this twice changes nothing.
static Inst *mirror_negatives(Writer *writer, Inst *bits) {
    Inst *magnitude = constant(number_type(bits->type.element, 1), scalar_highest(bits->type.element));
    return write_select(writer, write_binary_with(writer, OP_LT, bits, 0),
                        write_binary(writer, OP_XOR, bits, magnitude), bits);
}

Inst *key_of(Lowering *l, Inst *element, bool is_nan_lowest) {
    Writer *writer = l->writer;
    FbType key = key_type(element->type.element);
    if (!fb_is_float(element->type.element)) return write_convert(writer, OP_CONVERT, key, element);
    Inst *ordered = mirror_negatives(writer, write_convert(writer, OP_BITCAST, key, element));
    Inst *end = constant(number_type(key, 1), is_nan_lowest ? scalar_lowest(key) : scalar_highest(key));
    return write_select(writer, write_binary(writer, OP_NE, element, element), end, ordered);
}

Inst *element_of_key(Lowering *l, Inst *key, FbType type) {
    return fb_is_float(type) ? write_convert(l->writer, OP_BITCAST, type, mirror_negatives(l->writer, key))
                             : write_convert(l->writer, OP_CONVERT, type, key);
}

FbType fold_type(const Node *reduce) {
    FbType type = last_region(reduce)->results.items[0]->type;
    return finds_position(reduce->compound->reduction) ? key_type(type) : type;
}

Inst *fold_element(Lowering *l, const Node *reduce, Inst *element) {
    Reduction reduction = reduce->compound->reduction;
    return finds_position(reduction) ? key_of(l, element, reduction == REDUCE_ARGMIN) : element;
}

static Inst *beats(Writer *writer, Reduction reduction, Inst *challenger, Inst *holder) {
    return reduction == REDUCE_ARGMIN ? write_binary(writer, OP_LT, challenger, holder)
                                      : write_binary(writer, OP_LT, holder, challenger);
}

static Folded choose(Writer *writer, Inst *wants_second, Folded first, Folded second) {
    return (Folded){write_select(writer, wants_second, second.total, first.total),
                    write_select(writer, wants_second, second.position, first.position)};
}

Folded combine(Lowering *l, Reduction reduction, Folded a, Folded b) {
    Writer *writer = l->writer;
    if (!finds_position(reduction))
        return (Folded){write_binary(writer, combining_op(reduction), a.total, b.total), NULL};
    Inst *wins_tie = write_binary(writer, OP_AND, write_binary(writer, OP_EQ, a.total, b.total),
                                  write_binary(writer, OP_LT, b.position, a.position));
    return choose(writer, write_binary(writer, OP_OR, beats(writer, reduction, b.total, a.total), wins_tie), a, b);
}

static Folded lanes_from(Writer *writer, Folded vector, int first, int count) {
    return (Folded){write_lanes(writer, vector.total, first, count),
                    vector.position ? write_lanes(writer, vector.position, first, count) : NULL};
}

Folded combine_lanes(Lowering *l, Reduction reduction, Folded vector, int lanes) {
    for (int half = vector.total->type.lanes / 2; half >= lanes; half /= 2)
        vector =
            combine(l, reduction, lanes_from(l->writer, vector, 0, half), lanes_from(l->writer, vector, half, half));
    return vector;
}

Inst *finished(Lowering *l, Reduction reduction, Inst *total) {
    return reduction == REDUCE_SUM ? write_binary_with(l->writer, OP_ADD, total, 0) : total;
}

Inst *padding(Reduction reduction, FbType type) {
    return constant(number_type(type, 1), reduction == REDUCE_SUM ? (Scalar){0} : reduction_identity(reduction, type));
}

// If nothing beats the identity then every element equals it, and the first position is the answer.
Fold fold_begin(Lowering *l, const Node *reduce, int lanes, Inst *first_position) {
    Fold fold = {.how = reduce->compound};
    FbType type = fold_type(reduce);
    if (fold.how->order == ORDER_TREE) {
        fold.tree = tree_begin(l, fold.how->reduction, type, lanes, 1, false);
        return fold;
    }
    fold.total = write_assigned(l->writer, identity(fold.how->reduction, type, lanes), "total");
    if (finds_position(fold.how->reduction))
        fold.position = write_assigned(l->writer, write_widened(l->writer, first_position, lanes), "position");
    return fold;
}

void fold_add(Lowering *l, const Fold *fold, Folded next) {
    Writer *writer = l->writer;
    if (fold->how->order == ORDER_TREE) {
        tree_add(l, &fold->tree, next.total);
        return;
    }
    Folded held = fold_end(l, fold);
    if (fold->position) {
        held = choose(writer, beats(writer, fold->how->reduction, next.total, held.total), held, next);
        write_set(writer, fold->position, held.position);
    } else {
        held = combine(l, fold->how->reduction, held, next);
    }
    write_set(writer, fold->total, held.total);
}

Folded fold_end(Lowering *l, const Fold *fold) {
    if (fold->how->order == ORDER_TREE) return (Folded){tree_end(l, &fold->tree), NULL};
    return (Folded){write_get(l->writer, fold->total), fold->position ? write_get(l->writer, fold->position) : NULL};
}

Fold *begin_folds(Lowering *l, const Node *node) {
    Fold *folds = NEW_ARRAY(Fold, part_count(node));
    for (int part = 0; part < part_count(node); part++) folds[part] = fold_begin(l, node, 1, integer(0));
    return folds;
}

Folded *end_folds(Lowering *l, const Node *node, const Fold *folds) {
    Folded *totals = NEW_ARRAY(Folded, part_count(node));
    for (int part = 0; part < part_count(node); part++) totals[part] = fold_end(l, &folds[part]);
    return totals;
}

void define_reduced(Lowering *l, const Node *node, const Folded *totals) {
    Reduction reduction = node->compound->reduction;
    for (int part = 0; part < part_count(node); part++)
        lowered(l, part_of(node, part))->lane =
            uniform(finds_position(reduction) ? totals[part].position : finished(l, reduction, totals[part].total));
}

void pairing_add(Lowering *l, Reduction reduction, Pairing *pairing, Folded next) {
    for (int number = pairing->count++; number & 1; number >>= 1)
        next = combine(l, reduction, pairing->subtrees[--pairing->depth], next);
    pairing->subtrees[pairing->depth++] = next;
}

void pairing_chain(Lowering *l, Reduction reduction, Pairing *pairing, Folded next) {
    pairing->count = pairing->depth;
    pairing_add(l, reduction, pairing, next);
}

Folded pairing_end(Lowering *l, Reduction reduction, Pairing *pairing) {
    Folded total = pairing->subtrees[--pairing->depth];
    while (pairing->depth > 0) total = combine(l, reduction, pairing->subtrees[--pairing->depth], total);
    pairing->count = 0;
    return total;
}
