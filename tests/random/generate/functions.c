// Functions: random ones declared at the top level, lambdas, and the hand-written ones of library.c. A function has no
// class of its own, so the same sum takes its order from each caller.
#include "tests/random/generate/generator.h"

// A length that stands for any up to `model`, and is filled if that is.
static const Length *parameter_length(Generator *g, const Length *model) {
    Length *length = NEW(Length);
    *length = (Length){.text = new_name(g, "n"), .class = g->scope.class};
    for (int c = 0; c < CASES; c++) length->low[c] = is_filled(g, model), length->high[c] = model->high[c];
    return length;
}

const char *define_function(Generator *g) {
    Scope outer = g->scope;
    open_frame(g);
    UserFunction function = {.name = new_name(g, "f"), .class = g->scope.class};
    function.first = scalar_of(pick_type(g, NUMBERS));
    function.result = chance(g, 70) ? function.first : scalar_of(pick_type(g, ANY_TYPE));
    function.second = pick_type(g, NUMBERS);

    // The body is made as if inside a loop, so that it is cheap enough to be called in one.
    repeat_work(g, pick_length(g, scalar_of(FB_I64)));
    if (chance(g, 60)) {
        const Length *length = parameter_length(g, pick_length(g, function.first));
        PUSH(g->scope.lengths, length);
        function.first = vector_of(function.first.type, length);
        if (chance(g, 45)) function.result = vector_of(function.result.type, length);
    }
    const char *second = declare(g, new_name(g, "p"), scalar_of(function.second))->name;
    const char *first = declare(g, new_name(g, "p"), function.first)->name;

    Generator before = *g;
    const char *body = produce(g, function.result);
    for (int c = 0; c < CASES; c++) {
        function.work[c] = (g->work[c] - before.work[c]) / g->scope.trips[c];
        g->work[c] = before.work[c];
    }
    g->scope = outer;
    PUSH(g->functions, function);

    const char *class = function.class == FB_CLASS_REPLAY && chance(g, 30) ? " -> replay" : "";
    if (!*class && chance(g, 30)) class = format(" -> %s", kind_text(function.result));
    return format("fn %s(%s: %s, %s: %s := 2)%s := %s\n", function.name, first, kind_text(function.first), second,
                  fb_type_name(function.second), class, body);
}

// How a function of vectors is applied to make `want`.
typedef struct {
    Kind array;
    int axis;
    bool gives_vectors;
} Lines;

static bool pick_lines(Generator *g, Kind want, bool gives_vectors, Lines *lines) {
    if (want.rank == (gives_vectors ? 0 : MAX_AXES)) return false;
    int axis = between(g, 0, want.rank - gives_vectors);
    *lines = (Lines){gives_vectors ? want : with_axis(want, axis, pick_length(g, want)), axis, gives_vectors};
    return true;
}

static const char *call_on_lines(Generator *g, const char *name, Lines lines, const char *more) {
    const char *array = produce(g, lines.array);
    if (lines.array.rank == 1 && chance(g, 85)) return format("%s(%s%s)", name, array, more);
    int axis = chance(g, 25) ? lines.axis - lines.array.rank : lines.axis;
    const char *text = format("%s(%s%s, axis: %d)", name, array, more, axis);
    return lines.gives_vectors ? with_inner_lengths(g, text, lines.array) : text;
}

static bool accepts(const Generator *g, const Length *parameter, const Length *length) {
    for (int c = 0; c < CASES; c++)
        if (length->high[c] > parameter->high[c]) return false;
    return parameter->low[0] == 0 || is_filled(g, length);
}

// Charges for a call at each element of `calls`, unless that is too much.
static bool pay_for_calls(Generator *g, const UserFunction *function, Kind calls) {
    double work[CASES];
    for (int c = 0; c < CASES; c++) {
        work[c] = g->scope.trips[c] * element_count(calls, c) * function->work[c];
        if (work[c] > 8 * g->room[c]) return false;
    }
    for (int c = 0; c < CASES; c++) g->work[c] += work[c];
    return true;
}

const char *user_call(Generator *g, Kind want) {
    if (g->functions.count == 0) return NULL;
    const UserFunction *function = &g->functions.items[between(g, 0, g->functions.count - 1)];
    if (function->class < g->scope.class || (function->result.type != want.type && chance(g, 60))) return NULL;

    Kind first = retyped(want, function->first.type);
    if (function->first.rank == 0) {
        if (!pay_for_calls(g, function, want)) return NULL;
        const char *array = produce(g, first);
        const char *second = produce(g, pick_broadcast(g, retyped(want, function->second)));
        return converted(format("%s(%s, %s)", function->name, array, second), function->result.type, want.type);
    }
    Lines lines;
    if (!pick_lines(g, first, function->result.rank > 0, &lines) ||
        !accepts(g, function->first.axes[0], lines.array.axes[lines.axis]) ||
        !pay_for_calls(g, function, without_axis(lines.array, lines.axis))) {
        return NULL;
    }
    const char *more = chance(g, 50) ? format(", %s", produce(g, scalar_of(function->second))) : "";
    return converted(call_on_lines(g, function->name, lines, more), function->result.type, want.type);
}

// A lambda that runs `trips` times, and whose parameters and result are all of one kind.
static const char *lambda(Generator *g, Kind kind, int parameter_count, const Length *trips) {
    Scope outer = g->scope;
    open_frame(g);
    repeat_work(g, trips);
    const char *first = declare(g, new_name(g, "p"), kind)->name;
    const char *second = parameter_count == 2 ? format(", %s", declare(g, new_name(g, "p"), kind)->name) : "";
    const char *body = combine(g, kind.type, first, produce(g, kind));
    g->scope = outer;
    return format("fn(%s%s) := %s", first, second, body);
}

const char *lambda_call(Generator *g, Kind want) {
    if (want.rank == 0 && chance(g, 60)) {
        const Length *length = pick_length(g, want);
        const char *function = lambda(g, want, 2, length), *vector = produce(g, vector_of(want.type, length));
        return format("fold_left(%s, %s, %s)", function, vector, produce(g, want));
    }
    if (want.rank > 0 && chance(g, 60)) {
        const char *function = lambda(g, without_axis(want, 0), 1, want.axes[0]);
        return with_inner_lengths(g, format("each(%s, %s)", function, produce(g, want)), want);
    }
    const char *function = lambda(g, want, 1, length_constant(2));
    return format("twice(%s, %s)", function, produce(g, want));
}

static const struct {
    int weight;
    int types;
    const char *name;
    enum { OF_SCALARS, GIVES_SCALAR, GIVES_VECTOR } form;
} GENERICS[] = {
    {2, NUMBERS, "nudge", OF_SCALARS},       {3, FLOATS, "centre", GIVES_VECTOR},
    {3, FLOATS, "shares", GIVES_VECTOR},     {2, NUMBERS, "span_of", GIVES_SCALAR},
    {3, NUMBERS, "energy", GIVES_SCALAR},    {2, NUMBERS, "blur", GIVES_VECTOR},
    {2, NUMBERS, "running", GIVES_VECTOR},   {2, NUMBERS, "prefixes", GIVES_VECTOR},
    {2, FLOATS, "buried_sum", GIVES_SCALAR}, {2, FLOATS, "buried_dot", GIVES_SCALAR},
};

const char *generic_call(Generator *g, Kind want) {
    int row = PICK_ROW(g, GENERICS);
    if (!is_among(want.type, GENERICS[row].types)) return NULL;
    if (GENERICS[row].form == OF_SCALARS) return format("%s(%s)", GENERICS[row].name, produce(g, want));
    Lines lines;
    if (!pick_lines(g, want, GENERICS[row].form == GIVES_VECTOR, &lines)) return NULL;
    charge(g, lines.array, 15);
    return call_on_lines(g, GENERICS[row].name, lines, "");
}
