// Accumulators for any order, and how two partial results are joined.
#ifndef FB_IR_LOWER_ACCUMULATORS_FOLD_H
#define FB_IR_LOWER_ACCUMULATORS_FOLD_H

#include "ir/lower/accumulators/tree.h"

// A reduction in progress, in any order.
typedef struct {
    const Compound *how;
    Inst *total, *position; // variables; the position is of an extreme's first occurrence
    Tree tree;
} Fold;

typedef struct {
    Inst *total, *position;
} Folded;

// Integers that sort as the language orders the elements, with NaN at one end. Only a float's differs from itself.
FbType key_type(FbType type);
Inst *key_of(Lowering *l, Inst *element, bool is_nan_lowest);
Inst *element_of_key(Lowering *l, Inst *key, FbType type);

FbType fold_type(const Node *reduce);
Inst *fold_element(Lowering *l, const Node *reduce, Inst *element); // as fold_type()
Fold fold_begin(Lowering *l, const Node *reduce, int lanes, Inst *first_position);
void fold_add(Lowering *l, const Fold *fold, Folded next); // `next` comes after all that is in the fold
Folded fold_end(Lowering *l, const Fold *fold);

// A fold for each of a reduction's parts, and their totals as its values.
Fold *begin_folds(Lowering *l, const Node *node);
Folded *end_folds(Lowering *l, const Node *node, const Fold *folds);
void define_reduced(Lowering *l, const Node *node, const Folded *totals);

// Elements at hand, which are joined in pairs as they come. A zeroed one is empty.
typedef struct {
    Folded subtrees[16];
    int depth, count;
} Pairing;

void pairing_add(Lowering *l, Reduction reduction, Pairing *pairing, Folded next);
void pairing_chain(Lowering *l, Reduction reduction, Pairing *pairing, Folded next); // from left to right instead
Folded pairing_end(Lowering *l, Reduction reduction, Pairing *pairing);              // leaves it empty

Folded combine(Lowering *l, Reduction reduction, Folded a, Folded b);
Folded combine_lanes(Lowering *l, Reduction reduction, Folded vector, int lanes); // down to that many

// Sums run from -0.0, which changes nothing; one that is still zero at the end is +0.0.
Inst *finished(Lowering *l, Reduction reduction, Inst *total);
Inst *padding(Reduction reduction, FbType type); // so for a sum, this can be the cheaper +0.0

#endif
