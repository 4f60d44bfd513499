"""What bench/run, bench/gpu and bench/ranks share around their measurements."""
import argparse
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

FLOATYBOAT = os.environ.get("FLOATYBOAT") or str(Path(__file__).resolve().parents[2] / "build/floatyboat")


def parse_with_sections(parser: argparse.ArgumentParser, sections: Collection[str]) -> argparse.Namespace:
    """Parses a command line whose words are sections. If it names none, the result has all."""
    names = ", ".join(sections)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of {names}; by default all")
    options = parser.parse_args()
    for section in options.sections:
        if section not in sections:
            parser.error(f"there is no section {section}; they are {names}")
    options.sections = options.sections or list(sections)
    return options


@contextmanager
def scratch_folders(name: str, room: int) -> Iterator[tuple[Path, Path]]:
    """One for data, in memory if it has so many bytes free, and one for code, since /dev/shm may be noexec."""
    in_memory = Path("/dev/shm").is_dir() and shutil.disk_usage("/dev/shm").free > room
    with tempfile.TemporaryDirectory(prefix=f"floatyboat-{name}-", dir="/dev/shm" if in_memory else None) as data, \
            tempfile.TemporaryDirectory(prefix=f"floatyboat-{name}-") as code:
        yield Path(data), Path(code)
