"""Numbers on their way in: layouts, conversions and literals. Exact fractions are the judge of what is lossless."""
import array
import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
from floatyboat.columns import Column, Unfit
from floatyboat.numeric import to_numbers

from test_programs import PackageTest, compiled, echo

TYPES = {"bool": "?", "i8": "i1", "u8": "u1", "i16": "i2", "u16": "u2", "i32": "i4", "u32": "u4", "i64": "i8",
         "u64": "u8", "f32": "f4", "f64": "f8"}
EDGES = [Fraction(sign * (2**power + step)) for sign in (1, -1) for step in (-1, 0, 1)
         for power in (0, 1, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64, 127, 128)]
EDGES += [Fraction(1, 2), Fraction(0.1), Fraction(1, 2**149), Fraction(1, 2**150), Fraction(2**64 - 2048)]


def holds(dtype, value):
    """Whether the type has that very value."""
    if dtype.kind != "f":
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        return value.denominator == 1 and low <= value <= high
    facts, digits = np.finfo(dtype), abs(value.numerator)
    digits //= digits & -digits or 1
    return (digits.bit_length() <= facts.nmant + 1 and abs(value) < 2**facts.maxexp
            and value.denominator <= 2**(facts.nmant - facts.minexp))


class Layouts(PackageTest):
    def test_every_type_has_its_place_in_the_structs(self):
        order = ["bool", "f64", "i8", "i16", "u8", "f32", "u16", "i64", "i32", "u64", "u32"]
        forms = [("s", ""), ("v", "[2]"), ("d", " := DEFAULT")]
        declared = {f"{form}_{name}": name + rest.replace("DEFAULT", "true" if name == "bool" else "7")
                    for form, rest in forms for name in order}
        program = compiled("".join(f"input {name}: {kind}\n" for name, kind in declared.items())
                           + "output " + ", ".join(declared))
        for with_defaults in (False, True):
            given, expected = {}, {}
            for name in order:
                dtype = np.dtype(TYPES[name])
                top = dtype.type(0 if name == "bool" else 1e-45 if name == "f32" else -0.0 if name == "f64"
                                 else np.iinfo(dtype).max)
                given |= {f"s_{name}": top, f"v_{name}": np.array([top, 1], dtype)}
                (expected if with_defaults else given)[f"d_{name}"] = dtype.type(7) if with_defaults else top
            result = program(**given)
            for name, value in (given | expected).items():
                self.assertIs(type(result[name]), type(value))
                self.same(result[name], value, value.dtype)

    def test_any_layout_gives_the_same_matrix(self):
        m = np.arange(12.0).reshape(3, 4)
        unaligned = np.frombuffer(b"\0" + m.tobytes(), "f8", offset=1).reshape(3, 4)
        record = np.zeros((3, 4), [("pad", "u1"), ("x", "f8")])
        record["x"] = m
        for value in [m, m.T, m[::-1, ::2], np.asfortranarray(m), m.astype(">f8"), m.astype(">i2").T, unaligned,
                      record["x"], np.broadcast_to(m[0], (5, 4)), m[:0], m[:, :0], np.ma.array(m), memoryview(m)]:
            self.same(echo("f64[a, b]")(value), value, "f8")
        self.same(echo("f64[n]")(array.array("f", [0.1])), [np.float32(0.1)], "f8")

    def test_a_bool_is_any_byte_but_zero(self):
        program = compiled("input x: bool[n]\nc := count(x)\noutput c")
        self.assertEqual(program(x=np.array([0, 2, 255, 1], "u1").view("?")), {"c": 3})
        self.same(echo("f64[n]")(np.array([0, 2], "u1").view("?")), [0, 1], "f8")

    def test_an_empty_array_does_not_take_the_default(self):
        program = compiled("input x: f64[n] := [1, 2]\noutput n")
        self.assertEqual([program(x=x)["n"] for x in ([], np.empty(0), None)], [0, 0, 2])

    def test_the_rank_must_match(self):
        self.refuses("must be a vector, but has the shape (1, 1)", echo("f64[n]"), np.ones((1, 1)))
        self.refuses("must be a vector, but is of the type `set`", echo("f64[n]"), {1.0})
        self.refuses("must be a vector, but is of the type `str`", echo("f64[n]"), "x.npy")
        self.refuses("must be a scalar, but has the shape (1,)", echo("f64"), [1.0])


class Conversions(PackageTest):
    def test_a_value_converts_exactly_if_the_type_holds_it(self):
        for source in map(np.dtype, [*TYPES.values(), "f2", "g", ">i8", ">f8"]):
            for value in (each for each in EDGES if holds(source, each)):
                whole = np.array([value.numerator], object).astype(source) if value.denominator == 1 else None
                given = np.array([float(value)], source) if whole is None else whole
                if Fraction(*given[0].item().as_integer_ratio()) != value:
                    continue  # NumPy made this long double by way of a double
                for target in map(np.dtype, TYPES.values()):
                    try:
                        got = Fraction(to_numbers(Column(given), target)[0].item())
                    except Unfit:
                        got = None
                    self.assertEqual(got, value if holds(target, value) else None, (source, target, value))

    def test_infinities_and_nan_are_only_floats(self):
        self.same(echo("f32[n]")(np.array([np.inf, -np.inf, np.nan])), [np.inf, -np.inf, np.nan], "f4")
        for value in (np.inf, np.nan):
            self.refuses(f"at [1]: {value} (float64)", echo("i64[n]"), np.array([1, value]))

    def test_a_loss_is_placed(self):
        self.refuses("input `x` at [1, 0]: 9007199254740993 (int64) is not exactly a value of f64",
                     echo("f64[a, b]"), np.array([[1, 2**53 + 1], [2, 3]]).T)
        self.refuses('.astype("float32")', echo("f32"), np.float64(0.1))

    def test_what_is_no_real_number_is_refused(self):
        for value in (np.array([1j]), np.array(["1"]), np.array([1], "m8[s]"), np.array([1], "M8[D]")):
            self.refuses("not real numbers", echo("f64[n]"), value)
        for value in ("1", 1j, True, object(), np.timedelta64(1, "s")):
            self.refuses("is not a number", echo("f64[n]"), [1.5, value])


class Literals(PackageTest):
    def test_floats_are_rounded_once(self):
        # By way of a double, each of these would fall on a tie and go down.
        above = 2**60 + 2**36 + 1
        for value, nearest in [(0.1, 0.1), (1e-45, 1e-45), (above, 2**60 + 2**37), (math.inf, math.inf), (-0.0, -0.0),
                               (Decimal("1.000000059604644775390625000001"), 1 + 2**-23), (2**24 + 1, 2**24),
                               (Fraction(above, 2**60), 1 + 2**-23)]:
            self.same(echo("f32")(value), nearest, "f4")
            self.same(echo("f32[n]")([value]), [nearest], "f4")
            self.same(echo("f32[n]")((1, value, 0.5)), [1, nearest, 0.5], "f4")
        self.same(echo("f64[n]")([2**53 + 1, 10**30]), [2.0**53, 1e30], "f8")

    def test_a_finite_number_never_becomes_infinite(self):
        for declared, value in [("f32", 1e39), ("f32", 10**39), ("f64", 10**5000), ("f64", Decimal("1e999999999"))]:
            self.refuses(f"is too large for {declared}", echo(declared), value)

    def test_integers_take_whole_numbers_in_range(self):
        self.same(echo("i64[n]")([3.0, 2**63 - 1, -2**63, Decimal("1e6")]), [3, 2**63 - 1, -2**63, 10**6], "i8")
        self.same(echo("u64")(2**64 - 1), 2**64 - 1, "u8")
        self.same(echo("bool[n]")([True, 0, 1]), [True, False, True], "?")
        for declared, value in [("i64", 2**63), ("i64", 0.5), ("i64", math.nan), ("i64", math.inf), ("u64", -1),
                                ("bool", 2), ("i64", Decimal("1e999999999")), ("i64", Decimal("nan"))]:
            self.refuses(f"is not a value of {declared}", echo(declared), value)
            self.refuses("at [1]", echo(declared + "[n]"), [0, value])

    def test_lists_nest(self):
        self.same(echo("f64[a, b]")([[1, 2.5], range(2), np.array([3, 4], "i1")]), [[1, 2.5], [0, 1], [3, 4]], "f8")
        self.same(echo("f64[a, b]")([]), np.empty((0, 0)), "f8")
        self.same(echo("f64[a, b]")([[], []]), np.empty((2, 0)), "f8")
        endless = []
        endless.append(endless)
        self.refuses("more than 8 axes", echo("f64[a, b]"), endless)
        for ragged in ([[1], [1, 2]], [[1], 2]):
            self.refuses("not all of one length", echo("f64[a, b]"), ragged)


class Missing(PackageTest):
    def test_a_mask_is_nan_in_floats_and_leaves_the_array_alone(self):
        masked = np.ma.array([1.0, 0.1, 3.0], mask=[0, 1, 0])
        for declared, dtype in [("f64[n]", "f8"), ("f32[n]", "f4")]:
            for value in (masked, list(masked), [1, None, 3], np.ma.array([1, 2**53 + 1, 3], mask=[0, 1, 0])):
                self.same(echo(declared)(value), [1, np.nan, 3], dtype)
        self.same(echo("f64[a, b]")([masked, np.ones(3)]), [[1, np.nan, 3], [1, 1, 1]], "f8")
        self.same(echo("f64")(np.ma.masked), np.nan, "f8")
        self.assertEqual(masked.data[1], 0.1)

    def test_a_mask_is_an_error_in_integers(self):
        for declared in ("i64[n]", "bool[n]"):
            for value in (np.ma.array([1, 1], mask=[0, 1]), [1, None], [1, np.ma.masked]):
                self.refuses("at [1]: the value is missing", echo(declared), value)
