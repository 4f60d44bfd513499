"""Runs the examples in docs/ranks.md's tables of traffic, and compares what the ranks send with the formulas there."""
import json
import re
import subprocess
import unittest

import numpy as np

from run_programs import MPIRUN
from test_commands import BINARY, HANG_SECONDS, ROOT, CommandTest

PAGE = (ROOT / "docs/ranks.md").read_text()
INPUTS = "input x: f64[n]\ninput a: f64[n, m]\ninput w: f64[m, m]\ninput keys: i64[n]\ninput k: i64\n"
RUN = 128

# Ranks, n, m and k. The last has enough keys for a second message.
SETTINGS = [(2, 1 << 18, 4, 3), (3, 300_007, 2, 10), (5, 654_321, 3, 600)]


def table(first_heading):
    """The first that has it."""
    lines = PAGE[PAGE.index(f"\n| {first_heading} |"):].split("\n\n")[0].strip().splitlines()[2:]
    return [[cell.strip(" `") for cell in line.strip("|").split("|")] for line in lines]


def bounds(formula, symbols):
    """Of `A` or `A to B`, in which each letter is a symbol and neighbours are multiplied."""
    ends = [eval(re.sub(r"(?<=[\w)])(?=[A-Za-z(])", "*", end), dict(symbols)) for end in formula.split(" to ")]
    return ends[0], ends[-1]


def subtrees(begin, end):
    """The fewest aligned ones that cover a range, found from its ends inwards."""
    count = 0
    while begin < end:
        count += begin % 2 + end % 2
        begin, end = (begin + 1) // 2, end // 2
    return count


def sent_up(starts):
    """Takes each rank's first position, and the end."""
    ranks = len(starts) - 1
    return sum(subtrees(int(starts[r]), int(starts[min(r + (r & -r), ranks)])) for r in range(1, ranks))


def shares(n, ranks):
    return np.array([n // ranks * r + min(r, n % ranks) for r in range(ranks + 1)])


def owners(starts):
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def symbols_of(ranks, x, keys, k):
    starts = shares(len(x), ranks)
    kept, runs = np.searchsorted(np.flatnonzero(x > 0), starts), -(-starts // RUN)
    groups = np.array([np.bincount(keys[:start], minlength=k) for start in starts]).T
    return {"P": ranks, "Q": ranks - 1, "n": len(x), "k": k, "s": starts[1],
            "T": sent_up(starts), "K": sent_up(kept), "G": sum(map(sent_up, groups)), "R": sent_up(runs),
            "U": sum(int(start).bit_count() for start in starts[:-1]),
            "B": sum(rank.bit_count() for rank in range(ranks)),
            "M": np.count_nonzero(owners(kept) != owners(shares(kept[-1], ranks))),
            "D": (RUN * runs - starts)[:-1].sum()}


class Traffic(CommandTest):
    def prepare(self, ranks, n, m, k):
        """The files have narrower types than the inputs, so that they are converted into split arrays."""
        random = np.random.default_rng(n)
        arrays = {"x": random.standard_normal(n, np.float32), "a": random.standard_normal((n, m), np.float32),
                  "w": np.eye(m), "keys": random.integers(0, k, n, np.int16)}
        for name, array in arrays.items():
            np.save(self.folder / name, array)
        self.ranks, self.arguments = ranks, [*(f"{name}={name}.npy" for name in arrays), f"k={k}"]
        self.symbols = symbols_of(ranks, arrays["x"], arrays["keys"], k) | {"m": m, "i": len(self.arguments)}

    def reported(self, example, launcher=MPIRUN):
        self.write("job.fb", f"{INPUTS}{example}\noutput r\n")
        done = subprocess.run([*launcher, "-n", str(self.ranks), BINARY, "run", "job.fb", *self.arguments,
                               "--workers=1", "--out=out", "--report=report.json"], cwd=self.folder,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=HANG_SECONDS)
        self.assertEqual(done.returncode, 0, done.stderr)
        report = json.loads(self.read("report.json"))
        return np.array([report["messages"], report["bytes_sent"]])

    def unreported(self, example):
        """Open MPI's own count, less ours. Its `E` lines are for the messages that the program itself sends."""
        launcher = [word.replace("ob1", "ob1,monitoring") for word in MPIRUN]
        for name, value in ("enable", "2"), ("enable_output", "3"), ("filename", "seen"):
            launcher += ["--mca", f"pml_monitoring_{name}", value]
        reported = self.reported(example, launcher)
        seen = "".join(self.read(f"seen.{rank}.prof") for rank in range(self.ranks))
        return np.array(re.findall(r"^E\s.*?(\d+) bytes\s+(\d+) msgs", seen, re.M), int).sum(axis=0)[::-1] - reported

    def compare(self, counts, formulas):
        for count, formula in zip(counts, formulas, strict=True):
            least, most = bounds(formula, self.symbols)
            self.assertTrue(least <= count <= most, f"{formula} gives {least} to {most}, but the count is {count}")

    def test_each_operation(self):
        operations = table("Operation")
        self.assertGreater(len(operations), 15)
        for setting in SETTINGS:
            self.prepare(*setting)
            for name, example, *formulas in operations:
                with self.subTest(name, setting=setting):
                    self.compare(self.reported(example), formulas)

    def test_what_the_report_leaves_out(self):
        (_, *fixed), (_, *delivery) = table("Cost")
        for setting in SETTINGS:
            self.prepare(*setting)
            with self.subTest(setting=setting):
                counts = self.unreported("replay r := sum(x)")
                self.compare(counts, fixed)
                self.compare(self.unreported("r := 2 * x") - counts, delivery)


if __name__ == "__main__":
    unittest.main()
