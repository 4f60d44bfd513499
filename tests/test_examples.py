"""The examples against NumPy, so that their golden records, which test_golden.py reruns, hold right answers."""
import csv
import json
import math
import unittest

import numpy as np

from test_commands import ROOT, CommandTest
from test_library import OLDEST_CPU, bits

EXAMPLES = ROOT / "examples"


class ExampleTest(CommandTest):
    def setUp(self):
        super().setUp()
        (self.folder / "examples").symlink_to(EXAMPLES)

    def outputs(self, name, arguments=""):
        return json.loads(self.succeeds(f"run examples/{name}.fb {arguments} --backend ref --format json"))


class Answers(ExampleTest):
    def test_revenue(self):
        got = self.outputs("revenue", "examples/revenue.csv")
        with open(EXAMPLES / "revenue.csv", newline="") as file:
            dates, regions, units, prices = map(np.array, zip(*list(csv.reader(file))[1:]))
        amounts, days = units.astype(int) * prices.astype(float), dates.astype("datetime64[D]").astype(int)
        self.assertEqual(got["by_region"], [math.fsum(amounts[regions == region]) for region in np.unique(regions)])
        daily = np.bincount(days - days.min(), amounts)
        np.testing.assert_allclose(got["rolling_mean"], np.convolve(daily, np.ones(7) / 7, "valid"), rtol=1e-14)

    def test_kmeans_ends_at_a_fixed_point(self):
        got = self.outputs("kmeans", "points=examples/kmeans.csv")
        points = np.loadtxt(EXAMPLES / "kmeans.csv", delimiter=",", skiprows=1)
        cluster = ((points[:, None] - got["centres"]) ** 2).sum(axis=2).argmin(axis=1)
        self.assertEqual(got["cluster"], cluster.tolist())
        np.testing.assert_allclose(got["centres"], [points[cluster == c].mean(axis=0) for c in range(3)], rtol=1e-14)

    def test_conjugate_gradients(self):
        got = self.outputs("conjugate_gradients", "examples/conjugate_gradients.csv")
        rows, columns, values = np.loadtxt(EXAMPLES / "conjugate_gradients.csv", delimiter=",", skiprows=1).T
        a = np.zeros((16, 16))
        a[rows.astype(int), columns.astype(int)] = values
        np.testing.assert_allclose(got["x"], np.linalg.solve(a, np.ones(16)), rtol=1e-9)

    def test_monte_carlo_meets_the_formula(self):
        got = json.loads(self.succeeds("run examples/monte_carlo.fb paths=200000 --format json"))
        self.assertLess(got["european_error"], 0.03)
        self.assertLess(abs(got["european"] - got["black_scholes"]), 3.3 * got["european_error"])


class Backends(ExampleTest):
    def test_verify_finds_that_all_three_agree(self):
        arguments = {"attention": "small.npz batch=2", "kmeans": "points=examples/kmeans.csv",
                     "monte_carlo": "paths=40 steps=3", "logistic_regression": "rows=20 steps=3",
                     "neural_network": "rows=20 batch=5 steps=3", "posterise": "size=5 steps=3",
                     "value_noise": "points=20 steps=3", "maze": "embeddings=examples/maze.csv"}
        np.savez(self.folder / "small.npz", x=np.random.RandomState(1).normal(size=(3, 5)).astype(np.float32))
        # Optimising would take most of the time, and test_emit_c.py has the other levels.
        self.write("cc.sh", 'exec cc "$@" -O0\n')
        for path in sorted(EXAMPLES.glob("*.fb")):
            table = f"examples/{path.stem}.csv" if path.with_suffix(".csv").exists() else ""
            # These two take long to compile for each processor, and their golden records run on `cpu`.
            backends = "ref,c" if path.stem in ["neural_network", "value_noise"] else "cpu,ref,c"
            with self.subTest(path.name):
                found = json.loads(self.succeeds(
                    f"verify examples/{path.name} {arguments.get(path.stem, table)} --backends {backends} "
                    "--format json", environment={"CC": f"sh {self.folder}/cc.sh"}))
                self.assertEqual(found["verdict"], "held")
                self.assertEqual({run["backend"] for run in found["runs"]}, set(backends.split(",")))


class Attention(ExampleTest):
    """There are more tokens, and they are wider, than a product's run of 128."""

    def setUp(self):
        super().setUp()
        draw = np.random.RandomState(1)
        self.x = draw.normal(size=(140, 130)).astype(np.float32)
        self.weights = {name: draw.normal(0, 0.1, (130, 9)).astype(np.float32) for name in ["wq", "wk", "wv"]}

    def arguments(self, tokens):
        np.savez(self.folder / "layer.npz", x=self.x[:tokens], **self.weights)
        return "layer.npz --out results"

    def rows(self, tokens, options):
        self.succeeds(f"run examples/attention.fb {self.arguments(tokens)} {options}")
        return np.load(self.folder / "results/y.npy")

    def test_rows_keep_their_bits_at_any_batch_size(self):
        whole = self.rows(140, "batch=140 --backend ref")
        q, k, v = (self.x.astype(np.float64) @ w for w in self.weights.values())
        shares = np.tril(np.exp(q @ k.T / 3))
        np.testing.assert_allclose(whole, shares / shares.sum(axis=1, keepdims=True) @ v, atol=1e-5)

        # Each run asserts that its batches match its whole, and a shorter sequence must match the start of this one.
        for tokens, batch, schedule in [(140, 1, ""), (140, 2, "--workers 3 --grain 1"), (140, 7, "--workers 1"),
                                        (140, 129, ""), (129, 64, "--workers 7 --grain 1"), (33, 5, OLDEST_CPU),
                                        (1, 1, "")]:
            with self.subTest(tokens=tokens, batch=batch, schedule=schedule):
                np.testing.assert_array_equal(bits(self.rows(tokens, f"batch={batch} {schedule}")),
                                              bits(whole[:tokens]))

    def test_they_do_not_without_the_class(self):
        self.write("free.fb", (EXAMPLES / "attention.fb").read_text().replace("replay", "approx"))
        self.fails(f"run free.fb {self.arguments(20)} --backend ref --workers 3", 4, "a row changed")


if __name__ == "__main__":
    unittest.main()
