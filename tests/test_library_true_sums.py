"""`fsum`, `fmean`, `fdot` and `fsum_by` against rational arithmetic, on data where a lost bit changes the rounding."""
import unittest
from fractions import Fraction

import numpy as np

from test_library import FLOATS, LibraryTest, rounded

SCALE = 2 ** 1074  # makes a whole number of any float


def whole(x):
    return [numerator * (SCALE // denominator) for numerator, denominator in map(float.as_integer_ratio, x.tolist())]


def true_sum(x, divisor=1):
    kind, is_finite = x.dtype.type, np.isfinite(x)
    if divisor == 0:
        return kind("nan")
    if not is_finite.all():
        return x[~is_finite].sum()
    return rounded(Fraction(sum(whole(x)), SCALE * divisor), kind)


def true_dot(x, y):
    is_finite = np.isfinite(x) & np.isfinite(y)
    if not is_finite.all():
        return (x * y)[~is_finite].sum()
    return rounded(Fraction(sum(a * b for a, b in zip(whole(x), whole(y))), SCALE * SCALE), x.dtype.type)


class TrueSums(LibraryTest):
    def spread(self, kind, n, low=None, high=None):
        """Full significands, with exponents from `low` up to `high`; by default the whole range."""
        info = np.finfo(kind)
        exponents = self.draw.randint(info.minexp - info.nmant if low is None else low, high or info.maxexp, n)
        return np.ldexp(self.draw.uniform(-1, 1, n), exponents).astype(kind)

    def edges(self, kind):
        info = np.finfo(kind)
        top, ulp, normal = float(info.max), float(info.eps), float(info.tiny)
        least, top_ulp = normal * ulp, 2.0 ** (info.maxexp - 1) * ulp
        finite = [
            [], [0.0], [0.0] * 3, [1, -1], [top],
            # Halfway cases, and the least that tips them.
            [1, ulp / 2], [1 + ulp, ulp / 2], [1, ulp / 2, least], [1 + ulp, ulp / 2, -least], [2, -ulp / 2],
            [2, -ulp / 2, -least], [2 - ulp, ulp / 2], [1, ulp / 4, ulp / 4, ulp ** 2],
            # Halfway cases of the mean.
            [1, 1 + ulp], [1 + ulp, 1 + 2 * ulp], [3, 1.5 * ulp, 0], [3, 1.5 * ulp, least], [least, 0], [3 * least, 0],
            # Subnormals.
            [least], [least] * 5, [normal, -least], [normal - least, least], [top, least, -top], [least, 0, 0],
            # Overflow on the way, and at the end.
            [top, top, -top], [top] * 40 + [-top] * 39, [top, top], [top, top_ulp / 2], [top, top_ulp / 2, -least],
        ]
        special = [[np.inf, 1], [np.inf, -top, -top], [np.inf] * 2, [np.inf, -np.inf], [np.nan, 1], [np.inf, np.nan]]
        return [sign * np.array(terms, kind) for terms in finite + special for sign in (kind(1), kind(-1))]

    def terms(self, kind):
        """Each edge by itself, and shuffled among pairs that cancel; then sums of every breadth, in two row orders."""
        cases = self.edges(kind)
        for number, edge in enumerate(self.edges(kind)):
            noise = self.spread(kind, 600) if number % 3 == 0 else self.rough(kind, 40)
            cases.append(self.draw.permutation(np.concatenate([edge, noise, -noise])))
        info = np.finfo(kind)
        for x in [self.rough(kind, 9001), abs(self.rough(kind, 3000)), self.spread(kind, 3000),
                  self.spread(kind, 3000, -60, 60), self.spread(kind, 1500, high=info.minexp + 3),
                  self.spread(kind, 1500, info.maxexp - 8), np.full(5000, 2 - info.eps, kind)]:
            cases += [np.sort(x), self.draw.permutation(x)]
        return cases

    def factors(self, kind):
        info = np.finfo(kind)
        top, ulp, least = float(info.max), float(info.eps), float(info.tiny) * float(info.eps)
        pairs = [
            [(1 + ulp, 1 - ulp), (-1, 1)], [(1 + ulp, 1 + ulp), (-1, 1 + 2 * ulp)],
            # Products that no float holds: they tip a halfway case, cancel, or add up to one that a float does hold.
            [(1, 1), (ulp, 0.5), (least, least)], [(1 + ulp, 1), (ulp, 0.5), (-least, least)],
            [(top, top), (least, 1), (-top, top)], [(top, 2), (-top, 1)], [(least, 0.25)] * 4, [(least, top)],
            [(least, 0.5)], [(least, 0.5), (least, least)], [(least, 1.5)], [(-least, least)], [(top, -top)],
            [(0, -1)], [(np.inf, 0)], [(np.inf, -least), (top, top)], [(np.inf, 1), (1, -np.inf)], [(0, np.nan)],
        ]
        cases = [np.array(pair, kind) for pair in pairs]
        for pair in list(cases):
            noise = self.spread(kind, (100, 2))
            cases.append(self.draw.permutation(np.concatenate([pair, noise, noise * np.array([1, -1], kind)])))
        tiny, huge = (info.minexp - info.nmant) // 2, info.maxexp // 2
        for low, high in [(-6, 7), (tiny - 10, tiny + 30), (tiny, huge // 2), (huge - 30, huge)]:
            rows = self.spread(kind, (1300, 2), low, high)
            cases += [rows, self.draw.permutation(rows)]
        return [{"x": rows[:, 0], "y": rows[:, 1]} for rows in cases + [np.zeros((0, 2), kind)]]

    def test_sums_and_means(self):
        for kind in FLOATS:
            cases = [{"x": x} for x in self.terms(kind)]
            self.expect("fsum(x)", true_sum, cases)
            self.expect("fmean(x)", lambda x: true_sum(x, len(x)), cases)
        self.judge()

    def test_products(self):
        for kind in FLOATS:
            self.expect("fdot(x, y)", true_dot, self.factors(kind))
        self.judge()

    def test_groups(self):
        for kind in FLOATS:
            terms, cases = self.terms(kind), []
            for groups, spare in [(terms, 0), (terms[:120], 3000), (terms[-6:], 1)]:
                keys = np.concatenate([np.full(len(x), key) for key, x in enumerate(groups)])
                rows = self.draw.permutation(len(keys))
                cases.append({"keys": keys[rows], "x": np.concatenate(groups)[rows], "k": len(groups) + spare})
            self.expect("fsum_by(keys, x, k)", lambda keys, x, k: [true_sum(x[keys == g]) for g in range(k)], cases)
        self.judge()

    def test_along_an_axis(self):
        cases = [{"m": self.spread(np.float64, shape, -70, 70)} for shape in [(1, 1), (40, 19), (3, 1100)]]
        self.expect("fsum(m, axis: 0)", lambda m: [true_sum(x) for x in m.T], cases)
        self.expect("fmean(m, axis: 1)", lambda m: [true_sum(x, len(x)) for x in m], cases)
        self.expect("fdot(m, m[0], axis: 1)", lambda m: [true_dot(x, m[0]) for x in m], cases)
        self.expect("fsum_by((0..len(m)) & 1, m, 2)", lambda m: [true_sum(x) for g in (0, 1) for x in m[g::2].T], cases)
        self.judge()


if __name__ == "__main__":
    unittest.main()
