// The class checker, from source text: the orders and classes that it chooses, its errors as the user reads them, and
// its speed on the largest programs.
#include "driver/pipeline.h"
#include "support/memory.h"
#include "support/text.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

TestSuite(classes, .timeout = 120);

#define INPUT "input x: f64[n]\n"
#define SOURCE "source x: f64[n] from \"x.csv\"\n"
#define FIXABLE " (`floatyboat check --fix` does it)"

typedef struct {
    const char *text;
    const char *(*generate)(void); // gives the text instead, in collected memory
    FbClass required;
    char errors[16384], orders[256], classes[256], groundings[256];
    char flow[8192], edits[256]; // of the first error, a line for each
} Check;

static void list_order(Node *node, void *list) {
    if (is_order_sensitive(node)) text_print(list, " %s", order_name(node->compound->order));
}

static void list_extras(Check *check, const Diagnostic *error) {
    Text flow = {0}, edits = {0};
    for (int i = 0; i < error->flow.count; i++)
        text_print(&flow, "%s %s\n", span_place(error->flow.items[i].span), error->flow.items[i].text);
    for (int i = 0; i < error->edits.count; i++) {
        Edit edit = error->edits.items[i];
        text_print(&edits, "%s [%s] [%s]\n", span_place(edit.span), span_text(edit.span), edit.replacement);
    }
    snprintf(check->flow, sizeof check->flow, "%s", text_string(&flow));
    snprintf(check->edits, sizeof check->edits, "%s", text_string(&edits));
}

static int run_check(void *argument) {
    Check *check = argument;
    const char *text = check->generate ? check->generate() : check->text;
    Diagnostics diagnostics = {0};
    Graph *graph = pipeline_check(&diagnostics, source_new("a.fb", text, (uint32_t)strlen(text)), check->required);
    snprintf(check->errors, sizeof check->errors, "%s", diagnostics_text(&diagnostics, false));
    if (diagnostics.list.count) list_extras(check, diagnostics.list.items[0]);
    if (!graph) return 0;

    Text orders = {0}, classes = {0};
    each_node(graph->top, list_order, &orders);
    for (int i = 0; i < graph->outputs.count; i++)
        text_print(&classes, " %s", fb_class_name(graph->outputs.items[i].class));
    for (int i = 0; i < graph->outputs.count; i++) check->groundings[i] = "GUM"[graph->outputs.items[i].grounding];
    snprintf(check->orders, sizeof check->orders, "%s", text_string(&orders) + (orders.length > 0));
    snprintf(check->classes, sizeof check->classes, "%s", text_string(&classes) + (classes.length > 0));
    return 0;
}

// The orders are those of the operations as they are evaluated, and the classes those of the outputs.
static void expect_accepted(Check check, const char *orders, const char *classes) {
    run_with_collector(run_check, &check);
    cr_expect_str_eq(check.errors, "");
    cr_expect_str_eq(check.orders, orders);
    cr_expect_str_eq(check.classes, classes);
}

static void expect_orders(const char *text, const char *orders, const char *classes) {
    expect_accepted((Check){.text = text}, orders, classes);
}

static void expect_rejected(Check check, const char *errors) {
    run_with_collector(run_check, &check);
    cr_expect(strcmp(check.errors, errors) == 0, "got\n%swanted\n%s", check.errors, errors);
}

static void expect_errors(const char *text, const char *errors) { expect_rejected((Check){.text = text}, errors); }

static void expect_mention(Check check, const char *part) {
    run_with_collector(run_check, &check);
    cr_expect(strstr(check.errors, part), "%.2000slacks\n%s", check.errors, part);
}

static void expect_help(const char *text, const char *help) {
    char line[512];
    snprintf(line, sizeof line, "\nhelp: %s\n", help);
    expect_mention((Check){.text = text}, line);
}

static void expect_edits(const char *text, const char *edits) {
    Check check = {.text = text};
    run_with_collector(run_check, &check);
    cr_expect_str_neq(check.errors, "");
    cr_expect_str_eq(check.edits, edits);
    cr_expect_eq(strstr(check.errors, FIXABLE) != NULL, *edits != '\0');
}

static void expect_flow(const char *text, const char *flow) {
    Check check = {.text = text};
    run_with_collector(run_check, &check);
    cr_expect_str_eq(check.flow, flow);
}

Test(classes, each_class_has_its_order) {
    expect_orders(INPUT "exact e := sum(x); replay r := prod(x); approx a := sum(x); u := sum(x)\n"
                        "output e, r, a, u, n\n",
                  "serial tree free free", "exact replay approx approx exact");
}

Test(classes, a_written_class_does_not_lower) {
    expect_orders(INPUT "approx a := max(x); replay r := sum(x, order: \"oracle\"); approx b := r\n"
                        "output a, r, b\n",
                  "serial", "exact exact exact");
}

Test(classes, an_output_without_a_class_is_inferred) {
    expect_orders(INPUT "replay r := sum(x); a := r + 1; b := r + sum(x); w := workers(); k := 3\n"
                        "output a, b, w, k\n",
                  "tree free", "replay approx approx exact");
}

Test(classes, paths_without_a_demand_leave_it_free) {
    expect_orders(INPUT "s := sum(x); approx a := s; unused := s\noutput a, s\n", "free", "approx approx");
    expect_orders(INPUT "s := sum(x); assert s > 0\noutput n\n", "free", "exact");
}

Test(classes, the_library_is_healed_and_dialled_throughout) {
    expect_orders(INPUT "replay v := variance(x)\noutput v\n", "tree tree", "replay");
    expect_orders(INPUT "v := std(x, order: \"oracle\")\noutput v\n", "serial serial", "exact");
}

Test(classes, the_dial_stops_at_its_own_call) {
    expect_orders(INPUT "v := mean(x - sum(x), order: \"oracle\")\noutput v\n", "free serial", "approx");
}

Test(classes, require_reaches_outputs_and_asserts) {
    const char *text = INPUT "s := sum(x); assert sum(x) > 0; unused := sum(x); exact e := sum(x)\noutput s, e\n";
    expect_accepted((Check){.text = text, .required = FB_CLASS_REPLAY}, "tree tree free serial", "replay exact");
}

Test(classes, an_escape_shows_the_other_output) {
    expect_errors("# Spread\n" INPUT "centre := sum(x) / n\n"
                  "replay spread := sum((x - centre) ** 2) / n\n"
                  "output centre, spread\n",
                  "a.fb:4:1: error[escape]: `spread` must be replay, but it depends on a free sum\n"
                  "  3 | centre := sum(x) / n\n"
                  "    |           ^^^^^^ this sum's grouping follows the worker count\n"
                  "  4 | replay spread := sum((x - centre) ** 2) / n\n"
                  "    | ^^^^^^ demanded here, through centre -> spread\n"
                  "  5 | output centre, spread\n"
                  "    |        ^^^^^^ `centre` also leaves here with no class, so the sum was not pinned for you\n"
                  "help: write `replay centre := ...` on line 3" FIXABLE "\n");
}

Test(classes, an_escape_shows_the_other_demand) {
    expect_errors(INPUT "m := mean(x)\n"
                        "replay r := m + 1\n"
                        "exact e := m + 2\n",
                  "a.fb:3:1: error[escape]: `r` must be replay, but it depends on a free sum\n"
                  "  2 | m := mean(x)\n"
                  "    |      ^^^^^^^ the grouping of the sum in `mean` follows the worker count\n"
                  "  3 | replay r := m + 1\n"
                  "    | ^^^^^^ demanded here, through m -> r\n"
                  "  4 | exact e := m + 2\n"
                  "    | ^^^^^ `e` also reads the sum and asks for exact, so it was not pinned for you\n"
                  "help: write `exact m := ...` on line 2" FIXABLE "\n"
                  "a.fb:4:1: error[escape]: `e` must be exact, but it depends on a free sum\n"
                  "  2 | m := mean(x)\n"
                  "    |      ^^^^^^^ the grouping of the sum in `mean` follows the worker count\n"
                  "  3 | replay r := m + 1\n"
                  "    | ^^^^^^ `r` also reads the sum and asks for replay, so it was not pinned for you\n"
                  "  4 | exact e := m + 2\n"
                  "    | ^^^^^ demanded here, through m -> e\n"
                  "help: write `exact m := ...` on line 2" FIXABLE "\n");
}

Test(classes, an_escape_behind_a_weaker_class_shows_both) {
    expect_errors(INPUT "s := prod(x)\n"
                        "approx a := s\n"
                        "replay r := a\n"
                        "exact output s\n",
                  "a.fb:4:1: error[escape]: `r` must be replay, but it depends on a free product\n"
                  "  2 | s := prod(x)\n"
                  "    |      ^^^^^^^ this product's grouping follows the worker count\n"
                  "  3 | approx a := s\n"
                  "    | ^^^^^^ `a` is only approx, and no later demand reaches back past it\n"
                  "  4 | replay r := a\n"
                  "    | ^^^^^^ demanded here, through s -> a -> r\n"
                  "  5 | exact output s\n"
                  "    | ^^^^^ the output `s` also reads the product and asks for exact, so it was not pinned for you\n"
                  "help: write `exact s := ...` on line 2" FIXABLE "\n"
                  "a.fb:5:1: error[escape]: the output `s` must be exact, but it depends on a free product\n"
                  "  2 | s := prod(x)\n"
                  "    |      ^^^^^^^ this product's grouping follows the worker count\n"
                  "  3 | approx a := s\n"
                  "    | ^^^^^^ `a` also reads the product and asks for approx, so it was not pinned for you\n"
                  "  5 | exact output s\n"
                  "    | ^^^^^ demanded here\n"
                  "help: write `exact s := ...` on line 2" FIXABLE "\n");
}

Test(classes, a_parameter_is_blamed_at_its_argument) {
    expect_errors(INPUT "fn double(replay v) := 2 * v\n"
                        "s := sum(x)\n"
                        "y := double(s) + s\n"
                        "output y\n",
                  "a.fb:4:13: error[escape]: the argument for `v` must be replay, but it depends on a free sum\n"
                  "  2 | fn double(replay v) := 2 * v\n"
                  "    |                  ^ `v` is declared replay\n"
                  "  3 | s := sum(x)\n"
                  "    |      ^^^^^^ this sum's grouping follows the worker count\n"
                  "  4 | y := double(s) + s\n"
                  "    |             ^ passed here, through s -> v\n"
                  "  5 | output y\n"
                  "    |        ^ the sum also reaches `y` with no class on the way, so it was not pinned for you\n"
                  "help: write `replay s := ...` on line 3" FIXABLE "\n");
}

Test(classes, poison_shows_the_weaker_class) {
    expect_errors(INPUT "approx s := sum(x)\n"
                        "scaled := x * s\n"
                        "replay r := sum(scaled)\n",
                  "a.fb:4:1: error[poison]: `r` must be replay, but it depends on a free sum\n"
                  "  2 | approx s := sum(x)\n"
                  "    | ^^^^^^ `s` is only approx, and no later demand reaches back past it\n"
                  "    |             ^^^^^^ this sum's grouping follows the worker count\n"
                  "  4 | replay r := sum(scaled)\n"
                  "    | ^^^^^^ demanded here, through s -> scaled -> r\n"
                  "help: change `approx` to `replay` on line 2, or weaken the demand to `approx`\n");
}

Test(classes, the_tree_is_too_weak_for_exact) {
    expect_errors(
        INPUT "replay d := dot(x, x)\n"
              "fn root(v) -> exact := sqrt(v)\n"
              "y := root(d)\n",
        "a.fb:3:15: error[poison]: the result of `root` must be exact, but it depends on a sum in the tree order\n"
        "  2 | replay d := dot(x, x)\n"
        "    | ^^^^^^ `d` is only replay, and no later demand reaches back past it\n"
        "    |             ^^^^^^^^^ the sum in `dot` pairs neighbours instead of running from left to right\n"
        "  3 | fn root(v) -> exact := sqrt(v)\n"
        "    |               ^^^^^ demanded here, through d -> v -> root\n"
        "help: change `replay` to `exact` on line 2, or weaken the demand to `replay`\n");
}

Test(classes, workers_has_no_order_to_pin) {
    expect_errors("approx w := workers()\n"
                  "replay var k := 0\n"
                  "if w > 1 { k = 1 }\n",
                  "a.fb:2:1: error[poison]: `k` must be replay, but it depends on `workers()`\n"
                  "  1 | approx w := workers()\n"
                  "    |             ^^^^^^^^^ this changes with `--workers` and with the machine\n"
                  "  2 | replay var k := 0\n"
                  "    | ^^^^^^ demanded here of every value of `k`, through w -> k\n"
                  "help: compute this without `workers()`, or weaken the demand to `approx`\n");
}

Test(classes, an_output_outranks_an_assert) {
    expect_errors(INPUT "fn firm(replay v) := v\n"
                        "s := sum(x)\n"
                        "assert firm(s) > 0\n"
                        "output s\n",
                  "a.fb:4:13: error[poison]: the argument for `v` must be replay, but it depends on a free sum\n"
                  "  2 | fn firm(replay v) := v\n"
                  "    |                ^ `v` is declared replay\n"
                  "  3 | s := sum(x)\n"
                  "    |      ^^^^^^ this sum's grouping follows the worker count\n"
                  "  4 | assert firm(s) > 0\n"
                  "    |             ^ passed here, through s -> v\n"
                  "  5 | output s\n"
                  "    |        ^ `s` also leaves here with no class, which outranks a demand that leads to no output\n"
                  "help: write `replay s := ...` on line 3, or weaken the demand to `approx`\n");
}

Test(classes, require_cannot_be_weakened) {
    const char *text = INPUT "approx s := sum(x)\n"
                             "assert s > 0\n"
                             "output s\n";
    expect_rejected((Check){.text = text, .required = FB_CLASS_REPLAY},
                    "a.fb:3:1: error[poison]: this assert must be replay, but it depends on a free sum\n"
                    "  2 | approx s := sum(x)\n"
                    "    | ^^^^^^ `s` is only approx, and no later demand reaches back past it\n"
                    "    |             ^^^^^^ this sum's grouping follows the worker count\n"
                    "  3 | assert s > 0\n"
                    "    | ^^^^^^^^^^^^ demanded by `--require replay`, through s\n"
                    "help: change `approx` to `replay` on line 2\n"
                    "a.fb:4:8: error[poison]: the output `s` must be replay, but it depends on a free sum\n"
                    "  2 | approx s := sum(x)\n"
                    "    | ^^^^^^ `s` is only approx, and no later demand reaches back past it\n"
                    "    |             ^^^^^^ this sum's grouping follows the worker count\n"
                    "  4 | output s\n"
                    "    |        ^ demanded by `--require replay`\n"
                    "help: change `approx` to `replay` on line 2\n");
}

Test(classes, a_trial_takes_its_place_among_the_errors) {
    expect_errors(
        INPUT "fn leaky(v: f64[k]) := {\n"
              "  s := sum(v)\n"
              "  replay r := s\n"
              "  r + s\n"
              "}\n"
              "exact w := workers()\n",
        "a.fb:4:3: error[escape]: `r` must be replay, but it depends on a free sum\n"
        "  2 | fn leaky(v: f64[k]) := {\n"
        "    |    ^^^^^ the sum also reaches the result of `leaky` with no class, so it was not pinned for you\n"
        "  3 |   s := sum(v)\n"
        "    |        ^^^^^^ this sum's grouping follows the worker count\n"
        "  4 |   replay r := s\n"
        "    |   ^^^^^^ demanded here, through s -> r\n"
        "help: write `replay s := ...` on line 3" FIXABLE "\n"
        "a.fb:7:1: error[poison]: `w` must be exact, but it depends on `workers()`\n"
        "  7 | exact w := workers()\n"
        "    | ^^^^^ demanded here\n"
        "    |            ^^^^^^^^^ this changes with `--workers` and with the machine\n"
        "help: compute this without `workers()`, or weaken the demand to `approx`\n");
}

Test(classes, the_remedy_is_where_the_paths_part) {
    expect_help(INPUT "s := sum(x)\n"
                      "t := s * 2\n"
                      "replay r := t\n"
                      "output r, t\n",
                "write `replay t := ...` on line 3" FIXABLE);
}

Test(classes, the_remedy_is_before_every_parting) {
    expect_help(INPUT "s := sum(x)\n"
                      "t := s * 2\n"
                      "replay r := t\n"
                      "output r, t, s\n",
                "write `replay s := ...` on line 2" FIXABLE);
}

Test(classes, the_remedy_covers_every_operation) {
    expect_help(INPUT "a := sum(x)\n"
                      "b := prod(x)\n"
                      "replay r := a + b\n"
                      "output r, a, b\n",
                "write `replay a := ...` on line 2 and write `replay b := ...` on line 3" FIXABLE);
}

Test(classes, the_remedy_covers_every_value_of_a_var) {
    expect_help(INPUT "a := sum(x)\n"
                      "b := prod(x)\n"
                      "replay var r := a\n"
                      "r = b\n"
                      "output a, b\n",
                "write `replay a := ...` on line 2 and write `replay b := ...` on line 3" FIXABLE);
}

Test(classes, a_long_remedy_is_abridged) {
    expect_help(INPUT "a := sum(x)\n"
                      "b := sum(x)\n"
                      "c := sum(x)\n"
                      "d := sum(x)\n"
                      "e := sum(x)\n"
                      "replay r := a + b + c + d + e\n"
                      "output a, b, c, d, e\n",
                "write `replay a := ...` on line 2, write `replay b := ...` on line 3, write `replay c := ...` on line "
                "4 and likewise in 2 more places" FIXABLE);
}

Test(classes, the_remedy_spares_other_calls) {
    expect_help(INPUT "fn parts(v) := { t := sum(v); (t, t + 1) }\n"
                      "(a, b) := parts(x)\n"
                      "replay r := a\n"
                      "exact (c, d) := parts(x)\n"
                      "output r, b\n",
                "write `replay output r, b` on line 6" FIXABLE);
}

Test(classes, the_remedy_spares_the_other_parts_of_a_pattern) {
    expect_help(INPUT "(s, w) := (sum(x), workers())\n"
                      "replay r := s\n"
                      "output s\n"
                      "output w\n",
                "write `replay output s` on line 4" FIXABLE);
}

Test(classes, an_operation_may_need_its_own_declaration) {
    expect_help(INPUT "(s, w) := (sum(x), workers())\n"
                      "replay r := s\n"
                      "output s, w\n",
                "give the call of `sum` on line 2 a declaration of its own, with the class `replay`");
}

Test(classes, the_dial_is_the_last_resort) {
    expect_help(INPUT "fn total(v) := sum(v)\n"
                      "(s, w) := (total(x), total(x * workers()))\n"
                      "replay r := s\n"
                      "output s, w\n",
                "add `order: \"oracle\"` to the call of `sum` on line 2");
}

Test(classes, an_operator_takes_the_dial_as_a_call) {
#define CALLED_TWICE "(s, w) := (total(x), total(x * workers()))\nreplay r := s\noutput s, w\n"
    expect_help(INPUT "fn total(v) := abs(v) @ v\n" CALLED_TWICE,
                "write the matrix product on line 2 with `dot` and `order: \"oracle\"`");
    expect_help(INPUT "fn total(v) := { var a := [0.0]; a[i64(v * 0)] += v; a }\n" CALLED_TWICE,
                "write the sum on line 2 with `sum_by` and `order: \"oracle\"`");
}

Test(classes, a_long_statement_is_not_quoted) {
    expect_help(INPUT "(s,\n"
                      " t) := (sum(x), 1)\n"
                      "replay r := s\n"
                      "output s\n",
                "write `replay` before the declaration on line 2" FIXABLE);
}

Test(classes, strengthening_must_not_make_an_escape) {
    expect_help(INPUT "s := sum(x)\n"
                      "approx a := s\n"
                      "replay r := a\n"
                      "output s\n",
                "write `replay s := ...` on line 2, or weaken the demand to `approx`");
}

Test(classes, weakening_must_not_make_an_escape) {
    expect_help(INPUT "approx a := sum(x)\n"
                      "s := sum(x)\n"
                      "replay r := a + s\n"
                      "replay q := s\n",
                "change `approx` to `replay` on line 2");
}

Test(classes, a_custom_reduce_is_a_reduction) {
    expect_mention((Check){.text = INPUT "approx s := reduce(fn(a, b) := a + b, x)\nreplay r := s\n"},
                   "^ this reduction's grouping follows the worker count\n");
}

// G is grounded, U reads an unblessed source, and M the moment.
Test(classes, each_output_has_its_grounding) {
    Check check = {.text = SOURCE "@bless source y: f64[k] from \"y.csv\"\n"
                                  "top := max(x); t := clock(); both := top + t; one := 1\n"
                                  "output top, n, y, k, t, both, one\n"};
    run_with_collector(run_check, &check);
    cr_expect_str_eq(check.groundings, "UUGGMMG");
    cr_expect_str_eq(check.classes, "exact exact exact exact exact exact exact");
}

Test(classes, ungrounded_shows_the_source) {
    expect_errors(
        SOURCE "approx top := max(x)\n"
               "exact e := top\n",
        "a.fb:3:1: error[ungrounded]: `e` must be exact, but it depends on the unblessed source `x`\n"
        "  1 | source x: f64[n] from \"x.csv\"\n"
        "    | ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ nothing says which bytes this file must hold\n"
        "  3 | exact e := top\n"
        "    | ^^^^^ demanded here, through x -> top -> e\n"
        "help: pin the file with `floatyboat bless` or make `x` an `input`, or weaken the demand to `approx`\n");
    expect_mention((Check){.text = SOURCE "exact e := n\n"}, "depends on the length of the unblessed source `x`\n");
}

// Blessing the source would not be enough.
Test(classes, the_moment_is_blamed_before_a_source) {
    expect_errors(SOURCE "replay r := x[0] + clock()\n",
                  "a.fb:2:1: error[ungrounded]: `r` must be replay, but it depends on `clock()`\n"
                  "  2 | replay r := x[0] + clock()\n"
                  "    | ^^^^^^ demanded here\n"
                  "    |                    ^^^^^^^ this changes from one run to the next\n"
                  "help: replace `clock()` with an `input`, or weaken the demand to `approx`\n");
}

Test(classes, the_flow_runs_from_the_origin_to_the_demand) {
    expect_flow(INPUT "fn twice(v) := 2 * v\n"
                      "approx s := sum(x)\n"
                      "var t := twice(s); t += 1\n"
                      "replay output t\n",
                "a.fb:3:13 this sum's grouping follows the worker count\n"
                "a.fb:3:8 it reaches `s`, which asks for approx\n"
                "a.fb:4:16 it reaches the argument for `v`\n"
                "a.fb:4:5 it reaches `t`\n"
                "a.fb:5:1 the output `t` must be replay\n");
    expect_flow("exact e := entropy()\n", "a.fb:1:12 this changes from one run to the next\n"
                                          "a.fb:1:1 `e` must be exact\n");
}

Test(classes, edits_insert_a_class_or_strengthen_one) {
    expect_edits(INPUT "a := sum(x); var b := prod(x)\n"
                       "replay r := a + b\n"
                       "output r, a, b\n",
                 "a.fb:2:1 [] [replay ]\na.fb:2:14 [] [replay ]\n");
    expect_edits(INPUT "(s, w) := (sum(x), workers())\n"
                       "exact r := s\n"
                       "replay output s\n",
                 "a.fb:4:1 [replay] [exact]\n");
}

Test(classes, no_edit_makes_another_demand_fail) {
    expect_edits(INPUT "(s, w) := (sum(x), workers())\nreplay r := s\noutput s, w\n", "");
    expect_edits(INPUT "(s, t) := (sum(x), clock())\nreplay r := s\noutput s, t\n", "");
    expect_edits(INPUT "(s, t) := (sum(x), clock())\nreplay r := s\noutput s\noutput t\n", "a.fb:4:1 [] [replay ]\n");
}

// Whoever wrote the weaker class may have meant it.
Test(classes, poison_has_no_edits) { expect_edits(INPUT "approx s := sum(x)\nreplay r := s\n", ""); }

enum { CHAIN_LENGTH = 20000, LOOP_DEPTH = 100, DIAMONDS = 200 };

static const char *long_chain(void) {
    Text text = {0};
    text_print(&text, INPUT "v0 := sum(x)\n");
    for (int i = 1; i < CHAIN_LENGTH; i++) text_print(&text, "v%d := v%d + 1\n", i, i - 1);
    text_print(&text, "replay r := v%d\noutput r, v0\n", CHAIN_LENGTH - 1);
    return text_string(&text);
}

Test(classes, a_long_chain_is_abridged) {
    Check check = {.generate = long_chain};
    run_with_collector(run_check, &check);
    cr_expect_not_null(strstr(check.errors, "through v0 -> v1 -> v2 -> (19995 more) -> v19998 -> v19999 -> r\n"));
    cr_expect_not_null(strstr(check.flow, "`v49`\na.fb:19952:1 it reaches `v19950`, by way of 19900 more\n"));
}

static const char *many_faults(void) {
    Text text = {0};
    text_print(&text, INPUT "approx v0 := sum(x)\n");
    for (int i = 1; i < CHAIN_LENGTH; i++) text_print(&text, "v%d := v%d + 1\n", i, i - 1);
    for (int i = CHAIN_LENGTH - 1; i >= 0; i--) text_print(&text, "replay r%d := v%d\n", i, i);
    return text_string(&text);
}

// The search meets these demands last to first.
Test(classes, the_first_errors_in_the_text_are_shown) {
    Check check = {.generate = many_faults};
    run_with_collector(run_check, &check);
    cr_expect(strstr(check.errors, "a.fb:20002:1: error[poison]: `r19999`") == check.errors);
    cr_expect_not_null(strstr(check.errors, "error[poison]: `r19980`"));
    cr_expect_null(strstr(check.errors, "`r19979`"));
    cr_expect_not_null(strstr(check.errors, "there are more errors"));
}

static const char *diamonds(void) {
    Text text = {0};
    text_print(&text, INPUT "v0 := sum(x)\n");
    for (int i = 1; i <= DIAMONDS; i++)
        text_print(&text, "a%d := v%d + 1; b%d := v%d * 2; v%d := a%d - b%d\n", i, i - 1, i, i - 1, i, i, i);
    text_print(&text, "replay r := v%d\noutput r\n", DIAMONDS);
    return text_string(&text);
}

Test(classes, paths_are_not_enumerated) { expect_accepted((Check){.generate = diamonds}, "tree", "replay"); }

static const char *nested_loops(void) {
    Text text = {0};
    text_print(&text, INPUT "var early := 0.0; var late := 0.0\n");
    for (int i = 0; i < LOOP_DEPTH; i++) text_print(&text, "for _ in 0..n {\nearly += late\n");
    text_print(&text, "late = sum(x)\n");
    for (int i = 0; i < LOOP_DEPTH; i++) text_print(&text, "}\n");
    text_print(&text, "exact e := early\noutput e\n");
    return text_string(&text);
}

Test(classes, nested_loops_settle) { expect_accepted((Check){.generate = nested_loops}, "serial", "exact"); }
