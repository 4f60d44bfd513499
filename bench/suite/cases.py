"""The kernels' inputs at each size, and the least work that each must do."""
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Inputs = dict[str, Any]


@dataclass(frozen=True)
class Case:
    title: str
    sizes: tuple[tuple[int, ...], tuple[int, ...]]  # in cache, and in memory
    make: Callable[..., Inputs]
    passes: int = 1  # over the inputs and the output
    flops: Callable[..., Any] | None = None  # if arithmetic is the limit, and not bandwidth
    types: tuple[str, ...] = ("f32", "f64")
    tolerance: float = 0.0  # beyond rounding, as a share of the largest element


def uniform(*shape: int) -> Any:
    return np.random.default_rng(shape).uniform(-1, 2, shape)


def array(*shape: int) -> Inputs:
    return {"x": uniform(*shape)}


def sparse(rows: int) -> Inputs:
    """From 1 to 31 entries a row, within 2,000 columns of the diagonal."""
    random = np.random.default_rng(rows)
    lengths = random.integers(1, 32, rows)
    diagonal = np.repeat(np.arange(rows), lengths)
    columns = (diagonal + random.integers(-2000, 2000, len(diagonal))) % rows
    return {"starts": np.concatenate([[0], np.cumsum(lengths)]), "columns": columns.astype(np.int32),
            "values": uniform(len(diagonal)), "x": uniform(rows)}


def clusters(n: int, d: int, k: int) -> Inputs:
    """Well apart, so that no rounding moves a point to another."""
    centres = 10 * uniform(k, d)
    return {"x": centres[np.random.default_rng(n).integers(0, k, n)] + uniform(n, d) / 4, "centres": centres}


VECTORS = ((100_000,), (32_000_000,))
ROWS = ((128, 768), (32_768, 768))
EXP_FLOPS = 30

CASES = {
    "sum": Case("sum", VECTORS, array),
    "dot": Case("dot", VECTORS, lambda n: {"x": uniform(n), "y": uniform(n, 1).ravel() ** 2}),
    "variance": Case("variance", VECTORS, array, passes=2),
    "sum_exp": Case("sum(exp(x))", VECTORS, array, flops=lambda n: EXP_FLOPS * n),
    "column_sums": Case("column sums", ((400, 250), (32_000, 1000)), array),
    "row_norms": Case("row norms", ((40_000, 3), (10_000_000, 3)), array),
    "softmax": Case("row softmax", ROWS, array),
    "layer_norm": Case("layer norm", ROWS, lambda n, m: {**array(n, m), "gain": uniform(m), "bias": -uniform(m)}),
    "cumsum": Case("cumsum", VECTORS, array),
    "stencil": Case("5-point stencil", ((250, 250), (3000, 3000)), array, passes=100),
    "window_sum": Case("3 by 3 window", ((300, 300), (5000, 5000)), array),
    "kmeans": Case("k-means step", ((6000, 16, 32), (1_000_000, 16, 32)), clusters,
                   flops=lambda n, d, k: 3 * n * d * k),
    "nbody": Case("n-body", ((500,), (5000,)), lambda n: {**array(n, 3), "mass": uniform(n) + 1},
                  flops=lambda n: 19 * n * n),
    # Each tool has its own random numbers, and `normal` gives only f64.
    "monte_carlo": Case("Monte Carlo price", ((100_000,), (10_000_000,)), lambda n: {"paths": n},
                        flops=lambda n: 4 * EXP_FLOPS * n, types=("f64",), tolerance=0.04),
    "sparse": Case("sparse product", ((5000,), (1_500_000,)), sparse),
    "argsort": Case("stable argsort", ((100_000,), (8_000_000,)), array),
}


def in_type(inputs: Inputs, type_name: str) -> Inputs:
    wanted = np.float32 if type_name == "f32" else np.float64
    return {name: value.astype(wanted, copy=False) if getattr(value, "dtype", None) == np.float64 else value
            for name, value in inputs.items()}
