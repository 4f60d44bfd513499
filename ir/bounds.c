// Intervals, affine forms, and proofs of comparisons from them.
//
// A proof shows that an affine form is not negative. It replaces each loop index, innermost first, by the end of its
// range that makes the form smallest, until intervals settle the rest; it may also subtract the condition of one
// enclosing branch. Every search is bounded, so a long chain of arithmetic costs no more than a short one.
#include "ir/bounds.h"

__extension__ typedef __int128 Wide;

typedef struct {
    Wide low, high;
} Interval;

static const Interval EVERYTHING = {INT64_MIN, INT64_MAX};

enum { AFFINE_STEPS = 48, PROOF_STEPS = 10, BRANCHES_CONSULTED = 8 };

static Wide lesser(Wide a, Wide b) { return a < b ? a : b; }
static Wide greater(Wide a, Wide b) { return a > b ? a : b; }
static Interval interval_of(const Node *node) { return (Interval){node->low, node->high}; }
static Interval hull(Interval a, Interval b) { return (Interval){lesser(a.low, b.low), greater(a.high, b.high)}; }
static bool fits(Interval range) { return range.low >= INT64_MIN && range.high <= INT64_MAX; }

static Interval scaled(Interval range, Wide factor) {
    return factor < 0 ? (Interval){range.high * factor, range.low * factor}
                      : (Interval){range.low * factor, range.high * factor};
}

// Of the true result, which does not fit if the operation can overflow.
static Interval arithmetic_interval(const Node *node) {
    Interval a = interval_of(node->operands[0]), b = interval_of(node->operands[node->operand_count - 1]);
    switch (node->op) {
    case OP_ADD: return (Interval){a.low + b.low, a.high + b.high};
    case OP_SUB: return (Interval){a.low - b.high, a.high - b.low};
    case OP_MUL: return hull(scaled(a, b.low), scaled(a, b.high));
    case OP_NEG: return scaled(a, -1);
    case OP_ABS: return (Interval){0, greater(-a.low, a.high)};
    case OP_MIN: return (Interval){lesser(a.low, b.low), lesser(a.high, b.high)};
    case OP_MAX: return (Interval){greater(a.low, b.low), greater(a.high, b.high)};
    case OP_SELECT: return hull(interval_of(node->operands[1]), b);
    case OP_DISTANCE:
        return (Interval){lesser(greater(b.low - a.high, 0), INT64_MAX), lesser(greater(b.high - a.low, 0), INT64_MAX)};
    case OP_FLOOR_DIV:
    case OP_QUOT: return b.low >= 0 ? (Interval){lesser(a.low, 0), greater(a.high, 0) / greater(b.low, 1)} : EVERYTHING;
    case OP_FLOOR_MOD: return b.low >= 0 ? (Interval){0, greater(b.high - 1, 0)} : EVERYTHING;
    case OP_REM: return a.low >= 0 ? (Interval){0, greater(b.high - 1, 0)} : EVERYTHING;
    case OP_AND:
        if (a.low < 0 && b.low < 0) return EVERYTHING;
        return (Interval){0, lesser(a.low < 0 ? INT64_MAX : a.high, b.low < 0 ? INT64_MAX : b.high)};
    case OP_SHR: return hull(a, (Interval){0, 0});
    case OP_CONVERT: {
        FbType from = node->operands[0]->type;
        const Node *source = plain(node->operands[0]);
        if (source->op == OP_AND && is_constant(source->operands[1]) && source->operands[1]->constant.i >= 0)
            return (Interval){0, source->operands[1]->constant.i};
        if (fb_is_float(from) || from == FB_U64) return EVERYTHING;
        return (Interval){scalar_lowest(from).i, scalar_highest(from).i};
    }
    default: return EVERYTHING;
    }
}

static Interval result_interval(const Node *result) {
    const Node *owner = result->operands[0];
    if (owner->op != OP_IF || result->rank > 0) return EVERYTHING;
    Region *const *branches = owner->compound->regions;
    return hull(interval_of(branches[0]->results.items[result->position]),
                interval_of(branches[1]->results.items[result->position]));
}

bool is_count(const Node *node) {
    if (node->op != OP_REDUCE || node->compound->reduction != REDUCE_SUM || node->operand_count != 1) return false;
    const Node *element = last_region(node)->results.items[0];
    return element->low >= 0 && element->high <= 1;
}

static Interval node_interval(const Node *node) {
    if (op_is_scalar(node->op)) return arithmetic_interval(node);
    switch (node->op) {
    case OP_CONSTANT: return (Interval){node->constant.i, node->constant.i};
    case OP_INPUT_LENGTH: return (Interval){0, FB_MAX_INPUT_LENGTH};
    case OP_WORKERS: return (Interval){1, INT32_MAX};
    case OP_NAME:
    case OP_INDEX: return interval_of(node->operands[0]);
    case OP_CHECK: return interval_of(node->operands[1]);
    case OP_RESULT: return result_interval(node);
    case OP_REDUCE: return is_count(node) ? (Interval){0, greater(node->operands[0]->high, 0)} : EVERYTHING;
    case OP_LITERAL: {
        Interval range = node->operand_count ? interval_of(node->operands[0]) : EVERYTHING;
        for (int i = 1; i < node->operand_count; i++) range = hull(range, interval_of(node->operands[i]));
        return range;
    }
    default: return EVERYTHING;
    }
}

void set_bounds(Node *node) {
    Interval range = node->type == FB_I64 ? node_interval(node) : EVERYTHING;
    if (!fits(range)) range = EVERYTHING;
    node->low = (int64_t)range.low;
    node->high = (int64_t)range.high;
}

static bool add_to(int64_t *total, Wide amount) {
    Wide sum = *total + amount;
    *total = (int64_t)sum;
    return sum > INT64_MIN && sum <= INT64_MAX;
}

static bool add_atom(Affine *sum, Node *atom, Wide factor) {
    int at = 0;
    while (at < sum->count && plain(sum->terms[at].atom) != plain(atom)) at++;
    if (at == sum->count) {
        if (sum->count == MAX_TERMS) return false;
        sum->terms[sum->count].atom = atom;
        sum->terms[sum->count++].factor = 0;
    }
    if (!add_to(&sum->terms[at].factor, factor)) return false;
    if (sum->terms[at].factor == 0) sum->terms[at] = sum->terms[--sum->count];
    return true;
}

static bool expand(Affine *sum, Node *node, Wide factor, AffineKind kind, int *steps) {
    if (factor <= INT64_MIN || factor > INT64_MAX) return false;
    if (is_constant(node)) return add_to(&sum->constant, factor * node->constant.i);
    if (--*steps < 0) return add_atom(sum, node, factor);
    if (node->op == OP_CHECK) return expand(sum, node->operands[1], factor, kind, steps);
    // A name with a class is where the checker's paths end, so a rebuilt form must still go through it.
    if (node->op == OP_NAME && !(node->name.binding && node->name.binding->class))
        return expand(sum, node->operands[0], factor, kind, steps);
    if (!op_is_scalar(node->op) || (kind == AFFINE_EXACT && !fits(arithmetic_interval(node))))
        return add_atom(sum, node, factor);

    Node *left = node->operands[0], *right = node->operands[node->operand_count - 1];
    if (node->op == OP_ADD || node->op == OP_SUB) {
        return expand(sum, left, factor, kind, steps) &&
               expand(sum, right, node->op == OP_ADD ? factor : -factor, kind, steps);
    }
    if (node->op == OP_NEG) return expand(sum, left, -factor, kind, steps);
    if (node->op == OP_MUL && is_constant(left)) return expand(sum, right, factor * left->constant.i, kind, steps);
    if (node->op == OP_MUL && is_constant(right)) return expand(sum, left, factor * right->constant.i, kind, steps);
    return add_atom(sum, node, factor);
}

bool affine_add(Affine *sum, Node *node, int64_t factor, AffineKind kind) {
    int steps = AFFINE_STEPS;
    return expand(sum, node, factor, kind, &steps);
}

int64_t affine_take(Affine *sum, const Node *atom) {
    for (int i = 0; i < sum->count; i++) {
        if (plain(sum->terms[i].atom) != atom) continue;
        int64_t factor = sum->terms[i].factor;
        sum->terms[i] = sum->terms[--sum->count];
        return factor;
    }
    return 0;
}

// Terms go in the order of their atoms' creation, so equal forms build the same node.
Node *affine_build(Builder *builder, const Affine *sum) {
    Affine rest = *sum;
    Node *total = build_integer(builder, 0);
    while (rest.count > 0) {
        Node *atom = rest.terms[0].atom;
        for (int i = 1; i < rest.count; i++)
            if (rest.terms[i].atom->id < atom->id) atom = rest.terms[i].atom;
        int64_t factor = affine_take(&rest, plain(atom));
        Node *term = build_binary(builder, OP_MUL, atom, build_integer(builder, factor < 0 ? -factor : factor));
        total = build_binary(builder, factor < 0 ? OP_SUB : OP_ADD, total, term);
    }
    Node *constant = build_integer(builder, rest.constant < 0 ? -rest.constant : rest.constant);
    return build_binary(builder, rest.constant < 0 ? OP_SUB : OP_ADD, total, constant);
}

static bool difference_of(Affine *sum, Node *left, Node *right, AffineKind kind) {
    *sum = (Affine){0};
    return affine_add(sum, left, 1, kind) && affine_add(sum, right, -1, kind);
}

Node *build_difference(Builder *builder, Node *left, Node *right) {
    Affine sum;
    if (difference_of(&sum, left, right, AFFINE_WRAPPING)) return affine_build(builder, &sum);
    return build_binary(builder, OP_SUB, left, right);
}

bool known_equal(Node *a, Node *b) {
    if (plain(a) == plain(b)) return true;
    Affine sum;
    return difference_of(&sum, a, b, AFFINE_WRAPPING) && sum.count == 0 && sum.constant == 0;
}

bool known_same_shape(const Node *a, const Node *b) {
    for (int axis = 0; axis < a->rank; axis++)
        if (!known_equal(a->shape[axis], b->shape[axis])) return false;
    return true;
}

static bool settled_by_intervals(const Affine *sum) {
    Wide least = sum->constant;
    for (int i = 0; i < sum->count; i++) {
        if (sum->terms[i].factor > INT32_MAX || sum->terms[i].factor < INT32_MIN) return false;
        least += scaled(interval_of(sum->terms[i].atom), sum->terms[i].factor).low;
    }
    return least >= 0;
}

// Adds factor * (extent - 1), for a negative factor and an extent that is known to be positive.
static bool add_last_index(Affine *sum, Node *extent, int64_t factor) {
    extent = plain(extent);
    if (!add_to(&sum->constant, -(Wide)factor)) return false;
    if (extent->op != OP_DISTANCE) return affine_add(sum, extent, factor, AFFINE_EXACT);
    return affine_add(sum, extent->operands[1], factor, AFFINE_EXACT) &&
           affine_add(sum, extent->operands[0], -factor, AFFINE_EXACT);
}

static bool never_negative(Affine sum, int *steps);

// Tries `atom` replaced by `other` + `offset`, which bounds it on the side that matters.
static bool holds_with(Affine sum, const Node *atom, Node *other, int64_t offset, int *steps) {
    int64_t factor = affine_take(&sum, atom);
    return affine_add(&sum, other, factor, AFFINE_EXACT) && add_to(&sum.constant, (Wide)factor * offset) &&
           never_negative(sum, steps);
}

static bool never_negative(Affine sum, int *steps) {
    if (settled_by_intervals(&sum)) return true;
    if (--*steps < 0) return false;

    Node *index = NULL;
    for (int i = 0; i < sum.count; i++) {
        Node *atom = plain(sum.terms[i].atom);
        bool wants_least = sum.terms[i].factor > 0;
        if (is_loop_index(atom) && !wants_least && (!index || atom->region->depth > index->region->depth)) index = atom;
        if (atom->op != OP_MIN && atom->op != OP_MAX) continue;
        bool first = holds_with(sum, atom, atom->operands[0], 0, steps);
        bool needs_both = (atom->op == OP_MIN) == wants_least;
        if (first && !needs_both) return true;
        if (first == needs_both && holds_with(sum, atom, atom->operands[1], 0, steps)) return true;
    }
    if (!index) return false;

    // The index of a loop over a..b is below that length itself, as well as below b - a.
    int spare = *steps;
    if (plain(index->region->bound)->op == OP_DISTANCE && holds_with(sum, index, index->region->bound, -1, &spare))
        return true;
    return add_last_index(&sum, index->region->bound, affine_take(&sum, index)) && never_negative(sum, steps);
}

static bool provable(Affine goal) {
    int steps = PROOF_STEPS;
    return never_negative(goal, &steps);
}

// Whether goal >= 0 follows from `fact` having the value `truth`.
static bool follows_from(const Affine *goal, Node *fact, bool truth, int depth) {
    fact = plain(fact);
    if (depth == 0 || !op_is_scalar(fact->op)) return false;
    if (fact->op == OP_NOT) return follows_from(goal, fact->operands[0], !truth, depth - 1);
    if (fact->op == (truth ? OP_AND : OP_OR)) {
        return follows_from(goal, fact->operands[0], truth, depth - 1) ||
               follows_from(goal, fact->operands[1], truth, depth - 1);
    }
    if (!op_is_comparison(fact->op) || fact->operands[0]->type != FB_I64) return false;

    Node *lower = fact->operands[!truth], *upper = fact->operands[truth];
    bool is_strict = (fact->op == OP_LT) == truth;
    if (fact->op == OP_EQ || fact->op == OP_NE) {
        // Unequal values are strictly ordered if they are ordered at all: `i != 0` gives `i > 0`.
        if ((fact->op == OP_EQ) == truth) return false;
        Affine gap;
        if (!difference_of(&gap, upper, lower, AFFINE_EXACT) || !provable(gap)) {
            lower = fact->operands[truth];
            upper = fact->operands[!truth];
            if (!difference_of(&gap, upper, lower, AFFINE_EXACT) || !provable(gap)) return false;
        }
        is_strict = true;
    }
    Affine rest = *goal;
    return affine_add(&rest, upper, -1, AFFINE_EXACT) && affine_add(&rest, lower, 1, AFFINE_EXACT) &&
           add_to(&rest.constant, is_strict) && provable(rest);
}

static bool holds_in(const Affine *goal, const Region *region) {
    if (provable(*goal)) return true;
    for (int consulted = 0; region && consulted < BRANCHES_CONSULTED; region = region->parent) {
        if (region->kind != REGION_THEN && region->kind != REGION_ELSE) continue;
        if (follows_from(goal, region->bound, region->kind == REGION_THEN, 5)) return true;
        consulted++;
    }
    return false;
}

static bool known_ordered(Node *lower, Node *upper, bool is_strict, const Region *region) {
    Affine goal;
    return difference_of(&goal, upper, lower, AFFINE_EXACT) && add_to(&goal.constant, -(Wide)is_strict) &&
           holds_in(&goal, region);
}

// If the index's wrapping form is in range then it fits an i64, and so is the index itself.
bool known_in_range(Node *index, Node *length, const Region *region) {
    Affine from_start = {0}, to_end = {.constant = -1};
    return affine_add(&from_start, index, 1, AFFINE_WRAPPING) && holds_in(&from_start, region) &&
           affine_add(&to_end, length, 1, AFFINE_EXACT) && affine_add(&to_end, index, -1, AFFINE_WRAPPING) &&
           holds_in(&to_end, region);
}

bool is_range_test(const Node *condition, Node **index, Node **length) {
    if (condition->op != OP_AND) return false;
    const Node *first = condition->operands[0], *second = condition->operands[1];
    if (first->op != OP_LE || second->op != OP_LT || !is_integer(first->operands[0], 0)) return false;
    *index = second->operands[0];
    *length = second->operands[1];
    return first->operands[1] == *index && (*index)->type == FB_I64;
}

static bool known_within(Node *condition, const Region *region, int depth) {
    if (is_constant(condition)) return condition->constant.i;
    if (depth == 0 || !op_is_scalar(condition->op) || condition->operand_count != 2) return false;
    Node *left = condition->operands[0], *right = condition->operands[1];
    if (condition->op == OP_AND) {
        Node *index = NULL, *length = NULL;
        return (is_range_test(condition, &index, &length) && known_in_range(index, length, region)) ||
               (known_within(left, region, depth - 1) && known_within(right, region, depth - 1));
    }
    if (left->type != FB_I64 || !op_is_comparison(condition->op)) return false;
    if (condition->op == OP_EQ) return known_equal(left, right);
    if (condition->op == OP_NE) return left->low > right->high || left->high < right->low;
    return known_ordered(left, right, condition->op == OP_LT, region);
}

bool known_true(Node *condition, const Region *region) { return known_within(condition, region, 4); }
