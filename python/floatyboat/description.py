"""What a program takes and gives, as its library describes it in JSON."""
import json
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from .errors import usage

Array: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"
DType: TypeAlias = "np.dtype[Any]"

_FORMAT = 1


@dataclass(frozen=True)
class Input:
    """A program's `input`. `type` is spelt as in the language; `numbering` is the `k` of `labels[n] of k`."""

    name: str
    type: str
    rank: int
    has_default: bool
    numbering: str | None
    dtype: DType = field(repr=False)


@dataclass(frozen=True)
class Output:
    """A program's `output`. `class_` is as inferred; `numberings` has the `k` of each labelled axis, or None."""

    name: str
    type: str
    rank: int
    class_: str
    numberings: tuple[str | None, ...]
    dtype: DType = field(repr=False)


@dataclass(frozen=True)
class Description:
    inputs: tuple[Input, ...]
    outputs: tuple[Output, ...]
    numberings: tuple[str, ...]
    has_sources: bool
    digest: str
    backend: str


def _dtype(name: str) -> DType:
    return np.dtype("?" if name == "bool" else f"{name[0]}{int(name[1:]) // 8}")


def parse_description(text: bytes) -> Description:
    fields = json.loads(text.decode(errors="replace"))
    if fields["format"] != _FORMAT:
        raise usage(f"this package cannot call the libraries of Floatyboat {fields['compiler']}",
                    "help: install the package that came with that compiler")
    spelt = {"labels": "labels", "dates": "date"}
    inputs = tuple(Input(each["name"], spelt.get(each["kind"], each["type"]), each["rank"], each["has_default"],
                         each["numbering"], _dtype(each["type"])) for each in fields["inputs"])
    outputs = tuple(Output(each["name"], each["type"], each["rank"], each["class"], tuple(each["numberings"]),
                           _dtype(each["type"])) for each in fields["outputs"])
    numberings = tuple(each["numbering"] for each in fields["labels"])
    return Description(inputs, outputs, numberings, bool(fields["sources"]), fields["digest"],
                       fields.get("backend", "cpu"))
