"""Sorting, and what is built on it, against NumPy. Only the order of the two zeros is not NumPy's."""
import unittest

import numpy as np

from test_library import FLOATS, LibraryTest

LENGTHS = [0, 1, 2, 7, 8, 9, 100, 1025, 20011]


def ascending(x):
    """The last key comes first. NumPy puts NaN last, and holds the zeros equal."""
    return np.lexsort([~(np.signbit(x) & (x == 0)), x])


def descending(x):
    """Ties still go to the lower index."""
    return (len(x) - 1 - ascending(x[::-1]))[::-1]


class Sorting(LibraryTest):
    def tied(self, kind, n):
        """Half the elements come from a few awkward values."""
        if np.issubdtype(kind, np.floating):
            info = np.finfo(kind)
            few = [0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, info.max, info.min, info.tiny / 4, -info.tiny / 4, 1]
            many = self.rough(kind, n)
        else:
            info = np.iinfo(kind)
            few, many = [0, 1, info.min, info.max], self.draw.randint(info.min, info.max, n, kind)
        return np.where(self.draw.uniform(size=n) < 0.5, self.draw.choice(np.array(few, kind), n), many)

    def cases(self, kind):
        ordered = np.sort(self.tied(kind, 3000))
        return [{"x": x} for x in [*(self.tied(kind, n) for n in LENGTHS), ordered, ordered[::-1], np.ones(300, kind)]]

    def test_sorts_are_stable(self):
        for kind in [*FLOATS, np.int8, np.uint64]:
            cases = self.cases(kind)
            self.expect("sort(x)", lambda x: x[ascending(x)], cases)
            self.expect("argsort(x)", ascending, cases)
        self.judge()

    def test_top_k_and_unique(self):
        for kind in [np.float32, np.int64]:
            cases = self.cases(kind)
            self.expect("top_k(x, k)", lambda x, k: descending(x)[:k],
                        [case | {"k": k} for case in cases for k in [0, len(case["x"]) // 3, len(case["x"])]])
            self.expect("unique(x)", lambda x: x[ascending(x)][np.unique(x[ascending(x)], return_index=True)[1]], cases)
        self.judge()

    def test_along_an_axis(self):
        cases = [{"m": self.tied(np.float64, rows * columns).reshape(rows, columns)}
                 for rows, columns in [(2, 2), (50, 5), (3, 700)]]
        self.expect("sort(m)", lambda m: [x[ascending(x)] for x in m], cases)
        self.expect("argsort(m, axis: 0)", lambda m: np.array([ascending(x) for x in m.T]).T, cases)
        self.expect("top_k(m, 2)", lambda m: [descending(x)[:2] for x in m], cases)
        self.judge()

    def test_searchsorted(self):
        for kind in [np.float64, np.uint16]:
            cases = [{"x": np.sort(x), "v": np.concatenate([self.tied(kind, 100), x[:100]])}
                     for x in (self.tied(kind, n) for n in LENGTHS)]
            self.expect("searchsorted(x, v)", lambda x, v: np.searchsorted(x, v), cases)
            self.expect('searchsorted(x, v, side: "right")', lambda x, v: np.searchsorted(x, v, "right"), cases)
        self.judge()

    def test_medians_and_quantiles(self):
        shares = np.concatenate([np.arange(21) / 20, self.draw.uniform(size=30)])
        cases = [{"x": self.rough(np.float64, n), "q": shares} for n in [1, 2, 3, 4, 11, 100, 1001]]
        cases.append({"x": np.array([1, np.nan, 2, 3]), "q": shares})
        self.expect("median(x)", lambda x, q: np.median(x), cases)
        self.expect("median(f32(x))", lambda x, q: np.median(x.astype(np.float32)), cases[:-1])
        self.expect("quantile(x, q)", lambda x, q: np.quantile(x, q), cases)
        self.expect("quantile(i32(x), q)", lambda x, q: np.quantile(x.astype(np.int32), q), cases[:-1])
        self.expect("median(m, axis: 0)", lambda m: np.median(m, axis=0), [{"m": self.rough(np.float64, 10, 37)}])
        self.judge()


if __name__ == "__main__":
    unittest.main()
