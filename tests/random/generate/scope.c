// What an expression can see, and how often it runs. Work is counted in elements, which the reference interpreter
// handles at a roughly even rate.
#include "tests/random/generate/generator.h"

// A program may do as much work as this many of the largest affordable operations.
enum { OPERATIONS = 20 };

const char *new_name(Generator *g, const char *stem) {
    if (++g->name_count % 8 == 0) g->name_count++; // `i8` and `f32` are types
    return format("%s%d", stem, g->name_count);
}

Variable *declare(Generator *g, const char *name, Kind kind) {
    Variable *variable = NEW(Variable);
    *variable = (Variable){.name = name, .kind = kind, .class = g->scope.class, .frame = g->scope.frame};
    PUSH(g->scope.variables, variable);
    return variable;
}

void declare_index(Generator *g, const char *name, const Length *below) {
    declare(g, name, scalar_of(FB_I64))->below = below;
    PUSH(g->scope.filled, below);
}

void open_frame(Generator *g) {
    g->scope.frame++;
    g->scope.is_top = false;
}

Variable *pick_variable(Generator *g, Weigh *weigh, Kind want) {
    int count = g->scope.variables.count;
    int *weights = NEW_ARRAY(int, count);
    for (int i = 0; i < count; i++) {
        const Variable *variable = g->scope.variables.items[i];
        if (variable->class < g->scope.class) continue;
        weights[i] = weigh(g, variable, want) * (i >= count - 3 ? 4 : 1) * (variable->uses ? 1 : 3);
    }
    int chosen = weighted(g, weights, count);
    return chosen < 0 ? NULL : g->scope.variables.items[chosen];
}

void repeat_work(Generator *g, const Length *trips) {
    for (int c = 0; c < CASES; c++) g->scope.trips[c] *= element_count(vector_of(FB_I64, trips), c);
}

// Triangles and short runs.
static void add_varying_lengths(Generator *g, const char *index, const Length *length) {
    Length *part = NEW(Length);
    int form = between(g, 0, 2);
    part->text = form == 0 ? index : form == 1 ? format("(%s + 1)", index) : format("(%s - %s)", length->text, index);
    part->class = g->scope.class;
    part->within = length;
    for (int c = 0; c < CASES; c++) part->low[c] = form > 0, part->high[c] = length->high[c];
    PUSH(g->scope.lengths, part);

    int least = between(g, 0, 1), period = between(g, 2, 9);
    PUSH(g->scope.lengths, length_up_to(g, format("(%s %% %d + %d)", index, period, least), least, period - 1 + least));
}

static int weigh_rows(const Generator *g, const Variable *variable, Kind want) {
    return variable->kind.rank > 0 && same_length(variable->kind.axes[0], want.axes[0]) &&
           is_affordable(g, variable->kind);
}

const char *open_loop(Generator *g, const Length *length) {
    Variable *walked = chance(g, 25) ? pick_variable(g, weigh_rows, vector_of(FB_I64, length)) : NULL;
    repeat_work(g, length);
    if (walked) {
        walked->uses++;
        PUSH(g->scope.filled, length);
        return format("%s in %s", declare(g, new_name(g, "e"), without_axis(walked->kind, 0))->name, walked->name);
    }
    const char *name = new_name(g, "i");
    int start = chance(g, 90) ? 0 : between(g, 1, 3);
    const char *index = start ? format("(%s - %d)", name, start) : name;
    declare_index(g, index, length);
    add_varying_lengths(g, index, length);
    return format("%s in %d..%s", name, start, length_affine(length, 1, start, 1)->text);
}

// An empty axis counts as 1, since the loops outside it still run.
double element_count(Kind kind, int which) {
    double count = 1;
    for (int axis = 0; axis < kind.rank; axis++)
        if (kind.axes[axis]->high[which] > 1) count *= (double)kind.axes[axis]->high[which];
    return count;
}

bool is_affordable(const Generator *g, Kind kind) {
    for (int c = 0; c < CASES; c++)
        if (g->scope.trips[c] * element_count(kind, c) > g->room[c]) return false;
    return true;
}

void charge(Generator *g, Kind kind, double work_per_element) {
    for (int c = 0; c < CASES; c++) g->work[c] += g->scope.trips[c] * element_count(kind, c) * work_per_element;
}

bool is_overworked(const Generator *g) {
    for (int c = 0; c < CASES; c++)
        if (g->work[c] > OPERATIONS * g->room[c]) return true;
    return false;
}

bool is_spent(const Generator *g) { return g->fuel <= 0 || g->scope.depth <= 0 || is_overworked(g); }
