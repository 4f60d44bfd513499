"""Finds the columns of a table by name, with the rule of runtime/input/names.c."""
import functools
import re
from collections.abc import Callable
from typing import Any

from .errors import listed, shown, suggestion, usage

# Beyond ASCII, all but the blocks of punctuation and symbols count as letters.
_WORD = re.compile("[0-9A-Za-z\xb5\xc0-\xd6\xd8-\xf6\xf8-\u1fff\u2c00-\u2fff\u3005-\ufdff\uff10-\U0001efff"
                   "\U00020000-\U0010ffff]+")
_SMALL = {capital: capital + 32 for first, last in ((0x41, 0x5a), (0xc0, 0xde), (0x391, 0x3ab), (0x410, 0x42f))
          for capital in range(first, last + 1)}


@functools.lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    return "_".join(_WORD.findall(name)).translate(_SMALL)


class Table:
    """Named columns, each fetched only when it is wanted. A pandas index serves for a name that no column has."""

    def __init__(self, keys: Any, fetch: Callable[[Any], Any], index: "Table | None" = None) -> None:
        self._keys, self._fetch, self._index = list(keys), fetch, index
        self.names = [str(key) for key in self._keys]

    def _matches(self, name: str) -> list[int]:
        if name in self.names:
            return [i for i, each in enumerate(self.names) if each == name]
        plain = _plain(name)
        return [i for i, each in enumerate(self.names) if plain and _plain(each) == plain]

    def has(self, name: str) -> bool:
        return name in self.names or bool(self._matches(name)) or (self._index is not None and self._index.has(name))

    def column(self, name: str) -> tuple[str, Any]:
        """The name and values of the column that matches, given that the table `has` one."""
        matches = self._matches(name)
        if not matches and self._index is not None:
            return self._index.column(name)
        if len(matches) > 1:
            first, second = (f"{i + 1} ({shown(self.names[i])})" for i in matches[:2])
            raise usage(f"columns {first} and {second} both match {shown(name)}",
                        "help: rename one, or pass it as a keyword")
        return self.names[matches[0]], self._fetch(self._keys[matches[0]])

    def columns(self) -> list[tuple[str, Any]]:
        return [self.column(name) for name in self.names]

    def notes(self, wanted: str = "") -> tuple[str, str]:
        spellings = {_plain(name): name for name in self.names}
        remedy = suggestion(_plain(wanted), spellings) if wanted else ""
        for plain, name in spellings.items():
            remedy = remedy.replace(f"`{plain}`", shown(name))
        return f"note: its columns are {listed(self.names)}" if self.names else "note: it has no columns", remedy


def as_table(value: Any) -> Table | None:
    # The class is asked, since a frame would answer with any column of the attribute's name.
    kind = type(value)
    if kind is dict:
        return Table(value, value.__getitem__)
    if hasattr(kind, "column_names"):
        return Table(value.column_names, value.__getitem__)
    if hasattr(kind, "dtype"):
        fields = getattr(value.dtype, "names", None)
        return Table(fields, value.__getitem__) if fields else None
    if not hasattr(kind, "__getitem__"):
        return None
    if hasattr(kind, "columns") and hasattr(kind, "reset_index"):
        levels = [name for name in value.index.names if name is not None]
        return Table(value.columns.tolist(), value.__getitem__, Table(levels, value.index.get_level_values))
    if hasattr(kind, "keys"):
        return Table(value.keys(), value.__getitem__)
    return Table(value.columns, value.__getitem__) if hasattr(kind, "columns") else None
