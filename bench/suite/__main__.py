"""Times Floatyboat beside its peers, and prints Markdown tables. bench/run installs what this needs, and starts it."""
import argparse
import importlib
import importlib.metadata
import os
import re
import time
from pathlib import Path

from .cases import CASES
from .contest import Settings
from .harness import parse_with_sections
from .ours import KERNELS
from .timing import Timer

# Each is imported only when it runs, so that a machine without some peer can still run the rest.
SECTIONS = {"peers": "peers.compare", "price": "classes.price", "loop": "library.loop", "sums": "library.sums",
            "products": "library.products", "groups": "library.groups", "gradients": "gradients.compare",
            "source": "classes.source", "start": "start.compare", "memory": "memory.measure",
            "scaling": "scaling.measure", "maze": "maze.compare",
            "video": "video.speeds", "clip": "video.long_clip"}


def describe_machine(cores: int) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    found = {each.name.lower(): each.version for each in importlib.metadata.distributions()}
    versions = [f"{name} {found[name.lower()]}" for name in ("NumPy", "Numba", "JAX") if name.lower() in found]
    return f"{cores} cores of {model[1] if model else 'an unnamed processor'}; {', '.join(versions)}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    kernels = [*CASES, *sorted(path.stem for path in (KERNELS / "losses").glob("*.fb"))]
    parser.add_argument("--kernels", nargs="+", choices=kernels, default=kernels, metavar="NAME")
    parser.add_argument("--types", nargs="+", choices=("f32", "f64"), default=["f32", "f64"])
    parser.add_argument("--places", nargs="+", choices=("cache", "memory"), default=["cache", "memory"])
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--cpu-time", action="store_true", help="for one core of a busy machine, under taskset")
    parser.add_argument("--chart", type=Path, metavar="PATH", help="draw the peers' section, as SVG or PNG")
    options = parse_with_sections(parser, SECTIONS)

    timer = Timer(max(options.rounds, 1), time.process_time if options.cpu_time else time.perf_counter)
    settings = Settings(timer, len(os.sched_getaffinity(0)), options.kernels, options.types, options.places)
    print(describe_machine(settings.workers))
    for section in options.sections:
        module, function = SECTIONS[section].split(".")
        result = getattr(importlib.import_module(f"{__package__}.{module}"), function)(settings)
        if section == "peers" and options.chart:
            importlib.import_module(f"{__package__}.chart").draw(result, options.chart)


if __name__ == "__main__":
    main()
