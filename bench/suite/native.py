"""Calls native.cpp, fast_sum.c and the system's OpenBLAS."""
import ctypes
import os
from ctypes import c_double, c_float, c_int, c_int64, c_void_p
from functools import cache, partial
from typing import Any

import numpy as np

from .timing import Call

ROW_MAJOR, AS_IT_IS = 101, 111


@cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(os.environ["BENCH_NATIVE"])
    loaded.tbb_sum.argtypes = [c_void_p, c_int64, c_int64, c_int]
    loaded.fast_sum.argtypes, loaded.fast_sum.restype = [c_void_p, c_int64], c_double
    loaded.read_all.argtypes = [c_void_p, c_int64, c_int, c_int]
    loaded.multiply_add.argtypes = [c_double, c_double, c_int]
    loaded.tbb_sum.restype = loaded.read_all.restype = loaded.multiply_add.restype = c_double
    return loaded


def tbb_sum(x: Any, grain: int, workers: int) -> Call:
    return partial(library().tbb_sum, x.ctypes.data, len(x), grain, workers)


def fast_sum(x: Any) -> Call:
    return partial(library().fast_sum, x.ctypes.data, len(x))


def reading(size: int, workers: int) -> tuple[Call, float]:
    """A call that reads an array of that many bytes, and how many bytes it reads in all."""
    spare, times = np.ones(size // 8 + 8), max(1, (workers << 26) // size)
    x = spare[-spare.ctypes.data % 64 // 8:][:size // 8]
    return lambda: library().read_all(x.ctypes.data, len(x), times, workers), size * times


def arithmetic(flops: float, workers: int) -> Call:
    return partial(library().multiply_add, flops, 0.5, workers)


def openblas_product(a: Any, b: Any, workers: int) -> Call:
    """Into an array that it already has."""
    blas = ctypes.CDLL(os.environ["BENCH_OPENBLAS"], os.RTLD_DEEPBIND)
    blas.openblas_set_num_threads(workers)
    letter, number = ("s", c_float) if a.dtype == np.float32 else ("d", c_double)
    (n, k), out = a.shape, np.empty(a.shape[:1] + b.shape[1:], a.dtype)
    pa, pb, pc = (c_void_p(array.ctypes.data) for array in (a, b, out))
    if b.ndim == 1:
        run = partial(blas[f"cblas_{letter}gemv"], ROW_MAJOR, AS_IT_IS, n, k, number(1), pa, k, pb, 1, number(0), pc, 1)
    else:
        m = b.shape[1]
        run = partial(blas[f"cblas_{letter}gemm"], ROW_MAJOR, AS_IT_IS, AS_IT_IS, n, m, k, number(1), pa, k, pb, m,
                      number(0), pc, m)

    def call() -> object:
        run()
        return out
    return call
