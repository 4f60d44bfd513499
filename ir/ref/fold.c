// Each order works on all of its elements at once, laid out in an array, so that it reads like the manual. Nothing here
// streams, blocks or keeps a stack: those are the compiler's methods, and this is what they are compared with.
#include "ir/ref/fold.h"

#include "support/memory.h"

#include <math.h>

typedef struct {
    Op op;
    FbType type;
    Scalar empty; // the result for no elements
} Combiner;

static Scalar combine(Combiner combiner, Scalar left, Scalar right) {
    return scalar_apply(combiner.op, combiner.type, combiner.type, (Scalar[]){left, right});
}

static Scalar fold_serial(Combiner combiner, const Scalar *elements, int64_t count) {
    if (count == 0) return combiner.empty;
    Scalar total = elements[0];
    for (int64_t i = 1; i < count; i++) total = combine(combiner, total, elements[i]);
    return total;
}

static Scalar fold_tree(Combiner combiner, Scalar *elements, int64_t count) {
    if (count == 0) return combiner.empty;
    for (; count > 1; count = (count + 1) / 2) {
        for (int64_t i = 0; i < count / 2; i++) elements[i] = combine(combiner, elements[2 * i], elements[2 * i + 1]);
        if (count % 2 == 1) elements[count / 2] = elements[count - 1];
    }
    return elements[0];
}

// The leftover elements come first, and then each lane's accumulator is added to them.
static Scalar fold_lanes(Combiner combiner, int64_t lanes, const Scalar *elements, int64_t count) {
    int64_t grouped = count - count % lanes;
    Scalar total = fold_serial(combiner, elements + grouped, count - grouped);
    for (int64_t lane = 0; lane < lanes && lane < grouped; lane++) {
        Scalar accumulator = elements[lane];
        for (int64_t i = lane + lanes; i < grouped; i += lanes) {
            accumulator = combine(combiner, accumulator, elements[i]);
        }
        total = combine(combiner, total, accumulator);
    }
    return total;
}

static Scalar fold_free(Combiner combiner, Schedule schedule, const Scalar *elements, int64_t count) {
    int64_t chunk = (count + schedule.workers - 1) / schedule.workers;
    Scalar total = combiner.empty;
    for (int64_t start = 0; start < count; start += chunk) {
        int64_t length = count - start < chunk ? count - start : chunk;
        Scalar part = combiner.op == OP_ADD ? fold_lanes(combiner, schedule.lanes, elements + start, length)
                                            : fold_serial(combiner, elements + start, length);
        total = combine(combiner, total, part);
    }
    return total;
}

static Scalar fold_in_order(Combiner combiner, Order order, Schedule schedule, Scalar *elements, int64_t count) {
    switch (order) {
    case ORDER_ANY:
    case ORDER_SERIAL: return fold_serial(combiner, elements, count);
    case ORDER_TREE: return fold_tree(combiner, elements, count);
    case ORDER_FREE: return fold_free(combiner, schedule, elements, count);
    }
    BUG("no order %d", order);
}

// Tells the two zeros apart, and no two NaNs.
static bool is_same(FbType type, Scalar a, Scalar b) {
    return a.u == b.u || (fb_is_float(type) && isnan(a.f) && isnan(b.f));
}

static Scalar position_of_extreme(Combiner combiner, const Scalar *elements, int64_t count) {
    Scalar extreme = fold_serial(combiner, elements, count);
    int64_t position = 0;
    while (position < count && !is_same(combiner.type, elements[position], extreme)) position++;
    return (Scalar){.i = position};
}

Scalar fold(Reduction reduction, Order order, Schedule schedule, FbType type, Scalar *elements, int64_t count) {
    Scalar zero = {.i = 0};
    Scalar one = fb_is_float(type) ? (Scalar){.f = 1} : (Scalar){.i = 1};
    switch (reduction) {
    case REDUCE_SUM: {
        Combiner add = {OP_ADD, type, zero};
        // Adding +0.0 turns -0.0 into +0.0 and changes nothing else.
        return combine(add, fold_in_order(add, order, schedule, elements, count), zero);
    }
    case REDUCE_PRODUCT: return fold_in_order((Combiner){OP_MUL, type, one}, order, schedule, elements, count);
    case REDUCE_MIN: return fold_serial((Combiner){OP_MIN, type, scalar_highest(type)}, elements, count);
    case REDUCE_MAX: return fold_serial((Combiner){OP_MAX, type, scalar_lowest(type)}, elements, count);
    case REDUCE_ARGMIN: return position_of_extreme((Combiner){OP_MIN, type, zero}, elements, count);
    case REDUCE_ARGMAX: return position_of_extreme((Combiner){OP_MAX, type, zero}, elements, count);
    }
    BUG("no reduction %d", reduction);
}
