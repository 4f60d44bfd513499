// Ranges, and what `for` and `in` walk. A range that is walked is a start and a count, and never an array.
//
// The length of `i..i + 3` must not depend on i, or a comprehension of such windows would be ragged. So what the two
// ends share is cancelled. The class checker uses no algebra, so for it the length still reads them.
#include "typecheck/elaborate/elaborator.h"

enum { SUMMAND_STEPS = 48, MAX_FACTOR = 1024 };

static bool keeps_reads(const Affine *form, Node *node, int *steps) {
    if (!node->is_tainted) return true;
    for (int i = 0; i < form->count; i++)
        if (plain(form->terms[i].atom) == plain(node)) return true;
    bool keeps = --*steps >= 0 && (op_is_scalar(node->op) || node->op == OP_NAME);
    for (int i = 0; keeps && i < node->operand_count; i++) keeps = keeps_reads(form, node->operands[i], steps);
    return keeps;
}

bool may_cancel(Node *end) {
    Affine form = {0};
    int steps = SUMMAND_STEPS;
    return affine_add(&form, end, 1, AFFINE_WRAPPING) && keeps_reads(&form, end, &steps);
}

Node *reading_start(Builder *builder, Node *length, Node *start, Node *end) {
    return start->is_tainted ? build_stand_in(builder, length, build_binary(builder, OP_SUB, end, start)) : length;
}

static bool is_within(int64_t low, int64_t high, int64_t limit) { return -limit <= low && high <= limit; }

// Whether the sum is too small to wrap round. No run lasts until a loop's index is past the longest input.
static bool is_moderate(const Affine *form) {
    for (int i = 0; i < form->count; i++) {
        const Node *atom = plain(form->terms[i].atom);
        bool is_index = atom->op == OP_PARAM && atom->position == 0 && atom->region->bound;
        if (!is_index && !is_within(atom->low, atom->high, FB_MAX_INPUT_LENGTH)) return false;
        if (!is_within(form->terms[i].factor, form->terms[i].factor, MAX_FACTOR)) return false;
    }
    return is_within(form->constant, form->constant, FB_MAX_INPUT_LENGTH);
}

static Node *range_length(Builder *builder, Node *start, Node *end) {
    Affine from = {0}, to = {0};
    bool is_safe = affine_add(&from, start, 1, AFFINE_WRAPPING) && affine_add(&to, end, 1, AFFINE_WRAPPING) &&
                   is_moderate(&from) && is_moderate(&to) && may_cancel(end);
    Affine gap = to;
    if (is_safe && affine_add(&gap, start, -1, AFFINE_WRAPPING) && gap.count < to.count) {
        Node *length = build_binary(builder, OP_DISTANCE, build_integer(builder, 0), affine_build(builder, &gap));
        return reading_start(builder, length, start, end);
    }
    return build_binary(builder, OP_DISTANCE, start, end);
}

static Walk walk_range(Elaborator *e, Value from, Value to) {
    Node *start = expect_integer(e, from, "the start of a range");
    Node *end = expect_integer(e, to, "the end of a range");
    return (Walk){.start = start, .end = end, .count = range_length(e->at.builder, start, end)};
}

Value range_array(Elaborator *e, Value from, Value to) {
    Walk walk = walk_range(e, from, to);
    Nest nest = {0};
    return collect(e, &nest, walk_element(e, &walk, enter_level(e, &nest, walk.count)));
}

Node *row_count(Elaborator *e, Value rows, const char *what) {
    Values leaves = leaves_of(e, rows, what);
    Node *common = NULL;
    for (int i = 0; i < leaves.count; i++) {
        Node *own = expect_array(e, leaves.items[i], what)->shape[0];
        common = i ? agree(e, common, own, "arrays walked together differ in length: {0} and {1}") : own;
    }
    return common;
}

Walk evaluate_walk(Elaborator *e, const Expr *expr) {
    if (expr->kind == EXPR_BINARY && expr->binary.which == OPERATOR_RANGE) {
        Value from = evaluate(e, expr->binary.left);
        return walk_range(e, from, evaluate(e, expr->binary.right));
    }
    Walk walk = {.rows = evaluate(e, expr)};
    if (is_scalar(walk.rows) && fb_is_integer(walk.rows.node->type)) {
        diagnostic_help(complain(e, CODE_TYPE, walk.rows.span, "`in` walks an array, but this is an integer"),
                        "count up to it with `0..n`");
        abandon(e);
    }
    walk.count = row_count(e, walk.rows, "what `in` walks");
    return walk;
}

Value walk_element(Elaborator *e, const Walk *walk, Node *index) {
    if (walk->start) return data(e, build_binary(e->at.builder, OP_ADD, walk->start, index));
    Values leaves = leaves_of(e, walk->rows, "what `in` walks");
    for (int i = 0; i < leaves.count; i++) leaves.items[i] = row_of(e, leaves.items[i], index);
    return with_leaves(e, walk->rows, leaves.items);
}
