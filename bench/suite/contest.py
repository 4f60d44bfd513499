"""What the sections share: their settings, the check that contenders agree, and Markdown rows."""
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import ours
from .cases import CASES, Inputs, in_type
from .timing import Call, Timer


@dataclass(frozen=True)
class Settings:
    timer: Timer
    workers: int
    kernels: list[str]
    types: list[str]
    places: list[str]


def each_case(settings: Settings, place: str) -> Iterator[tuple[str, str, tuple[int, ...], Inputs]]:
    for name in filter(CASES.__contains__, settings.kernels):
        size = CASES[name].sizes[place == "memory"]
        inputs = CASES[name].make(*size)
        for type_name in CASES[name].types:
            if type_name in settings.types:
                yield name, type_name, size, in_type(inputs, type_name)


def expect_same(what: str, got: Any, wanted: Any, tolerance: float) -> None:
    """`tolerance` is a share of the largest element. Integers must be equal."""
    got, wanted = np.asarray(got), np.asarray(wanted)
    limit = tolerance * np.abs(wanted).max() if wanted.dtype.kind == "f" else 0
    if got.shape != wanted.shape or not np.abs(got - wanted).max() <= limit:
        sys.exit(f"bench/run: {what} computes something else")


def rounding(type_name: str, terms: int) -> float:
    """A serial sum of millions of f32 is far out, however right its code."""
    return 1e-9 if type_name == "f64" else 1e-3 if terms < 1 << 22 else 0.1


def our_calls(name: str, type_name: str, inputs: Inputs, workers: int, kinds: Iterable[str] = ours.CLASSES
              ) -> tuple[dict[str, Call], Any]:
    """A call for each class, and the replay result, whose bits must be those of three workers."""
    replay = ours.program(name, type_name, "replay", workers)(**inputs)["result"]
    if replay.tobytes() != ours.program(name, type_name, "replay", 3)(**inputs)["result"].tobytes():
        sys.exit(f"bench/run: the replay bits of {name} moved with the workers")
    calls = {}
    for kind in kinds:
        program = ours.program(name, type_name, kind, workers)
        expect_same(f"{kind} {name}", program(**inputs)["result"], replay, rounding(type_name, elements(inputs)))
        calls[kind] = ours.entry(program, inputs)
    return calls, replay


def elements(inputs: Inputs) -> int:
    return max(np.size(value) for value in inputs.values())


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def microseconds(seconds: float) -> str:
    return figure(1e6 * seconds)


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")
