// A whole program: its inputs, some rough arrays, random statements, and outputs for whatever nothing else reads.
#include "tests/random/generate/generator.h"

#include "tests/random/features.h"

enum { MOST_TRIES = 20000 };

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

// Writes statements and takes them back, until one has the feature. Only data is declared so far, whose uses do not
// matter.
static const char *statement_with(Generator *g, int feature) {
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        Generator trial = *g;
        Program before = *g->program;
        start_statement(&trial, 30);
        const char *text = statement(&trial);
        if (trial.functions.count == 0 && has_feature(expanded(g->program, text), g->program->notes, feature)) {
            *g = trial;
            return text;
        }
        g->state = trial.state;
        *g->program = before;
    }
    return "";
}

// Sums are what the orders are about, so most programs end in one.
static const char *final_reduction(Generator *g) {
    Kind kind = pick_kind(g, FLOATS);
    kind = last_axes(kind, chance(g, 25));
    const char *value = reduction(g, kind);
    return as_statement(g, format("%s%s := %s\n", class_prefix(g), declare(g, new_name(g, "v"), kind)->name, value));
}

// A value that is read and is not an output may be fused into its readers.
static const char *outputs(Generator *g, int first) {
    Text text = {0};
    for (int i = first; i < g->scope.variables.count; i++) {
        const Variable *variable = g->scope.variables.items[i];
        bool is_output = variable->uses == 0 || chance(g, 15);
        text_print(&text, "%s", as_statement(g, is_output ? format("output %s\n", variable->name) : ""));
        PUSH(g->program->outputs, (Output){variable->name, LAST(g->program->pieces)});
    }
    return text_string(&text);
}

Program *generate_program(uint64_t seed) {
    Generator generator = {.state = seed, .program = NEW(Program), .scope = {.class = FB_CLASS_EXACT, .is_top = true}};
    Generator *g = &generator;
    g->state = random_bits(g);
    for (int c = 0; c < CASES; c++) g->scope.trips[c] = 1;
    choose_types(g);
    g->is_wild = chance(g, 30);
    g->program->may_fail = chance(g, 15);

    Text text = {0};
    text_print(&text, "%s", declare_inputs(g));
    text_print(&text, "%s", rough_array(g, 1));
    if (chance(g, 70)) text_print(&text, "%s", rough_array(g, between(g, 2, 3)));
    int data_count = g->scope.variables.count;
    text_print(&text, "%s", statement_with(g, (int)(seed % FEATURE_COUNT)));

    // An exact statement cannot read a replay one, so they mostly come early.
    int count = between(g, 1, g->program->may_fail ? 3 : 9), exact_percent = between(g, 0, 80);
    for (int i = 0; i < count && !is_overworked(g); i++) {
        start_statement(g, 2 * i < count ? exact_percent : exact_percent / 3);
        text_print(&text, "%s", i == 0 && chance(g, 40) ? as_statement(g, define_function(g)) : statement(g));
    }
    start_statement(g, 20);
    if (chance(g, 85)) text_print(&text, "%s", final_reduction(g));
    text_print(&text, "%s", outputs(g, data_count));
    if (g->program->may_fail) text_print(&text, "%s", failing_statements(g));

    program_add(g->program, (Piece){.text = text_string(&text)});
    g->program->root = LAST(g->program->pieces);
    return g->program;
}
