// The table of features that make a value, and the leaves that end an expression when its fuel or depth is spent.
#include "tests/random/generate/generator.h"

const char *converted(const char *text, FbType from, FbType to) {
    if (from == to) return text;
    if (to == FB_BOOL) return fb_is_float(from) ? format("(%s > 0)", text) : format("(%s & 2 == 0)", text);
    // Most floats are small, and would all become the same few integers.
    if (fb_is_float(from) && !fb_is_float(to)) return format("%s(%s * 9)", fb_type_name(to), text);
    return format("%s(%s)", fb_type_name(to), text);
}

static int weigh_name(const Generator *g, const Variable *variable, Kind want) {
    (void)g;
    if (!same_shape(variable->kind, want)) return 0;
    return variable->kind.type == want.type ? 12 : fb_is_float(variable->kind.type) == fb_is_float(want.type) ? 4 : 1;
}

static const char *name(Generator *g, Kind want) {
    Variable *variable = pick_variable(g, weigh_name, want);
    if (!variable) return NULL;
    // Inside a loop, elements at the index say more than the index or a scalar from outside.
    bool is_dull = variable->below || (want.rank == 0 && variable->frame < g->scope.frame);
    if (is_dull && chance(g, 70)) return NULL;
    variable->uses++;
    return converted(variable->name, variable->kind.type, want.type);
}

static const char *length_of_name(Generator *g, Kind want) {
    const Variable *variable = g->scope.variables.items[between(g, 0, g->scope.variables.count - 1)];
    if (want.rank > 0 || variable->kind.rank == 0 || variable->class < g->scope.class) return NULL;
    int axis = between(g, 0, variable->kind.rank - 1);
    const char *text = axis ? format("len(%s, %d)", variable->name, axis) : format("len(%s)", variable->name);
    return converted(text, FB_I64, want.type);
}

static const struct {
    int weight;
    Feature *make;
    bool is_leaf;
} FEATURES[] = {
    {30, name, true},           {16, view_of_name, true},
    {1, length_of_name, true},  {1, constant, true},
    {1, noise, true},           {4, crossed_reads, true},
    {90, elementwise, false},   {42, reduction, false},
    {30, comprehension, false}, {10, comprehension_of_rows, false},
    {6, view_of_value, false},  {5, gather, false},
    {14, guarded_read, false},  {4, stencil, false},
    {2, filled_array, false},   {2, range, false},
    {4, reversal, false},       {8, transposition, false},
    {6, reshaping, false},      {6, concatenation, false},
    {14, array_literal, false}, {7, conditional, false},
    {6, block, false},          {10, carried_value, false},
    {24, user_call, false},     {4, lambda_call, false},
    {8, generic_call, false},   {26, scan_or_sort, false},
    {3, flat_scan, false},      {3, ranking, false},
    {2, search, false},         {2, quantiles, false},
    {2, random_numbers, false}, {16, grouping, false},
    {12, of_selection, false},  {6, custom_reduce, false},
    {6, custom_scan, false},    {16, matrix_product, false},
};

static const char *any_feature(Generator *g, Kind want) {
    bool only_leaves = is_spent(g);
    for (int tries = 0; tries < 100; tries++) {
        int row = PICK_ROW(g, FEATURES);
        if (only_leaves && !FEATURES[row].is_leaf) continue;
        int used = !FEATURES[row].is_leaf;
        g->fuel -= used;
        g->scope.depth--;
        const char *text = FEATURES[row].make(g, want);
        g->scope.depth++;
        if (text) return text;
        g->fuel += used;
    }
    return noise(g, want);
}

const char *produce(Generator *g, Kind want) {
    charge(g, want, 1);
    Piece piece = {.text = any_feature(g, want), .simpler = {plainest(want)}, .role = kind_text(want)};

    // A wrong index or order shows only on varied data. That form is not in the program, so it is no work.
    Generator aside = *g;
    aside.is_wild = false;
    if (want.rank > 0) piece.simpler[1] = noise(&aside, want);
    return program_add(g->program, piece);
}
