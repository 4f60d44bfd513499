"""Draws how replay stands against the fastest peer on each kernel."""
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from .cases import CASES

STYLES = {("f32", "cache"): ("o", "white"), ("f64", "cache"): ("s", "white"),
          ("f32", "memory"): ("o", "#1f5fa8"), ("f64", "memory"): ("s", "#1f5fa8")}
TICKS = (0.5, 1, 2, 4, 8, 16)


def draw(speedups: dict[tuple[str, str, str], float], path: Path) -> None:
    names = list(dict.fromkeys(name for name, _, _ in speedups))
    figure = Figure(figsize=(7.5, 1.4 + 0.27 * len(names)), layout="constrained")
    axes = figure.subplots()
    for (type_name, place), (marker, fill) in STYLES.items():
        points = [(speedups[name, type_name, place], i) for i, name in enumerate(names)
                  if (name, type_name, place) in speedups]
        if points:
            axes.plot(*zip(*points), marker, color="#1f5fa8", markerfacecolor=fill, label=f"{type_name} in {place}")
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"{tick:g}×" for tick in TICKS])
    axes.minorticks_off()
    axes.set_yticks(range(len(names)), [CASES[name].title for name in names])
    axes.invert_yaxis()
    axes.grid(color="#e4e4e4")
    axes.set_xlabel("Speed of replay over the fastest of NumPy, Numba and JAX")
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "floatyboat"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)
