"""The oracle's nodes and values, and when two lengths count as the same.

A branch or a loop decides the length of an array only if that length may differ from one side to the other. Each scalar
has a *spelling* for this purpose alone: equal spellings mean equal numbers, and have no bearing on what a value reads.
"""
from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Hashable

from syntax import Class, Syntax


class Role(Enum):
    PLAIN = auto()
    OPERATION = auto()  # order-sensitive
    WORKERS = auto()
    WORLD = auto()  # an unblessed source, clock() or entropy()
    DECLARATION = auto()
    PARAMETER = auto()
    RESULT = auto()
    ASSERT = auto()
    OUTPUT = auto()


@dataclass(eq=False)
class Node:
    role: Role = Role.PLAIN
    site: Syntax | None = None  # an operation's call, or where an error about the demand points
    name: str = ""
    demand: Class = Class.NONE
    is_length: bool = False
    is_var: bool = False
    reads: list[Node] = field(default_factory=list)
    readers: list[Node] = field(default_factory=list)
    spelling: Hashable = field(default_factory=object)  # equal for scalars that are spelt alike, and so are equal

    def spelt(self, spelling: Hashable) -> Node:
        self.spelling = spelling
        return self

    def read(self, *others: Node) -> Node:
        for other in others:
            if other not in self.reads:
                self.reads.append(other)
                other.readers.append(self)
        return self


@dataclass
class Single:
    """A scalar or an array. An array's node reads its length."""
    node: Node
    length: Node | None = None


Value = Single | list[Single]


def parts_of(value: Value) -> list[Single]:
    return value if isinstance(value, list) else [value]


def like(model: Value, parts: list[Single]) -> Value:
    return parts if isinstance(model, list) else parts[0]


def length_of(array: Single) -> Node:
    assert array.length
    return array.length


def lengths_of(values: list[Single]) -> list[Node]:
    return [value.length for value in values if value.length]


def spelling_of(name: str, *operands: Hashable) -> Hashable:
    match name, operands:
        case "+", (int(a), int(b)):
            return a + b
        case "+", (same, 0) | (0, same):
            return same
        case "*", (int(a), int(b)):
            return a * b
        case "*", (0, _) | (_, 0):
            return 0
        case "%", (int(a), int(b)):
            return a % b
        case "range", (int(low), int(high)):
            return max(high - low, 0)
        case "range", (0, high):
            return high
    return name, operands


@dataclass(eq=False)
class Either:
    """The spelling of a length that a branch decides."""
    condition: Node
    spellings: list[Hashable]


@dataclass(eq=False)
class Course:
    """One part of a var on its way through a loop."""
    before: Single
    start: Single
    leaving: Single  # after a `while`'s condition
    end: Single


def sources_of(length: Node, steady: Hashable) -> list[Node]:
    """What a length that proved to be `steady` is made from, without the conditions that chose between equals."""
    found, sources = [length], []
    for node in found:
        if isinstance(node.spelling, Either) and node.spelling != steady and not node.demand:
            found += [read for read in node.reads if read is not node.spelling.condition and read not in found]
        else:
            sources.append(node)
    return sources


def steady_lengths(courses: list[Course]) -> list[Course]:
    """The most arrays whose lengths come round as they went in, supposing that all of them do."""
    initial = {length_of(course.start).spelling: length_of(course.before).spelling for course in courses}

    def equals(spelling: Hashable, wanted: Hashable) -> bool:
        if initial.get(spelling, spelling) == wanted:
            return True
        return isinstance(spelling, Either) and all(equals(side, wanted) for side in spelling.spellings)

    kept = [course for course in courses
            if all(equals(length.spelling, length_of(course.before).spelling)
                   for length in lengths_of([course.leaving, course.end]))]
    return kept if len(kept) == len(courses) else steady_lengths(kept)
