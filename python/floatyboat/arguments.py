"""Binds a call's arguments to a program's inputs, and converts each to what its library reads.

Arguments claim inputs in the rounds of runtime/input/bind.c, from the most explicit form to the least: `x=value`, then
`prefix=table`, then a bare table, then a bare array. Two claims in one round are an error.
"""
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .columns import Column, Unfit, read
from .dates import to_days
from .description import Array, Input
from .errors import UsageError, listed, shown, suggestion, usage
from .labels import Labels, to_labels
from .numeric import C_ORDER_AND_ALIGNED, to_numbers
from .tables import Table, as_table


class _Cells(NamedTuple):
    """A table's column."""

    name: str
    values: Any


def _rank_name(rank: int) -> str:
    return ("a scalar", "a vector", "a matrix")[rank] if rank < 3 else f"an array of {rank} axes"


def _with_rank(column: Column, rank: int, value: Any, is_cells: bool) -> Column:
    shape = column.values.shape
    if len(shape) == rank:
        return column
    if is_cells and rank == 0 and shape == (1,):
        return column.reshaped(())
    if rank > 0 and isinstance(value, (list, tuple)) and not value:
        return column.reshaped((0,) * rank)
    given = f"has the shape {shape}" if shape else f"is of the type `{type(value).__name__}`"
    raise Unfit(f"it must be {_rank_name(rank)}, but {given}")


def _convert_column(input: Input, value: Any, rank: int, name: str | None) -> "Array | Labels":
    shape: tuple[int, ...] = ()
    try:
        column = _with_rank(read(value), rank, value, name is not None)
        shape = column.values.shape
        if input.type == "labels":
            return to_labels(column)
        return to_days(column) if input.type == "date" else to_numbers(column, input.dtype)
    except Unfit as unfit:
        where = f"input `{input.name}`" + ("" if name is None else f", column {shown(name)}")
        if shape and unfit.position is not None:
            where += f" at {[int(i) for i in np.unravel_index(unfit.position, shape)]}"
        raise usage(f"{where}: {unfit.complaint}", unfit.remedy) from None


def _convert_table(input: Input, table: Table) -> "Array | Labels":
    """A whole table. Its columns are converted one by one, since a type that they shared could round some."""
    columns = table.columns()
    if len(columns) == 1 and input.rank != 2:
        return _convert_column(input, columns[0][1], input.rank, columns[0][0])
    if input.rank != 2 or not columns:
        raise usage(f"input `{input.name}`: it must be {_rank_name(input.rank)}, but is a table of "
                    f"{len(columns)} columns", *table.notes())
    places, texts = [], list[bytes]()
    for name, values in columns:
        part = _convert_column(input, values, 1, name)
        places.append(part.places + len(texts) if isinstance(part, Labels) else part)
        texts += part.texts if isinstance(part, Labels) else []
    if len(set(map(len, places))) > 1:
        raise usage(f"input `{input.name}`: its columns are not all of one length")
    matrix = np.stack(places, axis=1)
    return Labels(matrix, texts) if input.type == "labels" else matrix


def convert(input: Input, value: Any) -> "Array | Labels":
    """An aligned array in C order, of the input's type and rank. The usual cases come first, for speed."""
    name, value = value if type(value) is _Cells else (None, value)
    kind, spelt = type(value), input.type
    if kind is np.ndarray:
        if value.dtype == input.dtype and value.ndim == input.rank and spelt not in ("bool", "labels", "date"):
            array: Array = value
            return array if array.flags.num & C_ORDER_AND_ALIGNED == C_ORDER_AND_ALIGNED else array.copy("C")
    elif input.rank == 0 and spelt != "labels" and spelt != "date":
        if kind is input.dtype.type or (kind is bool and spelt == "bool"):
            return np.array(value)
        if kind is float and (spelt == "f64" or (spelt == "f32" and (1e-37 < abs(value) < 1e38 or value == 0))):
            return np.array(value, input.dtype)
        if kind is int and spelt != "bool" and (0 <= value < 128 or (spelt in ("i64", "f64") and abs(value) < 2**53)):
            return np.array(value, input.dtype)
    table = as_table(value) if name is None else None
    return _convert_column(input, value, input.rank, name) if table is None else _convert_table(input, table)


def _takes(inputs: Mapping[str, Input]) -> str:
    return f"note: the program takes {listed(inputs)}" if inputs else "note: the program has no inputs"


def not_given(input: Input) -> UsageError:
    return usage(f"input `{input.name}` ({_rank_name(input.rank)} of {input.type}) was not given",
                 f"help: add {input.name}=VALUE")


def _claim_columns(inputs: Mapping[str, Input], tables: list[tuple[str, Table]], bound: dict[str, Any]) -> None:
    claimed: dict[str, _Cells] = {}
    for prefix, table in tables:
        names = [name for name in inputs if name.startswith(prefix) and table.has(name[len(prefix):])]
        for name in (name for name in names if name not in bound):
            if name in claimed:
                raise usage(f"two tables have a column for input `{name}`", f"help: choose one, as {name}=COLUMN")
            claimed[name] = _Cells(*table.column(name[len(prefix):]))
    bound.update(claimed)


def _claim_the_one_left(inputs: Mapping[str, Input], arrays: list[Any], bound: dict[str, Any]) -> None:
    left = [each for each in inputs.values() if each.name not in bound]
    left = [each for each in left if not each.has_default] or left
    if len(left) != 1 or len(arrays) != 1:
        raise usage(f"cannot tell which input the positional `{type(arrays[0]).__name__}` is for", _takes(inputs),
                    "help: name one, as in NAME=VALUE" if inputs else "")
    bound[left[0].name] = arrays[0]


def _check_tables(inputs: Mapping[str, Input], tables: list[tuple[str, Table]], bound: dict[str, Any]) -> None:
    for prefix, table in tables:
        for name, input in inputs.items():
            if name.startswith(prefix) and name not in bound and not input.has_default:
                whole = f"help: {name}=TABLE reads the whole table" if input.rank == 2 else ""
                column = name[len(prefix):]
                raise usage(f"no column `{column}` for input `{name}`", *table.notes(column), whole)
    # Running on the defaults would look as if the table had been read.
    for prefix, table in tables:
        if not any(name.startswith(prefix) and table.has(name[len(prefix):]) for name in inputs):
            raise usage("no column of the table has the name of an input", _takes(inputs), *table.notes())


def bind(inputs: Mapping[str, Input], positional: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
    """A value for each input that is given, by name."""
    bound = {name: value for name, value in keywords.items() if name in inputs and value is not None}
    prefixed, bare, arrays = [], [], []
    for name in (name for name in keywords if name not in inputs):
        table = as_table(keywords[name])
        if table is None or not any(each.startswith(name + "_") for each in inputs):
            raise usage(f"the program has no input {shown(name)}", suggestion(name, inputs) or _takes(inputs))
        prefixed.append((name + "_", table))
    for value in positional:
        if (table := as_table(value)) is None:
            arrays.append(value)
        else:
            bare.append(("", table))

    for tables in filter(None, (prefixed, bare)):
        _claim_columns(inputs, tables, bound)
    if arrays:
        _claim_the_one_left(inputs, arrays, bound)
    _check_tables(inputs, prefixed + bare, bound)
    return bound
