// `fsum`, `fmean` and `fdot`, for the reference interpreter.
#ifndef FB_IR_REF_TRUE_SUM_H
#define FB_IR_REF_TRUE_SUM_H

#include "ir/ops.h"

// The sum of the terms, each times its factor unless `factors` is NULL, over `divisor`, rounded once to a float `type`.
Scalar true_sum(FbType type, const Scalar *terms, const Scalar *factors, int64_t count, int64_t divisor);

#endif
