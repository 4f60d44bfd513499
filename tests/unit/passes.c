// The structure of the fused graph: which arrays are stored, which work is shared, and where checks end up.
#include "driver/pipeline.h"
#include "support/memory.h"
#include "support/text.h"

#include <criterion/criterion.h>
#include <string.h>

TestSuite(passes, .timeout = 60);

static const char INPUTS[] = "input x: f64[n]\ninput y: f64[n]\ninput a: f64[rows, columns]\n"
                             "input ids: i64[m]\ninput k: i64\n";

static const Graph *optimised(const char *body) {
    const char *text = format("%s%s\n", INPUTS, body);
    Diagnostics diagnostics = {0};
    Graph *graph = pipeline_check(&diagnostics, source_new("t.fb", text, (uint32_t)strlen(text)), FB_CLASS_NONE);
    cr_assert(graph, "%s", diagnostics_text(&diagnostics, false));
    return pipeline_optimise(graph, (Target){0});
}

typedef struct {
    Op op;
    int least_loops, count;
} Census;

static void count_node(Node *node, void *context) {
    Census *census = context;
    int loops = 0;
    for (const Region *region = node->region; region; region = region->parent) loops += is_loop_region(region);
    bool is_about_inputs = node->op == OP_CHECK && span_position(node->span).line <= 5;
    if (node->op == OP_REDUCE_EACH && census->op == OP_REDUCE && loops >= census->least_loops)
        census->count += part_count(node);
    census->count += node->op == census->op && loops >= census->least_loops && !is_about_inputs;
}

// How many nodes of one operation are inside at least `loops` loops.
static int count_within(const Graph *graph, Op op, int loops) {
    Census census = {op, loops, 0};
    each_node(graph->top, count_node, &census);
    return census.count;
}

static int count(const Graph *graph, Op op) { return count_within(graph, op, 0); }

Test(passes, a_map_into_a_reduction_makes_no_array) {
    cr_expect_eq(count(optimised("s := sum(sqrt(x * y + 1) / x)\noutput s"), OP_GENERATE), 0);
    cr_expect_eq(count(optimised("replay s := variance(x)\noutput s"), OP_GENERATE), 0);
    cr_expect_eq(count(optimised("s := max(x[ids])\noutput s"), OP_GENERATE), 0);
}

Test(passes, views_make_no_array) {
    const Graph *graph = optimised("s := sum(reverse(flatten(transpose(a)))[1:]) + sum(concat(x, y))\noutput s");
    cr_expect_eq(count(graph, OP_GENERATE), 0);
}

Test(passes, a_stencil_stores_a_costly_source_and_not_a_cheap_one) {
    const Graph *costly = optimised("t := sqrt(x) / y\nu := t[2:] + t[1:-1] + t[:-2]\noutput u");
    cr_expect_eq(count(costly, OP_GENERATE), 2);
    cr_expect_eq(count(costly, OP_SQRT), 1);
    cr_expect_eq(count(optimised("t := x * 2\nu := t[2:] + t[1:-1] + t[:-2]\noutput u"), OP_GENERATE), 1);
}

Test(passes, a_costly_array_is_not_recomputed_in_a_window_or_a_broadcast) {
    const Graph *window = optimised("t := sqrt(x)\nu := [sum(t[i:i + k]) for i in 0..n - k]\noutput u");
    cr_expect_eq(count_within(window, OP_SQRT, 2), 0);
    const Graph *broadcast = optimised("u := a - max(a, axis: 0)\noutput u");
    cr_expect_eq(count_within(broadcast, OP_REDUCE, 2), 0);
}

Test(passes, a_strided_window_is_not_taken_for_a_reshaping) {
    const Graph *window = optimised("t := sqrt(x)\nu := [sum([t[2 * i + j] for j in 0..k]) for i in 0..k]\noutput u");
    cr_expect_eq(count_within(window, OP_SQRT, 2), 0);
    cr_expect_eq(count(optimised("u := reshape(sqrt(x), k, 3) + 1\noutput u"), OP_GENERATE), 1);
}

Test(passes, what_a_row_shares_is_computed_once_for_the_row) {
    const Graph *graph = optimised("s := sum([row / max(row) for row in a])\noutput s");
    cr_expect_eq(count(graph, OP_GENERATE), 0);
    cr_expect_eq(count_within(graph, OP_REDUCE, 1), 1);
    cr_expect_eq(count_within(graph, OP_REDUCE, 2), 0);
}

Test(passes, a_free_sum_is_never_recomputed) {
    static const char PROGRAM[] = "%s t := [sum([x[i] for j in 0..2]) for i in 0..n]\nu := t[1:] - t[:-1]\noutput u";
    cr_expect_eq(count(optimised(format(PROGRAM, "approx")), OP_REDUCE), 1);
    cr_expect_eq(count(optimised(format(PROGRAM, "replay")), OP_REDUCE), 2);
}

Test(passes, twin_sums_merge_only_if_their_orders_match) {
    static const char PROGRAM[] = "%s s := sum(x * y)\n%s t := sum(x * y)\noutput s, t";
    static const char *const classes[] = {"exact", "replay", "approx"};
    for (int i = 0; i < COUNT_OF(classes); i++)
        for (int j = 0; j < COUNT_OF(classes); j++)
            cr_expect_eq(count(optimised(format(PROGRAM, classes[i], classes[j])), OP_REDUCE), i == j ? 1 : 2);
}

Test(passes, nests_that_differ_slightly_stay_apart) {
    cr_expect_eq(count(optimised("s := max(x * 0.0) + max(x * -0.0)\noutput s"), OP_REDUCE), 2);
    cr_expect_eq(count(optimised("s := argmin(x) + argmax(x)\noutput s"), OP_REDUCE), 2);
    cr_expect_eq(count(optimised("s := sum(x - y) + sum(y - x)\noutput s"), OP_REDUCE), 2);
}

Test(passes, mean_and_variance_share_their_sum) {
    cr_expect_eq(count(optimised("replay s := mean(x) + variance(x)\noutput s"), OP_REDUCE), 2);
}

Test(passes, checks_that_cannot_fail_are_removed) {
    cr_expect_eq(count(optimised("u := [x[i - 1] + x[i + 1] for i in 1..n - 1]\noutput u"), OP_CHECK), 0);
    cr_expect_eq(count(optimised("u := [if i > 0 { x[i - 1] } else { 0.0 } for i in 0..n]\noutput u"), OP_CHECK), 0);
    cr_expect_eq(count(optimised("u := [sum([x[i - j] for j in 0..i + 1]) for i in 0..n]\noutput u"), OP_CHECK), 0);
}

Test(passes, an_affine_check_leaves_its_loop) {
    const Graph *graph = optimised("u := [x[3 * i + k] for i in 0..m]\noutput u");
    cr_expect_eq(count(graph, OP_CHECK), 1);
    cr_expect_eq(count_within(graph, OP_CHECK, 1), 0);
}

Test(passes, a_check_stays_in_a_branch_and_behind_an_assert) {
    const Graph *branch = optimised("u := [if ids[i] > 0 { x[i] } else { 0.0 } for i in 0..m]\noutput u");
    cr_expect_eq(count_within(branch, OP_CHECK, 1), 1);
    const Graph *asserted = optimised("u := [{ assert ids[i] > 0; x[i] } for i in 0..m]\noutput u");
    cr_expect_eq(count_within(asserted, OP_CHECK, 1), 2);
}

Test(passes, an_invariant_sum_leaves_its_loop) {
    const Graph *graph = optimised("u := [x[i] / sum(y) for i in 0..n]\noutput u");
    cr_expect_eq(count(graph, OP_REDUCE), 1);
    cr_expect_eq(count_within(graph, OP_REDUCE, 1), 0);
}

Test(passes, an_array_that_can_fail_is_stored_if_it_is_read_out_of_order) {
    cr_expect_eq(count(optimised("s := sum(reverse(x[ids]))\noutput s"), OP_GENERATE), 1);
}

Test(passes, unneeded_work_goes_and_its_asserts_stay) {
    const Graph *graph = optimised("u := [{ assert v > 0; sqrt(v) } for v in x]\ns := sum(y)\noutput k");
    cr_expect_eq(count(graph, OP_SQRT) + count(graph, OP_REDUCE), 0);
    cr_expect_eq(count(graph, OP_CHECK), 1);
}

Test(passes, a_chain_of_stencils_grows_in_proportion) {
    enum { STEPS = 40 };
    Text text = {0};
    text_print(&text, "t0 := x\n");
    for (int i = 0; i < STEPS; i++) text_print(&text, "t%d := t%d[1:] + t%d[:-1]\n", i + 1, i, i);
    cr_expect_lt(count(optimised(format("%soutput t%d", text_string(&text), STEPS)), OP_INDEX), 10 * STEPS);
}
