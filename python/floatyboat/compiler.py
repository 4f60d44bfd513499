"""Runs the compiler, and loads the library that it builds.

The compiler keeps the cache. A library is built into a temporary folder, which goes as soon as it is loaded.
"""
import ctypes
import hashlib
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .description import Description, parse_description
from .errors import Error, failure, usage

TEXT_NAME = "<string>"

# By their contents. A library's threads last as long as the process, so it is loaded once and never unloaded.
_libraries: dict[bytes, ctypes.CDLL] = {}


def _find_compiler() -> str:
    named = os.environ.get("FLOATYBOAT")
    found = shutil.which(named or "floatyboat")
    if found:
        return found
    if named:
        raise usage(f"$FLOATYBOAT is {named}, which is not a program that can be run")
    raise usage("cannot find the `floatyboat` command", "help: put it on the PATH, or set $FLOATYBOAT to its path")


def _execute(command: Sequence[str], text: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
    # If this process is one of a launcher's ranks, a child inherits the variables that would make it one too.
    try:
        return subprocess.run(command, input=text, capture_output=True, env=os.environ | {"FLOATYBOAT_MPI": "off"})
    except OSError as error:
        raise usage(f"cannot run {command[0]}: {error.strerror}") from None


@dataclass(frozen=True)
class Recipe:
    """All that is needed to build a program, in any process. With `text`, the absolute `path` only names it."""

    path: str
    text: bytes | None
    require: str | None
    backend: str
    device: str | None
    workers: int | None
    grain: int | None
    cpu: str | None
    lanes: int | None

    def readable(self, message: bytes) -> str:
        text = message.decode(errors="replace")
        return text if self.text is None else text.replace(self.path, TEXT_NAME)

    def run(self, words: list[str], options: Sequence[str], inputs: Sequence[str] = ()) -> str:
        """Runs the command on the program, with those of its options that are set. Returns the warnings."""
        words = words + [f"--{name}={getattr(self, name)}" for name in options if getattr(self, name) is not None]
        words += [] if self.text is None else ["--stdin"]
        done = _execute([_find_compiler(), *words, "--", self.path, *inputs], self.text or b"")
        said = self.readable(done.stderr)
        if done.returncode < 0:
            raise Error(f"error: the compiler was stopped by signal {-done.returncode}\n{said}", 128 - done.returncode)
        if done.returncode != 0:
            raise failure(said, done.returncode)
        return said


def _open(path: Path) -> ctypes.CDLL:
    key = hashlib.sha256(path.read_bytes()).digest()
    if key not in _libraries:
        try:
            _libraries[key] = ctypes.CDLL(str(path))
        except OSError as error:
            raise usage(f"cannot load the program's library: {error}",
                        "help: if that file system is mounted noexec, set $TMPDIR to a folder on another") from None
    return _libraries[key]


def _build_through_c(recipe: Recipe, folder: Path) -> Path:
    source, library = folder / "program.c", folder / "through_c.so"
    recipe.run(["emit", "c", "-o", str(source)], ("require", "cpu"))
    command = [*shlex.split(os.environ.get("CC") or "cc"), "-std=c11", "-O2", "-ffp-contract=off", "-fPIC", "-shared",
               f"-march={recipe.cpu or 'native'}", "-o", str(library), str(source), "-lm"]
    # Without OpenMP it still runs, on one thread.
    if _execute([*command, "-fopenmp"]).returncode != 0 and (done := _execute(command)).returncode != 0:
        raise usage(f"{command[0]} could not compile the program's C source", done.stderr.decode(errors="replace"))
    return library


def build(recipe: Recipe) -> tuple[ctypes.CDLL, Description, str]:
    """The library, its description, and the compiler's warnings."""
    with tempfile.TemporaryDirectory(prefix="floatyboat-") as folder:
        path = Path(folder, "libprogram.so")
        chosen = () if recipe.backend in ("c", "ref") else ("backend", "device")
        said = recipe.run(["build", "--shared", "-o", str(path)], ("require", "cpu", *chosen))
        library = _open(path)
        description = parse_description(ctypes.CFUNCTYPE(ctypes.c_char_p)(("program_describe", library))())
        if recipe.backend == "c":
            library = _open(_build_through_c(recipe, Path(folder)))
    return library, description, said
