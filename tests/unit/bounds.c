// Intervals and proofs: what they must establish, and that they claim nothing false at the ends of i64.
#include "ir/bounds.h"
#include "support/memory.h"

#include <criterion/criterion.h>

static Builder *builder;
static Node *n; // an input's length
static Node *k; // any i64

static Node *unknown(FbType type) { return region_param(builder, builder->graph->top, type, 0, NULL); }

static void start(void) {
    builder = builder_new("t.fb");
    PUSH(builder->graph->inputs, (FbInput){.name = "x", .type = FB_F64, .rank = 2});
    n = build_input_length(builder, 0, 0);
    k = unknown(FB_I64);
}

TestSuite(bounds, .init = start, .timeout = 60);

static Node *number(int64_t value) { return build_integer(builder, value); }
static Node *apply(Op op, Node *left, Node *right) { return build_binary(builder, op, left, right); }
static Node *plus(Node *node, int64_t value) { return apply(OP_ADD, node, number(value)); }
static Node *times(Node *node, int64_t value) { return apply(OP_MUL, node, number(value)); }
static Node *loop_over(Node *extent) { return region_enter(builder, REGION_LEVEL, extent)->params.items[0]; }
static bool in_range(Node *index, Node *length) { return known_in_range(index, length, builder->region); }
static bool has_bounds(const Node *node, int64_t low, int64_t high) { return node->low == low && node->high == high; }

Test(bounds, intervals_follow_arithmetic) {
    Node *byte = build_convert(builder, FB_I64, unknown(FB_U8));
    cr_expect(has_bounds(plus(times(byte, -2), 10), -500, 10));
    cr_expect(has_bounds(apply(OP_FLOOR_MOD, k, number(7)), 0, 6));
    cr_expect(has_bounds(apply(OP_AND, k, number(12)), 0, 12));
    cr_expect(has_bounds(apply(OP_MIN, n, number(5)), 0, 5));
    cr_expect(has_bounds(loop_over(byte), 0, 254));
}

Test(bounds, what_may_wrap_has_no_interval) {
    cr_expect(has_bounds(build_unary(builder, OP_ABS, k), INT64_MIN, INT64_MAX));
    cr_expect(has_bounds(apply(OP_MUL, n, n), INT64_MIN, INT64_MAX));
    cr_expect(has_bounds(plus(apply(OP_MAX, k, number(0)), 1), INT64_MIN, INT64_MAX));
    cr_expect(has_bounds(build_convert(builder, FB_I64, unknown(FB_U64)), INT64_MIN, INT64_MAX));
}

Test(bounds, equality_holds_through_wrapping_but_order_does_not) {
    cr_expect(known_equal(apply(OP_SUB, apply(OP_ADD, k, n), k), n));
    cr_expect_not(known_equal(plus(k, 1), k));
    cr_expect(known_true(apply(OP_LT, n, plus(n, 1)), NULL));
    cr_expect_not(known_true(apply(OP_LT, k, plus(k, 1)), NULL));
    cr_expect_eq(build_difference(builder, plus(k, 3), k), number(3));
}

Test(bounds, a_stencil_is_in_range_up_to_its_edges) {
    Node *i = loop_over(apply(OP_DISTANCE, number(1), plus(n, -1)));
    cr_expect(in_range(i, n));
    cr_expect(in_range(plus(i, 2), n));
    cr_expect_not(in_range(plus(i, 3), n));
    cr_expect_not(in_range(plus(i, -1), n));
}

Test(bounds, reversed_and_triangular_indices_are_in_range) {
    Node *i = loop_over(n), *j = loop_over(plus(i, 1));
    cr_expect(in_range(apply(OP_SUB, plus(n, -1), i), n));
    cr_expect(in_range(apply(OP_SUB, i, j), n));
    cr_expect_not(in_range(apply(OP_SUB, n, i), n));
    cr_expect_not(in_range(apply(OP_ADD, i, j), n));
}

Test(bounds, a_clamped_index_is_in_range) {
    Node *i = loop_over(n);
    cr_expect(in_range(apply(OP_MIN, plus(i, 1), i), n));
    cr_expect_not(in_range(apply(OP_MAX, plus(i, 1), i), n));
    cr_expect_not(in_range(apply(OP_MIN, plus(i, 1), n), n));
}

Test(bounds, a_condition_counts_only_in_its_own_arm) {
    Node *i = loop_over(n), *is_first = apply(OP_EQ, i, number(0)), *before = plus(i, -1);
    region_enter(builder, REGION_THEN, is_first);
    cr_expect_not(in_range(before, n));
    region_leave(builder);
    region_enter(builder, REGION_ELSE, is_first);
    cr_expect(in_range(before, n));
    cr_expect_not(in_range(plus(i, -2), n));
}

Test(bounds, a_condition_that_may_wrap_proves_nothing) {
    region_enter(builder, REGION_THEN, apply(OP_LE, number(0), k));
    region_enter(builder, REGION_THEN, apply(OP_LT, plus(k, 1), n));
    cr_expect_not(in_range(k, n));
    region_enter(builder, REGION_THEN, apply(OP_LT, k, n));
    cr_expect(in_range(k, n));
}

static const int64_t EDGES[] = {INT64_MIN, INT64_MIN + 1, -3, -1, 0, 1, 2, 5, INT64_MAX / 2 + 1, INT64_MAX};
static const int64_t LENGTHS[] = {0, 1, 2, 7, FB_MAX_INPUT_LENGTH};

static int pick(int count) {
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return (int)((state >> 33) % (uint64_t)count);
}

static Node *random_value(Node *index, int depth) {
    static const Op ops[] = {OP_ADD,  OP_ADD, OP_SUB, OP_SUB, OP_MUL,       OP_MIN,       OP_MAX,      OP_NEG,
                             OP_QUOT, OP_REM, OP_AND, OP_SHR, OP_FLOOR_DIV, OP_FLOOR_MOD, OP_DISTANCE, OP_ABS};
    if (depth == 0 || pick(4) == 0) {
        Node *leaves[] = {n, k, index, index, number(EDGES[pick(COUNT_OF(EDGES))])};
        return leaves[pick(COUNT_OF(leaves))];
    }
    Node *left = random_value(index, depth - 1), *right = random_value(index, depth - 1);
    return apply(ops[pick(COUNT_OF(ops))], left, right);
}

typedef struct {
    int64_t n, k, index;
} Point;

static int64_t value_at(const Node *node, Point point) {
    if (is_constant(node)) return node->constant.i;
    if (!op_is_scalar(node->op)) return node == n ? point.n : node == k ? point.k : point.index;
    Scalar operands[3] = {{0}};
    for (int i = 0; i < node->operand_count; i++) operands[i].i = value_at(node->operands[i], point);
    int64_t value = scalar_apply(node->op, node->type, node->operands[0]->type, operands).i;
    if (value < node->low || value > node->high) cr_assert_fail("%s left its interval", op_info(node->op)->name);
    return value;
}

// What was proved in one arm of a branch in a loop.
typedef struct {
    const Region *arm;
    Node *left, *right;
    bool is_less, is_in_range;
} Claim;

static bool holds_at(const Claim *claim, Point point) {
    int64_t extent = value_at(claim->arm->parent->bound, point);
    for (int end = 0; end < 3 && extent > 0; end++) {
        point.index = end == 2 ? extent - 1 : end * (extent / 2);
        if (value_at(claim->arm->bound, point) != (claim->arm->kind == REGION_THEN)) continue;
        int64_t left = value_at(claim->left, point), right = value_at(claim->right, point);
        if ((claim->is_less || claim->is_in_range) && left >= right) return false;
        if (claim->is_in_range && left < 0) return false;
    }
    return true;
}

Test(bounds, random_proofs_hold_at_extreme_values) {
    static const Op comparisons[] = {OP_EQ, OP_NE, OP_LT, OP_LE};
    int proved = 0;
    for (int trial = 0; trial < 20000; trial++) {
        start();
        Node *index = loop_over(random_value(n, 2)), *compared = random_value(index, 1);
        Node *condition = apply(comparisons[pick(COUNT_OF(comparisons))], compared, random_value(index, 1));
        Claim claim = {.arm = region_enter(builder, pick(2) ? REGION_THEN : REGION_ELSE, condition)};
        claim.left = random_value(index, 2);
        claim.right = random_value(index, 2);
        claim.is_less = known_true(apply(OP_LT, claim.left, claim.right), claim.arm);
        claim.is_in_range = in_range(claim.left, claim.right);
        proved += claim.is_less || claim.is_in_range;
        for (int a = 0; a < COUNT_OF(LENGTHS); a++)
            for (int b = 0; b < COUNT_OF(EDGES); b++)
                if (!holds_at(&claim, (Point){LENGTHS[a], EDGES[b], 0})) cr_assert_fail("trial %d is false", trial);
    }
    cr_expect_gt(proved, 500);
}
