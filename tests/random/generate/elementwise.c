// Operators and scalar functions, as a table of patterns. In a pattern:
//
//   $x  a value of the wanted kind              $a  the same shape, in the row's other type
//   $y  the same type, perhaps broadcast        $b  the other type, perhaps broadcast or a flexible constant
//   $o  as $y, or a flexible constant           $c  a bool, perhaps broadcast
//   $T  the wanted type's name                  $d  a small positive constant
//   $F  a function of every float               $L  a logarithm
#include "tests/random/generate/generator.h"

static const struct {
    int weight;
    int types;
    const char *pattern;
    int others;
    int work; // besides that of a plain operation
} OPERATIONS[] = {
    {24, NUMBERS, "($x + $o)", 0, 0},
    {8, NUMBERS, "($y + $x)", 0, 0},
    {10, NUMBERS, "($x - $o)", 0, 0},
    {8, NUMBERS, "($o - $x)", 0, 0},
    {20, NUMBERS, "($x * $o)", 0, 0},
    {8, NUMBERS, "($o * $x + $y)", 0, 1},
    {4, NUMBERS, "(-$x)", 0, 0},
    {4, NUMBERS, "abs($x)", 0, 0},
    {4, NUMBERS, "minimum($x, $o)", 0, 0},
    {4, NUMBERS, "maximum($o, $x)", 0, 0},
    {2, NUMBERS, "sign($x)", 0, 3},
    {3, NUMBERS, "clamp($x, $o, $o)", 0, 2},
    {2, NUMBERS, "step($o, $x)", 0, 2},
    {2, NUMBERS, "mix($x, $y, $y)", 0, 3},
    {3, NUMBERS, "($x ** 2)", 0, 0},
    {1, NUMBERS, "($x ** ($d - 1))", 0, 2},
    {8, ANY_TYPE, "select($c, $x, $o)", 0, 0},
    {3, ANY_TYPE, "select($a, $y, $o)", BOOLS, 0},
    {10, NUMBERS, "$T($a)", ANY_TYPE, 0},

    {4, FLOATS, "($x / $o)", 0, 0},
    {5, FLOATS, "($o / (abs($x) + 0.5))", 0, 2},
    {2, FLOATS, "($x * [0.25, -0.1, 3][seed % 3])", 0, 0},
    {2, FLOATS, "($x * $b)", INTEGERS, 0},
    {2, 1 << FB_F64, "($a / $d)", INTEGERS, 0},
    {1, 1 << FB_F64, "($a / $b)", INTEGERS, 0},
    {2, FLOATS, "($x % $o)", 0, 20},
    {2, FLOATS, "($x // $o)", 0, 25},
    {4, FLOATS, "sqrt(abs($x))", 0, 1},
    {1, FLOATS, "sqrt($x)", 0, 0},
    {5, FLOATS, "fma($x, $o, $o)", 0, 0},
    {2, FLOATS, "floor($x)", 0, 0},
    {2, FLOATS, "ceil($x)", 0, 0},
    {2, FLOATS, "trunc($x)", 0, 0},
    {2, FLOATS, "round($x)", 0, 0},
    {1, FLOATS, "round(floor($x) / 2)", 0, 2},
    {3, FLOATS, "fract($x)", 0, 1},
    {3, FLOATS, "copysign($o, $x)", 0, 4},
    {1, 1 << FB_F32, "from_bits($a)", 1 << FB_U32, 0},
    {1, 1 << FB_F64, "from_bits($a)", 1 << FB_U64, 0},
    {1, FLOATS, "from_bits(bits($x) ^ $d)", 0, 4},

    {14, FLOATS, "$F($x)", 0, 50},
    {3, FLOATS, "$F(scattered($x))", 0, 80},
    {5, FLOATS, "$L(abs($x))", 0, 50},
    {1, FLOATS, "$L(scattered($x))", 0, 60},
    {2, FLOATS, "asin(fract($x) * 2 - 1)", 0, 50},
    {2, FLOATS, "acos(clamp($x, -1, 1))", 0, 50},
    {2, FLOATS, "atan2($x, $o)", 0, 70},
    {2, FLOATS, "pow(abs($x), $o)", 0, 120},
    {2, FLOATS, "(abs($y) ** $x)", 0, 120},
    {1, FLOATS, "($x ** round($y))", 0, 120},
    {1, FLOATS, "($x ** -$d)", 0, 120},
    {1, 1 << FB_F64, "$F($a % 7)", INTEGERS, 50},

    {6, INTEGERS, "($x & $o)", 0, 0},
    {4, INTEGERS, "($o | $x)", 0, 0},
    {6, INTEGERS, "($x ^ $o)", 0, 0},
    {3, INTEGERS, "(~$x)", 0, 0},
    {5, INTEGERS, "($x << $b)", INTEGERS, 0},
    {5, INTEGERS, "($x >> $b)", INTEGERS, 0},
    {4, INTEGERS, "($x // $d)", 0, 0},
    {4, INTEGERS, "($x % $d)", 0, 0},
    {2, SIGNED, "($x // -$d)", 0, 0},
    {2, SIGNED, "($x % -$d)", 0, 0},
    {4, INTEGERS, "($x // ($y | 1))", 0, 1},
    {4, INTEGERS, "($o % ($x | 2))", 0, 1},
    {2, INTEGERS, "($x ** ($y & 15))", 0, 12},
    {4, INTEGERS, "$T($a * 1e9)", FLOATS, 1},
    {12, 1 << FB_U32, "bits($a)", 1 << FB_F32, 2},
    {12, 1 << FB_U64, "bits($a)", 1 << FB_F64, 2},
    {4, INTEGERS, "$T(bits($a))", FLOATS, 3},

    {10, BOOLS, "($a < $b)", NUMBERS, 0},
    {6, BOOLS, "($a <= $b)", NUMBERS, 0},
    {10, BOOLS, "($b > $a)", NUMBERS, 0},
    {6, BOOLS, "($a >= $b)", NUMBERS, 0},
    {4, BOOLS, "($a == $b)", ANY_TYPE, 0},
    {4, BOOLS, "($a != $b)", ANY_TYPE, 0},
    {6, BOOLS, "($x and $y)", 0, 0},
    {6, BOOLS, "($y or $x)", 0, 0},
    {4, BOOLS, "(not $x)", 0, 0},
    {1, BOOLS, "isnan($a)", FLOATS, 1},
    {1, BOOLS, "isinf($a)", FLOATS, 1},
    {1, BOOLS, "isfinite($a)", FLOATS, 1},
};

typedef struct {
    Generator *g;
    Kind want, other;
} Operands;

static const char *loose_operand(Generator *g, Kind kind) {
    return chance(g, 25) ? flexible_constant(g, kind.type) : produce(g, pick_broadcast(g, kind));
}

static const char *operand(char letter, void *context) {
    const Operands *operands = context;
    Generator *g = operands->g;
    switch (letter) {
    case 'x': return produce(g, operands->want);
    case 'y': return produce(g, pick_broadcast(g, operands->want));
    case 'o': return loose_operand(g, operands->want);
    case 'a': return produce(g, operands->other);
    case 'b': return loose_operand(g, operands->other);
    case 'c': return produce(g, pick_broadcast(g, retyped(operands->want, FB_BOOL)));
    case 'T': return fb_type_name(operands->want.type);
    case 'F': return pick_word(g, "exp,exp2,expm1,cbrt,sin,cos,tan,atan,tanh,erf");
    case 'L': return pick_word(g, "log,log2,log10,log1p");
    case 'd': return format("%d", between(g, 1, 9));
    default: BUG("no operand $%c", letter);
    }
}

const char *elementwise(Generator *g, Kind want) {
    int row = PICK_ROW(g, OPERATIONS);
    while (!is_among(want.type, OPERATIONS[row].types)) row = PICK_ROW(g, OPERATIONS);
    charge(g, want, OPERATIONS[row].work);
    Operands operands = {g, want, want};
    if (OPERATIONS[row].others) operands.other.type = pick_type(g, OPERATIONS[row].others);
    return fill(OPERATIONS[row].pattern, operand, &operands);
}

const char *combine(Generator *g, FbType type, const char *a, const char *b) {
    const char *signs = type == FB_BOOL ? "!=,==" : fb_is_float(type) ? "+,-,* 0.5 +,+ 0.3 *" : "+,-,^,* 3 +";
    return format("(%s %s %s)", a, pick_word(g, signs), b);
}
