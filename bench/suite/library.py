"""The library's larger routines, each beside its own usual peer."""
import math
from functools import partial

import numpy as np

from . import native
from .cases import VECTORS, in_type, uniform
from .contest import Settings, expect_same, figure, heading, microseconds, our_calls, rounding, row

GROUP_ROWS = 10_000_000


def sums(settings: Settings) -> None:
    heading("Sums of f64, µs", "Elements", "replay", "oneTBB", "oneTBB / replay", "fsum", "fsum / replay")
    for n, in VECTORS:
        inputs = {"x": uniform(n)}
        calls, total = our_calls("sum", "f64", inputs, settings.workers, ["replay"])
        true_sums, true_total = our_calls("fsum", "f64", inputs, settings.workers, ["exact"])
        expect_same("fsum", true_total, math.fsum(inputs["x"]), 0)
        tbb = {f"grain {grain}": native.tbb_sum(inputs["x"], grain, settings.workers) for grain in (8192, 65536)}
        for call in tbb.values():
            expect_same("oneTBB", call(), total, 1e-9)
        seconds = settings.timer.race(calls | true_sums | tbb)
        replay, peer, true_sum = seconds["replay"], min(seconds[name] for name in tbb), seconds["exact"]
        row(f"{n:,}", microseconds(replay), microseconds(peer), figure(peer / replay), microseconds(true_sum),
            figure(true_sum / replay))


def loop(settings: Settings) -> None:
    heading("Sums of f64 on one worker, µs", "Elements", "C loop", "approx", "replay", "approx / C", "replay / approx")
    for n, in VECTORS:
        inputs = {"x": uniform(n)}
        calls, total = our_calls("sum", "f64", inputs, 1, ["approx", "replay"])
        calls["C"] = native.fast_sum(inputs["x"])
        expect_same("the C loop", calls["C"](), total, 1e-9)
        approx, replay, peer = settings.timer.race(calls).values()
        row(f"{n:,}", *map(microseconds, (peer, approx, replay)), figure(approx / peer), figure(replay / approx))


def products(settings: Settings) -> None:
    heading("Replay `@`, µs", "Product", "Size", "Type", "replay", "OpenBLAS", "OpenBLAS / replay")
    for name, operand, rank in ("matrix_product", "b", 2), ("matrix_vector", "x", 1):
        for n in 1024, 2048:
            for type_name in settings.types:
                inputs = in_type({"a": uniform(n, n), operand: 1 - uniform(*[n] * rank)}, type_name)
                calls, result = our_calls(name, type_name, inputs, settings.workers, ["replay"])
                calls["peer"] = native.openblas_product(inputs["a"], inputs[operand], settings.workers)
                expect_same("OpenBLAS", calls["peer"](), result, rounding(type_name, n))
                # The system's OpenBLAS may be older than the processor, and then falls back to slow kernels.
                calls["NumPy's"] = partial(np.matmul, inputs["a"], inputs[operand], out=np.empty_like(result))
                replay, *peers = settings.timer.race(calls).values()
                row("by a matrix" if rank == 2 else "by a vector", str(n), type_name, microseconds(replay),
                    microseconds(min(peers)), figure(min(peers) / replay))


def groups(settings: Settings) -> None:
    heading(f"`sum_by` of {GROUP_ROWS:,} f64, µs", "Keys", "replay", "approx", "bincount", "replay / bincount",
            "approx / bincount")
    for k in 8, 1000, 1_000_000:
        keys, x = np.random.default_rng(k).integers(0, k, GROUP_ROWS), uniform(GROUP_ROWS)
        calls, result = our_calls("sum_by", "f64", {"keys": keys, "x": x, "k": k}, settings.workers,
                                  ["replay", "approx"])
        calls["peer"] = partial(np.bincount, keys, x, k)
        expect_same("bincount", calls["peer"](), result, 1e-9)
        replay, approx, peer = settings.timer.race(calls).values()
        row(f"{k:,}", *map(microseconds, (replay, approx, peer)), figure(replay / peer), figure(approx / peer))
