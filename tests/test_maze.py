"""examples/maze.fb against its direct form in tests/maze, and against its definition in Python's fractions."""
import json
import shlex
import shutil
import tempfile
import unittest
from fractions import Fraction
from itertools import cycle
from pathlib import Path

import numpy as np

from test_build import build, execute, output_of
from test_commands import BINARY, ROOT

FAST, DIRECT = (shlex.quote(str(ROOT / path)) for path in ["examples/maze.fb", "tests/maze/direct.fb"])
SCHEDULES = ["--workers 1", "--workers 2 --grain 1", "--workers 3 --grain 1", "--workers 7 --grain 1"]
LARGEST, SMALLEST = float(np.finfo(np.float32).max), 2.0 ** -149


def true_exits(table):
    """Every f32 is a whole number of the smallest, so nothing here is rounded."""
    rows = [[int(value / SMALLEST) for value in row] for row in np.float32(table).tolist()]

    def dot(a, b):
        return sum(u * v for u, v in zip(rows[a], rows[b]))

    def signed_square_of_cosine(a, b):
        return Fraction(dot(a, b) * abs(dot(a, b)), dot(a, a) * dot(b, b) or 1)

    exits = []
    for i, row in enumerate(rows):
        others = [other for other in range(len(rows)) if other != i]
        candidates = {max(others, key=lambda other: abs(rows[other][j] - x)) for j, x in enumerate(row) if others}
        ranked = sorted(candidates, key=lambda other: (-signed_square_of_cosine(i, other), other))
        exits.append((ranked + [-1] * 6)[:6])
    return exits


def shapes(seed, count):
    draw = np.random.RandomState(seed)
    return [(draw, (draw.randint(2, 25), draw.randint(1, 30))) for _ in range(count)]


def small_integers(draw, shape):
    """With zero rows, repeated rows, multiples of rows, constant columns and both zeros."""
    reach = draw.choice([1, 2, 5])
    table = draw.randint(-reach, reach + 1, shape) * (draw.rand(*shape) < draw.choice([0.15, 0.5, 1])).astype(float)
    for factor in draw.choice([0, 1, -1, 2, 3], 3):
        table[draw.randint(shape[0])] = factor * table[draw.randint(shape[0])]
    table[:, draw.rand(shape[1]) < 0.1] = draw.randint(2)
    return table


class Maze(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        build(f"{FAST} -o fast", cls.folder)
        build(f"{DIRECT} -o direct", cls.folder)
        cls.schedules = cycle(SCHEDULES)

    def given(self, table):
        np.save(self.folder / "table.npy", np.float32(table))
        return "embeddings=table.npy --format json"

    def exits(self, table, program="fast"):
        return json.loads(output_of(f"./{program} {self.given(table)} {next(self.schedules)}", self.folder))["exits"]

    def is_true(self, table, programs=("fast",)):
        wanted = true_exits(table)
        for program in programs:
            self.assertEqual(self.exits(table, program), wanted, f"{program} on {np.float32(table).tolist()}")
        return wanted

    def test_both_forms_on_small_tables_with_ties(self):
        for draw, shape in shapes(1, 80):
            self.is_true(small_integers(draw, shape), ["fast", "direct"])

    def test_both_forms_on_the_smallest_shapes(self):
        for n in range(4):
            for d in range(3):
                for table in np.zeros((n, d)), np.arange(n * d).reshape(n, d) - 1:
                    self.is_true(table, ["fast", "direct"])

    def test_the_forms_agree_on_rows_longer_than_a_product_s_run(self):
        table = np.random.RandomState(2).normal(size=(300, 140))
        wanted = self.exits(table, "direct")
        for _ in SCHEDULES:
            self.assertEqual(self.exits(table), wanted)

    def test_the_difference_is_not_rounded(self):
        for column, farthest in [([-1, 1, -1e-30], 1), ([1, -1, 1e-30], 1), ([-LARGEST, LARGEST, -SMALLEST], 1),
                                 ([2e30, -1e-30, 1e30], 1), ([1e-30, 2e30, 1e30], 1), ([-1e-30, 2e30, 1e30], 0),
                                 ([0, 2, 1], 0), ([2, 0, 1], 0), ([0.0, -0.0, 1], 0), ([-0.0, 0.0, -1], 0)]:
            self.assertEqual(self.is_true([[value] for value in column])[2][0], farthest, column)

    def test_values_of_any_size(self):
        for draw, shape in shapes(3, 15):
            integers = small_integers(draw, shape)
            self.is_true(integers * 2.0 ** draw.choice([-149, -80, 0, 70, 120], (shape[0], 1)))
            self.is_true(draw.uniform(-1, 1, shape) * 2.0 ** draw.randint(-149, 128, shape))
            self.is_true(draw.choice([0, SMALLEST, -SMALLEST, 1e-20, 1, -1, LARGEST, -LARGEST], shape))

    def test_similarities_closer_than_f32_or_f64_can_tell(self):
        for draw, shape in shapes(4, 15):
            self.is_true(draw.normal(size=shape[1]) * (1 + draw.choice([1e-3, 1e-6]) * draw.normal(size=shape)))
            table = 1e-25 * draw.normal(size=shape)
            table[:, 0] = draw.choice([-3, 1, 7], shape[0])
            self.is_true(table)

    def test_ties_whose_sums_round_differently(self):
        """The rows are turns of one row, some tripled, and so are all at one angle to the last."""
        for draw, (_, d) in shapes(5, 15):
            row = draw.randint(1, 1 << 22, d) * 2.0 ** draw.randint(-40, 0, d)
            self.is_true([np.roll(row, turn) * draw.choice([1, 3]) for turn in range(d)] + [np.full(d, -0.1)])

    def test_nan_and_infinity_are_refused_with_their_row(self):
        for value, row, n in [(np.nan, 2, 5), (np.inf, 4, 5), (-np.inf, 0, 1)]:
            table = np.ones((n, 3))
            table[row:, 1] = value
            status, output, errors = execute(f"./fast {self.given(table)}", self.folder)
            self.assertEqual((status, output), (4, ""))
            self.assertIn(f"NaN or infinity ({row} == -1", errors)

    def test_verify_finds_one_bit_pattern(self):
        table = small_integers(np.random.RandomState(6), (12, 10))
        found = json.loads(output_of(f"{shlex.quote(str(BINARY))} verify {FAST} {self.given(table)} "
                                     "--backends cpu,ref,c", self.folder))
        self.assertEqual(found["verdict"], "held")
        self.assertEqual({run["backend"] for run in found["runs"]}, {"cpu", "ref", "c"})

    def test_the_example_of_calling_from_luajit(self):
        build(f"{FAST} --shared -o libmaze.so", self.folder)
        shutil.copy(ROOT / "examples/lua/maze.lua", self.folder)
        shutil.copy(ROOT / "examples/maze.csv", self.folder)
        wanted = true_exits(np.loadtxt(self.folder / "maze.csv", delimiter=",", skiprows=1))
        self.assertEqual(output_of("luajit maze.lua ./libmaze.so maze.csv", self.folder).splitlines(),
                         [" ".join([f"{i}:", *(str(c) for c in row if c >= 0)]) for i, row in enumerate(wanted)])
        self.assertEqual(output_of("luajit maze.lua ./libmaze.so /dev/stdin", self.folder, input="a,b\n"), "")
        for text, cause in [("a\n1\n1e99\n", "NaN or infinity (1 =="), ("a,b\n1,2\n3\n", ":3: the row's length"),
                            ("a,b\n1,\n", ":2: `` is not a number")]:
            status, output, errors = execute("luajit maze.lua ./libmaze.so /dev/stdin", self.folder, input=text)
            self.assertEqual((status, output), (1, ""))
            self.assertIn(cause, errors)


if __name__ == "__main__":
    unittest.main()
