"""Rebuilds the grouping of a sum from what programs/brackets.fb measures, so that a picture shows what really ran."""
from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

from .compiler import Failure


@dataclass
class Element:
    index: int
    value: float


@dataclass
class Addition:
    left: Bracket
    right: Bracket

    @property
    def value(self) -> float:
        return self.left.value + self.right.value

    @property
    def is_rounded(self) -> bool:
        return Fraction(self.left.value) + Fraction(self.right.value) != self.value


Bracket = Element | Addition


def rebuild(sizes: list[list[float]], numbers: list[float]) -> Bracket:
    """`sizes[i][j]` counts the elements of the smallest bracket around i and j."""
    def group(indices: list[int]) -> Bracket:
        first, *others = indices
        if not others:
            return Element(first, numbers[first])
        right = [index for index in others if sizes[first][index] == len(indices)]
        if not right:
            raise Failure(f"brackets.fb gave sizes that no grouping has: {sizes}")
        return Addition(group([index for index in indices if index not in right]), group(right))

    return group(list(range(len(numbers))))


def spell(bracket: Bracket) -> str:
    if isinstance(bracket, Element):
        return f"x{bracket.index}"
    return " + ".join(spell(side) if isinstance(side, Element) else f"({spell(side)})"
                      for side in (bracket.left, bracket.right))
