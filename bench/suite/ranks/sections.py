"""The tables. Each has a row for each number of ranks, printed as soon as it is measured."""
import json
import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..contest import figure, heading, row
from ..input_files import InputFiles
from ..ours import KERNELS
from .launcher import Failed, Launcher, open_mpi


@dataclass(frozen=True)
class Sizes:
    terms: int = 1 << 27
    points: int = 1_000_000
    side: int = 2048


TINY = Sizes(1 << 19, 20_000, 256)
DIMENSIONS, CLUSTERS = 16, 32


@dataclass
class Sections:
    launcher: Launcher
    inputs: InputFiles
    code: Path  # a folder for the peer
    sizes: Sizes
    ranks: list[int]
    rounds: int
    faults: list[str] = field(default_factory=list)

    def each_row(self, cells: Callable[[int], list[str]]) -> None:
        for ranks in self.ranks:
            try:
                row(str(ranks), *cells(ranks))
            except Failed as error:
                self.faults.append(f"On {ranks}: {error}")
                row(str(ranks), "failed")

    def sum(self) -> None:
        launcher, peer, out = self.launcher, self.code / "allreduce", self.inputs.folder / "out"
        launcher.call(open_mpi("mpicc"), "-O3", "-march=native", "-o", peer, Path(__file__).with_name("allreduce.c"))
        # Terms of both signs and many magnitudes, so that the order shows in the sum.
        path = self.inputs.random("wide", np.float64, (self.sizes.terms,),
                                  lambda random, n: random.uniform(-1, 1, n) * np.exp(random.uniform(0, 20, n)))
        job = [str(KERNELS / "sum.fb"), f"x={path}"]
        place = str(np.load(path, "r").offset), str(self.sizes.terms)
        digests, peer_sums = set(), set()

        def cells(ranks: int) -> list[str]:
            digests.add(launcher.digest(job, out, ranks))
            ours, theirs = [], []
            for _ in range(self.rounds):
                ours.append(launcher.bench(job, ranks))
                found = json.loads(launcher.call(peer, path, *place, ranks=ranks))
                theirs.append(found["seconds"])
            our_sum, peer_sum = float(np.load(out / "result.npy")), float(found["sum"])
            peer_sums.add(peer_sum)
            if len(digests) > 1:
                self.faults.append("The replay sum moved with the ranks")
            if not math.isclose(our_sum, peer_sum, rel_tol=1e-9):
                self.faults.append("The peer computes something else")
            ratios = [a / b for a, b in zip(ours, theirs)]
            return [figure(1e3 * statistics.median(ours)), figure(1e3 * statistics.median(theirs)),
                    f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
                    repr(our_sum), repr(peer_sum)]

        heading(f"The sum of {self.sizes.terms:,} f64", "Ranks", "`replay`, ms", "`MPI_Allreduce`, ms",
                "Ratio (range)", "`replay` gives", "`MPI_Allreduce` gives")
        self.each_row(cells)
        print(f"\nDistinct answers: {len(digests)} from `replay`, and {len(peer_sums)} from `MPI_Allreduce`.")

    def kmeans(self) -> None:
        x = self.inputs.uniform("f64", self.sizes.points, DIMENSIONS)
        centres = self.inputs.uniform("f64", CLUSTERS, DIMENSIONS, name="centres")
        self.scale(f"A k-means step: {self.sizes.points:,} points of {DIMENSIONS} f64, {CLUSTERS} centres",
                   [str(KERNELS / "kmeans.fb"), f"x={x}", f"centres={centres}"])

    def stencil(self) -> None:
        x = self.inputs.uniform("f64", self.sizes.side, self.sizes.side)
        self.scale(f"100 steps of the 5-point stencil on {self.sizes.side:,} square f64",
                   [str(KERNELS / "stencil.fb"), f"x={x}"])

    def scale(self, title: str, job: list[str]) -> None:
        launcher, out = self.launcher, self.inputs.folder / "out"
        wanted, alone = launcher.digest(job, out), launcher.bench(job)

        def cells(cores: int) -> list[str]:
            if cores == 1:  # one rank is a plain process
                return [figure(1e3 * alone), figure(1), figure(1e3 * alone), figure(1), ""]
            is_same = launcher.digest(job, out, ranks=cores) == wanted == launcher.digest(job, out, workers=cores)
            if not is_same:
                self.faults.append(f"{title}: the bits moved on {cores} cores")
            ranks, threads = launcher.bench(job, ranks=cores), launcher.bench(job, workers=cores)
            return [figure(1e3 * ranks), figure(alone / ranks), figure(1e3 * threads), figure(alone / threads),
                    "yes" if is_same else "NO"]

        heading(title, "Cores", "As ranks, ms", "Gain", "As threads, ms", "Gain", "One core's bits")
        self.each_row(cells)
