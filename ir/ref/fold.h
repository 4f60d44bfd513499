// The three orders, transcribed from their definitions.
#ifndef FB_IR_REF_FOLD_H
#define FB_IR_REF_FOLD_H

#include "ir/ops.h"

// The model of a free order: the elements are cut into chunks of ceil(n / workers), whose results are combined from
// left to right. A sum also deals each chunk's full groups of `lanes` elements to that many accumulators.
typedef struct {
    int64_t workers, lanes;
} Schedule;

// Reduces `count` elements of `type`, and may overwrite them.
Scalar fold(Reduction reduction, Order order, Schedule schedule, FbType type, Scalar *elements, int64_t count);

#endif
