"""Times `replay` code on the ranks of one machine, with one worker each, and prints Markdown tables.

It needs NumPy and Open MPI's mpicc and mpirun, and runs $FLOATYBOAT. The status is 1 if a case fails or its bits move.
"""
import argparse
import os
import shutil
import sys
import time

from ..harness import parse_with_sections, scratch_folders
from ..input_files import InputFiles
from .launcher import Failed, Launcher, OutOfTime, open_mpi
from .sections import TINY, Sections, Sizes

SECTIONS = ["sum", "kmeans", "stencil"]
ROOM = 2 << 30


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def counts(text: str) -> list[int]:
    return [positive(word) for word in text.split(",")]


def parse_options() -> argparse.Namespace:
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(prog="bench/ranks", description=__doc__)
    parser.add_argument("--ranks", type=counts, default=[1 << power for power in range(cores.bit_length())],
                        metavar="LIST", help="with commas; by default 1, 2, 4, ... up to the cores")
    parser.add_argument("--rounds", type=positive, default=3, metavar="N", help="of turns by the sum and its peer")
    parser.add_argument("--tiny", action="store_true", help="tries the code on small inputs")
    parser.add_argument("--limit", type=float, default=20, metavar="S", help="seconds for one call")
    parser.add_argument("--seconds", type=float, default=85, metavar="S", help="after which the rest is skipped")
    options = parse_with_sections(parser, SECTIONS)
    for tool in "mpicc", "mpirun":
        if not shutil.which(open_mpi(tool)):
            parser.error(f"{tool} is missing; on Debian, install libopenmpi-dev and openmpi-bin")
    return options


def main() -> None:
    options, start = parse_options(), time.monotonic()
    with scratch_folders("ranks", ROOM) as (data, code):
        sections = Sections(Launcher(options.limit, start + options.seconds), InputFiles(data), code,
                            TINY if options.tiny else Sizes(), options.ranks, options.rounds)
        for name in options.sections:
            try:
                getattr(sections, name)()
            except (Failed, OSError) as error:
                sections.faults.append(f"{name}: {error}")
            except OutOfTime:
                print("\nThe rest is skipped, since --seconds has passed.")
                break
    print(f"\nTimes are medians; {time.monotonic() - start:.0f} s in all.")
    for fault in dict.fromkeys(sections.faults):
        print(f"bench/ranks: {fault}", file=sys.stderr)
    sys.exit(1 if sections.faults else 0)
