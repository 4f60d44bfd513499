"""Each kernel in NumPy, in the fastest form that we found: through BLAS or einsum, and in place, where that helps."""
from typing import Any

import numpy as np


def sum(x: Any) -> Any:
    return x.sum()


def dot(x: Any, y: Any) -> Any:
    return x @ y


def variance(x: Any) -> Any:
    return x.var()


def sum_exp(x: Any) -> Any:
    return np.exp(x).sum()


def column_sums(x: Any) -> Any:
    return x.sum(axis=0)


def row_norms(x: Any) -> Any:
    return np.sqrt(np.einsum("ij,ij->i", x, x))


def softmax(x: Any) -> Any:
    e = x - x.max(axis=1, keepdims=True)
    np.exp(e, out=e)
    e /= e.sum(axis=1, keepdims=True)
    return e


def layer_norm(x: Any, gain: Any, bias: Any) -> Any:
    d = x - x.mean(axis=1, keepdims=True)
    d *= 1 / np.sqrt(np.einsum("ij,ij->i", d, d) / x.shape[1] + 1e-5)[:, None]
    d *= gain
    d += bias
    return d


def cumsum(x: Any) -> Any:
    return np.cumsum(x)


def stencil(x: Any) -> Any:
    u = x.copy()
    for _ in range(100):
        u[1:-1, 1:-1] = 0.2 * (u[1:-1, 1:-1] + u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return u


def window_sum(x: Any) -> Any:
    rows = x[:-2] + x[1:-1] + x[2:]
    return rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]


def kmeans(x: Any, centres: Any) -> Any:
    nearest = ((centres ** 2).sum(axis=1) - 2 * (x @ centres.T)).argmin(axis=1)
    sums = np.stack([np.bincount(nearest, column, len(centres)) for column in x.T], axis=1)
    return sums / np.maximum(np.bincount(nearest, minlength=len(centres)), 1)[:, None]


def nbody(x: Any, mass: Any) -> Any:
    d = x.T[:, None, :] - x.T[:, :, None]
    r2 = np.einsum("kij,kij->ij", d, d) + 0.01
    return np.einsum("kij,ij->ik", d, mass / (r2 * np.sqrt(r2)))


def monte_carlo(paths: int) -> Any:
    price = 100 * np.exp(0.03 - 0.2 ** 2 / 2 + 0.2 * np.random.default_rng(1).standard_normal(paths))
    return np.exp(-0.03) * np.maximum(price - 105, 0).mean()


def sparse(starts: Any, columns: Any, values: Any, x: Any) -> Any:
    return np.add.reduceat(values * x.take(columns), starts[:-1])


def argsort(x: Any) -> Any:
    return np.argsort(x, kind="stable")
