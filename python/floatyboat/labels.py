"""Converts a column to labels: texts, and each element's place among them. The library numbers them in byte order."""
import math
from typing import Any, NamedTuple

import numpy as np

from .columns import Column, Unfit, is_null
from .description import Array
from .numeric import excerpt


class Labels(NamedTuple):
    """The texts are UTF-8, in any order. They may repeat, and may include some that no element uses."""

    places: Array
    texts: list[bytes]


def is_blank(value: object) -> bool:
    """pandas marks a missing text or date with NaN."""
    return is_null(value) or (isinstance(value, (float, np.floating)) and math.isnan(value))


def distinct(items: list[Any]) -> tuple[list[Any], Array]:
    """The distinct items, and each item's place among them."""
    # Items of different types can be equal, as 1 and True are, and some cannot be hashed.
    kinds = set(map(type, items))
    if len(kinds - {str, type(None)}) > 1 or any(kind.__hash__ is None for kind in kinds):
        return items, np.arange(len(items), dtype=np.int64)
    places = {item: place for place, item in enumerate(dict.fromkeys(items))}
    return list(places), np.fromiter(map(places.__getitem__, items), np.int64, len(items))


def _text(value: Any) -> bytes:
    try:
        if isinstance(value, str):
            return value.encode()
        if isinstance(value, bytes):
            return value.decode().encode()
    except UnicodeError:
        raise Unfit(f"{excerpt(value)} is not valid Unicode") from None
    if isinstance(value, (int, np.integer)) and not isinstance(value, (bool, np.timedelta64)):
        return b"%d" % int(value)
    if is_blank(value):
        return b""
    raise Unfit(f"{excerpt(value)} is neither a string nor an integer")


def to_labels(column: Column) -> Labels:
    values = column.values
    if column.categories is not None:
        categories = to_labels(column.categories)
        texts = categories.texts
        places = categories.places[values] if len(categories.places) else np.zeros(values.shape, np.int64)
    elif values.dtype.kind in "OUSTiu" or values.size == 0:
        plain = values if column.missing is None or values.dtype != object else column.objects()
        items, places = distinct(plain.ravel().tolist())
        texts = []
        try:
            texts.extend(map(_text, items))
        except Unfit as unfit:
            unfit.position = int(np.argmax(places == len(texts)))
            raise
    else:
        raise Unfit(f"its elements are {values.dtype}, and labels are strings or integers",
                    remedy="help: convert it first with .astype(str)")
    places = np.asarray(places, order="C").reshape(values.shape)
    if column.missing is None:
        return Labels(places, texts)
    places[column.missing] = len(texts)
    return Labels(places, [*texts, b""])
