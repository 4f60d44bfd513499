"""What all the cores gain over one: on large inputs beside a C loop with nothing to share, and on small ones."""
from . import native, ours
from .cases import CASES, array
from .contest import Settings, figure, heading, row

COMPUTE_BOUND = {"sum_exp": (4_000_000,), "nbody": (8192,), "monte_carlo": (10_000_000,), "kmeans": (200_000, 16, 256)}
LOOP_FLOPS = 2e9
SMALL = (100, 1000, 10_000, 30_000, 100_000)


def measure(settings: Settings) -> None:
    workers = settings.workers
    heading(f"{workers} workers beside one, replay f64", "Kernel", "Gain", "A C loop's gain", "Share of that")
    for name, size in COMPUTE_BOUND.items():
        inputs = CASES[name].make(*size)
        calls = {f"ours {n}": ours.entry(ours.program(name, "f64", "replay", n), inputs) for n in (1, workers)}
        seconds = settings.timer.race(calls | {f"loop {n}": native.arithmetic(LOOP_FLOPS, n) for n in (1, workers)})
        gain, ideal = (seconds[f"{who} 1"] / seconds[f"{who} {workers}"] for who in ("ours", "loop"))
        row(CASES[name].title, figure(gain), figure(ideal), figure(gain / ideal))

    heading(f"Time on {workers} workers / on one, by elements", "Kernel", *(f"{n:,}" for n in SMALL))
    for name in "sum", "variance", "sum_exp", "cumsum", "argsort":
        ratios = []
        for inputs in map(array, SMALL):
            seconds = settings.timer.race({str(n): ours.entry(ours.program(name, "f64", "replay", n), inputs)
                                           for n in (1, workers)})
            ratios.append(figure(seconds[str(workers)] / seconds["1"]))
        row(CASES[name].title, *ratios)
