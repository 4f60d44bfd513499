"""One case on each back end and on its peer. Whatever fails leaves a gap and a line of explanation."""
import subprocess
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from .command import Command
from .peers import Timed

T = TypeVar("T")
COMPARED = 1 << 20  # about how many elements are set against the peer's; all are against the cpu back end's


@dataclass(frozen=True)
class Case:
    title: str
    program: Path
    inputs: Callable[[], Mapping[str, Path | int]]
    options: tuple[str, ...] = ()
    peer: Callable[..., Timed] | None = None  # takes the inputs by name
    counts_upload: bool = False


@dataclass
class Outcome:
    seconds: dict[str, float] = field(default_factory=dict)  # by back end, and for "peer"
    with_upload: dict[str, float] = field(default_factory=dict)
    reports: dict[str, Any] = field(default_factory=dict)
    same_bits: dict[str, bool] = field(default_factory=dict)
    agrees: bool | None = None
    faults: list[str] = field(default_factory=list)

    def attempt(self, who: str, work: Callable[[], T]) -> T | None:
        try:
            return work()
        except Exception as error:
            self.faults.append(f"{who}: {' '.join(str(error).split())[:600] or type(error).__name__}")
            return None


def same_files(ours: Path, theirs: Path) -> bool:
    return all(subprocess.run(["cmp", "--silent", path, ours / path.name]).returncode == 0 for path in theirs.iterdir())


def agree(ours: Any, theirs: Any) -> bool:
    if ours.shape != theirs.shape:
        return False
    step = ours.size // COMPARED | 1
    ours, theirs = ours.reshape(-1)[::-step], theirs.reshape(-1)[::-step]
    return bool(np.abs(ours - theirs).max() <= (2e-5 if ours.dtype == np.float32 else 1e-9) * np.abs(theirs).max())


@dataclass(frozen=True)
class Contest:
    command: Command
    backends: list[str]
    folder: Path
    has_peers: bool

    def check(self, arguments: list[str], outcome: Outcome) -> None:
        """Nothing is timed, so the runs go side by side. They also fill the caches of compiled code."""
        def run(backend: str) -> Any:
            return outcome.attempt(backend, partial(self.command.run, backend, arguments, self.folder / backend))

        with ThreadPoolExecutor() as pool:
            names = ["cpu", *self.backends]
            outcome.reports = {name: report for name, report in zip(names, pool.map(run, names)) if report}
            names = [name for name in self.backends if name in outcome.reports and "cpu" in outcome.reports]
            same = pool.map(lambda name: same_files(self.folder / name, self.folder / "cpu"), names)
            outcome.same_bits = dict(zip(names, same))
        for name in names:
            if not outcome.same_bits[name]:
                outcome.faults.append(f"{name}: the bits are not the cpu back end's")
            if outcome.reports[name]["device_kernels"] == 0:
                outcome.faults.append(f"{name}: no kernel ran on the device")

    def time_ours(self, backend: str, case: Case, arguments: list[str], outcome: Outcome) -> None:
        outcome.seconds[backend] = self.command.bench(backend, arguments)
        if case.counts_upload:
            outcome.with_upload[backend] = self.command.run(backend, arguments, self.folder / backend)["seconds"]

    def time_peer(self, peer: Callable[..., Timed], inputs: Mapping[str, Path | int], outcome: Outcome) -> None:
        # Copy-on-write, since PyTorch warns of what it may not write.
        values = {name: np.load(value, "c") if isinstance(value, Path) else value for name, value in inputs.items()}
        outcome.seconds["peer"], answer = peer(**values)
        if "cpu" in outcome.reports:
            outcome.agrees = agree(np.load(self.folder / "cpu/result.npy", "r"), answer)
            if not outcome.agrees:
                outcome.faults.append("the peer computes something else")

    def hold(self, case: Case) -> Outcome:
        outcome = Outcome()
        if time.monotonic() > self.command.deadline:
            return Outcome(faults=["skipped, since --seconds has passed"])
        inputs = outcome.attempt("inputs", case.inputs)
        if inputs is None:
            return outcome
        arguments = [str(case.program), *case.options, *(f"{name}={value}" for name, value in inputs.items())]
        self.check(arguments, outcome)
        for backend in filter(outcome.reports.__contains__, self.backends):
            outcome.attempt(backend, partial(self.time_ours, backend, case, arguments, outcome))
        if case.peer and self.has_peers:
            outcome.attempt("the peer", partial(self.time_peer, case.peer, inputs, outcome))
        return outcome
