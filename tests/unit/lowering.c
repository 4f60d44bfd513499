// The structure of host code and kernels, and their results at every vector width. LLVM splits a vector that is wider
// than this processor's, so the code for any target can run here.
#include "driver/pipeline.h"
#include "ir/lower/lower.h"
#include "ir/ref/ref.h"
#include "runtime/run.h"
#include "support/memory.h"
#include "support/text.h"

#include <criterion/criterion.h>
#include <string.h>

TestSuite(lowering, .timeout = 300);

static const Target TARGETS[] = {{.vector_bytes = 16, .has_fma = false},
                                 {.vector_bytes = 32, .has_fma = true},
                                 {.vector_bytes = 64, .has_fma = true}};

static const Graph *checked(const char *text) {
    Diagnostics diagnostics = {0};
    Graph *graph = pipeline_check(&diagnostics, source_new("t.fb", text, (uint32_t)strlen(text)), FB_CLASS_NONE);
    cr_assert(graph, "%s", diagnostics_text(&diagnostics, false));
    return graph;
}

static const Unit *lowered_for(const Graph *graph, Target target) {
    Unit *unit = lower(pipeline_optimise(graph, target), target);
    unit_verify(unit);
    return unit;
}

typedef struct {
    int widest[OP_CONSTANT]; // the lanes of each operation on floats, or 0
    int widest_load;         // of consecutive elements
    int launches;
    int copies_in_loops;         // with the calls that may copy
    int buffers_gained_in_loops; // references made there, less those released
} Survey;

static void survey_block(Survey *survey, Insts block, bool is_in_loop) {
    for (int i = 0; i < block.count; i++) {
        const Inst *inst = block.items[i];
        if (inst->kind == INST_OP && fb_is_float(inst->type.element) && inst->type.lanes > survey->widest[inst->op])
            survey->widest[inst->op] = inst->type.lanes;
        if (inst->kind == INST_LOAD && inst->operands[1]->type.lanes == 1 && inst->type.lanes > survey->widest_load)
            survey->widest_load = inst->type.lanes;
        survey->launches += inst->kind == INST_LAUNCH;
        survey->copies_in_loops += is_in_loop && inst->kind == INST_COPY;
        if (is_in_loop && inst->kind == INST_RUNTIME) {
            survey->copies_in_loops += inst->service == SERVICE_BUFFER_UNSHARE;
            survey->buffers_gained_in_loops += inst->service == SERVICE_BUFFER_NEW;
            survey->buffers_gained_in_loops += inst->service == SERVICE_BUFFER_RETAIN;
            survey->buffers_gained_in_loops -= inst->service == SERVICE_BUFFER_RELEASE;
        }
        if (inst->kind != INST_IF && inst->kind != INST_LOOP) continue;
        survey_block(survey, inst->body, is_in_loop || inst->kind == INST_LOOP);
        survey_block(survey, inst->otherwise, is_in_loop);
    }
}

// Of a program whose output is `r`. Helpers are left out, since they are vectorised whatever calls them.
static Survey survey_for(const char *body, Target target) {
    const char *inputs = "input x: f64[n]\ninput z: f32[n]\ninput a: f64[rows, columns]\ninput k: i64";
    const Unit *unit = lowered_for(checked(format("%s\n%s\noutput r\n", inputs, body)), target);
    Survey survey = {0};
    for (int i = 0; i < unit->routines.count; i++)
        if (unit->routines.items[i]->kind != ROUTINE_HELPER)
            survey_block(&survey, unit->routines.items[i]->body, false);
    return survey;
}

static Survey survey_of(const char *body) { return survey_for(body, TARGETS[1]); }

static void expect_vectors(const char *body, Op op, FbType type) {
    int narrower = 0;
    for (int i = 0; i < COUNT_OF(TARGETS); i++) {
        int lanes = survey_for(body, TARGETS[i]).widest[op];
        cr_expect_geq(lanes * fb_type_size(type), TARGETS[i].vector_bytes, "%s", body);
        cr_expect_gt(lanes, narrower, "%s", body);
        narrower = lanes;
    }
}

Test(lowering, elementwise_work_is_vectorised_in_every_class) {
    expect_vectors("exact r := sqrt(x) + 1", OP_SQRT, FB_F64);
    expect_vectors("replay r := sqrt(a) + 1", OP_SQRT, FB_F64);
    expect_vectors("approx r := sqrt(z) + 1", OP_SQRT, FB_F32);
}

Test(lowering, tree_and_free_sums_add_vectors) {
    expect_vectors("replay r := sum(x)", OP_ADD, FB_F64);
    expect_vectors("replay r := sum(z)", OP_ADD, FB_F32);
    expect_vectors("approx r := sum(x)", OP_ADD, FB_F64);
}

Test(lowering, a_serial_sum_adds_singly_but_vectorises_costly_terms) {
    cr_expect_eq(survey_of("exact r := sum(sqrt(x) / x / x)").widest[OP_ADD], 1);
    expect_vectors("exact r := sum(sqrt(x) / x / x)", OP_SQRT, FB_F64);
}

Test(lowering, column_sums_go_across_the_columns) {
    static const char *const classes[] = {"exact", "replay", "approx"};
    for (int i = 0; i < COUNT_OF(classes); i++) {
        const char *body = format("%s r := sum(sqrt(a), axis: 0)", classes[i]);
        expect_vectors(body, OP_SQRT, FB_F64);
        cr_expect_geq(survey_of(body).widest_load, 4, "%s", body);
    }
}

Test(lowering, a_loop_whose_length_varies_is_vectorised_under_a_mask) {
    expect_vectors("r := [{ var u := v; while u > 2 { u = sqrt(u) }; u } for v in x]", OP_SQRT, FB_F64);
}

Test(lowering, only_a_free_sum_fuses_and_only_with_the_instruction) {
    cr_expect_gt(survey_for("approx r := dot(x, x)", TARGETS[1]).widest[OP_FMA], 1);
    cr_expect_eq(survey_for("approx r := dot(x, x)", TARGETS[0]).widest[OP_FMA], 0);
    cr_expect_eq(survey_of("replay r := dot(x, x)").widest[OP_FMA], 0);
    cr_expect_eq(survey_of("exact r := dot(x, x)").widest[OP_FMA], 0);
    cr_expect_eq(survey_of("approx r := x * x + x").widest[OP_FMA], 0);
}

Test(lowering, a_tiny_nest_needs_no_launch) {
    cr_expect_eq(survey_of("r := sum([x[0], x[1], x[2]] * 2)").launches, 0);
    cr_expect_eq(survey_of("r := sum(x * 2)").launches, 1);
}

Test(lowering, an_update_loop_writes_in_place) {
    static const char *const bodies[] = {
        "var r := x\nfor i in 1..n { r[i] += r[i - 1] }",
        "var r := x\nfor i in 1..n { if r[i] < r[0] { t := r[i]; r[i] = r[0]; r[0] = t } }",
        "var r := x\nfor i in 1..n { var j := i; while j > 0 and r[j] < r[j - 1] { r[j] = r[j - 1]; j -= 1 } }",
        "var r := a\nfor i in 1..rows { r[i] += r[i - 1] }",
        "var r := a\nfor i in 1..rows { t := r[i]; r[i] = r[0]; r[0] = t }",
        "fn put(v, i) := { var w := v; w[i] = 0; w }\nvar r := x\nfor i in 0..n { r = put(r, i) }",
        "r := [{ var t := x * v; for i in 1..n { t[i] += t[i - 1] }; t[k] } for v in x]",
    };
    for (int i = 0; i < COUNT_OF(bodies); i++) cr_expect_eq(survey_of(bodies[i]).copies_in_loops, 0, "%s", bodies[i]);
}

Test(lowering, an_update_copies_an_array_that_is_still_needed) {
    cr_expect_gt(survey_of("var r := x\nfor i in 0..n { old := r; r[i] = 0; r[0] += old[k] }").copies_in_loops, 0);
}

Test(lowering, a_branch_does_not_copy_the_array_that_it_updates) {
    const char *swap = "var r := x * 2\nfor i in 2..n { if r[i] < 0 { t := r[i - 2:i]; r[i] = 0; r[0] = t[k] } }";
    cr_expect_eq(survey_of(swap).copies_in_loops, 0);
    const char *choice = "t := x * 2\nr := [(if x[i] > 0 { x } else { t })[i] for i in 0..n]";
    cr_expect_eq(survey_of(choice).copies_in_loops, 0);
}

Test(lowering, a_loop_releases_as_many_buffers_as_it_makes) {
    const char *body = "var r := x\nfor i in 0..k { t := sqrt(r); r = (t + reverse(t)) / sum(t) }";
    cr_expect_gt(survey_of(body).launches, 1);
    cr_expect_eq(survey_of(body).buffers_gained_in_loops, 0);
}

static FbRun *run_of(const FbProgram *program, const FbInputs *inputs, int workers) {
    FbError error;
    FbRun *run = fb_run_new(program, &(FbOptions){.workers = workers, .grain = 1}, &error);
    cr_assert(run && fb_run_execute(run, fb_inputs_arrays(inputs), &error));
    return run;
}

static void expect_same_outputs(const FbProgram *program, const FbRun *run, const FbRun *judge, const char *setting) {
    for (int i = 0; i < program->output_count; i++) {
        const FbArray *got = &fb_run_outputs(run)[i], *wanted = &fb_run_outputs(judge)[i];
        size_t bytes = fb_array_bytes(wanted);
        cr_expect(fb_array_bytes(got) == bytes && memcmp(got->data, wanted->data, bytes) == 0, "`%s` differs with %s",
                  program->outputs[i].name, setting);
    }
}

// `body` may use `n`, and `noise(i)`, whose magnitudes vary so widely that a sum's bits depend on its grouping.
static void expect_reference_bits(const char *body, const int *sizes, int size_count) {
    const char *start = "input n: i64\nfn noise(i) := f64(i * 7919 % 2003 - 1001) / 7 * f64(1 << i * 31 % 23)";
    const Graph *graph = checked(format("%s\n%s\n", start, body));
    FbProgram reference = ref_program(graph, 1), programs[COUNT_OF(TARGETS)];
    Machine *machines[COUNT_OF(TARGETS)];
    for (int t = 0; t < COUNT_OF(TARGETS); t++) {
        const char *reason = NULL;
        machines[t] = machine_new(NULL, true, &reason);
        cr_assert(machines[t], "%s", reason);
        programs[t] = machine_load(machines[t], lowered_for(graph, TARGETS[t]));
    }

    for (int i = 0; i < size_count; i++) {
        const char *argument = format("n=%d", sizes[i]);
        FbError error;
        FbInputs *inputs = fb_inputs_bind(&reference, 1, &argument, &error);
        cr_assert(inputs);
        FbRun *judge = run_of(&reference, inputs, 1);
        for (int t = 0; t < COUNT_OF(TARGETS); t++) {
            for (int workers = 1; workers <= 3; workers += 2) {
                FbRun *run = run_of(&programs[t], inputs, workers);
                expect_same_outputs(&reference, run, judge,
                                    format("%s, %d bytes, %d workers", argument, TARGETS[t].vector_bytes, workers));
                fb_run_free(run);
            }
        }
        fb_run_free(judge);
        fb_inputs_free(inputs);
    }
    for (int t = 0; t < COUNT_OF(TARGETS); t++) machine_free(machines[t]);
}

// Around each length at which a group, a tile or a block of streams fills.
static const int LENGTHS[] = {0,   1,    3,    7,    8,     17,    63,    64,    65,    127,   129,   255,   256,
                              257, 1023, 2049, 8191, 16383, 16384, 16385, 32769, 65535, 65536, 98305, 200003};
static const int WIDTHS[] = {1, 2, 7, 8, 9, 31, 33, 70, 300};

static void expect_tree_bits(const char *type) {
    expect_reference_bits(format("x := [%s(noise(i)) for i in 0..n]\n"
                                 "replay total := sum(x)\n"
                                 "replay products := dot(x, reverse(x))\n"
                                 "replay product := prod(1 + x / 1e12)\n"
                                 "replay costly := sum(sqrt(abs(x)) * x / (abs(x) + 1) - x / 3 + x * x / 1e9)\n"
                                 "output x, total, products, product, costly",
                                 type),
                          LENGTHS, COUNT_OF(LENGTHS));
}

Test(lowering, f64_trees_have_the_same_bits_at_every_width) { expect_tree_bits("f64"); }
Test(lowering, f32_trees_have_the_same_bits_at_every_width) { expect_tree_bits("f32"); }

Test(lowering, sums_along_axes_have_the_same_bits_at_every_width) {
    expect_reference_bits("a := [f32(noise(i * 311 + j)) for i in 0..75, j in 0..n]\n"
                          "replay down := sum(a, axis: 0)\n"
                          "replay across := sum(f64(a) / 3, axis: 1)\n"
                          "replay inner := sum(a[:, 1:])\n"
                          "exact serial := sum(a, axis: 0)\n"
                          "winners := argmax(a, axis: 1)\n"
                          "output a, down, across, inner, serial, winners",
                          WIDTHS, COUNT_OF(WIDTHS));
}

Test(lowering, masked_lanes_have_the_same_bits_at_every_width) {
    expect_reference_bits("x := [noise(i) for i in 0..n]\n"
                          "replay r := [{\n"
                          "  var t := [x[i], 1.0, 2.0]\n"
                          "  var j := i\n"
                          "  while j > 0 and x[j] > 0 { t[j % 3] += x[j - 1]; j = j // 2 }\n"
                          "  if i + 1 < n and x[i] < 0 { sum(t) + x[i + 1] } else { t[1] }\n"
                          "} for i in 0..n]\n"
                          "output x, r",
                          WIDTHS, COUNT_OF(WIDTHS));
}
