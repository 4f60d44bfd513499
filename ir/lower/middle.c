// The middle of a level's range. A stencil clamps, mirrors or wraps its indices, or tests for the border, and all that
// matters only at the first and last few. So those are left to the scalar loop, and the lanes read plain neighbours.
//
// Which way a comparison goes in the middle is a guess. The range is worked out from the guesses when the program runs,
// so a wrong one costs only speed.
#include "ir/lower/plan.h"
#include "ir/lower/shorthand.h"

#include <math.h>

enum { NEAR = 64, MAX_FACTOR = 16, MAX_LIMITS = 256, MAX_DEPTH = 8 };

// Sums of values up to this, times those factors, do not wrap.
static const int64_t HUGE_VALUE = INT64_C(1) << 50;

static Node TRUTHS[] = {{.op = OP_CONSTANT, .type = FB_BOOL}, {.op = OP_CONSTANT, .type = FB_BOOL, .constant.i = 1}};

Node *value_in(const Middle *middle, const Node *node) { return middle ? map_get(&middle->values, node) : NULL; }

bool affine_in(const Middle *middle, Affine *sum, Node *node, int64_t factor) {
    if (!affine_add(sum, node, factor, AFFINE_WRAPPING)) return false;
    for (int i = 0; i < sum->count; i++) {
        Node *atom = plain(sum->terms[i].atom), *value = value_in(middle, atom);
        if (!value) continue;
        if (!affine_add(sum, value, affine_take(sum, atom), AFFINE_WRAPPING)) return false;
        i = -1;
    }
    return true;
}

static bool is_small(const Node *node) { return node->low >= -NEAR && node->high <= NEAR; }

// A value to within a few: a constant, and a real multiple of each of some lengths.
typedef struct {
    double constant, factors[MAX_TERMS];
    const Node *atoms[MAX_TERMS];
} Rough;

static void add_roughly(Rough *rough, const Node *node, double factor, int depth) {
    if (is_constant(node)) rough->constant += factor * (double)node->constant.i;
    if (is_constant(node) || is_small(node)) return;
    Op op = depth > 0 ? node->op : OP_PARAM;
    const Node *a = node->operand_count ? node->operands[0] : node,
               *b = node->operand_count > 1 ? node->operands[1] : a;
    if (op == OP_ADD || op == OP_SUB || op == OP_DISTANCE || (op == OP_MAX && (is_small(a) || is_small(b)))) {
        add_roughly(rough, a, op == OP_DISTANCE ? -factor : factor, depth - 1);
        add_roughly(rough, b, op == OP_SUB ? -factor : factor, depth - 1);
    } else if (op == OP_CHECK) {
        add_roughly(rough, b, factor, depth - 1);
    } else if (op == OP_MUL && (is_constant(a) || is_constant(b))) {
        add_roughly(rough, is_constant(a) ? b : a, factor * (double)(is_constant(a) ? a : b)->constant.i, depth - 1);
    } else if ((op == OP_FLOOR_DIV || op == OP_SHR) && is_constant(b) && b->constant.i > 0 && is_small(b)) {
        add_roughly(rough, a, op == OP_SHR ? ldexp(factor, -(int)b->constant.i) : factor / (double)b->constant.i,
                    depth - 1);
    } else {
        int at = 0;
        while (at < MAX_TERMS - 1 && rough->atoms[at] && rough->atoms[at] != node) at++;
        rough->atoms[at] = node;
        rough->factors[at] += factor;
    }
}

static bool is_near_zero(const Rough *rough) {
    for (int i = 0; i < MAX_TERMS; i++)
        if (fabs(rough->factors[i]) > 1e-9) return false;
    return fabs(rough->constant) <= NEAR;
}

// The sign of a sum of lengths that all count the same way, as past a margin of a tenth; or else 0.
static int sure_sign(const Rough *rough) {
    bool has_positive = false, has_negative = false;
    for (int i = 0; i < MAX_TERMS && rough->atoms[i]; i++) {
        if (rough->atoms[i]->low < 0) return 0;
        has_positive |= rough->factors[i] > 1e-9;
        has_negative |= rough->factors[i] < -1e-9;
    }
    return has_positive - has_negative;
}

typedef struct {
    Middle *middle;
    const Region *level;
} Finder;

// Whether a form can be bounded before the loop starts.
static bool is_tame(const Finder *finder, const Affine *form) {
    bool is_tame = form->constant < HUGE_VALUE && form->constant > -HUGE_VALUE;
    for (int i = 0; i < form->count; i++) {
        const Node *atom = plain(form->terms[i].atom);
        is_tame &= form->terms[i].factor <= MAX_FACTOR && form->terms[i].factor >= -MAX_FACTOR;
        is_tame &= is_outside(atom, finder->level) || is_small(atom) || atom == finder->level->params.items[0];
    }
    return is_tame;
}

// The sign of a - b in the middle, or 0 if it might change far from the ends. `b` may be NULL, for 0.
static int sign_of(const Finder *finder, Node *a, Node *b, Affine *difference) {
    Affine left = {0}, right = {0};
    if (a->type != FB_I64 || !affine_in(finder->middle, &left, a, 1)) return 0;
    *difference = left;
    if (b && (!affine_in(finder->middle, &right, b, 1) || !affine_in(finder->middle, difference, b, -1))) return 0;
    Affine rest = *difference;
    int64_t slope = affine_take(&rest, finder->level->params.items[0]);
    if (slope == 0 || !is_tame(finder, &left) || !is_tame(finder, &right)) return 0;

    Rough rough = {.constant = (double)rest.constant};
    for (int i = 0; i < rest.count; i++)
        add_roughly(&rough, rest.terms[i].atom, (double)rest.terms[i].factor, MAX_DEPTH);
    int sign = slope > 0 ? 1 : -1;
    if (!is_near_zero(&rough) && sure_sign(&rough) != sign) {
        add_roughly(&rough, finder->level->bound, (double)slope, MAX_DEPTH);
        sign = is_near_zero(&rough) || sure_sign(&rough) == -sign ? -sign : 0;
    }
    for (int i = 0; sign && i < left.count + right.count; i++) {
        Node *atom = plain(i < left.count ? left.terms[i].atom : right.terms[i - left.count].atom);
        bool is_new = is_outside(atom, finder->level) && (atom->low < -HUGE_VALUE || atom->high > HUGE_VALUE);
        for (int k = 0; is_new && k < finder->middle->wide.count; k++) is_new = finder->middle->wide.items[k] != atom;
        if (is_new) PUSH(finder->middle->wide, atom);
    }
    return sign;
}

static bool same_terms(const Affine *a, const Affine *b) {
    Affine rest = *b;
    for (int i = 0; i < a->count; i++)
        if (affine_take(&rest, plain(a->terms[i].atom)) != a->terms[i].factor) return false;
    return rest.count == 0;
}

// Demands sign * difference >= gap, whatever the inner loops' indices.
static void add_limit(const Finder *finder, const Affine *difference, int sign, int gap) {
    Affine limit = {.constant = sign * difference->constant - gap};
    for (int i = 0; i < difference->count; i++) {
        Node *atom = plain(difference->terms[i].atom);
        int64_t factor = sign * difference->terms[i].factor;
        if (is_outside(atom, finder->level) || atom == finder->level->params.items[0]) {
            limit.terms[limit.count].atom = atom;
            limit.terms[limit.count++].factor = factor;
        } else {
            limit.constant += factor * (factor > 0 ? atom->low : atom->high);
        }
    }
    for (int i = 0; i < finder->middle->limits.count; i++) {
        Affine *earlier = &finder->middle->limits.items[i];
        if (!same_terms(earlier, &limit)) continue;
        if (limit.constant < earlier->constant) earlier->constant = limit.constant;
        return;
    }
    PUSH(finder->middle->limits, limit);
}

static Node *settle_order(const Finder *finder, const Node *node) {
    Node *a = node->operands[0], *b = node->op == OP_ABS ? NULL : node->operands[1];
    Affine difference;
    int sign = sign_of(finder, a, b, &difference);
    if (sign == 0 || (node->op == OP_ABS && sign < 0)) return NULL;
    Op op = node->op;
    add_limit(finder, &difference, sign, op == OP_EQ || op == OP_NE || op == (sign < 0 ? OP_LT : OP_LE));
    if (op_is_comparison(op)) return &TRUTHS[op == OP_NE || (op != OP_EQ && sign < 0)];
    return op == OP_ABS || (op == OP_MIN) == (sign < 0) ? a : b;
}

static Node *settle_remainder(const Finder *finder, Node *value, Node *divisor) {
    Affine above_zero, below_divisor;
    if (sign_of(finder, value, NULL, &above_zero) <= 0 || sign_of(finder, value, divisor, &below_divisor) >= 0)
        return NULL;
    add_limit(finder, &above_zero, 1, 0);
    add_limit(finder, &below_divisor, -1, 1);
    return value;
}

// 1 or 0, or -1 if the middle does not settle it.
static int truth_of(const Middle *middle, const Node *node) {
    const Node *value = value_in(middle, node);
    return value && value->type == FB_BOOL && is_constant(value) ? (int)value->constant.i : -1;
}

static Node *settle(const Finder *finder, const Node *node) {
    Node *const *x = node->operands;
    int first = truth_of(finder->middle, x[0]);
    switch (node->op) {
    case OP_NOT: return first < 0 ? NULL : &TRUTHS[!first];
    case OP_SELECT: return first < 0 ? NULL : x[2 - first];
    case OP_AND:
    case OP_OR:
        for (int side = 0; side < 2; side++) {
            int truth = truth_of(finder->middle, x[side]);
            if (truth >= 0) return truth == (node->op == OP_AND) ? x[!side] : &TRUTHS[truth];
        }
        return NULL;
    case OP_FLOOR_MOD: return settle_remainder(finder, x[0], x[1]);
    default:
        return op_is_comparison(node->op) || node->op == OP_MIN || node->op == OP_MAX || node->op == OP_ABS
                   ? settle_order(finder, node)
                   : NULL;
    }
}

static void find_value(Node *node, void *context) {
    const Finder *finder = context;
    if (!op_is_scalar(node->op) || finder->middle->limits.count >= MAX_LIMITS) return;
    Node *value = settle(finder, node), *further = value ? value_in(finder->middle, value) : NULL;
    if (value) map_put(&finder->middle->values, node, further ? further : value);
}

const Middle *middle_of(Lowering *l, const Region *level) {
    if (level->kind != REGION_LEVEL || level->bound->high <= NEAR) return NULL;
    Middle *middle = map_get(&l->middles, level);
    if (!middle) {
        map_put(&l->middles, level, middle = NEW(Middle));
        const Compound *nest = level->owner->compound;
        for (int r = level_number(level); r < nest->region_count; r++)
            each_node(nest->regions[r], find_value, &(Finder){middle, level});
    }
    return middle->limits.count ? middle : NULL;
}

void narrow_to_middle(Lowering *l, const Middle *middle, const Region *level, Inst **begin, Inst **end) {
    Inst *nothing = *begin;
    for (int i = 0; i < middle->limits.count; i++) {
        Affine limit = middle->limits.items[i];
        int64_t slope = affine_take(&limit, level->params.items[0]);
        Inst *rest = integer(limit.constant);
        for (int k = 0; k < limit.count; k++)
            rest = ADD(rest, MUL(inst_of(l, limit.terms[k].atom), limit.terms[k].factor));
        Inst *steps = BINARY(OP_FLOOR_DIV, rest, slope > 0 ? slope : -slope);
        if (slope > 0)
            *begin = MOST(*begin, NEG(steps));
        else
            *end = LEAST(*end, ADD(steps, 1));
    }
    if (level->bound->high > HUGE_VALUE) *end = LEAST(*end, HUGE_VALUE);
    for (int i = 0; i < middle->wide.count; i++) {
        Inst *value = inst_of(l, middle->wide.items[i]);
        *end = SELECT(AND(LT(value, HUGE_VALUE), LT(-HUGE_VALUE, value)), *end, nothing);
    }
}
