"""Floatyboat beside itself: replay beside approx, and the emitted C beside LLVM's code."""
import itertools
import statistics

from . import ours
from .cases import CASES, in_type
from .contest import Settings, each_case, expect_same, figure, heading, our_calls, row


def price(settings: Settings) -> None:
    columns = list(itertools.product(settings.places, settings.types))
    ratios = {}
    for place in settings.places:
        for name, type_name, _, inputs in each_case(settings, place):
            seconds = settings.timer.race(our_calls(name, type_name, inputs, 1, ("replay", "approx"))[0])
            ratios[name, place, type_name] = seconds["replay"] / seconds["approx"]
    heading("Replay / approx, on one worker", "Kernel", *(f"{type_name} in {place}" for place, type_name in columns))
    for name in filter(CASES.__contains__, settings.kernels):
        row(CASES[name].title, *(figure(ratios[name, *key]) if (name, *key) in ratios else "" for key in columns))
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios.values()):.2f}.")


def source(settings: Settings) -> None:
    columns = list(itertools.product(settings.places, settings.types))
    heading("Replay through C / through LLVM", "Kernel", *(f"{type_name} in {place}" for place, type_name in columns))
    for name in "sum", "variance":
        ratios = []
        for place, type_name in columns:
            inputs = in_type(CASES[name].make(*CASES[name].sizes[place == "memory"]), type_name)
            calls, result = our_calls(name, type_name, inputs, settings.workers, ["replay"])
            emitted = ours.program(name, type_name, "replay", settings.workers, "c")
            expect_same(f"the C of {name}", emitted(**inputs)["result"], result, 0)
            seconds = settings.timer.race(calls | {"c": ours.entry(emitted, inputs)})
            ratios.append(figure(seconds["c"] / seconds["replay"]))
        row(name, *ratios)
