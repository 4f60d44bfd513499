#!/usr/bin/env python3
"""Derives the constants and polynomials of the elementary functions, and writes prelude/3_math_coefficients.fb.

With --check it writes nothing, and fails if that file is not what it would write.
"""
import argparse
import math
import re
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from minimax import Curve, Real, fit, rounded
from mpmath import mp  # type: ignore[import]

TARGET = Path(__file__).resolve().parents[2] / "prelude" / "3_math_coefficients.fb"
PRECISIONS = (24, 53)
HEADER = """\
# Written by scripts/coefficients/derive.py, which says what each is; do not edit. `T` is f32 or f64. Above a polynomial
# is the greatest relative error that it leaves in its function, in exact arithmetic.
"""


@dataclass
class Series:
    """A polynomial for `curve`. An error in it, times `weight`, is a relative error in the elementary function."""
    name: str
    count: int
    low: Real
    high: Real
    curve: Curve
    weight: Curve
    serial: int = 1  # the lowest terms that follow Horner's rule, which rounds least; the others go side by side


def erf_joint(bits: int) -> Real:
    """Where erf is three quarters."""
    return rounded(mp.erfinv(0.75), bits)


def erf_offset(bits: int) -> Real:
    """What rounding the joint leaves of log2(4 erfc)."""
    return mp.log(4 * mp.erfc(erf_joint(bits)), 2)


def of_square(curve: Curve) -> Curve:
    return lambda z: curve(mp.sqrt(z))


def all_series(bits: int) -> list[Series]:
    def either(narrow: float, wide: float) -> Real:
        return narrow if bits == 24 else wide

    # Each interval has room for a reduction that picks the neighbouring multiple.
    half_ln2, quarter_turn = mp.ln2 / 2 * 1.0001, (mp.pi / 4 + either(0.006, 0.0001)) ** 2
    atanh_end = 4 * (3 - 2 * mp.sqrt(2)) ** 2 * 1.0001
    joint = erf_joint(bits)

    def exp_tail(r: Real) -> Real:
        return (mp.expm1(r) - r) / r ** 2

    def log_ratio(s: Real) -> Real:
        return 2 * mp.atanh(s / 2)

    def odd(name: str, count: int, end: Real, function: Curve, serial: int = 1) -> Series:
        """function(x) = x + x^3 P(x^2)"""
        return Series(name, count, 0, end, of_square(lambda x: (function(x) - x) / x ** 3),
                      of_square(lambda x: x ** 3 / function(x)), serial)

    return [
        # exp(r) = 1 + r + r^2 P(r)
        Series("exp", either(5, 10), -half_ln2, half_ln2, exp_tail, lambda r: r ** 2 / mp.exp(r)),
        Series("expm1", either(6, 11), -half_ln2, half_ln2, exp_tail, lambda r: r ** 2 / mp.expm1(r)),
        # 2^r = 1 + r P(r)
        Series("exp2", either(6, 11), -0.5, 0.5, lambda r: (2 ** r - 1) / r, lambda r: r / 2 ** r, 2),
        # In f32, log(1 + f) = f - f^2 / 2 + f^3 P(f). In f64, with s = 2f / (2 + f), it is s + s^3 P(s^2).
        Series("log", 8, mp.sqrt(0.5) - 1, mp.sqrt(2) - 1, lambda f: (mp.log1p(f) - f + f ** 2 / 2) / f ** 3,
               lambda f: f ** 3 / mp.log1p(f)) if bits == 24 else odd("log", 7, atanh_end, log_ratio, 0),
        # The same is s + s^3 / 12 + s^5 P(s^2).
        Series("pow", either(3, 7), 0, atanh_end, of_square(lambda s: (log_ratio(s) - s - s ** 3 / 12) / s ** 5),
               of_square(lambda s: s ** 5 / log_ratio(s))),
        # (1 - e)^(-1/3) = 1 + e P(e)
        Series("cbrt", either(3, 6), -0.104, 0.104, lambda e: (1 / mp.cbrt(1 - e) - 1) / e, lambda e: e, 0),
        odd("sin", either(3, 6), quarter_turn, mp.sin),
        # cos(r) = 1 - r^2 / 2 + r^4 P(r^2)
        Series("cos", either(3, 6), 0, quarter_turn, of_square(lambda r: (mp.cos(r) - 1 + r ** 2 / 2) / r ** 4),
               of_square(lambda r: r ** 4 / mp.cos(r))),
        # r cot(r) = 1 - r^2 / 3 + r^4 P(r^2), with the third rounded
        Series("cot", either(4, 8), 0, quarter_turn,
               of_square(lambda r: (r * mp.cot(r) - 1 + r ** 2 * rounded(mp.mpf(1) / 3, bits)) / r ** 4),
               of_square(lambda r: r ** 3 * mp.tan(r))),
        odd("asin", either(5, 13), 0.25, mp.asin),
        odd("atan", either(5, 12), 0.25, mp.atan),
        # erf(x) = x + x P(x^2) up to the joint, and 1 - 2^(offset + t P(t)) / 4 at t beyond it.
        Series("erf", either(6, 11), 0, joint ** 2, of_square(lambda x: mp.erf(x) / x - 1),
               of_square(lambda x: x / mp.erf(x)), 2),
        Series("erfc", either(6, 18), 0, either(4, 6) - joint,
               lambda t: (mp.log(4 * mp.erfc(joint + t), 2) - erf_offset(bits)) / t,
               lambda t: t * mp.ln2 * mp.erfc(joint + t) / mp.erf(joint + t)),
    ]


def parts(value: Real, *widths: int) -> list[Real]:
    """Floats of these many bits whose sum is nearest to the value."""
    result: list[Real] = []
    for width in widths:
        result.append(rounded(value - sum(result), width))
    return result


def all_constants(bits: int) -> dict[str, list[Real]]:
    short = bits - (8 if bits == 24 else 11)  # so that a product with any exponent is exact
    return {
        "ln2": parts(mp.ln2, bits, bits),
        "short_ln2": parts(mp.ln2, short, bits),
        "short_log10_2": parts(mp.log10(2), short, bits),
        "log2_e": parts(1 / mp.ln2, bits, bits),
        "log10_e": parts(1 / mp.ln10, bits, bits),
        "twelfth": parts(mp.mpf(1) / 12, bits, bits),
        "half_pi": parts(mp.pi / 2, bits, bits, bits),
        "short_quarter_pi": parts(mp.pi / 4, bits - 2, bits),
        "erf_joint": [erf_joint(bits), rounded(erf_offset(bits), bits)],
    }


def literal(value: Real) -> str:
    return re.sub(r"\.?0*p\+?", "p", float(value).hex())


def side_by_side(terms: list[str]) -> str:
    """Estrin's scheme in fours, which is shallower than Horner's rule for two more multiplications."""
    if len(terms) == 1:
        return terms[0]
    low = 4 if len(terms) > 5 else 2 if len(terms) > 2 else 1
    return f"fma({side_by_side(terms[low:])}, x{low if low > 1 else ''}, {side_by_side(terms[:low])})"


def polynomial(coefficients: list[Real], serial: int) -> str:
    terms = [literal(coefficient) for coefficient in coefficients]
    text = side_by_side(terms[serial:])
    for term in reversed(terms[:serial]):
        text = f"fma({text}, x, {term})"
    return text


def definition(head: str, narrow: str, wide: str) -> str:
    arms = [textwrap.fill(arm, 120, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False)
            for arm in (narrow, wide)]
    return f"fn {head} := if T == f32 {{\n{arms[0]}\n}} else {{\n{arms[1]}\n}}\n"


def two_over_pi_words() -> str:
    """The bits of 2 / pi after a word of zeros, far enough for the greatest f64."""
    count = 20
    with mp.workprec(64 * count + 64):
        whole = int(mp.ldexp(2 / mp.pi, 64 * (count - 1)))
    words = ", ".join(f"u64({whole >> 64 * i & (1 << 64) - 1:#x})" for i in reversed(range(count)))
    return textwrap.fill(f"fn _two_over_pi_words() := [{words}]", 120, subsequent_indent="  ") + "\n"


def prelude_text() -> str:
    blocks = [HEADER]
    narrow, wide = (all_constants(bits) for bits in PRECISIONS)
    for name in narrow:
        blocks.append(definition(f"_{name}(T)", *(f"({', '.join(map(literal, c[name]))})" for c in (narrow, wide))))
    blocks.append(two_over_pi_words())
    for pair in zip(*(all_series(bits) for bits in PRECISIONS)):
        arms, errors = [], []
        for series, bits in zip(pair, PRECISIONS):
            coefficients, error = fit(series.curve, series.weight, series.low, series.high, series.count, bits)
            arms.append(polynomial(coefficients, series.serial))
            errors.append(f"2^{math.log2(error):.1f}")
        head = f"_{pair[0].name}_series(T, x, x2 := x * x, x4 := x2 * x2)"
        blocks.append(f"\n# {' and '.join(errors)}\n{definition(head, *arms)}")
    return blocks[0] + "\n" + "".join(blocks[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    if not parser.parse_args().check:
        TARGET.write_text(prelude_text())
    elif TARGET.read_text() != prelude_text():
        sys.exit(f"{TARGET} is not what {sys.argv[0]} writes")


if __name__ == "__main__":
    main()
