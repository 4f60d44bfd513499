// Accumulators for the tree order.
#ifndef FB_IR_LOWER_ACCUMULATORS_TREE_H
#define FB_IR_LOWER_ACCUMULATORS_TREE_H

#include "ir/lower/lowering.h"

// A reduction in the tree order, of elements that arrive in sequence.
typedef struct {
    Reduction reduction;
    FbType type;
    int lanes; // of separate reductions
    int parts; // of those, which take their elements at the same times
    Inst *stack, *depth, *count;
    Inst *tile, *filled; // if it is tiled
} Tree;

int tree_group(const Lowering *l, FbType type); // the most elements to add at once

// Only reductions of one lane can be tiled.
Tree tree_begin(Lowering *l, Reduction reduction, FbType type, int lanes, int parts, bool is_tiled);

void tree_limit(const Tree *tree, int64_t most); // elements, which spares a GPU's threads some of the stack

// For each part: one element of each reduction or, for a single reduction, consecutive elements in the lanes of a
// vector. Unless the tree is tiled, their number must divide the number that came before.
void tree_add_each(Lowering *l, const Tree *tree, Inst *const *elements);
void tree_add_subtrees(Lowering *l, const Tree *tree, Inst *const *totals, Inst *size); // likewise, if not tiled
Inst **tree_end_each(Lowering *l, const Tree *tree);

static inline void tree_add(Lowering *l, const Tree *tree, Inst *elements) { tree_add_each(l, tree, &elements); }
static inline Inst *tree_end(Lowering *l, const Tree *tree) { return *tree_end_each(l, tree); }

// The total of a vector's lanes, of the first `count` of them, and of the start of a tile that has room for whole
// groups.
Inst *tree_of_vector(Lowering *l, Reduction reduction, Inst *vector);
Inst *tree_of_first(Lowering *l, Reduction reduction, Inst *vector, Inst *count);
Inst *tree_of_tile(Lowering *l, Reduction reduction, Inst *tile, Inst *count);

// One reduction whose elements are cut into equal, consecutive streams, one for each of the tree's lanes. Each run is
// the next few vectors of a stream.
enum { MAX_STREAMS = 8 };
void tree_add_streams(Lowering *l, const Tree *tree, Inst *const *runs);
Inst *tree_end_streams(Lowering *l, const Tree *tree);

// tree_stored.c

// The reduction of `count` stored elements.
Inst *tree_of_elements(Lowering *l, Reduction reduction, Inst *elements, Inst *count);

// Reduces `count` stored rows of `width` elements, in place, leaving the total in the first.
void tree_of_rows(Lowering *l, Reduction reduction, Inst *rows, Inst *count, Inst *width);

#endif
