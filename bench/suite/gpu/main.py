"""Times the GPU back ends beside their peers, with the data on the device, and prints Markdown tables.

It needs NumPy, PyTorch, JAX and nvcc, and runs $FLOATYBOAT. The status is 1 if a case fails or its answer is wrong.
"""
import argparse
import sys
import time

from ..harness import parse_with_sections, scratch_folders
from ..input_files import InputFiles
from .command import Command
from .contest import Contest
from .peers import Peers
from .sections import TINY, Sections, Sizes

PEER_OF = {"cub": "cub", "groups": "torch", "jax": "jax", "product": "torch", "maze": None, "video": None}
BACKENDS = ["cuda", "vulkan"]
METRICS = ["adm", "ssim", "ms_ssim", "psnr_hvs"]
ROOM = 20 << 30


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/gpu", description=__doc__)
    parser.add_argument("--backends", nargs="+", choices=BACKENDS, default=BACKENDS)
    parser.add_argument("--types", nargs="+", choices=("f32", "f64"), default=["f64"], help="beside JAX")
    parser.add_argument("--metrics", nargs="+", choices=METRICS, default=METRICS)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--tiny", action="store_true", help="tries the code on small inputs, with peers on the CPU")
    parser.add_argument("--limit", type=float, default=40, metavar="S", help="seconds for one call of the command")
    parser.add_argument("--seconds", type=float, default=300, metavar="S", help="after which the rest is skipped")
    return parse_with_sections(parser, PEER_OF)


def main() -> None:
    options, start = parse_options(), time.monotonic()
    command = Command(options.limit, start + options.seconds)
    with scratch_folders("gpu", ROOM) as (data, code):
        wanted = set() if options.no_peers else {peer for name in options.sections if (peer := PEER_OF[name])}
        peers = Peers(code, wanted, on_gpu=not options.tiny)
        for device in command.devices():
            driver = f", driver {device['driver_version']}" if device["driver_version"] else ""
            print(f"- {device['backend']}: {device['name']}{driver}", flush=True)
        contest = Contest(command, options.backends, data, not options.no_peers)
        sections = Sections(contest, InputFiles(data), peers, TINY if options.tiny else Sizes(), options.types,
                            options.metrics)
        for name in options.sections:
            getattr(sections, name)()
        print("\n" + "; ".join(["Times are medians", *peers.versions(), f"{time.monotonic() - start:.0f} s in all."]))
    sys.exit(1 if sections.faults else 0)
