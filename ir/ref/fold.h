// The three orders, transcribed from their definitions.
#ifndef FB_IR_REF_FOLD_H
#define FB_IR_REF_FOLD_H

#include "ir/ops.h"

// The model of a free order: the elements are cut into chunks of ceil(n / workers), whose results are combined from
// left to right. A sum also deals each chunk's full groups of `lanes` elements to that many accumulators.
typedef struct {
    int64_t workers, lanes;
} Schedule;

typedef struct {
    Reduction reduction;
    Order order;
    Schedule schedule;
    FbType type;
} Folding;

// Each of these may overwrite the elements.
Scalar fold(Folding how, Scalar *elements, int64_t count);

// Replaces each element by the reduction of those up to it.
void fold_prefixes(Folding how, Scalar *elements, int64_t count);

// The elements of one group, which came from the ascending `rows`, out of `row_count`.
Scalar fold_group(Folding how, Scalar *elements, const int64_t *rows, int64_t count, int64_t row_count);

// One element of a matrix product.
Scalar fold_products(Folding how, Scalar *left, const Scalar *right, int64_t count);

#endif
