"""Scans, groups, masks and `@` against their definitions, transcribed into Python, bit for bit.

Every run compiles, so a test gathers its expectations into one program. Each is a loop over its cases, whose arrays are
packed end to end into inputs. NumPy does the single operations of the models, and never chooses an order.
"""
import functools
import json
import math
import platform
import unittest
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np

from test_commands import CommandTest

FLOATS = [np.float32, np.float64]
OLDEST_CPU = " --cpu x86-64" if platform.machine() == "x86_64" else ""
SCHEDULES = ["--backend ref --workers 3 --lanes 4", "--workers 1", "--workers 7 --grain 1",
             "--workers 2 --grain 1" + OLDEST_CPU]


def type_name(array):
    return "bool" if array.dtype == bool else f"{array.dtype.kind}{8 * array.dtype.itemsize}"


def bits(array):
    return array.view(f"u{array.dtype.itemsize}")


def one_nan(array):
    """Every NaN that a model makes stands for the one that the language has."""
    return np.where(np.isnan(array), array.dtype.type("nan"), array) if array.dtype.kind == "f" else array


def rounded(value, kind):
    """The float of that type nearest to a fraction, with ties to even."""
    info, size = np.finfo(kind), abs(value)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    unit = max(exponent, info.minexp) - info.nmant
    digits = round(size / Fraction(2) ** unit)
    result = math.inf if digits and digits.bit_length() + unit > info.maxexp else math.ldexp(digits, unit)
    return kind(-result if value < 0 else result)


def serial(combine, rows):
    return functools.reduce(combine, rows)


def tree(combine, rows):
    while len(rows) > 1:
        paired = len(rows) // 2 * 2
        rows = np.concatenate([combine(rows[0:paired:2], rows[1:paired:2]), rows[paired:]])
    return rows[0]


ORDERS = {"exact": serial, "replay": tree}


def total(order, rows):
    zero = np.zeros(rows.shape[1:], rows.dtype)
    return order(np.add, rows) + zero if len(rows) else zero


def prefixes(order, combine, rows, places):
    if order is serial and isinstance(combine, np.ufunc):
        return combine.accumulate(rows)[places]
    return np.array([order(combine, rows[:i + 1]) for i in places], rows.dtype)


def then(f, g):
    """Composes the maps x -> a * x + b that are held as pairs along the last axis. It does not commute."""
    return np.stack([f[..., 0] * g[..., 0], f[..., 1] * g[..., 0] + g[..., 1]], axis=-1)


THEN = """fn then(f, g) := { (a, b) := f; (c, d) := g; (a * c, b * c + d) }
fn columns(m) := (m[:, 0], m[:, 1])
fn paired(pair) := { (a, b) := pair; transpose([a, b]) }"""


class LibraryTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.draw = np.random.RandomState(1)  # unlike the newer generators, its stream is frozen
        self.lines, self.inputs, self.expected = [], {}, []
        self.addCleanup(functools.partial(np.seterr, **np.seterr(all="ignore")))

    def rough(self, kind, *shape):
        """Terms of both signs and many sizes, so that any other grouping rounds differently."""
        return np.ldexp(self.draw.uniform(-1, 1, shape), self.draw.randint(-6, 7, shape)).astype(kind)

    def near_one(self, kind, *shape):
        return (self.draw.choice([-1, 1], shape) * self.draw.uniform(0.99, 1.01, shape)).astype(kind)

    def given(self, array):
        name = f"given{len(self.inputs)}"
        self.inputs[name] = array
        self.lines.append(f"input {name}: {type_name(array)}[{', '.join('_' * array.ndim)}]")
        return name

    def packed(self, arrays):
        """An expression for the array of case `i`."""
        data = self.given(np.concatenate([array.ravel() for array in arrays]))
        if arrays[0].ndim == 0:
            return f"{data}[i]"
        cuts = self.given(np.cumsum([0] + [array.size for array in arrays]))
        elements = f"{data}[{cuts}[i]:{cuts}[i + 1]]"
        if arrays[0].ndim == 1:
            return elements
        shapes = self.given(np.array([array.shape for array in arrays]))
        return f"reshape({elements}, {', '.join(f'{shapes}[i, {axis}]' for axis in range(arrays[0].ndim))})"

    def expect(self, expression, model, cases, demand="exact"):
        """A case is a dict of the expression's names, which are also the model's parameters."""
        wanted = [np.ravel(model(**case)) for case in cases]
        names = "".join(f"    {name} := {self.packed([np.asarray(case[name]) for case in cases])}\n"
                        for name in cases[0])
        output = f"result{len(self.expected)}"
        self.lines.append(f"{demand} {output} := {{\n  var joined := {type_name(wanted[0])}(zeros(0))\n"
                          f"  for i in 0..{len(cases)} {{\n{names}"
                          f"    joined = concat(joined, flatten([{expression}]))\n  }}\n  joined\n}}\noutput {output}")
        self.expected.append((output, f"{demand} {expression}", cases, wanted))

    def judge(self, schedules=SCHEDULES):
        self.write("p.fb", "\n".join(self.lines) + "\n")
        np.savez(self.folder / "inputs.npz", **self.inputs)
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda i: self.succeeds(f"run p.fb inputs.npz --out {i} {schedules[i]}"),
                          range(len(schedules))))
        for i, schedule in enumerate(schedules):
            for output, title, cases, wanted in self.expected:
                with self.subTest(title, type=type_name(wanted[0]), schedule=schedule):
                    self.compare(np.load(self.folder / f"{i}/{output}.npy"), cases, wanted)
        self.lines, self.inputs, self.expected = [], {}, []

    def compare(self, got, cases, wanted):
        for number, (case, part) in enumerate(zip(cases, wanted)):
            head, got = got[:len(part)], got[len(part):]
            self.assertEqual((head.dtype, len(head)), (part.dtype, len(part)), f"case {number}")
            for at in np.flatnonzero(bits(head) != bits(one_nan(part)))[:1]:
                shapes = {name: np.shape(value) for name, value in case.items()}
                self.fail(f"element {at} of case {number} is {head[at]!r}, not {part[at]!r}\n{shapes}\n{case}")
        self.assertEqual(len(got), 0)


class Models(LibraryTest):
    def test_the_data_tells_the_orders_apart(self):
        for kind in FLOATS:
            for combine, rows in [(np.add, self.rough(kind, 300, 100)), (np.multiply, self.near_one(kind, 300, 100))]:
                self.assertGreater(np.sum(serial(combine, rows) != tree(combine, rows)), 70)

    def test_rounding_agrees_with_the_processor(self):
        values = np.ldexp(self.draw.randint(-2**26, 2**26, 2000), self.draw.randint(-180, 110, 2000))
        self.assertEqual([rounded(Fraction(value), np.float32) for value in values], list(values.astype(np.float32)))


class Scans(LibraryTest):
    def prefix_cases(self, make, kind, lengths):
        """Every prefix of a short array is judged, and of a long one some, with those at the edges of its blocks."""
        def places(n):
            block = 8192 if n > 8192 else 256
            edges = [i + step for i in range(block, n, block) for step in (-1, 0)]
            return np.arange(n) if n < 140 else np.array([*edges, *self.draw.randint(0, n, 40), n - 1])
        return [{"x": make(kind, n), "at": places(n)} for n in lengths]

    def test_each_prefix_has_the_bits_of_its_reduction(self):
        lengths = [0, 1, 2, 3, 7, 8, 9, 31, 33, 64, 65, 139, 256, 1023, 4097, 70001]
        for kind in FLOATS:
            sums = self.prefix_cases(self.rough, kind, lengths)
            sums += [{"x": np.array(x, kind), "at": np.arange(len(x))}
                     for x in [[-0.0] * 70, [1, -1, -0.0], [1, np.inf, 2, -np.inf, 3]]]
            products = self.prefix_cases(self.near_one, kind, lengths)
            for demand, order in ORDERS.items():
                self.expect("cumsum(x)[at]", lambda x, at: prefixes(order, np.add, x, at) + kind(0), sums, demand)
                self.expect("cumprod(x)[at]", lambda x, at: prefixes(order, np.multiply, x, at), products, demand)
        self.expect('cumsum(x, order: "oracle")[at]', lambda x, at: np.cumsum(x)[at] + 0.0, sums, "approx")
        self.judge()

    def test_along_an_axis(self):
        cases = [{"m": self.rough(np.float32, *shape)} for shape in [(1, 1), (5, 70), (70, 19), (33, 33)]]
        for demand, order in ORDERS.items():
            def down(m):
                return prefixes(order, np.add, m, range(len(m)))
            self.expect("cumsum(m, axis: 0)", down, cases, demand)
            self.expect("cumsum(m, axis: -1)", lambda m: down(m.T).T, cases, demand)
        self.expect("cumsum(m)", lambda m: down(m.ravel()), cases[:2], "replay")
        self.judge()

    def test_those_with_no_order(self):
        integers = [{"x": self.draw.randint(-128, 128, n).astype(np.int8)} for n in [0, 1, 37, 9001]]
        self.expect("cumsum(x)", lambda x: np.cumsum(x, dtype=np.int64), integers)
        self.expect("cumprod(x | 1)", lambda x: np.cumprod(x | 1, dtype=np.int64), integers)
        self.expect("cummin(u8(x))", lambda x: np.minimum.accumulate(x.astype(np.uint8)), integers)
        walks = [{"x": np.cumsum(self.rough(np.float64, n))} for n in [0, 1, 37, 9001]]
        walks[-1]["x"][8000] = np.nan
        self.expect("cummax(x)", lambda x: np.maximum.accumulate(x), walks)
        self.expect("cummin(f32(x))", lambda x: np.minimum.accumulate(x.astype(np.float32)), walks)
        self.judge()

    def test_a_function_that_does_not_commute(self):
        self.lines.append(THEN)
        cases = [{"m": self.near_one(np.float64, n, 2)} for n in [1, 2, 3, 6, 13, 64, 256, 257, 1300]]
        for demand, order in ORDERS.items():
            self.expect("{ (a, b) := reduce(then, columns(m)); [a, b] }", lambda m: order(then, m), cases, demand)
            self.expect("paired(scan(then, columns(m)))", lambda m: prefixes(order, then, m, range(len(m))),
                        cases[:6], demand)
        self.expect("scan(fn(a, b) := a + b, m)", lambda m: prefixes(tree, np.add, m, range(len(m))), cases, "replay")
        self.judge()


class Groups(LibraryTest):
    def group_cases(self, kind, *row):
        """Few keys and many, even and skewed, and in runs, since each of these has its own way to the same bits."""
        cases = []
        for n, k in [(0, 2), (1, 1), (50, 3), (3000, 1), (20011, 5), (5000, 70), (3000, 1500)]:
            skewed = (k * self.draw.uniform(size=n) ** 4).astype(np.int32)
            for keys in [self.draw.randint(0, k, n, np.int32), np.sort(skewed)]:
                cases.append({"keys": keys, "values": self.rough(kind, n, *row), "k": k})
        zeros = np.full((200, *row), -0.0, kind)
        return cases + [{"keys": np.zeros(200, np.int32), "values": zeros, "k": 2}]

    def test_a_group_has_the_bits_of_its_filtered_sum(self):
        for cases in [self.group_cases(np.float64), self.group_cases(np.float32), self.group_cases(np.float64, 3)]:
            for demand, order in ORDERS.items():
                def model(keys, values, k):
                    return [total(order, values[keys == g]) for g in range(k)]
                self.expect("sum_by(keys, values, k)", model, cases, demand)
        self.expect("[sum(values[i64(keys) == g], axis: 0) for g in 0..k]", model, cases[:10], "replay")
        self.judge()

    def test_those_with_no_order(self):
        cases = self.group_cases(np.float32)[:-1]
        cases[8]["values"][-5] = np.nan

        def each(pick):
            return lambda keys, values, k: [pick(values[keys == g]) for g in range(k)]
        self.expect("count_by(keys, k)", each(len), cases)
        self.expect("min_by(keys, values, k)", each(lambda x: x.min(initial=np.inf)), cases)
        self.expect("max_by(keys, values, k)", each(lambda x: x.max(initial=-np.inf)), cases)
        self.expect("max_by(keys, i8(values), k)", each(lambda x: np.nan_to_num(x).astype(np.int8).max(initial=-128)),
                    cases)
        self.expect("sum_by(keys, i8(values), k)", each(lambda x: np.nan_to_num(x).astype(np.int64).sum()), cases)
        self.judge()

    def test_adding_at_indices_adds_the_totals_of_the_groups(self):
        cases = [{"old": self.rough(np.float32, k), "ids": self.draw.randint(0, k, n), "v": self.rough(np.float64, n)}
                 for n, k in [(0, 3), (9, 2), (5000, 6), (2000, 500)]]
        grids = [{"old": self.rough(np.float64, 3, 4), "rows": self.draw.randint(0, 3, 700),
                  "columns": self.draw.randint(0, 4, 700), "v": self.rough(np.float64, 700)}]
        for demand, order in ORDERS.items():
            def totals(ids, v, k):
                return np.array([total(order, v[ids == g]) for g in range(k)])
            self.expect("{ var a := old; a[ids] += v; a }",
                        lambda old, ids, v: old + totals(ids, v, len(old)).astype(np.float32), cases, demand)
            self.expect("{ var a := old; a[rows, columns] -= v; a }",
                        lambda old, rows, columns, v: old.ravel() - totals(4 * rows + columns, v, 12), grids, demand)
        self.judge()

    def test_masks_keep_rows_in_order(self):
        cases = [{"x": self.rough(np.float64, n), "mask": self.draw.uniform(size=n) < share}
                 for n in [0, 1, 17, 256, 257, 9001] for share in [0, 0.02, 0.5, 1]]
        self.expect("x[mask]", lambda x, mask: x[mask], cases)
        self.expect("i8(x)[mask]", lambda x, mask: x.astype(np.int8)[mask], cases)
        self.expect("len(x[mask])", lambda x, mask: mask.sum(), cases)
        self.expect("{ var a := x; a[mask] *= reverse(x[mask]); a }", self.scaled, cases)
        tables = [{"m": self.rough(np.float32, *shape)} for shape in [(1, 1), (300, 7), (7, 300)]]
        self.expect("m[m[:, 0] > 0]", lambda m: m[m[:, 0] > 0], tables)
        self.expect("m[:, m[0] > 0]", lambda m: m[:, m[0] > 0], tables)
        self.expect("m[m > 0]", lambda m: m[m > 0], tables)
        self.judge()

    @staticmethod
    def scaled(x, mask):
        a = x.copy()
        a[mask] *= x[mask][::-1]
        return a


def fused_run(x, y):
    kind, run = x.dtype.type, 0.0
    for a, b in zip(x.tolist(), y.tolist()):
        run = float(rounded(Fraction(a) * Fraction(b) + Fraction(run), kind))
    return kind(run)


def inner_product(order, x, y):
    if order is serial:
        return total(serial, x * y)
    return total(tree, np.array([fused_run(x[i:i + 128], y[i:i + 128]) for i in range(0, len(x), 128)], x.dtype))


class Products(LibraryTest):
    def setUp(self):
        super().setUp()
        self.known = {}

    def product(self, order, a, b):
        """Each element is defined by its own row and column, so one that repeats is worked out once."""
        def element(x, y):
            key = (order, x.dtype, x.tobytes(), y.tobytes())
            if key not in self.known:
                self.known[key] = inner_product(order, x, y)
            return self.known[key]
        return np.array([element(x, y) for x in np.atleast_2d(a) for y in np.atleast_2d(b.T)], a.dtype)

    def factors(self, kind, rows, inner, columns):
        """Two rows and two columns in random places. So these cases also show that a row depends on no other."""
        return {"a": self.rough(kind, 2, inner)[self.draw.randint(0, 2, rows)],
                "b": self.rough(kind, inner, 2)[:, self.draw.randint(0, 2, columns)]}

    def test_matrices(self):
        shapes = [(1, 1, 1), (3, 0, 2), (2, 5, 3), (7, 127, 9), (1, 128, 33), (13, 129, 1), (25, 300, 50), (2, 900, 2),
                  (200, 3, 17), (2, 3, 530)]
        for kind in FLOATS:
            cases = [self.factors(kind, *shape) for shape in shapes]
            tiny = np.finfo(kind).tiny
            cases.append({"a": np.full((2, 3), -tiny, kind), "b": np.full((3, 2), tiny, kind)})
            for demand, order in ORDERS.items():
                self.expect("a @ b", functools.partial(self.product, order), cases, demand)
                self.expect("transpose(t) @ b", lambda t, b: self.product(order, t.T, b),
                            [{"t": case["a"].T, "b": case["b"]} for case in cases], demand)
        self.judge()

    def test_vectors(self):
        for kind, orders in [(np.float64, ORDERS), (np.float32, {"replay": tree})]:
            cases = [self.factors(kind, *shape) for shape in [(1, 0, 1), (3, 7, 3), (21, 130, 37), (4, 700, 4),
                                                              (1, 3, 8), (1, 300, 67), (1, 2, 515)]]
            pairs = [{"a": self.rough(kind, n), "b": self.rough(kind, n)} for n in [0, 1, 128, 129, 4500]]
            for demand, order in orders.items():
                model = functools.partial(self.product, order)
                self.expect("a @ b", model, [{"a": case["a"], "b": case["b"][:, 0]} for case in cases], demand)
                self.expect("a @ b", model, [{"a": case["a"][0], "b": case["b"]} for case in cases], demand)
                self.expect("a @ b", model, pairs, demand)
        self.expect("[row @ b for row in a]", model, cases, "replay")
        self.judge()

    def test_appended_zeros_change_nothing(self):
        case = self.factors(np.float64, 5, 300, 9)
        cases = [case | {"more": more} for more in [0, 1, 84, 85, 1000]]
        for demand, order in ORDERS.items():
            self.expect("transpose(concat(transpose(a), zeros(more, len(a)))) @ concat(b, zeros(more, len(b, 1)))",
                        lambda a, b, more: self.product(order, a, b), cases, demand)
        self.judge()

    def test_integers_are_multiplied_as_i64(self):
        cases = [{name: self.draw.randint(-2**31, 2**31, shape, np.int32) for name, shape in shapes.items()}
                 for shapes in [{"a": (2, 0), "b": (0, 3)}, {"a": (19, 150), "b": (150, 21)}]]
        self.expect("a @ b", lambda a, b: a.astype(np.int64) @ b.astype(np.int64), cases)
        self.judge()


class FreeOrder(LibraryTest):
    """`ref` models a free schedule exactly."""

    def test_chunks(self):
        def chunks(rows):
            size = -(-len(rows) // workers)
            return [rows[i:i + size] for i in range(0, len(rows), size)]

        def fold(combine, rows):
            return serial(combine, [serial(combine, chunk) for chunk in chunks(rows)])

        def scan(combine, rows):
            done = []
            for chunk in chunks(rows):
                own = prefixes(serial, combine, chunk, range(len(chunk)))
                done += [combine(done[-1], prefix) for prefix in own] if done else list(own)
            return done

        def grouped(keys, x):
            return [serial(np.add, [total(serial, part[ids == g]) for ids, part in zip(chunks(keys), chunks(x))])
                    for g in range(3)]

        lengths = [1, 2, 9, 10, 101]
        terms = [{"x": self.rough(np.float32, n)} for n in lengths]
        maps = [{"m": self.near_one(np.float64, n, 2)} for n in lengths]
        keyed = [{"keys": self.draw.randint(0, 3, n), "x": self.rough(np.float64, n)} for n in lengths]
        factors = [{"a": self.rough(np.float64, 4, n), "x": self.rough(np.float64, n)} for n in lengths]
        for workers in [1, 2, 4, 7]:
            self.lines.append(THEN)
            for expression, model, cases in [
                ("cumsum(x)", lambda x: scan(np.add, x), terms),
                ("cumprod(m[:, 0])", lambda m: scan(np.multiply, m[:, 0]), maps),
                ("paired(scan(then, columns(m)))", lambda m: scan(then, m), maps),
                ("{ (a, b) := reduce(then, columns(m)); [a, b] }", lambda m: fold(then, m), maps),
                ("sum_by(keys, x, 3)", grouped, keyed),
                ("{ var a := zeros(3); a[keys] += x; a }", grouped, keyed),
                ("a @ x", lambda a, x: fold(np.add, (a * x).T), factors),
            ]:
                self.expect(expression, model, cases, "approx")
            self.judge([f"--backend ref --workers {workers} --lanes {lanes}" for lanes in [1, 4]])

    def test_any_grouping_of_small_whole_numbers_is_right(self):
        def whole(*shape):
            return self.draw.randint(-9, 10, shape).astype(np.float64)
        cases = [{"x": whole(n), "keys": self.draw.randint(0, 5, n)} for n in [0, 1, 70, 9001]]
        self.expect("cumsum(x)", lambda x, keys: np.cumsum(x), cases, "approx")
        self.expect("scan(fn(a, b) := a + b, x)", lambda x, keys: np.cumsum(x), cases, "approx")
        self.expect("sum_by(keys, x, 5)", lambda x, keys: [x[keys == g].sum() for g in range(5)], cases, "approx")
        self.expect("a @ b", lambda a, b: a @ b, [{"a": whole(9, 300), "b": whole(300, 20)}], "approx")
        self.judge()


class Commands(CommandTest):
    OPERATIONS = ["cumsum(x)", "cumprod(x)", "scan(maximum, keys)", "sum_by(keys, x, 3)", "x @ x"]

    def test_an_escape_of_each_operation_is_explained_and_fixed(self):
        def program(demand):
            lines = ["input x: f64[n]", "input keys: i64[n]", f"{demand}var s5 := zeros(3)", "s5[keys] += x"]
            lines += [f"{demand}s{i} := {operation}" for i, operation in enumerate(self.OPERATIONS)]
            return "\n".join(lines + [f"replay r{i} := s{i}\noutput s{i}, r{i}" for i in range(6)])

        def orders():
            explained = json.loads(self.call("explain p.fb --format json").stdout)
            return [(operation["line"], operation["order"]) for operation in explained["operations"]]

        self.write("p.fb", program(""))
        self.assertEqual(orders(), [(line, "free") for line in range(4, 10)])
        self.assertEqual(self.call("check --fix p.fb").returncode, 0)
        self.assertEqual(self.read("p.fb"), program("replay "))
        self.assertEqual(orders(), [(line, "tree") for line in range(4, 10)])

    def test_groups_are_shown_with_their_labels(self):
        self.write("p.fb", """input w: labels[n] of k
                              input x: f64[n]
                              var added := zeros(k)
                              added[w] += x
                              (days, totals) := (count_by(w, k), sum_by(w[x > 1], x[x > 1], k))
                              (lows, means) := (min_by(w, x, k), fsum_by(w, x, k) / days)
                              common := days[days > 1]
                              output days, totals, lows, means, added, common""")
        self.assertEqual(self.succeeds("run p.fb w=[snow,fog,snow] x=[1,2,4] --backend ref").splitlines(), [
            "days = [fog: 1, snow: 2]", "totals = [fog: 2.0, snow: 4.0]", "lows = [fog: 2.0, snow: 1.0]",
            "means = [fog: 2.0, snow: 2.5]", "added = [fog: 2.0, snow: 5.0]", "common = [2]"])


if __name__ == "__main__":
    unittest.main()
