"""From text to answer with an empty cache: our whole process, beside Numba's first calls without its import."""
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from .cases import CASES, Inputs, array
from .contest import Settings, figure, heading, row
from .ours import KERNELS

TEN = ["sum", "dot", "variance", "sum_exp", "column_sums", "row_norms", "softmax", "layer_norm", "cumsum", "window_sum"]


def inputs_of(name: str) -> Inputs:
    return CASES[name].make(*CASES[name].sizes[0]) if name in CASES else array(1000)


def write_program(folder: Path, names: list[str]) -> list[str]:
    """One program of the kernels, each with its own inputs so that none shares work. Gives `run`'s arguments."""
    texts, arguments = [], []
    for name in names:
        text = (KERNELS / f"{name}.fb").read_text()
        texts.append(re.sub(r"\b(x|y|n|m|gain|bias|result)\b", rf"\1_{name}", text))
        for key, value in inputs_of(name).items():
            np.save(folder / f"{key}_{name}.npy", value)
            arguments.append(f"{key}_{name}={folder}/{key}_{name}.npy")
    (folder / "program.fb").write_text("\n".join(texts))
    return [str(folder / "program.fb"), *arguments, *(["--require", "replay", "--out", str(folder)] * (len(names) > 1))]


def our_seconds(arguments: list[str]) -> float:
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        subprocess.run([os.environ["FLOATYBOAT"], "run", *arguments], env=os.environ | {"FLOATYBOAT_CACHE": cache},
                       stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start


def print_first_calls(names: list[str]) -> None:
    from . import with_numba
    calls = [(getattr(with_numba, name), inputs_of(name).values()) for name in names]
    start = time.perf_counter()
    for function, arguments in calls:
        function(*arguments)
    print(time.perf_counter() - start)


def compare(settings: Settings) -> None:
    heading("From text to answer, ms", "Program", "Floatyboat", "Numba", "Floatyboat / Numba")
    for title, names in ("Three sums and a spread", ["opening"]), ("Ten kernels", TEN):
        with tempfile.TemporaryDirectory() as folder:
            arguments = write_program(Path(folder), names)
            rounds = [(our_seconds(arguments), float(subprocess.check_output([sys.executable, "-m", __name__, *names])))
                      for _ in range(min(settings.timer.rounds, 3))]
        ours, numba = (statistics.median(each[side] for each in rounds) for side in (0, 1))
        row(title, figure(1000 * ours), figure(1000 * numba), f"{ours / numba:.3f}")


if __name__ == "__main__":
    print_first_calls(sys.argv[1:])
