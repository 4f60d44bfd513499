"""Fits polynomials whose coefficients are floats.

Remez's exchange finds the polynomial of least weighted error on a fixed grid. That problem has one solution, so the
result does not depend on the version of mpmath. The lowest coefficients are rounded one at a time, and the rest fitted
again to make up for each.
"""
from itertools import accumulate
from operator import mul
from typing import Any, Callable

from mpmath import mp  # type: ignore[import]

Real = Any  # mpmath has no annotations
Curve = Callable[[Real], Real]

mp.prec = 256
GRID_POINTS = 200  # even, so that the middle of an interval is not one
REFITS = 3
MAX_EXCHANGES = 60


def rounded(value: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +value


def alternating_peaks(errors: list[Real], count: int) -> list[int]:
    """The positions of `count` extremes whose signs alternate, the greatest among them."""
    peaks = [0]
    for i, error in enumerate(errors):
        if (error < 0) != (errors[peaks[-1]] < 0):
            peaks.append(i)
        elif abs(error) > abs(errors[peaks[-1]]):
            peaks[-1] = i
    while len(peaks) > count:
        # An end can go alone, and any other with a neighbour.
        sizes = [abs(errors[peak]) for peak in peaks]
        least = sizes.index(min(sizes))
        if len(peaks) == count + 1 or least in (0, len(peaks) - 1):
            del peaks[0 if sizes[0] < sizes[-1] else -1]
        else:
            first = least - 1 if sizes[least - 1] < sizes[least + 1] else least
            del peaks[first:first + 2]
    return peaks


def exchange(grid: list[Real], values: list[Real], weights: list[Real], count: int) -> list[Real]:
    """The best `count` coefficients, lowest first."""
    peaks = [i * (len(grid) - 1) // count for i in range(count + 1)]
    powers = [list(accumulate([x] * (count - 1), mul, initial=mp.one)) for x in grid]
    for _ in range(MAX_EXCHANGES):
        rows = [powers[p] + [(-1) ** i / weights[p]] for i, p in enumerate(peaks)]
        solution: list[Real] = list(mp.lu_solve(rows, [values[p] for p in peaks]))
        coefficients, level = solution[:-1], solution[-1]
        errors = [(y - mp.fdot(coefficients, row)) * w for row, y, w in zip(powers, values, weights)]
        if max(abs(error) for error in errors) <= abs(level) * (1 + mp.ldexp(1, -80)):
            return coefficients
        peaks = alternating_peaks(errors, count + 1)
    raise ArithmeticError("the exchange does not settle")


def fit(curve: Curve, weight: Curve, low: Real, high: Real, count: int, bits: int) -> tuple[list[Real], Real]:
    """`count` coefficients of `bits` bits that keep (curve - polynomial) * weight small, and its greatest size."""
    angles = [mp.pi * (2 * i + 1) / (2 * GRID_POINTS) for i in range(GRID_POINTS)]
    grid = [low + (high - low) * (1 - mp.cos(angle)) / 2 for angle in angles]
    values, weights = [curve(x) for x in grid], [abs(weight(x)) for x in grid]
    fixed: list[Real] = []
    while len(fixed) < count:
        best = exchange(grid, values, weights, count - len(fixed))
        for coefficient in best[:1] if len(fixed) < REFITS else best:
            fixed.append(rounded(coefficient, bits))
            values = [(y - fixed[-1]) / x for x, y in zip(grid, values)]
            weights = [w * abs(x) for x, w in zip(grid, weights)]
    return fixed, max(abs(y * w) for y, w in zip(values, weights))
