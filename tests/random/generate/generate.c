// A whole program: its inputs, some rough arrays, the features that are due at its seed, random statements, and outputs
// for whatever nothing else reads.
#include "tests/random/generate/generator.h"

#include "tests/random/features.h"
#include "tests/random/generate/workloads.h"

#include <string.h>

// One program in FAILING_PERIOD may fail, which hides its outputs. The others take turns at the features.
enum { FAILING_PERIOD = 8, TURNS = SEED_CYCLE - SEED_CYCLE / FAILING_PERIOD, MOST_TRIES = 200000 };

// Each program favours a few types, so that its values meet without conversions.
static void choose_types(Generator *g) {
    for (int type = 0; type < FB_TYPE_COUNT; type++) g->type_weights[type] = 1;
    g->type_weights[FB_BOOL] = 5;
    g->type_weights[FB_I64] = 8;
    g->type_weights[FB_F32] = g->type_weights[FB_F64] = 8;
    g->type_weights[chance(g, 60) ? FB_F64 : FB_F32] = 50;
    FbType integer = (FbType)between(g, FB_I8, FB_U64);
    g->type_weights[integer] += chance(g, 25) ? 60 : 8;
}

static void start_statement(Generator *g, int exact_percent) {
    g->scope.class = chance(g, exact_percent) ? FB_CLASS_EXACT : FB_CLASS_REPLAY;
    g->scope.depth = between(g, 3, 6);
    g->fuel = between(g, 2, chance(g, 75) ? 5 : 10);
}

// One axis is a size that is long in some case.
static const char *rough_array(Generator *g, int rank) {
    FbType type = pick_type(g, rank == 1 && chance(g, 80) ? FLOATS : NUMBERS);
    Kind kind = vector_of(type, g->sizes[between(g, 0, 1)]);
    while (kind.rank < rank) {
        const Length *length = pick_length(g, kind);
        kind = with_axis(kind, between(g, 0, kind.rank), length);
    }
    const char *value = noise(g, kind);
    return as_statement(g, format("%s := %s\n", declare(g, new_name(g, "x"), kind)->name, value));
}

// NULL unless the outermost operation is the feature. Deeper ones come by chance, and may not reach an output.
static const char *try_value(Generator *g, int feature) {
    Kind kind = pick_kind(g, chance(g, 80) ? FLOATS : NUMBERS);
    if (kind.rank == 0 && chance(g, 80)) return NULL; // a scalar seldom reaches vector code
    const char *value = produce(g, kind);
    if (!has_feature(LAST(g->program->pieces), feature)) return NULL;
    return as_statement(g, format("%s%s := %s\n", class_prefix(g), declare(g, new_name(g, "v"), kind)->name, value));
}

// NULL unless it has the feature, and no block for that to be hidden in.
static const char *try_statement(Generator *g, int feature) {
    const char *text = statement(g);
    Pieces pieces = pieces_under(g->program, &(Piece){.text = text});
    bool has_it = false;
    for (int i = 0; i < pieces.count; i++) {
        if (strchr(pieces.items[i]->text, '{') || strstr(pieces.items[i]->text, "fn ")) return NULL;
        has_it |= has_feature(pieces.items[i], feature);
    }
    return has_it ? text : NULL;
}

// Writes statements and takes them back, until one has the feature. All that is declared so far is data or an output,
// whose uses do not matter.
static const char *statement_with(Generator *g, int feature) {
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        Generator trial = *g;
        Program before = *g->program;
        start_statement(&trial, 30);
        trial.fuel = between(&trial, 1, 3);
        memset(trial.work, 0, sizeof trial.work); // or a costly feature would leave only leaves for the next
        const char *text = (feature < VALUE_FEATURES ? try_value : try_statement)(&trial, feature);
        if (text) {
            for (int i = g->scope.variables.count; i < trial.scope.variables.count; i++) {
                trial.scope.variables.items[i]->is_output = true;
                trial.scope.variables.items[i]->is_var = false;
            }
            for (int c = 0; c < CASES; c++) trial.work[c] += g->work[c];
            *g = trial;
            return text;
        }
        g->state = trial.state;
        *g->program = before;
    }
    BUG("no statement has `%s`", feature_name(feature));
}

static const char *workload(Generator *g, int row) {
    start_statement(g, 25);
    return declare_workload(g, row);
}

static const char *in_focus(Generator *g, int feature) {
    if (feature < LIBRARY_FEATURES) return statement_with(g, feature);
    int *weights = NEW_ARRAY(int, WORKLOAD_COUNT);
    for (int i = 0; i < WORKLOAD_COUNT; i++) weights[i] = feature_named(WORKLOADS[i].feature) == feature;
    int row = weighted(g, weights, WORKLOAD_COUNT);
    REQUIRE(row >= 0);
    return workload(g, row);
}

static const char *due_features(Generator *g, uint64_t seed) {
    Text text = {0};
    int turn = (int)((seed - seed / FAILING_PERIOD) % TURNS);
    for (int i = turn; i < LIBRARY_FEATURES; i += TURNS) text_print(&text, "%s", statement_with(g, i));
    for (int row = turn; row < WORKLOAD_COUNT; row += TURNS) text_print(&text, "%s", workload(g, row));
    return text_string(&text);
}

// Sums are what the orders are about, so most programs end in one.
static const char *final_reduction(Generator *g) {
    Kind kind = pick_kind(g, FLOATS);
    kind = last_axes(kind, chance(g, 25));
    const char *value = reduction(g, kind);
    return as_statement(g, format("%s%s := %s\n", class_prefix(g), declare(g, new_name(g, "v"), kind)->name, value));
}

// An exact statement cannot read a replay one, so they mostly come early.
static const char *random_statements(Generator *g) {
    Text text = {0};
    int count = between(g, 1, g->program->may_fail || chance(g, 75) ? 3 : 9), exact_percent = between(g, 0, 80);
    for (int i = 0; i < count && !is_overworked(g); i++) {
        start_statement(g, 2 * i < count ? exact_percent : exact_percent / 3);
        text_print(&text, "%s", i == 0 && chance(g, 40) ? as_statement(g, define_function(g)) : statement(g));
    }
    start_statement(g, 20);
    if (chance(g, 70)) text_print(&text, "%s", final_reduction(g));
    return text_string(&text);
}

// A value that is read and is not an output may be fused into its readers.
static const char *outputs(Generator *g, int first) {
    Text text = {0};
    for (int i = first; i < g->scope.variables.count; i++) {
        const Variable *variable = g->scope.variables.items[i];
        bool is_output = variable->is_output || variable->uses == 0 || chance(g, 15);
        text_print(&text, "%s", as_statement(g, is_output ? format("output %s\n", variable->name) : ""));
        PUSH(g->program->outputs, (Output){variable->name, LAST(g->program->pieces)});
    }
    return text_string(&text);
}

Program *generate_program(uint64_t seed, int focus) {
    Generator generator = {.state = seed, .program = NEW(Program), .scope = {.class = FB_CLASS_EXACT, .is_top = true}};
    Generator *g = &generator;
    g->state = random_bits(g);
    for (int c = 0; c < CASES; c++) g->scope.trips[c] = 1;
    choose_types(g);
    g->is_wild = chance(g, 30);
    g->program->seed = seed;
    g->program->may_fail = focus == NO_FEATURE && seed % FAILING_PERIOD == 0;

    Text text = {0};
    text_print(&text, "%s", declare_inputs(g));
    text_print(&text, "%s", rough_array(g, 1));
    if (chance(g, 70)) text_print(&text, "%s", rough_array(g, between(g, 2, 3)));
    int data_count = g->scope.variables.count;
    if (focus != NO_FEATURE) {
        text_print(&text, "%s", in_focus(g, focus));
    } else {
        if (!g->program->may_fail) text_print(&text, "%s", due_features(g, seed));
        text_print(&text, "%s", random_statements(g));
    }
    text_print(&text, "%s", outputs(g, data_count));
    if (g->program->may_fail) text_print(&text, "%s", failing_statements(g));

    program_add(g->program, (Piece){.text = text_string(&text)});
    g->program->root = LAST(g->program->pieces);
    return g->program;
}
