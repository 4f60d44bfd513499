"""Exceptions and warnings. Each holds the text that the command prints, and the parts of each message's first line."""
import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

# A line of an excerpt starts with spaces and a bar, and is the user's text whatever it looks like.
_FIRST_LINE = re.compile(r"^(?! +\d* \||help: |note: )(?:(?:(.*?):(\d+):(\d+)|.*?): )??"
                         r"(error|warning)(?:\[([a-z]+)\])?: (.*)$", re.MULTILINE)


class Place(NamedTuple):
    """A position in a program. Lines and columns count from 1."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True)
class Diagnostic:
    """One error or warning. `text` is all of it, with its source lines and remedy."""

    severity: str
    code: str | None
    place: Place | None
    message: str
    text: str


def parse_diagnostics(text: str) -> tuple[Diagnostic, ...]:
    lines = list(_FIRST_LINE.finditer(text))
    ends = [line.start() for line in lines[1:]] + [len(text)]
    return tuple(Diagnostic(line[4], line[5], Place(line[1], int(line[2]), int(line[3])) if line[2] else None, line[6],
                            text[line.start():end].rstrip("\n")) for line, end in zip(lines, ends))


class Error(Exception):
    """Any failure. `status` is the command's exit status; `code`, `place` and `message` are the first error's."""

    def __init__(self, text: str, status: int) -> None:
        super().__init__(text.rstrip("\n"), status)
        self.status = status
        self.diagnostics = parse_diagnostics(text)
        first = next((each for each in self.diagnostics if each.severity == "error"), None)
        self.code = first.code if first else None
        self.place = first.place if first else None
        self.message = first.message if first else str(self)

    def __str__(self) -> str:
        return str(self.args[0])


class CompileError(Error):
    """A demand is rejected (status 1), or the program is malformed (status 2)."""


class UsageError(Error, ValueError):
    """An option, an input or a source does not fit, or the compiler or a named back end cannot be run (status 3)."""


class RunError(Error):
    """An index, a length, a division, an `assert`, a digest or memory stopped the run (status 4)."""


class CompileWarning(UserWarning):
    """A warning from the compiler."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic

    def __str__(self) -> str:
        return self.diagnostic.text


class FallbackWarning(UserWarning):
    """`backend="auto"` found no GPU, and took the CPU."""


def failure(text: str, status: int) -> Error:
    return {1: CompileError, 2: CompileError, 3: UsageError, 4: RunError}.get(status, Error)(text, status)


def usage(message: str, *notes: str) -> UsageError:
    return UsageError("\n".join(["error: " + message, *filter(None, notes)]), 3)


def shown(name: str) -> str:
    """A user's text in backticks, cut short and with its control characters escaped."""
    visible = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in name[:60])
    return f"`{visible}...`" if len(name) > 60 else f"`{visible}`"


def listed(names: Iterable[str], most: int = 24) -> str:
    every = list(names)
    return ", ".join(map(shown, every[:most])) + (f" and {len(every) - most} more" if len(every) > most else "")


def suggestion(name: str, choices: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(choices), 1)
    return f"help: did you mean {shown(close[0])}?" if close else ""
