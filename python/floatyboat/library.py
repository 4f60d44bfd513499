"""Calls a program's shared library through ctypes, with the structs of codegen/interface.c.

A struct inside those starts with a pointer and ends on a whole word, so each of the two is laid out as the flat list of
its fields, and one `struct` call packs or unpacks it. That takes a fraction of the time of ctypes' own structures.
"""
import ctypes
import itertools
import os
import struct
from typing import Any

import numpy as np

from .arguments import convert, not_given
from .compiler import Recipe
from .description import Array, Description, Input, Output
from .errors import failure
from .labels import Labels
from .result import Result, attach_labels

_LABELS = "qPP"
_OPTIONS = struct.Struct("iq")

_has_forked = False


def _note_fork() -> None:
    global _has_forked
    _has_forked = True


os.register_at_fork(after_in_child=_note_fork)


def _raw(scalar: Input | Output) -> str:
    """An aligned scalar as bytes. By way of a double, a subnormal f32 would be lost in a caller that flushes them."""
    return f"0{scalar.dtype.char}{scalar.dtype.itemsize}s"


def _input_fields(input: Input) -> str:
    if input.type == "labels":
        return "P" + "q" * input.rank + _LABELS
    return "P" + "q" * input.rank if input.rank or input.has_default else _raw(input)


def _output_fields(output: Output) -> str:
    return "P" + "q" * output.rank if output.rank else _raw(output) if output.type == "f32" else output.dtype.char


def _read_labels(count: int, starts: int, text: int) -> tuple[str, ...]:
    if count == 0:
        return ()
    bounds = struct.unpack(f"{count + 1}q", ctypes.string_at(starts, 8 * (count + 1)))
    whole = bytes(_Memory(None, text, (bounds[-1],), "u1").array()) if bounds[-1] else b""
    return tuple(whole[start:end].decode() for start, end in itertools.pairwise(bounds))


class _Memory:
    """An output's elements. NumPy keeps this as the array's base, and this keeps the C result that owns them."""

    __slots__ = ("owner", "__array_interface__")

    def __init__(self, owner: object, address: int, shape: tuple[int, ...], dtype: str) -> None:
        self.owner = owner
        self.__array_interface__ = {"version": 3, "data": (address, False), "shape": shape, "typestr": dtype}

    def array(self) -> Array:
        return np.asarray(self)


class Library:
    """A loaded library, with the options of its runs."""

    def __init__(self, library: ctypes.CDLL, description: Description, recipe: Recipe) -> None:
        self.description, self._recipe = description, recipe
        self._options = _OPTIONS.pack(recipe.workers or 0, recipe.grain or 0)
        # OpenMP's threads are not made again after a fork, and it would wait for them for ever.
        self._options_after_fork = _OPTIONS.pack(1, recipe.grain or 0) if recipe.backend == "c" else self._options
        self._inputs = struct.Struct("".join(map(_input_fields, description.inputs)))
        self._result = struct.Struct("iPP" + "".join(map(_output_fields, description.outputs))
                                     + _LABELS * len(description.numberings) + "0P")
        self._outputs = [(each.name, each.rank, each.dtype.type, each.dtype.str) for each in description.outputs]

        # The run releases the GIL. Freeing keeps it, since getting it back can take far longer than that.
        self._run = library["program_run"]
        free = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("program_free", library))
        self._new_result = type("Storage", (ctypes.c_int64 * (self._result.size // 8),),
                                {"__del__": lambda storage: free(storage)})

    def _pack(self, arguments: dict[str, Any], kept: list[object]) -> bytes:
        fields: list[int | bytes] = []
        for input in self.description.inputs:
            given = arguments.get(input.name)
            if given is None:
                if not input.has_default:
                    raise not_given(input)
                fields += (0,) * (1 + input.rank)
                continue
            value = convert(input, given)
            kept.append(value)
            if isinstance(value, Labels):
                starts = np.fromiter(itertools.accumulate(map(len, value.texts), initial=0), np.int64)
                text = np.frombuffer(b"".join(value.texts) + b"\0", np.uint8)
                kept += (starts, text)
                fields += (value.places.ctypes.data, *value.places.shape,
                           len(value.texts), starts.ctypes.data, text.ctypes.data)
            elif input.rank or input.has_default:
                fields.append(value.ctypes.data)
                fields += value.shape
            else:
                fields.append(value.tobytes())
        return self._inputs.pack(*fields)

    def call(self, arguments: dict[str, Any]) -> Result:
        kept: list[object] = []
        storage = self._new_result()
        options = self._options_after_fork if _has_forked else self._options
        status = self._run(self._pack(arguments, kept), options, storage)
        fields = self._result.unpack_from(storage)
        if status != 0:
            raise failure(self._recipe.readable(ctypes.string_at(fields[1])), status)

        result, at = Result(), 3
        for name, rank, scalar, dtype in self._outputs:
            if rank == 0:
                result[name] = np.frombuffer(fields[at], scalar)[0] if scalar is np.float32 else scalar(fields[at])
            else:
                shape = fields[at + 1:at + 1 + rank]
                result[name] = np.empty(shape, dtype) if 0 in shape else np.asarray(
                    _Memory(storage, fields[at], shape, dtype))
            at += 1 + rank
        if self.description.numberings:
            labels = {name: _read_labels(*fields[at + 3 * i:at + 3 * i + 3])
                      for i, name in enumerate(self.description.numberings)}
            attach_labels(result, labels, self.description.outputs)
        return result
