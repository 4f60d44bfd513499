// The one operation of a program that may fail, as a table of patterns. An output needs all of its result, so a back
// end has to report it, and at the lowest failing index. Whether it does fail depends on the case. In a pattern:
//
//   $x  a vector of length $n       $i  rough integers of length $n     $M  a matrix of $n rows and $m columns
//   $y  a vector of length $m       $I  rough integers shaped like $M   $d  a small positive constant
//   $r  a mask of low bits, which are all 0 in some rough integers and not in most
#include "tests/random/generate/generator.h"

static const struct {
    int weight;
    const char *pattern; // of an array of numbers
} FAULTS[] = {
    {3, "[$x[i + $d] for i in 0..$n]"},
    {2, "[$x[i - $d] for i in 0..$m]"},
    {3, "[$x[$d * i] for i in 0..$m]"},
    {2, "[$x[$n - $d - i] for i in 0..$m]"},
    {2, "[if $i[i] & 3 == 0 { $x[i + $d] } else { 1 } for i in 0..$n]"},
    {3, "[$x[i + j] for i in 0..$n, j in 0..$m]"},
    {2, "[$M[j, i] for i in 0..$n, j in 0..$m]"},
    {2, "[sum([$x[$I[i, j] % ($n + 1)] for j in 0..$m]) for i in 0..$n]"},
    {2, "[$y[$n]]"},
    {4, "$x[select($i & $r == 0, $i, 0..$n)]"},
    {2, "$y[$I % ($m + 2) - 1]"},
    {2, "{ var a := $x; a[select($i & $r == 0, $i, 0..$n)] = $x * 2; a }"},
    {2, "{ var a := $x; for i in 0..$m { a[$d * i] += $y[i] }; a }"},
    {2, "$x[$d:$m]"},
    {1, "$x[::$m % 3 - 1]"},
    {2, "[sum($x[i:i + $d]) for i in 0..$n]"},
    {3, "$i // ($i >> 8 & $r)"},
    {2, "$I % ($I >> 8 & $r)"},
    {1, "[sum($i[i] // ($I[i] & $r)) for i in 0..$n]"},
    {1, "$i ** (($i & $r) - 1)"},
    {2, "$x + $y"},
    {1, "$M * $x"},
    {1, "reshape($x, $n // 2, 2)"},
    {1, "ones($n - $m)"},
    {1, "[max($x[:$n // 9])]"},
    {1, "[min($x[i:minimum(i + ($i[i] & $r), $n)]) for i in 0..$n]"},
    {2, "{ assert $n < $m + $d, \"too long\"; $x }"},
    {2, "[{ assert $i[i] & $r != 0, \"a rare one\"; $x[i] } for i in 0..$n]"},
    {2, "[$y[:select($i[i] & $r == 0, $m // 2, $m)] for i in 0..$n]"},
    {1, "[0..$d + i // 20 for i in 0..$n]"},
    {3, "sum_by(select($i & $r == 0, $i, $i & 1), $x, 2)"},
    {2, "sum_by($i % ($m + 2) - 1, $M, $m)"},
    {1, "fsum_by(select($i & $r == 0, $i, $i & 3), f64($x), 4)"},
    {1, "min_by(select($i & $r == 0, $i, 0..$n), $M, $n)"},
    {1, "count_by($I % ($n + 1), $n)"},
    {2, "[max_by(select($I[i] & $r == 0, $I[i], 1), $y, $d + 1) for i in 0..$n]"},
    {1, "sum_by($i & 1, $y, 2)"},
    {1, "count_by($i & 0, $m - $n)"},
    {2, "{ var a := $x; a[select($i & $r == 0, $i, 0..$n)] += $x; a }"},
    {1, "{ var a := $M; a[:, select($i & $r == 0, $i, 0)] -= 1; a }"},
    {1, "$x[$y > 0]"},
    {1, "{ var a := $x; a[$i & 1 == 0] = $y; a }"},
    {1, "[$y[$I[i] & $r != 0] for i in 0..$n]"},
    {1, "top_k($x, $m)"},
    {1, "[top_k($y, i % 9)[:0] for i in 0..$n]"},
    {1, "quantile($x, ($i & $r) / ($r - 1))"},
    {1, "$x @ transpose($M)"},
    {1, "[reduce(fn(a, b) := a - b, $x[:$n // 9])]"},
    {1, "cumsum($i // ($i >> 8 & $r))"},
    {1, "sort($y[$i % ($m + 1)])"},
    {1, "[fsum($x[select($i & $r == 0, $i, 0..$n)])]"},
    {1, "uniform(seed, $n - $m)"},
};

typedef struct {
    Generator *g;
    Kind matrix;
    const char *operands[128]; // by letter
    Text declarations;
} Fault;

static const char *rough_integers(Fault *fault, Kind kind) {
    const char *name = new_name(fault->g, "v"), *offset = produce(fault->g, scalar_of(FB_I64));
    const char *keys = format("reshape(0..%s * %s, %s)", kind.axes[0]->text, kind.rank > 1 ? kind.axes[1]->text : "1",
                              lengths_text(kind));
    text_print(&fault->declarations, "%s%s := hash(%s + %s) >> 20\n", class_prefix(fault->g), name, keys, offset);
    return name;
}

static const char *make_operand(Fault *fault, char letter) {
    Generator *g = fault->g;
    Kind matrix = fault->matrix;
    switch (letter) {
    case 'n': return matrix.axes[0]->text;
    case 'm': return matrix.axes[1]->text;
    case 'x': return declare_value(g, without_axis(matrix, 1), false, &fault->declarations)->name;
    case 'y': return declare_value(g, without_axis(matrix, 0), false, &fault->declarations)->name;
    case 'M': return declare_value(g, matrix, false, &fault->declarations)->name;
    case 'i': return rough_integers(fault, without_axis(matrix, 1));
    case 'I': return rough_integers(fault, matrix);
    case 'd': return format("%d", between(g, 1, 4));
    case 'r': return pick_word(g, "7,31,255");
    default: BUG("no operand $%c", letter);
    }
}

static const char *operand(char letter, void *context) {
    Fault *fault = context;
    const char **known = &fault->operands[(unsigned char)letter];
    if (!*known) *known = make_operand(fault, letter);
    return *known;
}

const char *failing_statements(Generator *g) {
    // The lengths are inputs, since a failure among constants would be a compile error.
    int first = between(g, 0, 1);
    Fault fault = {.g = g, .matrix = {pick_type(g, NUMBERS), 2, {g->sizes[first], g->sizes[!first]}}};
    const char *value = fill(FAULTS[PICK_ROW(g, FAULTS)].pattern, operand, &fault);
    const char *reader = pick_word(g, ",,sum,sum,transpose,reverse,abs");
    return format("%s%s" RISKY_NAME " := %s(%s)\noutput " RISKY_NAME "\n", text_string(&fault.declarations),
                  class_prefix(g), reader, value);
}
