"""Each kernel as Numba loops, with `parallel` and `fastmath`. Totals keep the input's type, or they would widen."""
from typing import Any

import numpy as np
from numba import get_num_threads, njit, prange

fast = njit(parallel=True, fastmath=True, error_model="numpy")


@fast
def sum(x: Any) -> Any:
    total = x.dtype.type(0)
    for i in prange(len(x)):
        total += x[i]
    return total


@fast
def dot(x: Any, y: Any) -> Any:
    total = x.dtype.type(0)
    for i in prange(len(x)):
        total += x[i] * y[i]
    return total


@fast
def variance(x: Any) -> Any:
    total = x.dtype.type(0)
    for i in prange(len(x)):
        total += x[i]
    mean, squares = x.dtype.type(total / len(x)), x.dtype.type(0)
    for i in prange(len(x)):
        squares += (x[i] - mean) * (x[i] - mean)
    return squares / len(x)


@fast
def sum_exp(x: Any) -> Any:
    total = x.dtype.type(0)
    for i in prange(len(x)):
        total += np.exp(x[i])
    return total


@fast
def column_sums(x: Any) -> Any:
    (n, m), parts = x.shape, get_num_threads()
    totals = np.empty((parts, m), x.dtype)
    for part in prange(parts):
        own = np.zeros(m, x.dtype)
        for row in x[n * part // parts:n * (part + 1) // parts]:
            for j in range(m):
                own[j] += row[j]
        totals[part] = own
    return totals.sum(axis=0)


@fast
def row_norms(x: Any) -> Any:
    out, flat = np.empty(len(x), x.dtype), x.reshape(-1)
    for i in prange(len(x)):
        out[i] = np.sqrt(flat[3 * i] ** 2 + flat[3 * i + 1] ** 2 + flat[3 * i + 2] ** 2)
    return out


@fast
def softmax(x: Any) -> Any:
    out = np.empty_like(x)
    for i in prange(len(x)):
        row, e = x[i], out[i]
        top, total = row[0], x.dtype.type(0)
        for j in range(len(row)):
            top = max(top, row[j])
        for j in range(len(row)):
            e[j] = np.exp(row[j] - top)
            total += e[j]
        for j in range(len(row)):
            e[j] /= total
    return out


@fast
def layer_norm(x: Any, gain: Any, bias: Any) -> Any:
    out, m = np.empty_like(x), x.shape[1]
    for i in prange(len(x)):
        row, total, squares = x[i], x.dtype.type(0), x.dtype.type(0)
        for j in range(m):
            total += row[j]
        mean = x.dtype.type(total / m)
        for j in range(m):
            squares += (row[j] - mean) * (row[j] - mean)
        scale = x.dtype.type(1 / np.sqrt(squares / m + 1e-5))
        for j in range(m):
            out[i, j] = (row[j] - mean) * scale * gain[j] + bias[j]
    return out


@fast
def cumsum(x: Any) -> Any:
    n, parts = len(x), get_num_threads()
    out, totals = np.empty_like(x), np.empty(parts, x.dtype)
    for part in prange(parts):
        own, total = x[n * part // parts:n * (part + 1) // parts], x.dtype.type(0)
        for i in range(len(own)):
            total += own[i]
        totals[part] = total
    for part in prange(parts):
        own, to = x[n * part // parts:n * (part + 1) // parts], out[n * part // parts:]
        total = x.dtype.type(0)
        for earlier in range(part):
            total += totals[earlier]
        for i in range(len(own)):
            total += own[i]
            to[i] = total
    return out


@fast
def stencil(x: Any) -> Any:
    u, v, fifth = x.copy(), x.copy(), x.dtype.type(0.2)
    for _ in range(100):
        for i in prange(len(x) - 2):
            above, row, below, to = u[i], u[i + 1], u[i + 2], v[i + 1]
            for j in range(len(row) - 2):
                to[j + 1] = fifth * (row[j + 1] + above[j + 1] + below[j + 1] + row[j] + row[j + 2])
        u, v = v, u
    return u


@fast
def window_sum(x: Any) -> Any:
    out = np.empty((x.shape[0] - 2, x.shape[1] - 2), x.dtype)
    for i in prange(len(out)):
        a, b, c, to = x[i], x[i + 1], x[i + 2], out[i]
        for j in range(len(to)):
            to[j] = a[j] + a[j + 1] + a[j + 2] + b[j] + b[j + 1] + b[j + 2] + c[j] + c[j + 1] + c[j + 2]
    return out


@fast
def kmeans(x: Any, centres: Any) -> Any:
    (n, d), k, parts = x.shape, len(centres), get_num_threads()
    sums, sizes = np.zeros((parts, k, d), x.dtype), np.zeros((parts, k + 16), np.int64)
    for part in prange(parts):
        for point in x[n * part // parts:n * (part + 1) // parts]:
            nearest, least = 0, x.dtype.type(np.inf)
            for g in range(k):
                distance = x.dtype.type(0)
                for j in range(d):
                    distance += (point[j] - centres[g, j]) * (point[j] - centres[g, j])
                if distance < least:
                    nearest, least = g, distance
            sizes[part, nearest] += 1
            for j in range(d):
                sums[part, nearest, j] += point[j]
    return sums.sum(axis=0) / np.maximum(sizes.sum(axis=0)[:k], 1).reshape(k, 1)


@fast
def nbody(x: Any, mass: Any) -> Any:
    out, softening = np.empty_like(x), x.dtype.type(0.01)
    xs, ys, zs = x[:, 0].copy(), x[:, 1].copy(), x[:, 2].copy()
    for i in prange(len(x)):
        ax, ay, az = x.dtype.type(0), x.dtype.type(0), x.dtype.type(0)
        for j in range(len(x)):
            dx, dy, dz = xs[j] - xs[i], ys[j] - ys[i], zs[j] - zs[i]
            r2 = dx * dx + dy * dy + dz * dz + softening
            pull = mass[j] / (r2 * np.sqrt(r2))
            ax, ay, az = ax + dx * pull, ay + dy * pull, az + dz * pull
        out[i, 0], out[i, 1], out[i, 2] = ax, ay, az
    return out


@fast
def monte_carlo(paths: int) -> Any:
    total = 0.0
    for _ in prange(paths):
        total += max(100 * np.exp(0.03 - 0.2 ** 2 / 2 + 0.2 * np.random.standard_normal()) - 105, 0.0)
    return np.exp(-0.03) * total / paths


@fast
def sparse(starts: Any, columns: Any, values: Any, x: Any) -> Any:
    out = np.empty(len(starts) - 1, x.dtype)
    for i in prange(len(out)):
        total = x.dtype.type(0)
        # Unsigned indices spare the test for a negative one.
        for e in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            total += values[e] * x[np.uint32(columns[e])]
        out[i] = total
    return out


@njit(fastmath=True)
def argsort(x: Any) -> Any:
    return np.argsort(x, kind="mergesort")


@njit
def serial_sum(x: Any) -> Any:
    total = 0.0
    for value in x:
        total += value
    return total


def opening(x: Any) -> Any:
    return serial_sum(x), np.sqrt(variance(x)), sum(x) / len(x)
