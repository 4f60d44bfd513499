"""The cases, with the speed that each is meant to reach, and their tables."""
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from .. import maze, video
from ..contest import figure, heading, row
from ..input_files import InputFiles
from ..ours import KERNELS
from .contest import Case, Contest, Outcome
from .peers import Peers, Timed

GAP = "-"


@dataclass(frozen=True)
class Sizes:
    vector: int = 1 << 28
    rows: int = 1 << 26
    keys: tuple[int, ...] = (1000, 8, 1_000_000)
    softmax: tuple[int, int] = (131_072, 768)
    stencil: tuple[int, int] = (8192, 8192)
    matrix: int = 4096
    maze: tuple[int, int] = maze.SHAPE
    clip: tuple[int, int, int] = (2000, video.HEIGHT, video.WIDTH)


TINY = Sizes(1 << 14, 1 << 12, (1000, 8), (32, 768), (48, 48), 96, (60, 16), (2, 180, 184))


def scaled(seconds: Mapping[str, float], name: str, factor: float) -> str:
    return f"{factor * seconds[name]:.4g}" if name in seconds else GAP


def ratio(seconds: Mapping[str, float], above: str, below: str) -> str:
    return f"{seconds[above] / seconds[below]:.3f}" if above in seconds and below in seconds else GAP


def yes(answer: bool | None) -> str:
    return GAP if answer is None else "yes" if answer else "NO"


def launches(outcome: Outcome, backend: str) -> str:
    report = outcome.reports.get(backend)
    return f"{report['device_kernels']} + {report['host_kernels']}" if report else GAP


@dataclass
class Sections:
    contest: Contest
    inputs: InputFiles
    peers: Peers
    sizes: Sizes
    types: list[str]
    metrics: list[str]
    faults: int = field(default=0, init=False)

    def table(self, title: str, columns: list[str], cases: Iterable[Case], cells: Callable[[Outcome], list[str]]
              ) -> None:
        """A row is printed as soon as it is known, and what went wrong follows the table."""
        heading(title, "Case", *columns, "Vulkan / CUDA", "Launches, device + host", "The CPU's bits")
        faults = []
        for case in cases:
            outcome = self.contest.hold(case)
            backends = self.contest.backends
            row(case.title, *cells(outcome), ratio(outcome.seconds, "vulkan", "cuda"),
                ", ".join(dict.fromkeys(launches(outcome, name) for name in backends)),
                ", ".join(yes(outcome.same_bits.get(name)) for name in backends))
            faults += [f"- {case.title}, {fault}" for fault in outcome.faults]
        if faults:
            print("", *faults, sep="\n", flush=True)
        self.faults += len(faults)

    def beside(self, peer: str, goal: str, cases: Iterable[Case]) -> None:
        self.table(f"Replay beside {peer}; the goal for CUDA / peer is {goal}",
                   ["CUDA, ms", "Vulkan, ms", "Peer, ms", "CUDA / peer", "The peer agrees"], cases,
                   lambda outcome: [*(scaled(outcome.seconds, name, 1e3) for name in ("cuda", "vulkan", "peer")),
                                    ratio(outcome.seconds, "cuda", "peer"), yes(outcome.agrees)])

    def kernel(self, name: str, type_name: str, size: str, inputs: Callable[[], Mapping[str, Path | int]],
               peer: Callable[..., Timed]) -> Case:
        program = self.contest.folder / f"{name}_{type_name}.fb"
        program.write_text((KERNELS / f"{name}.fb").read_text().replace("f64", type_name))
        return Case(f"`{name}`, {size} {type_name}", program, inputs, ("--require=replay",), peer)

    def of_array(self, name: str, type_name: str, shape: tuple[int, ...], peer: Callable[..., Timed]) -> Case:
        return self.kernel(name, type_name, " by ".join(f"{length:,}" for length in shape),
                           lambda: {"x": self.inputs.uniform(type_name, *shape)}, peer)

    def cub(self) -> None:
        self.beside("CUB", "1.10 for `sum` and 1.5 for `cumsum`",
                    [self.of_array(name, "f64", (self.sizes.vector,), partial(self.peers.cub, name == "cumsum"))
                     for name in ("sum", "cumsum")])

    def groups(self) -> None:
        rows = self.sizes.rows

        def inputs(count: int) -> dict[str, Path | int]:
            return {"keys": self.inputs.keys(rows, count), "x": self.inputs.uniform("f64", rows), "k": count}
        self.beside("PyTorch's deterministic `index_add_`", "0.333",
                    [self.kernel("sum_by", "f64", f"{count:,} keys, {rows:,}", partial(inputs, count),
                                 self.peers.index_add) for count in self.sizes.keys])

    def jax(self) -> None:
        shapes = {"variance": (self.sizes.vector,), "softmax": self.sizes.softmax, "stencil": self.sizes.stencil}
        self.beside("JAX", "1", [self.of_array(name, type_name, shape, partial(self.peers.jax, name))
                                 for type_name in self.types for name, shape in shapes.items()])

    def product(self) -> None:
        n = self.sizes.matrix
        self.beside("cuBLAS without TF32", "2",
                    [self.kernel("matrix_product", "f32", f"{n:,} by {n:,}",
                                 lambda: {name: self.inputs.uniform("f32", n, n, name=name) for name in "ab"},
                                 self.peers.product)])

    def maze(self) -> None:
        def cells(outcome: Outcome) -> list[str]:
            peaks = {name: report["device_memory"] for name, report in outcome.reports.items()
                     if "device_memory" in report}
            return [scaled(values, name, factor) for values, factor in ((outcome.seconds, 1e3), (peaks, 1e-6))
                    for name in ("cuda", "vulkan")]
        shape = self.sizes.maze
        self.table("The maze; the goals are 20 ms and 1,000 MB",
                   ["CUDA, ms", "Vulkan, ms", "CUDA's peak, MB", "Vulkan's peak, MB"],
                   [Case(f"{shape[0]:,} by {shape[1]}", maze.PROGRAM,
                         lambda: {"embeddings": self.inputs.normal(*shape)})], cells)

    def video(self) -> None:
        frames, height, width = self.sizes.clip

        def inputs(metric: str) -> dict[str, Path]:
            return video.inputs_of(metric, self.inputs.clip(frames, height, width))
        self.table(f"Frames a second over {frames:,} of {width} by {height}; ADM's goal is 11,000",
                   ["CUDA", "Vulkan", "CUDA with the upload", "Vulkan with the upload"],
                   [Case(f"`{metric}.fb`", video.VIDEO / f"{metric}.fb", partial(inputs, metric), counts_upload=True)
                    for metric in self.metrics],
                   lambda outcome: [figure(frames / seconds[name]) if name in seconds else GAP
                                    for seconds in (outcome.seconds, outcome.with_upload)
                                    for name in ("cuda", "vulkan")])
