"""What a row found, and whether that is what was published."""
from __future__ import annotations

from dataclasses import dataclass, field
from typing import Iterable

Value = float | int | str

UNPUBLISHED = "not published"


def distinct(values: Iterable[Value]) -> list[str]:
    """Python spells each float differently, so equal texts mean equal bits. `==` would miss the sign of a zero."""
    return list(dict.fromkeys(map(str, values)))


def movement(values: Iterable[Value]) -> str:
    return "moves" if len(distinct(values)) > 1 else "holds"


@dataclass
class Finding:
    subject: str
    published: str
    ours: str
    differs: bool


@dataclass
class Findings:
    lines: list[Finding] = field(default_factory=list)
    figures: dict[str, str] = field(default_factory=dict)  # SVG text by file name
    is_timed: bool = False

    def compare(self, subject: str, published: Value | None, *ours: Value) -> None:
        """Each of our runs must give the published value or, where there is none, the same as the others."""
        seen = distinct(ours)
        differs = len(seen) != 1 if published is None else seen != [str(published)]
        self.lines.append(Finding(subject, UNPUBLISHED if published is None else str(published), ", ".join(seen),
                                  differs))

    def report(self, subject: str, ours: Value, published: str = UNPUBLISHED) -> None:
        self.lines.append(Finding(subject, published, str(ours), differs=False))

    def as_text(self) -> str:
        rows = [("", "published", "ours", "")]
        rows += [(line.subject.replace("`", ""), line.published, line.ours, "DIFFERS" * line.differs)
                 for line in self.lines]
        widths = [max(map(len, column)) for column in zip(*rows)]
        return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    def as_markdown(self) -> str:
        rows = [f"| {line.subject} | {line.published} | {line.ours} |" for line in self.lines]
        return "\n".join(["| | Published | Ours |", "|---|---|---|", *rows]).replace(UNPUBLISHED, f"*{UNPUBLISHED}*")
