// Each order works on all of its elements at once, laid out in an array, so that it reads like the manual. Nothing here
// streams, blocks or keeps a stack: those are the compiler's methods, and this is what they are compared with.
#include "ir/ref/fold.h"

#include "ir/ref/true_sum.h"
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

static int64_t chunk_length(Schedule schedule, int64_t count) {
    return (count + schedule.workers - 1) / schedule.workers;
}

static Scalar fold_free(Combiner combiner, Schedule schedule, const Scalar *elements, int64_t count) {
    int64_t chunk = chunk_length(schedule, count);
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

static Combiner combiner_of(Folding how) {
    return (Combiner){combining_op(how.reduction), how.type, reduction_identity(how.reduction, how.type)};
}

// Adding +0.0 turns -0.0 into +0.0 and changes nothing else.
static Scalar finish(Folding how, Scalar total) {
    return how.reduction == REDUCE_SUM ? combine(combiner_of(how), total, (Scalar){0}) : total;
}

Scalar fold(Folding how, Scalar *elements, int64_t count) {
    Combiner combiner = combiner_of(how);
    if (rounds_once(how.reduction))
        return true_sum(how.type, elements, NULL, count, how.reduction == REDUCE_FMEAN ? count : 1);
    if (finds_position(how.reduction)) return position_of_extreme(combiner, elements, count);
    return finish(how, fold_in_order(combiner, how.order, how.schedule, elements, count));
}

// The root of a tree has the largest power of two that is less than its size on its left.
static void scan_tree(Combiner combiner, Scalar *elements, int64_t count) {
    if (count <= 1) return;
    int64_t left = 1;
    while (2 * left < count) left *= 2;
    scan_tree(combiner, elements, left);
    scan_tree(combiner, elements + left, count - left);
    for (int64_t i = left; i < count; i++) elements[i] = combine(combiner, elements[left - 1], elements[i]);
}

static void scan_chunks(Combiner combiner, int64_t chunk, Scalar *elements, int64_t count) {
    for (int64_t start = 0; start < count; start += chunk) {
        int64_t end = count - start < chunk ? count : start + chunk;
        for (int64_t i = start + 1; i < end; i++) elements[i] = combine(combiner, elements[i - 1], elements[i]);
        for (int64_t i = start; start > 0 && i < end; i++)
            elements[i] = combine(combiner, elements[start - 1], elements[i]);
    }
}

void fold_prefixes(Folding how, Scalar *elements, int64_t count) {
    if (how.order == ORDER_TREE)
        scan_tree(combiner_of(how), elements, count);
    else
        scan_chunks(combiner_of(how), how.order == ORDER_FREE ? chunk_length(how.schedule, count) : count, elements,
                    count);
    for (int64_t i = 0; i < count; i++) elements[i] = finish(how, elements[i]);
}

// A free group is cut where all the rows are, not by its own size.
Scalar fold_group(Folding how, Scalar *elements, const int64_t *rows, int64_t count, int64_t row_count) {
    if (how.order != ORDER_FREE) return fold(how, elements, count);
    int64_t chunk = chunk_length(how.schedule, row_count), parts = 0;
    for (int64_t start = 0, end = 0; start < count; start = end) {
        while (end < count && rows[end] / chunk == rows[start] / chunk) end++;
        elements[parts++] = fold_serial(combiner_of(how), elements + start, end - start);
    }
    return finish(how, fold_serial(combiner_of(how), elements, parts));
}

Scalar fold_products(Folding how, Scalar *left, const Scalar *right, int64_t count) {
    how.schedule.lanes = 1;
    if (how.order != ORDER_TREE) {
        for (int64_t i = 0; i < count; i++)
            left[i] = combine((Combiner){.op = OP_MUL, .type = how.type}, left[i], right[i]);
        return fold(how, left, count);
    }
    int64_t runs = 0;
    for (int64_t start = 0; start < count; start += PRODUCT_RUN) {
        Scalar total = {.f = 0};
        for (int64_t i = start; i < count && i < start + PRODUCT_RUN; i++)
            total = scalar_apply(OP_FMA, how.type, how.type, (Scalar[]){left[i], right[i], total});
        left[runs++] = total;
    }
    return fold(how, left, runs);
}
