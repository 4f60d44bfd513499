// Which rows a read may touch, by interval arithmetic on its first index. The intervals are host code, so they are
// exact for shifts, strides, windows, clamps and wraps of any size. They are in f64, which cannot overflow; if a value
// grows too large for that to be exact, the index might have wrapped, and the caller takes every row.
#include "ir/lower/ranks/ranks.h"

enum { SHORT_LOOP = 64, MAX_SHIFT = 32 };

static const int64_t TAME = INT64_C(1) << 52, NARROW = INT64_C(1) << 24;

static bool writes(const Reacher *reacher) { return reacher->first != NULL; }

static Inst *number(double value) { return real(FB_F64, value); }

// Too many intervals become one around them.
static void add_interval(Lowering *l, Reacher *reacher, Reach *reach, Inst *low, Inst *high) {
    Inst *limit = number((double)TAME);
    reacher->is_tame = AND(reacher->is_tame, AND(LT(ABS(low), limit), LT(ABS(high), limit)));
    if (reach->count == MAX_INTERVALS) {
        reach->count--;
        low = LEAST(low, reach->intervals[reach->count].low);
        high = MOST(high, reach->intervals[reach->count].high);
    }
    reach->intervals[reach->count].low = low;
    reach->intervals[reach->count++].high = high;
}

static Reach interval(Lowering *l, Reacher *reacher, Inst *low, Inst *high) {
    Reach reach = {.is_known = true};
    if (writes(reacher)) add_interval(l, reacher, &reach, low, high);
    return reach;
}

static Reach flags_of(Reach a, Reach b) {
    return (Reach){a.is_known && b.is_known, a.follows || b.follows, a.is_wide || b.is_wide, 0, {{0}}};
}

static Reach either(Lowering *l, Reacher *reacher, Reach a, Reach b) {
    Reach both = flags_of(a, b);
    for (int i = 0; i < a.count; i++) add_interval(l, reacher, &both, a.intervals[i].low, a.intervals[i].high);
    for (int i = 0; i < b.count; i++) add_interval(l, reacher, &both, b.intervals[i].low, b.intervals[i].high);
    return both;
}

static Inst *floor_of(Lowering *l, Inst *a, Inst *b) { return write_unary(l->writer, OP_FLOOR, BINARY(OP_DIV, a, b)); }

// What passes the modulus starts again from 0.
static void add_wrapped(Lowering *l, Reacher *reacher, Reach *reach, Inst *low, Inst *high, Inst *modulus) {
    Inst *start = SUB(low, MUL(floor_of(l, low, modulus), modulus)), *stop = ADD(start, SUB(high, low));
    add_interval(l, reacher, reach, start, LEAST(stop, SUB(modulus, number(1))));
    add_interval(l, reacher, reach, number(0), LEAST(SUB(stop, modulus), SUB(modulus, number(1))));
}

static void add_result(Lowering *l, Reacher *reacher, Reach *reach, Op op, Inst *const *a, Inst *const *b) {
    if (op == OP_ADD || op == OP_MIN || op == OP_MAX) {
        add_interval(l, reacher, reach, BINARY(op, a[0], b[0]), BINARY(op, a[1], b[1]));
        return;
    }
    if (op != OP_MUL) reacher->is_tame = AND(reacher->is_tame, LE(number(1), b[0]));
    if (op == OP_REM) reacher->is_tame = AND(reacher->is_tame, LE(number(0), a[0]));
    if (op == OP_REM || op == OP_FLOOR_MOD) {
        reacher->is_tame = AND(reacher->is_tame, EQ(b[0], b[1]));
        add_wrapped(l, reacher, reach, a[0], a[1], b[0]);
        return;
    }
    Inst *low = NULL, *high = NULL;
    for (int corner = 0; corner < 4; corner += b[0] == b[1] ? 2 : 1) {
        Inst *value = BINARY(op == OP_MUL ? OP_MUL : OP_DIV, a[corner / 2], b[corner % 2]);
        if (op != OP_MUL) value = write_unary(l->writer, op == OP_QUOT ? OP_TRUNC : OP_FLOOR, value);
        low = low ? LEAST(low, value) : value;
        high = high ? MOST(high, value) : value;
    }
    add_interval(l, reacher, reach, low, high);
}

static Reach apply(Lowering *l, Reacher *reacher, Op op, Reach a, Reach b) {
    Reach result = flags_of(a, b);
    for (int i = 0; i < a.count; i++)
        for (int k = 0; k < b.count; k++)
            add_result(l, reacher, &result, op, (Inst *[]){a.intervals[i].low, a.intervals[i].high},
                       (Inst *[]){b.intervals[k].low, b.intervals[k].high});
    return result;
}

static Reach exactly(Lowering *l, Reacher *reacher, int64_t value) {
    Inst *end = number((double)value);
    return interval(l, reacher, end, end);
}

// From the least of `low` to the most of `high`.
static Reach between(Lowering *l, Reacher *reacher, Reach low, Reach high) {
    Reach reach = flags_of(low, high);
    if (!reach.is_known || !writes(reacher)) return reach;
    Inst *least = low.intervals[0].low, *most = high.intervals[0].high;
    for (int i = 1; i < low.count; i++) least = LEAST(least, low.intervals[i].low);
    for (int i = 1; i < high.count; i++) most = MOST(most, high.intervals[i].high);
    add_interval(l, reacher, &reach, least, most);
    return reach;
}

static Reach reach_of(Lowering *l, Reacher *reacher, Node *node);

static Reach reach_of_sum(Lowering *l, Reacher *reacher, const Affine *sum) {
    Reach total = exactly(l, reacher, sum->constant);
    for (int i = 0; i < sum->count; i++) {
        Reach term = reach_of(l, reacher, sum->terms[i].atom);
        if (sum->terms[i].factor != 1)
            term = apply(l, reacher, OP_MUL, term, exactly(l, reacher, sum->terms[i].factor));
        total = apply(l, reacher, OP_ADD, total, term);
    }
    return total;
}

// In `a + j`, with j below the distance from a to b, the two terms are not both large at once: the sum is below b.
static Reach reach_of_affine(Lowering *l, Reacher *reacher, const Affine *sum) {
    for (int i = 0; i < sum->count; i++) {
        Node *index = plain(sum->terms[i].atom), *bound = is_loop_index(index) ? plain(index->region->bound) : NULL;
        if (!bound || sum->terms[i].factor != 1 || bound->op != OP_DISTANCE || is_outside(bound, reacher->inside))
            continue;
        Affine least = *sum;
        affine_take(&least, index);
        Affine most = least;
        if (!affine_add(&most, bound->operands[1], 1, AFFINE_WRAPPING) ||
            !affine_add(&most, bound->operands[0], -1, AFFINE_WRAPPING) || !reach_of(l, reacher, bound).is_known)
            continue;
        return between(l, reacher, reach_of_sum(l, reacher, &least),
                       apply(l, reacher, OP_ADD, reach_of_sum(l, reacher, &most), exactly(l, reacher, -1)));
    }
    return reach_of_sum(l, reacher, sum);
}

static Reach reach_of_distance(Lowering *l, Reacher *reacher, const Node *node) {
    Affine gap = {0};
    if (!reach_of(l, reacher, node->operands[0]).is_known || !reach_of(l, reacher, node->operands[1]).is_known ||
        !affine_add(&gap, node->operands[1], 1, AFFINE_WRAPPING) ||
        !affine_add(&gap, node->operands[0], -1, AFFINE_WRAPPING))
        return (Reach){0};
    return apply(l, reacher, OP_MAX, reach_of_sum(l, reacher, &gap), exactly(l, reacher, 0));
}

// Only a shift stays near its index when it wraps. A stride or a hash comes round to every row.
static Reach reach_of_remainder(Lowering *l, Reacher *reacher, const Node *node) {
    if (!is_outside(plain(node->operands[1]), reacher->inside)) return (Reach){0};
    Reach reach =
        apply(l, reacher, node->op, reach_of(l, reacher, node->operands[0]), reach_of(l, reacher, node->operands[1]));
    Affine sum = {0};
    int64_t step = reach.follows && affine_add(&sum, node->operands[0], 1, AFFINE_WRAPPING)
                       ? affine_take(&sum, reacher->index)
                       : 0;
    if (!reach.follows || step == 1 || step == -1) return reach;
    reach.follows = false;
    reach.is_wide = true;
    return reach;
}

// The positions that a mask keeps rise, so a stretch of them lies between its first and its last.
static Reach reach_of_kept(Lowering *l, Reacher *reacher, const Node *read) {
    Node *filter = read->operands[0];
    if (filter->op != OP_FILTER || !is_outside(filter, reacher->inside) || plain(read->operands[1]) != reacher->index ||
        plain(last_region(filter)->results.items[0]) != last_region(filter)->params.items[0] ||
        !known_equal(filter->shape[0], reacher->index->region->bound))
        return (Reach){0};
    PUSH(reacher->filters, filter);
    Inst *ends[] = {reacher->first, reacher->last};
    for (int side = 0; writes(reacher) && side < 2; side++)
        ends[side] = CONVERT(FB_F64, LOAD(lowered(l, filter)->storage.pointer, CONVERT(FB_I64, ends[side])));
    Reach reach = interval(l, reacher, ends[0], ends[1]);
    reach.follows = true;
    return reach;
}

static Reach reach_of_operation(Lowering *l, Reacher *reacher, Node *node) {
    Node *const *x = node->operands;
    Affine sum = {0};
    bool is_sum = (node->op == OP_ADD || node->op == OP_SUB || node->op == OP_MUL || node->op == OP_NEG) &&
                  affine_add(&sum, node, 1, AFFINE_WRAPPING) && !(sum.count == 1 && plain(sum.terms[0].atom) == node);
    if (is_sum) return reach_of_affine(l, reacher, &sum);
    switch (node->op) {
    case OP_REM:
    case OP_FLOOR_MOD: return reach_of_remainder(l, reacher, node);
    case OP_MUL:
    case OP_MIN:
    case OP_MAX:
    case OP_QUOT:
    case OP_FLOOR_DIV: return apply(l, reacher, node->op, reach_of(l, reacher, x[0]), reach_of(l, reacher, x[1]));
    case OP_SHL:
    case OP_SHR:
        if (!is_constant(x[1]) || x[1]->constant.u > MAX_SHIFT) return (Reach){0};
        return apply(l, reacher, node->op == OP_SHL ? OP_MUL : OP_FLOOR_DIV, reach_of(l, reacher, x[0]),
                     exactly(l, reacher, INT64_C(1) << x[1]->constant.i));
    case OP_ABS:
        return either(l, reacher, reach_of(l, reacher, x[0]),
                      apply(l, reacher, OP_MUL, reach_of(l, reacher, x[0]), exactly(l, reacher, -1)));
    case OP_INDEX: return reach_of_kept(l, reacher, node);
    case OP_DISTANCE: return reach_of_distance(l, reacher, node);
    case OP_SELECT: return either(l, reacher, reach_of(l, reacher, x[1]), reach_of(l, reacher, x[2]));
    case OP_RESULT:
        if (x[0]->op != OP_IF) return (Reach){0};
        return either(l, reacher, reach_of(l, reacher, x[0]->compound->regions[0]->results.items[node->position]),
                      reach_of(l, reacher, x[0]->compound->regions[1]->results.items[node->position]));
    default: return (Reach){0};
    }
}

static Reach find_reach(Lowering *l, Reacher *reacher, Node *node) {
    if (is_outside(node, reacher->inside)) {
        Inst *value = writes(reacher) ? CONVERT(FB_F64, inst_of(l, node)) : NULL;
        return interval(l, reacher, value, value);
    }
    if (node->op == OP_CHECK) return reach_of(l, reacher, node->operands[1]);
    Reach reach = {0};
    if (node == reacher->index) {
        reach = interval(l, reacher, reacher->first, reacher->last);
        reach.follows = true;
    } else if (is_loop_index(node)) {
        Reach count = reach_of(l, reacher, node->region->bound);
        reach = between(l, reacher, exactly(l, reacher, 0), apply(l, reacher, OP_ADD, count, exactly(l, reacher, -1)));
        reach.follows = false;
        reach.is_wide = node->region->bound->high > SHORT_LOOP;
    } else {
        reach = reach_of_operation(l, reacher, node);
    }
    if (reach.is_known || node->low < -NARROW || node->high > NARROW) return reach;
    reach = interval(l, reacher, number((double)node->low), number((double)node->high));
    reach.is_wide = node->high - node->low > SHORT_LOOP;
    return reach;
}

static Reach reach_of(Lowering *l, Reacher *reacher, Node *node) {
    const Reach *known = map_get(&reacher->known, node);
    if (known) return *known;
    Reach reach = find_reach(l, reacher, node);
    map_put(&reacher->known, node, duplicate(&reach, sizeof reach));
    return reach;
}

// After indices of 0, the next may run past its axis and through the rows; see fuse.c.
Reach rows_read(Lowering *l, Reacher *reacher, const Node *read) {
    const Node *array = read->operands[0];
    int axis = 0;
    while (axis < array->rank - 1 && is_integer(read->operands[1 + axis], 0)) axis++;
    Reach reach = reach_of(l, reacher, read->operands[1 + axis]);
    if (axis == 0) return reach;
    Inst *size = writes(reacher) ? CONVERT(FB_F64, MOST(product_of(l, array->shape + 1, axis), 1)) : NULL;
    reach.is_wide &= !known_in_range(read->operands[1 + axis], array->shape[axis], read->region);
    return apply(l, reacher, OP_FLOOR_DIV, reach, interval(l, reacher, size, size));
}
