"""Gradients against central differences, and their bits under each schedule against the reference's."""
import hashlib
import re
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from test_commands import CommandTest
from test_library import OLDEST_CPU, bits

HEADER = """input w0: f64[n]
input m0: f64[r, c]
input s0: f64
input x: f64[n]
input ids: i64[_]
input keys: i64[n]
fn mixed(a) := { v := flatten(a); sum(v * (((0..len(v)) * 37 & 63) / 29 - 1.1)) }
fn then(f, g) := { (a, b) := f; (p, q) := g; (a * p, b * p + q) }
fn joined(point) := { (w, m, s) := point; concat(w, flatten(m), [s]) }
fn nudged(i, by) := (w0 + by * f64((0..n) == i), m0 + by * f64(reshape(0..r * c, r, c) + n == i),
                     s0 + by * f64(i == n + r * c))
fn differences(f) := [{
  at := [f(nudged(i, by)) for by in [-1e-6, 1e-6]]
  (at[1] - at[0]) / 2e-6
} for i in 0..n + r * c + 1]
"""


def listed_losses():
    text = (Path(__file__).parent / "gradients/losses.txt").read_text().replace("\n ", " ")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def digest(content):
    return hashlib.sha256(content).hexdigest()[:16]


def data(seed, n, r, c):
    draw = np.random.RandomState(seed)
    signed = lambda *shape: draw.choice([-1, 1], shape) * draw.uniform(0.3, 1.4, shape)  # noqa: E731
    return {"w0": signed(n), "m0": signed(r, c), "s0": draw.uniform(0.6, 0.9), "x": signed(n),
            "ids": draw.randint(0, n, n + 3), "keys": draw.permutation(n) % r}


def program(losses, outputs):
    lines = [HEADER]
    for i, loss in enumerate(losses):
        lines.append(f"fn loss{i}(point) := {{ (w, m, s) := point; {loss} }}")
        lines.extend(f"{demand} {name}{i} := {form.format(f'loss{i}')}\noutput {name}{i}"
                     for name, (demand, form) in outputs.items())
    return "\n".join(lines) + "\n"


GRADIENT = "joined(grad({}, (w0, m0, s0)))"
PINNED = (Path(__file__).parent / "gradients/bits.txt").read_text().splitlines()
BATCHES = 12
SCHEDULES = ["--workers 3 --grain 1", "--workers 2 --grain 1" + OLDEST_CPU]


class Listed(CommandTest):
    def outputs(self, name, inputs, schedule):
        folder = f"{name}-{inputs}-{schedule.replace(' ', '')}"
        self.succeeds(f"run {name}.fb {inputs}.npz --out {folder} {schedule}")
        return {path.stem: np.load(path) for path in (self.folder / folder).glob("*.npy")}

    def check(self, number, losses):
        self.write(f"g{number}.fb", program(losses, {"replay": ("replay", GRADIENT), "exact": ("exact", GRADIENT)}))
        self.write(f"d{number}.fb", program(losses, {"difference": ("exact", "differences({})")}))
        wanted = self.outputs(f"d{number}", "small", "--backend ref")
        reference = self.outputs(f"g{number}", "small", "--backend ref --workers 3 --lanes 4")
        faults = [f"{demand} gradient of {loss}" for i, loss in enumerate(losses) for demand in ("replay", "exact")
                  if not np.allclose(reference[f"{demand}{i}"], wanted[f"difference{i}"], rtol=1e-5, atol=1e-6)]
        faults += [f"{loss} is flat" for i, loss in enumerate(losses) if not wanted[f"difference{i}"].any()]
        schedule = SCHEDULES[number % len(SCHEDULES)]
        reference = self.outputs(f"g{number}", "large", "--backend ref")
        for i, loss in enumerate(losses):
            stored = reference[f"replay{i}"].tobytes() + reference[f"exact{i}"].tobytes()
            pin = f"{digest(loss.encode())} {digest(stored)}"
            if pin not in PINNED:
                faults.append(f"gradients/bits.txt lacks `{pin}`, for {loss}")

        # Compiling takes most of the time, so where the class makes no difference one is enough.
        ordered = [i for i in range(len(losses)) if (reference[f"replay{i}"] != reference[f"exact{i}"]).any()]
        compiled = [("replay", i) for i in range(len(losses))] + [("exact", i) for i in ordered]
        self.write(f"c{number}.fb", re.sub(r"^output exact(\d+)$", lambda found: found[0] * (int(found[1]) in ordered),
                                           self.read(f"g{number}.fb"), flags=re.M))
        got = self.outputs(f"c{number}", "large", schedule)
        faults += [f"{demand} bits under {schedule} of {losses[i]}" for demand, i in compiled
                   if (bits(got[f"{demand}{i}"]) != bits(reference[f"{demand}{i}"])).any()]
        return faults, len(ordered)

    def test_every_operation(self):
        np.savez(self.folder / "small.npz", **data(1, 11, 4, 5))
        np.savez(self.folder / "large.npz", **data(2, 75, 19, 21))
        losses = listed_losses()
        with ThreadPoolExecutor(2) as pool:
            results = list(pool.map(lambda i: self.check(i, losses[i::BATCHES]), range(BATCHES)))
        found = [fault for faults, _ in results for fault in faults]
        self.assertFalse(bool(found), "\n".join(found))
        self.assertGreater(sum(ordered for _, ordered in results), len(losses) / 3, "too few depend on the order")


if __name__ == "__main__":
    unittest.main()
