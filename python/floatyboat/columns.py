"""Reads any array-like value into NumPy arrays, keeping its type and which of its elements are missing.

`numpy.asarray` alone would drop a mask, and would turn integers beside a null into rounded floats. So pandas, Arrow and
Polars are asked for their nulls first. They are known by their methods, and are never imported.
"""
from dataclasses import dataclass
from typing import Any

import numpy as np

from .description import Array

_MOST_AXES = 8
_ARRAY_MARKS = ("__array__", "__array_interface__", "__array_struct__")


class Unfit(Exception):
    """Why a value cannot be bound. `position` counts elements in row-major order."""

    def __init__(self, complaint: str, position: int | None = None, remedy: str = "") -> None:
        super().__init__(complaint)
        self.complaint, self.position, self.remedy = complaint, position, remedy


@dataclass
class Column:
    """Python's own values have the dtype `object`. With `categories`, the values are places among those."""

    values: Array
    missing: "Array | None" = None
    categories: "Column | None" = None

    def expanded(self) -> "Column":
        if self.categories is None:
            return self
        categories = self.categories.expanded()
        if len(categories.values) == 0:
            return Column(np.full(self.values.shape, None))
        missing = self.missing
        if categories.missing is not None:
            missing = either(missing, categories.missing[self.values])
        return Column(categories.values[self.values], missing)

    def reshaped(self, shape: tuple[int, ...]) -> "Column":
        missing = None if self.missing is None else self.missing.reshape(shape)
        return Column(self.values.reshape(shape), missing, self.categories)

    def objects(self) -> Array:
        """The elements as objects, with None for a missing one. `astype` would turn some dates into integers."""
        plain = self.expanded()
        objects = _objects(list(plain.values.flat)).reshape(plain.values.shape)
        if plain.missing is not None:
            objects[plain.missing] = None
        return objects


def either(first: "Array | None", second: Array) -> "Array | None":
    """Two masks as one, or None if nothing is missing."""
    mask = np.asarray(second if first is None else first | second)
    return mask if mask.any() else None


def is_null(value: object) -> bool:
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _objects(items: Any) -> Array:
    return np.fromiter(items, object, len(items))


def _spread(present: Array, missing: Array) -> Column:
    values = np.zeros(missing.shape, present.dtype)
    values[~missing] = present
    return Column(values, missing)


def _read_numpy(array: Array) -> Column:
    if type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray) and not array.dtype.names:
        mask = np.broadcast_to(array.mask, array.shape)
        return Column(np.asarray(array), either(None, mask))
    return Column(np.asarray(array))


def _read_pandas(series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return Column(np.asarray(getattr(series, "values", series)))
    array = series.array if hasattr(type(series), "array") else series
    if hasattr(dtype, "categories"):
        missing = array.codes < 0
        return Column(np.where(missing, 0, array.codes), either(None, missing), read(array.categories))
    if hasattr(dtype, "pyarrow_dtype") or getattr(dtype, "storage", "").startswith("pyarrow"):
        return _read_arrow(array.__arrow_array__())
    if getattr(dtype, "tz", None):
        return Column(np.asarray(array.tz_localize(None)))
    missing, plain = np.asarray(array.isna()), getattr(dtype, "numpy_dtype", None)
    if not missing.any():
        return Column(np.asarray(array, plain))
    return _spread(np.asarray(array[~missing], plain), missing)


def _read_arrow_lists(array: Any) -> Column:
    lengths = np.asarray(array.value_lengths()) if array.null_count == 0 else None
    if lengths is None or (lengths != lengths[:1]).any():
        raise Unfit("its rows are not all of one length" if lengths is not None else "one of its rows is null")
    flat = _read_arrow(array.flatten())
    width = int(lengths[0]) if len(array) else getattr(array.type, "list_size", 0)
    return flat.reshaped((len(array), width, *flat.values.shape[1:]))


def _read_arrow(array: Any, is_dictionary: bool = False) -> Column:
    # Then only the distinct strings become Python objects.
    if not is_dictionary and str(array.type) in ("string", "large_string"):
        array = array.dictionary_encode()
    kind = array.type
    if hasattr(array, "chunks") and (array.num_chunks == 1 or hasattr(kind, "value_type")):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    if hasattr(kind, "index_type"):
        places = _read_arrow(array.indices)
        return Column(places.values, places.missing, _read_arrow(array.dictionary, True))
    if hasattr(kind, "value_field"):
        return _read_arrow_lists(array)
    present = array.drop_null() if array.null_count else array
    # NumPy would get the day in UTC, and not the one in the column's zone.
    values = _objects(present.to_pylist()) if getattr(kind, "tz", None) else np.asarray(present)
    return _spread(values, np.asarray(array.is_null())) if array.null_count else Column(values)


def _read_polars(series: Any) -> Column:
    if hasattr(series.dtype, "inner") and series.null_count():
        raise Unfit("one of its rows is null")
    if hasattr(series.dtype, "inner") and series.reshape((-1,)).null_count():
        return read(series.to_list())
    present = series.drop_nulls() if series.null_count() else series
    values = _objects(present.to_list()) if getattr(series.dtype, "time_zone", None) else present.to_numpy()
    return _spread(values, series.is_null().to_numpy()) if series.null_count() else Column(values)


def _has_elements(kind: type) -> bool:
    if issubclass(kind, (str, bytes, float, int, np.generic)):
        return False
    return hasattr(kind, "__len__") or any(hasattr(kind, mark) for mark in _ARRAY_MARKS)


def _read_list(items: Any, depth: int) -> Column:
    if not any(map(_has_elements, set(map(type, items)))):
        return Column(_objects(items))
    if depth == _MOST_AXES:
        raise Unfit(f"it has more than {_MOST_AXES} axes")
    rows = [read(item, depth + 1) for item in items]
    if len({row.values.shape for row in rows}) > 1:
        raise Unfit("its rows are not all of one length")
    is_plain = all(row.missing is None and row.categories is None for row in rows)
    if is_plain and len({row.values.dtype for row in rows}) == 1:
        return Column(np.stack([row.values for row in rows]))
    return Column(np.stack([row.objects() for row in rows]))


def _read_any(value: Any, depth: int) -> Column:
    kind = type(value)
    if isinstance(value, np.ndarray):
        return _read_numpy(value)
    if isinstance(value, (list, tuple, range)):
        return _read_list(value, depth)
    if hasattr(kind, "isna") and hasattr(kind, "dtype"):
        return _read_pandas(value)
    if hasattr(kind, "drop_null") and hasattr(kind, "null_count"):
        return _read_arrow(value)
    if hasattr(kind, "drop_nulls") and hasattr(kind, "dtype"):
        return _read_polars(value)
    if hasattr(kind, "as_py"):
        return read(value.as_py(), depth)
    if isinstance(value, (str, bytes)):
        return Column(_objects([value]).reshape(()))
    if any(hasattr(value, mark) for mark in _ARRAY_MARKS):
        return _read_numpy(np.asanyarray(value))
    try:
        return Column(np.asarray(memoryview(value)))
    except TypeError:
        return Column(_objects([value]).reshape(()))


def read(value: Any, depth: int = 1) -> Column:
    column = _read_any(value, depth)
    values = column.values
    # A frame holds a matrix as a column of lists or of arrays.
    if values.dtype == object and values.ndim == 1 and len(values) and column.missing is None:
        if isinstance(values[0], (list, tuple, np.ndarray)):
            return _read_list(values, depth)
    return column
