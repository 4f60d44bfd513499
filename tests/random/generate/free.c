// Operations in the free order, as a table of patterns. Their numbers are whole, from -4 to 3, so even an f32 holds
// every partial result, and every order gives the same bits. In a pattern:
//
//   $x  those numbers           $v  the same as a vector      $M  the same as a matrix      $A  `axis:`, now and then
//   $i  a key for each row      $k  the number of keys        $T  the type's name
#include "tests/random/generate/generator.h"

static const struct {
    int weight;
    const char *pattern;
    const char *feature;
} FREE_OPERATIONS[] = {
    {6, "sum($x$A)", NULL},
    {3, "dot($x, $x + 1$A)", NULL},
    {2, "mean($x$A)", NULL},
    {1, "norm($x$A)", NULL},
    {2, "prod(select($x < 0, -1, $x * 0 + 1)$A)", NULL},
    {1, "sum($x$A) * minimum(workers(), 1)", NULL},
    {2, "sum($v[$v != 1])", NULL},
    {4, "cumsum($x$A)", "free scan"},
    {2, "cumprod(select($x < 0, -1, $x * 0 + 1)$A)", "free scan"},
    {2, "scan(fn(a, b) := select(b == 0, a, b), $x)", NULL},
    {2, "scan(fn(a, b) := a + b, $x)", NULL},
    {3, "reduce(fn(a, b) := select(b == 0, a, b), $v, empty: 0)", NULL},
    {2, "reduce(fn(a, b) := a + b, $M, empty: $T(zeros(len($M, 1))))", NULL},
    {4, "sum_by($i, $x, $k)", "free group"},
    {2, "{ var a := $T(ones($k, len($M, 1))); a[$i] -= $M; a }", "free group"},
    {2, "$v @ reverse($v)", "free @"},
    {2, "$M @ sum(sign($M[:minimum(len($M), 2)]), axis: 0)", "free @"},
    {2, "$T((0..len($M)) % 3) @ $M", "free @"},
    {4, "transpose($M[:, :minimum(len($M, 1), 20)]) @ $M", "free @"},
};

typedef struct {
    Generator *g;
    Kind array;
    const char *numbers, *keys;
} Free;

static const char *argument(char letter, void *context) {
    const Free *operation = context;
    Generator *g = operation->g;
    Kind array = operation->array;
    const char *rows = array.axes[0]->text;
    const Length *width = length_constant(1);
    for (int axis = 1; axis < array.rank; axis++) width = length_product(width, array.axes[axis]);
    switch (letter) {
    case 'x': return operation->numbers;
    case 'v': return format("flatten(%s)", operation->numbers);
    case 'M': return format("reshape(%s, %s, %s)", operation->numbers, rows, width->text);
    case 'A': return chance(g, 50) ? format(", axis: %d", between(g, 0, array.rank - 1)) : "";
    case 'i': return format("hash(0..%s) %% %s", rows, operation->keys);
    case 'k': return operation->keys;
    case 'T': return fb_type_name(array.type);
    default: BUG("no argument $%c", letter);
    }
}

const char *declare_free_operation(Generator *g) {
    Kind array = pick_kind(g, FLOATS);
    if (array.rank == 0 || array.rank == MAX_AXES) return NULL;
    const Length *trips = chance(g, 35) ? pick_length(g, array) : NULL;
    charge(g, trips ? with_axis(array, 0, trips) : array, 20);

    Text text = {0};
    Variable *integers = declare_value(g, retyped(array, pick_type(g, SIGNED)), false, &text);
    integers->uses++;
    const char *shift = trips && chance(g, 75) ? " + q" : "";
    Free operation = {g, array, format("%s((i64(%s)%s & 7) - 4)", fb_type_name(array.type), integers->name, shift),
                      pick_word(g, "1,3,40,(seed % 99 + 1)")};

    int row = PICK_ROW(g, FREE_OPERATIONS);
    const char *value = fill(FREE_OPERATIONS[row].pattern, argument, &operation);
    if (trips) value = format("[%s for q in 0..%s]", value, trips->text);
    if (FREE_OPERATIONS[row].feature) value = noted(FREE_OPERATIONS[row].feature, value);
    return format("%s%s", text_string(&text), declare_unread(g, FB_CLASS_APPROX, value));
}
