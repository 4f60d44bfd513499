// The routines that multiply one block of a matrix product. Each is called as
//
//     routine(a, b, c, inner, columns, block_rows, block_columns, steps, scratch)
//
// with `a`, `b` and `c` at the block's corners, where a row of `a` has `inner` elements and a row of the others has
// `columns`. It takes `steps` elements of the inner axis, from the start of a subtree of runs.
#ifndef FB_IR_LOWER_OPERATIONS_MATMUL_H
#define FB_IR_LOWER_OPERATIONS_MATMUL_H

#include "ir/lower/lowering.h"

// A block is made of tiles, each of which is summed in registers.
typedef struct {
    FbType type;
    bool is_tree;       // or else each product is rounded, and added to one running total
    bool is_transposed; // `a` has a row for each step, of `inner` elements
    bool continues;     // from the running totals that are in `c`
    int rows, columns;
} Tiling;

typedef struct {
    Inst *a, *b, *c, *inner, *columns, *block_rows, *block_columns, *steps, *scratch;
} Operands;

Operands block_parameters(Lowering *l, FbType type);

// A row of `a` is copied to the scratch for each run, this far from the last, so that rows do not share cache sets.
enum { PACKED_ROW = PRODUCT_RUN + 16 };

// matmul_tiles.c. The scratch holds the rows of `a`, and then the block's totals, once for each level of subtrees.
Routine *matrix_routine(Lowering *l, Tiling tiling);

// matmul_vector.c, in the tree order only: a matrix by a vector, and two vectors. They need no scratch.
enum { STREAM_COUNT = 16 };
Routine *matrix_vector_routine(Lowering *l, FbType type);
Routine *dot_routine(Lowering *l, FbType type);

#endif
