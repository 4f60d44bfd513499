"""Starts our command and the peer under mpirun, each within a time limit."""
import hashlib
import json
import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..harness import FLOATYBOAT

# The ranks are on one machine, and naming its transports saves the search for others. Threads are not bound either.
OPTIONS = "--quiet --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader".split()


class Failed(Exception):
    pass


class OutOfTime(Exception):
    pass


def open_mpi(tool: str) -> str:
    """On Debian, the plain name may be MPICH's."""
    return shutil.which(f"{tool}.openmpi") or tool


@dataclass(frozen=True)
class Launcher:
    limit: float  # seconds, for one call
    deadline: float  # on the monotonic clock, for all

    def call(self, *words: str | Path, ranks: int = 0) -> str:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise OutOfTime
        start = [open_mpi("mpirun"), *OPTIONS, "-n", str(ranks)] if ranks else []
        with subprocess.Popen([*start, *words], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, text=True, errors="replace") as process:
            try:
                printed, complaint = process.communicate(timeout=min(self.limit, left))
            except subprocess.TimeoutExpired:
                stop(process)
                if left < self.limit:
                    raise OutOfTime from None
                raise Failed(f"{words[0]} took over {self.limit:g} s") from None
        if process.returncode != 0:
            raise Failed(f"{words[0]} ended with status {process.returncode}: {' '.join(complaint.split())[:600]}")
        return printed

    def ours(self, command: str, job: Sequence[str], ranks: int, workers: int) -> str:
        return self.call(FLOATYBOAT, command, *job, "--require=replay", f"--workers={workers}", ranks=ranks)

    def bench(self, job: Sequence[str], ranks: int = 0, workers: int = 1) -> float:
        found = json.loads(self.ours("bench", [*job, "--format=json"], ranks, workers))
        if found.get("ranks", 1) != max(ranks, 1):
            raise Failed(f"the {ranks} processes did not run as ranks")
        return float(found["seconds"]["median"])

    def digest(self, job: Sequence[str], out: Path, ranks: int = 0, workers: int = 1) -> str:
        """Of the result, which is left in `out`."""
        shutil.rmtree(out, ignore_errors=True)
        self.ours("run", [*job, f"--out={out}"], ranks, workers)
        return hashlib.sha256((out / "result.npy").read_bytes()).hexdigest()


def stop(process: "subprocess.Popen[str]") -> None:
    """Asks first, since a killed mpirun cannot end its ranks."""
    process.terminate()
    try:
        process.wait(3)
    except subprocess.TimeoutExpired:
        process.kill()
