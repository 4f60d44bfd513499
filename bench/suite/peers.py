"""The main table: each kernel in each class, beside NumPy, Numba and JAX."""
import statistics
from functools import partial
from typing import Any

import numba
import numpy as np

from . import native, with_jax, with_numba, with_numpy
from .cases import CASES, Inputs
from .contest import Settings, each_case, elements, expect_same, figure, heading, microseconds, our_calls, rounding, row
from .ours import CLASSES
from .timing import Call

PEERS = ("NumPy", "Numba", "JAX")
FLOPS_A_WORKER = 2e8
LIMIT_TURNS = 7  # a limit is the best of them, since OpenMP's threads sometimes share a core for a whole turn

Speedups = dict[tuple[str, str, str], float]  # by kernel, type and place


def peer_calls(name: str, inputs: Inputs) -> dict[str, Call]:
    jitted = partial(getattr(with_jax, name), *with_jax.placed(inputs).values())
    return {"NumPy": partial(getattr(with_numpy, name), *inputs.values()),
            "Numba": partial(getattr(with_numba, name), *inputs.values()),
            "JAX": lambda: jitted().block_until_ready()}


def limit_of(name: str, type_name: str, size: tuple[int, ...], arrays: list[Any], workers: int) -> tuple[Call, float]:
    """A call that runs at the machine's limit, and how many of them the kernel's least work comes to."""
    case = CASES[name]
    if case.flops:
        flops = FLOPS_A_WORKER * workers
        return native.arithmetic(flops, workers), float(case.flops(*size)) / flops / (2 if type_name == "f32" else 1)
    held = sum(np.asarray(array).nbytes for array in arrays)
    call, read = native.reading(held, workers)
    return call, case.passes * held / read


def compare(settings: Settings) -> Speedups:
    numba.set_num_threads(settings.workers)
    speedups: Speedups = {}
    for place in settings.places:
        heading(f"In {place}, µs", "Kernel", "Size", "Type", *CLASSES, *PEERS, "Fastest peer / replay", "Of the limit")
        for name, type_name, size, inputs in each_case(settings, place):
            calls, result = our_calls(name, type_name, inputs, settings.workers)
            for peer, call in peer_calls(name, inputs).items():
                tolerance = CASES[name].tolerance + rounding(type_name, elements(inputs))
                expect_same(f"{peer}'s {name}", call(), result, tolerance)
                calls[peer] = call
            probe, share = limit_of(name, type_name, size, [*inputs.values(), result], settings.workers)
            limit = share * min(settings.timer.turn(probe) for _ in range(LIMIT_TURNS))
            seconds = settings.timer.race(calls)
            speedup = speedups[name, type_name, place] = min(seconds[peer] for peer in PEERS) / seconds["replay"]
            row(CASES[name].title, "×".join(f"{length:,}" for length in size), type_name,
                *(microseconds(seconds[who]) for who in CLASSES + PEERS),
                figure(speedup) if speedup >= 1 else f"**{figure(speedup)}**",
                f"{limit / seconds['replay']:.0%} {'flops' if CASES[name].flops else 'bytes'}")
    print(f"\nGeometric mean of fastest peer / replay: {statistics.geometric_mean(speedups.values()):.2f}.")
    return speedups
