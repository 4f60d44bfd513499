"""The price of replay over approx."""
import itertools
import statistics

from .cases import CASES
from .contest import Settings, each_case, figure, heading, our_calls, row


def price(settings: Settings) -> None:
    columns = list(itertools.product(settings.places, settings.types))
    ratios = {}
    for place in settings.places:
        for name, type_name, _, inputs in each_case(settings, place):
            seconds = settings.timer.race(our_calls(name, type_name, inputs, 1, ("replay", "approx"))[0])
            ratios[name, place, type_name] = seconds["replay"] / seconds["approx"]
    heading("Replay / approx, on one worker", "Kernel", *(f"{type_name} in {place}" for place, type_name in columns))
    for name in settings.kernels:
        row(CASES[name].title, *(figure(ratios[name, *key]) if (name, *key) in ratios else "" for key in columns))
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios.values()):.2f}.")
