"""Floatyboat's side: a file of bench/kernels, under one class, as a shared library."""
from functools import cache
from pathlib import Path
from typing import Any

import floatyboat

from .cases import Inputs
from .timing import Call

KERNELS = Path(__file__).resolve().parent.parent / "kernels"
CLASSES = ("exact", "replay", "approx")


@cache
def program(name: str, type_name: str, kind: Any, workers: int, backend: Any = "cpu") -> floatyboat.Program:
    text = (KERNELS / f"{name}.fb").read_text().replace("f64", type_name)
    return floatyboat.compile(text, require=None if kind == "approx" else kind, workers=workers, backend=backend)


def entry(compiled: floatyboat.Program, inputs: Inputs) -> Call:
    """The library's C entry with its arguments packed, which costs about what Numba's dispatch does. Each call still
    allocates its result and frees it. bench/calls times what the Python package adds."""
    library: Any = compiled._runner
    kept: list[object] = []
    packed, run, options, new_result = library._pack(inputs, kept), library._run, library._options, library._new_result

    def call() -> object:
        if run(packed, options, new_result()) != 0:
            raise RuntimeError(f"{compiled} failed")
        return kept
    return call
