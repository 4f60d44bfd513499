"""Gradients of random losses: against central differences on `ref`, and bit for bit on `cpu` and `c`.

$FLOATYBOAT_GRADIENT_SEEDS, such as 1000:6000, gives other seeds. One in $FLOATYBOAT_GRADIENT_PERIOD is compiled. A loss
that fails is shrunk and shown.
"""
import json
import os
import random
import unittest
from collections import Counter

import numpy as np

from gradients.random_losses import K, N, POINT, R, Generator, shrink
from test_commands import CommandTest
from test_library import OLDEST_CPU

SEEDS = range(*map(int, os.environ.get("FLOATYBOAT_GRADIENT_SEEDS", "0:60").split(":")))
COMPILED_PERIOD = int(os.environ.get("FLOATYBOAT_GRADIENT_PERIOD", 15))
SCHEDULES = ["--workers 3 --grain 1", "--backend c --workers 3 --grain 1", "--workers 2 --grain 1" + OLDEST_CPU]

SHORT_CASES = [(4, 2, 3), (0, 1, 2), (1, 0, 1), (7, 3, 5)]
LONG_CASE = (N.most, R.most, K.most)
STEP = 2.0 ** -18
TOLERANCES = {"f64": 1e-6, "f32": 1e-3}
PARTS = ", ".join(variable.name for variable in POINT)

HEADER = """input w0: f64[n]
input b0: f64[k, r]
input a0: f64[n, k]
input v0: f64[k]
input s0: f64
input ids: i64[_]
input t: f64
fn weighed(x: T[_]) := sum(x * (T((0..len(x)) * 37 & 63) / 29 - 1.1))
fn mixed(x) := weighed(flatten(x))
"""

# Each leaves the value and the gradient, which `@` gives, in `found`.
PLACES = ["found := @", "found := @", "found := @",
          "(ys, gs) := [@ for _ in 0..2]\n  (gw, gv, ga, gb, gt) := gs\n"
          "  found := (ys[1], (gw[1], gv[1], ga[1], gb[1], gt[1]))",
          "var found := (s, point); for _ in 0..minimum(k, 2) { found = @ }",
          "var (found, again) := ((s, point), true); while again { found = @; again = false }",
          "found := if k > 0 { @ } else { (s, point) }"]


def inputs_for(seed, lengths):
    draw = np.random.RandomState([seed, *lengths])
    sizes = dict(zip((N, R, K), lengths))
    point = {f"{name}0": draw.uniform(-1.4, 1.4, [sizes[length] for length in shape]) for name, shape, _ in POINT}
    return point | {"ids": draw.randint(0, 1000, 23), "t": 0.25 * (lengths == LONG_CASE)}


class Trial:
    """One loss, and how its gradient is asked for. Only the long case has a temperature above 0."""

    def __init__(self, seed):
        draw = random.Random(f"trial {seed}")
        self.seed, self.loss = seed, Generator(seed).loss()
        self.demand = draw.choice(["exact", "replay"])
        self.type = draw.choice(["f64"] * 4 + ["f32"])
        self.place = draw.choice(PLACES)
        self.soft = draw.choice(["", "", ', soft: "all", temperature: t'])
        self.fixed = draw.choice([""] * 3 + ["lengths", "point"])
        self.cases = [draw.choice(SHORT_CASES)] if self.fixed else SHORT_CASES

    def constants(self):
        """What hides the inputs."""
        if not self.fixed:
            return ""
        lines = ["(n, r, k) := {}".format(self.cases[0])]
        for name, shape, _ in POINT:
            given = inputs_for(self.seed, self.cases[0])[f"{name}0"]
            lengths = ", ".join(length.text for length in shape)
            if self.fixed == "point" and given.size:
                lines.append(f"{name}0 := f64({given.tolist()})")
            elif shape:
                lines.append(f"{name}0 := reshape({name}0, {lengths})")
        return "\n  ".join(lines)

    def program(self, points=0):
        """Gives f(x), the value that comes with the gradient, the gradient, and the loss at points on a line.

        With no points the first is only a copy of the second, which is less to compile.
        """
        call = f"value_and_grad(fn(x) := loss(x, s), point{self.soft})"
        moved = ", ".join(f"{name}0 + by * cos(1000 * {name}0)" for name, _, _ in POINT)
        line = f"[loss(({moved}), s0) for by in {STEP} * f64(0..{points}) - {points // 2 * STEP}]" if points else "[]"
        plain = "loss(point, s)" if points else "value"
        return f"""{HEADER}{self.demand} result := {{
  {self.constants()}
  loss := fn(point, like: T) := {{ ({PARTS}) := point; {self.loss} }}
  ({PARTS}) := ({", ".join(f"{self.type}({name}0)" for name, _, _ in POINT)})
  point := ({PARTS})
  {self.place.replace("@", call)}
  (value, slopes) := found
  (dw, dv, da, db, ds) := slopes
  concat(f64(concat([{plain}, value], dw, dv, flatten(da), flatten(db), [ds])), {line})
}}
output result
"""


class Fault(Exception):
    pass


class RandomLosses(CommandTest):
    def result(self, trial, program, lengths, schedule):
        name = f"{trial.seed}-{'-'.join(map(str, lengths))}.npz"
        if not (self.folder / name).exists():
            np.savez(self.folder / name, **inputs_for(trial.seed, lengths))
        done = self.call(f"run {trial.seed}.fb --stdin {name} --format json {schedule}", stdin=program)
        if done.returncode != 0:
            raise Fault(f"status {done.returncode}", f"{schedule} at {lengths}\n{done.stderr[-1500:]}")
        return np.array(json.loads(done.stdout)["result"], dtype=float)

    def against_differences(self, trial, lengths):
        """Gives what came of the comparison."""
        result = self.result(trial, trial.program(points=5), lengths, "--backend ref")
        plain, value, gradient, line = result[0], result[1], result[2:-5], result[-5:]
        if plain.tobytes() != value.tobytes():
            raise Fault("another value", f"{value!r} for {plain!r} at {lengths}")
        inputs = inputs_for(trial.seed, lengths)
        terms = np.concatenate([np.cos(1000 * inputs[f"{name}0"]).ravel() for name, _, _ in POINT]) * gradient
        slope = (line[0] - 8 * line[1] + 8 * line[3] - line[4]) / (12 * STEP)

        # Of a smooth function these are far below STEP. One kink or jump among the points cannot leave both so small.
        roughness = (np.abs(np.diff(line, 3)).sum() + np.abs(np.diff(line, 4)).sum()) / STEP
        if not roughness < 1e-7 * (1 + abs(slope)):
            return "rough"
        if not abs(terms.sum() - slope) < TOLERANCES[trial.type] * (1 + np.abs(terms).sum()):
            raise Fault("another slope", f"{terms.sum()} for {slope} at {lengths}")
        return "sloped" if abs(slope) > 0.01 else "flat"

    def against_reference(self, trial):
        schedule = SCHEDULES[trial.seed // COMPILED_PERIOD % len(SCHEDULES)]
        for lengths in trial.cases[:2] + [LONG_CASE] * (not trial.fixed):
            wanted, got = (self.result(trial, trial.program(), lengths, way).tobytes()
                           for way in ("--backend ref --workers 3 --lanes 4", schedule))
            if got != wanted:
                raise Fault("other bits", f"{schedule} at {lengths}")

    def attempt(self, trial):
        """Gives the outcomes, and the fault if there is one."""
        try:
            outcomes = [self.against_differences(trial, lengths) for lengths in trial.cases]
            if trial.seed % COMPILED_PERIOD == 0:
                self.against_reference(trial)
            return outcomes, None
        except Fault as fault:
            return [], fault.args

    def check(self, seed):
        trial = Trial(seed)
        outcomes, fault = self.attempt(trial)
        if fault:
            with self.subTest(seed=seed):
                shrink(trial.loss, lambda: (self.attempt(trial)[1] or [None])[0] == fault[0])
                self.fail("{}: {}\n".format(*self.attempt(trial)[1]) + trial.program())
        return outcomes

    def test_seeds(self):
        outcomes = Counter(outcome for seed in SEEDS for outcome in self.check(seed))
        self.assertLess(outcomes["rough"], outcomes.total() / 20, outcomes)
        self.assertGreater(outcomes["sloped"], outcomes.total() * 0.6, outcomes)


if __name__ == "__main__":
    unittest.main()
