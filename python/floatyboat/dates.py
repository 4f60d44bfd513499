"""Converts a column to days since 1970. As in a binary file, a time of day is refused and not dropped."""
import datetime
import re
from typing import Any

import numpy as np

from .columns import Column, Unfit, either
from .description import Array
from .labels import distinct, is_blank
from .numeric import excerpt, refuse_missing, require, to_numbers

_EPOCH = datetime.date(1970, 1, 1).toordinal()
_FIRST, _LAST = datetime.date.min.toordinal() - _EPOCH, datetime.date.max.toordinal() - _EPOCH
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)", re.ASCII)
_OUT_OF_RANGE = "is not in the years 1 to 9999"
_HAS_TIME = "has a time of day, which would be lost"
_DROP_TIME = 'help: drop it first, with .astype("datetime64[D]") in NumPy or .dt.normalize() in pandas'


def _days_of_moments(values: Array) -> Array:
    moments = values.astype(values.dtype.newbyteorder("="), copy=False)
    refuse_missing(either(None, np.isnat(moments)), "a date")
    unit = np.datetime_data(moments.dtype)[0]
    if unit in ("ps", "fs", "as"):
        raise Unfit(f"its elements are {values.dtype}, and the finest unit for dates is ns")
    days = moments.astype("datetime64[D]", order="C")
    # From a longer unit, only an overflow changes the value.
    complaint = (_OUT_OF_RANGE,) if unit in ("Y", "M", "W", "D") else (_HAS_TIME, _DROP_TIME)
    require(days.astype(moments.dtype) == moments, values, *complaint)
    return days.view(np.int64)


def _day(value: Any) -> int:
    if is_blank(value):
        refuse_missing(np.array(True), "a date")
    if isinstance(value, np.datetime64):
        return int(_days_of_moments(np.array(value)))
    has_nanoseconds = getattr(value, "nanosecond", 0) != 0
    if isinstance(value, datetime.datetime) and (value.time() != datetime.time() or has_nanoseconds):
        raise Unfit(f"{value} {_HAS_TIME}", remedy="help: drop it first, with .date()")
    if isinstance(value, datetime.date):
        return value.toordinal() - _EPOCH
    if isinstance(value, (int, np.integer)) and not isinstance(value, (bool, np.timedelta64)):
        return min(max(int(value), _FIRST - 1), _LAST + 1)
    text = value.decode("latin-1") if isinstance(value, bytes) else value
    parts = _YEAR_FIRST.fullmatch(text) if isinstance(text, str) else None
    if not parts:
        raise Unfit(f"{excerpt(value)} is not a date", remedy="help: write it as 2024-02-01, or parse it first")
    try:
        return _day(datetime.date(int(parts[1]), int(parts[3]), int(parts[4])))
    except ValueError:
        raise Unfit(f"{excerpt(value)} is not in the calendar") from None


def _days_of_objects(values: Array) -> Array:
    items, places = distinct(values.ravel().tolist())
    days: list[int] = []
    try:
        days.extend(map(_day, items))
    except Unfit as unfit:
        unfit.position = int(np.argmax(places == len(days)))
        raise
    return np.array(days, np.int64)[places].reshape(values.shape)


def to_days(column: Column) -> Array:
    column = column.expanded()
    refuse_missing(column.missing, "a date")
    values = column.values
    if values.dtype.kind == "M":
        days = _days_of_moments(values)
    elif values.dtype.kind in "iu":
        days = to_numbers(column, np.dtype(np.int64))
    elif values.dtype.kind in "OUST" or values.size == 0:
        days = _days_of_objects(values)
    else:
        raise Unfit(f"its elements are {values.dtype}, which are not dates")
    require((days >= _FIRST) & (days <= _LAST), values, _OUT_OF_RANGE)
    return days
