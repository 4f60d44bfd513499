"""Converts a column to a number type by the command's two rules.

An array that has a type of its own is like a binary file: every value must convert without loss. Python's own numbers
are like literals: a float type rounds them once, and an integer type takes any whole number in its range.
"""
import math
import numbers
from decimal import Decimal
from typing import Any

import numpy as np

from .columns import Column, Unfit, either, is_null
from .description import Array, DType

C_ORDER_AND_ALIGNED = 0x101  # NPY_ARRAY_C_CONTIGUOUS and NPY_ARRAY_ALIGNED


def _spelt(dtype: DType) -> str:
    return "bool" if dtype.kind == "b" else f"{dtype.kind}{dtype.itemsize * 8}"


def _limits(dtype: DType) -> tuple[int, int]:
    return (0, 1) if dtype.kind == "b" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


def excerpt(value: Any) -> str:
    if isinstance(value, int) and value.bit_length() > 190:
        return f"an integer of {value.bit_length()} bits"
    text = repr(str(value)) if isinstance(value, str) else str(value) if isinstance(value, np.generic) else repr(value)
    return text if len(text) <= 60 else text[:60] + "..."


def require(fits: Any, values: Array, complaint: str, remedy: str = "") -> None:
    """Refuses the first value that does not fit."""
    if not np.all(fits):
        position = int(np.argmin(fits))
        raise Unfit(f"{excerpt(values.flat[position])} {complaint}", position, remedy)


def _is_kept(values: Array, converted: Array) -> Any:
    """Whether each value survived. NumPy's own comparison would first round both sides to one type."""
    source, target = values.dtype, converted.dtype
    if source.kind == "f" and target.kind == "f":
        return (converted == values) | (values != values)
    if source.kind == "f":
        low, high = _limits(target)
        wide = values.astype(np.promote_types(source, np.float64), copy=False)
        return (wide >= float(low)) & (wide < float(high + 1)) & (np.trunc(wide) == wide)
    least, most = _limits(source)
    if target.kind == "f":
        return (converted < float(most + 1)) & (converted.astype(source) == values)
    low, high = _limits(target)
    return (values >= source.type(max(low, least))) & (values <= source.type(min(high, most)))


def _without_loss(values: Array, dtype: DType) -> Array:
    source = values.dtype
    if source.kind not in "biuf":
        raise Unfit(f"its elements are {source}, which are not real numbers")
    # NumPy takes any byte but 0 as true, and compiled code only 1.
    if source.kind == "b" and values.size and values.view(np.uint8).max() > 1:
        values = np.asarray(values.view(np.uint8) != 0)
    if source == dtype and values.flags.num & C_ORDER_AND_ALIGNED == C_ORDER_AND_ALIGNED:
        return values
    with np.errstate(all="ignore"):
        converted = values.astype(dtype, order="C")
        # NumPy calls the rounding of a 64-bit integer to a double safe.
        if not np.can_cast(source, dtype) or (source.kind in "iu" and source.itemsize == 8 and dtype.kind == "f"):
            require(_is_kept(values, converted), values, f"({source.name}) is not exactly a value of {_spelt(dtype)}",
                    f'help: if that may be lost, convert it first with .astype("{dtype.name}")')
    return converted


def _nearest_double(value: Any, is_final: bool) -> float:
    """Unless it is final, an inexact result is made odd, so that narrowing it is the only rounding that counts."""
    try:
        double = float(value)
    except OverflowError:
        double = math.inf
    if math.isinf(double) and double != value:
        raise OverflowError
    if is_final or not math.isfinite(double) or double == value or int(np.float64(double).view(np.int64)) & 1:
        return double
    return math.nextafter(double, math.inf if value > double else -math.inf)


def _literal(value: Any, dtype: DType, position: int) -> float:
    is_number = isinstance(value, (numbers.Real, Decimal, np.bool_)) and not isinstance(value, np.timedelta64)
    if not is_number or (isinstance(value, bool) and dtype.kind != "b"):
        raise Unfit(f"{excerpt(value)} is not a number", position)
    number: Any = value.item() if isinstance(value, np.generic) else value
    try:
        if dtype.kind == "f":
            return _nearest_double(number, dtype.itemsize == 8)
        low, high = _limits(dtype)
        if number == number and low <= number <= high and number == int(number):
            return int(number)
    except (ArithmeticError, ValueError):
        pass
    complaint = "is too large for" if dtype.kind == "f" else "is not a value of"
    raise Unfit(f"{excerpt(value)} {complaint} {_spelt(dtype)}", position)


def _literals(objects: Array, dtype: DType) -> Column:
    items = objects.ravel().tolist()
    kinds, missing = set(map(type, items)), None
    if kinds <= {int} and (not items or -2**53 <= min(items) and max(items) <= 2**53):
        values = np.array(items, np.int64)
    elif kinds == {float}:
        values = np.array(items, np.float64)
    else:
        missing = either(None, np.fromiter(map(is_null, items), bool, len(items)).reshape(objects.shape))
        values = np.array([0 if is_null(item) else _literal(item, dtype, i) for i, item in enumerate(items)],
                          np.float64 if dtype.kind == "f" else dtype)
    values = values.reshape(objects.shape)
    if values.dtype == dtype:
        return Column(values, missing)
    with np.errstate(all="ignore"):
        converted = values.astype(dtype)
        if dtype.kind == "f":
            require(np.isinf(converted) == np.isinf(values), objects, f"is too large for {_spelt(dtype)}")
        else:
            require(_is_kept(values, converted), objects, f"is not a value of {_spelt(dtype)}")
    return Column(converted, missing)


def refuse_missing(missing: "Array | None", what: str) -> None:
    if missing is not None:
        raise Unfit(f"the value is missing, which {what} cannot be", int(np.argmax(missing)),
                    "help: drop or fill the missing values")


def to_numbers(column: Column, dtype: DType) -> Array:
    """An aligned array in C order, which is the column's own if that is one."""
    column = column.expanded()
    values, missing = column.values, column.missing
    if missing is not None:
        # What lies under a mask need not convert.
        values = values.copy()
        values[missing] = np.zeros((), values.dtype)
    if values.dtype == object:
        literals = _literals(values, dtype)
        values = literals.values
        missing = missing if literals.missing is None else either(missing, literals.missing)
    else:
        values = _without_loss(values, dtype)
    if dtype.kind != "f":
        refuse_missing(missing, f"a value of {_spelt(dtype)}")
    elif missing is not None:
        values[missing] = np.nan
    return values
