"""lib/optimisers.fb against NumPy transcriptions of the published algorithms, and the examples that train."""
import shutil

import numpy as np

from test_commands import ROOT, CommandTest
from test_library import OLDEST_CPU, bits

PREAMBLE = """import "lib/optimisers.fb"
fn rosenbrock(x) := sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)
"""
TYPES = {"f32": np.float32, "f64": np.float64}


def rosenbrock(x):
    gap = x[1:] - x[:-1] ** 2
    slope = np.append(-400 * x[:-1] * gap - 2 * (1 - x[:-1]), 0) + np.append(0, 200 * gap)
    return np.sum(100 * gap ** 2 + (1 - x[:-1]) ** 2), slope


def sgd(slope, x, steps, rate, momentum):
    velocity = np.zeros_like(x)
    for _ in range(steps):
        velocity = momentum * velocity + slope(x)
        x = x - rate * velocity
    return x


def adam(slope, x, steps, rate, beta1, beta2, epsilon):
    """Algorithm 1 of Kingma and Ba, "Adam: a method for stochastic optimization"."""
    m, v, one = np.zeros_like(x), np.zeros_like(x), x.dtype.type(1)
    for power1, power2 in zip(np.cumprod(np.full(steps, beta1)), np.cumprod(np.full(steps, beta2))):
        g = slope(x)
        m = beta1 * m + (one - beta1) * g
        v = beta2 * v + (one - beta2) * g ** 2
        x = x - rate * (m / (one - power1)) / (np.sqrt(v / (one - power2)) + epsilon)
    return x


def bfgs_direction(g, pairs):
    """The BFGS update of a dense inverse Hessian, which the two-loop recursion must equal."""
    if not pairs:
        return -g / np.linalg.norm(g)
    s, y = pairs[-1]
    inverse = np.eye(len(g)) * (s @ y) / (y @ y)
    for s, y in pairs:
        v = np.eye(len(g)) - np.outer(y, s) / (s @ y)
        inverse = v.T @ inverse @ v + np.outer(s, s) / (s @ y)
    return -inverse @ g


class TrainingTest(CommandTest):
    def setUp(self):
        super().setUp()
        for name in ["lib", "examples"]:
            (self.folder / name).symlink_to(ROOT / name)

    def outputs(self, line):
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        self.succeeds(f"run {line} --out out")
        return {path.stem: np.load(path) for path in (self.folder / "out").iterdir()}

    def results(self, text, options="--backend ref"):
        self.write("p.fb", PREAMBLE + text)
        return self.outputs(f"p.fb {options}")

    def assert_same_bits(self, a, b):
        self.assertEqual((a.dtype, a.shape), (b.dtype, b.shape))
        np.testing.assert_array_equal(bits(a), bits(b))


class Steps(TrainingTest):
    def test_sgd_and_adam_have_the_bits_of_the_published_algorithms(self):
        """The loss declares its slope, so that NumPy can round it in the same way."""
        for name, T in TYPES.items():
            start = np.random.RandomState(1).normal(size=(3, 5)).astype(T)
            np.save(self.folder / "start.npy", start)
            got = self.results(f"""
                input start: {name}[r, c]
                input rate: f64 := 0.01
                fn loss(x) := sum(with_slope(x, x, x * x * x - 2))
                (plain, _) := sgd(loss, start, 50, rate)
                (heavy, _) := sgd(loss, start, 50, rate, momentum: 0.9)
                (usual, _) := adam(loss, start, 50)
                (tuned, _) := adam(loss, start, 50, rate, beta1: 0.5, beta2: 0.75, epsilon: 0.125)
                var (a, b, velocity, moments) := (start, start, sgd_state(start), adam_state(start))
                for _ in 0..50 {{
                  (a, velocity) = sgd_step(a, grad(loss, a), velocity, rate, momentum: 0.9)
                  (b, moments) = adam_step(b, grad(loss, b), moments)
                }}
                replay output plain, heavy, usual, tuned, a, b""", "start=start.npy --workers 3 --grain 1")
            for outputs, method, settings in [(["plain"], sgd, [0.01, 0]), (["heavy", "a"], sgd, [0.01, 0.9]),
                                              (["usual", "b"], adam, [0.001, 0.9, 0.999, 1e-8]),
                                              (["tuned"], adam, [0.01, 0.5, 0.75, 0.125])]:
                for output in outputs:
                    with self.subTest(type=name, output=output):
                        self.assert_same_bits(got[output], method(lambda x: x * x * x - 2, start, 50, *T(settings)))

    def test_they_descend_rosenbrocks_valley(self):
        got = self.results("""
            (a, losses) := adam(rosenbrock, [-1.2, 1], 3000, rate: 0.05)
            (b, _) := sgd(rosenbrock, [-1.2, 1], 3000, rate: 0.001, momentum: 0.9)
            (unmoved, none) := adam(rosenbrock, [2, 3], 0)
            replay output a, b, losses, unmoved, none""")
        np.testing.assert_allclose([got["a"], got["b"]], 1, atol=1e-3)
        self.assertAlmostEqual(got["losses"][0], 24.2)
        self.assertEqual((len(got["losses"]), got["unmoved"].tolist(), len(got["none"])), (3000, [2, 3], 0))

    def test_the_temperature_falls_with_each_evaluation(self):
        """At a jump the slope is 1 / 4t, and the rate is too small to leave it."""
        got = self.results("""
            fn moved(anneal_to) := {
              (x, _) := sgd(fn(x) := step(0, x), 0, 5, 1e-30, soft: "step", temperature: 0.5, anneal_to: anneal_to)
              x / -1e-30
            }
            (fixed, annealed) := (moved(0.5), moved(0.03125))
            (hard, _) := sgd(fn(x) := step(0, x), 0, 5, 1)
            output fixed, annealed, hard""")
        np.testing.assert_allclose([got["fixed"], got["annealed"], got["hard"]], [2.5, 0.5 + 1 + 2 + 4 + 8, 0])


class Lbfgs(TrainingTest):
    def test_each_move_is_along_the_bfgs_direction_and_meets_the_strong_wolfe_conditions(self):
        got = self.results("""
            points := [{ (x, _, _) := lbfgs(rosenbrock, [-1.2, 1, -3, 2], budget, memory: 3); x } for budget in 1..50]
            replay output points""")["points"]
        # A budget that cuts a search short shows its best trial, which lies on the same line as its last.
        x, pairs, at = got[0], [], 0
        while at < len(got) - 5:
            value, g = rosenbrock(x)
            direction = bfgs_direction(g, pairs[-3:])
            on_line = [i for i in range(at + 1, len(got)) if np.any(got[i] != x) and np.allclose(
                (got[i] - x) / np.linalg.norm(got[i] - x), direction / np.linalg.norm(direction), rtol=0, atol=1e-9)]
            self.assertTrue(on_line, f"after {len(pairs)} moves")
            if on_line[0] == at + 1 and np.all(got[at + 1] == got[on_line[-1]]):
                np.testing.assert_allclose(got[at + 1], x + direction, rtol=1e-9)
            at = min(i for i in on_line if np.all(got[i] == got[on_line[-1]]))
            move, (new_value, new_g) = got[at] - x, rosenbrock(got[at])
            self.assertLessEqual(new_value, value + 1e-4 * g @ move)
            self.assertLessEqual(abs(new_g @ move), 0.9 * abs(g @ move))
            pairs.append((move, new_g - g))
            x = got[at]
        self.assertGreater(len(pairs), 25)

    def test_rosenbrock_on_every_schedule(self):
        for name, tolerance in [("f64", 1e-8), ("f32", 1e-3)]:
            program = f"""
                start := {name}([select(i % 2 == 0, -1.2, 1) for i in 0..20])
                (x, losses, has_converged) := lbfgs(rosenbrock, start, tolerance: {tolerance})
                last := f64(rosenbrock(x))
                replay output x, losses, has_converged, last"""
            got = self.results(program)
            np.testing.assert_allclose(got["x"], 1, atol=10 * tolerance)
            self.assertEqual((got["x"].dtype, got["has_converged"], got["losses"][-1]),
                             (TYPES[name], True, got["last"]))
            self.assertTrue(len(got["losses"]) < 200 and np.all(np.diff(got["losses"]) <= 0))
            self.assert_same_bits(self.results(program, "--workers 3 --grain 1")["losses"], got["losses"])

    def test_awkward_losses(self):
        got = self.results("""
            (far, _, _) := lbfgs(fn(x) := (x - 1e6) ** 2, 0)
            (walled, _, _) := lbfgs(fn(x) := 100 * x - log(x), 0.5)
            (huge, _, _) := lbfgs(fn(x) := sum(1e30 * (x - 3) ** 2), f32([0, 1]))
            (_, flat, is_flat) := lbfgs(fn(x) := floor(x), 0.5)
            (_, endless, has_end) := lbfgs(fn(x) := x, 0, evaluations: 30)
            (stuck, lied, is_true) := lbfgs(fn(x) := with_slope(x, x, -1), 2)
            counts := [len(flat), len(endless), len(lied)]
            verdicts := [is_flat, has_end, is_true]
            replay output far, walled, huge, stuck, counts, verdicts""")
        np.testing.assert_allclose([got["far"], got["walled"], *got["huge"], got["stuck"]], [1e6, 0.01, 3, 3, 2], 1e-6)
        self.assertEqual((got["counts"].tolist(), got["verdicts"].tolist()), ([1, 30, 21], [True, False, False]))

    def test_a_surrogate_leads_it_down_a_staircase(self):
        got = self.results("""
            x := uniform(1, 200)
            fn loss(edge) := mean((step(edge, x) - step(0.7, x)) ** 2)
            (hard, _, _) := lbfgs(loss, 0.2)
            (soft, losses, _) := lbfgs(loss, 0.2, 100, soft: "step", anneal_to: 0.01)
            replay output hard, soft, losses""")
        self.assertEqual((got["hard"], got["losses"][-1]), (0.2, 0))
        self.assertAlmostEqual(got["soft"], 0.7, delta=0.02)


class Parameters(TrainingTest):
    def test_a_tuple_is_trained_as_its_packed_vector_is(self):
        for call, rest in [("sgd(%s, 20, 0.001", "_"), ("adam(%s, 20", "_"), ("lbfgs(%s, 20", "_, _")]:
            got = self.results(f"""
                start := (f32(reshape(uniform(1, 6), 2, 3)), (f32([0.5, -1]), f32(0.25)))
                ((m, (v, s)), {rest}) := {call % "fn(parts) := rosenbrock(pack(parts)), start"})
                (flat, {rest}) := {call % "rosenbrock, pack(start)"})
                (square, {rest}) := {call % "fn(x) := rosenbrock(flatten(x)), reshape(pack(start), 3, 3)"})
                replay output m, v, s, flat, square""")
            self.assert_same_bits(got["m"], got["flat"][:6].reshape(2, 3))
            self.assert_same_bits(np.append(got["v"], got["s"]), got["flat"][6:])
            self.assert_same_bits(got["square"], got["flat"].reshape(3, 3))

    def test_bad_settings_are_named(self):
        for call, text in [("sgd(f, 1, -1, 0.1)", "`steps`"), ("sgd(f, 1, 1, -0.1)", "`rate`"),
                           ("sgd(f, 1, 1, 0.1, momentum: 1)", "`momentum`"), ("adam(f, 1, 1, rate: nan)", "`rate`"),
                           ("adam(f, f32(1), 1, beta2: 0.999999999)", "`beta2`"),
                           ("adam(f, f32(1), 1, epsilon: 1e-60)", "`epsilon`"),
                           ("adam(f, 1, 1, anneal_to: 0)", "two positive temperatures"),
                           ("lbfgs(f, 1, memory: 0)", "`memory`"), ("lbfgs(f, 1, 0)", "`evaluations`"),
                           ("lbfgs(f, 1, tolerance: -1)", "`tolerance`"), ("lbfgs(f, -1)", "finite loss")]:
            with self.subTest(call):
                pattern = "(x, _, _)" if "lbfgs" in call else "(x, _)"
                self.write("p.fb", f'import "lib/optimisers.fb"\nfn f(x) := log(x)\n{pattern} := {call}\noutput x\n')
                self.fails("run p.fb --backend ref", 4, text)


class Examples(TrainingTest):
    def trained(self, line):
        """After 1,000 steps the replay weights agree. Gives a run, and how far apart the approx weights are."""
        runs = [self.outputs(f"examples/{line} --grain 1 --workers {workers}") for workers in [1, 2, 3, 8]]
        for run in [*runs[1:], self.outputs(f"examples/{line} {OLDEST_CPU}")]:
            self.assert_same_bits(run["weights"], runs[0]["weights"])
        return runs[0], np.ptp([run["free_weights"] for run in runs], axis=0).max()

    def test_logistic_regression(self):
        got, spread = self.trained("logistic_regression.fb rows=1000")
        self.assertTrue(0 < spread < 1e-12, spread)
        data = self.results(self.read("examples/logistic_regression.fb").replace('import "../lib/optimisers.fb"', "")
                            + "output x, is_yes", "rows=1000 steps=0 --backend ref")
        x, w = np.column_stack([data["x"], np.ones(1000)]), np.zeros(9)
        for _ in range(20):  # Newton's method
            p = 1 / (1 + np.exp(-x @ w))
            w -= np.linalg.solve(x.T * p * (1 - p) @ x, x.T @ (p - data["is_yes"]))
        np.testing.assert_allclose(got["weights"], w, atol=1e-4)

    def test_neural_network(self):
        got, spread = self.trained("neural_network.fb")
        self.assertGreater(spread, 1e-4)
        self.assertLess(got["last_error"], got["first_error"] / 50)

    def test_posterise(self):
        got = self.outputs("examples/posterise.fb")
        self.assertEqual(got["plain"].tolist(), [0, 0])
        np.testing.assert_allclose(got["found"], [0.42, 6], atol=0.005)
        self.assertEqual(self.outputs("examples/posterise.fb temperature=0")["found"].tolist(), [0.2, 4])

    def test_value_noise(self):
        got = self.outputs("examples/value_noise.fb")
        np.testing.assert_allclose(got["plain"], [-0.3, 0.3], atol=0.02)
        np.testing.assert_allclose([got["step_only"], got["guarded"]], [[-0.3, 0.5]] * 2, atol=0.001)
        self.assertGreater(abs(got["all_soft"][0] + 0.3), 1)
