"""Peak memory beyond the inputs and outputs, and how time follows the size of the data."""
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from . import ours
from .cases import CASES, uniform
from .contest import Settings, figure, heading, row

COUNT = 100_000_000
LOOP = "var result := x[:1_000_000]\nfor _ in 0..{} {{ result = sin(result) + mean(result) }}"
PIPELINES = {
    "`variance(x)`": "result := variance(x)",
    "`variance(exp(x))`": "result := variance(exp(x))",
    "`mean(y[y > 2])`, of `y := exp(x)`": "y := exp(x)\nresult := mean(y[y > 2])",
    "`(x - mean(x)) / std(x)`": "result := (x - mean(x)) / std(x)",
    "A loop of 10 steps, on 8 MB": LOOP.format(10),
    "A loop of 1,000 steps": LOOP.format(1000),
}

# Linux counts the memory of the process that forked, so a small one does that.
PEAK = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); print(r.getrusage(-1).ru_maxrss)"


def peak_of(*arguments: str) -> int:
    """The most bytes that are resident in a `floatyboat run` that compiles its program."""
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-S", "-c", PEAK, os.environ["FLOATYBOAT"], "run", *arguments]
        return 1024 * int(subprocess.check_output(command, env=os.environ | {"FLOATYBOAT_CACHE": cache}))


def peaks() -> None:
    heading(f"Peak memory of replay on {COUNT:,} f64, MB", "Program", "Read and written", "Beyond that")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "x.npy", uniform(COUNT))
        for title, text in PIPELINES.items():
            (folder / "program.fb").write_text(f"input x: f64[n]\n{text}\nreplay output result\n")
            peak = peak_of(f"{folder}/program.fb", f"x={folder}/x.npy", "--out", name)
            data = 8 * (1_000_000 if "loop" in title else COUNT) + (folder / "result.npy").stat().st_size
            row(title, f"{data / 1e6:.0f}", f"{(peak - data) / 1e6:.0f}")


def growth(settings: Settings) -> None:
    heading("Ten times the data, from 10,000,000 f64", "Kernel", "Times as long")
    small, large = {"x": uniform(10_000_000)}, {"x": uniform(100_000_000)}
    for name in "sum", "variance", "sum_exp":
        program = ours.program(name, "f64", "replay", settings.workers)
        seconds = settings.timer.race({"small": ours.entry(program, small), "large": ours.entry(program, large)})
        row(CASES[name].title, figure(seconds["large"] / seconds["small"]))


def measure(settings: Settings) -> None:
    peaks()
    growth(settings)
