"""Keeps each row's table in README.md, and its figures, equal to what the row found."""
from __future__ import annotations

import re
from pathlib import Path

from .compiler import PAPER, Failure
from .findings import Findings

README = PAPER / "README.md"
FIGURES = PAPER / "figures"


def fresh_files(row: str, found: Findings) -> dict[Path, str]:
    start, end = f"<!-- paper/reproduce --write {row} -->", "<!-- end -->"
    block = f"{start}\n\n{found.as_markdown()}\n\n{end}"
    # A block holds no other comment, so one that has lost its end cannot swallow the text up to the next.
    pattern = f"{re.escape(start)}(?:(?!<!--).)*{end}"
    text, count = re.subn(pattern, lambda _: block, README.read_text("utf-8"), flags=re.S)
    if count != 1:
        raise Failure(f"README.md needs one block from `{start}` to `{end}`")
    return {README: text} | {FIGURES / name: svg for name, svg in found.figures.items()}


def stale_files(row: str, found: Findings) -> list[Path]:
    """Timings are never the same twice, so their files need only exist."""
    return [path for path, text in fresh_files(row, found).items()
            if not path.is_file() or (not found.is_timed and path.read_text("utf-8") != text)]


def write(row: str, found: Findings) -> None:
    for path, text in fresh_files(row, found).items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8")
